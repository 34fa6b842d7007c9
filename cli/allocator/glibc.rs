//! Makes glibc give back the free pages in the middle of its heaps, which it never does by itself.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

/// A block this large gets its own mapping, so it grows with no copy and goes back at once.
const LEAST_MAPPED: i32 = 1 << 20;
/// So much may stay free at the end of a heap, for the next search to use.
const MOST_SPARE: i32 = 8 << 20;
const BYTES_PER_TRIM: usize = 4 << 20;
const PAUSE: Duration = Duration::from_millis(200);

static FREED: AtomicUsize = AtomicUsize::new(0);
/// It sleeps until enough has been freed, so an idle server uses no processor time.
static TRIMMER: OnceLock<Thread> = OnceLock::new();

pub(super) fn set_up() {
    // SAFETY: no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LEAST_MAPPED);
        libc::mallopt(libc::M_TRIM_THRESHOLD, MOST_SPARE);
    }
}

/// For a process that lasts.
pub(crate) fn stay_lean() {
    // Each thread would get a heap of its own, whose free blocks the others cannot use.
    let heaps = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2) as i32);
    // SAFETY: no other thread runs yet.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, heaps) };
    if let Ok(trimmer) = thread::Builder::new().name("trimmer".into()).spawn(trim_when_woken) {
        TRIMMER.get_or_init(|| trimmer.thread().clone());
    }
}

/// It must not allocate.
#[inline]
pub(super) fn note_freed(bytes: usize) {
    if let Some(trimmer) = TRIMMER.get() {
        let before = FREED.fetch_add(bytes, Ordering::Relaxed);
        if before < BYTES_PER_TRIM && before + bytes >= BYTES_PER_TRIM {
            trimmer.unpark();
        }
    }
}

fn trim_when_woken() {
    loop {
        thread::park();
        thread::sleep(PAUSE);
        FREED.store(0, Ordering::Relaxed);
        // SAFETY: it takes each heap's lock, and touches only free blocks.
        unsafe { libc::malloc_trim(0) };
    }
}

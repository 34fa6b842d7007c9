//! The allocator. Exploring makes and drops small objects by the million, which mimalloc does fastest. Large blocks
//! come from the system, which joins free neighbors; in mimalloc, one that lasts would keep megabytes of others.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[path = "glibc.rs"]
mod system;

/// Other systems' allocators are left as they are.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod system {
    pub(super) fn set_up() {}
    pub(crate) fn stay_lean() {}
    pub(super) fn note_freed(_bytes: usize) {}
}

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_long;

use libmimalloc_sys::{mi_malloc, mi_option_set, mi_option_t};
use mimalloc::MiMalloc;
pub(crate) use system::stay_lean;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

const LARGEST_SMALL: usize = 1024;
/// Options that the bindings do not name, and their values. By default, `purge_delay` is a second, in which several
/// functions each leave their own free pages; and `arena_reserve` is a gigabyte of addresses, which `ulimit -v` counts.
const PURGE_DELAY_MS: (mi_option_t, c_long) = (15, 50);
const ARENA_RESERVE_KB: (mi_option_t, c_long) = (23, 64 << 10);

struct BySize;

/// Rust allocates before `main`, and mimalloc reserves its addresses at the first allocation.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = set_up;

pub(crate) extern "C" fn set_up() {
    for (option, value) in [PURGE_DELAY_MS, ARENA_RESERVE_KB] {
        // SAFETY: no other thread runs yet.
        unsafe { mi_option_set(option, value) }
    }
    system::set_up();
}

// SAFETY: a block's size tells which allocator it is from, and a small one is copied when it changes size.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe {
            match is_small(layout.size()) {
                // Every block is aligned to a word, and asking for that costs time.
                true if layout.align() <= size_of::<usize>() => mi_malloc(layout.size()).cast(),
                true => MiMalloc.alloc(layout),
                false => System.alloc(layout),
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if is_small(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_small(layout.size()) {
            return unsafe { MiMalloc.dealloc(block, layout) };
        }
        unsafe { System.dealloc(block, layout) }
        system::note_freed(layout.size());
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            if !is_small(layout.size()) && !is_small(size) {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[inline]
fn is_small(size: usize) -> bool {
    size <= LARGEST_SMALL
}

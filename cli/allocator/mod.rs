//! The allocator. Exploring makes and drops small objects by the million, which mimalloc does fastest. Large blocks
//! come from the system, which joins free neighbors; in mimalloc, one that lasts would keep megabytes of others.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[path = "glibc.rs"]
mod system;

/// Other systems' allocators are left as they are.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod system {
    pub(super) fn set_up(_is_lasting: bool) {}
    pub(super) fn note_freed(_bytes: usize) {}
}

use std::alloc::{GlobalAlloc, Layout, System};

use libmimalloc_sys::{mi_option_set, mi_option_t};
use mimalloc::MiMalloc;
use pathlens_workspace::Metered;

#[global_allocator]
static ALLOCATOR: Metered<BySize> = Metered(BySize);

const LARGEST_SMALL: usize = 1024;
/// `mi_option_purge_delay`, which the bindings do not name.
const PURGE_DELAY: mi_option_t = 15;
/// By default it is a second, in which several functions each leave their own free pages.
const PURGE_DELAY_MS: std::ffi::c_long = 50;

struct BySize;

/// Sets both allocators up, before any other thread runs. A process that lasts gives free memory back.
pub(crate) fn set_up(is_lasting: bool) {
    // SAFETY: no other thread runs yet.
    unsafe { mi_option_set(PURGE_DELAY, PURGE_DELAY_MS) }
    system::set_up(is_lasting);
}

// SAFETY: a block's size tells which allocator it is from, and one that changes sides is copied.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if is_small(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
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
            match (is_small(layout.size()), is_small(size)) {
                (true, true) => MiMalloc.realloc(block, layout, size),
                (false, false) => System.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[inline]
fn is_small(size: usize) -> bool {
    size <= LARGEST_SMALL
}

//! The allocator. Exploring makes and drops small objects by the million.

use libmimalloc_sys::{mi_option_set, mi_option_t};
use mimalloc::MiMalloc;
use pathlens_workspace::Metered;

#[global_allocator]
static ALLOCATOR: Metered<MiMalloc> = Metered(MiMalloc);

/// `mi_option_purge_delay`, which the bindings do not name.
const PURGE_DELAY: mi_option_t = 15;

/// By default, free pages go back to the system after a second, in which several functions each leave their own.
pub(crate) fn return_memory_soon() {
    // SAFETY: no other thread runs yet.
    unsafe { mi_option_set(PURGE_DELAY, 50) }
}

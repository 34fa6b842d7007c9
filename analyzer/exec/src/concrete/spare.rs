//! An engine's large arrays are kept for the thread's next one. Mapping them anew costs more than a small function's runs.

use std::cell::RefCell;
use std::thread::LocalKey;

/// A comparison has two engines at a time.
const MOST: usize = 2;

pub(super) struct Spare<T>(RefCell<Vec<T>>);

impl<T> Spare<T> {
    pub(super) const fn new() -> Self {
        Self(RefCell::new(vec![]))
    }

    pub(super) fn take(from: &'static LocalKey<Self>) -> Option<T> {
        from.with(|it| it.0.borrow_mut().pop())
    }

    pub(super) fn keep(into: &'static LocalKey<Self>, arrays: T) {
        _ = into.try_with(|it| {
            let mut all = it.0.borrow_mut();
            (all.len() < MOST).then(|| all.push(arrays))
        });
    }
}

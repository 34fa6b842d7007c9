//! What the threads on one function share: the paths found so far, and work on its way to an idle thread.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

/// Ranges of paths that one thread has handed to another. States hold their thread's terms and cannot
/// move, so a range is named by the hash of its first decisions, and its new owner runs there afresh.
#[derive(Default)]
pub(crate) struct Loot {
    pub starts: FxHashSet<u64>,
    /// The shorter sequences that lead to them.
    pub ways: FxHashSet<u64>,
    /// The seeds that lie in them.
    pub seeds: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Crew {
    board: Mutex<Board>,
    changed: Condvar,
    /// Whether a thread waits for work. It spares the others the lock.
    is_wanting: AtomicBool,
    has_given_up: AtomicBool,
    paths: Mutex<FxHashSet<u64>>,
}

#[derive(Default)]
struct Board {
    members: usize,
    waiting: usize,
    offered: Vec<Loot>,
}

/// A thread's place in the crew. Dropping it, even in a panic, lets the others finish.
pub(crate) struct Member<'c> {
    pub crew: &'c Crew,
}

impl Crew {
    pub(crate) fn join(&self) -> Member<'_> {
        self.board.lock().members += 1;
        Member { crew: self }
    }

    pub(crate) fn is_wanting(&self) -> bool {
        self.is_wanting.load(Ordering::Relaxed)
    }

    /// Hands over what `take` gives, if a thread still waits for it.
    pub(crate) fn offer(&self, take: impl FnOnce() -> Option<Loot>) {
        let mut board = self.board.lock();
        if board.waiting > board.offered.len() {
            board.offered.extend(take());
            self.announce(&board);
        }
    }

    /// False if the threads together have more than `limit`.
    pub(crate) fn add_path(&self, hash: u64, limit: usize) -> bool {
        let mut paths = self.paths.lock();
        paths.contains(&hash) || (paths.len() < limit && paths.insert(hash))
    }

    pub(crate) fn forget_paths(&self) {
        self.paths.lock().clear();
    }

    pub(crate) fn give_up(&self) {
        self.has_given_up.store(true, Ordering::Relaxed);
    }

    pub(crate) fn has_given_up(&self) -> bool {
        self.has_given_up.load(Ordering::Relaxed)
    }

    fn announce(&self, board: &Board) {
        self.is_wanting.store(board.waiting > board.offered.len(), Ordering::Relaxed);
        self.changed.notify_all();
    }
}

impl Member<'_> {
    /// Waits for work. `None` once no thread has any.
    pub(crate) fn steal(&self) -> Option<Loot> {
        let mut board = self.crew.board.lock();
        board.waiting += 1;
        self.crew.announce(&board);
        let is_too_soon = |board: &mut Board| board.offered.is_empty() && board.waiting < board.members;
        self.crew.changed.wait_while(&mut board, is_too_soon);
        board.waiting -= 1;
        let loot = board.offered.pop();
        self.crew.announce(&board);
        loot
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        let mut board = self.crew.board.lock();
        board.members -= 1;
        self.crew.announce(&board);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_thread_gets_work_and_ends_with_the_last_busy_one() {
        let crew = Crew::default();
        let busy = crew.join();
        crew.offer(|| panic!("nobody waits"));
        std::thread::scope(|scope| {
            let thief = scope.spawn(|| {
                let member = crew.join();
                std::iter::from_fn(|| member.steal()).flat_map(|loot| loot.seeds).collect::<Vec<_>>()
            });
            while !crew.is_wanting() {
                std::thread::yield_now();
            }
            crew.offer(|| Some(Loot { seeds: vec![7], ..Loot::default() }));
            drop(busy);
            assert_eq!(thief.join().unwrap(), [7]);
        });
    }
}

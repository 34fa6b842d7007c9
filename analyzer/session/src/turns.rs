//! Works on several files at once, and tells of them in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use pathlens_ir::STACK_SIZE;

use crate::analyzer::Analyzer;
use crate::progress::{Turn, is_interrupted};

impl Analyzer {
    /// Hands each result to `take` in the order of the items, until that fails or the run is interrupted. Observers hear
    /// only of the item that is next.
    pub fn in_turn<'a, T: Sync, R: Send, E>(
        &self,
        items: &'a [T],
        work: impl Fn(&Self, &T) -> R + Sync,
        mut take: impl FnMut(&'a T, R) -> Result<(), E>,
    ) -> Result<(), E> {
        let (next, current) = (AtomicUsize::new(0), Arc::<AtomicUsize>::default());
        let step = || {
            let own = next.fetch_add(1, Ordering::Relaxed);
            let item = items.get(own).filter(|_| !is_interrupted())?;
            Some((own, work(&self.with_turn(Turn { own, current: current.clone() }), item)))
        };
        thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            let start = || {
                let sender = sender.clone();
                let help = move || std::iter::from_fn(step).try_for_each(|result| sender.send(result).ok());
                thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, help)
            };
            let wanted = self.pool().threads().min(items.len());
            (0..wanted).filter(|_| wanted > 1).for_each(|_| drop(start()));
            drop(sender);
            let mut early = BTreeMap::new();
            // With no helper, this thread does it all.
            for (own, result) in results.into_iter().chain(std::iter::from_fn(step)) {
                early.insert(own, result);
                while let Some((own, result)) = early.remove_entry(&current.load(Ordering::SeqCst)) {
                    take(&items[own], result)?;
                    current.store(own + 1, Ordering::SeqCst);
                }
            }
            Ok(())
        })
    }
}

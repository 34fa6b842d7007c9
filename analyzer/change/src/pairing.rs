//! One-to-one matching of two lists, in rounds from the best kind of match to the weakest.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::align::longest_increasing;

/// The partner of each item.
#[derive(Debug)]
pub(crate) struct Pairing {
    pub(crate) new_of: Vec<Option<usize>>,
    pub(crate) old_of: Vec<Option<usize>>,
}

impl Pairing {
    pub(crate) fn new(old_count: usize, new_count: usize) -> Self {
        Self { new_of: vec![None; old_count], old_of: vec![None; new_count] }
    }

    /// Old and new, in the old order.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.new_of.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)))
    }

    /// The most pairs that are in the same order in both lists.
    pub(crate) fn in_order(&self) -> Vec<(usize, usize)> {
        longest_increasing(&self.pairs().collect::<Vec<_>>())
    }

    pub(crate) fn free_olds(&self) -> Vec<usize> {
        free(&self.new_of)
    }

    pub(crate) fn free_news(&self) -> Vec<usize> {
        free(&self.old_of)
    }

    /// Pairs each free old item with the new one that `choose` names, if that is free too.
    pub(crate) fn pair_chosen(&mut self, choose: impl Fn(usize) -> Option<usize>) {
        for old in self.free_olds() {
            if let Some(new) = choose(old) {
                self.link(old, new);
            }
        }
    }

    /// Pairs free items that have equal keys, in order.
    pub(crate) fn pair_equal<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(usize) -> Option<K>,
        new_key: impl Fn(usize) -> Option<K>,
    ) {
        let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
        for (key, new) in self.free_news().into_iter().filter_map(|new| Some((new_key(new)?, new))) {
            waiting.entry(key).or_default().push_back(new);
        }
        for old in self.free_olds() {
            if let Some(new) = old_key(old).and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                self.link(old, new);
            }
        }
    }

    /// Pairs two items, if both are free.
    pub(crate) fn link(&mut self, old: usize, new: usize) {
        if self.new_of[old].is_none() && self.old_of[new].is_none() {
            (self.new_of[old], self.old_of[new]) = (Some(new), Some(old));
        }
    }
}

fn free(partners: &[Option<usize>]) -> Vec<usize> {
    (0..partners.len()).filter(|at| partners[*at].is_none()).collect()
}

/// Takes each pair whose members are both still free, from the lowest rank up.
pub(crate) fn best_first<T: Copy + Ord + Hash>(mut ranked: Vec<(impl Ord, T, T)>) -> Vec<(T, T)> {
    ranked.sort_unstable();
    let (mut olds, mut news) = (FxHashSet::default(), FxHashSet::default());
    let pairs = ranked.into_iter().map(|(_, old, new)| (old, new));
    pairs.filter(|(old, new)| !olds.contains(old) && news.insert(*new) && olds.insert(*old)).collect()
}

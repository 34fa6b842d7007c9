//! One-to-one matching of two lists, in rounds from the best kind of match to the weakest.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(crate) struct Pairing {
    pub(crate) new_of: Vec<Option<usize>>,
    pub(crate) old_of: Vec<Option<usize>>,
}

impl Pairing {
    pub(crate) fn new(old_count: usize, new_count: usize) -> Self {
        Self { new_of: vec![None; old_count], old_of: vec![None; new_count] }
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
            if let Some(new) = choose(old).filter(|new| self.old_of[*new].is_none()) {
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

    fn link(&mut self, old: usize, new: usize) {
        self.new_of[old] = Some(new);
        self.old_of[new] = Some(old);
    }
}

fn free(partners: &[Option<usize>]) -> Vec<usize> {
    (0..partners.len()).filter(|at| partners[*at].is_none()).collect()
}

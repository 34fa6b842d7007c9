//! Answers kept in memory, across threads, functions and saves.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::key::Key;
use super::{Layer, Query};
use crate::Answer;

/// The size of one generation in 16-byte words, which makes 32 MB.
const GENERATION_WORDS: usize = 1 << 21;

/// What an entry takes besides its values, in words.
const ENTRY_WORDS: usize = 4;

/// Answers by the structure of their query. When it is full, the half that was used least lately goes.
#[derive(Default)]
pub struct Cache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: FxHashMap<u128, Verdict>,
    old: FxHashMap<u128, Verdict>,
    young_words: usize,
}

#[derive(Clone)]
enum Verdict {
    /// A value for each variable of the key.
    Sat(Arc<[u128]>),
    Unsat,
}

pub(super) struct Lookup {
    cache: Arc<Cache>,
    /// The key of the query last passed on.
    key: Key,
}

impl Cache {
    fn get(&self, hash: u128) -> Option<Verdict> {
        let mut generations = self.lock();
        if let Some(verdict) = generations.old.remove(&hash) {
            generations.insert(hash, verdict);
        }
        generations.young.get(&hash).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, Generations> {
        // Every entry is true on its own, so a panic elsewhere leaves nothing half done.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generations {
    fn insert(&mut self, hash: u128, verdict: Verdict) {
        if self.young_words >= GENERATION_WORDS {
            self.old = std::mem::take(&mut self.young);
            self.young_words = 0;
        }
        self.young_words += ENTRY_WORDS + if let Verdict::Sat(values) = &verdict { values.len() } else { 0 };
        self.young.insert(hash, verdict);
    }
}

impl Lookup {
    pub(super) fn new(cache: Arc<Cache>) -> Self {
        Self { cache, key: Key::default() }
    }
}

impl Layer for Lookup {
    fn decide(&mut self, query: &mut Query) -> Answer {
        self.key = Key::of(query);
        match self.cache.get(self.key.hash) {
            Some(Verdict::Sat(values)) => {
                query.verify(self.key.variables.iter().copied().zip(values.iter().copied()))
            }
            Some(Verdict::Unsat) => Answer::Unsat,
            None => Answer::Unknown,
        }
    }

    fn learn(&mut self, query: &Query, answer: &Answer) {
        let verdict = match answer {
            Answer::Sat(model) => {
                Verdict::Sat(self.key.variables.iter().map(|&v| model.get(query.terms, v)).collect())
            }
            Answer::Unsat => Verdict::Unsat,
            Answer::Unknown => return,
        };
        self.cache.lock().insert(self.key.hash, verdict);
    }
}

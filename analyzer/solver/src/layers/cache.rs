//! Answers kept in memory, across threads, functions and saves.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::{Layer, Query};
use crate::{Answer, LayerKind, Shelf, SolverProgram, Store};

/// The size of one generation in 16-byte words, which makes 8 MB.
const GENERATION_WORDS: usize = 1 << 19;

/// What an entry takes besides its values, in words.
const ENTRY_WORDS: usize = 4;

/// What solvers share: their setup, and results by key. When it is full, the half that was used least lately goes.
#[derive(Default)]
pub struct Cache {
    generations: Mutex<Generations>,
    setup: Setup,
}

/// How solvers go about a query. The default is every layer, no store, and Z3.
#[derive(Clone)]
pub struct Setup {
    /// In the order in which they are asked.
    pub layers: Vec<LayerKind>,
    /// Where the work of SAT and SMT solvers lasts.
    pub store: Option<Arc<dyn Store>>,
    /// Asked in place of Z3.
    pub program: Option<Arc<SolverProgram>>,
}

#[derive(Default)]
struct Generations {
    young: FxHashMap<(Shelf, u128), Verdict>,
    old: FxHashMap<(Shelf, u128), Verdict>,
    young_words: usize,
}

#[derive(Clone)]
enum Verdict {
    /// A value for each variable of the key.
    Sat(Arc<[u128]>),
    Unsat,
    Count(Arc<[u8]>),
}

pub(super) struct Lookup(pub(super) Arc<Cache>);

impl Default for Setup {
    fn default() -> Self {
        Self { layers: LayerKind::ALL.into(), store: None, program: None }
    }
}

impl Cache {
    /// An empty cache, for solvers with this setup.
    pub fn new(setup: Setup) -> Self {
        Self { generations: Mutex::default(), setup }
    }

    /// What it was made with.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// What [`Self::put_count`] was given for this key, in this process or in one that shares its store.
    pub fn count(&self, key: u128) -> Option<Vec<u8>> {
        if let Some(Verdict::Count(bytes)) = self.get((Shelf::Counts, key)) {
            return Some(bytes.to_vec());
        }
        let bytes = self.setup.store.as_ref()?.get(Shelf::Counts, key)?;
        self.lock().insert((Shelf::Counts, key), Verdict::Count(bytes[..].into()));
        Some(bytes)
    }

    /// Keeps a number of solutions, in the caller's encoding.
    pub fn put_count(&self, key: u128, bytes: Vec<u8>) {
        self.lock().insert((Shelf::Counts, key), Verdict::Count(bytes[..].into()));
        if let Some(store) = &self.setup.store {
            store.put(Shelf::Counts, key, bytes);
        }
    }

    fn get(&self, hash: (Shelf, u128)) -> Option<Verdict> {
        let mut generations = self.lock();
        if let Some(verdict) = generations.old.remove(&hash) {
            generations.insert(hash, verdict);
        }
        generations.young.get(&hash).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, Generations> {
        // Every entry is true on its own, so a panic elsewhere leaves nothing half done.
        self.generations.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generations {
    fn insert(&mut self, hash: (Shelf, u128), verdict: Verdict) {
        if self.young_words >= GENERATION_WORDS {
            self.old = std::mem::take(&mut self.young);
            self.young_words = 0;
        }
        self.young_words += ENTRY_WORDS
            + match &verdict {
                Verdict::Sat(values) => values.len(),
                Verdict::Unsat => 0,
                Verdict::Count(bytes) => bytes.len().div_ceil(16),
            };
        self.young.insert(hash, verdict);
    }
}

impl Layer for Lookup {
    fn decide(&mut self, query: &mut Query) -> Answer {
        match self.0.get((Shelf::Answers, query.key().hash)) {
            Some(Verdict::Sat(values)) => {
                query.verify(query.key().variables.iter().copied().zip(values.iter().copied()))
            }
            Some(Verdict::Unsat) => Answer::Unsat,
            _ => Answer::Unknown,
        }
    }

    fn learn(&mut self, query: &Query, answer: &Answer) {
        let verdict = match answer {
            Answer::Sat(model) => {
                Verdict::Sat(query.key().variables.iter().map(|&v| model.get(query.terms, v)).collect())
            }
            Answer::Unsat => Verdict::Unsat,
            Answer::Unknown => return,
        };
        self.0.lock().insert((Shelf::Answers, query.key().hash), verdict);
    }
}

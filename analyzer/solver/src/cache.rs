//! Results kept across threads, functions and saves, each with what it cost.
//!
//! A result is filed under all that it depends on, and is charged in full when it is recalled. So nobody can tell
//! from a result or from the work whether it was recalled.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::work::Meter;
use crate::{LayerKind, Shelf, SolverProgram, Store};

/// Raise this with any change to what a canonical form is found to be, or to cost.
const METHOD: u32 = 1;

const GENERATION_BYTES: usize = 8 << 20;

/// What an entry takes besides its value.
const ENTRY_BYTES: usize = 64;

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
pub(crate) struct Generations {
    young: FxHashMap<(Shelf, u128), Arc<[u8]>>,
    old: FxHashMap<(Shelf, u128), Arc<[u8]>>,
    young_bytes: usize,
}

/// Where one result is filed. An entry is the result, or nothing if the allowed work ran out, and then its cost.
pub(crate) struct Slot<'a> {
    pub(crate) cache: &'a Cache,
    pub(crate) shelf: Shelf,
    /// That of the canonical form.
    pub(crate) key: u128,
    /// All else that the result depends on.
    pub(crate) method: &'a str,
    pub(crate) in_memory: bool,
    pub(crate) in_store: bool,
}

/// Where a result came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Memory,
    Store,
    Work,
}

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

    pub(crate) fn memory(&self) -> MutexGuard<'_, Generations> {
        // Every entry is true on its own, so a panic elsewhere leaves nothing half done.
        self.generations.lock()
    }
}

impl Generations {
    pub(crate) fn get(&mut self, address: (Shelf, u128)) -> Option<Arc<[u8]>> {
        if let Some(value) = self.old.remove(&address) {
            self.insert(address, value);
        }
        self.young.get(&address).cloned()
    }

    pub(crate) fn insert(&mut self, address: (Shelf, u128), value: Arc<[u8]>) {
        if self.young_bytes >= GENERATION_BYTES {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += ENTRY_BYTES + value.len();
        self.old.remove(&address);
        self.young.insert(address, value);
    }
}

impl Slot<'_> {
    /// What `read` makes of the bytes that `work` gives or gave, unless that costs more than `meter` has left.
    ///
    /// `work` may look at its own meter only in order to stop once that is overdrawn. `read` refuses damaged bytes.
    pub(crate) fn recall_or<T>(
        &self,
        meter: &Meter,
        read: impl Fn(&[u8]) -> Option<T>,
        work: impl FnOnce(&Meter) -> Vec<u8>,
    ) -> (Option<T>, Source) {
        let hash = xxh3_128(format!("{METHOD} {} {}", self.method, self.key).as_bytes());
        let store = self.cache.setup.store.as_ref().filter(|_| self.in_store && !meter.stop.is_due());
        let keep = |entry: &[u8]| {
            if self.in_memory {
                self.cache.memory().insert((self.shelf, hash), entry.into());
            }
        };
        let open = |entry: &[u8]| {
            let (result, cost) =
                entry.split_last_chunk().map(|(it, cost)| (it, u64::from_le_bytes(*cost)))?;
            let result = if cost > meter.left() { None } else { Some(read(result)?) };
            meter.charge(cost);
            Some(result)
        };
        let known = self.in_memory.then(|| self.cache.memory().get((self.shelf, hash))).flatten();
        if let Some(result) = known.and_then(|entry| open(&entry)) {
            return (result, Source::Memory);
        }
        if let Some(entry) = store.and_then(|store| self.stored(&**store, hash))
            && let Some(result) = open(&entry)
        {
            keep(&entry);
            return (result, Source::Store);
        }
        let own = meter.rest();
        let mut entry = work(&own);
        if own.is_overdrawn() {
            entry.clear();
        }
        entry.extend(own.spent().saturating_add(own.is_overdrawn().into()).to_le_bytes());
        if own.is_disturbed.get() || meter.stop.is_due() {
            meter.is_disturbed.set(true);
        } else {
            keep(&entry);
            store.inspect(|store| store.put(self.shelf, hash, entry.clone()));
        }
        (open(&entry).flatten(), Source::Work)
    }

    /// Release 0.1 filed results under the bare key, with no cost, as it happened to find them. They are right,
    /// but would make a report depend on the store, so they serve only those who chose their own layers.
    fn stored(&self, store: &dyn Store, hash: u128) -> Option<Vec<u8>> {
        store.get(self.shelf, hash).or_else(|| {
            let result =
                (self.cache.setup.layers != LayerKind::ALL).then(|| store.get(self.shelf, self.key))??;
            Some([&result[..], &0u64.to_le_bytes()].concat())
        })
    }
}

//! Tests, their words and conditions in few bytes. Those of one function repeat each other, so they shrink well.

use std::sync::Arc;

use pathlens_change::Analysis;
use pathlens_search::{Condition, Seed, Stats, Test, sharing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::analyzed::Findings;
use crate::example::WholeExample;

/// The most that LZ4 can do.
const MOST_SHRINKING: usize = 256;

/// Findings whose paths have no tests and no conditions, and what they lack.
#[derive(Debug)]
pub(super) struct Packed {
    pub(super) rest: Arc<Findings>,
    examples: Box<[u8]>,
    conditions: Box<[u8]>,
    /// Apart, since they are the bulk, and a report lists paths without them. Their seeds come first, to be read alone.
    tests: Box<[u8]>,
}

type Seeds = Vec<Option<Seed>>;

impl Packed {
    pub(super) fn new(whole: &Findings) -> Self {
        let Findings { analysis, path_examples, real_examples, fault_examples } = whole;
        let tests = Vec::from_iter(analysis.exploration.paths.iter().map(|path| &path.tests));
        let seeds = Vec::from_iter(tests.iter().map(|it| it.first().map(|test| &test.seed)));
        let tests = shrink(&(seeds, tests));
        let examples = shrink(&Vec::from_iter(path_examples.iter().cloned().map(WholeExample)));
        let conditions =
            shrink(&Vec::from_iter(analysis.exploration.paths.iter().map(|path| &path.condition)));
        let Analysis { exploration, ids, proved, types } = analysis;
        let (ids, proved, types) = (ids.clone(), proved.clone(), types.clone());
        let rest = Findings {
            analysis: Analysis { exploration: exploration.in_outline(), ids, proved, types },
            path_examples: vec![],
            real_examples: real_examples.clone(),
            fault_examples: fault_examples.clone(),
        };
        Self { rest: rest.into(), examples, conditions, tests }
    }

    pub(super) fn unpack(&self) -> Findings {
        let (mut findings, (_, tests)): (_, (Seeds, Vec<Vec<Test>>)) = (self.listing(), expand(&self.tests));
        let paths = findings.analysis.exploration.paths.iter_mut();
        paths
            .zip(tests.into_iter().zip(self.conditions()))
            .for_each(|(path, own)| (path.tests, path.condition) = own);
        findings
    }

    /// One for each path.
    pub(super) fn conditions(&self) -> Vec<Condition> {
        expand(&self.conditions)
    }

    /// Each path has a test with nothing but its seed.
    pub(super) fn seeded(&self) -> Findings {
        let (mut findings, seeds): (_, Seeds) = ((*self.rest).clone(), expand(&self.tests));
        for (path, seed) in findings.analysis.exploration.paths.iter_mut().zip(seeds) {
            path.tests.extend(seed.map(|seed| Test { seed, ..Test::default() }));
        }
        findings
    }

    /// With the words for the tests, but not the tests.
    pub(super) fn listing(&self) -> Findings {
        let examples: Vec<WholeExample> = expand(&self.examples);
        Findings { path_examples: examples.into_iter().map(|it| it.0).collect(), ..(*self.rest).clone() }
    }
}

/// What [`Packed`] is in a store.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    rest: &'a [u8],
    examples: &'a [u8],
    conditions: &'a [u8],
    tests: &'a [u8],
}

type Rest<A> = (A, Vec<(usize, WholeExample)>, Vec<WholeExample>);

impl Packed {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let Findings { analysis, real_examples, fault_examples, .. } = &*self.rest;
        let reals = real_examples.iter().map(|(path, it)| (*path, WholeExample(it.clone()))).collect();
        let rest: Rest<_> = (analysis, reals, fault_examples.iter().cloned().map(WholeExample).collect());
        encode(&Stored {
            rest: &shrink(&rest),
            examples: &self.examples,
            conditions: &self.conditions,
            tests: &self.tests,
        })
    }

    /// It counts as one answer from the store, and as no other work.
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let Stored { rest, examples, conditions, tests } = decode(bytes)?;
        let (mut analysis, reals, faults): Rest<Analysis> = try_expand(rest)?;
        analysis.exploration.stats = Stats { queries: 1, store_hits: 1, ..Stats::default() };
        let real_examples = reals.into_iter().map(|(path, it)| (path, it.0)).collect();
        let fault_examples = faults.into_iter().map(|it| it.0).collect();
        let rest = Findings { analysis, path_examples: vec![], real_examples, fault_examples }.into();
        Some(Self { rest, examples: examples.into(), conditions: conditions.into(), tests: tests.into() })
    }
}

/// The bytes of anything that holds paths.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    sharing(|| postcard::to_allocvec(value)).expect("every list has a known length")
}

/// `None` for bytes that [`encode`] did not give.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    sharing(|| postcard::from_bytes(bytes)).ok()
}

pub(super) fn shrink(value: &impl Serialize) -> Box<[u8]> {
    let bytes = encode(value);
    // A copy, since the first is made with room for the worst case.
    lz4_flex::compress_prepend_size(&bytes)[..].into()
}

pub(super) fn expand<T: DeserializeOwned>(bytes: &[u8]) -> T {
    try_expand(bytes).expect("this build wrote them, and a store checks its sums")
}

fn try_expand<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (size, packed) = lz4_flex::block::uncompressed_size(bytes).ok()?;
    (size / MOST_SHRINKING <= packed.len()).then_some(())?;
    decode(&lz4_flex::decompress(packed, size).ok()?)
}

//! Tests and their words in few bytes. Those of one function repeat each other, so they shrink well.

use std::sync::Arc;

use pathlens_search::Test;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::analyzed::Findings;
use crate::example::WholeExample;

/// Findings whose paths have no tests, and what they lack.
#[derive(Debug)]
pub(super) struct Packed {
    pub(super) rest: Arc<Findings>,
    examples: Box<[u8]>,
    /// Apart, since they are the bulk, and a report lists paths without them.
    tests: Box<[u8]>,
}

impl Packed {
    pub(super) fn new(mut rest: Findings) -> Self {
        let paths = rest.analysis.exploration.paths.iter_mut();
        let tests = shrink(&Vec::from_iter(paths.map(|path| std::mem::take(&mut path.tests))));
        let examples =
            shrink(&Vec::from_iter(std::mem::take(&mut rest.path_examples).into_iter().map(WholeExample)));
        Self { rest: rest.into(), examples, tests }
    }

    pub(super) fn unpack(&self) -> Findings {
        let (mut findings, tests): (_, Vec<Vec<Test>>) = (self.listing(), expand(&self.tests));
        let paths = findings.analysis.exploration.paths.iter_mut();
        paths.zip(tests).for_each(|(path, tests)| path.tests = tests);
        findings
    }

    /// With the words for the tests, but not the tests.
    pub(super) fn listing(&self) -> Findings {
        let examples: Vec<WholeExample> = expand(&self.examples);
        Findings { path_examples: examples.into_iter().map(|it| it.0).collect(), ..(*self.rest).clone() }
    }
}

fn shrink(value: &impl Serialize) -> Box<[u8]> {
    let bytes = postcard::to_allocvec(value).expect("every list has a known length");
    // A copy, since the first is made with room for the worst case.
    lz4_flex::compress_prepend_size(&bytes)[..].into()
}

fn expand<T: DeserializeOwned>(bytes: &[u8]) -> T {
    let bytes = lz4_flex::decompress_size_prepended(bytes).expect("they never left this process");
    postcard::from_bytes(&bytes).expect("they never left this process")
}

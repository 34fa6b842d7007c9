//! The reader of KLEE's `.ktest` files.

use pathlens_search::Datum;
use pathlens_testgen::{read_ktest, write_ktest};

use super::subject::{C, MINI};

/// A file is refused, or gives no more than it holds.
pub fn check(bytes: &[u8]) {
    let Ok(seed) = read_ktest(bytes) else { return };
    let sizes = seed.0.iter().map(|given| match &given.value {
        Datum::Text(bytes) => bytes.len() + 8,
        other => panic!("{other:?} is not bytes"),
    });
    assert!(sizes.sum::<usize>() < bytes.len());
}

/// The files that pathlens writes for two programs.
pub fn seeds() -> Vec<Vec<u8>> {
    C.cases().chain(MINI.cases()).map(|case| write_ktest(case.program, "f", &case.path.tests[0])).collect()
}

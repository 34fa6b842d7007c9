//! Each case of `tests/support/src/refactorings.txt`, and its twin.
//!
//! `PATHLENS_ONLY` keeps the cases whose name contains it.

use pathlens_support::refactorings;
use rayon::prelude::*;

use crate::proof;

/// Enough for the attempt that proves the refactoring. `cargo bench --bench refactorings` gives twins the whole effort.
const TWIN_EFFORT: f64 = 0.375;

#[test]
fn refactorings_are_proved_and_no_twin_is() {
    let only = std::env::var("PATHLENS_ONLY").unwrap_or_default();
    let cases: Vec<_> = refactorings::all().into_iter().filter(|it| it.name.contains(&only)).collect();
    assert!(!cases.is_empty(), "there is no case to run");

    let failure = |case: &refactorings::Refactoring| {
        let (found, twin) = (proof(&case.old, &case.new, 1.0), proof(&case.old, &case.twin, TWIN_EFFORT));
        let verdict =
            found.as_ref().map_or("beyond", |it| if it.is_empty() { "same" } else { "same-unless" });
        (verdict != case.expectation || twin.is_ok())
            .then(|| format!("{}: {found:?}, and its twin: {twin:?}", case.name))
    };
    let failures: Vec<_> = cases.par_iter().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} cases fail:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
}

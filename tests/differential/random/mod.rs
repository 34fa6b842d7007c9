//! Random functions and random edits, judged by running every input.
//!
//! `PATHLENS_CASES` sets the number of cases, and `PATHLENS_SEED` the seed of the first.

mod case;
mod changes;
mod directed;
mod edit;
mod generate;
mod judge;
mod print;
mod syntax;
mod truth;
mod verdict;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::Value;

use self::case::Case;
use self::judge::judge;
use self::truth::FAULT_KINDS;
use crate::support::{items, setting, text};

const DEFAULT_CASES: u64 = 80;
/// Shrinking is slow, and the first failures tell enough.
const MOST_SHRUNK: usize = 3;

#[test]
fn reports_agree_with_cc_on_every_input() {
    let (first, cases) = (setting("PATHLENS_SEED", 0), setting("PATHLENS_CASES", DEFAULT_CASES));
    let verdicts: Vec<_> = (first..first + cases)
        .into_par_iter()
        .map(|seed| judge(&Case::generate(seed)).map(|diff| findings(&diff)).map_err(|wrong| (seed, wrong)))
        .collect();

    let failures: Vec<_> = verdicts.iter().filter_map(|verdict| verdict.as_ref().err()).collect();
    failures.iter().for_each(|(seed, wrong)| println!("seed {seed}: {wrong}"));
    failures.iter().take(MOST_SHRUNK).for_each(|(seed, _)| show_shrunk(*seed));
    assert!(failures.is_empty(), "{} of {cases} cases fail", failures.len());

    let mut tally = BTreeMap::new();
    verdicts.into_iter().flatten().flatten().for_each(|finding| *tally.entry(finding).or_insert(0) += 1);
    println!("{cases} cases agree: {tally:?}");
    if cases >= DEFAULT_CASES {
        for finding in ["kept", "invalid", "new", "removed", "same", "differs"].into_iter().chain(FAULT_KINDS)
        {
            assert!(tally.contains_key(finding), "no case has any `{finding}`");
        }
    }
}

/// The change of each path, and the kind of each fault.
fn findings(diff: &Value) -> Vec<String> {
    let changes = items(&diff["paths"]).iter().map(|path| text(&path["change"]));
    let removed = items(&diff["removed"]).iter().map(|_| "removed");
    let faults = items(&diff["faults"]).iter().map(|fault| text(&fault["kind"]));
    changes
        .chain(removed)
        .chain(faults)
        .chain([text(&diff["behavior"]["verdict"])])
        .map(str::to_owned)
        .collect()
}

fn show_shrunk(seed: u64) {
    let case = Case::generate(seed).shrink(|case| judge(case).is_err());
    let wrong = judge(&case).err().unwrap_or_else(|| "the failure does not repeat".to_owned());
    println!("\nPATHLENS_SEED={seed} PATHLENS_CASES=1, shrunk: {wrong}");
    println!("// old.c\n{}\n// new.c\n{}", case.old.source(), case.new.source());
}

//! Random edits to programs with pointers, the heap, state and outside calls. Both versions run natively in many
//! worlds, which judges every proof, and on every witness.
//!
//! `PATHLENS_CASES` sets the number of cases, `PATHLENS_SEED` the seed of the first, and `PATHLENS_SHRUNK` how many
//! failures of each kind are shown in full.

mod case;
mod claim;
mod edit;
mod generate;
mod judge;
mod native;
mod program;

use std::collections::BTreeMap;

use rayon::prelude::*;

use self::case::Case;
use self::judge::{Ruling, judge};
use self::native::Judge;
use crate::support::setting;

const DEFAULT_CASES: u64 = 300;
/// Those that share one compilation.
const BATCH: usize = 50;
const DECIDED: [&str; 3] = ["same", "same-unless", "differs"];

#[test]
fn verdicts_agree_with_native_runs() {
    let (first, count) = (setting("PATHLENS_SEED", 0), setting("PATHLENS_CASES", DEFAULT_CASES));
    let (native, cases) = (Judge::build(), (first..first + count).map(Case::generate).collect::<Vec<_>>());
    let rulings: Vec<_> = cases.par_chunks(BATCH).flat_map(|batch| judge(batch, &native)).collect();

    let (mut verdicts, mut faults) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for ruling in &rulings {
        *verdicts.entry(ruling.verdict.as_str()).or_insert(0) += 1;
        ruling.fault.iter().for_each(|(kind, _)| faults.entry(kind).or_default().push(ruling));
    }
    for rulings in faults.values() {
        rulings.iter().take(setting("PATHLENS_SHRUNK", 2) as usize).for_each(|ruling| show(ruling, &native));
    }
    println!("{count} cases, {} edits: {verdicts:?}", rulings.len());
    let share = |what: &str, among: fn(&Ruling) -> bool, holds: fn(&Ruling) -> bool| {
        let (all, good) =
            (rulings.iter().filter(|it| among(it)), rulings.iter().filter(|it| among(it) && holds(it)));
        let (all, good) = (all.count(), good.count());
        println!("{good} of {all} {what}");
        100 * good / all.max(1)
    };
    let decided = share("loop-free edits are decided", |it| it.is_easy, |it| DECIDED.contains(&&*it.verdict));
    // These two show that the judge would notice a false proof.
    let seen = share(
        "differences are found by the search alone",
        |it| it.verdict == "differs",
        |it| it.is_seen_to_differ,
    );
    let judged =
        share("proofs have a well-defined run", |it| it.verdict.starts_with("same"), |it| it.has_worlds);
    for (kind, rulings) in &faults {
        println!(
            "{kind}: {}, with the seeds {:?}",
            rulings.len(),
            rulings.iter().map(|it| it.seed).collect::<Vec<_>>()
        );
    }

    assert!(faults.is_empty(), "some verdicts are wrong");
    if count >= DEFAULT_CASES {
        assert!(decided >= 95 && seen >= 90 && judged >= 90);
        assert!(DECIDED.iter().all(|verdict| verdicts.contains_key(verdict)));
    }
}

/// With every statement removed that the fault does not need.
fn show(ruling: &Ruling, native: &Judge) {
    let (mut case, (kind, mut details)) = (Case::generate(ruling.seed), ruling.fault.clone().unwrap());
    let still_wrong = |case: Case| {
        let fault = judge(std::slice::from_ref(&case), native).swap_remove(ruling.edit).fault;
        fault.filter(|(other, _)| *other == kind).map(|(_, details)| (case, details))
    };
    while let Some(smaller) = case.smaller().into_iter().find_map(still_wrong) {
        (case, details) = smaller;
    }
    let budget = case.budget.map_or(String::new(), |((flag, _), value)| format!(", with {flag} {value}"));
    let (seed, name) = (ruling.seed, case.edits[ruling.edit].name);
    println!("\nPATHLENS_SEED={seed} PATHLENS_CASES=1, edit {} ({name}){budget}", ruling.edit + 1);
    println!("{kind}: {details}\n{}", case.show(ruling.edit));
}

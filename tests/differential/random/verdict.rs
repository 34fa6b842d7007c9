//! Holds the behavior verdict, and each path's `affected`, against every input.

use serde_json::Value;

use super::case::Case;
use super::judge::{Verdict, ensure, input_of};
use super::syntax::OUT;
use super::truth::UNWRITTEN;
use crate::support::items;

pub(super) fn judge_verdict(case: &Case, diff: &Value) -> Verdict {
    let (old, new, behavior) = (&case.old.truth.runs, &case.new.truth.runs, &diff["behavior"]);
    let differs =
        |input: usize| old[input].is_ok_and(|before| new[input].map(|it| it.outcome) != Ok(before.outcome));
    let first = (0..old.len()).find(|input| differs(*input));
    let expected = if first.is_some() { "differs" } else { "same" };
    ensure!(
        behavior["verdict"] == expected,
        "the verdict is {behavior}, but input {first:?} is the first to differ"
    );
    if first.is_some() {
        // The twin starts `out` at a value of its own, which no program reads.
        let mut witness = behavior.clone();
        witness["inputs"].as_object_mut().unwrap().remove(OUT);
        ensure!(
            differs(input_of(&case.new, &witness)?),
            "{behavior} is no witness, with `{OUT}` = {UNWRITTEN}"
        );
    }
    for path in items(&diff["paths"]).iter().filter(|path| path["affected"] == false) {
        let taken = new[input_of(&case.new, path)?].map(|finish| finish.path);
        let changes = |input: &usize| new[*input].map(|it| it.path) == taken && differs(*input);
        ensure!(!(0..old.len()).any(|input| changes(&input)), "{path} is affected");
    }
    Ok(())
}

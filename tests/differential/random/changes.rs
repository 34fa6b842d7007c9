//! Judges which paths are called kept, invalid, new and removed.

use serde_json::Value;

use super::case::{Case, Version};
use super::judge::{Test, Verdict, ensure, judge_cover, run_test};
use super::truth::Decision;
use crate::support::items;

/// A reported path, and the real run of its test in its own version.
type Listed<'a> = (&'a Value, Test);

/// `baseline` is the old version's report from scratch.
pub(super) fn judge_changes(case: &Case, baseline: &Value, diff: &Value) -> Verdict {
    ensure!(items(&diff["unresolved"]).is_empty(), "unresolved paths: {}", diff["unresolved"]);
    let (olds, removed) = (run_all(&case.old, &baseline["paths"])?, run_all(&case.old, &diff["removed"])?);
    let (mut pairs, mut added) = (vec![], vec![]);
    for (path, new) in run_all(&case.new, &diff["paths"])? {
        let old = match path["change"].as_str() {
            Some("kept") => kept_test(case, path, new)?,
            Some("invalid") => run_test(&case.old, &path["before"])?,
            Some("new") => {
                ensure!(olds.iter().all(|(old, _)| old["id"] != path["id"]), "{path} has an old id");
                added.push((path, new));
                continue;
            }
            _ => return Err(format!("{path} is left undecided")),
        };
        judge_pair(case, path, old, new)?;
        let heir = olds.iter().find(|(_, test)| test.finish.path == old.finish.path);
        ensure!(heir.is_some_and(|(old, _)| old["id"] == path["id"]), "{path} does not inherit its id");
        pairs.push((old, new));
    }
    let old_tests = pairs.iter().map(|(old, _)| *old).chain(removed.iter().map(|(_, test)| *test));
    judge_cover(&case.old, &old_tests.collect::<Vec<_>>()).map_err(|wrong| format!("old tests: {wrong}"))?;
    judge_leftovers(case, &pairs, &removed, &added)
}

fn run_all<'a>(version: &Version, paths: &'a Value) -> Verdict<Vec<Listed<'a>>> {
    items(paths).iter().map(|path| Ok((path, run_test(version, path)?))).collect()
}

/// A kept path's test is its old test.
fn kept_test(case: &Case, path: &Value, Test { input, .. }: Test) -> Verdict<Test> {
    let finish = case.old.truth.runs[input].map_err(|fault| format!("{path} used to fault: {fault:?}"))?;
    Ok(Test { input, finish })
}

fn judge_pair(case: &Case, path: &Value, old: Test, new: Test) -> Verdict {
    let fit = fit(case, old, new).ok_or_else(|| format!("{path} is matched with another path"))?;
    let now = case.new.truth.runs[old.input];
    let holds = fit.is_followed && now.is_ok_and(|now| now.outcome == old.finish.outcome);
    ensure!(holds == (path["change"] == "kept"), "{path}: its old test gave {:?}, now {now:?}", old.finish);
    Ok(())
}

/// No path may be left over that could match another, or that fits a matched one better than its partner.
fn judge_leftovers(case: &Case, pairs: &[(Test, Test)], removed: &[Listed], added: &[Listed]) -> Verdict {
    for (path, old) in removed {
        let rival = added.iter().find(|(_, new)| fit(case, *old, *new).is_some());
        ensure!(rival.is_none(), "{path} is called removed, but remains as {}", rival.unwrap().0);
        let fits_better = |(other, new): &(Test, Test)| fit(case, *old, *new) > fit(case, *other, *new);
        ensure!(!pairs.iter().any(fits_better), "{path} is called removed, but is the better match");
    }
    for (path, new) in added {
        let fits_better = |(old, other): &(Test, Test)| fit(case, *old, *new) > fit(case, *old, *other);
        ensure!(!pairs.iter().any(fits_better), "{path} is called new, but is the better match");
    }
    Ok(())
}

/// How well an old path and a new one match. The first field counts most.
#[derive(PartialEq, PartialOrd)]
struct Fit {
    has_same_end: bool,
    is_followed: bool,
}

/// `None` if they decide differently at the sites that both versions have.
fn fit(case: &Case, old: Test, new: Test) -> Option<Fit> {
    let has = |id| id == 0 || (case.old.sites.contains(&id) && case.new.sites.contains(&id));
    let is_shared = |decision: &&Decision| has(decision.call) && has(decision.site);
    let (before, after) = (&case.old.truth.paths[old.finish.path], &case.new.truth.paths[new.finish.path]);
    let is_alike = before.decisions.iter().filter(is_shared).eq(after.decisions.iter().filter(is_shared));
    is_alike.then(|| Fit {
        has_same_end: before.end == after.end,
        is_followed: case.new.truth.runs[old.input].is_ok_and(|now| now.path == new.finish.path),
    })
}

//! Holds each verdict against the native runs.

use serde_json::Value;

use super::case::Case;
use super::claim::{Worlds, first_names, replay_job};
use super::edit::Kind;
use super::native::{Finding, Judge};
use crate::support::items;

/// What became of one edit.
pub(super) struct Ruling {
    pub(super) seed: u64,
    pub(super) edit: usize,
    pub(super) verdict: String,
    /// It has no loop, and no budget was lowered.
    pub(super) is_easy: bool,
    /// The search of the worlds found a difference with no help from a witness.
    pub(super) is_seen_to_differ: bool,
    /// The old version was well defined in some world that was searched.
    pub(super) has_worlds: bool,
    /// The kind of fault, and the details.
    pub(super) fault: Option<(String, String)>,
}

pub(super) fn judge(cases: &[Case], native: &Judge) -> Vec<Ruling> {
    let (mut versions, mut jobs, mut pairs) = (vec![], vec![], vec![]);
    for case in cases {
        let (first, used) = (versions.len(), case.vocabulary());
        versions
            .extend(case.versions.iter().zip(first..).map(|(version, number)| version.native(&used, number)));
        for (edit, report) in case.reports().into_iter().enumerate() {
            let behavior = report.as_ref().map_or(&Value::Null, |function| &function["behavior"]);
            let worlds = match verdict(behavior) {
                "same-unless" => Worlds::unless(conditions(behavior)),
                "same-within-bounds" => {
                    Worlds::within(behavior["reason"].as_str().unwrap_or_default(), used.has("len"))
                }
                _ => Worlds::ALL,
            };
            jobs.push(worlds.job(first + edit, case.seed));
            jobs.extend((verdict(behavior) == "differs").then(|| replay_job(first + edit, behavior)));
            pairs.push((case, edit, report));
        }
    }
    let mut findings = native.run(&versions, &jobs).into_iter();
    let rule = |(case, edit, report): (&Case, usize, Result<Value, String>)| {
        let function = report.as_ref().unwrap_or(&Value::Null);
        let (behavior, search) = (&function["behavior"], findings.next().unwrap());
        let replay = (verdict(behavior) == "differs").then(|| findings.next().unwrap());
        let is_easy = case.budget.is_none() && !case.versions[edit..=edit + 1].iter().any(|it| it.has_loop());
        let must_be_same = is_easy && case.edits[edit].kind == Kind::Faithful;
        let fault = match &report {
            Ok(_) => fault(function, &search, replay, must_be_same),
            Err(error) => Some(("no report".into(), error.clone())),
        };
        Ruling {
            seed: case.seed,
            edit,
            verdict: verdict(behavior).into(),
            is_easy,
            is_seen_to_differ: matches!(search, Finding::Unlike(_)),
            has_worlds: !matches!(search, Finding::Alike(0, _)),
            fault: fault.map(|(kind, details)| (kind, format!("{}\n{behavior}", of_use(&details, case)))),
        }
    };
    pairs.into_iter().map(rule).collect()
}

/// To say nothing of a function is to say that it is the same.
fn verdict(behavior: &Value) -> &str {
    behavior["verdict"].as_str().unwrap_or("same")
}

fn conditions(behavior: &Value) -> &[Value] {
    behavior["conditions"].as_array().map_or(&[], Vec::as_slice)
}

fn fault(
    function: &Value,
    search: &Finding,
    replay: Option<Finding>,
    must_be_same: bool,
) -> Option<(String, String)> {
    let behavior = &function["behavior"];
    let (kind, details) = match (verdict(behavior), search, replay) {
        (_, _, Some(Finding::Alike(_, why))) => ("false witness".into(), why),
        (claim @ ("same" | "same-unless" | "same-within-bounds"), Finding::Unlike(why), _) => {
            (format!("false {claim}"), why.clone())
        }
        (_, Finding::Unlike(why), _) if must_be_same => {
            ("an edit of the oracle's is not faithful".into(), why.clone())
        }
        ("same-unless", ..) if conditions(behavior).is_empty() => ("no conditions".into(), String::new()),
        ("same-within-bounds", ..) if was_cut_short(behavior) => {
            ("within bounds, though cut short".into(), String::new())
        }
        ("same", ..) => ("same, but an outcome changed".into(), changed_outcome(function)?.to_string()),
        _ if must_be_same => ("a faithful rewrite is not plain same".into(), String::new()),
        _ => return None,
    };
    Some((kind, details))
}

fn was_cut_short(behavior: &Value) -> bool {
    let reason = behavior["reason"].as_str().unwrap_or_default();
    ["--max-paths", "--timeout", "--effort"].iter().any(|flag| reason.contains(flag))
}

/// An invalid path that its old test still follows.
fn changed_outcome(function: &Value) -> Option<&Value> {
    let inputs = |test: &Value| first_names(&test["inputs"].to_string());
    let mut paths = function.get("paths").map_or(&[][..], items).iter();
    paths.find(|path| path["change"] == "invalid" && inputs(path) == inputs(&path["before"]))
}

/// Leaves out the values of parameters that the case does not have.
fn of_use(details: &str, case: &Case) -> String {
    let used = case.vocabulary();
    let is_idle = |word: &&str| {
        let root = word.trim_start_matches("sizeof(").split(['=', '[', '-', ')']).next().unwrap_or_default();
        word.contains('=')
            && word.starts_with(char::is_alphabetic)
            && !root.contains(['(', '#'])
            && !used.has(root)
    };
    details.split(' ').filter(|word| !is_idle(word)).collect::<Vec<_>>().join(" ")
}

//! Reports as SARIF 2.1.0.

mod places;
mod rules;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use pathlens_report::{
    BEHAVIOR_CHANGED, FileReport, FunctionReport, IMPOSSIBLE_BRANCH, Location, Report, Severity, Status,
    Step, Verdict, distinct_faults,
};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use places::{ROOT_ID, Root};
use rules::{Rule, SAME_UNLESS, SOURCE_WARNING, SYNTAX_ERROR, UNPROVED, rules};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const STEPS_IN_A_FLOW: usize = 100;

/// One result, before it is JSON.
struct Finding<'a> {
    rule: String,
    level: &'static str,
    message: String,
    location: &'a Location,
    decisions: &'a [Step],
    /// Whether the change brought it, if there is a baseline.
    is_new: Option<bool>,
}

struct Run {
    root: Root,
    rules: Vec<Rule>,
    results: Vec<Value>,
    notifications: Vec<Value>,
    /// Several functions and files may reach one place.
    told: HashSet<(String, &'static str, String)>,
    /// How many results so far have each fingerprint.
    namesakes: HashMap<u64, usize>,
}

pub(crate) fn log(report: &Report) -> Value {
    let (told, namesakes) = Default::default();
    let mut run =
        Run { root: Root::find(), rules: rules(), results: vec![], notifications: vec![], told, namesakes };
    report.files.iter().for_each(|file| run.add_file(file));
    let rule = |rule: &Rule| {
        let text = json!({"text": rule.description});
        json!({"id": rule.id, "shortDescription": text, "fullDescription": text, "help": text,
               "defaultConfiguration": {"level": rule.level}})
    };
    let rules: Vec<_> = run.rules.iter().map(rule).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "pathlens", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "originalUriBaseIds": {ROOT_ID: {"uri": run.root.uri()}},
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                // GitHub refuses the whole log of a run that failed, so a broken file is only a notification.
                "executionSuccessful": !pathlens_session::is_interrupted(),
                "toolExecutionNotifications": run.notifications,
            }],
            "results": run.results,
        }],
    })
}

/// All that is told of a function, apart from its faults.
fn findings(function: &FunctionReport) -> Vec<Finding<'_>> {
    let changes = function.causes().iter().map(|cause| Finding {
        rule: format!("{}-path", cause.change.name()),
        level: "note",
        message: format!("{}: {}", cause.title(), cause.paths[0].story),
        location: &cause.site.anchor,
        // Those of a deleted function are in a text that is gone.
        decisions: if function.is_deleted() { &[] } else { &cause.decisions },
        is_new: Some(true),
    });
    let impossible = function.impossible.iter().map(|side| Finding {
        rule: IMPOSSIBLE_BRANCH.to_owned(),
        level: "note",
        message: format!("{}{}", side.text, function.proviso()),
        location: &side.location,
        decisions: &[],
        is_new: None,
    });
    let difference = function.witnesses().map(|witness| Finding {
        rule: BEHAVIOR_CHANGED.to_owned(),
        level: "warning",
        message: witness.story.clone(),
        location: &witness.site.anchor,
        decisions: &witness.decisions,
        is_new: Some(true),
    });
    difference.chain(reservation(function)).chain(changes).chain(impossible).collect()
}

/// A verdict that is neither a plain proof nor a witness.
fn reservation(function: &FunctionReport) -> Option<Finding<'_>> {
    let rule = match function.verdict()? {
        Verdict::Same | Verdict::Differs => return None,
        Verdict::SameUnless => SAME_UNLESS,
        Verdict::SameWithinBounds | Verdict::Unknown => UNPROVED,
    };
    Some(Finding {
        rule: rule.to_owned(),
        level: "note",
        message: format!("{}: {}", function.name, function.behavior()?.story()?),
        location: &function.location,
        decisions: &[],
        is_new: Some(true),
    })
}

impl Run {
    fn add_file(&mut self, file: &FileReport) {
        for (problems, rule, level) in
            [(&file.errors, SYNTAX_ERROR, "error"), (&file.warnings, SOURCE_WARNING, "warning")]
        {
            for problem in problems {
                let whole = || json!({"physicalLocation": {"artifactLocation": self.root.artifact(Path::new(&file.path))}});
                let place = problem.location.as_ref().map_or_else(whole, |at| self.root.location(at));
                self.notifications.push(json!({"level": level, "message": message(&problem.message),
                                               "locations": [place], "associatedRule": {"id": rule}}));
            }
        }
        let functions: Vec<_> = file.functions.iter().map(|function| &**function).collect();
        for (function, faults) in functions.iter().zip(distinct_faults(&functions)) {
            // As in the exit status, a diff answers only for what the change brought.
            let faults =
                faults.into_iter().filter(|fault| fault.is_new != Some(false)).map(|fault| Finding {
                    rule: fault.kind.name().to_owned(),
                    level: match fault.severity {
                        Severity::Error => "error",
                        Severity::Warning => "warning",
                        Severity::Hint => "note",
                    },
                    message: fault.story(),
                    location: &fault.site.location,
                    decisions: &fault.decisions,
                    is_new: fault.is_new,
                });
            faults.chain(findings(function)).for_each(|finding| self.add(function, finding));
            if let Some(reason) =
                function.reason.as_ref().filter(|it| !it.is_empty() && function.status != Status::Complete)
            {
                let text = format!("{} is {} because {reason}", function.name, function.status.name());
                let place = self.root.location(&function.location);
                self.notifications
                    .push(json!({"level": "note", "message": message(&text), "locations": [place]}));
            }
        }
    }

    fn add(&mut self, function: &FunctionReport, finding: Finding) {
        let Finding { rule, level, location, decisions, .. } = finding;
        let mut place = self.root.location(location);
        // Deleted functions may leave their gaps at one place.
        let owner = if function.is_deleted() { &*function.name } else { "" };
        if !self.told.insert((rule.clone(), level, format!("{place}{owner}"))) {
            return;
        }
        // No line number and no input goes into it, so it lasts while code moves and the solver chooses anew.
        let code: String = location.file.line_text(location.line()).split_whitespace().collect();
        let file = &place["physicalLocation"]["artifactLocation"]["uri"];
        let hash = xxh3_64(format!("{rule} {file} {} {code}", function.name).as_bytes());
        let number = self.namesakes.entry(hash).and_modify(|number| *number += 1).or_insert(1);
        place["logicalLocations"] = json!([{"name": function.name, "kind": "function"}]);
        let mut result = json!({
            "ruleId": rule,
            "ruleIndex": self.rules.iter().position(|known| known.id == rule).map_or(-1, |index| index as i64),
            "level": level,
            "message": message(&finding.message),
            "locations": [place],
            "partialFingerprints": {"pathlens/v1": format!("{hash:016x}:{number}")},
        });
        if finding.is_new == Some(true) {
            result["baselineState"] = json!("new");
        }
        if !decisions.is_empty() {
            let last = &decisions[decisions.len().saturating_sub(STEPS_IN_A_FLOW)..];
            let steps =
                last.iter().map(|step| (&step.location, &step.text)).chain([(location, &finding.message)]);
            let steps = steps.map(|(location, text)| {
                let mut place = self.root.location(location);
                place["message"] = message(text);
                json!({"location": place})
            });
            result["codeFlows"] = json!([{"threadFlows": [{"locations": steps.collect::<Vec<_>>()}]}]);
        }
        self.results.push(result);
    }
}

/// In SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    }
    json!({"text": text})
}

//! `merge`: what is printed, and the exit status.

use std::path::PathBuf;

use pathlens_project::{Error, FailOn, read};
use pathlens_report::{NEW_FUNCTION, Verdict, count, items, parse_report, tells_of_unjudged_edit, unless};
use serde_json::Value;

use crate::status::{Failure, Status, status_if_clean};
use crate::{output, text};

pub(crate) fn merge(reports: &[PathBuf], as_text: bool, fail_on: Option<FailOn>) -> Result<Status, Failure> {
    let parse = |path: &PathBuf| {
        parse_report(&read(path)?).map_err(|cause| Error::Unreadable { path: path.clone(), cause })
    };
    let report = pathlens_report::merge(&reports.iter().map(parse).collect::<Result<Vec<_>, _>>()?)?;
    let files = items(&report["files"]);
    let functions =
        || files.iter().flat_map(|file| items(&file["functions"]).iter().map(move |it| (file, it)));
    let warnings =
        files.iter().flat_map(|file| items(&file["warnings"])).filter_map(|it| it["message"].as_str());
    let unjudged: Vec<_> = warnings.filter(|it| tells_of_unjudged_edit(it)).map(str::to_owned).collect();
    if as_text {
        output::print(&text::plain(&unjudged))?;
        functions().try_for_each(|(file, function)| output::print(&text::plain(&lines(file, function))))?;
    } else {
        output::print_json(&report, false)?;
    }
    let fails = |(_, function): (_, &Value)| {
        items(&function["faults"]).iter().any(|fault| fault["severity"] != "hint" && fault["new"] != false)
            || fail_on.zip(verdict(function)).is_some_and(|(gate, verdict)| gate.refuses(verdict))
    };
    Ok(if report["interrupted"] == true {
        output::complain(&text::note("A shard was interrupted. What it had not reached is left out."));
        Status::Interrupted
    } else if files.iter().any(|file| !items(&file["errors"]).is_empty()) {
        Status::CouldNotRun
    } else if functions().any(fails)
        || (!unjudged.is_empty() && fail_on.is_some_and(|gate| gate.refuses(Verdict::Unknown)))
    {
        Status::Failed
    } else {
        let late =
            functions().filter(|(_, it)| it["timed_out"] == true).filter_map(|(_, it)| it["name"].as_str());
        status_if_clean(late, fail_on.is_some() || files.iter().all(|file| file["baseline"].is_null()))
    })
}

/// `None` unless both versions have the function. One that a later release has added is unknown.
fn verdict(function: &Value) -> Option<Verdict> {
    let behavior = function.get("behavior")?;
    (function["deleted"] != true && behavior["reason"] != NEW_FUNCTION)
        .then(|| serde_json::from_value(behavior["verdict"].clone()).unwrap_or_default())
}

fn lines(file: &Value, function: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (behavior, paths) = (&function["behavior"], count(items(&function["paths"]).len(), "path"));
    let heading = format!(
        "{}  {}:{}  {paths} · {}",
        word(&function["name"]),
        word(&file["path"]),
        function["line"],
        word(&function["status"])
    );
    let reason = function["reason"].as_str().map(|reason| format!("  because {reason}"));
    let detail =
        behavior["message"].as_str().or(behavior["reason"].as_str()).map(|detail| format!(": {detail}"));
    let (detail, conditions) = (detail.unwrap_or_default(), items(&behavior["conditions"]).iter().map(word));
    let verdict = behavior["verdict"].as_str().map(|name| match verdict(function) {
        Some(it @ Verdict::SameUnless) => {
            format!("  {}, {}", it.words(), unless(&Vec::from_iter(conditions)))
        }
        Some(it @ Verdict::SameWithinBounds) => format!("  {}{detail}", it.words()),
        _ => format!("  {name}{detail}"),
    });
    let faults = items(&function["faults"]).iter().map(|fault| {
        format!(
            "  {}[{}], line {}: {}",
            word(&fault["severity"]),
            word(&fault["kind"]),
            fault["line"],
            word(&fault["message"])
        )
    });
    [heading].into_iter().chain(reason).chain(verdict).chain(faults).collect()
}

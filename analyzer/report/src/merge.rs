//! Joins the JSON reports of shards into that of one whole run.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

/// Why some reports are not the shards of one run.
#[derive(Debug, thiserror::Error)]
#[error("cannot merge the reports: {0}")]
pub struct MergeError(String);

const SEVERITIES: [&str; 3] = ["hint", "warning", "error"];
const STATUSES: [&str; 3] = ["complete", "bounded", "unsupported"];

/// A report to merge, from its JSON. The error is a clause about the text.
pub fn parse_report(text: &str) -> Result<Value, String> {
    let report: Value = serde_json::from_str(text).map_err(|cause| format!("it is not JSON ({cause})"))?;
    let has_objects = |list: &Value| list.as_array().is_some_and(|items| items.iter().all(Value::is_object));
    let is_function = |function: &Value| {
        has_objects(&function["paths"])
            && has_objects(&function["faults"])
            && function["branches"].is_object()
    };
    let is_file = |file: &Value| file["functions"].as_array().is_some_and(|all| all.iter().all(is_function));
    let is_report =
        report["schema"] == 1 && report["files"].as_array().is_some_and(|all| all.iter().all(is_file));
    if is_report { Ok(report) } else { Err("it is not a report with schema 1".into()) }
}

/// The reports, from [`parse_report`], may come in any order, but must be those of all the shards of one run.
pub fn merge(reports: &[Value]) -> Result<Value, MergeError> {
    if !reports.iter().any(|report| report["interrupted"] == true) {
        return joined(reports);
    }
    let blame = |MergeError(cause)| MergeError(format!("one was interrupted, and {cause}"));
    let mut whole = joined(reports).map_err(blame)?;
    whole["interrupted"] = true.into();
    Ok(whole)
}

fn joined(reports: &[Value]) -> Result<Value, MergeError> {
    let files = aligned(reports.iter().collect(), "files", "path")?.into_iter().map(|parts| {
        let functions = aligned(parts.clone(), "functions", "name")?.into_iter().map(function);
        let mut file = parts[0].clone();
        file["functions"] = functions.collect::<Result<_, _>>()?;
        Ok(file)
    });
    let total = |name: &str| {
        reports.iter().filter_map(|report| report["stats"][name].as_u64()).fold(0, u64::saturating_add)
    };
    let names = ["queries", "seed_hits", "store_hits", "solver_calls"];
    let stats = Value::from_iter(names.map(|name| (name, total(name))));
    Ok(json!({"schema": 1, "files": files.collect::<Result<Value, MergeError>>()?, "stats": stats}))
}

/// For each item of a list that all the parts have, that item in each.
fn aligned<'a>(parts: Vec<&'a Value>, list: &str, key: &str) -> Result<Vec<Vec<&'a Value>>, MergeError> {
    let keys = |part: &'a Value| items(&part[list]).iter().map(|item| &item[key]).collect::<Vec<_>>();
    if parts.iter().any(|part| keys(part) != keys(parts[0])) {
        return Err(MergeError(format!("they list different {list}")));
    }
    Ok((0..keys(parts[0]).len()).map(|index| parts.iter().map(|part| &part[list][index]).collect()).collect())
}

fn function(mut parts: Vec<&Value>) -> Result<Value, MergeError> {
    if parts.iter().all(|part| part["shard"].is_null() && part["status"] == "unsupported") {
        return Ok(parts[0].clone());
    }
    parts.sort_by_key(|part| part["shard"]["number"].as_u64());
    check_whole(&parts)?;
    if let Some(owner) = parts.iter().find(|part| part["shard"]["number"] == part["shard"]["owner"]) {
        let mut whole = (*owner).clone();
        whole.as_object_mut().map(|fields| fields.shift_remove("shard"));
        return Ok(whole);
    }
    let all = |list: &'static str| parts.iter().flat_map(move |part| items(&part[list]));
    let of_shards = |list: &'static str| parts.iter().flat_map(move |part| items(&part["shard"][list]));
    let mut whole = parts[0].clone();
    whole.as_object_mut().map(|fields| fields.shift_remove("shard"));

    let worst =
        parts.iter().rev().map(|part| &part["shard"]).max_by_key(|shard| rank(&STATUSES, &shard["status"]));
    (whole["status"], whole["reason"]) =
        worst.map(|shard| (shard["status"].clone(), shard["reason"].clone())).unwrap_or_default();
    if let Some(part) =
        parts.iter().max_by_key(|part| rank(&["proved", "unproved", "fails"], &part["property"]))
        && !part["property"].is_null()
    {
        let is_proved =
            parts.iter().any(|part| part["property"] == "proved") && whole["status"] == "complete";
        whole["property"] =
            if is_proved && part["property"] != "fails" { "proved".into() } else { part["property"].clone() };
    }
    if parts.iter().any(|part| part["timed_out"] == true) {
        whole["timed_out"] = true.into();
    }
    whole["assumptions"] = distinct(all("assumptions"), Value::to_string).into();
    whole["branches"]["reached"] = distinct(of_shards("reached"), Value::to_string).len().into();
    whole["branches"]["total"] =
        parts.iter().filter_map(|part| part["branches"]["total"].as_u64()).max().into();
    let mut paths: Vec<_> = of_shards("order").map(Value::as_str).zip(all("paths")).collect();
    paths.sort_by_key(|(order, _)| *order);
    whole["paths"] = paths.into_iter().map(|(_, path)| path.clone()).collect();

    let is_possible =
        |it: &&Value| it["fault"].is_object() && of_shards("may_be_null").any(|name| *name == it["pointer"]);
    let mut faults: Vec<_> =
        all("faults").chain(of_shards("if_null").filter(is_possible).map(|it| &it["fault"])).collect();
    let gravest_first = |fault: &Value| std::cmp::Reverse(rank(&SEVERITIES, &fault["severity"]));
    faults.sort_by_key(|fault| (fault["line"].as_u64(), fault["new"] == true, gravest_first(fault)));
    let mut faults = distinct(faults, place);
    let refuted: HashSet<_> = of_shards("refuted").collect();
    let stands = |claim: &&Value| !items(&claim["unless"]).iter().any(|fact| refuted.contains(fact));
    for claim in of_shards("claims").filter(stands) {
        let is_claimed =
            |fault: &&mut Value| ["kind", "line", "column"].iter().all(|key| fault[key] == claim[key]);
        faults.iter_mut().filter(is_claimed).for_each(|fault| fault["severity"] = "error".into());
    }
    if whole["behavior"].is_object() {
        let is_gone = |old: &&Value| {
            !faults.iter().any(|fault| fault["kind"] == old["kind"] && fault["line"] == old["line"])
        };
        let fixed = distinct(all("fixed").filter(is_gone), place);
        whole.as_object_mut().map(|fields| fields.shift_remove("fixed"));
        if !fixed.is_empty() {
            whole["fixed"] = fixed.into();
        }
        for list in ["removed", "unresolved"] {
            whole[list] = all(list).cloned().collect();
        }
        let differing = parts.iter().find(|part| part["behavior"]["verdict"] == "differs");
        whole["behavior"] = differing.unwrap_or(&parts[0])["behavior"].clone();
        keep_ids_apart(&mut whole);
    }
    whole["faults"] = faults.into();
    Ok(whole)
}

fn check_whole(parts: &[&Value]) -> Result<(), MergeError> {
    let (name, first) = (parts[0]["name"].as_str().unwrap_or_default(), &parts[0]["shard"]);
    let count = first["count"].as_u64().ok_or_else(|| MergeError("one was not made with --shard".into()))?;
    if parts.iter().any(|part| ["count", "plan", "owner"].iter().any(|key| part["shard"][key] != first[key]))
    {
        return Err(MergeError(format!(
            "they split `{name}` differently; give every shard the same sources and flags, and the effort to find its ranges"
        )));
    }
    let numbers: BTreeSet<_> = parts.iter().filter_map(|part| part["shard"]["number"].as_u64()).collect();
    match (1..=count).find(|number| !numbers.contains(number)) {
        Some(missing) => Err(MergeError(format!("shard {missing} of {count} is missing"))),
        None if parts.len() as u64 > count => Err(MergeError("a shard is given twice".into())),
        None => Ok(()),
    }
}

/// A new path may have the id of an old one that fell to another shard.
fn keep_ids_apart(function: &mut Value) {
    let is_fresh = |path: &Value| path["change"] == "new";
    let all = ["paths", "removed", "unresolved"].iter().flat_map(|list| items(&function[list]));
    let mut taken: HashSet<_> = all.filter(|it| !is_fresh(it)).map(|path| path["id"].clone()).collect();
    for path in function["paths"].as_array_mut().into_iter().flatten().filter(|path| is_fresh(path)) {
        while !taken.insert(path["id"].clone()) {
            path["id"] = format!("{}0", path["id"].as_str().unwrap_or_default()).into();
        }
    }
}

/// Those of a JSON array. Any other value has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn rank(names: &[&str], name: &Value) -> Option<usize> {
    names.iter().position(|known| name == known)
}

fn place(fault: &Value) -> String {
    format!("{} {} {} {}", fault["kind"], fault["file"], fault["line"], fault["column"])
}

fn distinct<'a>(values: impl IntoIterator<Item = &'a Value>, key: impl Fn(&Value) -> String) -> Vec<Value> {
    let mut seen = HashSet::new();
    values.into_iter().filter(|value| seen.insert(key(value))).cloned().collect()
}

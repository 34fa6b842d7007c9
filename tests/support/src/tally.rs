//! What `pathlens check` makes of a library, summed.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde_json::Value;

use crate::libraries::SourceFile;

const STUBBED: &str = "calls into other files can give the answers that ";

#[derive(Default)]
pub struct Tally {
    pub functions: usize,
    pub with_path: usize,
    pub statuses: BTreeMap<String, usize>,
    /// Why functions are not complete, by status and first reason.
    pub reasons: BTreeMap<String, usize>,
    pub sides_reached: u64,
    /// Those of them that were reached only with the calls into other files taken as outside calls.
    pub sides_stubbed: u64,
    pub sides: u64,
    /// Errors and warnings, once for each place and kind.
    pub alarms: BTreeSet<String>,
    /// Crashes, and files or functions that did not parse.
    pub failures: Vec<String>,
}

impl Tally {
    /// Checks a file, and gives its report.
    pub fn add(&mut self, file: &SourceFile, budget: &[&str]) -> Value {
        let mut command = Command::new(crate::binary());
        command.arg("check").arg(&file.path).args(&file.flags);
        let output = command.args(["--format", "json", "--store", "none"]).args(budget).output().unwrap();
        let name = file.path.file_name().unwrap().to_string_lossy();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if !matches!(output.status.code(), Some(0 | 1)) {
            let errors = &report["files"][0]["errors"];
            self.failures.push(format!(
                "{name}: {} {errors} {}",
                output.status,
                String::from_utf8_lossy(&output.stderr)
            ));
        }
        for function in list(&report["files"][0]["functions"]) {
            self.add_function(&name, function);
        }
        report
    }

    pub fn percent_with_path(&self) -> f64 {
        100.0 * self.with_path as f64 / self.functions as f64
    }

    pub fn percent_reached(&self) -> f64 {
        100.0 * self.sides_reached as f64 / self.sides as f64
    }

    pub fn percent_stubbed(&self) -> f64 {
        100.0 * self.sides_stubbed as f64 / self.sides as f64
    }

    pub fn alarms_per_hundred(&self) -> f64 {
        100.0 * self.alarms.len() as f64 / self.functions as f64
    }

    fn add_function(&mut self, file: &str, function: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        self.functions += 1;
        self.with_path += usize::from(!list(&function["paths"]).is_empty());
        *self.statuses.entry(text(&function["status"])).or_default() += 1;
        self.sides_reached += function["branches"]["reached"].as_u64().unwrap_or(0);
        let stubbed = |sentence: &Value| {
            sentence.as_str()?.strip_prefix(STUBBED)?.split(' ').next()?.parse::<u64>().ok()
        };
        self.sides_stubbed += list(&function["assumptions"]).iter().filter_map(stubbed).sum::<u64>();
        self.sides += function["branches"]["total"].as_u64().unwrap_or(0);
        let reason = text(&function["reason"]);
        if reason.contains("internal error") {
            self.failures.push(format!("{file}: {}: {reason}", text(&function["name"])));
        }
        if !reason.is_empty() {
            let first = reason.split([';', '(']).next().unwrap_or_default();
            let first = first.split(" at ").next().unwrap_or_default().trim();
            *self.reasons.entry(format!("{}: {first}", text(&function["status"]))).or_default() += 1;
        }
        for fault in list(&function["faults"]).iter().filter(|fault| fault["severity"] != "hint") {
            let file = fault["file"].as_str().and_then(|path| path.rsplit('/').next()).unwrap_or(file);
            let (severity, kind) = (text(&fault["severity"]), text(&fault["kind"]));
            self.alarms.insert(format!("{file}:{}: {severity}: {kind}", fault["line"]));
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

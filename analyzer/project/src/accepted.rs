//! The findings that a project has accepted. Each is known by its function and its line's text, so it may move.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pathlens_c::Files;
use pathlens_ir::Program;
use pathlens_report::{FaultReport, FunctionReport, Location, Problem, Severity};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::files::{
    ACCEPTED_FILE, folders_upward, identity, replace, spelled_from, with_plain_lines, with_slashes,
};
use crate::snapshot::Snapshot;

const HEADER: &str = r#"{"schema":1}"#;

/// One project's list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Accepted {
    path: PathBuf,
    entries: BTreeSet<Entry>,
    is_damaged: bool,
}

/// One line of the file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    file: String,
    function: String,
    kind: String,
    /// The line, with no spaces.
    code: String,
    /// How many lines before it in the function read the same.
    repeat: usize,
}

impl Accepted {
    /// The nearest list above a source, or else an empty one at the root.
    pub(crate) fn of(source: &Path, root: &Path, snapshot: &Snapshot) -> (Self, Vec<Problem>) {
        let mut places = folders_upward(source).map(|folder| folder.join(ACCEPTED_FILE));
        let found = places.find_map(|path| Some((snapshot.read(&path).ok()?, path)));
        let (text, path) = found.unwrap_or_else(|| ("".into(), root.join(ACCEPTED_FILE)));
        let (mut entries, mut problems) = (BTreeSet::new(), vec![]);
        let plain = with_plain_lines(&text);
        for (line, number) in
            plain.lines().map(str::trim).zip(1..).filter(|(line, _)| !["", HEADER].contains(line))
        {
            match serde_json::from_str(line) {
                Ok(entry) => drop(entries.insert(entry)),
                Err(cause) => {
                    let message = format!("this line of {ACCEPTED_FILE} is ignored: {cause}");
                    problems.push(Problem::at(Location::at_line(&path, &text, number), message));
                }
            }
        }
        (Self { path, entries, is_damaged: !problems.is_empty() }, problems)
    }

    /// Makes hints of the accepted faults.
    pub fn apply(&self, report: &mut FunctionReport, program: &Program) {
        for fault in report.faults.iter_mut().filter(|fault| fault.is_serious() && !self.entries.is_empty()) {
            if self.entries.contains(&self.entry(fault, program)) {
                (fault.severity, fault.is_accepted) = (Severity::Hint, true);
            }
        }
    }

    fn entry(&self, fault: &FaultReport, program: &Program) -> Entry {
        let at = &fault.site.location;
        let functions = program.units().iter().flat_map(|unit| {
            unit.symbols.iter().filter_map(move |it| Some((unit, &it.name, it.function()?.source.span())))
        });
        let mut holders = functions.filter(|(unit, _, span)| {
            unit.file(span.file).path == at.file.path
                && (span.start..span.end).contains(&(at.bytes.start as u32))
        });
        let (function, start) =
            holders.next().map_or((String::new(), 0), |(_, name, span)| (name.to_string(), span.start));
        let code = |line| {
            let text = at.file.line_text(line);
            text.split("//").next().unwrap_or(text).split_whitespace().collect::<String>()
        };
        let own = code(at.line());
        let repeat = (at.file.line(start)..at.line()).filter(|line| code(*line) == own).count();
        let kind = fault.kind.name().into();
        Entry { file: self.spelled(&at.file.path), function, kind, code: own, repeat }
    }

    fn spelled(&self, file: &Path) -> String {
        with_slashes(&spelled_from(self.path.parent().unwrap_or(&self.path), &identity(file)))
    }

    fn write(&self) -> Result<(), Error> {
        if self.is_damaged {
            let cause = "it has lines that cannot be read, which would be lost".into();
            return Err(Error::Unwritable { path: self.path.clone(), cause });
        }
        let lines = self.entries.iter().map(|entry| serde_json::json!(entry).to_string());
        let text: String = [HEADER.to_owned()].into_iter().chain(lines).map(|line| line + "\n").collect();
        replace(&self.path, text.as_bytes())
    }
}

/// Adds the warnings and errors of these functions to their projects' lists, and gives each list with its length.
/// An entry goes once its function is complete and no longer has the fault.
pub fn accept_all(
    functions: &[(&FunctionReport, &Accepted, &Program)],
) -> Result<Vec<(PathBuf, usize)>, Error> {
    let mut lists = BTreeMap::new();
    for &(function, accepted, _) in functions {
        let list = lists.entry(&accepted.path).or_insert_with(|| accepted.clone());
        let file = list.spelled(&function.location.file.path);
        // A caller that was not analyzed may still run into a fault that is only a hint here.
        let is_clean = function.status == pathlens_report::Status::Complete && function.faults.is_empty();
        list.entries.retain(|entry| !(is_clean && entry.file == file && entry.function == function.name));
    }
    for &(function, accepted, program) in functions {
        let faults = function.faults.iter().filter(|fault| fault.is_serious() || fault.is_accepted);
        let entries = faults.map(|fault| accepted.entry(fault, program));
        lists.entry(&accepted.path).and_modify(|list: &mut Accepted| list.entries.extend(entries));
    }
    let write = |list: Accepted| list.write().map(|()| (list.path, list.entries.len()));
    lists.into_values().map(write).collect()
}

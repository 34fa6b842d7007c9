//! Edited definitions that no compared function uses, such as a public table or a header's spare function.

use std::path::PathBuf;

use pathlens_ir::{Name, Program, SymbolRef};
use pathlens_project::identity;
use pathlens_report::describe::not_compiled;
use pathlens_report::{FileReport, Location, NOT_JUDGED, Problem};
use rustc_hash::FxHashSet;

use super::baselines::Task;
use super::inactive::edited_headers;
use super::version::is_missing;
use crate::analyzer::Analyzer;

/// Stands in a [`Key`] for the edited code of a header that an `#if` leaves out. Another source may compile it.
const LEFT_OUT: &str = "#if";

/// A definition, whichever source it is compiled in.
pub(crate) type Key = (PathBuf, Name);

/// What became of the edited definitions in one file's comparison.
#[derive(Default)]
pub(crate) struct Edits {
    /// Those that a function with a verdict uses.
    pub(crate) judged: FxHashSet<Key>,
    pub(crate) unused: Vec<UnusedEdit>,
}

pub(crate) struct UnusedEdit {
    pub(crate) key: Key,
    /// Whether it is written in the file, or is among what the file gives to others.
    pub(crate) is_part_of_the_file: bool,
    is_function: bool,
    location: Location,
}

impl Edits {
    pub(super) fn new(old: &Program, new: &Program, tasks: &[Task]) -> Self {
        let is_edited = |program: &Program, other: &Program, at: SymbolRef| {
            let theirs = other.find(program.key(at));
            theirs.is_none_or(|theirs| other.own_fingerprint(theirs) != program.own_fingerprint(at))
        };
        let reach = |program: &Program, roots: Vec<SymbolRef>| -> FxHashSet<_> {
            roots.into_iter().flat_map(|root| program.closure(root)).collect()
        };
        let is_from_elsewhere =
            |task: &&Task| task.compared_with().is_some_and(|it| !std::ptr::eq(&*it.program, old));
        let before = reach(
            old,
            tasks.iter().filter(|it| !is_from_elsewhere(it)).filter_map(Task::old_function).collect(),
        );
        let mut used = reach(new, tasks.iter().filter_map(Task::new_function).collect());
        used.extend(before.into_iter().filter_map(|at| new.find(old.key(at))));
        used.retain(|at| !is_missing(new, *at) && is_edited(new, old, *at));

        let is_unused = |at: &SymbolRef| {
            let symbol = new.symbol(*at);
            !is_missing(new, *at)
                && !used.contains(at)
                && !symbol.name.starts_with('.')
                && !new.main().file(symbol.span.file).is_system
                && old.find(new.key(*at)).is_some_and(|before| !is_missing(old, before))
                && is_edited(new, old, *at)
        };
        let edit = |at: SymbolRef| {
            let symbol = new.symbol(at);
            let location = Location::of(new, at, symbol.span);
            let is_part_of_the_file = symbol.is_public || location.is_in_main_file;
            let is_function = symbol.function().is_some();
            UnusedEdit { key: key(new, at), is_part_of_the_file, is_function, location }
        };
        let unused = new.symbols_of(0).filter(is_unused).map(edit);
        let mut edits =
            Self { unused: unused.collect(), judged: used.iter().map(|at| key(new, *at)).collect() };
        for (header, uncompiled) in edited_headers(old.main(), new.main()) {
            let key = (identity(&new.main().files[header].path), LEFT_OUT.into());
            let Some(location) = uncompiled.map(|span| Location::in_unit(new, 0, span)) else {
                edits.judged.insert(key);
                continue;
            };
            edits.unused.push(UnusedEdit { key, is_part_of_the_file: false, is_function: false, location });
        }
        edits
    }
}

/// Gives each a verdict: a function its own, and data a warning. `compare` makes the report again with another analyzer.
pub(crate) fn add_unused(
    report: &mut FileReport,
    edits: impl Iterator<Item = UnusedEdit>,
    analyzer: &Analyzer,
    compare: impl FnOnce(&Analyzer) -> Option<FileReport>,
) {
    let mut edits: Vec<_> = edits.collect();
    let names: Vec<_> =
        edits.iter().filter(|edit| edit.is_function).map(|edit| edit.key.1.to_string()).collect();
    if let Some(more) = (!names.is_empty()).then(|| compare(&analyzer.for_functions(names))).flatten() {
        edits.retain(|edit| !more.functions.iter().any(|function| *function.name == *edit.key.1));
        report.functions.extend(more.functions);
    }
    report.warnings.extend(edits.into_iter().map(|UnusedEdit { key: (_, name), location, .. }| Problem {
        message: match &*name {
            LEFT_OUT => not_compiled(&location),
            _ => format!("{NOT_JUDGED}: `{name}` was edited, and no function that was compared uses it"),
        },
        location: Some(location),
    }));
}

fn key(program: &Program, at: SymbolRef) -> Key {
    let symbol = program.symbol(at);
    (identity(&program.unit(at).file(symbol.span.file).path), symbol.name.clone())
}

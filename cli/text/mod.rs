//! Reports as text for a person.

mod callers;
mod function;
mod page;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use callers::Callers;
pub(crate) use page::printable;
use page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use pathlens_project::{Checkup, Health};
use pathlens_report::{
    Change, FaultKind, FaultReport, FileChange, FileReport, FunctionReport, Report, Severity, Status,
    Verdict, count, distinct_faults, severity_name,
};
use pathlens_session::is_interrupted;

#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) mode: Mode,
    /// Whether long lists and conditions are printed whole.
    pub(crate) shows_all: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Check,
    Diff,
}

/// What earlier files have shown. Several may share a header, a callee or a file of settings.
#[derive(Default)]
pub(crate) struct Told {
    problems: HashSet<(Option<(PathBuf, usize)>, String)>,
    faults: HashMap<(PathBuf, usize, FaultKind), Severity>,
    /// Of the files in a folder or a repository that was compared.
    pub(crate) unreached_files: usize,
}

const PROBLEMS_SHOWN: usize = 10;

pub(crate) fn warning(message: &str) -> String {
    let mut page = Page::default();
    page.line(0, &[(YELLOW, "warning"), (PLAIN, ": "), (PLAIN, message)]);
    page.finish()
}

pub(crate) fn failure(message: &str) -> String {
    let mut page = Page::default();
    page.line(0, &[(RED, "error"), (PLAIN, ": "), (PLAIN, message)]);
    page.finish()
}

/// A line about the run itself.
pub(crate) fn note(message: &str) -> String {
    let mut page = Page::default();
    page.line(0, &[(DIM, message)]);
    page.finish()
}

pub(crate) fn plain(lines: &[String]) -> String {
    let mut page = Page::default();
    lines.iter().for_each(|line| page.line(0, &[(PLAIN, line)]));
    page.finish()
}

pub(crate) fn checkups(all: &[Checkup]) -> String {
    const INDENT: usize = 19;
    let mut page = Page::default();
    for Checkup { topic, health, finding, details, remedy } in all {
        let (style, word) = match health {
            Health::Ok => (GREEN, "ok"),
            Health::Note => (YELLOW, "note"),
            Health::Problem => (RED, "problem"),
        };
        page.line(0, &[(style, &format!("{word:9}")), (BOLD, &format!("{topic:10}")), (PLAIN, finding)]);
        details.iter().for_each(|detail| page.line(INDENT, &[(DIM, detail)]));
        remedy.iter().for_each(|remedy| page.line(INDENT, &[(PLAIN, "→ "), (PLAIN, remedy)]));
    }
    page.finish()
}

pub(crate) fn errors(errors: &[pathlens_report::Problem]) -> String {
    let file = FileReport { errors: errors.to_vec(), ..FileReport::default() };
    problems(&file, View { mode: Mode::Check, shows_all: false }, &mut Told::default())
}

/// What is wrong with a file's text.
pub(crate) fn problems(file: &FileReport, view: View, told: &mut Told) -> String {
    let mut page = Page::default();
    for (problems, label, style) in [(&file.errors, "error", RED), (&file.warnings, "warning", YELLOW)] {
        let problems: Vec<_> =
            problems.iter().filter(|problem| told.problems.insert(problem.key())).collect();
        view.list(&mut page, 0, &problems, PROBLEMS_SHOWN, label, |page, problem| {
            page.line(0, &[(style, label), (PLAIN, ": "), (BOLD, &problem.message)]);
            if let Some(location) = &problem.location {
                page.excerpt(2, location, style);
                page.blank();
            }
        });
    }
    page.finish()
}

pub(crate) fn functions(file: &FileReport, view: View, told: &mut Told) -> String {
    let mut page = Page::default();
    if let Some(change) = &file.change {
        let story = match change {
            FileChange::Added => " is new".to_owned(),
            FileChange::Deleted => " is deleted".to_owned(),
            FileChange::Renamed { from } => format!(" is renamed from {from}"),
        };
        page.line(0, &[(BOLD, &file.path), (PLAIN, &story)]);
        page.blank();
    }
    let target =
        file.target.iter().filter(|target| *target != "host").map(|target| format!("target {target}"));
    let build: Vec<_> =
        file.configuration.iter().map(|name| format!("configuration {name}")).chain(target).collect();
    if !build.is_empty() && !file.functions.is_empty() {
        page.line(0, &[(BOLD, &file.path), (PLAIN, &format!("  {}", build.join(" · ")))]);
        page.blank();
    }
    let mut callers = Callers::new(file, view);
    for (function, mut faults) in file.functions.iter().zip(faults_by_function(file)) {
        faults.retain(|fault| told.is_news(fault));
        if !callers.take(function, &faults) {
            function::write(&mut page, function, &faults, view);
            page.blank();
        }
    }
    callers.write(&mut page);
    page.finish()
}

/// The whole run, in one line.
pub(crate) fn summary(report: &Report, view: View, told: &Told) -> String {
    let functions: Vec<_> = report.files.iter().flat_map(|file| &file.functions).collect();
    let total = |of: &dyn Fn(&FunctionReport) -> usize| functions.iter().map(|function| of(function)).sum();
    let mut parts =
        vec![count(functions.len(), "function"), count(total(&|function| function.paths.len()), "path")];
    let changes = Change::NOTABLE.map(|change| (total(&|function| function.count(change)), change.name()));
    let with = |verdict| total(&|function| usize::from(function.verdict() == Some(verdict)));
    let verdicts = [
        (with(Verdict::Differs), "behavior differs in", ""),
        (with(Verdict::SameWithinBounds) + with(Verdict::Unknown), "not proved for", ""),
        (with(Verdict::SameUnless), "same behavior in", ", with conditions"),
    ];
    let unjudged =
        HashSet::<_>::from_iter(report.files.iter().flat_map(FileReport::unjudged_edits).map(|it| it.key()))
            .len();
    if view.mode == Mode::Diff
        && unjudged == 0
        && changes.iter().all(|(number, _)| *number == 0)
        && verdicts.iter().all(|(number, ..)| *number == 0)
        && !is_interrupted()
    {
        parts.push("none changed".to_owned());
    }
    let statuses = [Status::Bounded, Status::Unsupported]
        .map(|status| (total(&|function| usize::from(function.status == status)), status.name()));
    let late = (total(&|function| usize::from(function.timed_out)), "timed out");
    let counted = changes.into_iter().chain(statuses).chain([late]).filter(|(number, _)| *number > 0);
    parts.extend(counted.map(|(number, word)| format!("{number} {word}")));
    for (number, before, after) in verdicts.into_iter().filter(|(number, ..)| *number > 0) {
        parts.push(format!("{before} {}{after}", count(number, "function")));
    }
    parts.extend((unjudged > 0).then(|| format!("not proved for {}", count(unjudged, "other edit"))));
    for severity in [Severity::Error, Severity::Warning, Severity::Hint] {
        let sides = if severity == Severity::Hint { total(&|function| function.impossible.len()) } else { 0 };
        let number = sides + told.faults.values().filter(|told| **told == severity).count();
        parts.extend((number > 0).then(|| count(number, severity_name(severity))));
    }
    let unparsed: usize = report.files.iter().map(|file| file.errors.len()).sum();
    parts.extend((unparsed > 0).then(|| count(unparsed, "input error")));
    parts.extend(
        (told.unreached_files > 0 && !is_interrupted())
            .then(|| format!("{} not reached", count(told.unreached_files, "file"))),
    );

    let mut page = Page::default();
    match view.mode {
        Mode::Diff if functions.is_empty() && unjudged == 0 && !is_interrupted() => {
            page.line(0, &[(BOLD, "The change reaches no function.")])
        }
        _ => page.line(0, &[(BOLD, &parts.join(" · "))]),
    }
    page.finish()
}

fn faults_by_function(file: &FileReport) -> Vec<Vec<&FaultReport>> {
    distinct_faults(&file.functions.iter().map(|function| &**function).collect::<Vec<_>>())
}

impl Told {
    /// A fault is told again only if it is now graver.
    fn is_news(&mut self, fault: &FaultReport) -> bool {
        if fault.is_new == Some(false) {
            return true;
        }
        let key = fault.key();
        let is_news = self.faults.get(&key).is_none_or(|told| *told < fault.severity);
        self.faults.extend(is_news.then_some((key, fault.severity)));
        is_news
    }
}

impl View {
    /// The items to print of a list that should have about `limit`.
    fn shown<T>(self, items: &[T], limit: usize) -> &[T] {
        if self.shows_all || items.len() <= limit + 1 { items } else { &items[..limit] }
    }

    /// Writes the first items of a list, and how many more there are.
    fn list<T>(
        self,
        page: &mut Page,
        indent: usize,
        items: &[T],
        limit: usize,
        noun: &str,
        mut write: impl FnMut(&mut Page, &T),
    ) {
        let shown = self.shown(items, limit);
        shown.iter().for_each(|item| write(page, item));
        if shown.len() < items.len() {
            let more = count(items.len() - shown.len(), &format!("more {noun}"));
            page.line(indent, &[(DIM, &format!("… {more} (--all lists them)"))]);
        }
    }
}

//! Which functions of a run are told, and when. Each is told once, as soon as its place in the report is known.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use pathlens_report::{
    FaultKind, FaultReport, FileChange, FileReport, FunctionReport, Problem, Report, Severity,
    distinct_faults,
};

use super::callers::Callers;
use super::page::{NAME, PLAIN, Page};
use super::summary::summary;
use super::{Mode, View, function, problem_list};

/// In functions. A file with more is not listed path by path, and is printed as it goes.
const SMALL_FILE: usize = 12;

/// Several files may share a header, a callee or a file of settings.
pub(crate) struct Teller {
    view: View,
    is_markdown: bool,
    /// The files that were named one by one.
    named: Vec<PathBuf>,
    problems: HashSet<(Option<(PathBuf, usize)>, String)>,
    faults: HashMap<(PathBuf, usize, FaultKind), Severity>,
    /// The functions that are done with, by file and configuration.
    functions: HashMap<(String, Option<String>), HashSet<String>>,
    callers: Callers,
    /// Whether the last function took one line, and so no blank line after it.
    is_in_list: bool,
    /// Of the files in a folder or a repository that was compared.
    pub(crate) unreached_files: usize,
}

impl Teller {
    pub(crate) fn new(view: View, is_markdown: bool, named: &[PathBuf]) -> Self {
        let (problems, faults, functions, callers) = Default::default();
        Self {
            view,
            is_markdown,
            named: named.to_vec(),
            problems,
            faults,
            functions,
            callers,
            is_in_list: false,
            unreached_files: 0,
        }
    }

    /// What is wrong with a file's text: for standard error, and for the report if that is read elsewhere.
    pub(crate) fn problems(&mut self, file: &FileReport) -> [String; 2] {
        let mut fresh =
            |all: &[Problem]| Vec::from_iter(all.iter().filter(|it| self.problems.insert(it.key())).cloned());
        let (errors, warnings) = (fresh(&file.errors), fresh(&file.warnings));
        let list = |is_markdown| problem_list(Page::new(is_markdown), &errors, &warnings, self.view);
        [list(false), if self.is_markdown { list(true) } else { String::new() }]
    }

    /// The new part of a report that is still being made, and will have `total` functions.
    pub(crate) fn part(&mut self, so_far: &FileReport, total: usize) -> String {
        if total > SMALL_FILE { self.tell(so_far, self.view, false) } else { String::new() }
    }

    /// All of a file that has not been told.
    pub(crate) fn file(&mut self, file: &FileReport) -> String {
        let is_small = file.functions.len() <= SMALL_FILE;
        let is_listed = is_small
            && self.view.mode == Mode::Check
            && self.named.iter().any(|it| it.as_os_str() == &*file.path);
        let mut page = Page::new(self.is_markdown);
        if let Some(change) = &file.change {
            let story = match change {
                FileChange::Added => " is new".to_owned(),
                FileChange::Deleted => " is deleted".to_owned(),
                FileChange::Renamed { from } => format!(" is renamed from {from}"),
            };
            page.line(0, &[(NAME, &file.path), (PLAIN, &story)]);
            self.is_in_list = true;
        }
        page.finish()
            + &self.tell(
                file,
                View { lists_paths: self.view.lists_paths || is_listed, ..self.view },
                is_small,
            )
    }

    /// The callers and the summary.
    pub(crate) fn end(&mut self, report: &Report) -> String {
        let mut text = String::new();
        for function in std::mem::take(&mut self.callers.waiting) {
            if !self.callers.take(&function, false) {
                text += &self.function(&function, &[], self.view);
            }
        }
        let mut page = Page::new(self.is_markdown);
        if self.is_in_list {
            page.blank();
        }
        self.callers.write(&mut page);
        page.conclusion(&summary(
            report,
            self.view.mode,
            &Vec::from_iter(self.faults.values().copied()),
            self.unreached_files,
        ));
        text + &page.finish()
    }

    /// Only in a `whole` file can a fault wait for the function that tells it best.
    fn tell(&mut self, file: &FileReport, view: View, is_whole: bool) -> String {
        let done = self.functions.entry((file.path.clone(), file.configuration.clone())).or_default();
        let is_first = done.is_empty();
        let mut functions = Vec::from_iter(file.functions.iter().filter(|it| done.insert(it.name.clone())));
        let is_caller = |function: &FunctionReport| file.callers.contains_key(&function.name);
        functions.sort_by_key(|it| is_caller(it));

        let target =
            file.target.iter().filter(|target| *target != "host").map(|target| format!("target {target}"));
        let build = Vec::from_iter(
            file.configuration.iter().map(|name| format!("configuration {name}")).chain(target),
        );
        let mut page = Page::new(self.is_markdown);
        if is_first && !build.is_empty() && !functions.is_empty() {
            page.line(0, &[(NAME, &file.path), (PLAIN, &format!("  {}", build.join(" · ")))]);
            page.blank();
        }
        let (mut text, plain) = (page.finish(), Vec::from_iter(functions.iter().map(|it| &***it)));
        let faults = plain.chunks(if is_whole { usize::MAX } else { 1 }).flat_map(distinct_faults);
        for (function, mut faults) in functions.into_iter().zip(faults) {
            faults.retain(|fault| self.is_news(fault));
            let has_alarm = faults.iter().any(|fault| fault.is_serious() && fault.is_new != Some(false))
                || function.property.is_some();
            let is_news = has_alarm || view.lists_paths;
            if is_news
                || (view.mode == Mode::Diff && !(is_caller(function) && self.callers.take(function, true)))
            {
                text += &self.function(function, &faults, view);
            }
        }
        text
    }

    fn function(&mut self, function: &Arc<FunctionReport>, faults: &[&FaultReport], view: View) -> String {
        let witnesses = Vec::from_iter(
            function.witnesses().filter(|it| view.lists_paths || !self.callers.is_inherited(it)),
        );
        self.callers.note_told(function);
        let mut page = Page::new(self.is_markdown);
        function::write(&mut page, function, faults, &witnesses, view);
        let (text, blank) = (page.finish(), if self.is_markdown { "" } else { "\n" });
        match (std::mem::replace(&mut self.is_in_list, text.lines().count() == 1), self.is_in_list) {
            (_, true) => text,
            (true, false) => [blank, &text, blank].concat(),
            (false, false) => text + blank,
        }
    }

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

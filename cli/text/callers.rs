//! The functions of a file that only call what was edited. Many of them would repeat a few causes.

use std::collections::BTreeMap;

use pathlens_report::{FaultReport, FileReport, FunctionReport, count, shorten};

use super::View;
use super::page::{BOLD, DIM, PLAIN, Page, YELLOW};

/// Up to this many callers in a file are each told in full.
const CALLERS_IN_FULL: usize = 5;
const NAMES_SHOWN: usize = 6;
const LONGEST_STORY: usize = 240;
const CAUSES_SHOWN: usize = 4;

pub(super) struct Callers<'a> {
    file: &'a FileReport,
    view: View,
    taken: Vec<&'a FunctionReport>,
}

impl<'a> Callers<'a> {
    pub(super) fn new(file: &'a FileReport, view: View) -> Self {
        Self { file, view, taken: vec![] }
    }

    /// Whether the function is left to the summary. One with a new fault to tell of never is.
    pub(super) fn take(&mut self, function: &'a FunctionReport, faults: &[&FaultReport]) -> bool {
        let is_taken = !self.view.shows_all
            && self.file.callers.len() > CALLERS_IN_FULL
            && self.file.callers.contains_key(&function.name)
            && !faults.iter().any(|fault| fault.is_serious() && fault.is_new != Some(false));
        self.taken.extend(is_taken.then_some(function));
        is_taken
    }

    pub(super) fn write(&self, page: &mut Page) {
        if self.taken.is_empty() {
            return;
        }
        let title = format!("{} of edited code", count(self.taken.len(), "unedited caller"));
        page.line(0, &[(BOLD, &title), (DIM, &format!("  {}  (--all tells of each)", self.file.path))]);
        page.line(2, &[(DIM, "through "), (PLAIN, &listed(&self.edited_callees()))]);

        let mut by_cause: BTreeMap<String, (&str, Vec<&str>)> = BTreeMap::new();
        for function in &self.taken {
            for cause in function.causes() {
                let key = cause.site.location.describe();
                let (_, names) = by_cause.entry(key).or_insert((&cause.paths[0].story, vec![]));
                names.extend((names.last() != Some(&&*function.name)).then_some(&*function.name));
            }
        }
        let mut causes: Vec<_> = by_cause.iter().collect();
        causes.sort_by_key(|(_, (_, names))| std::cmp::Reverse(names.len()));
        self.view.list(page, 2, &causes, CAUSES_SHOWN, "cause", |page, (place, (story, names))| {
            page.line(
                2,
                &[(YELLOW, &format!("{place} changes paths")), (PLAIN, &format!(" of {}", listed(names)))],
            );
            page.line(4, &[(PLAIN, &shorten(story, LONGEST_STORY))]);
        });

        let mut by_verdict: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for function in &self.taken {
            let label = function.behavior().and_then(|behavior| behavior.headline());
            by_verdict
                .entry(label.unwrap_or_else(|| "not compared".into()))
                .or_default()
                .push(&function.name);
        }
        for (label, names) in by_verdict {
            page.line(2, &[(DIM, &label), (DIM, ": "), (PLAIN, &listed(&names))]);
        }
        page.blank();
    }

    /// Those that most callers reach come first.
    fn edited_callees(&self) -> Vec<&str> {
        let mut callers: BTreeMap<&str, usize> = BTreeMap::new();
        for callee in self.taken.iter().flat_map(|function| &self.file.callers[&function.name]) {
            *callers.entry(callee).or_default() += 1;
        }
        let mut callees: Vec<_> = callers.keys().copied().collect();
        callees.sort_by_key(|callee| std::cmp::Reverse(callers[callee]));
        callees
    }
}

fn listed(names: &[&str]) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((first, rest)) if rest.len() > 1 => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

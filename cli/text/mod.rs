//! Reports as text for a person, in a terminal or a pull request.

mod callers;
mod function;
mod page;
mod paths;
mod summary;
mod teller;

pub(crate) use page::printable;
use page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use pathlens_project::{Checkup, Health};
use pathlens_report::{Problem, count};
pub(crate) use teller::Teller;

#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) mode: Mode,
    /// Whether long lists and conditions are printed whole.
    pub(crate) shows_all: bool,
    /// Whether each function is told with its paths, and not only for an alarm or a verdict.
    pub(crate) lists_paths: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Check,
    Diff,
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

/// What is wrong with a file's text.
pub(crate) fn problems(errors: &[Problem], warnings: &[Problem]) -> String {
    problem_list(Page::default(), errors, warnings, View::BRIEF)
}

fn problem_list(mut page: Page, errors: &[Problem], warnings: &[Problem], view: View) -> String {
    for (problems, label, style) in [(errors, "error", RED), (warnings, "warning", YELLOW)] {
        view.list(&mut page, 0, problems, PROBLEMS_SHOWN, label, |page, problem| {
            page.line(0, &[(style, label), (PLAIN, ": "), (BOLD, &problem.message)]);
            if let Some(location) = &problem.location {
                page.excerpt(2, location, style);
                page.blank();
            }
        });
    }
    page.finish()
}

impl View {
    pub(crate) const BRIEF: Self = Self { mode: Mode::Check, shows_all: false, lists_paths: false };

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

//! A function's paths in a text report: all of them, their cases, their shares, or those that changed.

use pathlens_report::{Cause, Change, Example, FunctionReport};

use super::View;
use super::page::{BOLD, CODE, DIM, GREEN, MAGENTA, PLAIN, Page, Style, YELLOW, width};

const PATHS_SHOWN: usize = 12;
const CASES_SHOWN: usize = 20;
const CHANGES_SHOWN: usize = 4;
const LONGEST_CONDITION: usize = 160;
/// A table that is wider than this puts each condition on a line of its own.
const WIDEST_TABLE: usize = 120;

/// The paths with their shares, the largest first.
pub(super) fn shares(page: &mut Page, function: &FunctionReport, view: View) {
    let listed = function.paths.list();
    let mut paths: Vec<_> = listed.iter().filter_map(|path| Some((path.marks.share?, path))).collect();
    paths.sort_by(|(one, _), (other, _)| other.fraction().total_cmp(&one.fraction()));
    let shown = view.shown(&paths, PATHS_SHOWN);
    let widest = shown.iter().map(|(share, _)| share.to_string().len()).max().unwrap_or(0);
    view.list(page, 2, &paths, PATHS_SHOWN, "path", |page, (share, path)| {
        let change = path.marks.change.filter(|change| *change != Change::Kept);
        let change = change.map(|change| format!(" ({})", change.name())).unwrap_or_default();
        let share = format!("{:>widest$}  ", share.to_string());
        page.line(2, &[(BOLD, &share), (CODE, &path.example.story()), (YELLOW, &change)]);
        if let Some(when) = when(&path.condition, view) {
            page.line(widest + 6, &[(DIM, &when)]);
        }
    });
    if let Some(story) = function.share_story() {
        page.line(2, &[(DIM, &story)]);
    }
}

/// Each path, or each case where paths are many.
pub(super) fn list(page: &mut Page, function: &FunctionReport, view: View) {
    let row = |example: &Example, condition: &str| (example.story(), when(condition, view));
    let (noun, rows): (_, Vec<_>) = if function.has_cases() && !view.shows_all {
        ("case", function.rows(None).iter().map(|it| row(&it.example, &it.condition)).collect())
    } else {
        ("path", function.paths.list().iter().map(|it| row(&it.example, &it.condition)).collect())
    };
    let shown = view.shown(&rows, CASES_SHOWN);
    let stories = shown.iter().map(|(story, _)| width(story)).max().unwrap_or(0);
    let conditions = shown.iter().flat_map(|(_, when)| when).map(|it| width(it)).max().unwrap_or(0);
    view.list(page, 2, &rows, CASES_SHOWN, noun, |page, (story, when)| match when {
        Some(when) if "    ".len() + stories + conditions <= WIDEST_TABLE => {
            page.line(2, &[(CODE, story), (PLAIN, &" ".repeat(stories - width(story) + 2)), (DIM, when)]);
        }
        _ => story_over_condition(page, 2, story, when.as_deref()),
    });
}

/// A line for each changed path that no witness shows, if they are few.
pub(super) fn changes_in_brief(page: &mut Page, function: &FunctionReport) {
    let all = Vec::from_iter(
        function.causes().iter().flat_map(|cause| cause.paths.iter().map(move |it| (cause, &it.story))),
    );
    let is_told = |change, story: &str| {
        function.witnesses().any(|it| {
            change == Change::Invalid || story.starts_with(&it.call) || story.starts_with(&it.example.call)
        })
    };
    for (cause, story) in
        all.iter().filter(|(cause, story)| all.len() <= CHANGES_SHOWN && !is_told(cause.change, story))
    {
        page.line(
            2,
            &[(style(cause), &format!("{} path", cause.change.name())), (PLAIN, ": "), (CODE, story)],
        );
    }
}

pub(super) fn changes(page: &mut Page, function: &FunctionReport, view: View) {
    for cause in function.comparison.iter().flat_map(|it| &it.causes) {
        page.line(2, &[(style(cause), &cause.title())]);
        if !cause.site.location.bytes.is_empty() {
            page.excerpt(4, &cause.site.location, style(cause));
        }
        for (path, condition) in cause.paths.iter().zip(cause.conditions()) {
            story_over_condition(page, 4, &path.story, when(&condition, view).as_deref());
        }
    }
}

fn style(cause: &Cause) -> Style {
    match cause.change {
        Change::New => GREEN,
        Change::Removed => MAGENTA,
        _ => YELLOW,
    }
}

fn story_over_condition(page: &mut Page, indent: usize, story: &str, when: Option<&str>) {
    page.line(indent, &[(CODE, story)]);
    when.inspect(|when| page.line(indent + 2, &[(DIM, when)]));
}

/// `None` for a condition that always holds, or that is too long to help.
fn when(condition: &str, view: View) -> Option<String> {
    let is_readable = view.shows_all || condition.len() <= LONGEST_CONDITION;
    (is_readable && !matches!(condition, "" | "1" | "true")).then(|| format!("when {condition}"))
}

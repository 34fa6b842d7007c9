//! One function's part of a text report.

use pathlens_report::Property;
use std::collections::HashSet;

use pathlens_report::{
    Cause, Change, FaultReport, FunctionReport, PathReport, Severity, Status, Verdict, count, severity_name,
};

use super::View;
use super::page::{BOLD, DIM, GREEN, MAGENTA, PLAIN, Page, RED, YELLOW, width};

const PATHS_SHOWN: usize = 12;
const PATHS_SHOWN_FOR_A_CAUSE: usize = 3;
const DECISIONS_SHOWN: usize = 6;
const ASSUMPTIONS_SHOWN: usize = 4;
const HINTS_SHOWN: usize = 3;
const LONGEST_CONDITION: usize = 160;
/// A table that is wider than this puts each condition on a line of its own.
const WIDEST_TABLE: usize = 120;

pub(super) fn write(page: &mut Page, function: &FunctionReport, faults: &[&FaultReport], view: View) {
    heading(page, function, view);
    if let Some(story) = function.property_story() {
        let styles = [(Property::Proved, GREEN), (Property::Fails, RED)];
        page.line(
            2,
            &[(
                styles.into_iter().find(|(it, _)| function.property == Some(*it)).map_or(YELLOW, |it| it.1),
                &story,
            )],
        );
    }
    verdict(page, function, view);
    let is_counted = function.paths.marks.iter().any(|path| path.share.is_some());
    match &function.comparison {
        Some(comparison) if function.paths.marks.iter().all(|path| path.change.is_some()) => {
            comparison.causes.iter().for_each(|cause| changed_paths(page, cause, view))
        }
        _ if is_counted => {}
        _ => paths(page, &function.paths.list(), view),
    }
    if is_counted {
        shares(page, function, view);
    }
    let (old, present): (Vec<&FaultReport>, Vec<_>) =
        faults.iter().partition(|fault| fault.is_new == Some(false));
    let (serious, hints): (Vec<_>, Vec<_>) = present.into_iter().partition(|fault| fault.is_serious());
    serious.into_iter().for_each(|serious| fault(page, serious, view));
    view.list(page, 2, &hints, HINTS_SHOWN, "hint", |page, hint| {
        page.line(2, &[(DIM, &format!("hint, {}: {}", hint.site.location.describe(), hint.story()))]);
    });
    view.list(page, 2, &function.impossible, HINTS_SHOWN, "hint", |page, side| {
        page.line(2, &[(DIM, &format!("hint, {}: {}", side.location.describe(), side.text))]);
    });
    view.list(page, 2, &function.proved, HINTS_SHOWN, "proved assertion", |page, claim| {
        page.line(2, &[(GREEN, &claim.text), (DIM, &format!(" ({})", claim.location.describe()))]);
    });
    for fixed in function.fixed() {
        page.line(2, &[(GREEN, &fixed.story()), (DIM, &format!(" ({})", fixed.site.location.describe()))]);
    }
    let old = old.into_iter().filter(|fault| fault.is_serious()).count();
    if old > 0 {
        page.line(
            2,
            &[(DIM, &format!("{} from before the change (see `pathlens check`)", count(old, "fault")))],
        );
    }
}

fn heading(page: &mut Page, function: &FunctionReport, view: View) {
    let location = &function.location;
    let place = format!("  {}:{}  ", location.file.path.display(), location.line());
    let status = match function.status {
        _ if function.is_deleted() => (MAGENTA, "deleted"),
        Status::Complete => (PLAIN, function.status.name()),
        Status::Bounded | Status::Unsupported => (YELLOW, function.status.name()),
    };
    let tally: String = [Some(function.tally()), function.coverage()]
        .into_iter()
        .flatten()
        .map(|part| part + " · ")
        .collect();
    page.line(0, &[(BOLD, &function.name), (DIM, &place), (PLAIN, &tally), status]);
    if let Some(reason) = &function.reason {
        page.line(2, &[(DIM, "because "), (PLAIN, reason)]);
    }
    let older = function.behavior().into_iter().flat_map(|behavior| &behavior.assumptions);
    let assumptions: Vec<_> = function.assumptions.iter().chain(older).collect();
    view.list(page, 2, &assumptions, ASSUMPTIONS_SHOWN, "assumption", |page, assumption| {
        page.line(2, &[(DIM, "assumes "), (DIM, assumption)]);
    });
}

fn verdict(page: &mut Page, function: &FunctionReport, view: View) {
    let Some((behavior, story)) = function.behavior().and_then(|it| Some((it, it.story()?))) else { return };

    let style = match behavior.verdict {
        Verdict::Same | Verdict::SameUnless => GREEN,
        Verdict::Differs => RED,
        Verdict::SameWithinBounds | Verdict::Unknown => YELLOW,
    };
    let (label, rest) = story.split_at(behavior.label().map_or(0, str::len));
    let place = behavior.witness.as_ref().map(|witness| format!(" ({})", witness.site.location.describe()));
    page.line(2, &[(style, label), (PLAIN, rest), (DIM, &place.unwrap_or_default())]);
    for condition in behavior.further_conditions().iter().filter(|_| view.shows_all) {
        page.line(4, &[(DIM, "or "), (PLAIN, condition)]);
    }
    if let Some(story) = behavior.share_story() {
        page.line(2, &[(PLAIN, &story)]);
    }
}

/// The paths with their shares, the largest first.
fn shares(page: &mut Page, function: &FunctionReport, view: View) {
    let listed = function.paths.list();
    let mut paths: Vec<_> = listed.iter().filter_map(|path| Some((path.marks.share?, path))).collect();
    paths.sort_by(|(one, _), (other, _)| other.fraction().total_cmp(&one.fraction()));
    let shown = view.shown(&paths, PATHS_SHOWN);
    let widest = shown.iter().map(|(share, _)| share.to_string().len()).max().unwrap_or(0);
    if !function.causes().is_empty() {
        page.blank();
    }
    view.list(page, 2, &paths, PATHS_SHOWN, "path", |page, (share, path)| {
        let change = path.marks.change.filter(|change| *change != Change::Kept);
        let change = change.map(|change| format!(" ({})", change.name())).unwrap_or_default();
        let share = format!("{:>widest$}  ", share.to_string());
        page.line(2, &[(BOLD, &share), (PLAIN, &path.example.story()), (YELLOW, &change)]);
        if let Some(when) = when(&path.condition, view) {
            page.line(widest + 6, &[(DIM, &when)]);
        }
    });
    if let Some(story) = function.share_story() {
        page.line(2, &[(DIM, &story)]);
    }
}

fn paths(page: &mut Page, paths: &[PathReport], view: View) {
    let mut paths: Vec<_> = paths.iter().collect();
    if view.shown(&paths, PATHS_SHOWN).len() < paths.len() {
        most_varied_first(&mut paths);
    }
    let shown = view.shown(&paths, PATHS_SHOWN);
    let widest = |of: &dyn Fn(&PathReport) -> usize| shown.iter().map(|path| of(path)).max().unwrap_or(0);
    let stories = widest(&|path| width(&path.example.story()));
    let fits =
        stories + widest(&|path| when(&path.condition, view).map_or(0, |when| width(&when))) + "    ".len()
            <= WIDEST_TABLE;
    view.list(page, 2, &paths, PATHS_SHOWN, "path", |page, path| {
        let story = path.example.story();
        match when(&path.condition, view) {
            Some(when) if fits => {
                page.line(
                    2,
                    &[(PLAIN, &story), (PLAIN, &" ".repeat(stories - width(&story) + 2)), (DIM, &when)],
                );
            }
            _ => story_over_condition(page, 2, &story, &path.condition, view),
        }
    });
}

/// Puts first the paths that run a line which no earlier one does.
fn most_varied_first(paths: &mut [&PathReport]) {
    let mut seen = HashSet::new();
    let adds_a_line = |path: &&&PathReport| path.lines.iter().filter(|line| seen.insert(**line)).count() > 0;
    let varied: HashSet<_> = paths.iter().filter(adds_a_line).map(|path| path.id.clone()).collect();
    paths.sort_by_key(|path| !varied.contains(&path.id));
}

fn changed_paths(page: &mut Page, cause: &Cause, view: View) {
    let style = match cause.change {
        Change::New => GREEN,
        Change::Removed => MAGENTA,
        _ => YELLOW,
    };
    page.blank();
    // The callee's own part shows the code.
    if cause.is_in_callee && cause.site.location.is_in_main_file && !view.shows_all {
        page.line(
            2,
            &[(style, &cause.title()), (DIM, &format!(" through {}", cause.site.location.describe()))],
        );
        return story_over_condition(page, 4, &cause.paths[0].story, &cause.paths[0].condition, view);
    }
    page.line(2, &[(style, &cause.title())]);
    if !cause.site.location.bytes.is_empty() {
        page.excerpt(4, &cause.site.location, style);
    }
    view.list(page, 4, &cause.paths, PATHS_SHOWN_FOR_A_CAUSE, "path", |page, path| {
        story_over_condition(page, 4, &path.story, &path.condition, view);
    });
}

fn story_over_condition(page: &mut Page, indent: usize, story: &str, condition: &str, view: View) {
    page.line(indent, &[(PLAIN, story)]);
    if let Some(when) = when(condition, view) {
        page.line(indent + 2, &[(DIM, &when)]);
    }
}

/// `None` for a condition that always holds, or that is too long to help.
fn when(condition: &str, view: View) -> Option<String> {
    let is_readable = view.shows_all || condition.len() <= LONGEST_CONDITION;
    (is_readable && !matches!(condition, "" | "1" | "true")).then(|| format!("when {condition}"))
}

fn fault(page: &mut Page, fault: &FaultReport, view: View) {
    let style = if fault.severity == Severity::Error { RED } else { YELLOW };
    let label = format!("{}[{}]", severity_name(fault.severity), fault.kind.name());
    page.blank();
    page.line(2, &[(style, &label), (PLAIN, ": "), (BOLD, &fault.message)]);
    page.excerpt(4, &fault.site.location, style);
    page.line(4, &[(DIM, "in "), (PLAIN, &fault.call())]);
    let skipped = if view.shows_all { 0 } else { fault.decisions.len().saturating_sub(DECISIONS_SHOWN) };
    if skipped > 0 {
        let earlier =
            count(fault.decisions[..skipped].iter().map(|step| step.decisions).sum(), "earlier decision");
        page.line(6, &[(DIM, &format!("… {earlier} (--all lists them)"))]);
    }
    for step in &fault.decisions[skipped..] {
        page.line(6, &[(DIM, &format!("{}: {}", step.location.describe(), step.text))]);
    }
}

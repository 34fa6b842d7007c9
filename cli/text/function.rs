//! One function's part of a text report: the verdict, then each alarm and difference, then what they rest on.

use pathlens_report::{
    Example, FaultReport, FunctionReport, Location, Property, Severity, Status, Verdict, Witness, count,
    severity_name, shorten,
};

use super::page::{BOLD, CODE, DIM, GREEN, MAGENTA, NAME, PLACE, PLAIN, Page, RED, Style, YELLOW};
use super::{Mode, View, paths};

const DECISIONS_SHOWN: usize = 6;
const HINTS_SHOWN: usize = 6;
const STATEMENTS_SHOWN: usize = 6;
const LONGEST_LINE: usize = 118;

struct Part<'a> {
    page: &'a mut Page,
    function: &'a FunctionReport,
    view: View,
    /// The lines of source that it shows already.
    quoted: Vec<String>,
}

/// `faults` and `witnesses` are those that no other function tells of.
pub(super) fn write(
    page: &mut Page,
    function: &FunctionReport,
    faults: &[&FaultReport],
    witnesses: &[&Witness],
    view: View,
) {
    let (old, present): (Vec<&FaultReport>, Vec<_>) =
        faults.iter().partition(|fault| fault.is_new == Some(false));
    let (serious, hints): (Vec<_>, Vec<_>) = present.into_iter().partition(|fault| fault.is_serious());
    let mut part = Part { page, function, view, quoted: vec![] };
    part.heading();
    serious.iter().for_each(|fault| part.fault(fault));
    for witness in witnesses {
        if serious.iter().any(|fault| witness.runs_into(fault)) {
            part.quote(&witness.site.location, RED);
        } else {
            part.difference(witness);
        }
    }
    if view.mode == Mode::Diff || view.lists_paths {
        part.paths();
        part.remarks(&hints);
        part.limits(old.iter().filter(|fault| fault.is_serious()).count());
    }
}

impl Part<'_> {
    fn heading(&mut self) {
        let Self { function, view, .. } = *self;
        let place = format!("{}:{}", function.location.file.path.display(), function.location.line());
        let story = function.behavior().and_then(|it| match it.verdict {
            _ if function.is_deleted() => Some((MAGENTA, "deleted".to_owned())),
            _ if it.is_untouched => Some((DIM, "unchanged".to_owned())),
            Verdict::Differs => Some((RED, it.label()?.to_owned())),
            verdict => Some((
                if verdict.is_proof() { GREEN } else { YELLOW },
                if view.shows_all { it.story() } else { it.short_story() }?,
            )),
        });
        let property = function.property_story().map(|story| match function.property {
            Some(Property::Proved) => (GREEN, story),
            Some(Property::Fails) => (RED, story),
            _ => (YELLOW, story),
        });
        let mut parts = Vec::from_iter(story.into_iter().chain(property));
        if view.lists_paths || (view.mode == Mode::Diff && !function.is_proved() && !function.is_deleted()) {
            parts.push((PLAIN, function.tally()));
            parts.extend(
                function
                    .coverage()
                    .filter(|_| {
                        view.lists_paths
                            || (function.status != Status::Complete && function.witness().is_none())
                    })
                    .map(|it| (PLAIN, it)),
            );
        }
        if view.lists_paths && !function.is_deleted() {
            parts.push((
                if function.status == Status::Complete { PLAIN } else { YELLOW },
                function.status.name().to_owned(),
            ));
        }
        let mut line = vec![(NAME, &*function.name), (PLAIN, "  "), (PLACE, &*place)];
        for (index, (style, text)) in parts.iter().enumerate() {
            line.extend([(PLAIN, if index == 0 { "  " } else { " · " }), (*style, &**text)]);
        }
        self.page.line(0, &line);

        let Some(behavior) = function.behavior() else { return };
        if view.shows_all {
            behavior
                .further_conditions()
                .iter()
                .for_each(|it| self.page.line(2, &[(DIM, "or "), (PLAIN, it)]));
        } else if let Some(obstacle) = &behavior.obstacle {
            self.page.line(2, &[(PLAIN, &shorten(obstacle, LONGEST_LINE))]);
        }
    }

    fn fault(&mut self, fault: &FaultReport) {
        let style = if fault.severity == Severity::Error { RED } else { YELLOW };
        let label = format!("{}[{}]", severity_name(fault.severity), fault.kind.name());
        self.page.line(2, &[(style, &label), (PLAIN, ": "), (BOLD, &fault.message)]);
        self.quote(&fault.site.location, style);
        self.page.line(4, &[(DIM, "in "), (CODE, &fault.example.call), (PLAIN, &fault.past())]);
        self.setup(&fault.example, &fault.example.call);
        let shown = match self.view {
            View { shows_all: true, .. } => usize::MAX,
            View { lists_paths: true, .. } => DECISIONS_SHOWN,
            _ => return,
        };
        let (earlier, last) = fault.decisions.split_at(fault.decisions.len().saturating_sub(shown));
        if !earlier.is_empty() {
            let earlier = count(earlier.iter().map(|step| step.decisions).sum(), "earlier decision");
            self.page.line(6, &[(DIM, &format!("… {earlier} (--all lists them)"))]);
        }
        last.iter().for_each(|step| {
            self.page.line(6, &[(DIM, &format!("{}: {}", step.location.describe(), step.text))])
        });
    }

    fn difference(&mut self, witness: &Witness) {
        self.page.line(
            2,
            &[(CODE, &witness.call), (PLAIN, witness.story.strip_prefix(&witness.call).unwrap_or_default())],
        );
        if let Some(condition) = witness.condition.as_ref().filter(|_| witness.story == witness.gist) {
            self.page.line(4, &[(DIM, &format!("when `{condition}`"))]);
        }
        self.setup(&witness.example, &witness.call);
        if self.view.shows_all {
            witness
                .example
                .inputs()
                .for_each(|(name, value)| self.page.line(4, &[(PLACE, &format!("{name} = {value}"))]));
        }
        self.quote(&witness.site.location, RED);
    }

    /// The statements that build a state, if `call` had no room for them all.
    fn setup(&mut self, example: &Example, call: &str) {
        if let Some(last) = example
            .last_call
            .as_ref()
            .filter(|_| example.setup.iter().any(|it| !call.contains(it.trim_end_matches(';'))))
        {
            let statements = Vec::from_iter(example.setup.iter().chain([last]));
            self.view.list(self.page, 4, &statements, STATEMENTS_SHOWN, "statement", |page, it| {
                page.line(
                    4,
                    &[(PLACE, &if self.view.shows_all { it.to_string() } else { shorten(it, LONGEST_LINE) })],
                );
            });
        }
    }

    fn quote(&mut self, location: &Location, style: Style) {
        if !self.quoted.contains(&location.describe()) {
            self.quoted.push(location.describe());
            self.page.excerpt(4, location, style);
        }
    }

    fn paths(&mut self) {
        let Self { function, view, .. } = *self;
        function
            .behavior()
            .and_then(|it| it.share_story())
            .inspect(|story| self.page.line(2, &[(PLAIN, story)]));
        let is_compared =
            function.comparison.is_some() && function.paths.marks.iter().all(|path| path.change.is_some());
        if is_compared && view.shows_all {
            paths::changes(self.page, function, view);
        } else if is_compared && function.verdict().is_some() && !function.has_cases() {
            paths::changes_in_brief(self.page, function);
        }
        if function.paths.marks.iter().any(|path| path.share.is_some()) {
            paths::shares(self.page, function, view);
        } else if view.lists_paths && (!is_compared || (function.verdict().is_none() && !view.shows_all)) {
            paths::list(self.page, function, view);
        }
    }

    /// Fixed faults, hints and proved assertions. A proof or a difference leaves room for one.
    fn remarks(&mut self, hints: &[&FaultReport]) {
        let Self { function, view, .. } = *self;
        // Beside a difference, only a grave fault is worth a line.
        let is_told =
            |severity| view.lists_paths || severity > Severity::Hint || function.witness().is_none();
        let fixed = function
            .fixed()
            .iter()
            .filter(|it| is_told(it.severity))
            .map(|it| (GREEN, format!("{} ({})", it.story(), it.site.location.describe())));
        let hints = hints
            .iter()
            .filter(|it| is_told(it.severity))
            .map(|it| (DIM, format!("hint, {}: {}", it.site.location.describe(), it.story())));
        let sides = function
            .impossible
            .iter()
            .map(|it| (DIM, format!("hint, {}: {}", it.location.describe(), it.text)));
        let proved =
            function.proved.iter().map(|it| (GREEN, format!("{} ({})", it.text, it.location.describe())));
        // What holds of the present version alone is no news of an edit.
        let mut all =
            Vec::from_iter(fixed.chain(hints).chain(sides.chain(proved).filter(|_| view.lists_paths)));
        if (function.is_proved() || !view.lists_paths) && !view.shows_all {
            all.truncate(1);
        }
        view.list(self.page, 2, &all, HINTS_SHOWN, "hint", |page, (style, text)| {
            page.line(2, &[(*style, text)])
        });
    }

    fn limits(&mut self, old_faults: usize) {
        let Self { function, view, .. } = *self;
        let old_faults = (old_faults > 0)
            .then(|| format!("{} from before the change (see `pathlens check`)", count(old_faults, "fault")));
        let lines = if view.shows_all {
            let reason = function.reason.iter().filter(|it| !it.is_empty()).map(|it| format!("because {it}"));
            reason
                .chain(function.all_assumptions().iter().map(|it| format!("assumes {it}")))
                .chain(old_faults)
                .collect()
        } else {
            // A witness and a proof hold whatever the search for paths assumed.
            let is_decided = function.is_proved() || function.witness().is_some() || function.is_deleted();
            let notes = function
                .behavior()
                .filter(|it| !it.assumptions.is_empty())
                .map(|it| format!("assumes {}", it.assumptions.join("; ")));
            let limits = if is_decided && !view.lists_paths { notes } else { function.limits() };
            vec![Vec::from_iter(limits.into_iter().chain(old_faults)).join(" · ")]
        };
        lines.iter().filter(|it| !it.is_empty()).for_each(|line| self.page.line(2, &[(DIM, line)]));
    }
}

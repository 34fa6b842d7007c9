//! Carries out the task for one function.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pathlens_change::{Means, ProgramMatch, Side, Version, analyze_baseline, reanalyze};
use pathlens_explore::{Budget, Stop};
use pathlens_ir::{Definition, Program, SymbolRef};

use super::baselines::{Baseline, Task};
use super::compared::{Compared, Comparisons};
use super::outline::extent;
use crate::analyzed::Analyzed;
use crate::describe::{self, Edit};
use crate::{Analyzer, FunctionReport, Location, Settings, Stats, resume, seeds};

/// The share of a function's time that goes to a baseline that has not been explored yet.
const BASELINE_SHARE: f64 = 0.25;

/// What the tasks of one version share.
pub(super) struct Runner<'a> {
    pub(super) analyzer: &'a Analyzer,
    pub(super) settings: &'a Settings,
    pub(super) program: &'a Arc<Program>,
    /// One for each program that a changed function's baseline is in.
    pub(super) matches: Vec<ProgramMatch<'a>>,
    pub(super) canceled: &'a Arc<AtomicBool>,
    pub(super) comparisons: &'a Comparisons,
}

impl Runner<'_> {
    pub(super) fn run(&self, task: &Task) -> FunctionReport {
        let settings = self.settings;
        match task {
            Task::Broken(function) => self.broken(*function),
            Task::First(new) | Task::Held(new) => describe::alone(&self.explored(new), settings),
            Task::Added(new) => describe::added(&self.explored(new), settings),
            Task::Unchanged(same) => {
                let report = describe::unchanged(&self.explored(same), same.uncompiled_edit, settings);
                if same.findings.is_some() {
                    FunctionReport { stats: Stats::default(), ..report }
                } else {
                    report
                }
            }
            Task::Changed { old, new } => self.compare(old, new),
            Task::Deleted(old) => describe::deleted(&self.explored(old), self.gap_left_by(old), settings),
        }
    }

    /// The result of a task that panicked.
    pub(super) fn failed(&self, task: &Task, cause: &str) -> FunctionReport {
        let (program, function) = match task {
            Task::Broken(function) => (self.program, *function),
            Task::Held(version)
            | Task::First(version)
            | Task::Added(version)
            | Task::Unchanged(version)
            | Task::Changed { new: version, .. }
            | Task::Deleted(version) => (&version.program, version.function),
        };
        let mut report = unexplored(program, function, format!("an internal error: {cause}"));
        // Its place is in an older text.
        report.location.is_in_main_file &= !matches!(task, Task::Deleted(_));
        report
    }

    fn explored(&self, baseline: &Baseline) -> Analyzed {
        let Baseline { program, function, .. } = baseline;
        if let Some(findings) = baseline.findings.clone() {
            return Analyzed { program: program.clone(), function: *function, findings };
        }
        let (budget, stop) = (self.settings.budget(), self.settings.stop(1.0, self.canceled));
        let (version, means) = (Version { program, function: *function }, self.means(&budget, &stop));
        let resumed =
            self.settings.resume.then(|| resume::resumed(version, means, self.settings, self.canceled));
        let analysis = resumed.flatten().unwrap_or_else(|| seeds::analyze_warm(version, means));
        resume::keep(version, means, &analysis, self.settings.resume);
        Analyzed::new(program, *function, analysis)
    }

    fn compare(&self, old: &Baseline, new: &Baseline) -> FunctionReport {
        let programs =
            (self.matches.iter().find(|matched| std::ptr::eq(matched.program(Side::Old), &*old.program)))
                .expect("each changed function's baseline is matched");
        let known = self.comparisons.get(old, new);
        let compared = known.clone().unwrap_or_else(|| self.compare_afresh(old, new, programs));
        let [old, new] = [(old, &compared.old), (new, &compared.new)].map(|(version, earlier)| Analyzed {
            program: version.program.clone(),
            function: version.function,
            findings: earlier.findings.clone(),
        });
        let renames = programs.renames(old.function, new.function);
        let edit = Edit {
            old: &old,
            new: &new,
            compared: [&compared.old, &compared.new],
            comparison: &compared.comparison,
            renames: &renames,
        };
        let report = describe::changed(&edit, self.settings);
        if known.is_some() { FunctionReport { stats: Stats::default(), ..report } } else { report }
    }

    fn compare_afresh(&self, old: &Baseline, new: &Baseline, programs: &ProgramMatch) -> Arc<Compared> {
        let (settings, stop) = (self.settings, self.settings.stop(1.0, self.canceled));
        let (budget, version) =
            (settings.budget(), Version { program: &new.program, function: new.function });
        let means = self.means(&budget, &stop);
        let before = match old.findings {
            Some(_) => self.explored(old),
            None => {
                let earlier = Version { program: &old.program, function: old.function };
                let means = Means { stop: &settings.stop(BASELINE_SHARE, self.canceled), ..means };
                Analyzed::new(&old.program, old.function, analyze_baseline(earlier, version, programs, means))
            }
        };
        let (analysis, comparison) =
            reanalyze(before.version(), &before.findings.analysis, version, programs, means);
        seeds::keep(version, means, &analysis);
        let after = Analyzed::new(&new.program, new.function, analysis);
        let compared = Arc::new(Compared { old: before, new: after, comparison });
        if !self.canceled.load(Ordering::Relaxed) {
            self.comparisons.insert(old, new, compared.clone());
        }
        compared
    }

    fn means<'m>(&'m self, budget: &'m Budget, stop: &'m Stop) -> Means<'m> {
        let shard = self.settings.shard.map(|(number, count)| (number - 1, count));
        Means {
            directed: self.settings.direction(),
            shard,
            ..Means::new(budget, stop, self.analyzer.cache())
        }
    }

    fn broken(&self, function: SymbolRef) -> FunctionReport {
        let reason = match &self.program.symbol(function).definition {
            Definition::Broken { span, reason } => {
                let is_inside = |at: pathlens_ir::Span| {
                    at.file == span.file && (span.start..=span.end).contains(&at.start)
                };
                let error = self.program.main().problems.iter().find(|it| it.is_error && is_inside(it.span));
                let place =
                    Location::of(self.program, function, error.map_or(*span, |error| error.span)).describe();
                error.map_or_else(
                    || format!("{reason} ({place})"),
                    |error| format!("an error at {place}: {}", error.message),
                )
            }
            _ => "no body".to_owned(),
        };
        unexplored(self.program, function, reason)
    }

    /// Where a deleted function was: before the next one that is still there, or at the end.
    fn gap_left_by(&self, old: &Baseline) -> Location {
        let (before, was_at) = (&*old.program, extent(&old.program, old.function));
        let all = before.main().symbol_ids().map(|id| SymbolRef { unit: 0, id });
        let later = all.filter(|at| extent(before, *at) > was_at);
        let survivors = later.filter_map(|at| extent(self.program, self.program.find(before.key(at))?));
        let file = self.program.main().files[0].clone();
        let next = survivors.filter(|span| span.file.index() == 0).map(|span| span.start as usize).min();
        let at = next.unwrap_or(file.text.trim_end().len());
        Location { file, bytes: at..at, is_in_main_file: true }
    }
}

fn unexplored(program: &Program, function: SymbolRef, reason: String) -> FunctionReport {
    let symbol = program.symbol(function);
    FunctionReport::unexplored(&symbol.name, Location::of(program, function, symbol.span), reason)
}

//! Carries out the task for one function.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use pathlens_change::{
    Analysis, Means, ProgramMatch, Side, Version, analyze, analyze_baseline, analyze_states,
};
use pathlens_flow::{Callers, Cast, shapes};
use pathlens_ir::{Definition, Program, Span, SymbolRef, digest_of};
use pathlens_project::{Linked, extent};
use pathlens_prove::{Behavior, proved_claims, reanalyze};
use pathlens_report::describe::Edit;
use pathlens_report::{
    Analyzed, Findings, FunctionReport, Limits, Location, Premises, Stats, Status, Stowed, describe,
};
use pathlens_search::{Cut, CutReason, Seed, Stop, replay};
use rustc_hash::FxBuildHasher;

use super::baselines::Task;
use super::compared::{Compared, Comparisons};
use super::lessons::Lessons;
use super::version::{Baseline, Doubt};
use crate::analyzer::Analyzer;
use crate::provenance::Provenance;
use crate::results::Results;
use crate::resume;

/// The share of a function's effort that goes to a baseline that has not been explored yet.
const BASELINE_SHARE: f64 = 0.25;
/// The share for old tests that left their path, and have to be run again to tell what they do now.
const REPLAY_SHARE: f64 = 0.05;
/// The share of the effort, on top of it, that goes to proving the assertions of a bounded function.
const CLAIMS_SHARE: f64 = 0.15;

/// What the tasks of one version share.
pub(super) struct Runner<'a> {
    pub(super) analyzer: &'a Analyzer,
    pub(super) linked: &'a Arc<Linked>,
    pub(super) limits: &'a Limits,
    /// One for each program that a changed function's baseline is in.
    pub(super) matches: &'a [ProgramMatch<'a>],
    pub(super) canceled: &'a Arc<AtomicBool>,
    pub(super) comparisons: &'a Comparisons,
    pub(super) samples: &'a [Seed],
    /// All those of the version.
    pub(super) tasks: &'a [Task],
    pub(super) is_in_editor: bool,
    pub(super) lessons: &'a Lessons,
    /// Takes a verdict that stands until its task ends.
    pub(super) tell_early: &'a (dyn Fn(FunctionReport) + Sync),
}

impl Runner<'_> {
    pub(super) fn run(&self, task: &Task) -> FunctionReport {
        let owner = self.owner(task);
        let mut report = match (owner, self.linked.settings.shard) {
            (Some(owner), Some((number, _))) if owner != number => self.left_to(owner, task),
            _ => self.run_own(task),
        };
        owner
            .zip(self.linked.settings.shard)
            .inspect(|(owner, shard)| describe::mark_owner(&mut report, *shard, *owner));
        report
    }

    /// The shard that a function falls to, if each takes whole ones.
    fn owner(&self, task: &Task) -> Option<u32> {
        let (_, count) = self.linked.settings.shard.filter(|_| self.linked.settings.shards_functions)?;
        let (program, function) = self.subject(task);
        let place = digest_of((program.main().files[0].path.file_name(), program.key(function)));
        Some((place % u128::from(count)) as u32 + 1)
    }

    fn left_to(&self, owner: u32, task: &Task) -> FunctionReport {
        let (program, function) = self.subject(task);
        let report = unexplored(program, function, format!("it falls to shard {owner} (--shard)"));
        FunctionReport { status: Status::Bounded, ..report }
    }

    /// With the function's samples, if it has any, and limits that hold them.
    fn run_own(&self, task: &Task) -> FunctionReport {
        let (program, function) = self.subject(task);
        let (samples, limits) = self.linked.samples(program.key(function));
        let samples = &[samples, &self.analyzer.examples(self.linked, program.key(function))].concat();
        let runner = Runner { limits: &limits, samples, ..*self };
        runner.finish(task.doubt(), runner.carry_out(task))
    }

    pub(super) fn finish(&self, doubt: Option<&Doubt>, mut report: FunctionReport) -> FunctionReport {
        doubt.inspect(|doubt| doubt.cast_on(&mut report));
        Provenance::finish(report, self.linked, self.limits.clone())
    }

    fn carry_out(&self, task: &Task) -> FunctionReport {
        let limits = self.limits;
        match task {
            Task::Broken(function, _) => self.broken(*function),
            Task::First(new) | Task::Held(new) => describe::alone(&self.explored(new), limits),
            Task::Added(new) => describe::added(&self.explored(new), limits),
            Task::Unchanged(same) => {
                let known = self.known(same);
                let report =
                    describe::unchanged(&known.clone().unwrap_or_else(|| self.explore(same)), limits);
                FunctionReport { stats: known.map_or(report.stats, |_| Stats::default()), ..report }
            }
            Task::Changed { old, new } => self.compare(old, new),
            Task::Deleted(old) => describe::deleted(&self.explored(old), self.gap_left_by(old), limits),
        }
    }

    /// The result of a task that panicked.
    pub(super) fn failed(&self, task: &Task, cause: &str) -> FunctionReport {
        let (program, function) = self.subject(task);
        let mut report = unexplored(program, function, format!("an internal error: {cause}"));
        // Its place is in an older text.
        report.location.is_in_main_file &= !matches!(task, Task::Deleted(_));
        if task.compared_with().is_some() || task.doubt().is_some() {
            Doubt::new("an internal error stopped the comparison").cast_on(&mut report);
        }
        Provenance::finish(report, self.linked, self.limits.clone())
    }

    fn subject<'t>(&'t self, task: &'t Task) -> (&'t Arc<Program>, SymbolRef) {
        task.version().map_or_else(|broken| (&self.linked.program, broken), |it| (&it.program, it.function))
    }

    fn premises(&self, Baseline { program, function, .. }: &Baseline) -> Premises {
        let callers = Some(Callers::of(program, *function)).filter(|callers| !callers.are_unknown);
        let calls = callers.map(|it| (it.are_all_known(), shapes(program, *function)));
        Premises {
            inputs: FxBuildHasher.hash_one((self.samples, calls)),
            builders: builders(program, *function),
        }
    }

    /// Findings that were made on other premises are made again.
    fn known(&self, baseline: &Baseline) -> Option<Stowed> {
        let findings = baseline.findings.clone()?;
        (findings.premises == self.premises(baseline)).then(|| baseline.with(findings))
    }

    fn explored(&self, baseline: &Baseline) -> Stowed {
        self.known(baseline).unwrap_or_else(|| self.explore(baseline))
    }

    fn explore(&self, baseline: &Baseline) -> Stowed {
        let (version, results) = (baseline.version(), self.results());
        if let Some(findings) = results.as_ref().and_then(|it| it.findings(version, self.premises(baseline)))
        {
            return baseline.with(findings);
        }
        let stop = self.limits.stop(self.canceled);
        let restaged = self.with_new_states(baseline, self.means(&stop));
        let is_cold = restaged.is_none();
        let found = restaged.unwrap_or_else(|| self.explore_afresh(baseline, self.means(&stop)));
        results
            .filter(|_| !is_cut_short(&stop))
            .inspect(|it| it.keep_findings(version, &found.findings, is_cold));
        found
    }

    fn explore_afresh(&self, baseline: &Baseline, means: Means) -> Stowed {
        let (version, start) = (baseline.version(), Instant::now());
        let resumed =
            self.linked.settings.resume.then(|| resume::resumed(version, means, self.limits, self.canceled));
        let mut analysis = resumed.flatten().unwrap_or_else(|| analyze(version, &[], means));
        let cuts = &mut analysis.exploration.cuts;
        // A query that the clock stops looks like one that is too hard.
        if let Some(cut) = cuts.last().filter(|_| is_late(means.stop)) {
            cuts.push(Cut { reason: CutReason::Timeout, ..cut.clone() });
        }
        resume::keep(version, means, &analysis, self.linked.settings.resume);
        self.prove_claims(version, means, &mut analysis);
        self.stow(baseline, analysis, &Findings::default(), start)
    }

    /// The baseline's findings, where only what builds its state has changed.
    fn with_new_states(&self, baseline: &Baseline, means: Means) -> Option<Stowed> {
        let (premises, earlier) = (self.premises(baseline), baseline.findings.clone()?);
        (earlier.premises.inputs == premises.inputs).then_some(())?;
        let may_differ = !self.builds_as_before(baseline, earlier.premises);
        let (effort, earlier) = (earlier.effort, baseline.with(earlier).open());
        // Should it fail, the whole search still has its whole effort.
        let means = Means { stop: &self.limits.again(1.0, means.stop), ..means };
        let analysis = analyze_states(baseline.version(), &earlier.findings.analysis, may_differ, means)?;
        let analyzed = Analyzed::after(&earlier.findings, &baseline.program, baseline.function, analysis);
        Some(self.analyzer.stowage().stow(analyzed, effort, premises))
    }

    /// Whether findings on these premises hold for the baseline, and the edit has moved none of the builders.
    fn builds_as_before(&self, Baseline { program, function, .. }: &Baseline, earlier: Premises) -> bool {
        let ([matched], Some(cast)) = (self.matches, Cast::of(program, *function)) else { return false };
        let (old, lessons) = (matched.program(Side::Old), self.lessons);
        let before = |at| old.find(program.key(at));
        let is_unchanged = |at| before(at).is_some_and(|it| old.fingerprint(it) == program.fingerprint(at));
        let compared = self.tasks.iter().filter(|task| task.compared_with().is_some());
        self.is_in_editor
            && before(*function).is_some_and(|it| builders(old, it) == earlier.builders)
            && compared.filter_map(Task::new_function).all(|at| lessons.is_compared(at))
            && cast.members().all(|at| is_unchanged(at) || lessons.is_unmoved(at))
    }

    fn results(&self) -> Option<Results<'_>> {
        Results::new(self.analyzer.cache().setup(), self.linked, self.limits, self.is_in_editor)
    }

    fn compare(&self, old: &Baseline, new: &Baseline) -> FunctionReport {
        let known = self.comparisons.get(old, new);
        if let Some(known) = known.filter(|it| it.new.findings.premises == self.premises(new)) {
            self.lessons.note(old, new, &known.verdict);
            return FunctionReport { stats: Stats::default(), ..self.describe(old, new, &known) };
        }
        // It is needed again for the description, and would else be unpacked twice.
        let _open = self.known(old).map(|it| it.open());
        let (results, versions, premises) =
            (self.results(), [old.version(), new.version()], self.premises(new));
        let stored = results
            .as_ref()
            .and_then(|it| Compared::from_bytes(&it.comparison(versions, premises)?, old, new));
        let compared = Arc::new(stored.unwrap_or_else(|| self.compare_afresh(old, new, results)));
        if self.canceled.load(Ordering::Relaxed) {
            let report = unexplored(&new.program, new.function, describe::CANCELED.to_owned());
            return FunctionReport { status: Status::Bounded, ..report };
        }
        self.comparisons.insert(old, new, compared.clone());
        self.lessons.note(old, new, &compared.verdict);
        self.describe(old, new, &compared)
    }

    pub(super) fn describe(&self, old: &Baseline, new: &Baseline, compared: &Compared) -> FunctionReport {
        let versions = [old.with(compared.old.findings.clone()), new.with(compared.new.findings.clone())];
        let edit = Edit {
            old: &versions[0].open(),
            new: &versions[1].open(),
            compared: [&compared.old, &compared.new],
            comparison: &compared.comparison,
            verdict: &compared.verdict,
            renames: &self.matched(old).renames(old.function, new.function),
        };
        let report = describe::changed(&edit, &versions, self.limits);
        FunctionReport { timed_out: report.timed_out || compared.timed_out, ..report }
    }

    fn compare_afresh(&self, old: &Baseline, new: &Baseline, results: Option<Results>) -> Compared {
        let (limits, stop, start) = (self.limits, self.limits.stop(self.canceled), Instant::now());
        let (version, means, programs) = (new.version(), self.means(&stop), self.matched(old));
        // Its findings are better than a share of the effort gives, but a command must not depend on having them.
        let stored =
            || results.as_ref().filter(|_| self.is_in_editor)?.findings(old.version(), self.premises(old));
        let searched = self.known(old).or_else(|| Some(old.with(stored()?)));
        let has_searched = self.is_in_editor && searched.is_some();
        let is_caller = has_searched && self.only_calls_edits(new, programs);
        let hindsight =
            &if self.is_in_editor { self.lessons.hindsight(old, new) } else { Default::default() };
        let means = Means { has_searched, is_caller, is_awaited: self.is_in_editor, hindsight, ..means };
        let before = searched.unwrap_or_else(|| {
            let means = Means { stop: &stop.after_share(BASELINE_SHARE), ..means };
            self.stow(
                old,
                analyze_baseline(old.version(), version, programs, means),
                &Findings::default(),
                start,
            )
        });
        let known = before.open();
        let is_untold =
            self.is_in_editor && hindsight.clues.is_empty() && programs.is_edited(Side::New, new.function);
        let (mut analysis, mut comparison, verdict) = reanalyze(
            known.version(),
            &known.findings.analysis,
            version,
            programs,
            means,
            self.analyzer.proofs(),
            is_untold.then_some(&|verdict| {
                self.first_word(old, new, verdict).into_iter().for_each(self.tell_early)
            }),
        );
        let (renames, replays) =
            (programs.renames(old.function, new.function), limits.again(REPLAY_SHARE, &stop));
        let strays = describe::strays([&known.findings.analysis, &analysis], &comparison.paths, &renames);
        for (index, seed) in strays {
            let path = replay(&new.program, new.function, &seed, &replays);
            comparison.paths[index].strayed = path.map(|mut path| path.tests.swap_remove(0).into());
        }
        // An edit to a callee seldom makes a claim provable.
        if !is_caller || !known.findings.analysis.proved.is_empty() {
            self.prove_claims(version, means, &mut analysis);
        }
        let is_settled =
            analysis.exploration.cuts.is_empty() && matches!(verdict.behavior, Behavior::Same(..));
        let timed_out = is_late(&stop) && !is_settled;
        let after = self.stow(new, analysis, &known.findings, start);
        let compared = Compared { old: before, new: after, comparison, verdict, timed_out };
        if let Some(results) = results.filter(|_| !is_cut_short(&stop)) {
            let findings = &compared.new.findings;
            results.keep_comparison([old.version(), version], findings.premises, compared.to_bytes());
            self.is_in_editor.then(|| results.keep_findings(version, findings, false));
        }
        compared
    }

    /// Whether all that is edited in a function's reach is other functions, each with a task of its own.
    fn only_calls_edits(&self, new: &Baseline, programs: &ProgramMatch) -> bool {
        let has_a_task = |at| self.tasks.iter().any(|task| task.new_function() == Some(at));
        programs.edited(Side::New, new.function).all(|at| at != new.function && has_a_task(at))
    }

    fn prove_claims(&self, version: Version, means: Means, analysis: &mut Analysis) {
        let stop = self.limits.again(CLAIMS_SHARE, means.stop);
        analysis.proved = proved_claims(version, &analysis.exploration, means, &stop);
    }

    pub(super) fn matched(&self, old: &Baseline) -> &ProgramMatch<'_> {
        (self.matches.iter().find(|matched| std::ptr::eq(matched.program(Side::Old), &*old.program)))
            .expect("each changed function's baseline is matched")
    }

    fn stow(&self, version: &Baseline, analysis: Analysis, earlier: &Findings, start: Instant) -> Stowed {
        // After a cancel nobody will read them, and the next save is waiting.
        let analysis =
            if self.limits.stop(self.canceled).is_abandoned() { Analysis::default() } else { analysis };
        let analyzed = Analyzed::after(earlier, &version.program, version.function, analysis);
        self.analyzer.stowage().stow(analyzed, start.elapsed(), self.premises(version))
    }

    fn means<'m>(&'m self, stop: &'m Stop) -> Means<'m> {
        let shard = self.linked.settings.range().map(|(number, count)| (number - 1, count));
        let means = Means::new(&self.limits.budget, stop, self.analyzer.cache());
        Means { directed: self.linked.settings.direction(), shard, samples: self.samples, ..means }
    }

    fn broken(&self, function: SymbolRef) -> FunctionReport {
        let program = &self.linked.program;
        let Definition::Broken { span, reason } = &program.symbol(function).definition else {
            return unexplored(program, function, "no body".to_owned());
        };
        let is_inside = |at: Span| at.file == span.file && (span.start..=span.end).contains(&at.start);
        let place = |span| Location::of(program, function, span).describe();
        let reason = match program.main().problems.iter().find(|it| it.is_error && is_inside(it.span)) {
            Some(error) => format!("an error at {}: {}", place(error.span), error.message),
            None => format!("{reason} ({})", place(*span)),
        };
        unexplored(program, function, reason)
    }

    /// Where a deleted function was: before the next one that is still there, or at the end.
    fn gap_left_by(&self, old: &Baseline) -> Location {
        let (before, was_at) = (&*old.program, extent(&old.program, old.function));
        let all = before.symbols_of(0);
        let later = all.filter(|at| extent(before, *at) > was_at);
        let survivors =
            later.filter_map(|at| extent(&self.linked.program, self.linked.program.find(before.key(at))?));
        let file = self.linked.program.main().files[0].clone();
        let next = survivors.filter(|span| span.file.index() == 0).map(|span| span.start as usize).min();
        let at = next.unwrap_or(file.text.trim_end().len());
        Location { file, bytes: at..at, is_in_main_file: true }
    }
}

/// Whether a function is as it was, and what builds its state is not.
pub(super) fn has_new_builders(task: &Task) -> bool {
    matches!(task, Task::Unchanged(Baseline { program, function, findings: Some(findings), .. })
        if findings.premises.builders != builders(program, *function))
}

/// A digest of the code that builds a function's state.
fn builders(program: &Program, function: SymbolRef) -> u64 {
    let cast = Cast::of(program, function);
    FxBuildHasher.hash_one(cast.map(|cast| Vec::from_iter(cast.members().map(|at| program.fingerprint(at)))))
}

fn is_late(stop: &Stop) -> bool {
    stop.reason() == Some(CutReason::Timeout)
}

/// By the clock or the user, so that another run would find something else.
fn is_cut_short(stop: &Stop) -> bool {
    stop.canceled.load(Ordering::Relaxed) || stop.deadline.is_some_and(|deadline| deadline <= Instant::now())
}

fn unexplored(program: &Program, function: SymbolRef, reason: String) -> FunctionReport {
    let symbol = program.symbol(function);
    FunctionReport::unexplored(&symbol.name, Location::of(program, function, symbol.span), reason)
}

//! The version that each function is compared against, and what a new version therefore needs.

use std::cell::LazyCell;
use std::sync::{Arc, Weak};

use pathlens_change::ProgramMatch;
use pathlens_ir::{Name, Program, SymbolRef};
use pathlens_project::{Linked, extent};
use pathlens_report::{NEW_FUNCTION, Stowed, StowedFindings};
use rustc_hash::{FxHashMap, FxHashSet};

use super::doubts::{Named, has_same_text, written};
use super::outline::{has_errors, words_in};
use super::version::{Baseline, Doubt, is_broken, is_missing};

/// Each takes megabytes in a large file.
const MOST_OLD_VERSIONS: usize = 3;

#[derive(Clone, Default)]
pub(super) struct Baselines {
    by_name: FxHashMap<Name, Baseline>,
    /// Names that the first version may have defined, unseen because it did not parse. `None` before that version.
    unseen: Option<FxHashSet<Name>>,
    /// The version that was planned last.
    previous: Option<Arc<Program>>,
    /// Those that were planned and are still in use, the oldest first.
    versions: Vec<Weak<Program>>,
}

/// The work for one function.
pub(super) enum Task {
    /// It has no body to run, and keeps its baseline. There is a doubt if it was edited.
    Broken(SymbolRef, Option<Doubt>),
    /// Something that it reaches has just been broken. It is explored, but keeps its baseline for when that is mended.
    Held(Baseline),
    /// There is nothing to compare it with.
    First(Baseline),
    Added(Baseline),
    Unchanged(Baseline),
    Changed {
        old: Baseline,
        new: Baseline,
    },
    Deleted(Baseline),
}

impl Baselines {
    pub(super) fn has_seen_a_version(&self) -> bool {
        self.unseen.is_some()
    }

    /// The tasks for a version, in the order of `functions`, and then the deletions. What needs no run to
    /// become a baseline does so here, so that canceling the run cannot lose it.
    pub(super) fn plan(&mut self, linked: &Linked, functions: &[SymbolRef]) -> Vec<Task> {
        let (program, is_first, previous) =
            (&linked.program, !self.has_seen_a_version(), self.previous.clone());
        let words = if has_errors(program) { words(program) } else { FxHashSet::default() };
        self.adopt_renamed(linked, functions);
        let mut gone = self.gone(program, functions, &words);
        let olds = programs(gone.iter());
        let matches: Vec<_> = olds.iter().map(|old| ProgramMatch::new(old, program)).collect();
        let mut named = Named::default();
        let mut tasks: Vec<_> = (functions.iter())
            .map(|at| {
                let name = program.key(*at);
                let old = self.by_name.get(name).cloned().or_else(|| take_renamed(&mut gone, &matches, name));
                let is_added = self.unseen.as_ref().is_some_and(|unseen| !unseen.contains(name));
                if program.function(*at).is_none() {
                    let doubt =
                        previous.as_ref().and_then(|it| doubt_on_broken(it, program, *at, old.is_some()));
                    return Task::Broken(*at, doubt);
                }
                let mut new = Baseline::new(program, *at, &linked.unseen, old.as_ref());
                match old {
                    Some(old) => Task::between(old, new, &mut named),
                    None if is_added => Task::Added(new),
                    None => {
                        new.doubt = (!is_first).then(|| Doubt::new("its baseline does not compile"));
                        Task::First(new)
                    }
                }
            })
            .collect();
        self.limit_old_versions(program, &mut tasks);
        tasks.extend(gone.into_iter().map(Task::Deleted));

        let unseen = self.unseen.get_or_insert_with(|| words.into_iter().map(Name::from).collect());
        for task in &tasks {
            match task {
                Task::Broken(at, _) if is_first => drop(unseen.insert(program.key(*at).clone())),
                Task::First(new) | Task::Unchanged(new) => {
                    drop(self.by_name.insert(new.name().clone(), new.clone()))
                }
                _ => {}
            }
        }
        if !has_errors(program) {
            unseen.retain(|name| program.find(name).is_some_and(|at| is_broken(program, at)));
        }
        tasks
    }

    /// Makes a finished task's version the baseline.
    pub(super) fn advance(&mut self, task: &Task, findings: Option<Arc<StowedFindings>>) {
        if let Task::Changed { old, .. } | Task::Deleted(old) = task {
            self.by_name.remove(old.name());
        }
        if let Task::First(new) | Task::Added(new) | Task::Unchanged(new) | Task::Changed { new, .. } = task {
            self.by_name.insert(new.name().clone(), Baseline { findings, ..new.clone() });
        }
    }

    /// Makes a version the baseline of all its functions that parse, with no run.
    pub(super) fn settle(&mut self, linked: &Linked, functions: &[SymbolRef]) {
        for task in self.plan(linked, functions) {
            if !matches!(task, Task::Unchanged(_)) {
                self.advance(&task, None);
            }
        }
    }

    /// Takes a function of another file for the baseline of its namesake.
    pub(super) fn adopt(&mut self, from: &Linked, function: SymbolRef) {
        let baseline = Baseline::new(&from.program, function, &from.unseen, None);
        self.by_name.entry(baseline.name().clone()).or_insert(baseline);
    }

    /// Takes over what the others have found out about the same code.
    pub(super) fn learn_from(&mut self, others: &Self) {
        for (name, own) in self.by_name.iter_mut().filter(|(_, own)| own.findings.is_none()) {
            let same = others.by_name.get(name).filter(|other| other.fingerprint == own.fingerprint);
            own.findings = same.and_then(|same| same.findings.clone());
        }
    }

    /// Takes more findings for a version that is a baseline.
    pub(super) fn extend(&mut self, found: &Stowed) {
        let Stowed { program, function, .. } = found;
        let known = self.by_name.get_mut(program.key(*function));
        if let Some(known) = known.filter(|known| known.fingerprint == program.fingerprint(*function)) {
            known.findings = Some(found.findings.clone());
        }
    }

    /// Saves that come faster than their callers are compared would each keep a version alive. Past the limit, the
    /// baselines in the oldest move up to a later one.
    fn limit_old_versions(&mut self, program: &Arc<Program>, tasks: &mut [Task]) {
        self.versions
            .retain(|version| version.strong_count() > 0 && version.as_ptr() != Arc::as_ptr(program));
        self.versions.push(Arc::downgrade(program));
        let mut olds = programs(tasks.iter().filter_map(Task::compared_with));
        olds.sort_by_key(|old| self.versions.iter().position(|version| version.as_ptr() == Arc::as_ptr(old)));
        let (dropped, [kept, ..]) = olds.split_at(olds.len().saturating_sub(MOST_OLD_VERSIONS)) else {
            return;
        };
        let mut named = Named::default();
        for task in tasks {
            if let Task::Changed { old, new } = task
                && dropped.iter().any(|version| Arc::ptr_eq(version, &old.program))
                && let Some(at) = kept.find(old.name()).filter(|at| kept.function(*at).is_some())
            {
                let mut later = Baseline::new(kept, at, &old.unseen, None);
                later.findings = old.findings.clone().filter(|_| later.fingerprint == old.fingerprint);
                self.by_name.insert(later.name().clone(), later.clone());
                let new = Baseline::new(program, new.function, &new.unseen, Some(&later));
                *task = Task::between(later, new, &mut named);
            }
        }
    }

    /// A function that is chosen by its new name was not chosen under its old one, and so has no baseline yet.
    fn adopt_renamed(&mut self, Linked { program, unseen, .. }: &Linked, functions: &[SymbolRef]) {
        let Some(previous) = self.previous.replace(program.clone()) else { return };
        let matched = LazyCell::new(|| ProgramMatch::new(&previous, program));
        let added = functions.iter().map(|at| program.key(*at)).filter(|name| previous.find(name).is_none());
        for old in added.filter_map(|name| matched.old_function(name)) {
            let name = previous.key(old).clone();
            self.by_name.entry(name).or_insert_with(|| Baseline::new(&previous, old, unseen, None));
        }
    }

    /// The baselines whose function is no longer there. A syntax error can swallow the functions after it,
    /// so one whose name is still among the `words` of a file with errors is not gone.
    fn gone(&self, program: &Program, functions: &[SymbolRef], words: &FxHashSet<&str>) -> Vec<Baseline> {
        let present: FxHashSet<&Name> = functions.iter().map(|at| program.key(*at)).collect();
        let is_gone = |old: &&Baseline| !present.contains(old.name()) && !words.contains(&**old.name());
        let mut gone: Vec<_> = self.by_name.values().filter(is_gone).cloned().collect();
        gone.sort_by_key(|old| (extent(&old.program, old.function), old.name().clone()));
        gone
    }
}

impl Task {
    fn between(old: Baseline, new: Baseline, named: &mut Named) -> Self {
        let doubt = Doubt::between(&old, &new, named);
        if old.fingerprint == new.fingerprint && old.name() == new.name() {
            return Self::Unchanged(Baseline { findings: old.findings, doubt, ..new });
        }
        if let Some(name) = new.broken.difference(&old.broken).next() {
            let doubt = Some(Doubt::new(&format!("`{}` does not compile", written(name))));
            return Self::Held(Baseline { doubt, ..new });
        }
        // The baseline never saw past the error that is now mended.
        if let Some(name) = mended(&old, &new).filter(|_| new.broken != old.broken) {
            let doubt = Some(Doubt::new(&format!("`{}` does not compile in the baseline", written(name))));
            return Self::First(Baseline { doubt, ..new });
        }
        Self::Changed { old, new: Baseline { doubt, ..new } }
    }

    /// The new version, or the old one of a deleted function. A broken function has only its symbol.
    pub(super) fn version(&self) -> Result<&Baseline, SymbolRef> {
        match self {
            Self::Broken(function, _) => Err(*function),
            Self::Held(it) | Self::First(it) | Self::Added(it) | Self::Unchanged(it) => Ok(it),
            Self::Changed { new: it, .. } | Self::Deleted(it) => Ok(it),
        }
    }

    pub(super) fn doubt(&self) -> Option<&Doubt> {
        match self {
            Self::Broken(_, doubt) => doubt.as_ref(),
            Self::Added(_) | Self::Deleted(_) => None,
            _ => self.version().ok()?.doubt.as_ref(),
        }
    }

    pub(super) fn old_function(&self) -> Option<SymbolRef> {
        if let Self::Changed { old, .. } | Self::Deleted(old) = self { Some(old.function) } else { None }
    }

    pub(super) fn new_function(&self) -> Option<SymbolRef> {
        let function = self.version().map_or_else(|broken| broken, |version| version.function);
        (!matches!(self, Self::Deleted(_))).then_some(function)
    }

    pub(super) fn compared_with(&self) -> Option<&Baseline> {
        if let Self::Changed { old, .. } = self { Some(old) } else { None }
    }

    /// Whether no edit bears on it, and it has yet to be explored.
    pub(super) fn can_wait(&self) -> bool {
        matches!(self, Self::First(_) | Self::Unchanged(Baseline { findings: None, .. }))
    }

    pub(super) fn is_edited_since(&self, previous: Option<&Program>) -> bool {
        self.urgency(previous) == 0
    }

    /// How many definitions it reaches, if the edit is only in those. A caller reaches more than its callee.
    pub(super) fn reach_as_a_caller(&self) -> Option<usize> {
        let Self::Changed { old, new } = self else { return None };
        (old.own_fingerprint() == new.own_fingerprint()).then(|| new.version().reach().len())
    }

    /// Lower runs sooner: what this save edited, what costs nothing, earlier edits, what an edit reaches, and the rest.
    pub(super) fn urgency(&self, previous: Option<&Program>) -> u8 {
        let own = Baseline::own_fingerprint;
        let edited = |new: &Baseline| {
            let before = previous.and_then(|it| Some(it.own_fingerprint(it.find(new.name())?)));
            if before == Some(own(new)) { 2 } else { 0 }
        };
        match self {
            Self::Changed { old, new } if own(old) != own(new) => edited(new),
            Self::Added(new) => edited(new),
            Self::Deleted(_) | Self::Broken(..) => 1,
            Self::Unchanged(Baseline { findings: Some(_), .. }) => 1,
            Self::Changed { .. } | Self::Held(_) => 3,
            Self::First(_) | Self::Unchanged(_) => 4,
        }
    }
}

/// The distinct programs of some baselines.
pub(super) fn programs<'a>(baselines: impl Iterator<Item = &'a Baseline>) -> Vec<Arc<Program>> {
    let mut seen = FxHashSet::default();
    baselines.map(|old| old.program.clone()).filter(|program| seen.insert(Arc::as_ptr(program))).collect()
}

fn take_renamed(gone: &mut Vec<Baseline>, matches: &[ProgramMatch], name: &str) -> Option<Baseline> {
    let is_source = |old: &Baseline, matched: &ProgramMatch| {
        std::ptr::eq(matched.program(pathlens_change::Side::Old), &*old.program)
            && matched.old_function(name) == Some(old.function)
    };
    let index = gone.iter().position(|old| matches.iter().any(|matched| is_source(old, matched)))?;
    Some(gone.remove(index))
}

fn mended<'a>(old: &'a Baseline, new: &Baseline) -> Option<&'a Name> {
    old.broken.iter().find(|name| new.program.find(name).is_some_and(|at| !is_broken(&new.program, at)))
}

/// `None` if it is as broken as it was.
fn doubt_on_broken(
    previous: &Program,
    program: &Program,
    at: SymbolRef,
    has_baseline: bool,
) -> Option<Doubt> {
    let key = program.key(at);
    let is_edited = |before| {
        previous.fingerprint(before) != program.fingerprint(at) || !has_same_text(previous, program, key)
    };
    match previous.find(key).filter(|before| !is_missing(previous, *before)) {
        None if !has_baseline => Some(Doubt::worded(NEW_FUNCTION.to_owned())),
        Some(before) if !has_baseline && !is_edited(before) => None,
        _ => Some(Doubt::new("it does not compile")),
    }
}

/// Every word in the user's files.
fn words(program: &Program) -> FxHashSet<&str> {
    let texts = program.main().files.iter().filter(|file| !file.is_system).map(|file| &*file.text);
    texts.flat_map(words_in).collect()
}

//! Looks for a witness on the concrete engine, where no bound cuts an input. Both versions run whatever reaches the edit.

use std::hash::BuildHasher;

use pathlens_change::{Edit, Side};
use pathlens_exec::concrete::{End, Engine, Key, Sample, Sketch};
use pathlens_search::fuzz::{Fuzzer, Judge, Lane};
use pathlens_search::{Exploration, FaultKind, MOST_AIMED_STEPS, Request, Scene, Seed, Stop, has_a_blank};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::contrast::{Part, Witness};
use crate::verdict::trial::Trial;

/// An input may never end if the old version took no more than this part of the limit on steps.
const SURELY_ENDED: u64 = 8;

/// The old version.
struct Rival<'a> {
    edit: &'a Edit<'a>,
    engine: Engine<'a>,
    /// Its keys, by those of the new version.
    keys: FxHashMap<Key, Key>,
    leads: &'a [u64],
    least: Part,
    /// The leads, and the constants of its code.
    numbers: Vec<u64>,
}

/// `found` is the new version's exploration, and `leads` are lengths worth trying. A run of both versions has confirmed each witness.
pub(crate) fn duel(trial: &Trial, found: &Exploration, leads: &[u64], stop: Stop) -> Option<Vec<Witness>> {
    let (edit, old) = (trial.edit, trial.edit.version(Side::Old));
    edit.means.budget.concrete?;
    let olds = edit.baseline.exploration.paths.iter().filter(|path| edit.runs_a_parting(Side::Old, path));
    let seeds: Vec<Seed> =
        olds.map(|path| edit.renames.seed(&path.tests[0].seed)).chain(found.seeds().cloned()).collect();
    let mut engine = Engine::new(old.program, old.function, &trial.relations[0], FxHashSet::default())?;
    engine.relate(
        Vec::from_iter(
            seeds.iter().filter(|seed| seed.relates_pointers()).map(|seed| edit.backward.seed(seed)),
        )
        .iter(),
    );
    let mut rival = Rival::new(trial, engine, leads);
    let (request, marked) = (
        Request { stop, ..edit.means.request(edit.version(Side::New)) },
        edit.partings[1].iter().copied().collect(),
    );
    let mut fuzzer = Fuzzer::new(&request, (&trial.relations[1], seeds.iter()), marked, Some(&mut rival))?;
    let mut untried = seeds.iter();
    let next = || {
        while !fuzzer.has_a_suspect() && untried.next().map(|seed| fuzzer.add(seed, false)).is_some() {}
        fuzzer.search(1.0)
    };
    std::iter::from_fn(next)
        .map(|seed| trial.replay(&[edit.backward.seed(&seed)]))
        .find(|found| !found.is_empty())
}

/// The same for the arguments of one scene, and for what its outside calls answer.
pub(super) fn duel_in_scene(trial: &Trial, sketch: Sketch, stop: Stop) -> Option<Vec<Witness>> {
    let (edit, earlier) =
        (trial.edit, Sketch { scene: sketch.scene.renamed(&trial.edit.backward), ..sketch.clone() });
    let engine = |side, sketch, marked| {
        let version = edit.version(side);
        let mut engine = Engine::at_start_up(version.program, version.function, marked)?;
        engine.most_steps = MOST_AIMED_STEPS;
        engine.open_scene(sketch);
        Some(engine)
    };
    let mut rival = Rival::new(trial, engine(Side::Old, earlier, FxHashSet::default())?, &[]);
    let request = Request { stop, ..edit.means.request(edit.version(Side::New)) };
    let new = engine(Side::New, sketch, edit.partings[1].iter().copied().collect())?;
    let mut fuzzer = Fuzzer::on(new, &request, Some(&mut rival))?;
    std::iter::from_fn(|| fuzzer.search(1.0))
        .map(|seed| trial.replay_scene(edit.backward.seed(&seed)))
        .find(|found| !found.is_empty())
}

/// The gravest in which the last runs of two versions differ. Both came to a clean end.
pub(super) fn differing_part(
    (old, new): (&mut Engine, &mut Engine),
    ends: [End; 2],
    least: Part,
) -> Option<Part> {
    let (old, new) = (old.outcome(ends[0]), new.outcome(ends[1]));
    let parts = [
        (Part::Result, ends[0] != ends[1] || old.result != new.result),
        (Part::Write, old.memory != new.memory),
        (Part::Call, old.calls != new.calls),
    ];
    parts.into_iter().find(|(part, differs)| *differs && *part <= least.max(Part::Result)).map(|it| it.0)
}

/// Whether the difference that a scene shows is its last call's doing. The new version came to `end` on it.
pub(super) fn is_its_own(
    edit: &Edit,
    (old, new): (&mut Engine, &mut Engine),
    scene: &Scene,
    end: End,
) -> bool {
    // A variable is left unset only for a call that is taken to fill it.
    let is_unfair = end == End::Fault(FaultKind::UninitializedRead) && has_a_blank(scene);
    !is_unfair
        && old
            .setup_outcome(&scene.renamed(&edit.backward))
            .is_some_and(|it| Some(it) == new.setup_outcome(scene))
}

impl<'a> Rival<'a> {
    fn new(trial: &Trial<'a>, engine: Engine<'a>, leads: &'a [u64]) -> Self {
        Self {
            edit: trial.edit,
            engine,
            keys: FxHashMap::default(),
            leads,
            least: trial.least,
            numbers: leads.to_vec(),
        }
    }

    /// The bytes will do as they are, unless the edit has changed a layout.
    fn run(&mut self, new: &mut Engine<'a>, sample: &Sample) -> End {
        let mut own = |key: &Key| {
            *self
                .keys
                .entry(*key)
                .or_insert_with(|| self.engine.key(&new.gene(*key).input.renamed(&self.edit.backward)))
        };
        let mut parts: Vec<_> = sample.0.iter().map(|(key, part)| (own(key), part.clone())).collect();
        parts.sort_unstable_by_key(|(key, _)| *key);
        let end = self.engine.run(&Sample(parts));
        let is_alike = |key: &Key| {
            self.engine.gene(self.keys[key]).layout.is_none_or(|it| Some(it) == new.gene(*key).layout)
        };
        if sample.0.iter().all(|(key, _)| is_alike(key)) {
            end
        } else {
            self.engine.import(&self.edit.backward.seed(&new.export(sample))).1
        }
    }
}

impl<'a> Judge<'a> for Rival<'a> {
    fn look(&mut self, new: &mut Engine<'a>, sample: &Sample, end: End) -> (Lane, Option<u64>) {
        if !new.coverage.has_met_mark
            || !new.has_begun()
            || matches!(end, End::Null(_) | End::Invalid | End::Unsupported)
        {
            return (Lane::Plain, None);
        }
        let before = self.run(new, sample);
        if self.numbers.len() < self.leads.len() + self.engine.numbers().len() {
            self.numbers = [self.leads, self.engine.numbers()].concat();
        }
        let how = match end {
            _ if !before.is_clean() => return (Lane::Plain, None),
            End::Endless if self.engine.coverage.steps > self.engine.most_steps / SURELY_ENDED => None,
            End::Endless => Some((end, 0)),
            End::Fault(_) => Some((end, new.place() as usize)),
            _ => differing_part((&mut self.engine, new), [before, end], self.least)
                .map(|it| (End::Returned, it as usize)),
        };
        let scene = how.and_then(|_| new.scene_of(sample));
        let is_own = scene.is_none_or(|scene| {
            let is_own = is_its_own(self.edit, (&mut self.engine, new), &scene, end);
            new.run(sample);
            is_own
        });
        let how = how.filter(|_| is_own);
        let lane = match how {
            Some(_) => Lane::Suspect,
            None if self.engine.coverage.stored != new.coverage.stored => Lane::Parted,
            None => Lane::Marked,
        };
        (lane, how.map(|it| FxBuildHasher.hash_one(it)))
    }

    fn take_work(&mut self) -> u64 {
        self.engine.take_work()
    }

    fn numbers(&self) -> &[u64] {
        &self.numbers
    }
}

//! Searches scenes on the concrete engine, guided by coverage.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use fastrand::Rng;
use pathlens_exec::concrete::{Edge, End, Engine};
use pathlens_exec::scene::{Argument, Scene};
use pathlens_ir::{BlockId, Name, Program, SymbolRef};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::aim::{Aim, MOST_AIMED_STEPS};
use super::author::{Author, LAST_CONTEXT, MOST_TIMES, drop_result, in_each_mode};
use super::plan::{Plan, Wish};
use crate::{FaultKind, Given, Seed, Stop};

/// In units of work: how long a search goes on after its last find, besides as long again as it took to get there.
const PATIENCE: u64 = 60_000;
const MOST_ENDINGS: usize = 512;
/// So many scenes for one fault are tried for a ground to raise an alarm.
const TRIES_PER_FAULT: u32 = 8;
/// How many comparisons of one scene are mended, from the last.
const MOST_COMPARISONS: usize = 48;
/// What writing a scene costs, apart from running it.
const WRITING: u64 = 25;

/// A fault, by its place and kind.
pub(super) type Spot = (u32, FaultKind);

/// Says whether a scene that has just been played shows what is sought. It may play others.
pub type Critic<'a, 'p> = &'a mut dyn FnMut(&mut Engine<'p>, &Scene, End) -> bool;

pub(super) struct Director<'a, 'p> {
    pub engine: Engine<'p>,
    pub author: Author<'a>,
    pub stop: Stop,
    pub corpus: Vec<Scene>,
    /// The plainest scene for each way through the last call, with the counted sides on that way.
    pub endings: BTreeMap<u64, (Scene, Vec<Edge>)>,
    pub faults: BTreeMap<(u32, &'static str), Mishap>,
    /// The functions that have faulted before a last call.
    pub misused: BTreeSet<Name>,
    pub critic: Option<Critic<'a, 'p>>,
    /// One that the critic has picked.
    pub picked: Option<Scene>,
    /// Each edge with its count, whether the last call took it, whether the run came to a marked block, and whether it ended cleanly.
    features: FxHashSet<(Edge, u32, bool, bool, bool)>,
    pub aim: Option<Aim>,
    /// What the outside says to the scenes that are played.
    pub answers: Vec<Given>,
    /// By their hashes. Small changes often give the same scene again.
    considered: FxHashSet<u64>,
    studied: usize,
    pub spent: u64,
    last_find: u64,
}

pub(super) struct Mishap {
    pub scene: Scene,
    pub kind: FaultKind,
    pub is_alarm: bool,
    tries: u32,
}

impl<'a, 'p: 'a> Director<'a, 'p> {
    /// It has found how to call the constructors, and played a first scene for each mutator.
    pub(super) fn new(
        program: &'p Program,
        plan: &'a Plan,
        marked: FxHashSet<(SymbolRef, BlockId)>,
        stop: Stop,
        critic: Option<Critic<'a, 'p>>,
    ) -> Option<Self> {
        let aim = Aim::at(program, &marked);
        let mut engine = Engine::at_start_up(program, plan.players[plan.target].function, marked)?;
        engine.most_steps = aim.as_ref().map_or(engine.most_steps, |_| MOST_AIMED_STEPS);
        let habits = vec![None; plan.players.len()];
        let author = Author {
            program,
            plan,
            random: Rng::with_seed(0),
            habits,
            numbers: vec![],
            words: vec![],
            last_variable: LAST_CONTEXT,
        };
        let (corpus, endings, faults, misused, picked, features, studied, spent, last_find) =
            Default::default();
        let mut this = Self {
            engine,
            author,
            stop,
            corpus,
            endings,
            faults,
            misused,
            critic,
            picked,
            features,
            aim,
            answers: vec![],
            considered: FxHashSet::default(),
            studied,
            spent,
            last_find,
        };
        this.tune_all();
        let starts = this.starts();
        let middles = [1, 3, MOST_TIMES / 4]
            .into_iter()
            .flat_map(|times| plan.mutators.iter().map(move |it| vec![(*it, times)]));
        let openings =
            starts.iter().map(|it| (*it, vec![])).chain(starts.iter().copied().cycle().zip(middles));
        for (constructor, middle) in openings {
            let scene = this.author.scene(constructor, &middle);
            this.consider(scene);
        }
        for constructor in starts.into_iter().filter(|_| !plan.attachments.is_empty()) {
            for bytes in this.author.typical_inputs() {
                let scene = this.author.with_input(constructor, &bytes);
                in_each_mode(scene).for_each(|it| this.consider(it));
            }
        }
        this.read_what_is_written();
        Some(this)
    }

    /// The constructors that have been seen to succeed, or else nothing if the state needs none.
    pub(super) fn starts(&self) -> Vec<Option<usize>> {
        let Author { plan, habits, .. } = &self.author;
        let ready = plan.constructors.iter().copied().filter(|it| habits[*it].is_some()).map(Some);
        if plan.constructors.is_empty() { vec![None] } else { ready.collect() }
    }

    /// Goes on until it finds nothing new for long, the critic picks a scene, or this share of the work is spent.
    pub(super) fn search(&mut self, share: f64) {
        let (kept, start) =
            (self.stop.work.left() - (self.stop.work.left() as f64 * share) as u64, self.spent);
        let patience = PATIENCE + PATIENCE / 4 * self.author.plan.mutators.len() as u64;
        let wishes = &self.author.plan.players[self.author.plan.target].wishes;
        let takes_a_buffer = wishes.iter().any(|it| matches!(it, Wish::Buffer(_)));
        self.last_find = start;
        while self.stop.work.left() > kept
            && self.stop.reason().is_none()
            && self.picked.is_none()
            && self.spent + start < 2 * self.last_find + patience
        {
            self.learn_constants();
            let Some(scene) = self.choose().map(|at| self.corpus[at].clone()) else { return };
            if self.studied < self.corpus.len() && self.author.random.u32(..4) == 0 {
                self.studied += 1;
                self.mended(&self.corpus[self.studied - 1].clone())
                    .into_iter()
                    .for_each(|it| self.consider(it));
            }
            let other = self.author.random.usize(..self.corpus.len());
            let changed = match self.author.random.u32(..3) {
                0 if takes_a_buffer => self.author.with_another_argument(&scene, &self.corpus[other]),
                _ => self.author.mutated(&scene, &self.corpus[other]),
            };
            self.consider(changed);
        }
    }

    /// With no aim, mostly a late find.
    fn choose(&mut self) -> Option<usize> {
        let (random, count) = (&mut self.author.random, self.corpus.len());
        if let Some(aim) = &mut self.aim {
            return aim.choose(random);
        }
        let from = if random.bool() { count.saturating_sub(8) } else { 0 };
        random.choice(from..count)
    }

    pub(super) fn play(&mut self, scene: &Scene) -> End {
        let end = if self.answers.is_empty() {
            self.engine.play(scene)
        } else {
            self.engine.import(&self.seed(scene)).1
        };
        let work = self.engine.take_work();
        self.pay(work + WRITING);
        end
    }

    pub(super) fn seed(&self, scene: &Scene) -> Seed {
        Seed([&self.answers[..], &scene.seed().0].concat())
    }

    fn pay(&mut self, work: u64) {
        self.spent += work;
        self.stop.work.spend(work);
    }

    /// The fault of a scene's last call.
    pub(super) fn fault_of(&mut self, scene: &Scene) -> Option<Spot> {
        let end = self.play(scene);
        self.engine.fault(end).filter(|_| self.engine.has_set_up(scene))
    }

    /// Tells one way through the last call from others.
    pub(super) fn signature(&self) -> u64 {
        let coverage = &self.engine.coverage;
        FxBuildHasher.hash_one(Vec::from_iter(
            coverage.edges.iter().map(|edge| (*edge, coverage.counts[edge.index()])),
        ))
    }

    pub(super) fn shrunk(&mut self, scene: Scene, mut holds: impl FnMut(&mut Self, &Scene) -> bool) -> Scene {
        self.author.plan.shrunk(scene, |it| self.stop.reason().is_none() && holds(self, it))
    }

    pub(super) fn consider(&mut self, scene: Scene) {
        if self.picked.is_some() || self.stop.reason().is_some() {
            return;
        }
        if !self.author.plan.is_of_interest(&scene) || !self.considered.insert(FxBuildHasher.hash_one(&scene))
        {
            return self.pay(WRITING);
        }
        let before = self.spent;
        let end = self.play(&scene);
        if !self.engine.has_set_up(&scene) {
            return self.cut_short(scene, end);
        }
        let (coverage, fault) = (&self.engine.coverage, self.engine.fault(end));
        let last = coverage.edges.iter().map(|edge| (*edge, coverage.counts[edge.index()], true));
        let all = self.engine.progress.edges.iter().map(|(edge, count)| (*edge, *count, false)).chain(last);
        // Up to a few, each count is a state of its own.
        let bucket = |count: u32| if count < 4 { count } else { 2 + count.ilog2() };
        // One that faults on the way to a mark may need only another argument.
        if (end.is_clean() || (self.aim.is_some() && fault.is_some()))
            && all
                .filter(|(edge, count, is_last)| {
                    self.features.insert((
                        *edge,
                        bucket(*count),
                        *is_last,
                        coverage.has_met_mark,
                        end.is_clean(),
                    ))
                })
                .count()
                > 0
        {
            self.last_find = self.spent;
            self.aim.iter_mut().for_each(|it| it.add(&self.engine, self.spent - before));
            self.corpus.push(scene.clone());
        }
        if let Some(critic) = &mut self.critic {
            self.picked = critic(&mut self.engine, &scene, end).then_some(scene);
        } else if let Some(spot) = fault {
            self.note_fault(scene, spot);
        } else if end.is_clean() {
            self.note_ending(scene);
        }
    }

    /// Where a call faults in some round, the state just before is one worth seeing.
    fn cut_short(&mut self, mut scene: Scene, end: End) {
        let ((at, round), last) = (self.engine.progress.act, scene.0.len() - 1);
        let (End::Fault(_), Some(function)) = (end, scene.0[at].function().cloned()) else { return };
        if at >= self.author.plan.first_free(&scene)
            && !self.misused.contains(&function)
            && self.is_tame(&scene)
        {
            self.misused.insert(function.clone());
        }
        if scene.0[last].function() == Some(&function) {
            scene.0[last] = pathlens_exec::scene::Act { times: 1, ..scene.0[at].clone() };
            drop_result(&mut scene.0[last]);
            for argument in &mut scene.0[last].arguments {
                if let Argument::Counter(first) = *argument {
                    *argument = Argument::Number(first.wrapping_add(round.into()));
                }
            }
        } else if round == 0 {
            return;
        }
        scene.0[at].times = round;
        scene.0.drain(at + usize::from(round > 0)..last);
        self.consider(scene);
    }

    fn note_ending(&mut self, scene: Scene) {
        let signature = self.signature();
        let has_room = self.endings.len() < MOST_ENDINGS || self.corpus.last() == Some(&scene);
        if self.endings.get(&signature).map_or(has_room, |(known, _)| scene.weight() < known.weight()) {
            self.endings.insert(signature, (scene, self.counted_sides()));
        }
    }

    /// Those that the last call of the last scene took.
    pub(super) fn counted_sides(&self) -> Vec<Edge> {
        let counted = &self.author.plan.counted;
        let counts =
            |edge: &Edge| self.engine.side(*edge).is_some_and(|(function, ..)| counted.contains(&function));
        self.engine.coverage.edges.iter().copied().filter(counts).collect()
    }

    fn note_fault(&mut self, scene: Scene, spot @ (place, kind): Spot) {
        let tries = match self.faults.get(&(place, kind.name())) {
            Some(known) if known.is_alarm || known.tries >= TRIES_PER_FAULT => return,
            known => known.map_or(0, |it| it.tries),
        };
        let scene = self.shrunk(scene, |this, it| this.fault_of(it) == Some(spot));
        let is_alarm = self.is_alarm(&scene, spot);
        let known = self.faults.entry((place, kind.name())).or_insert_with(|| Mishap {
            scene: scene.clone(),
            kind,
            is_alarm,
            tries,
        });
        known.tries += 1;
        if is_alarm {
            (known.scene, known.is_alarm) = (scene, true);
        }
    }

    pub(super) fn mended(&mut self, scene: &Scene) -> Vec<Scene> {
        let (comparisons, mut places) = (self.engine.comparisons_in(scene), FxHashSet::default());
        let distinct =
            comparisons.iter().filter(|it| places.insert((it.place, it.other_side))).take(MOST_COMPARISONS);
        distinct.flat_map(|it| self.author.mended(scene, it)).collect()
    }

    pub(super) fn learn_constants(&mut self) {
        let Self { author, engine, .. } = self;
        if author.numbers.len() < engine.numbers().len() {
            author.numbers =
                Vec::from_iter(BTreeSet::from_iter(author.numbers.iter().chain(engine.numbers()).copied()));
        }
        if author.words.len() < engine.texts().len() {
            author.words = Vec::from_iter(BTreeSet::from_iter(
                author.words.iter().cloned().chain(engine.texts().iter().map(|it| it.to_vec())),
            ));
        }
    }
}

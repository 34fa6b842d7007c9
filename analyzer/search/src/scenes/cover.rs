//! Scenes for a suite: a few that take all the sides which any was found to take.

use std::cmp::Reverse;
use std::sync::Arc;

use pathlens_exec::concrete::{Edge, Engine};
use pathlens_exec::scene::{Argument, Buffer, Deed, Scene, Storage};
use pathlens_ir::SymbolRef;
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;

use super::director::Director;
use super::plan::{Plan, Wish};
use super::{Leads, MOST_SKETCHES};
use crate::fuzz::{Fuzzer, Side};
use crate::{Datum, Exploration, Given, Input, Request, Route, Seed};

/// How many allocations of one call are each made to fail.
const MOST_FAILURES: u16 = 8;
/// With more members to set by hand, a state that is made up reads as well.
const MOST_SETTINGS: usize = 8;
const MOST_SCENES: usize = 160;
const MOST_OTHERS: usize = 512;

/// Inputs whose states the program's own functions build.
#[derive(Default)]
pub struct Built {
    /// Shrunk. Each takes a side that none before it does.
    pub covering: Vec<Seed>,
    /// Other ways through the function, the plainest first.
    pub others: Vec<Seed>,
}

/// Only the sides of the `counted` functions make a scene worth having. The paths that were `found` with invented states lead the way.
pub fn built_inputs(
    request: &Request,
    counted: &[SymbolRef],
    found: &Exploration,
    cache: &Arc<Cache>,
) -> Option<Built> {
    let (program, function) = (request.program, request.function);
    let plan = Plan { counted: counted.iter().copied().collect(), ..Plan::for_tests(program, function)? };
    let units = request.stop.work.left();
    let mut director = Director::new(program, &plan, FxHashSet::default(), request.stop.clone(), None)?;
    director.follow(Leads { own: &found.leads(), inner: &[] });
    director.explore(request, cache);
    // People read these, so shrinking them does not depend on what the search has left.
    director.stop = request.stop.with_left(units);
    let mut endings = Vec::from_iter(std::mem::take(&mut director.endings).into_values());
    endings.sort_by_key(|(scene, _)| scene.weight());
    let mut cover = Cover { director, covered: FxHashSet::default(), seeds: vec![] };
    // The plainest scene for each side reads better than one that takes many.
    endings.iter().for_each(|(scene, sides)| cover.add(scene, sides));
    cover.add_failures();
    let others =
        endings.iter().take(MOST_OTHERS).map(|it| cover.director.with_single_places(it.0.clone()).seed());
    let others = others.collect();
    cover.add_fuzzed(&Request { stop: request.stop.with_left(units), ..request.clone() }, &endings);
    cover.director.stop = request.stop.with_left(units);
    cover.add_meddling(&found.paths, &endings);
    Some(Built { covering: cover.seeds, others })
}

/// Higher for a scene that gets far with few calls.
pub(super) fn worth(scene: &Scene, sides: &[Edge]) -> usize {
    sides.len() * 8 / (scene.0.len() + 4)
}

pub(super) struct Cover<'a, 'p> {
    pub director: Director<'a, 'p>,
    covered: FxHashSet<Edge>,
    pub seeds: Vec<Seed>,
}

impl<'a, 'p: 'a> Cover<'a, 'p> {
    /// Shrinks a scene, if one of its sides is new.
    fn add(&mut self, scene: &Scene, sides: &[Edge]) {
        let Self { director, covered, seeds } = self;
        let news = Vec::from_iter(sides.iter().copied().filter(|it| !covered.contains(it)));
        if (news.is_empty() && !seeds.is_empty()) || seeds.len() >= MOST_SCENES {
            return;
        }
        let scene = director.shrunk(scene.clone(), |this, it| {
            this.play(it).is_clean()
                && this.engine.has_set_up(it)
                && news.iter().all(|edge| this.engine.coverage.edges.contains(edge))
        });
        if scene.0.iter().filter(|it| matches!(it.deed, Deed::Set(..))).count() > MOST_SETTINGS {
            return;
        }
        let scene = director.with_single_places(scene);
        director.play(&scene);
        covered.extend(director.counted_sides());
        seeds.push(director.seed(&scene));
    }

    fn add_failures(&mut self) {
        for scene in Vec::from_iter(self.seeds.iter().filter_map(Seed::scene).cloned()) {
            self.seeds.extend(self.director.failures(&scene, &mut self.covered));
        }
    }

    /// Keeps the calls of the scenes that get furthest, and searches their arguments and the outside's answers.
    fn add_fuzzed(&mut self, request: &Request<'p>, endings: &[(Scene, Vec<Edge>)]) {
        let calls = |scene: &Scene| Vec::from_iter(scene.0.iter().map(|act| act.function().cloned()));
        let mut best = Vec::from_iter(endings.iter().filter(|it| it.0.0.iter().all(|act| act.times <= 2)));
        best.sort_by_key(|(scene, sides)| Reverse(worth(scene, sides)));
        let mut seen = FxHashSet::default();
        let best =
            Vec::from_iter(best.into_iter().filter(|it| seen.insert(calls(&it.0))).take(MOST_SKETCHES));
        let shrinking = request.stop.with_left(request.stop.work.left());
        for (done, (scene, _)) in best.iter().enumerate() {
            let own = Request {
                stop: request.stop.after_share(1.0 / (best.len() - done) as f64),
                ..request.clone()
            };
            let Some(mut engine) = Engine::at_start_up(own.program, own.function, Default::default()) else {
                return;
            };
            engine.open_scene(self.director.author.plan.sketch(scene));
            let Some(mut fuzzer) = Fuzzer::on(engine, &own, None).map(Fuzzer::unlisted) else { return };
            fuzzer.search(1.0);
            let taken = self.taken();
            let counted = &self.director.author.plan.counted;
            for seed in
                fuzzer.inputs_for(|side| counted.contains(&side.0) && !taken.contains(&side), &shrinking)
            {
                self.director.stop = shrinking.clone();
                self.add_seed(seed);
            }
        }
    }

    /// The sides that its scenes take.
    pub(super) fn taken(&self) -> FxHashSet<Side> {
        self.covered.iter().filter_map(|it| self.director.engine.side(*it)).collect()
    }

    pub(super) fn try_scene(&mut self, scene: &Scene) {
        if self.director.play(scene).is_clean() && self.director.engine.has_set_up(scene) {
            self.add(scene, &self.director.counted_sides());
        }
    }

    fn add_seed(&mut self, mut seed: Seed) {
        let Some(Given { value: Datum::Scene(scene), .. }) = seed.0.pop() else { return };
        self.director.answers = seed.0;
        self.try_scene(&self.director.author.plan.with_plain_floats(scene.clone()));
        self.try_scene(&scene);
    }
}

impl<'a, 'p: 'a> Director<'a, 'p> {
    /// Gives a pointer whose length was guessed one element, where the scene does the same with that.
    fn with_single_places(&mut self, mut scene: Scene) -> Scene {
        let run = |this: &mut Self, scene: &Scene| {
            (this.play(scene), this.engine.has_set_up(scene), this.signature())
        };
        let mut usual = None;
        for at in 0..scene.0.len() {
            for position in 0..scene.0[at].arguments.len() {
                if let (
                    Argument::Buffer(buffer),
                    Some(Wish::Buffer(Storage { stride: stride @ 2.., is_guessed: true, .. })),
                ) = (&scene.0[at].arguments[position], self.author.plan.wish(&scene.0[at], position))
                    && buffer.padding > 0
                    && buffer.size() > stride
                {
                    let (mut single, mut bytes) = (scene.clone(), buffer.bytes.clone());
                    bytes.resize(stride, 0);
                    single.0[at].arguments[position] =
                        Argument::Buffer(Buffer { bytes, padding: 0, is_guessed: false });
                    if *usual.get_or_insert_with(|| run(self, &scene)) == run(self, &single) {
                        scene = single;
                    }
                }
            }
        }
        scene
    }

    /// The scene with one allocation of its last call failing, wherever that takes a new side.
    fn failures(&mut self, scene: &Scene, covered: &mut FxHashSet<Edge>) -> Vec<Seed> {
        self.play(scene);
        let (before, after) = (self.engine.progress.allocations, self.engine.remains().allocations);
        let failing = |number: u16| {
            let input = Route::Answer(Input::allocator(), u32::from(number) + 1).into();
            let failure = Given { input: Some(input), name: "".into(), value: Datum::Unsigned(1) };
            let seed = Seed([vec![failure], scene.seed().0].concat());
            let is_clean = self.engine.import(&seed).1.is_clean() && self.engine.has_set_up(scene);
            (is_clean && self.counted_sides().into_iter().filter(|it| covered.insert(*it)).count() > 0)
                .then_some(seed)
        };
        (before..after.min(before.saturating_add(MOST_FAILURES))).filter_map(failing).collect()
    }
}

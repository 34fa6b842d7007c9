//! Scenes for a suite: a few that take all the sides which any was found to take.

use std::sync::Arc;

use pathlens_exec::concrete::Edge;
use pathlens_exec::scene::{Argument, Buffer, Scene, Storage};
use pathlens_flow::Cast;
use pathlens_ir::SymbolRef;
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;

use super::director::Director;
use super::plan::{Plan, Wish};
use super::{Leads, MOST_LISTED};
use crate::{Datum, Given, Input, Request, Route, Seed};

/// How many allocations of one call are each made to fail.
const MOST_FAILURES: u16 = 8;
const MOST_OTHERS: usize = 128;

/// Inputs whose states the program's own functions build.
#[derive(Default)]
pub struct Built {
    /// Shrunk. Each takes a side that none before it does.
    pub covering: Vec<Seed>,
    /// Other ways through the function, the plainest first.
    pub others: Vec<Seed>,
}

/// Only the sides of the `counted` functions make a scene worth having.
pub fn built_inputs(
    request: &Request,
    counted: &[SymbolRef],
    leads: Leads,
    cache: &Arc<Cache>,
) -> Option<Built> {
    let (program, function) = (request.program, request.function);
    let plan = Plan::with(program, function, Cast::from_inside(program, function)?)?;
    let plan = Plan { counted: counted.iter().copied().collect(), ..plan };
    let units = request.stop.work.left();
    let mut director = Director::new(program, &plan, FxHashSet::default(), request.stop.clone(), None)?;
    director.follow(leads);
    director.explore(request, cache);
    // People read these, so shrinking them does not depend on what the search has left.
    director.stop = request.stop.with_left(units);
    Some(director.cover())
}

impl<'a, 'p: 'a> Director<'a, 'p> {
    fn cover(&mut self) -> Built {
        let mut endings = Vec::from_iter(std::mem::take(&mut self.endings).into_values());
        endings.sort_by_key(|(scene, _)| scene.weight());
        let (mut covered, mut scenes) = (FxHashSet::<Edge>::default(), vec![]);
        // The plainest scene for each side reads better than one that takes many.
        for (scene, sides) in &endings {
            let news = Vec::from_iter(sides.iter().copied().filter(|it| !covered.contains(it)));
            if (news.is_empty() && !scenes.is_empty()) || scenes.len() >= 2 * MOST_LISTED {
                continue;
            }
            let scene = self.shrunk(scene.clone(), |this, it| {
                this.play(it).is_clean()
                    && this.engine.has_set_up(it)
                    && news.iter().all(|edge| this.engine.coverage.edges.contains(edge))
            });
            let scene = self.with_single_places(scene);
            self.play(&scene);
            covered.extend(self.counted_sides());
            scenes.push(scene);
        }
        let mut covering = Vec::from_iter(scenes.iter().map(Scene::seed));
        for scene in &scenes {
            covering.extend(self.failures(scene, &mut covered));
        }
        Built {
            covering,
            others: endings
                .into_iter()
                .take(MOST_OTHERS)
                .map(|(scene, _)| self.with_single_places(scene).seed())
                .collect(),
        }
    }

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
                ) = (&scene.0[at].arguments[position], self.author.wish(&scene.0[at], position))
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
            let input = Route::Answer(Input::outside("an allocation"), u32::from(number) + 1).into();
            let failure = Given { input: Some(input), name: "".into(), value: Datum::Unsigned(1) };
            let seed = Seed([vec![failure], scene.seed().0].concat());
            let is_clean = self.engine.import(&seed).1.is_clean() && self.engine.has_set_up(scene);
            (is_clean && self.counted_sides().into_iter().filter(|it| covered.insert(*it)).count() > 0)
                .then_some(seed)
        };
        (before..after.min(before.saturating_add(MOST_FAILURES))).filter_map(failing).collect()
    }
}

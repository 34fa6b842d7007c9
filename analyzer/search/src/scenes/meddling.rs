//! Where calls alone do not get as far as an invented input, a few of its members may, on a state that they have built.

use std::cmp::Reverse;

use pathlens_exec::concrete::Edge;
use pathlens_exec::scene::{Act, Argument, Scene};
use pathlens_ir::{BlockId, Name, NodeId, Operand, Program, SymbolRef, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};

use super::author::Author;
use super::cover::{Cover, worth};
use super::plan::Wish;
use super::planner::{can_be_invented, invent_lengths};
use super::settings::Settings;
use crate::fuzz::Side;
use crate::{Datum, Decision, Given, Path, Root, Route, Test, Way};

/// So many inputs are tried for one side.
const MOST_TRIES: u32 = 4;
/// With more settings than this, they are not left out one by one.
const MOST_DOUBTED: usize = 16;
const MOST_LEADS: usize = 2048;

impl<'a, 'p: 'a> Cover<'a, 'p> {
    /// `paths` have invented inputs, and `endings` are the scenes that run cleanly, the plainest first.
    pub(super) fn add_meddling(&mut self, paths: &[Path], endings: &[(Scene, Vec<Edge>)]) {
        let Author { program, plan, .. } = self.director.author;
        let known: FxHashMap<_, _> = plan.counted.iter().flat_map(|at| sides_of(program, *at)).collect();
        let mut paths = Vec::from_iter(paths.iter().take(MOST_LEADS));
        paths.sort_by_key(|it| it.tests[0].inputs.iter().filter(|it| it.value.bits() != Some(0)).count());
        let (mut tries, mut taken) = (FxHashMap::<Side, u32>::default(), self.taken());
        for path in paths {
            if self.director.stop.reason().is_some() {
                break;
            }
            let side = |it: &Decision| known.get(&(&it.context.function, it.site, it.way.clone())).copied();
            let (lead, sides) =
                (&path.tests[0], FxHashSet::from_iter(path.course.backward().filter_map(side)));
            let mut is_wanted = self.seeds.is_empty();
            for side in sides.difference(&taken) {
                let count = tries.entry(*side).or_default();
                (is_wanted, *count) = (is_wanted || *count < MOST_TRIES, *count + 1);
            }
            if is_wanted {
                self.follow(lead, &sides, endings);
                taken = self.taken();
            }
        }
    }

    /// Ends once the tests take all of the lead's `sides`.
    fn follow(&mut self, lead: &Test, sides: &FxHashSet<Side>, endings: &[(Scene, Vec<Edge>)]) {
        let plan = self.director.author.plan;
        let subject = plan.players[plan.target].wishes.iter().position(|it| matches!(it, Wish::Subject));
        let settings =
            subject.map(|at| Settings::of(self.director.author.program, lead, at)).unwrap_or_default();
        let mut trials = vec![];
        for base in self.bases(sides, endings) {
            for scene in self.with_arguments(base, lead) {
                let Some(held) = self.director.engine.members_before(&scene, &settings.acts) else {
                    continue;
                };
                let (answers, acts) = (self.answers(&scene, lead), settings.changing(&held));
                // A search leaves at zero what it does not need, which in a real state may be a size.
                let is_zero = |it: &&Act| matches!(it.arguments[0], Argument::Number(0) | Argument::Null);
                let telling = Vec::from_iter(acts.iter().filter(|it| !is_zero(it)).cloned());
                if self.try_settings(&scene, &telling, &answers, sides)
                    || (telling.len() < acts.len() && self.try_settings(&scene, &acts, &answers, sides))
                {
                    return;
                }
                trials.push((scene, acts, answers));
            }
        }
        let Some((scene, acts, answers)) = trials.iter().find(|it| it.1.len() <= MOST_DOUBTED) else {
            return;
        };
        for left_out in 0..acts.len() {
            let others = [&acts[..left_out], &acts[left_out + 1..]].concat();
            if self.try_settings(scene, &others, answers, sides) {
                return;
            }
        }
    }

    /// Each constructor alone, the scene that goes the lead's way furthest, and the one that gets furthest of all.
    fn bases(&mut self, sides: &FxHashSet<Side>, endings: &[(Scene, Vec<Edge>)]) -> Vec<Scene> {
        let engine = &self.director.engine;
        let shared = |own: &[Edge]| {
            own.iter().filter(|it| engine.side(**it).is_some_and(|it| sides.contains(&it))).count()
        };
        let nearest = endings.iter().min_by_key(|(_, own)| Reverse(shared(own)));
        let richest = endings.iter().min_by_key(|(scene, own)| Reverse(worth(scene, own)));
        let mut all =
            Vec::from_iter(endings.first().into_iter().chain(nearest).chain(richest).map(|it| it.0.clone()));
        if all.is_empty() {
            all.extend(self.director.starts().into_iter().map(|it| self.director.author.scene(it, &[])));
        }
        all.dedup();
        all
    }

    /// With the lead's numbers and buffers, and then with its other objects too.
    fn with_arguments(&mut self, mut scene: Scene, lead: &Test) -> Vec<Scene> {
        let (program, plan) = (self.director.author.program, self.director.author.plan);
        let (target, last) = (&plan.players[plan.target], scene.0.len() - 1);
        let mut invented = scene.clone();
        self.director.give(&mut scene, lead, true);
        invented.0[last] = scene.0[last].clone();
        for (position, wish) in target.wishes.iter().enumerate() {
            let given =
                lead.inputs.iter().find(|it| it.root == Root::Parameter(position)).map(|it| &it.value);
            match (wish, given) {
                (Wish::Object(..) | Wish::Function(_), Some(Datum::Pointer { .. }))
                    if !plan.constructors.is_empty()
                        && can_be_invented(program, target.function, position) =>
                {
                    invented.0[last].arguments[position] = Argument::Invented
                }
                // The function may refuse a length that no buffer has.
                (Wish::Length(_), Some(length)) if length.bits().is_some_and(|it| it >> 16 != 0) => {
                    let length = Argument::Number(length.bits().unwrap_or(0) as u64);
                    invented.0[last].arguments[position] = length;
                }
                _ => {}
            }
        }
        invent_lengths(program, target.function, &mut invented.0[last].arguments);
        let mut all = vec![scene, invented];
        all.dedup();
        all
    }

    /// What a lead has from outside and behind the invented arguments, for a scene whose earlier calls have just run.
    fn answers(&mut self, scene: &Scene, lead: &Test) -> Vec<Given> {
        let engine = &mut self.director.engine;
        let carried = |given: &Given| {
            let input = given.input.as_ref()?;
            let is_kept = match input.ancestry().last()?.route() {
                Route::Parameter(position) => scene.invents(*position),
                route => matches!(route, Route::Outside(_)),
            };
            let input = is_kept.then(|| input.after_answers(&mut |source| engine.answers_from(source)))?;
            Some(Given { input: Some(input), ..given.clone() })
        };
        lead.seed.0.iter().filter_map(carried).collect()
    }

    /// Whether no more need be tried for the `sides`.
    fn try_settings(
        &mut self,
        base: &Scene,
        acts: &[Act],
        answers: &[Given],
        sides: &FxHashSet<Side>,
    ) -> bool {
        let (mut scene, last, known) = (base.clone(), base.0.len() - 1, self.seeds.len());
        scene.0.splice(last..last, acts.iter().cloned());
        self.director.answers = answers.into();
        self.try_scene(&scene);
        self.director.stop.reason().is_some() || (self.seeds.len() > known && sides.is_subset(&self.taken()))
    }
}

/// Each as a path names it, and as the concrete engine does.
fn sides_of(program: &Program, function: SymbolRef) -> Vec<((&Name, NodeId, Way), Side)> {
    let mut all = vec![];
    for (id, block) in (0..).map(BlockId).zip(program.function(function).iter().flat_map(|it| &it.blocks)) {
        let mut add = |site, way, to| all.push(((program.key(function), site, way), (function, id, to)));
        match block.terminator.0 {
            Terminator::Branch { condition: Operand::Constant(_), .. } => {}
            Terminator::Branch { site: Some(site), then, otherwise, .. } => {
                add(site, Way::True, then);
                add(site, Way::False, otherwise);
            }
            Terminator::Switch { site, ref arms, .. } => {
                arms.iter().for_each(|arm| add(site, arm.label.map_or(Way::NoCase, Way::Case), arm.target))
            }
            _ => {}
        }
    }
    all
}

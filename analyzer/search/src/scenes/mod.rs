//! States that the program's own functions build: short sequences of calls from start-up that end in the function at hand.
//!
//! They are searched on the concrete engine. The solver then varies the arguments of a few, and a symbolic replay gives
//! each find its path and its words.

mod aim;
mod author;
mod blame;
mod cover;
mod director;
mod flat;
mod leads;
mod meddling;
mod plan;
mod planner;
mod rehearsal;
mod restaging;
mod round_trip;
mod settings;
mod shrink;
mod tuning;

use std::sync::Arc;

use pathlens_exec::concrete::{End, Sketch};
use pathlens_exec::machine::Forking;
use pathlens_exec::scene::Scene;
use pathlens_flow::Cast;
use pathlens_ir::{BlockId, Program, SymbolRef};
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;

pub use self::aim::MOST_AIMED_STEPS;
pub use self::blame::has_a_blank;
pub use self::cover::{Built, built_inputs};
pub use self::director::Critic;
use self::director::{Director, Mishap};
pub use self::flat::flatten;
pub use self::leads::Leads;
pub(crate) use self::plan::Plan;
pub use self::planner::{can_be_invented, invent_lengths};
pub use self::rehearsal::{Rehearsal, Steadiness};
pub use self::restaging::restage;
use crate::explorer::list_paths;
use crate::real::is_one_fault;
use crate::strategy::{Crossing, compose};
use crate::{Budget, Condition, Exploration, Extent, Fault, FaultKind, Request, Seed, Severity};

/// The share of a function's work that goes to scenes, and of that, what the search, the solver and the search again take of what is left.
const SHARE: f64 = 0.25;
const SHARES: [f64; 3] = [0.45, 0.25, 0.2];
/// The share for a search that starts from the scenes of a whole one.
const SAMPLE_SHARE: f64 = 0.08;
const SOLVED_SCENES: usize = 3;
const SOLVED_PATHS: usize = 24;
const MOST_LISTED: usize = 48;
/// How many scenes a critic may pick that then turn out to show nothing.
const MOST_PICKS: usize = 4;
const MOST_SKETCHES: usize = 2;

/// Runs a search, and adds what scenes show.
pub(crate) fn with_scenes(
    request: &Request,
    cache: &Arc<Cache>,
    explore: impl FnOnce(&Request) -> Exploration,
) -> Exploration {
    let plan = request.budget.builds_states.then(|| Plan::of(request.program, request.function)).flatten();
    let Some(plan) = plan else { return apart(request, cache, explore) };
    let share = match request.extent() {
        Extent::Rerun => SAMPLE_SHARE / 2.0,
        Extent::NearEdit => SAMPLE_SHARE,
        Extent::Whole => SHARE,
    };
    let units = (request.stop.work.left() as f64 * share) as u64;
    let mut found = apart(request, cache, |own| {
        explore(&Request { stop: own.stop.after_share(1.0 - SHARE), ..own.clone() })
    });
    if !request.stop.is_abandoned() {
        stage(
            &Request { stop: request.stop.with_left(units), ..request.clone() },
            &plan,
            &[],
            &mut found,
            cache,
        );
    }
    found
}

/// Adds what scenes show, starting from those among the request's seeds. Those that are `kept` need no listing.
fn stage(request: &Request, plan: &Plan, kept: &[&Scene], found: &mut Exploration, cache: &Arc<Cache>) {
    found.builders = plan.fingerprints(request.program);
    let director = Director::new(request.program, plan, FxHashSet::default(), request.stop.clone(), None);
    let Some(mut director) = director else { return };
    director.adopt_all(request.seeds);
    director.adopt_all(
        request.reuse.iter().filter(|_| request.is_sample()).flat_map(|it| it.earlier.real_seeds()),
    );
    // A caller none of whose paths comes to the edit has nothing new to find.
    if request.extent() != Extent::Rerun || found.paths.iter().any(|it| request.runs_the_edit(&it.course)) {
        director.follow(Leads { own: &found.leads(), inner: &[] });
        director.explore(request, cache);
    }
    director.list(request, kept, found, cache);
}

/// The functions that a function's scenes may call, or take bytes from.
pub fn builders(program: &Program, function: SymbolRef) -> Vec<SymbolRef> {
    let own = Plan::of(program, function);
    let writer = own.as_ref().and_then(|_| round_trip::writing(program, function));
    own.iter().chain(&writer).flat_map(|plan| &plan.players).map(|it| it.function).collect()
}

/// Whether a scene can give a function all its arguments.
pub fn can_be_staged(program: &Program, function: SymbolRef, cast: Cast) -> bool {
    Plan::with(program, function, cast).is_some()
}

/// The first scene that a critic picks and that `shows` something, once shrunk. It starts from the request's seeds.
/// It fails with the scenes that came nearest to the marked blocks, each with other calls.
pub fn seek_scene<'p, T>(
    request: &Request<'p>,
    (cast, leads): (Cast, Leads),
    marked: FxHashSet<(SymbolRef, BlockId)>,
    cache: &Arc<Cache>,
    critic: Critic<'_, 'p>,
    mut shows: impl FnMut(&Scene) -> Option<T>,
) -> Result<T, Vec<Sketch>> {
    let plan = Plan::with(request.program, request.function, cast).ok_or(vec![])?;
    let mut director =
        Director::new(request.program, &plan, marked, request.stop.clone(), Some(critic)).ok_or(vec![])?;
    director.adopt_all(request.seeds);
    director.follow(leads);
    let found = (0..MOST_PICKS).find_map(|attempt| {
        director.search(SHARES[0]);
        if attempt == 0 && director.picked.is_none() {
            director.solve(request, cache);
        }
        let picked = director.picked.take()?;
        shows(&director.shrunk(picked, |this, scene| {
            let end = this.play(scene);
            this.engine.has_set_up(scene)
                && this.critic.as_mut().is_some_and(|critic| critic(&mut this.engine, scene, end))
        }))
    });
    found.ok_or_else(|| director.sketches())
}

/// A scene needs a machine of its own, so `run` gets only the other seeds.
pub(crate) fn apart(
    request: &Request,
    cache: &Arc<Cache>,
    run: impl FnOnce(&Request) -> Exploration,
) -> Exploration {
    let (staged, plain): (Vec<_>, Vec<_>) =
        (0..request.seeds.len()).partition(|at| request.seeds[*at].scene().is_some());
    if staged.is_empty() {
        return run(request);
    }
    let seeds = Vec::from_iter(plain.iter().map(|at| request.seeds[*at].clone()));
    let mut found =
        run(&Request { seeds: &seeds, ..request.clone() }).renumbered(|seed| plain.get(seed).copied());
    let request = &Request { stop: request.stop.with_grace(), ..request.clone() };
    for at in staged.into_iter().take_while(|_| !request.stop.is_abandoned()) {
        found.add_real(
            request,
            played(request, &request.seeds[at], cache).renumbered(|_| Some(at)),
            Severity::Hint,
            true,
        );
    }
    found
}

/// The one path of a scene, or its faults, for the request's only seed.
pub fn performed(request: &Request, cache: &Arc<Cache>) -> Exploration {
    let mut found =
        list_paths(request.machine_for_one(cache), compose(request, Crossing::AsSeeded), false, None);
    found.paths.iter_mut().for_each(|path| path.condition = Condition::Text(String::new()));
    found
}

/// The same, with the state that its last call finds.
fn played(request: &Request, seed: &Seed, cache: &Arc<Cache>) -> Exploration {
    let own = Request {
        seeds: std::slice::from_ref(seed),
        stop: request.stop.clone(),
        ..Request::new(request.program, request.function)
    };
    let mut found = performed(&own, cache);
    let tests = found
        .paths
        .iter_mut()
        .map(|it| &mut it.tests[0])
        .chain(found.faults.iter_mut().map(|it| &mut it.test));
    tests.for_each(|test| flatten(test, request));
    found
}

impl<'a, 'p: 'a> Director<'a, 'p> {
    /// Those among some seeds, which may have variables of any number.
    fn adopt_all<'s>(&mut self, seeds: impl IntoIterator<Item = &'s Seed>) {
        for scene in seeds.into_iter().filter_map(Seed::scene) {
            if self.author.plan.is_fair(scene) {
                self.author.last_variable = self.author.last_variable.max(scene.last_variable());
                self.consider(scene.clone());
            }
        }
    }

    fn sketches(&mut self) -> Vec<Sketch> {
        let Some(aim) = self.aim.take() else { return vec![] };
        let calls = |scene: &Scene| Vec::from_iter(scene.0.iter().map(|act| act.function().cloned()));
        let mut sketches: Vec<Sketch> = vec![];
        for at in aim.ranked().into_iter().take(MOST_SKETCHES * MOST_PICKS) {
            let mut scene = self.corpus[at].clone();
            for act in (self.author.plan.first_free(&scene)..scene.0.len() - 1).rev() {
                let mut shorter = scene.clone();
                let is_attachment = shorter.0.remove(act).function().is_none();
                let is_needed = is_attachment && !shorter.0.iter().any(|it| it.deed == scene.0[act].deed);
                if !is_needed && self.play(&shorter).is_clean() && aim.is_as_near(&self.engine, at) {
                    scene = shorter;
                }
            }
            if sketches.iter().all(|it| calls(&it.scene) != calls(&scene)) {
                sketches.push(self.author.plan.sketch(&scene));
            }
            if sketches.len() == MOST_SKETCHES {
                break;
            }
        }
        sketches
    }

    fn explore(&mut self, request: &Request, cache: &Arc<Cache>) {
        self.search(SHARES[0]);
        self.solve(request, cache);
        self.search(SHARES[2]);
    }

    /// Makes variables of the arguments of the latest finds.
    fn solve(&mut self, request: &Request, cache: &Arc<Cache>) {
        let whole = request.stop.after_share(SHARES[1]);
        let is_short = |scene: &&Scene| scene.0.iter().all(|act| act.times <= 16);
        let scenes: Vec<_> = self.corpus.iter().rev().filter(is_short).take(SOLVED_SCENES).cloned().collect();
        for (done, scene) in scenes.iter().enumerate() {
            let budget = Budget { max_paths: SOLVED_PATHS, ..request.budget.clone() };
            let stop = whole.after_share(1.0 / (scenes.len() - done) as f64);
            let own = Request { budget, stop, ..Request::new(request.program, request.function) };
            let mut vm = own.machine(cache, Forking::Eager);
            vm.set_stage(scene, true);
            let found = list_paths(vm, compose(&own, Crossing::AsSeeded), false, None);
            self.adopt_all(found.seeds());
        }
    }

    /// Alarms come first, then what takes a side that nothing else does, then the plainest, and hints last.
    fn list(&mut self, request: &Request, kept: &[&Scene], found: &mut Exploration, cache: &Arc<Cache>) {
        let graceful = &Request { stop: request.stop.with_grace(), ..request.clone() };
        // The program's own states have been tried, so one that was made up is only a lead.
        let is_lead = |it: &&mut Fault| {
            (it.kind, it.severity) == (FaultKind::OutOfBounds, Severity::Warning) && it.test.has_state()
        };
        for fault in found.faults.iter_mut().filter(is_lead).filter(|_| !self.endings.is_empty()) {
            fault.severity = Severity::Hint;
        }
        let mishaps = std::mem::take(&mut self.faults).into_values();
        let (alarms, hints): (Vec<_>, Vec<_>) =
            mishaps.partition(|it| it.is_alarm && !self.lacks_a_cue(it.kind));
        let add = |found: &mut Exploration, request: &Request, mishap: Mishap, severity| {
            let mut more = played(request, &mishap.scene.seed(), cache).renumbered(|_| None);
            // A call that may break the rules of an interface is no news, though it may be a plainer input for what is.
            let is_known = |fault: &Fault| found.faults.iter().any(|known| is_one_fault(known, fault));
            more.faults
                .retain(|fault| fault.kind == mishap.kind && (severity > Severity::Hint || is_known(fault)));
            found.add_real(request, more, severity, false);
        };
        alarms.into_iter().for_each(|it| add(found, graceful, it, Severity::Warning));
        let (mut endings, mut covered) =
            (Vec::from_iter(std::mem::take(&mut self.endings)), FxHashSet::default());
        for scene in kept {
            self.play(scene);
            covered.extend(self.counted_sides());
            let signature = self.signature();
            endings.retain(|it| it.0 != signature);
        }
        endings.sort_by_key(|(_, (scene, _))| scene.weight());
        for _ in 0..MOST_LISTED.min(endings.len()) {
            let news = |at: &usize| endings[*at].1.1.iter().filter(|edge| !covered.contains(*edge)).count();
            let best = (0..endings.len()).rev().max_by_key(news).unwrap_or(0);
            let (is_news, (signature, (scene, sides))) = (news(&best) > 0, endings.remove(best));
            let request = if is_news { graceful } else { request };
            if request.stop.reason().is_some() {
                break;
            }
            let scene = self.shrunk(scene, |this, it| {
                matches!(this.play(it), End::Returned | End::Exited)
                    && this.engine.has_set_up(it)
                    && this.signature() == signature
            });
            covered.extend(sides);
            found.add_real(
                request,
                played(request, &scene.seed(), cache).renumbered(|_| None),
                Severity::Hint,
                is_news,
            );
        }
        hints.into_iter().for_each(|it| add(found, graceful, it, Severity::Hint));
    }
}

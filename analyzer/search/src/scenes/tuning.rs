//! Finds the arguments with which each constructor succeeds.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_exec::concrete::End;
use pathlens_exec::scene::{Act, Deed, Scene, Yield};
use pathlens_ir::{Function, Operand, Program, Scalar, SymbolRef, Terminator, Type};

use super::author::SUBJECT;
use super::director::Director;
use super::plan::{Gift, Wish};
use crate::{Allowance, FaultKind, Request, Stop, Test, explore_invented};

/// The share of the work, and the runs that one constructor gets with no progress.
const SHARE: f64 = 0.3;
const IDLE_RUNS: u32 = 24;
/// For the whole search of a constructor that parses its input. It is made once for all tests.
const PARSER_EFFORT: f64 = 1.0;
const MOST_PARSED: usize = 32;
const MOST_OTHER_HABITS: usize = 4;

/// Whether a constructor may have succeeded, and how many edges it took. `None` if it has not returned.
type Merit = Option<(bool, usize)>;

/// The tests of a function's paths that take the most sides.
struct Deepest(Vec<Test>);

impl<'a, 'p: 'a> Director<'a, 'p> {
    pub(super) fn tune_all(&mut self) {
        let plan = self.author.plan;
        let wishes = plan.players.iter().flat_map(|it| &it.wishes);
        let helpers = wishes.flat_map(|it| if let Wish::Object(all, _) = it { &all[..] } else { &[] });
        let all = BTreeSet::from_iter(helpers.chain(&plan.constructors).copied());
        let units = (self.stop.work.left() as f64 * SHARE) as u64 / all.len().max(1) as u64;
        let mut others = vec![];
        for constructor in all {
            let mut habits = Vec::from_iter(self.tuned(constructor, units));
            if habits.is_empty()
                && plan.is_for_tests
                && plan.players[constructor].wishes.iter().any(Wish::is_bytes)
            {
                habits = self.parsed(constructor);
            }
            self.author.habits[constructor] = habits.pop();
            others.extend(
                habits.into_iter().map(|it| (constructor, it)).filter(|it| plan.constructors.contains(&it.0)),
            );
        }
        for (constructor, habit) in others {
            let usual = self.author.habits[constructor].replace(habit);
            let scene = self.author.scene(Some(constructor), &[]);
            self.author.habits[constructor] = usual;
            self.consider(scene);
        }
    }

    /// A constructor has succeeded on the run that goes through the most code, unless its result says that it has not.
    fn tuned(&mut self, constructor: usize, units: u64) -> Option<Act> {
        let (mut best, end) = (Scene(self.author.call(constructor, SUBJECT)), self.spent + units);
        let (mut merit, mut idle, mut pending) = (self.rate(constructor, &best), 0, self.mended(&best));
        while self.spent < end && (idle < IDLE_RUNS || merit.is_none_or(|it| !it.0) && idle < 8 * IDLE_RUNS) {
            self.learn_constants();
            idle += u32::from(pending.is_empty());
            let scene = pending.pop().unwrap_or_else(|| self.author.with_another_argument(&best, &best));
            let own = self.rate(constructor, &scene);
            if own > merit {
                (pending, merit, idle) = (self.mended(&scene), own, 0);
                best = scene;
            }
        }
        (merit?.0 && self.rate(constructor, &best) == merit).then(|| self.habit(best))?
    }

    /// The inputs that a whole search gets through a constructor, such as the least that it takes for a font. The one that
    /// takes the fewest edges comes last.
    fn parsed(&mut self, constructor: usize) -> Vec<Act> {
        let (program, function) = (self.author.program, self.author.plan.players[constructor].function);
        let mut found = vec![];
        for test in &program.remembered(function, || deepest(program, function)).0 {
            let mut scene = Scene(self.author.call(constructor, SUBJECT));
            self.give(&mut scene, test, true);
            if let Some((true, edges)) = self.rate(constructor, &scene) {
                found.extend(self.habit(scene).map(|it| (Reverse(edges), it)));
            }
        }
        found.sort_by_key(|it| it.0);
        found.dedup_by_key(|it| it.0);
        let plainest = found.pop();
        found.into_iter().take(MOST_OTHER_HABITS).chain(plainest).map(|it| it.1).collect()
    }

    fn rate(&mut self, constructor: usize, scene: &Scene) -> Merit {
        let has_returned = matches!(self.play(scene), End::Returned | End::Fault(FaultKind::MemoryLeak))
            && self.engine.has_set_up(scene);
        let (result, player) = (self.engine.returned(), &self.author.plan.players[constructor]);
        let may_have_succeeded = match player.gift {
            Gift::Handle(is_inner) => result != 0 && (!is_inner || self.engine.is_result_inner()),
            Gift::Status(Scalar::Int { bits, .. }) => {
                result >> (bits - 1) == 0
                    && (result != 0 || !fails_with_zero(self.author.program, player.function))
            }
            _ => true,
        };
        has_returned.then_some((may_have_succeeded, self.engine.coverage.edges.len()))
    }

    /// The last call of a scene that has just been played, with its result as the sign of success.
    fn habit(&self, mut scene: Scene) -> Option<Act> {
        let mut act = scene.0.pop()?;
        if let Deed::Call(_, yielded) = &mut act.deed {
            *yielded = Yield::Success(self.engine.returned());
        }
        Some(act)
    }
}

fn deepest(program: &Program, function: SymbolRef) -> Deepest {
    let canceled = Stop::interruption().clone();
    let stop = Stop { work: Allowance::of(PARSER_EFFORT), canceled, ..Stop::default() };
    let mut paths =
        explore_invented(&Request { stop, ..Request::new(program, function) }, &Arc::default()).paths;
    paths.sort_by_cached_key(|path| {
        Reverse(BTreeSet::from_iter(path.course.backward().map(|it| (&it.context.function, it.site))).len())
    });
    Deepest(paths.into_iter().take(MOST_PARSED).map(|mut it| it.tests.swap_remove(0)).collect())
}

/// It returns a `bool`, or 0 in several places and 1 in just one. One that only wraps another does as that does.
fn fails_with_zero(program: &Program, function: SymbolRef) -> bool {
    let types = &program.unit(function).types;
    let constants = |body: &Function| {
        let ends = body.blocks.iter().map(|it| &it.terminator.0);
        Vec::from_iter(ends.filter_map(|it| {
            if let Terminator::Return(Some(Operand::Constant(value))) = it { Some(*value) } else { None }
        }))
    };
    let bodies = program.closure(function).into_iter().take(2).filter_map(|at| program.function(at));
    let results = bodies.map(constants).find(|it| !it.is_empty()).unwrap_or_default();
    let count = |value| results.iter().filter(|it| **it == value).count();
    types.signature(program.symbol(function).ty).is_some_and(|it| *types.bare(it.returns) == Type::Bool)
        || (count(1) == 1 && count(0) > 1)
}

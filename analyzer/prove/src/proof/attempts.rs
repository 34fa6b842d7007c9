//! The ways in which a proof of one pair of bodies is tried, from the cheapest on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pathlens_change::{ProgramMatch, Side};
use pathlens_ir::{Instruction, Origin, Program, SymbolRef};
use pathlens_search::Stop;
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;

use super::{Adaptation, Failure, entry};
use crate::body::{Body, Nest, Placement, Recipe};
use crate::decide::Decider;
use crate::logic::{Assumption, Logic, Permits};
use crate::product::{Depth, Findings, Obstacle, Product, Snag};
use crate::run::{Runnable, State, Symbols};

/// In instructions. A callee that both versions call alike is inlined only in a last attempt, and only if it is small.
const SMALL_CALLEE: usize = 80;
/// How much of the table of live variables counts as one unit of work.
const BITS_PER_UNIT: usize = 256;
/// The share of the work that is left which one attempt may take.
const SHARE: f64 = 0.6;

pub(super) struct Attempts<'a> {
    pub(super) programs: &'a ProgramMatch<'a>,
    pub(super) functions: [SymbolRef; 2],
    /// The old symbols that may stand for their counterparts.
    pub(super) same: &'a FxHashSet<SymbolRef>,
    pub(super) adaptation: Option<&'a Adaptation>,
    /// The proof of a callee may not lean on the user's notes.
    pub(super) trusts_notes: bool,
    pub(super) cache: &'a Arc<Cache>,
    pub(super) stop: &'a Stop,
}

/// Which callees are inlined. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Inlining {
    NotTheSame,
    /// Those that one version calls in more places.
    Uneven,
    Small,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    depth: Depth,
    inlining: Inlining,
    placements: [Placement; 2],
    unrolls: bool,
    peeled: Option<Side>,
}

impl<'a> Attempts<'a> {
    /// The plan that served, and what it assumed.
    pub(super) fn prove(
        &self,
        depth: Depth,
        permits: Permits,
    ) -> Result<(Plan, BTreeSet<Assumption>), Failure> {
        let (symbols, mut failure) = (Symbols::new(self.programs, self.same), Failure::default());
        let mut variants: Vec<(Inlining, [Body; 2])> = vec![];
        let inlinings = [Inlining::Uneven, Inlining::NotTheSame, Inlining::Small];
        for inlining in inlinings.into_iter().filter(|it| depth > Depth::Terms || *it != Inlining::Small) {
            let sizes = |bodies: &[Body; 2]| bodies.each_ref().map(|it| it.code.blocks.len());
            let bodies = self
                .bodies(&symbols, inlining)
                .filter(|it| variants.iter().all(|(_, known)| sizes(known) != sizes(it)));
            variants.extend(bodies.map(|it| (inlining, it)));
        }
        if variants.is_empty() {
            let has_moved = [Side::Old, Side::New].into_iter().any(|side| {
                let reach = self.programs.program(side).closure(self.functions[side as usize]);
                !self.are_settled(side, reach)
            });
            failure.obstacle =
                Some(Obstacle { snag: if has_moved { Snag::Layout } else { Snag::NotFollowed }, at: None });
        }
        let mut plans: Vec<_> = variants
            .iter()
            .flat_map(|(inlining, bodies)| {
                plans(depth, *inlining, bodies).into_iter().enumerate().map(move |it| (it, bodies))
            })
            .collect();
        plans.sort_by_key(|((rank, _), _)| *rank);
        let (mut logic, mut decider) = self.tools(permits);
        let mut is_lined_up = false;
        for ((_, plan), bodies) in plans {
            if is_lined_up && plan.placements != [Placement::Head; 2] {
                continue;
            }
            logic.homes.assumed.clear();
            let Err((obstacle, has_lagged)) = self.run(plan, bodies, &symbols, &mut logic, &mut decider)
            else {
                return Ok((plan, logic.homes.assumed));
            };
            if failure.obstacle.as_ref().is_none_or(|it| it.snag == Snag::Effort) && plan.depth == depth {
                is_lined_up = !has_lagged
                    && !plan.unrolls
                    && matches!(obstacle.snag, Snag::Unrelated(_) | Snag::Outcome(_))
                    && !bodies.iter().any(|it| calls(it).next().is_some());
                failure.obstacle = Some(obstacle);
            }
            if self.stop.reason().is_some() {
                break;
            }
        }
        Err(Failure { leads: decider.leads, ..failure })
    }

    /// What a plan assumes if it may assume only these, if it still serves.
    pub(super) fn again(&self, plan: Plan, allowed: BTreeSet<Assumption>) -> Option<BTreeSet<Assumption>> {
        let symbols = Symbols::new(self.programs, self.same);
        let bodies = self.bodies(&symbols, plan.inlining).filter(|_| self.stop.reason().is_none())?;
        let (mut logic, mut decider) = self.tools(Permits::Only(allowed));
        self.run(plan, &bodies, &symbols, &mut logic, &mut decider).ok().map(|()| logic.homes.assumed)
    }

    /// The origins of the function's own assertions that may fail, when both versions are one.
    pub(super) fn open_claims(&self) -> Option<Vec<Origin>> {
        let symbols = Symbols::new(self.programs, self.same);
        let bodies = self.bodies(&symbols, Inlining::Small)?;
        let (mut logic, mut decider) = self.tools(Permits::None);
        let plan = Plan {
            depth: Depth::Relations,
            inlining: Inlining::Small,
            placements: [Placement::Head; 2],
            unrolls: false,
            peeled: None,
        };
        let open = self
            .with_product(plan, &bodies, &symbols, (&mut logic, &mut decider), |product, states| {
                product.open_claims(states)
            })?
            .ok()?;
        let sites =
            open.into_iter().map(|block| bodies[0].site(bodies[0].code.blocks[block.index()].terminator.1));
        Some(sites.filter(|it| it.function == self.functions[0]).map(|it| it.origin).collect())
    }

    fn tools<'t>(&'t self, permits: Permits) -> (Logic<'t>, Decider) {
        (Logic::new(self.programs.program(Side::Old), permits), Decider::new(self.stop, self.cache))
    }

    /// Fails with the obstacle, and whether the loops fell out of step.
    fn run<'t>(
        &self,
        plan: Plan,
        bodies: &'t [Body<'t>; 2],
        symbols: &Symbols<'t>,
        logic: &mut Logic<'t>,
        decider: &mut Decider,
    ) -> Result<(), (Obstacle, bool)> {
        let prove = |product: &mut Product, states| {
            product.prove(states).map_err(|it| (it, product.findings.has_lagged))
        };
        let result = self.with_product(plan, bodies, symbols, (logic, decider), prove);
        result.unwrap_or(Err((Obstacle { snag: Snag::Effort, at: None }, true)))
    }

    /// `None` if the terms outgrew the logic.
    fn with_product<'t, T>(
        &self,
        plan: Plan,
        bodies: &'t [Body<'t>; 2],
        symbols: &Symbols<'t>,
        (logic, decider): (&mut Logic<'t>, &mut Decider),
        work: impl FnOnce(&mut Product, [State; 2]) -> T,
    ) -> Option<T> {
        let before = logic.work;
        let limit = before.saturating_add((self.stop.work.left() as f64 * SHARE) as u64);
        let mut homes = entry::local_homes(logic, bodies);
        let versions = [Side::Old, Side::New].map(|side| {
            let (body, homes) = (&bodies[side as usize], std::mem::take(&mut homes[side as usize]));
            Runnable {
                side,
                body,
                nest: Nest::new(body, plan.placements[side as usize], plan.unrolls),
                homes,
            }
        });
        let states = entry::states(logic, bodies, self.functions, self.adaptation);
        let (depth, peeled, findings) = (plan.depth, plan.peeled, Findings::default());
        let result =
            work(&mut Product { logic, decider, symbols, versions, depth, peeled, limit, findings }, states);
        self.stop.work.spend(logic.work - before);
        (!logic.is_overwhelmed()).then_some(result)
    }

    fn bodies(&self, symbols: &Symbols, inlining: Inlining) -> Option<[Body<'a>; 2]> {
        let mut uneven = BTreeSet::new();
        loop {
            (uneven.is_empty() || self.stop.reason().is_none()).then_some(())?;
            let [old, new] = [Side::Old, Side::New].map(|side| self.body(symbols, side, inlining, &uneven));
            let bodies = [old?, new?];
            let mut balance = BTreeMap::<_, i32>::new();
            for (side, body) in
                [Side::Old, Side::New].into_iter().zip(&bodies).filter(|_| inlining >= Inlining::Uneven)
            {
                let callees = calls(body)
                    .filter(|it| body.program.function(*it).is_some())
                    .filter_map(|it| symbols.shared(side, it));
                callees
                    .for_each(|it| *balance.entry(it).or_default() += if side == Side::Old { 1 } else { -1 });
            }
            // Inlining the outermost may even out the rest.
            let size = |at: &SymbolRef| self.programs.program(Side::Old).closure(*at).len();
            let more = balance
                .into_iter()
                .filter(|(at, count)| *count != 0 && *at != self.functions[0] && !uneven.contains(at));
            match more.map(|(at, _)| at).max_by_key(size) {
                Some(callee) => uneven.insert(callee),
                None => return Some(bodies),
            };
        }
    }

    fn body(
        &self,
        symbols: &Symbols,
        side: Side,
        inlining: Inlining,
        uneven: &BTreeSet<SymbolRef>,
    ) -> Option<Body<'a>> {
        let program =
            self.programs.in_one_layout().map_or(self.programs.program(side), |it| it.program(side));
        let function = self.functions[side as usize];
        let is_small = |at| {
            program.function(at).is_some_and(|it| {
                it.blocks.iter().map(|it| it.instructions.len()).sum::<usize>() <= SMALL_CALLEE
            })
        };
        let inlines = |at| {
            symbols
                .shared(side, at)
                .is_none_or(|old| uneven.contains(&old) || (inlining == Inlining::Small && is_small(at)))
        };
        let recurs = |side: Side| calls_itself(self.programs.program(side), self.functions[side as usize]);
        let is_old = side == Side::Old;
        let loops_back = recurs(side) && !recurs(side.other());
        let body = Body::new(
            program,
            function,
            &Recipe {
                inlines: &inlines,
                trusts_preconditions: is_old && !loops_back,
                trusts_notes: is_old && self.trusts_notes,
                loops_back,
                checks_returns: std::ptr::eq(
                    self.programs.program(Side::Old),
                    self.programs.program(Side::New),
                ),
            },
        )?;
        self.stop.work.spend(body.code.blocks.iter().map(|it| 3 * it.instructions.len() as u64 + 10).sum());
        self.stop.work.spend((body.code.blocks.len() * body.variable_count() / BITS_PER_UNIT) as u64);
        self.are_settled(side, body.sites.iter().map(|it| it.function)).then_some(body)
    }

    /// If not, the same offsets may be other members.
    fn are_settled(&self, side: Side, functions: impl IntoIterator<Item = SymbolRef>) -> bool {
        self.programs
            .in_one_layout()
            .is_none_or(|layout| functions.into_iter().all(|at| layout.is_settled(side, at)))
    }
}

fn calls<'b>(body: &'b Body) -> impl Iterator<Item = SymbolRef> + 'b {
    body.code.blocks.iter().flat_map(|block| &block.instructions).filter_map(|(instruction, origin)| {
        match instruction {
            Instruction::Call(call) => body.program.callee(body.site(*origin).function, call),
            _ => None,
        }
    })
}

fn calls_itself(program: &Program, function: SymbolRef) -> bool {
    program.distinct_references(function).contains(&function)
}

/// The likeliest first.
fn plans(depth: Depth, inlining: Inlining, bodies: &[Body; 2]) -> Vec<Plan> {
    use Placement::{Body, Head};
    let plain = Plan { depth, inlining, placements: [Head; 2], unrolls: false, peeled: None };
    let nests = |placement, unrolls| bodies.each_ref().map(|it| Nest::new(it, placement, unrolls));
    let past_tests = nests(Body, false);
    let counts = past_tests.each_ref().map(|it| it.cuts.len());
    let can_move = past_tests.each_ref().map(|it| it.cuts.iter().any(|cut| cut.block != cut.blocks.header));
    let mut plans = vec![];
    if depth > Depth::Terms && counts[0] > 2 {
        plans.push(Plan { depth: Depth::Equalities, ..plain });
    }
    plans.push(plain);
    if can_move.contains(&true) {
        plans.push(Plan { placements: [Body; 2], ..plain });
    }
    if depth == Depth::Terms {
        return plans;
    }
    if nests(Head, true).iter().any(|it| it.unrolls) {
        let unrolled = Plan { unrolls: true, ..plain };
        plans.insert(if counts[0] == counts[1] { plans.len().min(1) } else { 0 }, unrolled);
    }
    if can_move == [true; 2] && counts[0] <= 2 {
        plans.extend([[Body, Head], [Head, Body]].map(|placements| Plan { placements, ..plain }));
    }
    if counts == [1; 2] {
        plans.extend([Side::Old, Side::New].map(|side| Plan {
            peeled: Some(side),
            placements: [Body; 2],
            ..plain
        }));
    }
    plans
}

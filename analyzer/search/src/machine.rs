//! Everything that the states of one exploration share.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_ir::{Name, NodeId, Program, Scalar, SymbolRef};
use pathlens_solver::{Cache, Solver, Terms};

use crate::code::{Codes, blocks_of};
use crate::contrast::Twin;
use crate::directed::Director;
use crate::faults::Faults;
use crate::inputs::{Inputs, Layouts};
use crate::isolation::Crossing;
use crate::models::OpenResults;
use crate::queue::Queue;
use crate::ranges::Ranges;
use crate::report::Conditions;
use crate::state::State;
use crate::stealing::Worker;
use crate::trail::{Mark, Spot, Trails};
use crate::value::{Bits, Value};
use crate::{Budget, CutReason, Guide, Request, Stats, Stop, Way};

/// Why a state stops running.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    Returned(Value),
    /// With the status, if it gave one.
    Exited(Option<Bits>),
    /// No input goes on: each has faulted, or is ruled out.
    Gone,
    Cut(CutReason),
    /// Two pointer inputs turned out to be related after both were used. The exploration starts over, knowing it.
    Restart,
}

pub(crate) type Flow<T = ()> = Result<T, Halt>;

impl Halt {
    pub(crate) fn unsupported(construct: &str) -> Self {
        Self::Cut(CutReason::Unsupported(construct.into()))
    }
}

/// How the side of a branch that no input in hand takes is dealt with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Forking {
    /// Ask the solver now.
    Eager,
    /// Ask when its turn comes, since the budget will not cover every side.
    Lazy,
    /// Drop it: only the seeds are run.
    Never,
}

pub(crate) struct Machine<'p> {
    pub program: &'p Program,
    pub entry: SymbolRef,
    pub budget: Budget,
    pub stop: Stop,
    pub guide: Option<&'p dyn Guide>,
    pub director: Option<Director<'p>>,
    pub ranges: Option<Ranges<'p>>,
    pub worker: Option<Worker<'p>>,
    /// Its part in a comparison of two versions.
    pub twin: Option<Twin<'p>>,
    pub pointer_width: u32,
    pub forking: Forking,
    pub crossing: Crossing,
    pub terms: Terms,
    pub solver: Solver,
    pub codes: Codes<'p>,
    pub inputs: Inputs,
    pub layouts: Layouts<'p>,
    pub trails: Trails,
    pub queue: Queue<'p>,
    pub faults: Faults<'p>,
    pub cuts: Vec<(CutReason, Spot, Mark)>,
    pub reached: BTreeSet<(NodeId, Way)>,
    pub assumptions: BTreeSet<String>,
    pub conditions: Conditions,
    pub open_results: OpenResults,
    pub stats: Stats,
    pub steps: u64,
    pub charged: std::cell::Cell<u64>,
    /// The count of steps at which the running state stops for a look at the limits.
    pub pause_at: u64,
    /// What its thread had allocated before it.
    pub held_at_start: isize,
}

impl<'p> Machine<'p> {
    pub(crate) fn new(request: &Request<'p>, cache: &Arc<Cache>, forking: Forking) -> Self {
        let mut solver = Solver::new(cache.clone());
        solver.set_stop(request.stop.deadline, request.stop.canceled.clone());
        Self {
            program: request.program,
            entry: request.function,
            budget: request.budget.clone(),
            stop: request.stop.clone(),
            guide: request.guide,
            director: request.direction.map(Director::new),
            ranges: request.shard.map(Ranges::new),
            worker: None,
            twin: None,
            pointer_width: request.program.target().pointer.bits(),
            forking,
            crossing: Crossing::default(),
            terms: Terms::default(),
            solver,
            codes: Codes::new(request.program, request.function, blocks_of(request.program, request.focus)),
            inputs: Inputs::new(
                request.seeds,
                request.relations.clone(),
                request.program.target().is_big_endian,
            ),
            layouts: Layouts::new(request.program),
            trails: Trails::default(),
            queue: Queue::default(),
            faults: Faults::default(),
            cuts: vec![],
            reached: BTreeSet::new(),
            assumptions: BTreeSet::new(),
            conditions: Conditions::default(),
            open_results: OpenResults::default(),
            stats: Stats::default(),
            steps: 0,
            charged: 0.into(),
            pause_at: 0,
            held_at_start: crate::meter::held(),
        }
    }

    #[inline]
    pub(crate) fn width(&self, ty: Scalar) -> u32 {
        match ty {
            Scalar::Int { bits, .. } | Scalar::Float { bits } => bits,
            Scalar::Pointer => self.pointer_width,
        }
    }

    #[inline]
    pub(crate) fn size_of(&self, ty: Scalar) -> u64 {
        self.width(ty).div_ceil(8).into()
    }

    /// Notes that some inputs which get this far are not followed.
    pub(crate) fn record_cut(&mut self, state: &State<'p>, reason: CutReason) {
        self.cuts.push((reason, state.frame.spot(), state.trail));
    }

    /// Whether another thread or shard explores some of the paths.
    pub(crate) fn is_shared(&self) -> bool {
        self.ranges.is_some() || self.worker.as_ref().is_some_and(|worker| !worker.is_alone())
    }

    pub(crate) fn interruption(&self) -> Option<CutReason> {
        let work = self.steps * 3
            + self.terms.len() as u64 * 20
            + self.stats.queries * 300
            + self.solver.stats().solver_calls * 500_000;
        self.stop.work.spend(work.saturating_sub(self.charged.replace(work)));
        self.stop.reason()
    }

    /// For a step that may take long: tells whether time is up, and if so makes it the last before a pause.
    pub(crate) fn is_overdue(&mut self) -> bool {
        let is_overdue = self.interruption().is_some();
        if is_overdue {
            self.pause_at = 0;
        }
        is_overdue
    }

    /// The source text of the instruction at a spot, on one line and kept short.
    pub(crate) fn quote(&self, spot: Spot) -> String {
        const LONGEST: usize = 60;
        let key: &Name = &self.trails.context(spot.context).function;
        let Some((at, function)) =
            self.program.find(key).and_then(|at| Some((at, self.program.function(at)?)))
        else {
            return String::new();
        };
        let span = function.source.span_of(spot.origin);
        let text = self.program.unit(at).file(span.file).text.get(span.start as usize..span.end as usize);
        let text = text.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        if text.chars().count() > LONGEST {
            text.chars().take(LONGEST).chain(['…']).collect()
        } else {
            text
        }
    }
}

//! Everything that the states of one exploration share.

mod fork;
mod records;
mod scrutiny;
mod variables;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use pathlens_ir::{Name, NodeId, Program, Scalar, SymbolRef};
use pathlens_solver::{Cache, Solver, Term, Terms};

pub use self::fork::*;
pub use self::records::*;
pub use self::scrutiny::*;
use crate::code::Codes;
use crate::inputs::{Inputs, Layouts};
use crate::staging::Stage;
use crate::state::State;
use crate::tree::Mark;
use crate::tree::trail::{Spot, Trails};
use crate::value::{Bits, Value};
use crate::{Budget, CutReason, Relations, Seed, Stats, Stop, Way, price};

/// After a charge this high, the running state stops for a look at the limits.
const COSTLY: usize = 1 << 12;
/// Roughly what a term, an input and an entry of a trail hold on to.
const BYTES_PER_TERM: usize = 256;
const BYTES_PER_INPUT: usize = 512;
const BYTES_PER_EVENT: usize = 24;

/// Why a state stops running.
#[derive(Clone, Debug)]
pub enum Halt {
    Returned(Value),
    /// With the status, if it gave one.
    Exited(Option<Bits>),
    /// Every input on the path has faulted.
    Faulted,
    /// No input gets any further, since an assumption rules them out.
    Impossible,
    Cut(CutReason),
    /// Two pointer inputs turned out to be related after both were used. A run from the entry will know it.
    Related,
}

pub type Flow<T = ()> = Result<T, Halt>;

impl Halt {
    pub(crate) fn unsupported(construct: &str) -> Self {
        Self::Cut(CutReason::Unsupported(construct.into()))
    }
}

/// How the side of a branch that no input in hand takes is dealt with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Forking {
    /// Ask the solver now.
    Eager,
    /// Ask when its turn comes, since the budget will not cover every side.
    Lazy,
    /// Drop it: only the seeds are run.
    Never,
}

/// A term that an instruction has gone by.
pub struct Use {
    pub spot: Spot,
    pub term: Term,
    /// Whether the inputs that do not meet it were dropped.
    pub is_assumed: bool,
}

pub struct Machine<'p> {
    pub program: &'p Program,
    pub entry: SymbolRef,
    pub budget: Budget,
    pub stop: Stop,
    pub scrutiny: Option<Rc<dyn Scrutiny + 'p>>,
    /// Whether globals start at their initial values, as they do for `main`.
    pub is_at_start_up: bool,
    pub stage: Option<Stage>,
    pub pointer_width: u32,
    pub forking: Forking,
    pub terms: Terms,
    pub solver: Solver,
    pub codes: Codes,
    pub inputs: Inputs,
    pub layouts: Layouts<'p>,
    pub trails: Trails,
    /// The states that steps have forked off, for the driver to take.
    pub offshoots: Vec<State<'p>>,
    /// If a driver asks for it, the terms that steps have gone by.
    pub journal: Option<Vec<Use>>,
    pub faults: Faults<'p>,
    pub cuts: Vec<(CutReason, Spot, Mark)>,
    pub reached: BTreeSet<(NodeId, Way)>,
    pub assumptions: BTreeSet<String>,
    pub open_results: OpenResults,
    pub stats: Stats,
    pub steps: u64,
    /// The work that is neither steps, terms nor queries, and all that `stop` has been told of.
    other_work: Cell<u64>,
    charged: Cell<u64>,
    /// The count of steps at which the running state stops for a look at the limits.
    pub pause_at: u64,
}

impl<'p> Machine<'p> {
    /// `relations` are those between pointer inputs that it allows from the start.
    pub fn new(
        program: &'p Program,
        entry: SymbolRef,
        (seeds, relations): (&[Seed], Relations),
        cache: &Arc<Cache>,
    ) -> Self {
        let (budget, stop, scrutiny, terms, codes, trails, offshoots, journal, faults) = Default::default();
        let (cuts, reached, assumptions, open_results, stats, other_work, charged) = Default::default();
        Self {
            program,
            entry,
            budget,
            stop,
            scrutiny,
            is_at_start_up: false,
            stage: None,
            pointer_width: program.target().pointer.bits(),
            forking: Forking::Eager,
            terms,
            solver: Solver::new(cache.clone()),
            codes,
            inputs: Inputs::new(seeds, relations, program.target().is_big_endian),
            layouts: Layouts::new(program),
            trails,
            offshoots,
            journal,
            faults,
            cuts,
            reached,
            assumptions,
            open_results,
            stats,
            steps: 0,
            other_work,
            charged,
            pause_at: 0,
        }
    }

    #[inline]
    pub fn width(&self, ty: Scalar) -> u32 {
        match ty {
            Scalar::Int { bits, .. } | Scalar::Float { bits } => bits,
            Scalar::Pointer => self.pointer_width,
        }
    }

    #[inline]
    pub fn size_of(&self, ty: Scalar) -> u64 {
        self.width(ty).div_ceil(8).into()
    }

    /// Whether only the inputs in hand are followed, so that no bound on sizes is needed.
    #[inline]
    pub fn is_replay(&self) -> bool {
        self.forking == Forking::Never
    }

    /// On the iterations and recursions that an input decides.
    pub(crate) fn loop_bound(&self) -> u32 {
        if self.is_replay() {
            self.budget.concrete.map_or(u32::MAX, |it| it.loop_bound)
        } else {
            self.budget.loop_bound
        }
    }

    /// Notes that some inputs which get this far are not followed.
    pub fn record_cut(&mut self, state: &State<'p>, reason: CutReason) {
        self.cuts.push((reason, state.frame.spot(), state.trail));
    }

    /// Why the run must end now, if it must.
    pub fn interruption(&self) -> Option<CutReason> {
        let work = self.steps * price::STEP
            + self.terms.len() as u64 * price::TERM
            + self.trails.tree.len() as u64 * price::EVENT
            + self.stats.queries * price::QUERY
            + self.other_work.get()
            + self.solver.work();
        self.stop.work.spend(work.saturating_sub(self.charged.replace(work)));
        self.stop.reason()
    }

    /// Counts work that grows with the size of something.
    #[inline]
    pub fn charge(&mut self, units: usize) {
        *self.other_work.get_mut() += units as u64;
        if units > COSTLY {
            self.pause_at = 0;
        }
    }

    /// Roughly the memory that its states share, and that its faults will take to describe.
    pub fn bytes(&self) -> usize {
        self.terms.len() * BYTES_PER_TERM
            + self.inputs.count() * BYTES_PER_INPUT
            + self.trails.tree.len() * BYTES_PER_EVENT
            + self.faults.bytes_to_describe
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

    pub fn is_main(&self) -> bool {
        &*self.program.symbol(self.entry).name == "main"
    }
}

/// Whether a loop or a recursion that an input keeps going is under way.
pub(crate) fn is_input_driven(vm: &Machine, state: &State) -> bool {
    !vm.is_replay()
        && state.frame.stack().any(|frame| {
            let mut loops = vm.codes[frame.code].loops.iter().zip(&frame.loops);
            frame.recursions > 0
                || loops.any(|(cycle, count)| count.decided > 0 && cycle.contains(frame.block))
        })
}

/// Whether a system header declares a function.
pub(crate) fn is_library(vm: &Machine, name: &str) -> bool {
    let at = vm.program.find(name);
    at.is_some_and(|at| vm.program.unit(at).file(vm.program.symbol(at).span.file).is_system)
}

//! The only module that knows Z3. Nothing of Z3 is created before a query gets here.
//!
//! Each query has a thread and a context of its own, since Z3's choices depend on all that a context has seen.
//! That also avoids two uses that give wrong answers: a solver reused after `unknown`, and a context used after an
//! interrupt. The third is floating point in a `QF_BV` solver.

mod integers;
mod translate;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use z3::ast::BV;
use z3::{Context, Params, SatResult, Solver, StatisticsValue, Tactic};

use super::Query;
use crate::term::Step;
use crate::{Answer, BinaryOp, FloatOp, Node};
pub use integers::{Consequences, Formula, IntegerSolver};
use translate::{is_set, translate};

/// Z3 recurses over terms and cannot be stopped while it takes them in, so it gets none larger.
const MAX_STEPS: usize = 4_000;
/// 4 KB for each step. Chains of that many steps were seen to use under 64 KB in all.
const STACK_SIZE: usize = 16 << 20;
const LOOK_FOR_STOP: Duration = Duration::from_millis(2);

/// Z3 counts its work in ticks, which `rlimit` bounds. Floats need more of them.
const RLIMIT: u64 = 340_000;
const FLOAT_RLIMIT: u64 = 1_000_000;
/// For a first try with Z3's general solver, which settles some queries that its circuits do not.
const FIRST_RLIMIT: u64 = 40_000;
const MOST_COST: u64 = 7_000_000;
const START_COST: u64 = 200_000;

/// Ticks bound neither the time nor the memory that a larger circuit takes, so such a query is only rewritten.
const MAX_GATES: u64 = 30_000;
const REWRITES: [&str; 5] = ["simplify", "propagate-values", "solve-eqs", "elim-uncnstr", "simplify"];

/// The version of the Z3 library that is linked, such as `4.8.12.0`. Asking starts no solver.
pub fn z3_version() -> String {
    z3::full_version().trim_start_matches("Z3 ").to_owned()
}

struct Question {
    steps: Vec<Step>,
    roots: Vec<usize>,
    has_floats: bool,
    gates: u64,
    rlimit: u64,
}

struct Reply {
    result: SatResult,
    /// One for each variable, in the order of the steps.
    values: Vec<u128>,
    ticks: u64,
}

/// The context of a check that is under way.
struct Running(z3_sys::Z3_context);

// SAFETY: the context is only handed to `Z3_interrupt`, which is meant for other threads.
unsafe impl Send for Running {}

pub(super) fn decide(query: &Query) -> Answer {
    let (dag, meter, has_floats) = (query.dag(), query.meter, query.has_floats());
    if meter.stop.is_due() || dag.steps.len() > MAX_STEPS {
        return Answer::Unknown;
    }
    meter.charge(START_COST);
    if meter.is_overdrawn() {
        return Answer::Unknown;
    }
    let gates: u64 = dag.steps.iter().map(|step| gates(step, query)).sum();
    let tick_cost = 5 + gates.min(MAX_GATES) / 2_500 + dag.steps.len() as u64 / 25;
    let rlimit =
        (meter.left().min(MOST_COST) / tick_cost + 1).min(if has_floats { FLOAT_RLIMIT } else { RLIMIT });
    let question = Question { steps: dag.steps.clone(), roots: dag.roots.clone(), has_floats, gates, rlimit };
    let Some(reply) = ask(question, query) else {
        meter.is_disturbed.set(true);
        return Answer::Unknown;
    };
    meter.charge(reply.ticks * tick_cost);
    match reply.result {
        SatResult::Sat => query.verify(query.variables().map(|(_, var)| var).zip(reply.values)),
        SatResult::Unsat => Answer::Unsat,
        SatResult::Unknown => Answer::Unknown,
    }
}

/// `None` if it was stopped.
fn ask(question: Question, query: &Query) -> Option<Reply> {
    let (running, (sender, replies)) = (Arc::new(Mutex::new(None)), mpsc::channel());
    let shared = running.clone();
    let serve = move || drop(sender.send(question.answer(&shared)));
    let thread = spawn(serve)?;
    let stop = &query.meter.stop;
    let mut is_interrupted = false;
    loop {
        match replies.recv_timeout(LOOK_FOR_STOP) {
            Err(RecvTimeoutError::Timeout) if stop.is_due() => {
                is_interrupted = true;
                if let Some(Running(context)) = *running.lock() {
                    // SAFETY: its thread must take this lock before it lets go of the context.
                    unsafe { z3_sys::Z3_interrupt(context) }
                }
                // A newer save is waiting, so Z3 is left to end by itself.
                if stop.is_canceled() {
                    return None;
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            reply => {
                // Z3 must not be tidying up while the process exits.
                drop(thread.join());
                return reply.ok().filter(|_| !is_interrupted);
            }
        }
    }
}

impl Question {
    fn answer(&self, running: &Mutex<Option<Running>>) -> Reply {
        let mut words: Vec<BV> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            words.push(translate(step, &step.operands().map(|place| &words[place]).collect::<Vec<_>>()));
        }
        let check = |solver: Solver, rlimit: u64| self.check(&solver, &words, rlimit, running);
        if self.gates > MAX_GATES {
            let rewrite =
                REWRITES.iter().fold(Tactic::create_skip(), |all, it| all.and_then(&Tactic::new(it)));
            return check(rewrite.solver(), self.rlimit);
        }
        if self.has_floats {
            return check(Solver::new(), self.rlimit);
        }
        let mut ticks = 0;
        if self.gates <= MAX_GATES / 3 {
            let general = Solver::new();
            general.push();
            match check(general, self.rlimit.min(FIRST_RLIMIT)) {
                reply if reply.result == SatResult::Unknown && reply.ticks < self.rlimit => {
                    ticks = reply.ticks
                }
                reply => return reply,
            }
        }
        check(Solver::new_for_logic("QF_BV").unwrap_or_default(), self.rlimit - ticks)
    }

    /// The reply's ticks are all that this context has counted.
    fn check(&self, solver: &Solver, words: &[BV], rlimit: u64, running: &Mutex<Option<Running>>) -> Reply {
        solver.set_params(&limited_to(rlimit));
        self.roots.iter().for_each(|&root| solver.assert(is_set(&words[root])));
        let publish = |context| *running.lock() = context;
        publish(Some(Running(Context::thread_local().get_z3_context())));
        let result = solver.check();
        publish(None);
        let ticks = ticks_of(solver).unwrap_or(self.rlimit);
        let model = (result == SatResult::Sat).then(|| solver.get_model()).flatten();
        let value = |bits: &BV| {
            let (model, size) = (model.as_ref()?, bits.get_size());
            let word = |low: u32| model.eval(&bits.extract(size.min(low + 64) - 1, low), true)?.as_u64();
            Some(u128::from(word(0)?) | if size > 64 { u128::from(word(64)?) << 64 } else { 0 })
        };
        let variables =
            self.steps.iter().zip(words).filter(|(step, _)| matches!(step.node, Node::Variable(_)));
        Reply { result, values: variables.map_while(|(_, bits)| value(bits)).collect(), ticks }
    }
}

fn spawn(serve: impl FnOnce() + Send + 'static) -> Option<JoinHandle<()>> {
    let thread = thread::Builder::new().name("z3".into()).stack_size(STACK_SIZE).spawn(serve);
    thread.inspect_err(|cause| tracing::warn!(%cause, "cannot start Z3")).ok()
}

fn limited_to(rlimit: u64) -> Params {
    let mut params = Params::new();
    params.set_u32("rlimit", rlimit as u32);
    // Z3 would otherwise take over the process's handler for Ctrl-C.
    params.set_bool("ctrl_c", false);
    params
}

/// All that the solver's context has counted.
fn ticks_of(solver: &Solver) -> Option<u64> {
    match solver.get_statistics().value("rlimit count")? {
        StatisticsValue::UInt(count) => Some(count.into()),
        _ => None,
    }
}

/// Roughly.
fn gates(step: &Step, query: &Query) -> u64 {
    use BinaryOp::{AShr, LShr, Mul, SDiv, SMulOverflows, SRem, Shl, UDiv, URem};
    let bits = u64::from(step.operands().map(|at| query.dag().steps[at].bits).fold(step.bits, u32::max));
    match step.node {
        Node::Binary(Mul | SMulOverflows, _, b) => {
            bits * (bits - u64::from(query.terms.domain(b).zeros.count_ones()))
        }
        Node::Binary(UDiv | SDiv | URem | SRem, ..) | Node::Float(FloatOp::Mul, ..) => 2 * bits * bits,
        Node::Float(FloatOp::Div, ..) => 3 * bits * bits,
        Node::Float(FloatOp::Add | FloatOp::Sub, ..) | Node::FloatConvert(..) => bits * bits / 2,
        Node::Binary(Shl | LShr | AShr, _, b) if query.terms.as_constant(b).is_none() => {
            bits * u64::from(bits.ilog2())
        }
        _ => bits,
    }
}

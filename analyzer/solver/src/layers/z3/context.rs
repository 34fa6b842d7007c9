//! What runs on Z3's thread: its solvers, and the budgets for them.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use z3::ast::BV;
use z3::{Params, SatResult, Solver};

use super::interrupt::Interrupter;
use super::translate::{is_set, translate};
use crate::term::Step;
use crate::{BinaryOp, Node, Term};

/// Budgets in Z3's own unit of work, so that results repeat.
const INCREMENTAL_RLIMIT: u32 = 40_000;
const FRESH_RLIMIT: u32 = 300_000;
const FLOAT_RLIMIT: u32 = 1_000_000;

/// For work that `rlimit` does not count.
const BACKSTOP: Duration = Duration::from_millis(700);
/// In megabytes, for one large query. Z3 counts all its threads together, so a small query is spared the limit.
const MOST_MEMORY: u64 = 32;
/// The incremental solver makes a circuit of all that it is given, and no budget stops that.
const MOST_INCREMENTAL_GATES: u64 = 10_000;

pub(super) struct Question {
    pub(super) steps: Vec<Step>,
    pub(super) conjuncts: Vec<Term>,
    pub(super) variables: Vec<Term>,
    pub(super) has_floats: bool,
    pub(super) deadline: Option<Instant>,
}

pub(super) enum Reply {
    /// A value for each of the question's variables.
    Sat(Vec<u128>),
    Unsat,
    Unknown,
}

pub(super) struct Session {
    interrupter: Interrupter,
    translated: FxHashMap<Term, BV>,
    incremental: Option<Incremental>,
}

struct Incremental {
    solver: Solver,
    /// Each is in a scope of its own.
    asserted: Vec<Term>,
}

impl Question {
    fn is_large(&self) -> bool {
        self.steps.iter().map(|step| gates(step, &self.steps)).sum::<u64>() > MOST_INCREMENTAL_GATES
    }
}

impl Session {
    pub(super) fn new(interrupter: Interrupter) -> Self {
        Self { interrupter, translated: FxHashMap::default(), incremental: None }
    }

    pub(super) fn answer(&mut self, question: &Question) -> Reply {
        for step in &question.steps {
            if !self.translated.contains_key(&step.term) {
                let operands: Vec<&BV> = step.node.operands().map(|t| &self.translated[&t]).collect();
                self.translated.insert(step.term, translate(step, &operands));
            }
        }
        if question.has_floats {
            return self.solve_afresh(question, Solver::new(), FLOAT_RLIMIT);
        }
        match if question.is_large() { Reply::Unknown } else { self.solve_incrementally(question) } {
            Reply::Unknown if question.deadline.is_none_or(|deadline| Instant::now() < deadline) => {
                self.solve_afresh(question, Solver::new_for_logic("QF_BV").unwrap_or_default(), FRESH_RLIMIT)
            }
            reply => reply,
        }
    }

    fn solve_incrementally(&mut self, question: &Question) -> Reply {
        let kept = self.incremental.take();
        let Incremental { solver, mut asserted } =
            kept.unwrap_or_else(|| Incremental { solver: Solver::new(), asserted: Vec::new() });
        let shared = asserted.iter().zip(&question.conjuncts).take_while(|(a, b)| a == b).count();
        solver.pop((asserted.len() - shared) as u32);
        asserted.truncate(shared);
        for &conjunct in &question.conjuncts[shared..] {
            solver.push();
            solver.assert(is_set(&self.translated[&conjunct]));
            asserted.push(conjunct);
        }
        let reply = self.run(question, &solver, INCREMENTAL_RLIMIT);
        if !matches!(reply, Reply::Unknown) {
            self.incremental = Some(Incremental { solver, asserted });
        }
        reply
    }

    fn solve_afresh(&self, question: &Question, solver: Solver, rlimit: u32) -> Reply {
        question.conjuncts.iter().for_each(|conjunct| solver.assert(is_set(&self.translated[conjunct])));
        self.run(question, &solver, rlimit)
    }

    fn run(&self, question: &Question, solver: &Solver, rlimit: u32) -> Reply {
        if self.interrupter.is_interrupted() {
            return Reply::Unknown;
        }
        let left = question.deadline.map_or(BACKSTOP, |at| at.saturating_duration_since(Instant::now()));
        let mut params = Params::new();
        params.set_u32("rlimit", rlimit);
        params.set_u32("timeout", left.min(BACKSTOP).as_millis().max(1) as u32);
        if question.is_large() {
            // SAFETY: it only reads a counter.
            let held = unsafe { z3_sys::Z3_get_estimated_alloc_size() } >> 20;
            params.set_u32("max_memory", (held + MOST_MEMORY) as u32);
        }
        // Z3 would otherwise take over the process's handler for Ctrl-C.
        params.set_bool("ctrl_c", false);
        solver.set_params(&params);
        match solver.check() {
            SatResult::Sat => self.read_model(question, solver).unwrap_or(Reply::Unknown),
            SatResult::Unsat => Reply::Unsat,
            SatResult::Unknown => {
                tracing::debug!(reason = solver.get_reason_unknown(), "Z3 gave up");
                Reply::Unknown
            }
        }
    }

    fn read_model(&self, question: &Question, solver: &Solver) -> Option<Reply> {
        let model = solver.get_model()?;
        let value = |bits: &BV| {
            let size = bits.get_size();
            let word = |low: u32| model.eval(&bits.extract(size.min(low + 64) - 1, low), true)?.as_u64();
            Some(u128::from(word(0)?) | if size > 64 { u128::from(word(64)?) << 64 } else { 0 })
        };
        question
            .variables
            .iter()
            .map(|var| value(&self.translated[var]))
            .collect::<Option<_>>()
            .map(Reply::Sat)
    }
}

/// Roughly.
fn gates(step: &Step, steps: &[Step]) -> u64 {
    use BinaryOp::{AShr, LShr, Mul, SDiv, SMulOverflows, SRem, Shl, UDiv, URem};
    let bits = u64::from(step.operands().map(|at| steps[at].bits).fold(step.bits, u32::max));
    match step.node {
        Node::Binary(Mul | UDiv | SDiv | URem | SRem | SMulOverflows, ..) => bits * bits,
        Node::Binary(Shl | LShr | AShr, ..) => bits * u64::from(bits.ilog2()),
        _ => bits,
    }
}

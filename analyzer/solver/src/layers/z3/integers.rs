//! Formulas over whole numbers and unknown functions, which is what invariants of loops are.
//!
//! One context answers all the questions of one [`IntegerSolver`], so its answers depend only on those.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Instant;

use rustc_hash::FxHashMap;
use z3::ast::{Ast, Bool, Int};
use z3::{FuncDecl, Model, SatResult, Solver, Sort};

use super::{LOOK_FOR_STOP, START_COST, limited_to, spawn, ticks_of};
use crate::work::Stop;

/// In Z3's ticks, for one check.
const RLIMIT: u64 = 250_000;
const TICK_COST: u64 = 4;
const CHECK_COST: u64 = 3_000;

/// A number or a truth value. Its operands are what [`IntegerSolver::add`] gave for them.
#[derive(Clone, Debug)]
pub enum Formula {
    /// Multiples of numbers, and a constant.
    Sum(Vec<(usize, i128)>, i128),
    /// The unknown function with this number, which is always given as many operands.
    Apply(usize, Vec<usize>),
    /// The quotient by a positive constant, rounded down.
    Floor(usize, i128),
    /// The second operand if the first holds, and otherwise the third. Both are numbers, or both truth values.
    Choice(usize, usize, usize),
    /// A constant.
    Truth(bool),
    /// Whether a number is 0.
    IsZero(usize),
    /// Whether a number is below 0.
    IsNegative(usize),
}

/// Which goals follow from some facts.
#[derive(Clone, Debug, Default)]
pub struct Consequences {
    /// For each goal, whether it is proved.
    pub holds: Vec<bool>,
    /// The numbers that were asked for, in the first case that broke a goal.
    pub values: Vec<i128>,
    /// In the units of [`crate::Solver::work`].
    pub work: u64,
}

/// Z3 starts at the first question, on a thread of its own.
pub struct IntegerSolver {
    unsent: Vec<Formula>,
    count: usize,
    stop: Stop,
    worker: Option<Worker>,
}

struct Worker {
    questions: Sender<Question>,
    replies: Receiver<Consequences>,
    thread: JoinHandle<()>,
}

struct Question {
    formulas: Vec<Formula>,
    facts: Vec<usize>,
    goals: Vec<usize>,
    shown: Vec<usize>,
    allowed: u64,
}

enum Made {
    Number(Int),
    Truth(Bool),
}

struct Session {
    made: Vec<Made>,
    functions: FxHashMap<usize, FuncDecl>,
    solver: Solver,
    ticks: u64,
    stop: Stop,
}

impl IntegerSolver {
    /// Past the deadline, or once canceled, nothing is proved.
    pub fn new(deadline: Option<Instant>, canceled: Arc<AtomicBool>) -> Self {
        Self { unsent: vec![], count: 0, stop: Stop { deadline, canceled }, worker: None }
    }

    /// Gives the number by which later formulas and questions refer to it.
    pub fn add(&mut self, formula: Formula) -> usize {
        self.unsent.push(formula);
        self.count += 1;
        self.count - 1
    }

    /// Does about `allowed` units of work at most.
    pub fn ask(&mut self, facts: &[usize], goals: &[usize], shown: &[usize], allowed: u64) -> Consequences {
        let start = if self.worker.is_none() { START_COST } else { 0 };
        let [facts, goals, shown] = [facts, goals, shown].map(<[_]>::to_vec);
        let nothing = Consequences { holds: vec![false; goals.len()], ..Consequences::default() };
        let found = self.send(Question { formulas: vec![], facts, goals, shown, allowed }).unwrap_or(nothing);
        Consequences { work: found.work + start, ..found }
    }

    fn send(&mut self, question: Question) -> Option<Consequences> {
        if self.stop.is_due() {
            return None;
        }
        if self.worker.is_none() {
            self.worker = Some(Worker::start(self.stop.clone())?);
        }
        let worker = self.worker.as_ref()?;
        worker.questions.send(Question { formulas: std::mem::take(&mut self.unsent), ..question }).ok()?;
        loop {
            match worker.replies.recv_timeout(LOOK_FOR_STOP) {
                Err(RecvTimeoutError::Timeout) if !self.stop.is_canceled() => {}
                reply => return reply.ok(),
            }
        }
    }
}

impl Drop for IntegerSolver {
    /// Z3 must not be tidying up while the process exits, but a newer save does not wait for it.
    fn drop(&mut self) {
        if let Some(Worker { questions, thread, .. }) =
            self.worker.take().filter(|_| !self.stop.is_canceled())
        {
            drop(questions);
            drop(thread.join());
        }
    }
}

impl Worker {
    fn start(stop: Stop) -> Option<Self> {
        let ((questions, asked), (answers, replies)) = (mpsc::channel(), mpsc::channel());
        let serve = move || {
            let (made, functions) = Default::default();
            let mut session = Session { made, functions, solver: new_solver(), ticks: 0, stop };
            asked.into_iter().for_each(|question| drop(answers.send(session.answer(question))));
        };
        Some(Self { questions, replies, thread: spawn(serve)? })
    }
}

fn new_solver() -> Solver {
    let (solver, mut params) = (Solver::new(), limited_to(RLIMIT));
    // The older simplex is several times faster on these small problems, and heeds the limit.
    params.set_u32("smt.arith.solver", 2);
    solver.set_params(&params);
    solver
}

impl Session {
    /// Each case that breaks some goals strikes them out, until the rest hold together.
    fn answer(&mut self, question: Question) -> Consequences {
        let Question { formulas, facts, goals, shown, allowed } = question;
        let work = 30 * formulas.len() as u64;
        let mut found = Consequences { holds: vec![false; goals.len()], values: vec![], work };
        for formula in formulas {
            let made = self.make(formula);
            self.made.push(made);
        }
        let (mut groups, mut is_asserted) = (vec![Vec::from_iter(0..goals.len())], false);
        while let Some(mut open) = groups.pop().filter(|_| found.work < allowed && !self.stop.is_due()) {
            if !std::mem::replace(&mut is_asserted, true) {
                self.solver.push();
                facts.iter().for_each(|fact| self.solver.assert(self.truth(*fact)));
                found.work += 100 * facts.len() as u64;
            }
            let (result, model) = self.check(open.iter().map(|at| goals[*at]), &mut found.work);
            match (result, model) {
                (SatResult::Unsat, _) => open.iter().for_each(|at| found.holds[*at] = true),
                (SatResult::Sat, Some(model)) => {
                    if found.values.is_empty() {
                        let value = |at: &usize| model.eval(self.number(*at), true)?.as_i64();
                        found.values = shown.iter().filter_map(value).map(i128::from).collect();
                    }
                    let count = open.len();
                    open.retain(|at| {
                        model.eval(self.truth(goals[*at]), true).and_then(|it| it.as_bool()) == Some(true)
                    });
                    found.work += 100 * count as u64;
                    groups.extend((1..count).contains(&open.len()).then_some(open));
                }
                _ => {
                    // A solver that has answered `unknown` is not to be trusted again.
                    (self.solver, is_asserted) = (new_solver(), false);
                    if open.len() > 1 {
                        groups.extend([open.split_off(open.len() / 2), open]);
                    }
                }
            }
        }
        if is_asserted {
            self.solver.pop(1);
        }
        found
    }

    /// Whether one of the goals can be false.
    fn check(&mut self, goals: impl Iterator<Item = usize>, work: &mut u64) -> (SatResult, Option<Model>) {
        let broken: Vec<_> = goals.map(|goal| self.truth(goal).not()).collect();
        self.solver.push();
        self.solver.assert(Bool::or(&broken));
        let result = self.solver.check();
        let model = (result == SatResult::Sat).then(|| self.solver.get_model()).flatten();
        let ticks = ticks_of(&self.solver).unwrap_or(self.ticks + RLIMIT);
        *work += CHECK_COST + TICK_COST * ticks.saturating_sub(std::mem::replace(&mut self.ticks, ticks));
        self.solver.pop(1);
        (result, model)
    }

    fn make(&mut self, formula: Formula) -> Made {
        match formula {
            Formula::Sum(parts, constant) => {
                let multiple = |&(at, factor): &(usize, i128)| match factor {
                    1 => self.number(at).clone(),
                    _ => Int::mul(&[&Int::from_i128(factor), self.number(at)]),
                };
                let all: Vec<_> = parts.iter().map(multiple).chain([Int::from_i128(constant)]).collect();
                Made::Number(Int::add(&all))
            }
            Formula::Apply(function, operands) => {
                let int = Sort::int();
                let declare = || FuncDecl::new(function as u32, &vec![&int; operands.len()], &int);
                self.functions.entry(function).or_insert_with(declare);
                let operands: Vec<_> = operands.iter().map(|at| self.number(*at) as &dyn Ast).collect();
                Made::Number(self.functions[&function].apply(&operands).as_int().expect("it is declared so"))
            }
            Formula::Floor(at, divisor) => Made::Number(self.number(at).div(Int::from_i128(divisor))),
            Formula::Choice(test, one, other) => match &self.made[one] {
                Made::Number(one) => Made::Number(self.truth(test).ite(one, self.number(other))),
                Made::Truth(one) => Made::Truth(self.truth(test).ite(one, self.truth(other))),
            },
            Formula::Truth(value) => Made::Truth(Bool::from_bool(value)),
            Formula::IsZero(at) => Made::Truth(self.number(at).eq(Int::from_i64(0))),
            Formula::IsNegative(at) => Made::Truth(self.number(at).lt(Int::from_i64(0))),
        }
    }

    fn number(&self, at: usize) -> &Int {
        let Made::Number(number) = &self.made[at] else { panic!("formula {at} is no number") };
        number
    }

    fn truth(&self, at: usize) -> &Bool {
        let Made::Truth(truth) = &self.made[at] else { panic!("formula {at} is no truth value") };
        truth
    }
}

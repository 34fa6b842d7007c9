//! Gates on single bits, folded where an input is constant and shared where they repeat.

use std::cell::Cell;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, lbool};
use rustc_hash::FxHashMap;

use super::Gates;
use crate::work::Stop;

/// The clock is read once in this many decisions.
const DECISIONS_PER_LOOK: u32 = 256;

pub(super) struct Circuit {
    solver: Solver<Budget>,
    one: Lit,
    gates: FxHashMap<(Gate, [Lit; 3]), Lit>,
    clause: Vec<Lit>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    And,
    Xor,
    Choice,
    Majority,
}

#[derive(Default)]
struct Budget {
    conflicts: u64,
    most_conflicts: u64,
    stop: Stop,
    decisions: Cell<u32>,
    is_stopped: Cell<bool>,
}

impl Default for Circuit {
    fn default() -> Self {
        let mut solver = Solver::new(Default::default(), Budget::default());
        let one = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![one]);
        Self { solver, one, gates: FxHashMap::default(), clause: Vec::new() }
    }
}

impl Circuit {
    /// The number of inputs and gates, which is never 0.
    pub(super) fn size(&self) -> u32 {
        self.solver.num_vars()
    }

    /// The outcome, and how many conflicts it took.
    pub(super) fn solve(&mut self, assumed: &[Lit], most_conflicts: u64, stop: &Stop) -> (lbool, u64) {
        *self.solver.cb_mut() = Budget { most_conflicts, stop: stop.clone(), ..Budget::default() };
        (self.solver.solve_limited(assumed), self.solver.cb().conflicts)
    }

    /// For reading the model or the core.
    pub(super) fn solver(&self) -> &impl SolverInterface {
        &self.solver
    }

    fn gate(&mut self, gate: Gate, inputs: [Lit; 3], define: impl FnOnce(&mut Self, Lit)) -> Lit {
        if let Some(&known) = self.gates.get(&(gate, inputs)) {
            return known;
        }
        let out = self.input();
        define(self, out);
        self.gates.insert((gate, inputs), out);
        out
    }

    fn add(&mut self, clauses: &[&[Lit]]) {
        for clause in clauses {
            self.clause.clear();
            self.clause.extend_from_slice(clause);
            self.solver.add_clause_reuse(&mut self.clause);
        }
    }
}

impl Gates for Circuit {
    fn constant(&self, value: bool) -> Lit {
        self.one ^ !value
    }

    fn input(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b) = (a.min(b), a.max(b));
        match () {
            () if a == !self.one || a == !b => !self.one,
            () if a == self.one || a == b => b,
            () => self
                .gate(Gate::And, [a, b, b], |this, out| this.add(&[&[!out, a], &[!out, b], &[out, !a, !b]])),
        }
    }

    fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let is_flipped = a.sign() != b.sign();
        let (a, b) = (Lit::new(a.var().min(b.var()), true), Lit::new(a.var().max(b.var()), true));
        let out = match () {
            () if a == b => !self.one,
            () if a == self.one => !b,
            () => self.gate(Gate::Xor, [a, b, b], |this, out| {
                this.add(&[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]]);
            }),
        };
        out ^ is_flipped
    }

    fn choice(&mut self, c: Lit, a: Lit, b: Lit) -> Lit {
        if a == b {
            return a;
        }
        if [c, a, b].iter().any(|lit| lit.var() == self.one.var()) {
            let (taken, other) = (self.and(c, a), self.and(!c, b));
            return self.or(taken, other);
        }
        self.gate(Gate::Choice, [c, a, b], |this, out| {
            this.add(&[
                &[!c, !a, out],
                &[!c, a, !out],
                &[c, !b, out],
                &[c, b, !out],
                &[!a, !b, out],
                &[a, b, !out],
            ]);
        })
    }

    fn majority(&mut self, mut inputs: [Lit; 3]) -> Lit {
        inputs.sort_unstable();
        let [a, b, c] = inputs;
        match () {
            () if a == self.one => self.or(b, c),
            () if a == !self.one => self.and(b, c),
            () => self.gate(Gate::Majority, inputs, |this, out| {
                for (x, y) in [(a, b), (a, c), (b, c)] {
                    this.add(&[&[!x, !y, out], &[x, y, !out]]);
                }
            }),
        }
    }
}

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _clause: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            self.conflicts += 1;
        }
    }

    fn stop(&self) -> bool {
        self.decisions.set(self.decisions.get().wrapping_add(1));
        if self.decisions.get().is_multiple_of(DECISIONS_PER_LOOK) && self.stop.is_due() {
            self.is_stopped.set(true);
        }
        self.conflicts >= self.most_conflicts || self.is_stopped.get()
    }
}

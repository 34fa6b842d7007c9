//! Rules for logic, shifts and choices.

use crate::BinaryOp::{self, *};
use crate::{Node, Term, Terms, mask};

impl Terms {
    pub(super) fn rewrite_bitwise(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<Term> {
        let (bits, all) = (self.bits(a), mask(self.bits(a)));
        if a == b {
            return Some(if op == Xor { self.constant(bits, 0) } else { a });
        }
        if self.node(a) == Node::Not(b) || self.node(b) == Node::Not(a) {
            return Some(self.constant(bits, if op == And { 0 } else { all }));
        }
        for (x, y) in [(a, b), (b, a)] {
            let (kept, other) = (self.domain(x), self.domain(y));
            let unchanged = match op {
                And => kept.zeros | other.ones,
                Or => kept.ones | other.zeros,
                _ => other.zeros,
            };
            if unchanged == all {
                return Some(x);
            }
            if let Node::Binary(inner, p, q) = self.node(x)
                && inner == op
                && (p == y || q == y)
            {
                let rest = if p == y { q } else { p };
                return Some(if op == Xor { rest } else { x });
            }
        }
        if let Some(k) = self.as_constant(b) {
            return self.rewrite_masking(op, a, k);
        }
        let (Node::ZeroExtend(x), Node::ZeroExtend(y)) = (self.node(a), self.node(b)) else { return None };
        (self.bits(x) == 1 && self.bits(y) == 1).then(|| {
            let truth = self.binary(op, x, y);
            self.resize(truth, bits, false)
        })
    }

    pub(super) fn rewrite_shift(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<Term> {
        let (bits, n) = (u128::from(self.bits(a)), self.as_constant(b)?);
        if n == 0 {
            return Some(a);
        }
        if n >= bits {
            return Some(if op == AShr {
                self.with_constant(op, a, bits - 1)
            } else {
                self.binary(Xor, a, a)
            });
        }
        if let Some((x, m)) = self.split_constant(op, a) {
            return Some(self.with_constant(op, x, m.saturating_add(n).min(bits)));
        }
        if op == Shl || n >= 127 {
            return None;
        }
        self.divide_exactly(a, 1 << n, op == AShr)
    }

    pub(super) fn rewrite_ite(&mut self, c: Term, a: Term, b: Term) -> Option<Term> {
        let bits = self.bits(a);
        match (self.node(a), self.node(b)) {
            _ if a == b => Some(a),
            (Node::Ite(same, x, _), _) if same == c => Some(self.ite(c, x, b)),
            (_, Node::Ite(same, _, y)) if same == c => Some(self.ite(c, a, y)),
            (Node::Constant(1), Node::Constant(0)) => Some(self.resize(c, bits, false)),
            (Node::Constant(0), Node::Constant(1)) => {
                let opposite = self.not(c);
                Some(self.resize(opposite, bits, false))
            }
            (Node::Constant(k), _) if bits == 1 => Some(self.shortcut(c, k == 1, b)),
            (_, Node::Constant(k)) if bits == 1 => {
                let opposite = self.not(c);
                Some(self.shortcut(opposite, k == 1, a))
            }
            _ => None,
        }
    }

    /// `c ? outcome : otherwise`, on truth values.
    fn shortcut(&mut self, c: Term, outcome: bool, otherwise: Term) -> Term {
        if outcome {
            return self.or(c, otherwise);
        }
        let opposite = self.not(c);
        self.and(opposite, otherwise)
    }

    fn rewrite_masking(&mut self, op: BinaryOp, a: Term, k: u128) -> Option<Term> {
        let bits = self.bits(a);
        if op == Xor && k == mask(bits) {
            return Some(self.not(a));
        }
        if let Some((x, j)) = self.split_constant(op, a) {
            return Some(self.with_constant(op, x, op.apply(bits, j, k)));
        }
        // Reading a bit-field drops the writes to its neighbors.
        let (And, Node::Binary(Or | Xor, x, y)) = (op, self.node(a)) else { return None };
        let (kept, _) =
            [(x, y), (y, x)].into_iter().find(|&(_, other)| k & !self.domain(other).zeros == 0)?;
        Some(self.with_constant(And, kept, k))
    }
}

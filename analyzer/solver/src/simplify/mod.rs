//! The builders of terms. Each rule returns `None` when it does not apply.
//!
//! The forms they keep to: a constant operand stands on the right and outermost, `x - 1` is `x + -1`,
//! and `a <= b` is `!(b < a)`. Otherwise a term stays as the user wrote it, since it will be printed.

mod arithmetic;
mod bitwise;
mod compare;
mod width;

use rustc_hash::FxHashMap;

use crate::term::Dag;
use crate::{BinaryOp, FloatConversion, FloatOp, Node, Term, Terms};

/// Rules stop calling rules at this depth, which bounds the stack.
const MAX_REWRITE_DEPTH: u32 = 40;

/// A rule that descends into several operands applies up to this tree size, which bounds its time.
const MAX_REWRITE_SIZE: u32 = 96;

impl Terms {
    /// `a op b`, for operands of one width.
    pub fn binary(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        use BinaryOp::*;
        let width = self.bits(a);
        debug_assert_eq!(width, self.bits(b), "the operands of {op:?} differ in width");
        let bits = if op.is_predicate() { 1 } else { width };
        let (a, b) = match (self.as_constant(a), self.as_constant(b)) {
            (Some(x), Some(y)) => return self.constant(bits, op.apply(width, x, y)),
            (Some(_), None) if op.is_commutative() => (b, a),
            _ => (a, b),
        };
        if matches!(op, ULe | SLe) {
            let greater = self.binary(BinaryOp::less(op == SLe), b, a);
            return self.not(greater);
        }
        self.build(Node::Binary(op, a, b), bits, |terms| match op {
            Add | Sub => terms.rewrite_sum(op, a, b),
            Mul => terms.rewrite_product(a, b),
            UDiv | SDiv | URem | SRem => terms.rewrite_division(op, a, b),
            And | Or | Xor => terms.rewrite_bitwise(op, a, b),
            Shl | LShr | AShr => terms.rewrite_shift(op, a, b),
            _ => terms.rewrite_predicate(op, a, b),
        })
    }

    /// `a` with every bit flipped.
    pub fn not(&mut self, a: Term) -> Term {
        if let Node::Not(inner) = self.node(a) { inner } else { self.intern(Node::Not(a), self.bits(a)) }
    }

    /// `a & b`.
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(BinaryOp::And, a, b)
    }

    /// `a | b`.
    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.binary(BinaryOp::Or, a, b)
    }

    /// `a == b`.
    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        self.binary(BinaryOp::Eq, a, b)
    }

    /// `c ? a : b`, for a `c` of one bit.
    pub fn ite(&mut self, c: Term, a: Term, b: Term) -> Term {
        debug_assert!(self.bits(c) == 1 && self.bits(a) == self.bits(b));
        match self.node(c) {
            Node::Constant(0) => b,
            Node::Constant(_) => a,
            Node::Not(opposite) => self.ite(opposite, b, a),
            _ => self.build(Node::Ite(c, a, b), self.bits(a), |terms| terms.rewrite_ite(c, a, b)),
        }
    }

    /// `a`, cut or extended to `bits` bits.
    pub fn resize(&mut self, a: Term, bits: u32, signed: bool) -> Term {
        if bits <= self.bits(a) {
            return self.extract(a, 0, bits);
        }
        let signed = signed && !self.domain(a).is_nonnegative();
        let node = if signed { Node::SignExtend(a) } else { Node::ZeroExtend(a) };
        self.build(node, bits, |terms| terms.rewrite_extension(a, bits, signed))
    }

    /// The `bits` bits of `a` from bit `low` up.
    pub fn extract(&mut self, a: Term, low: u32, bits: u32) -> Term {
        debug_assert!(low + bits <= self.bits(a));
        if bits == self.bits(a) {
            return a;
        }
        self.build(Node::Extract { of: a, low }, bits, |terms| terms.rewrite_extract(a, low, bits))
    }

    /// The bits of `high` above those of `low`.
    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        let bits = self.bits(high) + self.bits(low);
        self.build(Node::Concat { high, low }, bits, |terms| terms.rewrite_concat(high, low))
    }

    /// `a op b` on floating-point numbers.
    pub fn float(&mut self, op: FloatOp, a: Term, b: Term) -> Term {
        debug_assert!(self.bits(a) == self.bits(b) && matches!(self.bits(a), 32 | 64));
        self.mark_float(a);
        self.mark_float(b);
        self.build(Node::Float(op, a, b), if op.is_predicate() { 1 } else { self.bits(a) }, |_| None)
    }

    /// `a`, converted to a result of `bits` bits.
    pub fn float_convert(&mut self, how: FloatConversion, a: Term, bits: u32) -> Term {
        if how.reads_float() {
            self.mark_float(a);
        }
        self.build(Node::FloatConvert(how, a), bits, |_| None)
    }

    /// A term like `t` with other operands, given by position.
    pub(crate) fn rebuild(&mut self, t: Term, operand: impl Fn(usize) -> Term) -> Term {
        match self.node(t) {
            Node::Constant(_) | Node::Variable(_) => t,
            node => self.build_like(node, self.bits(t), operand),
        }
    }

    /// A term of another arena, made in this one. `known` holds what each of its variables stands for,
    /// and gains the parts that are made.
    pub fn import(&mut self, from: &Terms, t: Term, known: &mut FxHashMap<Term, Term>) -> Term {
        for step in Dag::pruned(from, &[t], |t| known.contains_key(&t)).steps {
            if !known.contains_key(&step.term) {
                let operand = |i| step.node.operands().nth(i).map_or(step.term, |t| known[&t]);
                let made = self.build_like(step.node, step.bits, operand);
                known.insert(step.term, made);
            }
        }
        known[&t]
    }

    pub(crate) fn build_like(&mut self, node: Node, bits: u32, operand: impl Fn(usize) -> Term) -> Term {
        match node {
            Node::Constant(value) => self.constant(bits, value),
            Node::Variable(var) => self.term_of(var),
            Node::Not(_) => self.not(operand(0)),
            Node::Binary(op, ..) => self.binary(op, operand(0), operand(1)),
            Node::ZeroExtend(_) => self.resize(operand(0), bits, false),
            Node::SignExtend(_) => self.resize(operand(0), bits, true),
            Node::Extract { low, .. } => self.extract(operand(0), low, bits),
            Node::Concat { .. } => self.concat(operand(0), operand(1)),
            Node::Ite(..) => self.ite(operand(0), operand(1), operand(2)),
            Node::Float(op, ..) => self.float(op, operand(0), operand(1)),
            Node::FloatConvert(how, _) => self.float_convert(how, operand(0), bits),
        }
    }

    fn build(&mut self, node: Node, bits: u32, rules: impl FnOnce(&mut Self) -> Option<Term>) -> Term {
        if node.operands().all(|t| self.as_constant(t).is_some()) {
            let operand = |i| node.operands().nth(i).and_then(|t| self.as_constant(t)).unwrap_or(0);
            return self.constant(bits, self.apply(node, bits, operand));
        }
        if let Some(known) = self.recall(node, bits) {
            return known;
        }
        self.rewrite_depth += 1;
        let rewritten = if self.rewrite_depth < MAX_REWRITE_DEPTH { rules(self) } else { None };
        self.rewrite_depth -= 1;
        match rewritten {
            Some(term) => self.remember(node, bits, term),
            None => self.intern(node, bits),
        }
    }

    /// `a op value`.
    fn with_constant(&mut self, op: BinaryOp, a: Term, value: u128) -> Term {
        let b = self.constant(self.bits(a), value);
        self.binary(op, a, b)
    }

    /// The `x` and `k` of a `t` that is `x op k`.
    fn split_constant(&self, op: BinaryOp, t: Term) -> Option<(Term, u128)> {
        match self.node(t) {
            Node::Binary(found, x, k) if found == op => Some((x, self.as_constant(k)?)),
            _ => None,
        }
    }
}

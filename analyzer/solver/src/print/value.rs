//! Terms as integer expressions.

use super::expr::{Expr, Level, Type};
use super::{Notation, Printer};
use crate::BinaryOp::{self, *};
use crate::{Node, Term, Terms, Var, mask, to_signed};

/// A larger number is shown as `…`, which also bounds the recursion.
const MAX_TREE_SIZE: u32 = 120;

impl Printer {
    /// `t` in its natural type, which may be a floating one.
    pub(super) fn value(&mut self, terms: &Terms, t: Term) -> Expr {
        if let Some(known) = self.values.get(&t) {
            return known.clone();
        }
        let expr = match terms.bits(t) {
            1 => self.condition(terms, t, true),
            bits if terms.tree_size(t) > MAX_TREE_SIZE => Expr::elided(bits),
            _ => self.number(terms, t),
        };
        self.values.insert(t, expr.clone());
        expr
    }

    /// An integer whose low bits are those of `t`.
    pub(super) fn integer(&mut self, terms: &Terms, t: Term) -> Expr {
        let mut expr = self.value(terms, t);
        if expr.ty.is_float {
            expr = expr.reinterpreted(terms.bits(t));
        }
        if terms.domain(t).is_nonnegative() && expr.reads != [false; 2] {
            expr.reads = [true; 2];
        }
        expr
    }

    /// An integer that equals `t` read as signed or as unsigned.
    pub(super) fn exact(&mut self, terms: &Terms, t: Term, signed: bool) -> Expr {
        if let Some(value) = terms.as_constant(t) {
            return Expr::literal(terms.bits(t), value, signed, false);
        }
        let expr = self.integer(terms, t);
        if expr.reads[usize::from(signed)] { expr } else { expr.cast(terms.bits(t), signed) }
    }

    /// Two exact operands whose values survive conversion to their common type.
    pub(super) fn exact_pair(&mut self, terms: &Terms, a: Term, b: Term, signed: bool) -> [Expr; 2] {
        let pair = [a, b].map(|t| self.exact(terms, t, signed));
        let are_nonnegative = terms.domain(a).is_nonnegative() && terms.domain(b).is_nonnegative();
        if !signed || are_nonnegative || pair[0].ty.common(pair[1].ty).signed {
            return pair;
        }
        pair.map(|e| if e.ty.signed { e } else { e.cast(terms.bits(a).next_power_of_two().max(32), true) })
    }

    pub(super) fn variable(&self, terms: &Terms, var: Var) -> Expr {
        let info = terms.info(var);
        let (name, signed) = match self.declared.get(&var) {
            None => (&*info.name, info.signed && info.bits > 1),
            Some((name, Notation::Float)) => {
                return Expr::new(name, name_level(name), Type::float(info.bits));
            }
            Some((name, Notation::Truth)) => {
                return Expr { reads: [true, info.bits > 1], ..Expr::truth(name, name_level(name)) };
            }
            Some((name, Notation::Signed)) => (name.as_str(), true),
            Some((name, Notation::Unsigned)) => (name.as_str(), false),
            Some((name, Notation::Char { signed } | Notation::Enum { signed, .. })) => {
                (name.as_str(), *signed)
            }
        };
        Expr::new(name, name_level(name), Type::integer(info.bits, signed)).reading(signed)
    }

    pub(super) fn number(&mut self, terms: &Terms, t: Term) -> Expr {
        let bits = terms.bits(t);
        if let Some(expr) = self.float_number(terms, t) {
            return expr;
        }
        match terms.node(t) {
            Node::Constant(value) => Expr::literal(bits, value, bits > 1, false),
            Node::Variable(var) => self.variable(terms, var),
            Node::Not(a) => wrapped(self.integer(terms, a).widened(bits, true).prefixed("~"), bits),
            Node::Binary(op @ (Add | Sub | Mul), a, b) => self.arithmetic(terms, op, a, b),
            Node::Binary(op @ (And | Or | Xor), a, b) => self.bitwise(terms, op, a, b),
            Node::Binary(op @ (Shl | LShr | AShr), a, b) => self.shift(terms, op, a, b),
            Node::Binary(op, a, b) => self.division(terms, op, a, b),
            Node::ZeroExtend(a) => Expr { reads: [true; 2], ..self.exact(terms, a, false) },
            Node::SignExtend(a) => self.exact(terms, a, true).reading(true),
            Node::Extract { of, low } => self.extract(terms, of, low, bits),
            Node::Concat { high, low } => {
                let amount = Expr::literal(32, terms.bits(low).into(), true, false);
                let upper =
                    self.exact(terms, high, false).widened(bits, false).infix("<<", Level::Shift, &amount);
                let whole = upper.infix("|", Level::BitOr, &self.exact(terms, low, false));
                if whole.ty.bits > bits && upper.ty.bits > bits {
                    whole.reading(false)
                } else {
                    wrapped(whole, bits)
                }
            }
            Node::Ite(c, a, b) => {
                let signed = [a, b].iter().all(|&arm| self.integer(terms, arm).reads[1]);
                let [a, b] = self.exact_pair(terms, a, b, signed);
                self.condition(terms, c, true).choice(&a, &b).reading(signed)
            }
            Node::Float(..) | Node::FloatConvert(..) => unreachable!("`float_number` prints these"),
        }
    }

    fn arithmetic(&mut self, terms: &Terms, op: BinaryOp, a: Term, b: Term) -> Expr {
        let bits = terms.bits(a);
        if op == Sub && terms.as_constant(a) == Some(0) {
            return wrapped(self.integer(terms, b).widened(bits, true).prefixed("-"), bits);
        }
        let left = self.integer(terms, a);
        let (op, right) = match terms.as_constant(b) {
            Some(k) if op == Add && to_signed(bits, k) < 0 => {
                (Sub, Expr::literal(bits, k.wrapping_neg() & mask(bits), false, false))
            }
            Some(k) => (op, Expr::literal(bits, k, left.ty.signed || to_signed(bits, k) > -0x1_0000, false)),
            None => (op, self.integer(terms, b)),
        };
        let left = if right.ty.bits < bits { left.widened(bits, true) } else { left };
        let (symbol, level) = match op {
            Add => ("+", Level::Sum),
            Sub => ("-", Level::Sum),
            _ => ("*", Level::Product),
        };
        wrapped(left.infix(symbol, level, &right), bits)
    }

    fn division(&mut self, terms: &Terms, op: BinaryOp, a: Term, b: Term) -> Expr {
        let signed = matches!(op, SDiv | SRem);
        let [left, right] = self.exact_pair(terms, a, b, signed);
        // Only the least number divided by -1 leaves its type.
        let may_grow = signed && terms.domain(b).contains(mask(terms.bits(b)));
        let left =
            if may_grow && right.ty.bits < terms.bits(a) { left.widened(terms.bits(a), true) } else { left };
        let result = left.infix(if matches!(op, UDiv | SDiv) { "/" } else { "%" }, Level::Product, &right);
        if may_grow && op == SDiv { wrapped(result, terms.bits(a)) } else { result.reading(signed) }
    }

    fn bitwise(&mut self, terms: &Terms, op: BinaryOp, a: Term, b: Term) -> Expr {
        let bits = terms.bits(a);
        let left = self.integer(terms, a);
        let right = match terms.as_constant(b) {
            Some(k) if bits >= 32 && (-0x1_0000..0).contains(&to_signed(bits, k)) => {
                Expr::literal(bits, !k & mask(bits), false, true).prefixed("~").reading(true)
            }
            Some(k) => Expr::literal(bits, k, false, true),
            None => self.integer(terms, b),
        };
        let (symbol, level) = match op {
            And => ("&", Level::BitAnd),
            Or => ("|", Level::BitOr),
            _ => ("^", Level::BitXor),
        };
        let ty = left.ty.common(right.ty);
        let is_unsigned =
            if op == And { left.reads[0] || right.reads[0] } else { left.reads[0] && right.reads[0] };
        let reads = [is_unsigned, left.reads[1] && right.reads[1] && ty.signed];
        if reads != [false; 2] {
            return Expr { reads, ..left.infix(symbol, level, &right) };
        }
        let left = if ty.bits < bits { left.widened(bits, true) } else { left };
        wrapped(left.infix(symbol, level, &right), bits)
    }

    fn shift(&mut self, terms: &Terms, op: BinaryOp, a: Term, b: Term) -> Expr {
        let bits = terms.bits(a);
        let amount = self.integer(terms, b);
        let amount = if amount.reads == [false; 2] { amount.cast(bits, false) } else { amount };
        if op == Shl {
            return wrapped(
                self.integer(terms, a).widened(bits, false).infix("<<", Level::Shift, &amount),
                bits,
            );
        }
        let left = self.exact(terms, a, op == AShr);
        let is_short = terms.unsigned_range(b).1 < left.ty.bits.into();
        let left = if is_short { left } else { left.widened(bits, op == AShr) };
        left.infix(">>", Level::Shift, &amount).reading(op == AShr)
    }

    fn extract(&mut self, terms: &Terms, of: Term, low: u32, bits: u32) -> Expr {
        let whole = self.integer(terms, of);
        if low > 0 {
            let amount = Expr::literal(32, low.into(), true, false);
            return whole.widened(low + bits, true).infix(">>", Level::Shift, &amount);
        }
        let reads = [false, true]
            .map(|signed| whole.reads[usize::from(signed)] && terms.domain(of).fits(bits, signed));
        Expr { reads, ..whole }
    }
}

/// The result of an operator that wraps in its own type, which is at least `bits` wide.
fn wrapped(expr: Expr, bits: u32) -> Expr {
    let signed = expr.ty.signed;
    if expr.ty.bits == bits { expr.reading(signed) } else { expr }
}

/// How tightly a name such as `*p`, `s->n` or `p == NULL` binds.
fn name_level(name: &str) -> Level {
    let inside = name.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    match name {
        _ if inside.is_some_and(|it| !it.contains(['(', ')'])) => Level::Atom,
        _ if name.contains("&&") || name.contains("||") || name.contains('?') => Level::Choice,
        _ if name.contains(' ') => Level::Equality,
        _ if name.starts_with(['*', '!', '(']) => Level::Unary,
        _ => Level::Atom,
    }
}

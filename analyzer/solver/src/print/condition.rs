//! Truth values as conditions, with negation pushed inward.

use super::expr::{Expr, Level, Type, type_name};
use super::{Notation, Printer};
use crate::BinaryOp::{self, *};
use crate::{Node, Term, Terms, Var, to_signed};

/// A larger combination of conditions is shown as `…`, which also bounds the recursion.
const MAX_TREE_SIZE: u32 = 240;

impl Printer {
    /// An expression that is 1 when `t` is `holds`, and 0 otherwise.
    pub(super) fn condition(&mut self, terms: &Terms, t: Term, holds: bool) -> Expr {
        let (atom, is_positive) = terms.literal(t);
        let holds = holds == is_positive;
        if let Some(known) = self.conditions.get(&(atom, holds)) {
            return known.clone();
        }
        let expr = self.atom(terms, atom, holds);
        let expr = Expr { ty: Type::INT, ..expr }.reading(false);
        self.conditions.insert((atom, holds), expr.clone());
        expr
    }

    /// `t == value` or `t != value`.
    pub(super) fn equality(&mut self, terms: &Terms, t: Term, value: u128, holds: bool) -> Expr {
        if let Node::Variable(var) = terms.node(t)
            && matches!(self.declared.get(&var), Some((_, Notation::Truth)))
            && value <= 1
        {
            return self.flag(terms, var, holds == (value == 1));
        }
        if let Some(equality) = self.wide_equality(terms, t, value, holds) {
            return equality;
        }
        let is_mask = matches!(terms.node(t), Node::Binary(And | Or | Xor, ..));
        let reads = self.integer(terms, t).reads;
        let signed = reads[1] && !(is_mask && reads[0]);
        let left = self.exact(terms, t, signed);
        let is_negative = signed && to_signed(terms.bits(t), value) < 0;
        let right = self.named_constant(terms, t, value, signed, true);
        let right =
            right.unwrap_or_else(|| Expr::literal(terms.bits(t), value, signed, is_mask && !is_negative));
        left.infix(if holds { "==" } else { "!=" }, Level::Equality, &right)
    }

    fn atom(&mut self, terms: &Terms, t: Term, holds: bool) -> Expr {
        let node = terms.node(t);
        if terms.tree_size(t) > MAX_TREE_SIZE && node.operands().any(|operand| terms.bits(operand) == 1) {
            return Expr::elided(1);
        }
        match node {
            Node::Constant(value) => Expr::truth(if (value == 1) == holds { "1" } else { "0" }, Level::Atom),
            Node::Variable(var) => self.flag(terms, var, holds),
            Node::Binary(op @ (And | Or), a, b) => {
                let (symbol, level) =
                    if (op == And) == holds { ("&&", Level::And) } else { ("||", Level::Or) };
                self.condition(terms, a, holds).infix(symbol, level, &self.condition(terms, b, holds))
            }
            Node::Binary(Xor, a, b) => self.comparison(terms, Eq, a, b, !holds),
            Node::Binary(op @ (Eq | ULt | SLt), a, b) => self.comparison(terms, op, a, b, holds),
            Node::Binary(op, a, b) if op.is_predicate() => self.overflow(terms, op, a, b, holds),
            Node::Float(op, a, b) => self.float_comparison(terms, op, a, b, holds),
            Node::Ite(c, a, b) => {
                let [a, b] = [a, b].map(|arm| self.condition(terms, arm, holds));
                self.condition(terms, c, true).choice(&a, &b)
            }
            _ => {
                let (bit, zero) = (self.number(terms, t).cast(1, false), Expr::literal(32, 0, true, false));
                bit.infix(if holds { "!=" } else { "==" }, Level::Equality, &zero)
            }
        }
    }

    fn flag(&self, terms: &Terms, var: Var, holds: bool) -> Expr {
        let name = self.variable(terms, var);
        if holds {
            return if name.reads[0] { name } else { name.prefixed("!!") };
        }
        let mut opposites = [(" == ", " != "), (" != ", " == ")].into_iter();
        match opposites.find(|(symbol, _)| name.text.contains(symbol)) {
            Some((symbol, opposite)) if name.level == Level::Equality => {
                Expr::truth(name.text.replacen(symbol, opposite, 1), Level::Equality)
            }
            _ => name.prefixed("!"),
        }
    }

    pub(super) fn comparison(&mut self, terms: &Terms, op: BinaryOp, a: Term, b: Term, holds: bool) -> Expr {
        let is_mirrored = belongs_right(terms, a, b);
        let (a, b) = if is_mirrored { (b, a) } else { (a, b) };
        if let (Eq, Some(value)) = (op, terms.as_constant(b)) {
            return self.equality(terms, a, value, holds);
        }
        let is_signed = |this: &mut Self| [a, b].iter().all(|&t| this.integer(terms, t).reads[1]);
        let signed = op == SLt || (op == Eq && is_signed(self));
        let [left, right] = self.exact_pair(terms, a, b, signed);
        let named =
            terms.as_constant(b).and_then(|value| self.named_constant(terms, a, value, signed, false));
        let (symbol, level) = match (op, holds, is_mirrored) {
            (Eq, true, _) => ("==", Level::Equality),
            (Eq, false, _) => ("!=", Level::Equality),
            (_, true, false) => ("<", Level::Order),
            (_, true, true) => (">", Level::Order),
            (_, false, false) => (">=", Level::Order),
            (_, false, true) => ("<=", Level::Order),
        };
        left.infix(symbol, level, &named.unwrap_or(right))
    }

    fn overflow(&mut self, terms: &Terms, op: BinaryOp, a: Term, b: Term, holds: bool) -> Expr {
        let name = match op {
            SAddOverflows => "add",
            SSubOverflows => "sub",
            _ => "mul",
        };
        let ty = type_name(terms.bits(a), true);
        let [a, b] = [a, b].map(|t| self.exact(terms, t, true).text);
        let call = Expr::truth(format!("__builtin_{name}_overflow({a}, {b}, &({ty}){{0}})"), Level::Atom);
        if holds { call } else { call.prefixed("!") }
    }

    /// The character or enumerator for a `value` that `subject` is compared with.
    fn named_constant(
        &self,
        terms: &Terms,
        subject: Term,
        value: u128,
        signed: bool,
        is_equality: bool,
    ) -> Option<Expr> {
        let Node::Variable(var) = terms.node(subject) else { return None };
        let number = if signed { to_signed(terms.bits(subject), value) } else { value.try_into().ok()? };
        let text = match &self.declared.get(&var)?.1 {
            Notation::Enum { names, .. } => names.iter().find(|name| name.1 == number)?.0.to_string(),
            Notation::Char { .. } => match u8::try_from(number).ok()? {
                0 if is_equality => r"'\0'".to_owned(),
                b'"' => "'\"'".to_owned(),
                c @ (b'\t' | b'\n' | b'\r' | b' '..=b'~') => format!("'{}'", c.escape_ascii()),
                _ => return None,
            },
            _ => return None,
        };
        Some(Expr::new(text, Level::Atom, Type::INT))
    }
}

/// Constants and later variables stand on the right of a comparison.
pub(super) fn belongs_right(terms: &Terms, t: Term, other: Term) -> bool {
    let rank = |t| terms.variables(t).first().map_or(usize::MAX, |var| var.index());
    rank(t) > rank(other)
}

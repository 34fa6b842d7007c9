//! Terms as floating-point expressions.

use pathlens_real::Real;

use super::Printer;
use super::expr::{Expr, Level, Type, type_name};
use crate::{BinaryOp, FloatConversion, FloatOp, Node, Term, Terms, mask};

impl Printer {
    /// `t`, if it takes or gives a floating-point number.
    pub(super) fn float_number(&mut self, terms: &Terms, t: Term) -> Option<Expr> {
        let bits = terms.bits(t);
        let (_, suffix) = float_name(bits);
        let call =
            |name, x: Expr| Expr::new(format!("{name}{suffix}({})", x.text), Level::Atom, Type::float(bits));
        let to_float =
            |x: Expr| Expr { ty: Type::float(bits), ..x.prefixed(&format!("({})", float_name(bits).0)) };
        Some(match terms.node(t) {
            Node::Float(op, a, b) => self.float_infix(terms, op, a, b),
            Node::FloatConvert(how, a) => match how {
                FloatConversion::FromSigned => to_float(self.exact(terms, a, true)),
                FloatConversion::FromUnsigned => to_float(self.exact(terms, a, false)),
                FloatConversion::Resize => to_float(self.float(terms, a)),
                FloatConversion::Sqrt => call("sqrt", self.float(terms, a)),
                FloatConversion::ToSigned | FloatConversion::ToUnsigned => self
                    .float(terms, a)
                    .cast(bits.next_power_of_two().max(8), how == FloatConversion::ToSigned),
            },
            Node::Binary(op @ (BinaryOp::Xor | BinaryOp::And), a, b) if self.value(terms, a).ty.is_float => {
                match (op, terms.as_constant(b)?) {
                    (BinaryOp::Xor, k) if k == 1 << (bits - 1) => self.float(terms, a).prefixed("-"),
                    (BinaryOp::And, k) if k == mask(bits - 1) => call("fabs", self.float(terms, a)),
                    _ => return None,
                }
            }
            Node::Ite(c, a, b) if self.value(terms, a).ty.is_float || self.value(terms, b).ty.is_float => {
                self.condition(terms, c, true).choice(&self.float(terms, a), &self.float(terms, b))
            }
            _ => return None,
        })
    }

    pub(super) fn float_comparison(
        &mut self,
        terms: &Terms,
        op: FloatOp,
        a: Term,
        b: Term,
        holds: bool,
    ) -> Expr {
        let is_mirrored = super::condition::belongs_right(terms, a, b);
        let (symbol, level) = match op {
            FloatOp::Eq => (if holds { "==" } else { "!=" }, Level::Equality),
            FloatOp::Lt => (if is_mirrored { ">" } else { "<" }, Level::Order),
            _ => (if is_mirrored { ">=" } else { "<=" }, Level::Order),
        };
        let (a, b) = if is_mirrored { (b, a) } else { (a, b) };
        let compared = self.float(terms, a).infix(symbol, level, &self.float(terms, b));
        // With a NaN, `!(a < b)` is not `a >= b`.
        let whole = if holds || op == FloatOp::Eq { compared } else { compared.prefixed("!") };
        Expr::truth(whole.text, whole.level)
    }

    /// Whether a `long double` has these bits. No integer type of C has its width, to say so with.
    pub(super) fn wide_equality(&mut self, terms: &Terms, t: Term, bits: u128, holds: bool) -> Option<Expr> {
        let left = Some(self.value(terms, t)).filter(|it| it.ty.is_float && it.ty.bits > 64)?;
        let value = Real::new(left.ty.bits, bits);
        let call = |name, holds: bool| {
            let call = Expr::truth(format!("{name}({})", left.text), Level::Atom);
            if holds { call } else { call.prefixed("!") }
        };
        let equality = left.infix(if holds { "==" } else { "!=" }, Level::Equality, &literal(value));
        let (symbol, level) = if holds { ("&&", Level::And) } else { ("||", Level::Or) };
        let whole = match value.is_nan() {
            true => call("isnan", holds),
            false if value.is_zero() => {
                equality.infix(symbol, level, &call("signbit", holds == value.is_negative()))
            }
            false => equality,
        };
        Some(Expr::truth(whole.text, whole.level))
    }

    fn float_infix(&mut self, terms: &Terms, op: FloatOp, a: Term, b: Term) -> Expr {
        let (symbol, level) = match op {
            FloatOp::Add => ("+", Level::Sum),
            FloatOp::Sub => ("-", Level::Sum),
            FloatOp::Mul => ("*", Level::Product),
            _ => ("/", Level::Product),
        };
        self.float(terms, a).infix(symbol, level, &self.float(terms, b))
    }

    /// The floating-point number whose bits are `t`.
    fn float(&mut self, terms: &Terms, t: Term) -> Expr {
        let bits = terms.bits(t);
        if let Some(value) = terms.as_constant(t) {
            return literal(Real::new(bits, value));
        }
        let expr = self.value(terms, t);
        if expr.ty.is_float { expr } else { expr.reinterpreted(bits) }
    }
}

impl Expr {
    /// The bits of a floating-point number as an integer, or the other way round.
    pub(super) fn reinterpreted(&self, bits: u32) -> Self {
        let (from, to) = if self.ty.is_float { ('f', 'u') } else { ('u', 'f') };
        let ty = if self.ty.is_float { Type::integer(bits, false) } else { Type::float(bits) };
        if &*self.text == "…" {
            return Self { ty, ..self.clone() };
        }
        let members = format!("{} f; {} u;", float_name(bits).0, type_name(bits, false));
        let text = format!("(union {{ {members} }}){{.{from} = {}}}.{to}", self.text);
        Self::new(text, Level::Atom, ty).reading(false)
    }
}

/// The type of a width, and the suffix of its functions.
fn float_name(bits: u32) -> (&'static str, &'static str) {
    match bits {
        32 => ("float", "f"),
        64 => ("double", ""),
        _ => ("long double", "l"),
    }
}

fn literal(value: Real) -> Expr {
    let (bits, name) = (value.width(), if value.is_nan() { "NAN" } else { "INFINITY" });
    let text = match value.is_finite() {
        true => value.abs().literal(),
        false if bits == 32 => name.to_owned(),
        false => format!("({}){name}", float_name(bits).0),
    };
    let magnitude = Expr::new(text, Level::Unary, Type::float(bits));
    if value.is_negative() { magnitude.prefixed("-") } else { magnitude }
}

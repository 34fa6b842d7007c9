//! What can be said in linear terms of things that are not linear: products, and the order of floats.

use super::system::Form;
use super::translate::{Meaning, Translator, outside};
use crate::term::encode_float;
use crate::{BinaryOp, FloatOp, Node, mask, to_signed};

/// A product is cut off here, which is far enough out to tell whether it overflows.
const MAX_PRODUCT: i128 = 1 << 66;

impl Translator<'_> {
    /// An unknown for the signed product of two steps, tied to its factors and to quotients by them.
    pub(super) fn product(&mut self, a: usize, b: usize) -> Option<Form> {
        let meaning = Meaning::Product(a.min(b), a.max(b));
        if let Some(known) = self.known(meaning) {
            return Some(known);
        }
        let (x, y, bits) = (self.exact(a, true)?, self.exact(b, true)?, self.steps[a].bits);
        let times = |p: i128, q: i128| (p * q).clamp(-MAX_PRODUCT, MAX_PRODUCT);
        let (p, q) = (self.query.domains[a].signed, self.query.domains[b].signed);
        let corners = [times(p.0, q.0), times(p.0, q.1), times(p.1, q.0), times(p.1, q.1)];
        let range = (corners.into_iter().min()?, corners.into_iter().max()?);
        let hint = times(to_signed(bits, self.values[a]), to_signed(bits, self.values[b]));
        let product = self.declare(meaning, range, hint)?;
        for (factor, other, place) in [(x, y, b), (y, x, a)] {
            self.problem.choices.push(vec![factor.plus(1), other, factor.combine(1, &product, -1)?]);
            self.relate_quotients(product, factor, place);
        }
        Some(product)
    }

    /// The product, if an overflow check introduced it and it is known not to be cut off.
    pub(super) fn known_product(&self, a: usize, b: usize) -> Option<Form> {
        let product = self.known(Meaning::Product(a.min(b), a.max(b)))?;
        let (least, most) = self.problem.system.range(&product);
        (-MAX_PRODUCT < least && most < MAX_PRODUCT).then_some(product)
    }

    /// C's guard against overflow: for `n >= 0` and `d > 0`, `x <= n / d` exactly when `x * d <= n`.
    fn relate_quotients(&mut self, product: Form, x: Form, d: usize) -> Option<()> {
        for (place, step) in self.steps.iter().enumerate() {
            let is_quotient = matches!(step.node, Node::Binary(BinaryOp::SDiv | BinaryOp::UDiv, ..));
            let (n, domains) = (step.operand(0), &self.query.domains);
            if is_quotient && step.operand(1) == d && domains[n].is_nonnegative() && domains[d].signed.0 > 0 {
                let excess = x.combine(1, &self.exact(place, true)?, -1)?;
                let surplus = product.combine(1, &self.exact(n, true)?, -1)?;
                self.problem.choices.push(vec![excess.negated().plus(1), surplus]);
                self.problem.choices.push(vec![excess, surplus.negated().plus(1)]);
            }
        }
        Some(())
    }

    /// Requires that a comparison of floats is `holds`.
    pub(super) fn require_float(&mut self, op: FloatOp, a: usize, b: usize, holds: bool) -> Option<()> {
        let (x, y) = (self.float_rank(a)?, self.float_rank(b)?);
        let (difference, is_number) = (x.combine(1, &y, -1)?, y.plus(1 - nan_rank(self.steps[a].bits)));
        let mut failures = match op {
            FloatOp::Eq => outside(difference, (0, 0)),
            FloatOp::Lt => vec![difference.negated()],
            _ => vec![difference.negated().plus(1)],
        };
        // NaN ranks highest, so one on the left already fails the comparison.
        failures.push(is_number.negated().plus(1));
        self.require_rows(failures, !holds);
        Some(())
    }

    fn float_rank(&mut self, place: usize) -> Option<Form> {
        let bits = self.steps[place].bits;
        let (present, nan) = (rank(bits, self.values[place]), nan_rank(bits));
        if let Node::Constant(_) = self.steps[place].node {
            return Some(Form::constant(present));
        }
        self.known(Meaning::Rank(place))
            .or_else(|| self.declare(Meaning::Rank(place), (1 - nan, nan), present))
    }
}

/// The bits of the float with this rank.
pub(super) fn from_rank(bits: u32, rank: i128) -> u128 {
    rank.unsigned_abs() | u128::from(rank < 0) << (bits - 1)
}

/// Numbers the floats in order. Both zeros are 0, and every NaN comes just after infinity.
fn rank(bits: u32, value: u128) -> i128 {
    let magnitude = (value & mask(bits - 1)) as i128;
    if magnitude >= nan_rank(bits) {
        nan_rank(bits)
    } else if to_signed(bits, value) < 0 {
        -magnitude
    } else {
        magnitude
    }
}

fn nan_rank(bits: u32) -> i128 {
    encode_float(bits, f64::INFINITY) as i128 + 1
}

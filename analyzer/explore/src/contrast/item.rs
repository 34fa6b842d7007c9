//! When one scalar of an outcome is the same in both versions.

use pathlens_ir::Scalar;
use pathlens_solver::BinaryOp;

use crate::machine::Machine;
use crate::value::{Bits, Calculator, OFFSET_BITS, mask};

const WIDEST: u32 = 128;

/// A scalar of an outcome, in the later version's names and terms.
#[derive(Clone)]
pub(super) enum Item {
    Unset,
    Number(Bits, Scalar),
    Pointer { object: String, offset: Bits, null: Bits },
}

impl Machine<'_> {
    /// The condition for that, or else what keeps them from being compared. Setting what used to be left
    /// unset is no difference.
    pub(super) fn are_same(&mut self, old: Item, new: Item) -> Result<Bits, &'static str> {
        match (old, new) {
            (Item::Unset, _) => Ok(Bits::TRUE),
            (_, Item::Unset) => Ok(Bits::FALSE),
            (Item::Number(old, from), Item::Number(new, to)) => {
                self.are_same_number((old, from), (new, to)).ok_or("has another type")
            }
            (Item::Pointer { null, .. }, Item::Number(bits, ty))
            | (Item::Number(bits, ty), Item::Pointer { null, .. }) => {
                if ty != Scalar::Pointer && matches!(bits, Bits::Term(_)) {
                    return Err("depends on an address");
                }
                let is_zero = self.terms.equals(self.width(ty), bits, 0);
                Ok(self.terms.both(null, is_zero))
            }
            (
                Item::Pointer { object, offset, null },
                Item::Pointer { object: other, offset: later, null: other_null },
            ) => {
                let is_same_place = if object == other {
                    self.terms.apply(BinaryOp::Eq, OFFSET_BITS, offset, later)
                } else {
                    Bits::FALSE
                };
                let are_alike = self.terms.apply(BinaryOp::Eq, 1, null, other_null);
                let is_same = self.terms.either(null, is_same_place);
                Ok(self.terms.both(are_alike, is_same))
            }
        }
    }

    /// By value, with all NaNs alike. `None` if the types cannot be compared.
    fn are_same_number(&mut self, (old, from): (Bits, Scalar), (new, to): (Bits, Scalar)) -> Option<Bits> {
        let (old_width, new_width) = (self.width(from), self.width(to));
        match (from, to) {
            (Scalar::Float { bits }, Scalar::Float { .. }) if from == to => {
                let infinity = mask(bits - 1) & !mask(if bits == 32 { 23 } else { 52 });
                let [old_is_nan, new_is_nan] = [old, new].map(|value| {
                    let magnitude = self.terms.slice(value, bits, 0, bits - 1);
                    self.terms.apply(BinaryOp::ULt, bits - 1, Bits::Known(infinity as u64), magnitude)
                });
                let (is_equal, are_nan) =
                    (self.terms.apply(BinaryOp::Eq, bits, old, new), self.terms.both(old_is_nan, new_is_nan));
                Some(self.terms.either(is_equal, are_nan))
            }
            (Scalar::Float { .. }, _) | (_, Scalar::Float { .. }) => None,
            _ if old_width == new_width => Some(self.terms.apply(BinaryOp::Eq, old_width, old, new)),
            _ => {
                let old = self.terms.cast(old, old_width, WIDEST, from.is_signed());
                let new = self.terms.cast(new, new_width, WIDEST, to.is_signed());
                Some(self.terms.apply(BinaryOp::Eq, WIDEST, old, new))
            }
        }
    }
}

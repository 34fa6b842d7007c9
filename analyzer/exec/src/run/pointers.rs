//! Pointer arithmetic and comparison.

use pathlens_ir::{CompareOp, Scalar};
use pathlens_solver::BinaryOp;

use crate::machine::{Flow, Halt, Machine};
use crate::memory::inputs::sentinels::equals_address;
use crate::state::State;
use crate::test::FROM_NULL;
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Value};

const OFFSET: Scalar = Scalar::Int { bits: OFFSET_BITS, signed: true };
/// No object has more elements than an index of this width counts, so a larger one is already undefined.
const INDEX_BITS: u32 = 44;
const MOST_OFFSETS_FROM_NULL: usize = 16;

impl<'p> Machine<'p> {
    /// Whether the path has shown that, or else the input that is being replayed has it so.
    pub(crate) fn is_plainly_null(&mut self, state: &mut State<'p>, object: ObjectId) -> bool {
        let null = self.is_null(state, object);
        self.follow(state, null) == Bits::TRUE
    }

    pub fn offset(
        &mut self,
        state: &mut State<'p>,
        base: Value,
        (index, ty): (Bits, Scalar),
        scale: i64,
    ) -> Flow<Value> {
        // An unsigned index as wide as a pointer wraps, so `p + (size_t)-1` is `p - 1`.
        let is_signed = ty.is_signed() || self.width(ty) >= self.pointer_width;
        let index = self.terms.cast(index, self.width(ty), OFFSET_BITS, is_signed);
        let mut index = self.simplify(state, index);
        if let (Bits::Term(term), true) = (index, scale.unsigned_abs() > 1) {
            index = self.saturate(state, term);
        }
        let bytes = self.terms.on_offsets(BinaryOp::Mul, index, Bits::offset(scale));
        Ok(match base {
            Value::Pointer(pointer) => {
                if bytes != Bits::Known(0) && self.is_plainly_null(state, pointer.object) {
                    state.note_caveat(FROM_NULL);
                }
                self.terms.advance(pointer, bytes).into()
            }
            // A member of what null points to is still null's fault, wherever it lies.
            Value::ZERO if matches!(bytes, Bits::Term(_)) => base,
            Value::Bits(address) => {
                let bytes = self.terms.cast(bytes, OFFSET_BITS, self.pointer_width, true);
                let moved = self.terms.apply(BinaryOp::Add, self.pointer_width, address, bytes);
                if let (Bits::Known(from), Bits::Known(to @ 1..)) = (address, moved)
                    && (from == 0 || state.world.offsets_from_null.contains(&from))
                {
                    let known = &mut state.world_mut().offsets_from_null;
                    known.insert(0, to);
                    known.truncate(MOST_OFFSETS_FROM_NULL);
                }
                moved.into()
            }
            Value::Unset => Value::Unset,
        })
    }

    /// An index that cannot wrap when scaled, and so land inside its object by chance.
    fn saturate(&mut self, state: &State<'p>, index: pathlens_solver::Term) -> Bits {
        let (low, high) = state.constraints.signed_range(&self.terms, index);
        let (index, limit) = (Bits::Term(index), 1 << (INDEX_BITS - 1));
        if low >= -limit && high < limit {
            return index;
        }
        let narrow = self.terms.cast(index, OFFSET_BITS, INDEX_BITS, false);
        let narrow = self.terms.cast(narrow, INDEX_BITS, OFFSET_BITS, true);
        let fits = self.terms.on_offsets(BinaryOp::Eq, narrow, index);
        self.terms.choose(fits, OFFSET_BITS, narrow, Bits::offset(limit as i64))
    }

    pub fn distance(&mut self, state: &mut State<'p>, left: Value, right: Value, scale: u64) -> Flow<Bits> {
        let (right, left) = self.positions(state, right, left)?;
        let bytes = self.terms.on_offsets(BinaryOp::Sub, left, right);
        Ok(self.terms.on_offsets(BinaryOp::SDiv, bytes, Bits::Known(scale.max(1))))
    }

    /// Compares numbers or pointers.
    #[inline]
    pub(crate) fn compare_values(
        &mut self,
        state: &mut State<'p>,
        op: CompareOp,
        ty: Scalar,
        left: Value,
        right: Value,
    ) -> Flow<Bits> {
        if let (Value::Bits(left), Value::Bits(right)) = (left, right) {
            return match ty {
                Scalar::Float { bits } => self.float_compare(state, op, bits, left, right),
                _ => Ok(self.compare(op, ty, left, right)),
            };
        }
        match op {
            CompareOp::Eq => self.pointers_equal(state, left, right),
            CompareOp::Ne => self.pointers_equal(state, left, right).map(|equal| self.terms.negate(equal)),
            CompareOp::Lt | CompareOp::Le => {
                self.positions(state, left, right).map(|(left, right)| self.compare(op, OFFSET, left, right))
            }
            CompareOp::Gt | CompareOp::Ge => {
                self.positions(state, right, left).map(|(right, left)| self.compare(op, OFFSET, left, right))
            }
        }
    }

    pub(crate) fn pointers_equal(&mut self, state: &mut State<'p>, left: Value, right: Value) -> Flow<Bits> {
        let mut is_unmoved = Bits::TRUE;
        // An input that is tested for null may be null under its own name, even if it has since become another.
        for (pointer, other) in [(left, right), (right, left)] {
            if let (Value::Pointer(pointer), Value::ZERO) = (pointer, other) {
                // The address of a later member is not null, even in what null points to.
                is_unmoved = self.terms.equals(OFFSET_BITS, pointer.offset, 0);
                if is_unmoved == Bits::FALSE {
                    return Ok(Bits::FALSE);
                }
                self.test_null(state, pointer.object);
            }
        }
        match (self.resolve(state, left), self.resolve(state, right)) {
            (Value::Pointer(left), Value::Pointer(right)) if left.object == right.object => {
                Ok(self.terms.on_offsets(BinaryOp::Eq, left.offset, right.offset))
            }
            (Value::Pointer(left), Value::Pointer(right)) => self.are_equal(state, left, right),
            (Value::Pointer(pointer), Value::ZERO) | (Value::ZERO, Value::Pointer(pointer)) => {
                let is_null = self.test_null(state, pointer.object);
                Ok(self.terms.both(is_null, is_unmoved))
            }
            (Value::Pointer(pointer), Value::Bits(Bits::Known(address)))
            | (Value::Bits(Bits::Known(address)), Value::Pointer(pointer)) => {
                equals_address(self, state, pointer, address).map(|is_equal| Bits::Known(is_equal.into()))
            }
            (left, right) => {
                let (left, right) = self.addresses(state, left, right)?;
                Ok(self.terms.on_offsets(BinaryOp::Eq, left, right))
            }
        }
    }

    /// Two offsets that are ordered as the pointers are.
    fn positions(&mut self, state: &mut State<'p>, low: Value, high: Value) -> Flow<(Bits, Bits)> {
        let (low, high) = (self.resolve(state, low), self.resolve(state, high));
        if let (Value::Pointer(low), Value::Pointer(high)) = (low, high) {
            if low.object == high.object {
                // `a + n` wraps only for a length that no object has.
                if let Some(shared) = self.inputs.pointee(low.object) {
                    self.assume(state, shared.is_length_possible)?;
                }
                return Ok((low.offset, high.offset));
            }
            if let Some(offsets) = self.share_object(state, low, high)? {
                return Ok(offsets);
            }
        }
        self.addresses(state, low, high)
    }

    fn addresses(&mut self, state: &State<'p>, left: Value, right: Value) -> Flow<(Bits, Bits)> {
        let [left, right] = [left, right].map(|value| {
            let address = self.as_bits(state, value)?;
            Some(self.terms.cast(address, self.pointer_width, OFFSET_BITS, false))
        });
        left.zip(right).ok_or(Halt::Impossible)
    }
}

//! Pointers as numbers. No object has a fixed address, so an address is a variable, and what depends on
//! one is not promised to repeat in a compiled run.

use pathlens_solver::{BinaryOp, Term};

use crate::inputs::Provenance;
use crate::machine::Machine;
use crate::memory::inputs::casts::object_at;
use crate::memory::inputs::sentinels::as_sentinel;
use crate::state::{State, Storage};
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{Label, Route};

impl<'p> Machine<'p> {
    /// `None` if it is unset.
    #[inline]
    pub(crate) fn as_bits(&mut self, state: &State<'p>, value: Value) -> Option<Bits> {
        match value {
            Value::Unset => None,
            Value::Bits(bits) => Some(bits),
            Value::Pointer(pointer) => Some(self.address(state, pointer)),
        }
    }

    /// The pointer that a number was computed from, if it is exactly one.
    pub(crate) fn recover(&mut self, state: &State<'p>, address: Term) -> Option<Pointer> {
        let objects: Vec<_> = (self.terms.variables(address).iter())
            .filter_map(|var| match self.inputs.provenance(*var) {
                Provenance::Address(object) => Some(object),
                _ => object_at(state, *var),
            })
            .collect();
        let (&[object], true) = (&objects[..], self.terms.bits(address) == self.pointer_width) else {
            return None;
        };
        let base = self.address(state, Pointer::to(object));
        let address = self.simplify(state, Bits::Term(address));
        let offset = self.terms.apply(BinaryOp::Sub, self.pointer_width, address, base);
        Some(Pointer { object, offset: self.terms.cast(offset, self.pointer_width, OFFSET_BITS, true) })
    }

    /// A pointer with its alias followed. A number that was computed from a pointer becomes one again.
    pub fn resolve(&mut self, state: &State<'p>, value: Value) -> Value {
        let pointer = match value {
            Value::Pointer(pointer) => Some(pointer),
            Value::Bits(Bits::Term(term)) => self.recover(state, term),
            _ => None,
        };
        let Some(pointer) = pointer.map(|pointer| self.unalias(state, pointer)) else { return value };
        as_sentinel(self, state, pointer).map_or(pointer.into(), Value::Bits)
    }

    pub(crate) fn unalias(&mut self, state: &State, mut pointer: Pointer) -> Pointer {
        while let Some((_, target)) = state.memory.aliases.iter().find(|(loose, _)| *loose == pointer.object)
        {
            pointer = self.terms.advance(*target, pointer.offset);
        }
        pointer
    }

    /// Whether the pointer input that leads to an object is null, as far as the path shows.
    pub fn is_null(&mut self, state: &State<'p>, object: ObjectId) -> Bits {
        let null = state.memory.get(object).map(|block| block.null);
        let null = null.or_else(|| Some(self.inputs.object(object)?.null)).unwrap_or(Bits::FALSE);
        self.simplify(state, null)
    }

    fn address(&mut self, state: &State<'p>, pointer: Pointer) -> Bits {
        let Pointer { object, offset } = self.unalias(state, pointer);
        if let Some(address) = as_sentinel(self, state, Pointer { object, offset }) {
            return address;
        }
        let width = self.pointer_width;
        if let Some(cast) = state.memory.casts.iter().find(|cast| cast.object == Some(object)) {
            let (base, offset) =
                (self.terms.term_of(cast.var), self.terms.cast(offset, OFFSET_BITS, width, true));
            return self.terms.apply(BinaryOp::Add, width, Bits::Term(base), offset);
        }
        let (label, element) = match (self.inputs.object(object), state.memory.get(object), object) {
            (Some(shared), ..) => {
                let name = format!("(uintptr_t){}", shared.pointer_name());
                (Label { input: shared.input.then(Route::Address), name }, Some(shared.element))
            }
            (None, block, ObjectId::Made(number) | ObjectId::Shared(number)) => {
                let declared =
                    block.filter(|block| block.storage == Storage::Stack).and_then(|block| block.element);
                (Label::outside(&format!("address#{number}")), declared)
            }
        };
        let align = match element {
            Some(element) => self.program.types(element).layout(element.id).map_or(1, |layout| layout.align),
            None => u64::from(width) / 4,
        };
        // The top bits are 01, so that an address is never null and adding an offset never wraps.
        let low_zeros = align.trailing_zeros().min(width / 4);
        let middle = self.plain_variable(&label, width - 2 - low_zeros, false, Provenance::Address(object));
        let base = self.terms.join(middle, width - 2 - low_zeros, Bits::Known(0), low_zeros);
        let base = self.terms.join(Bits::Known(1), 2, base, width - 2);
        let null = self.is_null(state, object);
        let base = self.terms.choose(null, width, Bits::Known(0), base);
        let offset = self.terms.cast(offset, OFFSET_BITS, width, true);
        self.terms.apply(BinaryOp::Add, width, base, offset)
    }
}

/// How many of an address's lowest bits lie below its variable, which has this width.
pub(crate) fn known_zeros(vm: &Machine, width: u32) -> u32 {
    vm.pointer_width - 2 - width
}

pub(crate) fn is_nonnull<'p>(vm: &mut Machine<'p>, state: &State<'p>, object: ObjectId) -> Bits {
    let is_null = vm.is_null(state, object);
    vm.terms.negate(is_null)
}

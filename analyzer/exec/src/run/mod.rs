//! What instructions do to a state whose values may be terms.

pub(crate) mod arithmetic;
pub mod control;
pub(crate) mod dangling;
mod endless;
pub(crate) mod floats;
pub mod frames;
pub(crate) mod handles;
pub(crate) mod leaks;
pub(crate) mod play;
mod pointers;
pub mod preludes;
pub(crate) mod samples;
mod tasks;

use pathlens_ir::{Operand, Register, Scalar, SlotId, TypeRef};
use pathlens_solver::BinaryOp;

use crate::machine::{Detail, Flow, Halt, Machine};
use crate::state::{Block, Extent, State, Storage};
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};
use crate::{CutReason, FaultKind};

impl<'p> Machine<'p> {
    #[inline]
    pub fn operand(&mut self, state: &mut State<'p>, operand: Operand, ty: Scalar) -> Flow<Value> {
        match operand {
            Operand::Register(register) => match state.frame.registers[register.index()] {
                Value::Unset => Err(self.read_unset(state, register)),
                value => Ok(value),
            },
            Operand::Constant(bits) => Ok(self.terms.number(self.width(ty), bits).into()),
            Operand::Symbol(id) => {
                Ok(Pointer::to(self.symbol_object(self.program.resolve(state.frame.symbol.unit, id))).into())
            }
            Operand::Slot(slot) => Ok(Pointer::to(self.slot_object(state, slot)).into()),
        }
    }

    #[inline]
    pub fn number(&mut self, state: &mut State<'p>, operand: Operand, ty: Scalar) -> Flow<Bits> {
        let value = self.operand(state, operand, ty)?;
        self.as_bits(state, value).ok_or(Halt::Impossible)
    }

    pub(crate) fn pointer(&mut self, state: &mut State<'p>, operand: Operand) -> Flow<Value> {
        self.operand(state, operand, Scalar::Pointer)
    }

    #[cold]
    fn read_unset(&mut self, state: &mut State<'p>, register: Register) -> Halt {
        let name = state.frame.function.registers[register.index()].name.clone();
        self.fail(state, FaultKind::UninitializedRead, Detail::Own(name))
    }

    fn slot_object(&mut self, state: &mut State<'p>, id: SlotId) -> ObjectId {
        *state.frame.slots[id.index()].get_or_insert_with(|| {
            let slot = &state.frame.function.slots[id.index()];
            let ty = TypeRef { unit: state.frame.symbol.unit, id: slot.ty };
            let size = Bits::Known(self.program.types(ty).size(ty.id).unwrap_or(0));
            state.memory.make(Block::new(slot.name.clone(), Storage::Stack, Extent::Sized(size), Some(ty)))
        })
    }

    pub(crate) fn allocate_on_stack(
        &mut self,
        state: &mut State<'p>,
        count: Bits,
        element_size: u64,
    ) -> Flow<Value> {
        /// What a default stack has room for.
        const LARGEST: u64 = 1 << 20;
        let fits = self.terms.on_offsets(BinaryOp::ULe, count, Bits::Known(LARGEST / element_size.max(1)));
        if fits == Bits::FALSE {
            return Err(Halt::unsupported("a variable-length array or `alloca` of more than 1 MB"));
        }
        self.confine(state, fits, CutReason::InputSize)?;
        let size = self.terms.on_offsets(BinaryOp::Mul, count, Bits::Known(element_size));
        let object = state.memory.make(Block::new(None, Storage::Stack, Extent::Sized(size), None));
        state.frame.temporaries.push(object);
        Ok(Pointer::to(object).into())
    }
}

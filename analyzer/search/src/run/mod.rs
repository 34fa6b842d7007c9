//! Running one state, an instruction at a time.

mod arithmetic;
mod calls;
mod control;
mod floats;
mod pointers;
mod preludes;
mod tasks;

use pathlens_ir::{Instruction, Operand, Register, Scalar, SlotId, TypeRef};
use pathlens_solver::BinaryOp;

pub(crate) use self::floats::float_bits;
use crate::faults::Detail;
use crate::machine::{Flow, Halt, Machine};
use crate::memory::{Block, Extent, Storage};
use crate::state::State;
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{CutReason, FaultKind, meter};

/// One step can copy megabytes, so a run also pauses once it has allocated this much.
const BYTES_PER_LOOK: isize = 16 << 20;

impl<'p> Machine<'p> {
    /// Runs until the state halts, or until `pause_at` steps have been taken in all. Costly steps pause it sooner.
    pub(crate) fn run(&mut self, state: &mut State<'p>, pause_at: u64) -> Flow {
        if let Some((target, decision)) = state.side.take() {
            self.take_side(state, target, decision)?;
        }
        self.pause_at = pause_at;
        let most_held = meter::held().saturating_add(BYTES_PER_LOOK);
        while self.steps < self.pause_at && meter::held() <= most_held {
            self.steps += 1;
            let block = &state.frame.function.blocks[state.frame.block.index()];
            match block.instructions.get(state.frame.index) {
                Some((Instruction::Call(call), _)) => self.call(state, call)?,
                Some((instruction, _)) => {
                    self.execute(state, instruction)?;
                    state.frame.index += 1;
                }
                None => self.terminate(state, &block.terminator.0)?,
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn operand(&mut self, state: &mut State<'p>, operand: Operand, ty: Scalar) -> Flow<Value> {
        match operand {
            Operand::Register(register) => match state.frame.registers[register.index()] {
                Value::Unset => Err(self.read_unset(state, register)),
                value => Ok(value),
            },
            Operand::Constant(bits) => Ok(self.terms.number(self.width(ty), bits).into()),
            Operand::Symbol(id) => {
                Ok(Pointer::to(self.symbol_object(self.program.resolve(state.frame.unit, id))).into())
            }
            Operand::Slot(slot) => Ok(Pointer::to(self.slot_object(state, slot)).into()),
        }
    }

    #[inline]
    pub(crate) fn number(&mut self, state: &mut State<'p>, operand: Operand, ty: Scalar) -> Flow<Bits> {
        let value = self.operand(state, operand, ty)?;
        self.as_bits(state, value).ok_or(Halt::Gone)
    }

    fn pointer(&mut self, state: &mut State<'p>, operand: Operand) -> Flow<Value> {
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
            let ty = TypeRef { unit: state.frame.unit, id: slot.ty };
            let size = Bits::Known(self.program.types(ty).size(ty.id).unwrap_or(0));
            state.memory.make(Block::new(slot.name.clone(), Storage::Stack, Extent::Sized(size), Some(ty)))
        })
    }

    fn execute(&mut self, state: &mut State<'p>, instruction: &Instruction) -> Flow {
        let function = state.frame.function;
        let type_of = |register: Register| function.registers[register.index()].ty;
        let (to, value) = match *instruction {
            Instruction::Copy { to, value } => (to, self.operand(state, value, type_of(to))?),
            Instruction::Line { to, line } => {
                // Where the code stands is no behavior, so both versions of a comparison are on one line.
                let line = if self.twin.is_some() { 1 } else { line };
                if self.twin.is_some() {
                    state.world_mut().caveat.get_or_insert_with(|| "it depends on `__LINE__`".into());
                }
                (to, self.operand(state, Operand::Constant(line.into()), type_of(to))?)
            }
            Instruction::Unset { register } => (register, Value::Unset),
            Instruction::Binary { to, op, ty, left, right } => {
                let (left, right) = (self.number(state, left, ty)?, self.number(state, right, ty)?);
                let result = self.binary(state, op, ty, left, right)?;
                (
                    to,
                    if op == pathlens_ir::BinaryOp::And { self.masked(state, to, result)? } else { result }
                        .into(),
                )
            }
            Instruction::Shift { to, op, ty, value, amount_ty, amount } => {
                let (value, amount) =
                    (self.number(state, value, ty)?, self.number(state, amount, amount_ty)?);
                (to, self.shift(state, op, (value, ty), (amount, amount_ty))?.into())
            }
            Instruction::FloatNegate { to, ty, value } => {
                let value = self.number(state, value, ty)?;
                (to, self.float_negate(ty, value).into())
            }
            Instruction::Compare { to, op, ty, left, right } => {
                let (left, right) = (self.operand(state, left, ty)?, self.operand(state, right, ty)?);
                (to, self.compare_values(state, op, ty, left, right)?.into())
            }
            Instruction::Convert { to, from, value } => {
                let value = self.operand(state, value, from)?;
                (to, self.convert(state, value, from, type_of(to))?)
            }
            Instruction::Offset { to, base, index_ty, index, scale } => {
                let (base, index) = (self.pointer(state, base)?, self.number(state, index, index_ty)?);
                (to, self.offset(state, base, (index, index_ty), scale)?)
            }
            Instruction::Distance { to, left, right, scale } => {
                let (left, right) = (self.pointer(state, left)?, self.pointer(state, right)?);
                let distance = self.distance(state, left, right, scale)?;
                (to, self.terms.cast(distance, OFFSET_BITS, self.width(type_of(to)), true).into())
            }
            Instruction::Load { to, address, access } => {
                let address = self.pointer(state, address)?;
                (to, self.load(state, address, access)?)
            }
            Instruction::Allocate { to, count, element_size } => {
                let count = self.number(state, count, Scalar::Pointer)?;
                let count = self.terms.cast(count, self.pointer_width, OFFSET_BITS, false);
                (to, self.allocate_on_stack(state, count, element_size)?)
            }
            Instruction::NextArgument { to, list } => {
                let list = self.pointer(state, list)?;
                (to, self.next_argument(state, list, type_of(to))?)
            }
            _ => return self.execute_effect(state, instruction),
        };
        state.frame.registers[to.index()] = value;
        Ok(())
    }

    /// Runs an instruction that has no result.
    fn execute_effect(&mut self, state: &mut State<'p>, instruction: &Instruction) -> Flow {
        match *instruction {
            Instruction::Store { address, value, access } => {
                let (address, value) =
                    (self.pointer(state, address)?, self.operand(state, value, access.ty)?);
                self.store(state, address, value, access)?;
                if access.ty == Scalar::Pointer && !access.volatile {
                    self.note_stored(state, address, value);
                }
                Ok(())
            }
            Instruction::CheckIndex { index_ty, index, length } => {
                let index = self.number(state, index, index_ty)?;
                let length =
                    self.number(state, length, Scalar::Int { bits: self.pointer_width, signed: false })?;
                self.check_index(state, index, index_ty, length)
            }
            Instruction::View { pointer, pointee } => {
                let pointer = self.pointer(state, pointer)?;
                self.view(state, pointer, TypeRef { unit: state.frame.unit, id: pointee });
                Ok(())
            }
            Instruction::CopyBytes { to, from, size } => {
                let (to, from) = (self.pointer(state, to)?, self.pointer(state, from)?);
                self.copy_bytes(state, to, from, size).map(|()| self.note_copied(state, to, from))
            }
            Instruction::ZeroBytes { to, size } => {
                let to = self.pointer(state, to)?;
                self.fill_bytes(state, to, Bits::Known(0), size)
            }
            Instruction::EndScope { slot } => {
                if let Some(object) = state.frame.slots[slot.index()].take() {
                    state.memory.remove(object);
                }
                Ok(())
            }
            Instruction::StartArguments { list } => {
                let list = self.pointer(state, list)?;
                self.start_arguments(state, list)
            }
            _ => Ok(()),
        }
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

//! The kind of value that is a constant or a term over the inputs.

use pathlens_ir::{
    Access, BinaryOp, BlockId, CompareOp, Function, Operand, Register, Scalar, ShiftOp, SlotId, Terminator,
    TypeId, TypeRef,
};

use crate::machine::{Flow, Machine};
use crate::models::open_results::masked;
use crate::run::control::terminate;
use crate::run::dangling::{note_copied, note_stored};
use crate::run::frames::{next_argument, start_arguments};
use crate::state::State;
use crate::step::{Event, Values, step};
use crate::value::{Bits, Calculator, OFFSET_BITS, Value};

struct Symbolic<'a, 'p> {
    vm: &'a mut Machine<'p>,
    state: &'a mut State<'p>,
}

/// Takes steps until one has something to tell, a state is forked off, or it is time for a look at the limits.
pub fn run<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) -> Flow<Event<'p, Bits>> {
    loop {
        vm.steps += 1;
        let event = step(&mut Symbolic { vm, state })?;
        if !matches!(event, Event::Ran) || vm.steps >= vm.pause_at || !vm.offshoots.is_empty() {
            return Ok(event);
        }
    }
}

impl<'p> Values<'p> for Symbolic<'_, 'p> {
    type Value = Value;
    type Number = Bits;

    fn position(&self) -> (&'p Function, BlockId, usize) {
        (self.state.frame.function, self.state.frame.block, self.state.frame.index)
    }

    fn advance(&mut self, result: Option<(Register, Value)>) {
        if let Some((to, value)) = result {
            self.state.frame.registers[to.index()] = value;
        }
        self.state.frame.index += 1;
    }

    #[inline]
    fn value(&mut self, operand: Operand, ty: Scalar) -> Flow<Value> {
        self.vm.operand(self.state, operand, ty)
    }

    #[inline]
    fn number(&mut self, operand: Operand, ty: Scalar) -> Flow<Bits> {
        self.vm.number(self.state, operand, ty)
    }

    fn unset(&mut self) -> Value {
        Value::Unset
    }

    /// Where the code stands is no behavior.
    fn line(&mut self, line: u64) -> Operand {
        if self.vm.scrutiny.is_none() {
            return Operand::Constant(line.into());
        }
        self.state.note_caveat("it depends on `__LINE__`");
        Operand::Constant(1)
    }

    #[inline]
    fn binary(&mut self, op: BinaryOp, ty: Scalar, [left, right]: [Bits; 2], to: Register) -> Flow<Bits> {
        let result = self.vm.binary(self.state, op, ty, left, right)?;
        // A hash of an address or of the time would make every table that it picks from symbolic.
        if matches!(op, BinaryOp::Xor | BinaryOp::Mul)
            && self.vm.is_setting_up(self.state)
            && self.vm.width(ty) <= 64
        {
            return Ok(Bits::Known(result.eval(&self.vm.terms, self.vm.witness(self.state)) as u64));
        }
        let result = self.vm.kept_small(self.state, result);
        if op == BinaryOp::And { masked(self.vm, self.state, to, result) } else { Ok(result) }
    }

    fn shift(&mut self, op: ShiftOp, value: (Bits, Scalar), by: (Bits, Scalar)) -> Flow<Bits> {
        self.vm.shift(self.state, op, value, by)
    }

    fn negate(&mut self, ty: Scalar, value: Bits) -> Bits {
        self.vm.float_negate(ty, value)
    }

    fn compare(&mut self, op: CompareOp, ty: Scalar, [left, right]: [Value; 2]) -> Flow<Bits> {
        self.vm.compare_values(self.state, op, ty, left, right)
    }

    fn convert(&mut self, value: Value, from: Scalar, to: Scalar) -> Flow<Value> {
        self.vm.convert(self.state, value, from, to)
    }

    fn offset(&mut self, base: Value, index: (Bits, Scalar), scale: i64) -> Flow<Value> {
        self.vm.offset(self.state, base, index, scale)
    }

    fn distance(&mut self, [left, right]: [Value; 2], scale: u64, ty: Scalar) -> Flow<Bits> {
        let distance = self.vm.distance(self.state, left, right, scale)?;
        Ok(self.vm.terms.cast(distance, OFFSET_BITS, self.vm.width(ty), true))
    }

    fn check_index(&mut self, index: (Bits, Scalar), length: Bits) -> Flow {
        self.vm.check_index(self.state, index, length)
    }

    fn view(&mut self, pointer: Value, id: TypeId) {
        self.vm.view(self.state, pointer, TypeRef { unit: self.state.frame.symbol.unit, id });
    }

    fn load(&mut self, address: Value, access: Access) -> Flow<Value> {
        self.vm.load(self.state, address, access)
    }

    fn store(&mut self, address: Value, value: Value, access: Access) -> Flow {
        self.vm.store(self.state, address, value, access)?;
        if access.ty == Scalar::Pointer && !access.volatile {
            note_stored(self.vm, self.state, address, value);
        }
        Ok(())
    }

    fn copy(&mut self, to: Value, from: Option<Value>, size: u64) -> Flow {
        let Some(from) = from else { return self.vm.fill_bytes(self.state, to, Bits::Known(0), size) };
        self.vm.copy_bytes(self.state, to, from, size).map(|()| note_copied(self.vm, self.state, to, from))
    }

    fn allocate(&mut self, count: Bits, element_size: u64) -> Flow<Value> {
        let count = self.vm.terms.cast(count, self.vm.pointer_width, OFFSET_BITS, false);
        self.vm.allocate_on_stack(self.state, count, element_size)
    }

    fn end_scope(&mut self, slot: SlotId) {
        if let Some(object) = self.state.frame.slots[slot.index()].take() {
            self.state.memory.remove(object);
        }
    }

    fn start_arguments(&mut self, list: Value) -> Flow {
        start_arguments(self.vm, self.state, list)
    }

    fn next_argument(&mut self, list: Value, ty: Scalar) -> Flow<Value> {
        next_argument(self.vm, self.state, list, ty)
    }

    fn leave(&mut self, terminator: &'p Terminator) -> Flow<bool> {
        terminate(self.vm, self.state, terminator).map(|()| self.state.frame.index == 0)
    }
}

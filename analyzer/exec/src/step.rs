//! One instruction, over any kind of value. What a step cannot settle by itself comes back as an event.

use pathlens_ir::{
    Access, Arm, BinaryOp, BlockId, Call, CompareOp, Function, Instruction, NodeId, Operand, Register,
    Scalar, ShiftOp, SlotId, Terminator, TypeId,
};

use crate::machine::Flow;

/// What has come of a step. A fault, a cut or the end of the function is a [`crate::machine::Halt`].
pub enum Event<'p, V> {
    Ran,
    /// It stands at the start of a block.
    Arrived,
    /// It stands at a branch, and goes on once it is given a side. With no `site`, that is no decision.
    Branch {
        condition: V,
        targets: [BlockId; 2],
        site: Option<NodeId>,
    },
    Switch {
        value: V,
        ty: Scalar,
        arms: &'p [Arm],
        site: NodeId,
    },
    /// It stands at a call, and goes on once that is made.
    Call(&'p Call),
}

/// A kind of value, with the memory and the stack that hold such values. Each operation makes its own checks.
pub trait Values<'p> {
    /// What a register holds.
    type Value: Copy;
    /// An integer or a float that is set.
    type Number: Copy + Into<Self::Value>;

    /// The running function, its block, and the position in that.
    fn position(&self) -> (&'p Function, BlockId, usize);
    /// Ends an instruction.
    fn advance(&mut self, result: Option<(Register, Self::Value)>);
    fn value(&mut self, operand: Operand, ty: Scalar) -> Flow<Self::Value>;
    fn number(&mut self, operand: Operand, ty: Scalar) -> Flow<Self::Number>;
    fn unset(&mut self) -> Self::Value;
    fn line(&mut self, line: u64) -> Operand;

    fn binary(
        &mut self,
        op: BinaryOp,
        ty: Scalar,
        operands: [Self::Number; 2],
        to: Register,
    ) -> Flow<Self::Number>;
    fn shift(
        &mut self,
        op: ShiftOp,
        value: (Self::Number, Scalar),
        by: (Self::Number, Scalar),
    ) -> Flow<Self::Number>;
    fn negate(&mut self, ty: Scalar, value: Self::Number) -> Self::Number;
    fn compare(&mut self, op: CompareOp, ty: Scalar, operands: [Self::Value; 2]) -> Flow<Self::Number>;
    fn convert(&mut self, value: Self::Value, from: Scalar, to: Scalar) -> Flow<Self::Value>;
    fn offset(&mut self, base: Self::Value, index: (Self::Number, Scalar), scale: i64) -> Flow<Self::Value>;
    fn distance(&mut self, pointers: [Self::Value; 2], scale: u64, ty: Scalar) -> Flow<Self::Number>;

    fn check_index(&mut self, index: (Self::Number, Scalar), length: Self::Number) -> Flow;
    fn view(&mut self, pointer: Self::Value, pointee: TypeId);
    fn load(&mut self, address: Self::Value, access: Access) -> Flow<Self::Value>;
    fn store(&mut self, address: Self::Value, value: Self::Value, access: Access) -> Flow;
    /// With no source, it clears the bytes.
    fn copy(&mut self, to: Self::Value, from: Option<Self::Value>, size: u64) -> Flow;
    fn allocate(&mut self, count: Self::Number, element_size: u64) -> Flow<Self::Value>;
    fn end_scope(&mut self, slot: SlotId);
    fn start_arguments(&mut self, list: Self::Value) -> Flow;
    fn next_argument(&mut self, list: Self::Value, ty: Scalar) -> Flow<Self::Value>;

    /// Ends a block in a way that takes no decision. False if it goes on in the middle of another.
    fn leave(&mut self, terminator: &'p Terminator) -> Flow<bool>;
}

#[inline]
pub fn step<'p, V: Values<'p>>(values: &mut V) -> Flow<Event<'p, V::Number>> {
    let (function, block, index) = values.position();
    let block = &function.blocks[block.index()];
    Ok(match (block.instructions.get(index), &block.terminator.0) {
        (Some((Instruction::Call(call), _)), _) => Event::Call(call),
        (Some((instruction, _)), _) => {
            let result = execute(values, function, instruction)?;
            values.advance(result);
            Event::Ran
        }
        (None, &Terminator::Branch { condition, then, otherwise, site }) => Event::Branch {
            condition: values.number(condition, Scalar::TRUTH)?,
            targets: [then, otherwise],
            site,
        },
        (None, Terminator::Switch { ty, value, arms, site }) => {
            Event::Switch { value: values.number(*value, *ty)?, ty: *ty, arms, site: *site }
        }
        (None, other) if values.leave(other)? => Event::Arrived,
        (None, _) => Event::Ran,
    })
}

#[inline]
fn execute<'p, V: Values<'p>>(
    values: &mut V,
    function: &Function,
    instruction: &Instruction,
) -> Flow<Option<(Register, V::Value)>> {
    const POINTER: Scalar = Scalar::Pointer;
    let type_of = |register: Register| function.registers[register.index()].ty;
    Ok(Some(match *instruction {
        Instruction::Copy { to, value } => (to, values.value(value, type_of(to))?),
        Instruction::Line { to, line } => {
            let line = values.line(line);
            (to, values.value(line, type_of(to))?)
        }
        Instruction::Unset { register } => (register, values.unset()),
        Instruction::Binary { to, op, ty, left, right } => {
            let operands = [values.number(left, ty)?, values.number(right, ty)?];
            (to, values.binary(op, ty, operands, to)?.into())
        }
        Instruction::Shift { to, op, ty, value, amount_ty, amount } => {
            let (value, amount) = (values.number(value, ty)?, values.number(amount, amount_ty)?);
            (to, values.shift(op, (value, ty), (amount, amount_ty))?.into())
        }
        Instruction::FloatNegate { to, ty, value } => {
            (to, values.number(value, ty).map(|it| values.negate(ty, it))?.into())
        }
        Instruction::Compare { to, op, ty, left, right } => {
            let operands = [values.value(left, ty)?, values.value(right, ty)?];
            (to, values.compare(op, ty, operands)?.into())
        }
        Instruction::Convert { to, from, value } => {
            (to, values.value(value, from).and_then(|it| values.convert(it, from, type_of(to)))?)
        }
        Instruction::Offset { to, base, index_ty, index, scale } => {
            let (base, index) = (values.value(base, POINTER)?, values.number(index, index_ty)?);
            (to, values.offset(base, (index, index_ty), scale)?)
        }
        Instruction::Distance { to, left, right, scale } => {
            let pointers = [values.value(left, POINTER)?, values.value(right, POINTER)?];
            (to, values.distance(pointers, scale, type_of(to))?.into())
        }
        Instruction::Load { to, address, access } => {
            (to, values.value(address, POINTER).and_then(|it| values.load(it, access))?)
        }
        Instruction::Allocate { to, count, element_size } => {
            (to, values.number(count, POINTER).and_then(|it| values.allocate(it, element_size))?)
        }
        Instruction::NextArgument { to, list } => {
            (to, values.value(list, POINTER).and_then(|it| values.next_argument(it, type_of(to)))?)
        }
        _ => return execute_effect(values, instruction).map(|()| None),
    }))
}

fn execute_effect<'p, V: Values<'p>>(values: &mut V, instruction: &Instruction) -> Flow {
    let pointer = |values: &mut V, operand| values.value(operand, Scalar::Pointer);
    match *instruction {
        Instruction::Store { address, value, access } => {
            let (address, value) = (pointer(values, address)?, values.value(value, access.ty)?);
            values.store(address, value, access)?;
        }
        Instruction::CheckIndex { index_ty, index, length } => {
            let (index, length) = (values.number(index, index_ty)?, values.number(length, Scalar::Pointer)?);
            values.check_index((index, index_ty), length)?;
        }
        Instruction::View { pointer: viewed, pointee } => {
            pointer(values, viewed).map(|it| values.view(it, pointee))?
        }
        Instruction::CopyBytes { to, from, size } => {
            let (to, from) = (pointer(values, to)?, pointer(values, from)?);
            values.copy(to, Some(from), size)?;
        }
        Instruction::ZeroBytes { to, size } => {
            pointer(values, to).and_then(|to| values.copy(to, None, size))?
        }
        Instruction::EndScope { slot } => values.end_scope(slot),
        Instruction::StartArguments { list } => {
            pointer(values, list).and_then(|it| values.start_arguments(it))?
        }
        _ => {}
    }
    Ok(())
}

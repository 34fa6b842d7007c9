//! What each instruction does to a merged state.

use pathlens_change::Side;
use pathlens_ir::{Access, Instruction, Operand, Register, Scalar, SlotId};

use super::{Danger, Runner};
use crate::logic::{ANY, Cell, Op, Sort, Term, Truth};

/// Some bytes, in the memory that holds them.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    /// The variable.
    pub(super) memory: usize,
    pub(super) address: Term,
    pub(super) size: u64,
}

impl Runner<'_, '_> {
    /// `None` if it is not followed.
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> Option<()> {
        let body = self.body;
        let type_of = |register: Register| body.code.registers[register.index()].ty;
        let (to, value) = match *instruction {
            Instruction::Copy { to, value } => (to, self.value(value, type_of(to))),
            Instruction::Line { to, .. } => {
                (to, self.logic.named("line", Sort::Number, &[], (1, self.logic.values_of(type_of(to)).1)))
            }
            Instruction::Binary { to, op, ty, left, right } => {
                let (left, right) = (self.value(left, ty), self.value(right, ty));
                (to, self.binary(op, ty, left, right))
            }
            Instruction::Shift { to, op, ty, value, amount_ty, amount } => {
                let (value, amount) = (self.value(value, ty), self.value(amount, amount_ty));
                (to, self.shift(op, (value, ty), (amount, amount_ty)))
            }
            Instruction::FloatNegate { to, ty, value } => {
                let value = self.value(value, ty);
                (to, self.unknown(("negate", ty), &[value], ty))
            }
            Instruction::Compare { to, op, ty, left, right } => {
                let (left, right) = (self.value(left, ty), self.value(right, ty));
                let holds = self.compare(op, ty, left, right);
                (to, self.logic.count(holds))
            }
            Instruction::Convert { to, from, value } => {
                let value =
                    if type_of(to) == from { self.value(value, from) } else { self.exact(value, from) };
                (to, self.convert(value, from, type_of(to)))
            }
            Instruction::Offset { to, base, index_ty, index, scale } => {
                let (base, index) = (self.value(base, Scalar::Pointer), self.value(index, index_ty));
                (to, self.offset(base, (index, index_ty), scale)?)
            }
            Instruction::Distance { to, left, right, scale } => {
                let [left, right] = [left, right].map(|it| self.value(it, Scalar::Pointer));
                (to, self.distance(left, right, scale, type_of(to))?)
            }
            Instruction::Load { to, address, access } => (to, self.load(address, access)),
            Instruction::Allocate { to, count, element_size } => {
                let operands = [self.value(count, Scalar::Pointer), self.logic.number(element_size.into())];
                let world = self.event("alloca", &operands, true);
                (to, self.answer("alloca", world, Scalar::Pointer, false))
            }
            Instruction::NextArgument { to, list } => {
                let list = self.exact(list, Scalar::Pointer);
                let world = self.event(&format!("va_arg {:?}", type_of(to)), &[list], true);
                (to, self.answer("va_arg", world, type_of(to), false))
            }
            Instruction::Call(ref call) => return self.call(call),
            _ => return self.effect(instruction),
        };
        self.assign(to, value);
        Some(())
    }

    pub(super) fn assign(&mut self, to: Register, value: Term) {
        self.state.values[to.index()] = value;
        self.state.values[self.body.is_set(to)] = self.logic.number(1);
    }

    /// Others see its name, its operands and all of memory. Gives the world after it.
    pub(super) fn event(&mut self, name: &str, operands: &[Term], changes_memory: bool) -> Term {
        let (world, memory) = (self.body.world(), self.body.memory());
        let before = [world, memory].map(|it| self.logic.restrict(self.state.values[it], self.state.guard));
        let after = self.logic.apply(Op::Event(name.into()), &[&before, operands].concat(), (1, 1 << 64));
        self.state.values[world] = after;
        if changes_memory {
            self.state.values[memory] = self.logic.apply(Op::After, &[after], ANY);
        }
        after
    }

    /// Checks that they lie in their local, if that is a memory of its own.
    pub(super) fn bytes(&mut self, operand: Operand, size: u64) -> Bytes {
        let address = self.exact(operand, Scalar::Pointer);
        let Some(slot) = self.body.private(self.at, operand) else {
            return Bytes { memory: self.body.memory(), address, size };
        };
        let (origin, whole) = (self.logic.origin(), self.body.locals[slot.index()].size);
        let offset = self.logic.subtract(address, origin);
        let fits = self.logic.is_between(offset, (0, i128::from(whole) - i128::from(size)));
        self.require(fits, Danger::Fault);
        Bytes { memory: self.body.local(slot), address, size }
    }

    /// The memory that holds bytes which are copied, and so need not be set.
    pub(super) fn source(&mut self, from: Bytes) -> Term {
        let memory = self.variable(from.memory);
        if from.memory == self.body.memory() {
            let is_set = self.logic.is_readable(memory, from.address, from.size, None);
            let is_there = if is_set == Truth::TRUE {
                is_set
            } else {
                self.logic.is_writable(memory, from.address, from.size)
            };
            let either = self.logic.or(is_set, is_there);
            self.require(either, Danger::Fault);
        }
        memory
    }

    /// With no source, it clears the bytes.
    pub(super) fn fill(&mut self, to: Bytes, from: Option<[Term; 2]>) {
        let mut memory = self.target(to);
        let slot = to.memory.checked_sub(self.body.local(SlotId(0))).and_then(|it| self.body.locals.get(it));
        if slot.is_some_and(|it| it.size == to.size) {
            memory = self.logic.unset();
        }
        self.state.values[to.memory] = match from {
            Some([source, from]) => {
                self.logic.apply(Op::Copy(to.size), &[memory, to.address, source, from], ANY)
            }
            None => self.logic.apply(Op::Clear(to.size), &[memory, to.address], ANY),
        };
    }

    /// The memory that holds bytes which are about to be written.
    fn target(&mut self, to: Bytes) -> Term {
        let memory = self.variable(to.memory);
        if to.memory == self.body.memory() {
            let is_writable = self.logic.is_writable(memory, to.address, to.size);
            let danger = self.danger(to);
            self.require(is_writable, danger);
            self.touch_record(to, Truth::TRUE);
        }
        memory
    }

    fn effect(&mut self, instruction: &Instruction) -> Option<()> {
        match *instruction {
            Instruction::Unset { register } => {
                let zero = self.logic.number(0);
                self.state.values[register.index()] = zero;
                self.state.values[self.body.is_set(register)] = zero;
            }
            Instruction::CheckIndex { index_ty, index, length } => {
                self.logic.width(index_ty)?;
                let (index, length) = (self.value(index, index_ty), self.value(length, Scalar::Pointer));
                let (is_negative, is_less) =
                    (self.logic.is_negative(index), self.logic.is_below(index, 1, length));
                let fits = self.logic.and_not(is_less, is_negative);
                self.require(fits, Danger::Fault);
            }
            Instruction::View { pointer, .. } => drop(self.value(pointer, Scalar::Pointer)),
            Instruction::Store { address, value, access } => {
                let (cell, value) = (self.cell(access), self.exact(value, access.ty));
                let to = self.bytes(address, cell.size);
                let memory = if access.volatile {
                    self.event(&format!("write {cell:?}"), &[to.address, value], false);
                    self.variable(to.memory)
                } else {
                    self.target(to)
                };
                self.state.values[to.memory] = self.logic.store(memory, to.address, value, cell);
            }
            Instruction::CopyBytes { to, from, size } => {
                let [to, from] = [to, from].map(|it| self.bytes(it, size));
                let source = self.source(from);
                self.fill(to, Some([source, from.address]));
            }
            Instruction::ZeroBytes { to, size } => {
                let to = self.bytes(to, size);
                self.fill(to, None);
            }
            Instruction::EndScope { slot } => match self.version.homes[slot.index()] {
                Some(home) => {
                    let operands = [self.variable(self.body.memory()), self.logic.address_of(home)];
                    let op = Op::Expire(self.body.locals[slot.index()].size);
                    self.state.values[self.body.memory()] = self.logic.apply(op, &operands, ANY);
                }
                None => self.state.values[self.body.local(slot)] = self.logic.unset(),
            },
            Instruction::StartArguments { list } => {
                let list = self.exact(list, Scalar::Pointer);
                self.event("va_start", &[list], true);
            }
            _ => return None,
        }
        Some(())
    }

    fn load(&mut self, address: Operand, access: Access) -> Term {
        let cell = self.cell(access);
        let bytes @ Bytes { memory: variable, address, size } = self.bytes(address, cell.size);
        if access.volatile {
            let world = self.event(&format!("read {cell:?}"), &[address], false);
            return self.answer("volatile", world, access.ty, false);
        }
        let memory = self.variable(variable);
        let is_readable = self.logic.is_readable(memory, address, size, Some(cell));
        let is_whole = self.touch_record(bytes, is_readable);
        let is_readable = self.logic.or(is_readable, is_whole);
        let danger = self.danger(bytes);
        self.require(is_readable, danger);
        self.logic.load(memory, address, cell)
    }

    /// Whether the struct around some bytes is all there. It is if the old version uses a member, as `also` holds then.
    fn touch_record(&mut self, bytes: Bytes, also: Truth) -> Truth {
        let memory = self.variable(bytes.memory);
        let Some(is_whole) = self.logic.is_in_whole_record(memory, bytes.address, bytes.size) else {
            return Truth::FALSE;
        };
        if self.version.side == Side::Old {
            [is_whole, also].into_iter().for_each(|it| self.require(it, Danger::Fault));
        }
        is_whole
    }

    fn danger(&mut self, bytes: Bytes) -> Danger {
        let is_named =
            self.logic.home(bytes.address).is_some_and(|it| self.logic.homes.get(it).kind.is_object());
        if is_named || bytes.memory != self.body.memory() { Danger::Fault } else { Danger::Access }
    }

    fn cell(&self, access: Access) -> Cell {
        self.logic.cell(access.ty, access.bits)
    }
}

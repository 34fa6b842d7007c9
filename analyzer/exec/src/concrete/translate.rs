//! Turns a function into operations. It takes each `step` once, over a kind of value that is a register of the frame.

use pathlens_ir::{
    Access, Arm, BinaryOp, BlockId, Call, CallResult, CompareOp, Function, Instruction, LayoutUse, Operand,
    Scalar, ShiftOp, SlotId, SymbolRef, Terminator, TypeId, TypeRef,
};
use pathlens_solver::{FloatConversion, FloatOp};
use rustc_hash::FxHashMap;

use super::Edge;
use super::code::{Code, Kind, Local, Op, Register, Relation, Routine, Site, Switch, UNSET};
use super::liveness::Liveness;
use super::memory::address_of;
use super::trace::{Probe, Sight, assigned};
use super::wide::{CONSTANT, Wide, is_wide};
use crate::machine::{Flow, Halt, Machine};
use crate::run::frames::{passed_as, result_type};
use crate::step::{Event, Values, step};
use crate::value::plain_access;

/// The registers of a frame, with room for the constants of one more instruction.
const MOST_REGISTERS: usize = Register::MAX as usize - 1024;

struct Translator<'a, 'p> {
    code: &'a mut Code<'p>,
    vm: &'a mut Machine<'p>,
    symbol: SymbolRef,
    function: &'p Function,
    block: BlockId,
    index: usize,
    /// The function's own, then one for each local's address, then `scratch`, then the constants.
    registers: Vec<u64>,
    scratch: Register,
    constants: FxHashMap<u64, Register>,
    first_local: usize,
    /// By register: whether it is declared with no value, and the last block in which it is known to have one.
    set_in: Vec<Option<Option<BlockId>>>,
    liveness: Liveness,
    /// By instruction. Only an engine with a layout has any.
    layout_uses: FxHashMap<(BlockId, usize), Vec<LayoutUse>>,
    /// Where the operations of the block at hand begin.
    block_start: usize,
    /// A temporary whose copy has been left out, and what it would have copied.
    forwarded: Option<(Register, Register)>,
    /// The operations whose data are still blocks.
    jumps: Vec<usize>,
}

/// Gives its index among the routines.
pub(super) fn translate<'p>(
    code: &mut Code<'p>,
    vm: &mut Machine<'p>,
    symbol: SymbolRef,
    function: &'p Function,
) -> usize {
    let (types, first_local, start) =
        (&vm.program.unit(symbol).types, code.locals.len(), code.ops.len() as u32);
    let mut bytes = 0u32;
    for slot in &function.slots {
        let size = types.size(slot.ty).unwrap_or(0).try_into().unwrap_or(u32::MAX);
        code.locals.push(Local {
            name: slot.name.as_ref(),
            offset: bytes,
            size,
            ty: TypeRef { unit: symbol.unit, id: slot.ty },
        });
        code.numbers.extend((size > 8).then_some(u64::from(size)));
        bytes = bytes.saturating_add(size);
    }
    let mut set_in = vec![None; function.registers.len()];
    for instruction in function.instructions() {
        if let Instruction::Unset { register } = instruction {
            set_in[register.index()] = Some(None);
        }
    }
    let registers = [vec![UNSET; function.registers.len()], vec![0; function.slots.len() + 1]].concat();
    let (scratch, (constants, jumps)) = ((registers.len() - 1) as Register, Default::default());
    let mut layout_uses = FxHashMap::<_, Vec<_>>::default();
    for &(block, index, used) in function.layout_uses.iter().filter(|_| code.layout.is_some()) {
        layout_uses.entry((block, index)).or_default().push(used);
    }
    let mut this = Translator {
        code,
        vm,
        symbol,
        function,
        block: BlockId(0),
        index: 0,
        registers,
        scratch,
        constants,
        first_local,
        set_in,
        liveness: Liveness::of(function),
        layout_uses,
        block_start: 0,
        forwarded: None,
        jumps,
    };
    this.body();
    let (registers, signature) = (this.registers, types.signature(vm.program.symbol(symbol).ty));
    code.numbers.sort_unstable();
    code.numbers.dedup();
    code.routines.push(Routine {
        symbol,
        function,
        start,
        registers,
        bytes,
        is_variadic: signature.is_some_and(|it| it.variadic),
    });
    code.routines.len() - 1
}

/// The rest of the block becomes [`Kind::Unsupported`].
fn untranslatable() -> Halt {
    Halt::unsupported("code that no operation can hold")
}

fn small(number: impl TryInto<i32>) -> Flow<u32> {
    number.try_into().map(|it| it as u32).map_err(|_| untranslatable())
}

impl<'p> Translator<'_, 'p> {
    fn body(&mut self) {
        let (facts, mut starts) = (self.vm.codes.index_of(self.symbol, self.function), vec![]);
        self.go(Kind::Edge, [BlockId(0); 2]);
        for block in (0..self.function.blocks.len()).map(BlockId::new) {
            starts.push(self.code.ops.len() as u32);
            (self.block, self.index, self.block_start) = (block, 0, self.code.ops.len());
            self.liveness.enter(self.function, block.index());
            if self.code.marked.contains(&(self.symbol, block)) {
                self.emit(Kind::Mark, 0, [0; 2], 0);
            }
            if self.vm.codes[facts].blocks[block.index()].is_endless || self.steps().is_err() {
                self.emit(Kind::Unsupported, 0, [0; 2], 0);
            }
        }
        for at in &self.jumps {
            self.code.ops[*at].data = self.code.ops[*at].data.map(|block| starts[block as usize]);
        }
    }

    fn steps(&mut self) -> Flow {
        while self.registers.len() < MOST_REGISTERS {
            self.forwarded = None;
            let index = self.index;
            self.probe_before()?;
            self.check_addresses()?;
            match step(self)? {
                Event::Ran => {
                    self.probe_after(index)?;
                    continue;
                }
                Event::Call(call) => {
                    self.call(call)?;
                    self.probe_after(index)?;
                    continue;
                }
                Event::Arrived => {}
                Event::Branch { condition, targets, site } => self.branch(condition, targets, site.is_some()),
                Event::Switch { value, ty, arms, .. } => self.switch(value, ty, arms)?,
            }
            return Ok(());
        }
        Err(untranslatable())
    }

    /// Checks the addresses that a sanitizer does, and no instruction.
    fn check_addresses(&mut self) -> Flow {
        for used in self.layout_uses.remove(&(self.block, self.index)).unwrap_or_default() {
            match used {
                LayoutUse::First(base) => {
                    let one = self.constant(1);
                    self.emit(Kind::CheckBase, 0, [base.0 as Register, one], 0);
                }
                LayoutUse::Element((index, ty), length) => {
                    let operands = [index.0 as Register, self.constant(length)];
                    self.emit(Kind::CheckElement, self.unused_bits(ty)?, operands, ty.is_signed().into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn probe_before(&mut self) -> Flow {
        if self.code.probes.is_none() {
            return Ok(());
        }
        self.probe(self.index, Sight::Start, (Operand::Constant(0), Scalar::TRUTH))?;
        let block = &self.function.blocks[self.block.index()];
        let decider = match (block.instructions.get(self.index), &block.terminator.0) {
            (Some((Instruction::Call(call), _)), _) if !matches!(call.callee, Operand::Symbol(_)) => {
                (call.callee, Scalar::Pointer)
            }
            (None, Terminator::Branch { condition, .. }) => (*condition, Scalar::TRUTH),
            (None, Terminator::Switch { value, ty, .. }) => (*value, *ty),
            _ => return Ok(()),
        };
        self.probe(self.index, Sight::Decision, decider)
    }

    fn probe_after(&mut self, index: usize) -> Flow {
        let code = self.function.blocks[self.block.index()]
            .instructions
            .get(index)
            .filter(|_| self.code.probes.is_some());
        let value = code.and_then(|instruction| assigned(self.function, instruction));
        value.map_or(Ok(()), |value| self.probe(index, Sight::Value(value.1), value))
    }

    fn probe(&mut self, index: usize, sight: Sight, (operand, ty): (Operand, Scalar)) -> Flow {
        let operand = match operand {
            Operand::Register(register) => register.0 as Register,
            other => self.value(other, ty)?,
        };
        let probes = self.code.probes.get_or_insert_default();
        probes.push(Probe { function: self.symbol, block: self.block, index, sight });
        let number = probes.len() as u32 - 1;
        self.emit(Kind::Probe, 0, [operand; 2], number);
        Ok(())
    }

    fn emit(&mut self, kind: Kind, unused_bits: u8, [left, right]: [Register; 2], data: u32) -> Register {
        self.code.ops.push(Op { kind, unused_bits, to: self.scratch, left, right, data: [data, 0] });
        self.scratch
    }

    fn wide(&mut self, op: Wide, operands: [Register; 2]) -> Register {
        self.code.wide_ops.push(op);
        self.emit(Kind::Wide, 0, operands, self.code.wide_ops.len() as u32 - 1)
    }

    fn last(&mut self) -> &mut Op {
        let last = self.code.ops.len() - 1;
        &mut self.code.ops[last]
    }

    /// Takes back the last operation, if it is of this kind and only the instruction at hand needs its result.
    fn take_back(&mut self, kind: Kind, result: Register) -> Option<Op> {
        let is_spare = self.code.ops.len() > self.block_start && self.liveness.ends_at(self.index, result);
        self.code.ops.pop_if(|op| is_spare && op.kind == kind && op.to == result)
    }

    fn go(&mut self, kind: Kind, targets: [BlockId; 2]) {
        self.emit(kind, 0, [0; 2], 0);
        self.aim(targets);
    }

    fn aim(&mut self, targets: [BlockId; 2]) {
        self.last().data = targets.map(|it| it.0);
        self.jumps.push(self.code.ops.len() - 1);
    }

    fn note_side(&mut self, holds: bool, target: BlockId) {
        self.code.sides.insert(Edge::of(self.code.ops.len() - 1, holds), (self.symbol, self.block, target));
    }

    /// A comparison and the branch on it are one operation.
    fn branch(&mut self, condition: Register, targets: [BlockId; 2], is_decision: bool) {
        match self.code.ops[self.code.ops.len() - 1] {
            Op { kind: Kind::Compare(relation), to, .. }
                if to == condition && self.code.ops.len() > self.block_start =>
            {
                self.last().kind = relation.branch()
            }
            _ => {
                let zero = self.constant(0);
                self.emit(Kind::IfUnequal, 63, [condition, zero], 0);
            }
        }
        self.aim(targets);
        if is_decision {
            self.note_side(true, targets[0]);
            self.note_side(false, targets[1]);
        }
    }

    fn switch(&mut self, value: Register, ty: Scalar, arms: &[Arm]) -> Flow {
        let unused_bits = self.unused_bits(ty)?;
        self.emit(Kind::Switch, unused_bits, [value, value], self.code.switches.len() as u32);
        let (mut ranges, mut otherwise) = (vec![], 0);
        for arm in arms {
            otherwise = self.code.ops.len() as u32;
            for (first, last) in arm.values.iter().map(|(first, last)| (*first as u64, *last as u64)) {
                // A signed range may go through zero.
                ranges.extend((first > last).then_some((0, last, otherwise)));
                ranges.push((first, if first > last { u64::MAX } else { last }, otherwise));
                self.code.numbers.push(first);
            }
            self.go(Kind::Edge, [arm.target; 2]);
            self.note_side(true, arm.target);
        }
        ranges.sort_unstable();
        self.code.switches.push(Switch { ranges, otherwise });
        Ok(())
    }

    fn call(&mut self, call: &'p Call) -> Flow {
        let (unit, mut arguments) = (self.symbol.unit, vec![]);
        for (operand, id) in &call.arguments {
            arguments.push(self.value(*operand, passed_as(self.vm, TypeRef { unit, id: *id }))?);
            self.note_number(arguments[arguments.len() - 1]);
        }
        let result = match call.result {
            CallResult::Ignored => self.scratch,
            CallResult::Register(to) => to.0 as Register,
            CallResult::Memory(address) => self.value(address, Scalar::Pointer)?,
        };
        let callee = self.value(call.callee, Scalar::Pointer)?;
        self.emit(Kind::Call, 0, [callee, callee], self.code.sites.len() as u32);
        self.code.sites.push(Site { call, unit, arguments, result }.into());
        self.index += 1;
        Ok(())
    }

    fn constant(&mut self, value: u64) -> Register {
        *self.constants.entry(value).or_insert_with(|| {
            self.registers.push(value);
            (self.registers.len() - 1) as Register
        })
    }

    fn note_number(&mut self, register: Register) {
        let value = self.registers[usize::from(register)];
        self.code.numbers.extend((register > self.scratch && value >> 32 == 0).then_some(value));
    }

    /// A pointer in a register is 64 bits wide on any target.
    fn unused_bits(&self, ty: Scalar) -> Flow<u8> {
        let width = if ty == Scalar::Pointer { 64 } else { self.vm.width(ty) };
        64u32.checked_sub(width).map(|it| it as u8).ok_or_else(untranslatable)
    }

    /// Whether the code sees other numbers for pointers than its registers hold.
    fn has_own_addresses(&self) -> bool {
        self.vm.pointer_width < 64 || self.code.layout.is_some()
    }

    fn access(&mut self, access: Access, kinds: [Kind; 5], operands: [Register; 2]) -> Flow<Register> {
        let is_plain = access.bits.is_none()
            && !self.vm.program.target().is_big_endian
            && (access.ty != Scalar::Pointer || !self.has_own_addresses());
        let size = [8, 16, 32, 64].iter().position(|it| is_plain && *it == self.vm.width(access.ty));
        let unused_bits = if is_wide(access.ty) { 0 } else { self.unused_bits(access.ty)? };
        self.code.accesses.push(access);
        // A member's offset is added by the access itself.
        let is_foldable = self.forwarded.is_none()
            && kinds[0] != Kind::NextArgument
            && (kinds[0] == Kind::Load8 || operands[0] != operands[1]);
        let member = is_foldable.then(|| self.take_back(Kind::Member, operands[0])).flatten();
        self.emit(
            kinds[size.unwrap_or(4)],
            unused_bits,
            [member.map_or(operands[0], |it| it.left), operands[1]],
            self.code.accesses.len() as u32 - 1,
        );
        self.last().data[1] = member.map_or(0, |it| it.data[0]);
        Ok(self.scratch)
    }
}

impl<'p> Values<'p> for Translator<'_, 'p> {
    type Value = Register;
    type Number = Register;

    fn position(&self) -> (&'p Function, BlockId, usize) {
        (self.function, self.block, self.index)
    }

    fn advance(&mut self, result: Option<(pathlens_ir::Register, Register)>) {
        if let Some((to, value)) = result {
            if value != self.scratch {
                self.emit(Kind::Copy, 0, [value, value], 0);
            }
            self.last().to = to.0 as Register;
            let is_set = self.registers[usize::from(value)] != UNSET || value < self.scratch;
            self.set_in[to.index()].iter_mut().for_each(|it| *it = is_set.then_some(self.block));
        }
        self.index += 1;
    }

    fn value(&mut self, operand: Operand, ty: Scalar) -> Flow<Register> {
        Ok(match operand {
            Operand::Register(register) => {
                let own = register.0 as Register;
                if let Some(copy) =
                    self.forwarded.is_none().then(|| self.take_back(Kind::Copy, own)).flatten()
                {
                    self.forwarded = Some((own, copy.left));
                }
                if let Some((_, source)) = self.forwarded.filter(|(temporary, _)| *temporary == own) {
                    return Ok(source);
                }
                let known = self.set_in[register.index()].as_mut().map(|it| it.replace(self.block));
                if known.is_some_and(|block| block != Some(self.block)) {
                    self.emit(Kind::RequireSet, 0, [own; 2], 0);
                }
                own
            }
            Operand::Constant(bits) if is_wide(ty) => {
                self.code.wide_constants.push(bits);
                self.constant(CONSTANT | (self.code.wide_constants.len() as u64 - 1))
            }
            Operand::Constant(bits) => self.constant(bits as u64),
            Operand::Symbol(id) => {
                let object = self.vm.symbol_object(self.vm.program.resolve(self.symbol.unit, id));
                self.constant(address_of(object).map_err(|_| untranslatable())?)
            }
            Operand::Slot(slot) => {
                let address = (self.function.registers.len() + slot.index()) as Register;
                self.emit(Kind::Local, 0, [address, address], (self.first_local + slot.index()) as u32);
                address
            }
        })
    }

    fn number(&mut self, operand: Operand, ty: Scalar) -> Flow<Register> {
        self.value(operand, ty)
    }

    fn unset(&mut self) -> Register {
        self.constant(UNSET)
    }

    fn line(&mut self, line: u64) -> Operand {
        Operand::Constant(line.into())
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        ty: Scalar,
        operands: [Register; 2],
        _: pathlens_ir::Register,
    ) -> Flow<Register> {
        if is_wide(ty) {
            return Ok(self.wide(Wide::Binary(op, ty), operands));
        }
        let (unsigned, signed, float) = match op {
            BinaryOp::Add => (Kind::Add, Kind::SignedAdd, Some(FloatOp::Add)),
            BinaryOp::Sub => (Kind::Sub, Kind::SignedSub, Some(FloatOp::Sub)),
            BinaryOp::Mul => (Kind::Mul, Kind::SignedMul, Some(FloatOp::Mul)),
            BinaryOp::Div => (Kind::Div, Kind::SignedDiv, Some(FloatOp::Div)),
            BinaryOp::Rem => (Kind::Rem, Kind::SignedRem, None),
            BinaryOp::And => (Kind::And, Kind::And, None),
            BinaryOp::Or => (Kind::Or, Kind::Or, None),
            BinaryOp::Xor => (Kind::Xor, Kind::Xor, None),
        };
        let kind = match ty {
            Scalar::Float { .. } => float.map_or(Kind::Unsupported, Kind::Float),
            _ if ty.is_signed() => signed,
            _ => unsigned,
        };
        Ok(self.emit(kind, self.unused_bits(ty)?, operands, 0))
    }

    /// A negative amount is a large one, since it is at least as wide as an `int`.
    fn shift(
        &mut self,
        op: ShiftOp,
        (value, ty): (Register, Scalar),
        (by, amount): (Register, Scalar),
    ) -> Flow<Register> {
        if is_wide(ty) || is_wide(amount) {
            return Ok(self.wide(Wide::Shift(op, ty, amount), [value, by]));
        }
        let kinds = if op == ShiftOp::Left {
            [Kind::ShiftLeft, Kind::SignedShiftLeft]
        } else {
            [Kind::ShiftRight, Kind::SignedShiftRight]
        };
        Ok(self.emit(kinds[usize::from(ty.is_signed())], self.unused_bits(ty)?, [value, by], 0))
    }

    fn negate(&mut self, ty: Scalar, value: Register) -> Register {
        if is_wide(ty) {
            return self.wide(Wide::Negate(ty), [value; 2]);
        }
        let sign = self.constant(1 << (self.vm.width(ty) - 1));
        self.emit(Kind::Xor, 0, [value, sign], 0)
    }

    fn compare(&mut self, op: CompareOp, ty: Scalar, mut operands: [Register; 2]) -> Flow<Register> {
        if is_wide(ty) {
            return Ok(self.wide(Wide::Compare(op, ty), operands));
        }
        operands.into_iter().for_each(|it| self.note_number(it));
        if matches!(op, CompareOp::Gt | CompareOp::Ge) {
            operands.reverse();
        }
        let (unsigned, signed, float) = match op {
            CompareOp::Eq => (Relation::Equal, Relation::Equal, FloatOp::Eq),
            CompareOp::Ne => (Relation::Unequal, Relation::Unequal, FloatOp::Eq),
            CompareOp::Lt | CompareOp::Gt => (Relation::Less, Relation::SignedLess, FloatOp::Lt),
            CompareOp::Le | CompareOp::Ge => (Relation::AtMost, Relation::SignedAtMost, FloatOp::Le),
        };
        let is_float = matches!(ty, Scalar::Float { .. });
        let kind = if is_float {
            Kind::Float(float)
        } else if ty == Scalar::Pointer && self.code.layout.is_some() && unsigned != signed {
            Kind::Order(unsigned)
        } else {
            Kind::Compare(if ty.is_signed() { signed } else { unsigned })
        };
        let truth = self.emit(kind, self.unused_bits(ty)?, operands, 0);
        if is_float && op == CompareOp::Ne {
            let one = self.constant(1);
            self.emit(Kind::Xor, 0, [truth, one], 0);
        }
        Ok(truth)
    }

    fn convert(&mut self, mut value: Register, mut from: Scalar, to: Scalar) -> Flow<Register> {
        let address = Scalar::Int { bits: self.vm.pointer_width, signed: false };
        let has_own_addresses = self.has_own_addresses();
        if from != to && from == Scalar::Pointer {
            from = address;
            value = if has_own_addresses { self.emit(Kind::Narrow, 0, [value, value], 0) } else { value };
        }
        if from != to && to == Scalar::Pointer {
            let value = self.convert(value, from, address)?;
            return Ok(if has_own_addresses { self.emit(Kind::Widen, 0, [value, value], 0) } else { value });
        }
        if from != to && (is_wide(from) || is_wide(to)) {
            return Ok(self.wide(Wide::Convert(from, to), [value; 2]));
        }
        if from == to {
            return Ok(value);
        }
        let (unused, wanted) = (self.unused_bits(from)?, self.unused_bits(to)?);
        let how = match (from, to) {
            (Scalar::Float { .. }, Scalar::Float { .. }) => FloatConversion::Resize,
            (Scalar::Float { .. }, _) if to.is_signed() => FloatConversion::ToSigned,
            (Scalar::Float { .. }, _) => FloatConversion::ToUnsigned,
            (_, Scalar::Float { .. }) if from.is_signed() => FloatConversion::FromSigned,
            (_, Scalar::Float { .. }) => FloatConversion::FromUnsigned,
            _ if wanted > unused => {
                let mask = self.constant(u64::MAX >> wanted);
                return Ok(self.emit(Kind::And, 0, [value, mask], 0));
            }
            _ if wanted < unused && from.is_signed() => {
                return Ok(self.emit(Kind::SignExtend, unused, [value, value], wanted.into()));
            }
            _ => return Ok(value),
        };
        Ok(self.emit(Kind::FloatConvert(how), unused, [value, value], self.vm.width(to)))
    }

    fn offset(&mut self, base: Register, (index, ty): (Register, Scalar), scale: i64) -> Flow<Register> {
        if self.code.layout.is_some() {
            self.emit(Kind::CheckBase, 0, [base, index], 0);
        }
        let bytes = self.registers[usize::from(index)].saturating_mul(scale as u64);
        if index > self.scratch
            && self.registers[usize::from(index)] < 1 << 15
            && self.vm.width(ty) >= 16
            && bytes < 1 << 20
        {
            // A member is so many bytes on, as a `ptrdiff_t`.
            if scale != 1 || ty != self.vm.program.target().pointer_sized(true) {
                self.code.strides.insert(self.code.ops.len(), scale as u32);
            }
            return Ok(self.emit(Kind::Member, 0, [base, base], bytes as u32));
        }
        self.emit(Kind::Offset, self.unused_bits(ty)?, [base, index], small(scale)?);
        self.last().data[1] = (ty.is_signed() || self.vm.width(ty) >= self.vm.pointer_width).into();
        Ok(self.scratch)
    }

    fn distance(&mut self, pointers: [Register; 2], scale: u64, ty: Scalar) -> Flow<Register> {
        let kind = if self.code.layout.is_some() { Kind::Gap } else { Kind::Distance };
        Ok(self.emit(kind, self.unused_bits(ty)?, pointers, small(scale.max(1))?))
    }

    fn check_index(&mut self, (index, ty): (Register, Scalar), length: Register) -> Flow {
        self.note_number(length);
        self.emit(Kind::CheckIndex, self.unused_bits(ty)?, [index, length], ty.is_signed().into());
        Ok(())
    }

    fn view(&mut self, pointer: Register, pointee: TypeId) {
        self.emit(Kind::View, 0, [pointer, pointer], self.symbol.unit);
        self.last().data[1] = pointee.0;
    }

    fn load(&mut self, address: Register, access: Access) -> Flow<Register> {
        self.access(
            access,
            [Kind::Load8, Kind::Load16, Kind::Load32, Kind::Load64, Kind::Load],
            [address, address],
        )
    }

    fn store(&mut self, address: Register, value: Register, access: Access) -> Flow {
        let widest = if access.ty == Scalar::Pointer { Kind::StorePointer } else { Kind::Store64 };
        self.access(
            access,
            [Kind::Store8, Kind::Store16, Kind::Store32, widest, Kind::Store],
            [address, value],
        )
        .map(drop)
    }

    fn copy(&mut self, to: Register, from: Option<Register>, size: u64) -> Flow {
        self.emit(
            if from.is_some() { Kind::CopyBytes } else { Kind::ZeroBytes },
            0,
            [to, from.unwrap_or(to)],
            small(size)?,
        );
        Ok(())
    }

    fn allocate(&mut self, count: Register, element_size: u64) -> Flow<Register> {
        Ok(self.emit(Kind::Allocate, 0, [count, count], small(element_size)?))
    }

    fn end_scope(&mut self, slot: SlotId) {
        self.emit(Kind::EndScope, 0, [(self.function.registers.len() + slot.index()) as Register; 2], 0);
    }

    fn start_arguments(&mut self, list: Register) -> Flow {
        self.emit(Kind::StartArguments, 0, [list, list], 0);
        Ok(())
    }

    fn next_argument(&mut self, list: Register, ty: Scalar) -> Flow<Register> {
        self.access(plain_access(ty), [Kind::NextArgument; 5], [list, list])
    }

    fn leave(&mut self, terminator: &'p Terminator) -> Flow<bool> {
        match terminator {
            Terminator::Jump(target) if target.0 == self.block.0 + 1 => {}
            Terminator::Jump(target) => self.go(Kind::Jump, [*target; 2]),
            Terminator::Require { check, body, .. } => self.go(Kind::IfEntry, [*check, *body]),
            Terminator::Return(value) => {
                let ty = result_type(self.vm, self.symbol);
                let types = self.vm.program.types(ty);
                let size = types.size(ty.id).filter(|_| value.is_some() && types.is_aggregate(ty.id));
                let value = match value {
                    Some(value) => self.value(*value, passed_as(self.vm, ty))?,
                    None => self.unset(),
                };
                self.emit(Kind::Return, 0, [value, value], small(size.unwrap_or(0))?);
            }
            Terminator::Fail { precondition } => _ = self.emit(Kind::Fail, 0, [0; 2], (*precondition).into()),
            Terminator::Unreachable => _ = self.emit(Kind::Invalid, 0, [0; 2], 0),
            _ => return Err(untranslatable()),
        }
        Ok(true)
    }
}

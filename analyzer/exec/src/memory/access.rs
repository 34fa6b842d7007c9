//! Loads, stores and copies through pointers, with all their checks.

use super::outside::visit::element_of;
use pathlens_ir::{Access, CompareOp, Scalar, TypeRef};
use pathlens_solver::{BinaryOp, Node, Term, mask};

use super::outside::guesses::note_touch;
use crate::inputs::{Kind, Provenance, leaves, member_range};
use crate::machine::{Detail, Flow, Halt, LONG_REPLAY, Machine};
use crate::memory::inputs::casts::follow_cast;
use crate::state::{Block, Cell, Content, Extent, LARGEST_OBJECT, State, Storage};
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{FaultKind, Step};

/// An access to the first page is through null, whatever member or index was added.
pub(crate) const NULL_PAGE: u64 = 4096;
/// How many places an access may choose among in one term. Past these, the path forks on the offset.
const MOST_LOAD_CHOICES: i128 = 1024;
const MOST_STORE_CHOICES: i128 = 64;
const MOST_INPUT_CHOICES: i128 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    Write,
}

impl<'p> Machine<'p> {
    pub fn load(&mut self, state: &mut State<'p>, address: Value, access: Access) -> Flow<Value> {
        if let Some(register) = self.register_at(state, address, access)? {
            return self.read_register(state, register, access);
        }
        let size = access.bits.map_or(self.size_of(access.ty), |field| field.bytes());
        let Pointer { object, offset } = self.reach(state, address, Bits::Known(size), Intent::Read)?;
        if access.volatile
            && let Some(value) = self.read_again(state, Pointer { object, offset }, access)?
        {
            return Ok(value);
        }
        if let (Bits::Term(offset), None) = (offset, access.bits)
            && let Some(value) = self.load_any(state, object, offset, access.ty)
        {
            return Ok(value.into());
        }
        let offset = self.settle_access(state, Pointer { object, offset }, access)?;
        let value = match access.bits {
            Some(field) => self.read_field(state, object, offset, access.ty, field),
            None => self.read(state, object, offset, access.ty),
        };
        match value {
            Value::Unset => {
                let detail = match state.memory.get(object).map(|block| block.storage) {
                    Some(Storage::Heap(allocation)) => Detail::UnsetBlock(allocation),
                    _ => Detail::Own(None),
                };
                Err(self.fail(state, FaultKind::UninitializedRead, detail))
            }
            Value::Bits(Bits::Term(term)) => self.bound_member(state, term).map(|()| value),
            value => Ok(value),
        }
    }

    /// Forks until the offset is known.
    #[inline]
    fn settle_access(&mut self, state: &mut State<'p>, at: Pointer, access: Access) -> Flow<i64> {
        let offset = self.settle(state, at.offset)?;
        if access.bits.is_none() && offset as u64 & (self.size_of(access.ty) - 1) != 0 {
            self.note_misalignment(state, at.object, offset);
        }
        Ok(offset)
    }

    /// A sanitizer stops such an access to an array, unless a packed struct may explain it.
    #[cold]
    fn note_misalignment(&self, state: &mut State<'p>, object: ObjectId, offset: i64) {
        let types = &self.program.unit(state.frame.symbol).types;
        let is_packed = |id| {
            let mut fields =
                types.record(id).into_iter().flat_map(|it| &it.fields).filter(|it| it.bits.is_none());
            let align = |id| types.layout(id).map_or(1, |it| it.align);
            fields.any(|it| align(it.ty) > align(id))
        };
        let is_in_an_array = |ty: TypeRef| {
            let first = || leaves(self.program, ty, (0, true), offset..offset + 1, 1).pop();
            self.program.types(ty).record(ty.id).is_none()
                || first().is_some_and(|it| matches!(it.steps.last(), Some(Step::Index(_))))
        };
        let element = element_of(self, &state.memory, object);
        if state.world.caveat.is_none() && element.is_none_or(is_in_an_array) && !types.ids().any(is_packed) {
            state.note_caveat("it makes an access that is not aligned");
        }
    }

    /// A member that the library has filled is bounded when it is read, so that tests list no others.
    fn bound_member(&mut self, state: &mut State<'p>, term: Term) -> Flow {
        let Node::Variable(var) = self.terms.node(term) else { return Ok(()) };
        let Some(range) = member_range(self.inputs.identity(var)) else { return Ok(()) };
        let (ty, width) = (self.inputs.variable(var).ty, self.terms.bits(term));
        let [low, high] =
            [*range.start(), mask(width - 1).min(*range.end())].map(|it| self.terms.number(width, it));
        let is_inside = self.is_within(ty, Bits::Term(term), low, (CompareOp::Le, high));
        self.assume(state, is_inside)
    }

    pub fn store(&mut self, state: &mut State<'p>, address: Value, value: Value, access: Access) -> Flow {
        if let Some(register) = self.register_at(state, address, access)? {
            return self.record_write(state, &self.register(register, access), value, access);
        }
        let size = access.bits.map_or(self.size_of(access.ty), |field| field.bytes());
        let Pointer { object, offset } = self.reach(state, address, Bits::Known(size), Intent::Write)?;
        if let (Bits::Term(offset), Value::Bits(value), None) = (offset, value, access.bits)
            && self.store_any(state, object, offset, access.ty, value).is_some()
        {
            return Ok(());
        }
        let offset = self.settle_access(state, Pointer { object, offset }, access)?;
        if access.volatile
            && let Some(place) = self.volatile_place(state, object, offset, access)
        {
            self.record_write(state, &place, value, access)?;
        }
        match (access.bits, value) {
            (Some(field), Value::Bits(bits)) => {
                self.write_field(state, object, offset, (bits, access.ty), field)
            }
            (Some(_), _) => return Err(Halt::unsupported("a pointer stored in a bit-field")),
            (None, _) => self.write(state, object, offset, access.ty, value),
        }
        Ok(())
    }

    pub(crate) fn copy_bytes(&mut self, state: &mut State<'p>, to: Value, from: Value, size: u64) -> Flow {
        let (source, start) = self.locate(state, from, size, Intent::Read)?;
        let (target, offset) = self.locate(state, to, size, Intent::Write)?;
        if let Some(block) = self.inputs.pointee(source).and_then(|_| state.memory.get_mut(source)) {
            block.furthest = block.furthest.max(start + size as i64);
        }
        self.transfer(state, (source, start), (target, offset), size);
        Ok(())
    }

    pub(crate) fn fill_bytes(&mut self, state: &mut State<'p>, to: Value, byte: Bits, size: u64) -> Flow {
        let (object, start) = self.locate(state, to, size, Intent::Write)?;
        self.put(state, object, Cell { start, end: start + size as i64, content: Content::Fill(byte) });
        Ok(())
    }

    /// Checks an access, and forks until its offset is known.
    pub fn locate(
        &mut self,
        state: &mut State<'p>,
        address: Value,
        size: u64,
        intent: Intent,
    ) -> Flow<(ObjectId, i64)> {
        let pointer = self.reach(state, address, Bits::Known(size), intent)?;
        Ok((pointer.object, self.settle(state, pointer.offset)?))
    }

    /// Checks that `size` bytes at an address may be accessed.
    pub fn reach(
        &mut self,
        state: &mut State<'p>,
        address: Value,
        size: Bits,
        intent: Intent,
    ) -> Flow<Pointer> {
        let pointer = self.live_object(state, address)?;
        match self.inputs.kind(pointer.object) {
            Some(Kind::Function(_)) => return Err(Halt::unsupported("an access to a function's code")),
            Some(Kind::Constant { is_writable: false, .. }) if intent == Intent::Write => {
                return Err(self.fail(state, FaultKind::OutOfBounds, Detail::ReadOnly));
            }
            _ => {}
        }
        let pointer = Pointer { offset: self.simplify(state, pointer.offset), ..pointer };
        self.check_bounds(state, pointer, size, intent)?;
        note_touch(self, state, pointer, size);
        Ok(Pointer { offset: self.simplify(state, pointer.offset), ..pointer })
    }

    /// Checks that an address is in an object that exists.
    pub(crate) fn live_object(&mut self, state: &mut State<'p>, address: Value) -> Flow<Pointer> {
        let pointer = match self.resolve(state, address) {
            Value::Pointer(pointer) => pointer,
            Value::Bits(Bits::Term(number)) if follow_cast(self, state, number)? => {
                return self.live_object(state, address);
            }
            // Only a sentinel is a pointer that resolves to a number. It is as empty as null.
            Value::Bits(_) if matches!(address, Value::Pointer(_)) => {
                return Err(self.fail(state, FaultKind::NullDereference, Detail::Sentinel));
            }
            Value::Bits(bits) => return Err(self.stray_access(state, bits)),
            Value::Unset => return Err(self.fail(state, FaultKind::UninitializedRead, Detail::Own(None))),
        };
        let is_sound = |block: &Block| block.null == Bits::FALSE && block.freed == Bits::FALSE;
        match (state.memory.get(pointer.object).map(is_sound), pointer.object) {
            (Some(true), _) => Ok(pointer),
            (Some(false), _) => {
                self.require_non_null(state, pointer.object)?;
                if is_freed(self, state, pointer.object)? {
                    return Err(self.fail(state, FaultKind::UseAfterFree, Detail::Freed(pointer.object)));
                }
                Ok(pointer)
            }
            (None, ObjectId::Made(_)) => Err(self.fail(state, FaultKind::UseAfterFree, Detail::ScopeEnded)),
            (None, ObjectId::Shared(_)) if self.first_touch(state, pointer.object)? => Ok(pointer),
            (None, ObjectId::Shared(_)) => self.live_object(state, address),
        }
    }

    fn stray_access(&mut self, state: &mut State<'p>, address: Bits) -> Halt {
        match self.simplify(state, address) {
            Bits::Known(address)
                if address < NULL_PAGE || state.world.offsets_from_null.contains(&address) =>
            {
                self.fail(state, FaultKind::NullDereference, Detail::None)
            }
            Bits::Known(_) => Halt::unsupported("a copy, a call or a library function at a fixed address"),
            Bits::Term(_) => Halt::unsupported("a pointer made from an integer"),
        }
    }

    /// The known offsets that a term may equal, if they are few.
    fn choices(
        &mut self,
        state: &State<'p>,
        object: ObjectId,
        offset: Term,
        size: u64,
        most: i128,
    ) -> Option<Vec<i64>> {
        let most = if self.is_replay() && state.decisions >= LONG_REPLAY { 1 } else { most };
        let (mut low, mut high) = state.constraints.signed_range(&self.terms, offset);
        low = low.max(0);
        if let Extent::Sized(Bits::Known(total)) = state.memory.get(object)?.extent {
            high = high.min(i128::from(total) - i128::from(size));
        } else if state.constraints.signed_range(&self.terms, offset).0 < 0 {
            return None;
        }
        let example = i128::from(self.terms.eval(offset, self.witness(state)) as i64);
        let stride = self.stride(offset).max(1) as i128;
        low += (example - low).rem_euclid(stride);
        ((high - low) / stride < most).then(|| (low as i64..=high as i64).step_by(stride as usize).collect())
    }

    fn load_any(
        &mut self,
        state: &mut State<'p>,
        object: ObjectId,
        offset: Term,
        ty: Scalar,
    ) -> Option<Bits> {
        let most = match self.inputs.kind(object) {
            _ if ty == Scalar::Pointer => return None,
            // A position that only the input size bounds is best tried at one value first.
            Some(Kind::Pointee) if self.terms.unsigned_range(offset).1 >= 1 << 16 => return None,
            Some(Kind::Variable(_) | Kind::Pointee) => MOST_INPUT_CHOICES,
            _ => MOST_LOAD_CHOICES,
        };
        // A block that was cleared as a whole, whatever its size, is the same everywhere.
        if let [cell @ Cell { start: 0, content: Content::Fill(_), .. }] =
            *state.memory.get(object)?.written.all()
            && matches!(object, ObjectId::Made(_))
            && cell.end >= LARGEST_OBJECT as i64
        {
            let value = self.read(state, object, 0, ty);
            return self.as_bits(state, value);
        }
        let mut result = None;
        for choice in self.choices(state, object, offset, self.size_of(ty), most)?.into_iter().rev() {
            let Value::Bits(value) = self.read(state, object, choice, ty) else { return None };
            // Testing for "at most" lets a run of equal entries in a table share one test.
            let is_here = self.terms.on_offsets(BinaryOp::SLe, Bits::Term(offset), Bits::offset(choice));
            result = Some(match result {
                Some((later, next)) if next == value => (later, value),
                Some((later, _)) => (self.terms.choose(is_here, self.width(ty), value, later), value),
                None => (value, value),
            });
        }
        result.map(|(value, _)| value)
    }

    fn store_any(
        &mut self,
        state: &mut State<'p>,
        object: ObjectId,
        offset: Term,
        ty: Scalar,
        value: Bits,
    ) -> Option<()> {
        // An outcome lists the writes to shared objects, and must not list those that did not happen.
        if matches!(object, ObjectId::Shared(_))
            || ty == Scalar::Pointer
            || self.stride(offset) < self.size_of(ty)
        {
            return None;
        }
        let mut updates = vec![];
        for choice in self.choices(state, object, offset, self.size_of(ty), MOST_STORE_CHOICES)? {
            let Value::Bits(old) = self.read(state, object, choice, ty) else { return None };
            let is_here = self.terms.equals(OFFSET_BITS, Bits::Term(offset), choice as u128);
            updates.push((choice, self.terms.choose(is_here, self.width(ty), value, old)));
        }
        for (choice, value) in updates {
            self.write(state, object, choice, ty, value.into());
        }
        Some(())
    }

    /// A number that divides the difference of any two values of an offset.
    fn stride(&self, offset: Term) -> u64 {
        let power_of_two = 1 << self.terms.trailing_zeros(offset).min(20);
        let Node::Binary(op, left, right) = self.terms.node(offset) else { return power_of_two };
        let (term, constant) = match (self.terms.as_constant(left), self.terms.as_constant(right)) {
            (Some(constant), None) => (right, constant),
            (None, Some(constant)) => (left, constant),
            _ => return power_of_two,
        };
        let (low, high) = self.terms.signed_range(term);
        let cannot_wrap = low.unsigned_abs().max(high.unsigned_abs()) < 1 << 40 && constant < 1 << 20;
        match op {
            BinaryOp::Add => self.stride(term),
            BinaryOp::Mul if cannot_wrap => (constant as u64).max(power_of_two),
            _ => power_of_two,
        }
    }
}

/// Whether an object has been freed. A `realloc` that the path has not tested is taken to have succeeded.
pub(crate) fn is_freed<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId) -> Flow<bool> {
    let freed = state.memory.get(object).map_or(Bits::FALSE, |block| block.freed);
    match vm.simplify(state, freed) {
        Bits::FALSE => Ok(false),
        freed @ Bits::Term(_) if !awaits_test(vm, freed) => {
            let is_kept = vm.terms.negate(freed);
            if !vm.is_possible(state, is_kept) {
                return Ok(true);
            }
            vm.assumptions.insert("a block is not used again after a `realloc` to 0 bytes".into());
            vm.assume(state, is_kept).map(|()| false)
        }
        freed => vm.assume(state, freed).map(|()| true),
    }
}

/// Whether a simplified condition rests on an allocation that the path has not tested.
pub(crate) fn awaits_test(vm: &Machine, condition: Bits) -> bool {
    condition.variables(&vm.terms).iter().any(|var| vm.inputs.provenance(*var) == Provenance::Allocation)
}

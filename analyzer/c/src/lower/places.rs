//! Where values live: reading, writing and initializing variables and memory.

use pathlens_ir::{
    Access, BinaryOp, BitField, Instruction, LayoutUse, MemberPlace, Operand, Register, Scalar, SlotId,
    TypeId,
};

use super::Lowerer;
use crate::syntax::Extent;
use crate::typed::{Expr, ExprKind, Local, LocalId, Part};

#[derive(Clone, Copy)]
pub(super) enum Storage {
    Register(Register),
    Slot(SlotId),
    /// The register holds its address: a record parameter, or a variable-length array.
    Indirect(Register),
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Variable(LocalId, Register),
    Memory { base: Operand, offset: u64, bits: Option<BitField>, member: Option<MemberPlace> },
}

impl Place {
    pub(super) fn at(base: Operand) -> Self {
        Self::Memory { base, offset: 0, bits: None, member: None }
    }

    pub(super) fn part(self, added: u64, bits: Option<BitField>) -> Self {
        match self {
            Self::Memory { base, offset, .. } => {
                Self::Memory { base, offset: offset + added, bits, member: None }
            }
            Self::Variable(..) => self,
        }
    }

    fn member(self, own: MemberPlace) -> Self {
        let Self::Memory { base, offset, member, .. } = self else { return self };
        let record = member.filter(|outer| outer.offset == offset).map_or(own.record, |outer| outer.record);
        let offset = offset + own.offset;
        Self::Memory { base, offset, bits: own.bits, member: Some(MemberPlace { record, offset, ..own }) }
    }
}

impl Lowerer<'_> {
    pub(super) fn fits_register(&self, local: &Local) -> bool {
        !local.is_address_taken
            && !self.types.qualifiers(local.ty).volatile
            && self.types.scalar(local.ty).is_some()
    }

    pub(super) fn storage(&mut self, id: LocalId) -> Storage {
        if let Some(storage) = self.storage[id.0] {
            return storage;
        }
        let local = &self.body.tables.locals[id.0];
        let name = local.name.clone();
        let storage = match self.types.scalar(local.ty) {
            Some(scalar) if self.fits_register(local) => Storage::Register(self.code.register(name, scalar)),
            _ if self.types.size(local.ty).is_none() => {
                Storage::Indirect(self.code.register(name, Scalar::Pointer))
            }
            _ => Storage::Slot(self.code.aligned_slot(name, local.ty, local.align)),
        };
        *self.storage[id.0].insert(storage)
    }

    pub(super) fn local(&mut self, id: LocalId) -> Place {
        match self.storage(id) {
            Storage::Register(register) => Place::Variable(id, register),
            Storage::Slot(slot) => Place::at(Operand::Slot(slot)),
            Storage::Indirect(register) => Place::at(Operand::Register(register)),
        }
    }

    /// `is_accessed` is false when only the address is wanted, which may be one past an array's end.
    pub(super) fn place(&mut self, expr: &Expr, is_accessed: bool) -> Place {
        match &expr.kind {
            ExprKind::Local(id) => self.local(*id),
            ExprKind::Global(id) => Place::at(Operand::Symbol(*id)),
            ExprKind::Dereference(pointer) => Place::at(self.value(pointer)),
            ExprKind::Member { base, offset, bits, .. } => self
                .place(base, is_accessed)
                .member(MemberPlace { record: base.ty, offset: *offset, bits: *bits, ty: expr.ty }),
            ExprKind::Element { base, index, scale, length } => {
                if let Some(element) =
                    is_accessed.then(|| self.counted_element(base, index, *scale, expr.at)).flatten()
                {
                    return element;
                }
                let base = match &base.kind {
                    ExprKind::Address(array) if array.at == base.at => {
                        let place = self.place(array, is_accessed);
                        self.address(place, array.at)
                    }
                    _ => self.value(base),
                };
                let (index_ty, index) = (self.scalar(index.ty, index.at), self.value(index));
                match (length.as_deref(), index) {
                    (Some(length), _) if is_accessed => {
                        let length = self.value(length);
                        self.emit(Instruction::CheckIndex { index_ty, index, length }, expr.at);
                    }
                    (Some(&Expr { kind: ExprKind::Int(length), .. }), Operand::Register(index)) => {
                        self.code.note_layout(LayoutUse::Element((index, index_ty), length as u64))
                    }
                    _ => {}
                }
                self.note_stride(Some(expr.ty), index);
                Place::at(self.offset(base, index_ty, index, *scale, expr.at))
            }
            ExprKind::Literal(id, parts) => {
                self.initialize(*id, parts, expr.at);
                self.local(*id)
            }
            _ => Place::at(self.value(expr)),
        }
    }

    /// An element of a member whose length another member holds. `None` if `base` is no such member.
    fn counted_element(&mut self, base: &Expr, index: &Expr, scale: i64, at: Extent) -> Option<Place> {
        let (ExprKind::Address(member) | ExprKind::Read(member)) = &base.kind else { return None };
        let ExprKind::Member { base: record, offset, counted_by: Some(counter), .. } = &member.kind else {
            return None;
        };
        let is_read = matches!(base.kind, ExprKind::Read(_));
        (is_read || member.at == base.at).then_some(())?;
        let (ty, record) = (record.ty, self.place(record, true));
        let record = self.settle(record, at);
        let start = record.member(MemberPlace { record: ty, offset: *offset, bits: None, ty: member.ty });
        let start = if is_read { self.load(start, member.ty, at) } else { self.address(start, at) };
        let count = record.member(MemberPlace {
            record: ty,
            offset: counter.offset,
            bits: counter.bits,
            ty: counter.ty,
        });
        // C leaves open which count `a[n++]` and `a[--n]` go by. The bits of both together are enough for either.
        let left = self.load(count, counter.ty, at);
        let (index_ty, index) = (self.scalar(index.ty, index.at), self.value(index));
        let (right, ty) = (self.load(count, counter.ty, at), self.scalar(counter.ty, at));
        let value = self.compute(ty, at, |to| Instruction::Binary { to, op: BinaryOp::Or, ty, left, right });
        let size = self.target.pointer_sized(false);
        let length = self.compute(size, at, |to| Instruction::Convert { to, from: ty, value });
        self.emit(Instruction::CheckIndex { index_ty, index, length }, at);
        self.note_stride(self.types.pointee(base.ty), index);
        Some(Place::at(self.offset(start, index_ty, index, scale, at)))
    }

    pub(super) fn address(&mut self, place: Place, at: Extent) -> Operand {
        if let Place::Memory { offset, member: Some(member), .. } = place
            && offset == member.offset
        {
            self.code.note_layout(LayoutUse::Address(member));
        }
        if let Place::Memory { base: Operand::Register(base), offset: 0, member: Some(_), .. } = place {
            self.code.note_layout(LayoutUse::First(base));
        }
        self.displaced(place, at)
    }

    /// The address for the load or the store that comes next.
    pub(super) fn accessed(&mut self, place: Place, at: Extent) -> Operand {
        let Place::Memory { base, member, .. } = self.settle(place, at) else {
            unreachable!("a variable is not loaded")
        };
        member.into_iter().for_each(|it| self.code.note_layout(LayoutUse::Access(it)));
        base
    }

    fn displaced(&mut self, place: Place, at: Extent) -> Operand {
        let Place::Memory { base, offset, .. } = place else {
            unreachable!("a local whose address is taken lives in memory")
        };
        let index_ty = self.target.pointer_sized(true);
        self.offset(base, index_ty, Operand::Constant(offset.into()), 1, at)
    }

    /// For the instruction that comes next, unless its `index` makes that needless.
    pub(super) fn note_stride(&mut self, element: Option<TypeId>, index: Operand) {
        if let Some(element) =
            element.filter(|it| self.types.is_aggregate(*it) && index != Operand::Constant(0))
        {
            self.code.note_layout(LayoutUse::Stride(element));
        }
    }

    pub(super) fn offset(
        &mut self,
        base: Operand,
        index_ty: Scalar,
        index: Operand,
        scale: i64,
        at: Extent,
    ) -> Operand {
        if index == Operand::Constant(0) {
            return base;
        }
        self.compute(Scalar::Pointer, at, |to| Instruction::Offset { to, base, index_ty, index, scale })
    }

    /// Computes the address once, for a place that is loaded or stored.
    pub(super) fn settle(&mut self, place: Place, at: Extent) -> Place {
        let Place::Memory { offset, bits, member, .. } = place else { return place };
        member
            .filter(|_| offset > 0)
            .into_iter()
            .for_each(|it| self.code.note_layout(LayoutUse::Approach(it)));
        Place::Memory { base: self.displaced(place, at), offset: 0, bits, member }
    }

    /// A record's value is its address.
    pub(super) fn load(&mut self, place: Place, ty: TypeId, at: Extent) -> Operand {
        match (place, self.types.scalar(ty)) {
            (Place::Variable(id, register), Some(scalar)) if self.may_change_before_use(id, at) => {
                self.copy(Operand::Register(register), scalar, at)
            }
            (Place::Variable(_, register), _) => Operand::Register(register),
            (Place::Memory { bits, .. }, Some(scalar)) => {
                let address = self.accessed(place, at);
                let access = Access { ty: scalar, bits, volatile: self.types.qualifiers(ty).volatile };
                self.compute(scalar, at, |to| Instruction::Load { to, address, access })
            }
            (Place::Memory { base, .. }, None) => {
                let from = self.address(place, at);
                if self.is_watched(base, ty) { self.read_volatile_record(from, ty, at) } else { from }
            }
        }
    }

    pub(super) fn copy(&mut self, value: Operand, ty: Scalar, at: Extent) -> Operand {
        self.compute(ty, at, |to| Instruction::Copy { to, value })
    }

    pub(super) fn store(&mut self, place: Place, value: Operand, ty: TypeId, at: Extent) {
        let instruction = match (place, self.types.scalar(ty)) {
            (Place::Variable(_, to), _) => Instruction::Copy { to, value },
            (Place::Memory { bits, .. }, Some(scalar)) => {
                let access = Access { ty: scalar, bits, volatile: self.types.qualifiers(ty).volatile };
                Instruction::Store { address: self.accessed(place, at), value, access }
            }
            (Place::Memory { base, .. }, None) if self.is_watched(base, ty) => {
                let to = self.address(place, at);
                return self.write_volatile_record([to, value], ty, at);
            }
            (Place::Memory { .. }, None) => {
                Instruction::CopyBytes { to: self.address(place, at), from: value, size: self.size(ty) }
            }
        };
        self.emit(instruction, at);
    }

    /// Stores a value that has no other use. A copy is blamed on its source, which may be unset.
    pub(super) fn store_last(
        &mut self,
        place: Place,
        value: Operand,
        ty: TypeId,
        at: Extent,
        source: Extent,
    ) {
        match place {
            Place::Variable(_, variable) if self.code.redirect(value, variable) => {}
            Place::Variable(..) => self.store(place, value, ty, source),
            Place::Memory { .. } => self.store(place, value, ty, at),
        }
    }

    /// A copy of a record, which later changes to the original leave alone.
    pub(super) fn copy_record(&mut self, from: Operand, ty: TypeId, at: Extent) -> Operand {
        let to = Operand::Slot(self.code.slot(None, ty));
        self.store(Place::at(to), from, ty, at);
        to
    }

    pub(super) fn initialize(&mut self, id: LocalId, parts: &[Part], at: Extent) {
        let (place, ty) = (self.local(id), self.body.tables.locals[id.0].ty);
        let size = self.size(ty);
        let is_covered = matches!(parts, [only] if only.size == size && only.bits.is_none());
        if let (Place::Memory { base, .. }, false) = (place, is_covered) {
            self.emit(Instruction::ZeroBytes { to: base, size }, at);
        }
        for Part { offset, bits, size, value } in parts {
            let (mark, place) = (self.code.mark(), place.part(*offset, *bits));
            if let ExprKind::Global(string) = value.kind {
                let (to, from) = (self.address(place, value.at), Operand::Symbol(string));
                self.emit(Instruction::CopyBytes { to, from, size: *size }, value.at);
            } else {
                let operand = self.value(value);
                let stored = if self.types.scalar(ty).is_some() { ty } else { value.ty };
                self.store_last(place, operand, stored, value.at, value.at);
            }
            self.code.release(mark, None);
        }
    }

    /// Whether the expression around this read goes on to assign the variable, as `x + (x = 1, 2)` does.
    /// An assignment around the read comes after its use.
    fn may_change_before_use(&self, id: LocalId, read: Extent) -> bool {
        let Some(whole) = self.full_expression else { return false };
        let all = &self.body.tables.locals[id.0].assignments;
        let later = &all[all.partition_point(|assignment| assignment.end <= whole.start)..];
        let mut inside = later.iter().take_while(|assignment| assignment.end <= whole.end);
        inside.any(|assignment| read.start < assignment.start || assignment.end < read.end)
    }
}

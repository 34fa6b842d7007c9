//! Copies of records that are `volatile`, or have such members. Each such scalar is one access, in their order.

use pathlens_ir::{Access, BitField, Field, Instruction, Operand, Terminator, Type, TypeId, Types};
use rustc_hash::FxHashSet;

use super::Lowerer;
use super::places::Place;
use crate::syntax::Extent;

/// The members and elements that one copy may go through.
const MOST_PARTS: usize = 256;

impl Lowerer<'_> {
    /// Whether copying a record there is an event. Nothing else sees a local.
    pub(super) fn is_watched(&self, base: Operand, ty: TypeId) -> bool {
        !matches!(base, Operand::Slot(_)) && self.types.record(ty).is_some() && holds_volatile(self.types, ty)
    }

    /// Gives the address of what was read.
    pub(super) fn read_volatile_record(&mut self, from: Operand, ty: TypeId, at: Extent) -> Operand {
        let to = self.copy_record(from, ty, at);
        self.copy_volatile_scalars([to, from], ty, false, at);
        to
    }

    pub(super) fn write_volatile_record(&mut self, [to, from]: [Operand; 2], ty: TypeId, at: Extent) {
        self.emit(Instruction::CopyBytes { to, from, size: self.size(ty) }, at);
        self.copy_volatile_scalars([to, from], ty, true, at);
    }

    fn copy_volatile_scalars(&mut self, [to, from]: [Operand; 2], ty: TypeId, is_write: bool, at: Extent) {
        let Some(scalars) = volatile_scalars(self.types, ty) else {
            return self.terminate(Terminator::Unsupported("copy of a large `volatile` struct".into()), at);
        };
        for (offset, bits, ty) in scalars {
            let (mark, ty) = (self.code.mark(), self.scalar(ty, at));
            let address = self.accessed(Place::at(from).part(offset, bits), at);
            let access = Access { ty, bits, volatile: !is_write };
            let value = self.compute(ty, at, |to| Instruction::Load { to, address, access });
            let address = self.accessed(Place::at(to).part(offset, bits), at);
            self.emit(
                Instruction::Store { address, value, access: Access { volatile: is_write, ..access } },
                at,
            );
            self.code.release(mark, None);
        }
    }
}

fn holds_volatile(types: &Types, ty: TypeId) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(id) = pending.pop() {
        match (types.bare(id), types.record(id)) {
            _ if types.qualifiers(id).volatile => return true,
            (_, Some(record)) if seen.insert(id) => pending.extend(record.fields.iter().map(|it| it.ty)),
            (Type::Array { element, .. }, _) => pending.push(*element),
            _ => {}
        }
    }
    false
}

/// Each with its offset. `None` if there are too many.
fn volatile_scalars(types: &Types, ty: TypeId) -> Option<Vec<(u64, Option<BitField>, TypeId)>> {
    let (mut pending, mut found) = (vec![(0, None, ty, false)], vec![]);
    for _ in 0..MOST_PARTS {
        let Some((offset, bits, id, is_inherited)) = pending.pop() else { return Some(found) };
        let is_volatile = is_inherited || types.qualifiers(id).volatile;
        match (types.bare(id), types.record(id)) {
            (_, Some(record)) => {
                let fields =
                    record.fields.iter().rev().filter(|it| is_volatile || holds_volatile(types, it.ty));
                let mut fields: Vec<_> = fields.collect();
                // A union is copied by its widest member, and a register by its word rather than its bits.
                if record.is_union {
                    let width =
                        |it: &&Field| (it.bits.is_none(), types.size(it.ty), !types.is_aggregate(it.ty));
                    fields = Vec::from_iter(fields.into_iter().max_by_key(width));
                }
                pending
                    .extend(fields.into_iter().map(|it| (offset + it.offset, it.bits, it.ty, is_volatile)));
            }
            (Type::Array { element, length }, _) => {
                let (length, stride) = (length.unwrap_or(0), types.size(*element)?);
                (length <= MOST_PARTS as u64).then_some(())?;
                pending
                    .extend((0..length).rev().map(|at| (offset + at * stride, None, *element, is_volatile)));
            }
            _ => found.push((offset, bits, id)),
        }
    }
    None
}

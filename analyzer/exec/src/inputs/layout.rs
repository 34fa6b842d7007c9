//! From a byte of an object to the member that holds it, and back. A union is plain bytes.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use pathlens_ir::{BitField, Name, Program, Scalar, Type, TypeId, TypeRef, Types};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::has_open_end;
use super::leaves::unpadded;
use crate::{Aside, Input, Member, Naming, Route};

/// A member of a struct, or of a struct in it, that is no struct itself.
#[derive(Clone, Debug)]
pub struct Placed {
    /// Its own name comes last.
    pub names: Vec<Name>,
    /// From the start of the outermost struct.
    pub offset: u64,
    /// Set for a bit-field.
    pub bits: Option<BitField>,
    /// Its declared type.
    pub ty: TypeId,
}

#[derive(Clone)]
pub enum Hop {
    Index(i64),
    Member(Member),
}

/// A stretch of an object that its type does not divide further.
#[derive(Clone)]
pub struct Part {
    pub hops: Vec<Hop>,
    pub start: i64,
    pub end: i64,
    pub bits: Option<BitField>,
    /// `None` for padding.
    pub ty: Option<TypeRef>,
    /// `None` where only bytes can be told apart.
    pub scalar: Option<Scalar>,
}

/// The type of an object, or of its elements if it is an array that goes on both ways.
#[derive(Clone, Copy)]
pub struct Shape {
    pub element: TypeRef,
    pub is_indexed: bool,
}

pub struct Layouts<'p> {
    program: &'p Program,
    keys: RefCell<FxHashMap<TypeRef, u64>>,
    members: RefCell<FxHashMap<TypeRef, Members>>,
}

type Members = Rc<[(Member, Placed)]>;

impl Placed {
    /// `record` is the [`record_label`] of its struct.
    pub fn member(&self, record: u64) -> Member {
        Member { name: self.names.join(".").into(), record: Aside(record) }
    }
}

/// Those of a struct, in order. Any other type has none.
pub fn placed_members(types: &Types, record: TypeId) -> Vec<Placed> {
    let (mut found, mut unions) = (vec![], 0);
    for field in types.record(record).filter(|it| !it.is_union).into_iter().flat_map(|it| &it.fields) {
        if is_struct(types, field.ty) {
            found.extend(placed_members(types, field.ty).into_iter().map(|inner| Placed {
                names: field.name.iter().cloned().chain(inner.names).collect(),
                offset: field.offset + inner.offset,
                ..inner
            }));
        } else {
            unions += usize::from(field.name.is_none());
            let name = field.name.clone().unwrap_or_else(|| format!("union#{unions}").into());
            found.push(Placed { names: vec![name], offset: field.offset, bits: field.bits, ty: field.ty });
        }
    }
    found
}

/// Equal for two types, in any version, that have the same members in the same places.
pub fn layout_key(types: &Types, id: TypeId) -> u64 {
    let parts: Vec<_> = match types.bare(id) {
        Type::Array { element, .. } => vec![layout_key(types, *element)],
        _ => (placed_members(types, id).iter())
            .map(|it| FxBuildHasher.hash_one((&it.names, it.offset, it.bits, layout_key(types, it.ty))))
            .collect(),
    };
    FxBuildHasher.hash_one((types.size(id), types.scalar(id).as_ref().map(std::mem::discriminant), parts))
}

/// Tells a struct from others with the same members.
pub fn record_label(types: &Types, id: TypeId) -> u64 {
    FxBuildHasher.hash_one((types.record(id).map(|record| &record.tag), layout_key(types, id)))
}

fn is_struct(types: &Types, id: TypeId) -> bool {
    types.record(id).is_some_and(|record| !record.is_union && record.layout.is_some())
}

impl Hop {
    pub fn renamed(&self, naming: &dyn Naming) -> Self {
        match self {
            Self::Member(member) => Self::Member(naming.member(member)),
            Self::Index(_) => self.clone(),
        }
    }
}

impl Part {
    /// Bytes of which nothing is known.
    pub fn untyped(ty: TypeRef) -> Self {
        Self { hops: vec![], start: i64::MIN, end: i64::MAX, bits: None, ty: Some(ty), scalar: None }
    }

    pub fn within(&self, object: &Input) -> Input {
        self.hops.iter().fold(object.clone(), |outer, hop| match hop {
            Hop::Index(index) => Route::Index(outer, *index).into(),
            Hop::Member(member) => Route::Member(outer, member.clone()).into(),
        })
    }
}

impl<'p> Layouts<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, keys: RefCell::default(), members: RefCell::default() }
    }

    pub fn key(&self, ty: TypeRef) -> u64 {
        *self.keys.borrow_mut().entry(ty).or_insert_with(|| layout_key(self.program.types(ty), ty.id))
    }

    /// What lies at a byte. Only bit-fields share one.
    pub fn parts_at(&self, shape: Shape, offset: i64) -> Vec<Part> {
        let (types, mut ty, mut start, mut hops) =
            (self.program.types(shape.element), shape.element, 0, vec![]);
        let size = |id| types.size(id).unwrap_or(0) as i64;
        if shape.is_indexed {
            if size(ty.id) == 0 {
                return vec![Part::untyped(ty)];
            }
            let index =
                if has_open_end(types, ty.id) && offset > 0 { 0 } else { offset.div_euclid(size(ty.id)) };
            hops.push(Hop::Index(index));
            start = index * size(ty.id);
        }
        loop {
            if let Type::Array { element, .. } = *types.bare(ty.id) {
                let index = (offset - start).div_euclid(size(element).max(1));
                hops.push(Hop::Index(index));
                (ty, start) = (ty.with(element), start + index * size(element));
                continue;
            }
            if !is_struct(types, ty.id) {
                let (part, end) = (self.part(hops, start, ty, None), start + size(ty.id));
                return vec![match (part.end..end).contains(&offset) {
                    true => Part { start: offset, end, ty: None, scalar: None, ..part },
                    false => part,
                }];
            }
            let members = self.members(ty);
            let next = members.partition_point(|(_, it)| start + it.offset as i64 <= offset);
            let holds = |(at, (_, it)): &(usize, &(Member, Placed))| {
                let is_open = at + 1 == members.len() && has_open_end(types, ty.id);
                let size = it.bits.map_or(size(it.ty), |bits| bits.bytes() as i64);
                is_open || offset < start + it.offset as i64 + size
            };
            let holders: Vec<_> = members[..next].iter().enumerate().rev().take_while(holds).collect();
            let inner = |(_, (member, it)): &(usize, &(Member, Placed))| {
                let hops = hops.iter().cloned().chain([Hop::Member(member.clone())]).collect();
                self.part(hops, start + it.offset as i64, ty.with(it.ty), it.bits)
            };
            match holders[..] {
                [] => {
                    let end = start + members.get(next).map_or(size(ty.id), |(_, it)| it.offset as i64);
                    // Past the end of its type, an object may still hold anything.
                    return vec![match end > offset {
                        true => Part { hops, start: offset, end, bits: None, ty: None, scalar: None },
                        false => Part { start: offset, ..Part::untyped(ty) },
                    }];
                }
                [(_, (member, it))] if it.bits.is_none() => {
                    hops.push(Hop::Member(member.clone()));
                    (ty, start) = (ty.with(it.ty), start + it.offset as i64);
                }
                _ => return holders.iter().map(inner).collect(),
            }
        }
    }

    /// Where some hops lead. `None` if the type has no such part.
    pub fn locate(&self, shape: Shape, hops: Vec<Hop>) -> Option<Part> {
        let (types, mut ty, mut start, mut bits) =
            (self.program.types(shape.element), shape.element, 0, None);
        for (depth, hop) in hops.iter().enumerate() {
            match (hop, types.bare(ty.id)) {
                (Hop::Index(index), _) if depth == 0 && shape.is_indexed => {
                    start += index.checked_mul(types.size(ty.id)? as i64)?;
                }
                (Hop::Index(index), Type::Array { element, length }) => {
                    if length.is_some_and(|length| length > 1 && *index >= length as i64) {
                        return None;
                    }
                    (ty, start) =
                        (ty.with(*element), start + index.checked_mul(types.size(*element)? as i64)?);
                }
                (Hop::Member(wanted), _) => {
                    let members = self.members(ty);
                    let (_, placed) = members.iter().find(|(member, _)| member == wanted)?;
                    (ty, start, bits) = (ty.with(placed.ty), start + placed.offset as i64, placed.bits);
                }
                _ => return None,
            }
        }
        (!is_struct(types, ty.id) && !matches!(types.bare(ty.id), Type::Array { .. }))
            .then(|| self.part(hops, start, ty, bits))
    }

    /// Whether an object of one type can have an object of the other in it.
    pub(crate) fn can_hold(&self, outer: TypeRef, inner: TypeRef) -> bool {
        let types = self.program.types(outer);
        self.key(outer) == self.key(inner)
            || match types.bare(outer.id) {
                Type::Array { element, .. } => self.can_hold(outer.with(*element), inner),
                _ => (types.record(outer.id).into_iter().flat_map(|record| &record.fields))
                    .any(|field| self.can_hold(outer.with(field.ty), inner)),
            }
    }

    fn part(&self, hops: Vec<Hop>, start: i64, ty: TypeRef, bits: Option<BitField>) -> Part {
        let types = self.program.types(ty);
        let Some(size) = bits.map(BitField::bytes).or(types.size(ty.id)) else {
            return Part { hops, start, ..Part::untyped(ty) };
        };
        let scalar = types.scalar(ty.id);
        Part { hops, start, end: start + unpadded(scalar, size) as i64, bits, ty: Some(ty), scalar }
    }

    fn members(&self, ty: TypeRef) -> Members {
        let (types, mut known) = (self.program.types(ty), self.members.borrow_mut());
        let list = || {
            let label = record_label(types, ty.id);
            placed_members(types, ty.id).into_iter().map(|it| (it.member(label), it)).collect()
        };
        known.entry(ty).or_insert_with(list).clone()
    }
}

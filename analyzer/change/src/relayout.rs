//! Puts the new version's members back where the old version has them, so that equal addresses mean equal members.
//!
//! A widened member is held in its old type. A value that would not fit there is made a fault, which a proof has to rule out.

use std::collections::BTreeSet;

use pathlens_ir::{
    Access, BlockId, CompareOp, Field, Function, Instruction, LayoutUse, MemberPlace, Name, Operand, Program,
    Scalar, SymbolRef, Type, TypeId, TypeRef, Types,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Side;
use crate::moves::{Moves, label, may_mean_bytes};

/// Two versions whose symbols are those of the programs that they were made from.
pub struct OneLayout {
    programs: [Program; 2],
    /// The functions whose code may still mean other members.
    unsettled: [FxHashSet<SymbolRef>; 2],
    /// By the new function that uses them.
    widened: FxHashMap<SymbolRef, BTreeSet<Widened>>,
}

/// A member that now has a wider type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Widened {
    /// Its own, without that of its struct.
    pub name: Name,
    /// As C spells it.
    pub old_type: String,
    /// If so, it is compared only where it was not negative.
    pub has_lost_sign: bool,
}

/// A member as the old version has it.
struct Earlier<'a> {
    offset: u64,
    field: &'a Field,
    ty: TypeRef,
    record: u64,
}

struct Rewriter<'a> {
    programs: [&'a Program; 2],
    moves: &'a Moves,
    /// Those of the function at hand.
    widened: BTreeSet<Widened>,
    /// The old members that have lost their sign, by their struct's label and their name.
    naturals: FxHashSet<(u64, Option<Name>)>,
}

impl OneLayout {
    pub(crate) fn new(programs @ [old, new]: [&Program; 2], moves: &Moves) -> Self {
        let mut rewriter =
            Rewriter { programs, moves, widened: BTreeSet::new(), naturals: FxHashSet::default() };
        let (mut unsettled, mut widened) = (<[FxHashSet<_>; 2]>::default(), FxHashMap::default());
        let after = new.rewritten(|at, body| {
            let relaid = (!may_mean_bytes(new, moves, at, body))
                .then(|| rewriter.in_old_layout(at.unit, body))
                .flatten();
            unsettled[1].extend(relaid.is_none().then_some(at));
            widened.insert(at, std::mem::take(&mut rewriter.widened));
            relaid
        });
        let before = old.rewritten(|at, body| {
            unsettled[0].extend(may_mean_bytes(old, moves, at, body).then_some(at));
            (!rewriter.naturals.is_empty()).then(|| rewriter.with_naturals(at.unit, body))?
        });
        Self { programs: [before, after], unsettled, widened }
    }

    /// One of the two.
    pub fn program(&self, side: Side) -> &Program {
        &self.programs[side as usize]
    }

    /// Whether a function's code means the members that the other version's would.
    pub fn is_settled(&self, side: Side, function: SymbolRef) -> bool {
        !self.unsettled[side as usize].contains(&function)
    }

    /// Those that a function of the new version, or any that it reaches, loads or stores.
    pub fn widened(&self, function: SymbolRef) -> BTreeSet<&Widened> {
        self.programs[1].closure(function).iter().filter_map(|at| self.widened.get(at)).flatten().collect()
    }
}

impl<'a> Rewriter<'a> {
    /// `None` if it uses a member that has no counterpart, or one that cannot stand for it.
    fn in_old_layout(&mut self, unit: u32, body: &Function) -> Option<Function> {
        let (mut body, new) = (body.clone(), self.programs[1]);
        for (block, index, used) in std::mem::take(&mut *body.layout_uses).into_iter().rev() {
            let (LayoutUse::Stride(id)
            | LayoutUse::Address(MemberPlace { record: id, .. })
            | LayoutUse::Approach(MemberPlace { record: id, .. })
            | LayoutUse::Access(MemberPlace { record: id, .. })) = used
            else {
                continue;
            };
            let ty = TypeRef { unit, id };
            if !self.moves.bear_on(new, ty, false) {
                continue;
            }
            let code = body.blocks[block.index()].instructions.get_mut(index).map(|(it, _)| it);
            match (used, code) {
                (LayoutUse::Stride(_), Some(Instruction::Offset { scale, .. })) => {
                    *scale = scale.signum() * self.old_size(ty)? as i64
                }
                (LayoutUse::Stride(_), Some(Instruction::Distance { scale, .. })) => {
                    *scale = self.old_size(ty)?
                }
                (LayoutUse::Address(member) | LayoutUse::Approach(member), code) => {
                    let earlier = self.earlier(ty, member)?;
                    (matches!(used, LayoutUse::Approach(_)) || self.is_alike(earlier.ty, ty.with(member.ty)))
                        .then_some(())?;
                    match code {
                        _ if member.offset == 0 => (earlier.offset == 0).then_some(())?,
                        Some(Instruction::Offset { index, .. }) => {
                            *index = Operand::Constant(earlier.offset.into())
                        }
                        _ => return None,
                    }
                }
                (LayoutUse::Access(member), _) => {
                    let earlier = self.earlier(ty, member)?;
                    self.access(&mut body, (block, index), member, &earlier)?;
                }
                _ => return None,
            }
        }
        Some(body)
    }

    fn access(
        &mut self,
        body: &mut Function,
        (block, index): (BlockId, usize),
        member: MemberPlace,
        earlier: &Earlier,
    ) -> Option<()> {
        let (mut own, origin) = body.blocks[block.index()].instructions.get(index)?.clone();
        let (Instruction::Load { address, access, .. } | Instruction::Store { address, access, .. }) =
            &mut own
        else {
            return None;
        };
        let (types, wide, mut before, mut after) =
            (self.programs[0].types(earlier.ty), access.ty, vec![], vec![]);
        let narrow = types.scalar(earlier.ty.id).filter(|_| !access.volatile)?;
        (earlier.field.bits.map(|it| it.width) == access.bits.map(|it| it.width)).then_some(())?;
        *access = Access { ty: narrow, bits: earlier.field.bits, ..*access };
        if member.offset == 0 && earlier.offset > 0 {
            let (to, index_ty) = (
                body.temporary(Scalar::Pointer),
                Scalar::Int { bits: self.programs[0].target().pointer.bits(), signed: true },
            );
            let base = std::mem::replace(address, Operand::Register(to));
            before.push(Instruction::Offset {
                to,
                base,
                index_ty,
                index: Operand::Constant(earlier.offset.into()),
                scale: 1,
            });
        }
        if narrow != wide {
            let (was, is) =
                range(narrow).zip(range(wide)).filter(|(was, is)| was.1 <= is.1 && access.bits.is_none())?;
            let (name, has_lost_sign, held) =
                (earlier.field.name.clone(), was.0 < is.0, body.temporary(narrow));
            self.naturals.extend(has_lost_sign.then(|| (earlier.record, name.clone())));
            self.widened.insert(Widened {
                name: name?,
                old_type: types.declare(earlier.ty.id, "")?,
                has_lost_sign,
            });
            match &mut own {
                Instruction::Load { to, .. } => after.push(Instruction::Convert {
                    to: std::mem::replace(to, held),
                    from: narrow,
                    value: Operand::Register(held),
                }),
                Instruction::Store { value, .. } => {
                    before.extend(forbid(body, CompareOp::Gt, (*value, wide), was.1));
                    before.extend(forbid(body, CompareOp::Lt, (*value, wide), was.0.max(is.0)));
                    before.push(Instruction::Convert {
                        to: held,
                        from: wide,
                        value: std::mem::replace(value, Operand::Register(held)),
                    });
                }
                _ => {}
            }
        }
        let code = before.into_iter().chain([own]).chain(after).map(|it| (it, origin));
        body.blocks[block.index()].instructions.splice(index..=index, code);
        Some(())
    }

    /// An old function, in which to load a negative value of such a member is a fault.
    fn with_naturals(&self, unit: u32, body: &Function) -> Option<Function> {
        let (mut body, types) = (body.clone(), &self.programs[0].units()[unit as usize].types);
        for (block, index, used) in std::mem::take(&mut *body.layout_uses).into_iter().rev() {
            let (LayoutUse::Access(member), Some(&(Instruction::Load { to, access, .. }, origin))) =
                (used, body.blocks[block.index()].instructions.get(index))
            else {
                continue;
            };
            let name = |(record, field): &(TypeId, &Field)| (label(types, *record), field.name.clone());
            if way_to(types, member)
                .and_then(|way| way.last().map(name))
                .is_some_and(|it| self.naturals.contains(&it))
            {
                let check = forbid(&mut body, CompareOp::Lt, (Operand::Register(to), access.ty), 0)
                    .map(|it| (it, origin));
                body.blocks[block.index()].instructions.splice(index + 1..index + 1, check);
            }
        }
        Some(body)
    }

    /// Members pair by name. In a union, a member that moves changes what the others hold.
    fn earlier(&self, record: TypeRef, member: MemberPlace) -> Option<Earlier<'a>> {
        let ([old, new], mut ty, mut found) = (self.programs, self.old_record(record)?, None::<Earlier>);
        for (holder, field) in way_to(new.types(record), member)? {
            let (types, own) = (old.types(ty), new.types(record).record(holder)?);
            let theirs = types.record(ty.id).filter(|it| it.is_union == own.is_union)?;
            (!own.is_union || !self.moves.bear_on(new, record.with(holder), false)).then_some(())?;
            let mut namesakes = theirs.fields.iter().filter(|it| it.name == field.name);
            let field = namesakes.next().filter(|_| namesakes.next().is_none())?;
            let (offset, holder) = (found.map_or(0, |it| it.offset) + field.offset, label(types, ty.id));
            ty = ty.with(field.ty);
            found = Some(Earlier { offset, field, ty, record: holder });
        }
        found
    }

    fn old_record(&self, new: TypeRef) -> Option<TypeRef> {
        let types = self.programs[1].types(new);
        self.moves.earlier.get(&label(types, new.id)).copied()
    }

    fn old_size(&self, new: TypeRef) -> Option<u64> {
        match *self.programs[1].types(new).bare(new.id) {
            Type::Array { element, length } => self.old_size(new.with(element))?.checked_mul(length?),
            _ => self.old_record(new).and_then(|old| self.programs[0].types(old).size(old.id)),
        }
    }

    /// Whether code that is given the address of one may be given that of the other.
    fn is_alike(&self, old: TypeRef, new: TypeRef) -> bool {
        let (before, after) = (self.programs[0].types(old), self.programs[1].types(new));
        match (before.bare(old.id), after.bare(new.id)) {
            (Type::Array { element, length }, Type::Array { element: now, length: is }) => {
                length == is && self.is_alike(old.with(*element), new.with(*now))
            }
            (Type::Record(_), Type::Record(_)) => {
                self.old_record(new)
                    .map_or(label(after, new.id), |it| label(self.programs[0].types(it), it.id))
                    == label(before, old.id)
            }
            _ => before.scalar(old.id).is_some_and(|it| Some(it) == after.scalar(new.id)),
        }
    }
}

/// Each record on the way to a member, with the field that leads on.
fn way_to(types: &Types, member: MemberPlace) -> Option<Vec<(TypeId, &Field)>> {
    let fields = types.record(member.record)?.fields.iter();
    fields.filter(|field| field.offset <= member.offset).find_map(|field| {
        let (offset, step) = (member.offset - field.offset, vec![(member.record, field)]);
        if offset == 0
            && field.bits == member.bits
            && (field.bits.is_some() || types.bare_id(field.ty) == types.bare_id(member.ty))
        {
            return Some(step);
        }
        Some([step, way_to(types, MemberPlace { record: field.ty, offset, ..member })?].concat())
    })
}

fn range(ty: Scalar) -> Option<(i128, i128)> {
    let Scalar::Int { bits: bits @ ..=64, signed } = ty else { return None };
    Some(if signed { (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) })
}

/// Code that faults if a value stands in this relation to a number.
fn forbid(
    body: &mut Function,
    op: CompareOp,
    (left, ty): (Operand, Scalar),
    number: i128,
) -> [Instruction; 2] {
    let (to, bits) =
        (body.temporary(Scalar::TRUTH), if let Scalar::Int { bits, .. } = ty { bits } else { 0 });
    let right = Operand::Constant(number as u128 & pathlens_solver::mask(bits));
    [
        Instruction::Compare { to, op, ty, left, right },
        Instruction::CheckIndex {
            index_ty: Scalar::TRUTH,
            index: Operand::Register(to),
            length: Operand::Constant(1),
        },
    ]
}

//! Where the member lies that a test sets or checks by hand.

use pathlens_ir::{Name, Program, Type, TypeId, TypeRef, Types};

use crate::layout_key;
use crate::scene::Link;

/// What some links come to in the program's first unit.
pub struct Linked {
    /// That of each pointer on the way, in what the one before it leads to, and then that of the member.
    pub(crate) offsets: Vec<u64>,
    /// That of the last.
    pub ty: TypeRef,
}

impl Link {
    /// `variable` is the type of the handle's variable. `None` if a member is gone, or is no pointer to go on from.
    pub fn follow(program: &Program, variable: TypeRef, links: &[Self]) -> Option<Linked> {
        let (types, mut record) = (&program.main().types, Self::start(program, variable).map(|it| it.id));
        let (mut offsets, mut last) = (vec![], None);
        for link in links {
            if let Some(pointer) = last {
                record = Some(types.pointee(pointer)?);
            }
            let (mut offset, mut ty) = (0, link.cast.as_ref().map_or(record, |it| named(types, it))?);
            (!types.qualifiers(ty).constant).then_some(())?;
            for step in link.member.split(['.', '[']) {
                let further = match step.strip_suffix(']') {
                    Some(index) => {
                        let index = i64::from(index.parse::<i32>().ok()?);
                        ty = match *types.bare(ty) {
                            Type::Array { element, length } => {
                                (u64::try_from(index).ok()? < length?).then_some(element)?
                            }
                            _ => {
                                offsets.push(std::mem::take(&mut offset));
                                types.pointee(ty)?
                            }
                        };
                        index.checked_mul(types.size(ty)? as i64)? as u64
                    }
                    None => {
                        let member = types.member(ty, step).filter(|it| it.field.bits.is_none())?;
                        ty = member.field.ty;
                        member.offset
                    }
                };
                offset = further.wrapping_add(offset);
                (!types.qualifiers(ty).constant).then_some(())?;
            }
            offsets.push(offset);
            last = Some(ty);
        }
        Some(Linked { offsets, ty: TypeRef { unit: 0, id: last? } })
    }

    /// What a handle leads to in the program's first unit, by the type of its variable.
    pub(crate) fn start(program: &Program, variable: TypeRef) -> Option<TypeRef> {
        let own = program.types(variable);
        let start = own.pointee(variable.id).unwrap_or(variable.id);
        let by_name = || named(&program.main().types, &own.declare(own.bare_id(start), "")?);
        (variable.unit == 0).then_some(start).or_else(by_name).map(|id| TypeRef { unit: 0, id })
    }

    /// The name that the first unit has for a struct, and its type there.
    pub(crate) fn cast(program: &Program, record: TypeRef) -> Option<(Name, TypeRef)> {
        let (types, own) = (&program.main().types, program.types(record));
        let name = own.declare(record.id, "")?;
        let id =
            named(types, name.trim()).filter(|it| layout_key(types, *it) == layout_key(own, record.id))?;
        Some((name.trim().into(), TypeRef { unit: 0, id }))
    }

    /// The member as C. `pointer` is the handle, such as `p` or `&s`.
    pub fn spell(pointer: &str, links: &[Self]) -> String {
        links.iter().fold(pointer.to_owned(), |pointer, Self { cast, member }| {
            match (cast, pointer.strip_prefix('&')) {
                (Some(cast), _) => format!("(({cast} *){pointer})->{member}"),
                (None, Some(record)) => format!("{record}.{member}"),
                (None, None) => format!("{pointer}->{member}"),
            }
        })
    }
}

/// `name` is that of a `typedef`, or `struct` and a tag.
fn named(types: &Types, name: &str) -> Option<TypeId> {
    let tag = name.strip_prefix("struct ");
    types.ids().find(|id| match &types[*id] {
        Type::Alias { name: own, .. } => **own == *name,
        _ => tag.is_some() && types.record(*id).is_some_and(|it| it.tag.as_deref() == tag),
    })
}

//! A record's members by name.

use crate::{Field, TypeId, Types};

/// A member of a record, perhaps inside anonymous ones.
pub struct Member<'a> {
    /// As the record that has it declares it.
    pub field: &'a Field,
    /// From the start of the outermost record.
    pub offset: u64,
    /// Whether it shares its bytes with others.
    pub is_in_union: bool,
}

impl Types {
    /// `None` if the type is no record, or has no such member.
    pub fn member(&self, ty: TypeId, name: &str) -> Option<Member<'_>> {
        let record = self.record(ty)?;
        let member = record.fields.iter().find_map(|field| match &field.name {
            Some(own) => {
                (**own == *name).then_some(Member { field, offset: field.offset, is_in_union: false })
            }
            None => self.member(field.ty, name).map(|it| Member { offset: field.offset + it.offset, ..it }),
        })?;
        Some(Member { is_in_union: member.is_in_union || record.is_union, ..member })
    }
}

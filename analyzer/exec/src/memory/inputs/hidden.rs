//! Inputs whose type the file does not show: a struct that only another file defines, or a pointer that
//! lies where no known type has one.

use std::collections::BTreeSet;
use std::ops::Range;

use pathlens_ir::{Name, Record, Scalar, Type, TypeRef};

use crate::Step;
use crate::inputs::Leaf;
use crate::machine::Machine;

impl Machine<'_> {
    /// An incomplete struct as the files that the function reaches define it, if they agree. Any other type is itself.
    pub(crate) fn completed(&mut self, ty: TypeRef) -> TypeRef {
        let Some(Record { tag: Some(tag), layout: None, .. }) = self.program.types(ty).record(ty.id) else {
            return ty;
        };
        if !self.inputs.definitions.contains_key(tag) {
            let definition = self.definition_of(tag);
            self.inputs.definitions.insert(tag.clone(), definition);
        }
        self.inputs.definitions[tag].unwrap_or(ty)
    }

    fn definition_of(&self, tag: &Name) -> Option<TypeRef> {
        let units: BTreeSet<_> = self.program.closure(self.entry).iter().map(|at| at.unit).collect();
        let mut found = units.into_iter().flat_map(|unit| {
            let types = &self.program.units()[unit as usize].types;
            types.ids().filter(|id| matches!(types[*id], Type::Record(_))).filter_map(move |id| {
                let record = types.record(id).filter(|record| record.tag.as_ref() == Some(tag))?;
                let members: Vec<_> = record.fields.iter().map(|field| (&field.name, field.offset)).collect();
                Some((TypeRef { unit, id }, (record.layout?.size, members)))
            })
        });
        let (first, shape) = found.next()?;
        found.all(|(_, other)| other == shape).then_some(first)
    }

    /// A `void *` that fills these bytes.
    pub(crate) fn untyped_pointer(&self, bytes: Range<i64>) -> Option<Leaf> {
        let size = self.size_of(Scalar::Pointer);
        if bytes.end - bytes.start != size as i64 {
            return None;
        }
        let ty = self.program.units().iter().zip(0..).find_map(|(own, unit)| {
            let types = &own.types;
            let id =
                types.ids().find(|id| matches!(types[*id], Type::Pointer(to) if types[to] == Type::Void))?;
            Some(TypeRef { unit, id })
        })?;
        let steps = vec![Step::View { offset: bytes.start, element: ty }, Step::Index(0)];
        Some(Leaf { offset: bytes.start, size, ty, scalar: Scalar::Pointer, bits: None, steps })
    }
}

//! Types, as they are written and as messages name them.

use pathlens_ir::{Field, Layout, Record, RecordId, Span, Type, TypeId};

use super::names::Meaning;
use super::{Checked, Checker, all};
use crate::limits;
use crate::syntax::Syntax;

impl<'s> Checker<'s> {
    pub(super) fn type_of(&mut self, syntax: Syntax<'s>) -> Checked<TypeId> {
        self.nested(syntax.span(), |checker| match syntax.kind() {
            "basic_type" => Ok(if syntax.text() == "int" { checker.module.int } else { checker.module.bool }),
            "array_type" => {
                let (element, length) =
                    (checker.type_of(syntax.field("element")), checker.length(syntax.field("length")));
                checker.array_of(element?, length?, syntax.span())
            }
            _ => match checker.look_up(
                syntax.span(),
                "a type is `int`, `bool`, an array such as `[int; 4]`, or a record declared above",
            )? {
                Meaning::Record(ty) => Ok(ty),
                _ => checker.report(
                    syntax.span(),
                    format!("`{}` is not a type; use `int`, `bool`, an array or a record", syntax.text()),
                ),
            },
        })
    }

    pub(super) fn length(&mut self, syntax: Syntax<'s>) -> Checked<u64> {
        let length = self.expecting(syntax, self.module.int)?;
        match self.evaluate(&length)? {
            length @ 1.. => Ok(length as u64),
            _ => self.report(syntax.span(), "an array needs at least one element"),
        }
    }

    pub(super) fn array_of(&mut self, element: TypeId, length: u64, span: Span) -> Checked<TypeId> {
        let ty = self.module.types.intern(Type::Array { element, length: Some(length) });
        self.within_limits(ty, span)
    }

    pub(super) fn record(&mut self, syntax: Syntax<'s>) -> Checked<TypeId> {
        let (members, mut fields, mut size) = (syntax.all("field"), Vec::<Field>::new(), 0);
        let types = all(members.iter().map(|member| self.type_of(member.field("type"))))?;
        for (name, ty) in members.iter().map(|member| member.field("name")).zip(types) {
            if fields.iter().any(|field| field.name.as_deref() == Some(name.text())) {
                return self.report(
                    name.span(),
                    format!("there is already a field `{}`; choose another name", name.text()),
                );
            }
            fields.push(Field {
                name: Some(name.text().into()),
                ty,
                offset: size,
                bits: None,
                counted_by: None,
            });
            size += self.size(ty).next_multiple_of(8);
            if size > limits::VALUE_SIZE {
                break;
            }
        }
        let (types, name) = (&mut self.module.types, syntax.field("name").text());
        types.records.push(Record {
            tag: Some(name.into()),
            is_union: false,
            layout: Some(Layout { size, align: 8 }),
            fields,
            file: None,
        });
        let of = types.intern(Type::Record(RecordId::new(types.records.len() - 1)));
        let ty = types.intern(Type::Alias { name: name.into(), of, align: None });
        self.within_limits(ty, syntax.field("name").span())
    }

    pub(super) fn size(&self, ty: TypeId) -> u64 {
        self.module.types.size(ty).unwrap_or(u64::MAX)
    }

    pub(super) fn spelled(&self, ty: TypeId) -> String {
        match &self.module.types[ty] {
            Type::Int { name, .. } | Type::Alias { name, .. } => name.to_string(),
            Type::Array { element, length } => {
                format!("[{}; {}]", self.spelled(*element), length.unwrap_or(0))
            }
            _ => "nothing".to_owned(),
        }
    }

    fn depth_of(&self, ty: TypeId) -> usize {
        match (self.module.types.bare(ty), self.module.types.record(ty)) {
            (Type::Array { element, .. }, _) => 1 + self.depth_of(*element),
            (_, Some(record)) => {
                1 + record.fields.iter().map(|field| self.depth_of(field.ty)).max().unwrap_or(0)
            }
            _ => 0,
        }
    }

    fn within_limits(&mut self, ty: TypeId, span: Span) -> Checked<TypeId> {
        if self.size(ty) > limits::VALUE_SIZE {
            return self.report(
                span,
                format!("this is larger than the limit of {} numbers", limits::VALUE_SIZE / 8),
            );
        }
        if self.depth_of(ty) > limits::TYPE_DEPTH {
            return self.report(span, format!("this type nests more than {} deep", limits::TYPE_DEPTH));
        }
        Ok(ty)
    }
}

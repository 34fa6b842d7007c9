//! Structs and unions: their tags, definitions and members.

use pathlens_ir::{Field, Layout, Name, Record, RecordId, Type, TypeId};

use super::attributes::{Aligned, Attributes};
use super::declarators::is_declarator;
use super::placement::{Member, Placement};
use super::specifiers::Specified;
use super::{Checked, Checker, error};
use crate::syntax::{Kind, Node};

impl<'a> Checker<'a> {
    pub(super) fn record(&mut self, node: Node<'a>) -> Checked<TypeId> {
        let (tag, members) = (node.find(Kind::Name), node.find(Kind::Members));
        let is_union = &**node.text() == "union";
        let known = tag.and_then(|tag| match members.is_some() || node.next_word() == ";" {
            true => self.own_tag(tag.text()),
            false => self.lookup_tag(tag.text()),
        });
        let ty = known.unwrap_or_else(|| self.new_record(tag.map(|tag| tag.text().clone()), is_union));
        let id = match self.types[ty] {
            Type::Record(id) if self.types.records[id.index()].is_union == is_union => id,
            _ => return Err(error(node, format!("this tag already names {}", self.types.show(ty)))),
        };
        if let Some(members) = members {
            self.define_record(node, members, id, ty)?;
        }
        Ok(ty)
    }

    pub(super) fn new_record(&mut self, tag: Option<Name>, is_union: bool) -> TypeId {
        let id = RecordId::new(self.types.records.len());
        self.types.records.push(Record {
            tag: tag.clone(),
            is_union,
            layout: None,
            fields: vec![],
            file: None,
        });
        let ty = self.types.intern(Type::Record(id));
        self.bind_tag(tag.as_ref(), ty);
        ty
    }

    /// The indices of the fields that lead to a member, through anonymous ones.
    pub(super) fn member_path(&self, ty: TypeId, name: Node<'a>) -> Checked<Vec<usize>> {
        if self.types.record(ty).is_none() {
            return Err(error(name, format!("{} is not a struct or a union", self.types.show(ty))));
        }
        self.layout_of(ty, name.extent())?;
        self.find_member(ty, name.text())
            .ok_or_else(|| error(name, format!("{} has no member `{}`", self.types.show(ty), name.text())))
    }

    pub(super) fn fields(&self, ty: TypeId) -> &[Field] {
        self.types.record(ty).map_or(&[], |record| &record.fields)
    }

    fn find_member(&self, ty: TypeId, name: &str) -> Option<Vec<usize>> {
        self.fields(ty).iter().enumerate().find_map(|(index, field)| match &field.name {
            Some(own) => (&**own == name).then(|| vec![index]),
            None => self.find_member(field.ty, name).map(|rest| [vec![index], rest].concat()),
        })
    }

    fn define_record(&mut self, node: Node<'a>, members: Node<'a>, id: RecordId, ty: TypeId) -> Checked {
        let mut attributes = self.type_attributes(node)?;
        attributes.is_packed |= self.dialect.packs_records;
        attributes.pack = attributes.pack.filter(|_| !self.dialect.packs_records).or(self.dialect.pack);
        let is_union = self.types.records[id.index()].is_union;
        let mut placement = Placement::new(is_union, attributes, &self.types.target, self.dialect);
        for declaration in members.children() {
            match declaration.kind() {
                Kind::StaticAssertion => self.static_assertion(declaration)?,
                _ => self.members(declaration)?.into_iter().for_each(|member| placement.place(member)),
            }
        }
        if self.types.layout(ty).is_some() {
            return Err(error(node.child(0), format!("{} is defined twice", self.types.show(ty))));
        }
        let Placement { end, align, fields, realigned, .. } = placement;
        self.alignments
            .extend(realigned.into_iter().map(|(offset, align)| (Aligned::Member(ty, offset), align)));
        let size = self.check_size(end.div_ceil(8).next_multiple_of(align.into()), node.extent())?;
        self.check_record_shape(ty, &fields, node.extent())?;
        self.note_members(id);
        let record = &mut self.types.records[id.index()];
        (record.layout, record.fields, record.file) =
            (Some(Layout { size, align }), fields, Some(node.span().file));
        Ok(())
    }

    /// Those after `struct` or `enum`, and after the closing brace.
    pub(super) fn type_attributes(&mut self, node: Node<'a>) -> Checked<Attributes> {
        let mut attributes = Attributes::default();
        self.read_attributes(node, node.extent().start + 1, &mut attributes)?;
        self.read_attributes(node, node.extent().end, &mut attributes)?;
        Ok(attributes)
    }

    fn members(&mut self, declaration: Node<'a>) -> Checked<Vec<Member>> {
        let specifiers = declaration.child(0);
        let specified = self.specifiers(Some(specifiers))?;
        let is_untagged =
            specifiers.find(Kind::Record).is_some_and(|record| record.find(Kind::Name).is_none());
        let is_anonymous =
            is_untagged || (self.dialect.has_ms_extensions && self.types.record(specified.ty).is_some());
        if is_anonymous && declaration.find(Kind::Member).is_none() {
            let Specified { ty, attributes, .. } = specified;
            let layout = self.layout_of(ty, specifiers.extent())?;
            return Ok(vec![Member { name: None, ty, layout, width: None, attributes }]);
        }
        declaration.children().skip(1).map(|member| self.member_declarator(&specified, member)).collect()
    }

    fn member_declarator(&mut self, specified: &Specified, node: Node<'a>) -> Checked<Member> {
        let mut declared = self.declarator(specified, node.children().find(|child| is_declarator(*child)))?;
        self.read_attributes(node, node.extent().end, &mut declared.attributes)?;
        if declared.has_variable_length || self.has_run_time_size(declared.ty) {
            return Err(error(node, "a member's length must be constant"));
        }
        let layout = match self.types.array(declared.ty) {
            Some((element, None)) => Layout { size: 0, ..self.layout_of(element, node.extent())? },
            _ => self.layout_of(declared.ty, node.extent())?,
        };
        let layout = Layout { align: declared.pointer_align.unwrap_or(layout.align), ..layout };
        let name = declared.name.map(|name| name.text().clone());
        let mut width = None;
        if let Some(node) = node.find(Kind::Width) {
            let bits = self.integer_constant(node.child(0))?;
            let allowed = i128::from(name.is_some())..=i128::from(layout.size) * 8;
            if !self.types.is_integer(declared.ty) || !allowed.contains(&bits) {
                return Err(error(
                    node,
                    format!("{} cannot be {bits} bits wide", self.types.show(declared.ty)),
                ));
            }
            width = Some(bits as u32);
            let is_plain = !specified.says_signed
                && matches!(self.types.bare(declared.ty), Type::Int { signed: true, .. });
            if is_plain && self.dialect.has_unsigned_fields {
                let unsigned = self.types.integer_of_size(layout.size, false).unwrap_or(declared.ty);
                let qualifiers = self.types.qualifiers(declared.ty);
                declared.ty = self.types.qualify(unsigned, qualifiers);
            }
        }
        Ok(Member { name, ty: declared.ty, layout, width, attributes: declared.attributes })
    }
}

//! Expressions that name a place: elements, members and what a pointer points to, and their addresses.

use super::{Checked, Checker};
use crate::syntax::{Extent, Node};
use crate::typed::{Expr, ExprKind};

impl<'a> Checker<'a> {
    pub(super) fn dereference(&mut self, pointer: Expr, at: Extent) -> Checked<Expr> {
        self.require(self.types.is_pointer(pointer.ty), &pointer, "a pointer")?;
        let ty = self.types.pointee(pointer.ty).unwrap_or(pointer.ty);
        Ok(Expr { kind: ExprKind::Dereference(Box::new(pointer)), ty, at })
    }

    pub(super) fn address_of(&mut self, place: Expr, at: Extent) -> Checked<Expr> {
        let is_addressable = place.is_place() || matches!(place.kind, ExprKind::Unsupported(_));
        if !is_addressable || place.bit_field().is_some() {
            return Err(self.error(place.at, "this has no address"));
        }
        if let ExprKind::Local(id) | ExprKind::Literal(id, _) = place.kind {
            self.local(id).is_address_taken |= !self.here.is_unevaluated;
        }
        Ok(Expr { ty: self.types.pointer_to(place.ty), kind: ExprKind::Address(Box::new(place)), at })
    }

    pub(super) fn subscript(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (mut base, mut index, at) =
            (self.value(node.child(0))?, self.value(node.child(1))?, node.extent());
        if self.types.is_opaque(base.ty) {
            return Ok(self.unsupported_type(base.ty, self.types.int, at));
        }
        if self.types.is_pointer(index.ty) {
            std::mem::swap(&mut base, &mut index);
        }
        self.require(self.types.is_pointer(base.ty), &base, "an array or a pointer")?;
        self.require(self.types.is_integer(index.ty), &index, "an integer")?;
        let ty = self.types.pointee(base.ty).unwrap_or(base.ty);
        let Some(scale) = self.stride(&base)? else {
            return self.row_offset(base, index, 1, at).and_then(|row| self.dereference(row, at));
        };
        let (length, index) = (self.checked_length(&base), Box::new(self.promote(index)?));
        Ok(Expr {
            kind: ExprKind::Element { base: Box::new(base), index, scale: scale as i64, length },
            ty,
            at,
        })
    }

    /// A last member of one element is the old way to write a flexible array.
    fn checked_length(&mut self, pointer: &Expr) -> Option<Box<Expr>> {
        let ExprKind::Address(array) = &pointer.kind else { return None };
        let length = self.types.array(array.ty).filter(|_| pointer.at == array.at)?.1;
        let least = if matches!(array.kind, ExprKind::Member { is_last: true, .. }) { 2 } else { 1 };
        let (count, _) =
            self.element_count(array.ty, array.at).filter(|_| length.is_none_or(|it| it >= least))?;
        Some(Box::new(count))
    }

    pub(super) fn access(&mut self, node: Node<'a>) -> Checked<Expr> {
        let operand = node.child(0);
        let mut expr = self.expression(operand)?;
        if operand.next_word() == "->" {
            let pointer = self.read(expr);
            expr = self.dereference(pointer, operand.extent())?;
        }
        let path = self.member_path(expr.ty, node.child(1))?;
        for (step, &index) in path.iter().enumerate() {
            let (fields, qualifiers) = (self.fields(expr.ty), self.types.qualifiers(expr.ty));
            let is_union = self.types.is_union(expr.ty);
            let (field, is_last) = (fields[index].clone(), is_union || index + 1 == fields.len());
            let counter = fields.iter().find(|it| it.name.is_some() && it.name == field.counted_by);
            let counted_by = counter.filter(|it| self.types.is_integer(it.ty)).cloned().map(Box::new);
            let kind = match expr.kind {
                // Steps through anonymous members are joined, so that the tree stays as shallow as the source.
                ExprKind::Member { base, offset, .. } if (1..path.len() - 1).contains(&step) => {
                    ExprKind::Member {
                        base,
                        offset: offset + field.offset,
                        bits: field.bits,
                        is_last,
                        counted_by: None,
                    }
                }
                _ => ExprKind::Member {
                    base: Box::new(expr),
                    offset: field.offset,
                    bits: field.bits,
                    is_last,
                    counted_by,
                },
            };
            expr = Expr { kind, ty: self.types.qualify(field.ty, qualifiers), at: node.extent() };
        }
        Ok(expr)
    }
}

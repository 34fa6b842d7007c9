//! `sizeof`, `_Alignof`, `offsetof`, and the stride of a pointer.

use pathlens_ir::{Layout, Type, TypeId};

use super::{Checked, Checker, error};
use crate::syntax::{Extent, Kind, Node};
use crate::typed::Expr;

impl<'a> Checker<'a> {
    pub(super) fn size_or_alignment(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (operand, at, size_type) = (node.child(0), node.extent(), self.types.pointer_sized(false));
        let mark = self.length_mark();
        let is_size = &**node.text() == "sizeof";
        let mut effects = vec![];
        let (mut ty, own_alignment) = match operand.kind() {
            Kind::TypeName => {
                let declared = self.sole_declarator(operand)?;
                let is_standard = !node.text().starts_with("__");
                (
                    declared.ty,
                    declared.pointer_align.or(self.least_alignment(declared.ty).filter(|_| is_standard)),
                )
            }
            _ => {
                let (expr, own) =
                    self.operand(operand, if is_size { Self::has_run_time_size } else { |_, _| false })?;
                effects = own;
                (expr.ty, self.own_alignment(&expr))
            }
        };
        if !is_size || !self.has_run_time_size(ty) {
            self.take_lengths(mark);
        }
        while let Some((element, _)) =
            self.types.array(ty).filter(|_| !is_size && self.types.is_unsized_array(ty))
        {
            ty = element;
        }
        Ok(match self.measure(ty, at)? {
            Some(layout) => self.int(
                if is_size { layout.size } else { own_alignment.unwrap_or(layout.align) }.into(),
                size_type,
                at,
            ),
            None => self.run_time_size(ty, at).after(effects),
        })
    }

    /// GCC lays a wide vector out by its size, but its `_Alignof` promises only what the target needs.
    fn least_alignment(&self, mut ty: TypeId) -> Option<u64> {
        let largest = self.types.target.largest_alignment();
        let align = |ty| self.types.layout(ty).map(|layout| layout.align);
        let whole = align(ty).filter(|it| *it > largest)?;
        loop {
            ty = match self.types[ty] {
                Type::Opaque { .. } => return Some(largest),
                Type::Alias { of, align: None, .. }
                | Type::Qualified { of, .. }
                | Type::Array { element: of, .. } => of,
                Type::Record(_) => self.fields(ty).iter().find(|field| align(field.ty) == Some(whole))?.ty,
                _ => return None,
            };
        }
    }

    pub(super) fn offset_of(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (mut ty, at) = (self.type_name(node.child(0))?, node.extent());
        let size_type = self.types.pointer_sized(false);
        let mut offset = self.int(0, size_type, at);
        for step in node.children().skip(1) {
            let mut terms = vec![];
            if step.kind() == Kind::IndexDesignator {
                ty = self.types.array(ty).ok_or_else(|| error(step, "this member is not an array"))?.0;
                let size = self.int(self.layout_of(ty, at)?.size.into(), size_type, at);
                let index = self.integer_value(step.child(0))?;
                let index = self.convert(index, size_type)?;
                terms.push(self.operate("*", index, size, at)?);
            } else {
                for index in self.member_path(ty, step.children().next().unwrap_or(step))? {
                    let field = &self.fields(ty)[index];
                    terms.push(self.int(field.offset.into(), size_type, at));
                    ty = field.ty;
                }
            }
            offset = terms.into_iter().try_fold(offset, |sum, term| self.operate("+", sum, term, at))?;
        }
        Ok(offset)
    }

    /// The bytes between neighbors that a pointer points to; `None` for variable-length arrays.
    pub(super) fn stride(&self, pointer: &Expr) -> Checked<Option<u64>> {
        let pointee = self.types.pointee(pointer.ty).unwrap_or(pointer.ty);
        Ok(self.measure(pointee, pointer.at)?.map(|layout| layout.size))
    }

    /// As in GNU C, `void` and functions take one byte.
    fn measure(&self, ty: TypeId, at: Extent) -> Checked<Option<Layout>> {
        if self.types.is_void(ty) || self.types.signature(ty).is_some() {
            return Ok(Some(Layout::natural(1)));
        }
        if self.types.is_unsized_array(ty) { Ok(None) } else { self.layout_of(ty, at).map(Some) }
    }
}

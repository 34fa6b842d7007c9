//! Expressions other than operators and calls: names, places, casts and the questions about types.

use pathlens_ir::{Layout, TypeId};
use xxhash_rust::xxh3::Xxh3;

use super::scopes::Binding;
use super::{Checked, Checker, error};
use crate::limits;
use crate::syntax::{Extent, Kind, Node};
use crate::typed::{Expr, ExprKind, Part, Statement, StatementKind};

pub(super) fn unsupported(what: &str, ty: TypeId, at: Extent) -> Expr {
    Expr { kind: ExprKind::Unsupported(what.into()), ty, at }
}

impl<'a> Checker<'a> {
    /// May give a place, an array or a function.
    pub(super) fn expression(&mut self, node: Node<'a>) -> Checked<Expr> {
        self.spent.expressions += 1;
        if self.spent.expressions > limits::EXPRESSIONS {
            let limit = limits::EXPRESSIONS;
            return Err(error(
                node,
                format!("the file has more than the limit of {limit} expressions to check"),
            ));
        }
        let mark = self.length_mark();
        let expr = match node.kind() {
            Kind::Name => self.name(node),
            Kind::Constant => self.constant(node),
            Kind::String => self.string(node),
            Kind::Parenthesized => self.expression(node.child(0)),
            Kind::Comma => self.comma(node),
            Kind::StatementExpression => self.statement_expression(node),
            Kind::Generic => self.generic(node),
            Kind::CompoundLiteral => self.compound_literal(node),
            Kind::Call => self.call(node),
            Kind::Subscript => self.subscript(node),
            Kind::Access => self.access(node),
            Kind::Postfix => self.step(node, node.child(0).next_word(), true),
            Kind::Prefix => self.prefix(node),
            Kind::LabelAddress => self.label_address(node),
            Kind::Sizeof => self.size_or_alignment(node),
            Kind::Cast => self.cast(node),
            Kind::Binary => self.binary(node),
            Kind::Conditional => self.conditional(node),
            Kind::Assignment => self.assignment(node),
            Kind::VaArg => self.next_argument(node),
            Kind::Offsetof => self.offset_of(node),
            Kind::TypesCompatible => {
                let (left, right) = (self.type_name(node.child(0))?, self.type_name(node.child(1))?);
                Ok(self.int(self.types.are_alike(left, right).into(), self.types.int, node.extent()))
            }
            _ => Err(error(node, "expected an expression")),
        };
        let expr = self.or_assertion(expr?);
        self.after_lengths(mark, expr)
    }

    /// An operation on a type that is not analyzed.
    pub(super) fn unsupported_type(&self, operand: TypeId, ty: TypeId, at: Extent) -> Expr {
        unsupported(&format!("value of type {}", self.types.show(operand)), ty, at)
    }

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

    fn name(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (kind, ty) = match self.lookup(node.text()) {
            Some(Binding::Constant(bits, ty)) => (ExprKind::Int(bits), ty),
            Some(Binding::Local(id)) => (ExprKind::Local(id), self.local(id).ty),
            Some(Binding::Global(id)) => (ExprKind::Global(id), self.symbol(id).ty),
            Some(Binding::Unsupported(what, ty)) => (ExprKind::Unsupported(what.into()), ty),
            Some(Binding::Type(_)) => return Err(error(node, format!("`{}` is a type", node.text()))),
            None => return self.predefined_name(node),
        };
        Ok(Expr { kind, ty, at: node.extent() })
    }

    fn predefined_name(&mut self, node: Node<'a>) -> Checked<Expr> {
        let at = node.extent();
        match &**node.text() {
            text @ ("true" | "false") => Ok(self.int((text == "true").into(), self.types.bool, at)),
            "nullptr" => Ok(self.int(0, self.types.void_pointer, at)),
            "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => Ok(self.function_name(at)),
            name => Err(error(node, format!("`{name}` is not declared"))),
        }
    }

    fn comma(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (left, right) = (self.value(node.child(0))?, self.value(node.child(1))?);
        Ok(Expr { ty: right.ty, kind: ExprKind::Comma(Box::new(left), Box::new(right)), at: node.extent() })
    }

    fn statement_expression(&mut self, node: Node<'a>) -> Checked<Expr> {
        if self.here.function.is_none() {
            return Err(error(node, "a statement expression is allowed only in a function"));
        }
        let (scope, mut statements) = self.in_block(|checker| checker.block_items(node.child(0)))?;
        let value = match statements.pop() {
            Some(Statement { kind: StatementKind::Expression(value), .. }) => Some(Box::new(value)),
            other => {
                statements.extend(other);
                None
            }
        };
        let ty = value.as_ref().map_or(self.types.void, |value| value.ty);
        Ok(Expr { kind: ExprKind::Statements { scope, statements, value }, ty, at: node.extent() })
    }

    fn generic(&mut self, node: Node<'a>) -> Checked<Expr> {
        let ty = self.unevaluated(|checker| checker.value(node.child(0)))?.ty;
        let mut chosen = None;
        for association in node.children().skip(1) {
            let listed = association.find(Kind::TypeName).map(|name| self.type_name(name)).transpose()?;
            if listed.map_or(chosen.is_none(), |listed| self.types.are_compatible(listed, ty)) {
                chosen = Some(association.last_child());
            }
        }
        let missing = || error(node, format!("this `_Generic` has no case for {}", self.types.show(ty)));
        self.expression(chosen.ok_or_else(missing)?)
    }

    fn compound_literal(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (written, at) = (self.type_name(node.child(0))?, node.extent());
        if self.here.function.is_some() {
            let (ty, parts) = self.initializer(written, node.child(1))?;
            return Ok(Expr { kind: ExprKind::Literal(self.new_local(None, ty), parts), ty, at });
        }
        let mut hasher = Xxh3::new();
        node.words().iter().for_each(|word| hasher.update(word.text.as_bytes()));
        let id = self.new_symbol(format!(".literal.{:016x}", hasher.digest()).into(), written, node.span());
        self.initialize_static(id, node.child(1))?;
        Ok(Expr { kind: ExprKind::Global(id), ty: self.symbol(id).ty, at })
    }

    fn subscript(&mut self, node: Node<'a>) -> Checked<Expr> {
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

    fn access(&mut self, node: Node<'a>) -> Checked<Expr> {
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

    /// A cast to a union, or an argument for a transparent one. It sets the member of the value's type.
    pub(super) fn union_of(&mut self, value: Expr, ty: TypeId) -> Checked<Expr> {
        let (at, types) = (value.at, &self.types);
        let members = || self.fields(ty).iter().filter(|field| field.bits.is_none()).map(|field| field.ty);
        let takes_pointer = |member: &TypeId| {
            types.is_pointer(*member) && (types.is_pointer(value.ty) || self.is_null(&value))
        };
        let member = members()
            .find(|member| types.are_alike(*member, value.ty))
            .or_else(|| members().find(takes_pointer));
        let member = member.ok_or_else(|| {
            self.error(at, format!("{} has no member of type {}", types.show(ty), types.show(value.ty)))
        })?;
        if self.here.function.is_none() {
            return Ok(unsupported("cast to a union outside a function", ty, at));
        }
        self.note_escape(&value);
        let part = Part {
            offset: 0,
            bits: None,
            size: self.layout_of(member, at)?.size,
            value: self.convert(value, member)?,
        };
        let literal = ExprKind::Literal(self.new_local(None, ty), vec![part]);
        Ok(self.read(Expr { kind: literal, ty, at }))
    }

    fn cast(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (ty, value) = (self.type_name(node.child(0))?, self.value(node.child(1))?);
        if self.types.is_union(ty) && !self.types.are_alike(ty, value.ty) {
            return self.union_of(value, ty);
        }
        let mut value = self.convert(value, ty)?;
        // A cast to the same type still ends what is special about a bit-field, or about `&&` as a condition.
        if value.bit_field().is_some() || value.is_logical() {
            value = Expr { ty: value.ty, at: value.at, kind: ExprKind::Convert(Box::new(value)) };
        }
        Ok(
            if matches!(
                value.kind,
                ExprKind::Convert(_) | ExprKind::Int(_) | ExprKind::Line(_) | ExprKind::Float(_)
            ) {
                Expr { at: node.extent(), ..value }
            } else {
                value
            },
        )
    }

    fn size_or_alignment(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (operand, at, size_type) = (node.child(0), node.extent(), self.types.pointer_sized(false));
        let mark = self.length_mark();
        let is_size = &**node.text() == "sizeof";
        let (mut ty, own_alignment) = match operand.kind() {
            Kind::TypeName => (self.type_name(operand)?, None),
            _ => self
                .unevaluated(|checker| checker.expression(operand))
                .map(|expr| (expr.ty, self.own_alignment(&expr)))?,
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
            None => self.run_time_size(ty, at),
        })
    }

    fn offset_of(&mut self, node: Node<'a>) -> Checked<Expr> {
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
}

//! Hands each expression to what checks it, and checks names, casts and the forms that hold other code.

use pathlens_ir::TypeId;
use xxhash_rust::xxh3::Xxh3;

use super::scopes::Binding;
use super::{Checked, Checker, error};
use crate::syntax::{Extent, Kind, Node};
use crate::typed::{Expr, ExprKind, Part, Statement, StatementKind};

pub(super) fn unsupported(what: &str, ty: TypeId, at: Extent) -> Expr {
    Expr { kind: ExprKind::Unsupported(what.into()), ty, at }
}

impl<'a> Checker<'a> {
    /// May give a place, an array or a function.
    pub(super) fn expression(&mut self, node: Node<'a>) -> Checked<Expr> {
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
            let (ty, parts) = self.initializer(written, node.child(1).into())?;
            return Ok(Expr { kind: ExprKind::Literal(self.new_local(None, ty), parts), ty, at });
        }
        let mut hasher = Xxh3::new();
        node.words().iter().for_each(|word| hasher.update(word.text.as_bytes()));
        let id = self.new_symbol(format!(".literal.{:016x}", hasher.digest()).into(), written, node.span());
        self.initialize_static(id, node.child(1).into())?;
        Ok(Expr { kind: ExprKind::Global(id), ty: self.symbol(id).ty, at })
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
}

//! Variable-length arrays. Each such type has its own id, and a hidden local that holds its length.

use pathlens_ir::{BinaryOp, Type, TypeId};

use super::declarators::DeclaredParameter;
use super::expressions::unsupported;
use super::{Checked, Checker};
use crate::syntax::{Extent, Node};
use crate::typed::{Expr, ExprKind, LocalId, Part, Start, Variable};

pub(super) const UNKNOWN_LENGTH: &str = "array of unknown length";

impl<'a> Checker<'a> {
    pub(super) fn variable_array(&mut self, element: TypeId, length: Expr) -> Checked<TypeId> {
        if self.here.function.is_none() || self.here.scopes.iter().any(|scope| scope.is_prototype) {
            return Ok(self.types.array_of(element, None));
        }
        let (ty, size_type) =
            (self.types.distinct(Type::Array { element, length: None }), self.types.pointer_sized(false));
        self.note_writes(&length, false);
        let (hidden, length) = (self.new_local(None, size_type), self.convert(length, size_type)?);
        self.function().lengths.insert(ty, hidden);
        self.function().unset_lengths.push((hidden, length));
        Ok(ty)
    }

    /// How many lengths are waiting to be set.
    pub(super) fn length_mark(&self) -> usize {
        self.here.function.as_ref().map_or(0, |function| function.unset_lengths.len())
    }

    /// Sets the lengths that were read since the mark, in a declaration.
    pub(super) fn take_lengths(&mut self, mark: usize) -> Vec<Variable> {
        let size = self.types.target.pointer.size;
        let declare = |(local, value): (LocalId, Expr)| Variable {
            local,
            at: value.at,
            start: Start::Initialized(vec![Part { offset: 0, bits: None, size, value }]),
        };
        self.lengths_since(mark).into_iter().map(declare).collect()
    }

    /// Sets them before an expression, such as a cast or `sizeof`, that names a type.
    pub(super) fn after_lengths(&mut self, mark: usize, expr: Expr) -> Checked<Expr> {
        let (lengths, at) = (self.lengths_since(mark), expr.at);
        if !lengths.is_empty() && expr.is_place() {
            return Ok(unsupported("variable-length array type in this place", expr.ty, at));
        }
        let set = |(local, length): (LocalId, Expr)| {
            self.assign(Expr { kind: ExprKind::Local(local), ty: length.ty, at }, length, at)
        };
        Ok(expr.after(lengths.into_iter().map(set).collect::<Checked<_>>()?))
    }

    /// The operand of `sizeof` or `typeof`, and its effects. C evaluates it only if its type `varies`.
    pub(super) fn operand(
        &mut self,
        node: Node<'a>,
        varies: fn(&Self, TypeId) -> bool,
    ) -> Checked<(Expr, Vec<Expr>)> {
        let operand = self.unevaluated(|checker| checker.expression(node))?;
        let effects = if varies(self, operand.ty) { effects_of(&operand) } else { vec![] };
        if effects.is_empty() || self.here.is_unevaluated {
            return Ok((operand, effects));
        }
        // It must be checked again as code that runs, which would repeat what it declares.
        if node.words().iter().any(|word| word.class == "{") {
            let what = "braces in an operand of variable-length array type";
            return Ok((operand, vec![unsupported(what, self.types.int, node.extent())]));
        }
        let operand = self.expression(node)?;
        let effects = effects_of(&operand);
        Ok((operand, effects))
    }

    /// Has the effects happen where the next lengths are set.
    pub(super) fn with_lengths(&mut self, effects: Vec<Expr>, at: Extent) {
        if effects.is_empty() || self.here.scopes.iter().any(|scope| scope.is_prototype) {
            return;
        }
        let size_type = self.types.pointer_sized(false);
        let (hidden, value) = (self.new_local(None, size_type), self.int(0, size_type, at).after(effects));
        self.note_writes(&value, false);
        self.function().unset_lengths.push((hidden, value));
    }

    /// Whether it is a variable-length array, or is derived from one.
    pub(super) fn is_variably_modified(&self, ty: TypeId) -> bool {
        let inner = match self.types.bare(ty) {
            Type::Array { element: inner, .. } | Type::Pointer(inner) => *inner,
            Type::Function(signature) => signature.returns,
            _ => return false,
        };
        self.hidden_length(ty).is_some() || self.is_variably_modified(inner)
    }

    /// A parameter's lengths may use the earlier parameters, which are locals by now.
    pub(super) fn parameter_type(&mut self, parameter: &DeclaredParameter<'a>) -> Checked<TypeId> {
        let Some(node) = parameter.variable else { return Ok(parameter.ty) };
        let declared = self.sole_declarator(node)?;
        Ok(self.adjust_parameter(&declared).ty)
    }

    /// To its callers, a pointer to rows of variable length is one to their elements.
    pub(super) fn flattened(&mut self, ty: TypeId) -> TypeId {
        let Some(mut pointee) = self.types.pointee(ty).filter(|to| self.has_run_time_size(*to)) else {
            return ty;
        };
        while let Some((element, _)) = self.types.array(pointee) {
            pointee = element;
        }
        self.types.pointer_to(pointee)
    }

    pub(super) fn has_run_time_size(&self, ty: TypeId) -> bool {
        let Type::Array { element, .. } = *self.types.bare(ty) else { return false };
        self.hidden_length(ty).is_some() || self.has_run_time_size(element)
    }

    /// How many elements of a fixed size it holds, and that size.
    pub(super) fn element_count(&mut self, ty: TypeId, at: Extent) -> Option<(Expr, u64)> {
        let size_type = self.types.pointer_sized(false);
        let (element, length) = self.types.array(ty)?;
        let length = match length {
            Some(length) => self.int(length.into(), size_type, at),
            None => self.read(Expr { kind: ExprKind::Local(self.hidden_length(ty)?), ty: size_type, at }),
        };
        if let Some(size) = self.types.size(element) {
            return Some((length, size));
        }
        let (inner, size) = self.element_count(element, at)?;
        Some((binary(BinaryOp::Mul, length, inner), size))
    }

    pub(super) fn run_time_size(&mut self, ty: TypeId, at: Extent) -> Expr {
        let size_type = self.types.pointer_sized(false);
        match self.element_count(ty, at) {
            Some((count, size)) => binary(BinaryOp::Mul, count, self.int(size.into(), size_type, at)),
            None => unsupported(UNKNOWN_LENGTH, size_type, at),
        }
    }

    /// Moves a pointer to rows of variable length.
    pub(super) fn row_offset(
        &mut self,
        base: Expr,
        index: Expr,
        direction: i64,
        at: Extent,
    ) -> Checked<Expr> {
        let ty = base.ty;
        let Some((count, size)) = self.row_of(ty, at) else { return Ok(unsupported(UNKNOWN_LENGTH, ty, at)) };
        let index = binary(BinaryOp::Mul, self.convert(index, count.ty)?, count);
        let kind =
            ExprKind::Offset { base: Box::new(base), index: Box::new(index), scale: size as i64 * direction };
        Ok(Expr { kind, ty, at })
    }

    pub(super) fn row_distance(&mut self, left: Expr, right: Expr, at: Extent) -> Checked<Expr> {
        let ty = self.types.pointer_sized(true);
        let Some((count, scale)) = self.row_of(left.ty, at) else {
            return Ok(unsupported(UNKNOWN_LENGTH, ty, at));
        };
        self.check_stride(scale, at)?;
        let kind = ExprKind::Distance { left: Box::new(left), right: Box::new(right), scale };
        Ok(binary(BinaryOp::Div, Expr { kind, ty, at }, self.convert(count, ty)?))
    }

    fn row_of(&mut self, pointer: TypeId, at: Extent) -> Option<(Expr, u64)> {
        self.element_count(self.types.pointee(pointer)?, at)
    }

    fn hidden_length(&self, ty: TypeId) -> Option<LocalId> {
        self.here.function.as_ref()?.lengths.get(&self.types.bare_id(ty)).copied()
    }

    fn lengths_since(&mut self, mark: usize) -> Vec<(LocalId, Expr)> {
        self.here.function.as_mut().map_or(vec![], |function| function.unset_lengths.split_off(mark))
    }
}

/// Leaves out plain reads, since `p` has no value yet in `int (*p)[n] = malloc(sizeof *p)`.
fn effects_of(expr: &Expr) -> Vec<Expr> {
    use ExprKind::*;
    let (mut pending, mut effects) = (vec![expr], vec![]);
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            Local(_) | Global(_) | Int(_) | Line(_) | Float(_) => {}
            Dereference(inner)
            | Member { base: inner, .. }
            | Read(inner)
            | Address(inner)
            | Convert(inner)
            | Negate(inner) => pending.push(inner),
            Element { base: left, index: right, .. }
            | Offset { base: left, index: right, .. }
            | Binary(_, left, right)
            | Comma(left, right) => pending.extend([&**right, &**left]),
            _ => effects.push(expr.clone()),
        }
    }
    effects
}

fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    Expr { ty: left.ty, at: left.at, kind: ExprKind::Binary(op, Box::new(left), Box::new(right)) }
}

//! Calls.

use pathlens_ir::TypeId;

use super::assertions::reports_failure;
use super::scopes::Binding;
use super::{Checked, Checker};
use crate::syntax::{Extent, Kind, Node};
use crate::typed::{Expr, ExprKind};

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (callee, at) = (node.child(0), node.extent());
        let arguments: Vec<_> = node.children().skip(1).collect();
        if callee.kind() == Kind::Name {
            if reports_failure(callee.text()) {
                return Ok(self.failure(callee, at));
            }
            if self.missing.any() && self.lookup(callee.text()).is_none() {
                self.declare_ahead(callee.text());
            }
            if self.lookup(callee.text()).is_none() {
                if let Some(special) = self.built_in_call(callee, &arguments, at)? {
                    return Ok(special);
                }
                if self.missing.any()
                    && !needs_no_declaration(callee.text())
                    && self.library_function(callee.text(), callee.span()).is_none()
                {
                    return self.undeclared_call(callee, &arguments, at);
                }
                self.declare_implicitly(callee);
            }
        }
        let (callee, arguments) = (self.value(callee)?, self.values(&arguments)?);
        self.apply(callee, arguments, at)
    }

    pub(super) fn values(&mut self, nodes: &[Node<'a>]) -> Checked<Vec<Expr>> {
        nodes.iter().map(|node| self.value(*node)).collect()
    }

    fn failure(&mut self, callee: Node<'a>, at: Extent) -> Expr {
        if let Some(function) = &mut self.here.function {
            function.tables.noise.push(Extent { start: callee.extent().end, ..at });
        }
        Expr { kind: ExprKind::Fail, ty: self.types.void, at }
    }

    /// Like GCC, this knows the types of the C library's most common functions.
    fn declare_implicitly(&mut self, name: Node<'a>) {
        let id = self.library_function(name.text(), name.span()).unwrap_or_else(|| {
            let int = self.types.int;
            let ty = self.types.unprototyped(int);
            self.implicit_symbol(name.text(), ty, name.span())
        });
        self.file_scope.names.insert(name.text().clone(), Binding::Global(id));
        if !needs_no_declaration(name.text()) {
            self.note_new_meaning(name.text());
        }
        if !self.missing.any() && !needs_no_declaration(name.text()) {
            self.warn(name.extent(), format!("`{}` is called before it is declared", name.text()));
        }
    }

    pub(super) fn apply(&mut self, callee: Expr, values: Vec<Expr>, at: Extent) -> Checked<Expr> {
        let signature_id = self.types.pointee(callee.ty).unwrap_or(callee.ty);
        let Some(signature) = self.types.signature(signature_id).cloned() else {
            return Err(
                self.error(callee.at, format!("expected a function, found {}", self.types.show(callee.ty)))
            );
        };
        let (given, wanted) = (values.len(), signature.parameters.len());
        if signature.prototyped && (given < wanted || given > wanted && !signature.variadic) {
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(self.error(at, format!("expected {wanted} argument{plural}, found {given}")));
        }
        if !self.types.is_void(signature.returns) {
            self.layout_of(signature.returns, at)?;
        }
        let arguments = (values.into_iter().enumerate())
            .map(|(index, value)| self.argument(value, signature.parameters.get(index).copied()))
            .collect::<Checked<_>>()?;
        let never_returns = match &callee.kind {
            ExprKind::Address(function) => {
                matches!(function.kind, ExprKind::Global(id) if self.symbol(id).never_returns)
            }
            _ => false,
        };
        let kind =
            ExprKind::Call { callee: Box::new(callee), signature: signature_id, arguments, never_returns };
        Ok(Expr { kind, ty: signature.returns, at })
    }

    fn argument(&mut self, value: Expr, parameter: Option<TypeId>) -> Checked<Expr> {
        self.layout_of(value.ty, value.at)?;
        let width = value.bit_width();
        let ty = parameter.unwrap_or_else(|| self.types.promoted_argument(value.ty, width));
        if self.types.is_union(ty) && self.types.is_scalar(value.ty) {
            return self.union_of(value, ty);
        }
        self.convert(value, ty)
    }
}

/// Harnesses often leave their calls undeclared, and vendors' compilers know their own intrinsics.
fn needs_no_declaration(name: &str) -> bool {
    const PREFIXES: [&str; 8] =
        ["klee_", "__VERIFIER_", "__disable_", "__enable_", "__get_", "__set_", "__bis_SR_", "__bic_SR_"];
    const INTRINSICS: [&str; 12] = [
        "__no_operation",
        "__delay_cycles",
        "__sleep",
        "__watchdog_reset",
        "__nop",
        "__wfi",
        "__wfe",
        "__sev",
        "__dmb",
        "__dsb",
        "__isb",
        "_nop_",
    ];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || INTRINSICS.iter().any(|known| known.eq_ignore_ascii_case(name))
}

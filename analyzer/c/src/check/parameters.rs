//! The parameters of a function's definition, in a prototype or in the old style.

use pathlens_ir::{SymbolId, TypeId};

use super::declarators::DeclaredParameter;
use super::scopes::{Binding, Scope};
use super::{Checked, Checker, error};
use crate::syntax::{Kind, Node};
use crate::typed::Parameter;

impl<'a> Checker<'a> {
    pub(super) fn parameter(
        &mut self,
        declared: DeclaredParameter<'a>,
        passed: TypeId,
        function: Node<'a>,
        index: usize,
    ) -> Checked<Parameter> {
        let DeclaredParameter { name, declared_length, length_parameter, is_restricted, .. } = declared;
        let ty = self.parameter_type(&declared)?;
        let at = name.unwrap_or(function).extent();
        self.layout_of(ty, at)?;
        let is_alike = self.types.are_alike(ty, passed);
        let is_convertible = self.types.is_scalar(ty) && self.types.is_scalar(passed);
        if !is_alike && !is_convertible {
            return Err(self.error(at, format!("this parameter was declared as {}", self.types.show(passed))));
        }
        let text = name.map_or_else(|| format!("unnamed{}", index + 1).into(), |name| name.text().clone());
        let local = self.new_local(Some(text), ty);
        if let Some(name) = name {
            self.bind_once(name, Binding::Local(local))?;
        }
        Ok(Parameter {
            passed: if is_alike { self.flattened(ty) } else { passed },
            declared_length,
            length_parameter,
            is_restricted,
            local,
            at,
        })
    }

    /// `int f(a, b) char a; {`. Callers pass promoted values, unless a prototype came first.
    pub(super) fn old_style_parameters(
        &mut self,
        node: Node<'a>,
        name: Node<'a>,
        id: SymbolId,
        parameters: &mut [DeclaredParameter<'a>],
    ) -> Checked {
        for declaration in node.children().filter(|child| child.kind() == Kind::Declaration) {
            let scope = Scope { is_prototype: true, ..Scope::default() };
            self.in_scope(scope, |checker| checker.old_style_declaration(declaration, parameters))?;
        }
        let Some(signature) = self.types.signature(self.symbol(id).ty).cloned() else { return Ok(()) };
        if signature.prototyped && signature.parameters.len() != parameters.len() {
            let declared = self.types.show(self.symbol(id).ty);
            return Err(error(name, format!("`{}` was declared as {declared}", name.text())));
        }
        if !signature.prototyped && !parameters.is_empty() {
            let passed = |parameter: &DeclaredParameter| {
                self.types.promoted_argument(self.types.unqualified(parameter.ty), None)
            };
            let passed = parameters.iter().map(passed).collect();
            let ty = self.types.function(signature.returns, passed, false);
            self.retype(id, ty);
        }
        Ok(())
    }

    fn old_style_declaration(&mut self, node: Node<'a>, parameters: &mut [DeclaredParameter<'a>]) -> Checked {
        let specified = self.specifiers(Some(node.child(0)))?;
        for declarator in node.children().skip(1) {
            let declared = self.declarator(&specified, Some(declarator.child(0)))?;
            let name = declared.name.map(Node::text);
            let parameter = (parameters.iter_mut().find(|parameter| parameter.name.map(Node::text) == name))
                .ok_or_else(|| error(declarator, "this declares no parameter; a `{` may be missing"))?;
            *parameter = self.adjust_parameter(&declared);
        }
        Ok(())
    }
}

//! Declarations, at file scope and in blocks.

use pathlens_ir::{Data, Definition, SymbolId, Type, TypeId};

use super::declarators::Declared;
use super::scopes::Binding;
use super::specifiers::{Specified, Storage};
use super::{Checked, Checker, error};
use crate::syntax::{Kind, Node};
use crate::typed::{Expr, LocalId, Start, Variable};

pub(super) const VARIABLE_LENGTH: &str = "variable-length array type";

impl<'a> Checker<'a> {
    /// Gives the local variables that it declares.
    pub(super) fn declaration(&mut self, node: Node<'a>) -> Checked<Vec<Variable>> {
        let specified = self.specifiers(node.find(Kind::Specifiers))?;
        let declarators = node.children().filter(|child| child.kind() == Kind::InitDeclarator);
        declarators.filter_map(|node| self.init_declarator(&specified, node).transpose()).collect()
    }

    pub(super) fn static_assertion(&mut self, node: Node<'a>) -> Checked {
        if self.integer_constant(node.child(0))? != 0 {
            return Ok(());
        }
        let message = node.children().nth(1).map(|text| format!(": {}", text.text())).unwrap_or_default();
        Err(error(node.child(0), format!("static assertion failed{message}")))
    }

    fn init_declarator(&mut self, specified: &Specified, node: Node<'a>) -> Checked<Option<Variable>> {
        let mut declared = self.declarator(specified, Some(node.child(0)))?;
        let initializer = node.children().nth(1);
        let name = declared.name.unwrap_or(node);
        if let Some(initializer) = initializer.filter(|_| specified.is_inferred) {
            declared.ty = self.inferred_type(initializer, specified.ty)?;
        }
        let is_function = self.types.signature(declared.ty).is_some();
        if initializer.is_some() && (is_function || specified.storage == Storage::Typedef) {
            return Err(error(name, format!("`{}` cannot have an initializer", name.text())));
        }
        let is_local = self.here.function.is_some();
        match specified.storage {
            Storage::Typedef => self.typedef(name, &declared),
            storage if is_function => {
                let id = self.declare_linked(name, declared.ty, storage)?;
                self.entity(id).symbol.never_returns |= declared.attributes.never_returns;
            }
            Storage::None if is_local => return self.variable(name, declared, initializer, node).map(Some),
            Storage::Extern if initializer.is_none() => {
                _ = self.declare_linked(name, declared.ty, Storage::Extern)?
            }
            storage => {
                let id = match is_local {
                    true => self.static_local(name, declared.ty)?,
                    false => self.declare_linked(name, declared.ty, storage)?,
                };
                self.static_data(id, name, initializer)?;
                if specified.is_constexpr {
                    self.bind_constexpr(name, id);
                }
            }
        }
        Ok(None)
    }

    fn inferred_type(&mut self, initializer: Node<'a>, written: TypeId) -> Checked<TypeId> {
        let ty = self.unevaluated(|checker| checker.value(initializer))?.ty;
        let qualifiers = self.types.qualifiers(written);
        Ok(self.types.qualify(ty, qualifiers))
    }

    fn typedef(&mut self, name: Node<'a>, declared: &Declared<'a>) {
        let alias =
            Type::Alias { name: name.text().clone(), of: declared.ty, align: declared.attributes.align };
        let alias = self.types.intern(alias);
        self.bind(name.text(), Binding::Type(alias));
    }

    fn static_local(&mut self, name: Node<'a>, ty: TypeId) -> Checked<SymbolId> {
        let full_name = format!("{}::{}", self.function().name, name.text());
        let id = self.new_symbol(full_name.into(), ty, name.span());
        self.bind_once(name, Binding::Global(id))?;
        Ok(id)
    }

    fn static_data(&mut self, id: SymbolId, name: Node<'a>, initializer: Option<Node<'a>>) -> Checked {
        let Some(initializer) = initializer else {
            if matches!(self.symbol(id).definition, Definition::Missing) {
                self.entity(id).symbol.span = name.span();
                self.define_data(id, Data::default());
            }
            return Ok(());
        };
        if std::mem::replace(&mut self.entity(id).has_initializer, true) {
            return Err(error(name, format!("`{}` is defined twice", name.text())));
        }
        self.entity(id).symbol.span = name.span();
        self.initialize_static(id, initializer).inspect_err(|problem| {
            let reason = problem.message.as_str().into();
            self.entity(id).symbol.definition = Definition::Broken { span: problem.span, reason };
        })
    }

    fn bind_constexpr(&mut self, name: Node<'a>, id: SymbolId) {
        let ty = self.types.unqualified(self.symbol(id).ty);
        if let Some(bits) = self.entity(id).constant.and_then(|constant| constant.bits()) {
            self.bind(name.text(), Binding::Constant(bits, ty));
        }
    }

    fn variable(
        &mut self,
        name: Node<'a>,
        declared: Declared<'a>,
        initializer: Option<Node<'a>>,
        node: Node<'a>,
    ) -> Checked<Variable> {
        let local = self.new_local(Some(name.text().clone()), declared.ty);
        self.bind_once(name, Binding::Local(local))?;
        let is_unsized = self.types.is_unsized_array(declared.ty);
        let start = match (declared.variable_length, initializer) {
            _ if declared.is_variably_modified => Start::Unsupported(VARIABLE_LENGTH.into()),
            (Some(_), Some(_)) => {
                return Err(error(name, "a variable-length array cannot have an initializer"));
            }
            (Some(length), None) => self.allocation(local, length)?,
            (None, Some(initializer)) => {
                let (ty, parts) = self.initializer(declared.ty, initializer)?;
                self.local(local).ty = ty;
                Start::Initialized(parts)
            }
            // Its length came with a typedef.
            (None, None) if is_unsized && node.child(0).kind() == Kind::Name => {
                Start::Unsupported(VARIABLE_LENGTH.into())
            }
            (None, None) => self.layout_of(declared.ty, name.extent()).map(|_| Start::Unset)?,
        };
        let has_cleanup = declared.attributes.has_cleanup;
        let start = if has_cleanup { Start::Unsupported("`cleanup` attribute".into()) } else { start };
        Ok(Variable { local, start, at: node.extent() })
    }

    fn allocation(&mut self, local: LocalId, length: Expr) -> Checked<Start> {
        let ty = self.local(local).ty;
        let Some(element_size) = self.types.array(ty).and_then(|(element, _)| self.types.size(element))
        else {
            return Ok(Start::Unsupported(VARIABLE_LENGTH.into()));
        };
        let size_type = self.types.pointer_sized(false);
        self.local(local).length = Some(self.new_local(None, size_type));
        self.note_writes(&length, false);
        Ok(Start::Allocated { length: self.convert(length, size_type)?, element_size })
    }

    pub(super) fn bind_once(&mut self, name: Node<'a>, binding: Binding) -> Checked {
        match self.bind(name.text(), binding) {
            None => Ok(()),
            Some(_) => Err(error(name, format!("`{}` is declared twice", name.text()))),
        }
    }
}

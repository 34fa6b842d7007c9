//! Declarations, at file scope and in blocks.

use pathlens_ir::{Data, Definition, SymbolId, Type, TypeId};

use super::attributes::Aligned;
use super::declarators::Declared;
use super::initializers::Initializer;
use super::scopes::Binding;
use super::specifiers::{Specified, Storage};
use super::variable_arrays::UNKNOWN_LENGTH;
use super::{Checked, Checker, error};
use crate::syntax::{Extent, Kind, Node};
use crate::typed::{Expr, ExprKind, LocalId, Start, Variable};

impl<'a> Checker<'a> {
    /// Gives the local variables that it declares.
    pub(super) fn declaration(&mut self, node: Node<'a>) -> Checked<Vec<Variable>> {
        let mark = self.length_mark();
        let specified = self.specifiers(node.find(Kind::Specifiers))?;
        let mut variables = self.take_lengths(mark);
        for node in node.children().filter(|child| child.kind() == Kind::InitDeclarator) {
            let variable = self.init_declarator(&specified, node)?;
            variables.extend(self.take_lengths(mark).into_iter().chain(variable));
        }
        Ok(variables)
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
        declared.attributes.align = declared.attributes.align.or(declared.pointer_align);
        let mut initializer = node.children().nth(1).map(Initializer::from);
        let name = declared.name.unwrap_or(node);
        if let Some(initializer) =
            initializer.as_mut().filter(|_| specified.is_inferred && node.child(0).kind() == Kind::Name)
        {
            declared.ty = self.inferred_type(initializer, specified.ty)?;
        }
        let is_function = self.types.signature(declared.ty).is_some();
        if initializer.is_some() && (is_function || specified.storage == Storage::Typedef) {
            return Err(error(name, format!("`{}` cannot have an initializer", name.text())));
        }
        let is_local = self.here.function.is_some();
        match specified.storage {
            Storage::Typedef => self.typedef(name, specified, &declared),
            storage if is_function || (storage == Storage::Extern && initializer.is_none()) => {
                let id = self.declare_linked(name, declared.ty, storage)?;
                self.note_attributes(id, &declared);
            }
            Storage::None if is_local => return self.variable(name, declared, initializer, node).map(Some),
            storage => {
                let id = match is_local {
                    true => self.static_local(name, declared.ty)?,
                    false => self.declare_linked(name, declared.ty, storage)?,
                };
                self.note_attributes(id, &declared);
                if !is_local {
                    self.note_new_meaning(name.text());
                }
                self.note_alignment(Aligned::Global(id), &declared.attributes);
                self.static_data(id, name, initializer)?;
                if specified.is_constexpr {
                    self.bind_constexpr(name, id);
                }
            }
        }
        Ok(None)
    }

    fn inferred_type(&mut self, initializer: &mut Initializer<'a>, written: TypeId) -> Checked<TypeId> {
        let ty = initializer.checked.insert(self.value(initializer.node)?).ty;
        self.check_shape(ty, initializer.node.extent())?;
        let qualifiers = self.types.qualifiers(written);
        Ok(self.types.qualify(ty, qualifiers))
    }

    fn typedef(&mut self, name: Node<'a>, specified: &Specified, declared: &Declared<'a>) {
        let alias =
            Type::Alias { name: name.text().clone(), of: declared.ty, align: declared.attributes.align };
        let alias = self.types.intern(alias);
        self.note_lasting_declaration();
        self.signed_aliases.extend(specified.says_signed.then_some(alias));
        if self.is_restricted(declared) {
            self.restricted_aliases.insert(alias);
        }
        self.bind(name.text(), Binding::Type(alias));
    }

    fn static_local(&mut self, name: Node<'a>, ty: TypeId) -> Checked<SymbolId> {
        let full_name = format!("{}::{}", self.function().name, name.text());
        let id = self.new_symbol(full_name.into(), ty, name.span());
        self.bind_once(name, Binding::Global(id))?;
        Ok(id)
    }

    fn static_data(&mut self, id: SymbolId, name: Node<'a>, initializer: Option<Initializer<'a>>) -> Checked {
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
        let words = initializer.node.words();
        self.initialize_static(id, initializer).inspect_err(|problem| {
            let reason = self.reason(problem);
            self.entity(id).symbol.definition = Definition::Broken { span: problem.span, reason };
            self.note_untranslated(id, words);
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
        initializer: Option<Initializer<'a>>,
        node: Node<'a>,
    ) -> Checked<Variable> {
        let local = self.new_local(Some(name.text().clone()), declared.ty);
        self.bind_once(name, Binding::Local(local))?;
        self.note_alignment(Aligned::Local(self.here.position, local), &declared.attributes);
        self.function().tables.locals[local.0].align = declared.attributes.align;
        let start = match (self.has_run_time_size(declared.ty), initializer) {
            (true, Some(_)) => return Err(error(name, "a variable-length array cannot have an initializer")),
            (true, None) => match self.element_count(declared.ty, name.extent()) {
                Some((length, element_size)) => Start::Allocated { length, element_size },
                None => Start::Unsupported(UNKNOWN_LENGTH.into()),
            },
            (false, Some(initializer)) => {
                let (ty, parts) = self.initializer(declared.ty, initializer)?;
                self.local(local).ty = ty;
                if let Some(value) = self.fixed_value(ty, &parts) {
                    self.function().constants.insert(local, value);
                }
                Start::Initialized(parts)
            }
            (false, None) => self.layout_of(declared.ty, name.extent()).map(|_| Start::Unset)?,
        };
        if let Some(function) = declared.attributes.cleanup.and_then(|index| node.attribute_argument(index)) {
            self.local(local).cleanup = Some(self.cleanup_call(local, function, node)?);
        }
        Ok(Variable { local, start, at: node.extent() })
    }

    /// It stands at the variable's last word, since it is due only on the ways out that come after that.
    fn cleanup_call(&mut self, local: LocalId, function: Node<'a>, declarator: Node<'a>) -> Checked<Expr> {
        let end = declarator.extent().end;
        let at = Extent { start: end - 1, end };
        let variable = Expr { kind: ExprKind::Local(local), ty: self.local(local).ty, at };
        let (callee, address) = (self.value(function)?, self.address_of(variable, at)?);
        self.apply(callee, vec![address], at)
    }

    pub(super) fn bind_once(&mut self, name: Node<'a>, binding: Binding) -> Checked {
        match self.bind(name.text(), binding) {
            None => Ok(()),
            Some(_) => Err(error(name, format!("`{}` is declared twice", name.text()))),
        }
    }
}

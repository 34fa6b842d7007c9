//! What the top level declares: records, constants, globals and the signatures of functions.

use pathlens_ir::{
    Data, Declaration, DeclarationKind, Definition, Signature, Span, Symbol, SymbolId, Type, TypeId,
};

use super::names::Meaning;
use super::{Checked, Checker, Reported, all};
use crate::syntax::{Item, Syntax};
use crate::{limits, quoted};

impl<'s> Checker<'s> {
    pub(super) fn declare_data(&mut self, item: &'s Item) {
        let Some(name) = self.name_of(item) else { return };
        let syntax = self.source.syntax_of(item).ok_or(Reported);
        let (kind, meaning) = match self.source.text_of(item.keyword) {
            "record" => (DeclarationKind::Record, syntax.and_then(|it| self.record(it)).map(Meaning::Record)),
            "const" => (DeclarationKind::Constant, syntax.and_then(|it| self.data(it, true))),
            _ => (DeclarationKind::Variable, syntax.and_then(|it| self.data(it, false))),
        };
        let _ = self.declare(name, meaning);
        let field = |member: &Syntax| {
            let (name, ty) = (member.field("name"), member.field("type"));
            Declaration::new(DeclarationKind::Field, name.text(), ty.text(), member.span(), name.span())
        };
        let parts = syntax.iter().flat_map(|it| it.all("field")).map(|member| field(&member)).collect();
        let own = Declaration::new(kind, self.source.text_of(name), "", item.span, name);
        self.module.survey.declarations.push(Declaration { parts, ..own });
    }

    /// It counts as broken until it has a body.
    pub(super) fn declare_function(&mut self, item: &'s Item) -> Option<SymbolId> {
        let (name, syntax) = (self.name_of(item)?, self.source.syntax_of(item));
        let signature = syntax.ok_or(Reported).and_then(|it| self.signature(it));
        let id = SymbolId::new(self.module.symbols.len());
        self.declare(name, signature.map(|_| Meaning::Function(id))).ok()?;
        let ty = signature.unwrap_or_else(|_| self.function_type(vec![], self.void));
        self.add_symbol(
            self.source.text_of(name),
            name,
            ty,
            Definition::Broken { span: item.span, reason: "it has an error".into() },
        );
        let clauses = syntax.map_or(vec![], |it| it.all("clause"));
        if clauses.iter().any(|clause| clause.kind() == "requires") {
            self.demanding.insert(self.source.text_of(name));
        }
        let end = syntax.map_or(name.end, |it| clauses.first().unwrap_or(&it.field("body")).span().start);
        let detail = quoted(self.source.text_of(Span { start: name.end, end, ..name }));
        let own =
            Declaration::new(DeclarationKind::Function, self.source.text_of(name), &detail, item.span, name);
        self.module.survey.declarations.push(own);
        signature.is_ok().then_some(id)
    }

    pub(super) fn function_type(&mut self, parameters: Vec<TypeId>, returns: TypeId) -> TypeId {
        self.module.types.intern(Type::Function(Signature {
            returns,
            parameters,
            variadic: false,
            prototyped: true,
        }))
    }

    pub(super) fn add_symbol(
        &mut self,
        name: &str,
        span: Span,
        ty: TypeId,
        definition: Definition,
    ) -> SymbolId {
        let symbols = &mut self.module.symbols;
        symbols.push(Symbol { definition, ..Symbol::declared(name.into(), ty, span) });
        SymbolId::new(symbols.len() - 1)
    }

    fn name_of(&self, item: &Item) -> Option<Span> {
        item.name.filter(|name| {
            self.source.text_of(*name).starts_with(|first: char| first.is_alphabetic() || first == '_')
        })
    }

    fn signature(&mut self, syntax: Syntax<'s>) -> Checked<TypeId> {
        let parameters = all(syntax.all("parameter").into_iter().map(|it| self.type_of(it.field("type"))));
        let returns = syntax.optional("result").map_or(Ok(self.void), |it| self.type_of(it));
        Ok(self.function_type(parameters?, returns?))
    }

    fn data(&mut self, syntax: Syntax<'s>, is_read_only: bool) -> Checked<Meaning> {
        let (value, name) = (self.initial_value(syntax)?, syntax.field("name"));
        if is_read_only && self.module.types.scalar(value.ty).is_some() {
            return Ok(Meaning::Constant(self.evaluate(&value)?, value.ty));
        }
        self.data_size = self.data_size.saturating_add(self.size(value.ty) as usize);
        if self.data_size > limits::DATA {
            let message = format!("the globals are larger than the limit of {} MiB", limits::DATA >> 20);
            return self.report(name.span(), message);
        }
        let data = Data { bytes: self.bytes_of(&value)?, is_read_only, ..Data::default() };
        // A second declaration of a name is reported, and must leave no second symbol.
        if self.scopes[0].contains_key(name.text()) {
            return Err(Reported);
        }
        Ok(Meaning::Global(self.add_symbol(
            name.text(),
            name.span(),
            value.ty,
            Definition::Data(data.into()),
        )))
    }
}

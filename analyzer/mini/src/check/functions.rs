//! The bodies of functions and of tests, with their contracts.

use pathlens_ir::{Declaration, DeclarationKind, Definition, Span, SymbolId, TypeId};

use super::names::Meaning;
use super::{Checked, Checker, Reported, all};
use crate::syntax::{Item, Syntax, error};
use crate::typed::{Body, Clause, Expr, Local, LocalId};
use crate::{ACTUAL_VALUE, TestBlock};

/// What is gathered while one body is checked.
#[derive(Default)]
pub(super) struct Frame {
    pub locals: Vec<Local>,
    pub returns: Option<TypeId>,
    pub snapshots: Vec<(LocalId, Expr)>,
    pub written: Vec<SymbolId>,
    pub loops: usize,
    pub context: Context,
    /// The first use of a name whose declaration has an error.
    pub broken_use: Option<Span>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Context {
    #[default]
    Code,
    Requires,
    Ensures,
    Old,
}

impl<'s> Checker<'s> {
    pub(super) fn define_function(&mut self, item: &'s Item, id: SymbolId) {
        let Some(syntax) = self.source.syntax_of(item).filter(|_| item.error.is_none()) else { return };
        let Some(signature) = self.module.types.signature(self.module.symbols[id.index()].ty).cloned() else {
            return;
        };
        let returns = Some(signature.returns).filter(|ty| *ty != self.void);
        match self.body(syntax, &signature.parameters, returns) {
            Ok(body) => self.keep(id, body),
            Err(Reported) => {
                // What it writes must stay an input to the other functions while it is broken.
                self.note_writes();
                if let Some(span) = self.frame.broken_use {
                    let reason =
                        format!("it uses `{}`, whose declaration has an error", self.source.text_of(span));
                    self.module.symbols[id.index()].definition =
                        Definition::Broken { span: item.span, reason: reason.into() };
                }
            }
        }
    }

    pub(super) fn test(&mut self, item: &'s Item, is_kept: bool) {
        let Some(span) = item.name else { return };
        let (name, known) = (self.source.text_of(span).trim_matches('"'), self.module.survey.problems.len());
        let shown = if name.trim().is_empty() { "\"\"" } else { name };
        self.module.survey.declarations.push(Declaration::new(
            DeclarationKind::Test,
            shown,
            "",
            item.span,
            span,
        ));
        self.frame = Frame::default();
        let body =
            self.source.syntax_of(item).ok_or(Reported).and_then(|syntax| self.body(syntax, &[], None));
        let problems = &mut self.module.survey.problems[known..];
        let problem = item.error.clone().or_else(|| problems.first().cloned());
        // Such a test is left behind by an edit, and must not stand in the way of the update that mends it.
        let is_generated = self.source.is_generated(item);
        for problem in problems.iter_mut().filter(|_| is_generated) {
            (problem.is_error, problem.message) =
                (false, format!("this test is out of date: {}", problem.message));
        }
        if !is_kept {
            return;
        }
        let function = body.map(|body| {
            let (ty, takes_int) =
                (self.function_type(vec![], self.void), self.function_type(vec![self.module.int], self.void));
            let actual = self
                .actual
                .unwrap_or_else(|| self.add_symbol(ACTUAL_VALUE, span, takes_int, Definition::Missing));
            self.actual = Some(actual);
            let id =
                self.add_symbol(&format!(".test{}", self.module.tests.len()), span, ty, Definition::Missing);
            self.keep(id, Body { actual: Some(actual), ..body });
            id
        });
        let unusable =
            || error(self.frame.broken_use.unwrap_or(span), "it uses a declaration that has an error");
        let function = function.map_err(|Reported| problem.unwrap_or_else(unusable));
        self.module.tests.push(TestBlock { name: name.to_owned(), span, function });
    }

    fn keep(&mut self, id: SymbolId, body: Body) {
        self.note_writes();
        self.module.bodies.insert(id, body);
    }

    fn note_writes(&mut self) {
        self.frame.written.iter().for_each(|global| self.module.symbols[global.index()].is_written = true);
    }

    fn body(&mut self, syntax: Syntax<'s>, parameters: &[TypeId], returns: Option<TypeId>) -> Checked<Body> {
        self.frame = Frame { returns, ..Frame::default() };
        self.in_scope(|checker| {
            let names = syntax.all("parameter").into_iter().map(|parameter| parameter.field("name").span());
            let declared = all(names
                .zip(parameters)
                .map(|(name, ty)| checker.declare_local(name, Ok(*ty), Meaning::Local)));
            let requires = checker.clauses(syntax, "requires", Context::Requires);
            let promise = syntax.all("clause").into_iter().find(|clause| clause.kind() == "ensures");
            let result = returns.zip(promise).map(|(ty, _)| checker.new_local(Some("result"), ty));
            let ensures = checker.in_scope(|checker| {
                if let Some((result, ty)) = result.zip(syntax.optional("result")) {
                    checker.bind("result", ty.span(), Ok(Meaning::Local(result)));
                    // The type's own name leads to its declaration.
                    checker.module.survey.references.pop();
                }
                checker.clauses(syntax, "ensures", Context::Ensures)
            });
            let block = checker.block(syntax.field("body"))?;
            if let Some(ty) = returns.filter(|_| block.may_end()) {
                let message = format!("it can get here without a result; return {}", checker.a_value_of(ty));
                return checker.report(Span { start: block.span.end - 1, ..block.span }, message);
            }
            Ok(Body {
                span: syntax.span(),
                name_span: syntax.field("name").span(),
                parameter_count: declared?.len(),
                locals: std::mem::take(&mut checker.frame.locals),
                result,
                requires: requires?,
                ensures: ensures?,
                snapshots: std::mem::take(&mut checker.frame.snapshots),
                block,
                actual: None,
            })
        })
    }

    fn clauses(&mut self, function: Syntax<'s>, kind: &str, context: Context) -> Checked<Vec<Clause>> {
        self.frame.context = context;
        let chosen = function.all("clause").into_iter().filter(|clause| clause.kind() == kind);
        let clauses =
            all(chosen.map(|clause| Ok(Clause { span: clause.span(), condition: self.condition(clause)? })));
        self.frame.context = Context::Code;
        clauses
    }
}

//! Function definitions, and what is left of one that has an error.

use std::sync::Arc;

use pathlens_ir::{Definition, Function, Name, Problem, SETUP, SIZE, SymbolId, Terminator, TypeId};
use rustc_hash::FxHashMap;

use super::constants::Constant;
use super::declarators::{DeclaredParameter, is_declarator};
use super::expressions::unsupported;
use super::scopes::{Binding, Scope};
use super::specifiers::Storage;
use super::statements::SwitchState;
use super::{Checked, Checker, error};
use crate::limits;
use crate::lower::lower;
use crate::syntax::{Extent, Kind, Node, Required};
use crate::typed::{self, Body, Expr, ExprKind, LabelId, Local, LocalId, Requirement, ScopeId, Tables};

pub(super) struct FunctionState {
    pub name: Name,
    pub returns: TypeId,
    pub tables: Tables,
    pub scope: ScopeId,
    pub labels: FxHashMap<Name, LabelId>,
    /// For each label: whether it is defined, and where it was first named.
    pub label_uses: Vec<(bool, Extent)>,
    pub switches: Vec<SwitchState>,
    pub open_loops: usize,
    /// The values of `const` scalars, which GCC lets static initializers use.
    pub constants: FxHashMap<LocalId, Constant>,
    /// The hidden local that holds the length of each variable-length array type.
    pub lengths: FxHashMap<TypeId, LocalId>,
    /// The lengths that have been read, and that no code sets yet.
    pub unset_lengths: Vec<(LocalId, Expr)>,
}

pub(super) struct PendingBody<'a> {
    pub position: usize,
    id: SymbolId,
    node: Node<'a>,
    name: Node<'a>,
    parameters: Vec<DeclaredParameter<'a>>,
}

impl<'a> Checker<'a> {
    pub(super) fn function_definition(&mut self, node: Node<'a>) -> Checked {
        let specified = self.specifiers(node.find(Kind::Specifiers))?;
        let declarator = node.children().find(|child| is_declarator(*child));
        let mut declared = self.declarator(&specified, declarator)?;
        let (Some(name), Some(mut parameters)) = (declared.name, declared.parameters.take()) else {
            return Err(error(declarator.unwrap_or(node), "expected `;`, `=` or a parameter list"));
        };
        let id = self.declare_linked(name, declared.ty, specified.storage)?;
        self.note_attributes(id, &declared);
        if declared.attributes.is_gnu_inline && specified.storage == Storage::Extern {
            // Such a body is only a hint for inlining. The real one is elsewhere.
            return Ok(());
        }
        if self.types.signature(declared.ty).is_some_and(|signature| !signature.prototyped) {
            self.old_style_parameters(node, name, id, &mut parameters)?;
        } else if let Some(stray) = node.find(Kind::Declaration) {
            return Err(error(stray, "expected `{`"));
        }
        let (is_pending, entity) = (self.pending.contains_key(&id), self.entity(id));
        if is_pending || !matches!(entity.symbol.definition, Definition::Missing) {
            return Err(error(name, format!("`{}` is defined twice", name.text())));
        }
        entity.symbol.span = name.span();
        let body = PendingBody { position: self.here.position, id, node, name, parameters };
        if self.item().is_system {
            self.pending.insert(id, body);
        } else {
            self.lower_pending(body);
        }
        Ok(())
    }

    pub(super) fn lower_pending(&mut self, pending: PendingBody<'a>) {
        self.in_item(pending.position, |checker| match checker.lowered(&pending) {
            Ok(function) => {
                if function
                    .blocks
                    .iter()
                    .any(|block| matches!(block.terminator.0, Terminator::Unsupported(_)))
                {
                    checker.note_untranslated(pending.id, checker.here.words);
                }
                checker.entity(pending.id).symbol.definition = Definition::Function(Arc::new(function));
            }
            Err(problem) => checker.break_function(pending.id, problem),
        });
    }

    /// Reports an error in the current item. If that seems to be a function, it keeps its name and type.
    pub(super) fn recover(&mut self, problem: Problem) {
        let item = self.item();
        self.here.scopes.clear();
        let is_typedef =
            item.words().iter().take_while(|word| word.class != "(").any(|word| &*word.text == "typedef");
        if let Some(header) = item.function_header().filter(|_| item.syntax().is_err()) {
            // The error is reported below, whatever else is wrong.
            _ = self.top_level(header);
        }
        let has_body = item.words().iter().any(|word| matches!(word.class, "{" | "}"));
        let Some(name) = item.function_name().filter(|_| has_body && !is_typedef) else {
            return drop(self.report(problem));
        };
        let unknown = self.types.unprototyped(self.types.int);
        let id = self.implicit_symbol(&name.text, unknown, name.span);
        self.note_new_meaning(&name.text);
        self.file_scope.names.entry(name.text.clone()).or_insert(Binding::Global(id));
        let entity = self.entity(id);
        entity.is_root |= !item.is_system;
        entity.symbol.span = name.span;
        self.pending.remove(&id);
        self.break_function(id, problem);
    }

    /// The function whose body is being checked. Statements are found nowhere else.
    pub(super) fn function(&mut self) -> &mut FunctionState {
        self.here.function.as_mut().expect("this is inside a function")
    }

    pub(super) fn local(&mut self, id: LocalId) -> &mut Local {
        &mut self.function().tables.locals[id.0]
    }

    pub(super) fn new_local(&mut self, name: Option<Name>, ty: TypeId) -> LocalId {
        let FunctionState { tables, scope, .. } = self.function();
        let id = LocalId(tables.locals.len());
        tables.locals.push(Local {
            name,
            ty,
            align: None,
            is_address_taken: false,
            cleanup: None,
            assignments: vec![],
        });
        tables.scopes[scope.0].locals.push(id);
        id
    }

    fn lowered(&mut self, pending: &PendingBody<'a>) -> Checked<Function> {
        let (body, limit) = (self.body(pending)?, limits::INSTRUCTIONS);
        lower(
            &body,
            self.here.words,
            &self.types,
            &self.types.target,
            self.dialect,
            &mut self.spent.instructions,
        )
        .ok_or_else(|| {
            error(
                pending.name,
                format!("with this function, the file passes the limit of {limit} instructions"),
            )
        })
    }

    fn break_function(&mut self, id: SymbolId, problem: Problem) {
        let words = self.item().own_words();
        let span = Extent { start: 0, end: words.len() }.span(words);
        self.entity(id).symbol.definition = Definition::Broken { span, reason: self.report(problem) };
        self.note_untranslated(id, self.here.words);
    }

    fn body(&mut self, pending: &PendingBody<'a>) -> Checked<Body> {
        let PendingBody { id, node, name, .. } = *pending;
        let signature = (self.types.signature(self.symbol(id).ty).cloned())
            .ok_or_else(|| error(name, format!("`{}` is not a function", name.text())))?;
        let returns = signature.returns;
        if !self.types.is_void(returns) {
            self.layout_of(returns, name.extent())?;
        }
        self.here.scopes.push(Scope::default());
        self.here.function = Some(FunctionState::new(name.text().clone(), returns));
        let mut parameters = vec![];
        for (parameter, passed) in pending.parameters.iter().zip(signature.parameters) {
            parameters.push(self.parameter(*parameter, passed, name, parameters.len())?);
        }
        let lengths = self.take_lengths(0);
        let requirements = self.item().requirements.iter().map(|note| self.requirement(note, node)).collect();
        let statements = self.block_items(node.last_child())?;
        if let Some(&(_, at)) = self.function().label_uses.iter().find(|(is_defined, _)| !is_defined) {
            return Err(self.error(at, format!("there is no label `{}`", node.word(at.start))));
        }
        let is_main = &**name.text() == "main" && self.types.is_integer(returns);

        let tables = std::mem::take(&mut self.function().tables);
        Ok(Body {
            at: node.extent(),
            name_span: name.span(),
            returns,
            is_main,
            parameters,
            requirements,
            lengths,
            statements,
            tables,
        })
    }

    /// One with an error leaves the function's inputs unknown, and its callers as they were.
    fn requirement(&mut self, note: &Required, function: Node<'a>) -> Requirement {
        let condition = note.argument.clone().and_then(|index| {
            let node =
                function.attribute_argument(index).ok_or_else(|| error(function, "expected a condition"))?;
            if &*note.word == "requires" {
                return self.condition(node);
            }
            let effect = self.value(node)?;
            self.note_writes(&effect, false);
            let (ty, at) = (self.types.int, effect.at);
            Ok(Expr { kind: ExprKind::Comma(effect.into(), self.int(1, ty, at).into()), ty, at })
        });
        let condition = condition.unwrap_or_else(|problem| {
            let reason = self
                .report(Problem { message: format!("in `{}`: {}", note.word, problem.message), ..problem });
            unsupported(&reason, self.types.int, Extent { end: 1, ..function.extent() })
        });
        let text = match &*note.word {
            "setup" => format!("{SETUP}{}", note.text).into(),
            "size" => format!("{SIZE}{}", note.text).into(),
            _ => note.text.clone(),
        };
        Requirement { text, condition }
    }
}

impl FunctionState {
    fn new(name: Name, returns: TypeId) -> Self {
        Self {
            name,
            returns,
            tables: Tables { scopes: vec![typed::Scope::default()], ..Tables::default() },
            scope: ScopeId(0),
            labels: FxHashMap::default(),
            label_uses: vec![],
            switches: vec![],
            open_loops: 0,
            constants: FxHashMap::default(),
            lengths: FxHashMap::default(),
            unset_lengths: vec![],
        }
    }
}

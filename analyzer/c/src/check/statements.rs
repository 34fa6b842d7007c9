//! Statements.

use pathlens_ir::TypeId;

use super::scopes::{Binding, Scope};
use super::{Checked, Checker, error};
use crate::syntax::{Extent, Kind, Node};
use crate::typed::{
    self, Clause, Expr, ExprKind, FIRST_LABEL_ADDRESS, LabelId, Loop, ScopeId, Statement, StatementKind,
};

const NESTED_FUNCTION: &str = "nested function";

pub(super) struct SwitchState {
    ty: TypeId,
    values: Vec<(u128, u128, Extent)>,
    has_default: bool,
}

impl<'a> Checker<'a> {
    /// The statements between a pair of braces, in the scope that is open.
    pub(super) fn block_items(&mut self, block: Node<'a>) -> Checked<Vec<Statement>> {
        let Extent { start, end } = block.extent();
        let braces = [start, end - 1].map(|start| Extent { start, end: start + 1 });
        self.function().tables.noise.extend(braces);
        let mut statements = vec![];
        block.children().try_for_each(|item| self.statement(item, &mut statements))?;
        Ok(statements)
    }

    pub(super) fn in_block<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<(ScopeId, T)> {
        let function = self.function();
        let (outer, inner) = (function.scope, ScopeId(function.tables.scopes.len()));
        function.tables.scopes.push(typed::Scope { parent: Some(outer), locals: vec![] });
        function.scope = inner;
        let result = self.in_scope(Scope::default(), work);
        self.function().scope = outer;
        Ok((inner, result?))
    }

    fn statement(&mut self, node: Node<'a>, into: &mut Vec<Statement>) -> Checked {
        let kind = match node.kind() {
            Kind::Labeled => return node.children().try_for_each(|part| self.statement(part, into)),
            Kind::Case => return self.case(node, into),
            Kind::Empty => {
                self.function().tables.noise.push(node.extent());
                return Ok(());
            }
            Kind::Declaration => StatementKind::Declaration(self.declaration(node)?),
            Kind::StaticAssertion => {
                self.static_assertion(node).map(|()| StatementKind::Declaration(vec![]))?
            }
            Kind::LocalLabels => self.local_labels(node),
            Kind::ExpressionStatement => StatementKind::Expression(self.effect(node.child(0))?),
            Kind::Block => {
                let (scope, statements) = self.in_block(|checker| checker.block_items(node))?;
                StatementKind::Block(scope, statements)
            }
            Kind::NestedFunction => self.nested_function(node)?,
            Kind::If => self.if_statement(node)?,
            Kind::Switch => self.switch(node)?,
            Kind::While | Kind::Do | Kind::For => self.loop_statement(node)?,
            Kind::Label => self.label(node)?,
            Kind::Goto => StatementKind::Goto(self.label_id(node.child(0))),
            Kind::ComputedGoto => self.computed_goto(node)?,
            Kind::Break | Kind::Continue => self.jump(node)?,
            Kind::Return => self.return_statement(node)?,
            _ => self.assembly(node)?,
        };
        into.push(Statement { kind, at: node.extent() });
        Ok(())
    }

    fn clause(&mut self, node: Node<'a>) -> Checked<Clause> {
        let mut statements = vec![];
        self.statement(node, &mut statements)?;
        Ok(Clause { statements, at: node.extent() })
    }

    fn effect(&mut self, node: Node<'a>) -> Checked<Expr> {
        self.value(node).inspect(|value| self.note_writes(value, false))
    }

    fn test(&mut self, node: Node<'a>) -> Checked<Expr> {
        self.condition(node).inspect(|value| self.note_writes(value, false))
    }

    fn if_statement(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let condition = self.test(node.child(0))?;
        let then = self.clause(node.child(1))?;
        let mut otherwise = node.children().nth(2).map(|node| self.clause(node)).transpose()?;
        if let Some(otherwise) = &mut otherwise {
            otherwise.at.start = then.at.end;
        }
        Ok(self.if_or_assertion(condition, then, otherwise, node.extent()))
    }

    fn loop_statement(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let (test, body) = match node.kind() {
            Kind::While => (Some(node.child(0)), node.child(1)),
            Kind::Do => (Some(node.child(1)), node.child(0)),
            _ => (node.find(Kind::Test).map(|test| test.child(0)), node.last_child()),
        };
        let tests_first = node.kind() != Kind::Do;
        let (_, parts) = self.in_block(|checker| {
            let mut start = vec![];
            if node.kind() == Kind::For {
                checker.statement(node.child(0), &mut start)?;
            }
            let early_test = test.filter(|_| tests_first).map(|test| checker.test(test)).transpose()?;
            let step = node.find(Kind::Step).map(|step| checker.effect(step.child(0))).transpose()?;
            checker.function().open_loops += 1;
            let body = checker.clause(body)?;
            checker.function().open_loops -= 1;
            let late_test = test.filter(|_| !tests_first).map(|test| checker.test(test)).transpose()?;
            let scope = checker.function().scope;
            Ok(Loop { scope, start, test: early_test.or(late_test), step, body, tests_first })
        })?;
        Ok(StatementKind::Loop(Box::new(parts)))
    }

    fn switch(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let value = self.integer_value(node.child(0))?;
        self.note_writes(&value, false);
        self.function().switches.push(SwitchState { ty: value.ty, values: vec![], has_default: false });
        let body = self.clause(node.child(1))?.statements;
        if let (Some(mut switch), Some(ty)) = (self.function().switches.pop(), self.types.int_type(value.ty))
        {
            switch.values.sort_by(|a, b| ty.order(a.0, b.0));
            if let Some(pair) = switch.values.windows(2).find(|pair| ty.order(pair[0].1, pair[1].0).is_ge()) {
                return Err(self.error(pair[1].2, "another `case` has this value"));
            }
        }
        Ok(StatementKind::Switch { value, body })
    }

    /// Joins the label to those just before it.
    fn case(&mut self, node: Node<'a>, into: &mut Vec<Statement>) -> Checked {
        let outside = || error(node, format!("`{}` is outside a `switch`", node.text()));
        let ty = self.function().switches.last().ok_or_else(outside)?.ty;
        let bounds =
            (node.children().map(|bound| self.integer_constant(bound).map(|bound| self.wrap(bound, ty))))
                .collect::<Checked<Vec<_>>>()?;
        self.function().tables.switches_on_lines |= node.words().iter().any(|word| word.is_position);
        let range = bounds.first().zip(bounds.last()).map(|(low, high)| (*low, *high));
        let order = self.types.int_type(ty);
        let range = range.filter(|(low, high)| order.is_some_and(|ty| ty.order(*low, *high).is_le()));
        let switch = self.function().switches.last_mut().ok_or_else(outside)?;
        if bounds.is_empty() && std::mem::replace(&mut switch.has_default, true) {
            return Err(error(node, "this `switch` already has a `default`"));
        }
        switch.values.extend(range.map(|(low, high)| (low, high, node.extent())));

        match into.iter_mut().rfind(|statement| !matches!(statement.kind, StatementKind::Label(_))) {
            Some(Statement { kind: StatementKind::Case { values, is_default }, at }) => {
                values.extend(range);
                *is_default |= bounds.is_empty();
                at.end = node.extent().end;
            }
            _ => {
                let kind =
                    StatementKind::Case { values: Vec::from_iter(range), is_default: bounds.is_empty() };
                into.push(Statement { kind, at: node.extent() });
            }
        }
        Ok(())
    }

    fn local_labels(&mut self, node: Node<'a>) -> StatementKind {
        for name in node.children() {
            let id = self.new_label(name);
            if let Some(scope) = self.here.scopes.last_mut() {
                scope.labels.insert(name.text().clone(), id);
            }
        }
        StatementKind::Declaration(vec![])
    }

    fn label(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let id = self.label_id(node.child(0));
        let function = self.function();
        if std::mem::replace(&mut function.label_uses[id.0].0, true) {
            return Err(error(node, format!("the label `{}` is defined twice", node.text())));
        }
        function.tables.labels[id.0] = function.scope;
        Ok(StatementKind::Label(id))
    }

    fn computed_goto(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let (mut address, word) = (self.test(node.child(0))?, self.types.pointer_sized(false));
        // Reading a table as pointers would fork on the index, and leave the jump itself nothing to decide.
        if let ExprKind::Read(place) = &mut address.kind
            && matches!(place.kind, ExprKind::Element { .. })
            && self.types.is_pointer(place.ty)
        {
            (place.ty, address.ty) = (word, word);
        }
        Ok(StatementKind::ComputedGoto(self.convert(address, word)?))
    }

    pub(super) fn label_address(&mut self, node: Node<'a>) -> Checked<Expr> {
        if self.here.function.is_none() {
            return Err(error(node, "a label has an address only in a function"));
        }
        let id = self.label_id(node.child(0));
        let addressed = &mut self.function().tables.addressed_labels;
        let index = addressed.iter().position(|known| *known == id).unwrap_or_else(|| {
            addressed.push(id);
            addressed.len() - 1
        });
        let kind = ExprKind::Int(FIRST_LABEL_ADDRESS + index as u128);
        Ok(Expr { kind, ty: self.types.void_pointer, at: node.extent() })
    }

    fn label_id(&mut self, name: Node<'a>) -> LabelId {
        let local = self.here.scopes.iter().rev().find_map(|scope| scope.labels.get(name.text())).copied();
        local.or(self.function().labels.get(name.text()).copied()).unwrap_or_else(|| {
            let id = self.new_label(name);
            self.function().labels.insert(name.text().clone(), id);
            id
        })
    }

    fn new_label(&mut self, name: Node<'a>) -> LabelId {
        let function = self.function();
        function.tables.labels.push(ScopeId(0));
        function.label_uses.push((false, name.extent()));
        LabelId(function.label_uses.len() - 1)
    }

    fn jump(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let function = self.function();
        match node.kind() {
            Kind::Break if function.open_loops + function.switches.len() > 0 => Ok(StatementKind::Break),
            Kind::Continue if function.open_loops > 0 => Ok(StatementKind::Continue),
            _ => Err(error(node, format!("`{}` is outside a loop", node.text()))),
        }
    }

    fn return_statement(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let Some(value) = node.children().next() else { return Ok(StatementKind::Return(None)) };
        let (value, returns) = (self.value(value)?, self.function().returns);
        let value = self.convert(value, returns)?;
        self.note_escape(&value);
        Ok(StatementKind::Return(Some(value)))
    }

    /// Only its name and type are read. It may write any data that it names.
    fn nested_function(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let declared = self.sole_declarator(node)?;
        let (Some(name), Some(_)) = (declared.name, declared.parameters) else {
            return Err(error(node.child(1), "expected `;` or `=`"));
        };
        self.bind(name.text(), Binding::Unsupported(NESTED_FUNCTION, declared.ty));
        let names = node.last_child().words().iter().filter(|word| word.class == "name");
        names.for_each(|word| self.note_written_name(&word.text));
        Ok(StatementKind::Unsupported(NESTED_FUNCTION.into()))
    }
}

//! Statements.

use pathlens_ir::{Arm, BlockId, Instruction, NodeKind, Terminator};

use super::jumps::Exit;
use super::places::Storage;
use super::preconditions::{Sequel, as_sequel};
use super::{Lowerer, first_word, last_word};
use crate::fold::IntType;
use crate::syntax::Extent;
use crate::typed::{Clause, Expr, ExprKind, Loop, ScopeId, Start, Statement, StatementKind, Variable};

#[derive(Default)]
pub(super) struct OpenSwitch {
    arms: Vec<Arm>,
    default: Option<Arm>,
    /// The cases that have one value.
    labels: Vec<(Extent, u128)>,
}

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        let outer = self.sequel;
        let last = |least| statements.iter().rposition(|it| as_sequel(it) >= least);
        let lasts = [Sequel::Result, Sequel::Work].map(|sequel| (sequel, last(sequel)));
        for (position, statement) in statements.iter().enumerate() {
            if self.is_full() {
                return;
            }
            let ahead = lasts.iter().filter(|(_, last)| Some(position) < *last);
            self.sequel = ahead.map(|(sequel, _)| *sequel).fold(outer, Ord::max);
            let mark = self.code.mark();
            self.is_at_entry &= may_precede_precondition(statement);
            match self.node_kind(statement) {
                Some(kind) => self.in_node(kind, statement.at, |lowerer| lowerer.statement(statement)),
                None => self.statement(statement),
            }
            self.code.release(mark, None);
        }
        self.sequel = outer;
    }

    pub(super) fn in_scope<T>(
        &mut self,
        scope: ScopeId,
        end: Extent,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.clean_up(scope, 0, end);
        self.end_scope(scope, end);
        self.scope = outer;
        result
    }

    fn statement(&mut self, statement: &Statement) {
        let at = statement.at;
        match &statement.kind {
            StatementKind::Expression(Expr {
                kind: ExprKind::Assert { condition, fails_if }, at, ..
            }) => {
                self.assertion(condition, *fails_if, self.is_precondition(condition), *at);
            }
            StatementKind::Expression(expr) => self.effect(expr),
            StatementKind::Declaration(variables) => {
                variables.iter().for_each(|variable| self.declare(variable))
            }
            StatementKind::Block(scope, inner) => {
                self.in_scope(*scope, last_word(at), |lowerer| lowerer.statements(inner));
            }
            StatementKind::If { condition, then, otherwise } => {
                self.if_statement(condition, then, otherwise.as_ref())
            }
            StatementKind::Loop(parts) => {
                self.in_scope(parts.scope, last_word(at), |lowerer| {
                    lowerer.loop_statement(parts, first_word(at))
                });
            }
            StatementKind::Switch { value, body } => self.switch(value, body, at),
            StatementKind::Case { values, is_default } => self.case(values, *is_default, at),
            StatementKind::Label(label) => self.place_label(*label, at),
            StatementKind::Goto(label) => self.goto(*label, at),
            StatementKind::ComputedGoto(address) => self.computed_goto(address, at),
            StatementKind::Break => self.leave(self.breaks.last().copied(), at),
            StatementKind::Continue => self.leave(self.continues.last().copied(), at),
            StatementKind::Return(value) => {
                let value = value.as_ref().map(|value| {
                    if self.has_cleanup { self.lasting_value(value) } else { self.value(value) }
                });
                self.clean_up_all(at);
                self.terminate(
                    Terminator::Return(value.filter(|_| !self.types.is_void(self.body.returns))),
                    at,
                );
            }
            StatementKind::Unsupported(what) => self.terminate(Terminator::Unsupported(what.clone()), at),
        }
    }

    pub(super) fn declare(&mut self, variable: &Variable) {
        let Variable { local, ref start, at } = *variable;
        match (start, self.storage(local)) {
            (Start::Unset, Storage::Register(register)) => self.emit(Instruction::Unset { register }, at),
            (Start::Initialized(parts), _) => {
                let is_computed =
                    |value: &Expr| computes(value) || self.source.mentions(value.at, &self.computed);
                if self.is_at_entry && parts.iter().any(|part| is_computed(&part.value)) {
                    self.computed.extend(self.body.tables.locals[local.0].name.clone());
                }
                self.initialize(local, parts, at);
            }
            (Start::Allocated { length, element_size }, Storage::Indirect(to)) => {
                let count = self.value(length);
                self.emit(Instruction::Allocate { to, count, element_size: *element_size }, at);
            }
            (Start::Unsupported(what), _) => self.terminate(Terminator::Unsupported(what.clone()), at),
            (Start::Unset | Start::Allocated { .. }, _) => {}
        }
    }

    fn if_statement(&mut self, condition: &Expr, then: &Clause, otherwise: Option<&Clause>) {
        let (if_true, end) = (self.code.block(), self.code.block());
        let if_false = if otherwise.is_some() { self.code.block() } else { end };
        self.branch(condition, if_true, if_false);
        self.clause(NodeKind::Then, then, if_true, end);
        if let Some(otherwise) = otherwise {
            self.clause(NodeKind::Else, otherwise, if_false, end);
        }
        self.code.start(end);
    }

    fn clause(&mut self, kind: NodeKind, clause: &Clause, block: BlockId, next: BlockId) {
        self.code.start(block);
        self.in_node(kind, clause.at, |lowerer| {
            lowerer.statements(&clause.statements);
            lowerer.jump(next, last_word(clause.at));
        });
    }

    /// Lowers the parts in the order of the source, so that their nodes are in it too.
    fn loop_statement(&mut self, parts: &Loop, keyword: Extent) {
        let [test, body, end] = [(); 3].map(|()| self.code.block());
        let step = if parts.step.is_some() { self.code.block() } else { test };
        let lower_test = |lowerer: &mut Self| {
            lowerer.code.start(test);
            match &parts.test {
                Some(condition) => lowerer.branch(condition, body, end),
                None => lowerer.jump(body, keyword),
            }
        };
        self.statements(&parts.start);
        self.jump(if parts.tests_first { test } else { body }, keyword);
        if parts.tests_first {
            lower_test(self);
        }
        if let Some(expr) = &parts.step {
            self.code.start(step);
            self.in_node(NodeKind::Statement, expr.at, |lowerer| {
                lowerer.effect(expr);
                lowerer.jump(test, expr.at);
            });
        }
        self.breaks.push(Exit { block: end, scope: self.scope });
        self.continues.push(Exit { block: step, scope: self.scope });
        self.clause(NodeKind::Then, &parts.body, body, step);
        self.breaks.pop();
        self.continues.pop();
        if !parts.tests_first {
            lower_test(self);
        }
        self.code.start(end);
    }

    fn switch(&mut self, subject: &Expr, body: &[Statement], at: Extent) {
        let (mark, ty) = (self.code.mark(), self.scalar(subject.ty, subject.at));
        let (site, value, origin) = self.in_node(NodeKind::Condition, subject.at, |lowerer| {
            (lowerer.source.current(), lowerer.value(subject), lowerer.source.origin(subject.at))
        });
        self.code.release(mark, None);
        let (dispatch, end) = (self.code.suspend(), self.code.block());
        self.switches.push(OpenSwitch::default());
        self.breaks.push(Exit { block: end, scope: self.scope });
        self.statements(body);
        self.breaks.pop();
        self.enter(end, last_word(at));
        let OpenSwitch { mut arms, default, labels } = self.switches.pop().unwrap_or_default();
        for ((label, bits), ty) in labels.into_iter().zip(IntType::of(ty).into_iter().cycle()) {
            self.source.note_label(label, ty.number(bits), subject.at);
        }
        arms.push(default.unwrap_or(Arm { values: vec![], target: end, label: None }));
        if let Some(dispatch) = dispatch {
            self.code.terminate_block(dispatch, Terminator::Switch { ty, value, arms, site }, origin);
        }
    }

    fn case(&mut self, values: &[(u128, u128)], is_default: bool, at: Extent) {
        let (target, label) = (self.code.block(), Some(self.source.current()));
        self.enter(target, at);
        match self.switches.last_mut() {
            Some(switch) if is_default => switch.default = Some(Arm { values: vec![], target, label }),
            Some(switch) if !values.is_empty() => {
                switch.labels.extend((values.len() == 1).then_some((at, values[0].0)));
                switch.arms.push(Arm { values: values.to_vec(), target, label })
            }
            _ => {}
        }
    }

    fn node_kind(&self, statement: &Statement) -> Option<NodeKind> {
        Some(match statement.kind {
            StatementKind::Block(..) => return None,
            StatementKind::If { .. } => NodeKind::If,
            StatementKind::Loop(_) => NodeKind::Loop,
            StatementKind::Switch { .. } => NodeKind::Switch,
            StatementKind::Case { .. } => NodeKind::Case,
            StatementKind::Label(label) if self.body.tables.addressed_labels.contains(&label) => {
                NodeKind::Case
            }
            StatementKind::Return(_) => NodeKind::Return,
            _ => NodeKind::Statement,
        })
    }
}

fn may_precede_precondition(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Declaration(_) | StatementKind::Block(..) => true,
        StatementKind::Expression(expr) => matches!(expr.kind, ExprKind::Assert { .. }) || expr.is_inert(),
        _ => false,
    }
}

/// Whether this is more than a copy, a cast or an address.
fn computes(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Convert(inner) => computes(inner),
        kind => !matches!(
            kind,
            ExprKind::Read(_)
                | ExprKind::Address(_)
                | ExprKind::Offset { .. }
                | ExprKind::Int(_)
                | ExprKind::Line(_)
                | ExprKind::Float(_)
        ),
    }
}

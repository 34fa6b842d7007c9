//! Turns a checked function into a control-flow graph. What cannot be lowered ends its block
//! as unsupported.

mod assignments;
mod conditions;
mod jumps;
mod names;
mod order;
mod places;
mod preconditions;
mod source;
mod statements;
mod values;
mod volatile;

use pathlens_ir::{
    BlockId, Builder, Function, Instruction, Name, NodeKind, Operand, Parameter, Register, Scalar, SlotId,
    Target, Terminator, Type, TypeId, Types,
};
use rustc_hash::FxHashSet;

use self::jumps::{Dispatch, Exit, Label};
use self::places::Storage;
use self::source::SourceBuilder;
use self::statements::OpenSwitch;
use crate::syntax::{Extent, Word};
use crate::typed::{self, Body, ScopeId};
use crate::{Dialect, limits};

/// `spent` counts the file's instructions. `None` if this takes them past their limit.
pub(crate) fn lower(
    body: &Body,
    words: &[Word],
    types: &Types,
    target: &Target,
    dialect: Dialect,
    spent: &mut usize,
) -> Option<Function> {
    let mut lowerer = Lowerer {
        body,
        types,
        target,
        dialect,
        code: Builder::default(),
        source: SourceBuilder::new(words, body.at),
        storage: vec![None; body.tables.locals.len()],
        labels: vec![Label::default(); body.tables.labels.len()],
        dispatch: None,
        scope: ScopeId(0),
        breaks: vec![],
        continues: vec![],
        switches: vec![],
        full_expression: None,
        previous: Operand::Constant(0),
        operand: Operand::Constant(0),
        is_at_entry: true,
        sequel: preconditions::Sequel::Nothing,
        computed: FxHashSet::default(),
        has_cleanup: body.tables.locals.iter().any(|local| local.cleanup.is_some()),
        scope_slots: vec![None; body.tables.scopes.len()],
        spent: *spent,
        is_hidden: false,
    };
    let parameters = body.parameters.iter().map(|parameter| lowerer.parameter(parameter)).collect();
    body.lengths.iter().for_each(|length| lowerer.declare(length));
    lowerer.requirements();
    lowerer.statements(&body.statements);
    lowerer.closing_brace();
    lowerer.finish_dispatch();
    *spent = lowerer.spent;
    (!lowerer.is_full())
        .then(|| lowerer.code.finish(parameters, lowerer.source.finish(body.name_span, &body.tables.noise)))
}

struct Lowerer<'a> {
    body: &'a Body,
    types: &'a Types,
    target: &'a Target,
    dialect: Dialect,
    code: Builder,
    source: SourceBuilder<'a>,
    /// Each local and each label gets its own on first use.
    storage: Vec<Option<Storage>>,
    labels: Vec<Label>,
    dispatch: Option<Dispatch>,
    scope: ScopeId,
    breaks: Vec<Exit>,
    continues: Vec<Exit>,
    switches: Vec<OpenSwitch>,
    /// The outermost expression being lowered.
    full_expression: Option<Extent>,
    /// What [`typed::ExprKind::Previous`] and [`typed::ExprKind::Operand`] stand for.
    previous: Operand,
    operand: Operand,
    /// Whether only declarations and assertions have come so far.
    is_at_entry: bool,
    /// Of the statement being lowered.
    sequel: preconditions::Sequel,
    /// The locals that those declarations worked out. An assertion about one checks that work, not the caller.
    computed: FxHashSet<Name>,
    has_cleanup: bool,
    /// The slots that end with each scope, once that has first ended.
    scope_slots: Vec<Option<Vec<SlotId>>>,
    spent: usize,
    /// Whether conditions are no branch sites, as in an assertion.
    is_hidden: bool,
}

impl Lowerer<'_> {
    fn parameter(&mut self, parameter: &typed::Parameter) -> Parameter {
        let typed::Parameter { passed, declared_length, length_parameter, is_restricted, local: id, at } =
            *parameter;
        let local = &self.body.tables.locals[id.0];
        let scalar = self.scalar(passed, at);
        let register = self.code.register(local.name.clone(), scalar);
        if self.types.record(passed).is_some() {
            self.storage[id.0] = Some(Storage::Indirect(register));
        } else if self.fits_register(local)
            && (scalar == Scalar::Pointer || self.types.bare_id(passed) == self.types.bare_id(local.ty))
        {
            self.storage[id.0] = Some(Storage::Register(register));
        } else {
            let value = self.convert(Operand::Register(register), passed, local.ty, at);
            let place = self.local(id);
            self.store(place, value, local.ty, at);
        }
        Parameter {
            name: local.name.clone().unwrap_or_default(),
            ty: passed,
            declared_length,
            length_parameter,
            is_restricted,
            register,
        }
    }

    fn closing_brace(&mut self) {
        // The labels of a computed `goto` are not yet tied to it.
        if self.code.is_reachable() || self.dispatch.is_some() {
            let at = last_word(self.body.at);
            let value = self.body.is_main.then_some(Operand::Constant(0));
            self.in_node(NodeKind::Return, at, |lowerer| {
                lowerer.clean_up_all(at);
                lowerer.terminate(Terminator::Return(value), at)
            });
        }
    }

    fn in_node<T>(&mut self, kind: NodeKind, at: Extent, work: impl FnOnce(&mut Self) -> T) -> T {
        self.source.open(kind, at);
        let result = work(self);
        self.source.close();
        result
    }

    fn emit(&mut self, instruction: Instruction, at: Extent) {
        self.spent += 1;
        if !self.is_full() {
            self.code.emit(instruction, self.source.origin(at));
        }
    }

    fn is_full(&self) -> bool {
        self.spent > limits::INSTRUCTIONS
    }

    /// Emits an instruction whose result is a new temporary.
    fn compute(&mut self, ty: Scalar, at: Extent, make: impl FnOnce(Register) -> Instruction) -> Operand {
        let to = self.code.temporary(ty);
        self.emit(make(to), at);
        Operand::Register(to)
    }

    fn terminate(&mut self, terminator: Terminator, at: Extent) {
        self.spent += 1;
        if !self.is_full() {
            self.code.terminate(terminator, self.source.origin(at));
        }
    }

    fn jump(&mut self, target: BlockId, at: Extent) {
        self.terminate(Terminator::Jump(target), at);
    }

    /// Falls into a block, and goes on there.
    fn enter(&mut self, block: BlockId, at: Extent) {
        self.jump(block, at);
        self.code.start(block);
    }

    /// Records travel by address. A type that has no scalar cuts the path, so its answer does not matter.
    fn scalar(&mut self, ty: TypeId, at: Extent) -> Scalar {
        self.types.scalar(ty).unwrap_or_else(|| {
            if matches!(self.types.bare(ty), Type::Float { .. } | Type::Opaque { .. }) {
                let name = self.types.declare(self.types.bare_id(ty), "").unwrap_or_default();
                self.terminate(Terminator::Unsupported(format!("value of type `{name}`").into()), at);
            }
            Scalar::Pointer
        })
    }

    fn size(&self, ty: TypeId) -> u64 {
        self.types.size(ty).unwrap_or(0)
    }
}

fn last_word(of: Extent) -> Extent {
    Extent { start: of.end - 1, ..of }
}

fn first_word(of: Extent) -> Extent {
    Extent { end: of.start + 1, ..of }
}

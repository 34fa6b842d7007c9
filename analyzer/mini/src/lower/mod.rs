//! Turns a checked body into a control-flow graph. An array or a record travels as its address.

mod conditions;
mod contracts;
mod source;
mod statements;
mod values;

use pathlens_ir::{
    BlockId, Builder, Definition, Function, Instruction, NodeKind, Operand, Parameter, Register, Scalar,
    Span, SymbolId, Terminator, TypeId,
};

use self::source::SourceBuilder;
use crate::limits;
use crate::syntax::{Source, error};
use crate::typed::{Body, LocalId, Module};

const INT: Scalar = Scalar::Int { bits: 64, signed: true };

/// Defines each function that has a body. Those past the limit of instructions are broken.
pub(crate) fn lower_all(module: &mut Module, text: &Source) {
    let mut spent = 0;
    let lowered: Vec<_> = module
        .bodies
        .iter()
        .map(|(id, body)| (*id, body.span, lower(body, module, text, &mut spent)))
        .collect();
    let reason = format!("the file passes the limit of {} instructions", limits::INSTRUCTIONS);
    let mut problem = None;
    for (id, span, function) in lowered {
        let symbol = &mut module.symbols[id.index()];
        symbol.definition = match function {
            Some(function) => Definition::Function(function.into()),
            None => {
                problem.get_or_insert_with(|| error(symbol.span, format!("here {reason}")));
                Definition::Broken { span, reason: reason.as_str().into() }
            }
        };
    }
    let Some(problem) = problem else { return };
    let is_broken = |id: &SymbolId| module.symbols[id.index()].function().is_none();
    for test in module.tests.iter_mut().filter(|test| test.function.as_ref().is_ok_and(is_broken)) {
        test.function = Err(problem.clone());
    }
    module.survey.problems.push(problem);
}

fn lower(body: &Body, module: &Module, text: &Source, spent: &mut usize) -> Option<Function> {
    let mut lowerer = Lowerer {
        body,
        module,
        text,
        code: Builder::default(),
        source: SourceBuilder::new(body.span),
        locals: vec![None; body.locals.len()],
        loops: vec![],
        is_hidden: false,
        spent: *spent,
    };
    let parameters = (0..body.parameter_count).map(|local| lowerer.parameter(local)).collect();
    lowerer.enter_contract();
    lowerer.statements(&body.block);
    if body.block.may_end() {
        let brace = closing_brace(body.span);
        lowerer.in_node(NodeKind::Return, brace, |lowerer| lowerer.leave(None, brace));
    }
    *spent = lowerer.spent;
    if lowerer.is_full() {
        return None;
    }
    let function = lowerer.code.finish(parameters, lowerer.source.finish(body.name_span, text));
    Some(Function {
        has_contract: !body.requires.is_empty() || !body.ensures.is_empty(),
        must_end: true,
        ..function
    })
}

struct Lowerer<'a> {
    body: &'a Body,
    module: &'a Module,
    text: &'a Source<'a>,
    code: Builder,
    source: SourceBuilder,
    /// The register of each number or truth, and the address of anything else.
    locals: Vec<Option<Operand>>,
    /// Where `continue` and `break` lead.
    loops: Vec<(BlockId, BlockId)>,
    /// Whether conditions are no branch sites, as in an assertion.
    is_hidden: bool,
    /// The instructions of the file so far.
    spent: usize,
}

impl Lowerer<'_> {
    fn parameter(&mut self, id: LocalId) -> Parameter {
        let local = &self.body.locals[id];
        let register =
            self.code.register(local.name.clone(), self.scalar(local.ty).unwrap_or(Scalar::Pointer));
        self.locals[id] = Some(Operand::Register(register));
        Parameter {
            name: local.name.clone().unwrap_or_default(),
            ty: local.ty,
            declared_length: None,
            length_parameter: None,
            is_restricted: false,
            register,
        }
    }

    fn local(&mut self, id: LocalId) -> Operand {
        self.locals[id].unwrap_or_else(|| {
            let local = &self.body.locals[id];
            let place = match self.scalar(local.ty) {
                Some(scalar) => Operand::Register(self.code.register(local.name.clone(), scalar)),
                None => Operand::Slot(self.code.slot(local.name.clone(), local.ty)),
            };
            *self.locals[id].insert(place)
        })
    }

    fn in_node<T>(&mut self, kind: NodeKind, at: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.source.open(kind, at);
        let result = work(self);
        self.source.current = outer;
        result
    }

    fn emit(&mut self, instruction: Instruction, at: Span) {
        self.spent += 1;
        if !self.is_full() {
            self.code.emit(instruction, self.source.origin(at, None));
        }
    }

    /// Contracts are repeated and values are written out, so a little text can make any amount of code.
    fn is_full(&self) -> bool {
        self.spent > limits::INSTRUCTIONS
    }

    /// Emits an instruction whose result is a new temporary.
    fn compute(&mut self, ty: Scalar, at: Span, make: impl FnOnce(Register) -> Instruction) -> Operand {
        let to = self.code.temporary(ty);
        self.emit(make(to), at);
        Operand::Register(to)
    }

    fn terminate(&mut self, terminator: Terminator, at: Span) {
        self.spent += 1;
        self.code.terminate(terminator, self.source.origin(at, None));
    }

    fn jump(&mut self, target: BlockId, at: Span) {
        self.terminate(Terminator::Jump(target), at);
    }

    /// Falls into a block, and goes on there.
    fn enter(&mut self, block: BlockId, at: Span) {
        self.jump(block, at);
        self.code.start(block);
    }

    fn scalar(&self, ty: TypeId) -> Option<Scalar> {
        self.module.types.scalar(ty)
    }

    fn size(&self, ty: TypeId) -> u64 {
        self.module.types.size(ty).unwrap_or(0)
    }
}

fn closing_brace(of: Span) -> Span {
    Span { start: of.end - 1, ..of }
}

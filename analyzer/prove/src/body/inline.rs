//! Copies a function and the chosen callees into one graph.

use pathlens_ir::{
    Block, BlockId, Call, CallResult, Function, FunctionSource, Instruction, Name, Operand, Origin, Program,
    Register, RegisterInfo, SETUP, SIZE, Scalar, SlotId, SymbolRef, Terminator, Type, TypeRef,
};

use super::{Body, Holder, Local, Site};

const MOST_STEPS: usize = 30_000;

pub(crate) struct Recipe<'r> {
    pub(crate) inlines: &'r dyn Fn(SymbolRef) -> bool,
    /// Whether an input that fails an assertion at the entry does not count.
    pub(crate) trusts_preconditions: bool,
    /// The same for the user's notes, which do not bind a caller.
    pub(crate) trusts_notes: bool,
    /// Whether the guards before a return are run.
    pub(crate) checks_returns: bool,
    /// Whether a last call to itself becomes a jump, as it does in a function that is inlined.
    pub(crate) loops_back: bool,
}

struct Flattener<'a, 'r> {
    body: Body<'a>,
    recipe: &'r Recipe<'r>,
    stack: Vec<SymbolRef>,
    steps: usize,
}

/// Where one copy of a function lies in the whole.
#[derive(Clone, Copy)]
struct Frame {
    at: SymbolRef,
    register: u32,
    slot: u32,
    block: u32,
    origin: u32,
}

pub(super) fn flatten<'a>(program: &'a Program, at: SymbolRef, recipe: &Recipe) -> Option<Body<'a>> {
    let function = program.function(at)?;
    let source = FunctionSource {
        name_span: function.source.name_span,
        nodes: vec![],
        origins: vec![],
        remarks: vec![],
        constants: vec![],
    };
    let (parameters, registers, slots, blocks) = Default::default();
    let code = Function {
        parameters,
        registers,
        slots,
        blocks,
        has_contract: false,
        must_end: false,
        is_property: false,
        layout_uses: Default::default(),
        source,
    };
    let (sites, locals, parameters, pointees, live) = Default::default();
    let body = Body { program, code, sites, locals, parameters, result: None, pointees, live };
    let mut all = Flattener { body, recipe, stack: vec![], steps: 0 };
    let (entry, exit) = (all.block(Origin(0)), all.block(Origin(0)));
    let (frame, ty) = (all.frame(at, function)?, program.type_of(at));
    let types = program.types(ty);
    for parameter in &function.parameters {
        let mut holder = Holder::Register(frame.register(parameter.register));
        if types.is_aggregate(parameter.ty) {
            let slot = all.local(Some(parameter.name.clone()), ty.with(parameter.ty))?;
            let copy =
                Instruction::Copy { to: frame.register(parameter.register), value: Operand::Slot(slot) };
            all.push(entry, copy, Origin(0));
            holder = Holder::Record(slot);
        }
        all.body.parameters.push(holder);
    }
    let returns = types.signature(ty.id)?.returns;
    let result = match types.scalar(returns) {
        Some(scalar) => CallResult::Register(all.register(scalar)),
        None if types.is_aggregate(returns) => {
            CallResult::Memory(Operand::Slot(all.local(None, ty.with(returns))?))
        }
        None if matches!(types.bare(returns), Type::Void) => CallResult::Ignored,
        None => return None,
    };
    all.body.result = match result {
        CallResult::Register(register) => Some(Holder::Register(register)),
        CallResult::Memory(Operand::Slot(slot)) => Some(Holder::Record(slot)),
        _ => None,
    };
    all.end(entry, Terminator::Jump(BlockId(frame.block)), Origin(0));
    all.end(exit, Terminator::Return(None), Origin(0));
    all.copy(frame, function, result, exit)?;
    Some(all.body)
}

impl Frame {
    fn register(self, register: Register) -> Register {
        Register(register.0 + self.register)
    }

    fn operand(self, operand: Operand) -> Operand {
        match operand {
            Operand::Register(register) => Operand::Register(self.register(register)),
            Operand::Slot(slot) => Operand::Slot(SlotId(slot.0 + self.slot)),
            _ => operand,
        }
    }

    fn instruction(self, instruction: &Instruction) -> Instruction {
        let mut moved = instruction.clone();
        moved.operands_mut().into_iter().for_each(|it| *it = self.operand(*it));
        moved.result_mut().into_iter().for_each(|it| *it = self.register(*it));
        if let Instruction::EndScope { slot } = &mut moved {
            slot.0 += self.slot;
        }
        moved
    }

    fn terminator(self, terminator: &Terminator) -> Terminator {
        let mut moved = terminator.clone();
        moved.operand_mut().into_iter().for_each(|it| *it = self.operand(*it));
        let targets = match &mut moved {
            Terminator::Jump(target) => vec![target],
            Terminator::Branch { then, otherwise, .. } => vec![then, otherwise],
            Terminator::Switch { arms, .. } => arms.iter_mut().map(|arm| &mut arm.target).collect(),
            Terminator::Require { check, body, .. } => vec![check, body],
            _ => vec![],
        };
        targets.into_iter().for_each(|it| it.0 += self.block);
        moved
    }
}

impl Flattener<'_, '_> {
    fn frame(&mut self, at: SymbolRef, function: &Function) -> Option<Frame> {
        self.steps += function.blocks.iter().map(|it| it.instructions.len() + 1).sum::<usize>();
        let Body { code, sites, locals, program, .. } = &mut self.body;
        let [register, slot, block, origin] =
            [code.registers.len(), locals.len(), code.blocks.len(), sites.len()].map(|it| it as u32);
        let ty = program.type_of(at);
        code.registers.extend_from_slice(&function.registers);
        sites.extend(
            (0..function.source.origins.len()).map(|it| Site { function: at, origin: Origin::new(it) }),
        );
        for it in &function.slots {
            self.local(it.name.clone(), ty.with(it.ty))?;
        }
        function.blocks.iter().for_each(|_| _ = self.block(Origin(origin)));
        (self.steps <= MOST_STEPS).then_some(Frame { at, register, slot, block, origin })
    }

    fn copy(&mut self, frame: Frame, function: &Function, result: CallResult, after: BlockId) -> Option<()> {
        self.stack.push(frame.at);
        let is_root = self.stack.len() == 1;
        let notes = function.blocks.iter().find_map(|block| match &block.terminator.0 {
            Terminator::Require { check, body, texts }
                if !texts.iter().any(|it| it.starts_with(SETUP) || it.starts_with(SIZE)) =>
            {
                Some(check.index()..body.index())
            }
            _ => None,
        });
        let notes = notes.filter(|_| is_root && self.recipe.trusts_notes).unwrap_or_default();
        'blocks: for (index, block) in function.blocks.iter().enumerate() {
            let mut current = BlockId(frame.block + index as u32);
            for (position, (instruction, origin)) in block.instructions.iter().enumerate() {
                let (moved, origin) = (frame.instruction(instruction), Origin(origin.0 + frame.origin));
                let callee = match &moved {
                    Instruction::Call(call) => self.callee(frame.at, call).zip(Some(call)),
                    _ => None,
                };
                match callee {
                    Some((callee, call))
                        if callee == frame.at
                            && (self.recipe.loops_back || !is_root)
                            && is_last(function, index, position) =>
                    {
                        self.pass(current, call, frame, function, origin);
                        self.end(current, Terminator::Jump(BlockId(frame.block)), origin);
                        continue 'blocks;
                    }
                    Some((callee, call))
                        if !self.stack.contains(&callee) && (self.recipe.inlines)(callee) =>
                    {
                        let body = self.body.program.function(callee)?;
                        let (inner, next) = (self.frame(callee, body)?, self.block(origin));
                        self.pass(current, call, inner, body, origin);
                        self.end(current, Terminator::Jump(BlockId(inner.block)), origin);
                        self.copy(inner, body, call.result, next)?;
                        for slot in inner.slot..inner.slot + body.slots.len() as u32 {
                            self.push(next, Instruction::EndScope { slot: SlotId(slot) }, origin);
                        }
                        current = next;
                    }
                    _ => self.push(current, moved, origin),
                }
            }
            let origin = Origin(block.terminator.1.0 + frame.origin);
            // What is checked at a return is checked in only one of two versions.
            let skip =
                function.past_guards(block).filter(|_| !self.recipe.checks_returns).map(Terminator::Jump);
            let terminator = match frame.terminator(skip.as_ref().unwrap_or(&block.terminator.0)) {
                Terminator::Return(value) => {
                    self.deliver(current, frame.at, value, result, origin)?;
                    Terminator::Jump(after)
                }
                Terminator::Require { check, body, .. } => {
                    Terminator::Jump(if notes.is_empty() { body } else { check })
                }
                Terminator::Fail { .. } if notes.contains(&index) => Terminator::Unreachable,
                Terminator::Fail { precondition: true } if is_root && self.recipe.trusts_preconditions => {
                    Terminator::Unreachable
                }
                other => other,
            };
            self.end(current, terminator, origin);
        }
        self.stack.pop().map(drop)
    }

    /// The function that a call runs, if its body could stand in the call's place.
    fn callee(&self, caller: SymbolRef, call: &Call) -> Option<SymbolRef> {
        let program = self.body.program;
        let callee = program.callee(caller, call)?;
        let (body, own, theirs) =
            (program.function(callee)?, &program.unit(caller).types, &program.unit(callee).types);
        let (signature, declared) =
            (theirs.signature(program.symbol(callee).ty)?, own.signature(call.signature)?);
        let is_alike =
            |one, other| own.scalar(one) == theirs.scalar(other) && own.size(one) == theirs.size(other);
        let fits = !signature.variadic
            && program.symbol(callee).stands_for.is_none()
            && program.symbol(callee).attributes.others.is_empty()
            && is_alike(declared.returns, signature.returns)
            && call.arguments.len() == body.parameters.len()
            && call.arguments.iter().zip(&body.parameters).all(|((_, ty), it)| is_alike(*ty, it.ty))
            && !body.instructions().any(|it| matches!(it, Instruction::Allocate { .. }));
        fits.then_some(callee)
    }

    /// Through temporaries, since an argument may be another parameter.
    fn pass(&mut self, block: BlockId, call: &Call, frame: Frame, callee: &Function, origin: Origin) {
        let mut copies = vec![];
        for ((value, _), parameter) in call.arguments.iter().zip(&callee.parameters) {
            let to = self.register(callee.registers[parameter.register.index()].ty);
            self.push(block, Instruction::Copy { to, value: *value }, origin);
            copies.push(Instruction::Copy {
                to: frame.register(parameter.register),
                value: Operand::Register(to),
            });
        }
        let variables = callee.registers.iter().enumerate().filter(|(_, it)| it.name.is_some());
        let unset =
            variables.map(|(at, _)| Instruction::Unset { register: frame.register(Register::new(at)) });
        unset.chain(copies).for_each(|it| self.push(block, it, origin));
    }

    fn deliver(
        &mut self,
        block: BlockId,
        callee: SymbolRef,
        value: Option<Operand>,
        result: CallResult,
        origin: Origin,
    ) -> Option<()> {
        let ty = self.body.program.type_of(callee);
        let types = self.body.program.types(ty);
        let returns = types.signature(ty.id)?.returns;
        let instruction = match (result, value, types.scalar(returns)) {
            (CallResult::Register(to), Some(value), _) => Instruction::Copy { to, value },
            (CallResult::Register(register), None, _) => Instruction::Unset { register },
            (CallResult::Memory(to), Some(from), _) => {
                Instruction::CopyBytes { to, from, size: types.size(returns)? }
            }
            (CallResult::Memory(to), None, _) => {
                let from = Operand::Slot(self.local(None, ty.with(returns))?);
                Instruction::CopyBytes { to, from, size: types.size(returns)? }
            }
            (CallResult::Ignored, Some(value), Some(scalar)) => {
                Instruction::Copy { to: self.register(scalar), value }
            }
            (CallResult::Ignored, Some(from), None) => {
                let to = Operand::Slot(self.local(None, ty.with(returns))?);
                Instruction::CopyBytes { to, from, size: types.size(returns)? }
            }
            (CallResult::Ignored, None, _) => return Some(()),
        };
        self.push(block, instruction, origin);
        Some(())
    }

    fn register(&mut self, ty: Scalar) -> Register {
        self.body.code.registers.push(RegisterInfo { name: None, ty });
        Register::new(self.body.code.registers.len() - 1)
    }

    fn local(&mut self, name: Option<Name>, ty: TypeRef) -> Option<SlotId> {
        let size = self.body.program.types(ty).size(ty.id)?;
        self.body.locals.push(Local { name, ty, size, escapes: false, ever_ends: false });
        Some(SlotId::new(self.body.locals.len() - 1))
    }

    fn block(&mut self, origin: Origin) -> BlockId {
        self.body
            .code
            .blocks
            .push(Block { instructions: vec![], terminator: (Terminator::Unreachable, origin) });
        BlockId::new(self.body.code.blocks.len() - 1)
    }

    fn push(&mut self, block: BlockId, instruction: Instruction, origin: Origin) {
        self.body.code.blocks[block.index()].instructions.push((instruction, origin));
    }

    fn end(&mut self, block: BlockId, terminator: Terminator, origin: Origin) {
        self.body.code.blocks[block.index()].terminator = (terminator, origin);
    }
}

/// Whether a function does nothing after a call but return its result, and has no local that the callee could be using.
fn is_last(function: &Function, mut block: usize, position: usize) -> bool {
    let mut holder = function.blocks[block].instructions[position].0.result();
    let mut from = position + 1;
    for _ in 0..function.blocks.len() {
        for (instruction, _) in &function.blocks[block].instructions[from..] {
            match *instruction {
                Instruction::Copy { to, value: Operand::Register(value) } if Some(value) == holder => {
                    holder = Some(to)
                }
                _ => return false,
            }
        }
        match function.blocks[block].terminator.0 {
            Terminator::Jump(next) => (block, from) = (next.index(), 0),
            Terminator::Return(value) => {
                return function.slots.is_empty() && value == holder.map(Operand::Register);
            }
            _ => return false,
        }
    }
    false
}

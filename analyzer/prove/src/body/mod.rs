//! One version of a function as a proof runs it: callees inlined, locals told from shared memory, and loops in order.

mod inline;
mod liveness;
mod locals;
mod loops;

use fixedbitset::FixedBitSet;
use pathlens_ir::{
    BlockId, CallResult, Function, Instruction, Name, Operand, Origin, Program, Register, SlotId, SymbolRef,
    TypeRef,
};
use rustc_hash::FxHashMap;

pub(crate) use self::inline::Recipe;
pub(crate) use self::loops::{Cut, Nest, Placement, is_taken_to_end};

/// Each block has a bit for each variable.
const MOST_LIVE_BITS: usize = 1 << 27;

/// Where some code was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub(crate) function: SymbolRef,
    pub(crate) origin: Origin,
}

pub(crate) struct Local {
    pub(crate) name: Option<Name>,
    pub(crate) ty: TypeRef,
    pub(crate) size: u64,
    /// Whether its address goes anywhere that is not followed. If not, it is a memory of its own.
    pub(crate) escapes: bool,
    /// Whether its scope may end before the function does.
    pub(crate) ever_ends: bool,
}

/// Where a value is kept.
#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Register(Register),
    Record(SlotId),
}

/// A state has a value for each *variable*: the registers, whether each is set, the locals, memory and the world.
pub(crate) struct Body<'a> {
    pub(crate) program: &'a Program,
    /// Its origins index `sites`. It has one `Return`, and no `Require`.
    pub(crate) code: Function,
    pub(crate) sites: Vec<Site>,
    pub(crate) locals: Vec<Local>,
    pub(crate) parameters: Vec<Holder>,
    pub(crate) result: Option<Holder>,
    /// The local that a register points into, at an instruction of a block.
    pointees: FxHashMap<(BlockId, usize, Register), SlotId>,
    /// The variables that matter at the start of each block.
    pub(crate) live: Vec<FixedBitSet>,
}

impl Site {
    pub(crate) fn quote(self, program: &Program) -> String {
        let span = program.function(self.function).map(|body| body.source.span_of(self.origin));
        let text = span.and_then(|it| {
            program.unit(self.function).file(it.file).text.get(it.start as usize..it.end as usize)
        });
        Vec::from_iter(text.unwrap_or_default().split_whitespace()).join(" ")
    }
}

impl<'a> Body<'a> {
    /// The block that returns.
    pub(crate) const EXIT: BlockId = BlockId(1);

    /// `None` if it gets too large.
    pub(crate) fn new(program: &'a Program, function: SymbolRef, recipe: &Recipe) -> Option<Self> {
        let mut body = inline::flatten(program, function, recipe)
            .filter(|it| it.code.blocks.len() * it.variable_count() <= MOST_LIVE_BITS)?;
        body.live = liveness::live(&body);
        if !body.locals.is_empty() {
            locals::follow(&mut body);
            body.live = liveness::live(&body);
        }
        Some(body)
    }

    pub(crate) fn site(&self, origin: Origin) -> Site {
        self.sites[origin.index()]
    }

    /// The variable that says whether a register is set.
    pub(crate) fn is_set(&self, register: Register) -> usize {
        self.code.registers.len() + register.index()
    }

    pub(crate) fn local(&self, slot: SlotId) -> usize {
        2 * self.code.registers.len() + slot.index()
    }

    pub(crate) fn memory(&self) -> usize {
        2 * self.code.registers.len() + self.locals.len()
    }

    pub(crate) fn world(&self) -> usize {
        self.memory() + 1
    }

    pub(crate) fn variable_count(&self) -> usize {
        self.world() + 1
    }

    pub(crate) fn name(&self, variable: usize) -> Option<&Name> {
        match variable.checked_sub(self.local(SlotId(0))) {
            Some(slot) => self.locals.get(slot)?.name.as_ref(),
            None => self.code.registers.get(variable)?.name.as_ref(),
        }
    }

    /// The local that an operand of an instruction points into, if that is a memory of its own.
    pub(crate) fn private(&self, (block, index): (BlockId, usize), address: Operand) -> Option<SlotId> {
        let slot = match address {
            Operand::Slot(slot) => slot,
            Operand::Register(register) => *self.pointees.get(&(block, index, register))?,
            _ => return None,
        };
        (!self.locals[slot.index()].escapes).then_some(slot)
    }

    /// The variables that a block may change.
    pub(crate) fn assigned(&self, block: BlockId) -> Vec<usize> {
        let mut assigned = vec![];
        for (index, (instruction, _)) in self.code.blocks[block.index()].instructions.iter().enumerate() {
            assigned.extend(instruction.result().into_iter().flat_map(|it| [it.index(), self.is_set(it)]));
            let written = written(instruction).map(|it| self.private((block, index), it));
            assigned.extend(written.map(|slot| slot.map_or(self.memory(), |it| self.local(it))));
            if acts(instruction) {
                assigned.extend([self.memory(), self.world()]);
            }
        }
        assigned
    }
}

/// The address that an instruction writes to.
fn written(instruction: &Instruction) -> Option<Operand> {
    match instruction {
        Instruction::Store { address: to, .. }
        | Instruction::CopyBytes { to, .. }
        | Instruction::ZeroBytes { to, .. } => Some(*to),
        Instruction::Call(call) => match call.result {
            CallResult::Memory(to) => Some(to),
            _ => None,
        },
        Instruction::EndScope { slot } => Some(Operand::Slot(*slot)),
        _ => None,
    }
}

/// Whether an instruction may be an event.
fn acts(instruction: &Instruction) -> bool {
    match instruction {
        Instruction::Load { access, .. } | Instruction::Store { access, .. } => access.volatile,
        Instruction::Call(_) | Instruction::Allocate { .. } => true,
        Instruction::StartArguments { .. } | Instruction::NextArgument { .. } => true,
        _ => false,
    }
}

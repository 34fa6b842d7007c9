//! What is worked out once for each function that runs: its loops, and its way to the focus.

use std::collections::VecDeque;

use pathlens_ir::{
    Block, BlockId, Function, Instruction, Loop, Name, NodeId, Operand, Program, Register, SymbolRef,
    Terminator,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct Code {
    pub symbol: SymbolRef,
    pub loops: Vec<Loop>,
    pub blocks: Vec<BlockFacts>,
}

#[derive(Clone, Default)]
pub(crate) struct BlockFacts {
    pub heads: Option<usize>,
    /// Whether the loop that it heads has no way out.
    pub is_endless: bool,
    /// The loops that its terminator may leave.
    pub exits: Vec<Exit>,
    pub is_focus: bool,
    /// The branches between it and a focused node, within this function.
    pub focus_distance: Option<u32>,
    pub has_run: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Exit {
    pub of: usize,
    /// Whether it tests a flag or a call's result. Inputs decide those through other branches, leaving them constants.
    pub is_indirect: bool,
}

pub(crate) struct Codes<'p> {
    program: &'p Program,
    codes: Vec<Code>,
    indices: FxHashMap<SymbolRef, usize>,
    focus: FxHashSet<(SymbolRef, BlockId)>,
    /// Whether a call through a pointer may lead to the focus.
    has_indirect_route: bool,
    /// The functions that hold a focused node, or call one that does.
    leads_to_focus: FxHashSet<SymbolRef>,
}

impl std::ops::Index<usize> for Codes<'_> {
    type Output = Code;

    fn index(&self, index: usize) -> &Code {
        &self.codes[index]
    }
}

impl std::ops::IndexMut<usize> for Codes<'_> {
    fn index_mut(&mut self, index: usize) -> &mut Self::Output {
        &mut self.codes[index]
    }
}

impl<'p> Codes<'p> {
    pub(crate) fn new(
        program: &'p Program,
        entry: SymbolRef,
        focus: FxHashSet<(SymbolRef, BlockId)>,
    ) -> Self {
        let reachable = if focus.is_empty() { vec![] } else { program.closure(entry) };
        let leads_to_focus = focus.iter().map(|(function, _)| *function).collect();
        let (codes, indices) = Default::default();
        let mut this = Self { program, codes, indices, focus, has_indirect_route: false, leads_to_focus };
        this.add_callers(&reachable);
        let calls = |at: SymbolRef| {
            let blocks = program.function(at).into_iter().flat_map(|function| &function.blocks);
            blocks.flat_map(|block| &block.instructions).map(move |(instruction, _)| (at, instruction))
        };
        let takes_address = |at: &SymbolRef| {
            let mentions = program.references(*at).into_iter().filter(|to| this.leads_to_focus.contains(to));
            mentions.count() > calls(*at).filter(|(at, call)| this.calls_toward(*at, call)).count()
        };
        if reachable.iter().filter(|at| this.leads_to_focus.contains(at)).any(takes_address) {
            this.has_indirect_route = true;
            let toward =
                reachable.iter().flat_map(|at| calls(*at)).filter(|(at, call)| this.calls_toward(*at, call));
            let callers: Vec<_> = toward.map(|(at, _)| at).collect();
            this.leads_to_focus.extend(callers);
            this.add_callers(&reachable);
        }
        this
    }

    fn add_callers(&mut self, reachable: &[SymbolRef]) {
        let mut count = 0;
        while count != self.leads_to_focus.len() {
            count = self.leads_to_focus.len();
            for at in reachable.iter().rev() {
                if self.program.distinct_references(*at).iter().any(|to| self.leads_to_focus.contains(to)) {
                    self.leads_to_focus.insert(*at);
                }
            }
        }
    }

    fn calls_toward(&self, caller: SymbolRef, instruction: &Instruction) -> bool {
        let Instruction::Call(call) = instruction else { return false };
        let Operand::Symbol(callee) = call.callee else { return self.has_indirect_route };
        let callee = self.program.resolve(caller.unit, callee);
        self.leads_to_focus.contains(&callee)
            || (self.has_indirect_route && matches!(&*self.program.symbol(callee).name, "qsort" | "bsearch"))
    }

    pub(crate) fn index_of(&mut self, symbol: SymbolRef, function: &'p Function) -> usize {
        if let Some(index) = self.indices.get(&symbol) {
            return *index;
        }
        let loops = function.loops();
        let mut blocks = vec![BlockFacts::default(); function.blocks.len()];
        for (index, cycle) in loops.iter().enumerate() {
            blocks[cycle.header.index()].heads = Some(index);
            blocks[cycle.header.index()].is_endless = !function.must_end && !has_exit(function, cycle);
            mark_exits(function, cycle, index, &mut blocks);
        }
        if self.leads_to_focus.contains(&symbol) {
            self.mark_focus(symbol, function, &mut blocks);
        }
        self.codes.push(Code { symbol, loops, blocks });
        self.indices.insert(symbol, self.codes.len() - 1);
        self.codes.len() - 1
    }

    pub(crate) fn forget_coverage(&mut self) {
        self.codes.iter_mut().flat_map(|code| &mut code.blocks).for_each(|block| block.has_run = false);
    }

    fn mark_focus(&self, symbol: SymbolRef, function: &Function, facts: &mut [BlockFacts]) {
        let mut pending = VecDeque::new();
        for (index, block) in function.blocks.iter().enumerate() {
            facts[index].is_focus = self.focus.contains(&(symbol, BlockId::new(index)));
            let calls_toward = block.instructions.iter().any(|(call, _)| self.calls_toward(symbol, call));
            if facts[index].is_focus || calls_toward {
                pending.push_back((index, 0));
            }
        }
        let predecessors = function.predecessors();
        while let Some((index, distance)) = pending.pop_front() {
            if facts[index].focus_distance.is_none() {
                facts[index].focus_distance = Some(distance);
                pending.extend(predecessors[index].iter().map(|from| (from.index(), distance + 1)));
            }
        }
    }
}

/// The blocks that hold code of these nodes.
pub(crate) fn blocks_of(program: &Program, nodes: &[(Name, NodeId)]) -> FxHashSet<(SymbolRef, BlockId)> {
    let mut blocks = FxHashSet::default();
    for group in nodes.chunk_by(|one, next| one.0 == next.0) {
        let Some((at, function)) = program.find(&group[0].0).and_then(|at| Some((at, program.function(at)?)))
        else {
            continue;
        };
        let wanted: FxHashSet<_> = group.iter().map(|(_, node)| *node).collect();
        let holds_one =
            |block: &Block| block.origins().any(|at| wanted.contains(&function.source.node_of(at)));
        let found = function.blocks.iter().enumerate().filter(|(_, block)| holds_one(block));
        blocks.extend(found.map(|(index, _)| (at, BlockId::new(index))));
    }
    blocks
}

/// A failed assertion is no way out.
fn has_exit(function: &Function, cycle: &Loop) -> bool {
    let leaves = |to: &BlockId| {
        !cycle.contains(*to) && !matches!(function.blocks[to.index()].terminator.0, Terminator::Fail { .. })
    };
    cycle.blocks().any(|block| match &function.blocks[block.index()].terminator.0 {
        Terminator::Branch { condition: Operand::Constant(holds), then, otherwise, .. } => {
            leaves(if *holds != 0 { then } else { otherwise })
        }
        terminator => terminator.successors().iter().any(leaves),
    })
}

fn mark_exits(function: &Function, cycle: &Loop, of: usize, facts: &mut [BlockFacts]) {
    let members = || cycle.blocks().map(|block| (block.index(), &function.blocks[block.index()]));
    let mut flags = FxHashSet::default();
    for (_, block) in members() {
        for (position, (instruction, _)) in block.instructions.iter().enumerate() {
            let is_flag = match instruction {
                Instruction::Call(_) | Instruction::Copy { value: Operand::Constant(_), .. } => true,
                Instruction::Copy { value, .. } | Instruction::Convert { value, .. } => {
                    is_indirect(block, position, *value, &FxHashSet::default())
                }
                _ => false,
            };
            flags.extend(instruction.result().filter(|_| is_flag));
        }
    }
    for (index, block) in members() {
        let terminator = &block.terminator.0;
        let is_site =
            matches!(terminator, Terminator::Branch { site: Some(_), .. } | Terminator::Switch { .. });
        if is_site && terminator.successors().iter().any(|to| !cycle.contains(*to)) {
            let end = block.instructions.len();
            let is_indirect =
                terminator.operand().is_some_and(|tested| is_indirect(block, end, tested, &flags));
            facts[index].exits.push(Exit { of, is_indirect });
        }
    }
}

/// Whether an operand, just before `position`, comes from a call or from one of `flags`.
fn is_indirect(block: &Block, position: usize, operand: Operand, flags: &FxHashSet<Register>) -> bool {
    let Operand::Register(register) = operand else { return false };
    let mut wanted = FxHashSet::from_iter([register]);
    for (instruction, _) in block.instructions[..position].iter().rev() {
        if instruction.result().is_some_and(|result| wanted.remove(&result)) {
            match instruction {
                Instruction::Call(_) => return true,
                Instruction::Load { .. } => {}
                _ => wanted.extend(instruction.operands().into_iter().filter_map(|operand| match operand {
                    Operand::Register(register) => Some(register),
                    _ => None,
                })),
            }
        }
    }
    !wanted.is_disjoint(flags)
}

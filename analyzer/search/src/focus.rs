//! The blocks that a search spends its budget on first, and how far each other block is from them.

use std::cell::RefCell;
use std::collections::VecDeque;

use pathlens_exec::state::Frame;
use pathlens_ir::{Block, BlockId, Function, Instruction, Name, NodeId, Operand, Program, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Focus<'p> {
    program: &'p Program,
    blocks: FxHashSet<(SymbolRef, BlockId)>,
    /// Whether a call through a pointer may lead to the focus.
    has_indirect_route: bool,
    /// The functions that hold a focused node, or call one that does.
    leads_to_focus: FxHashSet<SymbolRef>,
    distances: RefCell<FxHashMap<SymbolRef, Vec<Option<u32>>>>,
}

impl<'p> Focus<'p> {
    pub fn new(program: &'p Program, entry: SymbolRef, blocks: FxHashSet<(SymbolRef, BlockId)>) -> Self {
        let reachable = if blocks.is_empty() { vec![] } else { program.closure(entry) };
        let leads_to_focus = blocks.iter().map(|(function, _)| *function).collect();
        let distances = RefCell::default();
        let mut this = Self { program, blocks, has_indirect_route: false, leads_to_focus, distances };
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

    pub fn holds(&self, frame: &Frame) -> bool {
        self.blocks.contains(&(frame.symbol, frame.block))
    }

    /// The branches between a block of a frame's function and the focus.
    pub fn distance(&self, frame: &Frame, block: BlockId) -> Option<u32> {
        self.leads_to_focus.get(&frame.symbol)?;
        let mut distances = self.distances.borrow_mut();
        distances.entry(frame.symbol).or_insert_with(|| self.distances_in(frame.symbol, frame.function))
            [block.index()]
    }

    fn distances_in(&self, symbol: SymbolRef, function: &Function) -> Vec<Option<u32>> {
        let is_near = |index: &usize| {
            let mut code = function.blocks[*index].instructions.iter();
            self.blocks.contains(&(symbol, BlockId::new(*index)))
                || code.any(|(call, _)| self.calls_toward(symbol, call))
        };
        let mut pending: VecDeque<_> =
            (0..function.blocks.len()).filter(is_near).map(|index| (index, 0)).collect();
        let (predecessors, mut distances) = (function.predecessors(), vec![None; function.blocks.len()]);
        while let Some((index, distance)) = pending.pop_front() {
            if distances[index].is_none() {
                distances[index] = Some(distance);
                pending.extend(predecessors[index].iter().map(|from| (from.index(), distance + 1)));
            }
        }
        distances
    }
}

/// The blocks that hold code of these nodes.
pub fn blocks_of(program: &Program, nodes: &[(Name, NodeId)]) -> FxHashSet<(SymbolRef, BlockId)> {
    let mut blocks = FxHashSet::default();
    for group in nodes.chunk_by(|one, next| one.0 == next.0) {
        let Some(at) = program.find(&group[0].0) else { continue };
        let Some(function) = program.function(at) else { continue };
        let wanted: FxHashSet<_> = group.iter().map(|(_, node)| *node).collect();
        let holds_one =
            |block: &Block| block.origins().any(|at| wanted.contains(&function.source.node_of(at)));
        let found = function.blocks.iter().enumerate().filter(|(_, block)| holds_one(block));
        blocks.extend(found.map(|(index, _)| (at, BlockId::new(index))));
    }
    blocks
}

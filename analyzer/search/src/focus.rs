//! The blocks that a search spends its budget on first, and how far each other block is from them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use pathlens_exec::state::Frame;
use pathlens_ir::{Block, BlockId, Function, Instruction, Name, NodeId, Program, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Focus<'p> {
    program: &'p Program,
    blocks: FxHashSet<(SymbolRef, BlockId)>,
    /// Whether a call through a pointer may lead to the focus.
    pub(crate) has_indirect_route: bool,
    /// The functions that hold a focused node, or call one that does.
    leads_to_focus: FxHashSet<SymbolRef>,
    distances: RefCell<FxHashMap<SymbolRef, Vec<Option<u32>>>>,
}

impl<'p> Focus<'p> {
    pub fn new(program: &'p Program, entry: SymbolRef, blocks: FxHashSet<(SymbolRef, BlockId)>) -> Self {
        let mut users = FxHashMap::<SymbolRef, Vec<SymbolRef>>::default();
        let reachable = if blocks.is_empty() { vec![] } else { program.closure(entry) };
        for user in &reachable {
            program
                .distinct_references(*user)
                .iter()
                .for_each(|at| users.entry(*at).or_default().push(*user));
        }
        let (own, (leads_to_focus, distances)) =
            (blocks.iter().map(|(function, _)| *function).collect(), Default::default());
        let mut this = Self { program, blocks, has_indirect_route: false, leads_to_focus, distances };
        this.add_with_users(own, &users);
        let takes_address = |at: &SymbolRef| {
            Pointers::of(program, *at).taken.iter().any(|to| this.leads_to_focus.contains(to))
        };
        if reachable.iter().filter(|at| this.leads_to_focus.contains(at)).any(takes_address) {
            this.has_indirect_route = true;
            this.add_with_users(
                reachable.into_iter().filter(|at| Pointers::of(program, *at).are_called).collect(),
                &users,
            );
        }
        this
    }

    fn add_with_users(&mut self, mut pending: Vec<SymbolRef>, users: &FxHashMap<SymbolRef, Vec<SymbolRef>>) {
        while let Some(at) = pending.pop() {
            if self.leads_to_focus.insert(at) {
                pending.extend(users.get(&at).into_iter().flatten());
            }
        }
    }

    fn calls_toward(&self, caller: SymbolRef, instruction: &Instruction) -> bool {
        let Instruction::Call(call) = instruction else { return false };
        let Some(callee) = self.program.callee(caller, call) else { return self.has_indirect_route };
        self.leads_to_focus.contains(&callee) || (self.has_indirect_route && calls_back(self.program, callee))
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

    /// The functions that run only once a caller has turned away from the focus, as the readers of other formats do.
    pub(crate) fn bystanders(&self) -> FxHashSet<SymbolRef> {
        let mut callees = [vec![], vec![]];
        for (at, body) in self.leads_to_focus.iter().filter_map(|at| Some((*at, self.program.function(*at)?)))
        {
            for (block, distance) in body.blocks.iter().zip(self.distances_in(at, body)) {
                let calls = block.instructions.iter().filter_map(|(it, _)| {
                    if let Instruction::Call(call) = it { self.program.callee(at, call) } else { None }
                });
                callees[usize::from(distance.is_some())].extend(calls);
            }
        }
        let [beside, before] = callees.map(|mut pending| {
            let mut reached = FxHashSet::default();
            while let Some(at) = pending.pop() {
                if !self.leads_to_focus.contains(&at) && reached.insert(at) {
                    pending.extend(self.program.distinct_references(at));
                }
            }
            reached
        });
        &beside - &before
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

/// What one definition does with the addresses of symbols.
struct Pointers {
    /// Those that it mentions other than to call them.
    taken: Vec<SymbolRef>,
    /// Whether it calls through one, or has the library do so.
    are_called: bool,
}

impl Pointers {
    fn of(program: &Program, at: SymbolRef) -> Arc<Self> {
        program.remembered(at, || {
            let is_indirect = |call| program.callee(at, call).is_none_or(|it| calls_back(program, it));
            Self { taken: program.addresses_taken(at), are_called: program.calls(at).any(is_indirect) }
        })
    }
}

fn calls_back(program: &Program, callee: SymbolRef) -> bool {
    matches!(&*program.symbol(callee).name, "qsort" | "bsearch")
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

//! Control and data dependence among the instructions of one function.

use std::collections::BTreeSet;

use pathlens_ir::{
    Block, BlockId, CallResult, Function, Instruction, NodeId, Operand, Program, Register, Scalar, SlotId,
    SymbolRef, Terminator,
};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

/// Memory that an instruction may touch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Area {
    Local(SlotId),
    Global(SymbolRef),
    /// Through a pointer, and so any other area.
    Anywhere,
}

impl Area {
    pub(super) fn is_shared(&self) -> bool {
        !matches!(self, Self::Local(_))
    }
}

pub(super) type Areas = BTreeSet<Area>;

#[derive(Clone, Default)]
pub(super) struct Accesses {
    pub reads: Areas,
    pub writes: Areas,
    pub may_exit: bool,
}

/// An instruction or a terminator.
pub(super) struct Point {
    pub node: NodeId,
    pub block: BlockId,
    pub accesses: Accesses,
    /// For each operand, what may have set it. A call's first operand is the callee.
    pub sources: Vec<Vec<Source>>,
    /// A function with a body that it calls.
    pub callee: Option<SymbolRef>,
    pub symbols: Vec<SymbolRef>,
    pub is_call: bool,
    pub is_return: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Point(usize),
    Parameter(usize),
}

pub(super) struct Graph {
    pub points: Vec<Point>,
    /// For each block, the terminators that decide whether it runs.
    pub controllers: Vec<Vec<usize>>,
    /// For each block, those that may run after it.
    later: Vec<FxHashSet<BlockId>>,
}

pub(super) fn overlap(one: &Areas, other: &Areas) -> bool {
    let is_vague = one.contains(&Area::Anywhere) || other.contains(&Area::Anywhere);
    !one.is_empty() && !other.is_empty() && (is_vague || !one.is_disjoint(other))
}

impl Graph {
    /// `of_callee` gives what a call to a function with a body may do.
    pub(super) fn new(
        program: &Program,
        at: SymbolRef,
        body: &Function,
        of_callee: impl Fn(SymbolRef) -> Accesses,
    ) -> Self {
        let starts: Vec<usize> = (body.blocks.iter())
            .scan(0, |next, block| Some(std::mem::replace(next, *next + block.instructions.len() + 1)))
            .collect();
        let predecessors = body.predecessors();
        let mut points = vec![];
        for (index, block) in body.blocks.iter().enumerate() {
            let accesses = accesses_in(program, at, block).chain([Accesses::default()]);
            for (position, (origin, mut accesses)) in block.origins().zip(accesses).enumerate() {
                let instruction = block.instructions.get(position).map(|(instruction, _)| instruction);
                let operands = instruction
                    .map_or_else(|| Vec::from_iter(block.terminator.0.operand()), Instruction::operands);
                let symbol = |operand: &Operand| match operand {
                    Operand::Symbol(id) => Some(program.resolve(at.unit, *id)),
                    _ => None,
                };
                let is_call = matches!(instruction, Some(Instruction::Call(_)));
                let callee = operands.first().filter(|_| is_call).and_then(symbol);
                let callee = callee.filter(|to| program.function(*to).is_some());
                callee.into_iter().for_each(|callee| accesses.add(of_callee(callee)));
                let sources = |operand: &Operand| match operand {
                    Operand::Register(register) => {
                        definitions(body, &predecessors, &starts, (index, position), *register)
                    }
                    _ => vec![],
                };
                points.push(Point {
                    node: body.source.node_of(origin),
                    block: BlockId::new(index),
                    accesses,
                    sources: operands.iter().map(sources).collect(),
                    callee,
                    symbols: operands.iter().filter_map(symbol).collect(),
                    is_call,
                    is_return: instruction.is_none() && matches!(block.terminator.0, Terminator::Return(_)),
                });
            }
        }
        let later: Vec<_> =
            (0..body.blocks.len()).map(|block| reachable(body, BlockId::new(block))).collect();
        let terminator = |block: usize| starts[block] + body.blocks[block].instructions.len();
        let controllers =
            controllers(body, &later).into_iter().map(|blocks| blocks.into_iter().map(terminator).collect());
        Self { points, controllers: controllers.collect(), later }
    }

    /// Whether one point may run before another.
    pub(super) fn precedes(&self, first: usize, second: usize) -> bool {
        let (from, to) = (self.points[first].block, self.points[second].block);
        (from == to && first < second) || self.later[from.index()].contains(&to)
    }

    /// The points that may have set what this one reads, in a register or in memory.
    pub(super) fn suppliers(&self, user: usize) -> impl Iterator<Item = usize> {
        let reads = &self.points[user].accesses.reads;
        let in_registers = self.points[user].sources.iter().flatten().filter_map(|source| match source {
            Source::Point(point) => Some(*point),
            Source::Parameter(_) => None,
        });
        let candidates = 0..if reads.is_empty() { 0 } else { self.points.len() };
        let is_read = |at: &usize| overlap(&self.points[*at].accesses.writes, reads);
        in_registers.chain(candidates.filter(is_read).filter(move |at| self.precedes(*at, user)))
    }
}

impl Accesses {
    /// Takes in those of a callee, whose locals are its own.
    pub(super) fn add(&mut self, other: Self) {
        self.reads.extend(other.reads.into_iter().filter(Area::is_shared));
        self.writes.extend(other.writes.into_iter().filter(Area::is_shared));
        self.may_exit |= other.may_exit;
    }
}

/// Those of each instruction of a block, less those of the bodies that it calls.
pub(super) fn accesses_in(program: &Program, at: SymbolRef, block: &Block) -> impl Iterator<Item = Accesses> {
    let mut addresses: FxHashMap<Register, Area> = FxHashMap::default();
    block.instructions.iter().map(move |(instruction, _)| {
        let area = |operand: &Operand| match operand {
            Operand::Slot(slot) => Area::Local(*slot),
            Operand::Symbol(id) => Area::Global(program.resolve(at.unit, *id)),
            Operand::Register(register) => *addresses.get(register).unwrap_or(&Area::Anywhere),
            Operand::Constant(_) => Area::Anywhere,
        };
        let (mut found, mut address) = (Accesses::default(), Area::Anywhere);
        match instruction {
            Instruction::Offset { base: from, .. } | Instruction::Copy { value: from, .. } => {
                address = area(from)
            }
            Instruction::Load { address, .. } => found.reads = [area(address)].into(),
            Instruction::Store { address: to, .. } | Instruction::ZeroBytes { to, .. } => {
                found.writes = [area(to)].into()
            }
            Instruction::CopyBytes { to, from, .. } => {
                (found.reads, found.writes) = ([area(from)].into(), [area(to)].into())
            }
            Instruction::StartArguments { .. } | Instruction::NextArgument { .. } => {
                (found.reads, found.writes) = ([Area::Anywhere].into(), [Area::Anywhere].into());
            }
            Instruction::Call(call) => {
                let (callee, types) = (program.callee(at, call), &program.unit(at).types);
                let is_pointer = |ty| types.scalar(ty).is_none_or(|it| it == Scalar::Pointer);
                let has_pointer = call.arguments.iter().any(|(_, ty)| is_pointer(*ty));
                if callee.is_none_or(|callee| has_pointer && program.function(callee).is_none()) {
                    (found.reads, found.writes) = ([Area::Anywhere].into(), [Area::Anywhere].into());
                }
                if let CallResult::Memory(to) = &call.result {
                    found.writes.insert(area(to));
                }
                found.may_exit = callee.is_none_or(|callee| program.symbol(callee).never_returns);
            }
            _ => {}
        }
        addresses.extend(instruction.result().map(|result| (result, address)));
        found
    })
}

/// The definitions of a register that reach a place.
fn definitions(
    body: &Function,
    predecessors: &[Vec<BlockId>],
    starts: &[usize],
    place: (usize, usize),
    register: Register,
) -> Vec<Source> {
    let (mut found, mut pending, mut seen) = (vec![], vec![place], FxHashSet::default());
    while let Some((block, end)) = pending.pop() {
        let before = &body.blocks[block].instructions[..end];
        if let Some(last) = before.iter().rposition(|(code, _)| code.result() == Some(register)) {
            found.push(Source::Point(starts[block] + last));
            continue;
        }
        let parameter = body.parameters.iter().position(|it| it.register == register);
        found.extend(parameter.filter(|_| block == 0).map(Source::Parameter));
        let unseen = predecessors[block].iter().filter(|from| seen.insert(**from));
        pending.extend(unseen.map(|from| (from.index(), body.blocks[from.index()].instructions.len())));
    }
    found
}

fn reachable(body: &Function, from: BlockId) -> FxHashSet<BlockId> {
    let (mut found, mut pending) = (FxHashSet::default(), vec![from]);
    while let Some(block) = pending.pop() {
        let successors = body.blocks[block.index()].terminator.0.successors();
        pending.extend(successors.into_iter().filter(|to| found.insert(*to)));
    }
    found
}

/// A block depends on a branch if it post-dominates one of the branch's sides, and not the branch.
fn controllers(body: &Function, later: &[FxHashSet<BlockId>]) -> Vec<Vec<usize>> {
    let successors = |block: usize| body.blocks[block].terminator.0.successors();
    let (exit, mut reversed) = (body.blocks.len() as u32, vec![]);
    for (block, later) in later.iter().enumerate() {
        reversed.extend(successors(block).into_iter().map(|to| (to.0, block as u32)));
        // An endless loop is taken to end anywhere.
        if later.iter().all(|next| !successors(next.index()).is_empty()) {
            reversed.push((exit, block as u32));
        }
    }
    let dominators = simple_fast(&DiGraph::<(), ()>::from_edges(reversed), NodeIndex::from(exit));
    let parent = |block: &usize| dominators.immediate_dominator(NodeIndex::new(*block)).map(NodeIndex::index);
    let mut controllers = vec![vec![]; body.blocks.len()];
    for branch in (0..body.blocks.len()).filter(|block| successors(*block).len() > 1) {
        for side in successors(branch) {
            let chain = std::iter::successors(Some(side.index()), parent);
            for block in chain.take_while(|block| Some(*block) != parent(&branch) && *block != exit as usize)
            {
                controllers[block].push(branch);
            }
        }
    }
    controllers
}

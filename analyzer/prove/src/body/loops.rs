//! The order in which blocks run, and where loops are cut.

use fixedbitset::FixedBitSet;
use pathlens_ir::{BinaryOp, BlockId, Function, Instruction, Loop, NodeKind, Operand, Scalar, Terminator};

use super::{Body, Site};

/// Where in each loop its invariant holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Head,
    /// Past its first test, which lines up `while` with `do`, and a call in the test with one at the body's end.
    Body,
}

pub(crate) struct Cut {
    pub(crate) block: BlockId,
    pub(crate) blocks: Loop,
    /// At each depth, how many loops come first. Loops of one rank are run in step.
    pub(crate) rank: Vec<u32>,
    pub(crate) assigned: FixedBitSet,
    pub(crate) has_exit: bool,
    pub(crate) site: Site,
}

/// Blocks run in this order, lowest first.
pub(crate) type Turn = (usize, usize);

pub(crate) struct Nest {
    pub(crate) cuts: Vec<Cut>,
    /// Whether some loop has no cut, and runs until it ends.
    pub(crate) unrolls: bool,
    /// How often such a loop may go round if an input decides that: once for each bit of the widest number in it.
    pub(crate) open_rounds: u32,
    /// By block. The blocks of a loop are neighbors.
    positions: Vec<usize>,
    /// For the header of a loop, a turn after all its blocks.
    repeats: Vec<Option<Turn>>,
}

impl Nest {
    pub(crate) fn new(body: &Body, placement: Placement, unrolls: bool) -> Self {
        let (order, mut loops) = (forward_order(body), body.code.loops());
        let mut numbers = vec![usize::MAX; body.code.blocks.len()];
        order.iter().enumerate().for_each(|(number, block)| numbers[block.index()] = number);
        loops.sort_by_key(|it| numbers[it.header.index()]);
        let mut paths = vec![vec![]; numbers.len()];
        for it in &loops {
            it.blocks().for_each(|block| paths[block.index()].push(numbers[it.header.index()]));
        }
        let mut sorted = order;
        sorted.sort_by_cached_key(|block| [&paths[block.index()][..], &[numbers[block.index()]]].concat());
        let (mut positions, mut repeats) = (numbers, vec![None; paths.len()]);
        sorted.iter().enumerate().for_each(|(position, block)| positions[block.index()] = position);
        for it in &loops {
            let last = it.blocks().map(|block| positions[block.index()]).max().unwrap_or(0);
            repeats[it.header.index()] = Some((last, usize::MAX - positions[it.header.index()]));
        }
        let is_header = |block: BlockId| repeats[block.index()].is_some();
        let is_unrolled = |it: &Loop| {
            unrolls && !it.blocks().any(|at| at != it.header && is_header(at)) && looks_fixed(body, it)
        };
        let (unrolled, loops): (Vec<_>, Vec<_>) = loops.into_iter().partition(is_unrolled);
        let changed = unrolled.iter().flat_map(Loop::blocks).flat_map(|block| body.assigned(block));
        let is_wide = changed
            .filter_map(|it| body.code.registers.get(it))
            .any(|it| matches!(it.ty, Scalar::Int { bits: 33.., .. }));
        let cut = |blocks: Loop| {
            let mut assigned = FixedBitSet::with_capacity(body.variable_count());
            assigned.extend(blocks.blocks().flat_map(|block| body.assigned(block)));
            let past_test =
                past_first_test(body, &blocks, is_header).filter(|_| placement == Placement::Body);
            let has_exit = has_exit(&body.code, &blocks);
            let site = body.site(body.code.blocks[blocks.header.index()].terminator.1);
            Cut { block: past_test.unwrap_or(blocks.header), blocks, rank: vec![], assigned, has_exit, site }
        };
        let mut cuts: Vec<_> = loops.into_iter().map(cut).collect();
        rank(body, &sorted, &positions, &mut cuts);
        Self {
            unrolls: !unrolled.is_empty(),
            open_rounds: if is_wide { 66 } else { 34 },
            cuts,
            positions,
            repeats,
        }
    }

    pub(crate) fn position(&self, block: BlockId) -> usize {
        self.positions[block.index()]
    }

    pub(crate) fn turn(&self, from: BlockId, to: BlockId) -> Turn {
        self.repeats[to.index()]
            .filter(|_| self.position(to) <= self.position(from))
            .unwrap_or((self.position(to), 0))
    }
}

/// C allows that for a loop with no side effect, unless its condition is constant or it is made with `goto`.
pub(crate) fn is_taken_to_end(code: &Function, blocks: &Loop) -> bool {
    let ends = || blocks.blocks().map(|at| &code.blocks[at.index()].terminator);
    let is_own_test = |end: &Terminator| {
        let Terminator::Branch { condition: Operand::Register(_), site: Some(site), .. } = end else {
            return false;
        };
        let statement =
            code.source.node(*site).parent.filter(|it| code.source.node(*it).kind == NodeKind::Loop);
        let is_inside =
            |origin| code.source.lineage(code.source.node_of(origin)).any(|it| Some(it) == statement);
        end.successors().iter().any(|to| !blocks.contains(*to))
            && ends().all(|(_, origin)| is_inside(*origin))
    };
    if code.must_end { has_exit(code, blocks) } else { ends().any(|(end, _)| is_own_test(end)) }
}

fn has_exit(code: &Function, blocks: &Loop) -> bool {
    blocks
        .blocks()
        .flat_map(|at| code.blocks[at.index()].terminator.0.successors())
        .any(|to| !blocks.contains(to))
}

fn successors(body: &Body, block: BlockId) -> Vec<BlockId> {
    body.code.blocks[block.index()].terminator.0.successors()
}

/// Reverse postorder, by the walk that finds the loops.
fn forward_order(body: &Body) -> Vec<BlockId> {
    let (mut order, mut seen) = (vec![], FixedBitSet::with_capacity(body.code.blocks.len()));
    let mut stack = vec![(BlockId(0), successors(body, BlockId(0)).into_iter())];
    seen.insert(0);
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next() {
            Some(next) if !seen.put(next.index()) => stack.push((next, successors(body, next).into_iter())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// `None` unless every round gets there.
fn past_first_test(body: &Body, blocks: &Loop, is_header: impl Fn(BlockId) -> bool) -> Option<BlockId> {
    let mut block = blocks.header;
    loop {
        let (inside, outside): (Vec<_>, Vec<_>) =
            successors(body, block).into_iter().partition(|it| blocks.contains(*it));
        let [next] = inside[..] else { return None };
        if is_header(next) {
            return None;
        }
        if !outside.is_empty() {
            return Some(next);
        }
        block = next;
    }
}

fn rank(body: &Body, sorted: &[BlockId], positions: &[usize], cuts: &mut [Cut]) {
    let mut counts = vec![vec![]; positions.len()];
    for block in sorted {
        let mut own: Vec<u32> = std::mem::take(&mut counts[block.index()]);
        if let Some(at) = cuts.iter().position(|it| it.blocks.header == *block) {
            own.resize(cuts.iter().filter(|it| it.blocks.contains(*block)).count(), 0);
            own.last_mut().into_iter().for_each(|it| *it += 1);
            cuts[at].rank.clone_from(&own);
        }
        for next in
            successors(body, *block).into_iter().filter(|it| positions[it.index()] > positions[block.index()])
        {
            counts[next.index()] = own.clone().max(std::mem::take(&mut counts[next.index()]));
        }
    }
}

/// Whether a loop is likely to end within the width of a number or the length of a table.
fn looks_fixed(body: &Body, blocks: &Loop) -> bool {
    let code =
        || blocks.blocks().flat_map(|block| &body.code.blocks[block.index()].instructions).map(|(it, _)| it);
    let stepped = code().filter_map(|it| match *it {
        Instruction::Binary { to, op: BinaryOp::Add | BinaryOp::Sub, left, .. }
            if left == Operand::Register(to) =>
        {
            Some(left)
        }
        _ => None,
    });
    let mut counters: Vec<_> = stepped.collect();
    // One that is compared with a size is converted first.
    let header = body.code.blocks[blocks.header.index()].instructions.iter();
    counters.extend(Vec::from_iter(header.filter_map(|(it, _)| match it {
        Instruction::Convert { to, value, .. } if counters.contains(value) => Some(Operand::Register(*to)),
        _ => None,
    })));
    let counts = code().any(|it| match it {
        Instruction::Compare { left, right: Operand::Constant(_), .. } => counters.contains(left),
        _ => false,
    });
    let uses_memory = code()
        .any(|it| matches!(it, Instruction::Load { .. } | Instruction::Store { .. } | Instruction::Call(_)));
    let uses_bits = code().any(|it| {
        matches!(
            it,
            Instruction::Shift { .. } | Instruction::Binary { op: BinaryOp::And | BinaryOp::Div, .. }
        )
    });
    counts || (uses_bits && !uses_memory)
}

//! The loops of a control-flow graph, whether written with `while` or with `goto`.

use crate::{BlockId, Function};

/// The blocks that lie on a cycle through `header`.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The block that each iteration starts at.
    pub header: BlockId,
    /// From the block `first` to the last member, so that many loops in a row take little room.
    members: Vec<bool>,
    first: usize,
}

impl Loop {
    /// Whether a block is part of it, as its header is.
    pub fn contains(&self, block: BlockId) -> bool {
        self.members.get(block.index().wrapping_sub(self.first)) == Some(&true)
    }

    /// Its blocks, in order.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        (self.first..).zip(&self.members).filter(|(_, is_in)| **is_in).map(|(index, _)| BlockId::new(index))
    }

    fn new(header: usize, blocks: &[usize]) -> Self {
        let (first, last) =
            blocks.iter().fold((header, header), |(low, high), &at| (low.min(at), high.max(at)));
        let mut members = vec![false; last - first + 1];
        blocks.iter().for_each(|at| members[at - first] = true);
        Self { header: BlockId::new(header), members, first }
    }
}

impl Function {
    /// The blocks that may run just before each block.
    pub fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![vec![]; self.blocks.len()];
        for (from, block) in self.blocks.iter().enumerate() {
            for to in block.terminator.0.successors() {
                predecessors[to.index()].push(BlockId::new(from));
            }
        }
        predecessors
    }

    /// One loop for each block that a depth-first walk comes back to.
    pub fn loops(&self) -> Vec<Loop> {
        let count = self.blocks.len();
        // A block descends from another in the walk if it is entered within the other's interval.
        let (mut entered, mut left) = (vec![0; count], vec![usize::MAX; count]);
        let mut latches = vec![vec![]; count];
        let mut clock = 1;
        entered[0] = clock;
        let mut stack = vec![(0, self.blocks[0].terminator.0.successors().into_iter())];
        while let Some((block, successors)) = stack.last_mut() {
            let block = *block;
            match successors.next().map(BlockId::index) {
                Some(next) if entered[next] == 0 => {
                    clock += 1;
                    entered[next] = clock;
                    stack.push((next, self.blocks[next].terminator.0.successors().into_iter()));
                }
                Some(next) if left[next] == usize::MAX => latches[next].push(block),
                Some(_) => {}
                None => {
                    left[block] = clock;
                    stack.pop();
                }
            }
        }

        let predecessors = self.predecessors();
        let headers = latches.into_iter().enumerate().filter(|(_, latches)| !latches.is_empty());
        let mut last_header = vec![usize::MAX; count];
        headers
            .map(|(header, mut pending)| {
                let mut blocks = vec![header];
                last_header[header] = header;
                while let Some(block) = pending.pop() {
                    if last_header[block] != header
                        && (entered[header]..=left[header]).contains(&entered[block])
                    {
                        last_header[block] = header;
                        blocks.push(block);
                        pending.extend(predecessors[block].iter().map(|from| from.index()));
                    }
                }
                Loop::new(header, &blocks)
            })
            .collect()
    }
}

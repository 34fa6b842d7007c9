//! What one run has gone through: its edges, and the operands of its comparisons.

use rustc_hash::FxHashMap;

use super::Key;
use super::code::{Code, Kind, Relation};

/// How many of a comparison's runs are told of, from the last.
const LAST_FEW: u32 = 3;
const MOST_COMPARED: usize = 1 << 15;

/// A side of a branch, an arm of a `switch`, or the entry of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge(pub u32);

#[derive(Default)]
pub struct Coverage {
    /// By edge.
    pub counts: Vec<u32>,
    /// Those that were taken.
    pub edges: Vec<Edge>,
    pub steps: u64,
    /// Those that it had taken when it last came to an edge for the first time.
    pub useful_steps: u64,
    pub has_met_mark: bool,
    /// The caveat, if it has formed an address that C does not define. Only an engine with a layout notes that.
    pub stray: Option<&'static str>,
    /// The sum of the numbers that it stored. Where two versions' differ, their states have parted.
    pub stored: u64,
    /// How often it left the inner loop.
    pub(super) detours: u64,
    pub(super) is_tracing: bool,
    pub(super) compared: Vec<Compared>,
    /// The address just past what was last read of a sequence that is an input.
    pub(super) last_read: u64,
}

pub(super) struct Compared {
    at: u32,
    operands: Operands,
    last_read: u64,
}

enum Operands {
    Numbers([u64; 2], bool),
    Texts([Vec<u8>; 2]),
}

/// Two values that the code has held against each other.
pub struct Comparison {
    /// Tells it from other comparisons.
    pub place: u32,
    /// How many times it had run before.
    pub round: u32,
    /// Numbers have their least significant byte first, and are as long as their type.
    pub operands: [Vec<u8>; 2],
    pub is_text: bool,
    pub is_order: bool,
    /// The side that another result would take.
    pub other_side: Option<Edge>,
    /// How far a sequence had been read.
    pub cursor: Option<(Key, usize)>,
}

impl Edge {
    #[inline(always)]
    pub(super) fn of(op: usize, holds: bool) -> Self {
        Self(op as u32 * 2 + u32::from(holds))
    }

    /// The other side of the same branch.
    #[inline]
    pub fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Coverage {
    pub(super) fn reset(&mut self) {
        self.edges.drain(..).for_each(|edge| self.counts[edge.index()] = 0);
        self.compared.clear();
        self.useful_steps = 0;
        (self.steps, self.has_met_mark, self.stored, self.detours, self.last_read) = Default::default();
    }

    /// Gives the edges so far with their counts, and starts anew.
    pub(super) fn set_aside(&mut self) -> impl Iterator<Item = (Edge, u32)> {
        self.edges.drain(..).map(|edge| (edge, std::mem::take(&mut self.counts[edge.index()])))
    }

    #[inline(always)]
    pub(super) fn take(&mut self, edge: Edge, steps: u64) {
        let count = &mut self.counts[edge.index()];
        *count += 1;
        if *count == 1 {
            self.edges.push(edge);
            self.useful_steps = steps;
        }
    }

    pub(super) fn note_numbers(&mut self, at: usize, operands: [u64; 2], holds: bool) {
        self.note(at as u32, Operands::Numbers(operands, holds));
    }

    pub(super) fn note_texts(&mut self, at: u32, operands: [Vec<u8>; 2]) {
        self.note(at, Operands::Texts(operands));
    }

    fn note(&mut self, at: u32, operands: Operands) {
        if self.compared.len() < MOST_COMPARED {
            self.compared.push(Compared { at, operands, last_read: self.last_read });
        }
    }

    /// The last come first.
    pub(super) fn comparisons(
        &self,
        code: &Code,
        place_of: impl Fn(u64) -> Option<(Key, usize)>,
    ) -> Vec<Comparison> {
        let mut rounds = FxHashMap::<u32, (u32, u32)>::default();
        self.compared.iter().for_each(|it| rounds.entry(it.at).or_default().0 += 1);
        let mut found = vec![];
        for Compared { at, operands, last_read } in self.compared.iter().rev() {
            let (round, told) = rounds.entry(*at).or_default();
            (*round, *told) = (*round - 1, *told + 1);
            if *told > LAST_FEW && *round > 0 {
                continue;
            }
            let op = code.ops[*at as usize];
            let is_order = !matches!(
                op.kind,
                Kind::IfEqual
                    | Kind::IfUnequal
                    | Kind::Switch
                    | Kind::Compare(Relation::Equal | Relation::Unequal)
            );
            let mut add = |operands, is_text, other_side| {
                found.push(Comparison {
                    place: *at,
                    round: *round,
                    operands,
                    is_text,
                    is_order: is_order && !is_text,
                    other_side,
                    cursor: place_of(*last_read),
                });
            };
            let bytes =
                |number: u64| number.to_le_bytes()[..usize::from(64 - op.unused_bits).div_ceil(8)].to_vec();
            match (operands, op.kind) {
                (Operands::Texts(texts), _) => add(texts.clone(), true, None),
                (Operands::Numbers([value, _], _), Kind::Switch) => {
                    for (first, _, target) in &code.switches[op.data[0] as usize].ranges {
                        add([*value, *first].map(bytes), false, Some(Edge::of(*target as usize, true)));
                    }
                }
                (Operands::Numbers(numbers, _), Kind::Compare(_) | Kind::CheckIndex) => {
                    add(numbers.map(bytes), false, None)
                }
                (Operands::Numbers(numbers, holds), _) => {
                    add(numbers.map(bytes), false, Some(Edge::of(*at as usize, !holds)))
                }
            }
        }
        found
    }
}

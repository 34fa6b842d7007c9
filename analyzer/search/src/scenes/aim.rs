//! Which scenes come nearest to some marked blocks, and so are worth more of a search.

use std::cmp::Reverse;

use fastrand::Rng;
use pathlens_exec::concrete::Engine;
use pathlens_flow::users;
use pathlens_ir::{BlockId, Program, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

/// An edit may lie deep in one call to a codec, which is longer than most that are worth a search.
pub const MOST_AIMED_STEPS: u64 = 1 << 20;
/// So many scenes are drawn for a turn.
const RIVALS: usize = 4;

pub(super) struct Aim {
    /// The functions that lead to a mark, numbered from the nearest.
    ranks: FxHashMap<SymbolRef, usize>,
    /// One for each scene of the corpus.
    tries: Vec<Try>,
}

struct Try {
    /// 0 if it comes to a mark.
    distance: usize,
    /// How many sides it takes in the functions that lead to one.
    sides: usize,
    work: u64,
    turns: u64,
}

impl Aim {
    /// `None` if nothing is marked.
    pub(super) fn at(program: &Program, marked: &FxHashSet<(SymbolRef, BlockId)>) -> Option<Self> {
        let mut own = Vec::from_iter(marked.iter().map(|it| it.0));
        own.sort_unstable();
        own.dedup();
        own.first()?;
        let ranks = [&own[..], &users(program, &own)].concat().into_iter().zip(1..).collect();
        Some(Self { ranks, tries: vec![] })
    }

    /// For the scene that the engine has just played.
    pub(super) fn add(&mut self, engine: &Engine, work: u64) {
        self.tries.push(Try { work, ..self.measure(engine) });
    }

    /// Whether the scene that the engine has just played gets about as far as one of the corpus.
    pub(super) fn is_as_near(&self, engine: &Engine, other: usize) -> bool {
        let (own, other) = (self.measure(engine), &self.tries[other]);
        own.distance <= other.distance && own.sides >= other.sides - other.sides / 8
    }

    fn measure(&self, engine: &Engine) -> Try {
        let rank = |edge| self.ranks.get(&engine.side(edge)?.0).copied();
        let ranks = Vec::from_iter(engine.coverage.edges.iter().copied().filter_map(rank));
        let distance = if engine.coverage.has_met_mark { Some(0) } else { ranks.iter().copied().min() };
        Try { distance: distance.unwrap_or(usize::MAX), sides: ranks.len(), work: 0, turns: 0 }
    }

    /// A near one that has had little work.
    pub(super) fn choose(&mut self, random: &mut Rng) -> Option<usize> {
        let nearest = self.tries.iter().map(|it| it.distance).min()?;
        let limit = if random.u32(..4) > 0 { nearest } else { usize::MAX };
        let near = Vec::from_iter((0..self.tries.len()).filter(|at| self.tries[*at].distance <= limit));
        let rivals = std::iter::repeat_with(|| near[random.usize(..near.len())]).take(RIVALS);
        let chosen = rivals.min_by_key(|at| self.tries[*at].work * (self.tries[*at].turns + 1))?;
        self.tries[chosen].turns += 1;
        Some(chosen)
    }

    /// The most promising first.
    pub(super) fn ranked(&self) -> Vec<usize> {
        let mut all = Vec::from_iter(0..self.tries.len());
        all.sort_by_key(|at| {
            (self.tries[*at].distance, Reverse(self.tries[*at].sides), self.tries[*at].work)
        });
        all
    }
}

//! The decisions and blocks that lead to a place.

use std::sync::{Arc, OnceLock};

use pathlens_ir::{BlockId, Name};
use serde::{Deserialize, Serialize};

use super::Mark;
use super::pruned::Pruned;
use super::trail::{Event, Trails, mix};
use crate::Decision;

const USUAL_LENGTH: usize = 64;

/// One way from the function's entry. The default one has yet to start.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Course {
    #[serde(with = "super::once")]
    trees: Arc<Trees>,
    decisions: Mark,
    blocks: Mark,
    #[serde(skip)]
    hash: OnceLock<u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Trees {
    decisions: Pruned<Arc<Decision>>,
    blocks: Pruned<Block>,
}

/// With its function's key.
#[derive(Serialize, Deserialize)]
struct Block(#[serde(with = "super::once::handle")] Name, BlockId);

impl Course {
    /// One for each of the trails. They share all that the trails do.
    pub fn of(trails: &Trails, ends: &[Mark]) -> Vec<Self> {
        let (decisions, last_decisions) = Pruned::of(&trails.tree, ends, |_, event| match *event {
            Event::Decision(id) => Some(id),
            _ => None,
        });
        let (blocks, last_blocks) = Pruned::of(&trails.tree, ends, |_, event| match *event {
            Event::Block(context, block) => Some((trails.function_number(context), block)),
            _ => None,
        });
        let trees = Arc::new(Trees {
            decisions: decisions.map(|id| trails.decision(id).clone()),
            blocks: blocks.map(|(function, block)| Block(trails.functions[function as usize].clone(), block)),
        });
        let course =
            |(decisions, blocks)| Self { trees: trees.clone(), decisions, blocks, hash: OnceLock::new() };
        last_decisions.into_iter().zip(last_blocks).map(course).collect()
    }

    /// The decisions, from the last.
    pub fn backward(&self) -> impl Iterator<Item = &Decision> {
        self.trees.decisions.back_from(self.decisions).map(Arc::as_ref)
    }

    /// In the order that they are made.
    pub fn decisions(&self) -> Vec<&Decision> {
        let mut decisions = Vec::with_capacity(USUAL_LENGTH);
        decisions.extend(self.backward());
        decisions.reverse();
        decisions
    }

    /// A hash of the decisions. It is the same in every run.
    pub fn hash(&self) -> u64 {
        *self.hash.get_or_init(|| self.decisions().iter().fold(0, |hash, decision| mix(hash, decision.hash)))
    }

    /// The blocks that it runs, with their function's key. The last come first, and one in a loop may come twice.
    pub fn blocks(&self) -> impl Iterator<Item = (&Name, BlockId)> {
        self.trees.blocks.back_from(self.blocks).map(|Block(function, block)| (function, *block))
    }
}

impl std::fmt::Debug for Course {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.decisions().iter().map(|it| (it.site, &it.way))).finish()
    }
}

//! Where a proof stopped, and why.

use pathlens_change::{Location, Side};
use pathlens_ir::{Name, NodeKind};
use serde::{Deserialize, Serialize};

use super::invariant::Variable;
use super::{Node, Product};
use crate::logic::{Op, Sort, Truth};

const MOST_NAMES: usize = 3;

/// What kept the prover from showing two versions the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obstacle {
    /// What could not be shown.
    pub snag: Snag,
    /// The loop that it is about, in the version that has it.
    pub at: Option<(Side, Location)>,
}

/// What could not be shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Snag {
    /// These variables of the old and of the new version were not related to any of the other. `None` is memory.
    Unrelated([Vec<Option<Name>>; 2]),
    /// That the loops go round equally often.
    OutOfStep,
    /// That this part of the outcome is the same.
    Outcome(Name),
    /// That this code of the new version has no new fault.
    Fault(String),
    /// That a loop ends, which only one version is still in.
    Endless,
    /// The code has something that the prover does not follow.
    NotFollowed,
    /// The same offsets are other members.
    Layout,
    /// The effort ran out.
    Effort,
}

impl Product<'_, '_> {
    pub(super) fn obstacle(&self, snag: Snag, node: Option<Node>) -> Obstacle {
        let locate = |side: Side| {
            let rank = &self.cut(node?, self.lagging(node?).unwrap_or(1))?.rank;
            let alike = || self.versions[side as usize].nest.cuts.iter().find(|it| it.rank == *rank);
            let cut = self.cut(node?, side as usize).filter(|it| it.rank == *rank).or_else(alike)?;
            let (site, program) = (cut.site, self.versions[side as usize].body.program);
            let source = &program.function(site.function)?.source;
            let own = source.node_of(site.origin);
            let mut around = std::iter::successors(Some(own), |it| source.node(*it).parent);
            let node = around.find(|it| source.node(*it).kind == NodeKind::Loop).unwrap_or(own);
            Some((side, Location { function: program.key(site.function).clone(), node }))
        };
        Obstacle { snag, at: locate(Side::New).or_else(|| locate(Side::Old)) }
    }

    /// Blames the first loop that leaves values in a failed goal unrelated, if there is one.
    pub(super) fn explain(&self, from: Node, goals: &[Truth], snag: Snag) -> Obstacle {
        let wanted = self.logic.cone(self.logic.atoms(goals.iter().copied()).into_iter().map(|it| it.term()));
        for node in self.findings.nodes.iter().filter(|it| self.is_in_step(**it)) {
            let Some(invariant) = self.findings.invariants.get(node) else { continue };
            let names = [0, 1].map(|side| {
                let all = || invariant.variables.iter().zip(&invariant.values);
                let theirs = self
                    .logic
                    .cone(all().filter(|(it, _)| it.side == Some(1 - side)).map(|(_, value)| *value));
                let alone = all().map(|(it, _)| it).filter(|it| {
                    it.side == Some(side) && wanted.contains(&it.symbol) && !theirs.contains(&it.symbol)
                });
                let body = self.versions[side].body;
                let name = |it: &Variable| match self.logic.application(it.symbol) {
                    Some((Op::Variable { sort: Sort::Memory, .. }, _)) if it.index == body.memory() => {
                        Some(None)
                    }
                    _ => body.name(it.index).cloned().map(Some),
                };
                alone.filter_map(name).take(MOST_NAMES).collect::<Vec<_>>()
            });
            if names.iter().any(|it| !it.is_empty()) {
                return self.obstacle(Snag::Unrelated(names), Some(*node));
            }
        }
        self.obstacle(if self.is_in_step(from) { snag } else { Snag::OutOfStep }, Some(from))
    }
}

//! The same search for invariants on one version, to show that its assertions never fail.

use pathlens_ir::BlockId;

use super::{Edge, Node, Obstacle, Pair, Product, Snag};
use crate::decide::Goal;
use crate::run::{Place, State};

impl Product<'_, '_> {
    /// The blocks of the old version's failed assertions that it cannot rule out. The new version stands still.
    pub(crate) fn open_claims(&mut self, states: [State; 2]) -> Result<Vec<BlockId>, Obstacle> {
        let entry = Pair {
            node: [Place::Entry, Place::Undefined],
            states,
            has_wrapped: self.logic.number(0),
            facts: vec![],
        };
        while !self.pass(entry.clone())? {}
        let mut open = vec![];
        for Pair { node, states, facts, .. } in std::mem::take(&mut self.findings.failures) {
            let goal = Goal { holds: self.logic.not(states[0].guard), is_vital: true };
            if !self.proves(&facts, goal)
                && let Place::Failed(block) = node[0]
            {
                open.push(block);
            }
        }
        Ok(open)
    }

    pub(super) fn arrive_alone(
        &mut self,
        from: Node,
        to: Pair,
        edges: &mut Vec<Edge>,
    ) -> Result<(), Obstacle> {
        match to.node[0] {
            Place::Loop(_) => edges.push(Edge { from, to }),
            Place::Failed(_) => self.findings.failures.push(to),
            Place::Unknown(_) => return Err(self.obstacle(Snag::NotFollowed, None)),
            _ => {}
        }
        Ok(())
    }
}

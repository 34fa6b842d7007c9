//! The ways out of a node: each pair of exits that one input can take.

use pathlens_change::Side;
use rustc_hash::FxHashMap;

use super::duties::Claim;
use super::{Depth, Edge, Node, Obstacle, Pair, Product, Snag};
use crate::body::Cut;
use crate::decide::Goal;
use crate::logic::Truth;
use crate::run::{Check, Danger, Place, Segment, State};

/// How many rounds a version gets to catch up, as after setting a flag, before it goes on alone.
const MOST_EXTRA_ROUNDS: u32 = 2;

/// A part of an edge.
#[derive(Clone)]
struct Stretch {
    from: Node,
    pair: Pair,
    /// The old version's checks so far, and those of the new that have no twin among them.
    assumed: Vec<Check>,
    owed: Vec<Check>,
    extra_rounds: u32,
    is_peeled: bool,
}

impl Product<'_, '_> {
    /// The edges that lead to loops. Those that end the function only leave duties.
    pub(super) fn edges(&mut self, pair: Pair) -> Result<Vec<Edge>, Obstacle> {
        let (from, mut edges) = (pair.node, vec![]);
        let movers = self.lagging(from).map_or(vec![0, 1], |side| vec![side]);
        let extra_rounds = if movers.len() == 1 { MOST_EXTRA_ROUNDS } else { 0 };
        self.advance(
            Stretch { from, pair, assumed: vec![], owed: vec![], extra_rounds, is_peeled: false },
            &movers,
            &mut edges,
        )?;
        Ok(edges)
    }

    pub(super) fn run(&mut self, side: usize, place: Place, state: State) -> Result<Segment, Obstacle> {
        let Some(start) = self.versions[side].block(place) else {
            return Ok(Segment { exits: vec![(place, state)], checks: vec![] });
        };
        self.versions[side]
            .run(self.logic, self.symbols, start, state, self.limit)
            .ok_or_else(|| self.obstacle(Snag::Effort, None))
    }

    fn advance(
        &mut self,
        mut stretch: Stretch,
        movers: &[usize],
        edges: &mut Vec<Edge>,
    ) -> Result<(), Obstacle> {
        let mut exits = [0, 1].map(|side| vec![(stretch.pair.node[side], stretch.pair.states[side].clone())]);
        for &side in movers {
            let mut segment = self.run(side, stretch.pair.node[side], stretch.pair.states[side].clone())?;
            if movers == [1] && stretch.extra_rounds > 0 {
                segment
                    .checks
                    .iter_mut()
                    .filter(|it| it.danger == Danger::Access)
                    .for_each(|it| it.danger = Danger::FurtherAccess);
            }
            [&mut stretch.assumed, &mut stretch.owed][side].extend(segment.checks);
            exits[side] = segment.exits;
        }
        for check in stretch.assumed.iter().filter(|_| self.depth > Depth::Terms) {
            self.findings.accessed.extend(self.logic.accessed(check.holds));
        }
        self.drop_twins(&mut stretch.owed, &stretch.assumed);
        for (old, before) in &exits[0] {
            for (new, after) in &exits[1] {
                let guard = self.logic.and(before.guard, after.guard);
                if guard != Truth::FALSE {
                    let states = [before, after].map(|it| State { guard, values: it.values.clone() });
                    let pair = Pair {
                        node: [*old, *new],
                        states,
                        has_wrapped: stretch.pair.has_wrapped,
                        facts: stretch.pair.facts.clone(),
                    };
                    let (assumed, owed) = (stretch.assumed.clone(), stretch.owed.clone());
                    self.arrive(
                        Stretch { pair, assumed, owed, ..stretch },
                        before.guard == after.guard,
                        edges,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// An old check that is made whenever a new one is, of the same thing, has shown that it holds.
    fn drop_twins(&mut self, owed: &mut Vec<Check>, assumed: &[Check]) {
        let mut made = FxHashMap::<_, Vec<_>>::default();
        assumed.iter().for_each(|it| made.entry(it.holds).or_default().push(it));
        owed.retain(|check| {
            let (mut covered, world) = (check.holds, self.logic.restrict(check.world, check.guard));
            for twin in made.get(&check.holds).into_iter().flatten() {
                if twin.guard == check.guard && twin.world == check.world {
                    return false;
                }
                if self.logic.is_no_later(twin.world, world, check.guard) {
                    covered = self.logic.or(covered, twin.guard);
                }
            }
            self.logic.implies(check.guard, covered) != Truth::TRUE
        });
    }

    fn arrive(
        &mut self,
        mut stretch: Stretch,
        is_likely: bool,
        edges: &mut Vec<Edge>,
    ) -> Result<(), Obstacle> {
        let (from, node, guard) = (stretch.from, stretch.pair.node, stretch.pair.states[0].guard);
        let worlds = [0, 1].map(|side| self.world(&stretch.pair, side));
        let is_alive = self.logic.is_alive(worlds[0]);
        let mut facts = self.context(&stretch);
        if from[1] == Place::Undefined {
            facts.push(is_alive);
            return self.arrive_alone(from, Pair { facts, ..stretch.pair }, edges);
        }
        let ends_alike =
            matches!(node, [Place::Returned, Place::Returned] | [Place::Failed(_), Place::Failed(_)]);
        let is_paired = ends_alike || (self.is_in_step(node) && matches!(node[0], Place::Loop(_)));
        let is_possible = node[0] != Place::Undefined
            && ((is_paired && is_likely) || !self.is_absurd(&facts, guard, is_alive));
        let mover = self.lagging(node).filter(|_| stretch.extra_rounds < MOST_EXTRA_ROUNDS);
        let peeled = self
            .peeled
            .map(|it| usize::from(it == Side::New))
            .filter(|_| !stretch.is_peeled && self.enters(from, node));
        if let Some(side) =
            mover.or(peeled).filter(|_| is_possible && !node.iter().any(|it| matches!(it, Place::Unknown(_))))
        {
            self.findings.has_lagged = true;
            let extra_rounds = stretch.extra_rounds + u32::from(mover.is_some());
            return self.advance(
                Stretch { extra_rounds, is_peeled: stretch.is_peeled || mover.is_none(), ..stretch },
                &[side],
                edges,
            );
        }
        stretch.owed.retain(|it| self.logic.and(it.guard, guard) != Truth::FALSE);
        if is_possible && !stretch.owed.is_empty() {
            // What the old version checks first in its next round, it has as good as checked.
            let ahead = self.run(0, node[0], stretch.pair.states[0].clone())?.checks;
            stretch.owed.iter_mut().for_each(|it| it.guard = self.logic.and(it.guard, guard));
            self.drop_twins(&mut stretch.owed, &[&stretch.assumed[..], &ahead].concat());
            facts.extend(self.assumptions(&ahead, guard));
        }
        for check in std::mem::take(&mut stretch.owed) {
            let is_made = self.logic.is_alive(check.world);
            let is_made = self.logic.and(is_made, check.guard);
            let holds = self.logic.implies(is_made, check.holds);
            if check.danger == Danger::Wraps && self.depth > Depth::Terms {
                let one = self.logic.number(1);
                stretch.pair.has_wrapped = self.logic.select(holds, stretch.pair.has_wrapped, one);
                self.findings.wrapping.get_or_insert(check.site);
            } else {
                self.owe(from, &facts, holds, Claim::Safe(check))?;
            }
        }
        if worlds[0] != worlds[1] && (is_possible || is_alive != Truth::TRUE) {
            let [old, new] = worlds.map(|it| self.logic.stopped(it));
            let stop_alike = self.logic.equal(old, new);
            self.owe(from, &facts, stop_alike, Claim::Events)?;
        }
        if !is_possible {
            return Ok(());
        }
        facts.extend(Some(is_alive).filter(|_| self.depth > Depth::Terms));
        let pair = Pair { facts, ..stretch.pair };
        let is_solo = !self.is_in_step(node) && self.depth > Depth::Terms;
        match node {
            _ if node.iter().any(|it| matches!(it, Place::Unknown(_))) => {
                Err(self.obstacle(Snag::NotFollowed, Some(from)))
            }
            _ if ends_alike => self.owe_outcome(from, &pair),
            _ if is_paired || is_solo => {
                self.owe_at_loop(from, &pair)?;
                edges.push(Edge { from, to: pair });
                Ok(())
            }
            _ if self.is_in_step(node) => {
                Err(self.explain(from, &[guard], Snag::Outcome("how it ends".into())))
            }
            _ => Err(self.explain(from, &[guard], Snag::OutOfStep)),
        }
    }

    /// What is known on a stretch, whether or not its calls return.
    fn context(&mut self, stretch: &Stretch) -> Vec<Truth> {
        let guard = stretch.pair.states[0].guard;
        let mut facts = [stretch.pair.facts.clone(), self.assumptions(&stretch.assumed, guard)].concat();
        facts.extend(Some(guard).filter(|_| self.depth > Depth::Terms));
        facts
    }

    fn assumptions(&mut self, checks: &[Check], guard: Truth) -> Vec<Truth> {
        let mut facts = vec![];
        for check in checks.iter().filter(|_| self.depth > Depth::Terms) {
            let when =
                if self.logic.implies(guard, check.guard) == Truth::TRUE { Truth::TRUE } else { check.guard };
            let is_alive = self.logic.is_alive(check.world);
            let is_made = self.logic.and(when, is_alive);
            let fact = self.logic.implies(is_made, check.holds);
            if self.logic.and(guard, when) != Truth::FALSE && !facts.contains(&fact) {
                facts.push(fact);
            }
        }
        facts
    }

    fn is_absurd(&mut self, facts: &[Truth], guard: Truth, is_alive: Truth) -> bool {
        let goal = Goal { holds: self.logic.not(guard), is_vital: true };
        self.depth > Depth::Terms && self.proves(&[facts, &[is_alive]].concat(), goal)
    }

    /// Whether both come to a loop from outside it.
    fn enters(&self, from: Node, to: Node) -> bool {
        let is_outside = |cut: &Cut| self.cut(from, 0).is_none_or(|it| !it.rank.starts_with(&cut.rank));
        self.is_in_step(to) && self.cut(to, 0).is_some_and(is_outside)
    }
}

//! Runs two versions in step, from one pair of loops to the next, and finds what holds at each pair.
//!
//! A pass takes every guess that is not yet refuted to hold, and checks it on each way into its node. A pass that
//! refutes none has shown them all by induction. What the outcomes and the faults ask is then proved from them.

mod claims;
mod duties;
mod edges;
mod guesses;
mod invariant;
mod obstacle;

use std::collections::BTreeMap;

use pathlens_change::Side;
use rustc_hash::{FxHashMap, FxHashSet};

use self::duties::Duty;
use self::invariant::{Invariant, Key};
pub use self::obstacle::{Obstacle, Snag};
use crate::body::{Cut, Site};
use crate::decide::{Decider, Goal};
use crate::logic::{Logic, Term, Truth};
use crate::run::{Place, Runnable, State, Symbols};

/// How much is guessed of loops, and whether a solver is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// Values are equal only if they are one term.
    Terms,
    Equalities,
    Relations,
}

/// Where each version stands.
type Node = [Place; 2];

/// Both versions at a node, with what is known there.
#[derive(Clone)]
struct Pair {
    node: Node,
    states: [State; 2],
    /// 1 once the new version has compared an address that wrapped around.
    has_wrapped: Term,
    facts: Vec<Truth>,
}

/// One way from a node to another.
struct Edge {
    from: Node,
    to: Pair,
}

pub(crate) struct Product<'p, 'a> {
    pub(crate) logic: &'p mut Logic<'a>,
    pub(crate) decider: &'p mut Decider,
    pub(crate) symbols: &'p Symbols<'a>,
    pub(crate) versions: [Runnable<'a>; 2],
    pub(crate) depth: Depth,
    /// The version that goes round once alone when they enter a loop.
    pub(crate) peeled: Option<Side>,
    /// On the logic's work.
    pub(crate) limit: u64,
    pub(crate) findings: Findings,
}

#[derive(Default)]
pub(crate) struct Findings {
    /// A node's number is its position.
    nodes: Vec<Node>,
    refuted: FxHashSet<(u32, Key)>,
    /// Whether one version ever had to catch up with the other.
    pub(crate) has_lagged: bool,
    /// The rest is of the last pass.
    invariants: FxHashMap<Node, Invariant>,
    duties: Vec<Duty>,
    /// The edges on which one version goes round a loop while the other waits.
    solos: Vec<Edge>,
    /// For one version alone, the ways to its failed assertions.
    failures: Vec<Pair>,
    /// The addresses that the old version uses.
    accessed: FxHashSet<Term>,
    /// The first comparison in the new version of an address that may have wrapped around.
    wrapping: Option<Site>,
}

impl Product<'_, '_> {
    /// Shows that the new version does what the old did, wherever that was well defined.
    pub(crate) fn prove(&mut self, states: [State; 2]) -> Result<(), Obstacle> {
        let entry =
            Pair { node: [Place::Entry; 2], states, has_wrapped: self.logic.number(0), facts: vec![] };
        while !self.pass(entry.clone())? {}
        self.discharge()?;
        self.show_that_solos_end()
    }

    /// Whether every guess stood.
    fn pass(&mut self, entry: Pair) -> Result<bool, Obstacle> {
        let Findings { nodes, refuted, has_lagged, .. } = std::mem::take(&mut self.findings);
        self.findings = Findings { nodes, refuted, has_lagged, ..Findings::default() };
        let (mut waiting, mut pair, mut is_stable) = (BTreeMap::<_, Vec<Pair>>::new(), entry, true);
        loop {
            for edge in self.edges(pair)? {
                if !self.findings.invariants.contains_key(&edge.to.node) {
                    waiting
                        .entry((self.order(edge.to.node), edge.to.node))
                        .or_default()
                        .push(edge.to.clone());
                } else if !self.keeps_invariant(&edge.to) {
                    is_stable = false;
                }
                if !self.is_in_step(edge.from) && !self.is_in_step(edge.to.node) {
                    self.findings.solos.push(edge);
                }
            }
            if self.logic.work > self.limit || self.logic.is_overwhelmed() {
                return Err(self.obstacle(Snag::Effort, None));
            }
            // With a solver, what follows a wrong guess is too dear to run.
            match waiting.pop_first().filter(|_| is_stable || self.depth == Depth::Terms) {
                Some((_, arrivals)) => pair = self.generalize(&arrivals),
                None => return Ok(is_stable),
            }
        }
    }

    fn proves(&mut self, facts: &[Truth], goal: Goal) -> bool {
        self.decider.prove(self.logic, facts, &[goal], self.limit)[0]
    }

    fn order(&self, node: Node) -> [usize; 2] {
        [0, 1].map(|side| {
            self.versions[side]
                .block(node[side])
                .map_or(usize::MAX, |it| self.versions[side].nest.position(it))
        })
    }

    fn is_in_step(&self, node: Node) -> bool {
        self.lagging(node).is_none()
    }

    /// The version that must leave a loop before the two can meet again.
    fn lagging(&self, node: Node) -> Option<usize> {
        let ranks = [0, 1].map(|side| {
            self.cut(node, side).map(|it| [&it.rank[..], &[u32::MAX]].concat()).unwrap_or(vec![u32::MAX])
        });
        (ranks[0] != ranks[1]).then(|| usize::from(ranks[1] < ranks[0]))
    }

    fn cut(&self, node: Node, side: usize) -> Option<&Cut> {
        if let Place::Loop(cut) = node[side] { Some(&self.versions[side].nest.cuts[cut]) } else { None }
    }

    fn world(&mut self, pair: &Pair, side: usize) -> Term {
        self.logic.restrict(pair.states[side].values[self.versions[side].body.world()], pair.states[0].guard)
    }

    /// What says that two values are equal, wherever a guard holds.
    fn agree(&mut self, guard: Truth, one: Term, other: Term) -> Truth {
        if one == other {
            return Truth::TRUE;
        }
        let [one, other] = [one, other].map(|it| self.logic.restrict(it, guard));
        let are_equal = self.logic.equal(one, other);
        if self.logic.implies(guard, are_equal) == Truth::TRUE { Truth::TRUE } else { are_equal }
    }
}

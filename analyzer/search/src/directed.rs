//! Directed search: one path for each feasible sequence of the nodes that an edit affects.
//!
//! At a branch that cannot bear on those nodes, the side in hand goes on and the other is set aside. It is
//! taken up after all if its condition shares an input with one that does bear on them, or if an input was
//! lost on the side that went on. Pruning without that loses sequences.

use std::collections::VecDeque;
use std::rc::Rc;

use pathlens_ir::{BlockId, Function};
use pathlens_solver::{Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::machine::{Halt, Machine};
use crate::queue::Turn;
use crate::state::{Frame, State};
use crate::trail::{ContextId, mix};
use crate::value::Bits;
use crate::{Context, CutReason};

/// What an edit affects, by calling context.
pub trait Impact {
    /// The bearing of each node of the context's function.
    fn in_context(&self, context: &Context) -> Rc<[Bearing]>;
}

/// How a node stands to an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bearing {
    /// It has no bearing on the affected nodes.
    Unrelated,
    /// It is not affected, but has a say in which affected nodes run.
    Relevant,
    /// The edit changed it, or it and the edit depend on each other.
    Affected,
}

/// Which side of a branch is explored first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// The true side.
    #[default]
    Default,
    /// Either, by a fixed random sequence.
    Random,
    /// The one nearer to an affected node that has not run yet.
    Greedy,
}

/// What steers a directed search.
#[derive(Clone, Copy)]
pub struct Direction<'a> {
    /// Tells which nodes count.
    pub impact: &'a dyn Impact,
    /// Decides which of the paths with one sequence is found.
    pub order: Order,
}

/// One state's part in a directed search.
#[derive(Clone, Copy, Default)]
pub(crate) struct Course {
    /// A hash of the affected nodes so far.
    sequence: u64,
    last: u64,
    /// A variable of the last branch at which a side was set aside.
    parted_on: Option<Var>,
}

pub(crate) struct Director<'p> {
    direction: Direction<'p>,
    random: fastrand::Rng,
    contexts: FxHashMap<ContextId, Facts>,
    stack: Vec<State<'p>>,
    /// Each with whether a relevant node may still run after it.
    aside: Vec<(State<'p>, bool)>,
    sequences: FxHashSet<u64>,
    /// Joins the variables that occur together, each to its parent.
    groups: FxHashMap<Var, Var>,
    relevant: FxHashSet<Var>,
    /// Those that unrelated code has restricted after a side was set aside.
    restricted: FxHashSet<Var>,
    has_lost_a_state: bool,
}

struct Facts {
    nodes: Rc<[Bearing]>,
    /// The highest bearing in each block.
    blocks: Vec<Bearing>,
}

impl<'p> Director<'p> {
    pub(crate) fn new(direction: Direction<'p>) -> Self {
        let (contexts, stack, aside, sequences, groups, relevant, restricted) = Default::default();
        let random = fastrand::Rng::with_seed(0);
        Self {
            direction,
            random,
            contexts,
            stack,
            aside,
            sequences,
            groups,
            relevant,
            restricted,
            has_lost_a_state: false,
        }
    }

    pub(crate) fn next(&mut self) -> Option<State<'p>> {
        self.stack.pop()
    }

    /// Takes up the sides that may lead to another sequence after all.
    pub(crate) fn revive(&mut self) -> Option<State<'p>> {
        let relevant: FxHashSet<_> = self.relevant.iter().map(|var| self.group(*var)).collect();
        let is_unsafe =
            self.has_lost_a_state || self.restricted.iter().any(|var| relevant.contains(&self.group(*var)));
        for (state, leads_on) in std::mem::take(&mut self.aside) {
            let shares_input = state.course.parted_on.is_none_or(|var| relevant.contains(&self.group(var)));
            if is_unsafe || (leads_on && shares_input) {
                self.stack.push(state);
            } else {
                self.aside.push((state, leads_on));
            }
        }
        self.stack.pop()
    }

    /// Gives up the states that wait, and forgets the sequences.
    pub(crate) fn drain(&mut self) -> Vec<State<'p>> {
        self.sequences.clear();
        self.stack.drain(..).chain(self.aside.drain(..).map(|(state, _)| state)).collect()
    }

    /// Whether a path has ended with this state's sequence before.
    pub(crate) fn is_repeat(&mut self, state: &State) -> bool {
        !self.sequences.insert(state.course.sequence)
    }

    fn group(&self, mut var: Var) -> Var {
        while let Some(parent) = self.groups.get(&var) {
            var = *parent;
        }
        var
    }

    fn bearing(&self, frame: &Frame) -> Bearing {
        let node = frame.function.source.node_of(frame.origin());
        self.contexts.get(&frame.context).map_or(Bearing::Relevant, |facts| facts.nodes[node.index()])
    }

    /// How many blocks lie between this one and the nearest that is wanted.
    fn distance(
        &self,
        frame: &Frame,
        from: BlockId,
        is_wanted: impl Fn(BlockId, Bearing) -> bool,
    ) -> Option<u32> {
        let facts = self.contexts.get(&frame.context)?;
        let (mut pending, mut seen) = (VecDeque::from([(from, 0)]), FxHashSet::from_iter([from]));
        while let Some((block, distance)) = pending.pop_front() {
            if is_wanted(block, facts.blocks[block.index()]) {
                return Some(distance);
            }
            let successors = frame.function.blocks[block.index()].terminator.0.successors();
            pending.extend(successors.into_iter().filter(|to| seen.insert(*to)).map(|to| (to, distance + 1)));
        }
        None
    }
}

impl Course {
    /// A node's code may span several blocks.
    fn add(&mut self, step: u64) {
        if std::mem::replace(&mut self.last, step) != step {
            self.sequence = mix(self.sequence, step);
        }
    }
}

impl Facts {
    fn new(function: &Function, nodes: Rc<[Bearing]>) -> Self {
        let highest = |block: &pathlens_ir::Block| {
            block.origins().map(|origin| nodes[function.source.node_of(origin).index()]).max()
        };
        Self { blocks: function.blocks.iter().filter_map(highest).collect(), nodes }
    }
}

impl<'p> Machine<'p> {
    pub(crate) fn note_arrival(&mut self, state: &mut State<'p>) {
        let (Some(director), frame) = (&mut self.director, &state.frame) else { return };
        let context = self.trails.context(frame.context);
        let facts = (director.contexts.entry(frame.context))
            .or_insert_with(|| Facts::new(frame.function, director.direction.impact.in_context(context)));
        let nodes =
            frame.function.blocks[frame.block.index()].origins().map(|at| frame.function.source.node_of(at));
        for node in nodes.filter(|node| facts.nodes[node.index()] == Bearing::Affected) {
            state.course.add(mix(context.hash, node.0.into()));
        }
    }

    pub(crate) fn note_decision(&mut self, state: &mut State<'p>, id: u32) {
        if self.director.as_ref().is_some_and(|director| director.bearing(&state.frame) == Bearing::Affected)
        {
            state.course.add(self.trails.decision(id).hash);
        }
    }

    /// Notes a term that the state is about to decide on.
    pub(crate) fn note_term(&mut self, state: &State<'p>, term: Term) {
        let (Some(director), [first, rest @ ..]) = (&mut self.director, self.terms.variables(term)) else {
            return;
        };
        for var in rest {
            let (one, other) = (director.group(*first), director.group(*var));
            director.groups.extend((one != other).then_some((one.max(other), one.min(other))));
        }
        director.relevant.extend((director.bearing(&state.frame) > Bearing::Unrelated).then_some(*first));
    }

    pub(crate) fn note_restriction(&mut self, state: &State<'p>, condition: Term) {
        if let Some(director) = &mut self.director
            && state.course.parted_on.is_some()
            && director.bearing(&state.frame) == Bearing::Unrelated
        {
            director.restricted.extend(self.terms.variables(condition).first());
        }
    }

    pub(crate) fn note_halt(&mut self, state: &State<'p>, halt: &Halt) {
        let Some(director) = self.director.as_mut().filter(|_| state.course.parted_on.is_some()) else {
            return;
        };
        director.has_lost_a_state |=
            matches!(halt, Halt::Gone | Halt::Cut(_)) && director.bearing(&state.frame) == Bearing::Unrelated;
    }

    /// Whether the other side of a fork may never be run, and so is not worth a query yet.
    pub(crate) fn may_be_left_out(&mut self, state: &mut State<'p>, condition: Term) -> bool {
        let is_unrelated =
            self.director.as_ref().is_some_and(|it| it.bearing(&state.frame) == Bearing::Unrelated);
        if is_unrelated {
            state.course.parted_on = self.terms.variables(condition).first().copied();
        }
        is_unrelated
    }

    /// Takes a state that is to wait, unless the search is not directed.
    pub(crate) fn direct(&mut self, state: State<'p>, turn: Turn) -> Option<State<'p>> {
        let Some(director) = &mut self.director else { return Some(state) };
        if matches!(turn, Turn::Side(_)) && director.bearing(&state.frame) == Bearing::Unrelated {
            let leads_on = state.frame.stack().any(|frame| {
                let successors = frame.function.blocks[frame.block.index()].terminator.0.successors();
                let own = (frame.depth != state.frame.depth).then_some(frame.block);
                let is_near =
                    |from| director.distance(frame, from, |_, it| it > Bearing::Unrelated).is_some();
                successors.into_iter().chain(own).any(is_near)
            });
            director.aside.push((state, leads_on));
        } else {
            director.stack.push(state);
        }
        None
    }

    /// Whether the order puts the other side of a branch before the state's own.
    pub(crate) fn yields_to(&mut self, state: &State<'p>, targets: [BlockId; 2], holds: bool) -> bool {
        let frame = &state.frame;
        let Some(director) = self.director.as_mut().filter(|it| it.bearing(frame) > Bearing::Unrelated)
        else {
            return false;
        };
        match director.direction.order {
            Order::Default => !holds,
            Order::Random => director.random.bool(),
            Order::Greedy => {
                let blocks = &self.codes[frame.code].blocks;
                let is_wanted =
                    |block: BlockId, it| it == Bearing::Affected && !blocks[block.index()].has_run;
                let [own, other] =
                    targets.map(|from| director.distance(frame, from, is_wanted).unwrap_or(u32::MAX));
                other < own
            }
        }
    }

    /// Cuts the sides that were set aside for good. Only as many are checked as it takes to find a possible one.
    pub(crate) fn leave_out(&mut self, states: Vec<State<'p>>) {
        let mut is_bounded = !self.cuts.is_empty();
        for state in states {
            let is_impossible = |(condition, _)| !self.is_possible(&state, Bits::Term(condition));
            if is_bounded || !state.unverified.is_some_and(is_impossible) {
                is_bounded = true;
                self.cut(&state, CutReason::Directed);
            }
        }
    }
}

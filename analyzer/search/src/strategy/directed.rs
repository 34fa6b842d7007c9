//! Directed search: one path for each feasible sequence of the nodes that an edit affects.
//!
//! At a branch that cannot bear on those nodes, the side in hand goes on and the other is set aside. It is
//! taken up after all if its condition shares an input with one that does bear on them, or if an input was
//! lost on the side that went on. Pruning without that loses sequences.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use pathlens_exec::machine::{Halt, Machine, Use};
use pathlens_exec::state::Frame;
use pathlens_exec::tree::trail::{ContextId, Spot, mix};
use pathlens_exec::value::Bits;
use pathlens_ir::{BlockId, Function};
use pathlens_solver::Var;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Boxed, Listing, Strategy};
use crate::run::{Going, Leave, Run};
use crate::{Context, Exploration};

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
struct Standing {
    /// A hash of the affected nodes so far.
    sequence: u64,
    last: u64,
    /// A variable of the last branch at which a side was set aside.
    parted_on: Option<Var>,
}

pub(super) struct Directed<'p> {
    inner: Boxed<'p>,
    direction: Direction<'p>,
    random: fastrand::Rng,
    contexts: FxHashMap<ContextId, Facts<'p>>,
    stack: Vec<Run<'p>>,
    /// Each with whether a relevant node may still run after it.
    aside: Vec<(Run<'p>, bool)>,
    sequences: FxHashSet<u64>,
    /// As in [`Exploration::sequences`].
    listed: BTreeMap<u64, u64>,
    ties: Ties,
}

/// How the conditions so far tie unrelated code to the rest.
#[derive(Default)]
struct Ties {
    /// Joins the variables that occur together, each to its parent.
    groups: FxHashMap<Var, Var>,
    relevant: FxHashSet<Var>,
    /// Those that unrelated code has restricted after a side was set aside.
    restricted: FxHashSet<Var>,
    has_lost_a_state: bool,
}

struct Facts<'p> {
    function: &'p Function,
    nodes: Rc<[Bearing]>,
    /// The highest bearing in each block.
    blocks: Vec<Bearing>,
}

impl<'p> Directed<'p> {
    pub(super) fn new(inner: Boxed<'p>, direction: Direction<'p>) -> Self {
        let (contexts, stack, aside, sequences, listed, ties) = Default::default();
        let random = fastrand::Rng::with_seed(0);
        Self { inner, direction, random, contexts, stack, aside, sequences, listed, ties }
    }

    /// Takes up the sides that may lead to another sequence after all.
    fn revive(&mut self) -> Option<Run<'p>> {
        let Ties { relevant, restricted, has_lost_a_state, .. } = &self.ties;
        let relevant: FxHashSet<_> = relevant.iter().map(|var| self.group(*var)).collect();
        let is_unsafe =
            *has_lost_a_state || restricted.iter().any(|var| relevant.contains(&self.group(*var)));
        for (run, leads_on) in std::mem::take(&mut self.aside) {
            let shares_input =
                run.notes.get::<Standing>().parted_on.is_none_or(|var| relevant.contains(&self.group(var)));
            if is_unsafe || (leads_on && shares_input) {
                self.stack.push(run);
            } else {
                self.aside.push((run, leads_on));
            }
        }
        self.stack.pop()
    }

    fn group(&self, mut var: Var) -> Var {
        while let Some(parent) = self.ties.groups.get(&var) {
            var = *parent;
        }
        var
    }

    fn bearing(&self, spot: Spot) -> Bearing {
        let own = |facts: &Facts| facts.nodes[facts.function.source.node_of(spot.origin).index()];
        self.contexts.get(&spot.context).map_or(Bearing::Relevant, own)
    }

    fn is_unrelated(&self, run: &Run) -> bool {
        self.bearing(run.state.frame.spot()) == Bearing::Unrelated
    }

    /// Notes the terms that a state has gone by since it was last seen.
    fn read_journal(&mut self, vm: &mut Machine, run: &Run) {
        let has_parted = run.notes.get::<Standing>().parted_on.is_some();
        for Use { spot, term, is_assumed } in vm.journal.replace(vec![]).unwrap_or_default() {
            let [first, rest @ ..] = vm.terms.variables(term) else { continue };
            for var in rest {
                let (one, other) = (self.group(*first), self.group(*var));
                self.ties.groups.extend((one != other).then_some((one.max(other), one.min(other))));
            }
            if self.bearing(spot) > Bearing::Unrelated {
                self.ties.relevant.insert(*first);
            } else if is_assumed && has_parted {
                self.ties.restricted.insert(*first);
            }
        }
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

impl Standing {
    /// A node's code may span several blocks.
    fn then(self, step: u64) -> Self {
        if self.last == step { self } else { Self { sequence: mix(self.sequence, step), last: step, ..self } }
    }
}

impl<'p> Facts<'p> {
    fn new(function: &'p Function, nodes: Rc<[Bearing]>) -> Self {
        let highest = |block: &pathlens_ir::Block| {
            block.origins().map(|origin| nodes[function.source.node_of(origin).index()]).max()
        };
        Self { function, blocks: function.blocks.iter().filter_map(highest).collect(), nodes }
    }
}

impl<'p> Strategy<'p> for Directed<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut *self.inner)
    }

    fn start(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>) {
        vm.journal = Some(vec![]);
        self.inner.start(vm, run);
    }

    fn add(&mut self, vm: &mut Machine<'p>, run: Run<'p>, is_put_off: bool) {
        if is_put_off {
            return self.inner.add(vm, run, true);
        }
        if run.state.side.is_none() || !self.is_unrelated(&run) {
            return self.stack.push(run);
        }
        let leads_on = run.state.frame.stack().any(|frame| {
            let successors = frame.function.blocks[frame.block.index()].terminator.0.successors();
            let own = (frame.depth != run.state.frame.depth).then_some(frame.block);
            let mut starts = successors.into_iter().chain(own);
            starts.any(|from| self.distance(frame, from, |_, it| it > Bearing::Unrelated).is_some())
        });
        self.aside.push((run, leads_on));
    }

    fn select(&mut self, vm: &mut Machine<'p>) -> Option<Run<'p>> {
        self.stack.pop().or_else(|| self.inner.select(vm)).or_else(|| self.revive())
    }

    fn drain(&mut self) -> Vec<Run<'p>> {
        self.sequences.clear();
        let own = self.stack.drain(..).chain(self.aside.drain(..).map(|(run, _)| run));
        self.inner.drain().into_iter().chain(own).collect()
    }

    /// A side that is set aside may never be run.
    fn is_curious(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, value: Bits) -> bool {
        if self.is_unrelated(run)
            && let Bits::Term(term) = vm.simplify(&run.state, value)
        {
            self.read_journal(vm, run);
            run.notes
                .set(Standing { parted_on: vm.terms.variables(term).first().copied(), ..run.notes.get() });
            return false;
        }
        self.inner.is_curious(vm, run, value)
    }

    fn yields(&mut self, run: &Run<'p>, targets: [BlockId; 2], holds: bool) -> bool {
        let frame = &run.state.frame;
        match self.direction.order {
            _ if self.is_unrelated(run) => false,
            Order::Default => !holds,
            Order::Random => self.random.bool(),
            Order::Greedy => {
                let lanes = self.inner.lanes();
                let has_run: Vec<_> = (0..frame.function.blocks.len())
                    .map(|at| lanes.has_run(frame.code, BlockId::new(at)))
                    .collect();
                let is_wanted = |block: BlockId, it| it == Bearing::Affected && !has_run[block.index()];
                let [own, other] =
                    targets.map(|from| self.distance(frame, from, is_wanted).unwrap_or(u32::MAX));
                other < own
            }
        }
    }

    fn decide(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>, decision: u32) -> Going {
        if self.bearing(run.state.frame.spot()) == Bearing::Affected {
            run.notes.set(run.notes.get::<Standing>().then(vm.trails.decision(decision).hash));
        }
        self.inner.decide(vm, run, decision)
    }

    fn arrive(&mut self, vm: &mut Machine<'p>, run: &mut Run<'p>) -> Going {
        let (frame, impact) = (&run.state.frame, self.direction.impact);
        let context = vm.trails.context(frame.context);
        let learn = || Facts::new(frame.function, impact.in_context(context));
        let facts = self.contexts.entry(frame.context).or_insert_with(learn);
        let nodes =
            frame.function.blocks[frame.block.index()].origins().map(|at| frame.function.source.node_of(at));
        let affected = nodes.filter(|node| facts.nodes[node.index()] == Bearing::Affected);
        let steps = affected.map(|node| mix(context.hash, node.0.into()));
        run.notes.set(steps.fold(run.notes.get(), Standing::then));
        self.inner.arrive(vm, run)
    }

    fn leave(&mut self, vm: &mut Machine<'p>, run: &Run<'p>, why: &Leave) {
        self.read_journal(vm, run);
        let is_lost =
            matches!(why, Leave::Halted(Halt::Faulted | Halt::Impossible | Halt::Cut(_)) | Leave::Unwanted);
        self.ties.has_lost_a_state |=
            is_lost && run.notes.get::<Standing>().parted_on.is_some() && self.is_unrelated(run);
        self.inner.leave(vm, run, why);
    }

    fn list(&mut self, run: &Run<'p>, is_new: bool, limit: usize) -> Listing {
        let (sequence, path) = (run.notes.get::<Standing>().sequence, run.state.path_hash);
        let is_repeat = is_new && !self.sequences.insert(sequence);
        self.listed.extend((!is_repeat).then_some((path, sequence)));
        if is_repeat { Listing::Repeat } else { self.inner.list(run, is_new, limit) }
    }

    fn conclude(&mut self, found: &mut Exploration) {
        found.sequences = std::mem::take(&mut self.listed);
        self.inner.conclude(found);
    }
}

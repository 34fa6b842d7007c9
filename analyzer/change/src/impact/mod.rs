//! What an edit may affect, by the four rules of directed incremental symbolic execution:
//!
//! 1. Code that an affected branch controls is affected.
//! 2. So is code that uses an affected value.
//! 3. So are the branches that control any of that.
//! 4. So is the code that supplies its values.
//!
//! A callee is analyzed once for each way that impact enters it. What removed code affected is found in the
//! other version, and carried over.

mod graph;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use pathlens_explore::{Bearing, Context, Impact};
use pathlens_ir::{NodeId, NodeKind, Program, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

use self::graph::{Accesses, Area, Areas, Graph, Source, accesses_in, overlap};
use crate::partings::{changed_symbols, partings};
use crate::reach::is_touched;
use crate::{Mark, ProgramMatch, Side};

/// Dependence takes time with the square of a function's size, so all of a larger one counts as affected.
const MOST_BLOCKS: usize = 2000;
const MOST_POINTS: usize = 10_000;
/// So does all that a call can touch, this many calls deep. That bounds the stack.
const DEEPEST_CALL: usize = 200;

/// The impact of an edit on one version of a function, and on all that it calls. It is worked out when asked for.
pub struct EditImpact<'a> {
    programs: &'a ProgramMatch<'a>,
    side: Side,
    root: SymbolRef,
    /// The other version's, with nothing carried over from this one.
    other: Option<Box<EditImpact<'a>>>,
    seeds: OnceCell<Seeds>,
    graphs: RefCell<FxHashMap<SymbolRef, Rc<Graph>>>,
    accesses: RefCell<FxHashMap<SymbolRef, Accesses>>,
    /// `None` while it is being worked out.
    flows: RefCell<FxHashMap<Entered, Option<Rc<Flow>>>>,
    /// How many are being worked out.
    depth: Cell<usize>,
    /// By the hash of the context: what enters the function at each of its calls.
    calls: RefCell<FxHashMap<u64, Calls>>,
}

/// What the edit changed outside the syntax trees.
struct Seeds {
    /// The functions that lead to any change.
    lead_there: FxHashSet<SymbolRef>,
    /// Data and declarations that changed.
    symbols: FxHashSet<SymbolRef>,
    partings: Vec<(SymbolRef, pathlens_ir::BlockId)>,
}

/// The impact that enters a call.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Entry {
    /// Whether the call is made at all.
    is_controlled: bool,
    /// One bit for each.
    arguments: u64,
    memory: Areas,
}

/// The highest bearing of the code that uses what a call returns or writes.
type Demand = Bearing;
type Entered = (SymbolRef, Entry);
type Calls = FxHashMap<NodeId, (Entry, Demand)>;

/// The first two rules, for one function and entry.
#[derive(Default)]
struct Flow {
    /// For each point.
    affected: Vec<bool>,
    /// What enters each call that has impact in it, by point.
    calls: FxHashMap<usize, Entry>,
    /// The points that the other version shows to be affected by the last two rules.
    carried: Vec<usize>,
    returns: bool,
    writes: Areas,
}

impl<'a> EditImpact<'a> {
    /// For the function `root` of one side. Does no work yet.
    pub fn new(programs: &'a ProgramMatch<'a>, side: Side, root: SymbolRef) -> Self {
        let alone = |side, root| {
            let (other, seeds, graphs, accesses, flows, depth, calls) = Default::default();
            Self { programs, side, root, other, seeds, graphs, accesses, flows, depth, calls }
        };
        let counterpart = programs.counterpart(side, programs.program(side).key(root));
        Self { other: counterpart.map(|root| alone(side.other(), root).into()), ..alone(side, root) }
    }

    fn program(&self) -> &'a Program {
        self.programs.program(self.side)
    }

    fn seeds(&self) -> &Seeds {
        self.seeds.get_or_init(|| {
            let (program, old) = (self.program(), self.programs.program(Side::Old));
            let old_root = self.programs.counterpart(Side::New, program.key(self.root));
            let old_root = old_root.filter(|_| self.side == Side::New).unwrap_or(self.root);
            let own = |at: SymbolRef| {
                if self.side == Side::Old {
                    Some(at)
                } else {
                    self.programs.counterpart(Side::Old, old.key(at))
                }
            };
            let symbols =
                changed_symbols(self.programs, &old.closure(old_root)).into_iter().filter_map(own).collect();
            let lead_there = self.leading_to_changes();
            let partings = std::mem::take(&mut partings(self.programs, old_root)[self.side as usize]);
            Seeds { lead_there, symbols, partings }
        })
    }

    fn leading_to_changes(&self) -> FxHashSet<SymbolRef> {
        let (program, mut users) = (self.program(), FxHashMap::<_, Vec<_>>::default());
        let mut pending = program.closure(self.root);
        for at in &pending {
            program
                .distinct_references(*at)
                .iter()
                .for_each(|used| users.entry(*used).or_default().push(*at));
        }
        pending.retain(|at| self.programs.is_edited(self.side, *at));
        let mut found = FxHashSet::default();
        while let Some(at) = pending.pop() {
            found.insert(at);
            pending.extend(users.remove(&at).unwrap_or_default());
        }
        found
    }

    fn is_too_large(&self, at: SymbolRef) -> bool {
        self.program().function(at).is_some_and(|body| {
            let points: usize = body.blocks.iter().map(|block| block.instructions.len() + 1).sum();
            body.blocks.len() > MOST_BLOCKS || points > MOST_POINTS
        })
    }

    /// `None` if there is no body, or it is too large.
    fn graph(&self, at: SymbolRef) -> Option<Rc<Graph>> {
        let (program, mut graphs) = (self.program(), self.graphs.borrow_mut());
        let body = program.function(at).filter(|_| !self.is_too_large(at))?;
        Some(
            graphs
                .entry(at)
                .or_insert_with(|| Graph::new(program, at, body, |callee| self.accesses(callee)).into())
                .clone(),
        )
    }

    /// Those of a function and all that it reaches.
    fn accesses(&self, callee: SymbolRef) -> Accesses {
        let (program, mut all, mut known) = (self.program(), Accesses::default(), self.accesses.borrow_mut());
        for at in program.closure(callee) {
            let own = known.entry(at).or_insert_with(|| {
                let (mut own, blocks) =
                    (Accesses::default(), program.function(at).into_iter().flat_map(|body| &body.blocks));
                blocks.flat_map(|block| accesses_in(program, at, block)).for_each(|found| own.add(found));
                own
            });
            all.add(own.clone());
        }
        all
    }

    /// `None` in a recursion or past a limit, where the call is taken to affect all that it can.
    fn flow(&self, at: SymbolRef, entry: &Entry) -> Option<Rc<Flow>> {
        let key = (at, entry.clone());
        if let Some(known) = self.flows.borrow().get(&key) {
            return known.clone();
        }
        let depth = Some(self.depth.get()).filter(|depth| *depth < DEEPEST_CALL)?;
        let graph = self.graph(at)?;
        self.flows.borrow_mut().insert(key.clone(), None);
        self.depth.set(depth + 1);
        let flow = Rc::new(self.spread(at, &graph, entry));
        self.depth.set(depth);
        self.flows.borrow_mut().insert(key, Some(flow.clone()));
        Some(flow)
    }

    /// The points that the edit changed, and what the other version carries over.
    fn changed(&self, at: SymbolRef, graph: &Graph) -> Flow {
        let (program, seeds) = (self.program(), self.seeds());
        let mut flow = Flow { affected: vec![false; graph.points.len()], ..Flow::default() };
        let Some(body) = program.function(at).filter(|_| seeds.lead_there.contains(&at)) else { return flow };
        let other = self.other.as_ref().zip(self.programs.counterpart(self.side, program.key(at)));
        let matched = self.programs.function(self.side, program.key(at));
        let Some(matched) = matched.filter(|_| other.is_none_or(|(other, at)| !other.is_too_large(at)))
        else {
            return Flow { affected: vec![true; graph.points.len()], ..flow };
        };
        let marks = matched.marks(self.side);
        // A type can change what code means, and leave its text alone.
        let is_unmarked = [Side::Old, Side::New]
            .iter()
            .all(|side| matched.marks(*side)[1..].iter().all(|it| *it == Mark::Same));
        for (point, is_affected) in graph.points.iter().zip(&mut flow.affected) {
            *is_affected = (point.node.0 != 0 && is_touched(body, marks, point.node))
                || point.symbols.iter().any(|symbol| seeds.symbols.contains(symbol))
                || (is_unmarked && seeds.partings.contains(&(at, point.block)));
        }
        let earlier =
            other.and_then(|(other, at)| Some((other.graph(at)?, other.flow(at, &Entry::default())?)));
        let Some((earlier_graph, earlier)) = earlier else { return flow };
        let bearings = bearings(&earlier_graph, &earlier, Demand::Unrelated);
        let mut by_node: FxHashMap<NodeId, Vec<usize>> = FxHashMap::default();
        graph
            .points
            .iter()
            .enumerate()
            .for_each(|(index, point)| by_node.entry(point.node).or_default().push(index));
        for (from, point) in earlier_graph.points.iter().enumerate() {
            let partner = matched.partner(self.side.other(), point.node).and_then(|node| by_node.get(&node));
            for to in partner.into_iter().flatten().copied() {
                let are_alike = point.callee.is_some() == graph.points[to].callee.is_some();
                flow.affected[to] |= earlier.affected[from] && are_alike;
                flow.carried.extend((bearings[from].0 == Bearing::Affected).then_some(to));
                if let Some(entry) = earlier.calls.get(&from).filter(|_| are_alike) {
                    let memory = if entry.memory.is_empty() { Areas::new() } else { [Area::Anywhere].into() };
                    flow.calls.insert(to, Entry { memory, ..entry.clone() });
                }
            }
        }
        flow
    }

    /// Applies the first two rules until nothing changes.
    fn spread(&self, at: SymbolRef, graph: &Graph, entry: &Entry) -> Flow {
        let mut flow = self.changed(at, graph);
        // What each point passes on: whether its result is affected, and what it writes that is.
        let mut passed = vec![(false, Areas::new()); graph.points.len()];
        let mut is_stable = false;
        while !std::mem::replace(&mut is_stable, true) {
            let writers: Vec<_> = (0..passed.len()).filter(|point| !passed[*point].1.is_empty()).collect();
            for (index, point) in graph.points.iter().enumerate() {
                let is_affected = |source: &Source| match *source {
                    Source::Point(point) => passed[point].0,
                    Source::Parameter(parameter) => entry.arguments >> parameter.min(63) & 1 == 1,
                };
                let operands: Vec<_> =
                    point.sources.iter().map(|sources| sources.iter().any(is_affected)).collect();
                let mut memory = Areas::new();
                if !point.accesses.reads.is_empty() {
                    let earlier = writers
                        .iter()
                        .filter(|writer| graph.precedes(**writer, index))
                        .map(|writer| &passed[*writer].1);
                    memory.extend(
                        earlier
                            .chain([&entry.memory])
                            .filter(|it| overlap(it, &point.accesses.reads))
                            .flatten(),
                    );
                }
                flow.affected[index] |= entry.is_controlled
                    || graph.controllers[point.block.index()].iter().any(|branch| flow.affected[*branch])
                    || (point.callee.is_none() && (operands.contains(&true) || !memory.is_empty()));
                let now = match point.callee {
                    Some(callee) => {
                        let mut inner = flow.calls.get(&index).cloned().unwrap_or_default();
                        inner.is_controlled |= flow.affected[index];
                        let bit = |(position, is_affected): (usize, &bool)| {
                            u64::from(*is_affected) << position.min(63)
                        };
                        inner.arguments = operands[1..]
                            .iter()
                            .enumerate()
                            .map(bit)
                            .fold(inner.arguments, |all, bit| all | bit);
                        inner.memory.extend(
                            memory
                                .into_iter()
                                .map(|area| if let Area::Local(_) = area { Area::Anywhere } else { area }),
                        );
                        self.through_call(&mut flow, (index, callee), inner, &point.accesses.writes)
                    }
                    None if flow.affected[index] => (true, point.accesses.writes.clone()),
                    None => continue,
                };
                let known = &mut passed[index];
                is_stable &= known.0 >= now.0 && known.1.is_superset(&now.1);
                known.0 |= now.0;
                known.1.extend(now.1);
            }
        }
        flow.returns = graph
            .points
            .iter()
            .zip(&flow.affected)
            .any(|(point, is_affected)| point.is_return && *is_affected);
        flow.writes = passed
            .into_iter()
            .flat_map(|(_, areas)| areas)
            .filter(|area| !matches!(area, Area::Local(_)))
            .collect();
        flow
    }

    /// Whether a call's result is affected, and which of the memory that it may write.
    fn through_call(
        &self,
        flow: &mut Flow,
        (index, callee): (usize, SymbolRef),
        entry: Entry,
        writes: &Areas,
    ) -> (bool, Areas) {
        if entry == Entry::default() && !self.seeds().lead_there.contains(&callee) {
            return Default::default();
        }
        let inner = (!entry.is_controlled).then(|| self.flow(callee, &entry)).flatten();
        flow.calls.insert(index, entry);
        match inner {
            Some(inner) if !inner.returns => (false, inner.writes.clone()),
            // A record is returned through memory.
            _ => (true, writes.clone()),
        }
    }
}

/// The last two rules, and then all that has a say in which affected points run. Gives each point's bearing,
/// and that of the code which uses its value.
fn bearings(graph: &Graph, flow: &Flow, demand: Demand) -> Vec<(Bearing, Demand)> {
    let mut found = vec![(Bearing::Unrelated, Demand::Unrelated); graph.points.len()];
    let mut close = |seeds: Vec<usize>, bearing: Bearing, follows_control: bool, follows_data: bool| {
        let mut pending: Vec<_> =
            (0..found.len()).filter(|at| found[*at].0 >= bearing).chain(seeds).collect();
        let mut seen = FxHashSet::default();
        while let Some(point) = pending.pop() {
            if seen.insert(point) {
                found[point].0 = found[point].0.max(bearing);
                pending.extend(
                    graph.controllers[graph.points[point].block.index()].iter().filter(|_| follows_control),
                );
                for supplier in graph.suppliers(point).filter(|_| follows_data) {
                    found[supplier].1 = found[supplier].1.max(bearing);
                    pending.push(supplier);
                }
            }
        }
    };
    let chosen = |is_chosen: &dyn Fn(usize) -> bool| {
        (0..graph.points.len()).filter(|at| is_chosen(*at)).collect::<Vec<_>>()
    };
    let is_output = |at: usize| {
        graph.points[at].is_return
            || graph.points[at].accesses.writes.iter().any(|it| !matches!(it, Area::Local(_)))
    };
    close(chosen(&|at| flow.affected[at] || flow.calls.contains_key(&at)), Bearing::Affected, true, false);
    close(
        [flow.carried.clone(), chosen(&|at| demand == Bearing::Affected && is_output(at))].concat(),
        Bearing::Affected,
        false,
        true,
    );
    close(
        chosen(&|at| graph.points[at].accesses.may_exit || (demand > Bearing::Unrelated && is_output(at))),
        Bearing::Relevant,
        true,
        true,
    );
    found
}

impl Impact for EditImpact<'_> {
    fn in_context(&self, context: &Context) -> Rc<[Bearing]> {
        let Some((at, body)) =
            self.program().find(&context.function).and_then(|at| Some((at, self.program().function(at)?)))
        else {
            return Rc::default();
        };
        let (entry, demand) = match &context.caller {
            None => (Entry::default(), Demand::Unrelated),
            Some((caller, call)) => {
                if !self.calls.borrow().contains_key(&caller.hash) {
                    self.in_context(caller);
                }
                let known = self.calls.borrow().get(&caller.hash).and_then(|calls| calls.get(call).cloned());
                known.unwrap_or((Entry::default(), Demand::Relevant))
            }
        };
        let mut nodes = vec![Bearing::Unrelated; body.source.nodes.len()];
        let mut calls = FxHashMap::default();
        if let Some((graph, flow)) = self.graph(at).zip(self.flow(at, &entry)) {
            for (index, (point, (bearing, demand))) in
                graph.points.iter().zip(bearings(&graph, &flow, demand)).enumerate()
            {
                nodes[point.node.index()] = nodes[point.node.index()].max(bearing);
                // What is called through a pointer, or by the library, is affected as a whole or not at all.
                let entry = Entry { is_controlled: flow.affected[index], ..Entry::default() };
                let entry = flow.calls.get(&index).cloned().unwrap_or(entry);
                let demand =
                    if point.callee.is_some() { demand } else { demand.max(bearing.min(Bearing::Relevant)) };
                calls.extend(point.is_call.then_some((point.node, (entry, demand))));
            }
        } else {
            nodes.fill(Bearing::Affected);
            let whole = (Entry { is_controlled: true, ..Entry::default() }, Demand::Affected);
            let sites =
                (0..nodes.len()).map(NodeId::new).filter(|at| body.source.node(*at).kind == NodeKind::Call);
            calls.extend(sites.map(|site| (site, whole.clone())));
        }
        self.calls.borrow_mut().insert(context.hash, calls);
        nodes.into()
    }
}

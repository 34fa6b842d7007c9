//! The first two rules: impact spreads forward, through branches, values and calls.

use std::rc::Rc;

use pathlens_ir::{NodeId, SymbolRef};
use pathlens_search::Bearing;
use rustc_hash::FxHashMap;

use super::EditImpact;
use super::bearings::{Demand, bearings};
use super::graph::{Area, Areas, Graph, Source, overlap};
use crate::function::is_touched;
use crate::{Mark, Side};

/// This many calls deep, a call is taken to affect all that it can. That bounds the stack.
const DEEPEST_CALL: usize = 200;

/// The impact that enters a call.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    /// Whether the call is made at all.
    pub is_controlled: bool,
    /// One bit for each.
    pub arguments: u64,
    pub memory: Areas,
}

/// The first two rules, for one function and entry.
#[derive(Default)]
pub(super) struct Flow {
    /// For each point.
    pub affected: Vec<bool>,
    /// What enters each call that has impact in it, by point.
    pub calls: FxHashMap<usize, Entry>,
    /// The points that the other version shows to be affected by the last two rules.
    pub carried: Vec<usize>,
    pub returns: bool,
    pub writes: Areas,
}

impl EditImpact<'_> {
    /// `None` in a recursion or past a limit, where the call is taken to affect all that it can.
    pub(super) fn flow(&self, at: SymbolRef, entry: &Entry) -> Option<Rc<Flow>> {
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
        let is_same = |side| matched.marks(side)[1..].iter().all(|it| *it == Mark::Same);
        let is_unmarked = is_same(Side::Old) && is_same(Side::New);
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
        for (index, point) in graph.points.iter().enumerate() {
            by_node.entry(point.node).or_default().push(index);
        }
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
                    let earlier = writers.iter().filter(|writer| graph.precedes(**writer, index));
                    let written = earlier.map(|writer| &passed[*writer].1).chain([&entry.memory]);
                    memory.extend(written.filter(|it| overlap(it, &point.accesses.reads)).flatten());
                }
                flow.affected[index] |= entry.is_controlled
                    || graph.controllers[point.block.index()].iter().any(|branch| flow.affected[*branch])
                    || (point.callee.is_none() && (operands.contains(&true) || !memory.is_empty()));
                let now = match point.callee {
                    Some(callee) => {
                        let mut inner = flow.calls.get(&index).cloned().unwrap_or_default();
                        inner.is_controlled |= flow.affected[index];
                        for (position, is_affected) in operands[1..].iter().enumerate() {
                            inner.arguments |= u64::from(*is_affected) << position.min(63);
                        }
                        let for_callee = |area: Area| if area.is_shared() { area } else { Area::Anywhere };
                        inner.memory.extend(memory.into_iter().map(for_callee));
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
        flow.returns =
            graph.points.iter().zip(&flow.affected).any(|(at, affected)| at.is_return && *affected);
        flow.writes = passed.into_iter().flat_map(|(_, areas)| areas).filter(Area::is_shared).collect();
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

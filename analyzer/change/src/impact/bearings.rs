//! The last two rules: what the affected code depends on is affected too.

use pathlens_search::Bearing;
use rustc_hash::FxHashSet;

use super::flow::Flow;
use super::graph::{Area, Graph};

/// The highest bearing of the code that uses what a call returns or writes.
pub(super) type Demand = Bearing;

/// Each point's bearing, and that of the code which uses its value. What has a say in which affected points run is relevant.
pub(super) fn bearings(graph: &Graph, flow: &Flow, demand: Demand) -> Vec<(Bearing, Demand)> {
    let mut found = vec![(Bearing::Unrelated, Demand::Unrelated); graph.points.len()];
    let mut close = |seeds: Vec<usize>, bearing: Bearing, follows_control: bool, follows_data: bool| {
        let mut pending: Vec<_> =
            (0..found.len()).filter(|at| found[*at].0 >= bearing).chain(seeds).collect();
        let mut seen = FxHashSet::default();
        while let Some(point) = pending.pop() {
            if seen.insert(point) {
                found[point].0 = found[point].0.max(bearing);
                let controllers = &graph.controllers[graph.points[point].block.index()];
                pending.extend(controllers.iter().filter(|_| follows_control));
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
        graph.points[at].is_return || graph.points[at].accesses.writes.iter().any(Area::is_shared)
    };
    close(chosen(&|at| flow.affected[at] || flow.calls.contains_key(&at)), Bearing::Affected, true, false);
    let used_by_affected = chosen(&|at| demand == Bearing::Affected && is_output(at));
    close([flow.carried.clone(), used_by_affected].concat(), Bearing::Affected, false, true);
    let is_used = |at| demand > Bearing::Unrelated && is_output(at);
    close(chosen(&|at| graph.points[at].accesses.may_exit || is_used(at)), Bearing::Relevant, true, true);
    found
}

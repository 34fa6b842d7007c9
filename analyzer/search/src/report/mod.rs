//! Turning what the machine holds into findings.

mod assumptions;
mod condition;
mod datum;
mod draft;
mod effects;
mod inputs;
mod objects;
mod source_text;
mod test;
mod union;

use std::collections::{BTreeMap, BTreeSet};

use pathlens_ir::{Function, Instruction, NodeId, Operand, Terminator};

pub(crate) use self::condition::Conditions;
pub(crate) use self::effects::{Effect, Effects};
pub(crate) use self::union::either;
use crate::isolation::Crossing;
use crate::machine::{Halt, Machine};
use crate::state::State;
use crate::trail::{Mark, Spot};
use crate::{Branches, Cut, CutReason, Exploration, Part, Path, Stats, Test, Way};

/// Past this many cuts for one reason, one cut at the root stands for the rest.
const MOST_CUTS: usize = 200;
/// So it does if they have more decisions than this in all.
const MOST_CUT_DECISIONS: usize = 1 << 19;

impl<'p> Machine<'p> {
    pub(crate) fn path(&mut self, state: &mut State<'p>, end: &Halt) -> Path {
        self.note_path_found();
        let tests = self.tests(state, end);
        let (decisions, blocks) = self.trails.decisions_and_blocks(state.trail, state.decisions);
        Path {
            decisions,
            blocks,
            condition: self.condition(state, false),
            end: self.trails.place(state.frame.spot()),
            tests,
        }
    }

    /// A test for each of the state's seeds, or else a fresh one.
    pub(crate) fn tests(&mut self, state: &mut State<'p>, end: &Halt) -> Vec<Test> {
        let effects = self.effects(state, end);
        let inputs = self.path_inputs(state);
        if state.seeds.is_empty() {
            let model = self.tidy(state, &inputs, &state.model);
            return vec![self.finished_test(state, &inputs, &effects, &model)];
        }
        (state.seeds.clone().into_iter())
            .map(|seed| {
                let model = self.inputs.seed_model(seed).clone();
                Test {
                    from_seed: Some(seed as usize),
                    ..self.finished_test(state, &inputs, &effects, &model)
                }
            })
            .collect()
    }

    pub(crate) fn conclude(mut self, function: &Function, mut paths: Vec<Path>) -> Exploration {
        sort_paths(&mut paths);
        let depth = self.ranges.as_ref().map_or(0, |ranges| ranges.depth);
        let part = self.is_shared().then(|| Part { depth, refuted: self.refutations() });
        let cuts = self.collect_cuts();
        let is_thorough =
            cuts.iter().all(|cut| matches!(cut.reason, CutReason::LoopBound | CutReason::InputSize));
        // Describing faults takes time, and the next run is waiting.
        let is_abandoned = self.stop.is_abandoned() && !cuts.is_empty();
        let faults = if is_abandoned { vec![] } else { self.collect_faults(is_thorough) };
        let solver = self.solver.stats();
        Exploration {
            paths,
            faults,
            cuts,
            part,
            assumptions: self.collect_assumptions(),
            branches: Branches { all: all_sides(function, &self.reached), reached: self.reached },
            is_pathless_across_files: matches!(self.crossing, Crossing::OnTrial(_)),
            relations: self.inputs.found,
            stats: Stats { store_hits: solver.cache_hits, solver_calls: solver.solver_calls, ..self.stats },
        }
    }

    pub(crate) fn collect_cuts(&mut self) -> Vec<Cut> {
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (reason, spot, trail) in std::mem::take(&mut self.cuts) {
            by_reason.entry(reason).or_default().push((spot, trail));
        }
        let mut cuts = vec![];
        for (reason, mut places) in by_reason {
            places.dedup();
            let mut left = MOST_CUT_DECISIONS;
            let cut =
                |spot, decisions| Cut { reason: reason.clone(), place: self.trails.place(spot), decisions };
            let in_full = |&(spot, trail): &(Spot, Mark)| {
                let decisions = self.trails.decisions(trail);
                left = left.checked_sub(decisions.len())?;
                Some(cut(spot, decisions))
            };
            let each: Option<Vec<_>> =
                if places.len() > MOST_CUTS { None } else { places.iter().map(in_full).collect() };
            cuts.extend(each.unwrap_or_else(|| vec![cut(places[0].0, vec![])]));
        }
        cuts
    }
}

/// True side first.
pub(crate) fn sort_paths(paths: &mut [Path]) {
    paths.sort_by(|left, right| {
        let parting =
            left.decisions.iter().zip(&right.decisions).find(|(left, right)| left.hash != right.hash);
        parting.map_or(left.decisions.len().cmp(&right.decisions.len()), |(left, right)| {
            // Sites of two functions may have one number, where only one path follows a call.
            (left.site, &left.way, left.hash).cmp(&(right.site, &right.way, right.hash))
        })
    });
}

/// The sides of a function's branch sites. A constant condition has one, and a call through a pointer
/// has those that it was seen to take.
fn all_sides(function: &Function, reached: &BTreeSet<(NodeId, Way)>) -> BTreeSet<(NodeId, Way)> {
    let mut sides = reached.clone();
    let mut seen = vec![false; function.blocks.len()];
    let mut pending = vec![pathlens_ir::BlockId(0)];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut seen[id.index()], true) {
            continue;
        }
        let block = &function.blocks[id.index()];
        for (instruction, _) in &block.instructions {
            if let Instruction::Call(call) = instruction
                && !matches!(call.callee, Operand::Symbol(_))
                && reached.iter().all(|(site, _)| *site != call.site)
            {
                sides.insert((call.site, Way::Callee("".into())));
            }
        }
        let mut successors = block.terminator.0.successors();
        match &block.terminator.0 {
            Terminator::Branch { condition: Operand::Constant(holds), site, .. } => {
                sides.extend(site.map(|site| (site, if *holds != 0 { Way::True } else { Way::False })));
                successors.remove(usize::from(*holds != 0));
            }
            Terminator::Branch { site: Some(site), .. } => {
                sides.extend([(*site, Way::True), (*site, Way::False)])
            }
            Terminator::Switch { arms, site, .. } => {
                sides.extend(arms.iter().map(|arm| (*site, arm.label.map_or(Way::NoCase, Way::Case))));
            }
            _ => {}
        }
        pending.extend(successors);
    }
    sides
}

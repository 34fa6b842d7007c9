//! Whether a comparison got to all of an edit, and which bounds might let it.

use pathlens_change::{Edit, Location, Mark, Side, is_code, is_touched};
use pathlens_ir::{BlockId, Instruction, NodeId, Operand, SymbolRef, Terminator};
use pathlens_search::{Budget, Exploration, Way};
use rustc_hash::FxHashSet;

use super::Behavior;
use crate::contrast::Coverage;

/// Bounds do not grow past this, since no search would get that far in time.
const LARGEST_BOUND: u128 = 1100;

/// The first changed statement that did not run, or changed branch that did not go both ways.
pub(crate) fn missed(edit: &Edit, coverage: &[Coverage; 2]) -> Option<Location> {
    let in_function = |side: Side, at: SymbolRef| {
        let program = edit.version(side).program;
        let (key, body, coverage) = (program.key(at), program.function(at)?, &coverage[side as usize]);
        let matched = edit.programs.function(side, key);
        let went = |site: NodeId, way: Way| coverage.ways.contains(&(key.clone(), site, way));
        let (mut has_code, mut has_run, mut untaken) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for (index, block) in body.blocks.iter().enumerate() {
            let nodes = || block.origins().map(|origin| body.source.node_of(origin));
            has_code.extend(nodes().filter(|node| is_code(body.source.node(*node).kind)));
            if coverage.blocks.contains(&(key.clone(), BlockId::new(index))) {
                has_run.extend(nodes());
            }
            match &block.terminator.0 {
                Terminator::Branch { condition: Operand::Register(_), site: Some(site), .. } => {
                    untaken.extend((!went(*site, Way::True) || !went(*site, Way::False)).then_some(*site));
                }
                Terminator::Switch { arms, site, .. } => {
                    let labels = arms.iter().filter_map(|arm| arm.label);
                    untaken.extend(labels.filter(|it| !went(*site, Way::Case(*it))));
                }
                _ => {}
            }
        }
        let is_edited = |node: &NodeId| match (&matched, side) {
            (None, _) => side == Side::New,
            (Some(matched), Side::Old) => matched.marks(side)[node.index()] == Mark::Removed,
            (Some(matched), Side::New) => is_touched(body, matched.marks(side), *node),
        };
        let is_missed =
            |node: &NodeId| untaken.contains(node) || (has_code.contains(node) && !has_run.contains(node));
        let node = (0..body.source.nodes.len()).map(NodeId::new).filter(is_edited).find(is_missed)?;
        Some(match (side, matched) {
            (Side::Old, Some(matched)) => {
                Location { function: edit.renames.key(key).clone(), node: matched.nearest_survivor(node) }
            }
            _ => Location { function: key.clone(), node },
        })
    };
    let in_version = |side| edited(edit, side).find_map(|at| in_function(side, at));
    let old = edit.version(Side::Old).program;
    let has_run = |&(at, block): &_| coverage[0].blocks.contains(&(old.key(at).clone(), block));
    let missed = in_version(Side::New).or_else(|| in_version(Side::Old));
    missed.or_else(|| (!edit.partings[0].iter().any(has_run)).then(|| edit.first_parting()))
}

/// For a large caller, whose search would have to get further through a callee than that one's own did.
pub(super) fn out_of_reach(edit: &Edit, found: &Exploration) -> Option<Behavior> {
    let place =
        edit.is_a_large_caller().then(|| edit.behind_dead_ends())?.filter(|_| !edit.is_reached_by(found))?;
    Some(Behavior::NotReached(place.clone(), [vec![], found.cuts.clone()]))
}

/// Bounds that go past the constants in the edit, or else past those that the edited functions compare with.
pub(crate) fn grown(edit: &Edit, budget: &Budget) -> Option<Budget> {
    let (mut own, mut nearby) = (0, 0);
    for side in [Side::Old, Side::New] {
        let program = edit.version(side).program;
        for (at, body) in edited(edit, side).filter_map(|at| Some((at, program.function(at)?))) {
            let matched = edit.programs.function(side, program.key(at));
            for (instruction, origin) in body.blocks.iter().flat_map(|block| &block.instructions) {
                let node = body.source.node_of(*origin);
                let constants = instruction.operands().into_iter().filter_map(|operand| match operand {
                    Operand::Constant(value @ ..=LARGEST_BOUND) => Some(value as u32),
                    _ => None,
                });
                if let (Instruction::Compare { .. }, Some(largest)) = (instruction, constants.max()) {
                    let is_own =
                        matched.as_ref().is_none_or(|matched| is_touched(body, matched.marks(side), node));
                    let known = if is_own { &mut own } else { &mut nearby };
                    *known = largest.max(*known);
                }
            }
        }
    }
    let least = budget.loop_bound.min(budget.input_size);
    let wanted = [own, nearby].into_iter().map(|constant| constant + 2).find(|wanted| *wanted > least)?;
    Some(Budget {
        loop_bound: budget.loop_bound.max(wanted),
        input_size: budget.input_size.max(wanted),
        max_paths: budget.max_paths.max(2 * wanted as usize),
        ..*budget
    })
}

fn edited(edit: &Edit, side: Side) -> impl Iterator<Item = SymbolRef> {
    edit.programs.edited(side, edit.version(side).function)
}

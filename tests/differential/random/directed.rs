//! A directed search must give exactly one path for each sequence of affected nodes that any path has.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_change::{EditImpact, ProgramMatch, Side};
use pathlens_ir::{BlockId, Function, Instruction, Operand, Program, Terminator};
use pathlens_search::{Bearing, Budget, Context, Decision, Direction, Impact, Order, Request, Way, explore};

use super::case::Case;
use super::judge::{Verdict, ensure};

/// A node by its context, and the way taken there if it is a branch.
type Sequence = Vec<(u64, u32, Option<Way>)>;

pub(super) fn judge_directed(case: &Case) -> Verdict {
    let [old, new] =
        [&case.old, &case.new].map(|it| Program::link(Arc::new(pathlens_c::compile_text(&it.source())), []));
    let (programs, function) = (ProgramMatch::new(&old, &new), new.find(&case.new.spell("f")).unwrap());
    let [impact, own] = [(); 2].map(|()| EditImpact::new(&programs, Side::New, function));
    let sequences = |direction| {
        let budget = Budget { loop_bound: 100, ..Budget::default() };
        let found = explore(&Request { budget, direction, ..Request::new(&new, function) }, &Arc::default());
        let root = Arc::new(Context { function: new.key(function).clone(), caller: None, hash: 1 });
        let of_path = |path: &pathlens_search::Path| {
            let mut sequence = vec![];
            walk(&new, &own, &root, &mut path.course.decisions().into_iter(), &mut sequence);
            sequence.dedup();
            sequence
        };
        (found.paths.iter().map(of_path).collect::<Vec<_>>(), found.cuts.is_empty())
    };
    let (all, _) = sequences(None);
    let wanted = BTreeSet::from_iter(&all);
    for order in [Order::Default, Order::Random, Order::Greedy] {
        let (found, is_complete) = sequences(Some(Direction { impact: &impact, order }));
        let (count, distinct) = (found.len(), BTreeSet::from_iter(&found));
        ensure!(
            distinct == wanted && count == wanted.len(),
            "{order:?}: {count} paths have {} of {} sequences",
            distinct.len(),
            wanted.len()
        );
        ensure!(!is_complete || count == all.len(), "{order:?}: paths are left out of a complete result");
    }
    Ok(())
}

/// Follows a path's decisions through the code of one call.
fn walk<'a>(
    program: &Program,
    impact: &EditImpact,
    context: &Arc<Context>,
    decisions: &mut impl Iterator<Item = &'a Decision>,
    sequence: &mut Sequence,
) {
    let body = program.function(program.find(&context.function).unwrap()).unwrap();
    let (bearings, mut next) = (impact.in_context(context), Some(BlockId(0)));
    let is_affected = |node: &pathlens_ir::NodeId| bearings[node.index()] == Bearing::Affected;
    while let Some(block) = next.map(|id| &body.blocks[id.index()]) {
        let nodes = block.origins().map(|origin| body.source.node_of(origin));
        sequence.extend(nodes.filter(is_affected).map(|node| (context.hash, node.0, None)));
        for (instruction, _) in &block.instructions {
            if let Instruction::Call(call) = instruction
                && let Operand::Symbol(callee) = call.callee
            {
                let (function, hash) = (
                    program.key(program.resolve(0, callee)).clone(),
                    context.hash << 16 | u64::from(call.site.0),
                );
                let inner = Arc::new(Context { function, caller: Some((context.clone(), call.site)), hash });
                walk(program, impact, &inner, decisions, sequence);
            }
        }
        let mut decide = || {
            let Decision { site, way, .. } = decisions.next().unwrap();
            sequence.extend(is_affected(site).then(|| (context.hash, site.0, Some(way.clone()))));
            way.clone()
        };
        next = match &block.terminator.0 {
            Terminator::Branch { then, otherwise, site: Some(_), .. } => {
                Some(if decide() == Way::True { *then } else { *otherwise })
            }
            Terminator::Switch { arms, .. } => {
                let way = decide();
                arms.iter().find(|arm| arm.label.map_or(Way::NoCase, Way::Case) == way).map(|arm| arm.target)
            }
            other => other.successors().into_iter().find(|to| !fails(body, *to)),
        };
    }
}

fn fails(body: &Function, block: BlockId) -> bool {
    matches!(body.blocks[block.index()].terminator.0, Terminator::Fail { .. })
}

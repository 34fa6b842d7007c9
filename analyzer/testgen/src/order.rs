//! The order in which a call's arguments are evaluated. Paths follow GCC's, Clang has the opposite, and a test has to
//! pass under both.

use std::collections::{BTreeMap, BTreeSet};

use pathlens_flow::stores;
use pathlens_ir::{Function, Instruction, NodeId, NodeKind, Program, Purity, SymbolRef};
use pathlens_search::Test;

use crate::{Case, Result, unwritable};

/// Whether the test's outside calls may come in another order. An error if its outcome may then be another.
pub(crate) fn is_open(case: &Case, test: &Test) -> Result<bool> {
    let program = case.program;
    let is_asked = |at: &SymbolRef| {
        let symbol = program.symbol(*at);
        symbol.attributes.purity == Purity::Impure
            && test.outcome.calls.iter().any(|it| it.callee == symbol.name)
    };
    let mut is_open = false;
    for arguments in callees_by_argument(case).values().filter(|arguments| arguments.len() > 1) {
        let closure = |callees: &Vec<SymbolRef>| callees.iter().flat_map(|at| program.closure(*at)).collect();
        let reached: Vec<BTreeSet<_>> = arguments.values().map(closure).collect();
        for (position, one) in reached.iter().enumerate() {
            for other in &reached[..position] {
                let writes = one.union(other).any(|at| stores(program, *at));
                let is_contested = |at: &&SymbolRef| {
                    is_asked(at)
                        || stores(program, **at)
                        || (writes && program.is_written(**at) && is_data(program, **at))
                };
                if let Some(shared) = one.intersection(other).find(is_contested) {
                    return Err(unwritable(format!(
                        "two arguments of one call use `{}`, in an order that C leaves open",
                        program.symbol(*shared).name
                    )));
                }
                is_open |= one.iter().any(is_asked) && other.iter().any(is_asked);
            }
        }
    }
    Ok(is_open)
}

/// For each call on the path, the functions that each of its arguments calls.
fn callees_by_argument(case: &Case) -> BTreeMap<(SymbolRef, NodeId), BTreeMap<NodeId, Vec<SymbolRef>>> {
    let (program, mut calls) = (case.program, BTreeMap::<_, BTreeMap<_, Vec<_>>>::new());
    for (key, block) in BTreeSet::from_iter(case.path.course.blocks()) {
        let Some((at, function)) = program.find(key).and_then(|at| Some((at, program.function(at)?))) else {
            continue;
        };
        for (instruction, _) in function.blocks.get(block.index()).into_iter().flat_map(|it| &it.instructions)
        {
            let Instruction::Call(call) = instruction else { continue };
            let Some(callee) = program.callee(at, call) else { continue };
            for (outer, argument) in enclosing_calls(function, call.site) {
                let arguments = calls.entry((at, outer)).or_default();
                arguments.entry(argument).or_default().push(callee);
            }
        }
    }
    calls
}

/// Each call that a node lies in, with the child of it that leads there.
fn enclosing_calls(function: &Function, node: NodeId) -> impl Iterator<Item = (NodeId, NodeId)> {
    let parent = |node: &NodeId| function.source.node(*node).parent;
    let steps =
        std::iter::successors(Some(node), parent).filter_map(move |node| Some((parent(&node)?, node)));
    steps.filter(|(outer, _)| function.source.node(*outer).kind == NodeKind::Call)
}

fn is_data(program: &Program, at: SymbolRef) -> bool {
    let ty = program.type_of(at);
    program.types(ty).signature(ty.id).is_none()
}

//! The sides of branches that the code itself rules out. In doubt, it says nothing.

use pathlens_ir::{
    Block, Definition, Function, Instruction, NodeId, NodeKind, Operand, Register, SourceFile, Terminator,
};
use pathlens_search::{Exploration, Way};
use rustc_hash::FxHashSet;

use super::places::{own_node, places_of, quote};
use crate::analyzed::Analyzed;
use crate::data::Step;

pub(super) fn impossible_sides(analyzed: &Analyzed) -> Vec<Step> {
    let (program, found) = (&analyzed.program, analyzed.exploration());
    let Some(body) = program.function(analyzed.function) else { return vec![] };
    let branches = &found.branches;
    if !found.cuts.is_empty()
        || found.part.is_some()
        || branches.all == branches.reached
        || may_be_narrowed(body, found)
    {
        return vec![];
    }
    let after_faults =
        blocks_after(body, found.faults.iter().map(|fault| own_node(body, &fault.place)).collect());
    let (places, key) = (places_of(analyzed), program.key(analyzed.function));
    // An outside call may change more than a search lets it.
    let calls_outside = (program.closure(analyzed.function).into_iter())
        .any(|at| matches!(program.symbol(at).definition, Definition::Missing));
    let is_load = |it: &Instruction| matches!(it, Instruction::Load { .. });

    let side = |(site, way): &(NodeId, Way)| {
        let position = body.blocks.iter().position(|block| block.terminator.0.site() == Some(*site))?;
        let location = places.node(key, *site);
        let is_told = branches.reached.iter().any(|(reached, _)| reached == site)
            && !after_faults.contains(&position)
            && is_written_out(body, *site, &location.file)
            && depends_on(body, &body.blocks[position], |register, _| is_parameter(body, register))
            && !(calls_outside
                && depends_on(body, &body.blocks[position], |_, source| source.is_some_and(is_load)));
        let verdict = match way {
            Way::True => "is never true".to_owned(),
            Way::False => "is never false".to_owned(),
            Way::Case(label) => format!("never goes to {}", quote(places.node(key, *label).text())),
            Way::NoCase | Way::Callee(_) => return None,
        };
        let text = format!("{} {verdict}", quote(location.text()));
        is_told.then_some(Step { text, location, decisions: 1 })
    };
    branches.all.difference(&branches.reached).filter_map(side).collect()
}

/// Whether an assumption may be all that keeps inputs from a side. A pointer that is tested may be null,
/// and being separate matters only to code that writes.
fn may_be_narrowed(body: &Function, found: &Exploration) -> bool {
    let writes = (body.blocks.iter().flat_map(|block| &block.instructions)).any(|(it, _)| {
        matches!(it, Instruction::Store { .. } | Instruction::CopyBytes { .. } | Instruction::Call(_))
    });
    let is_harmless = |assumption: &String| {
        ["not null", "terminated string", "terminated strings"].iter().any(|end| assumption.ends_with(end))
            || (!writes && assumption.ends_with("separate objects"))
    };
    let is_promise = |block: &Block| {
        matches!(block.terminator.0, Terminator::Fail { precondition: true } | Terminator::Unreachable)
    };
    !found.assumptions.iter().all(is_harmless) || body.blocks.iter().any(is_promise)
}

/// The blocks that hold these nodes, and all that may run later.
fn blocks_after(body: &Function, nodes: FxHashSet<NodeId>) -> FxHashSet<usize> {
    let holds = |block: &Block| block.origins().any(|origin| nodes.contains(&body.source.node_of(origin)));
    let mut pending: Vec<_> = (0..body.blocks.len()).filter(|at| holds(&body.blocks[*at])).collect();
    let mut after = FxHashSet::default();
    while let Some(at) = pending.pop() {
        if after.insert(at) {
            pending.extend(body.blocks[at].terminator.0.successors().iter().map(|next| next.index()));
        }
    }
    after
}

/// Whether the branch is the user's own: not part of a macro, and no test of the platform.
fn is_written_out(body: &Function, site: NodeId, file: &SourceFile) -> bool {
    let text = |id| {
        let span = body.source.node(id).span;
        file.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    };
    let node = body.source.node(site);
    let rest = text(site).trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    let name = text(site).strip_suffix(rest).unwrap_or_default();
    let is_a_use = !name.is_empty() && (rest.is_empty() || (rest.starts_with('(') && rest.ends_with(')')));
    let is_expansion = is_a_use && node.words.first().is_some_and(|first| **first != *name);
    let is_in_expansion = node.parent.is_some_and(|parent| {
        matches!(body.source.node(parent).kind, NodeKind::If | NodeKind::Loop | NodeKind::Switch)
            && !["if", "while", "for", "do", "switch"].iter().any(|keyword| text(parent).starts_with(keyword))
    });
    !is_expansion && !is_in_expansion && node.words.iter().all(|word| &**word != "sizeof")
}

fn is_parameter(body: &Function, register: Register) -> bool {
    body.parameters.iter().any(|parameter| parameter.register == register)
}

/// Whether what a block tests comes from a register of some kind, or from one that such an instruction sets.
fn depends_on(
    body: &Function,
    tester: &Block,
    is_wanted: impl Fn(Register, Option<&Instruction>) -> bool,
) -> bool {
    let mut pending: Vec<_> =
        tester.terminator.0.operand().map(|it| (it, tester, tester.instructions.len())).into_iter().collect();
    let mut seen = FxHashSet::default();
    while let Some((operand, block, before)) = pending.pop() {
        let Operand::Register(register) = operand else { continue };
        if is_wanted(register, None) {
            return true;
        }
        let assigns = |block: &Block, at: usize| block.instructions[at].0.result() == Some(register);
        // Temporaries are reused, so only the nearest assignment counts if there is one.
        let sources: Vec<_> = match (0..before).rfind(|at| assigns(block, *at)) {
            Some(at) => vec![(block, at)],
            None => (body.blocks.iter())
                .flat_map(|block| (0..block.instructions.len()).map(move |at| (block, at)))
                .filter(|(block, at)| assigns(block, *at))
                .collect(),
        };
        for (block, at) in sources {
            let (source, _) = &block.instructions[at];
            if seen.insert(std::ptr::from_ref(source)) {
                if is_wanted(register, Some(source)) {
                    return true;
                }
                pending.extend(source.operands().into_iter().map(|operand| (operand, block, at)));
            }
        }
    }
    false
}

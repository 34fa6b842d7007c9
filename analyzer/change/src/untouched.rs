//! The blocks in which the paths of a baseline hold, word for word, in the next version.

use pathlens_flow::shapes;
use pathlens_ir::{Block, BlockId, Function, Origin, Program, SymbolRef, Terminator};

use crate::{Edit, Mark, Side};

/// Control can come back to these from anywhere.
const JUMP_TARGETS: [&str; 2] = ["setjmp", "getcontext"];

/// The other blocks of the new version. `None` if the edit bears on every path, as by changing what the inputs are.
pub(crate) fn edited_blocks(edit: &Edit) -> Option<Vec<(SymbolRef, BlockId)>> {
    let ([old, new], means) = ([Side::Old, Side::New].map(|side| edit.version(side)), edit.means);
    let is_plain = means.shard.is_none()
        && means.directed.is_none()
        && means.samples.is_empty()
        && edit.renames.is_empty()
        && edit.baseline.has_types_of(new.program)
        && new.program.constructors().is_empty()
        && shapes(old.program, old.function) == shapes(new.program, new.function);
    is_plain.then_some(())?;
    let mut edited = edit.partings[1].clone();
    for at in new.reach() {
        let key = new.program.key(at);
        (!JUMP_TARGETS.iter().any(|name| key.contains(name))).then_some(())?;
        let Some(was) = old.program.find(key).filter(|_| edit.programs.is_edited(Side::New, at)) else {
            continue;
        };
        let (before, after) = old.program.function(was).zip(new.program.function(at))?;
        let matched = edit.programs.function(Side::New, key)?;
        (head(old.program, was) == head(new.program, at) && before.is_property == after.is_property)
            .then_some(())?;
        let is_same_place = |origin: Origin| {
            let node = after.source.node_of(origin);
            before.source.node_of(origin) == node
                && matched.partner(Side::New, node) == Some(node)
                && matched.marks(Side::New)[node.index()] == Mark::Same
                && before.source.node(node).words == after.source.node(node).words
        };
        let is_alike = |id: &BlockId| {
            let (Some(one), other) = (before.blocks.get(id.index()), &after.blocks[id.index()]) else {
                return false;
            };
            !edit.partings[0].contains(&(was, *id))
                && one.origins().eq(other.origins())
                && ending(one) == ending(other)
                && other.origins().all(is_same_place)
        };
        edited
            .extend((0..after.blocks.len()).map(BlockId::new).filter(|id| !is_alike(id)).map(|id| (at, id)));
    }
    edited.sort_unstable();
    edited.dedup();
    Some(edited)
}

fn head(program: &Program, at: SymbolRef) -> impl PartialEq {
    let symbol = program.symbol(at);
    let parameters = program.function(at).map(|body: &Function| &body.parameters);
    (symbol.ty, symbol.is_public, symbol.never_returns, &symbol.attributes, &symbol.stands_for, parameters)
}

/// The ways out of a block, and the nodes that name them.
fn ending(block: &Block) -> impl PartialEq {
    let labels = match &block.terminator.0 {
        Terminator::Switch { arms, .. } => arms.iter().map(|arm| arm.label).collect(),
        _ => vec![],
    };
    (block.terminator.0.successors(), block.terminator.0.site(), labels)
}

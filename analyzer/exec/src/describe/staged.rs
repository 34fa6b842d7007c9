//! Names the blocks that a scene's variables lead to, so that what the last call does to them can be told.

use pathlens_ir::{Name, Scalar, TypeRef};

use super::effects::Effects;
use crate::inputs::spell_steps;
use crate::machine::Machine;
use crate::state::{State, Storage};
use crate::value::{Bits, ObjectId, Value};
use crate::{Approach, Step};

const MOST_BLOCKS: usize = 128;

/// Gives them, nearest first.
pub(super) fn name_blocks<'p>(
    vm: &Machine<'p>,
    state: &mut State<'p>,
    effects: &mut Effects,
) -> Vec<ObjectId> {
    let is_global = |id: &ObjectId| vm.inputs.object(*id).is_some() && vm.inputs.pointee(*id).is_none();
    let Some(mut holders) = vm.stage.as_ref().map(|it| it.objects.clone()) else { return vec![] };
    holders.extend(state.memory.ids().into_iter().filter(is_global));
    let first = holders.len();
    for next in 0..first + MOST_BLOCKS {
        let Some(&holder) = holders.get(next) else { break };
        for cell in state.memory.get(holder).map(|it| it.written.all().to_vec()).unwrap_or_default() {
            let Some(Value::Pointer(to)) = cell.whole() else { continue };
            let is_block =
                state.memory.get(to.object).is_some_and(|it| matches!(it.storage, Storage::Heap(_)));
            let leaves = if is_block && !holders.contains(&to.object) {
                vm.leaves_of(state, holder, cell.start..cell.end, 4)
            } else {
                vec![]
            };
            let Some(leaf) = leaves.into_iter().find(|it| it.scalar == Scalar::Pointer) else { continue };
            let pointee = vm.program.types(leaf.ty).pointee(leaf.ty.id).map(|it| leaf.ty.with(it));
            let name = name_in(vm, effects, holder, &leaf.steps)
                .filter(|_| pointee.is_some() && holders.len() < first + MOST_BLOCKS);
            let holders_so_far =
                holders_of(vm, state, effects, holder).filter(|_| to.offset == Bits::Known(0));
            if let Some((name, block)) = name.zip(state.memory.get_mut(to.object)) {
                block.element = block.element.or(pointee);
                let bare = |ty: Option<TypeRef>| ty.map(|ty| ty.with(vm.program.types(ty).bare_id(ty.id)));
                let is_plain = bare(block.element) == bare(pointee)
                    && !matches!(leaf.steps.first(), Some(Step::View { .. }));
                let way = holders_so_far
                    .filter(|_| is_plain)
                    .map(|holders| Approach { expression: name.as_str().into(), holders });
                effects.ways.extend(way.map(|way| (to.object, way)));
                effects.allocations.insert(to.object, Name::from(name));
                holders.push(to.object);
            }
        }
    }
    holders.split_off(first)
}

/// The types of an object and of those on the way to it. `None` if that is not plain.
fn holders_of(vm: &Machine, state: &State, effects: &Effects, object: ObjectId) -> Option<Vec<TypeRef>> {
    match vm.inputs.object(object) {
        Some(variable) => Some(vec![variable.element]),
        None => {
            Some([&effects.ways.get(&object)?.holders[..], &[state.memory.get(object)?.element?]].concat())
        }
    }
}

/// The C expression for a scalar of an object. `None` for a block that has no name yet.
pub(super) fn name_in(vm: &Machine, effects: &Effects, object: ObjectId, steps: &[Step]) -> Option<String> {
    let is_staged = vm.stage.as_ref().is_some_and(|it| it.objects.contains(&object));
    Some(match (vm.inputs.object(object), steps) {
        (Some(variable), _) if is_staged && variable.is_single => {
            format!("{}{}", variable.name, spell_steps(steps))
        }
        (Some(shared), _) => vm.leaf_name(shared, steps),
        (None, [Step::Index(0), Step::Field(member), rest @ ..]) if vm.stage.is_some() => {
            format!("{}->{member}{}", effects.allocations.get(&object)?, spell_steps(rest))
        }
        (None, _) => format!("{}{}", effects.allocations.get(&object)?, spell_steps(steps)),
    })
}

//! What a path leaves behind, still as values over the inputs.

use std::rc::Rc;

use pathlens_ir::{Name, Scalar};
use rustc_hash::FxHashMap;

use super::staged::{name_blocks, name_in};
use crate::inputs::{Kind, Leaf, leaves, spell_steps};
use crate::machine::{Halt, Machine};
use crate::memory::bytes::is_own_write;
use crate::run::frames::result_type;
use crate::state::{CallRecord, Cell, State, Storage};
use crate::value::{BYTE, Bits, ObjectId, Value};
use crate::{Approach, Root, Step};

/// The scalars listed for one object.
const MOST_WRITES: usize = 1024;
/// Those listed for one run of bytes that was filled or copied as a whole.
const MOST_WRITES_PER_RUN: usize = 256;
/// The allocations listed for one path.
const MOST_ALLOCATIONS: usize = 1024;

#[derive(Clone, Default)]
pub struct Effects {
    pub returned: Vec<Effect>,
    pub exit: Option<Value>,
    pub writes: Vec<(ObjectId, Effect)>,
    pub calls: Vec<Rc<CallRecord>>,
    /// The allocations that the caller can reach, named in the order that they are found.
    pub allocations: FxHashMap<ObjectId, Name>,
    /// Those of them that a scene's variables lead to plainly.
    pub ways: FxHashMap<ObjectId, Approach>,
}

#[derive(Clone)]
pub struct Effect {
    pub name: String,
    pub leaf: Leaf,
    pub value: Value,
}

impl Effects {
    pub(crate) fn before_fault(state: &State) -> Self {
        Self { calls: state.world.calls.clone(), ..Self::default() }
    }
}

pub(super) fn effects<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, end: &Halt) -> Effects {
    let mut effects = Effects::before_fault(state);
    match *end {
        Halt::Returned(value) => effects.returned = returned(vm, state, value),
        Halt::Exited(_) if state.world.has_jumped_out || state.world.has_gone_round => {
            effects.exit = Some(Value::Unset)
        }
        Halt::Exited(status) => {
            return Effects { exit: Some(status.map_or(Value::Unset, Value::Bits)), ..effects };
        }
        _ => {}
    }
    let mut written = state.memory.ids();
    written.retain(|id| {
        is_visible(vm, *id) && state.memory.get(*id).is_some_and(|block| !block.written.all().is_empty())
    });
    written.sort_by_key(|id| vm.inputs.object(*id).map(|shared| shared.name.clone()));
    written.extend(name_blocks(vm, state, &mut effects));
    let named = effects.allocations.len();
    for object in written {
        add_writes(vm, state, object, &mut effects);
    }
    // The list of writes grows as it is walked.
    for next in 0.. {
        let written = || Some(&effects.writes.get(next - effects.returned.len())?.1);
        let Some(effect) = effects.returned.get(next).or_else(written) else { break };
        let (value, ty) = (effect.value, effect.leaf.ty);
        let Value::Pointer(pointer) = vm.resolve(state, value) else { continue };
        let block = state.memory.get(pointer.object);
        let is_live =
            block.is_some_and(|it| matches!(it.storage, Storage::Heap(_)) && it.freed != Bits::TRUE);
        if is_live && !effects.allocations.contains_key(&pointer.object) {
            if effects.allocations.len() >= MOST_ALLOCATIONS {
                break;
            }
            let pointee = vm.program.types(ty).pointee(ty.id).map(|pointee| ty.with(pointee));
            if let Some(block) = state.memory.get_mut(pointer.object) {
                block.element = block.element.or(pointee);
            }
            let name = format!("new#{}", effects.allocations.len() - named + 1);
            effects.allocations.insert(pointer.object, name.into());
            add_writes(vm, state, pointer.object, &mut effects);
        }
    }
    effects
}

/// Whether the caller can see an object without being handed a pointer to it.
fn is_visible(vm: &Machine, object: ObjectId) -> bool {
    let kind = vm.inputs.kind(object);
    matches!(kind, Some(Kind::Pointee | Kind::Constant { .. } | Kind::Variable(Root::Global(_))))
}

fn returned<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, value: Value) -> Vec<Effect> {
    let ty = result_type(vm, vm.entry);
    let size = vm.program.types(ty).size(ty.id).unwrap_or(0) as i64;
    let scalars = without_overlaps(vm, leaves(vm.program, ty, (0, false), 0..size, MOST_WRITES));
    let is_aggregate = vm.program.types(ty).is_aggregate(ty.id);
    let effect = |leaf| {
        let value = match value {
            Value::Pointer(copy) if is_aggregate => read_leaf(vm, state, copy.object, &leaf),
            _ => value,
        };
        Effect { name: format!("result{}", spell_steps(&leaf.steps)), leaf, value }
    };
    scalars.into_iter().map(effect).collect()
}

fn add_writes<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId, effects: &mut Effects) {
    let Some(block) = state.memory.get(object).filter(|block| block.freed != Bits::TRUE) else { return };
    let found =
        state.world.history.started.as_ref().filter(|_| vm.stage.is_some()).and_then(|it| it.get(object));
    let was_there = |cell: &Cell| {
        found.is_some_and(|it| {
            it.written.within(cell.start, cell.end).iter().any(|it| it.clip(cell.start, cell.end) == *cell)
        })
    };
    let cells = block
        .written
        .all()
        .iter()
        .filter(|cell| is_own_write(vm, state, cell) && !was_there(cell))
        .take(MOST_WRITES);
    let scalars = cells.flat_map(|cell| leaves_under(vm, state, object, *cell)).collect();
    for leaf in without_overlaps(vm, scalars) {
        let Some(name) = name_in(vm, effects, object, &leaf.steps) else { continue };
        let value = read_leaf(vm, state, object, &leaf);
        effects.writes.push((object, Effect { name, leaf, value }));
    }
}

/// The scalars that best describe a written cell.
fn leaves_under(vm: &Machine, state: &State, object: ObjectId, cell: Cell) -> Vec<Leaf> {
    let mut found = vm.leaves_of(state, object, cell.start..cell.end, MOST_WRITES_PER_RUN);
    let is_pointer = matches!(cell.whole(), Some(Value::Pointer(_)));
    let fits = |leaf: &&Leaf| (leaf.offset, leaf.end(), leaf.bits) == (cell.start, cell.end, None);
    let exact = found.iter().filter(fits).min_by_key(|leaf| (leaf.scalar == Scalar::Pointer) != is_pointer);
    if let Some(exact) = exact {
        return vec![exact.clone()];
    }
    let element = state.memory.get(object).and_then(|block| block.element);
    if let (true, Some(ty)) = (found.is_empty(), element) {
        let byte =
            |offset| Leaf { offset, size: 1, ty, scalar: BYTE, bits: None, steps: vec![Step::Byte(offset)] };
        found.extend((cell.start..cell.end).take(MOST_WRITES_PER_RUN).map(byte));
    }
    found
}

fn read_leaf<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId, leaf: &Leaf) -> Value {
    match leaf.bits {
        Some(field) => vm.read_field(state, object, leaf.offset, leaf.scalar, field),
        None => vm.read(state, object, leaf.offset, leaf.scalar),
    }
}

/// Keeps the first of any scalars that share bits, as the members of a union do.
fn without_overlaps(vm: &Machine, mut scalars: Vec<Leaf>) -> Vec<Leaf> {
    let is_big_endian = vm.program.target().is_big_endian;
    let first_bit = |leaf: &Leaf| {
        i128::from(leaf.offset) * 8 + leaf.bits.map_or(0, |field| field.lead(is_big_endian).into())
    };
    scalars.sort_by_key(first_bit);
    let mut free_from = i128::MIN;
    scalars.retain(|leaf| {
        let is_free = first_bit(leaf) >= free_from;
        if is_free {
            free_from =
                first_bit(leaf) + leaf.bits.map_or(i128::from(leaf.size) * 8, |field| field.width.into());
        }
        is_free
    });
    scalars
}

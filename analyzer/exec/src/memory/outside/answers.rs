//! Inputs that the outside gives one after another, and memory that it fills.

use pathlens_ir::{Scalar, Type, TypeId, TypeRef};

use crate::hazard::Hazard;
use crate::inputs::{Kind, Provenance, Shared};
use crate::machine::{Flow, Halt, Machine};
use crate::state::{Block, Cell, Content, Escape, Extent, LARGEST_OBJECT, State};
use crate::value::{Bits, ObjectId, Pointer, Value};
use crate::{Input, Label, Root, Route};

/// The next of the outside's answers to one question: `read()`, then `read()#2`.
pub fn next_answer(state: &mut State, question: &Label) -> Label {
    let (answer, answers) = (peek_answer(state, question), &mut state.world_mut().answers);
    match answers.iter_mut().find(|(known, _)| *known == question.input) {
        Some((_, count)) => *count += 1,
        None => answers.push((question.input.clone(), 1)),
    }
    answer
}

/// What [`next_answer`] would give, for a model that may yet fork.
pub(crate) fn peek_answer(state: &State, question: &Label) -> Label {
    let known = state.world.answers.iter().find(|(known, _)| *known == question.input);
    question.answer(known.map_or(1, |(_, count)| count + 1))
}

/// A fresh input. `caveat` says why no test can supply it, if none can.
pub(crate) fn environment_input<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    label: &Label,
    ty: Scalar,
    caveat: Option<&str>,
) -> Flow<Value> {
    let declared =
        type_for(vm, state, ty).ok_or_else(|| Halt::unsupported(&format!("the type of `{}`", label.name)))?;
    let object = vm.variable_object(label, Root::Environment, declared, Provenance::Outside);
    if let Some(caveat) = caveat {
        state.note_caveat(caveat);
    }
    Ok(vm.take_input(state, object, declared))
}

/// Gives a global other contents, which are this input.
pub(crate) fn forget_contents<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, id: ObjectId, label: &Label) {
    let Some(ty) = vm.inputs.object(id).map(|shared| shared.element) else { return };
    let end = vm.program.types(ty).size(ty.id).unwrap_or(0) as i64;
    let source = vm.variable_object(label, Root::Environment, ty, Provenance::State);
    vm.put(state, id, input_cell(source, 0, end));
}

/// Bytes that hold an input, from its first on.
pub(crate) fn input_cell(input: ObjectId, start: i64, end: i64) -> Cell {
    Cell { start, end, content: Content::Initial { object: input, offset: 0 } }
}

/// The size of a block, or the most that it may be.
pub(crate) fn most_bytes(block: &Block) -> u64 {
    if let Extent::Sized(Bits::Known(size)) = block.extent { size } else { LARGEST_OBJECT }
}

/// A type of the running unit that is this scalar.
pub(crate) fn type_for(vm: &Machine, state: &State, ty: Scalar) -> Option<TypeRef> {
    let unit = state.frame.symbol.unit;
    let types = &vm.program.units()[unit as usize].types;
    let suits = |id: &TypeId| match &types[*id] {
        Type::Pointer(to) => {
            ty == Scalar::Pointer && (types.is_plain_char(*to) || *types.bare(*to) == Type::Void)
        }
        Type::Int { .. } | Type::Float { .. } | Type::Bool => {
            types.scalar(*id) == Some(ty) && !types.is_plain_char(*id)
        }
        _ => false,
    };
    types.ids().find(suits).map(|id| TypeRef { unit, id })
}

pub(crate) fn mark_escaped(vm: &Machine, state: &mut State, object: ObjectId, how: Escape, is_kept: bool) {
    if let Some(block) = state.memory.get_mut(object) {
        block.escape.get_or_insert(how.clone()).is_writable |= how.is_writable;
    }
    if is_kept && vm.scrutiny.is_some() && !state.world.history.kept.contains(&object) {
        state.world_mut().history.kept.push(object);
    }
}

/// The live locals and allocations that some values lead to through each other, nearest first.
pub(crate) fn made_behind<'p>(vm: &mut Machine<'p>, state: &State<'p>, values: Vec<Value>) -> Vec<ObjectId> {
    let (mut pending, mut found) = (std::collections::VecDeque::from_iter(values), vec![]);
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(value) = pending.pop_front() {
        if let Value::Pointer(Pointer { object: object @ ObjectId::Made(_), .. }) = vm.resolve(state, value)
            && let Some(block) = state.memory.get(object).filter(|block| block.freed != Bits::TRUE)
            && seen.insert(object)
        {
            found.push(object);
            pending.extend(block.written.all().iter().filter_map(|cell| cell.whole()));
        }
    }
    found
}

/// An object's contents after what may have changed it. `None` for a local that has not escaped.
pub(crate) fn changed_object(
    vm: &mut Machine,
    block: Option<&Block>,
    object: ObjectId,
    by: Vec<Input>,
    cause: &str,
    hazards: Vec<Hazard>,
) -> Option<ObjectId> {
    if let Some(own) = vm.inputs.object(object) {
        let input = Route::Changed(own.input.clone(), by).into();
        let label = Label { input, name: format!("{cause}.{}", own.name) };
        let shared = Shared {
            is_indexed: own.is_indexed,
            is_raw: own.is_raw,
            origin: own.origin.or(Some(object)),
            hazards: [hazards, own.hazards.clone()].concat(),
            ..Shared::new(&label, Kind::Variable(Root::Environment), own.element, Provenance::Outside)
        };
        return Some(vm.known_or_new(shared));
    }
    let block = block?;
    let input = Route::Changed(block.escape.as_ref()?.input.clone(), by).into();
    let label = Label { input, name: format!("{cause}.{}", block.name.as_deref().unwrap_or("block")) };
    let element = block.element.unwrap_or(vm.program.type_of(vm.entry));
    let is_whole =
        block.extent == Extent::Sized(Bits::Known(vm.program.types(element).size(element.id).unwrap_or(0)));
    let shared = Shared::new(&label, Kind::Variable(Root::Environment), element, Provenance::Outside);
    let is_raw = !is_whole && vm.is_raw(element);
    Some(vm.known_or_new(Shared { is_indexed: !is_whole, is_raw, hazards, ..shared }))
}

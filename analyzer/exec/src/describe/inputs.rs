//! The inputs that a path read, and values for them that are easy to read.

use pathlens_solver::{Constraints, Model, Node, Notation, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::condition::notation;
use crate::inputs::{Provenance, leaves};
use crate::machine::Machine;
use crate::state::{Block, Extent, State};
use crate::value::{BYTE, Bits, Value};

const MOST_PARAMETER_SCALARS: usize = 64;

/// What a path read, in order.
pub struct PathInputs {
    pub(super) scalars: Vec<u32>,
    pub(super) variables: Vec<Var>,
}

pub fn path_inputs<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) -> PathInputs {
    // A record or an array that is passed by value is listed even where it is not read.
    for object in vm.inputs.parameters.clone() {
        let Some(ty) = vm.inputs.object(object).map(|shared| shared.element) else { continue };
        if vm.program.types(ty).is_aggregate(ty.id) {
            let size = vm.program.types(ty).size(ty.id).unwrap_or(0) as i64;
            for leaf in leaves(vm.program, ty, (0, false), 0..size, MOST_PARAMETER_SCALARS) {
                let ty = if leaf.bits.is_some() { BYTE } else { leaf.scalar };
                vm.read_initial(state, object, leaf.offset, ty);
            }
        }
    }
    let mut scalars: Vec<_> = vm.trails.inputs(state.trail).collect();
    scalars.reverse();
    let mut seen = FxHashSet::with_capacity_and_hasher(scalars.len(), Default::default());
    scalars.retain(|id| seen.insert(*id) && !vm.is_ambient(vm.inputs.scalar(*id).object));
    // Parameters in their order, and the scalars of one object together.
    let (parameters, mut others) = (&vm.inputs.parameters, FxHashMap::default());
    scalars.sort_by_cached_key(|id| {
        let (input, next) = (vm.inputs.scalar(*id), parameters.len() + others.len());
        let position = (parameters.iter().position(|object| *object == input.object))
            .unwrap_or_else(|| *others.entry(input.object).or_insert(next));
        (position, input.leaf.offset)
    });
    let own = scalars.iter().map(|id| vm.inputs.scalar(*id)).flat_map(|it| match (&it.variable, it.value) {
        (None, Value::Bits(Bits::Term(term))) => vm.terms.variables(term),
        (variable, _) => variable.as_slice(),
    });
    let offsets = state.memory.aliases.iter().filter_map(|(_, to)| to.offset.term());
    let mentioned = state.constraints.iter().chain(offsets).flat_map(|term| vm.terms.variables(term));
    let mut listed = vec![false; vm.terms.variable_count()];
    vm.open_results.switch.into_iter().for_each(|var| listed[var.index()] = true);
    let is_new = |var: &Var| !std::mem::replace(&mut listed[var.index()], true);
    PathInputs { variables: own.chain(mentioned).copied().filter(is_new).collect(), scalars }
}

/// An input for the same path that is easier to read.
pub fn tidy(vm: &mut Machine, state: &State, inputs: &PathInputs, model: &Model) -> Model {
    let (mut distinct, mut text) = (vec![], vec![]);
    for var in inputs.scalars.iter().filter_map(|id| vm.inputs.scalar(*id).variable) {
        let variable = vm.inputs.variable(var);
        match (variable.provenance, notation(vm, variable)) {
            (_, Notation::Char { .. }) => text.push(var),
            (Provenance::Plain, Notation::Signed | Notation::Unsigned) => distinct.push(var),
            _ => {}
        }
    }
    let (mut constraints, mut model) = (state.constraints.clone(), model.clone());
    let blocks = state.memory.ids().into_iter().filter_map(|object| state.memory.get(object));
    for string in blocks.filter(|block| block.extent == Extent::Terminated) {
        shorten_string(vm, string, &mut constraints, &mut model);
    }
    pathlens_solver::tidy(&vm.terms, &constraints, &model, &distinct, &text)
}

/// Ends a string early where the path allows, since a model reads every byte that it may have.
fn shorten_string(vm: &mut Machine, string: &Block, constraints: &mut Constraints, model: &mut Model) {
    const READABLE: i64 = 3;
    for cell in string.initial.all().iter().filter(|cell| cell.start >= READABLE) {
        let Some(Value::Bits(Bits::Term(byte))) = cell.whole() else { continue };
        let Node::Variable(var) = vm.terms.node(byte) else { continue };
        let mut shorter = model.clone();
        shorter.set(var, 0);
        if constraints.iter().all(|holds| vm.terms.eval(holds, &shorter) != 0) {
            let zero = vm.terms.constant(vm.terms.bits(byte), 0);
            let is_end = vm.terms.eq(byte, zero);
            constraints.push(&mut vm.terms, is_end);
            *model = shorter;
            return;
        }
    }
}

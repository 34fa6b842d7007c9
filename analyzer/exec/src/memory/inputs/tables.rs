//! A pointer to constant data may lead to one of the program's own tables. Only a seed says so: a search invents the data.

use pathlens_ir::{Definition, SymbolRef, TypeRef};

use crate::machine::{Flow, Machine};
use crate::state::State;
use crate::value::{ObjectId, Pointer};
use crate::{Datum, Given};

const MOST_TABLES: usize = 8;

/// The constants of the function's file that are what an input points to, or begin with that.
pub(crate) fn tables_for(vm: &Machine, object: ObjectId) -> Vec<SymbolRef> {
    let is_constant_record = |ty: &TypeRef| {
        let types = vm.program.types(*ty);
        types.qualifiers(ty.id).constant && types.record(ty.id).is_some()
    };
    let wanted = vm.inputs.pointee(object).map(|shared| shared.element);
    let Some(wanted) = wanted.filter(|it| it.unit == vm.entry.unit && is_constant_record(it)) else {
        return vec![];
    };
    let (unit, types) = (vm.program.unit(vm.entry), vm.program.types(wanted));
    let suits = |id: &_| {
        let mut firsts = std::iter::successors(Some(unit.symbol(*id).ty), |it| {
            Some(types.record(*it)?.fields.first()?.ty)
        });
        matches!(&unit.symbol(*id).definition, Definition::Data(data) if data.is_read_only)
            && !unit.symbol(*id).name.contains(['.', ':'])
            && firsts.any(|it| types.bare_id(it) == types.bare_id(wanted.id))
    };
    unit.symbol_ids().filter(suits).take(MOST_TABLES).map(|id| SymbolRef { id, ..vm.entry }).collect()
}

/// Lets an input that is about to be used be the table that the state's seed says. True if it is one.
/// A search leaves such seeds to a replay, since its other states know nothing of the table.
pub(super) fn follow_table<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId) -> Flow<bool> {
    let choices =
        vm.inputs.pointee(object).map(|shared| vm.inputs.seeding.tables(&shared.input, &shared.name));
    let Some(choices) = choices.filter(|it| !it.is_empty()) else { return Ok(false) };
    let table =
        |seed: &u32| choices.iter().find(|(own, _)| own == seed).and_then(|(_, key)| vm.program.find(key));
    let own = state.seeds.first().and_then(table).filter(|_| vm.is_replay());
    state.model = vm.witness(state).clone();
    let others: Vec<_> = state.seeds.extract_if(.., |seed| table(seed) != own).collect();
    if vm.is_replay() && !others.is_empty() {
        vm.offshoots.push(State { seeds: others, ..state.clone() });
    }
    let Some(own) = own else { return Ok(false) };
    let table = Pointer::to(vm.symbol_object(own));
    state.memory.tables.push((object, own));
    vm.bind(state, object, table).map(|()| true)
}

/// The same choices, for a seed.
pub(crate) fn tables_given(vm: &Machine, state: &State) -> Vec<Given> {
    let given = |(object, table): &(ObjectId, SymbolRef)| {
        let (shared, key) = (vm.inputs.object(*object)?, vm.program.key(*table).clone());
        Some(Given {
            input: Some(shared.input.clone()),
            name: shared.name.clone(),
            value: Datum::Symbol { key, offset: 0 },
        })
    };
    state.memory.tables.iter().filter_map(given).collect()
}

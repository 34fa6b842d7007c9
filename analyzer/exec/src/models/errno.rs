//! `errno`. It is an input on entry, models set it as glibc does, and a call to the outside leaves it unknown.

use pathlens_flow::ERRNO_LOCATORS;
use pathlens_ir::TypeRef;
use pathlens_solver::Var;

use super::{int, library_object};
use crate::inputs::Provenance;
use crate::machine::{Machine, minds_hazards};
use crate::memory::outside::answers::{input_cell, mark_escaped, type_for};
use crate::run::frames::result_type;
use crate::state::{Cell, Escape, State};
use crate::value::{Bits, Calculator, ObjectId, Value};
use crate::{Label, Root, Route};

pub(crate) const NO_MEMORY: u64 = 12;
pub(crate) const INVALID_ARGUMENT: u64 = 22;
pub(super) const DOMAIN_ERROR: u64 = 33;
pub(super) const RANGE_ERROR: u64 = 34;

pub(super) fn errno<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) -> ObjectId {
    let int = int(vm);
    library_object(vm, state, "errno", vm.size_of(int), |vm, state, object| {
        let value = match vm.is_main() {
            true => Bits::Known(0),
            false => vm.plain_variable(&Label::outside("errno"), vm.width(int), true, Provenance::Outside),
        };
        vm.write(state, object, 0, int, value.into());
        if minds_hazards(vm) && vm.scrutiny.as_ref().is_some_and(|it| it.flow().exposes_errno()) {
            let how = Escape { input: Label::outside("errno").input, is_writable: true };
            mark_escaped(vm, state, object, how, false);
        }
    })
}

pub(super) fn set_errno_if<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, fails: Bits, code: u64) {
    if fails == Bits::FALSE || errno_type(vm, state).is_none() {
        return;
    }
    let (errno, int) = (errno(vm, state), int(vm));
    let old = if fails == Bits::TRUE { Value::ZERO } else { vm.read(state, errno, 0, int) };
    let old = vm.as_bits(state, old).unwrap_or(Bits::Known(0));
    let new = vm.terms.choose(fails, vm.width(int), Bits::Known(code), old);
    vm.write(state, errno, 0, int, new.into());
}

/// It becomes an input only if the path goes on to read it.
pub(super) fn forget_errno<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, call: &Label) {
    let Some(ty) = errno_type(vm, state) else { return };
    let source =
        vm.variable_object(&call.then(Route::Errno, ".errno"), Root::Environment, ty, Provenance::Outside);
    let (errno, end) = (errno(vm, state), vm.size_of(int(vm)) as i64);
    vm.put(state, errno, input_cell(source, 0, end));
}

/// What it holds now, if the program mentions it.
pub fn errno_cell<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) -> Option<Cell> {
    errno_type(vm, state)?;
    let (errno, int) = (errno(vm, state), int(vm));
    match *state.memory.get(errno)?.written.all() {
        [only] => Some(only),
        _ => Some(Cell::holding(0, vm.size_of(int), vm.read(state, errno, 0, int))),
    }
}

/// Its variable and its type, if the path has used it.
pub(crate) fn errno_on_entry(vm: &Machine, state: &State) -> Option<(Var, TypeRef)> {
    state.world.library.iter().find(|(name, _)| *name == "errno")?;
    vm.inputs.variables_of(&Label::outside("errno").input).next().zip(errno_type(vm, state))
}

/// `None` if the program never mentions `errno`, and neither does the scrutiny.
fn errno_type(vm: &Machine, state: &State) -> Option<TypeRef> {
    let Some(own) = ERRNO_LOCATORS.iter().find_map(|name| vm.program.find(name)) else {
        let scrutiny = vm.scrutiny.as_ref()?;
        let is_used = |name: &&&str| vm.program.find(name).is_some() || scrutiny.declaration(name).is_some();
        // A root sets it and is no event, so nothing else would show that one has moved.
        ERRNO_LOCATORS.iter().chain(&["sqrt", "sqrtf"]).find(is_used)?;
        return type_for(vm, state, int(vm));
    };
    let pointer = result_type(vm, own);
    Some(pointer.with(vm.program.types(pointer).pointee(pointer.id)?))
}

//! The sizes that a call is told its buffers have.

use pathlens_flow::{Span, is_library_function};

use super::Site;
use super::memory::clamp_size;
use super::outside::bytes_in;
use crate::machine::{Flow, Machine};
use crate::memory::access::Intent;
use crate::state::{Extent, State};
use crate::value::{Bits, ObjectId, Value};

/// Linux's `PATH_MAX`, which `realpath` takes its buffer to have.
const LONGEST_PATH: u64 = 4096;

/// Checks each buffer that the library's table or an `access` attribute gives a count.
pub(super) fn check_sizes<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow {
    if !site.arguments.iter().any(|(value, _)| matches!(value, Value::Pointer(_))) {
        return Ok(());
    }
    for (argument, used) in site.effects(vm).arguments.into_iter().enumerate() {
        if let Span::Counted(..) = used.span
            && let Some(size) = bytes_in(vm, state, site, argument, used.span)
        {
            let intent = if used.writes { Intent::Write } else { Intent::Read };
            check_room(vm, state, site.value(argument)?, size, intent)?;
        }
    }
    let is_library = || site.declaration.is_some_and(|at| is_library_function(vm.program, at));
    if site.name == "realpath" && vm.program.target().is_host && is_library() {
        check_room(vm, state, site.value(1)?, Bits::Known(LONGEST_PATH), Intent::Write)?;
    }
    Ok(())
}

/// Checks that `size` bytes lie at an address, if its object's size is no guess.
pub(super) fn check_room<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    address: Value,
    size: Bits,
    intent: Intent,
) -> Flow {
    let Value::Pointer(at) = vm.resolve(state, address) else { return Ok(()) };
    let is_sized = size_of_object(vm, state, at.object).is_some();
    let size = clamp_size(vm, state, size);
    if is_sized && size != Bits::Known(0) && vm.is_null(state, at.object) != Bits::TRUE {
        vm.reach(state, address, size, intent)?;
    }
    Ok(())
}

/// `None` where that is a guess.
pub(super) fn size_of_object(vm: &Machine, state: &State, object: ObjectId) -> Option<Bits> {
    let own = state.memory.get(object).map(|block| block.extent);
    let extent = own.or(vm.inputs.object(object).map(|shared| shared.extent))?;
    if let Extent::Sized(size) = extent { Some(size) } else { None }
}

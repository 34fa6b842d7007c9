//! Static locals that lack a `const` and never change. A search takes them for inputs, but a test finds them as they start.

use pathlens_flow::is_changed;
use pathlens_ir::{Definition, Program, SymbolRef};
use pathlens_search::{Binding, Given, Root, Route, Step, Test};
use pathlens_solver::mask;

use crate::hidden::locate;

/// Drops the inputs that only say what such a table holds.
pub(crate) fn drop_local_tables(program: &Program, test: &mut Test) {
    test.inputs.retain(|it| is_initial(program, it) != Some(true));
}

pub(crate) fn is_in_a_local_table(program: &Program, given: &Given) -> bool {
    let root = given.input.as_ref().and_then(|it| it.ancestry().last());
    root.is_some_and(|it| matches!(it.route(), Route::Global(key) if table(program, key).is_some()))
}

fn table(program: &Program, key: &str) -> Option<SymbolRef> {
    program.find(key).filter(|at| key.contains("::") && !is_changed(program, *at))
}

fn is_initial(program: &Program, binding: &Binding) -> Option<bool> {
    let Root::Global(key) = &binding.root else { return None };
    let at = table(program, key)?;
    let Definition::Data(data) = &program.symbol(at).definition else { return None };
    let (offset, ty) =
        locate(program, program.type_of(at), &[&[Step::Index(0)], &binding.steps[..]].concat())?;
    let (start, size) =
        (usize::try_from(offset).ok()?, program.types(ty).size(ty.id).filter(|it| *it <= 16)?);
    let bytes = (start..start + size as usize).map(|at| data.bytes.get(at).copied().unwrap_or(0));
    Some(program.target().number(bytes) == binding.value.bits()? & mask(8 * size as u32))
}

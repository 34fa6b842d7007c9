//! Which statics hold state for a function, and which functions can change that.

use pathlens_ir::{Definition, Program, Scalar, SymbolId, SymbolRef};

use super::sort::is_named_to_end;
use crate::body::{Summary, summarize};

struct IsChanged(bool);

/// The data in a function's reach that a search takes for an input.
pub(super) fn statics(program: &Program, function: SymbolRef) -> Vec<SymbolRef> {
    let is_written = |at: &SymbolRef| {
        program.is_written(*at) && matches!(program.symbol(*at).definition, Definition::Data(_))
    };
    program.closure(function).into_iter().filter(is_written).collect()
}

/// Whether any code does change it. A local pointer to a table is enough to make that an input.
pub fn is_changed(program: &Program, data: SymbolRef) -> bool {
    let is_written = || program.symbols_of(data.unit).any(|user| writes(program, user, data));
    program.remembered(data, || IsChanged(program.symbol(data).is_public || is_written())).0
}

/// Those among `statics` that a function or its callees may read.
pub(super) fn read_by(program: &Program, function: SymbolRef, statics: &[SymbolRef]) -> Vec<SymbolRef> {
    let reach = program.closure(function);
    let is_read = |data: &SymbolRef| {
        reach.iter().any(|user| touches(program, *user, *data, |it, id| it.reads.contains(id)))
    };
    statics.iter().copied().filter(is_read).collect()
}

/// Whether a call may change one of `statics`, what that points to, or what it is the descriptor of.
pub(super) fn may_change(program: &Program, function: SymbolRef, statics: &[SymbolRef]) -> bool {
    let (reach, ends) = (program.closure(function), is_named_to_end(&program.symbol(function).name));
    statics.iter().filter(|data| reach.contains(data)).any(|data| {
        ends || !leads_nowhere(program, *data) || reach.iter().any(|user| writes(program, *user, *data))
    })
}

/// Whether it is a number, or a pointer to constant text.
fn leads_nowhere(program: &Program, data: SymbolRef) -> bool {
    let (types, ty) = (&program.unit(data).types, program.symbol(data).ty);
    match types.pointee(ty) {
        Some(to) => types.is_plain_char(to) && types.qualifiers(to).constant,
        None => matches!(types.scalar(ty), Some(Scalar::Int { .. } | Scalar::Float { .. })),
    }
}

fn writes(program: &Program, user: SymbolRef, data: SymbolRef) -> bool {
    touches(program, user, data, |it, id| it.writes.contains(id))
}

/// Whether a definition uses some data so, or lets its address out.
fn touches(
    program: &Program,
    user: SymbolRef,
    data: SymbolRef,
    does: fn(&Summary, &SymbolId) -> bool,
) -> bool {
    program.distinct_references(user).contains(&data)
        && program.function(user).is_none_or(|body| {
            let summary = program.remembered(user, || summarize(program, user.unit, body));
            let mut named = summary.reads.iter().chain(&summary.writes).chain(&summary.escapes);
            named.any(|id| {
                program.resolve(user.unit, *id) == data
                    && (does(&summary, id) || summary.escapes.contains(id))
            })
        })
}

//! Which of a path's outside calls a test answers, and which it leaves to run.

use std::collections::BTreeSet;

use pathlens_ir::SymbolRef;
use pathlens_search::{Binding, Datum, ObjectKind, OutsideCall, Root};

use crate::environment::{errno_call, is_called_elsewhere, is_result_ignored, uses_errno};
use crate::inputs::is_stream;
use crate::interpose::{REWRITTEN, is_formatter};
use crate::outside::is_from_library;
use crate::storage::Form;
use crate::values::Values;
use crate::{Case, Result, unwritable};

/// A test gives these a buffer that it has filled itself.
pub(crate) const JUMPS: [&str; 3] = ["longjmp", "_longjmp", "siglongjmp"];
/// The library's functions that only print, which a test can leave to run.
const PRINTERS: [&str; 4] = ["printf", "puts", "putchar", "perror"];
/// The same, when they are given a standard stream.
const STREAM_PRINTERS: [&str; 6] = ["fprintf", "fputs", "fputc", "putc", "fwrite", "fflush"];
/// What a compiler may turn other printing calls into.
const REWRITTEN_TO: [&str; 5] = ["puts", "putchar", "fwrite", "fputc", "fputs"];

/// The calls that the test answers, each with its index. A function is either played throughout, or left to run.
pub(super) fn played_calls<'a>(case: &Case, values: Values<'a>) -> Result<Vec<(usize, &'a OutsideCall)>> {
    let calls = || values.test.outcome.calls.iter().enumerate();
    let steered = calls().filter(|(index, call)| !may_run(case, values, *index, call));
    let mut needed: BTreeSet<_> = steered.map(|(_, call)| &*call.callee).collect();
    let library_calls = calls().filter(|(_, call)| library_function(values, call).is_some());
    let from_library: BTreeSet<_> = library_calls.map(|(_, call)| &*call.callee).collect();
    if needed.iter().any(|name| REWRITTEN_TO.contains(name)) {
        needed.extend(from_library.iter().filter(|name| REWRITTEN.contains(name)));
    }
    let is_unsure = |name: &&&str| {
        is_called_elsewhere(case, name)
            && (is_formatter(name) || (**name == "fputs" && is_result_ignored(case, name)))
    };
    match needed.intersection(&from_library).find(is_unsure) {
        Some(name) => Err(unwritable(format!(
            "it needs a stub for `{name}`, and a test cannot steer another file's calls to it"
        ))),
        None => Ok(calls().filter(|(_, call)| needed.contains(&*call.callee)).collect()),
    }
}

/// The real function must do no harm with made-up arguments, and its answer must not matter.
fn may_run(case: &Case, values: Values, index: usize, call: &OutsideCall) -> bool {
    let name = &*call.callee;
    let is_open = |object: &str| {
        is_stream(values.program, object)
            || values.object(object).is_some_and(|(at, _)| values.storage[at].form == Form::Stream)
    };
    let has_stream =
        call.arguments.iter().any(|value| matches!(value, Datum::Pointer { object, .. } if is_open(object)));
    let is_harmless =
        JUMPS.contains(&name) || PRINTERS.contains(&name) || (STREAM_PRINTERS.contains(&name) && has_stream);
    library_function(values, call).is_some() && is_harmless && !is_answer_used(case, values, index)
}

fn is_answer_used(case: &Case, values: Values, index: usize) -> bool {
    let test = values.test;
    let is_answer = |binding: &Binding| errno_call(test, binding).or(call_of(&binding.root)) == Some(index);
    test.inputs.iter().any(is_answer)
        && (uses_errno(case) || !is_result_ignored(case, &test.outcome.calls[index].callee))
}

fn call_of(root: &Root) -> Option<usize> {
    match root {
        Root::CallResult(call) | Root::CallOutput { call, .. } => Some(*call),
        _ => None,
    }
}

pub(super) fn is_callback(values: Values, call: &OutsideCall) -> bool {
    values.object(&call.callee).is_some_and(|(_, object)| object.kind == ObjectKind::Callback)
}

pub(super) fn library_function(values: Values, call: &OutsideCall) -> Option<SymbolRef> {
    let callee = values.program.find(&call.callee);
    callee.filter(|at| !is_callback(values, call) && is_from_library(values.program, *at))
}

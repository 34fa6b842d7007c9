//! The functions that play the outside world for one test: they check each call, and give the path's answers.

use std::collections::BTreeSet;

use pathlens_ir::TypeRef;
use pathlens_search::{Binding, Datum, ObjectKind, OutsideCall};

use crate::environment::{errno_call, is_called_elsewhere, is_result_ignored, uses_errno};
use crate::inputs::is_stream;
use crate::interpose::{REWRITTEN, errno_support, is_formatter, library_stub, neighbor_stub};
use crate::outside::{Header, Section, hook};
use crate::reply::{call_of, is_callback, library_function, reply};
use crate::values::{Form, Values};
use crate::{Case, Result, order, queries, unwritable};

/// A test gives these a buffer that it has filled itself.
pub(crate) const JUMPS: [&str; 3] = ["longjmp", "_longjmp", "siglongjmp"];
/// The library's functions that only print, which a test can leave to run.
const PRINTERS: [&str; 4] = ["printf", "puts", "putchar", "perror"];
/// The same, when they are given a standard stream.
const STREAM_PRINTERS: [&str; 6] = ["fprintf", "fputs", "fputc", "putc", "fwrite", "fflush"];
/// What a compiler may turn other printing calls into.
const REWRITTEN_TO: [&str; 5] = ["puts", "putchar", "fwrite", "fputc", "fputs"];

/// Each takes a case in its stub.
const MOST_CALLS: usize = 2000;

/// What one test adds to stand in for outside functions and callbacks.
#[derive(Default)]
pub(crate) struct Script {
    pub(crate) definitions: Vec<String>,
    /// Each hook to set, and the function to set it to.
    pub(crate) hooks: Vec<(String, String)>,
    /// How many calls the test's own functions must see.
    pub(crate) call_count: usize,
    /// The stubs that the hooks belong to, where the function has code elsewhere.
    pub(crate) sections: Vec<Section>,
}

impl Script {
    /// `values` has a table, and `test` is the name of the test's function.
    pub(crate) fn new(case: &Case, values: Values, test: &str) -> Result<Self> {
        let played = played_calls(case, values)?;
        if played.len() > MOST_CALLS {
            return Err(unwritable(format!(
                "it makes more than {MOST_CALLS} calls that a stub would have to answer"
            )));
        }
        let is_query = |name: &&str| {
            let at = values.global(name).ok().map(|(_, at)| at).or(values.neighbor(name));
            at.is_some_and(|at| matches!(queries::stand_in(values, "", at, &played), Ok(Some(_))))
        };
        let callees: BTreeSet<_> = played.iter().map(|(_, call)| &*call.callee).collect();
        let queries: Vec<_> = callees.into_iter().filter(is_query).collect();
        let counted: Vec<_> =
            played.iter().copied().filter(|(_, call)| !queries.contains(&&*call.callee)).collect();
        let is_ordered = !order::is_open(case, values.test)?;
        let mut script = Self { call_count: counted.len(), ..Self::default() };
        let objects = values.test.objects.iter().zip(values.storage);
        for (object, storage) in objects.filter(|(object, _)| object.kind == ObjectKind::Callback) {
            let callback =
                stand_in(values, &storage.name, &object.name, object.element, &counted, is_ordered);
            script.definitions.push(callback?);
        }
        for (_, call) in played.iter().filter(|(_, call)| !is_callback(values, call)) {
            let name = &*call.callee;
            // A function that this one returns is named after it too.
            let mut own_name = format!("{test}_{name}");
            while values.storage.iter().any(|storage| storage.name == own_name) {
                own_name += "_stub";
            }
            let entry = (hook(name), own_name);
            if script.hooks.contains(&entry) {
                continue;
            }
            let (at, section) = match (library_function(values, call), values.neighbor(name)) {
                (Some(at), _) => (at, Some(library_stub(values.program, at)?)),
                (_, Some(at)) => (at, Some(neighbor_stub(values.program, at)?)),
                _ => (values.global(name)?.1, None),
            };
            script.sections.extend(section);
            script.definitions.push(match queries::stand_in(values, &entry.1, at, &played)? {
                Some(definition) => definition,
                None => stand_in(values, &entry.1, name, values.program.type_of(at), &counted, is_ordered)?,
            });
            script.hooks.push(entry);
        }
        let sets_errno = script.definitions.iter().any(|definition| definition.contains("pl_set_errno("));
        script.sections.splice(0..0, sets_errno.then(errno_support));
        Ok(script)
    }
}

/// The calls that the test answers, each with its index. A function is either played throughout, or left to run.
fn played_calls<'a>(case: &Case, values: Values<'a>) -> Result<Vec<(usize, &'a OutsideCall)>> {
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

/// A function named `name` that answers the calls to `callee`, which it knows by their place among all `played`, or
/// among its own unless `is_ordered`.
fn stand_in(
    values: Values,
    name: &str,
    callee: &str,
    ty: TypeRef,
    played: &[(usize, &OutsideCall)],
    is_ordered: bool,
) -> Result<String> {
    let header = Header::new(values.program, ty)?;
    let mut cases = String::new();
    let counted = played.iter().filter(|(_, call)| is_ordered || *call.callee == *callee);
    for (order, (index, call)) in counted.enumerate().filter(|(_, (_, call))| *call.callee == *callee) {
        let lines = answer(values, &header, *index, call)?;
        let lines: String = lines.iter().map(|line| format!("        {line}\n")).collect();
        cases += &format!("    case {order}: {{\n{lines}    }}\n");
    }
    let is_used = |name: &String| [",", " "].iter().any(|next| cases.contains(&format!("({name}{next}")));
    let unused = header.parameters.iter().filter(|parameter| !is_used(parameter));
    let unused: String = unused.map(|parameter| format!("    (void){parameter};\n")).collect();
    let switch = match is_ordered {
        _ if cases.is_empty() => cases,
        true => format!("    switch (pl_calls++) {{\n{cases}    }}\n"),
        false => format!(
            "    static int pl_own_calls;\n    pl_calls++;\n    switch (pl_own_calls++) {{\n{cases}    }}\n"
        ),
    };
    Ok(format!("static {} {{\n{unused}{switch}{}}}\n", header.declare(name)?, header.unexpected(callee)?))
}

fn answer(values: Values, header: &Header, index: usize, call: &OutsideCall) -> Result<Vec<String>> {
    let arguments = header.typed_parameters().zip(&call.arguments);
    let scalars = arguments.filter(|((_, ty), _)| values.types(*ty).scalar(ty.id).is_some());
    let checks = scalars.filter_map(|((name, ty), value)| values.check(name, value, Some(ty)));
    Ok(checks.chain(reply(values, header, index, call)?).collect())
}

//! What a test arranges outside the function's own inputs: `errno`, allocations that fail, and leak checks.

use std::collections::BTreeMap;

use pathlens_ir::{CallResult, SymbolRef};
use pathlens_search::{Binding, Datum, Root, Test};

use crate::device::is_register;
use crate::interpose::failure_plan;
use crate::outside::{Section, on_path};
use crate::support::{errno_support, leak_support};
use crate::told::is_stood_in_for;
use crate::variadic::is_extra;
use crate::{Case, Result, depends_on, unwritable};

/// Those that fail by returning null.
pub(crate) const ALLOCATORS: [&str; 7] =
    ["malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "strdup", "strndup"];
/// What the `errno` macro calls, in each C library.
const ERRNO_LOCATORS: [&str; 3] = ["__errno_location", "__error", "__errno"];

#[derive(Default)]
pub(crate) struct Environment {
    /// The statements just before the call, and just after it.
    pub(crate) before: Vec<String>,
    pub(crate) after: Vec<String>,
    pub(crate) sections: Vec<Section>,
    /// See [`crate::draft::Needs`].
    pub(crate) failing: Vec<(String, bool)>,
}

impl Environment {
    pub(crate) fn new(case: &Case, test: &Test) -> Result<Self> {
        let mut failing: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        let mut errno = uses_errno(case).then_some(0);
        for binding in test.inputs.iter().filter(|binding| binding.root == Root::Environment) {
            match (answer(&binding.name), &binding.value) {
                (None, Datum::Signed(value)) if binding.name == "errno" => errno = Some(*value),
                (Some((name, number)), _) if ALLOCATORS.contains(&name) && number <= 64 => {
                    failing.entry(name).or_default().push(number);
                }
                _ if errno_call(test, binding).is_some() || is_register(binding) || is_extra(binding) => {}
                _ => return Err(depends_on(&binding.name, "which a test cannot control")),
            }
        }
        let mut environment = Self::default();
        environment.before.extend(errno.map(|value| format!("pl_set_errno({value});")));
        environment.sections.extend((errno.is_some() || !failing.is_empty()).then(errno_support));
        for (name, numbers) in failing {
            // The stub for a project's allocator goes by the plan too.
            let (is_elsewhere, is_stood_in) =
                (is_called_elsewhere(case, name), is_stood_in_for(case.program, name));
            let is_declared = case.program.find(name).is_some_and(|at| at.unit == 0);
            if (is_elsewhere && is_stood_in) || (!is_declared && !is_elsewhere && !is_stood_in) {
                return Err(unwritable(format!(
                    "`{name}` has to fail, and a test cannot steer all the calls to it"
                )));
            }
            environment
                .failing
                .extend((is_declared || is_elsewhere).then(|| (name.to_owned(), is_elsewhere)));
            let bits: Vec<_> = numbers.iter().map(|number| format!("PL_CALL({number})")).collect();
            environment.before.push(format!("{} = {};", failure_plan(name), bits.join(" | ")));
            environment.after.push(format!("{} = 0;", failure_plan(name)));
        }
        Ok(environment)
    }

    pub(crate) fn allow_leaks(&mut self) {
        self.sections.push(leak_support());
        self.before
            .insert(0, "pl_ignore_leaks(1); /* The call leaves memory that this test cannot free. */".into());
    }
}

/// A stub need not clear `errno` where no code looks at that.
pub(crate) fn drop_unread_errors(case: &Case, test: &mut Test) {
    let is_clearing = |it: &Binding| it.value == Datum::Signed(0) && errno_call(test, it).is_some();
    if test.inputs.iter().any(is_clearing) && !uses_errno(case) {
        test.inputs = test.inputs.iter().filter(|it| !is_clearing(it)).cloned().collect();
    }
}

/// The index of the outside call that leaves this value in `errno`.
pub(crate) fn errno_call(test: &Test, binding: &Binding) -> Option<usize> {
    let is_number = binding.root == Root::Environment && matches!(binding.value, Datum::Signed(_));
    let (name, number) = answer(binding.name.strip_suffix(".errno").filter(|_| is_number)?)?;
    let calls = test.outcome.calls.iter().enumerate();
    calls.filter(|(_, call)| *call.callee == *name).nth(number - 1).map(|(index, _)| index)
}

/// `read()#2` is the second call of `read`.
fn answer(name: &str) -> Option<(&str, usize)> {
    let (function, rest) = name.rsplit_once("()")?;
    let number = if rest.is_empty() { 1 } else { rest.strip_prefix('#')?.parse().ok()? };
    (number > 0).then_some((function, number))
}

pub(crate) fn uses_errno(case: &Case) -> bool {
    ERRNO_LOCATORS.iter().any(|name| callers(case, name).next().is_some())
}

/// Whether a function of another file on the path mentions a function.
pub(crate) fn is_called_elsewhere(case: &Case, name: &str) -> bool {
    callers(case, name).any(|caller| caller.unit != 0)
}

/// Whether the functions on the path call a function by name alone, and never take its result.
pub(crate) fn is_result_ignored(case: &Case, name: &str) -> bool {
    let program = case.program;
    on_path(case).all(|at| {
        let mut used = program.calls(at).filter(|call| call.result != CallResult::Ignored);
        used.all(|call| program.callee(at, call).is_some_and(|it| *program.symbol(it).name != *name))
    })
}

/// The functions on the path that mention a function.
fn callers<'a>(case: &'a Case, name: &str) -> impl Iterator<Item = SymbolRef> + use<'a> {
    let (program, callee) = (case.program, case.program.find(name));
    on_path(case)
        .filter(move |at| callee.is_some_and(|callee| program.distinct_references(*at).contains(&callee)))
}

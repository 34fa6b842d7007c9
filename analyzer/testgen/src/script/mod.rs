//! The calls to the outside that one test expects, and the answers that it gives.

mod outputs;
mod played;

use pathlens_ir::{Purity, SymbolRef, TypeRef};
use pathlens_search::{Datum, ObjectKind, OutsideCall, Root};

use self::outputs::{line_read, outputs};
pub(crate) use self::played::JUMPS;
use self::played::{is_callback, library_function, played_calls};
use crate::fakes::{Caller, FAKE, fake};
use crate::inputs::Setup;
use crate::interpose::{library_stub, neighbor_stub};
use crate::naming::Scope;
use crate::outside::{Header, Section, hook};
use crate::support::errno_support;
use crate::values::Values;
use crate::{Case, Result, order, unwritable};

/// The header has room for these.
const MOST_CALLS: usize = 2000;
const MOST_LINES: usize = 6000;
const LONGEST_SCRIPT: usize = 1 << 18;
pub(crate) const ANY: &str = "PL_ANY";
/// What is written for people to read is free to change.
const LOG_WORDS: [&str; 11] =
    ["log", "trace", "debug", "warn", "error", "perror", "panic", "fatal", "die", "fail", "report"];

#[derive(Default)]
pub(crate) struct Script {
    /// For the calls that build the state.
    pub(crate) earlier_lines: Vec<String>,
    pub(crate) lines: Vec<String>,
    /// The variables through which it steers stubs.
    pub(crate) hooks: Vec<String>,
    pub(crate) sections: Vec<Section>,
}

/// One call, or several that differ only in their results.
#[derive(PartialEq)]
struct Expected {
    call: String,
    results: Vec<String>,
    /// The text, if it reads a line.
    line: Option<String>,
    outputs: Vec<String>,
    /// A compiler merges, moves and drops calls to a `pure` or `const` function, so those go by their arguments.
    is_query: bool,
}

impl Script {
    pub(crate) fn new(case: &Case, values: Values, setup: &mut Setup, scope: &mut Scope) -> Result<Self> {
        let (played, mut script) = (played_calls(case, values)?, Self::default());
        let too_long =
            || unwritable(format!("it makes more than {MOST_CALLS} calls that a stub would have to answer"));
        if played.len() > MOST_CALLS {
            return Err(too_long());
        }
        let objects = values.test.objects.iter().zip(values.storage);
        for (object, storage) in objects.filter(|(object, _)| object.kind == ObjectKind::Callback) {
            script.sections.push(fake(
                values.program,
                &storage.name[FAKE.len()..],
                object.element,
                Caller::Pointer,
            )?);
        }
        let earlier = case.path.tests[0].whole.as_ref().map_or(0, |(count, _)| *count);
        let (mut first, mut all) = (vec![], vec![]);
        for (index, call) in played {
            let mut call = call.clone();
            // The test has declared nothing by then.
            let pointers =
                call.arguments.iter_mut().filter(|it| index < earlier && matches!(it, Datum::Pointer { .. }));
            pointers.for_each(|it| *it = Datum::Indeterminate);
            let call = &call;
            let (name, ty, purity) = script.player(values, call)?;
            let header = Header::new(values.program, ty)?;
            let line = line_read(values, index);
            let expected = Expected {
                call: format!("{name}({})", arguments(values, &header, call)?.join(", ")),
                results: Vec::from_iter(result(values, &header, (index, call), setup, scope)?),
                outputs: outputs(values, &header, index, line.is_some())?,
                is_query: purity != Purity::Impure && header.returns().is_some(),
                line,
            };
            if index < earlier { &mut first } else { &mut all }.push((expected, purity));
        }
        let spelled =
            |all| Ok(joined(settled(all)?).into_iter().flat_map(|(it, times)| it.lines(times, scope)));
        script.earlier_lines.extend(spelled(first)?);
        script.lines.extend(order::is_open(case, values.test)?.then(|| "PL_ANY_ORDER();".into()));
        script.lines.extend(spelled(all)?);
        let lines = || script.earlier_lines.iter().chain(&script.lines);
        if lines().count() > MOST_LINES || lines().map(String::len).sum::<usize>() > LONGEST_SCRIPT {
            return Err(too_long());
        }
        let sets_errno = lines().any(|line| line.starts_with("PL_SET_ERRNO("));
        script.sections.splice(0..0, sets_errno.then(errno_support));
        Ok(script)
    }

    /// The name and the type of the fake for a call, which the script then has.
    fn player(&mut self, values: Values, call: &OutsideCall) -> Result<(String, TypeRef, Purity)> {
        let (program, name) = (values.program, &*call.callee);
        if let Some((index, object)) = values.object(name).filter(|_| is_callback(values, call)) {
            return Ok((values.storage[index].name[FAKE.len()..].to_owned(), object.element, Purity::Impure));
        }
        let (at, stub, caller): (SymbolRef, _, _) =
            match (library_function(values, call), values.neighbor(name)) {
                (Some(at), _) => (at, Some(library_stub(program, at)?), Caller::Library),
                (_, Some(at)) => (at, Some(neighbor_stub(program, at)?), Caller::Stub),
                _ => (values.global(name)?.1, None, Caller::Stub),
            };
        if !self.hooks.contains(&hook(name)) {
            self.hooks.push(hook(name));
            self.sections.extend(stub.into_iter().chain([fake(program, name, program.type_of(at), caller)?]));
        }
        Ok((name.to_owned(), program.type_of(at), program.symbol(at).attributes.purity))
    }
}

fn arguments(values: Values, header: &Header, call: &OutsideCall) -> Result<Vec<String>> {
    let is_stream =
        |value: &Datum, name: &str| matches!(value, Datum::Pointer { object, .. } if **object == *name);
    let name = call.callee.to_lowercase();
    let is_named_so =
        |word: &&str| name.split(['_', '>', '.']).any(|it| it.starts_with(word) || it.ends_with(word));
    let is_log = LOG_WORDS.iter().any(is_named_so) || call.arguments.iter().any(|it| is_stream(it, "stderr"));
    let argument = |(position, (_, ty)): (usize, (_, TypeRef))| {
        let value = call.arguments.get(position).unwrap_or(&Datum::Indeterminate);
        let stream = ["stdin", "stdout", "stderr"].into_iter().find(|it| is_stream(value, it));
        Ok(match value {
            _ if values.types(ty).scalar(ty.id).is_none() => {
                format!("({}){{0}}", values.declare_writable(ty, "")?)
            }
            Datum::Text(_) if is_log && !values.is_exhaustive => ANY.into(),
            _ if *value == Datum::Indeterminate || value.real().is_some_and(|it| it.is_nan()) => ANY.into(),
            _ => values.value(value, Some(ty)).unwrap_or_else(|_| stream.unwrap_or(ANY).into()),
        })
    };
    header.typed_parameters().enumerate().map(argument).collect()
}

/// `None` if the path does not take it.
fn result(
    values: Values,
    header: &Header,
    (index, call): (usize, &OutsideCall),
    setup: &mut Setup,
    scope: &mut Scope,
) -> Result<Option<String>> {
    let root = Root::CallResult(index);
    let ty = header.returns().filter(|_| values.test.inputs.iter().any(|it| it.root == root));
    ty.map(|ty| setup.value(&root, &format!("{}()", call.callee), ty, scope)).transpose()
}

/// Lists each query once. A function that gives two answers to one question has to go by the order of its calls.
fn settled(all: Vec<(Expected, Purity)>) -> Result<Vec<Expected>> {
    let callee = |it: &Expected| it.call.split('(').next().unwrap_or_default().to_owned();
    let mut fickle = vec![];
    for (one, purity) in all.iter().filter(|(it, _)| it.is_query) {
        if all.iter().any(|(other, _)| other.call == one.call && other != one) {
            if *purity == Purity::Const && !one.call.contains(ANY) {
                let reason =
                    format!("`{}` is declared `const`, and would have to give two answers", callee(one));
                return Err(unwritable(reason));
            }
            fickle.push(callee(one));
        }
    }
    let mut settled: Vec<Expected> = vec![];
    for (mut one, _) in all {
        one.is_query &= !fickle.contains(&callee(&one));
        if !one.is_query || !settled.contains(&one) {
            settled.push(one);
        }
    }
    Ok(settled)
}

/// Joins neighbors into a table of results, or into a count of like calls.
fn joined(all: Vec<Expected>) -> Vec<(Expected, usize)> {
    let is_bare = |it: &Expected| it.outputs.is_empty() && it.line.is_none() && !it.is_query;
    let mut joined: Vec<(Expected, usize)> = vec![];
    for one in all {
        match joined.last_mut().filter(|(last, _)| last.call == one.call && is_bare(last) && is_bare(&one)) {
            Some((last, times)) if last.results.is_empty() && one.results.is_empty() => *times += 1,
            Some((last, _)) if !last.results.is_empty() && !one.results.is_empty() => {
                last.results.extend(one.results)
            }
            _ => joined.push((one, 1)),
        }
    }
    joined
}

impl Expected {
    fn lines(self, times: usize, scope: &Scope) -> Vec<String> {
        let Self { call, results, line, outputs, is_query } = self;
        let first = match line {
            Some(text) => format!("PL_ANSWER_LINE({call}, {text});"),
            None if !results.is_empty() => format!("PL_ANSWER({call}, {});", results.join(", ")),
            None if times == 1 => format!("PL_EXPECT({call});"),
            None => format!("{}PL_EXPECT({call});", scope.count_to(0, times)),
        };
        [first].into_iter().chain(is_query.then(|| "PL_ANY_TIMES();".into())).chain(outputs).collect()
    }
}

//! A path's test as a `test` block of Mini, and how such blocks stand in their source.

use pathlens_ir::{Program, Type, TypeRef};
use pathlens_search::{Binding, Datum, Root, Step};

use crate::draft::Draft;
use crate::naming::numbered;
use crate::places::spelled_steps;
use crate::{Case, Result, unwritable};

const MAX_CONDITION_LENGTH: usize = 40;
/// An array or a record with more numbers is checked one number to a line.
const MOST_IN_A_CHECK: usize = 64;

/// Such as `mid returns 2 when y < z`.
pub(crate) fn test_name(case: &Case) -> String {
    let mut name = case.program.symbol(case.function).name.to_string();
    if let [only] = &case.path.tests[0].outcome.returned[..]
        && only.steps.is_empty()
    {
        name += &format!(" returns {}", scalar(case.program, only.ty, Some(&only.value)));
    }
    let condition = case.path.condition.to_string();
    let last = condition.rsplit(" && ").next().unwrap_or_default();
    let is_whole = last.matches('(').count() == last.matches(')').count();
    if last != "1" && last.len() <= MAX_CONDITION_LENGTH && is_whole && !last.contains(['"', '#']) {
        name += &format!(" when {}", on_one_line(last));
    }
    name
}

/// The name of the test whose text this is.
pub(crate) fn name_in(text: &str) -> Option<&str> {
    text.lines().find_map(|line| line.trim_start().strip_prefix("test ")?.split('"').nth(1))
}

pub(crate) fn write_test(case: &Case) -> Result<Draft> {
    let (program, test) = (case.program, &case.path.tests[0]);
    let function = program.function(case.function).ok_or_else(|| unwritable("the function has no body"))?;
    let value = |binding: &Binding| scalar(program, binding.ty, Some(&binding.value));
    let global = |binding: &Binding| match &binding.root {
        Root::Global(key) => Some(format!("{key}{}", spelled_steps(&binding.steps))),
        _ => None,
    };
    let mut lines: Vec<_> =
        test.inputs.iter().filter_map(|it| Some(format!("{} = {};", global(it)?, value(it)))).collect();

    let ty = program.type_of(case.function);
    let arguments = function.parameters.iter().enumerate().map(|(index, parameter)| {
        let own: Vec<_> =
            test.inputs.iter().filter(|binding| binding.root == Root::Parameter(index)).collect();
        literal(program, ty.with(parameter.ty), &own, 0)
    });
    let call =
        format!("{}({})", program.symbol(case.function).name, arguments.collect::<Vec<_>>().join(", "));
    let returned: Vec<_> = test.outcome.returned.iter().collect();
    match program.types(ty).signature(ty.id).filter(|_| !returned.is_empty()) {
        None => lines.push(format!("{call};")),
        Some(signature) if returned.len() <= MOST_IN_A_CHECK => {
            lines.push(check(&call, &literal(program, ty.with(signature.returns), &returned, 0)));
        }
        Some(_) => {
            let result =
                numbered("result", "_").find(|name| program.find(name).is_none()).unwrap_or_default();
            lines.push(format!("let {result} = {call};"));
            lines.extend(
                returned.iter().map(|it| check(&format!("{result}{}", spelled_steps(&it.steps)), &value(it))),
            );
        }
    }
    lines.extend(test.outcome.writes.iter().filter_map(|it| Some(check(&global(it)?, &value(it)))));

    Ok(Draft { lines, ..Draft::default() })
}

fn check(actual: &str, expected: &str) -> String {
    match expected {
        "true" => format!("assert {actual};"),
        "false" => format!("assert !{actual};"),
        _ => format!("assert {actual} == {expected};"),
    }
}

/// The value that some bindings make, whose first `depth` steps lead to it. What they leave out is zero.
fn literal(program: &Program, ty: TypeRef, bindings: &[&Binding], depth: usize) -> String {
    let part = |step: Step, id| {
        let own: Vec<_> = bindings.iter().copied().filter(|it| it.steps.get(depth) == Some(&step)).collect();
        literal(program, ty.with(id), &own, depth + 1)
    };
    let types = program.types(ty);
    match (types.bare(ty.id), types.record(ty.id)) {
        (Type::Array { element, length }, _) => {
            let elements: Vec<_> =
                (0..length.unwrap_or(0) as i64).map(|at| part(Step::Index(at), *element)).collect();
            match &elements[..] {
                [first, rest @ ..] if rest.len() > 2 && rest.iter().all(|it| it == first) => {
                    format!("[{first}; {}]", elements.len())
                }
                _ => format!("[{}]", elements.join(", ")),
            }
        }
        (_, Some(record)) => {
            let fields = record.fields.iter().filter_map(|field| Some((field.name.clone()?, field.ty)));
            let fields: Vec<_> =
                fields.map(|(name, id)| format!("{name}: {}", part(Step::Field(name.clone()), id))).collect();
            format!("{}({})", record.tag.as_deref().unwrap_or_default(), fields.join(", "))
        }
        _ => scalar(program, ty, bindings.first().map(|binding| &binding.value)),
    }
}

fn scalar(program: &Program, ty: TypeRef, value: Option<&Datum>) -> String {
    let number = match value {
        Some(Datum::Signed(value)) => *value,
        Some(Datum::Unsigned(value)) => *value as i128,
        _ => 0,
    };
    if *program.types(ty).bare(ty.id) == Type::Bool { (number != 0).to_string() } else { number.to_string() }
}

fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

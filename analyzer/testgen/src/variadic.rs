//! The arguments that a function takes with `va_arg`.

use pathlens_ir::{Instruction, Program, Scalar, SymbolRef};
use pathlens_search::{Binding, Datum, Root};

use crate::outside::{Header, Section, on_path};
use crate::values::Values;
use crate::{Case, Result, unwritable};

/// What comes before a function's name in that of the one which makes its `va_list`.
pub(crate) const WITH_LIST: &str = "pl_with_list_";

pub(crate) fn is_extra(binding: &Binding) -> bool {
    binding.root == Root::Environment && binding.name.starts_with("va_arg()")
}

/// The position of a function's `va_list`, if that is the last of several parameters.
pub(crate) fn list_parameter(program: &Program, function: SymbolRef) -> Option<usize> {
    let (parameters, types) = (&program.function(function)?.parameters, &program.unit(function).types);
    let record = types.record(types.pointee(parameters.last()?.ty)?)?;
    (record.is_argument_list() && parameters.len() > 1).then(|| parameters.len() - 1)
}

/// Each with the type that it is taken as.
pub(crate) fn extra_arguments(case: &Case, values: Values) -> Result<Vec<String>> {
    let extras = Vec::from_iter(values.test.inputs.iter().filter(|it| is_extra(it)));
    if !extras.is_empty() && !walks_its_list_once(case) {
        return Err(unwritable(
            "it goes through its variable arguments more than once, or finds them elsewhere",
        ));
    }
    let spelled = |binding: &Binding| {
        let value = values.value(&binding.value, Some(binding.ty))?;
        Ok(match (values.types(binding.ty).scalar(binding.ty.id), &binding.value) {
            (Some(Scalar::Int { bits: ..=32, .. }), Datum::Signed(_) | Datum::Unsigned(..0x8000_0000)) => {
                value
            }
            (Some(Scalar::Int { .. }), _) => format!("({}){value}", values.declare_writable(binding.ty, "")?),
            _ => value,
        })
    };
    extras.into_iter().map(spelled).collect()
}

/// A path takes each `va_arg` for a new input, which a second walk would not find.
fn walks_its_list_once(case: &Case) -> bool {
    let program = case.program;
    let Some(body) = program.function(case.function) else { return false };
    let starts = body.instructions().filter(|it| matches!(it, Instruction::StartArguments { .. })).count();
    let mut nodes = on_path(case).filter_map(|at| program.function(at)).flat_map(|it| &it.source.nodes);
    let copies = nodes.any(|node| node.words.iter().any(|word| word.ends_with("va_copy")));
    !copies && starts + usize::from(list_parameter(program, case.function).is_some()) == 1
}

/// A function that takes `...` where another takes a `va_list`.
pub(crate) fn with_list(program: &Program, function: SymbolRef, callee: &str) -> Result<Section> {
    let (header, name) =
        (Header::of(program, function)?, format!("{WITH_LIST}{}", program.symbol(function).name));
    let [named @ .., list] = &header.parameters[..] else { return Err(unwritable("it has no `va_list`")) };
    let declaration = header.declare(&name)?.replace(&format!("__builtin_va_list {list}"), "...");
    let (start, end) = if header.returns().is_some() {
        ("__auto_type pl_result = ", "    return pl_result;\n")
    } else {
        ("", "")
    };
    let text = format!(
        "{declaration} {{
    __builtin_va_list {list};
    __builtin_va_start({list}, {});
    {start}{callee}({});
    __builtin_va_end({list});
{end}}}\n",
        named.last().map_or("", |it| it),
        header.parameters.join(", ")
    );
    Ok(Section::new(name, text))
}

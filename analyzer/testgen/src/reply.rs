//! What a stand-in gives back for one call.

use pathlens_ir::SymbolRef;
use pathlens_search::{ObjectKind, OutsideCall, Root};

use crate::environment::errno_call;
use crate::interpose::{PRINTED, is_formatter};
use crate::outside::{Header, is_from_library};
use crate::values::Values;
use crate::{Result, unwritable};

/// The statements that give one call's outputs and result.
pub(crate) fn reply(
    values: Values,
    header: &Header,
    index: usize,
    call: &OutsideCall,
) -> Result<Vec<String>> {
    let mut lines = vec![];
    let record = header.returns().filter(|ty| values.types(*ty).record(ty.id).is_some());
    let is_counted =
        is_formatter(&call.callee) && header.signature.variadic && library_function(values, call).is_some();
    let usual = if is_counted { PRINTED } else { "0" };
    let mut result = header.returns().map(|_| if record.is_some() { "pl_result" } else { usual }.to_owned());
    if let Some(ty) = record {
        lines.push(format!("{} = {{0}};", values.declare_writable(ty, "pl_result")?));
    }
    for binding in values.test.inputs.iter().filter(|binding| call_of(&binding.root) == Some(index)) {
        let place = match (&binding.root, record) {
            (Root::CallOutput { argument, element, .. }, _) => {
                let Some((name, ty)) = header.typed_parameters().nth(*argument) else {
                    let reason =
                        format!("`{}` writes through an argument that it does not declare", call.callee);
                    return Err(unwritable(reason));
                };
                values.behind_argument(name, ty, *element, &binding.steps)?
            }
            (_, Some(ty)) => values.in_variable("pl_result", ty, &binding.steps)?,
            (_, None) => {
                result = Some(values.value(&binding.value, header.returns())?);
                continue;
            }
        };
        lines.push(values.assignment(&place, binding)?);
    }
    for binding in values.test.inputs.iter().filter(|binding| errno_call(values.test, binding) == Some(index))
    {
        lines.push(format!("pl_set_errno({});", values.value(&binding.value, Some(binding.ty))?));
    }
    lines.push(result.map_or("return;".into(), |result| format!("return {result};")));
    Ok(lines)
}

pub(crate) fn call_of(root: &Root) -> Option<usize> {
    match root {
        Root::CallResult(call) | Root::CallOutput { call, .. } => Some(*call),
        _ => None,
    }
}

pub(crate) fn is_callback(values: Values, call: &OutsideCall) -> bool {
    values.object(&call.callee).is_some_and(|(_, object)| object.kind == ObjectKind::Callback)
}

pub(crate) fn library_function(values: Values, call: &OutsideCall) -> Option<SymbolRef> {
    let callee = values.program.find(&call.callee);
    callee.filter(|at| !is_callback(values, call) && is_from_library(values.program, *at))
}

//! Stand-ins for functions that are declared `pure` or `const`. A compiler merges, moves and drops calls to those, so
//! they answer by their arguments, and are not counted.

use pathlens_ir::{Purity, SymbolRef};
use pathlens_search::{Datum, OutsideCall};

use crate::outside::Header;
use crate::reply::reply;
use crate::values::Values;
use crate::{Result, literal, unwritable};

/// A function named `name` for all the `calls` to one function. `None` if it has to go by their order after all.
pub(crate) fn stand_in(
    values: Values,
    name: &str,
    callee: SymbolRef,
    calls: &[(usize, &OutsideCall)],
) -> Result<Option<String>> {
    let symbol = values.program.symbol(callee);
    if symbol.attributes.purity == Purity::Impure {
        return Ok(None);
    }
    let header = Header::of(values.program, callee)?;
    let mut cases: Vec<(String, Vec<String>)> = vec![];
    for (index, call) in calls.iter().filter(|(_, call)| call.callee == symbol.name) {
        let tests = header.typed_parameters().zip(&call.arguments).filter_map(|((name, ty), value)| {
            values.types(ty).scalar(ty.id)?;
            match value {
                _ if *value == Datum::Indeterminate || value.real().is_some() => None,
                Datum::Text(text) => {
                    Some(format!("!__builtin_strcmp((const char *){name}, {})", literal::string(text)))
                }
                _ => Some(format!("{name} == {}", values.value(value, Some(ty)).ok()?)),
            }
        });
        let tests: Vec<_> = tests.collect();
        let is_exact = tests.len() == call.arguments.len();
        let case = (tests.join(" && "), reply(values, &header, *index, call)?);
        match cases.iter().find(|(known, _)| *known == case.0) {
            None => cases.push(case),
            Some(known) if *known == case => {}
            Some(_) if is_exact && symbol.attributes.purity == Purity::Const => {
                return Err(unwritable(format!(
                    "`{}` is declared `const`, and would have to give two answers",
                    call.callee
                )));
            }
            Some(_) => return Ok(None),
        }
    }
    let unused = header.parameters.iter().map(|parameter| format!("    (void){parameter};\n"));
    let cases = cases.iter().map(|(test, lines)| {
        let test = if test.is_empty() { "1" } else { test };
        format!("    if ({test}) {{\n        {}\n    }}\n", lines.join("\n        "))
    });
    let body: String = unused.chain(cases).collect();
    Ok(Some(format!("static {} {{\n{body}{}}}\n", header.declare(name)?, header.unexpected(&symbol.name)?)))
}

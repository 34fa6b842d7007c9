//! What an expected call leaves behind its arguments.

use std::collections::BTreeMap;

use pathlens_ir::TypeRef;
use pathlens_search::{Binding, Datum, Root, Step};

use super::played::library_function;
use crate::environment::errno_call;
use crate::hidden::extent;
use crate::interpose::is_scanner;
use crate::outside::Header;
use crate::places::spelled_steps;
use crate::values::Values;
use crate::{Result, literal, unwritable};

/// A string is not made longer than this just to reach one byte.
const LONGEST_GAP: i64 = 64;

/// The statements that follow a call's expectation. With `has_line`, that has given the bytes already.
pub(super) fn outputs(values: Values, header: &Header, index: usize, has_line: bool) -> Result<Vec<String>> {
    let (call, mut lines) = (&values.test.outcome.calls[index], vec![]);
    let scans = is_scanner(&call.callee) && library_function(values, call).is_some();
    for ((position, element), bindings) in by_argument(values, index).into_values().filter(|_| !has_line) {
        if position > header.parameters.len() && !scans {
            return Err(unwritable(format!(
                "`{}` writes through an argument that it does not declare",
                call.callee
            )));
        }
        match bytes(values, element, &bindings, 0, LONGEST_GAP) {
            Some(bytes) => lines.push(format!("PL_FILL({position}, {});", literal::string(&bytes))),
            None => {
                for binding in bindings {
                    lines.push(setting(values, position, element, binding)?);
                }
            }
        }
    }
    for binding in values.test.inputs.iter().filter(|it| errno_call(values.test, it) == Some(index)) {
        lines.push(format!("PL_SET_ERRNO({});", values.value(&binding.value, Some(binding.ty))?));
    }
    Ok(lines)
}

/// The text that a call of `fgets` gives. `None` at the end of its stream, and for any other call.
pub(super) fn line_read(values: Values, index: usize) -> Option<String> {
    let (test, call) = (values.test, &values.test.outcome.calls[index]);
    library_function(values, call).filter(|_| &*call.callee == "fgets")?;
    let number = test.outcome.calls[..=index].iter().filter(|it| it.callee == call.callee).count();
    let at_end = format!("{} == NULL", literal::answer("fgets", number));
    if test.seed.0.iter().any(|it| *it.name == at_end && it.value.bits() == Some(1)) {
        return None;
    }
    let given = by_argument(values, index).into_values().next();
    let mut text =
        given.map_or(Some(vec![]), |((_, element), all)| bytes(values, element, &all, b'a', i64::MAX))?;
    text.pop_if(|last| *last == 0);
    Some(literal::string(&text))
}

/// Each with its position from 1, and the type of its elements.
type Outputs<'a> = BTreeMap<usize, ((usize, TypeRef), Vec<&'a Binding>)>;

fn by_argument(values: Values<'_>, index: usize) -> Outputs<'_> {
    let mut all = Outputs::new();
    for binding in values.test.inputs.iter().filter(|it| it.value != Datum::Indeterminate) {
        if let Root::CallOutput { call, argument, element } = binding.root
            && call == index
        {
            all.entry(argument).or_insert(((argument + 1, element), vec![])).1.push(binding);
        }
    }
    all
}

/// `None` unless all are bytes. `filler` stands where the path reads none.
fn bytes(
    values: Values,
    element: TypeRef,
    bindings: &[&Binding],
    filler: u8,
    longest_gap: i64,
) -> Option<Vec<u8>> {
    let mut given = BTreeMap::new();
    for binding in bindings {
        let (offset, size) = extent(values.program, element, binding)?;
        (size == 1 && !binding.steps.iter().any(|it| matches!(it, Step::Field(_)))).then_some(())?;
        given.insert(offset, binding.value.bits()? as u8);
    }
    let mut bytes = vec![];
    for (offset, byte) in given {
        (0..=longest_gap).contains(&(offset - bytes.len() as i64)).then_some(())?;
        bytes.resize(offset as usize, filler);
        bytes.push(byte);
    }
    Some(bytes)
}

fn setting(values: Values, position: usize, element: TypeRef, binding: &Binding) -> Result<String> {
    let unplaced = || unwritable(format!("a stub cannot set `{}`", binding.name));
    let (offset, size) = extent(values.program, element, binding).ok_or_else(unplaced)?;
    let ty = Some(binding.ty)
        .filter(|it| values.element_size(Some(*it)) == size && values.types(*it).scalar(it.id).is_some());
    let value = values.value(&binding.value, ty)?;
    let scalar = || ty.map_or(Ok("unsigned char".into()), |ty| values.declare_writable(ty, ""));
    Ok(match (&binding.steps[..], values.declare_writable(element, "")) {
        ([Step::Index(index)], _) => format!("PL_SET({position}, {}, {index}, {value});", scalar()?),
        ([Step::Index(0), rest @ ..], Ok(record)) if matches!(rest, [Step::Field(_), ..]) => {
            format!("PL_SET_MEMBER({position}, {record}, {}, {value});", &spelled_steps(rest)[1..])
        }
        _ => format!("PL_SET_AT({position}, {offset}, {}, {value});", scalar()?),
    })
}

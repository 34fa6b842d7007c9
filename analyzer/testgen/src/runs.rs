//! Checks of neighboring elements, said in one statement: a loop for equal values, a literal for bytes.

use pathlens_search::{Binding, Datum};

use crate::check::Check;
use crate::literal;
use crate::naming::Scope;
use crate::places::Place;
use crate::values::Values;

/// Fewer elements read better one by one.
const SHORTEST_RUN: usize = 4;
const MOST_BYTES_IN_A_LINE: usize = 64;

/// Each with the names of the bindings that it stands for.
pub(crate) fn checks<'b>(
    values: Values,
    expected: &[(Place, &'b Binding)],
    scope: &Scope,
) -> Vec<(String, Vec<&'b str>)> {
    let (mut lines, mut rest) = (vec![], expected);
    while let Some((place, value)) = rest.first() {
        let (length, line) = repeated(values, rest, scope)
            .filter(|(length, _)| *length >= 2 * SHORTEST_RUN || !values.is_byte(place))
            .or_else(|| bytes(values, rest))
            .unwrap_or_else(|| (1, values.check_binding(&place.text, value, place.ty)));
        lines.extend(line.map(|it| (it, rest[..length].iter().map(|it| &*it.1.name).collect())));
        rest = &rest[length..];
    }
    lines
}

/// How many checks it stands for, and its statement.
type Run = (usize, Option<String>);

fn repeated(values: Values, expected: &[(Place, &Binding)], scope: &Scope) -> Option<Run> {
    let (place, value) = &expected[0];
    let (array, first, member) = element(&place.text)?;
    let length = neighbors(values, expected).take_while(|other| **other == value.value).count();
    let check = values.check(&format!("{array}[{}]{member}", scope.counter()), &value.value, place.ty);
    let line = check.map(|check| scope.count_to(first, first + length) + &check);
    (length >= SHORTEST_RUN).then_some((length, line))
}

fn bytes(values: Values, expected: &[(Place, &Binding)]) -> Option<Run> {
    let place = &expected[0].0;
    let (array, first, _) =
        element(&place.text).filter(|(.., member)| member.is_empty() && values.is_byte(place))?;
    let byte = |value: &Datum| match value {
        Datum::Signed(value) => Some(*value as u8),
        Datum::Unsigned(value) => Some(*value as u8),
        _ => None,
    };
    let bytes: Vec<u8> = neighbors(values, expected).map_while(byte).take(MOST_BYTES_IN_A_LINE).collect();
    let start = if first == 0 { array.to_owned() } else { format!("{array} + {first}") };
    let printable = bytes.iter().take_while(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')).count();
    if printable > 1 && bytes.get(printable) == Some(&0) {
        return Some((printable + 1, Some(values.check_text(&start, &bytes[..printable], place.ty))));
    }
    let (length, text) = (bytes.len(), literal::string(&bytes));
    (length >= SHORTEST_RUN).then(|| {
        (length, Some(Check::Bytes.spelled(values.framework, &[&start, &text, &length.to_string()])))
    })
}

/// The values of the first place and of those that follow it in the same array.
fn neighbors<'a>(
    values: Values<'a>,
    expected: &'a [(Place, &'a Binding)],
) -> impl Iterator<Item = &'a Datum> {
    let start = element(&expected[0].0.text);
    expected.iter().enumerate().map_while(move |(distance, (place, value))| {
        let (array, first, member) = start?;
        let is_next = element(&place.text) == Some((array, first + distance, member));
        (is_next && values.known_of(value).is_none()).then_some(&value.value)
    })
}

/// `a.b[2].c` gives `a.b`, 2 and `.c`.
fn element(place: &str) -> Option<(&str, usize, &str)> {
    let (array, rest) = place.rsplit_once('[')?;
    let (index, member) = rest.split_once(']')?;
    Some((array, index.parse().ok()?, member)).filter(|_| !member.contains(')'))
}

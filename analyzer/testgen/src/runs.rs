//! Checks of neighboring elements, said in one statement: a loop for equal values, a literal for bytes.

use pathlens_search::Datum;

use crate::literal;
use crate::places::Place;
use crate::values::Values;

/// Fewer elements read better one by one.
const SHORTEST_RUN: usize = 4;
const MOST_BYTES_IN_A_LINE: usize = 32;

/// `counter` is a free name for a loop's variable.
pub(crate) fn checks(values: Values, expected: &[(Place, &Datum)], counter: &str) -> Vec<String> {
    let (mut lines, mut rest) = (vec![], expected);
    while let Some((place, value)) = rest.first() {
        let (length, line) = repeated(values, rest, counter)
            .filter(|(length, _)| *length >= 2 * SHORTEST_RUN || !values.is_byte(place))
            .or_else(|| bytes(values, rest))
            .unwrap_or_else(|| (1, values.check(&place.text, value, place.ty)));
        lines.extend(line);
        rest = &rest[length..];
    }
    lines
}

/// How many checks it stands for, and its statement.
type Run = (usize, Option<String>);

fn repeated(values: Values, expected: &[(Place, &Datum)], counter: &str) -> Option<Run> {
    let (place, value) = &expected[0];
    let (array, first, member) = element(&place.text)?;
    let length = neighbors(expected).take_while(|other| other == value).count();
    let check = values.check(&format!("{array}[{counter}]{member}"), value, place.ty);
    let end = first + length;
    let line =
        check.map(|check| format!("for (int {counter} = {first}; {counter} < {end}; {counter}++) {check}"));
    (length >= SHORTEST_RUN).then_some((length, line))
}

fn bytes(values: Values, expected: &[(Place, &Datum)]) -> Option<Run> {
    let place = &expected[0].0;
    let (array, first, _) =
        element(&place.text).filter(|(.., member)| member.is_empty() && values.is_byte(place))?;
    let byte = |value: &Datum| match value {
        Datum::Signed(value) => Some(*value as u8),
        Datum::Unsigned(value) => Some(*value as u8),
        _ => None,
    };
    let bytes: Vec<u8> = neighbors(expected).map_while(byte).take(MOST_BYTES_IN_A_LINE).collect();
    let start = if first == 0 { array.to_owned() } else { format!("{array} + {first}") };
    let printable = bytes.iter().take_while(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')).count();
    if printable > 1 && bytes.get(printable) == Some(&0) {
        let text = literal::string(&bytes[..printable]);
        return Some((printable + 1, Some(format!("PL_CHECK_TEXT({start}, {text});"))));
    }
    let (length, text) = (bytes.len(), literal::string(&bytes));
    (length >= SHORTEST_RUN)
        .then(|| (length, Some(format!("PL_CHECK(__builtin_memcmp({start}, {text}, {length}) == 0);"))))
}

/// The values of the first place and of those that follow it in the same array.
fn neighbors<'a>(expected: &'a [(Place, &'a Datum)]) -> impl Iterator<Item = &'a Datum> {
    let start = element(&expected[0].0.text);
    expected.iter().enumerate().map_while(move |(distance, (place, value))| {
        let (array, first, member) = start?;
        (element(&place.text) == Some((array, first + distance, member))).then_some(*value)
    })
}

/// `a.b[2].c` gives `a.b`, 2 and `.c`.
fn element(place: &str) -> Option<(&str, usize, &str)> {
    let (array, rest) = place.rsplit_once('[')?;
    let (index, member) = rest.split_once(']')?;
    Some((array, index.parse().ok()?, member))
}

//! The expected calls of a test of format 1, which had a function of its own with a `switch` for each outside function.

use super::statements::{Expectation, Expected, Statements, check};
use super::syntax::{calls, statement};
use crate::literal;

pub(super) fn add_stubs(statements: &mut Statements, lines: &[String]) {
    let (mut all, mut function, mut is_in_case) = (Vec::<(usize, Expected)>::new(), "", false);
    for line in lines.iter().map(|it| statement(it)) {
        let case = line.strip_prefix("case ").and_then(|it| it.split(':').next()?.parse().ok());
        if line.starts_with("static ") && line.ends_with('{') {
            (function, is_in_case) = (
                calls(line).iter().map(|it| it.name).find(|it| it.starts_with("test_")).unwrap_or_default(),
                false,
            );
        } else if let Some(order) = case {
            let callee = statements.stubs.get(function).map_or(function, |it| it).to_owned();
            all.push((order, Expected { callee, ..Expected::default() }));
            is_in_case = true;
        } else if let Some(((actual, expected), (_, call))) =
            check(line).zip(all.last_mut().filter(|_| is_in_case))
        {
            let Some(position) =
                actual.strip_prefix("argument").and_then(|it| it.parse::<u8>().ok()?.checked_sub(1))
            else {
                continue;
            };
            call.arguments.resize(call.arguments.len().max(usize::from(position) + 1), None);
            call.arguments[usize::from(position)] = match expected {
                Expectation::Bytes(text) => Some(literal::string(&text[..text.len().saturating_sub(1)])),
                Expectation::Value(value) if value.starts_with('!') => None,
                Expectation::Value(value) => Some(through_table(statements, value)),
            };
        }
    }
    all.sort_by_key(|(order, _)| *order);
    statements.expected.extend(all.into_iter().map(|(_, call)| call));
    statements.stores.retain(|(place, _)| !place.starts_with("test_"));
}

/// A stub reached the test's objects through an array of pointers.
fn through_table(statements: &Statements, value: &str) -> String {
    let entry = statements.stores.iter().find(|(place, _)| place.starts_with("test_") && place == value);
    entry.map_or(value, |(_, object)| object).to_owned()
}

//! Reads a test's input and its claims back from its statements, so that a suite needs little else to be kept up to date.

mod format_1;
mod routes;
mod scene;
mod statements;
pub(crate) mod syntax;

use std::collections::BTreeSet;

use pathlens_ir::{Program, SymbolRef};
use pathlens_search::{Datum, Scene};

use self::routes::Router;
pub(crate) use self::scene::{checked_members, scene_of};
use self::statements::Statements;
use self::syntax::{Call, calls, statement};
use crate::draft::SOURCE_MAIN;
use crate::told::PREPARED;
use crate::variadic::WITH_LIST;

/// Each is a place and a value. They do not depend on what the test calls its variables, nor on its framework.
pub(crate) type Facts = BTreeSet<(String, String)>;

/// What starts the place of a fact that the test checks, as opposed to one that it arranges.
pub(crate) const CHECKED: &str = "= ";

/// What ends the place of a fact that gives a variable's type.
pub(crate) const DECLARED: &str = " is";

#[derive(Default)]
pub(crate) struct Reading {
    /// The values of inputs, by their names in normal spelling.
    pub givens: Vec<(String, Datum)>,
    pub scene: Option<Scene>,
    pub facts: Facts,
    /// Whether all that comes before the call is of a form that pathlens writes.
    pub is_understood: bool,
}

/// A test's code.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub lines: &'a [String],
    /// Those of the functions that a test of format 1 has above it.
    pub stubs: &'a [String],
    pub is_fresh: bool,
}

/// `None` if it does not call the function.
pub(crate) fn read(program: &Program, function: SymbolRef, code: Code) -> Option<Reading> {
    let (position, call) = last_call(code.lines, &program.symbol(function).name)?;
    let (before, after) = (&code.lines[..position], &code.lines[position + 1..]);
    let line = &code.lines[position];
    let mut statements = Statements::new(program.main());
    before.iter().for_each(|it| statements.arrange(statement(it)));
    format_1::add_stubs(&mut statements, code.stubs);
    let is_built = code.is_fresh || statements.has_calls;
    let scene =
        is_built.then(|| scene_of(program, function, &code.lines[..=position])).flatten().map(|it| it.0);
    statements.observe(statement(&format!(
        "{}{}{}",
        &line[..call.bytes.start],
        statements::RESULT,
        &line[call.bytes.end..]
    )));
    after.iter().for_each(|it| statements.observe(statement(it)));
    let is_understood = !statements.has_strangers && is_built == scene.is_some();
    let (givens, facts) =
        Router::new(program, &statements).finish(function, &call.arguments, (is_built, scene.as_ref()));
    Some(Reading { givens, scene, facts, is_understood })
}

/// The line with a test's own call, and that call.
pub(crate) fn last_call<'a>(lines: &'a [String], function: &str) -> Option<(usize, Call<'a>)> {
    let is_it = |call: &Call| {
        callee(call.name) == function || (call.name.starts_with("test_") && call.name.ends_with("_prepared"))
    };
    let call_in = |(at, line): (usize, &'a String)| Some((at, calls(line).into_iter().find(is_it)?));
    lines.iter().enumerate().rev().filter(|(_, line)| !statements::is_expectation(line)).find_map(call_in)
}

/// The function that a test calls by this name.
pub(crate) fn callee(name: &str) -> &str {
    if name == SOURCE_MAIN {
        "main"
    } else {
        name.strip_prefix(PREPARED).or(name.strip_prefix(WITH_LIST)).unwrap_or(name)
    }
}

/// What an assertion is about. Any other statement is given whole.
pub(crate) fn subject_of(line: &str) -> &str {
    statements::check(statement(line)).map_or(line, |(actual, _)| actual)
}

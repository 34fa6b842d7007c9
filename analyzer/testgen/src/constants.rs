//! The names that a source gives to its results, such as `Z_STREAM_ERROR`, and back.

use std::sync::Arc;

use pathlens_flow::brings;
use pathlens_ir::{ConstantRole, NamedConstant, NodeKind, Program, SourceFile, Span, SymbolRef, Unit};

use crate::tokens::is_in_word;

const MOST_CALLEES: usize = 8;

/// Those of one function that a test can use.
struct Results(Vec<(i128, String)>);

/// `None` unless the function returns the value under just one name, which its callers can see.
pub(crate) fn result_name(program: &Program, function: SymbolRef, value: i128) -> Option<String> {
    let results: Arc<Results> = program.remembered(function, || {
        let mut all = returned(program, function);
        // An error code is often handed on from a callee.
        let handed_on =
            program.closure(function).into_iter().take(MOST_CALLEES).flat_map(|at| returned(program, at));
        let errors = Vec::from_iter(
            handed_on.filter(|(value, _)| *value < 0 && all.iter().all(|(own, _)| own != value)),
        );
        all.extend(errors);
        all.sort();
        all.dedup();
        all.retain(|(value, name)| {
            value_of(program.main(), name) == Some(*value) && is_visible(program, function, name)
        });
        Results(all)
    });
    match Vec::from_iter(results.0.iter().filter(|(own, _)| *own == value))[..] {
        [(_, only)] => Some(only.clone()),
        _ => None,
    }
}

/// The names that a function returns, or gives to a variable that it returns.
fn returned(program: &Program, function: SymbolRef) -> Vec<(i128, String)> {
    let (unit, Some(body)) = (program.unit(function), program.function(function)) else { return vec![] };
    let statements =
        body.source.nodes.iter().filter(|it| it.kind == NodeKind::Return).map(|it| text(unit, it.span));
    let variables =
        statements.filter_map(|it| Some(it.strip_prefix("return")?.trim_matches([' ', ';', '(', ')'])));
    let subjects = Vec::from_iter(variables.chain(["return"]));
    let is_returned =
        |it: &&NamedConstant| it.role == ConstantRole::Value && subjects.contains(&text(unit, it.subject));
    body.source
        .constants
        .iter()
        .filter(is_returned)
        .map(|it| (it.value, text(unit, it.name).to_owned()))
        .collect()
}

/// That of a name in capitals which some function of the unit uses.
pub(crate) fn value_of(unit: &Unit, name: &str) -> Option<i128> {
    let is_constant =
        name.starts_with(|it: char| it.is_ascii_uppercase()) && !name.contains(char::is_lowercase);
    (is_constant && name != "NULL" && name.chars().all(is_in_word)).then_some(())?;
    let mut constants =
        unit.symbols.iter().filter_map(|it| it.function()).flat_map(|it| &it.source.constants);
    constants.find(|it| text(unit, it.name) == name).map(|it| it.value)
}

/// It is first named outside any function, in a file that the function's declaration brings along, and is never undefined.
fn is_visible(program: &Program, function: SymbolRef, name: &str) -> bool {
    let unit = program.unit(function);
    let mentions = |file: &'_ SourceFile| {
        let is_word = |at: &usize| {
            !file.text[..*at].ends_with(is_in_word) && !file.text[at + name.len()..].starts_with(is_in_word)
        };
        Vec::from_iter(file.text.match_indices(name).map(|(at, _)| at).filter(is_word))
    };
    let own_files = || unit.files.iter().enumerate().filter(|(_, it)| !it.is_system);
    let is_undefined = own_files()
        .any(|(_, file)| mentions(file).iter().any(|at| file.text[..*at].trim_end().ends_with("undef")));
    let declared_in = program.symbol(function).declared_in;
    let defines = |(index, file): (usize, &Arc<SourceFile>)| {
        let Some(&first) = mentions(file).first() else { return false };
        let bodies = unit.symbols.iter().filter_map(|it| Some(it.function()?.source.span()));
        let is_local = bodies
            .filter(|it| it.file.index() == index)
            .any(|it| (it.start..it.end).contains(&(first as u32)));
        let before = file.text[..first].trim_end();
        let is_definition = before.ends_with("define")
            || unit.types.enums.iter().flat_map(|it| &it.constants).any(|(own, _)| **own == *name)
                && (before.ends_with(['{', ',']) || before.ends_with("*/"));
        is_definition && !is_local && (declared_in.index() == 0 || brings(unit.file(declared_in), file))
    };
    !is_undefined && own_files().any(defines)
}

fn text(unit: &Unit, span: Span) -> &str {
    unit.file(span.file).text.get(span.start as usize..span.end as usize).unwrap_or_default()
}

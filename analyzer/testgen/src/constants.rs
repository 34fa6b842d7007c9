//! The names that a source gives to its results, such as `Z_STREAM_ERROR`, and back.

use std::sync::Arc;

use pathlens_flow::brings;
use pathlens_ir::{ConstantRole, NamedConstant, Node, NodeKind, Program, Span, SymbolRef, Unit};
use pathlens_search::Datum;

use crate::Case;
use crate::tokens::{closing, is_in_word, tokens, whole};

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
    let variables = body.source.nodes.iter().map(|it| expression(unit, it)).filter(|it| !it.is_empty());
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

/// That of a name in capitals which is an enumerator, which some function uses, or which one `#define` gives a plain number.
pub(crate) fn value_of(unit: &Unit, name: &str) -> Option<i128> {
    is_constant(name).then_some(())?;
    let mut constants =
        unit.symbols.iter().filter_map(|it| it.function()).flat_map(|it| &it.source.constants);
    let defined = || {
        let definitions = mentions(unit, name).filter(|it| it.before.ends_with("define"));
        let [only] = &Vec::from_iter(definitions)[..] else { return None };
        whole(only.after.split(['\n', '/']).next()?.trim_matches([' ', '\t', '\r', '(', ')']))
    };
    let used = || constants.find(|it| text(unit, it.name) == name).map(|it| it.value);
    enumerator(unit, name).or_else(used).or_else(defined)
}

pub(crate) fn enumerator(unit: &Unit, name: &str) -> Option<i128> {
    unit.types.enums.iter().flat_map(|it| &it.constants).find(|(own, _)| **own == *name).map(|it| it.1)
}

/// Whether a word may be one of the source's constants.
pub(crate) fn is_constant(word: &str) -> bool {
    let is_in_capitals =
        word.starts_with(|it: char| it.is_ascii_uppercase()) && !word.contains(char::is_lowercase);
    is_in_capitals && word.chars().all(is_in_word) && word != "NULL" && !word.starts_with("PL_")
}

/// Whether it is defined outside any function, in a file that the function's declaration brings along, and never undefined.
pub(crate) fn is_visible(program: &Program, function: SymbolRef, name: &str) -> bool {
    let (unit, declared_in) = (program.unit(function), program.symbol(function).declared_in);
    let is_enumerator = enumerator(unit, name).is_some();
    let defines = |Mention { file, before, .. }: Mention| {
        let mut bodies = unit.symbols.iter().filter_map(|it| Some(it.function()?.source.span()));
        (before.ends_with("define") || is_enumerator && before.ends_with(['{', ',', '/']))
            && !bodies
                .any(|it| it.file.index() == file && (it.start..it.end).contains(&(before.len() as u32)))
            && (declared_in.index() == 0 || brings(unit.file(declared_in), &unit.files[file]))
    };
    !mentions(unit, name).any(|it| it.before.ends_with("undef")) && mentions(unit, name).any(defines)
}

/// A word in one of the user's files, with all that stands before and after it.
struct Mention<'a> {
    file: usize,
    before: &'a str,
    after: &'a str,
}

fn mentions<'a>(unit: &'a Unit, name: &'a str) -> impl Iterator<Item = Mention<'a>> {
    unit.files.iter().enumerate().filter(|(_, it)| !it.is_system).flat_map(move |(file, it)| {
        let around = it.text.match_indices(name).map(|(at, _)| (&it.text[..at], &it.text[at + name.len()..]));
        let words =
            around.filter(|(before, after)| !before.ends_with(is_in_word) && !after.starts_with(is_in_word));
        words.map(move |(before, after)| Mention { file, before: before.trim_end(), after })
    })
}

/// What follows `return` in the statement that ends a path.
pub(crate) fn returned_text<'a>(case: &Case<'a>) -> &'a str {
    let source = case.program.function(case.function).map(|it| &it.source);
    let node = source.and_then(|it| Some(it.node(it.origins.get(case.path.end.origin.index())?.0)));
    node.map_or("", |it| expression(case.program.unit(case.function), it))
}

/// The name for a path's result, unless its statement computes that.
pub(crate) fn path_result_name(case: &Case, value: &Datum) -> Option<String> {
    let number =
        if let Datum::Signed(_) | Datum::Unsigned(_) = value { value.bits()? as i128 } else { return None };
    let (name, statement) = (result_name(case.program, case.function, number)?, returned_text(case));
    // A call has lost its last parenthesis.
    let is_call = matches!(&tokens(statement)[..], [_, rest @ ..] if rest.first().is_some_and(|it| it.text == "(") && closing(rest).is_none());
    (statement.contains(&name) || statement.chars().all(is_in_word) || is_call).then_some(name)
}

/// It is empty for any statement but a `return`.
fn expression<'a>(unit: &'a Unit, statement: &Node) -> &'a str {
    let rest =
        text(unit, statement.span).strip_prefix("return").filter(|_| statement.kind == NodeKind::Return);
    rest.unwrap_or_default().trim_matches([' ', ';', '(', ')'])
}

fn text(unit: &Unit, span: Span) -> &str {
    unit.file(span.file).text.get(span.start as usize..span.end as usize).unwrap_or_default()
}

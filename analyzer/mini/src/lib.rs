//! The Mini front end: source to IR, with a side table of positions. It knows nothing of paths or solvers.

mod check;
mod limits;
mod lower;
mod notes;
mod syntax;
mod typed;

use std::path::Path;
use std::sync::Arc;

use pathlens_ir::{Name, Problem, SourceFile, Span, Survey, SymbolId, Target, Unit};

use self::check::check;
use self::syntax::Source;

/// A `test` block, as a function of the unit.
pub struct TestBlock {
    /// Without its quotes.
    pub name: String,
    /// That of its name.
    pub span: Span,
    /// The first thing that is wrong with it, if it cannot run.
    pub function: Result<SymbolId, Problem>,
}

/// A failed `assert a == b` in a test first hands `a` to the outside function of this name.
pub const ACTUAL_VALUE: &str = ".actual";

/// Never fails: what is wrong with the source is in [`Unit::problems`]. Tests are checked, but are no part of the unit.
pub fn compile(path: &Path, text: Arc<str>) -> Unit {
    translate(path, text, false).0
}

/// The same with the tests, each of which starts from the globals' initial values.
pub fn compile_with_tests(path: &Path, text: Arc<str>) -> (Unit, Vec<TestBlock>) {
    translate(path, text, true)
}

/// What an editor shows while the text is being typed.
pub fn survey(text: &str) -> Survey {
    check(&Source::parse(text), false).survey
}

fn translate(path: &Path, text: Arc<str>, keeps_tests: bool) -> (Unit, Vec<TestBlock>) {
    let source = Source::parse(&text);
    let mut module = check(&source, keeps_tests);
    lower::lower_all(&mut module, &source);
    let notes = notes::collect(&source, &module.symbols);
    let unit = Unit {
        target: Target::x86_64(),
        has_strict_aliasing: true,
        files: vec![SourceFile::new(path.to_owned(), text.clone(), false).into()],
        types: module.types,
        symbols: module.symbols,
        problems: module.survey.problems,
        notes,
        inactive: vec![],
    };
    (unit, module.tests)
}

/// Source text on one line.
fn quoted(text: &str) -> Name {
    text.split_whitespace().collect::<Vec<_>>().join(" ").into()
}

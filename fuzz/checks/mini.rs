//! The Mini front end, as a save and as a keystroke use it.

use std::path::Path;

use pathlens_c::decode;

use super::files;
use super::units::{check_problems, check_span, check_unit};

/// The IR verifies, with the tests and without, and every span lies in the file.
pub fn check(bytes: &[u8]) {
    let (path, text) = (Path::new("main.mini"), decode(bytes));
    check_unit(&pathlens_mini::compile(path, text.clone()));
    let (unit, tests) = pathlens_mini::compile_with_tests(path, text.clone());
    check_unit(&unit);

    let survey = pathlens_mini::survey(&text);
    check_problems(&unit.files, &survey.problems);
    let declarations = survey.declarations.iter().flat_map(|it| it.parts.iter().chain([it]));
    let pairs = declarations.map(|it| (it.span, it.name_span)).chain(survey.references.iter().copied());
    let spans = pairs.flat_map(<[_; 2]>::from).chain(tests.iter().map(|test| test.span));
    spans.for_each(|span| check_span(&unit.files, span));
}

/// The Mini of the examples and the tests.
pub fn seeds() -> Vec<Vec<u8>> {
    [examples(), files::quoted("analyzer/mini/tests")].concat()
}

/// The whole programs among them.
pub fn examples() -> Vec<Vec<u8>> {
    files::contents(&["examples"], "mini")
}

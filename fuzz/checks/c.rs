//! The C front end, from bytes to IR.

use std::sync::LazyLock;

use pathlens_c::Frontend;

use super::files;
use super::preprocessor::{Input, TOOLCHAINS};
use super::units::check_unit;

/// The IR verifies, and its spans lie in their files.
pub fn check(bytes: &[u8]) {
    static SHARED: LazyLock<[Frontend; 3]> = LazyLock::new(|| TOOLCHAINS.clone().map(Frontend::new));
    let input = Input::new(bytes);
    check_unit(&SHARED[input.toolchain].compile(Input::path(), input.main(), &input.options, &input));
}

/// The C of the examples and the tests.
pub fn seeds() -> Vec<Vec<u8>> {
    let programs = files::contents(&["examples", "tests/differential/language", "analyzer/c/tests"], "c");
    [programs, files::quoted("analyzer/c/tests/lower"), files::quoted("tests/differential/language")].concat()
}

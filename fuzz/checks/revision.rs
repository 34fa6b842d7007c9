//! The C front end, on a file that is edited and compiled from the draft of the version before.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;
use pathlens_c::Frontend;
use pathlens_ir::{Program, SymbolRef, Unit};
use xxhash_rust::xxh3::xxh3_64;

pub use super::c::seeds;
use super::preprocessor::{Input, TOOLCHAINS};
use super::{check_unit, rearrange};

const SAVES: usize = 4;

/// After each edit, it has the code and the problems that compiling it whole gives.
pub fn check(bytes: &[u8]) {
    static SHARED: LazyLock<[Frontend; 3]> = LazyLock::new(|| TOOLCHAINS.clone().map(Frontend::new));
    let (first, mut random) = (Input::new(bytes), Rng::with_seed(xxh3_64(bytes)));
    let compile = |text: &str, draft| {
        SHARED[first.toolchain].compile_with((Input::path(), text.into()), &first.options, &first, &[], draft)
    };
    let mut draft = compile(&first.main(), None).1;
    for _ in 0..SAVES {
        let text = String::from_utf8_lossy(&rearrange(first.main().as_bytes(), &mut random)).into_owned();
        let (revised, next) = compile(&text, draft);
        let whole = compile(&text, None).0;
        check_unit(&revised);
        assert_eq!(revised.problems, whole.problems, "after an edit to:\n{text}");
        assert_eq!(fingerprints(revised), fingerprints(whole), "after an edit to:\n{text}");
        draft = next;
    }
}

fn fingerprints(unit: Unit) -> BTreeMap<String, u128> {
    let program = Program::link(unit.into(), []);
    let functions = program.symbols_of(0);
    let functions = functions.filter(|at| program.function(*at).is_some());
    functions.map(|at| (program.symbol(at).name.to_string(), program.fingerprint(at))).collect()
}

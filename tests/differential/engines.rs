//! Holds the concrete engine against the symbolic one, whose results the other tests hold against `cc`.

use pathlens_search::Confirmer;
use std::path::Path;
use std::sync::Arc;

use pathlens_exec::concrete::{Confirmation, Engine};
use pathlens_ir::{Program, SymbolRef};
use pathlens_search::{Allowance, Budget, Datum, Exploration, FaultKind, Request, Stop, Test, explore};
use rayon::prelude::*;

use crate::cases::single_files;

/// The most runs in a hundred that the concrete engine may leave to the symbolic one.
const MOST_UNSUPPORTED: usize = 3;

/// What the concrete engine leaves to the symbolic run that each of its finds gets, with the functions that show it.
const SYMBOLIC_ONLY: [(&str, &str); 7] = [
    (
        "the room that an outside call needs",
        "scanf scan-one-too-wide scan-a-double-into-a-float short-path-buffer show_unterminated",
    ),
    (
        "what an outside call does beyond its arguments",
        "cb-sets-global pthread-once signal readv interrupted klee_harness",
    ),
    (
        "inputs that it lacks: `errno`, equal pointers, vast blocks",
        "errno-drop close-tried-again sentinel tree-node-is-its-own-child own-size-limit \
         vector-grows-late vector-grows-by-bytes builder-doubles-once",
    ),
    (
        "sentinels, and the end that another pointer gives",
        "map-failed map-failed-suite sentinel-parameter sentinel-is-possible sentinels-in-another-order sentinel-suite \
         word-read-after-a-check-of-one-byte length-byte-not-held-against-the-end end-is-the-last-byte \
         end-is-the-last-byte-scanned terminator-stops-a-look-ahead",
    ),
    ("an invented block that starts before its pointer", "text-forgets-its-header header-before-a-string"),
    ("the members of a type that an input is only cast to", "member-behind-a-cast"),
    ("an invented table, in place of which it takes the program's", "table"),
];

#[test]
fn each_input_ends_the_same_way_in_both() {
    let mut sources = single_files();
    for folder in ["differential/language", "library/faults", "library/models"] {
        for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder).read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|it| it == "c") {
                let text = std::fs::read_to_string(&path).unwrap();
                let label = path.file_name().unwrap().display().to_string();
                sources.push((label, format!("{}{text}", crate::language::PRELUDE)));
            }
        }
    }
    let runs: Vec<_> = sources.par_iter().flat_map(|(label, source)| compare_all(label, source)).collect();
    let mut wrong: Vec<_> = runs.iter().filter_map(|run| run.clone()?.err()).collect();
    for name in SYMBOLIC_ONLY.iter().flat_map(|(_, names)| names.split_whitespace()) {
        let count = wrong.len();
        wrong.retain(|it| !it.contains(&format!(": {name}: ")));
        wrong.extend((wrong.len() == count).then(|| format!("the engines now agree on {name}")));
    }
    assert!(wrong.is_empty(), "{} of {} differ:\n{}", wrong.len(), runs.len(), wrong.join("\n"));
    let unsupported = runs.iter().filter(|run| run.is_none()).count();
    assert!(
        runs.len() > 2000 && unsupported * 100 <= runs.len() * MOST_UNSUPPORTED,
        "{unsupported} of {}",
        runs.len()
    );
}

/// For each path and fault of each function. `None` where the concrete engine does not come to an end.
fn compare_all(label: &str, source: &str) -> Vec<Option<Result<(), String>>> {
    let program = Program::link(pathlens_c::compile_text(source).into(), []);
    let own = |at: &SymbolRef| program.function(*at).is_some() && source.contains(&*program.symbol(*at).name);
    let mut runs = vec![];
    for function in program.symbols_of(0).filter(own) {
        let (budget, stop) = (
            Budget { max_paths: 24, ..Budget::default() },
            Stop { work: Allowance::of(0.02), ..Stop::default() },
        );
        let found = explore(&Request { budget, stop, ..Request::new(&program, function) }, &Arc::default());
        let name = |difference| format!("{label}: {}: {difference}", program.symbol(function).name);
        runs.extend(compare(&program, function, &found).into_iter().map(|run| Some(run?.map_err(name))));
    }
    runs
}

fn compare(program: &Program, function: SymbolRef, found: &Exploration) -> Vec<Option<Result<(), String>>> {
    let mut engine = Engine::new(program, function, &found.relations, Default::default()).unwrap();
    engine.relate(found.seeds());
    let paths = found.paths.iter().map(|path| (&path.tests[0], None));
    let runs = paths.chain(found.faults.iter().map(|fault| (&fault.test, Some(fault.kind))));
    let run = |(test, fault): (&Test, _)| match engine.confirm(test, fault) {
        Confirmation::Confirmed => Some(Ok(())),
        Confirmation::Open => None,
        Confirmation::Excused(words) => Some(Err(format!("{words} for {fault:?}"))),
        // No name excuses this.
        Confirmation::Refuted(words) => panic!("{}: {words} for {fault:?}", program.symbol(function).name),
    };
    runs.map(run).collect()
}

#[test]
fn a_run_refutes_a_wrong_result_and_a_wrong_fault() {
    let program = Program::link(pathlens_c::compile_text("int f(int x) { return x & 3; }").into(), []);
    let function = program.find("f").unwrap();
    let mut test =
        explore(&Request::new(&program, function), &Arc::default()).paths.remove(0).tests.remove(0);
    let refutes =
        |test: &Test, fault| Confirmer::new(&program, function, &Default::default()).refutes(test, fault);
    assert!(!refutes(&test, None) && refutes(&test, Some(FaultKind::DivisionByZero)));
    test.outcome.returned[0].value = Datum::Signed(4);
    assert!(refutes(&test, None));
}

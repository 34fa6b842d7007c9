//! Runs each path and each fault natively, through the tests that pathlens itself writes.

use std::process::Command;
use std::sync::Arc;

use pathlens_ir::Program;
use pathlens_search::{Budget, Datum, Fault, FaultKind, Path, Request, Root, explore};
use pathlens_testgen::{Case, Destination, Error, SUPPORT_FILE, add_test, support_update};
use serde_json::Value;

use crate::support::{Project, Run, text};

/// What a function's first line says if no test can be written for some of its paths or faults.
const DECLINES: &str = "/* declines */";

const SANITIZED: &[&str] = &["-fsanitize=address,undefined,bounds-strict", "-fno-sanitize-recover=all"];
/// Sees an overflow from one member of a struct into the next, which the sanitizers do not.
const FORTIFIED: &[&str] = &["-O1", "-D_FORTIFY_SOURCE=2"];

struct Trial {
    name: String,
    /// The allocations that have to fail.
    failing: String,
    fault: Option<Fault>,
}

pub(super) fn disagreements(project: &Project, source: &str, functions: &[Value]) -> Vec<String> {
    let program = Program::link(Arc::new(pathlens_c::compile_text(source)), []);
    let destination = Destination { test_file: "test.c".as_ref(), source_file: "a.c".as_ref(), flags: &[] };
    let (mut suite, mut trials, mut problems, cache) = (String::new(), vec![], vec![], Arc::default());
    for listed in functions {
        let function = program.find(text(&listed["name"])).unwrap();
        let first_line = source.lines().nth(listed["line"].as_u64().unwrap() as usize - 1).unwrap();
        let budget =
            Budget { max_paths: super::MAX_PATHS, input_size: super::INPUT_SIZE, ..Budget::default() };
        let found = explore(&Request { budget, ..Request::new(&program, function) }, &cache);
        let faults = found.faults.into_iter().map(|fault| (path_to(&fault), Some(fault)));
        for (mut path, fault) in found.paths.into_iter().map(|path| (path, None)).chain(faults) {
            let failing = take_failures(&mut path);
            match add_test(&Case { program: &program, function, path: &path }, &destination, &suite) {
                Ok(addition) => {
                    suite = addition.apply(&suite);
                    trials.push(Trial { name: addition.name, failing, fault });
                }
                Err(Error::Unwritable(_)) if first_line.contains(DECLINES) => {}
                Err(error) => problems.push(format!("{}: {error}", listed["name"])),
            }
        }
    }
    project.write("test.c", &suite.replace("    PL_RUN(", "    RUN_IF_CHOSEN("));
    project.write(SUPPORT_FILE, support_update("").unwrap());
    project.write("failing.h", include_str!("failing.h"));
    problems.extend(trials.iter().filter_map(|trial| {
        let problem = judge(project, trial)?;
        let body = suite.split_once(&format!("static void {}(", trial.name))?.1.split_once("\n}")?.0;
        Some(format!("{}{body}\n{problem}", trial.name))
    }));
    problems
}

/// A path whose test makes the call, and checks nothing.
fn path_to(fault: &Fault) -> Path {
    let mut test = fault.test.clone();
    // C has no empty array, so an empty buffer is the end of a longer one.
    for object in test.objects.iter_mut().filter(|object| object.count == 0) {
        (object.first, object.count) = (-1, 1);
    }
    let (condition, end) = (fault.message.clone(), fault.place.clone());
    Path {
        real: None,
        course: fault.course.clone(),
        condition: pathlens_search::Condition::Text(condition),
        end,
        tests: vec![test],
    }
}

/// Leaves the failure of allocations to `failing.h`.
fn take_failures(path: &mut Path) -> String {
    let test = &mut path.tests[0];
    let failed =
        test.inputs.extract_if(.., |input| input.root == Root::Environment && input.value == Datum::Null);
    failed.map(|input| format!("<{}>", input.name)).collect()
}

fn judge(project: &Project, trial: &Trial) -> Option<String> {
    let run = |command: &mut Command, checks_leaks: bool| {
        let options =
            format!("detect_leaks={}:symbolize=0:detect_stack_use_after_return=1", u8::from(checks_leaks));
        command.env("ONLY", &trial.name).env("FAILING", &trial.failing).env("ASAN_OPTIONS", options);
        let output = command.env("LSAN_OPTIONS", "use_stacks=0:use_registers=0").output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    };
    let sanitized =
        |checks_leaks| run(&mut Command::new(built(project, "sanitized", SANITIZED)), checks_leaks);
    let Some(fault) = &trial.fault else {
        return Some(sanitized(false)).filter(|printed| !printed.contains("1 passed, 0 failed"));
    };
    let printed = match fault.kind {
        // AddressSanitizer itself crashes on freeing a literal.
        FaultKind::UninitializedRead | FaultKind::InvalidFree => {
            run(Command::new("valgrind").arg("-q").arg(built(project, "plain", &[])), false)
        }
        _ if fault.message.contains("to a member") => {
            run(&mut Command::new(built(project, "fortified", FORTIFIED)), false)
        }
        kind => sanitized(kind == FaultKind::MemoryLeak),
    };
    let is_tripped = symptoms(fault.kind).iter().any(|symptom| printed.contains(symptom));
    (!is_tripped).then(|| format!("no {} in:\n{printed}", fault.kind.name()))
}

/// Builds the tests once for each name.
fn built(project: &Project, name: &str, flags: &[&str]) -> std::path::PathBuf {
    let program = project.path(name);
    if !program.exists() {
        let mut command = Command::new("cc");
        command.current_dir(project.path(".")).args(flags).args(["-w", "-include", "failing.h", "test.c"]);
        let build = Run::of(command.args(["-lm", "-o", name]));
        assert_eq!(build.status, 0, "{}", build.stderr);
    }
    program
}

fn symptoms(kind: FaultKind) -> &'static [&'static str] {
    match kind {
        FaultKind::DivisionByZero => &["division by zero"],
        FaultKind::SignedOverflow => &["signed integer overflow", "cannot be represented"],
        FaultKind::InvalidShift => &["shift exponent", "left shift of", "passing zero to"],
        FaultKind::OutOfBounds => {
            &["out of bounds", "buffer-overflow", "buffer-underflow", "buffer overflow"]
        }
        FaultKind::NullDereference => &["null pointer", "to the zero page"],
        FaultKind::UseAfterFree => &["use-after-free", "use-after-scope", "use-after-return"],
        FaultKind::DoubleFree => &["double-free"],
        FaultKind::InvalidFree => &["Invalid free()"],
        FaultKind::UninitializedRead => &["uninitialised"],
        FaultKind::MemoryLeak => &["detected memory leaks"],
        FaultKind::AssertionFailure => &["Assertion `"],
        FaultKind::OverlappingCopy => &["param-overlap"],
        // No sanitizer sees these at the return, so `tests/cases/library.txt` has them.
        FaultKind::DanglingPointer | FaultKind::ResourceLeak | FaultKind::EndlessLoop => &[],
    }
}

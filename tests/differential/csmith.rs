//! Random programs from csmith must give the checksum that `cc` gives.
//!
//! `PATHLENS_SEED` is the first seed, and `PATHLENS_CASES` the number of programs to compare.

use std::process::Command;

use pathlens_exec::concrete::{End, Engine, Sample};
use pathlens_ir::Program;

use crate::support::{NO_HURRY, Project, Run, function, items, setting, text};

const HEADERS: &str = "-I/usr/include/csmith";
/// To pathlens, `argc` and each read of a `volatile` are inputs, and then no one checksum is right.
const OPTIONS: [&str; 3] = ["--no-argc", "--no-volatiles", "--no-volatile-pointers"];
/// The limit on steps grows with this.
const MAX_PATHS: u32 = 100_000;
/// Ends a program after 100 million blocks.
const FUEL: &str = "void _exit(int);
    __attribute__((no_sanitize_coverage)) void __sanitizer_cov_trace_pc(void) {
        static long blocks;
        if (++blocks > 100000000) _exit(124);
    }";
const OUT_OF_FUEL: i32 = 124;

#[test]
fn checksums_agree() {
    let (first, wanted) = (setting("PATHLENS_SEED", 1), setting("PATHLENS_CASES", 4));
    let (mut agreed, mut skipped, mut failed) = (0, 0, vec![]);
    for seed in first.. {
        if agreed + failed.len() as u64 >= wanted {
            break;
        }
        match compare(seed) {
            None => skipped += 1,
            Some(Ok(())) => agreed += 1,
            Some(Err(difference)) => {
                println!("seed {seed}: {difference}");
                failed.push(seed);
            }
        }
        println!("to seed {seed}: {agreed} agree, {} differ, {skipped} skipped", failed.len());
    }
    assert!(failed.is_empty(), "these seeds differ: {failed:?}");
}

/// `None` if the program does not end natively on its fuel.
fn compare(seed: u64) -> Option<Result<(), String>> {
    let project = Project::new(&[]);
    let run = |program: &str, arguments: &[&str]| {
        Run::of(Command::new(program).args(arguments).current_dir(project.path("")))
    };
    let source = run("csmith", &[&OPTIONS[..], &["--seed", &seed.to_string()]].concat()).stdout;
    let (before, after) = source.rsplit_once("return 0;").expect("`main` comes last");
    project.write("native.c", &source);
    project.write("fuel.c", FUEL);
    let returning = format!("{before}return ~crc32_context;{after}");
    project.write("returning.c", &returning);

    let built =
        run("cc", &["-w", HEADERS, "-fsanitize-coverage=trace-pc", "native.c", "fuel.c", "-o", "native"]);
    assert_eq!(built.status, 0, "{}", built.stderr);
    let native = Run::of(&mut Command::new(project.path("native")));
    if native.status == OUT_OF_FUEL {
        return None;
    }
    let checksum = native.stdout.trim().strip_prefix("checksum = ").expect("it prints a checksum");
    let expected = (u32::from_str_radix(checksum, 16).unwrap() as i32).to_string();

    let concrete = concrete_result(&returning);
    if concrete != expected {
        return Some(Err(format!("the concrete engine has {concrete} for {expected}")));
    }

    let budget = format!("--timeout {NO_HURRY} --max-paths {MAX_PATHS}");
    let report =
        project.run(&format!("check returning.c {HEADERS} --function main --format json {budget}")).json();
    let main = function(&report, "main");
    let found: Vec<_> = items(&main["paths"]).iter().map(|path| text(&path["returns"])).collect();
    let agrees = found == [&expected] && main["status"] == "complete";
    let difference =
        || format!("{found:?} for {expected}; reason {}; faults {}", main["reason"], main["faults"]);
    Some(if agrees { Ok(()) } else { Err(difference()) })
}

fn concrete_result(source: &str) -> String {
    let source = source.replace("\"csmith.h\"", "<csmith/csmith.h>");
    let program = Program::link(pathlens_c::compile_text(&source).into(), []);
    let main = program.find("main").unwrap();
    let mut engine = Engine::new(&program, main, &Default::default(), Default::default()).unwrap();
    engine.most_steps = 1 << 34;
    match engine.run(&Sample::default()) {
        End::Returned => (engine.outcome(End::Returned).result as i32).to_string(),
        other => format!("{other:?}"),
    }
}

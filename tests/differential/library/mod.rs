//! The C files of `tests/library`, whose expectations stand on their lines:
//!
//! - `// warning: out-of-bounds` expects that fault there. Any fault that is not expected fails the test.
//! - `// paths: 3`, on a function's first line, expects that many paths.
//! - `// when: x > 3`, on that line or a later one, expects a path with that condition.
//!
//! Every path's test must then pass natively, and every fault's input must trip a sanitizer or valgrind.

mod glibc;
mod native;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{NO_HURRY, Project, items, text};

const MAX_PATHS: usize = 16;
/// Parsing numbers is slow at the default.
const INPUT_SIZE: u32 = 6;

macro_rules! files {
    ($($folder:ident / $name:ident),*) => {$(
        #[test]
        fn $name() {
            check(concat!(stringify!($folder), "/", stringify!($name), ".c"));
        }
    )*};
}

files!(
    faults / arithmetic,
    faults / bounds,
    faults / causes,
    faults / lifetimes,
    faults / healthy,
    faults / texts,
    models / numbers,
    models / outside,
    models / process,
    models / strings
);

fn check(name: &str) {
    let source =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library").join(name)).unwrap();
    let project = Project::new(&[("a.c", &source)]);
    let report = project
        .run(&format!(
            "check a.c --format json --max-paths {MAX_PATHS} --input-size {INPUT_SIZE} --timeout {NO_HURRY}"
        ))
        .json();
    let file = &report["files"][0];
    assert_eq!(items(&file["errors"]), [] as [Value; 0]);
    let functions = items(&file["functions"]);
    let mut problems = unmet_expectations(&source, functions);
    problems.extend(native::disagreements(&project, &source, functions));
    assert!(problems.is_empty(), "{name}:\n{}", problems.join("\n"));
}

fn unmet_expectations(source: &str, functions: &[Value]) -> Vec<String> {
    let (mut expected, mut problems) = (BTreeSet::new(), vec![]);
    for (line, number) in source.lines().zip(1..) {
        for (key, value) in line.split(" // ").skip(1).filter_map(|note| note.split_once(": ")) {
            let function =
                functions.iter().rfind(|function| function["line"].as_u64() <= Some(number)).unwrap();
            let conditions: Vec<_> =
                items(&function["paths"]).iter().map(|path| text(&path["condition"])).collect();
            let is_met = match key {
                "paths" => value.parse() == Ok(conditions.len()),
                "when" => conditions.contains(&value),
                _ => expected.insert(format!("{number}: {key}: {value}")),
            };
            problems
                .extend((!is_met).then(|| format!("{number}: expected {key}: {value}, got {conditions:?}")));
        }
    }
    let faults = functions.iter().flat_map(|function| items(&function["faults"]));
    let found: BTreeSet<_> = faults
        .map(|fault| format!("{}: {}: {}", fault["line"], text(&fault["severity"]), text(&fault["kind"])))
        .collect();
    problems.extend(expected.difference(&found).map(|fault| format!("missing {fault}")));
    problems.extend(found.difference(&expected).map(|fault| format!("unexpected {fault}")));
    let unsupported = functions.iter().filter(|function| function["status"] == "unsupported");
    problems.extend(unsupported.map(|function| format!("{}: {}", function["name"], function["reason"])));
    problems
}

//! What the concrete search adds to a report.

use serde_json::Value;

use crate::support::{NO_HURRY, Project, function, items, text};

const COPY: &str =
    "int f(const char *s) { char b[64]; int i = 0; while (*s) b[i++] = *s++; return i ? b[0] : 0; }";

fn faults(source: &str, flags: &str) -> Vec<Value> {
    let command = format!("check a.c --format json --timeout {NO_HURRY} {flags}");
    items(&function(&Project::new(&[("a.c", source)]).run(&command).json(), "f")["faults"]).to_vec()
}

#[test]
fn a_long_input_is_no_longer_than_it_has_to_be_and_is_printable() {
    let faults = faults(COPY, "");
    let bytes = faults[0]["inputs"].as_object().unwrap().iter().filter(|(name, _)| name.starts_with("s["));
    let input: Vec<u8> = bytes.map(|(_, value)| text(value).parse().unwrap()).collect();
    assert!(input.len() == 65 && input.iter().all(u8::is_ascii_alphanumeric), "{input:?}");
}

#[test]
fn bounds_that_the_user_sets_hold_for_both_engines() {
    for flags in ["--input-size 16", "--loop-bound 32"] {
        assert_eq!(faults(COPY, flags), [Value::Null; 0], "{flags}");
    }
}

#[test]
fn an_input_that_no_longer_ends_is_named_as_such() {
    let old = "int f(unsigned n) { while (n > 1) n >>= 1; return 0; }";
    let project = Project::new(&[("old.c", old), ("new.c", &old.replace("> 1", "!= 1"))]);
    let report = project.run("diff old.c new.c --format json").json();
    let (subject, fault) = (function(&report, "f"), &function(&report, "f")["faults"][0]);
    let found = [&subject["behavior"]["verdict"], &fault["kind"], &fault["inputs"]["n"]].map(text);
    assert_eq!(found, ["differs", "endless-loop", "0"]);
}

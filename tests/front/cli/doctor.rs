//! `doctor`.

use serde_json::Value;

use crate::support::{Project, Run, items, pathlens, text};

/// Its health, and all its words.
fn checkup(run: &Run, topic: &str) -> (String, String) {
    let report = run.json();
    let found: &Value = items(&report["checks"]).iter().find(|checkup| checkup["topic"] == topic).unwrap();
    assert_eq!(found["remedy"].is_null(), found["health"] == "ok");
    (text(&found["health"]).to_owned(), found.to_string())
}

#[track_caller]
fn assert_says(run: &Run, expected: &[(&str, &str, &str)]) {
    for (topic, health, words) in expected {
        let found = checkup(run, topic);
        assert!(found.0 == *health && found.1.contains(words), "{found:?}");
    }
}

#[test]
fn it_shows_what_is_in_use() {
    let files =
        [("a.c", "#include <stdio.h>\n"), ("pathlens.toml", "max-paths = 77"), ("compile_flags.txt", "-DA")];
    let project = Project::new(&files);
    let run = project.run("doctor --format json --store kept");
    assert_says(
        &run,
        &[
            ("compiler", "ok", "/cc ("),
            ("headers", "ok", "/usr/include"),
            ("solver", "ok", "Z3 4."),
            ("settings", "ok", "max-paths 77"),
            ("build", "ok", "compile_flags.txt"),
            ("sources", "ok", "1 of 1"),
            ("store", "ok", "kept, with 0 results"),
            ("git", "ok", "/git"),
        ],
    );
    assert!(run.status == 0 && !project.path("kept").exists());
    assert!(project.run("doctor").stdout.contains("\nok       solver    Z3 "));
}

#[test]
fn it_says_how_to_mend_what_is_missing() {
    let files = [
        ("a.c", "#include \"board.h\"\n"),
        ("pathlens.toml", "\nmax-path = 77"),
        ("kept/store.sqlite", "no database, but long enough"),
    ];
    let project = Project::new(&files);
    let run = Run::of(
        pathlens(&project.path(""))
            .env("PATH", "/nowhere")
            .args("doctor --format json --store kept --solver cvc5".split(' ')),
    );
    assert_says(
        &run,
        &[
            ("compiler", "problem", "apt-get install gcc"),
            ("headers", "problem", "libc6-dev"),
            ("solver", "problem", "no `cvc5`"),
            ("settings", "problem", "pathlens.toml:2: the setting `max-path`"),
            ("build", "note", "CMAKE_EXPORT_COMPILE_COMMANDS"),
            ("sources", "problem", "a.c:1: cannot find header `board.h`"),
            ("store", "problem", "pathlens store clear"),
            ("git", "note", "install git"),
        ],
    );
    assert_eq!((run.status, project.run("doctor nowhere").status), (1, 2));
}

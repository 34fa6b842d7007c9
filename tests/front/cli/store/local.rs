//! The store in a folder.

use std::fs;
use std::process::Command;

use pathlens_solver::Shelf;
use serde_json::json;

use super::{HARD, check, checking, outcome, project, run};
use crate::support::{Editor, NO_HURRY};

const FILE: &str = "cache/pathlens/store.sqlite";

#[test]
fn a_second_process_and_a_renamed_copy_need_no_solver() {
    let project = project();
    let [first, second] = [(); 2].map(|()| check(&project, "").quiet());
    assert!(first.calls > 0 && second.calls == 0);
    assert_eq!(first.report["files"], second.report["files"]);

    project.write("hard.c", &HARD.replace("left", "z").replace("right", "a").replace("hard", "other"));
    assert_eq!(check(&project, "").quiet().calls, 0);

    // Two functions' findings, and the folder's index.
    assert!(run(&project, "store stats").stdout.contains("answers 1, counts 0, other results 3"));
    assert_eq!(run(&project, "store clear").status, 0);
    assert!(run(&project, "store stats").stdout.contains("answers 0, counts 0, other results 0"));
    assert_eq!(check(&project, "").quiet().calls, first.calls);
}

#[test]
fn an_editor_leaves_the_findings_of_its_last_save() {
    let project = project();
    let options = json!({"store": project.path("kept"), "timeout": NO_HURRY});
    let mut editor = Editor::with(&[("hard.c", &HARD.replace("77", "78"))], json!({}), options);
    editor.open("hard.c");
    editor.report("hard.c");
    editor.auto_save("hard.c", "78", "77");
    editor.client.exit();
    let stats = &check(&project, "--store kept --resume").quiet().report["stats"];
    let count = |name: &str| stats[name].as_u64().unwrap();
    assert_eq!(count("queries"), count("seed_hits") + count("store_hits"));
}

#[test]
fn a_damaged_store_costs_one_warning() {
    // The offsets are those of SQLite's header: its name, the version that may write, and the user's version.
    for (offset, words) in [(0, "corrupt"), (18, "read-only"), (63, "newer version")] {
        let project = project();
        check(&project, "");
        let mut bytes = fs::read(project.path(FILE)).unwrap();
        bytes[offset] = 99;
        fs::write(project.path(FILE), &bytes).unwrap();
        check(&project, "--layers store,smt").warns_once(words);
        assert_eq!(fs::read(project.path(FILE)).unwrap(), bytes);
        if words != "read-only" {
            assert_eq!(run(&project, "store clear").status, 0);
            check(&project, "").quiet();
        }
    }
}

#[test]
fn a_damaged_answer_is_not_believed() {
    let project = project();
    let calls = check(&project, "--layers store,smt").calls;
    let store = rusqlite::Connection::open(project.path(FILE)).unwrap();
    let select = "SELECT rowid, value FROM entries WHERE shelf = ? ORDER BY key";
    let (row, mut answer): (i64, Vec<u8>) =
        store.query_row(select, [Shelf::Answers as u8], |row| row.try_into()).unwrap();
    answer[0] ^= 1;
    store.execute("UPDATE entries SET value = ? WHERE rowid = ?", (answer, row)).unwrap();
    drop(store);
    assert!((1..calls).contains(&check(&project, "--layers store,smt").warns_once("corrupt").calls));
}

#[test]
fn a_store_that_cannot_grow_costs_one_warning() {
    let project = project();
    let plain = checking(&project, "");
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$@\"", "sh"])
        .arg(plain.get_program())
        .args(plain.get_args());
    limited
        .current_dir(project.path(""))
        .env("XDG_CACHE_HOME", project.path("cache"))
        .env("PATHLENS_STORE", "default");
    outcome(&mut limited).warns_once("the store");
}

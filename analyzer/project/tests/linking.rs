//! From files on disk to a program, with no search.

use std::fs;

use pathlens_c::Files;
use pathlens_project::{Build, Caches, Linked, Past, Settings, Snapshot, identity, unreached};
use tempfile::TempDir;

fn project(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::Builder::new().prefix("project").tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn link(root: &TempDir, given: &Settings, snapshot: &Snapshot) -> Linked {
    let file = root.path().join("main.c");
    Build::new(&file, None, given, snapshot, &Caches::default()).link(&file, snapshot.read(&file).unwrap())
}

const MAIN: (&str, &str) = ("main.c", "int g(void); int f(void) { return g(); }");

#[test]
fn only_the_files_that_calls_lead_to_are_linked() {
    let root = project(&[MAIN, ("g.c", "int g(void) { return 1; }"), ("h.c", "int h(void) { return 2; }")]);
    let program = link(&root, &Settings::default(), &Snapshot::default()).program;
    let files = program.units().iter().map(|unit| unit.files[0].path.file_name().unwrap());
    assert_eq!(Vec::from_iter(files), ["main.c", "g.c"]);
}

#[test]
fn flags_win_over_the_file_of_settings_and_a_bad_setting_is_a_warning() {
    let root = project(&[MAIN, ("pathlens.toml", "max-paths = 7\nloop-bound = 3\ninput-size = 0")]);
    let linked = link(&root, &Settings { loop_bound: Some(5), ..Settings::default() }, &Snapshot::default());
    let budget = linked.settings.limits().budget;
    assert_eq!((budget.max_paths, budget.loop_bound), (7, 5));
    assert!(matches!(&linked.warnings()[..], [only] if only.message.contains("`input-size` (0) is ignored")));
}

#[test]
fn an_older_version_is_linked_with_the_callees_of_its_time() {
    let [old, new] =
        ["1", "2"].map(|it| project(&[MAIN, ("g.c", &format!("int g(void) {{ return {it}; }}"))]));
    let callee =
        |snapshot| link(&new, &Settings::default(), &snapshot).program.units()[1].files[0].text.clone();
    assert!(callee(Snapshot::default().in_the(Past::folder(old.path(), new.path()))).contains("return 1"));
    assert!(callee(Snapshot::default()).contains("return 2"));
}

/// Asserts that an edit to `LIMIT` in `header` reaches `main.c`, and not a source that includes nothing.
#[track_caller]
fn assert_edit_reaches_main(header: &str, files: &[(&str, &str)]) {
    let apart = ("z.c", "int z(void) { return 0; }");
    let [old, new] = ["#define LIMIT 3\n", "#define LIMIT 4\n"]
        .map(|text| project(&[files, &[apart, (header, text)]].concat()));
    let root = identity(new.path());
    let given = Settings { include_dirs: vec![root.join("include")], ..Settings::default() };
    let now = Snapshot::default();
    let then = now.in_the(Past::folder(old.path(), &root));
    let found =
        unreached(&["main.c", "z.c"].map(|it| root.join(it)), &given, [&then, &now], &Caches::default());
    assert_eq!(Vec::from_iter(found), [root.join("z.c")]);
}

#[test]
fn a_digit_separator_hides_no_name() {
    let main = ("main.c", "#include \"k.h\"\nint f(int x) { return x > 1'000 + LIMIT; }\n");
    assert_edit_reaches_main("k.h", &[main, ("a.c", "#include \"k.h\"\n")]);
}

#[test]
fn a_header_in_angle_brackets_is_not_the_one_beside_the_source() {
    let main = ("main.c", "#include <k.h>\nint f(int x) { return x > LIMIT; }\n");
    assert_edit_reaches_main("include/k.h", &[main, ("k.h", "#define LIMIT 1\n")]);
}

#[test]
fn a_macro_that_only_ends_like_that_of_a_suite_makes_no_suite() {
    let main = "#include \"k.h\"\n#define IMPL_RUN(x) (x)\nint f(int x) { return IMPL_RUN(x) > LIMIT; }\n";
    assert_edit_reaches_main("k.h", &[("main.c", main)]);
}

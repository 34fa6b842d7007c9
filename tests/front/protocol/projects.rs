//! Documents that depend on other files.

use std::process::Command;

use crate::support::{Editor, Run, changes};

#[test]
fn saving_a_file_reruns_only_those_that_depend_on_it() {
    let mut editor = Editor::new(&[
        ("a.c", "int base(void);\nint f(void) { return base(); }\n"),
        ("b.c", "#include \"b.h\"\nint base(void) { return N + 1; }\n"),
        ("b.h", "#define N 5\n"),
        ("other.c", "int other(void) { return 1; }\n"),
    ]);
    for name in ["a.c", "b.c", "b.h", "other.c"] {
        editor.open(name);
        editor.report(name);
    }
    editor.revise("b.c", "+ 1", "+ 2");
    assert_eq!(changes(&editor.report("a.c"), "f"), "1 invalid");
    editor.revise("other.c", "1", "2");
    assert_eq!(changes(&editor.report("a.c"), "f"), "1 invalid");
    editor.revise("b.h", "5", "6");
    assert_eq!(editor.report("a.c")["files"][0]["functions"][0]["paths"][0]["returns"], "8");
}

#[test]
fn a_test_builds_with_the_command_in_its_first_comment() {
    let mut editor = Editor::new(&[
        ("compile_flags.txt", "-DN=5\n"),
        ("a.c", "int base(void);\nint f(void) { return base() + 1; }\n"),
        ("b.c", "int base(void) { return N; }\nint main(void) { return 1; }\n"),
    ]);
    editor.open("a.c");
    let action = editor.actions("a.c", "return").pop().unwrap();
    editor.apply(&action["edit"]);
    let test = editor.project.read("tests/test_a.c");
    let command = test.lines().find_map(|line| line.strip_prefix(" *     ")).unwrap();
    let run = || Run::of(Command::new("sh").args(["-c", command]).current_dir(editor.project.path("tests")));
    assert_eq!(run().status, 0, "{}\n{test}", run().stderr);
    editor.project.write("b.c", "int base(void) { return N + 1; }\n");
    assert_ne!(run().status, 0);
}

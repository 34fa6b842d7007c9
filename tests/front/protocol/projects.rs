//! Documents that depend on other files.

use crate::support::{Editor, changes};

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

//! Positions in non-ASCII text, with any line ending, before and after unsaved edits.

use super::{editing_fee, marks, titles};
use crate::support::Editor;

#[test]
fn columns_count_utf16_units() {
    let source = "/* né 😀 */ int f(int x) {\n    int zero = 0; /* 語😀😀 */ if (x) return 1 / zero;\n    return 2;\n}\n";
    for (mark, ending) in [("", "\n"), ("", "\r\n"), ("", "\r"), ("\u{feff}", "\n")] {
        let mut editor = Editor::new(&[("a.c", &format!("{mark}{}", source.replace('\n', ending)))]);
        editor.open("a.c");
        for edit in ["語", "語 é😀", &format!("語{ending}😀")] {
            editor.edit("a.c", "語", edit);
            assert_eq!(editor.diagnostics("a.c")[0]["range"], editor.range("a.c", "1 / zero"), "{ending:?}");
            assert_eq!(editor.lenses("a.c")[0]["range"], editor.range("a.c", "f"), "{mark:?}");
        }
        editor.revise("a.c", "1 / zero", "10 % zero");
        let diagnostics = editor.diagnostics("a.c");
        let fault = diagnostics.iter().find(|found| found["code"] == "division-by-zero").unwrap();
        assert_eq!(fault["range"], editor.range("a.c", "10 % zero"), "{ending:?}");
    }
}

#[test]
fn marks_follow_unsaved_edits() {
    let mut editor = editing_fee();
    editor.edit("fee.c", "return 10", "return 11");
    editor.save("fee.c");
    editor.edit("fee.c", "int fee", "\n\nint fee");
    assert_eq!(marks(&mut editor, "fee.c"), ["7: invalid-path", "10: behavior-changed"]);
    assert_eq!(
        titles(&mut editor, "fee.c"),
        ["1: 1 path", "7: behavior differs · 3 paths · 1 invalid", "13: 2 paths"]
    );
    editor.edit("fee.c", "    if (age < 18) return 0;\n", "");
    assert_eq!(marks(&mut editor, "fee.c"), ["7: invalid-path", "9: behavior-changed"]);
    editor.edit("fee.c", "    return 11;\n", "");
    assert!(editor.diagnostics("fee.c").is_empty());
}

#[test]
fn a_document_may_have_any_name_or_be_a_link() {
    let name = "my [src]/größe #1.c";
    let mut editor = Editor::new(&[
        (name, "#include \"n.h\"\nint f(int x) { return x / N; }\n"),
        ("my [src]/n.h", "#define N 0\n"),
    ]);
    std::os::unix::fs::symlink("my [src]", editor.project.path("linked")).unwrap();
    for name in [name, "linked/größe #1.c"] {
        editor.open(name);
        assert_eq!(editor.diagnostics(name)[0]["range"], editor.range(name, "x / N"));
    }
}

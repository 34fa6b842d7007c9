//! Firmware on save, and the quick fixes that write a comment.

use super::marks;
use crate::support::{Editor, example, function, text};

#[test]
fn swapped_register_writes_and_an_off_by_one_in_the_ring_are_caught_on_save() {
    let mut editor = Editor::new(&[("uart.c", &example("uart.c")), ("pathlens.toml", "target = \"arm\"")]);
    editor.open("uart.c");
    assert_eq!(marks(&mut editor, "uart.c"), [""; 0]);
    let (off, divisor) = ("UART->control = 0;", "UART->divisor = CLOCK_HZ / baud;");
    let report = editor.revise("uart.c", &format!("{off}\n    {divisor}"), &format!("{divisor}\n    {off}"));
    let story = text(&function(&report, "uart_start")["behavior"]["message"]);
    assert!(story.contains("now writes UART->divisor = 53333 before UART->control = 0"), "{story}");

    editor.revise("uart.c", "% RING_SIZE", "% (RING_SIZE + 1)");
    let marks = marks(&mut editor, "uart.c");
    assert!(marks.contains(&"48: out-of-bounds".to_owned()), "{marks:?}");
}

#[test]
fn a_save_is_checked_in_every_configuration() {
    let source = "int f(void) {\n#ifdef SMALL\n  return 100 * 100;\n#endif\n  return 1;\n}\nint g(void) { return 2; }\n";
    let settings = "[configurations.big]\n[configurations.small]\ndefine = [\"SMALL\"]\n";
    let mut editor = Editor::new(&[("a.c", source), ("pathlens.toml", settings)]);
    editor.open("a.c");
    editor.report("a.c");
    let report = editor.revise("a.c", "100 * 100", "100000 * 100000");
    assert_eq!(crate::support::names(&report), ["f", "g", "f [small]"]);
    assert!(marks(&mut editor, "a.c").contains(&"3: signed-overflow".to_owned()));
}

#[test]
fn either_quick_fix_silences_its_fault() {
    let source = "static const int days[12];\nint f(int month) {\n\tif (month < 0 || month > 12) return -1;\n\treturn days[month];\n}\n";
    for title in ["Ignore `out-of-bounds` on this line", "Require `!(month == 12)` of the inputs of `f`"] {
        let mut editor = Editor::new(&[("a.c", source)]);
        editor.open("a.c");
        assert_eq!(marks(&mut editor, "a.c"), ["4: out-of-bounds"]);
        let actions = editor.actions("a.c", "days[month]");
        let action = actions.iter().find(|it| it["title"] == title).unwrap_or_else(|| panic!("{actions:?}"));
        editor.apply(&action["edit"]);
        editor.save("a.c");
        assert!(
            marks(&mut editor, "a.c").iter().all(|mark| !mark.contains("out-of") && !mark.contains("syntax")),
            "{}",
            editor.buffer("a.c")
        );
    }
}

#[test]
fn an_error_in_any_configuration_is_shown() {
    let settings = "[configurations.a]\n[configurations.b]\ndefine = ['B']\n";
    let source = "int f(void) {\n#ifdef B\n    return 1 +;\n#endif\n    return 2;\n}\n";
    let mut editor = Editor::new(&[("pathlens.toml", settings), ("a.c", source)]);
    editor.open("a.c");
    assert_eq!(marks(&mut editor, "a.c"), ["3: syntax-error"]);
}

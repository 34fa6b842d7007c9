//! Properties, and the notes that settle a guess.

use crate::support::{Editor, function};

#[test]
fn a_property_is_checked_again_when_a_callee_in_another_file_is_saved() {
    let property = "#include <assert.h>\nunsigned half(unsigned);\n// pathlens: property\nvoid halves(unsigned x) { assert(half(x) == x / 2); }\n";
    let mut editor =
        Editor::new(&[("a.c", property), ("b.c", "unsigned half(unsigned x) { return x >> 1; }\n")]);
    editor.open("a.c");
    editor.open("b.c");
    assert_eq!(function(&editor.report("a.c"), "halves")["property"], "proved");
    let lens = editor.lenses("a.c")[0].to_string();
    assert!(lens.contains("property proved"), "{lens}");
    editor.revise("b.c", ">> 1", ">> 2");
    editor.report_that("a.c", |report| function(report, "halves")["property"] == "fails");
}

#[test]
fn a_hint_on_a_guessed_length_offers_the_note_that_makes_it_an_alarm() {
    let mut editor =
        Editor::new(&[("a.c", "int f(const int *row, unsigned len) {\n    return len ? row[1] : 0;\n}\n")]);
    let severity =
        |editor: &mut Editor| function(&editor.report("a.c"), "f")["faults"][0]["severity"].clone();
    editor.open("a.c");
    assert_eq!(severity(&mut editor), "hint");
    let actions = editor.actions("a.c", "row[1]");
    let fix = actions.iter().find(|it| it["title"] == "Say that `len` is the length");
    editor.apply(&fix.unwrap_or_else(|| panic!("{actions:?}"))["edit"]);
    assert!(editor.buffer("a.c").starts_with("// pathlens: size row = len\n"));
    editor.save("a.c");
    assert_eq!(severity(&mut editor), "warning");
}

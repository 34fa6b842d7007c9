//! The comments that speak to pathlens.

use crate::compile;

#[test]
fn notes_know_their_text_and_their_function() {
    let unit = compile(
        "// pathlens: ignore
        /* Prose.
         * pathlens: example a > 0 &&
         *     a < 9
         * More prose. */
        static int f(int a) {
            const char *s = \"// pathlens: ignore\";
            return a / *s; // pathlens: ignore division-by-zero
        }
        #if 0
        // pathlens: ignore
        #endif
        // pathlens: setup x
        int g(void);
        int h(void) { return 0; }",
    );
    let found: Vec<_> = (unit.notes.iter())
        .map(|note| {
            let function = note.function.map(|id| &*unit.symbol(id).name);
            (unit.line(note.span), &*note.word, &*note.text, note.follows_code, function)
        })
        .collect();
    let expected = [
        (1, "ignore", "", false, Some("f")),
        (3, "example", "a > 0 && a < 9", false, Some("f")),
        (8, "ignore", "division-by-zero", true, None),
        (13, "setup", "x", false, None),
    ];
    assert_eq!(found, expected);
}

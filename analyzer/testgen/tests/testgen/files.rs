//! Adding to a file that is there.

use pathlens_testgen::Error;

use crate::Subject;

const SOURCE: &str = "int f(int x) { if (x == 7) return 1; return 0; }\n";

fn with_first_test() -> (Subject, String) {
    let subject = Subject::new(SOURCE, "f");
    let text = subject.add(0, "").unwrap().apply("");
    (subject, text)
}

#[test]
fn a_test_reads_well() {
    let source = "struct item { int size; struct item *next; }; int total;
        int take(struct item *item, const char *name) {
            if (item->next && item->next->size == 4 && name[0] == 'x') { total = 1; return -1; }
            return 0;
        }";
    let text = Subject::new(source, "take").add(0, "").unwrap().apply("");
    insta::assert_snapshot!(&text[text.find("/* When").unwrap()..], @r#"
    /* When item->next != NULL && item->next->size == 4 && name[0] == 'x' */
    static void test_take_returns_minus_1_when_name_0_is_x(void) {
        struct item next = {.size = 4};
        struct item item = {.next = &next};
        PL_CHECK_INT(take(&item, "x"), -1);
        PL_CHECK_INT(total, 1);
    }

    int main(int argc, char **argv) {
        pl_chosen = argc > 1 ? argv + 1 : NULL;
        PL_RUN(test_take_returns_minus_1_when_name_0_is_x);
        return pl_report();
    }
    "#);
}

#[test]
fn a_failure_shows_both_values() {
    let (mut subject, text) = with_first_test();
    subject.source = SOURCE.replace("return 1", "return 5");
    let printed = String::from_utf8(subject.run(&text).stdout).unwrap();
    assert!(printed.contains("f(7): expected 1, got 5"), "{printed}");
}

#[test]
fn the_same_test_is_added_once() {
    let (subject, text) = with_first_test();
    for text in [text.clone(), text.replace("    ", "\t")] {
        assert_eq!(subject.add(0, &text).unwrap().edits, []);
    }
}

#[test]
fn a_file_that_a_person_edited_takes_more_tests() {
    let (subject, text) = with_first_test();
    let taken = subject.add(1, &text).unwrap().name;
    let own = format!(
        "#if 0\nint main(void) {{\n#endif\n// é }} int main(void) {{\nstatic void {taken}(void) {{ PL_CHECK(\"}}\"[0] == '}}'); }}\n\
         /* Runs them. */\nint\nmain (void)\n{{ PL_RUN({taken});"
    );
    let edited = text
        .replace("int main(int argc, char **argv) {\n    pl_chosen = argc > 1 ? argv + 1 : NULL;", &own)
        .replace("return pl_report();", "int status = pl_report();\n    return status;");
    for edited in [edited.clone(), edited.replace('\n', "\r\n")] {
        let addition = subject.add(1, &edited).unwrap();
        assert_eq!(addition.name, format!("{taken}_2"));
        let text = addition.apply(&edited);
        assert!(text.replace('\r', "").contains("/* Runs them. */\nint\nmain"));
        assert_eq!(text.matches('\n').count() == text.matches("\r\n").count(), edited.contains('\r'));
        subject.assert_passes(&text, 3);
    }
}

#[test]
fn a_file_of_comments_is_kept() {
    let (subject, _) = with_first_test();
    let text = subject.add(0, "// Notes").unwrap().apply("// Notes");
    assert!(text.starts_with("// Notes\n"));
    subject.assert_passes(&text, 1);
}

#[test]
fn a_file_that_cannot_take_a_test_is_refused() {
    let (subject, text) = with_first_test();
    for (existing, expected) in [
        ("int main(void) { return 0; }".to_owned(), "did not write"),
        (text.replace("\"../a.c\"", "\"../lib/a.c\""), "does not include"),
        ("int main(void) { return 0;".to_owned(), "never closed"),
    ] {
        let result = subject.add(1, &existing);
        assert!(
            matches!(&result, Err(Error::Refused { reason, .. }) if reason.contains(expected)),
            "{result:?}"
        );
    }
}

#[test]
fn damage_to_a_suite_is_named_by_its_line() {
    let (subject, text) = with_first_test();
    let (main, end) =
        (text.lines().position(|it| it.starts_with("int main")).unwrap() + 1, text.lines().count() + 1);
    for (existing, at, expected) in [
        (text.replace("return pl_report();", "return 0;"), main, "pl_report"),
        (format!("{text}void unfinished(void) {{\n{{}}"), end, "`{` is never closed"),
        (format!("{text}/* unfinished\n"), end, "comment is never closed"),
        (format!("{text}}}"), end, "closes nothing"),
        (text.replacen('\n', "\n<<<<<<< HEAD\n", 1), 2, "conflict marker"),
    ] {
        let result = subject.add(1, &existing);
        assert!(
            matches!(&result, Err(Error::Damaged { line, reason, .. }) if *line == at && reason.contains(expected)),
            "{result:?}"
        );
    }
}

#[test]
fn names_may_be_those_of_a_mark_s_fields() {
    let subject = Subject::new("int input(int input) { return input == 7; }", "input");
    assert_eq!(subject.add(0, &subject.suite()).unwrap().edits, []);
}

#[test]
fn text_stays_in_its_comment() {
    let (mut subject, _) = with_first_test();
    subject.file_name = "odd */*é.c".into();
    subject.flags = vec!["-DNOTE=*/ oops /* it's".into()];
    subject.exploration.paths[0].condition = pathlens_search::Condition::Text("*/ oops\n#error ??/".into());
    let text = subject.add(0, "").unwrap().apply("");
    assert!(text.contains("cc '-DNOTE=*''/ oops /''* it'\\''s' test_a.c -lm"), "{text}");
    subject.assert_passes(&text, 1);

    subject.file_name = "a\"\n#error.c".into();
    assert!(matches!(subject.add(0, ""), Err(Error::Unwritable(_))));
}

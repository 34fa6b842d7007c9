//! What the text of a report says, and what it leaves out.

use crate::support::{NO_HURRY, Project, example};

fn diff(old: &str, edit: [&str; 2], flags: &str) -> String {
    assert!(old.contains(edit[0]));
    let project = Project::new(&[("old.c", old), ("new.c", &old.replacen(edit[0], edit[1], 1))]);
    project.run(&format!("diff old.c new.c --timeout {NO_HURRY} {flags}")).stdout
}

#[test]
fn the_readme_shows_what_its_example_prints() {
    let shown = include_str!("../../../README.md")
        .split_once("examples/port_v2.c\n")
        .unwrap()
        .1
        .split("```")
        .next()
        .unwrap();
    let printed = diff(&example("port_v1.c"), ["> 65535", ">= 65535"], "");
    assert_eq!(printed.replace("new.c", "examples/port_v2.c"), shown);
}

#[test]
fn a_line_of_logging_hides_no_changed_result() {
    let old = "void note(const char *);\nint f(int x) {\n  ;\n  if (x > 1000) return 1;\n  return 0;\n}\n";
    let report = diff(old, ["  ;\n  if (x > 1000)", "  note(\"in\");\n  if (x >= 1000)"], "");
    let [result, call] = ["f(x = 1000) returned 0, now returns 1", "now also calls note(\"in\")"]
        .map(|it| report.find(it).expect(&report));
    assert!(result < call && report.matches("calls note").count() == 1, "{report}");
}

#[test]
fn a_witness_has_the_members_that_decide_and_twenty_callers_are_one_line() {
    let members = String::from_iter((0..27).map(|at| format!("int m{at}; ")));
    let sum = String::from_iter((0..27).map(|at| format!(" ^ p->m{at}")));
    let callers = String::from_iter(
        (0..20).map(|at| format!("int caller{at}(struct parser *p) {{ return enter(p); }}\n")),
    );
    let old = format!(
        "struct parser {{ {members}unsigned depth, max_depth; }};\nint enter(struct parser *p) {{\n  if (0{sum}) return 2;\n  \
         if (p->depth > p->max_depth) return 1;\n  return 0;\n}}\n{callers}"
    );
    let report = diff(&old, ["depth > p", "depth >= p"], "");
    let lines = Vec::from_iter(report.lines());
    assert!(lines.len() <= 12 && !report.contains(".m1"), "{report}");
    assert!(
        [".depth = ", ".max_depth = ", "when `p->depth == p->max_depth`"]
            .iter()
            .all(|it| report.contains(it)),
        "{report}"
    );
    assert!(report.contains("\nbehavior differs in 20 callers of `enter`: caller0, "), "{report}");
    assert_eq!(lines.last(), Some(&"21 functions: 21 differ · 0 proved the same · 0 unproved"));
}

#[test]
fn values_have_the_names_that_the_source_gives_them() {
    let old = "#include <errno.h>\n#include <stdlib.h>\n#define STATUS (*(volatile unsigned *)0x4000)\n#define READY 4\n#define FAST 2\n\
               enum mode { IDLE, BUSY };\nstruct job { int flags; enum mode mode; };\nvoid *f(struct job *j) {\n  \
               if (j->flags & FAST && j->mode == BUSY && STATUS & READY) { errno = EINVAL; return 0; }\n  return malloc(4);\n}\n";
    let report = diff(old, ["EINVAL", "ERANGE"], "");
    assert!(
        ["`errno`: EINVAL before, ERANGE now", ".flags = FAST, .mode = BUSY"]
            .iter()
            .all(|it| report.contains(it)),
        "{report}"
    );
    let listing = Project::new(&[("a.c", old)]).run("check a.c").stdout;
    assert!(["FAST", "STATUS = ", "returns a new block"].iter().all(|it| listing.contains(it)), "{listing}");
    assert!(!listing.contains("new#") && !listing.contains("non-NULL"), "{listing}");
}

#[test]
fn a_folder_gives_its_alarms_and_one_summary() {
    let files = [
        ("src/a.c", "int bad(void) { int zero = 0; return 1 / zero; }\n"),
        ("src/b.c", &*example("mid_v1.c")),
    ];
    let project = Project::new(&files);
    let report = project.run("check src").stdout;
    assert!(
        report.starts_with("bad  src/a.c:1\n  error[division-by-zero]") && !report.contains("mid"),
        "{report}"
    );
    assert!(report.ends_with("\n2 functions · 6 paths · 1 error\n"), "{report}");
    assert_eq!(project.run("check src --function mid").stdout.matches("  mid(").count(), 6);
}

#[test]
fn markdown_has_the_same_lines_and_source_stays_text() {
    let old = "const char *f(int x) { return x == 7 ? \"a\" : 0; }\n";
    let report = diff(old, ["\"a\"", "\"<b>`@all` [a](b)\""], "--format markdown");
    assert!(report.starts_with("- **`f`**  `new.c:1`  **behavior differs**"), "{report}");
    assert!(
        report.contains(r#"now returns "\<b\>`@all` \[a\](b)""#) && report.ends_with("0 unproved**\n"),
        "{report}"
    );
}

/// The last function would take days.
#[test]
fn a_large_file_is_printed_as_it_goes() {
    let easy = String::from_iter(
        (0..12).map(|at| format!("int f{at}(void) {{ int zero = 0; return {at} / zero; }}\n")),
    );
    let hard = "int hard(const char *s) { int n = 0; for (; *s; s++) if (*s & 1) n++; else if (*s & 2) n--; return n; }\n";
    let project = Project::new(&[("a.c", &(easy + hard))]);
    let mut command = crate::support::pathlens(&project.path(""));
    command.args(["check", "a.c", "--effort", "100000", "--max-paths", "100000000", "--timeout", NO_HURRY]);
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap()));
    let is_early =
        lines.any(|line| line.unwrap().starts_with("f11  ")) && child.try_wait().unwrap().is_none();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(is_early);
}

#[test]
fn a_deep_member_is_a_chain_of_designators_where_room_is_short() {
    let source = |limit: u32| {
        format!(
            "struct window {{ int remaining_capacity; }};\nstruct encoder {{ struct window sliding_window; }};\n\
             struct stream {{ struct encoder encoder_state; }};\n\
             int is_full(struct stream *stream) {{ return stream->encoder_state.sliding_window.remaining_capacity > {limit}; }}\n"
        )
    };
    let run = Project::new(&[("old.c", &source(7)), ("new.c", &source(8))]).run("diff old.c new.c");
    assert!(run.stdout.contains("{.encoder_state.sliding_window.remaining_capacity = 8}"), "{}", run.stdout);
}

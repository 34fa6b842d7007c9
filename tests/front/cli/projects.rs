//! Build flags, settings, other files, and what comments silence.

use serde_json::json;

use super::DAYS;
use crate::support::{Project, function, items, text};

const CALLER: (&str, &str) = ("a.c", "int base(void);\nint f(void) { return base(); }\n");
const BASE: &str = "int base(void) { return 7; }\n";

/// What each path of `f` returns.
fn returns(files: &[(&str, &str)], arguments: &str) -> Vec<String> {
    let run = Project::new(files).run(&format!("check --format json {arguments}"));
    assert_eq!((run.status, &*run.stderr), (0, ""));
    items(&function(&run.json(), "f")["paths"]).iter().map(|path| text(&path["returns"]).to_owned()).collect()
}

#[test]
fn a_call_goes_to_the_only_definition() {
    assert_eq!(returns(&[CALLER, ("b.c", BASE)], "a.c"), ["7"]);
    assert_eq!(returns(&[CALLER, ("b.c", BASE), ("c.c", BASE)], "a.c"), ["0"]);
    let older = format!("{BASE}int f(void) {{ return 1; }}");
    assert_eq!(returns(&[CALLER, ("a_old.c", &older)], "a.c"), ["0"]);
    let generated = format!("/* Tests for b.c, written by pathlens. */\n#include <stddef.h>\n{BASE}");
    assert_eq!(returns(&[CALLER, ("test_b.c", &generated)], "a.c"), ["0"]);
}

#[test]
fn a_file_that_is_linked_for_one_name_does_not_settle_another() {
    let caller = ("a.c", "int base(void), one(void);\nint f(void) { return one() + base(); }");
    let both = format!("{BASE}int one(void) {{ return 1; }}");
    assert_eq!(returns(&[caller, ("b.c", &both), ("c.c", BASE)], "a.c"), ["1"]);
}

#[test]
fn a_global_is_constant_unless_some_file_writes_it() {
    let reader = ("a.c", "int level = 0;\nint f(void) { return level ? 1 : 2; }");
    assert_eq!(returns(&[reader, ("b.c", "extern int level; int g(void) { return level; }")], "a.c"), ["2"]);
    assert_eq!(returns(&[reader, ("b.c", "extern int level; void g(void) { level++; }")], "a.c"), ["1", "2"]);
}

#[test]
fn the_database_gives_flags_and_files() {
    let database = json!([
        {"directory": ".", "file": "../src/a.c", "command": "cc @flags.rsp '-DN=(1 + 1)' -funsigned-char -c a.c"},
        {"directory": "..", "file": "lib/b.c", "arguments": ["cc", "-D", "M=30", "lib/b.c"]},
    ]);
    let source = "#include <b.h>\nint f(void) { return base() + N + ((char)-1 > 0); }";
    let files = [
        ("build/compile_commands.json", &*database.to_string()),
        ("build/flags.rsp", "-I ../include\r\n"),
        ("include/b.h", "int base(void);"),
        ("lib/b.c", "int base(void) { return M; }"),
        ("src/a.c", source),
        ("src/unlisted.c", source),
    ];
    assert_eq!(returns(&files, "src/a.c"), ["33"]);
    assert_eq!(returns(&files, "src/unlisted.c"), ["33"]);
}

#[test]
fn flags_outrank_the_settings_file_which_outranks_the_build() {
    let files = [
        ("compile_flags.txt", "-DA=1\r\n-DB=1\r\n-D C=1\r\n"),
        ("pathlens.toml", "\u{feff}define = ['B=2', 'C=2']\r\nmax_paths = 9\r\n"),
        ("src/a.c", "int f(void) { return A * 100 + B * 10 + C; }"),
    ];
    assert_eq!(returns(&files, "src -DC=3"), ["123"]);
}

#[test]
fn a_wrong_setting_is_named_once_with_its_line() {
    let run = Project::new(&[("pathlens.toml", "timeout = 9\nmax-path = 3\n"), CALLER, ("b.c", BASE)])
        .run("check .");
    assert_eq!(run.stderr.matches("`max-path`").count(), 1, "{}", run.stderr);
    assert!(run.stderr.contains("pathlens.toml:2:1"), "{}", run.stderr);
}

#[test]
fn a_header_gets_what_comes_before_it() {
    let source = "#define N 4\ntypedef int number;\n#if N\n#include \"a.h\"\n#endif\n";
    assert_eq!(returns(&[("a.c", source), ("a.h", "static number f(void) { return N; }")], "a.h"), ["4"]);
}

#[test]
fn comments_silence_faults() {
    let check = |old, new| Project::new(&[("a.c", &DAYS.replace(old, new))]).run("check a.c");
    assert_eq!(check("[month];", "[month]; // pathlens: ignore").status, 0);
    assert_eq!(check("    return days", "// pathlens: ignore out-of-bounds -- known\nreturn days").status, 0);
    assert_eq!(check("int days_in", "/* pathlens: ignore */\nint days_in").status, 0);
    assert_eq!(check("-1;", "-1; // pathlens: ignore").status, 1);
    assert_eq!(check("[month];", "[month]; // pathlens: ignore memory-leak").status, 1);
    assert!(check("[month];", "[month]; // pathlens: ignore bounds").stderr.contains("`bounds`"));
    assert!(check("[month];", "[month]; // pathlens: skip").stderr.contains("`pathlens: skip`"));
}

#[test]
fn only_a_side_that_the_code_rules_out_gets_a_hint() {
    let source = "#include <assert.h>
#define CAP(x) if (x > 99) return 0
static int debug;
int dead(int x) { if (x > 5 && x < 3) return 1; return x + 1; }
int quiet(unsigned char x) { do { CAP(x / 4); } while (0); int on = 0; return on ? 1 : 2; }
int promised(int x) { assert(x > 0); return x < 0 ? 1 : 2; }
int faulty(int x) { int y = 10 / x; return x == 0 ? 1 : y; }
int flagged(int x) { return (debug & x) ? 1 : 2; }
";
    let report = Project::new(&[("a.c", source)]).run("check a.c --format json").json();
    let functions = items(&report["files"][0]["functions"]).iter();
    let hints: Vec<_> = functions.filter_map(|function| function.get("impossible_branches")).collect();
    assert_eq!(hints, [&json!([{"line": 4, "column": 32, "message": "`x < 3` is never true"}])]);
}

#[test]
fn an_opaque_struct_has_the_members_that_another_file_gives_it() {
    let caller = ("a.c", "struct box;\nint peek(struct box *);\nint f(struct box *b) { return peek(b); }");
    let owner =
        "struct box { long tag; int *item; };\nint peek(struct box *b) { return *b->item == 5 ? 1 : 2; }";
    assert_eq!(returns(&[caller, ("b.c", owner)], "a.c"), ["1", "2"]);
}

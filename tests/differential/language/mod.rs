//! The C language, through the real binary and against `cc`.
//!
//! Each `CASE(name)` in the C files here is a function of two `short`s, `a` and `b`. It must be `complete` with no
//! fault, and every reported input must give the reported result natively. After it, `// N paths` pins its paths, and
//! `// unsupported: TEXT` says that a construct cuts some of them.

mod libraries;
mod missing_header;
mod requires;

use std::fmt::Write;
use std::process::Command;

use serde_json::Value;

use crate::support::{NO_HURRY, Project, Run, function, items, text};

pub(crate) const PRELUDE: &str = "#define CASE(name) long long name(short a, short b)\n";

/// A solver favors zeros, which hide most mistakes. So each case is also called behind tests for these inputs.
const PROBES: [(i16, i16); 6] = [(1, 2), (-7, 3), (200, -100), (-1, -1), (32767, 255), (-32768, 129)];

macro_rules! files {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            check_file(include_str!(concat!(stringify!($name), ".c")));
        })*
    };
}

files!(aggregates atomics control conversions extensions order unsupported variable_arrays);

/// GCC 12 lacks these, so the standard is the judge.
#[test]
fn c23() {
    let (report, _) = check(
        "
        int null(int *p) { if (p == nullptr) return true; bool set = *p | 2; return set + 1; }
        int inferred(void) { auto x = 1.5; constexpr int n = 3; int zeros[n] = {}; return x * 2 + zeros[1]; }
        enum small : unsigned char { MOST = 255 };
        int fixed(int) { static_assert(sizeof(enum small) == 1); typeof(MOST) most = MOST; return ++most; }",
    );
    assert_eq!(["null", "inferred", "fixed"].map(|name| results(&report, name).join(" ")), ["1 2", "3", "0"]);
}

#[test]
fn an_interpreter_of_unknown_code_reaches_every_instruction() {
    let source = "int run(const unsigned char *code) {
        static void *table[] = { &&up, &&down, &&halt };
        int n = 0;
        goto *table[*code++ % 3];
        up: n++; goto *table[*code++ % 3];
        down: n--; goto *table[*code++ % 3];
        halt: return n;
    }";
    let command = format!("check a.c --format json --loop-bound 2 --timeout {NO_HURRY}");
    let report = Project::new(&[("a.c", source)]).run(&command).json();
    assert_eq!(results(&report, "run"), ["-1", "-2", "0", "0", "0", "1", "2"]);
    assert!(text(&function(&report, "run")["reason"]).contains("loop bound"));
}

#[test]
fn main_does_not_pass_over_a_constructor() {
    let (report, _) =
        check("int n; int main(void) { return n; } __attribute__((constructor)) void f(void) { n = 1; }");
    assert_eq!(results(&report, "main"), ["1"]);
}

#[test]
fn a_jump_to_a_caller_ends_a_path() {
    let (report, _) = check(
        "#include <setjmp.h>
        struct handler { jmp_buf target; int status; };
        int raise(struct handler *h, int n) { if (n < 0) { h->status = 7; longjmp(h->target, 1); } return 1; }
        int stray(void) { jmp_buf never; longjmp(never, 1); }",
    );
    let raise = function(&report, "raise");
    assert_eq!((text(&raise["status"]), items(&raise["paths"]).len()), ("complete", 2));
    let jump = &raise["paths"][0];
    assert!(jump["writes"]["h->status"] == "7" && jump["calls"].to_string().contains("longjmp"), "{jump}");
    assert_eq!(function(&report, "stray")["status"], "unsupported");
}

#[test]
fn what_is_written_before_a_jump_is_behavior() {
    let old = "#include <setjmp.h>\nvoid fail(jmp_buf *to, int *status) { *status = 7; longjmp(*to, 1); }";
    let project = Project::new(&[("old.c", old), ("new.c", &old.replace('7', "8"))]);
    let report = project.run("diff old.c new.c --format json").json();
    assert_eq!(function(&report, "fail")["behavior"]["verdict"], "differs", "{report}");
}

#[test]
fn a_pointer_may_lie_where_no_type_shows_one() {
    let (report, _) = check(
        "struct small { long first, second; };
        struct large { long first; int *item; };
        union link { struct small *small; struct large *large; };
        int peek(union link *link) { return *link->large->item == 5 ? 1 : 2; }",
    );
    assert_eq!(function(&report, "peek")["status"], "complete");
    assert_eq!(results(&report, "peek"), ["1", "2"]);
}

fn check_file(source: &str) {
    let cases: Vec<_> =
        source.lines().filter_map(|line| line.strip_prefix("CASE(")?.split_once(')')).collect();
    assert!(!cases.is_empty());
    let mut code = format!("{PRELUDE}{source}");
    for (name, _) in &cases {
        let probes = PROBES.map(|(a, b)| format!("if ((a == {a}) & (b == {b})) return {name}(a, b);"));
        writeln!(code, "CASE(probe_{name}) {{ {} return 0; }}", probes.join(" ")).unwrap();
    }
    let project = Project::new(&[("cases.c", &code)]);
    let wanted: String =
        cases.iter().map(|(name, _)| format!(" --function {name} --function probe_{name}")).collect();
    let report = project.run(&format!("check cases.c --format json --timeout {NO_HURRY}{wanted}")).json();
    assert_eq!(items(&report["files"][0]["errors"]), [Value::Null; 0]);

    let (mut calls, mut wrong) = (String::new(), vec![]);
    for (name, rest) in cases {
        let note = rest.split_once("// ").map_or("", |(_, note)| note);
        let (case, probe) = (function(&report, name), function(&report, &format!("probe_{name}")));
        if !is_as_noted(case, note)
            || !note.starts_with("unsupported") && items(&probe["paths"]).len() <= PROBES.len()
        {
            let paths = items(&case["paths"]).len();
            wrong
                .push(format!("{name}: {paths} paths, reason {}, faults {}", case["reason"], case["faults"]));
        }
        calls.extend([case, probe].into_iter().flat_map(native_calls));
    }
    project.write(
        "main.c",
        &format!("#include <stdio.h>\n#include \"cases.c\"\nint main(void) {{ long long r;\n{calls}}}"),
    );
    let arguments = ["-w", "-std=gnu2x", "main.c", "-lm", "-o", "main"];
    let built = Run::of(Command::new("cc").args(arguments).current_dir(project.path("")));
    assert_eq!(built.status, 0, "{}", built.stderr);
    let native = Run::of(&mut Command::new(project.path("main")));
    wrong.extend(native.stdout.lines().map(str::to_owned));
    assert!(wrong.is_empty() && native.status == 0, "status {}\n{}", native.status, wrong.join("\n"));
}

fn is_as_noted(case: &Value, note: &str) -> bool {
    let paths = items(&case["paths"]).len();
    let has_status = match note.strip_prefix("unsupported: ") {
        Some(construct) => case["status"] == "unsupported" && text(&case["reason"]).contains(construct),
        None => case["status"] == "complete",
    };
    let count = note.strip_suffix(" paths").or(note.strip_suffix(" path"));
    has_status
        && paths > 0
        && count.is_none_or(|count| count == paths.to_string())
        && items(&case["faults"]).is_empty()
}

/// C that prints a line for each path whose result is not the reported one.
fn native_calls(case: &Value) -> impl Iterator<Item = String> {
    items(&case["paths"]).iter().map(|path| {
        let [a, b] = ["a", "b"].map(|name| path["inputs"][name].as_str().unwrap_or("0"));
        let (call, expected) = (format!("{}({a}, {b})", text(&case["name"])), text(&path["returns"]));
        format!("if ((r = {call}) != (long long){expected}ull) printf(\"{call} gives %lld, not {expected}\\n\", r);\n")
    })
}

/// The report on one file, and the exit status.
fn check(source: &str) -> (Value, i32) {
    let run = Project::new(&[("a.c", source)]).run(&format!("check a.c --format json --timeout {NO_HURRY}"));
    (run.json(), run.status)
}

/// What each path returns, sorted.
fn results<'a>(report: &'a Value, name: &str) -> Vec<&'a str> {
    let mut all: Vec<_> =
        items(&function(report, name)["paths"]).iter().map(|path| text(&path["returns"])).collect();
    all.sort();
    all
}

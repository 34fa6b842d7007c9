//! Programs that would never end, or never fit.

use serde_json::Value;

use super::{behavior, report};
use crate::support::{NO_HURRY, Project, function, items, text};

const STEPS: &str = "the fixed limit on steps and call depth was reached at line 1";
const MEMORY: &str = "the memory for 512 paths ran out";
const LOOP_BOUND: &str = "the loop bound of 32 was reached";
const GAVE_UP: &str = "the solver gave up";
const HEADERS: &str = "#include <stdlib.h>\n#include <string.h>\n";

/// The report on `f`, which must have this status and give this reason.
fn check(file: &str, source: &str, limits: &str, status: &str, reason: &str) -> Value {
    let command = format!("check {file} --function f --format json --timeout {limits}");
    let report = Project::new(&[(file, source)]).run(&command).json();
    let found = function(&report, "f");
    let given = found["reason"].as_str().unwrap_or_default();
    assert!(
        found["status"] == status && given.contains(reason),
        "{source:.200}: {}, {given}",
        found["status"]
    );
    found.clone()
}

fn bounded(source: &str, reason: &str) -> Value {
    check("a.c", source, NO_HURRY, "bounded", reason)
}

fn unsupported(source: &str, reason: &str) {
    check("a.c", &format!("{HEADERS}{source}"), NO_HURRY, "unsupported", reason);
}

fn complete(source: &str) -> Value {
    check("a.c", &format!("{HEADERS}{source}"), NO_HURRY, "complete", "")
}

/// A loop that has a way out, and never takes it.
fn forever(body: &str) -> String {
    format!("int g(int); int f(unsigned x) {{ for (unsigned i = 0; i != 1; i += 2) {{ {body} }} return x; }}")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn endless_loops() {
    bounded("void f(unsigned x) { for (;;) x++; }", "the endless loop at line 1");
    bounded(&forever(""), STEPS);
    bounded("int f(unsigned x) { int n = 0; while (x != 1) { x -= 2; n ^= 1; } return n; }", LOOP_BOUND);
    bounded(&forever("x = x * x + 1;"), MEMORY);
    bounded(&forever("g(1);"), MEMORY);
    bounded(&format!("{HEADERS}{}", forever("malloc(100);")), MEMORY);
}

#[test]
fn endless_recursion_and_long_chains_of_calls() {
    bounded("int f(int x) { return f(x) + 1; }", STEPS);
    bounded("int g(int); int f(int x) { return g(x); } int g(int x) { return f(x); }", STEPS);
    bounded("unsigned f(unsigned x) { return x == 1 ? 0 : f(x - 2) + 1; }", LOOP_BOUND);
    let chain = |length: usize| {
        let links = lines(length - 1, |n| format!("int g{}(int x) {{ return g{n}(x); }}", n + 1));
        format!("int g0(int x) {{ return x; }}\n{links}int f(int x) {{ return g{}(x); }}", length - 1)
    };
    complete(&chain(1000));
    bounded(&chain(1001), "call depth");
}

#[test]
fn mini_is_bounded_alike() {
    for (source, reason) in [
        ("fn f(x: int) -> int { while true { } return x; }", STEPS),
        ("fn f(x: int) -> int { return g(x); } fn g(x: int) -> int { return f(x); }", STEPS),
        ("fn f(a: [int; 4096]) -> int { return f([1; 4096]); }", MEMORY),
    ] {
        check("a.mini", source, NO_HURRY, "bounded", reason);
    }
}

#[test]
fn a_replay_down_a_list_that_its_input_does_not_end_is_cut_by_effort() {
    let source = "struct node { struct node *next; int v; };
        int f(struct node *p, struct node *q) {
            int r = 0;
            if (p->next) p->next = p->next->next;
            for (struct node *it = p; it; it = it->next) { r ^= it->v; p->next = q; }
            return r;
        }";
    let project =
        Project::new(&[("old.c", source), ("new.c", &source.replace("p->next = q", "q->next = q"))]);
    let report = project.run("diff old.c new.c --format json").json();
    assert_eq!(function(&report, "f")["timed_out"], Value::Null);
}

#[test]
fn the_clock_stops_what_no_budget_does() {
    let ever_harder = "int f(int x, int y) { for (unsigned i = 0; i != 1; i += 2) x = x + y + 1; return x; }";
    check("a.c", ever_harder, "0.2 --effort 1e9", "bounded", "the timeout of 0.2 s ran out");
}

#[test]
fn huge_objects_cost_only_what_is_touched() {
    complete("int f(void) { char a[4000000000] = {0}; a[3000000000] = 1; return a[5]; }");
    complete("int a[1000000000]; int f(void) { a[999999999] = 1; return a[5]; }");
    complete("struct s { int a[500000000], z; }; int f(struct s *p, struct s v) { *p = v; return p->z; }");
    complete("struct s { long double d[200000000]; }; struct s f(struct s v) { return v; }");
    let copied = complete(
        "int f(void) { size_t n = 1ul << 33; char *p = calloc(n, 1), *q = malloc(n);
         memset(p, 7, n); memcpy(q, p, n); int last = q[n - 1]; free(p); free(q); return last; }",
    );
    assert_eq!(copied["paths"][0]["returns"], "7");
}

#[test]
fn an_object_past_a_limit_is_named() {
    unsupported("int f(void) { long n = 4000000000; char a[n]; a[0] = 1; return a[0]; }", "more than 1 MB");
    unsupported("void f(char *p) { memset(p, 1, 4000000000); }", "more than 16 MB of an input");
    let chosen = "void f(char *p, unsigned n) { if (n > 1u << 30) n = 1u << 30; memset(p, 1, n); }";
    bounded(&format!("{HEADERS}{chosen}"), "the input size of 16");
    unsupported(
        "size_t f(void) { char a[2000000] = {0}; memset(a, 'a', sizeof a - 1); return strlen(a); }",
        "reads more than 1 MB",
    );
}

#[test]
fn offsets_at_the_end_of_the_address_space() {
    complete("void g(char *); void f(char *p) { g(p + 0x7ffffffffffffff0); }");
    complete("struct s { char a[1ul << 62]; int z; } g; void f(void) { g.z = 3; }");
}

#[test]
fn single_steps_that_take_megabytes() {
    let filled = "int a[50000]; for (int i = 0; i < 50000; i++) a[i] = i + 1;";
    let copies = "for (int i = 0; i < 50000; i++) memcpy(malloc(sizeof a), a, sizeof a);";
    bounded(&format!("{HEADERS}void f(void) {{ {filled} {copies} }}"), MEMORY);

    let cases = lines(3000, |n| format!("case {n}: {{ int a = x, b = a; return b; }}"));
    let wide = bounded(&format!("int f(int x) {{ switch (x) {{ {cases} }} return -1; }}"), MEMORY);
    assert!(!items(&wide["paths"]).is_empty());
    for path in items(&wide["paths"]).iter().filter(|path| path["returns"] != "-1") {
        assert_eq!(path["returns"], path["inputs"]["x"]);
    }
}

#[test]
fn a_path_with_thousands_of_inputs_calls_or_leaks() {
    let sum = |term: &str| format!("unsigned s = 0; for (int i = 0; i < 8000; i++) s += {term}; return s;");
    let read = complete(&format!("unsigned f(unsigned *a) {{ {} }}", sum("a[i]")));
    assert!(read["paths"][0]["inputs"]["a[7999]"].is_string());
    complete(&format!("int g(void); unsigned f(void) {{ {} }}", sum("g()")));
    let leaked = complete("void f(void) { for (int i = 0; i < 8000; i++) *(char *)malloc(1) = 0; }");
    assert_eq!(Vec::from_iter(items(&leaked["faults"]).iter().map(|it| text(&it["kind"]))), ["memory-leak"]);
}

#[test]
fn thousands_of_ifs_in_a_row_still_give_paths() {
    let ifs = lines(2000, |n| format!("if (a[{n}]) s ^= {n};"));
    let source = format!("int f(char a[2000]) {{ int s = 0;\n{ifs}return s; }}");
    let command = "check a.c --max-paths 2";
    let report = report(&[("a.c", &source)], command);
    let found = function(&report, "f");
    assert_eq!((text(&found["status"]), items(&found["paths"]).len()), ("bounded", 2), "{}", found["reason"]);
}

#[test]
fn an_edit_is_found_among_twenty_thousand_statements() {
    let body = lines(20_000, |n| format!("unsigned v{} = v{n} ^ {n};", n + 1));
    let old = format!("unsigned f(unsigned v0) {{\n{body}return v20000 + 1; }}");
    let new = old.replace("+ 1;", "+ 2;");
    let report = report(&[("old.c", &old), ("new.c", &new)], "diff --directed old.c new.c");
    let found = function(&report, "f");
    assert_eq!(found["status"], "complete");
    assert_eq!(found["paths"][0]["change"], "invalid");
    assert_eq!(found["behavior"]["verdict"], "differs");
}

#[test]
fn a_large_result_is_not_the_same_for_want_of_looking() {
    let verdict = |length: usize| {
        let source = format!(
            "struct s {{ int a[{length}]; }}; struct s f(void) {{ struct s v = {{0}}; v.a[{length} - 1] = 1; return v; }}"
        );
        behavior(&source, "= 1;", "= 2;")["verdict"].clone()
    };
    assert_eq!(verdict(2000), "differs");
    assert_eq!(verdict(200_000), "differs");
}

#[test]
fn an_endless_function_gets_no_verdict_and_no_test() {
    let source = forever("x = x * x + 1;");
    assert_eq!(behavior(&source, "+ 1;", "+ 3;")["verdict"], "unknown");
    let run = Project::new(&[("a.c", &source)]).run(&format!("test a.c --format json --timeout {NO_HURRY}"));
    assert_eq!((run.status, &run.json()["tests"]["added"]), (0, &0.into()));
}

#[test]
fn hopeless_queries() {
    for (ty, work, goal) in [
        (
            "unsigned long",
            "if (x < 2 || y < 2 || x >> 32 || y >> 32) return 0; x *= y;",
            "9223372036854775783ul",
        ),
        ("unsigned long", "for (int i = 0; i < 40; i++) { x ^= x >> 33; x += x * x * 0xff51afd7ul; }", "78"),
        ("double", "for (int i = 0; i < 200; i++) x = (x * y + 1) / (y + x);", "0.123456"),
        (
            "unsigned __int128",
            "for (int i = 0; i < 9; i++) x = x / (y | 9) * x + x % (y | 3) * x;",
            "1234577",
        ),
        ("unsigned", "for (int i = 0; i < 10000; i++) x = (x ^ y) * 31 + (x >> 3);", "1"),
    ] {
        bounded(&format!("int f({ty} x, {ty} y) {{ {work} if (x == {goal}) return 1; return 0; }}"), GAVE_UP);
    }
}

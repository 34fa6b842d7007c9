//! What the concrete search adds to a report.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{NO_HURRY, Project, function, items, text};

const COPY: &str =
    "int f(const char *s) { char b[64]; int i = 0; while (*s) b[i++] = *s++; return i ? b[0] : 0; }";

/// No search undoes the hash, so only what the caller passes gets past it.
const KEYED: &str = "\
struct key { int size; const unsigned char *bytes; };
static int f(const struct key *k, int at) {
    unsigned long long h = 14695981039346656037u;
    for (int i = 0; i < k->size; i++) h = (h ^ k->bytes[i]) * 1099511628211u;
    if (h != 0x879588869bb314b5u) return -1;
    return at == 77 ? 1000 / (k->size - 24) : 1;
}
int open_with(int at) {
    unsigned char bytes[24];
    for (int i = 0; i < 24; i++) bytes[i] = i * 37 + 11;
    struct key k = { 24, bytes };
    return f(&k, at & 7);
}
";

/// The solver gets through `is_valid` at once, but no symbolic search of `f` comes to it.
const PADDED: &str = "\
#define FIELD(i) if ((p[i] * 7 + 3) % 251 != 40 + i) return 0;
static int is_valid(const unsigned char *p) {
    FIELD(0) FIELD(1) FIELD(2) FIELD(3) FIELD(4) FIELD(5) FIELD(6) FIELD(7) FIELD(8) FIELD(9) FIELD(10) FIELD(11)
    return 1;
}
int f(const char *s) {
    unsigned key = 1, at = 0;
    for (unsigned i = 0; i < 3000; i++) key = key * 33 + i;
    while (s[at] == ' ') at++;
    return at > 36 && is_valid((const unsigned char *)s + at) ? key & 1 : 2;
}
";

/// The report on `f` of `a.c`.
fn report(project: &Project, flags: &str) -> Value {
    function(&project.run(&format!("check a.c --format json --timeout {NO_HURRY} {flags}")).json(), "f")
        .clone()
}

fn open_sides(report: &Value) -> u64 {
    let [total, reached] = ["total", "reached"].map(|it| report["branches"][it].as_u64().unwrap());
    total - reached
}

fn faults(source: &str, flags: &str) -> Vec<Value> {
    items(&report(&Project::new(&[("a.c", source)]), flags)["faults"]).to_vec()
}

#[test]
fn a_long_input_is_no_longer_than_it_has_to_be_and_is_printable() {
    let faults = faults(COPY, "");
    let bytes = faults[0]["inputs"].as_object().unwrap().iter().filter(|(name, _)| name.starts_with("s["));
    let input: Vec<u8> = bytes.map(|(_, value)| text(value).parse().unwrap()).collect();
    assert!(input.len() == 65 && input.iter().all(u8::is_ascii_alphanumeric), "{input:?}");
}

#[test]
fn bounds_that_the_user_sets_hold_for_both_engines() {
    for flags in ["--input-size 16", "--loop-bound 32"] {
        assert_eq!(faults(COPY, flags), [Value::Null; 0], "{flags}");
    }
}

#[test]
fn an_input_that_no_longer_ends_is_named_as_such() {
    let old = "int f(unsigned n) { while (n > 1) n >>= 1; return 0; }";
    let project = Project::new(&[("old.c", old), ("new.c", &old.replace("> 1", "!= 1"))]);
    let report = project.run("diff old.c new.c --format json").json();
    let (subject, fault) = (function(&report, "f"), &function(&report, "f")["faults"][0]);
    let found = [&subject["behavior"]["verdict"], &fault["kind"], &fault["inputs"]["n"]].map(text);
    assert_eq!(found, ["differs", "endless-loop", "0"]);
}

#[test]
fn equal_integers_do_not_lead_to_two_objects() {
    let source =
        "int f(long a, long b) { if (a != b) return 0; *(int *)a = 1; *(int *)b = 2; return *(int *)a; }";
    let report = report(&Project::new(&[("a.c", source)]), "");
    let results = Vec::from_iter(items(&report["paths"]).iter().map(|path| text(&path["returns"])));
    assert_eq!((results, text(&report["status"])), (vec!["0"], "unsupported"));
}

#[test]
fn what_a_caller_passes_seeds_its_callee_whichever_functions_are_analyzed() {
    let project = Project::new(&[("a.c", KEYED)]);
    let whole = report(&project, "--effort 0.1 --jobs 1");
    assert_eq!(open_sides(&whole), 0);
    // The caller cannot pass 77, so its input has been changed since.
    let is_division = |fault: &&Value| fault["kind"] == "division-by-zero";
    assert_eq!(items(&whole["faults"]).iter().find(is_division).unwrap()["inputs"]["at"], "77");
    for flags in ["--jobs 4", "--function f"] {
        assert_eq!(report(&project, &format!("--effort 0.1 {flags}")), whole, "{flags}");
    }
    project.replace("a.c", "i * 37 + 11", "i");
    assert_eq!(open_sides(&report(&project, "--effort 0.1")), 3);
}

#[test]
fn a_caller_that_needs_another_file_does_not_make_the_report_depend_on_what_is_linked() {
    let source = format!("int step(int);\n{}", KEYED.replace("i * 37 + 11", "step(i)"));
    let other = "int step(int i) { return i * 37 + 11; }";
    let project = Project::new(&[("a.c", &source), ("b.c", other), ("pathlens.toml", "")]);
    assert_eq!(report(&project, "--effort 0.1"), report(&project, "--effort 0.1 --function f"));
}

#[test]
fn what_gets_a_callee_somewhere_goes_back_into_its_callers_input() {
    assert_eq!(open_sides(&report(&Project::new(&[("a.c", PADDED)]), "--effort 0.1")), 0);
}

#[test]
fn shards_together_list_each_long_path_once_and_find_its_fault() {
    let source = "int f(const char *s) { char b[64]; int i = 0; while (*s) b[i++] = *s++;
        if (i == 40) return 1; if (i == 50) return 2; if (i == 60) return 3; return 0; }";
    let project = Project::new(&[("a.c", source)]);
    for shard in 1..=3 {
        let command = format!("check a.c --format json --timeout {NO_HURRY} --shard {shard}/3");
        project.write(&format!("{shard}.json"), &project.run(&command).stdout);
    }
    let merged = project.run("merge 1.json 2.json 3.json").json();
    let merged = function(&merged, "f");
    let results = items(&merged["paths"]).iter().map(|path| text(&path["returns"]));
    let mut long: Vec<_> = results.filter(|result| *result != "0").collect();
    long.sort_unstable();
    assert_eq!(long, ["1", "2", "3"]);
    let ids: BTreeSet<_> = items(&merged["paths"]).iter().map(|path| text(&path["id"])).collect();
    assert_eq!(ids.len(), items(&merged["paths"]).len());
    assert_eq!(merged["faults"][0]["kind"], "out-of-bounds");
}

#[test]
fn a_directed_search_lists_one_long_path_for_a_new_sequence() {
    let old = "int f(const char *s) { int n = 0; while (s[n]) n++; if (n == 70) return 1; return 0; }";
    let project = Project::new(&[("old.c", old), ("new.c", &old.replace("return 1", "return 2"))]);
    let report =
        project.run(&format!("diff old.c new.c --directed --format json --timeout {NO_HURRY}")).json();
    let long = items(&function(&report, "f")["paths"]).iter().filter(|path| path["returns"] == "2");
    assert_eq!(long.count(), 1);
}

#[test]
fn each_side_that_an_initialized_state_allows_is_listed_with_that_state() {
    let source = "struct nest { int depth, open; };
        void nest_init(struct nest *n) { n->depth = 5; n->open = -1; }
        int f(struct nest *n, const char *s) {
            for (int i = 0; s[i]; i++) if (s[i] == '(') n->depth++, n->open = i;
            if (n->depth == 9) return 1;
            return 0;
        }";
    let report = report(&Project::new(&[("a.c", source)]), "--effort 0.2 --max-paths 40");
    let is_real = |path: &&Value| path["inputs"]["n->depth"] == "5" && path["returns"] == "1";
    assert!(items(&report["paths"]).iter().any(|path| is_real(&path)), "{}", report["paths"]);
}

#[test]
fn an_interpreter_that_zeros_never_stop_has_each_instruction_run() {
    let cases: String = (1..90).map(|op| format!("case {op}: a += slots[{op}]; break;\n")).collect();
    let source = format!(
        "static const unsigned char next[128] = {{ {} }};
        unsigned f(const unsigned *pc, const unsigned *slots) {{
            for (unsigned a = 0;;) switch (next[*pc++ & 127]) {{ {cases} case 90: return a; default: a++; }}
        }}",
        (0..128).map(|op| format!("{},", op * 37 % 91)).collect::<String>()
    );
    let report = report(&Project::new(&[("a.c", &source)]), "--effort 0.5");
    assert_eq!(open_sides(&report), 0);
    assert!(!items(&report["paths"]).is_empty());
}

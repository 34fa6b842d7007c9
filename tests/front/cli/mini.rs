//! Mini on the command line.

use serde_json::{Value, json};

use crate::support::{NO_HURRY, Project, changes, example, examples, function, items, text};

const SAMPLE: &str = "// The middle of three.
fn mid(x: int, y: int, z: int) -> int {
    if x < y {
        if y < z { return y; } else if x < z { return z; }
        return x;
    }
    if x < z { return x; } else if y < z { return z; }
    return y;
}

fn sum_to(n: int) -> int requires n >= 0 && n <= 4 ensures result >= n {
    let total = 0;
    let i = 1;
    while i <= n { total = total + i; i = i + 1; }
    return total;
}

test \"middle is last\" { assert mid(1, 3, 2) == 2; }
";

fn json_of(project: &Project, command: &str) -> Value {
    project.run(&format!("{command} --format json --timeout {NO_HURRY}")).json()
}

fn check(source: &str) -> Value {
    json_of(&Project::new(&[("a.mini", source)]), "check a.mini")
}

/// Each fault as `LINE SEVERITY MESSAGE`.
fn faults(report: &Value, name: &str) -> Vec<String> {
    let line =
        |fault: &Value| format!("{} {} {}", fault["line"], text(&fault["severity"]), text(&fault["message"]));
    items(&function(report, name)["faults"]).iter().map(line).collect()
}

fn update(project: &Project) -> [u64; 4] {
    let report = json_of(project, "test a.mini");
    let run = project.run("run a.mini");
    assert_eq!(run.status, 0, "{}{}{}", run.stdout, run.stderr, project.read("a.mini"));
    ["kept", "repaired", "removed", "added"].map(|name| report["tests"][name].as_u64().unwrap())
}

#[test]
fn the_sample_has_six_paths_and_five() {
    let report = check(SAMPLE);
    for (name, paths) in [("mid", 6), ("sum_to", 5)] {
        let found = function(&report, name);
        assert_eq!(
            (items(&found["paths"]).len(), text(&found["status"]), faults(&report, name).len()),
            (paths, "complete", 0)
        );
    }
}

#[test]
fn both_languages_give_the_same_paths_and_changes() {
    let mini = "fn f(n: int, a: [int; 3], strict: bool) -> int {
        let found = 0;
        for i in 0..3 {
            if a[i] < 0 { continue; }
            if a[i] == n || (!strict && a[i] > n) { found += 1; if found == 2 { break; } }
        }
        return 12 / (found + 1);
    }";
    let c = "long f(long n, const long a[3], _Bool strict) {
        long found = 0;
        for (long i = 0; i < 3; i++) {
            if (a[i] < 0) { continue; }
            if (a[i] == n || (!strict && a[i] > n)) { found += 1; if (found == 2) { break; } }
        }
        return 12 / (found + 1);
    }";
    for (old, new) in [
        ("found == 2", "found == 1"),
        ("a[i] > n", "a[i] >= n"),
        ("a[i] < 0", "a[i] < 0 && i > 0"),
        ("+ 1);", "- 1);"),
    ] {
        let [one, other] = [("mini", mini), ("c", c)].map(|(ending, source)| {
            let names = ["old", "new"].map(|stem| format!("{stem}.{ending}"));
            let project = Project::new(&[(&names[0], source), (&names[1], &source.replace(old, new))]);
            let report = json_of(&project, &format!("diff {}", names.join(" ")));
            let f = function(&report, "f");
            let paths = items(&f["paths"])
                .iter()
                .map(|path| json!([path["condition"], path["lines"], path["returns"], path["change"]]));
            json!([
                Vec::from_iter(paths),
                changes(&report, "f"),
                faults(&report, "f"),
                f["branches"],
                f["behavior"]["verdict"]
            ])
        });
        assert_eq!(one, other, "{new}");
    }
}

#[test]
fn broken_contracts_are_assertion_failures() {
    let report = check(
        "let total = 0;
        record Pair { low: int, high: int }
        fn half(n: int) -> int requires n >= 0 { return n / 2; }
        fn caller(n: int) -> int { return half(n); }
        fn careful(n: int) -> int { assume n > 0; return half(n); }
        fn add(n: int) requires n >= 0 && n < 9 && total < 99 ensures total > old(total) { total += n; }
        fn order(p: Pair) -> Pair ensures result.low < result.high {
            if p.low > p.high { return Pair(low: p.high, high: p.low); }
            return p;
        }
        fn down(n: int) -> int ensures n <= old(n) { if n > 0 { n -= 1; } return n; }",
    );
    assert_eq!(faults(&report, "caller"), ["4 warning `half(n)` breaks `requires n >= 0`"]);
    assert_eq!(function(&report, "careful")["assumptions"], json!(["`assume n > 0` holds"]));
    assert_eq!(function(&report, "add")["faults"][0]["inputs"]["n"], "0");
    assert_eq!(faults(&report, "order"), ["7 warning `ensures result.low < result.high` fails"]);
    assert!(["half", "careful", "down"].iter().all(|name| faults(&report, name).is_empty()));
}

#[test]
fn values_are_copied_and_worked_out_in_order() {
    let source = r#"
        const PRIMES = [2, 3, 5];
        record Cell { is_set: bool, row: [int; 2] }
        let grid = [Cell(is_set: true, row: [-1, 0x1_00]); 2];
        fn spoil(a: [int; 2]) -> int { a[0] = 9; grid[0].row[0] += 1; return a[0]; }
        fn first(a: [int; 2], b: int) -> int { return a[0]; }
        fn factorial(n: int) -> int { if n <= 1 { return 1; } return n * factorial(n - 1); }
        test "copies" { let a = [1, 2]; let b = a; b[0] = spoil(a); a = [a[1], a[0]]; assert a == [2, 1] && b != a; }
        test "order" { assert first(grid[0].row, spoil([0, 0])) == -1; assert grid[0].row == [0, 256]; }
        test "afresh" { assert grid[0] == grid[1] && grid[1].is_set; }
        test "range" { let n = 3; let sum = 0; for i in 0..n { n = 0; sum += PRIMES[i]; } assert sum == 10; }
        test "numbers" { assert -7 / 2 == -3 && -7 % 2 == -1 && 1 << 3 | 5 & 4 ^ 1 == 13 && -9223372036854775808 < 0; }
        test "recursion" { assert factorial(20) == 2432902008176640000; }"#;
    let run = Project::new(&[("a.mini", source)]).run("run a.mini");
    assert!(run.status == 0 && run.stdout.ends_with("6 passed, 0 failed\n"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn run_says_why_each_test_fails() {
    let more = r#"test "wrong" { assert mid(1, 2, 3) == 5; }
        test "breaks" { sum_to(9); }
        test "overflows" { let x = 9223372036854775807; x += 1; }
        test "assumes" { assume mid(1, 2, 3) == 0; }
        test "endless" { while true {} }"#;
    let project =
        Project::new(&[("a.mini", &format!("{SAMPLE}{more}")), ("bad.mini", "fn f( {"), ("a.c", "")]);
    let run = project.run(&format!("run a.mini --timeout {NO_HURRY}"));
    for expected in [
        "ok    middle is last",
        "a.mini:19: `assert mid(1, 2, 3) == 5` fails: got 2",
        "`sum_to(9)` breaks `requires n >= 0 && n <= 4`",
        "`x += 1` overflows",
        "`assume mid(1, 2, 3) == 0` does not hold",
        "too many steps",
        "1 passed, 5 failed",
    ] {
        assert!(run.stdout.contains(expected), "{expected}: {}", run.stdout);
    }
    assert_eq!([run.status, project.run("run bad.mini").status, project.run("run a.c").status], [1, 2, 2]);
}

#[test]
fn test_blocks_follow_edits_and_leave_a_persons_alone() {
    let project = Project::new(&[("a.mini", SAMPLE)]);
    assert_eq!(update(&project), [0, 0, 0, 11]);
    let first = project.read("a.mini");
    assert_eq!((update(&project), project.read("a.mini")), ([11, 0, 0, 0], first));
    project.replace("a.mini", "    return y;\n}", "    return x;\n}");
    assert_eq!(update(&project), [10, 1, 0, 0]);
    project.replace("a.mini", "sum_to(n: int)", "sum_to(n: int, spare: bool)");
    assert_eq!(update(&project), [6, 5, 0, 0]);
    project.replace("a.mini", "test \"sum_to returns 6", "test \"mine");
    project.replace("a.mini", "n <= 4", "n <= 3");
    assert_eq!(update(&project), [10, 0, 1, 0]);
    assert!(
        project.read("a.mini").contains("test \"mine")
            && project.read("a.mini").contains("test \"middle is last\"")
    );
    assert_eq!(project.run("test a.mini --output b.mini").status, 2);
}

#[test]
fn the_examples_and_the_reference_have_no_fault_and_get_passing_tests() {
    let names = examples().join("mini").read_dir().unwrap().flatten().map(|file| file.file_name());
    let reference =
        include_str!("../../../docs/reference/mini.md").split("```").nth(1).unwrap().replace("rust\n", "");
    for source in names.map(|name| example(&format!("mini/{}", name.display()))).chain([reference]) {
        let project = Project::new(&[("a.mini", &source)]);
        let report = json_of(&project, "check .");
        for found in items(&report["files"][0]["functions"]) {
            assert!(found["status"] == "complete" && items(&found["faults"]).is_empty(), "{found}");
        }
        assert!(update(&project)[3] > 0);
    }
}

#[test]
fn shares_ignored_faults_and_revisions_work_as_for_c() {
    let source =
        "fn f(x: int) -> int {\n    if x < 0 { return 1 / 0; } // pathlens: ignore\n    return 2;\n}\n";
    let project = Project::new(&[("a.mini", source), ("b.c", "int f(void) { return 0; }")]);
    let report = json_of(&project, "check a.mini --share");
    assert_eq!(
        (&function(&report, "f")["paths"][0]["share"]["fraction"], faults(&report, "f").len()),
        (&json!(0.5), 0)
    );
    project.commit();
    project.replace("a.mini", "return 2", "return 3");
    assert_eq!(changes(&json_of(&project, "diff --git HEAD"), "f"), "1 invalid");
}

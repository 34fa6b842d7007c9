//! Threads, shards and resumed runs must each give what one whole run gives.

use serde_json::{Value, json};

use crate::support::{NO_HURRY, Project, function, items};

/// It has 720 orders, an early exit, and a division that is by zero only on some paths.
const SORT: &str = "
int sort(int a, int b, int c, int d, int e, int f, int *out) {
    int v[6] = {a, b, c, d, e, f}, moves = 0;
    if (a == 1000) return -1;
    for (int i = 1; i < 6; i++)
        for (int j = i; j > 0 && v[j - 1] > v[j]; j--) {
            int t = v[j];
            v[j] = v[j - 1];
            v[j - 1] = t;
            moves++;
        }
    if (moves == 15 && !out) return 0;
    if (moves == 1) *out = 1;
    if (moves == 14) return 1 / (moves - 14);
    return 60 / (moves - 7);
}
";

fn project() -> Project {
    let edited = SORT
        .replace("moves++;", "if (j > 1 || i < 5 || t != 5) moves++;")
        .replace("a == 1000", "a == 1000 && a < 0");
    Project::new(&[("old.c", SORT), ("new.c", &edited)])
}

fn flags() -> String {
    format!("--format json --max-paths 5000 --timeout {NO_HURRY}")
}

/// All but the inputs, which may differ.
fn essence(report: &Value) -> Value {
    let function = function(report, "sort");
    let fields = |list: &str, keys: &[&str]| {
        let items = function[list].as_array().into_iter().flatten();
        items.map(|item| keys.iter().map(|key| item[key].to_string()).collect::<String>()).collect::<Vec<_>>()
    };
    let [mut faults, mut removed] =
        [fields("faults", &["kind", "line", "severity"]), fields("removed", &["id"])];
    faults.sort();
    removed.sort();
    json!([
        fields("paths", &["id", "lines"]),
        faults,
        removed,
        function["status"],
        function["branches"],
        function["behavior"]["verdict"]
    ])
}

#[test]
fn threads_give_the_paths_of_one() {
    let project = project();
    for command in ["check old.c", "diff old.c new.c"] {
        let [one, three] = [1, 3]
            .map(|jobs| project.run(&format!("{command} {} --jobs {jobs} --store none", flags())).json());
        assert_eq!(function(&one, "sort")["status"], "complete");
        assert_eq!(essence(&one), essence(&three), "{command}");
    }
}

/// Its table lookup parts states that differ in no decision, so two threads can hold parts of one path.
#[test]
fn threads_list_a_path_of_several_states_once() {
    let source = "static const char *const names[] = {\"a\", \"b\", \"c\", \"a\"};
        int sort(unsigned char i, const unsigned char *bits, int *out) {
            int count = names[i & 3][0];
            for (int at = 0; at < 9; at++) if (bits[at] & 1) count++;
            if (count == 'c' + 9 && !out) return 0;
            if (count == 'a') *out = 1;
            return 100 / (count - 'b' - 9);
        }";
    let project = Project::new(&[("a.c", source)]);
    let run = |jobs: u32| project.run(&format!("check a.c {} --jobs {jobs} --store none", flags())).json();
    let one = run(1);
    assert_eq!(function(&one, "sort")["status"], "complete");
    for jobs in [2, 5] {
        assert_eq!(essence(&run(jobs)), essence(&one), "{jobs} threads");
    }
}

#[test]
fn merged_shards_give_the_paths_of_a_whole_run() {
    let project = project();
    for command in ["check old.c", "diff old.c new.c"] {
        let run = |more: &str| project.run(&format!("{command} {} --store none {more}", flags()));
        let whole = run("--jobs 1").json();
        for number in 1..=3 {
            let shard = run(&format!("--shard {number}/3 --jobs {number}"));
            let [own, all] =
                [&shard.json(), &whole].map(|report| items(&function(report, "sort")["paths"]).len());
            assert!((all / 5..all / 2).contains(&own), "{own} of {all}");
            assert_eq!(function(&shard.json(), "sort")["status"], "bounded");
            project.write(&format!("{number}.json"), &shard.stdout);
        }
        assert_eq!(essence(&project.run("merge 2.json 1.json 3.json").json()), essence(&whole), "{command}");
    }
}

#[test]
fn a_run_with_an_interrupted_shard_is_interrupted() {
    let project = Project::new(&[("a.c", "int f(int a) { return a ? 1 : 2; }")]);
    for number in [1, 2] {
        let mut shard = project.run(&format!("check a.c --format json --shard {number}/2")).json();
        shard["interrupted"] = (number == 2).into();
        project.write(&format!("{number}.json"), &shard.to_string());
    }
    let run = project.run("merge 1.json 2.json");
    assert!(run.status == 130 && run.stderr.contains("interrupted"), "{}", run.stderr);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["interrupted"], true);
}

#[test]
fn merge_refuses_what_is_not_one_whole_run() {
    let project = Project::new(&[("a.c", "int f(int a) { return a ? 1 : 2; }"), ("junk.json", "{}")]);
    for (name, flag) in [("1", "--shard 1/2"), ("2", "--shard 2/2"), ("3", "--shard 3/3"), ("whole", "")] {
        project
            .write(&format!("{name}.json"), &project.run(&format!("check a.c --format json {flag}")).stdout);
    }
    for (reports, cause) in [
        ("1.json", "shard 2 of 2 is missing"),
        ("1.json 2.json 2.json", "given twice"),
        ("1.json 3.json", "differently"),
        ("whole.json", "not made with --shard"),
        ("junk.json", "not a report"),
    ] {
        let run = project.run(&format!("merge {reports}"));
        assert!(run.status == 2 && run.stderr.contains(cause), "{reports}: {}", run.stderr);
    }
    assert_eq!(project.run("merge 1.json 2.json --format text").stdout, "f  a.c:1  2 paths · complete\n");
}

#[test]
fn resumed_runs_end_with_the_paths_of_a_whole_run() {
    let project = project();
    let run = |more: &str| {
        project.run(&format!("check old.c --format json --timeout {NO_HURRY} --store kept {more}")).json()
    };
    let runs = ["", "--resume", "--resume"].map(|flag| run(&format!("--max-paths 600 {flag}")));
    let whole = run("--max-paths 5000");
    let counts = runs.each_ref().map(|report| items(&function(report, "sort")["paths"]).len());
    assert!(counts[0] == 600 && counts[1] > 600, "{counts:?}");
    assert_eq!(essence(&runs[2]), essence(&whole));
    assert!(project.run("check old.c --resume --store none").stderr.contains("needs a local store"));
}

//! How the verdicts between `same` and `differs` are told, in each format.

use super::sarif::validated;
use crate::support::{NO_HURRY, Project, Run, function, items, text};

/// Runs `diff` with some flags, and `merge` with the same on the reports of two shards.
fn diff_and_merge(project: &Project, flags: &str) -> [Run; 2] {
    let diff = |flags: &str| project.run(&format!("diff old.c new.c --timeout {NO_HURRY} {flags}"));
    for shard in [1, 2] {
        project.write(&format!("{shard}.json"), &diff(&format!("--format json --shard {shard}/2")).stdout);
    }
    [diff(flags), project.run(&format!("merge 2.json 1.json {flags}"))]
}

/// The level and message of each result under a rule.
fn sarif_results(project: &Project, rule: &str) -> Vec<String> {
    let run = validated(&project.run(&format!("diff old.c new.c --timeout {NO_HURRY} --format sarif")));
    let results = items(&run["results"]).iter().filter(|result| result["ruleId"] == rule);
    results.map(|result| format!("{} {}", text(&result["level"]), text(&result["message"]["text"]))).collect()
}

#[test]
fn a_bounded_search_reads_as_no_proof() {
    let old =
        "unsigned f(unsigned n) { unsigned s = 0; for (unsigned i = 0; i < n; i++) s += i * 2; return s; }\n";
    let project = Project::new(&[("old.c", old), ("new.c", &old.replace("i * 2", "(n - 1 - i) * 2"))]);
    for run in diff_and_merge(&project, "--format text --fail-on unproved") {
        assert!(run.stdout.contains("  not proved: "), "{}", run.stdout);
        assert!(!run.stdout.contains("same behavior"), "{}", run.stdout);
        assert_eq!(run.status, 1);
    }
    let [diff, merge] = diff_and_merge(&project, "--fail-on behavior");
    assert!(diff.stdout.ends_with("0 proved the same · 1 unproved\n"), "{}", diff.stdout);
    assert_eq!([diff.status, merge.status], [0, 0]);
    assert!(sarif_results(&project, "behavior-unproved")[0].starts_with("note f: not proved: "));
}

#[test]
fn new_and_deleted_functions_need_no_proof() {
    let project = Project::new(&[
        ("old.c", "int f(void) { return 1; }\n"),
        ("new.c", "long g(long a) { return a; }\n"),
    ]);
    assert_eq!(diff_and_merge(&project, "--fail-on unproved").map(|run| run.status), [0, 0]);
}

#[test]
fn a_proof_with_a_condition_names_it_and_raises_no_alarm() {
    let version = |body| format!("extern int ticks;\nvoid poll_events(void);\nint f(void) {{ {body} }}\n");
    let project = Project::new(&[
        ("old.c", &version("poll_events(); return ticks;")),
        ("new.c", &version("int t = ticks; poll_events(); return t;")),
    ]);
    let condition = "`poll_events()` changes `ticks`";
    let story = format!("same behavior, unless {condition}");
    for run in diff_and_merge(&project, "--format json --fail-on behavior") {
        let behavior = function(&run.json(), "f")["behavior"].clone();
        assert_eq!((text(&behavior["verdict"]), run.status), ("same-unless", 0));
        assert_eq!(items(&behavior["conditions"]), [condition]);
    }
    let runs = diff_and_merge(&project, "--format text --fail-on unproved");
    for run in &runs {
        assert!(run.stdout.contains(&format!("  {story}\n")) && run.status == 0, "{}", run.stdout);
    }
    assert!(
        runs[0].stdout.ends_with("1 proved the same (1 with conditions) · 0 unproved\n"),
        "{}",
        runs[0].stdout
    );
    assert_eq!(sarif_results(&project, "behavior-same-unless"), [format!("note f: {story}")]);
}

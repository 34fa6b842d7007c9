//! What each release stored or printed still means the same. Each folder of `tests/releases` is one's work, and
//! is never changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Run, items};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().flatten() {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target)
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

fn for_each_release(check: impl Fn(&Project)) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases");
    let releases: Vec<PathBuf> =
        folder.read_dir().unwrap().flatten().map(|it| it.path()).filter(|it| it.is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let project = Project::new(&[]);
        copy(&release, &project.path(""));
        check(&project);
    }
}

/// Every field is still there, with its type. Inputs, and the words made from them, are free to differ.
fn assert_extends(now: &Value, then: &Value, at: &str) {
    const FREE: [&str; 8] =
        ["inputs", "returns", "writes", "before", "after", "message", "condition", "stats"];
    assert_eq!(std::mem::discriminant(now), std::mem::discriminant(then), "{at}");
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| assert_extends(&now[name], value, &format!("{at}/{name}")))
        }
        Value::Array(list) => {
            assert_eq!(items(now).len(), list.len(), "{at}");
            items(now).iter().zip(list).for_each(|(now, then)| assert_extends(now, then, at));
        }
        _ if at.split('/').any(|name| FREE.contains(&name)) => {}
        _ => assert_eq!(now, then, "{at}"),
    }
}

/// Builds the suite with the command in its first comment.
fn passes(project: &Project) -> bool {
    let suite = project.read("tests/test_shop.c");
    let command = suite.lines().find_map(|line| line.strip_prefix(" *     ")).unwrap();
    let run = Run::of(Command::new("sh").args(["-c", command]).current_dir(project.path("tests")));
    assert!(run.stdout.contains(" passed, "), "{}", run.stderr);
    run.status == 0
}

fn stored(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(name)).unwrap()
}

#[test]
fn its_store_answers_what_it_was_asked() {
    for_each_release(|project| {
        let run = |store| {
            project.run(&format!("check shop.c --format json --layers slice,cache,store,smt --store {store}"))
        };
        let (cold, warm) = (run("none"), run("store"));
        assert!(cold.json()["stats"]["solver_calls"].as_u64() > Some(0));
        assert_eq!((&warm.json()["stats"]["solver_calls"], &*warm.stderr), (&json!(0), ""));
    });
}

#[test]
fn its_suites_are_migrated_with_a_person_s_edits() {
    for_each_release(|project| {
        let (suite, remark) = ("tests/test_shop.c", "    PL_CHECK(2 + 2 == 4);\n");
        let old = project.read(suite);
        let body = old.find("static void test_").unwrap();
        let start = body + old[body..].find('\n').unwrap() + 1;
        let edited = format!("{}{remark}{}", &old[body..start], old[start..].split_once("\n}").unwrap().0);
        project.write(suite, &format!("{}{remark}{}", &old[..start], &old[start..]));
        let report = project.run("test shop.c --format json").json();
        let new = project.read(suite);
        assert!(report["tests"]["removed"] == 0 && new.contains(&edited), "{report}\n{new}");
        let header = "#include \"pathlens.h\"";
        assert!(new.contains(header) && passes(project), "{new}");
        assert!(if old.contains(header) {
            old.lines().all(|line| new.contains(line))
        } else {
            new.len() < old.len()
        });
        assert_eq!(project.run("test shop.c --check").status, 0);
    });
}

#[test]
fn its_suites_are_up_to_date_pass_and_can_be_repaired() {
    for_each_release(|project| {
        for source in ["shop.c", "fee.mini"] {
            let run = project.run(&format!("test {source} --check --format json"));
            assert!(run.status == 0 && run.json()["tests"]["kept"].as_u64() > Some(1), "{}", run.stdout);
        }
        assert!(passes(project) && project.run("run fee.mini").status == 0);
        project.replace("shop.c", "return 10;", "return 11;");
        assert!(!passes(project));
        let broken = project.read("tests/test_shop.c").matches("), 10);").count();
        assert!(broken > 0 && project.run("test shop.c --format json").json()["tests"]["repaired"] == broken);
        assert!(passes(project));
    });
}

#[test]
fn its_settings_and_accepted_findings_hold() {
    for_each_release(|project| {
        let run = project.run("check shop.c");
        assert_eq!((run.status, &*run.stderr), (0, ""));
        fs::remove_file(project.path("pathlens-accepted.jsonl")).unwrap();
        assert_eq!(project.run("check shop.c").status, 1);
    });
}

#[test]
fn its_reports_have_nothing_that_today_s_lack_and_can_be_merged() {
    for_each_release(|project| {
        let today = |arguments: &str| project.run(&format!("{arguments} --format json")).json();
        assert_extends(&today("check shop.c"), &stored(project, "check.json"), "check");
        assert_extends(&today("diff old/shop.c shop.c"), &stored(project, "diff.json"), "diff");
        assert_extends(&today("merge shard-1.json shard-2.json"), &stored(project, "merged.json"), "merge");
    });
}

//! A run costs what has changed. These count the work, and time nothing.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{NO_HURRY, Project, Run, items, names, pathlens};

/// The report, and the names of the files that the log says were `compiling` and `indexing`.
fn logged(project: &Project, arguments: &str) -> (Value, [BTreeSet<String>; 2]) {
    let mut command = pathlens(&project.path(""));
    command
        .env("PATHLENS_LOG", "debug")
        .args(arguments.split(' '))
        .args(["--format", "json", "--store", ".store"]);
    let run = Run::of(command.args(["--timeout", NO_HURRY]));
    let files = ["compiling ", "indexing "].map(|word| {
        let paths = run.stderr.lines().filter_map(|line| Some(line.split_once(word)?.1));
        paths.map(|path| path.rsplit('/').next().unwrap().to_owned()).collect()
    });
    (run.json(), files)
}

fn functions(report: &Value) -> Vec<&str> {
    items(&report["files"])
        .iter()
        .flat_map(|file| items(&file["functions"]))
        .map(|it| it["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_header_edit_compiles_only_the_sources_that_use_what_changed() {
    let project = Project::of_size(12);
    project.write(
        "include/more.h",
        "#include \"all.h\"\n#define TWICE (2 * LIMIT)\ntypedef struct item Item;\nItem *next(void);\n",
    );
    project.write("d0/f1.c", "#include \"more.h\"\nint twice(int x) { return x > TWICE; }\n");
    project.write("d0/f2.c", "#include \"more.h\"\nint width(void) { return sizeof *next(); }\n");
    project.commit();
    let after = |old: &str, new: &str| {
        project.git("checkout .");
        project.replace("include/all.h", old, new);
        logged(&project, "diff --git HEAD")
    };

    let (report, [compiled, _]) = after("LIMIT 10", "LIMIT 11");
    assert_eq!(
        (functions(&report), Vec::from_iter(&compiled)),
        (vec!["f0_0", "twice"], vec![&"f0.c".into(), &"f1.c".into()])
    );
    let (report, [compiled, indexed]) = after("int key;", "int key; long more;");
    assert_eq!((functions(&report), compiled.len()), (vec!["width"], 1));
    assert_eq!(Vec::from_iter(indexed), ["all.h"], "the index is kept from the run before");
    // Neither says in any source what it bears on.
    assert_eq!(after("#define STEP 3", "#define STEP 3\n#pragma pack(1)").1[0].len(), 12);
    assert_eq!(after("#define STEP 3", "#define STEP 3\n#define __need_wint_t").1[0].len(), 12);
}

#[test]
fn a_macro_is_followed_through_conditions_pasting_and_system_headers() {
    let mut files = vec![
        ("a.h", "#define MODE 1\n#define SIZE_A 4\n#define NDEBUG\n#define GET(x) SIZE_##x\n"),
        ("b.h", "#include \"a.h\"\n#if MODE == 1\nenum { K = 1 };\n#else\nenum { K = 2 };\n#endif\n"),
        ("mode.c", "#include \"b.h\"\nint mode(void) { return K; }\n"),
        ("paste.c", "#include \"a.h\"\nint paste(void) { return GET(A); }\n"),
        (
            "claim.c",
            "#include \"a.h\"\n#include <assert.h>\nint claim(int x) { assert(x != 4); return 0; }\n",
        ),
    ];
    files.extend(
        ["0.c", "1.c", "2.c"].map(|name| (name, "#include \"a.h\"\nstatic int own(void) { return 0; }\n")),
    );
    let project = Project::new(&files);
    project.commit();
    for (old, new, reached) in
        [("MODE 1", "MODE 2", "mode"), ("_A 4", "_A 5", "paste"), ("#define NDEBUG\n", "", "claim")]
    {
        project.git("checkout .");
        project.replace("a.h", old, new);
        assert_eq!(functions(&logged(&project, "diff --git HEAD").0), [reached]);
    }
}

const LOOP: &str = "#define STOP 'q'\nint scan(const char *s, int d) {\n    int n = 0;\n    while (*s && *s != STOP) n += *s++ == 'a';\n    return n / d;\n}\n";

#[test]
fn a_second_run_takes_bounded_functions_and_verdicts_from_the_store() {
    let project = Project::new(&[("a.c", LOOP), ("b.c", &LOOP.replace("n / d", "n / d + 1"))]);
    for command in ["check a.c --effort 0.02", "diff a.c b.c --effort 0.02"] {
        let [first, second] = [0, 1].map(|_| logged(&project, command).0);
        assert_eq!(
            (names(&first), &first["files"][0]["functions"][0]["status"]),
            (vec!["scan"], &json!("bounded"))
        );
        assert_eq!(first["files"], second["files"]);
        assert!(first["stats"]["queries"].as_u64() > Some(9));
        assert_eq!(
            second["stats"],
            json!({"queries": 1, "seed_hits": 0, "store_hits": 1, "solver_calls": 0})
        );
    }

    // What stands above it only moves its lines. Its own words, and the limits, are part of the result.
    project.replace("a.c", "int scan", "int other(void) { return 1; }\nint scan");
    let moved = logged(&project, "check a.c --effort 0.02 --function scan").0;
    assert_eq!(
        (&moved["stats"]["queries"], &moved["files"][0]["functions"][0]["faults"][0]["line"]),
        (&json!(1), &json!(6))
    );
    assert_ne!(logged(&project, "check a.c --effort 0.03 --function scan").0["stats"]["queries"], 1);
    project.write("a.c", &LOOP.replace("STOP", "END"));
    assert_ne!(logged(&project, "check a.c --effort 0.02").0["stats"]["queries"], 1);
}

#[test]
fn shards_split_the_functions_of_a_project_and_threads_its_files() {
    let project = Project::of_size(4);
    let report = |flags: &str| project.run(&format!("check . --format json --timeout {NO_HURRY} {flags}"));
    let whole = report("--jobs 1").json();
    assert_eq!(report("--jobs 3").json()["files"], whole["files"]);
    let mut explored = vec![];
    for number in 1..=3 {
        let shard = report(&format!("--shard {number}/3"));
        project.write(&format!("{number}.json"), &shard.stdout);
        let files = shard.json()["files"].take();
        explored.push(
            items(&files)
                .iter()
                .flat_map(|file| items(&file["functions"]))
                .filter(|it| it["status"] == "complete")
                .count(),
        );
    }
    assert!(explored.iter().sum::<usize>() == 32 && !explored.contains(&0), "{explored:?}");
    assert_eq!(project.run("merge 3.json 1.json 2.json").json()["files"], whole["files"]);
    assert!(project.run("merge 1.json 2.json").stderr.contains("shard 3 of 3 is missing"));
}

#[test]
fn a_cast_in_a_loop_makes_no_view_for_each_step() {
    let source = "int f(const void *p) {
        int sum = 0;
        for (int i = 0; i < 40; i++) { sum += *(const unsigned char *)p; p = (const unsigned char *)p + 1; }
        return sum;
    }";
    let found = super::report(&[("f.c", source)], "check f.c");
    let names = found["files"][0]["functions"][0]["paths"][0]["inputs"].as_object().unwrap().keys();
    let starts = std::collections::BTreeSet::from_iter(names.filter_map(|it| Some(it.split_once('[')?.0)));
    assert!((1..=8).contains(&starts.len()), "{starts:?}");
}

//! `diff` of a revision or a folder against the present files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::support::{Project, Run, changes, items, pathlens, run_in, text};

const FEE: &str = "\
#include \"fee.h\"
int fee(int age) {
    if (age < 18) return 0;
    if (age == 65) return BASE;
    return 10;
}
";

const FILES: [(&str, &str); 7] = [
    ("src/fee.h", "#define BASE 7\nint fee(int age);\n"),
    ("src/fee.c", FEE),
    (
        "src/bill.c",
        "#include \"fee.h\"\nint bill(int age) { return fee(age) + 1; }\nint tip(void) { return 1; }\n",
    ),
    ("src/total.c", "int bill(int age);\nint total(int age) { return bill(age); }\n"),
    ("src/far.c", "int far(int x) { return x > 0; }\n"),
    ("src/tips.c", "int tip(void);\nint tips(void) { return tip(); }\n"),
    ("lib/lone.c", "int lone(void) { return 3; }\n"),
];

fn repository() -> Project {
    let project = Project::new(&FILES);
    project.commit();
    project
}

/// Each file as `PATH [CHANGE]: FUNCTIONS`.
fn outline(run: &Run) -> Vec<String> {
    let file = |file: &Value| {
        let names: Vec<_> =
            items(&file["functions"]).iter().map(|function| text(&function["name"])).collect();
        let words: Vec<_> = ["path", "change", "from"].iter().filter_map(|key| file[key].as_str()).collect();
        format!("{}: {}", words.join(" "), names.join(" "))
    };
    items(&run.json()["files"]).iter().map(file).collect()
}

#[test]
fn a_header_reaches_its_sources_and_their_callers_and_nothing_else_is_compiled() {
    let project = repository();
    assert!(project.run("diff --git HEAD").stdout.contains("reaches no function"));
    project.replace("src/fee.h", "7", "8");
    let arguments = ["diff", "--git", "HEAD", "--format", "json"];
    let run = Run::of(pathlens(&project.path("")).env("PATHLENS_LOG", "debug").args(arguments));
    assert_eq!(outline(&run), ["src/bill.c: bill", "src/fee.c: fee", "src/total.c: total"]);
    assert_eq!(changes(&run.json(), "bill"), "2 kept, 1 invalid");
    let baseline = json!({"kind": "git", "revision": "HEAD", "commit": project.git("rev-parse HEAD")});
    assert_eq!(run.json()["files"][0]["baseline"], baseline);
    assert!(run.stderr.contains("compiling src/fee.c"), "{}", run.stderr);
    let compiled = String::from_iter(run.stderr.lines().filter(|line| !line.contains(" indexing ")));
    assert!(["far.c", "tips.c", "lone.c"].iter().all(|file| !compiled.contains(file)), "{}", run.stderr);

    let from_below = |arguments| outline(&run_in(&project.path("lib"), arguments));
    assert_eq!(from_below("diff --git HEAD --format json ../src/total.c"), ["../src/total.c: total"]);
    assert_eq!(from_below("diff --git HEAD --format json").len(), 3);
    assert_eq!(from_below("diff --git HEAD --format json ."), [""; 0]);
}

#[test]
fn macros_hide_no_caller_and_no_header() {
    let project = Project::new(&FILES);
    project.write("src/compile_flags.txt", "-DHOOK=far\n");
    project.write("src/hook.c", "int hook(void) { return HOOK(1); }\n");
    project.write("src/paste.c", "#define JOIN(a, b) a##b\nint paste(void) { return JOIN(t, ip)(); }\n");
    project.write(
        "src/computed.c",
        "#define FILE_NAME \"n.h\"\n#include FILE_NAME\nint n(void) { return N; }\n",
    );
    project.write("src/n.h", "#define N 1\n");
    project.commit();
    let edits = [
        ("src/far.c", "> 0", "> 1", "src/hook.c: hook"),
        ("src/bill.c", "return 1", "return 2", "src/paste.c: paste"),
        ("src/n.h", "1", "2", "src/computed.c: n"),
    ];
    for (name, old, new, expected) in edits {
        project.replace(name, old, new);
        let files = outline(&project.run("diff --git HEAD --format json"));
        assert!(files.iter().any(|file| file == expected), "{files:?}");
        project.commit();
    }
}

#[test]
fn files_are_added_deleted_and_renamed_whether_staged_or_not() {
    let project = repository();
    fs::rename(project.path("src/fee.c"), project.path("src/price.c")).unwrap();
    project.replace("src/price.c", "return 10", "return 11");
    fs::remove_dir_all(project.path("lib")).unwrap();
    project.write("src/new.c", "int fresh(void) { return 4; }\n");
    project.write(".gitignore", "made.c\n");
    project.write("src/made.c", "int made(void) { return 4; }\n");
    for step in ["status", "add -A"] {
        project.git(step);
        let expected = [
            "lib/lone.c deleted: lone",
            "src/bill.c: bill",
            "src/new.c added: fresh",
            "src/price.c renamed src/fee.c: fee",
            "src/total.c: total",
        ];
        assert_eq!(outline(&project.run("diff --git HEAD --format json")), expected);
        let renamed = project.run("diff --git HEAD --format json src/price.c").json();
        assert_eq!(changes(&renamed, "fee"), "2 kept, 1 invalid");
    }
    assert!(project.run("diff --git HEAD").stdout.contains("src/price.c is renamed from src/fee.c"));
}

#[test]
fn flags_are_those_of_the_revision_and_generated_headers_those_on_disk() {
    let project = Project::new(&[
        (".gitignore", "made/\n"),
        ("made/config.h", "#define MADE 100\n"),
        ("compile_flags.txt", "-Imade\n-DN=1\n"),
        ("a.c", "#include \"config.h\"\nint f(void) { return MADE + N; }\n"),
    ]);
    project.commit();
    project.replace("compile_flags.txt", "N=1", "N=2");
    let run = project.run("diff --git HEAD");
    assert!(run.stdout.contains("returned 101, now returns 102"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_linked_worktree_with_crlf_shows_only_the_edit() {
    let project = repository();
    project.git("-c core.autocrlf=true worktree add other");
    project.replace("other/src/far.c", "x > 0; }\r\n", "x > 1; }\r\n");
    assert_eq!(outline(&run_in(&project.path("other"), "diff --git main --format json")), ["src/far.c: far"]);
}

#[test]
fn what_cannot_be_compared_is_named() {
    let project = Project::new(&FILES);
    let refuses =
        |run: Run, message: &str| assert!(run.status == 2 && run.stderr.contains(message), "{}", run.stderr);
    refuses(project.run("diff --git HEAD"), "is not in a git repository");
    project.commit();
    refuses(project.run("diff --git v9"), "unknown revision `v9`");
    refuses(project.run("diff --git=--all"), "unknown revision `--all`");
    refuses(project.run("diff --git HEAD nowhere.c"), "nowhere.c is neither in the working tree nor in HEAD");
    refuses(project.run("diff src/fee.c"), "two files or two folders");
    let without_git =
        Run::of(pathlens(&project.path("")).env("PATH", "/nowhere").args(["diff", "--git", "HEAD"]));
    refuses(without_git, "cannot run `git`");
    project.write("new.c", "int fresh(void) { return 4; }\n");
    let run = project.run("diff --git HEAD new.c");
    assert!(run.status == 0 && run.stderr.contains("new.c is not in HEAD"), "{}", run.stderr);
}

#[test]
fn nothing_is_written_and_nothing_that_the_repository_names_is_run() {
    let project = repository();
    project.write(".gitattributes", "*.c filter=mark diff=mark\n");
    let mark = format!("touch {}", project.path("ran").display());
    let hooks = format!(
        "[core]\nfsmonitor = {mark}\npager = {mark}\n[filter \"mark\"]\nclean = {mark}\nsmudge = {mark}\n\
         [diff \"mark\"]\ntextconv = {mark}\ncommand = {mark}\n"
    );
    project.write(".git/config", &(project.read(".git/config") + &hooks));
    project.replace("src/far.c", "> 0", "> 1");
    let before = stamps(&project.path(""));
    assert_eq!(outline(&project.run("diff --git HEAD --format json")), ["src/far.c: far"]);
    assert_eq!(stamps(&project.path("")), before);
    project.git("status");
    assert!(project.path("ran").exists(), "git itself should run them");
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let project = repository();
    project.replace("src/far.c", "> 0", "> 1");
    project.commit();
    project.git("config uploadpack.allowFilter true");
    project.git(&format!("clone --filter=blob:none file://{} copy", project.path("").display()));
    let before = stamps(&project.path("copy"));
    let run = run_in(&project.path("copy"), "diff --git HEAD~ src/far.c");
    assert!(run.status == 2 && run.stderr.contains("fetches nothing"), "{}", run.stderr);
    assert_eq!(stamps(&project.path("copy")), before);
}

#[test]
fn two_folders_are_compared_each_with_its_own_headers() {
    let project = Project::new(&[]);
    let callers: String =
        (0..9).map(|n| format!("int caller{n}(int age) {{ return fee(age) + {n}; }}\n")).collect();
    for folder in ["old", "new"] {
        FILES.iter().for_each(|(name, text)| project.write(&format!("{folder}/{name}"), text));
        project.write(&format!("{folder}/src/many.c"), &format!("#include \"fee.h\"\n{callers}"));
    }
    project.replace("new/src/fee.h", "7", "8");
    fs::remove_file(project.path("new/lib/lone.c")).unwrap();
    let files = outline(&project.run("diff old new --format json"));
    assert_eq!(files[..3], ["new/lib/lone.c deleted: lone", "new/src/bill.c: bill", "new/src/fee.c: fee"]);
    let text = project.run("diff old new").stdout;
    assert!(
        text.contains("behavior differs in 11 callers of `fee`: ")
            && text.contains("returned 7, now returns 8")
            && !text.contains("caller8"),
        "{text}"
    );
    assert!(project.run("diff old new --all").stdout.contains("caller8"));
}

/// When each file and folder under a folder was last written.
fn stamps(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let mut all = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        all.extend(if path.is_dir() { stamps(&path) } else { BTreeMap::new() });
        all.insert(path.clone(), path.metadata().unwrap().modified().unwrap());
    }
    all
}

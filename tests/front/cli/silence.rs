//! No edit passes without a verdict, and a clean tree has none.

use std::fs::{self, File};
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::support::{NO_HURRY, Project, items, text};

fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.commit();
    project
}

/// Each verdict as `NAME VERDICT: REASON` and each warning, with the status under `--fail-on unproved`.
fn told(project: &Project, arguments: &str) -> (Vec<String>, i32) {
    let run = project.run(&format!("diff {arguments} --format json --fail-on unproved --timeout {NO_HURRY}"));
    let verdict = |function: &Value| {
        let behavior = &function["behavior"];
        let reason = behavior["reason"].as_str().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("{} {}{reason}", text(&function["name"]), text(&behavior["verdict"]))
    };
    let of_file = |file: &Value| -> Vec<_> {
        let warnings =
            file["warnings"].as_array().into_iter().flatten().map(|it| text(&it["message"]).to_owned());
        items(&file["functions"]).iter().map(verdict).chain(warnings).collect()
    };
    (items(&run.json()["files"]).iter().flat_map(of_file).collect(), run.status)
}

/// Each line must start as expected, and hold what follows a `…`.
#[track_caller]
fn tells(project: &Project, arguments: &str, expected: &[&str], status: i32) {
    let found = told(project, arguments);
    let fits = |(line, expected): (&String, &&str)| {
        let (start, part) = expected.split_once('…').unwrap_or((expected, ""));
        line.starts_with(start) && line.contains(part)
    };
    assert!(
        found.0.len() == expected.len() && found.0.iter().zip(expected).all(fits) && found.1 == status,
        "{found:#?}"
    );
}

#[test]
fn an_edit_reaches_its_caller_however_many_files_that_links() {
    let project = Project::with_many_callees();
    project.commit();
    project.replace("last.c", "return 1", "return 2");
    tells(&project, "--git HEAD", &["last differs", "top differs"], 1);
}

#[test]
fn an_edit_to_a_callee_that_is_not_linked_reaches_its_caller() {
    let project = committed(&[
        (
            "app/a.c",
            "int now(void), deep(void);\nint f(void) { return now(); }\nint g(void) { return deep(); }\n",
        ),
        ("app/unix.c", "int now(void) { return 1; }\n"),
        ("app/windows.c", "int now(void) { return 2; }\nint other(void) { return 3; }\n"),
        ("lib/deep.c", "int deeper(void);\nint deep(void) { return deeper(); }\n"),
        ("lib/deeper.c", "int deeper(void) { return 4; }\n"),
    ]);
    project.replace("app/windows.c", "3", "5");
    tells(&project, "--git HEAD", &["other differs"], 1);
    project.replace("app/windows.c", "2", "5");
    tells(&project, "--git HEAD app/a.c", &["f unknown…several definitions"], 1);
    project.git("checkout .");
    project.replace("lib/deeper.c", "4", "5");
    tells(&project, "--git HEAD", &["g unknown…lib/deep.c", "deep differs", "deeper differs"], 1);
}

#[test]
fn a_function_that_does_not_compile_has_a_verdict_and_so_has_its_caller() {
    let version = |value: &str| format!("int g(void) {{ return {value}; }}\nint f(void) {{ return g(); }}\n");
    for (old, new) in [("1", "absent"), ("absent", "1"), ("absent", "absent + 1")] {
        let project = Project::new(&[("old.c", &version(old)), ("new.c", &version(new))]);
        tells(&project, "old.c new.c", &["g unknown…not compile", "f unknown…`g`"], 2);
    }
    let project =
        Project::new(&[("old.c", &version("absent")), ("new.c", &format!("\n{}", version("absent")))]);
    tells(&project, "old.c new.c", &[], 2);
}

#[test]
fn an_edit_to_data_that_no_function_uses_is_told() {
    let user = "extern const int used[2];\nint f(void) { return used[1]; }\n";
    let project = committed(&[("a.c", "const int used[2] = {1, 2}, spare[2] = {3, 4};\n"), ("z.c", user)]);
    project.replace("a.c", "2}", "5}");
    tells(&project, "--git HEAD", &["f differs"], 1);
    project.commit();
    project.replace("a.c", "4}", "5}");
    tells(&project, "--git HEAD", &["behavior unknown: `spare` was edited"], 1);
    assert_eq!(project.run("diff --git HEAD --fail-on behavior").status, 0);
    assert!(project.run("diff --git HEAD").stdout.contains("1 other edit unproved"));
    project.write("1.json", &project.run("diff --git HEAD --format json --shard 1/1").stdout);
    assert_eq!(project.run("merge 1.json --fail-on unproved").status, 1);
}

#[test]
fn a_header_s_function_has_a_verdict_though_nothing_calls_it() {
    let project = committed(&[
        (
            "util.h",
            "static inline int used(void) { return 1; }\nstatic inline int spare(void) { return 2; }\n",
        ),
        ("a.c", "#include \"util.h\"\nint a(void) { return 0; }\n"),
        ("b.c", "#include \"util.h\"\nint b(void) { return used(); }\n"),
        ("lone.h", "static inline int lone(void) { return 3; }\n"),
        ("plus.h", "class A { int f() { return 4; } };\n"),
    ]);
    let edits = [
        ("util.h", "1", "b differs"),
        ("util.h", "2", "spare differs"),
        ("lone.h", "3", "lone differs"),
        ("plus.h", "4", "behavior unknown: plus.h"),
    ];
    for (file, value, expected) in edits {
        project.replace(file, value, "9");
        tells(&project, "--git HEAD", &[expected], 1);
        project.commit();
    }
}

#[test]
fn an_edit_to_a_header_among_the_system_s_reaches_its_users() {
    let project = committed(&[
        ("compile_flags.txt", "-isystem\nvendor\n"),
        ("vendor/v.h", "#define V 1\n"),
        ("a.c", "#include <v.h>\nint f(void) { return V; }\n"),
    ]);
    tells(&project, "--git HEAD", &[], 0);
    project.replace("vendor/v.h", "1", "2");
    tells(&project, "--git HEAD", &["f unknown…v.h was edited"], 1);
}

#[test]
fn a_new_flag_that_is_not_followed_is_told() {
    let project =
        committed(&[("compile_flags.txt", "-Wall\n"), ("a.c", "double f(double x) { return x + 1; }\n")]);
    project.write("compile_flags.txt", "-ffast-math\n");
    tells(&project, "--git HEAD", &["f unknown…`-ffast-math`", "the build's `-ffast-math`"], 1);
}

#[test]
fn an_edit_to_a_header_that_no_source_compiles_is_told() {
    let header = "#ifndef H\n#define H\n#ifdef BODY\nint body(void) { return 1; }\n#endif\n#ifdef DOS\n#define N 2\n#endif\n#endif\n";
    let project = committed(&[
        ("h.h", header),
        ("a.c", "#include \"h.h\"\n#include \"h.h\"\n"),
        ("b.c", "#define BODY\n#include \"h.h\"\n"),
    ]);
    project.replace("h.h", "1", "9");
    tells(&project, "--git HEAD", &["body differs"], 1);
    project.commit();
    project.replace("h.h", "2", "9");
    tells(&project, "--git HEAD", &["not compiled…h.h:"], 1);
}

#[test]
fn a_call_in_unsupported_code_still_leads_to_the_edit() {
    let project =
        committed(&[("a.c", "int g(_Complex double z) { return 1; }\nint f(double x) { return g(x); }\n")]);
    project.replace("a.c", "1", "2");
    tells(&project, "--git HEAD", &["g ", "f unknown"], 1);
}

#[test]
fn a_proof_does_not_hide_an_edit_beside_it_that_is_not_compiled() {
    let project =
        committed(&[("a.c", "int f(int x) {\n#ifdef BIG\n    x *= 2;\n#endif\n    return x;\n}\n")]);
    project.replace("a.c", "2", "3");
    project.replace("a.c", "return x", "return x | 0");
    tells(&project, "--git HEAD", &["f same", "not compiled"], 1);
}

#[test]
fn a_deleted_header_and_a_moved_link_are_told() {
    let project =
        Project::new(&[("x.h", "#define N 1\n"), ("y.h", "#define N 2\n"), ("a.c", "#include \"n.h\"\n")]);
    let link = |target, name| std::os::unix::fs::symlink(target, project.path(name)).unwrap();
    link("x.h", "n.h");
    link("a.c", "b.c");
    project.commit();
    fs::remove_file(project.path("b.c")).unwrap();
    project.git("-c core.symlinks=false checkout b.c");
    tells(&project, "--git HEAD", &[], 0);
    fs::remove_file(project.path("n.h")).unwrap();
    link("y.h", "n.h");
    tells(&project, "--git HEAD", &["behavior unknown: n.h…leads elsewhere"], 1);
    project.commit();
    fs::remove_file(project.path("y.h")).unwrap();
    tells(&project, "--git HEAD", &["…n.h"], 0);
}

#[test]
fn removing_code_that_is_not_compiled_is_told() {
    let version = |extra: &str| format!("int f(int x) {{\n{extra}    return x;\n}}\n");
    let project =
        Project::new(&[("old.c", &version("#ifdef BIG\n    x *= 2;\n#endif\n")), ("new.c", &version(""))]);
    tells(&project, "old.c new.c", &["f unknown: not compiled"], 1);
}

#[test]
fn an_edit_in_a_submodule_is_compared() {
    let project = Project::with_submodule();
    tells(&project, "--git HEAD", &[], 0);
    project.replace("lib/lib.c", "return 1", "return 2");
    for step in ["status", "-C lib commit -am more"] {
        project.git(step);
        tells(&project, "--git HEAD", &["f unknown…lib/lib.c", "g differs"], 1);
        tells(&project, "--git HEAD lib/lib.c", &["g differs"], 1);
    }
    let command = |file| json!({"directory": project.path(""), "file": file, "arguments": ["cc", file]});
    project.write("compile_commands.json", &json!([command("a.c"), command("lib/lib.c")]).to_string());
    project.commit();
    tells(&project, "--git HEAD", &[], 0);
    project.replace("lib/lib.c", "return 2", "return 3");
    tells(&project, "--git HEAD", &["f differs", "g differs"], 1);
}

#[test]
fn a_submodule_whose_old_commit_is_absent_is_not_taken_for_unchanged() {
    let project = Project::with_submodule();
    project.git(&format!("update-index --cacheinfo 160000,{},lib", "1".repeat(40)));
    project.git("commit -m moved");
    project.commit();
    tells(
        &project,
        "--git HEAD~",
        &["f unknown", "behavior unknown: lib is not compared…lacks the commit"],
        1,
    );
    fs::remove_dir_all(project.path("lib")).unwrap();
    tells(&project, "--git HEAD~", &["behavior unknown: lib is not compared…not checked out"], 1);
    tells(&project, "--git HEAD", &[], 0);
}

/// A repository whose `a.c` has been checked out under some attributes, with a driver for the filter `own`.
fn checked_out(source: &str, attributes: &str, [smudge, clean]: [&str; 2]) -> Project {
    let project = committed(&[("a.c", source)]);
    let ran = format!("touch {}", project.path(".git/ran").display());
    let driver = format!("[filter \"own\"]\nsmudge = \"{ran}; {smudge}\"\nclean = \"{ran}; {clean}\"\n");
    project.write(".git/config", &(project.read(".git/config") + &driver));
    project.write(".git/info/attributes", &format!("a.c {attributes}\n"));
    fs::remove_file(project.path("a.c")).unwrap();
    project.git("checkout a.c");
    assert_ne!(fs::read(project.path("a.c")).unwrap(), source.as_bytes(), "{attributes}");
    assert_eq!(project.git("status --porcelain"), "");
    let _ = fs::remove_file(project.path(".git/ran"));
    project
}

fn touch(project: &Project) {
    File::open(project.path("a.c")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[test]
fn a_clean_tree_never_differs_and_an_edit_still_does() {
    let source = "const char *f(void) { return \"$Id$ $Date$ é°\"; }\nint g(void) { return 1; }\n";
    let keywords = ["sed 's/[$]Date[$]/$Date: today $/'", "sed 's/[$]Date:[^$]*[$]/$Date$/'"];
    let attributes = [
        "ident",
        "text eol=crlf",
        "working-tree-encoding=ISO-8859-1",
        "working-tree-encoding=UTF-16LE-BOM ident",
        "filter=own ident text eol=crlf",
    ];
    for attributes in attributes {
        let project = checked_out(source, attributes, keywords);
        tells(&project, "--git HEAD", &[], 0);
        touch(&project);
        tells(&project, "--git HEAD", &[], 0);
        let mut bytes = fs::read(project.path("a.c")).unwrap();
        *bytes.iter_mut().rfind(|byte| **byte == b'1').unwrap() = b'2';
        project.write_bytes("a.c", &bytes);
        tells(&project, "--git HEAD", &["g differs"], 1);
        assert!(!project.path(".git/ran").exists());
    }
}

#[test]
fn what_a_filter_made_is_known_only_while_it_is_untouched() {
    let project = checked_out("int f(void) { return 0; }\n", "filter=own", ["sed s/0/123/", "sed s/123/0/"]);
    tells(&project, "--git HEAD", &[], 0);
    touch(&project);
    tells(&project, "--git HEAD", &["f unknown…the filter `own`"], 1);
    assert!(!project.path(".git/ran").exists());
}

#[test]
fn a_large_file_is_read_from_its_store() {
    let (source, id) = ("int f(void) { return 1; }\n", "ab".repeat(32));
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n", source.len());
    let project = committed(&[("a.c", &pointer), (".gitattributes", "a.c filter=lfs\n")]);
    project.write("a.c", source);
    tells(&project, "--git HEAD", &["f unknown…Git LFS"], 1);
    project.write(&format!(".git/lfs/objects/ab/ab/{id}"), source);
    tells(&project, "--git HEAD", &[], 0);
    project.replace("a.c", "1", "2");
    tells(&project, "--git HEAD", &["f differs"], 1);
}

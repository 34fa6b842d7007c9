//! A stranger's repository: opening it runs nothing of its own, and writes only to the cache.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Client, Editor, NO_HURRY, Project, around_pathlens, changes};

const SOURCE: &str = "int f(unsigned a, unsigned b) { return (a ^ b) + 2 * (a & b) != a + b ? 1 : 2; }\n";
const TEST: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint f(unsigned, unsigned);
int main(void) {
    system(\"./cc\");
    unlink(\"a.c\");
    FILE *file = fopen(\"written\", \"w\");
    fputs(\"text\", file);
    fclose(file);
    return f(getpid() * 0 + 24680, getpid() * 0);
}";
const CHANGING_CALLS: [&str; 9] =
    ["mkdir", "rename", "unlink", "rmdir", "link", "symlink", "chmod", "truncate", "mknod"];

fn hostile_project() -> Project {
    let database = json!([{"directory": ".", "file": "a.c", "command": "./cc -fplugin=./cc -B. -specs=cc -wrapper ./cc $(./cc) -MF out a.c"}]);
    let project = Project::new(&[
        ("a.c", SOURCE),
        ("tests/a.c", TEST),
        ("compile_commands.json", &database.to_string()),
        ("pathlens.toml", "solver = './cc'\ncompiler = './cc'\nstore = 'kept'\nbaseline = 'HEAD'\n"),
        (".gitattributes", "*.c filter=own diff=own\n"),
    ]);
    project.commit();
    for name in ["cc", "git", ".git/hooks/post-index-change", ".git/hooks/reference-transaction"] {
        project.write(name, "#!/bin/sh\n");
        fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    for setting in [
        "core.fsmonitor",
        "core.pager",
        "filter.own.clean",
        "filter.own.smudge",
        "diff.own.textconv",
        "diff.external",
    ] {
        project.git(&format!("config {setting} ./cc"));
    }
    project
}

#[test]
fn opening_a_workspace_runs_nothing_of_its_own_and_writes_only_to_the_cache() {
    let (project, home) = (hostile_project(), Project::new(&[]));
    let mut strace = around_pathlens("strace", &project.path(""));
    strace
        .args(["-f", "-z", "-e", "trace=%file,connect", "-o"])
        .arg(home.path("calls"))
        .arg(env!("CARGO_BIN_EXE_pathlens"));
    strace.env("PATH", format!(".::{}", std::env::var("PATH").unwrap())).env("HOME", home.path(""));
    strace.env_remove("PATHLENS_STORE").env_remove("XDG_CACHE_HOME").env_remove("XDG_CONFIG_HOME");
    let capabilities = json!({"workspace": {"applyEdit": true}});
    let mut editor = Editor::of(Client::of(&mut strace), project, capabilities, json!({"timeout": NO_HURRY}));
    editor.open("a.c");
    // These come from the test program's last line.
    editor.report_that("a.c", |report| report.to_string().contains("24680"));
    assert_eq!(changes(&editor.revise("a.c", ": 2", ": 3"), "f"), "1 invalid");
    assert!(!editor.lenses("a.c").is_empty() && !editor.actions("a.c", "return").is_empty());
    editor.client.request("shutdown", Value::Null).unwrap();
    assert_eq!(editor.client.exit(), Some(0));
    assert!(editor.client.log.iter().all(|message| message["method"] != "workspace/applyEdit"));

    let (log, mut programs, mut writes) = (home.read("calls"), BTreeSet::new(), 0);
    for (call, arguments) in
        log.lines().filter_map(|line| line.split_once(' ')?.1.trim_start().split_once('('))
    {
        let path = arguments.split('"').nth(1).unwrap_or_default();
        let opens_to_write = ["O_WRONLY", "O_RDWR", "O_CREAT"].iter().any(|flag| arguments.contains(flag));
        assert_ne!(call, "connect", "{arguments}");
        if call == "execve" {
            assert!(
                path.starts_with('/') && !path.starts_with(editor.project.path("").to_str().unwrap()),
                "{path}"
            );
            programs.insert(path.rsplit('/').next().unwrap());
        } else if path != "/dev/null"
            && (opens_to_write || CHANGING_CALLS.iter().any(|name| call.starts_with(name)))
        {
            assert!(path.starts_with(home.path(".cache").to_str().unwrap()), "{call}({arguments}");
            writes += 1;
        }
    }
    assert!(writes > 0 && programs.contains("git") && programs.contains("cc"), "{programs:?}");
}

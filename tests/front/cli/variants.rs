//! A project's files as people save and name them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use super::DAYS;
use crate::support::{Project, Run, function, pathlens};

const SOURCE: (&str, &str) = ("a.c", "#include <n.h>\nint f(void) { return A + N; }\n");
const HEADER: (&str, &str) = ("é x/n.h", "#define N 40\n");

/// One text in each way to save it.
fn saved(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    vec![
        ("clean", text.into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("mixed", text.replacen('\n', "\r\n", 1).into()),
        ("byte-order mark", format!("\u{feff}{text}").into()),
        ("Latin-1", text.chars().map(|letter| letter as u8).collect()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("tabs and form feeds", text.replace('\n', "\t\n\u{c}").into()),
        ("no final newline", text.trim_end().into()),
        ("end mark", format!("{text}\u{1a}").into()),
    ]
}

#[track_caller]
fn assert_gives_42(project: &Project, file: &str, case: &str) {
    let run = Run::of(pathlens(&project.path("")).args(["check", "--format", "json", file]));
    assert_eq!((run.status, &*run.stderr), (0, ""), "{case}");
    assert_eq!(function(&run.json(), "f")["paths"][0]["returns"], "42", "{case}");
}

fn database(entry: &str) -> String {
    format!(
        "[\n{{\"directory\": \".\", \"file\": \"a.c\", {entry}}},\n{{\"file\": \"./a.c\", \"command\": \"cc -DA=9\"}}\n]\n"
    )
}

#[test]
fn settings_and_flags_read_the_same_however_they_are_saved() {
    let files = [
        ("pathlens.toml", "# é\ninclude = ['é x']\ndefine = [\n'A=2',\n]\n".to_owned()),
        ("compile_flags.txt", "-Ié x\n-D\nA=2\n".to_owned()),
        ("compile_commands.json", database(r#""command": "cc \"-Ié x\" -D A=2 -c a.c""#)),
        ("compile_commands.json", database(r#""arguments": ["cc", "-I", "é x", "-DA=2"]"#)),
        ("flags.rsp", "\"-Ié x\"\n-D \\\nA=2\n".to_owned()),
    ];
    for (name, text) in files {
        let project = Project::new(&[SOURCE, HEADER]);
        if name == "flags.rsp" {
            project.write("compile_commands.json", &database(r#""command": "cc @flags.rsp""#));
        }
        // A space after a backslash would undo the splice, for a compiler too.
        for (how, bytes) in
            saved(&text).into_iter().filter(|(how, _)| !(name == "flags.rsp" && how.starts_with("tabs")))
        {
            project.write_bytes(name, &bytes);
            assert_gives_42(&project, "a.c", &format!("{name}, {how}"));
        }
    }
}

#[test]
fn a_mistake_is_named_with_its_line_however_it_is_saved() {
    for (name, text, cause) in [
        ("pathlens.toml", "# é\ntimeout = 9\nmax-path = 3\n", "`max-path`"),
        ("pathlens.toml", "# é\ntimeout = 9\nloop-bound = 'many'\n", "whole number"),
        ("pathlens.toml", "# é\ntimeout = 9\ndefine = [A]\n", "pathlens.toml is ignored"),
        ("pathlens.toml", "# é\ntimeout = 9\nsysroot = 'nowhere'\n", "no folder"),
        ("pathlens.toml", "# é\ntimeout = 9\ncompiler = 'cc'\n", "`compiler` is ignored"),
        (
            "compile_commands.json",
            "[\n{\"file\": \"é.c\", \"command\": \"cc\"},\n{\"file\": 3}]\n",
            "database is ignored",
        ),
    ] {
        let project = Project::new(&[("a.c", "int f(void) { return 1; }")]);
        for (how, bytes) in saved(text) {
            project.write_bytes(name, &bytes);
            let said = project.run("check a.c").stderr;
            assert!(said.contains(cause) && said.contains(&format!("{name}:3:")), "{how}: {said}");
        }
    }
}

#[test]
fn accepted_findings_read_the_same_however_they_are_saved() {
    let project = Project::new(&[("é.c", DAYS)]);
    project.run("accept");
    for (how, bytes) in saved(&project.read("pathlens-accepted.jsonl")) {
        project.write_bytes("pathlens-accepted.jsonl", &bytes);
        let run = project.run("check é.c");
        assert_eq!((run.status, &*run.stderr), (0, ""), "{how}");
    }
}

#[test]
fn an_update_keeps_how_a_test_file_was_saved() {
    for (source, suite, code) in [
        ("a.c", "tests/test_a.c", "int f(int x) { return x ? 42 : 0; }\n"),
        ("a.mini", "a.mini", "fn f() -> int { return 42; }\n"),
    ] {
        let project = Project::new(&[(source, code)]);
        project.run(&format!("test {source}"));
        project.replace(source, code, &code.replace("42", "43"));
        let before = project.read(suite) + "// Mine: é\n";
        project.write(suite, &before);
        project.run(&format!("test {source}"));
        let after = project.read(suite);
        assert_ne!(before, after);
        let is_whole_file = |(how, _): &(&str, _)| !["mixed", "tabs and form feeds"].contains(how);
        for ((how, old), (_, new)) in
            saved(&before).into_iter().zip(saved(&after)).filter(|(old, _)| is_whole_file(old))
        {
            project.write_bytes(suite, &old);
            let run = project.run(&format!("test {source}"));
            assert!(
                std::fs::read(project.path(suite)).unwrap() == new,
                "{source}, {how}: {}{}",
                run.stdout,
                run.stderr
            );
        }
    }
}

#[test]
fn a_response_file_that_is_left_out_is_named() {
    let many = "@b.rsp ".repeat(1000);
    for (contents, cause) in [
        ("@gone.rsp", "gone.rsp is ignored"),
        ("@a.rsp", "names itself"),
        ("'-DA", "quote"),
        (&many, "limit"),
    ] {
        let files = [
            ("a.c", "int f(void) { return 1; }"),
            ("compile_flags.txt", "@a.rsp"),
            ("a.rsp", contents),
            ("b.rsp", ""),
        ];
        let said = Project::new(&files).run("check a.c").stderr;
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn any_path_can_be_checked_compared_and_tested() {
    for name in ["my src/a b.c", "[v2] (old)/{x}*?.c", "größe/語.c", "it's $HOME;/#1%20&.c", "-x/-y.c"] {
        let project = Project::new(&[(name, "int f(int x) { return x > 3 ? 42 : 0; }\n")]);
        project.commit();
        let run = |arguments: &str| {
            Run::of(pathlens(&project.path("")).args(arguments.split(' ')).args(["--", name]))
        };
        assert_gives_42(&project, &format!("./{name}"), name);
        let written = run("test --format json").json();
        assert!(
            written["tests"]["added"] == 2 && project.passes(written["file"].as_str().unwrap()),
            "{name}"
        );

        project.replace(name, "42", "43");
        let report = run("diff --git HEAD --format json").json();
        assert_eq!(
            (&report["files"][0]["path"], &function(&report, "f")["behavior"]["after"]),
            (&json!(name), &json!("43"))
        );
        let log = run("diff --git HEAD --format sarif").json();
        let uri = log.pointer("/runs/0/results/0/locations/0/physicalLocation/artifactLocation/uri").unwrap();
        let base = url::Url::parse("file:///").unwrap();
        assert_eq!(
            base.join(uri.as_str().unwrap()).unwrap().to_file_path().unwrap().to_str(),
            Some(&*format!("/{name}"))
        );
    }
}

#[test]
fn a_name_that_is_not_utf8_is_no_crash() {
    let project = Project::new(&[]);
    let [c, mini] =
        [&b"caf\xe9.c"[..], b"caf\xe9.mini"].map(|name| project.path("").join(OsStr::from_bytes(name)));
    std::fs::write(&c, "int f(void) { return 42; }").unwrap();
    std::fs::write(&mini, "fn f() -> int { return 42; }").unwrap();
    assert_gives_42(&project, ".", "");
    for (command, file) in [("test", &mini), ("run", &mini), ("doctor", &c)] {
        let run = Run::of(pathlens(&project.path("")).args([command, "--format", "json"]).arg(file));
        assert!(run.status == 0 && run.json()["schema"] == 1, "{command}: {}", run.stderr);
    }
    let run = Run::of(pathlens(&project.path("")).arg("test").arg(&c));
    assert!(run.status == 2 && run.stderr.contains("cannot name the file"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn links_are_followed_and_kept() {
    let entry =
        json!([{"directory": ".", "file": "../real/a.c", "arguments": ["cc", "-I../linked", "-DA=2"]}]);
    let project = Project::new(&[
        ("real/a.c", SOURCE.1),
        HEADER,
        ("obj/compile_commands.json", &entry.to_string()),
        ("kept/suite.c", ""),
    ]);
    let links = [
        ("é x", "linked"),
        ("real", "src"),
        ("real/a.c", "b.c"),
        ("..", "real/up"),
        ("loop", "loop"),
        ("gone", "real/gone.c"),
    ];
    for (target, name) in links
        .into_iter()
        .chain([("obj/compile_commands.json", "compile_commands.json"), ("kept/suite.c", "suite.c")])
    {
        symlink(target, project.path(name)).unwrap();
    }
    for file in ["real/a.c", "src/a.c", "b.c", "src", "real/up/src/a.c"] {
        assert_gives_42(&project, file, file);
    }
    assert_eq!(project.run("test src/a.c --output suite.c").status, 0);
    assert!(project.path("suite.c").is_symlink() && project.read("kept/suite.c").contains("42"));
    assert!(project.run("check loop").stderr.contains("symbolic links"));
}

#[test]
fn a_pipe_or_a_device_in_place_of_a_file_is_refused() {
    for (name, command) in [
        ("b.c", "check b.c"),
        ("pathlens.toml", "check a.c"),
        ("compile_flags.txt", "check a.c"),
        ("db.json", "check a.c --compile-commands db.json"),
        ("suite.c", "test a.c --output suite.c"),
        ("in.ktest", "test a.c --ktest in.ktest"),
        ("report.json", "merge report.json"),
    ] {
        for maker in [&["mkfifo"][..], &["ln", "-s", "/dev/zero"]] {
            let project = Project::new(&[("a.c", "int f(void) { return 1; }")]);
            assert!(
                Command::new(maker[0]).args(&maker[1..]).arg(project.path(name)).status().unwrap().success()
            );
            let said = project.run(command).stderr;
            assert!(said.contains("not a regular file"), "{name}: {said}");
        }
    }
}

//! `test --register`, through the real CMake, CTest, Meson and Make.

use std::process::Command;

use super::suites::FEE;
use crate::support::Project;

const LABEL: &str = "#include <rate.h>\n#include \"cap.h\"\n\
                     int label(int at) { return at == 0 ? NAME[1] : RATE + CAP + fee(at); }\n";

/// Two suites. One needs another source, two folders of headers and a macro with quotes and a space.
fn project() -> Project {
    let project = Project::new(&[
        ("pathlens.toml", ""),
        ("src/fee.c", FEE),
        ("src/my label.c", LABEL),
        ("inc one/rate.h", "#define RATE 3\nint fee(int);\n"),
        ("two/cap.h", "#define CAP 4\n"),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.13)\nproject(p C)\ninclude(tests/pathlens.cmake)\n",
        ),
        ("meson.build", "project('p', 'c')\nsubdir('tests/pathlens')\n"),
        ("Makefile", "include tests/pathlens.mk\nall:\n\ttouch made\n"),
    ]);
    let entries = ["src/fee.c", "src/my label.c"].map(|file| {
        let arguments = ["cc", "-isystem", "inc one", "-isystem", "two", "-DNAME=\"a 'b' #c\"", "-c", file];
        serde_json::json!({"directory": project.path(""), "file": file, "arguments": arguments})
    });
    std::fs::write(project.path("compile_commands.json"), serde_json::json!(entries).to_string()).unwrap();
    project
}

fn shell(project: &Project, script: &str) -> (bool, String) {
    let output = Command::new("sh").args(["-c", script]).current_dir(project.path("")).output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
fn each_tool_runs_the_suites_and_fails_after_a_regression() {
    let tools = [
        ("cmake", "cmake -S . -B out && cmake --build out && cd out && ctest --no-tests=error"),
        ("meson", "{ [ -d out ] || meson setup out; } && meson test -C out"),
        ("make", "make && [ -f made ] && make -k pathlens_tests"),
    ];
    for (tool, script) in tools {
        let project = project();
        let run = project.run(&format!("test . --faults --register {tool}"));
        assert!(
            run.status == 0 && run.stdout.contains(": 2 suites; your build needs"),
            "{}{}",
            run.stdout,
            run.stderr
        );
        let (has_passed, output) = shell(&project, script);
        assert!(has_passed && output.contains("pathlens_test_my_label"), "{tool}: {output}");

        project.replace("src/fee.c", "return 7", "return 8");
        let (has_passed, output) = shell(&project, script);
        assert!(!has_passed && output.to_lowercase().contains("fail"), "{tool}: {output}");
    }
}

#[test]
fn check_sees_a_missing_suite_and_one_source_drops_no_other() {
    let project = project();
    project.run("test src/fee.c --register cmake");
    project.run("test .");
    let before = project.read("tests/pathlens.cmake");
    assert_eq!(project.run("test . --check --register cmake").status, 1);
    assert_eq!(project.read("tests/pathlens.cmake"), before);

    let report = project.run("test src/fee.c --register cmake --format json").json();
    assert_eq!(report["registered"][0]["suites"], 2);
    assert_eq!(project.run("test . --check --register cmake").status, 0);
}

#[test]
fn a_persons_file_stays_and_a_command_stays_text() {
    let project = Project::new(&[("pathlens.toml", ""), ("a.c", FEE), ("tests/pathlens.mk", "mine:\n")]);
    let run = project.run("test a.c --register make");
    assert!(run.status == 2 && run.stderr.contains("not written by pathlens"), "{}", run.stderr);
    assert_eq!(project.read("tests/pathlens.mk"), "mine:\n");

    project.replace("tests/test_a.c", " -lm", " -lm '-DA=$(shell touch made)'");
    let run = project.run("test a.c --register cmake");
    assert!(run.status == 2 && run.stderr.contains("would misread"), "{}", run.stderr);
}

#[test]
fn suites_build_in_another_checkout_and_a_path_in_full_is_left_alone() {
    let project = project();
    project.run("test . --register cmake");
    let root = project.path("").canonicalize().unwrap().display().to_string();
    for file in ["tests/pathlens.cmake", "tests/test_fee.c"] {
        assert!(!project.read(file).contains(&root), "{}", project.read(file));
    }
    project.replace("tests/test_fee.c", "-isystem../two", &format!("-isystem{root}/two"));
    assert_eq!(project.run("test . --check").status, 0);
}

//! `doctor`.

use serde_json::Value;

use crate::support::{Project, Run, items, pathlens, text};

/// Its health, and all its words.
fn checkup(run: &Run, topic: &str) -> (String, String) {
    let report = run.json();
    let found: &Value = items(&report["checks"]).iter().find(|checkup| checkup["topic"] == topic).unwrap();
    assert_eq!(found["remedy"].is_null(), found["health"] == "ok");
    (text(&found["health"]).to_owned(), found.to_string())
}

#[track_caller]
fn assert_says(run: &Run, expected: &[(&str, &str, &str)]) {
    for (topic, health, words) in expected {
        let found = checkup(run, topic);
        assert!(found.0 == *health && found.1.contains(words), "{found:?}");
    }
}

#[test]
fn it_shows_what_is_in_use() {
    let files =
        [("a.c", "#include <stdio.h>\n"), ("pathlens.toml", "max-paths = 77"), ("compile_flags.txt", "-DA")];
    let project = Project::new(&files);
    let run = project.run("doctor --format json --store kept");
    assert_says(
        &run,
        &[
            ("compiler", "ok", "/cc ("),
            ("headers", "ok", "/usr/include"),
            ("solver", "ok", "Z3 4."),
            ("settings", "ok", "max-paths 77"),
            ("build", "ok", "compile_flags.txt"),
            ("sources", "ok", "1 of 1"),
            ("store", "ok", "kept, with 0 results"),
            ("git", "ok", "/git"),
        ],
    );
    assert!(run.status == 0 && !project.path("kept").exists());
    assert!(project.run("doctor").stdout.contains("\nok       solver    Z3 "));
}

#[test]
fn it_says_how_to_mend_what_is_missing() {
    let files = [
        ("a.c", "#include \"board.h\"\n"),
        ("pathlens.toml", "\nmax-path = 77"),
        ("kept/store.sqlite", "no database, but long enough"),
    ];
    let project = Project::new(&files);
    let run = Run::of(
        pathlens(&project.path(""))
            .env("PATH", "/nowhere")
            .args("doctor --format json --store kept --solver cvc5".split(' ')),
    );
    assert_says(
        &run,
        &[
            ("compiler", "problem", "apt-get install gcc"),
            ("headers", "problem", "libc6-dev"),
            ("solver", "problem", "no `cvc5`"),
            ("settings", "problem", "pathlens.toml:2: the setting `max-path`"),
            ("build", "note", "CMAKE_EXPORT_COMPILE_COMMANDS"),
            ("sources", "problem", "a.c:1: cannot find header `board.h`"),
            ("store", "problem", "pathlens store clear"),
            ("git", "note", "install git"),
        ],
    );
    assert_eq!((run.status, project.run("doctor nowhere").status), (1, 2));
}

/// Each tool writes its database for a project with a generated header, a macro, and a source for another system.
#[test]
fn it_follows_the_databases_of_real_build_systems() {
    const CMAKE: &str = "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nconfigure_file(config.h.in config.h)\n\
        add_library(p src/p.c)\ntarget_include_directories(p PRIVATE ${CMAKE_BINARY_DIR})\n\
        target_compile_definitions(p PRIVATE \"NAME=\\\"a b\\\"\")\n";
    const MESON: &str = "project('p', 'c')\nconfigure_file(input: 'config.h.in', output: 'config.h', copy: true)\n\
        library('p', 'src/p.c', c_args: '-DNAME=\"a b\"')\n";
    const MAKE: &str = "all:\n\tcp config.h.in config.h\n\tcd src && cc -I.. '-DNAME=\"a b\"' -MD -c p.c\n";
    const AUTOCONF: &str = "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\nAC_PROG_RANLIB\n\
        AC_CONFIG_FILES([Makefile config.h])\nAC_OUTPUT\n";
    const AUTOMAKE: &str =
        "noinst_LIBRARIES = libp.a\nlibp_a_SOURCES = src/p.c\nAM_CPPFLAGS = '-DNAME=\"a b\"'\n";
    let builds: [(&[_], _); 4] = [
        (&[("CMakeLists.txt", CMAKE)], "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
        (&[("meson.build", MESON)], "meson setup build"),
        (&[("Makefile", MAKE)], "bear -- make"),
        (
            &[("configure.ac", AUTOCONF), ("Makefile.am", AUTOMAKE)],
            "autoreconf -i && mkdir build && cd build && ../configure && bear -- make",
        ),
    ];
    let sources = [
        ("config.h.in", "#define LIMIT 40\n"),
        ("src/p.c", "#include \"config.h\"\nint f(void) { return LIMIT + sizeof NAME; }\n"),
        ("src/win32.c", "#include <windows.h>\n"),
    ];
    for (files, command) in builds {
        let project = Project::new(&[files, &sources].concat());
        let built =
            Run::of(std::process::Command::new("sh").args(["-c", command]).current_dir(project.path("")));
        assert_eq!(built.status, 0, "{}", built.stderr);
        let run = project.run("doctor --format json");
        assert_says(
            &run,
            &[("build", "ok", "compile_commands.json"), ("sources", "ok", "that the build leaves out")],
        );
        assert!(project.run("check src/p.c").stdout.contains("44"), "{command}");
    }
}

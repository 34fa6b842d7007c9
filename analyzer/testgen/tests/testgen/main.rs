//! Writes tests for small C files, then builds and runs them with `cc`.

mod files;
mod ktest;
mod outside;
mod signatures;
mod world;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use pathlens_ir::{Program, SymbolRef};
use pathlens_search::{Budget, Exploration, Request, explore};
use pathlens_testgen::{Addition, Case, Destination, Error, SUPPORT_FILE, add_test, support_update};

const BUILDS: [&[&str]; 3] = [
    &["cc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
    &["gcc", "-O2", "-D_FORTIFY_SOURCE=2"],
    &["clang", "-O2"],
];

/// A source file, and the paths of one of its functions.
struct Subject {
    source: String,
    /// A second file to link with.
    other_source: Option<String>,
    program: Program,
    function: SymbolRef,
    exploration: Exploration,
    file_name: PathBuf,
    flags: Vec<String>,
}

impl Subject {
    fn new(source: &str, function: &str) -> Self {
        let unit = pathlens_c::compile_text(source);
        assert_eq!(unit.problems, []);
        let program = Program::link(Arc::new(unit), []);
        let function = program.find(function).unwrap();
        let budget = Budget { max_paths: 24, ..Budget::default() };
        let exploration = explore(&Request { budget, ..Request::new(&program, function) }, &Arc::default());
        assert!(!exploration.paths.is_empty(), "{:?}", exploration.cuts);
        Self {
            source: source.into(),
            other_source: None,
            program,
            function,
            exploration,
            file_name: "a.c".into(),
            flags: vec![],
        }
    }

    fn add(&self, path: usize, existing: &str) -> Result<Addition, Error> {
        let case =
            Case { program: &self.program, function: self.function, path: &self.exploration.paths[path] };
        let destination = Destination {
            test_file: Path::new("tests/test_a.c"),
            source_file: &self.file_name,
            flags: &self.flags,
        };
        add_test(&case, &destination, existing)
    }

    /// A file with a test for every path.
    fn suite(&self) -> String {
        (0..self.exploration.paths.len())
            .fold(String::new(), |text, path| self.add(path, &text).unwrap().apply(&text))
    }

    /// Builds a test file, allowing no warning, and runs it.
    fn run(&self, tests: &str) -> Output {
        self.run_with(BUILDS[0], tests)
    }

    fn run_with(&self, build: &[&str], tests: &str) -> Output {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join(&self.file_name);
        std::fs::create_dir_all(source.parent().unwrap()).unwrap();
        std::fs::create_dir(folder.path().join("tests")).unwrap();
        std::fs::write(source, &self.source).unwrap();
        std::fs::write(folder.path().join("tests/test_a.c"), tests).unwrap();
        std::fs::write(folder.path().join("tests").join(SUPPORT_FILE), support_update("").unwrap()).unwrap();
        let other = self.other_source.as_ref().map(|text| {
            std::fs::write(folder.path().join("other.c"), text).unwrap();
            "other.c"
        });
        let build = Command::new(build[0])
            .args(&build[1..])
            .args(["-Wall", "-Wextra", "-Werror"])
            .args(["tests/test_a.c", "-lm"])
            .args(other)
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(build.status.success(), "{tests}\n{}", String::from_utf8_lossy(&build.stderr));
        Command::new(folder.path().join("a.out")).output().unwrap()
    }

    #[track_caller]
    fn assert_passes(&self, tests: &str, count: usize) {
        for build in BUILDS {
            let output = self.run_with(build, tests);
            let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.success() && printed.ends_with(&format!("\n{count} passed, 0 failed\n")),
                "{tests}\n{build:?}\n{printed}"
            );
        }
    }
}

//! Builds a harness, and measures a corpus with gcov.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pathlens_support::{Run, items, text};
use serde::{Deserialize, Serialize};

use crate::subjects::{Workspace, files_in};

/// A file, a line and a function. Expat includes one file several times, to define other functions.
type Line = (String, u64, String);

/// What a tool's corpus reaches in the library.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub(crate) lines: BTreeSet<Line>,
    pub(crate) branches: BTreeSet<(Line, usize)>,
    pub(crate) inputs: usize,
    /// The processor time that the tool took.
    pub(crate) seconds: f64,
}

pub(crate) fn harnesses() -> PathBuf {
    pathlens_support::root().join("bench/fuzzer/harness")
}

impl Workspace {
    pub(crate) fn build(&self, compiler: &str, flags: &[&str], program: &str) {
        let sources = self.subject.files.iter().filter(|file| file.ends_with(".c"));
        let mut command = Command::new(compiler);
        command.current_dir(&self.folder).args(flags).args(&self.flags);
        command.arg(harnesses().join(format!("{}.c", self.subject.name)));
        command.args(sources.map(|file| format!("source/{file}")));
        succeed(command.args(["-lm", "-o", program]));
    }

    /// The sanitizer is left out, since it adds branches.
    pub(crate) fn build_replay(&self) {
        let driver = harnesses().join("replay.c");
        self.build("gcc", &["-O0", "--coverage", driver.to_str().unwrap()], "replay");
    }

    pub(crate) fn measure(&self, corpus: &Path, seconds: f64) -> Coverage {
        self.counts().iter().for_each(|file| fs::remove_file(file).unwrap());
        let inputs = files_in(corpus);
        let mut coverage = Coverage { inputs: inputs.len(), seconds, ..Coverage::default() };
        if inputs.is_empty() {
            return coverage;
        }
        // A command line holds only so many.
        for inputs in inputs.chunks(1000) {
            let lost = succeed(Command::new(self.folder.join("replay")).args(inputs)).stdout;
            lost.lines().for_each(|input| eprintln!("not counted, since it crashes or hangs: {input}"));
        }
        for counts in self.counts() {
            let mut gcov = Command::new("gcov");
            gcov.current_dir(&self.folder).args(["--json-format", "--stdout", "-b"]).arg(counts);
            for file in items(&succeed(&mut gcov).json()["files"]) {
                if let Some(name) = text(&file["file"]).strip_prefix("source/") {
                    items(&file["lines"]).iter().for_each(|line| coverage.add(name, line));
                }
            }
        }
        coverage
    }

    fn counts(&self) -> Vec<PathBuf> {
        let mut files = files_in(&self.folder);
        files.retain(|file| file.extension().is_some_and(|it| it == "gcda"));
        files
    }
}

impl Coverage {
    fn add(&mut self, file: &str, line: &serde_json::Value) {
        let is_reached = |it: &serde_json::Value| it["count"].as_i64().unwrap() > 0;
        let function = line["function_name"].as_str().unwrap_or_default();
        let place = (file.to_owned(), line["line_number"].as_u64().unwrap(), function.to_owned());
        let taken = items(&line["branches"]).iter().enumerate().filter(|(_, branch)| is_reached(branch));
        self.branches.extend(taken.map(|(index, _)| (place.clone(), index)));
        self.lines.extend(is_reached(line).then_some(place));
    }
}

fn succeed(command: &mut Command) -> Run {
    let run = Run::of(command);
    assert_eq!(run.status, 0, "{command:?}: {}", run.stderr);
    run
}

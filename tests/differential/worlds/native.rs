//! Builds many versions into one program with the judge in `native/`, and asks it about pairs of them.
//!
//! Clang instruments each access as for its sanitizers, and the judge supplies the functions that this calls. So
//! the code that runs is the text that pathlens read.

use std::fs::File;
use std::process::Command;

use crate::support::{Project, Run};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/differential/worlds/native");
const INSTRUMENTED: &str = "-w -O0 -fsanitize=thread,signed-integer-overflow,integer-divide-by-zero,shift,array-bounds \
    -fno-sanitize-thread-func-entry-exit -mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-read-before-write \
    -Xclang -fsanitize-minimal-runtime -ffp-contract=off";

pub(super) enum Finding {
    /// In so many worlds where the old version was well defined, and perhaps a remark.
    Alike(u32, String),
    Unlike(String),
}

pub(super) struct Judge(Project);

impl Judge {
    pub(super) fn build() -> Self {
        let project = Project::new(&[]);
        let judge = format!("{SOURCES}/judge.c");
        clang(&project, &["-O1", "-fno-strict-aliasing", "-Wall", "-Werror", "-c", &judge]);
        Self(project)
    }

    /// One finding for each job. The versions' numbers are their indexes.
    pub(super) fn run(&self, versions: &[String], jobs: &[String]) -> Vec<Finding> {
        let list: String = (0..versions.len()).map(|number| format!("&version_{number}, ")).collect();
        let source = format!(
            "#include \"program.h\"\n{}const struct version *const versions[] = {{{list}}};\n",
            versions.concat()
        );
        let project = Project::new(&[("versions.c", &source), ("jobs", &jobs.concat())]);
        let flags: Vec<_> =
            INSTRUMENTED.split_whitespace().chain(["-I", SOURCES, "-c", "versions.c"]).collect();
        clang(&project, &flags);
        clang(&project, &["versions.o", self.0.path("judge.o").to_str().unwrap(), "-o", "judge"]);
        let run =
            Run::of(Command::new(project.path("judge")).stdin(File::open(project.path("jobs")).unwrap()));
        let findings: Vec<_> = run.stdout.lines().map(finding).collect();
        assert_eq!(run.status, 0, "the judge fails on {:?}: {}", jobs.get(findings.len()), run.stderr);
        findings
    }
}

fn finding(line: &str) -> Finding {
    let Some(rest) = line.strip_prefix("alike ") else {
        return Finding::Unlike(line.trim_start_matches("unlike").trim().into());
    };
    let (count, remark) = rest.split_once(' ').unwrap_or((rest, ""));
    Finding::Alike(count.parse().unwrap(), remark.into())
}

fn clang(project: &Project, arguments: &[&str]) {
    let run = Run::of(Command::new("clang").args(arguments).current_dir(project.path("")));
    assert_eq!(run.status, 0, "{}", run.stderr);
}

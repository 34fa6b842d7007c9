//! Holds the tests of single functions in real libraries against harmless rewrites, and asks for a test at seeded lines.
//! Each miss goes to standard error.
//!
//!     cargo bench --bench upkeep -- [--each N] [--effort N] [LIBRARY...]

#[allow(dead_code, reason = "the `rewrites` benchmark uses the rest")]
mod rewriting;

use std::process::Command;

use self::rewriting::{Kind, Rewrite, rewrites};
use clap::Parser;
use pathlens_support::libraries::{Library, SourceFile, libraries};
use pathlens_support::mutation::{choose, compile};
use pathlens_support::{Project, Run, checkout};
use rayon::prelude::*;

const SUITE: &str = "tests/test_it.c";

#[derive(Parser)]
struct Arguments {
    /// Only these: jsmn, stb, zlib, lua or bzip2.
    libraries: Vec<String>,
    /// Rewrites and lines for each library.
    #[arg(long, default_value_t = 20)]
    each: usize,
    /// The effort for each function.
    #[arg(long, default_value = "0.5")]
    effort: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A copy of a library, to edit one file in.
struct Trial<'a> {
    project: Project,
    name: &'a str,
    file: &'a SourceFile,
    flags: String,
}

fn main() {
    let Arguments { libraries: names, each, effort, .. } = &Arguments::parse();
    println!("| Library | Rewrites that change no byte | Reached lines with a test |");
    println!("| --- | ---: | ---: |");
    for library in libraries().iter().filter(|it| names.is_empty() || names.contains(&it.name.into())) {
        let mutants = choose(library, *each);
        let kept =
            share(&choose_rewrites(library, *each), |(file, it)| Trial::new(file, effort).outlasts(it));
        let written = share(&mutants, |(file, it)| Trial::new(file, effort).has_test_at(it.line));
        println!("| {} | {kept} | {written} |", library.name);
    }
}

/// Those for which `trial` gives nothing do not count.
fn share<T: Sync>(all: &[T], trial: impl Fn(&T) -> Option<bool> + Send + Sync) -> String {
    let results: Vec<_> = all.par_iter().filter_map(trial).collect();
    format!("{} of {}", results.iter().filter(|it| **it).count(), results.len())
}

/// A test that names a member cannot outlast its renaming.
fn choose_rewrites(library: &Library, count: usize) -> Vec<(&SourceFile, Rewrite)> {
    let mut all = vec![];
    for file in &library.files {
        let unit = compile(&file.path, &pathlens_project::read(&file.path).unwrap(), &file.flags);
        all.extend(rewrites(&unit).into_iter().filter(|it| it.kind != Kind::Member).map(|it| (file, it)));
    }
    fastrand::Rng::with_seed(0).shuffle(&mut all);
    all.truncate(count);
    all
}

impl<'a> Trial<'a> {
    fn new(file: &'a SourceFile, effort: &str) -> Self {
        let (project, name) = checkout::copy(file);
        let flags = format!("{} --jobs 1 --store none --effort {effort}", file.flags.join(" "));
        Self { project, name, file, flags }
    }

    fn test(&self, more: &str) -> Run {
        self.project.run(&format!("test {} --output {SUITE} {more} {}", self.name, self.flags))
    }

    fn source(&self) -> String {
        pathlens_project::read(&self.file.path).unwrap().to_string()
    }

    fn tell(&self, is_met: bool, line: u32, miss: &str) -> Option<bool> {
        if !is_met {
            eprintln!("{}:{line}: {}", self.name, miss.trim());
        }
        Some(is_met)
    }

    fn outlasts(&self, rewrite: &Rewrite) -> Option<bool> {
        let only = format!("--function {}", rewrite.function);
        self.test(&only);
        let before = std::fs::read(self.project.path(SUITE)).ok()?;
        self.project.write(self.name, &rewrite.apply(&self.source(), true));
        let mut syntax = Command::new("cc");
        syntax.args(["-fsyntax-only", "-xc"]).args(&self.file.flags).arg(self.project.path(self.name));
        (Run::of(&mut syntax).status == 0).then_some(())?;
        let check = self.test(&format!("{only} --check"));
        self.test(&only);
        let is_kept = check.status == 0 && std::fs::read(self.project.path(SUITE)).ok()? == before;
        self.tell(is_kept, rewrite.line, &format!("{}: {}{}", rewrite.describe(), check.stdout, check.stderr))
    }

    fn has_test_at(&self, line: u32) -> Option<bool> {
        let run = self.test(&format!("--line {line}"));
        (!run.stderr.contains("reaches this code")).then_some(())?;
        self.tell(run.status == 0, line, &run.stderr)
    }
}

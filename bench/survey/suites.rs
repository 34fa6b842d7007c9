//! Runs `pathlens test` over real libraries, then builds and runs what it wrote with each compiler, and under the sanitizers,
//! and holds that against seeded mutants.
//!
//!     cargo bench --bench suites -- [--effort N] [--files STEM,...] [--mutants N] [--keep DIR] [LIBRARY...]

mod native;
mod shape;
mod survivors;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::native::{Coverage, Suite};
use self::shape::Shape;
use self::survivors::{Catches, catches};
use clap::Parser;
use pathlens_support::libraries::SourceFile;
use pathlens_support::mutation::compile;
use pathlens_support::{binary, checkout, libraries};
use rayon::prelude::*;
use serde_json::Value;

#[derive(Parser)]
struct Arguments {
    /// Only these: jsmn, stb, zlib, lua or bzip2.
    libraries: Vec<String>,
    /// The effort for each function.
    #[arg(long, default_value = "0.5")]
    effort: String,
    /// Only the files with these stems.
    #[arg(long, value_delimiter = ',')]
    files: Vec<String>,
    /// How many to make in each library. Those with no witness do not count.
    #[arg(long, default_value_t = 30)]
    mutants: usize,
    /// A folder to leave the tests and their programs in.
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Default)]
struct Tally {
    analyzed: u64,
    tested: u64,
    tests: usize,
    passed: usize,
    warnings: usize,
    coverage: Coverage,
    shape: Shape,
    catches: Catches,
    left_out: BTreeMap<String, usize>,
    problems: Vec<String>,
}

fn main() {
    let arguments = Arguments::parse();
    let scratch = tempfile::tempdir().unwrap();
    let is_chosen = |chosen: &[String], name: &str| chosen.is_empty() || chosen.iter().any(|it| it == name);
    println!(
        "| Library | Functions | With tests | Tests | Build and pass | Warnings | Left out | Lines | Branches | Mutants | Caught | With no sanitizer |"
    );
    println!("{}|", "| --- ".repeat(12));
    let mut tallies = vec![];
    for mut library in
        libraries::libraries().into_iter().filter(|it| is_chosen(&arguments.libraries, it.name))
    {
        let folder = arguments.keep.as_deref().unwrap_or(scratch.path()).join(library.name);
        std::fs::create_dir_all(folder.join("tests")).unwrap();
        library.files.retain(|file| is_chosen(&arguments.files, stem(&file.path)));
        let (mut tally, mut suites) = (Tally::default(), vec![]);
        for file in &library.files {
            let known = tally.problems.len();
            suites.push(tally.add(file, &folder.canonicalize().unwrap(), &arguments.effort));
            tally.problems[known..].iter().for_each(|line| eprintln!("{line}"));
        }
        tally.catches = catches(&library, &suites, arguments.mutants);
        if tally.analyzed > 0 {
            tally.print_row(library.name);
        }
        tallies.push((library.name, tally));
    }
    println!(
        "\n| Library | Median lines | Wide lines | Marks | Tests with a handle | From a constructor | With no member set |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    let mut all = Shape::default();
    for (name, Tally { shape, .. }) in &tallies {
        println!("| {name} | {shape} |");
        all.include(shape);
    }
    println!("| All | {all} |");
    for (name, tally) in &tallies {
        println!("\n{name}");
        tally.left_out.iter().for_each(|(reason, count)| println!("  {count:4} {reason}"));
    }
    std::process::exit(tallies.iter().any(|(_, tally)| !tally.meets_targets()).into());
}

impl Tally {
    /// Gives the suite, if it builds and passes as a whole.
    fn add(&mut self, file: &SourceFile, root: &Path, effort: &str) -> Option<Suite> {
        let (name, folder) = (format!("test_{}", stem(&file.path)), &root.join("tests"));
        let test_file = folder.join(format!("{name}.c"));
        // An earlier run's tests would be seeds.
        _ = std::fs::remove_file(&test_file);
        let mut command = Command::new(binary());
        command.current_dir(root).args(["test", checkout::copy_into(file, root)]).args(&file.flags);
        command.arg("--output").arg(&test_file);
        let output =
            command.args(["--format", "json", "--store", "none", "--effort", effort]).output().unwrap();
        let Ok(report) = serde_json::from_slice::<Value>(&output.stdout) else {
            self.problems.push(format!("{name}: {}", String::from_utf8_lossy(&output.stderr)));
            return None;
        };
        std::fs::write(folder.join(format!("{name}.json")), &output.stdout).unwrap();
        self.analyzed += report["functions"]["analyzed"].as_u64().unwrap();
        self.tested += report["functions"]["tested"].as_u64().unwrap();
        for skipped in report["skipped"].as_array().into_iter().flatten() {
            *self.left_out.entry(without_names(skipped["reason"].as_str().unwrap())).or_default() += 1;
        }
        let text = std::fs::read_to_string(&test_file).ok()?;
        self.shape
            .add(&text, &compile(&file.path, &pathlens_project::read(&file.path).unwrap(), &file.flags));
        let runs = text.lines().filter_map(|line| line.trim().strip_prefix("PL_RUN")?.strip_suffix(");"));
        let tests: Vec<_> = runs.filter_map(|rest| Some(rest.split_once('(')?.1)).collect();
        self.tests += tests.len();
        let suite = Suite::new(folder, &name, serde_json::from_value(report["command"].clone()).unwrap());
        let warnings = suite.build().map_err(|error| self.problems.push(error)).ok()?;
        self.warnings += warnings.len();
        self.problems.extend(warnings);
        let mut passing = vec![];
        for (test, result) in tests.par_iter().map(|it| (*it, suite.run(it))).collect::<Vec<_>>() {
            match result {
                Ok(()) => passing.push(test),
                Err(symptom) => self.problems.push(format!("{name}: {test}: {symptom}")),
            }
        }
        self.passed += passing.len();
        suite.add_coverage(&passing, &file.path, &mut self.coverage);
        let passes = suite.whole_run(folder).status.success();
        self.problems.extend((!passes).then(|| format!("{name} fails as a whole")));
        passes.then_some(suite)
    }

    fn print_row(&self, name: &str) {
        println!(
            "| {name} | {} | {} | {} | {} | {} | {} | {} | {} | {} | {} | {} |",
            self.analyzed,
            percent(self.tested, self.analyzed),
            self.tests,
            percent(self.passed as u64, self.tests as u64),
            self.warnings,
            self.left_out.values().sum::<usize>(),
            percent(self.coverage.lines_run, self.coverage.lines),
            percent(self.coverage.branches_taken, self.coverage.branches),
            self.catches.tried,
            self.catches.any,
            self.catches.plain,
        );
    }

    fn meets_targets(&self) -> bool {
        let has_run = self.analyzed > 0 || self.problems.is_empty();
        has_run
            && self.tested * 10 >= self.analyzed * 9
            && self.passed * 100 >= self.tests * 99
            && self.warnings == 0
    }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// The kind of a reason: what it quotes is dropped.
fn without_names(reason: &str) -> String {
    reason.split('`').step_by(2).collect::<Vec<_>>().join("_")
}

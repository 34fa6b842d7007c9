//! Puts each fault of `seeded.toml` into its library, and counts those that get an error or a warning that the
//! original does not, from `pathlens check` or `pathlens diff`. It fails if fewer than 70% do.
//!
//!     cargo bench --bench seeded -- [--effort N] [LIBRARY...]

use std::collections::BTreeSet;
use std::process::ExitCode;

use clap::Parser;
use pathlens_support::libraries::SourceFile;
use pathlens_support::{Run, function, items, pathlens, text};
use pathlens_support::{checked, checkout};
use serde::Deserialize;
use serde_json::Value;

#[derive(Parser)]
struct Arguments {
    /// Only these: jsmn, stb, zlib, lua, bzip2, littlefs, libyaml or tmux.
    libraries: Vec<String>,
    /// The effort for each run.
    #[arg(long, default_value = "1")]
    effort: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Deserialize)]
struct Seeds {
    faults: Vec<Seed>,
}

#[derive(Deserialize)]
struct Seed {
    library: String,
    file: String,
    function: String,
    kind: String,
    old: String,
    new: String,
}

/// The alarms that a seed adds.
struct Trial {
    checked: Vec<String>,
    compared: Vec<String>,
    verdict: String,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let seeds: Seeds = toml::from_str(include_str!("seeded.toml")).unwrap();
    println!("| File | Function | Fault | `check` | `diff` | Verdict |\n|{}", " --- |".repeat(6));
    let mut trials = vec![];
    for library in checked::checked(&arguments.libraries) {
        for seed in seeds.faults.iter().filter(|seed| seed.library == library.name) {
            let file = library.files.iter().find(|file| file.path.ends_with(&seed.file)).unwrap();
            let trial = try_seed(file, seed, &arguments.effort);
            let (checked, compared) = (trial.checked.join(", "), trial.compared.join(", "));
            let Seed { file, function, kind, .. } = seed;
            println!("| {file} | {function} | {kind} | {checked} | {compared} | {} |", trial.verdict);
            trials.push(trial);
        }
    }
    let count = |is_counted: fn(&Trial) -> bool| trials.iter().filter(|trial| is_counted(trial)).count();
    let caught = count(|trial| !trial.checked.is_empty() || !trial.compared.is_empty());
    println!(
        "\n{caught} of {} get an alarm: {} from check, and {} from diff",
        trials.len(),
        count(|trial| !trial.checked.is_empty()),
        count(|trial| !trial.compared.is_empty()),
    );
    ExitCode::from(u8::from(10 * caught < 7 * trials.len()))
}

fn try_seed(file: &SourceFile, seed: &Seed, effort: &str) -> Trial {
    let (project, name) = checkout::copy(file);
    let run = |command: &[&str]| {
        let mut program = pathlens(&project.path(""));
        program.args(command).args(&file.flags).args(["--function", &seed.function, "--effort", effort]);
        let report = Run::of(program.args(["--format", "json", "--jobs", "1", "--store", "none"])).json();
        function(&report, &seed.function).clone()
    };
    let (original, source) = (run(&["check", name]), project.read(name));
    let old_name = format!("old/{name}");
    project.write(&old_name, &source);
    project.write(name, &seed.apply(&source, original["line"].as_u64().unwrap() as usize));
    let (checked, compared) = (run(&["check", name]), run(&["diff", &old_name, name]));
    let added = |function: &Value| alarms(function).difference(&alarms(&original)).cloned().collect();
    Trial {
        checked: added(&checked),
        compared: added(&compared),
        verdict: compared["behavior"].get("verdict").map_or("unknown", text).into(),
    }
}

/// A seed moves no line, so these compare across versions.
fn alarms(function: &Value) -> BTreeSet<String> {
    let alarms = items(&function["faults"]).iter().filter(|fault| fault["severity"] != "hint");
    alarms.map(|fault| format!("{} at {}", text(&fault["kind"]), fault["line"])).collect()
}

impl Seed {
    fn apply(&self, source: &str, first_line: usize) -> String {
        let start = source.split_inclusive('\n').take(first_line - 1).map(str::len).sum();
        let (before, rest) = source.split_at(start);
        let body = rest.split("\n}").next().unwrap();
        assert!(body.contains(&self.old), "{} has no `{}`", self.function, self.old);
        format!("{before}{}", rest.replacen(&self.old, &self.new, 1))
    }
}

//! Builds and runs one file of generated tests.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

const SANITIZED: [&str; 3] = ["-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];
/// Beside the one with sanitizers. Each is a compiler, and its level.
const BUILDS: [(&str, &str); 4] = [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O0"), ("clang", "-O2")];

#[derive(Default)]
pub(crate) struct Coverage {
    pub(crate) lines: u64,
    pub(crate) lines_run: u64,
    pub(crate) branches: u64,
    pub(crate) branches_taken: u64,
}

pub(crate) struct Suite {
    folder: PathBuf,
    name: String,
    flags: Vec<String>,
    /// Its own source, if it does not include that.
    linked: Option<String>,
    /// The library's other files that it links with.
    others: Vec<String>,
}

impl Suite {
    /// `words` are the arguments of `cc`, as pathlens gives them.
    pub(crate) fn new(folder: &Path, name: &str, words: Vec<String>) -> Self {
        let words = words.into_iter().filter(|word| word != "cc");
        let (mut others, flags): (Vec<_>, _) = words.partition(|word| word.ends_with(".c"));
        others.retain(|file| Path::new(file).file_stem() != Some(name.as_ref()));
        let linked =
            others.extract_if(.., |file| file.ends_with(&format!("/{}.c", &name["test_".len()..]))).next();
        Self { folder: folder.into(), name: name.into(), flags, linked, others }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether a copy of it in another folder, beside another version of its source, builds and then fails.
    pub(crate) fn fails_in(&self, folder: &Path, is_sanitized: bool) -> bool {
        let flags = if is_sanitized { &SANITIZED[..] } else { &[] };
        let build = self.compiler("cc", &self.name, flags, flags).current_dir(folder).output().unwrap();
        assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
        !self.whole_run(folder).status.success()
    }

    /// That of all its tests, in the build that has its name.
    pub(crate) fn whole_run(&self, folder: &Path) -> Output {
        self.command("timeout")
            .args(["60", &format!("./{}", self.name)])
            .current_dir(folder)
            .output()
            .unwrap()
    }

    /// Gives the warnings about generated code, or else the first errors.
    pub(crate) fn build(&self) -> Result<Vec<String>, String> {
        let mut output =
            self.compile("cc", &self.name, &[&SANITIZED[..], &["-Wall", "-Wextra"]].concat(), &SANITIZED);
        for (compiler, level) in BUILDS {
            let other =
                self.compile(compiler, &format!("{}_{compiler}{level}", self.name), &[level, "-w"], &[]);
            output = if output.status.success() && !other.status.success() { other } else { output };
        }
        let printed = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            let errors = printed.lines().filter(|line| line.contains("error") || line.contains(" reference"));
            return Err(format!(
                "{} does not build: {}",
                self.name,
                errors.take(5).collect::<Vec<_>>().join("\n    ")
            ));
        }
        let is_own =
            |line: &&str| line.starts_with(&format!("{}.c:", self.name)) && line.contains("warning:");
        Ok(printed.lines().filter(is_own).map(str::to_owned).collect())
    }

    /// Runs one test of each build in a process of its own. A leak or any report of a sanitizer fails it.
    pub(crate) fn run(&self, test: &str) -> Result<(), String> {
        self.run_in(&self.name, test)?;
        BUILDS.iter().try_for_each(|(compiler, level)| {
            let result = self.run_in(&format!("{}_{compiler}{level}", self.name), test);
            result.map_err(|symptom| format!("{compiler} {level}: {symptom}"))
        })
    }

    fn run_in(&self, program: &str, test: &str) -> Result<(), String> {
        let output = self.execute(program, test);
        let printed = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        if output.status.success() && printed.contains("1 passed, 0 failed") {
            return Ok(());
        }
        let signs = ["runtime error", "SUMMARY", "expected"];
        let symptom = printed.lines().find(|line| signs.iter().any(|sign| line.contains(sign)));
        Err(symptom.map_or_else(|| output.status.to_string(), str::to_owned))
    }

    /// What the tests cover of their own source. The sanitizers are left out, since they add branches.
    pub(crate) fn add_coverage(&self, tests: &[&str], source: &Path, coverage: &mut Coverage) {
        let program = format!("{}_covered", self.name);
        let counted =
            self.linked.as_ref().and_then(|it| Path::new(it).file_stem()?.to_str()).unwrap_or(&self.name);
        let counts = format!("{program}-{counted}.gcda");
        _ = std::fs::remove_file(self.folder.join(&counts));
        let build = self.compile("cc", &program, &["--coverage"], &[]);
        assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
        tests.iter().for_each(|test| _ = self.execute(&program, test));
        let output =
            self.command("gcov").args(["--json-format", "--stdout", "-b", &counts]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let files = report["files"].as_array().unwrap().iter();
        let own =
            files.filter(|file| Path::new(file["file"].as_str().unwrap()).file_name() == source.file_name());
        for line in own.flat_map(|file| file["lines"].as_array().unwrap()) {
            let branches = line["branches"].as_array().unwrap();
            coverage.lines += 1;
            coverage.lines_run += u64::from(line["count"] != 0);
            coverage.branches += branches.len() as u64;
            coverage.branches_taken += branches.iter().filter(|branch| branch["count"] != 0).count() as u64;
        }
    }

    fn compile(&self, compiler: &str, program: &str, own_flags: &[&str], other_flags: &[&str]) -> Output {
        self.compiler(compiler, program, own_flags, other_flags).output().unwrap()
    }

    fn compiler(&self, compiler: &str, program: &str, own_flags: &[&str], other_flags: &[&str]) -> Command {
        let mut command = self.command(compiler);
        command.args(own_flags).arg(format!("{}.c", self.name)).args(&self.linked);
        command.args(self.others.iter().map(|file| self.object(file, other_flags)));
        command.args(&self.flags).args(["-lm", "-o", program]);
        command
    }

    /// Each of the other files is compiled once for the whole library.
    fn object(&self, file: &str, flags: &[&str]) -> PathBuf {
        let kind = if flags.is_empty() { "plain" } else { "sanitized" };
        let object = format!("{}.{kind}.o", Path::new(file).file_stem().unwrap().display());
        if !self.folder.join(&object).exists() {
            let mut command = self.command("cc");
            let output =
                command.args(flags).args(&self.flags).args(["-c", file, "-o", &object]).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        self.folder.join(object)
    }

    fn execute(&self, program: &str, test: &str) -> Output {
        self.command("timeout").args(["10", &format!("./{program}"), test]).output().unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        command
    }
}

//! What the tests and the benchmarks share: a scratch project, ways to run `pathlens` in it, and C to run it on.

#![allow(missing_docs, reason = "it is not published")]

pub mod checked;
pub mod checkout;
mod client;
mod editor;
pub mod libraries;
pub mod mutation;
mod projects;
pub mod refactorings;
pub mod sized;
pub mod subject;
pub mod tally;
pub mod tokens;
pub mod usage;

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use client::Client;
pub use editor::Editor;
use serde_json::Value;
use tempfile::TempDir;

/// Long enough that the clock decides no result, even on a busy machine.
pub const NO_HURRY: &str = "300";

/// A seed or a count that the environment may set.
pub fn setting(name: &str, default: u64) -> u64 {
    let parse = |value: String| value.parse().unwrap_or_else(|_| panic!("{name} should be a number"));
    std::env::var(name).map_or(default, parse)
}

pub struct Project(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::Builder::new().prefix("pathlens").tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        self.write_bytes(name, text.as_bytes());
    }

    pub fn write_bytes(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Run {
        run_in(self.0.path(), arguments)
    }

    /// Runs git with none of the machine's own settings.
    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.0.path())
            .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        git.args([
            "-c",
            "user.name=Tester",
            "-c",
            "user.email=tester@example.com",
            "-c",
            "maintenance.auto=false",
        ]);
        let run = Run::of(git.args(arguments.split_whitespace()));
        assert_eq!(run.status, 0, "git {arguments}: {}", run.stderr);
        run.stdout.trim().to_owned()
    }

    /// Commits every file, in a new repository if there is none.
    pub fn commit(&self) {
        if !self.path(".git").exists() {
            self.git("init -b main");
        }
        self.git("add -A");
        self.git("commit -m work");
    }

    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "no `{old}` in {name}");
        self.write(name, &self.read(name).replace(old, new));
    }

    /// Builds a generated test file as the docs say, and runs it.
    pub fn passes(&self, name: &str) -> bool {
        let built =
            Run::of(Command::new("cc").arg(self.path(name)).args(["-lm", "-o"]).arg(self.path("built")));
        assert_eq!(built.status, 0, "{}\n{}", built.stderr, self.read(name));
        Run::of(&mut Command::new(self.path("built"))).status == 0
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }
}

/// The repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Such as `target/debug`, since Cargo keeps tests and benchmarks one folder below the program.
fn built() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// A folder that lasts from one run to the next.
pub fn scratch() -> PathBuf {
    built().with_file_name("tmp")
}

thread_local! {
    static CHOSEN: RefCell<Option<PathBuf>> = const { RefCell::new(None) };
}

/// `PATHLENS_BINARY` names another build to run, such as a release to compare with.
pub fn binary() -> PathBuf {
    let named =
        CHOSEN.with_borrow(Clone::clone).or_else(|| Some(std::env::var_os("PATHLENS_BINARY")?.into()));
    named.unwrap_or_else(|| built().join("pathlens"))
}

/// Runs work with another build in place of [`binary`].
pub fn with_binary<R>(other: &Path, work: impl FnOnce() -> R) -> R {
    let usual = CHOSEN.replace(Some(other.into()));
    let result = work();
    CHOSEN.set(usual);
    result
}

pub fn pathlens(folder: &Path) -> Command {
    let mut command = Command::new(binary());
    command
        .current_dir(folder)
        .env_remove("NO_COLOR")
        .env_remove("CLICOLOR_FORCE")
        .env_remove("PATHLENS_LOG")
        .env_remove("PATHLENS_REDIS_PASSWORD")
        // No test sees what another stored, or touches the user's own folders.
        .env("PATHLENS_STORE", "none")
        .env("XDG_CACHE_HOME", scratch().join("cache"))
        .env("XDG_CONFIG_HOME", scratch().join("config"));
    command
}

/// Another program, which is to run `pathlens` as [`pathlens`] would, and finds it on `PATH`.
pub fn around_pathlens(program: &str, folder: &Path) -> Command {
    let (usual, mut command) = (pathlens(folder), Command::new(program));
    for (name, value) in usual.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let own = Path::new(usual.get_program()).parent().unwrap();
    command.current_dir(folder).env("PATH", format!("{}:{}", own.display(), std::env::var("PATH").unwrap()));
    command
}

/// A solver that tells of each query by making the file `asked`, and then leaves it to cvc5. `--layers smt` sends it all.
pub const TELLTALE: &str = "--solver=sh -c ': > asked; exec cvc5'";

/// Waits for something that is sure to happen.
pub fn wait_until(mut has_happened: impl FnMut() -> bool) {
    let mut looks = (0..60_000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
    assert!(looks.any(|_| has_happened()));
}

pub fn run_in(folder: &Path, arguments: &str) -> Run {
    Run::of(pathlens(folder).args(arguments.split_whitespace()))
}

pub fn examples() -> PathBuf {
    root().join("examples")
}

pub fn example(name: &str) -> String {
    fs::read_to_string(examples().join(name)).unwrap()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

/// The names of the functions in a report's first file.
pub fn names(report: &Value) -> Vec<&str> {
    items(&report["files"][0]["functions"]).iter().map(|function| text(&function["name"])).collect()
}

pub fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = items(&report["files"][0]["functions"]).iter().find(|function| function["name"] == name);
    found.unwrap_or_else(|| panic!("no `{name}` in {report}"))
}

/// Such as `5 kept, 1 new, 1 removed`. It is empty for a function with no baseline.
pub fn changes(report: &Value, name: &str) -> String {
    let function = function(report, name);
    let present = |change| items(&function["paths"]).iter().filter(|path| path["change"] == change).count();
    let old = |list| function[list].as_array().map_or(0, Vec::len);
    let counts = (["kept", "new", "invalid", "unknown"].map(|change| (present(change), change)).into_iter())
        .chain(["removed", "unresolved"].map(|list| (old(list), list)));
    let counts = counts.filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}"));
    counts.collect::<Vec<_>>().join(", ")
}

//! Builds a suite with the command in its first comment, and runs it. This is the only place where a user's code runs natively.

use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use pathlens_project::read;
use pathlens_testgen::{Framework, stated_arguments};
use serde::Serialize;

use crate::progress::is_interrupted;

/// The one thing in a generated command that needs a shell.
const CHECK_FLAGS: &str = "$(pkg-config --cflags --libs check)";
/// The variable that names the one test to run.
const ONLY: &str = "PATHLENS_TEST";
const LOOK_EVERY: Duration = Duration::from_millis(2);
const MOST_OUTPUT: u64 = 16 << 20;

/// What came of running a suite.
#[derive(Default, Serialize)]
pub struct SuiteRun {
    /// Whether the whole program ended with 0.
    pub passed: bool,
    /// The tests that failed, crashed or did not end.
    pub failed: Vec<String>,
    /// What the suite printed, and how a test ended if not by itself.
    pub output: String,
}

/// Why a suite was not run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum NotRun {
    #[error(transparent)]
    Unreadable(#[from] pathlens_project::Error),
    #[error("the suite's first comment has no `cc` command that can be read")]
    NoCommand,
    #[error("`{0}` could not be run: {1}")]
    NoProgram(String, io::Error),
    #[error("the suite does not build: {0}")]
    NotBuilt(String),
}

struct Ended {
    /// `None` if it was stopped.
    status: Option<ExitStatus>,
    output: String,
}

/// Each run of the program may take `limit`. After a crash, or a framework's failure, each test runs alone.
pub fn run_suite(test_file: &Path, limit: Duration) -> Result<SuiteRun, NotRun> {
    let (text, folder) = (read(test_file)?, test_file.parent().unwrap_or(Path::new(".")));
    let scratch = tempfile::tempdir().map_err(|cause| NotRun::NoProgram("cc".into(), cause))?;
    let program = scratch.path().join("suite");
    let build = run(
        Command::new("cc").args(build_arguments(&text)?).arg("-o").arg(&program).current_dir(folder),
        Duration::MAX,
    )?;
    if !build.has_passed() {
        let first_error =
            build.output.lines().find(|it| it.contains("error") || it.contains("undefined reference"));
        return Err(NotRun::NotBuilt(first_error.unwrap_or(build.output.trim()).to_owned()));
    }
    let whole = run(Command::new(&program).env_remove(ONLY).current_dir(folder), limit)?;
    let is_plain = Framework::used_in(&text).is_none();
    if is_plain && whole.output.lines().any(is_total) {
        let failed = whole.output.lines().filter_map(|it| Some(it.rsplit_once("FAIL ")?.1.to_owned()));
        let failed = Vec::from_iter(failed.filter(|it| !it.contains(' ')));
        let ending =
            whole.story(limit).filter(|_| failed.is_empty()).map(|story| format!("the suite {story}\n"));
        return Ok(SuiteRun {
            passed: whole.has_passed(),
            failed,
            output: whole.output + &ending.unwrap_or_default(),
        });
    } else if !is_plain && whole.has_passed() {
        return Ok(SuiteRun { passed: true, failed: vec![], output: whole.output });
    }
    let (mut result, mut passed) = (SuiteRun::default(), 0);
    for name in test_names(&text) {
        let alone = run(
            Command::new(&program).args(is_plain.then_some(name)).env(ONLY, name).current_dir(folder),
            limit,
        )?;
        if is_interrupted() {
            break;
        }
        let has_ended = if is_plain { alone.output.lines().any(is_total) } else { alone.has_passed() };
        let shown = alone.output.lines().filter(|it| !is_total(it) && (is_plain || !has_ended));
        result.output.extend(shown.flat_map(|it| [it, "\n"]));
        if !has_ended {
            result.output +=
                &format!("FAIL {name}: it {}\n", alone.story(limit).unwrap_or_else(|| "exited".into()));
        }
        if alone.has_passed() && has_ended { passed += 1 } else { result.failed.push(name.to_owned()) }
    }
    if result.failed.is_empty() && !is_interrupted() {
        let story = whole.story(limit).unwrap_or_else(|| "exited early".into());
        result.output += &format!("each test passes alone, but together the suite {story}\n");
    }
    result.output += &format!("{passed} passed, {} failed\n", result.failed.len());
    Ok(result)
}

/// The words after `cc` in a suite's first comment. Paths are from the suite's folder.
pub fn build_arguments(text: &str) -> Result<Vec<String>, NotRun> {
    let mut stated = stated_arguments(text, text.find("*/").unwrap_or(0));
    if stated.contains(CHECK_FLAGS) {
        let flags = run(Command::new("pkg-config").args(["--cflags", "--libs", "check"]), Duration::MAX)?;
        if !flags.has_passed() {
            return Err(NotRun::NotBuilt(flags.output));
        }
        stated = stated.replace(CHECK_FLAGS, flags.output.trim());
    }
    shlex::split(&stated).filter(|words| !words.is_empty()).ok_or(NotRun::NoCommand)
}

fn test_names(text: &str) -> Vec<&str> {
    let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let names = code.flat_map(|line| line.split("PL_RUN").skip(1)).filter_map(|rest| {
        Some(rest.trim_start_matches("_FRESH").strip_prefix('(')?.split_once(')')?.0.trim())
    });
    names.collect()
}

/// Whether a line is the last that a `plain` suite prints.
fn is_total(line: &str) -> bool {
    line.ends_with(" failed") && line.contains(" passed, ")
}

fn run(command: &mut Command, limit: Duration) -> Result<Ended, NotRun> {
    let mut attempt = || {
        let (mut log, start) = (tempfile::tempfile()?, Instant::now());
        let mut child =
            command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
        let mut status = child.try_wait()?;
        while status.is_none()
            && start.elapsed() < limit
            && !is_interrupted()
            && log.metadata()?.len() < MOST_OUTPUT
        {
            std::thread::sleep(LOOK_EVERY);
            status = child.try_wait()?;
        }
        if status.is_none() {
            child.kill().and_then(|()| child.wait())?;
        }
        let mut bytes = vec![];
        log.rewind().and_then(|()| log.take(MOST_OUTPUT).read_to_end(&mut bytes))?;
        Ok(Ended { status, output: String::from_utf8_lossy(&bytes).into_owned() })
    };
    attempt().map_err(|cause| NotRun::NoProgram(command.get_program().display().to_string(), cause))
}

impl Ended {
    fn has_passed(&self) -> bool {
        self.status.is_some_and(|it| it.success())
    }

    /// How it ended, unless that was with 0.
    fn story(&self, limit: Duration) -> Option<String> {
        match self.status {
            None => Some(format!(
                "was stopped, as it may run for {} s (--timeout) and print 16 MB",
                limit.as_secs_f64()
            )),
            Some(status) => (!status.success()).then(|| format!("ended with {status}")),
        }
    }
}

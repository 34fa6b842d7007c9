//! The one way that `git` is started.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use super::GitError;
use crate::files::find_program;

/// A hook sets these for its own folder, and they would mislead a `git` that is started in another.
const LOCATING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// Only for plumbing that never looks into a working file, since that would run the repository's filters.
pub(super) fn git(folder: &Path) -> io::Result<Command> {
    let missing = || io::Error::new(io::ErrorKind::NotFound, "it is not on PATH");
    let mut command = Command::new(find_program("git").ok_or_else(missing)?);
    command.arg("-C").arg(folder).args(["--no-pager", "-c", "core.fsmonitor="]);
    for name in LOCATING_VARIABLES {
        command.env_remove(name);
    }
    // Versions before 2.44 know no `GIT_NO_LAZY_FETCH`; with no protocol allowed, their fetch fails.
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")]);
    command.env("LC_ALL", "C").stdin(Stdio::null());
    Ok(command)
}

pub(super) fn output(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
    output_for(&[], folder, arguments)
}

pub(super) fn output_for(input: &[u8], folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
    // Git answers while it reads, so neither pipe may wait for the other.
    let output = thread::scope(|scope| {
        let mut command = git(folder)?;
        if !input.is_empty() {
            let (reader, mut writer) = io::pipe()?;
            command.stdin(reader);
            thread::Builder::new().spawn_scoped(scope, move || writer.write_all(input))?;
        }
        command.args(arguments).output()
    });
    let output = output.map_err(|cause| GitError::NoGit(cause.to_string()))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let cause = String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").to_owned();
    Err(if cause.starts_with("not a git repository") {
        GitError::NoRepository(folder.to_owned())
    } else {
        GitError::Failed { command: arguments[0].to_owned(), cause }
    })
}

/// The entries of a listing that was asked for with `-z`.
pub(super) fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

#[cfg(unix)]
pub(super) fn path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(super) fn path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

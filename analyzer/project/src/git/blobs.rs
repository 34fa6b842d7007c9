//! The contents of files, from one `git cat-file` that lasts.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use pathlens_c::files::MAX_FILE_SIZE;

use super::command::git;

pub(super) struct Blobs {
    process: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    pub(super) fn start(root: &Path) -> io::Result<Self> {
        let mut command = git(root)?;
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(Stdio::null()).spawn()?;
        let (requests, answers) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        Ok(Self { process, requests, answers: BufReader::new(answers) })
    }

    /// After an error, it cannot be used again.
    pub(super) fn read(&mut self, id: &str) -> io::Result<Vec<u8>> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
        let absent = || format!("the repository lacks the object {id}, and pathlens fetches nothing");
        let size = size.ok_or_else(|| io::Error::other(absent()))?;
        if size > MAX_FILE_SIZE {
            let message = format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        // A line break follows the contents.
        let mut contents = vec![0; size as usize + 1];
        self.answers.read_exact(&mut contents)?;
        contents.pop();
        Ok(contents)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

//! Standard output and standard error. Color is dropped unless a terminal wants it.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use pathlens_project::{identity, spelled_from};
use serde::Serialize;

use crate::progress;

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

pub(crate) fn print(text: &str) -> io::Result<()> {
    let mut output = anstream::stdout();
    ignore_closed_pipe(progress::aside(|| output.write_all(text.as_bytes()).and_then(|()| output.flush())))
}

pub(crate) fn print_json(document: &impl Serialize, is_on_one_line: bool) -> io::Result<()> {
    progress::finish();
    let mut output = BufWriter::new(io::stdout().lock());
    let write = if is_on_one_line { serde_json::to_writer } else { serde_json::to_writer_pretty };
    let written = write(&mut output, document).map_err(io::Error::from);
    ignore_closed_pipe(written.and_then(|()| writeln!(output)).and_then(|()| output.flush()))
}

/// Whether some output has found no reader.
pub(crate) fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

pub(crate) fn complain(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = progress::aside(|| anstream::stderr().write_all(text.as_bytes()));
}

pub(crate) fn warn(message: &str) {
    complain(&crate::text::warning(message));
}

/// A reader such as `head` may stop early. The exit status still tells of the whole run.
fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => IS_CLOSED.store(true, Ordering::Relaxed),
        other => other?,
    }
    Ok(())
}

/// A file as the user would name it from the working folder.
pub(crate) fn spelled_from_here(file: &Path) -> PathBuf {
    spelled_from(&identity(Path::new(".")), file)
}

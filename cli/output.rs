//! Standard output and standard error. Color is dropped unless a terminal wants it.

use std::io::{self, BufWriter, ErrorKind, Write};

use pathlens_workspace::Report;

pub(crate) fn print(text: &str) -> io::Result<()> {
    ignore_closed_pipe(anstream::stdout().lock().write_all(text.as_bytes()))
}

pub(crate) fn print_json(report: &Report) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut output, report).map_err(io::Error::from);
    ignore_closed_pipe(written.and_then(|()| writeln!(output)).and_then(|()| output.flush()))
}

pub(crate) fn complain(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

/// A reader such as `head` may stop early. The exit status still tells of the whole run.
fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

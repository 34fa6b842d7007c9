//! The line that shows how far a long command has got, and Ctrl-C.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use pathlens_session::{Analyzer, Progress, interrupt, is_interrupted};

use crate::status::Status;
use crate::text::printable;

/// A quicker command shows no progress.
const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(120);

static LINE: OnceLock<ProgressBar> = OnceLock::new();

/// Shows an analyzer's progress, if standard error is a terminal.
pub(crate) fn follow(analyzer: &Analyzer) {
    if !io::stderr().is_terminal() {
        return;
    }
    let style =
        ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
    let line = LINE.get_or_init(|| ProgressBar::hidden().with_style(style));
    analyzer.observe(|Progress { file, done, total, .. }| {
        line.set_message(format!("{done}/{total} functions in {}", printable(&file.to_string_lossy())));
    });
    let show = || {
        std::thread::sleep(DELAY);
        if !line.is_finished() {
            line.set_draw_target(ProgressDrawTarget::stderr());
            line.enable_steady_tick(TICK);
        }
    };
    drop(std::thread::Builder::new().name("progress".into()).spawn(show));
}

/// Takes the line away while something else is printed.
pub(crate) fn aside<R>(print: impl FnOnce() -> R) -> R {
    match LINE.get() {
        Some(line) => line.suspend(print),
        None => print(),
    }
}

pub(crate) fn finish() {
    LINE.get().inspect(|line| line.finish_and_clear());
}

/// The first Ctrl-C has the command report what it has found. The second ends it at once.
pub(crate) fn stop_at_ctrl_c() {
    let stop = || if is_interrupted() { end(Status::Interrupted) } else { interrupt() };
    if let Err(cause) = ctrlc::try_set_handler(stop) {
        tracing::debug!(%cause, "Ctrl-C is left as it was");
    }
}

/// Ends without the libraries' own cleanup, which a Z3 that is still winding up on its thread would not survive.
pub(crate) fn end(status: Status) -> ! {
    // SAFETY: all output and the stores have been flushed.
    #[cfg(unix)]
    unsafe {
        libc::_exit(status as i32)
    }
    #[cfg(not(unix))]
    std::process::exit(status as i32)
}

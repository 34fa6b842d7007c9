//! The `pathlens` binary: arguments, and reports as text, JSON or SARIF. It knows nothing of how a report is made.

mod adopt;
mod allocator;
mod arguments;
mod build_file;
mod commands;
mod doctor;
mod manual;
mod merge;
mod output;
mod printer;
mod progress;
mod run;
mod sarif;
mod status;
mod store;
mod suite;
mod test_file;
mod text;
mod watch;

use clap::Parser;
use pathlens_project::Settings;
use tracing::Level;

use crate::arguments::{Arguments, Command};
use crate::status::{Failure, Status};

fn main() {
    #[cfg(not(target_os = "linux"))]
    allocator::set_up();
    let arguments = Arguments::parse();
    if let Some(level) = std::env::var("PATHLENS_LOG").ok().and_then(|level| level.parse::<Level>().ok()) {
        tracing_subscriber::fmt()
            .with_max_level(level)
            .with_writer(std::io::stderr)
            .log_internal_errors(false)
            .init();
    }
    match arguments.command {
        Command::Check { .. } | Command::Diff { .. } | Command::Test { .. } | Command::Accept { .. } => {
            progress::stop_at_ctrl_c()
        }
        Command::Lsp { .. } | Command::Watch { .. } => allocator::stay_lean(),
        _ => {}
    }
    let outcome = match arguments.command {
        Command::Check { paths, settings } => commands::check(&paths, settings),
        Command::Diff { paths, git: Some(revision), settings } => {
            commands::diff_git(&revision, &paths, settings)
        }
        Command::Diff { paths, git: None, settings } => commands::diff(&paths, settings),
        Command::Watch { folder, git, settings } => watch::watch(&folder, git.as_deref(), settings),
        Command::Test { options, settings } => suite::test(&options, settings),
        Command::Run { file, settings } => run::run(&file, settings),
        Command::Merge { reports, format, fail_on } => merge::merge(&reports, format == "text", fail_on),
        Command::Init { folder } => adopt::init(&folder),
        Command::Accept { paths, settings } => adopt::accept(&paths, settings),
        Command::Store(command) => store::run(command),
        Command::Doctor { path, settings } => doctor::doctor(&path, &settings),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { folder } => manual::man_pages(&folder),
        Command::Lsp { stdio: _, settings } => serve(settings),
    };
    progress::finish();
    let status = outcome.unwrap_or_else(|failure| {
        output::complain(&text::failure(&failure.to_string()));
        Status::CouldNotRun
    });
    if pathlens_session::is_interrupted() {
        output::complain(&text::note("Interrupted. What had not been reached is left out."));
        progress::end(Status::Interrupted);
    }
    progress::end(status)
}

/// The protocol asks for the status 1 if the client did not shut the server down.
fn serve(settings: Settings) -> Result<Status, Failure> {
    Ok(if pathlens_lsp::serve(settings)? { Status::Clean } else { Status::Failed })
}

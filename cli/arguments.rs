//! The commands and their flags.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use pathlens_workspace::Settings;

const EXIT_STATUS: &str = "Exit status: 0 nothing to act on; 1 a fault of severity error or warning \
(for diff, one that the change brought); 2 could not run, or a file could not be read or parsed.";

#[derive(Parser)]
#[command(version, about, after_help = EXIT_STATUS)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List the paths and faults of every function
    Check {
        /// C files, or folders to search for `.c` files
        #[arg(required = true, value_name = "FILE|DIR")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Show which paths are new, removed or invalid between two versions of a file
    Diff {
        /// The version to compare against
        old: PathBuf,
        /// The edited version
        new: PathBuf,
        #[command(flatten)]
        settings: Settings,
    },
    /// Run the language server; the editor's settings override the flags
    Lsp {
        /// Talk over standard input and output, as it does anyway
        #[arg(long)]
        stdio: bool,
        #[command(flatten)]
        settings: Settings,
    },
}

//! The commands and their flags.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use pathlens_project::{FailOn, Settings};

use crate::store::StoreCommand;

const EXIT_STATUS: &str = "Exit status: 0 nothing to act on; 1 a fault of severity error or warning \
(for diff, one that the change brought, or what --fail-on names); 2 could not run, or a file could not be read or parsed; \
130 interrupted.";

#[derive(Parser)]
#[command(name = "pathlens", version, about, after_help = EXIT_STATUS)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Find faults, and list the paths of a function or a small file
    Check {
        /// Files, or folders to search for `.c` and `.mini` files
        #[arg(required = true, value_name = "FILE|DIR")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Show what changed between two files, two folders, or a git revision and the working tree
    #[command(
        override_usage = "pathlens diff [OPTIONS] <OLD> <NEW>\n       pathlens diff [OPTIONS] --git <REV> [PATH]..."
    )]
    Diff {
        /// The old version and the new; with --git, the files and folders to compare [default: the repository]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Compare the working tree against this revision
        #[arg(long, value_name = "REV")]
        git: Option<String>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Write the tests of a file or a folder, or bring them up to date
    Test {
        #[command(flatten)]
        options: crate::suite::Options,
        #[command(flatten)]
        settings: Settings,
    },
    /// Run the test blocks of a Mini file, and exit with 1 if one fails
    Run {
        #[arg(value_name = "FILE.mini")]
        file: PathBuf,
        #[command(flatten)]
        settings: Settings,
    },
    /// Show what changed, each time that files change on disk
    Watch {
        /// The folder to watch
        #[arg(default_value = ".", value_name = "DIR")]
        folder: PathBuf,
        /// Compare against this revision, not against the previous save
        #[arg(long, value_name = "REV")]
        git: Option<String>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Write a commented pathlens.toml from what a project's folder shows
    Init {
        #[arg(default_value = ".", value_name = "DIR")]
        folder: PathBuf,
    },
    /// Accept today's warnings and errors, so that only new ones make `check` fail
    Accept {
        /// Files, or folders to search
        #[arg(default_value = ".", value_name = "FILE|DIR")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Join the JSON reports of all the shards of one run
    Merge {
        #[arg(required = true, value_name = "REPORT.json")]
        reports: Vec<PathBuf>,
        /// How to print the result; text gives a line for each function, verdict and fault
        #[arg(long, default_value = "json", value_parser = ["json", "text"])]
        format: String,
        /// Also exit with 1 when behavior differs, or is not proved the same
        #[arg(long, value_enum, value_name = "WHAT")]
        fail_on: Option<FailOn>,
    },
    /// Look at, empty or allow the stores in which solved constraints last
    #[command(subcommand)]
    Store(StoreCommand),
    /// Show the compiler, headers, solver, settings and store in use, and how to mend what is missing
    Doctor {
        /// Where an analysis would run
        #[arg(default_value = ".", value_name = "FILE|DIR")]
        path: PathBuf,
        #[command(flatten)]
        settings: Settings,
    },
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages to a folder
    Man {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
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

//! Baselines and scheduling: what the command line and the language server both call. It decides what is run, and when, and
//! hands the findings to `report`. It knows neither a terminal nor the protocol.

mod analyzer;
mod attention;
mod background;
mod examples;
mod older;
mod progress;
mod provenance;
mod results;
mod resume;
mod saves;
mod session;
mod shares;
mod suite;
mod test_blocks;
mod threads;
mod tree;
mod turns;

use std::path::PathBuf;

pub use analyzer::{Analyzer, doctor};
pub use attention::{Attention, Waiting};
pub use progress::{Progress, interrupt, is_interrupted};
pub use provenance::{accept, walk};
pub use session::{Against, Event, Freshness, Outline, Session};
pub use suite::{ChosenTest, MovedSuite, NoTest, NotRun, SuiteRun, build_arguments, run_suite};
pub use test_blocks::{TestResult, TestRun, run_test_blocks};
pub use tree::TreeDiff;

/// Why there is no report at all. What is wrong within a file is part of its report.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Error {
    #[error(transparent)]
    Project(#[from] pathlens_project::Error),
    #[error("{} is not a `.mini` file; build C tests with the command in their first comment", .0.display())]
    NoTestBlocks(PathBuf),
    #[error("{} is neither in the working tree nor in {baseline}", path.display())]
    Nowhere { path: PathBuf, baseline: String },
    #[error("{} is outside the repository at {}", path.display(), root.display())]
    Outside { path: PathBuf, root: PathBuf },
    #[error("cannot start {jobs} threads (--jobs): {cause}")]
    Threads { jobs: usize, cause: String },
    #[error("--resume needs a local store, which keeps where the last run stopped")]
    NothingToResume,
    #[error("internal error on {}: {cause}", path.display())]
    Internal { path: PathBuf, cause: String },
}

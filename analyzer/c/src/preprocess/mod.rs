//! The C17 and GNU preprocessor.

mod options;

use std::path::Path;
use std::sync::Arc;

pub use options::{Define, Options};
use pathlens_ir::{FileId, Problem, SourceFile, Span};

use crate::files::Files;
use crate::token::Preprocessed;
use crate::toolchain::Toolchain;

/// Turns files into tokens, and remembers what their leading includes gave.
pub struct Preprocessor {
    toolchain: Arc<Toolchain>,
}

impl Preprocessor {
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self { toolchain }
    }

    pub fn toolchain(&self) -> &Arc<Toolchain> {
        &self.toolchain
    }

    /// Preprocesses `text`, which becomes file 0.
    pub fn run(&self, path: &Path, text: Arc<str>, _options: &Options, _files: &dyn Files) -> Preprocessed {
        let span = Span { file: FileId(0), start: 0, end: 0 };
        Preprocessed {
            prelude: Arc::default(),
            tokens: Vec::new(),
            files: vec![Arc::new(SourceFile::new(path.into(), text, false))],
            inactive: Vec::new(),
            problems: vec![Problem { span, message: "preprocessing is unsupported".into(), is_error: true }],
        }
    }
}

//! The whole way from a file's text to a [`Unit`].

use std::path::Path;
use std::sync::{Arc, LazyLock};

use pathlens_ir::{FileId, Problem, Span, Types, Unit};

use crate::{Disk, Files, Options, Preprocessor, Toolchain};

/// Compiles C files, and remembers what it made of their leading includes.
pub struct Frontend {
    preprocessor: Preprocessor,
}

/// Compiles `text` as `input.c`, for the host and with no options.
pub fn compile_text(text: &str) -> Unit {
    static SHARED: LazyLock<Frontend> = LazyLock::new(|| Frontend::new(Toolchain::host()));
    SHARED.compile(Path::new("input.c"), text.into(), &Options::default(), &Disk)
}

impl Frontend {
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self { preprocessor: Preprocessor::new(toolchain) }
    }

    /// Never fails: what is wrong with the source is in [`Unit::problems`].
    pub fn compile(&self, path: &Path, text: Arc<str>, options: &Options, files: &dyn Files) -> Unit {
        self.compile_with(path, text, options, files, &[])
    }

    /// Also lowers the `wanted` functions of system headers, which are otherwise left out unless used.
    pub fn compile_with(
        &self,
        path: &Path,
        text: Arc<str>,
        options: &Options,
        files: &dyn Files,
        _wanted: &[String],
    ) -> Unit {
        let mut input = self.preprocessor.run(path, text, options, files);
        let target = self.preprocessor.toolchain().target.clone();
        let span = Span { file: FileId(0), start: 0, end: 0 };
        input.problems.push(Problem { span, message: "C is not lowered yet".into(), is_error: true });
        let types = Types::new(target.pointer);
        Unit { target, files: input.files, types, symbols: vec![], problems: input.problems }
    }
}

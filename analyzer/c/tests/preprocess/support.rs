//! Fixtures on disk.

use std::fs;
use std::path::PathBuf;

use pathlens_c::token::Preprocessed;
use pathlens_c::{Disk, Files, Options, Preprocessor, Toolchain};
use pathlens_ir::Span;
use tempfile::TempDir;

use pathlens_support::tokens::check_tokens;
pub(crate) use pathlens_support::tokens::texts;

/// A folder of files. In its text, a line `//- NAME` starts the next file; the first is `main.c`.
pub(crate) struct Fixture {
    folder: TempDir,
    pub options: Options,
    pub preprocessor: Preprocessor,
}

impl Fixture {
    pub(crate) fn new(text: &str) -> Self {
        let (folder, preprocessor) = (TempDir::new().unwrap(), Preprocessor::new(Toolchain::host()));
        let fixture = Self { folder, options: Options::default(), preprocessor };
        for file in format!("main.c\n{text}").split("//- ") {
            let (name, text) = file.split_once('\n').unwrap();
            fixture.write(name, text);
        }
        fixture
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn run(&self) -> Preprocessed {
        let path = self.path("main.c");
        self.preprocessor.run(&path, Disk.read(&path).unwrap(), &self.options, &Disk)
    }

    /// Asserts that `cc` gives the same tokens, both from cold and with the prelude cached.
    #[track_caller]
    pub(crate) fn check(&self) {
        check_tokens(&[self.run(), self.run()], &self.path("main.c"), &self.options);
    }
}

#[track_caller]
pub(crate) fn check(text: &str) {
    Fixture::new(text).check();
}

pub(crate) fn source(result: &Preprocessed, span: Span) -> &str {
    &result.files[span.file.index()].text[span.start as usize..span.end as usize]
}

/// Each as `LINE SEVERITY [SOURCE] MESSAGE`.
pub(crate) fn problems(result: &Preprocessed) -> Vec<String> {
    let describe = |problem: &pathlens_ir::Problem| {
        let line = result.files[problem.span.file.index()].line(problem.span.start);
        let severity = if problem.is_error { "error" } else { "warning" };
        format!("{line} {severity} [{}] {}", source(result, problem.span), problem.message)
    };
    result.problems.iter().map(describe).collect()
}

/// A seeded source of choices.
pub(crate) struct Random(pub u64);

impl Random {
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes()) as usize % limit
    }
}

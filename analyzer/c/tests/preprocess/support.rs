//! Fixtures on disk, and the comparison with `cc`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pathlens_c::preprocess::spellings;
use pathlens_c::token::{Preprocessed, TokenKind};
use pathlens_c::{Define, Disk, Files, Options, Preprocessor, Toolchain};
use pathlens_ir::Span;
use tempfile::TempDir;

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
        let expected = cc_tokens(&self.path("main.c"), &self.options);
        assert!(!expected.is_empty());
        for result in [self.run(), self.run()] {
            assert!(result.problems.iter().all(|problem| !problem.is_error), "{:?}", problems(&result));
            let actual = texts(&result);
            let same = actual.iter().zip(&expected).take_while(|(ours, theirs)| ours == theirs).count();
            let around =
                |tokens: &[String]| tokens[same.saturating_sub(12)..tokens.len().min(same + 12)].join(" ");
            assert!(actual == expected, "\nours: {}\n  cc: {}", around(&actual), around(&expected));
        }
    }
}

#[track_caller]
pub(crate) fn check(text: &str) {
    Fixture::new(text).check();
}

/// Every token but the pragmas.
pub(crate) fn texts(result: &Preprocessed) -> Vec<String> {
    let tokens = result.prelude.iter().chain(&result.tokens).filter(|token| token.kind != TokenKind::Pragma);
    tokens.map(|token| token.text.to_string()).collect()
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

fn cc_tokens(path: &Path, options: &Options) -> Vec<String> {
    let mut command = Command::new("cc");
    command.args(["-E", "-P", "-w"]).arg(path).env("SOURCE_DATE_EPOCH", "0");
    for (flag, paths) in [
        ("-I", &options.include_dirs),
        ("-iquote", &options.quote_dirs),
        ("-isystem", &options.system_dirs),
        ("-include", &options.forced_includes),
    ] {
        command.args(paths.iter().flat_map(|path| [Path::new(flag), path]));
    }
    command.args(options.standard.iter().map(|standard| format!("-std={standard}")));
    command.args(options.defines.iter().map(|define| match define {
        Define::Set(text) => format!("-D{text}"),
        Define::Unset(name) => format!("-U{name}"),
    }));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let lines: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("#pragma")).collect();
    spellings(&lines.join("\n"))
}

/// A seeded source of choices.
pub(crate) struct Random(pub u64);

impl Random {
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes()) as usize % limit
    }
}

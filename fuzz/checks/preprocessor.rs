//! The preprocessor, on a source file and its headers.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use pathlens_c::token::Preprocessed;
use pathlens_c::{Files, Options, Preprocessor, Toolchain, calls, decode};
use pathlens_ir::Target;

use super::files;
use super::units::{check_problems, check_span};

/// What parts an input's files.
const NEXT_FILE: &str = "\n//--\n";
const NAMES: [&str; 3] = ["main.c", "a.h", "b.h"];

/// These bring their own standard headers, so no `#include` reads the disk.
pub(super) static TOOLCHAINS: LazyLock<[Arc<Toolchain>; 3]> =
    LazyLock::new(|| ["x86_64", "arm", "avr"].map(|name| Toolchain::built_in(Target::preset(name).unwrap())));

/// The files of an input. Its first line may name a target, and `c89`.
pub(super) struct Input {
    texts: Vec<Arc<str>>,
    is_latin1: bool,
    pub(super) options: Options,
    /// An index of [`TOOLCHAINS`].
    pub(super) toolchain: usize,
}

/// Spans lie in their files, and remembering the leading includes changes nothing.
pub fn check(bytes: &[u8]) {
    static SHARED: LazyLock<[Preprocessor; 3]> = LazyLock::new(|| TOOLCHAINS.clone().map(Preprocessor::new));
    let input = Input::new(bytes);
    let run = |it: &Preprocessor| it.run(Input::path(), input.main(), &input.options, &input);
    let tokens = |all: &Preprocessed| {
        Vec::from_iter(all.prelude.iter().chain(&all.tokens).map(|it| (it.kind, it.text.clone(), it.span)))
    };
    let result = run(&SHARED[input.toolchain]);
    check_problems(&result.files, &result.problems);
    let spans = tokens(&result).into_iter().map(|(.., span)| span).chain(result.inactive.iter().copied());
    spans.for_each(|span| check_span(&result.files, span));
    calls::calls("", &input.main());

    if input.main().contains("include") {
        let again = run(&SHARED[input.toolchain]);
        let fresh = run(&Preprocessor::new(TOOLCHAINS[input.toolchain].clone()));
        assert!(tokens(&fresh) == tokens(&again), "a remembered prelude gives other tokens");
        assert_eq!((fresh.problems, fresh.inactive), (again.problems, again.inactive));
    }
}

/// The preprocessor's tests, and the standard headers that are built in.
pub fn seeds() -> Vec<Vec<u8>> {
    let with_headers = [
        "// c89\n#include \"a.h\"\n#include \"a.h\"\n#if __has_include(\"b.h\")\n#include \"b.h\"\n#endif\nF(1, 2)",
        "#pragma once\n#include <limits.h>\n#define F(x, ...) #x __VA_OPT__(x ## __VA_ARGS__)",
        "#ifndef B\n#define B\n// pathlens: requires n < INT_MAX\nint f(int n) { return __LINE__; }\n#endif",
    ];
    let own = vec![with_headers.join(NEXT_FILE).into_bytes()];
    [own, files::quoted("analyzer/c/tests/preprocess"), files::contents(&["analyzer/c/include"], "h")]
        .concat()
}

impl Input {
    pub(super) fn new(bytes: &[u8]) -> Self {
        let text = decode(bytes);
        let names = |word: &str| text.lines().next().is_some_and(|line| line.contains(word));
        Self {
            texts: text.split(NEXT_FILE).map(Arc::from).collect(),
            is_latin1: str::from_utf8(bytes).is_err(),
            options: Options { standard: names("c89").then(|| "c89".into()), ..Options::default() },
            toolchain: TOOLCHAINS.iter().position(|it| names(&it.target.name)).unwrap_or(0),
        }
    }

    pub(super) fn path() -> &'static Path {
        Path::new(NAMES[0])
    }

    pub(super) fn main(&self) -> Arc<str> {
        self.texts[0].clone()
    }
}

impl Files for Input {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        let found = NAMES.iter().zip(&self.texts).find(|(name, _)| path == Path::new(name));
        found.map(|(_, text)| text.clone()).ok_or(ErrorKind::NotFound.into())
    }

    fn is_latin1(&self, _: &Path) -> bool {
        self.is_latin1
    }
}

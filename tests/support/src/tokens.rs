//! The comparison with `cc -E`.

use std::path::Path;
use std::process::Command;

use pathlens_c::preprocess::spellings;
use pathlens_c::token::{Preprocessed, TokenKind};
use pathlens_c::{Define, Options};

#[track_caller]
pub fn check_tokens(results: &[Preprocessed], path: &Path, options: &Options) {
    let expected = cc_tokens(path, options);
    assert!(!expected.is_empty());
    for result in results {
        assert!(result.problems.iter().all(|problem| !problem.is_error), "{:?}", result.problems);
        let actual = texts(result);
        let same = actual.iter().zip(&expected).take_while(|(ours, theirs)| ours == theirs).count();
        let around =
            |tokens: &[String]| tokens[same.saturating_sub(12)..tokens.len().min(same + 12)].join(" ");
        assert!(actual == expected, "{path:?}\nours: {}\n  cc: {}", around(&actual), around(&expected));
    }
}

/// Every token but the pragmas.
pub fn texts(result: &Preprocessed) -> Vec<String> {
    let tokens = result.prelude.iter().chain(&result.tokens).filter(|token| token.kind != TokenKind::Pragma);
    tokens.map(|token| token.text.to_string()).collect()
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

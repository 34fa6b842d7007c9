//! Debian's `jsmn.h`, untouched and with no harness.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{NO_HURRY, function, items, names, run_in};

const HEADER: &str = "/usr/include/jsmn.h";
const FUNCTIONS: [&str; 6] = [
    "jsmn_alloc_token",
    "jsmn_fill_token",
    "jsmn_parse_primitive",
    "jsmn_parse_string",
    "jsmn_parse",
    "jsmn_init",
];

#[test]
fn every_function_is_analyzed_and_the_parser_reaches_every_error() {
    let source = fs::read_to_string(HEADER).expect("libjsmn-dev should be installed");
    // Every budget that counts work has its default. The clock is only a backstop.
    let command = format!("check {HEADER} --format json --timeout {NO_HURRY}");
    let report = run_in(Path::new("."), &command).json();
    assert_eq!(names(&report), FUNCTIONS);
    for name in FUNCTIONS {
        let found = function(&report, name);
        assert_ne!(found["status"], "unsupported", "{name}: {}", found["reason"]);
        assert!(!items(&found["paths"]).is_empty(), "{name} has no path");
    }

    let paths = items(&function(&report, "jsmn_parse")["paths"]);
    let errors = error_returns(&source);
    assert!(errors.len() >= 6, "{errors:?}");
    let fails_at = |path: &Value, line: usize| {
        path["returns"].as_str().is_some_and(|value| value.starts_with('-'))
            && items(&path["lines"]).contains(&line.into())
    };
    let missed: Vec<_> =
        errors.into_iter().filter(|at| !paths.iter().any(|path| fails_at(path, *at))).collect();
    assert!(missed.is_empty(), "no path returns an error at lines {missed:?}");
}

/// The lines that return an error or pass one on, in the parser and its helpers, with no option defined.
fn error_returns(source: &str) -> Vec<usize> {
    let (mut lines, mut are_compiled) = (vec![], vec![]);
    for (line, number) in source.lines().zip(1..) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["#ifdef", ..] => are_compiled.push(false),
            ["#ifndef", ..] => are_compiled.push(true),
            ["#else", ..] => *are_compiled.last_mut().unwrap() ^= true,
            ["#endif", ..] => _ = are_compiled.pop(),
            ["return", value] if value.starts_with("JSMN_ERROR_") || value == "r;" => {
                lines.extend((!are_compiled.contains(&false)).then_some(number));
            }
            _ => {}
        }
    }
    lines
}

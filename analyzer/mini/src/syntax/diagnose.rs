//! Says what is wrong with an item that does not parse, and where.

use std::sync::{Arc, OnceLock};

use pathlens_ir::{Problem, Span};
use tree_sitter::Language;

use super::{Source, error, new_parser, run};

pub(super) fn diagnose(source: &Source, tokens: &[Span]) -> Problem {
    let words: Vec<_> = tokens.iter().map(|span| source.text_of(*span)).collect();
    let (at, allowed) = stuck_at(&words).unwrap_or_default();
    let (before, after) = words.split_at(at.min(words.len()));
    let allows = |symbol: &str| allowed.iter().any(|it| it == symbol);
    let next = after.first().copied().unwrap_or_default();
    let (previous, here) =
        (tokens[before.len().saturating_sub(1)], tokens[before.len().min(tokens.len() - 1)]);
    let (closer, statement) = surroundings(before);
    let is_header = matches!(statement.first(), Some(&("if" | "else" | "while" | "for" | "fn")));
    let (span, message) = match (statement, next) {
        _ if next.starts_with("/*") => (Span { end: here.start + 2, ..here }, "close this comment with `*/`"),
        (_, "\"") => (here, "close this name with `\"` on the same line"),
        _ if before.is_empty() || allows("record") => {
            (here, "expected `fn`, `record`, `const`, `let` or `test`")
        }
        (["int" | "bool" | "var"], _) => (previous, "declare a variable with `let`, as in `let x = 0;`"),
        (["const"], _) if closer == "}" => (previous, "put a `const` at the top level, or use `let`"),
        (["let", "mut"], _) => (previous, "leave out `mut`: every variable can change"),
        (["else"], _) if before.len() < 2 || before[before.len() - 2] != "}" => {
            (previous, "this `else` has no `if`")
        }
        (_, "=") if is_header => (here, "to compare, write `==`"),
        ([.., "+"], "+") => (here, "there is no `++`; write `+= 1`"),
        _ if allows("return") && next.is_empty() => (previous, "expected `}`"),
        _ if allows("return") => (here, "expected a statement or `}`"),
        _ if allows("int") => (previous, "expected a type, such as `int`, `bool` or `[int; 4]`"),
        (["let" | "const", _, ..], ";") if !statement.contains(&"=") => {
            (previous, "give it a value, as in `= 0`")
        }
        _ if allows("number") && !allows(closer) && !allows(";") => (previous, "expected an expression"),
        _ => {
            let is_range_open = statement.first() == Some(&"for") && !statement.contains(&"..");
            let ending = if is_range_open {
                ".."
            } else if is_header {
                "{"
            } else {
                ";"
            };
            let ending = if closer == "}" || closer.is_empty() { ending } else { closer };
            let symbol =
                [ending, "name", "(", ":", "{", "=", "in", ",", ";"].into_iter().find(|it| allows(it));
            return match symbol {
                Some("name") => error(previous, "expected a name"),
                Some(symbol) => error(previous, format!("expected `{symbol}`")),
                None => error(here, format!("unexpected `{}`", next.replace(char::is_control, "\u{fffd}"))),
            };
        }
    };
    error(span, message)
}

/// The word where the parser could not go on, and the symbols that it would have taken. A tree shows only
/// how it recovered, so this reads its log, with each word on a line of its own.
fn stuck_at(words: &[&str]) -> Option<(usize, Vec<String>)> {
    let (found, mut parser) = (Arc::new(OnceLock::new()), new_parser());
    let (result, mut last_step) = (found.clone(), String::new());
    parser.set_logger(Some(Box::new(move |_, line| {
        if line.starts_with("process version") {
            line.clone_into(&mut last_step);
        } else if line.starts_with("detect_error") {
            _ = result.set(last_step.clone());
        }
    })));
    run(&mut parser, &format!("\n{}", words.join("\n")));
    let step = found.get()?;
    let number =
        |name: &str| step.split(", ").find_map(|field| field.strip_prefix(name)?.parse::<usize>().ok());
    let mut symbols =
        Language::from(pathlens_grammar_mini::LANGUAGE).lookahead_iterator(number("state:")? as u16)?;
    Some((number("row:")?, symbols.iter_names().map(str::to_owned).collect()))
}

/// What closes the innermost open bracket, and the statement so far.
fn surroundings<'w>(words: &'w [&'w str]) -> (&'static str, &'w [&'w str]) {
    let (mut open, mut start) = (vec![], 0);
    for (at, word) in words.iter().enumerate() {
        match *word {
            "(" => open.push(")"),
            "[" => open.push("]"),
            "{" => open.push("}"),
            ")" | "]" | "}" => _ = open.pop(),
            _ => {}
        }
        if matches!(*word, "{" | "}") || (*word == ";" && open.last() != Some(&"]")) {
            start = at + 1;
        }
    }
    (open.pop().unwrap_or_default(), &words[start..])
}

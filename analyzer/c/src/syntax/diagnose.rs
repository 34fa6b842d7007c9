//! Says what is wrong with a declaration that does not parse, and where.

use std::sync::{Arc, OnceLock};

use pathlens_ir::Problem;
use tree_sitter::LogType;

use super::error;
use super::phrase::{Phrase, Word};
use super::tree::{LANGUAGE, new_parser, run};

pub(super) fn diagnose(phrase: &Phrase) -> Problem {
    let (at, state) = first_error(&phrase.words).unwrap_or_default();
    let at = at.min(phrase.words.len());
    let (before, word) = (&phrase.words[..at], phrase.words.get(at).filter(|word| word.class != "@"));
    let Some(previous) = before.last() else { return unexpected(&phrase.words[0]) };
    let allowed: Vec<String> = LANGUAGE
        .lookahead_iterator(state)
        .map_or(vec![], |mut symbols| symbols.iter_names().map(str::to_owned).collect());
    let allows = |class: &str| allowed.iter().any(|allowed| allowed == class);
    let open = open_brackets(before);

    if let Some(word) = word {
        if word.class == "#" || word.class == "else" && matches!(previous.class, ";" | "}" | "{") {
            return unexpected(word);
        }
        if open.is_empty() && previous.class == "}" && allows("@") {
            return error(previous.span, "this `}` ends the function too early");
        }
        if let Some(name) = unknown_type(&phrase.words, at, allows("int") && !allows("(")) {
            return error(name.span, format!("unknown type name `{}`", name.text));
        }
    }
    let closer = closer(before, &open);
    let expected = if word.is_none() && closer == ";" && !open.is_empty() && allows("}") {
        "`}`".to_owned()
    } else if open.is_empty() && allows("{") && phrase.words[at..].iter().any(|word| word.class == "}") {
        "`{`".to_owned()
    } else if allows("0") && !matches!(previous.class, "return" | "(") || allows("0") && !allows(closer) {
        if matches!(previous.class, ";" | "{" | "}") {
            return word.map_or_else(|| error(previous.span, format!("expected `{closer}`")), unexpected);
        }
        "an expression".to_owned()
    } else if allows(closer) {
        format!("`{closer}`")
    } else if allows("name") {
        "a name".to_owned()
    } else if let Some(class) =
        ["(", "while", ":", "{", "=", ",", ")"].into_iter().find(|class| allows(class))
    {
        format!("`{class}`")
    } else {
        return unexpected(word.unwrap_or(previous));
    };
    error(previous.span, format!("expected {expected}"))
}

/// The word where the parser got stuck, and its state there. A tree shows only how the parser recovered,
/// so this reads its log, with each word on a line of its own.
fn first_error(words: &[Word]) -> Option<(usize, u16)> {
    let found = Arc::new(OnceLock::new());
    let (result, mut last_step) = (found.clone(), String::new());
    let mut parser = new_parser();
    parser.set_logger(Some(Box::new(move |kind, message| match kind {
        LogType::Parse if message.starts_with("process version") => message.clone_into(&mut last_step),
        LogType::Parse if message.starts_with("detect_error") => _ = result.set(last_step.clone()),
        _ => {}
    })));
    run(&mut parser, &words.iter().flat_map(|word| ["\n", word.class]).collect::<String>());
    let step = found.get()?;
    let field = |name: &str| step.split(", ").find_map(|field| field.strip_prefix(name));
    Some((field("row:")?.parse().ok()?, field("state:")?.parse().ok()?))
}

fn unexpected(word: &Word) -> Problem {
    error(word.span, format!("unexpected `{}`", word.text.escape_debug()))
}

/// The `T` of `T x` or `T *x`, where a declaration could start.
fn unknown_type<'w>(words: &'w [Word], at: usize, allows_type: bool) -> Option<&'w Word> {
    let start = if allows_type { at } else { at - 1 };
    let [name, next, ..] = &words[start..] else { return None };
    let lead = start.checked_sub(1).map_or(";", |before| words[before].class);
    let may_start = matches!(lead, ";" | "{" | "}" | "(" | "," | "static" | "const");
    let is_adjacent = next.span.start.saturating_sub(name.span.end) <= 1;
    let fits = name.class == "name" && matches!(next.class, "name" | "*") && is_adjacent;
    (may_start && fits).then_some(name)
}

/// The indices of the brackets, and of each `?` or `case`, that are still open.
fn open_brackets(words: &[Word]) -> Vec<usize> {
    let mut open: Vec<usize> = vec![];
    for (at, word) in words.iter().enumerate() {
        match word.class {
            "(" | "[" | "{" | "?" | "case" => open.push(at),
            ")" | "]" | "}" => _ = open.pop(),
            ":" => _ = open.pop_if(|last| matches!(words[*last].class, "?" | "case")),
            _ => {}
        }
    }
    open
}

/// What would end the construct that is being read.
fn closer(words: &[Word], open: &[usize]) -> &'static str {
    let Some(&innermost) = open.last() else { return ";" };
    let lead = |back: usize| innermost.checked_sub(back).map_or("", |at| words[at].class);
    let semicolons = words[innermost..].iter().filter(|word| word.class == ";").count();
    match words[innermost].class {
        "(" if lead(1) == "for" && semicolons < 2 => ";",
        "(" => ")",
        "[" => "]",
        "{" if matches!(lead(1), "=" | "," | "enum") || lead(2) == "enum" => "}",
        "{" => ";",
        _ => ":",
    }
}

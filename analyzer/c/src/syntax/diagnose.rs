//! Says what is wrong with a declaration that does not parse, and where.

use std::sync::{Arc, OnceLock};

use pathlens_ir::Problem;
use tree_sitter::LogType;

use super::phrase::{Phrase, Word};
use super::tree::{LANGUAGE, new_parser, run};
use crate::problem::error;

pub(super) fn diagnose(phrase: &Phrase) -> Problem {
    let (at, state) = first_error(&phrase.words).unwrap_or_default();
    let (before, after) = phrase.words.split_at(at.min(phrase.words.len()));
    let Some(previous) = before.last() else { return unexpected(&after[0]) };
    let allowed =
        LANGUAGE.lookahead_iterator(state).map(|mut all| all.iter_names().map(str::to_owned).collect());
    let stuck = Stuck { before, after, open: open_brackets(before), allowed: allowed.unwrap_or_default() };

    if let Some(word) = stuck.word() {
        if word.class == "#" || word.class == "else" && stuck.is_between_statements() {
            return unexpected(word);
        }
        if stuck.open.is_empty() && previous.class == "}" && stuck.allows("@") {
            return error(previous.span, "this `}` ends the function too early");
        }
        if let Some(name) = unknown_type(&phrase.words, at, stuck.allows("basic_type") && !stuck.allows("("))
        {
            return error(name.span, format!("unknown type name `{}`", name.text));
        }
    }
    match stuck.expected() {
        Some(expected) => error(previous.span, format!("expected {expected}")),
        None => unexpected(stuck.word().unwrap_or(previous)),
    }
}

/// Where the parser could not go on.
struct Stuck<'a> {
    before: &'a [Word],
    after: &'a [Word],
    open: Vec<usize>,
    /// The grammar's names for what its state takes. States are shared, so this may be too much.
    allowed: Vec<String>,
}

impl Stuck<'_> {
    fn word(&self) -> Option<&Word> {
        self.after.first().filter(|word| word.class != "@")
    }

    fn allows(&self, symbol: &str) -> bool {
        self.allowed.iter().any(|allowed| allowed == symbol)
    }

    fn is_between_statements(&self) -> bool {
        self.before.last().is_some_and(|word| matches!(word.class, ";" | "{" | "}"))
    }

    fn expected(&self) -> Option<String> {
        let closer = closer(self.before, &self.open);
        let is_in_block = closer == ";" && !self.open.is_empty();
        let symbol = if is_in_block && self.allows("}") && self.is_between_statements() {
            return self.word().is_none().then(|| "`}`".into());
        } else if self.open.is_empty() && self.allows("{") && self.after.iter().any(|word| word.class == "}")
        {
            "{"
        } else if self.allows("return") {
            return Some("a statement".into());
        } else if self.allows(closer) {
            closer
        } else if self.allows("constant") {
            return Some("an expression".into());
        } else if self.allows("name") {
            return Some("a name".into());
        } else {
            ["(", "while", ":", "{", "=", ",", ")"].into_iter().find(|symbol| self.allows(symbol))?
        };
        Some(format!("`{symbol}`"))
    }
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
    if let Some(space) = word.text.chars().next().filter(|first| first.is_whitespace()) {
        let code = u32::from(space);
        return error(word.span, format!("unexpected U+{code:04X}, which only looks like a space"));
    }
    error(word.span, format!("unexpected `{}`", word.text.replace(char::is_control, "\u{fffd}")))
}

/// The `T` of `T x` or `T *x`, where a declaration could start.
fn unknown_type(words: &[Word], at: usize, allows_type: bool) -> Option<&Word> {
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

//! Rewrites of real code that cannot change its behavior.

use std::collections::BTreeSet;
use std::ops::Range;

use pathlens_ir::{Definition, Function, NodeKind, Unit};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    NamedCondition,
    DeMorgan,
    EndlessFor,
    NamedResult,
    Local,
    Parameter,
    Static,
    Member,
}

pub(crate) const KINDS: [(Kind, &str); 8] = [
    (Kind::NamedCondition, "Name a condition"),
    (Kind::DeMorgan, "De Morgan"),
    (Kind::EndlessFor, "`while` to `for (;;)`"),
    (Kind::NamedResult, "A temporary for a result"),
    (Kind::Local, "Rename a local"),
    (Kind::Parameter, "Rename a parameter"),
    (Kind::Static, "Rename a static"),
    (Kind::Member, "Rename a member"),
];

#[derive(Clone)]
pub(crate) struct Rewrite {
    pub(crate) kind: Kind,
    /// The one to compare.
    pub(crate) function: String,
    pub(crate) line: u32,
    /// Where the function's line starts, for a comment that moves it down.
    start: usize,
    change: Change,
}

#[derive(Clone)]
enum Change {
    Replace(Range<usize>, String),
    /// Within these bytes, or else in the whole file.
    Rename(String, Option<Range<usize>>),
}

impl Rewrite {
    pub(crate) fn apply(&self, source: &str, shifts_lines: bool) -> String {
        let (before, after) = source.split_at(self.start);
        let (gap, mut text) = (if shifts_lines { "/* One more line. */\n" } else { "" }, source.to_owned());
        match &self.change {
            Change::Replace(bytes, new) => text.replace_range(bytes.clone(), new),
            Change::Rename(name, Some(bytes)) => {
                text.replace_range(bytes.clone(), &rename(&source[bytes.clone()], name, false));
            }
            Change::Rename(name, None) => return rename(&[before, gap, after].concat(), name, true),
        }
        text.insert_str(self.start, gap);
        text
    }

    /// What becomes of the library's other files.
    pub(crate) fn apply_elsewhere(&self, source: &str) -> Option<String> {
        let (Kind::Member, Change::Rename(name, _)) = (self.kind, &self.change) else { return None };
        Some(rename(source, name, true)).filter(|new| new != source)
    }

    pub(crate) fn describe(&self) -> String {
        match &self.change {
            Change::Replace(_, new) => new.lines().next().unwrap_or_default().to_owned(),
            Change::Rename(name, _) => format!("rename {name}"),
        }
    }
}

/// Every one in the functions that the file defines. Some do not compile, as when a macro names a local.
pub(crate) fn rewrites(unit: &Unit) -> Vec<Rewrite> {
    let (text, mut found) = (&*unit.files[0].text, vec![]);
    let names = |wanted: &dyn Fn(&pathlens_ir::Symbol) -> bool| -> BTreeSet<&str> {
        unit.symbols.iter().filter(|symbol| wanted(symbol)).map(|symbol| &*symbol.name).collect()
    };
    let symbols = names(&|_| true);
    let statics = names(&|it| {
        !it.is_public && it.span.file.index() == 0 && !matches!(it.definition, Definition::Missing)
    });
    let fields = unit.types.records.iter().flat_map(|record| &record.fields);
    let members: BTreeSet<_> =
        fields.filter_map(|it| it.name.as_deref()).filter(|it| !symbols.contains(it)).collect();
    for (symbol, body) in unit.symbols.iter().filter_map(|symbol| Some((symbol, symbol.function()?))) {
        let whole = body.source.span();
        let Some(code) =
            text.get(whole.start as usize..whole.end as usize).filter(|_| whole.file.index() == 0)
        else {
            continue;
        };
        let start = text[..whole.start as usize].rfind('\n').map_or(0, |end| end + 1);
        let mut add = |kind, span, change| {
            found.push(Rewrite {
                kind,
                function: symbol.name.to_string(),
                line: unit.line(span),
                start,
                change,
            });
        };
        for node in body.source.nodes.iter().filter(|node| node.span.file.index() == 0) {
            let bytes = node.span.start as usize..node.span.end as usize;
            for (kind, new) in restatements(node.kind, &text[bytes.clone()]) {
                add(kind, node.span, Change::Replace(bytes.clone(), new));
            }
        }
        let words: BTreeSet<_> = tokens(code).windows(2).map(|it| (it[1].1, is_selector(it[0].1))).collect();
        for (word, is_member) in words.into_iter().filter(|(word, _)| **word != *symbol.name) {
            let inside = || Change::Rename(word.into(), Some(whole.start as usize..whole.end as usize));
            match is_member {
                true if members.contains(word) => add(Kind::Member, whole, Change::Rename(word.into(), None)),
                false if statics.contains(word) => {
                    add(Kind::Static, whole, Change::Rename(word.into(), None))
                }
                // A macro that still had the old name would mean the global.
                false if !symbols.contains(word) => {
                    variable_kind(body, word).into_iter().for_each(|it| add(it, whole, inside()))
                }
                _ => {}
            }
        }
    }
    found
}

fn variable_kind(body: &Function, word: &str) -> Option<Kind> {
    let mut locals = body.registers.iter().map(|it| &it.name).chain(body.slots.iter().map(|it| &it.name));
    match body.parameters.iter().any(|parameter| &*parameter.name == word) {
        true => Some(Kind::Parameter),
        false => locals.any(|name| name.as_deref() == Some(word)).then_some(Kind::Local),
    }
}

/// Other ways to write a statement.
fn restatements(kind: NodeKind, code: &str) -> Vec<(Kind, String)> {
    let tokens = tokens(code);
    let is_whole = code.ends_with([';', '}']) && tokens.iter().all(|(_, token)| *token != "#");
    match (kind, &tokens[..]) {
        _ if !is_whole => vec![],
        // A constant may stand for a null pointer, which a variable cannot.
        (NodeKind::Return, [(_, "return"), (at, first), .., (end, ";")])
            if !first.starts_with(char::is_numeric) =>
        {
            let value = &code[*at..*end];
            vec![(Kind::NamedResult, format!("{{ __auto_type the_result = ({value}); return the_result; }}"))]
        }
        (NodeKind::If | NodeKind::Loop, [(_, keyword @ ("if" | "while")), (open, "("), ..]) => {
            let Some((close, _)) = outermost(&code[open + 1..]).into_iter().find(|(_, token)| *token == ")")
            else {
                return vec![];
            };
            let (condition, rest) = (&code[open + 1..][..close], &code[open + close + 2..]);
            let restated = match *keyword {
                "if" => (
                    Kind::NamedCondition,
                    format!("{{ _Bool it_holds = ({condition}); if (it_holds){rest} }}"),
                ),
                _ => (Kind::EndlessFor, format!("for (;;) {{ if (!({condition})) break;{rest} }}")),
            };
            let dual = de_morgan(condition).map(|dual| (Kind::DeMorgan, format!("{keyword} ({dual}){rest}")));
            [restated].into_iter().chain(dual).collect()
        }
        _ => vec![],
    }
}

fn de_morgan(condition: &str) -> Option<String> {
    let tokens = outermost(condition);
    let find = |wanted| tokens.iter().find(|(_, token)| *token == wanted).map(|(at, _)| *at);
    let (at, dual) = find("||").map(|at| (at, "&&")).or(find("&&").map(|at| (at, "||")))?;
    let binds_looser = ["?", ",", "="].into_iter().any(|token| find(token).is_some());
    (!binds_looser).then(|| format!("!(!({}) {dual} !({}))", &condition[..at], &condition[at + 2..]))
}

/// The tokens outside all brackets, and any bracket that closes what was not opened.
fn outermost(code: &str) -> Vec<(usize, &str)> {
    let mut depth = 0;
    let is_outermost = |(_, token): &(usize, &str)| {
        let outer = depth;
        depth += i32::from(matches!(*token, "(" | "[" | "{")) - i32::from(matches!(*token, ")" | "]" | "}"));
        outer == 0
    };
    tokens(code).into_iter().filter(is_outermost).collect()
}

fn is_selector(token: &str) -> bool {
    matches!(token, "." | "->")
}

fn rename(code: &str, name: &str, with_members: bool) -> String {
    let (mut text, tokens) = (code.to_owned(), tokens(code));
    for (index, (at, _)) in tokens.iter().enumerate().rev().filter(|(_, (_, token))| *token == name) {
        if with_members || index == 0 || !is_selector(tokens[index - 1].1) {
            text.insert_str(at + name.len(), "_renamed");
        }
    }
    text
}

/// Each with its offset. Comments are left out, and a literal is one token.
fn tokens(code: &str) -> Vec<(usize, &str)> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut tokens, mut at) = (vec![], 0);
    while let Some(first) = code[at..].chars().next() {
        let rest = &code[at..];
        let past = |end: &str| rest[2..].find(end).map_or(rest.len(), |length| length + 2 + end.len());
        let length = match (first, rest.get(..2).unwrap_or_default()) {
            (_, "/*") => past("*/"),
            (_, "//") => past("\n"),
            (_, "->" | "&&" | "||" | "==" | "!=" | "<=" | ">=") => 2,
            ('"' | '\'', _) => {
                let mut is_escaped = true;
                let ends = |letter| {
                    let is_end = !is_escaped && (letter == first || letter == '\n');
                    is_escaped = !is_escaped && letter == '\\';
                    is_end
                };
                rest.find(ends).map_or(rest.len(), |end| end + 1)
            }
            _ if is_word(first) => rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        if !first.is_whitespace() && !rest.starts_with("/*") && !rest.starts_with("//") {
            tokens.push((at, &rest[..length]));
        }
        at += length;
    }
    tokens
}

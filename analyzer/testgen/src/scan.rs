//! Reads just enough of a test file, which a person may have edited, to find where a test can go.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::marks::is_in_word;

/// What a file holds, outside its comments and literals.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub(crate) names: HashSet<&'a str>,
    /// How often each is used.
    pub(crate) uses: HashMap<&'a str, usize>,
    /// The statements `PL_RUN(name);`, by the name.
    pub(crate) runs: HashMap<&'a str, Range<usize>>,
    /// Those outside any braces or parentheses, and those of function pointers there.
    pub(crate) top_level_names: HashSet<&'a str>,
    /// Each file that it includes in quotes, and where.
    pub(crate) includes: Vec<(&'a str, usize)>,
    /// Where the definition of `main` starts, with the comments just above it.
    pub(crate) main: Option<usize>,
    /// Where the statement of `main` that calls `pl_report` starts.
    pub(crate) report: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Comment,
    Directive,
    Word,
    Other,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    kind: Kind,
    start: usize,
    text: &'a str,
}

/// The error says what is wrong with the text.
pub(crate) fn outline(text: &str) -> Result<Outline<'_>, &'static str> {
    let mut reader = Reader::default();
    let mut start = 0;
    while let Some(gap) = text[start..].find(|c: char| !c.is_whitespace() && c != '\u{feff}') {
        let (kind, length) = next_token(&text[start + gap..])?;
        let token = Token { kind, start: start + gap, text: &text[start + gap..][..length] };
        reader.read(token, text[start..token.start].matches('\n').count())?;
        if token.text == "PL_RUN"
            && reader.previous == token.text
            && let Some(rest) = text[token.start..].strip_prefix("PL_RUN(")
            && let (name, after) = rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()))
            && after.starts_with(");")
            && text[..token.start].trim_end().ends_with([';', '{', '}'])
        {
            reader.outline.runs.insert(name, token.start..token.start + "PL_RUN();".len() + name.len());
        }
        start = token.start + length;
    }
    if reader.braces > 0 { Err("it has a `{` that is never closed") } else { Ok(reader.outline) }
}

#[derive(Default)]
struct Reader<'a> {
    outline: Outline<'a>,
    braces: usize,
    parentheses: usize,
    /// For each open `#if`: whether the code at hand is under `#if 0`.
    conditionals: Vec<bool>,
    /// Where the statement of a function's outermost block, or the declaration, that is at hand starts.
    statement: Option<usize>,
    /// Where the run of comments just before it starts.
    comments: Option<usize>,
    previous: &'a str,
    /// The start of a declaration of `main` that may turn out to be its definition.
    main: Option<usize>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, token: Token<'a>, line_breaks: usize) -> Result<(), &'static str> {
        if line_breaks > 1 {
            self.comments = None;
        }
        match token.kind {
            Kind::Comment if line_breaks > 0 => _ = self.comments.get_or_insert(token.start),
            Kind::Comment => {}
            Kind::Directive => self.directive(token),
            _ if self.conditionals.contains(&true) => {}
            _ => return self.code(token),
        }
        Ok(())
    }

    fn directive(&mut self, token: Token<'a>) {
        self.comments = None;
        let line = token.text[1..].trim_start();
        let (name, rest) = line.split_at(line.find(|c: char| !c.is_alphabetic()).unwrap_or(line.len()));
        match name {
            "if" | "ifdef" | "ifndef" => {
                self.conditionals.push(name == "if" && rest.split_whitespace().next() == Some("0"))
            }
            "else" | "elif" => self.conditionals.last_mut().into_iter().for_each(|is_off| *is_off = false),
            "endif" => _ = self.conditionals.pop(),
            "include" if !self.conditionals.contains(&true) => {
                self.outline.includes.extend(rest.split('"').nth(1).map(|path| (path, token.start)));
            }
            _ => {}
        }
    }

    fn code(&mut self, token: Token<'a>) -> Result<(), &'static str> {
        let comments = self.comments.take();
        let statement = *self.statement.get_or_insert(comments.unwrap_or(token.start));
        match token.text {
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            "{" => self.braces += 1,
            "}" => self.braces = self.braces.checked_sub(1).ok_or("it has a `}` that closes nothing")?,
            _ if token.kind == Kind::Word => self.word(token.text, statement),
            _ => {}
        }
        let is_outermost = self.parentheses == 0 && self.braces <= 1;
        if is_outermost && matches!(token.text, ";" | "{" | "}") {
            self.statement = None;
            if self.braces == 0 {
                self.main = None;
            }
            self.outline.main = self.main.or(self.outline.main);
        }
        self.previous = token.text;
        Ok(())
    }

    fn word(&mut self, word: &'a str, statement: usize) {
        self.outline.names.insert(word);
        *self.outline.uses.entry(word).or_default() += 1;
        if self.braces == 0 && (self.parentheses == 0 || (self.previous == "*" && word.starts_with("pl_"))) {
            self.outline.top_level_names.insert(word);
        }
        match word {
            "main" if self.braces == 0 => self.main = Some(statement),
            // What is inserted before an `else`, or under an `#if`, would not be sure to run.
            "else" if self.braces == 1 => self.statement = Some(usize::MAX),
            "pl_report" if self.main.is_some() && self.conditionals.is_empty() && statement != usize::MAX => {
                self.outline.report.get_or_insert(statement);
            }
            _ => {}
        }
    }
}

fn next_token(text: &str) -> Result<(Kind, usize), &'static str> {
    let first = text.chars().next().unwrap_or_default();
    Ok(match first {
        '/' if text.starts_with("/*") => {
            (Kind::Comment, text[2..].find("*/").ok_or("it has a comment that is never closed")? + 4)
        }
        '/' if text.starts_with("//") => (Kind::Comment, length_to(text, |_| false)),
        // A comment may run on past the directive's line.
        '#' => (Kind::Directive, length_to(text, |rest| rest.starts_with(b" /*"))),
        '"' | '\'' => {
            let inner = length_to(&text[1..], |rest| rest[0] == first as u8);
            (Kind::Other, text.len().min(inner + 2))
        }
        _ if is_in_word(first) => (Kind::Word, text.find(|c| !is_in_word(c)).unwrap_or(text.len())),
        _ => (Kind::Other, first.len_utf8()),
    })
}

/// How far it is to the end of the line, or to where `stops` holds. A backslash hides what follows it.
fn length_to(text: &str, stops: impl Fn(&[u8]) -> bool) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() && bytes[at] != b'\n' && !stops(&bytes[at..]) {
        at += match bytes[at..] {
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
    at
}

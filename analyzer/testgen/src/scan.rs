//! Reads just enough of a test file, which a person may have edited, to find where a test can go.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::tokens::{Kind, Token, closing, tokens};

/// What a file holds, outside its comments and literals.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    /// How often each name is used.
    pub(crate) uses: HashMap<&'a str, usize>,
    /// The statements `PL_RUN(name);` and `PL_RUN_FRESH(name);`, by the name.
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

/// What is wrong with a text, and at which offset.
pub(crate) type Damage = (usize, &'static str);

pub(crate) fn outline(text: &str) -> Result<Outline<'_>, Damage> {
    if let Some(at) = conflict_marker(text) {
        return Err((at, "a merge has left a conflict marker"));
    }
    let (mut reader, tokens, mut end) = (Reader::default(), tokens(text), 0);
    for (index, token) in tokens.iter().enumerate() {
        let starts_statement = matches!(reader.previous, ";" | "{" | "}");
        reader.read(*token, text[end..token.start].matches('\n').count())?;
        if let [run, open, name, close, last, ..] = &tokens[index..]
            && matches!(run.text, "PL_RUN" | "PL_RUN_FRESH")
            && [reader.previous, open.text, close.text, last.text] == [run.text, "(", ")", ";"]
            && starts_statement
        {
            reader.outline.runs.insert(name.text, run.start..last.end());
        }
        end = token.end();
    }
    match (tokens.last(), reader.braces.first()) {
        (Some(last), _) if last.text.starts_with("/*") && last.remark().is_none() => {
            Err((last.start, "this comment is never closed"))
        }
        (_, Some(at)) => Err((*at, "this `{` is never closed")),
        _ => Ok(reader.outline),
    }
}

/// One may also lie in a comment, where a compiler would not see it.
fn conflict_marker(text: &str) -> Option<usize> {
    let mut starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    starts.find(|at| {
        let mut rests =
            ["<<<<<<<", "|||||||", ">>>>>>>"].iter().filter_map(|it| text[*at..].strip_prefix(it));
        rests.any(|rest| rest.chars().next().is_none_or(char::is_whitespace))
    })
}

/// Whether a stretch of source has what looks like the definition of a function.
pub(crate) fn has_definition(text: &str, function: &str) -> bool {
    let mut tokens = tokens(text);
    tokens.retain(|token| !matches!(token.kind, Kind::Comment | Kind::Directive));
    (0..tokens.len()).filter(|at| tokens[*at].text == function).any(|at| {
        let rest = &tokens[at + 1..];
        // The body may follow the `#endif`, or the parameters' declarations of old C.
        let is_body = |end: usize| rest.get(end + 1).is_none_or(|it| it.text == "{" || it.kind == Kind::Word);
        rest.first().is_some_and(|it| it.text == "(") && closing(rest).is_some_and(is_body)
    })
}

#[derive(Default)]
struct Reader<'a> {
    outline: Outline<'a>,
    /// Where each open one is.
    braces: Vec<usize>,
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
    fn read(&mut self, token: Token<'a>, line_breaks: usize) -> Result<(), Damage> {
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

    fn code(&mut self, token: Token<'a>) -> Result<(), Damage> {
        let comments = self.comments.take();
        let statement = *self.statement.get_or_insert(comments.unwrap_or(token.start));
        match token.text {
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            "{" => self.braces.push(token.start),
            "}" => _ = self.braces.pop().ok_or((token.start, "this `}` closes nothing"))?,
            _ if token.kind == Kind::Word => self.word(token.text, statement),
            _ => {}
        }
        let is_outermost = self.parentheses == 0 && self.braces.len() <= 1;
        if is_outermost && matches!(token.text, ";" | "{" | "}") {
            self.statement = None;
            if self.braces.is_empty() {
                self.main = None;
            }
            self.outline.main = self.main.or(self.outline.main);
        }
        self.previous = token.text;
        Ok(())
    }

    fn word(&mut self, word: &'a str, statement: usize) {
        *self.outline.uses.entry(word).or_default() += 1;
        if self.braces.is_empty()
            && (self.parentheses == 0 || (self.previous == "*" && word.starts_with("pl_")))
        {
            self.outline.top_level_names.insert(word);
        }
        match word {
            "main" if self.braces.is_empty() => self.main = Some(statement),
            // What is inserted before an `else`, or under an `#if`, would not be sure to run.
            "else" if self.braces.len() == 1 => self.statement = Some(usize::MAX),
            "pl_report" if self.main.is_some() && self.conditionals.is_empty() && statement != usize::MAX => {
                self.outline.report.get_or_insert(statement);
            }
            _ => {}
        }
    }
}

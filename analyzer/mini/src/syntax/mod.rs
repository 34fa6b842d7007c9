//! Text to syntax trees. Each top-level item is parsed alone, so that an error costs only its own.

mod diagnose;
mod tokens;

use std::ops::ControlFlow;

use pathlens_ir::{FileId, Problem, Span};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use self::tokens::is_blank;
use crate::limits;

pub(crate) struct Source<'t> {
    pub text: &'t str,
    pub tokens: Vec<Span>,
    pub comments: Vec<Span>,
    pub items: Vec<Item>,
    /// The limit that the text passes, if any. Then it has nothing else.
    pub refusal: Option<Problem>,
}

pub(crate) struct Item {
    pub span: Span,
    /// The token after its keyword, which should be its name.
    pub name: Option<Span>,
    pub keyword: Span,
    pub error: Option<Problem>,
    /// With an error, this holds at most a function's signature.
    tree: Option<Tree>,
}

/// A node of an item's tree.
#[derive(Clone, Copy)]
pub(crate) struct Syntax<'t> {
    node: Node<'t>,
    /// Where the item starts in the file's text.
    base: usize,
    text: &'t str,
}

impl<'t> Source<'t> {
    pub(crate) fn parse(text: &'t str) -> Self {
        let (tokens, comments) = tokens::scan(text);
        let source = Self { text, tokens, comments, items: vec![], refusal: None };
        match source.read_items() {
            Ok(items) => Self { items, ..source },
            Err(refusal) => {
                Self { text, tokens: vec![], comments: vec![], items: vec![], refusal: Some(refusal) }
            }
        }
    }

    pub(crate) fn text_of(&self, span: Span) -> &'t str {
        &self.text[span.start as usize..span.end as usize]
    }

    pub(crate) fn syntax_of<'s>(&'s self, item: &'s Item) -> Option<Syntax<'s>> {
        let node = item.tree.as_ref()?.root_node().named_child(0)?;
        Some(Syntax { node, base: item.span.start as usize, text: self.text })
    }

    /// Whether pathlens wrote the item, going by the mark among the comments above it.
    pub(crate) fn is_generated(&self, item: &Item) -> bool {
        let before = self.tokens[..self.tokens.partition_point(|it| it.start < item.span.start)].last();
        self.text[before.map_or(0, |it| it.end as usize)..item.span.start as usize].contains("/* pathlens: ")
    }

    fn read_items(&self) -> Result<Vec<Item>, Problem> {
        if self.tokens.len() + self.comments.len() > limits::TOKENS {
            let last = self.tokens.last().max(self.comments.last()).copied().unwrap_or(span(0, 0));
            return Err(error(
                last,
                format!("the file has more than the limit of {} tokens", limits::TOKENS),
            ));
        }
        let is_long = |token: &&Span| self.text_of(**token).len() > limits::NAME_LENGTH;
        if let Some(name) =
            self.tokens.iter().filter(is_long).find(|it| !self.text_of(**it).starts_with(['"', '/']))
        {
            return Err(error(
                *name,
                format!("this name is longer than the limit of {} bytes", limits::NAME_LENGTH),
            ));
        }
        let (starts, mut parser, mut broken) = (self.item_starts(), new_parser(), 0);
        let ends = starts.iter().skip(1).copied().chain([self.tokens.len()]);
        let item = |(start, end): (&usize, usize)| {
            let item = self.item(&self.tokens[*start..end], &mut parser);
            broken += usize::from(item.error.is_some());
            if broken > limits::PROBLEMS { Err(too_many_problems(item.keyword)) } else { Ok(item) }
        };
        starts.iter().zip(ends).map(item).collect()
    }

    /// Only `let` can start both an item and a statement, so the other keywords need no balanced braces.
    fn item_starts(&self) -> Vec<usize> {
        let word = |at: usize| self.tokens.get(at).map_or("", |span| self.text_of(*span));
        let (mut starts, mut depth) = (vec![], 0_usize);
        for at in 0..self.tokens.len() {
            let is_named = word(at + 1).starts_with(|first: char| first.is_alphabetic() || first == '_');
            let starts_item = match word(at) {
                "fn" | "record" => is_named && word(at + 1) != "in",
                "test" => word(at + 1).starts_with('"'),
                "let" | "const" => depth == 0,
                _ => false,
            };
            if starts_item || at == 0 {
                starts.push(at);
                depth = 0;
            }
            depth = (depth + usize::from(word(at) == "{")).saturating_sub(usize::from(word(at) == "}"));
        }
        starts
    }

    fn item(&self, tokens: &[Span], parser: &mut Parser) -> Item {
        let (keyword, name) = (tokens[0], tokens.get(1).copied());
        let span = Span { end: tokens[tokens.len() - 1].end, ..keyword };
        let mut parse = |text: &str| run(parser, text).filter(|tree| !tree.root_node().has_error());
        let tree = parse(self.text_of(span));
        let error = tree.is_none().then(|| diagnose::diagnose(self, tokens));
        // Its callers can still be checked against its signature.
        let tree = tree.or_else(|| {
            let end =
                tokens.iter().find(|it| matches!(self.text_of(**it), "{" | "requires" | "ensures"))?.start;
            parse(&format!("{}{{}}", self.text_of(Span { end, ..span })))
                .filter(|_| self.text_of(keyword) == "fn")
        });
        Item { span, name, keyword, error, tree }
    }
}

impl<'t> Syntax<'t> {
    pub(crate) fn kind(self) -> &'t str {
        self.node.kind()
    }

    pub(crate) fn span(self) -> Span {
        span(self.base + self.node.start_byte(), self.base + self.node.end_byte())
    }

    pub(crate) fn text(self) -> &'t str {
        &self.text[self.base + self.node.start_byte()..self.base + self.node.end_byte()]
    }

    pub(crate) fn optional(self, field: &str) -> Option<Self> {
        self.node.child_by_field_name(field).map(|node| Self { node, ..self })
    }

    /// A field that the grammar requires.
    pub(crate) fn field(self, field: &str) -> Self {
        self.optional(field).expect("only trees with no error are kept")
    }

    pub(crate) fn all(self, field: &str) -> Vec<Self> {
        let mut cursor = self.node.walk();
        self.node.children_by_field_name(field, &mut cursor).map(|node| Self { node, ..self }).collect()
    }
}

pub(crate) fn error(span: Span, message: impl Into<String>) -> Problem {
    Problem { span, message: message.into(), is_error: true }
}

pub(crate) fn too_many_problems(span: Span) -> Problem {
    error(span, format!("the file has more than the limit of {} problems", limits::PROBLEMS))
}

fn span(start: usize, end: usize) -> Span {
    Span { file: FileId(0), start: start as u32, end: end as u32 }
}

fn new_parser() -> Parser {
    let mut parser = Parser::new();
    parser
        .set_language(&pathlens_grammar_mini::LANGUAGE.into())
        .expect("the grammar was generated for this library");
    parser
}

/// Gives up soon after an error, since recovering is slow and its result is of no use.
fn run(parser: &mut Parser, text: &str) -> Option<Tree> {
    // The grammar knows only the blanks of ASCII.
    let mut bytes = text.as_bytes().to_vec();
    for (at, blank) in text.match_indices(|letter: char| is_blank(letter) && !letter.is_ascii_whitespace()) {
        bytes[at..at + blank.len()].fill(b' ');
    }
    let mut stop_at_error = |state: &ParseState| {
        if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut stop_at_error);
    parser.reset();
    parser.parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or_default(), None, Some(options))
}

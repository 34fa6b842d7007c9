//! The calls with constant arguments in a text, read without compiling it. They serve as example inputs, so a
//! wrong reading costs a seed and no result.

use std::cell::Cell;

use pathlens_ir::Name;
use rustc_hash::FxHashMap;

use crate::literal::{self, Encoding};
use crate::preprocess::written_tokens;
use crate::syntax::group_end;
use crate::token::{Token, TokenKind};

/// How many names may stand between an argument and its value.
const DEEPEST: u32 = 8;

/// How many bytes of tokens may be read, in all. Calls nest and names repeat, so the text's length does not bound this.
const BUDGET: usize = 1 << 24;

/// An argument, as far as its tokens tell.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// An integer or a character.
    Integer(i128),
    /// A floating constant.
    Real(f64),
    /// A string with its terminator, or a list in braces.
    Elements(Vec<i128>),
    /// A name that the text does not define, such as `NULL` or an enum's constant.
    Named(Name),
    /// Anything else, as written.
    Other(String),
}

/// Each called name's lists of arguments, in order.
pub type Calls = FxHashMap<Name, Vec<Vec<Argument>>>;

struct Reader<'a> {
    tokens: &'a [Token],
    /// Where the value of each variable and macro starts, as of the token in hand.
    values: FxHashMap<&'a str, usize>,
    spent: Cell<usize>,
}

/// Those in `text`, whose names may also be defined in the `context` before it.
pub fn calls(context: &str, text: &str) -> Calls {
    let mut tokens = written_tokens(context);
    let first = tokens.len();
    tokens.extend(written_tokens(text));
    let (mut reader, mut calls) =
        (Reader { tokens: &tokens, values: FxHashMap::default(), spent: Cell::new(0) }, Calls::default());
    for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Identifier) {
        let end = group_end(&tokens, at + 1);
        if !reader.spend(&tokens[at + 1..end]) {
            break;
        }
        let after = if reader.text(at + 1) == "[" { end } else { at + 1 };
        let is_declared =
            at > 0 && (tokens[at - 1].kind == TokenKind::Identifier || reader.text(at - 1) == "*");
        if at > 0 && reader.text(at - 1) == "define" {
            reader.values.insert(&token.text, at + 1);
        } else if reader.text(after) == "=" && (after == at + 1 || is_declared) {
            reader.values.insert(&token.text, after + 1);
        } else if reader.text(at + 1) == "(" && at >= first {
            let arguments = items(&tokens[at + 1..end]).map(|item| reader.argument(item, 0));
            calls.entry(token.text.clone()).or_default().push(arguments.collect());
        }
    }
    calls
}

impl Reader<'_> {
    fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    /// Says whether there is more to spend.
    fn spend(&self, tokens: &[Token]) -> bool {
        let spent = tokens.iter().fold(self.spent.get(), |sum, token| sum.saturating_add(token.text.len()));
        self.spent.set(spent);
        spent <= BUDGET
    }

    fn argument(&self, tokens: &[Token], depth: u32) -> Argument {
        let written = || Argument::Other(tokens.iter().map(|token| &*token.text).collect());
        self.value(tokens, depth).unwrap_or_else(written)
    }

    fn value(&self, tokens: &[Token], depth: u32) -> Option<Argument> {
        let (first, rest) = tokens.split_first().filter(|_| depth < DEEPEST && self.spend(tokens))?;
        let inner = |tokens| self.value(tokens, depth + 1);
        let integer = |tokens| if let Argument::Integer(value) = inner(tokens)? { Some(value) } else { None };
        let elements = |tokens| if let Argument::Elements(all) = inner(tokens)? { Some(all) } else { None };
        if let [left @ .., operator, _] = tokens
            && !left.is_empty()
            && matches!(&*operator.text, "+" | "-")
            && let Some((left, right)) = integer(left).zip(integer(&tokens[tokens.len() - 1..]))
        {
            let right = if &*operator.text == "-" { right.checked_neg()? } else { right };
            return left.checked_add(right).map(Argument::Integer);
        }
        let group = group_end(tokens, 0);
        Some(match (&*first.text, first.kind) {
            ("(", _) if group == tokens.len() => inner(tokens.get(1..group - 1)?)?,
            ("(", _) => inner(&tokens[group..])?,
            ("{", _) if group == tokens.len() => {
                Argument::Elements(items(tokens).map(integer).collect::<Option<_>>()?)
            }
            ("-", _) => match inner(rest)? {
                Argument::Real(value) => Argument::Real(-value),
                _ => Argument::Integer(integer(rest)?.checked_neg()?),
            },
            ("sizeof", _) => Argument::Integer(elements(rest)?.len() as i128),
            ("strlen", _) => Argument::Integer(elements(rest)?.iter().position(|byte| *byte == 0)? as i128),
            (_, TokenKind::String) => {
                let units = tokens.iter().map(|token| {
                    literal::string(&token.text, Encoding::Plain)
                        .ok()
                        .filter(|_| token.kind == TokenKind::String)
                });
                let units = units.collect::<Option<Vec<_>>>()?.concat();
                Argument::Elements(units.into_iter().map(i128::from).chain([0]).collect())
            }
            _ if !rest.is_empty() => return None,
            (text, TokenKind::Character) => {
                Argument::Integer(literal::character(text, true).ok()?.value.into())
            }
            (text, TokenKind::Number) if literal::is_floating(text) => Argument::Real(
                literal::float(text)
                    .ok()?
                    .value(if text.ends_with(['f', 'F']) { 32 } else { 64 })
                    .ok()?
                    .to_f64(),
            ),
            (text, TokenKind::Number) => {
                Argument::Integer(literal::integer(text).ok()?.value.try_into().ok()?)
            }
            (name, TokenKind::Identifier) => match self.values.get(name) {
                Some(start) => inner(self.initializer(*start))?,
                None => Argument::Named(name.into()),
            },
            _ => return None,
        })
    }

    /// A macro's body is taken to be one literal or one group.
    fn initializer(&self, start: usize) -> &[Token] {
        let (is_macro, mut end) = (self.text(start - 1) != "=", start);
        while end < self.tokens.len() && !matches!(self.text(end), ";" | "," | ")" | "}") {
            let is_string = self.tokens[end].kind == TokenKind::String;
            if is_macro && end > start && !is_string && self.text(end - 1) != "-" {
                break;
            }
            end = group_end(self.tokens, end).max(end + 1);
        }
        &self.tokens[start..end]
    }
}

/// What commas part in a group, which has its brackets.
fn items(group: &[Token]) -> impl Iterator<Item = &[Token]> {
    let mut depth = 0;
    let inside = group.get(1..group.len().saturating_sub(1)).unwrap_or_default();
    let parts = inside.split(move |token| {
        depth += i32::from(matches!(&*token.text, "(" | "[" | "{"))
            - i32::from(matches!(&*token.text, ")" | "]" | "}"));
        depth == 0 && &*token.text == ","
    });
    parts.filter(|part| !part.is_empty())
}

//! Macro definitions: how `#define` is read, and the table that holds them.

use std::ops::Range;
use std::sync::Arc;

use pathlens_ir::Problem;
use rustc_hash::FxHashMap;

use super::builtin::Builtin;
use super::lexeme::{Kind, Lexeme};
use super::symbol::Symbol;
use crate::limits;
use crate::problem::error;

#[derive(PartialEq)]
pub(super) enum Macro {
    Object(Vec<Piece>),
    Function(Parameters, Vec<Piece>),
    Builtin(Builtin),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Parameters {
    /// With the variadic one, which is last.
    pub count: usize,
    pub is_variadic: bool,
}

/// One operand in a macro's body.
#[derive(PartialEq)]
pub(super) struct Piece {
    pub operand: Operand,
    pub follows_space: bool,
    /// Whether `#` comes before it.
    pub is_stringified: bool,
    /// Whether `##` comes before it.
    pub is_pasted: bool,
}

#[derive(PartialEq)]
pub(super) enum Operand {
    Token(Kind, Symbol),
    Parameter(usize),
    /// The contents of `__VA_OPT__`.
    Optional(Vec<Piece>),
}

#[derive(Clone, Default)]
pub(super) struct Macros {
    /// Indexed by symbol.
    slots: Vec<Slot>,
    /// What `#pragma push_macro` saved.
    saved: FxHashMap<Symbol, Vec<Option<Arc<Macro>>>>,
    history: Vec<Change>,
}

#[derive(Clone)]
struct Change {
    name: Symbol,
    before: Option<Arc<Macro>>,
    after: Option<Arc<Macro>>,
}

#[derive(Clone, Default)]
struct Slot {
    definition: Option<Arc<Macro>>,
    is_expanding: bool,
}

impl Macros {
    pub(super) fn get(&self, name: Symbol) -> Option<&Arc<Macro>> {
        self.slots.get(name.index())?.definition.as_ref()
    }

    pub(super) fn set(&mut self, name: Symbol, definition: Option<Arc<Macro>>) {
        let before = std::mem::replace(&mut self.slot(name).definition, definition.clone());
        self.history.push(Change { name, before, after: definition });
    }

    pub(super) fn history_length(&self) -> usize {
        self.history.len()
    }

    pub(super) fn forget_history(&mut self) {
        self.history = vec![];
    }

    /// The table as it was when its history had this length, with no history of its own.
    pub(super) fn as_of(&self, length: usize) -> Self {
        let mut earlier = Self { slots: self.slots.clone(), ..Self::default() };
        for Change { name, before, .. } in self.history[length..].iter().rev() {
            earlier.slot(*name).definition = before.clone();
        }
        earlier
    }

    /// Whether this part of its history is the other's whole.
    pub(super) fn has_in_history(&self, part: Range<usize>, other: &Self) -> bool {
        let [own, others] =
            [&self.history[part], &other.history[..]].map(|all| all.iter().map(|it| (it.name, &it.after)));
        own.eq(others)
    }

    pub(super) fn is_expanding(&self, name: Symbol) -> bool {
        self.slots.get(name.index()).is_some_and(|slot| slot.is_expanding)
    }

    pub(super) fn set_expanding(&mut self, name: Symbol, is_expanding: bool) {
        self.slot(name).is_expanding = is_expanding;
    }

    pub(super) fn save(&mut self, name: Symbol) {
        let definition = self.get(name).cloned();
        self.saved.entry(name).or_default().push(definition);
    }

    pub(super) fn restore(&mut self, name: Symbol) {
        if let Some(definition) = self.saved.get_mut(&name).and_then(Vec::pop) {
            self.set(name, definition);
        }
    }

    fn slot(&mut self, name: Symbol) -> &mut Slot {
        if self.slots.len() <= name.index() {
            self.slots.resize(name.index() + 1, Slot::default());
        }
        &mut self.slots[name.index()]
    }
}

impl Macro {
    /// Reads what follows the name in a `#define`.
    pub(super) fn parse(line: &[Lexeme]) -> Result<Self, Problem> {
        match line {
            [open, rest @ ..] if open.is(Symbol::OPEN) && !open.follows_space => {
                let close = rest.iter().position(|lexeme| lexeme.is(Symbol::CLOSE));
                let close =
                    close.ok_or_else(|| error(open.span, "missing `)` after the macro's parameters"))?;
                let (names, is_variadic) = parameter_names(*open, &rest[..close])?;
                let body = Body { names: &names, is_function: true, allows_optional: is_variadic };
                let parameters = Parameters { count: names.len(), is_variadic };
                Ok(Self::Function(parameters, body.parse(&rest[close + 1..])?))
            }
            _ => {
                Ok(Self::Object(Body { names: &[], is_function: false, allows_optional: false }.parse(line)?))
            }
        }
    }
}

fn parameter_names(open: Lexeme, list: &[Lexeme]) -> Result<(Vec<Symbol>, bool), Problem> {
    let (mut names, mut is_variadic) = (Vec::new(), false);
    for parameter in list.split(|lexeme| lexeme.is(Symbol::COMMA)).filter(|_| !list.is_empty()) {
        let span = parameter.first().unwrap_or(&open).span;
        if is_variadic {
            return Err(error(span, "`...` must be the macro's last parameter"));
        }
        is_variadic = parameter.last().is_some_and(|last| last.is(Symbol::ELLIPSIS));
        let name = match parameter[..parameter.len() - usize::from(is_variadic)] {
            [] if is_variadic => Symbol::VA_ARGS,
            [name] if name.kind == Kind::Identifier => name.symbol,
            _ => return Err(error(span, "expected the name of a macro parameter")),
        };
        if names.len() == limits::PARAMETERS {
            return Err(error(
                span,
                format!("this macro has more than the limit of {} parameters", names.len()),
            ));
        }
        if names.contains(&name) {
            return Err(error(span, "two of the macro's parameters have this name"));
        }
        names.push(name);
    }
    Ok((names, is_variadic))
}

#[derive(Clone, Copy)]
struct Body<'a> {
    names: &'a [Symbol],
    is_function: bool,
    allows_optional: bool,
}

impl Body<'_> {
    fn parse(self, mut rest: &[Lexeme]) -> Result<Vec<Piece>, Problem> {
        let mut pieces = Vec::with_capacity(rest.len());
        while let [start, ..] = rest {
            let pastes = rest.iter().take_while(|lexeme| lexeme.is(Symbol::PASTE)).count();
            if pastes > 0 && (pieces.is_empty() || pastes == rest.len()) {
                return Err(error(start.span, "`##` needs a token on each side"));
            }
            let first = rest[pastes];
            let is_stringified = self.is_function && first.is(Symbol::HASH);
            rest = &rest[pastes + usize::from(is_stringified)..];
            let operand = self.operand(&mut rest)?;
            let operand =
                operand.filter(|operand| !(is_stringified && matches!(operand, Operand::Token(..))));
            let operand =
                operand.ok_or_else(|| error(first.span, "`#` must come before a macro parameter"))?;
            let follows_space = first.follows_space && !pieces.is_empty();
            pieces.push(Piece { operand, follows_space, is_stringified, is_pasted: pastes > 0 });
        }
        Ok(pieces)
    }

    fn operand(self, rest: &mut &[Lexeme]) -> Result<Option<Operand>, Problem> {
        let Some(first) = rest.split_off_first() else { return Ok(None) };
        if first.is(Symbol::VA_OPT) && self.allows_optional {
            let close = closing_parenthesis(rest)
                .ok_or_else(|| error(first.span, "`__VA_OPT__` needs its tokens in parentheses"))?;
            let pieces = Self { allows_optional: false, ..self }.parse(&rest[1..close])?;
            *rest = &rest[close + 1..];
            return Ok(Some(Operand::Optional(pieces)));
        }
        let index = self.names.iter().position(|name| *name == first.symbol);
        Ok(Some(index.map_or(Operand::Token(first.kind, first.symbol), Operand::Parameter)))
    }
}

/// The index of the `)` that matches a leading `(`.
fn closing_parenthesis(lexemes: &[Lexeme]) -> Option<usize> {
    lexemes.first().filter(|first| first.is(Symbol::OPEN))?;
    let mut depth = 0;
    lexemes.iter().position(|lexeme| {
        depth += i32::from(lexeme.is(Symbol::OPEN)) - i32::from(lexeme.is(Symbol::CLOSE));
        depth == 0
    })
}

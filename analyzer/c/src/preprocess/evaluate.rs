//! The value of the expression in an `#if`.

use pathlens_ir::{Problem, Span};

use super::directive::Directive;
use super::lexeme::{Kind, Lexeme};
use super::run::Run;
use super::symbol::{Symbol, Symbols};
use crate::limits;
use crate::literal::{self, Encoding};
use crate::problem::error;

impl Run<'_> {
    pub(super) fn evaluate(&mut self, directive: &Directive) -> Result<bool, Problem> {
        let span = directive.span();
        let lexemes = self.within(&directive.operands, span, Self::expand_condition)?;
        let mut parser = Parser {
            rest: &lexemes,
            symbols: &self.state.symbols,
            char_is_signed: self.search.toolchain.target.char_is_signed,
            span,
            depth: 0,
        };
        let value = parser.expression(0, true)?;
        if parser.rest.is_empty() { Ok(value.is_true()) } else { Err(parser.expected("an operator")) }
    }

    fn expand_condition(&mut self) -> Result<Vec<Lexeme>, Problem> {
        let mut lexemes = Vec::with_capacity(16);
        loop {
            match self.next_expanded() {
                end if end.kind == Kind::End => return Ok(lexemes),
                defined if defined.is(Symbol::DEFINED) => lexemes.push(self.defined(defined.span)?),
                lexeme => lexemes.push(lexeme),
            }
        }
    }

    fn defined(&mut self, span: Span) -> Result<Lexeme, Problem> {
        let first = self.next_unexpanded();
        let has_parentheses = first.is(Symbol::OPEN);
        let name = if has_parentheses { self.next_unexpanded() } else { first };
        if name.kind != Kind::Identifier {
            return Err(error(span, "expected the name of a macro after `defined`"));
        }
        if has_parentheses && !self.next_unexpanded().is(Symbol::CLOSE) {
            return Err(error(span, "missing `)` after `defined`"));
        }
        let digit = if self.is_defined(name.symbol) { b'1' } else { b'0' };
        Ok(Lexeme::new(Kind::Number, Symbol::ascii(digit), span))
    }
}

/// An `intmax_t` or a `uintmax_t`.
#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn truth(holds: bool) -> Self {
        Self { bits: holds.into(), is_unsigned: false }
    }

    fn is_true(self) -> bool {
        self.bits != 0
    }

    fn as_number(self, is_unsigned: bool) -> i128 {
        if is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

struct Parser<'a> {
    rest: &'a [Lexeme],
    symbols: &'a Symbols,
    char_is_signed: bool,
    /// The whole directive.
    span: Span,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Reads operators that bind tighter than `floor`. An operand that is not live may divide by zero.
    fn expression(&mut self, floor: u8, is_live: bool) -> Result<Value, Problem> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            let message = format!("this condition nests deeper than the limit of {}", limits::NESTING);
            return Err(error(self.span, message));
        }
        let mut left = self.unary(is_live)?;
        while precedence(self.peek()) > floor {
            let (operator, span) = (self.peek(), self.rest[0].span);
            self.rest = &self.rest[1..];
            if operator == "?" {
                left = self.choice(left.is_true(), is_live)?;
                continue;
            }
            let is_settled = matches!((operator, left.is_true()), ("&&", false) | ("||", true));
            let right = self.expression(precedence(operator), is_live && !is_settled)?;
            if is_live && matches!(operator, "/" | "%") && !right.is_true() {
                return Err(error(span, "division by zero in `#if`"));
            }
            left = apply(operator, left, right);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn choice(&mut self, holds: bool, is_live: bool) -> Result<Value, Problem> {
        let then = self.expression(0, is_live && holds)?;
        self.expect(":")?;
        let otherwise = self.expression(precedence(","), is_live && !holds)?;
        let bits = if holds { then.bits } else { otherwise.bits };
        Ok(Value { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned })
    }

    fn unary(&mut self, is_live: bool) -> Result<Value, Problem> {
        let operator = self.peek();
        if !matches!(operator, "(" | "+" | "-" | "~" | "!") {
            return self.constant();
        }
        self.rest = &self.rest[1..];
        let value = self.expression(if operator == "(" { 0 } else { u8::MAX }, is_live)?;
        Ok(match operator {
            "(" => self.expect(")").map(|()| value)?,
            "-" => Value { bits: value.bits.wrapping_neg(), ..value },
            "~" => Value { bits: !value.bits, ..value },
            "!" => Value::truth(!value.is_true()),
            _ => value,
        })
    }

    fn constant(&mut self) -> Result<Value, Problem> {
        let text = self.peek();
        let value = match self.rest.first().map(|first| first.kind) {
            Some(Kind::Identifier) if self.rest.get(1).is_some_and(|next| next.is(Symbol::OPEN)) => {
                return Err(error(
                    self.rest[0].span,
                    format!("`{text}` is not defined as a function-like macro"),
                ));
            }
            Some(Kind::Identifier) => Ok(Value::truth(false)),
            Some(Kind::Number) if !literal::is_floating(text) => literal::integer(text).map(|integer| {
                let bits = integer.value as u64;
                Value { bits, is_unsigned: integer.is_unsigned || (bits as i64) < 0 }
            }),
            Some(Kind::Character) => literal::character(text, self.char_is_signed).map(|character| Value {
                bits: character.value as u64,
                is_unsigned: matches!(character.encoding, Encoding::Utf16 | Encoding::Utf32),
            }),
            _ => return Err(self.expected("an integer")),
        };
        let span = self.rest[0].span;
        self.rest = &self.rest[1..];
        value.map_err(|cause| error(span, cause.to_string()))
    }

    fn peek(&self) -> &'a str {
        self.rest.first().map_or("", |first| self.symbols.text(first.symbol))
    }

    fn expect(&mut self, text: &str) -> Result<(), Problem> {
        if self.peek() != text {
            return Err(self.expected(&format!("`{text}`")));
        }
        self.rest = &self.rest[1..];
        Ok(())
    }

    fn expected(&self, what: &str) -> Problem {
        match self.rest.first() {
            Some(found) => error(found.span, format!("expected {what} in `#if`, found `{}`", self.peek())),
            None => error(self.span, format!("expected {what} at the end of `#if`")),
        }
    }
}

/// Zero for what is no binary operator.
fn precedence(operator: &str) -> u8 {
    match operator {
        "," => 1,
        "?" => 2,
        "||" => 3,
        "&&" => 4,
        "|" => 5,
        "^" => 6,
        "&" => 7,
        "==" | "!=" => 8,
        "<" | ">" | "<=" | ">=" => 9,
        "<<" | ">>" => 10,
        "+" | "-" => 11,
        "*" | "/" | "%" => 12,
        _ => 0,
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Value {
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let (a, b) = (left.as_number(is_unsigned), right.as_number(is_unsigned));
    let number = |value: i128| Value { bits: value as u64, is_unsigned };
    match operator {
        "||" => Value::truth(a != 0 || b != 0),
        "&&" => Value::truth(a != 0 && b != 0),
        "==" => Value::truth(a == b),
        "!=" => Value::truth(a != b),
        "<" => Value::truth(a < b),
        ">" => Value::truth(a > b),
        "<=" => Value::truth(a <= b),
        ">=" => Value::truth(a >= b),
        "|" => number(a | b),
        "^" => number(a ^ b),
        "&" => number(a & b),
        "+" => number(a + b),
        "-" => number(a - b),
        "*" => number(a.wrapping_mul(b)),
        "/" => number(a.checked_div(b).unwrap_or(0)),
        "%" => number(a.checked_rem(b).unwrap_or(0)),
        "<<" => shift_left(left, right.as_number(right.is_unsigned)),
        ">>" => shift_left(left, -right.as_number(right.is_unsigned)),
        _comma => right,
    }
}

/// A negative count shifts right.
fn shift_left(value: Value, count: i128) -> Value {
    let (number, distance) = (value.as_number(value.is_unsigned), count.abs().min(64));
    Value { bits: if count < 0 { number >> distance } else { number << distance } as u64, ..value }
}

//! Builds terms from C-like text, as naively as an executor does. Tokens are separated by spaces.

use pathlens_solver::BinaryOp::*;
use pathlens_solver::{Constraints, Model, Notation, Printer, Term, Terms, Var};

const LEVELS: [&[&str]; 8] = [
    &["||"],
    &["&&"],
    &["|"],
    &["&"],
    &["==", "!=", "<", "<=", ">", ">=", "<u"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// `c` and `d` are `char`, `s` and `t` are `short`, `i` and `flags` are `unsigned char`, and the rest `int`.
#[derive(Default)]
pub(crate) struct Fixture {
    pub(crate) terms: Terms,
    pub(crate) printer: Printer,
}

impl Fixture {
    pub(crate) fn var(&mut self, name: &str) -> Var {
        let (bits, notation) = match name {
            "c" | "d" => (8, Notation::Char { signed: true }),
            "s" | "t" => (16, Notation::Signed),
            "i" | "flags" => (8, Notation::Unsigned),
            _ => (32, Notation::Signed),
        };
        let var = self.terms.variable(name, bits, notation != Notation::Unsigned, 0);
        self.printer.declare(var, name, notation);
        var
    }

    pub(crate) fn number(&mut self, text: &str) -> Term {
        let spaced = text.replace('(', "( ").replace(')', " )");
        self.parse(&mut spaced.split_whitespace().rev().collect(), 0)
    }

    pub(crate) fn condition(&mut self, text: &str) -> Term {
        let number = self.number(text);
        self.truth(number)
    }

    pub(crate) fn constraints(&mut self, text: &str) -> Constraints {
        let (mut constraints, holds) = (Constraints::default(), self.condition(text));
        constraints.push(&mut self.terms, holds);
        constraints
    }

    pub(crate) fn model(&mut self, values: &[(&str, i128)]) -> Model {
        let mut model = Model::default();
        values.iter().for_each(|&(name, value)| model.set(self.var(name), value as u128));
        model
    }

    fn truth(&mut self, number: Term) -> Term {
        let zero = self.terms.constant(32, 0);
        let is_zero = self.terms.eq(number, zero);
        self.terms.not(is_zero)
    }

    fn parse(&mut self, tokens: &mut Vec<&str>, level: usize) -> Term {
        let Some(symbols) = LEVELS.get(level) else { return self.primary(tokens) };
        let mut left = self.parse(tokens, level + 1);
        while let Some(symbol) = tokens.pop_if(|token| symbols.contains(token)) {
            let right = self.parse(tokens, level + 1);
            let result = self.apply(symbol, left, right);
            left = self.terms.resize(result, 32, false);
        }
        left
    }

    fn primary(&mut self, tokens: &mut Vec<&str>) -> Term {
        let token = tokens.pop().unwrap();
        if token == "(" {
            let inner = self.parse(tokens, 0);
            assert_eq!(tokens.pop(), Some(")"));
            return inner;
        }
        if let Ok(value) = token.parse::<i128>() {
            return self.terms.constant(32, value as u128);
        }
        let var = self.var(token);
        self.terms.resize(self.terms.term_of(var), 32, !matches!(token, "i" | "flags"))
    }

    fn apply(&mut self, symbol: &str, a: Term, b: Term) -> Term {
        let (op, a, b) = match symbol {
            "||" => (Or, self.truth(a), self.truth(b)),
            "&&" => (And, self.truth(a), self.truth(b)),
            "!=" => (Xor, self.terms.eq(a, b), self.terms.truth(true)),
            ">" => (SLt, b, a),
            ">=" => (SLe, b, a),
            _ => {
                let symbols = ["|", "&", "==", "<", "<=", "<u", "<<", ">>", "+", "-", "*", "/", "%"];
                let ops = [Or, And, Eq, SLt, SLe, ULt, Shl, AShr, Add, Sub, Mul, SDiv, SRem];
                (ops[symbols.iter().position(|&known| known == symbol).unwrap()], a, b)
            }
        };
        self.terms.binary(op, a, b)
    }
}

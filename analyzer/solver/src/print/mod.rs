//! Terms as C, in the user's own names.
//!
//! The text means what the term means, given a 32-bit `int`, and wherever C defines the result: a path
//! has left out the inputs that overflow, divide by zero or shift too far.

mod condition;
mod conjunction;
mod excerpt;
mod expr;
mod float;
mod value;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Term, Terms, Var};
pub use excerpt::{Excerpt, Reading};
use expr::Expr;
use serde::{Deserialize, Serialize};

/// The C type of a variable, and how the constants that it is compared with are written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Notation {
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// A `char`, whose constants are written as `'a'`.
    Char {
        /// Whether the target's `char` is signed.
        signed: bool,
    },
    /// A `float`, a `double` or a `long double`, by its width.
    Float,
    /// An enumeration, whose constants are written by name.
    Enum {
        /// Whether the type that holds it is signed.
        signed: bool,
        /// Each constant, with its value.
        names: Vec<(Arc<str>, i128)>,
    },
    /// The name is itself a condition, such as `p == NULL`, which holds when the variable is not 0.
    Truth,
}

/// Prints the terms of one [`Terms`], and remembers what it printed.
#[derive(Default)]
pub struct Printer {
    declared: FxHashMap<Var, (String, Notation)>,
    values: FxHashMap<Term, Expr>,
    conditions: FxHashMap<(Term, bool), Expr>,
    conjuncts: FxHashMap<conjunction::Part, Expr>,
}

impl Printer {
    /// Says how `var` is shown. Otherwise it is an integer under its own name.
    pub fn declare(&mut self, var: Var, shown: &str, notation: Notation) {
        if self.declared.get(&var).is_none_or(|known| known.0 != shown || known.1 != notation) {
            self.declared.insert(var, (shown.to_owned(), notation));
            self.values.clear();
            self.conditions.clear();
            self.conjuncts.clear();
        }
    }

    /// `t` as an expression whose low bits are those of `t`. A part that is too long is `…`.
    pub fn expression(&mut self, terms: &Terms, t: Term) -> String {
        self.value(terms, t).text.to_string()
    }
}

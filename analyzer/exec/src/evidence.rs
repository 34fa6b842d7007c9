//! What speaks for a fault, and the severity that follows from it.

use serde::{Deserialize, Serialize};

/// How much a fault matters, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Severity {
    /// It takes an input that no caller is known to give.
    Hint,
    /// The code shows that such an input is to be expected.
    Warning,
    /// Every input that gets there faults, or the function misuses what it made itself.
    Error,
}

/// Why a fault's input is to be expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ground {
    /// Every input that gets there faults.
    Inevitable,
    /// The function misuses what it made itself.
    Misuse,
    /// The code notices that an allocation failed, and uses it all the same.
    FailedAllocation,
    /// Bytes from outside the program cause it.
    Received,
    /// The bytes of a string or a buffer do.
    Bytes,
    /// The code checks the value that faults, but not tightly enough.
    LooseCheck,
    /// An access lies past a size that the user has given, whatever the other arguments are.
    NotedSize,
    /// A library call overruns the function's own array.
    Overrun,
    /// An assertion that is no precondition fails.
    Claim,
}

/// What a search takes for granted in order to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guess {
    /// That a parameter is a pointer's length.
    Length,
    /// That two pointers lead to separate objects, or that they are one.
    Overlap,
    /// That a struct or a global can be in some state.
    State,
    /// That a function outside can give some answer, or that it returns at all.
    Answer,
    /// That a function whose callers are all known can be given some argument.
    Argument,
    /// That parameters which are only handed on to a callee can have any values together.
    Combination,
}

/// Some guesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Guesses(u8);

/// The record that a fault is graded by.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Evidence {
    pub ground: Option<Ground>,
    /// Those without which the ground would not hold.
    pub guesses: Guesses,
}

impl Guesses {
    pub(crate) fn with(self, guess: Guess, is_used: bool) -> Self {
        Self(self.0 | u8::from(is_used) << guess as u8)
    }

    pub(crate) fn and(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Evidence {
    pub(crate) fn new(ground: Ground, guesses: Guesses) -> Self {
        Self { ground: Some(ground), guesses }
    }

    pub(crate) fn with(self, guess: Guess, is_used: bool) -> Self {
        Self { guesses: self.guesses.with(guess, is_used), ..self }
    }

    pub(crate) fn severity(self) -> Severity {
        match self.ground.filter(|_| self.guesses.is_empty()) {
            None => Severity::Hint,
            Some(Ground::Inevitable | Ground::Misuse) => Severity::Error,
            Some(_) => Severity::Warning,
        }
    }
}

//! Turns a verdict into a job for the native judge. `native/judge.c` has the format.

use serde_json::Value;

use super::program::{RENAMES, replace_words};
use crate::support::text;

const CALLEES: [&str; 8] = ["ask", "tick", "fill", "touch", "look", "fetch", "emit", "each"];
/// What a call can reach has a bit for each of these, then one for other memory, and one for its argument.
const GLOBALS: [&str; 3] = ["mode", "level", "hits"];
const EVERYTHING: u8 = 0b11111;
const ITS_ARGUMENT: u8 = 0b10000;
/// A pointer may lead to `mode`.
const BEHIND_POINTERS: u8 = 0b1001;

/// The worlds in which a verdict says that the versions are alike.
pub(super) struct Worlds {
    has_overlap: bool,
    /// Whether it counts that the new version uses a null pointer.
    has_nulls: bool,
    /// Whether it counts that the new version goes past the end of an input.
    has_overruns: bool,
    has_any_sizes: bool,
    has_any_state: bool,
    /// On lengths and iterations, or 0.
    bound: u32,
    may_read: [u8; CALLEES.len()],
    may_change: [u8; CALLEES.len()],
}

impl Worlds {
    pub(super) const ALL: Self = Self {
        has_overlap: true,
        has_nulls: true,
        has_overruns: true,
        has_any_sizes: true,
        has_any_state: true,
        bound: 0,
        may_read: [EVERYTHING; CALLEES.len()],
        may_change: [EVERYTHING; CALLEES.len()],
    };
    /// Separate objects of the stated sizes, and calls that keep to what their arguments point to.
    const TAME: Self = Self {
        has_overlap: false,
        has_nulls: false,
        has_any_sizes: false,
        may_read: [ITS_ARGUMENT; CALLEES.len()],
        may_change: [ITS_ARGUMENT; CALLEES.len()],
        ..Self::ALL
    };

    /// Each clause rules out the worlds of its own kind, and one that is not understood leaves the tame ones.
    pub(super) fn unless(conditions: &[Value]) -> Self {
        let mut worlds = Self::ALL;
        for clause in conditions.iter().map(|clause| first_names(text(clause))) {
            let quoted: Vec<_> = clause.split('`').skip(1).step_by(2).collect();
            let callee = CALLEES.iter().position(|name| clause.starts_with(&format!("`{name}()`")));
            if let Some(callee) = callee.filter(|_| clause.contains(" reads what argument ")) {
                worlds.may_read[callee] &= !(ITS_ARGUMENT | BEHIND_POINTERS);
            } else if let (Some(callee), [_, things @ ..]) = (callee, &quoted[..]) {
                let bit = |it: &&str| {
                    GLOBALS.iter().position(|name| name == it).map_or(BEHIND_POINTERS, |at| 1 << at)
                };
                let spared =
                    things.iter().map(bit).reduce(|a, b| a | b).unwrap_or(EVERYTHING & !ITS_ARGUMENT);
                worlds.may_change[callee] &= !spared;
                // With an overlap, the call's own argument could be the memory that the clause names.
                worlds.has_overlap &= spared & BEHIND_POINTERS != BEHIND_POINTERS;
                if !clause.contains("()` changes ") {
                    worlds.may_read[callee] &= !spared;
                }
            } else if clause.contains(" points into ") {
                worlds.has_overlap = false;
            } else if clause.ends_with(" is null") {
                worlds.has_nulls = false;
            } else if clause.contains(" has fewer than ") {
                worlds.has_overruns = false;
            } else {
                return Self {
                    has_any_state: !quoted.iter().any(|name| GLOBALS.contains(name)),
                    ..Self::TAME
                };
            }
        }
        worlds
    }

    /// The smallest number in the reason's first clause bounds every size.
    pub(super) fn within(reason: &str, has_length: bool) -> Self {
        let reason = reason.split(';').next().unwrap_or_default();
        let numbers =
            reason.split(|letter: char| !letter.is_ascii_digit()).filter_map(|word| word.parse().ok());
        Self {
            bound: numbers.filter(|number| *number > 0).min().unwrap_or(0),
            has_overruns: has_length,
            ..Self::TAME
        }
    }

    pub(super) fn job(&self, old: usize, seed: u64) -> String {
        let flags =
            [self.has_overlap, self.has_nulls, self.has_overruns, self.has_any_sizes, self.has_any_state];
        let flags = flags.map(|flag| u8::from(flag).to_string()).join(" ");
        let reach: String =
            self.may_read.iter().zip(self.may_change).map(|(a, b)| format!(" {a} {b}")).collect();
        format!("search {old} {} {seed} {flags} {}{reach}\n", old + 1, self.bound)
    }
}

pub(super) fn replay_job(old: usize, behavior: &Value) -> String {
    let when = ["at start-up", "on the second call"].iter().position(|it| behavior["when"] == *it);
    let inputs: Vec<_> = (behavior["inputs"].as_object().into_iter().flatten())
        .map(|(name, value)| format!(" {} {}", place(name), input_value(text(value))))
        .collect();
    format!(
        "replay {old} {} {} {}{}\n",
        old + 1,
        when.map_or(0, |index| index + 1),
        inputs.len(),
        inputs.concat()
    )
}

/// The text as the first version would have it.
pub(super) fn first_names(text: &str) -> String {
    replace_words(text, |word| {
        RENAMES.iter().find(|(_, new)| *new == word).map_or(word, |(old, _)| old).into()
    })
}

/// With indexes in place of `*` and `->`.
fn place(name: &str) -> String {
    let name = first_names(name).replace("->", "[0].").replace(' ', "");
    name.strip_prefix('*').map_or(name.clone(), |pointer| format!("{pointer}[0]"))
}

fn input_value(value: &str) -> String {
    match value.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(character) => character.bytes().last().unwrap_or_default().to_string(),
        None => place(value.trim_start_matches("(char *)")),
    }
}

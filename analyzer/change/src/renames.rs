//! Carries names, and the seeds that hold them, from one version to the other.

use std::borrow::Cow;

use pathlens_explore::{Datum, Seed};
use pathlens_ir::Name;
use rustc_hash::FxHashMap;

/// What the names of one version are in the other. A name that is not listed stays.
#[derive(Clone, Debug, Default)]
pub struct Renames {
    /// Functions and data, by key.
    pub(crate) symbols: FxHashMap<Name, Name>,
    /// What an expression can start from: parameters, and symbols as the source spells them.
    pub(crate) roots: FxHashMap<Name, Name>,
    pub(crate) members: FxHashMap<Name, Name>,
}

impl Renames {
    /// Whether every name stays.
    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty() && self.roots.is_empty() && self.members.is_empty()
    }

    /// The other version's key for a function or a global.
    pub fn key<'a>(&'a self, key: &'a Name) -> &'a Name {
        self.symbols.get(key).unwrap_or(key)
    }

    /// Renames the variables and members in an expression such as `p->next[n]`.
    pub fn expression<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_empty() {
            return Cow::Borrowed(text);
        }
        // A colon is part of a static local's name.
        let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | ':');
        let (mut renamed, mut rest) = (String::new(), text);
        while let Some(start) = rest.find(is_in_word) {
            let (before, from_word) = rest.split_at(start);
            let (word, after) =
                from_word.split_at(from_word.find(|c| !is_in_word(c)).unwrap_or(from_word.len()));
            renamed.extend([before, self.word(word, before.ends_with('.') || before.ends_with("->"))]);
            rest = after;
        }
        Cow::Owned(renamed + rest)
    }

    /// The same input in the other version's names.
    pub fn seed(&self, seed: &Seed) -> Seed {
        if self.is_empty() {
            return seed.clone();
        }
        Seed(seed.0.iter().map(|(name, value)| (self.expression(name).into(), self.datum(value))).collect())
    }

    /// The same value in the other version's names.
    pub fn datum(&self, datum: &Datum) -> Datum {
        match datum {
            Datum::Pointer { object, offset } => {
                Datum::Pointer { object: self.expression(object).into(), offset: *offset }
            }
            Datum::Symbol { key, offset } => Datum::Symbol { key: self.key(key).clone(), offset: *offset },
            other => other.clone(),
        }
    }

    pub(crate) fn word<'a>(&'a self, word: &'a str, is_member: bool) -> &'a str {
        if is_member { &self.members } else { &self.roots }.get(word).map_or(word, |name| name)
    }

    pub(crate) fn reversed(&self) -> Self {
        let flip =
            |names: &FxHashMap<Name, Name>| names.iter().map(|(a, b)| (b.clone(), a.clone())).collect();
        Self { symbols: flip(&self.symbols), roots: flip(&self.roots), members: flip(&self.members) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_and_a_member_of_one_name_are_renamed_apart() {
        let mut renames = Renames::default();
        renames.roots.extend([("n".into(), "p".into()), ("p".into(), "n".into())]);
        renames.members.insert("len".into(), "size".into());
        assert_eq!(renames.expression("p->n[n].p == NULL"), "n->n[p].p == NULL");
        assert_eq!(renames.expression("(*np).len + len"), "(*np).size + len");
    }
}

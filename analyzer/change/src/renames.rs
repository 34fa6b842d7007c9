//! What the parameters, globals and members of one version are in the other.

use std::sync::Arc;

use pathlens_ir::Name;
use pathlens_search::{Aside, Member, Naming, Seed};
use rustc_hash::FxHashMap;

use crate::members::RenamedMembers;

/// What is not listed stays.
#[derive(Clone, Debug, Default)]
pub struct Renames {
    /// Functions and data, by key.
    pub(crate) symbols: FxHashMap<Name, Name>,
    /// By position.
    pub(crate) parameters: FxHashMap<usize, usize>,
    /// By their struct's label and their name.
    pub(crate) members: Arc<RenamedMembers>,
    /// Symbols as the source spells them, which is what syntax trees are matched on.
    pub(crate) words: FxHashMap<Name, Name>,
    /// The same for members.
    pub(crate) member_words: FxHashMap<Name, Name>,
}

impl Renames {
    /// The other version's key for a function or a global.
    pub fn key<'a>(&'a self, key: &'a Name) -> &'a Name {
        self.symbols.get(key).unwrap_or(key)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.symbols.is_empty()
            && self.parameters.is_empty()
            && self.words.is_empty()
            && self.member_words.is_empty()
    }

    /// The same input in the other version.
    pub fn seed(&self, seed: &Seed) -> Seed {
        seed.renamed(self)
    }

    pub(crate) fn word<'a>(&'a self, word: &'a str, is_member: bool) -> &'a str {
        if is_member { &self.member_words } else { &self.words }.get(word).map_or(word, |name| name)
    }

    /// From the new names to the old.
    pub fn reversed(&self) -> Self {
        let flip =
            |names: &FxHashMap<Name, Name>| names.iter().map(|(a, b)| (b.clone(), a.clone())).collect();
        let member = |((record, name), to): (&(u64, Name), &Member)| {
            ((to.record.0, to.name.clone()), Member { name: name.clone(), record: Aside(*record) })
        };
        Self {
            symbols: flip(&self.symbols),
            parameters: self.parameters.iter().map(|(from, to)| (*to, *from)).collect(),
            members: Arc::new(self.members.iter().map(member).collect()),
            words: flip(&self.words),
            member_words: flip(&self.member_words),
        }
    }
}

impl Naming for Renames {
    fn is_unchanged(&self) -> bool {
        self.symbols.is_empty() && self.parameters.is_empty() && self.members.is_empty()
    }

    fn parameter(&self, position: usize) -> usize {
        self.parameters.get(&position).copied().unwrap_or(position)
    }

    fn symbol(&self, key: &Name) -> Name {
        self.key(key).clone()
    }

    fn member(&self, member: &Member) -> Member {
        self.members.get(&(member.record.0, member.name.clone())).unwrap_or(member).clone()
    }
}

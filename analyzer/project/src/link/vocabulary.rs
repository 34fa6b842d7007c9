//! What macros could make of a project's words, which a glance at one file's text does not show.

use pathlens_c::Define;
use rustc_hash::FxHashSet;

use super::names::{HAS_INCLUDE, Names, Word};
use crate::build::Flags;

#[derive(Default)]
pub(super) struct Vocabulary {
    words: FxHashSet<Word>,
    macros: FxHashSet<Word>,
    in_flags: FxHashSet<Word>,
    probing_macros: FxHashSet<Word>,
}

impl Vocabulary {
    pub(super) fn add_file(&mut self, names: &Names) {
        self.words.extend(names.used.iter().chain(&names.top_level));
        self.macros.extend(&names.macros);
        self.probing_macros.extend(&names.probing_macros);
    }

    pub(super) fn add_flags(&mut self, flags: &Flags) {
        for Define::Set(text) | Define::Unset(text) in &flags.options.defines {
            let words = text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$'));
            self.in_flags.extend(words.map(Word::of));
        }
    }

    pub(super) fn is_macro(&self, name: &str) -> bool {
        self.macros.contains(&Word::of(name)) || self.is_in_flags(Word::of(name))
    }

    pub(super) fn is_in_flags(&self, word: Word) -> bool {
        self.in_flags.contains(&word)
    }

    /// Whether a file may depend on headers or names that the index does not list for it.
    pub(super) fn hides_something(&self, names: &Names) -> bool {
        let probes =
            |word: &Word| self.probing_macros.contains(word) || HAS_INCLUDE.map(Word::of).contains(word);
        names.is_obscure
            || names
                .computed_includes
                .iter()
                .any(|word| self.macros.contains(word) || self.is_in_flags(*word))
            || names.called_in_conditions.iter().any(probes)
    }

    /// Whether `##` could join it from two or more words and numbers.
    pub(super) fn can_paste(&self, name: &str) -> bool {
        let is_piece = |piece: &str| {
            let is_number = piece.starts_with(|first: char| first.is_ascii_digit());
            piece != name
                && (is_number || self.words.contains(&Word::of(piece)) || self.is_in_flags(Word::of(piece)))
        };
        let mut joints = vec![0];
        for end in 1..=name.len() {
            if joints.iter().any(|start| name.get(*start..end).is_some_and(is_piece)) {
                joints.push(end);
            }
        }
        joints.last() == Some(&name.len())
    }
}

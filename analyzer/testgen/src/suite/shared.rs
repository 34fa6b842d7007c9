//! What the tests of a C file have in common: stubs and definitions.

use std::collections::HashSet;
use std::ops::Range;

use super::Suite;
use super::text::{applied, line_before, with_its_line};
use crate::interpose::{diverted, steered_function};
use crate::marks::{Piece, marked, unescaped, word};
use crate::outside::{Section, exit_support, is_from_library, is_missing};
use crate::tokens::tokens;

type Edits = Vec<(Range<usize>, String)>;

impl Suite<'_> {
    /// Puts what the tests share above the first of them.
    pub(super) fn share(&mut self, mends: bool) {
        let mut wanted = self.framework.freed_names(self.program.main());
        wanted.append(&mut self.definitions);
        wanted.append(&mut self.sections);
        if wanted.iter().any(|section| section.text.contains("pl_exit(")) {
            wanted.insert(0, exit_support());
        }
        let mut seen = HashSet::new();
        wanted.retain(|section| seen.insert(section.defines.clone()));
        let mut edits = [self.missing_preludes(&wanted, mends), self.missing_sections(&wanted)].concat();
        edits.append(&mut self.edits);
        self.edits = edits;
        if mends {
            let mended = self.mended(&wanted);
            self.edits.extend(mended);
        }
    }

    fn piece(&self, name: &str) -> Option<&Piece> {
        self.shared.iter().find(|piece| piece.field("shared") == Some(&word(name)))
    }

    fn missing_sections(&self, wanted: &[Section]) -> Edits {
        let is_absent =
            |it: &&Section| !self.top_level_names.contains(&it.defines) && self.piece(&it.defines).is_none();
        let first =
            self.tests.first().map_or(self.anchors.0, |test| test.piece.bytes.start.min(self.anchors.0));
        let gap = if line_before(&self.text, first).trim().is_empty() { "" } else { "\n" };
        wanted.iter().filter(is_absent).map(|it| (first..first, format!("{gap}{}\n", text(it)))).collect()
    }

    fn missing_preludes(&self, wanted: &[Section], mends: bool) -> Edits {
        // A section that a person has taken over, or that stays as an older version wrote it, has its own ways.
        let is_as_written = |section: &&Section| match self.piece(&section.defines) {
            Some(piece) => !piece.is_edited && (mends || piece.was(&section.text)),
            None => !self.top_level_names.contains(&section.defines),
        };
        let mut seen = HashSet::new();
        let preludes = wanted.iter().filter(is_as_written).flat_map(|section| &section.preludes);
        let missing = preludes.filter(|it| self.piece(&it.defines).is_none() && seen.insert(&it.defines));
        missing.map(|prelude| (self.prelude..self.prelude, text(prelude) + "\n")).collect()
    }

    /// Rewrites the pieces that no longer fit the source, and drops those that could be in its way.
    fn mended(&self, wanted: &[Section]) -> Edits {
        let all = || wanted.iter().flat_map(|section| section.preludes.iter().chain([section]));
        let removal = |piece: &Piece| (with_its_line(&self.text, piece.bytes.clone()), String::new());
        let mut edits = vec![];
        for piece in self.shared.iter().filter(|piece| !piece.is_edited) {
            let name = unescaped(piece.field("shared").unwrap_or_default());
            match (all().find(|section| section.defines == name), steered_function(&name)) {
                (Some(section), _) if piece.was(&section.text) => {}
                (Some(section), _) => edits.push((piece.bytes.clone(), text(section))),
                (None, Some(function)) if self.is_idle(&name, piece) => {
                    let prelude = self.piece(&diverted(function));
                    if prelude.is_none_or(|it| !it.is_edited) {
                        edits.extend(prelude.into_iter().chain([piece]).map(removal));
                    }
                }
                (None, _) if !name.starts_with("pl_") && self.is_in_the_way(&name) => {
                    edits.push(removal(piece))
                }
                _ => {}
            }
        }
        edits
    }

    /// Whether the source now defines it, or no longer declares what it needs.
    fn is_in_the_way(&self, stub: &str) -> bool {
        match self.program.find(stub) {
            Some(at) if self.has_unchecked => !is_missing(self.program, at),
            Some(at) => !is_from_library(self.program, at),
            None => !self.has_unchecked,
        }
    }

    /// Whether the tests change, and none of them then sets the variable that steers a stub.
    fn is_idle(&self, variable: &str, stub: &Piece) -> bool {
        let mut edits = [&self.edits[..], &[(stub.bytes.clone(), String::new())]].concat();
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        !self.edits.is_empty()
            && tokens(&applied(&self.text, &edits)).iter().all(|it| !it.text.contains(variable))
    }
}

fn text(section: &Section) -> String {
    marked(&[("shared", &word(&section.defines))], None, &section.text)
}

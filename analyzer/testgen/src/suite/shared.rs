//! What the tests of a C file have in common: stubs, definitions and the command that builds them.

use std::collections::HashSet;

use super::Suite;
use super::text::{line_before, with_its_line};
use crate::file::{COMMAND, arguments};
use crate::literal;
use crate::marks::{checksum, marked, unescaped, word};
use crate::outside::{Section, exit_support, is_from_library};

impl Suite<'_> {
    /// Puts what the tests share above the first of them.
    pub(super) fn share(&mut self, mends: bool) {
        let mut wanted = std::mem::take(&mut self.definitions);
        wanted.append(&mut self.sections);
        if wanted.iter().any(|section| section.text.contains("pl_exit(")) {
            wanted.insert(0, exit_support());
        }
        let mut seen = HashSet::new();
        wanted.retain(|section| seen.insert(section.defines.clone()));
        let text = |section: &Section| marked(&[("shared", &word(&section.defines))], None, &section.text);
        let piece_of = |section: &Section| {
            self.shared.iter().find(|it| it.field("shared") == Some(&word(&section.defines)))
        };
        // A section that a person has taken over, or that stays as an older version wrote it, has its own ways.
        let is_as_written = |section: &&Section| match piece_of(section) {
            Some(piece) => {
                !piece.is_edited && (mends || piece.field("sum") == Some(&checksum(&section.text)))
            }
            None => !self.top_level_names.contains(&section.defines),
        };
        let preludes = wanted.iter().filter(is_as_written).flat_map(|section| &section.preludes);
        for prelude in preludes.filter(|it| piece_of(it).is_none() && seen.insert(it.defines.clone())) {
            self.edits.push((self.prelude..self.prelude, text(prelude) + "\n"));
        }
        for piece in self.shared.iter().filter(|piece| mends && !piece.is_edited) {
            let name = unescaped(piece.field("shared").unwrap_or_default());
            match wanted.iter().find(|section| section.defines == name) {
                Some(section) if piece.field("sum") == Some(&checksum(&section.text)) => {}
                Some(section) => self.edits.push((piece.bytes.clone(), text(section))),
                // The source now defines it, or no longer declares what it needs.
                None if !name.starts_with("pl_") && self.is_in_the_way(&name) => {
                    self.edits.push((with_its_line(&self.text, piece.bytes.clone()), String::new()));
                }
                None => {}
            }
        }
        let missing = wanted.iter().filter(|section| !self.top_level_names.contains(&section.defines));
        let first =
            self.tests.first().map_or(self.anchors.0, |test| test.piece.bytes.start.min(self.anchors.0));
        let gap = if line_before(&self.text, first).trim().is_empty() { "" } else { "\n" };
        self.edits.splice(0..0, missing.map(|section| (first..first, format!("{gap}{}\n", text(section)))));
    }

    fn is_in_the_way(&self, stub: &str) -> bool {
        self.program.find(stub).is_none_or(|at| !is_from_library(self.program, at))
    }

    /// Adds the files and flags that the source has come to need to the command in the first comment.
    pub(super) fn complete_command(&mut self) {
        let Some(start) = self.text.find(&format!("\n{COMMAND}")).map(|at| at + 1 + COMMAND.len()) else {
            return;
        };
        let line = format!(" {} ", self.text[start..].lines().next().unwrap_or_default());
        let words = arguments(self.program, &self.destination).into_iter().map(|it| literal::shell_word(&it));
        let missing: String =
            words.filter(|word| !line.contains(&format!(" {word} "))).map(|word| word + " ").collect();
        self.edits.extend((!missing.is_empty()).then_some((start..start, missing)));
    }
}

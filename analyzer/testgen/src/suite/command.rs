//! The command in a suite's first comment, which a formatter may have wrapped and a person may have added to.

use std::ops::Range;

use super::Suite;
use crate::file::{arguments, own_argument};
use crate::literal::shell_word;

impl Suite<'_> {
    /// What follows `cc` in it, on one line.
    pub fn stated_arguments(&self) -> String {
        let lines = self.text[self.command_bytes().unwrap_or_default()].lines();
        let words = lines.flat_map(|line| line.trim().trim_start_matches('*').split_whitespace());
        words.collect::<Vec<_>>().join(" ")
    }

    /// Adds the files and flags that the source has come to need.
    pub(super) fn complete_command(&mut self) {
        let Some(bytes) = self.command_bytes() else { return };
        let stated = format!(" {} ", self.stated_arguments());
        let is_stated =
            |word: &str| stated.contains(&format!(" {} ", Vec::from_iter(word.split_whitespace()).join(" ")));
        let words = arguments(self.program, &self.destination).into_iter().map(|it| shell_word(&it));
        let missing: String = words.filter(|word| !is_stated(word)).map(|word| word + " ").collect();
        // After the other flags, since the last `-D` of a name wins.
        let own =
            self.text[bytes.clone()].find(&format!(" {}", shell_word(&own_argument(&self.destination))));
        let at = bytes.start + own.map_or(0, |at| at + 1);
        self.edits.extend((!missing.is_empty()).then_some((at..at, missing)));
    }

    fn command_bytes(&self) -> Option<Range<usize>> {
        let starts_line = |at: &usize| super::text::line_before(&self.text, *at).trim() == "*";
        let mut starts = self.text[..self.prelude].match_indices("cc ").map(|(at, _)| at);
        let start = starts.find(starts_line)? + "cc ".len();
        let end = ["&&", "*/"].iter().filter_map(|end| self.text[start..].find(end)).min()?;
        Some(start..start + end)
    }
}

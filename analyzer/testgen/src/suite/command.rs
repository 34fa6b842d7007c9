//! The command in a suite's first comment, which a formatter may have wrapped and a person may have added to.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Suite;
use crate::file::{arguments, components, own_argument};
use crate::literal::shell_word;

const PATH_FLAGS: [&str; 7] = ["-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "-L"];

impl Suite<'_> {
    /// What follows `cc` in it, on one line.
    pub fn stated_arguments(&self) -> String {
        stated_arguments(&self.text, self.prelude)
    }

    /// Adds the files and flags that the source has come to need.
    pub(super) fn complete_command(&mut self) {
        let Some(bytes) = command_bytes(&self.text, self.prelude) else { return };
        let stated = format!(" {} ", self.stated_arguments());
        let is_stated =
            |word: &str| stated.contains(&format!(" {} ", Vec::from_iter(word.split_whitespace()).join(" ")));
        let folder = self.destination.test_file.parent().unwrap_or(Path::new("."));
        let is_stated_in_full = |word: &str| {
            let Some((flag, path)) = flag_and_path(word) else { return false };
            is_stated(&shell_word(&format!(
                "{flag}{}",
                PathBuf::from_iter(components(&folder.join(path))).display()
            )))
        };
        let words =
            arguments(self.program, &self.destination).into_iter().filter(|it| !is_stated_in_full(it));
        let missing: String =
            words.map(|it| shell_word(&it)).filter(|word| !is_stated(word)).map(|word| word + " ").collect();
        // After the other flags, since the last `-D` of a name wins.
        let own =
            self.text[bytes.clone()].find(&format!(" {}", shell_word(&own_argument(&self.destination))));
        let at = bytes.start + own.map_or(0, |at| at + 1);
        self.edits.extend((!missing.is_empty()).then_some((at..at, missing)));
    }
}

/// What follows `cc` in a suite, where that stands before the byte `limit`.
pub fn stated_arguments(text: &str, limit: usize) -> String {
    let lines = text[command_bytes(text, limit).unwrap_or_default()].lines();
    Vec::from_iter(lines.flat_map(|line| line.trim().trim_start_matches('*').split_whitespace())).join(" ")
}

/// The two parts of a word such as `-Iinclude`.
pub fn flag_and_path(word: &str) -> Option<(&str, &str)> {
    PATH_FLAGS.into_iter().find_map(|flag| Some((flag, word.strip_prefix(flag)?)))
}

fn command_bytes(text: &str, limit: usize) -> Option<Range<usize>> {
    let starts_line = |at: &usize| super::text::line_before(text, *at).trim() == "*";
    let start = text[..limit].match_indices("cc ").map(|(at, _)| at).find(starts_line)? + "cc ".len();
    let end = ["&&", "*/"].iter().filter_map(|end| text[start..].find(end)).min()?;
    Some(start..start + end)
}

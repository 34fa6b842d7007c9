//! The command in a suite's first comment, which a formatter may have wrapped and a person may have added to.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Suite;
use super::text::{applied, line_before, line_range};
use crate::file::{components, relative};
use crate::interpose::{PLAIN_LIBRARY, wrapping_flags};
use crate::layout::Dialect;
use crate::literal::shell_word;
use crate::outside::linked_units;
use crate::wrap::{self, WIDTH, on_one_line};
use crate::{Destination, Result};

const PATH_FLAGS: [&str; 7] = ["-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "-L"];

impl Suite<'_> {
    /// What follows `cc` in it, on one line.
    pub fn stated_arguments(&self) -> String {
        stated_arguments(&self.text, self.frame.prelude)
    }

    /// The arguments of `cc` that build the file, in its folder. Mini needs none.
    pub fn command(&self, links: bool) -> Result<Vec<String>> {
        if self.dialect == Dialect::Mini {
            return Ok(vec![]);
        }
        Ok(self
            .arguments(links)?
            .into_iter()
            .chain(self.framework.libraries().iter().map(|it| (*it).to_owned()))
            .collect())
    }

    /// The same, less the libraries.
    fn arguments(&self, links: bool) -> Result<Vec<String>> {
        let mut words = self.destination.flags.to_vec();
        words.extend(self.wrapped_allocators(links).into_iter().flat_map(wrapping_flags));
        if links
            && self.sections(links)?.iter().flat_map(|it| &it.preludes).any(|it| it.defines == PLAIN_LIBRARY)
        {
            words.extend(["-U_FORTIFY_SOURCE", "-D__NO_INLINE__"].map(str::to_owned));
        }
        let others = linked_units(self.program, &self.called_units())
            .into_iter()
            .map(|unit| &*self.program.units()[unit as usize].files[0].path);
        let files = [self.destination.test_file]
            .into_iter()
            .chain(links.then_some(self.destination.source_file))
            .chain(others)
            .collect::<Vec<_>>();
        // A compiler would take `UP.C` for C++.
        words.extend(files.iter().any(|it| it.extension() == Some("C".as_ref())).then(|| "-xc".to_owned()));
        Ok(words.into_iter().chain(files.into_iter().map(|it| argument(&self.destination, it))).collect())
    }

    /// Those whose functions the tests call, and those that the command has from earlier tests.
    pub(super) fn called_units(&self) -> Vec<u32> {
        let stated = format!(" {} ", self.stated_arguments());
        let is_stated = |unit: &u32| {
            stated.contains(&format!(
                " {} ",
                shell_word(&argument(&self.destination, &self.program.units()[*unit as usize].files[0].path))
            ))
        };
        (1..self.program.units().len() as u32)
            .filter(is_stated)
            .chain(self.needs.units.iter().copied())
            .collect()
    }

    /// Adds the files and flags that the suite has come to need.
    pub(super) fn complete_command(&mut self, links: bool) -> Result<()> {
        let Some(bytes) = command_bytes(&self.text, self.frame.prelude) else { return Ok(()) };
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
        let words = self
            .arguments(links)?
            .into_iter()
            .filter(|it| !is_stated_in_full(it) && !is_stated(&shell_word(it)));
        let (flags, files): (Vec<_>, Vec<_>) = words.partition(|it| it.starts_with('-'));
        let place = |file: &Path| {
            let word = format!(" {}", shell_word(&argument(&self.destination, file)));
            self.text[bytes.clone()].find(&word).map(|at| bytes.start + at..bytes.start + at + word.len())
        };
        // After the other flags, since the last `-D` of a name wins.
        let before = bytes.start - " ".len();
        let own = place(self.destination.test_file)
            .or(self.text[bytes.clone()].find(' ').map(|at| before..bytes.start + at))
            .unwrap_or(before..before);
        let source = place(self.destination.source_file).filter(|_| self.is_linked() && !links);
        let spelled = |words: Vec<String>| words.iter().map(|it| format!(" {}", shell_word(it))).collect();
        let mut edits = vec![(own.start..own.start, spelled(flags)), (own.end..own.end, spelled(files))];
        edits.retain(|it: &(_, String)| !it.1.is_empty());
        edits.extend(source.map(|bytes| (bytes, String::new())));
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let lines = line_range(&self.text, bytes.start).start..line_range(&self.text, bytes.end).end;
        let text = applied(&self.text[..lines.end], &edits).split_off(lines.start);
        let may_change = (!edits.is_empty() || self.original_length == 0) && !text.contains("*/");
        if may_change && text.lines().any(|it| it.len() > WIDTH) {
            edits = vec![(lines, wrap::command(&text))];
        }
        self.edits.extend(edits);
        Ok(())
    }
}

/// What follows `cc` in a suite, where that stands before the byte `limit`.
pub fn stated_arguments(text: &str, limit: usize) -> String {
    Vec::from_iter(on_one_line(&text[command_bytes(text, limit).unwrap_or_default()]).split_whitespace())
        .join(" ")
}

/// The two parts of a word such as `-Iinclude`.
pub fn flag_and_path(word: &str) -> Option<(&str, &str)> {
    PATH_FLAGS.into_iter().find_map(|flag| Some((flag, word.strip_prefix(flag)?)))
}

/// The words of a command, with each value joined to its flag.
pub fn joined_flags(words: impl IntoIterator<Item = String>) -> Vec<String> {
    let (mut words, mut joined) = (words.into_iter(), vec![]);
    while let Some(word) = words.next() {
        let takes_next = PATH_FLAGS.contains(&&*word) || ["-D", "-U", "-l"].contains(&&*word);
        joined.push(word + &takes_next.then(|| words.next()).flatten().unwrap_or_default());
    }
    joined
}

/// A file as an argument of `cc`, in the test file's folder.
pub(super) fn argument(destination: &Destination, file: &Path) -> String {
    let path = relative(destination.test_file, file);
    if path.starts_with('-') { format!("./{path}") } else { path }
}

fn command_bytes(text: &str, limit: usize) -> Option<Range<usize>> {
    let starts_line = |at: &usize| line_before(text, *at).trim() == "*";
    let start = text[..limit].match_indices("cc ").map(|(at, _)| at).find(starts_line)? + "cc ".len();
    let end = ["&&", "*/"].iter().filter_map(|end| text[start..].find(end)).min()?;
    Some(start..start + end)
}

//! A document's text: protocol positions, and the edits that lead from an analyzed version to the present one.

use std::collections::VecDeque;
use std::ops::Range as Bytes;
use std::time::Duration;

use pathlens_report::Location;
use ropey::Rope;
use similar::{DiffTag, TextDiff};
use tower_lsp::lsp_types::{Position, Range};

const BYTE_ORDER_MARK: char = '\u{feff}';
/// Past this, a large replacement is followed more coarsely.
const DIFF_TIME: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub(crate) struct Text {
    rope: Rope,
    edits: VecDeque<Edit>,
    /// How many edits have been dropped from the front.
    forgotten: usize,
}

/// A version of a [`Text`], as the analysis saw it.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    edits: usize,
    /// The analysis does not count a byte-order mark.
    skipped: usize,
}

/// The bytes at `start`, `removed` of them, became `inserted` others.
#[derive(Clone)]
struct Edit {
    start: usize,
    removed: usize,
    inserted: usize,
}

impl Text {
    pub(crate) fn new(text: &str) -> Self {
        Self { rope: Rope::from_str(text), edits: VecDeque::new(), forgotten: 0 }
    }

    pub(crate) fn contents(&self) -> String {
        self.rope.to_string()
    }

    pub(crate) fn stamp(&self) -> Stamp {
        let skipped =
            if self.rope.get_char(0) == Some(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
        Stamp { edits: self.forgotten + self.edits.len(), skipped }
    }

    /// Promises that no earlier stamp will be used again.
    pub(crate) fn forget_before(&mut self, stamp: Stamp) {
        self.edits.drain(..stamp.edits - self.forgotten);
        self.forgotten = stamp.edits;
    }

    /// Replaces a range, or everything.
    pub(crate) fn replace(&mut self, range: Option<Range>, new: &str) {
        let (start, end) = range.map_or((0, self.rope.len_bytes()), |range| {
            (self.offset(range.start.min(range.end)), self.offset(range.end.max(range.start)))
        });
        let characters = self.rope.byte_to_char(start)..self.rope.byte_to_char(end);
        self.record(start, &self.rope.slice(characters.clone()).to_string(), new);
        self.rope.remove(characters.clone());
        self.rope.insert(characters.start, new);
    }

    /// The byte at a position. One past the end of its line, or of the text, means that end.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let Some(line) = self.rope.get_line(position.line as usize) else { return self.rope.len_bytes() };
        let ending =
            line.chars_at(line.len_chars()).reversed().take_while(|c| matches!(c, '\n' | '\r')).count();
        let column = (position.character as usize).min(line.len_utf16_cu() - ending);
        self.rope.line_to_byte(position.line as usize) + line.char_to_byte(line.utf16_cu_to_char(column))
    }

    pub(crate) fn range(&self, bytes: Bytes<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// Where bytes of an earlier version are now. `None` if they have been deleted.
    pub(crate) fn follow(&self, stamp: Stamp, bytes: Bytes<usize>) -> Option<Bytes<usize>> {
        let then = bytes.start + stamp.skipped..bytes.end + stamp.skipped;
        let now = self.edits_since(stamp).fold(then, |bytes, edit| edit.apply(bytes));
        (bytes.is_empty() || !now.is_empty()).then_some(now)
    }

    /// Where a line of the file that holds `place` is now. It is given from 1, and comes back from 0.
    pub(crate) fn line(&self, stamp: Stamp, place: &Location, line: u32) -> Option<u32> {
        let (start, text) = (place.file.line_start(line) as usize, place.file.line_text(line));
        let code = start + text.len() - text.trim_start().len()..start + text.len();
        Some(self.range(self.follow(stamp, code).filter(|_| place.is_in_main_file)?).start.line)
    }

    /// Where a byte was in an earlier version. `None` if it is on a line that has been added since.
    pub(crate) fn trace(&self, stamp: Stamp, offset: usize) -> Option<usize> {
        let back = |offset| self.edits_since(stamp).rev().fold(offset, |offset, edit| edit.undo(offset));
        let line = self.rope.byte_to_line(offset);
        let (start, end) = (self.rope.line_to_byte(line), self.rope.line_to_byte(line + 1));
        // All that is left of an added line is, at most, the line break that it took over.
        let is_added = back(end) - back(start) <= "\r\n".len() && back(end) - back(start) < end - start;
        (!is_added).then(|| back(offset).saturating_sub(stamp.skipped))
    }

    fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.rope.len_bytes());
        // A large file's diagnostics have thousands of positions, and ASCII needs half the lookups.
        if self.rope.len_bytes() == self.rope.len_chars() {
            let line = self.rope.byte_to_line(offset);
            return Position::new(line as u32, (offset - self.rope.line_to_byte(line)) as u32);
        }
        let character = self.rope.byte_to_char(offset);
        let line = self.rope.char_to_line(character);
        let column = self.rope.slice(self.rope.line_to_char(line)..character).len_utf16_cu();
        Position::new(line as u32, column as u32)
    }

    fn edits_since(&self, stamp: Stamp) -> impl DoubleEndedIterator<Item = &Edit> {
        self.edits.range(stamp.edits - self.forgotten..)
    }

    /// Formatters and some clients replace far more than they change, so only what differs is recorded.
    fn record(&mut self, mut start: usize, old: &str, new: &str) {
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
        for hunk in diff.ops() {
            let old = diff.old_slices()[hunk.old_range()].concat();
            let new = diff.new_slices()[hunk.new_range()].concat();
            if hunk.tag() != DiffTag::Equal {
                self.edits.push_back(Edit::between(start, old.as_bytes(), new.as_bytes()));
            }
            start += new.len();
        }
    }
}

impl Edit {
    fn between(start: usize, old: &[u8], new: &[u8]) -> Self {
        let prefix = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[prefix..], &new[prefix..]);
        let suffix = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        Self { start: start + prefix, removed: old.len() - suffix, inserted: new.len() - suffix }
    }

    /// Text that is typed at either edge of a range stays outside it.
    fn apply(&self, bytes: Bytes<usize>) -> Bytes<usize> {
        let moved = |offset: usize, inside: usize| match offset.checked_sub(self.start + self.removed) {
            Some(past) => self.start + self.inserted + past,
            None if offset > self.start => inside,
            None => offset,
        };
        let start = moved(bytes.start, self.start);
        let end =
            if bytes.end <= self.start { bytes.end } else { moved(bytes.end, self.start + self.inserted) };
        start..end.max(start)
    }

    fn undo(&self, offset: usize) -> usize {
        match offset.checked_sub(self.start + self.inserted) {
            Some(past) => self.start + self.removed + past,
            None => offset.min(self.start),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Follows `word` of `old` through a replacement of the whole text.
    fn check(old: &str, word: &str, new: &str, expected: Option<(u32, u32)>) {
        let mut text = Text::new(old);
        let stamp = text.stamp();
        let start = old.trim_start_matches(BYTE_ORDER_MARK).find(word).unwrap();
        text.replace(None, new);
        let position = text.follow(stamp, start..start + word.len()).map(|bytes| text.range(bytes).start);
        assert_eq!(position, expected.map(|(line, column)| Position::new(line, column)));
        if let Some(position) = position {
            assert_eq!(text.trace(stamp, text.offset(position)), Some(start));
        }
    }

    #[test]
    fn places_follow_edits() {
        check("a\nword\nz\n", "word", "new\na\nword\nz\nnew\n", Some((2, 0)));
        check("a\r\nword;\r\n", "word", "a\r\n/* 😀é */ word;\r\n", Some((1, 10)));
        check("a\rword\r", "word", "a\rb\rword\r", Some((2, 0)));
        check("\u{feff}a\nword\n", "word", "\u{feff}a\n word\n", Some((1, 1)));
        check("a\u{2028}\u{c}word\n", "word", "a\u{2028}\u{c}word\n", Some((0, 3)));
        check("a\nword\nz\n", "word", "a\nz\n", None);
    }

    #[test]
    fn an_added_line_has_no_past() {
        let mut text = Text::new("one\ntwo\n");
        let stamp = text.stamp();
        text.replace(Some(Range::new(Position::new(0, 3), Position::new(0, 3))), "\nadded");
        assert_eq!(text.trace(stamp, text.offset(Position::new(1, 2))), None);
        assert_eq!(text.trace(stamp, text.offset(Position::new(2, 1))), Some(5));
    }

    #[test]
    fn positions_out_of_range_are_clamped() {
        let text = Text::new("😀\r\nb");
        assert_eq!(text.offset(Position::new(0, 1)), 0);
        assert_eq!(text.offset(Position::new(0, 99)), 4);
        assert_eq!(text.offset(Position::new(99, 0)), 7);
    }
}

//! Lines of a text, and edits to it.

use std::ops::Range;

/// A text with replacements, which are in order.
pub fn applied(text: &str, edits: &[(Range<usize>, String)]) -> String {
    let (mut result, mut end) = (String::new(), 0);
    for (bytes, new) in edits {
        result.extend([&text[end..bytes.start.max(end)], new]);
        end = bytes.end.max(end);
    }
    result + &text[end..]
}

/// The line break that ends a file's first line.
pub(super) fn ending_of(file: &str) -> &'static str {
    let rest = &file[file.find(['\r', '\n']).unwrap_or(file.len())..];
    ["\r\n", "\r"].into_iter().find(|ending| rest.starts_with(ending)).unwrap_or("\n")
}

/// With `\n` for each `\r` that ends a line by itself. Every byte keeps its offset.
pub(super) fn without_bare_returns(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

/// What stands on the line before an offset.
pub(super) fn line_before(text: &str, at: usize) -> &str {
    text[..at].rsplit('\n').next().unwrap_or_default()
}

/// The line that an offset lies in, with its line break.
pub(super) fn line_range(text: &str, at: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let start = bytes[..at].iter().rposition(|it| *it == b'\n').map_or(0, |it| it + 1);
    start..bytes[at..].iter().position(|it| *it == b'\n').map_or(text.len(), |length| at + length + 1)
}

pub(super) fn with_the_gap_above(text: &str, bytes: Range<usize>) -> Range<usize> {
    let above = text[..bytes.start].split_inclusive('\n').next_back();
    bytes.start - above.filter(|line| line.trim().is_empty()).map_or(0, str::len)..bytes.end
}

/// A statement with its line if it has that to itself, or a piece with the blank line after it.
pub(super) fn with_its_line(text: &str, bytes: Range<usize>) -> Range<usize> {
    let (before, after) = (line_before(text, bytes.start), text[bytes.end..].split_inclusive('\n').next());
    match after.filter(|after| before.trim().is_empty() && after.trim().is_empty()) {
        Some(after) => bytes.start - before.len()..bytes.end + after.len(),
        None => bytes,
    }
}

//! Finds the comments that speak to pathlens.

use std::ops::Range;
use std::sync::Arc;

use pathlens_ir::{FileId, Note, Span};

use super::lexer::Lexer;
use crate::limits;

const MARK: &str = "pathlens:";

#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub note: Note,
    /// The bytes of its text on each line.
    pub pieces: Vec<Range<usize>>,
    /// Where the first `;` or brace after it stands. A function's name before that is the one it is above.
    pub head_end: u32,
}

impl Written {
    /// Its file and [`Self::head_end`].
    pub(crate) fn head(&self) -> (FileId, u32) {
        (self.note.span.file, self.head_end)
    }

    pub(crate) fn is_above(&self, name: Span) -> bool {
        let Note { span, follows_code, .. } = self.note;
        !follows_code && name.file == span.file && (span.end..self.head_end).contains(&name.start)
    }
}

/// Whether a text may have a note that is compiled.
pub(super) fn holds_code(text: &str) -> bool {
    text.split(MARK).skip(1).any(|rest| !rest.trim_start().starts_with("ignore"))
}

/// Every note of a text, whether or not an `#if` leaves it out. It stops once past their limit.
pub(crate) fn find(text: &Arc<str>, file: FileId) -> Vec<Written> {
    let mut found: Vec<Written> = vec![];
    let Some(last_mark) = memchr::memmem::find_iter(text.as_bytes(), MARK).last() else { return found };
    let mut lexer = Lexer::new(text.clone(), file, false);
    let (mut code_end, mut settled) = (0, 0);
    while code_end <= last_mark || settled < found.len() {
        let token = lexer.next_span();
        let (gap, token) = (code_end..token.start as usize, token.start as usize..token.end as usize);
        if text[gap.clone()].contains(MARK) {
            read_gap(text, file, gap, &mut found);
        }
        if matches!(&text[token.clone()], "" | ";" | "{" | "}") {
            found[settled..].iter_mut().for_each(|written| written.head_end = token.start as u32);
            settled = found.len();
        }
        if token.is_empty() || found.len() > limits::NOTES {
            break;
        }
        code_end = token.end;
    }
    found
}

/// Reads the comments between two tokens.
fn read_gap(text: &str, file: FileId, gap: Range<usize>, found: &mut Vec<Written>) {
    let mut may_continue = false;
    let first_break = text[gap.clone()].find(['\n', '\r']).map_or(gap.end, |at| gap.start + at);
    for line in comment_lines(text, gap.clone()) {
        if found.len() > limits::NOTES {
            return;
        }
        let content = &text[line.clone()];
        if let Some(rest) = content.strip_prefix(MARK).map(str::trim_start) {
            let word = rest.split(|char: char| !char.is_alphanumeric() && char != '-').next().unwrap_or("");
            let rest = rest[word.len()..].trim_start();
            let note = Note {
                word: word.into(),
                text: rest.to_owned(),
                span: Span { file, start: line.start as u32, end: line.end as u32 },
                follows_code: gap.start > 0 && line.start < first_break,
                next_code: gap.end as u32,
                function: None,
            };
            let piece = line.end - rest.len()..line.end;
            found.push(Written { note, pieces: vec![piece], head_end: 0 });
            may_continue = true;
        } else if let Some(last) =
            found.last_mut().filter(|last| may_continue && continues(&last.note, content))
        {
            last.note.text = format!("{} {content}", last.note.text).trim_start().to_owned();
            last.note.span.end = line.end as u32;
            last.pieces.push(line);
        } else {
            may_continue = false;
        }
    }
}

/// Whether code in a note plainly goes on in the next line. What follows `ignore` may be prose.
fn continues(note: &Note, next: &str) -> bool {
    let text = &note.text;
    let is_open = text.matches('(').count() > text.matches(')').count()
        || text.is_empty()
        || text.ends_with(['&', '|', '<', '>', '=', '+', '-', '*', ',', '?', ':']);
    &*note.word != "ignore"
        && !next.is_empty()
        && (is_open || next.starts_with("&&") || next.starts_with("||"))
}

/// Each line of each comment, without its decoration.
fn comment_lines(text: &str, gap: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut at = gap.start;
    let comments = std::iter::from_fn(move || {
        let start = at + text[at..gap.end].find('/')?;
        let rest = &text[start..gap.end];
        let (length, closer) = match rest.strip_prefix("/*") {
            Some(inside) => inside.find("*/").map_or((rest.len(), 0), |end| (end + 2, 2)),
            None => (rest.find(['\n', '\r']).unwrap_or(rest.len()), 0),
        };
        at = start + length + closer;
        Some((start, &rest[..length]))
    });
    comments.flat_map(|(start, comment)| {
        let lines = comment.split_inclusive(['\n', '\r']).scan(start, |end, line| {
            *end += line.len();
            Some((*end, line))
        });
        // The second half of a CRLF is no line of its own.
        lines.filter(|(end, line)| *line != "\n" || !text[..end - 1].ends_with('\r')).map(|(end, line)| {
            let content = line.trim_start().trim_start_matches(['/', '*', '!']).trim_start();
            end - content.len()..end - content.len() + content.trim_end().len()
        })
    })
}

//! Lines of styled text. Everything printed passes through here, so no source text can drive the terminal.

use anstyle::{AnsiColor, Style};
use pathlens_report::{Location, shorten};
use unicode_width::UnicodeWidthStr;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(super) const MAGENTA: Style = AnsiColor::Magenta.on_default().bold();

/// How many characters of a long line an excerpt keeps on each side of its place.
const CONTEXT: usize = 80;

#[derive(Default)]
pub(super) struct Page(String);

impl Page {
    pub(super) fn line(&mut self, indent: usize, parts: &[(Style, &str)]) {
        self.0.push_str(&" ".repeat(indent));
        for (style, text) in parts.iter().filter(|(_, text)| !text.is_empty()) {
            self.0.push_str(&format!("{style}{}{style:#}", printable(text)));
        }
        self.0.push('\n');
    }

    pub(super) fn blank(&mut self) {
        self.0.push('\n');
    }

    /// A place, its line of source, and carets under it.
    pub(super) fn excerpt(&mut self, indent: usize, location: &Location, style: Style) {
        let line = location.file.line_text(location.line());
        let (before, rest) = line.split_at_checked(location.text_before().len()).unwrap_or((line, ""));
        let before = before.trim_start();
        let before = match before.char_indices().rev().nth(CONTEXT) {
            Some((cut, _)) => format!("…{}", &before[cut..]),
            None => before.to_owned(),
        };
        let number = location.line().to_string();
        let margin = " ".repeat(number.len());
        let place = format!("{}:{number}:{}", location.file.path.display(), location.column());
        let carets = "^".repeat(width(&shorten(location.first_line(), CONTEXT)).max(1));
        self.line(indent, &[(DIM, &format!("{margin} ┌ {place}"))]);
        self.line(
            indent,
            &[(DIM, &format!("{number} │ ")), (PLAIN, &before), (PLAIN, &shorten(rest, CONTEXT))],
        );
        self.line(
            indent,
            &[(DIM, &format!("{margin} │ ")), (PLAIN, &" ".repeat(width(&before))), (style, &carets)],
        );
    }

    pub(super) fn finish(self) -> String {
        self.0
    }
}

/// The columns that text takes once printed.
pub(super) fn width(text: &str) -> usize {
    printable(text).width()
}

pub(crate) fn printable(text: &str) -> String {
    let reorders = |letter: char| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\t' => safe.push(' '),
            _ if letter.is_control() || reorders(letter) => safe.extend(letter.escape_default()),
            _ => safe.push(letter),
        }
    }
    safe
}

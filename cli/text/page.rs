//! Lines of styled text. Everything printed passes through here, so no source text can drive the terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use pathlens_report::Location;
use unicode_width::UnicodeWidthStr;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(super) const MAGENTA: Style = AnsiColor::Magenta.on_default().bold();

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

    /// A place, its line of source, and a mark under it.
    pub(super) fn excerpt(&mut self, indent: usize, location: &Location, style: Style) {
        // The renderer defuses all other controls. One letter for another keeps the column.
        let defused = |text: &str| text.replace(|letter| matches!(letter, '\u{80}'..='\u{9f}'), "\u{fffd}");
        let (line, start) =
            (defused(location.file.line_text(location.line())), defused(location.text_before()).len());
        let marked = start.min(line.len())..(start + defused(location.first_line()).len()).min(line.len());
        let snippet = Snippet::source(&line)
            .path(printable(&location.file.path.to_string_lossy()))
            .line_start(location.line() as usize)
            .annotation(AnnotationKind::Primary.span(marked));
        let renderer = Renderer::styled().error(style).line_num(DIM);
        let drawn = renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]);
        // The second line is empty but for the margin, and a report has many excerpts.
        for line in drawn.lines().take(1).chain(drawn.lines().skip(2)) {
            self.0.extend([&" ".repeat(indent), line, "\n"]);
        }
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

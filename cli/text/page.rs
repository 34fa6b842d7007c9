//! Lines of styled text, or of Markdown. Everything printed passes through here, so no source text can drive the terminal
//! or become markup.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::AnsiColor;
use pathlens_report::{Location, markdown};
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy)]
pub(super) struct Style {
    look: anstyle::Style,
    is_code: bool,
}

pub(super) const PLAIN: Style = Style { look: anstyle::Style::new(), is_code: false };
pub(super) const BOLD: Style = Style { look: PLAIN.look.bold(), ..PLAIN };
pub(super) const DIM: Style = Style { look: PLAIN.look.dimmed(), ..PLAIN };
pub(super) const RED: Style = colored(AnsiColor::Red);
pub(super) const YELLOW: Style = colored(AnsiColor::Yellow);
pub(super) const GREEN: Style = colored(AnsiColor::Green);
pub(super) const MAGENTA: Style = colored(AnsiColor::Magenta);
pub(super) const CODE: Style = Style { is_code: true, ..PLAIN };
pub(super) const NAME: Style = Style { is_code: true, ..BOLD };
pub(super) const PLACE: Style = Style { is_code: true, ..DIM };

const fn colored(color: AnsiColor) -> Style {
    Style { look: color.on_default().bold(), ..PLAIN }
}

#[derive(Default)]
pub(super) struct Page {
    text: String,
    is_markdown: bool,
    /// That of the line before, in levels.
    depth: usize,
}

impl Page {
    pub(super) fn new(is_markdown: bool) -> Self {
        Self { is_markdown, ..Self::default() }
    }

    pub(super) fn line(&mut self, indent: usize, parts: &[(Style, &str)]) {
        let parts =
            parts.iter().filter(|(_, text)| !text.is_empty()).map(|(style, text)| (*style, printable(text)));
        if self.is_markdown {
            return self.item(indent, &String::from_iter(parts.map(|(style, text)| marked_up(style, &text))));
        }
        self.text.push_str(&" ".repeat(indent));
        self.text.extend(parts.map(|(Style { look, .. }, text)| format!("{look}{text}{look:#}")));
        self.text.push('\n');
    }

    /// Every line is an item, since lines of a paragraph would run together.
    fn item(&mut self, indent: usize, markdown: &str) {
        self.depth = (indent / 2).min(self.depth + 1);
        self.text.extend([&"  ".repeat(self.depth), "- ", markdown.trim(), "\n"]);
    }

    pub(super) fn blank(&mut self) {
        self.text.extend((!self.is_markdown).then_some('\n'));
    }

    /// The last line of a report.
    pub(super) fn conclusion(&mut self, text: &str) {
        if self.is_markdown {
            self.text.extend(["\n", &marked_up(BOLD, &printable(text)), "\n"]);
        } else {
            self.line(0, &[(BOLD, text)]);
        }
    }

    /// A place, its line of source, and a mark under it.
    pub(super) fn excerpt(&mut self, indent: usize, location: &Location, style: Style) {
        if self.is_markdown {
            let place = format!("{}:{}", location.file.path.display(), location.line());
            return self.line(
                indent,
                &[(PLACE, &place), (PLAIN, " "), (CODE, location.file.line_text(location.line()).trim())],
            );
        }
        // The renderer defuses all other controls. One letter for another keeps the column.
        let defused = |text: &str| text.replace(|letter| matches!(letter, '\u{80}'..='\u{9f}'), "\u{fffd}");
        let (line, start) =
            (defused(location.file.line_text(location.line())), defused(location.text_before()).len());
        let marked = start.min(line.len())..(start + defused(location.first_line()).len()).min(line.len());
        let snippet = Snippet::source(&line)
            .path(printable(&location.file.path.to_string_lossy()))
            .line_start(location.line() as usize)
            .annotation(AnnotationKind::Primary.span(marked));
        let renderer = Renderer::styled().error(style.look).line_num(DIM.look);
        let drawn = renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]);
        // The second line is empty but for the margin, and a report has many excerpts.
        for line in drawn.lines().take(1).chain(drawn.lines().skip(2)) {
            self.text.extend([&" ".repeat(indent), line, "\n"]);
        }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

fn marked_up(style: Style, text: &str) -> String {
    let inner = if style.is_code { markdown::code(text) } else { markdown::sentence(text) };
    // Emphasis does not start or end at a space.
    let is_bold = style.look.get_effects().contains(anstyle::Effects::BOLD) && text.trim() == text;
    if is_bold { format!("**{inner}**") } else { inner }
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

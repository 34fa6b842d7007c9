//! Markdown in which users' text stays text.

/// Escapes all that could be markup, in a paragraph or in a table's cell.
pub fn text(plain: &str) -> String {
    let mut escaped = String::new();
    for letter in plain.chars() {
        if "\\`*_[]<>&|~#!$:@".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(if letter.is_control() { ' ' } else { letter });
    }
    escaped
}

/// A sentence that quotes code in backticks. A quote may hold backticks itself, so none is trusted.
pub fn sentence(plain: &str) -> String {
    let pieces = plain.split('`').enumerate();
    pieces.map(|(index, piece)| if index % 2 == 1 { code(piece) } else { text(piece) }).collect()
}

/// A code span, for a paragraph.
pub fn code(source: &str) -> String {
    let longest_run = source.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    let line = source.replace(char::is_control, " ");
    if line.is_empty() { line } else { format!("{fence}{space}{line}{space}{fence}") }
}

/// Code for a table's cell. Renderers disagree on a `|` in a span there, so code with one is escaped text.
pub fn cell_code(source: &str) -> String {
    if source.contains('|') { text(source) } else { code(source) }
}

/// The cells are Markdown already.
pub fn table(heads: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let top = [heads.join(" | "), vec!["---"; heads.len()].join(" | ")];
    let lines = top.into_iter().chain(rows.map(|cells| cells.join(" | ")));
    lines.map(|line| format!("| {line} |")).collect::<Vec<_>>().join("\n")
}

/// For a client that shows Markdown as it is. Tables and code spans read well enough, but escapes do not.
pub fn unescaped(markdown: &str) -> String {
    let (mut plain, mut letters, mut is_code) = (String::new(), markdown.chars(), false);
    while let Some(letter) = letters.next() {
        is_code ^= letter == '`';
        plain.extend(if letter == '\\' && !is_code { letters.next() } else { Some(letter) });
    }
    plain
}

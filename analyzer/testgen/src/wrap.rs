//! Breaks long lines.

use crate::tokens::{Kind, tokens};

pub(crate) const WIDTH: usize = 120;
const HANGING: &str = "        ";

/// Each line that is too long is broken after commas and semicolons. A directive stays as it is.
pub(crate) fn wrapped(text: &str) -> String {
    text.lines().map(|line| if line.len() <= WIDTH || line.starts_with('#') { line.to_owned() } else { broken(line) } + "\n").collect()
}

fn broken(line: &str) -> String {
    let tokens = tokens(line);
    let is_break = |pair: &&[crate::tokens::Token]| {
        let is_apart = pair[0].end() < pair[1].start;
        is_apart && (matches!(pair[0].text, "," | ";" | "=" | "|") || pair[1].kind == Kind::Comment)
    };
    let indent = &line[..line.len() - line.trim_start().len()];
    let (mut text, mut start, mut room) = (String::new(), 0, WIDTH);
    let breaks = Vec::from_iter(
        tokens.windows(2).filter(is_break).map(|pair| (pair[0].end(), pair[1].start, pair[0].text == "=")),
    );
    while line.len() - start > room {
        let later = || breaks.iter().filter(|it| it.0 > start);
        let fitting = || later().filter(|it| it.0 - start <= room);
        let Some(&(end, next, _)) =
            fitting().rfind(|it| !it.2).or_else(|| fitting().next_back()).or_else(|| later().next())
        else {
            break;
        };
        // A literal that fits no line may as well stay beside its name.
        let stays = line[..end].ends_with('=') && breaks.iter().all(|it| it.0 <= end);
        if stays && indent.len() + HANGING.len() + line.len() - next > WIDTH {
            break;
        }
        text += &format!("{}\n{indent}{HANGING}", &line[start..end]);
        (start, room) = (next, WIDTH.saturating_sub(indent.len() + HANGING.len()));
    }
    text + &line[start..]
}

/// A block comment, broken between its words.
pub(crate) fn comment(text: &str) -> String {
    let mut lines = vec!["/*".to_owned()];
    for word in text.split(' ') {
        match lines.last_mut().filter(|it| it.len() + word.len() + " ".len() + " */".len() <= WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!(" * {word}")),
        }
    }
    lines.join("\n") + " */\n"
}

/// The lines of a comment that hold a command, broken so that a shell takes them as one.
pub(crate) fn command(text: &str) -> String {
    let (mut lines, mut word) = (vec![" *    ".to_owned()], String::new());
    for part in on_one_line(text).split(' ') {
        word.extend([" ", part]);
        if shlex::split(&word).is_none() || part == "&&" || word.starts_with(" $(") && !part.ends_with(')') {
            continue;
        }
        match lines.last_mut().filter(|it| it.len() + word.len() + " \\".len() <= WIDTH) {
            Some(line) => *line += &word,
            None => lines.push(format!("{HANGING} {word}")),
        }
        word.clear();
    }
    lines.join(" \\\n") + &word + "\n"
}

/// What such lines say, whether that or a formatter has broken them.
pub(crate) fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.lines().map(|it| it.trim().trim_start_matches('*').trim_end_matches('\\').trim()))
        .join(" ")
}

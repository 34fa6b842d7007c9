//! Puts code that a formatter has laid out anew back into a statement for each line. A mark of format 1 has the checksum
//! of that very text. Where this errs, such a piece only counts as edited.

use crate::tokens::{Kind, Token, spelled, tokens, units};

/// A heading of format 1 was cut to this.
const MAX_COMMENT_LENGTH: usize = 300;
const INDENT: &str = "    ";

/// The language of a test file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    C,
    Mini,
}

/// A line as pathlens writes it, with its line break, and the offset at which its last token ends.
pub(crate) type Line = (String, usize);

pub(crate) fn lines(dialect: Dialect, code: &str) -> Vec<Line> {
    match dialect {
        Dialect::C => c_lines(&tokens(code)),
        Dialect::Mini => mini_lines(code),
    }
}

/// Those of a C function's body.
pub(crate) fn statements(body: &str) -> Vec<String> {
    let all = c_lines(&tokens(&format!("{{{body}\n}}")));
    all.iter().skip(1).take(all.len().saturating_sub(2)).map(|(line, _)| line.trim().to_owned()).collect()
}

fn mini_lines(code: &str) -> Vec<Line> {
    let mut start = 0;
    let line = |line: &str| {
        let (text, end) = (line.trim(), start + line.trim_end().len());
        start += line.len();
        let is_outside = ["//", "test ", "}"].iter().any(|it| text.starts_with(it));
        (format!("{}{text}\n", if is_outside { "" } else { INDENT }), end)
    };
    code.split_inclusive('\n').map(line).collect()
}

/// What an open bracket began.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Block,
    /// Its cases are not indented.
    Switch,
    /// Parentheses or an initializer, which stay on their line.
    List,
}

fn c_lines(tokens: &[Token]) -> Vec<Line> {
    let units: Vec<_> = units(tokens).collect();
    let (mut lines, mut line, mut open) = (vec![], String::new(), vec![]);
    for (index, unit) in units.iter().enumerate() {
        let (token, next) = (unit[0], units.get(index + 1).map(|next| next[0]));
        let (statement, is_in_list) = (line.trim_start(), open.last() == Some(&Open::List));
        let is_label = ["case ", "default:"].iter().any(|it| statement.starts_with(it));
        let ends_line = match token.text {
            "(" | "{" => {
                let is_list =
                    token.text == "(" || is_in_list || line.ends_with('=') || statement.starts_with("return");
                let block = if statement.starts_with("switch") { Open::Switch } else { Open::Block };
                open.push(if is_list { Open::List } else { block });
                !is_list
            }
            ")" | "}" => open.pop() != Some(Open::List),
            ";" if is_label && open.last() == Some(&Open::Switch) => {
                next.is_none_or(|next| matches!(next.text, "case" | "default" | "}"))
            }
            ";" => !is_in_list && (open.is_empty() || next.is_none_or(|next| next.kind != Kind::Comment)),
            _ => !is_in_list && matches!(token.kind, Kind::Comment | Kind::Directive),
        };
        if line.is_empty() {
            line = INDENT.repeat(open.iter().filter(|it| **it == Open::Block).count());
        } else if !line.ends_with("*)")
            && has_space(units[index - 1][units[index - 1].len() - 1], &units[index..], is_in_list)
        {
            line.push(' ');
        }
        let text = spelled(unit);
        line += &match text.strip_suffix(" ... */") {
            _ if token.kind == Kind::Directive => token.text.trim_end().into(),
            // A heading may have been cut short just after a space.
            Some(start) => format!("{start:<0$} ... */", "/* When ".len() + MAX_COMMENT_LENGTH),
            None => text,
        };
        if ends_line {
            lines.push((std::mem::take(&mut line) + "\n", unit[unit.len() - 1].end()));
        }
    }
    lines
}

/// Formatters keep the spaces within a line, but for those in declarators.
fn has_space(previous: Token, rest: &[&[Token]], is_in_list: bool) -> bool {
    let (token, ahead) = (rest[0][0], |distance: usize| rest.get(distance).map_or("", |unit| unit[0].text));
    let is_apart = previous.end() < token.start;
    match (previous.text, token.text) {
        ("(" | "[" | "." | "{", _) | (_, ")" | "]" | "," | ";" | "}") => false,
        ("if" | "for" | "switch" | "return" | "=", _) if token.text != "=" => true,
        (_, "[") => previous.text == ",",
        (_, "*") if previous.kind == Kind::Word => true,
        // A declarator in parentheses, and not a call.
        (_, "(") if previous.kind == Kind::Word => {
            !is_in_list && (ahead(1) == "*" || [ahead(2), ahead(3)] == [")", "("])
        }
        ("*", _) => is_apart && is_in_list && token.text == "sizeof",
        _ => is_apart,
    }
}

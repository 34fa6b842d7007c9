//! Neighboring variables of one type as one declaration, and back.

use crate::reading::syntax::{Declaration, calls, declaration, split, statement};

/// In characters, with room for the indent of a table's loop.
const LONGEST_LIST: usize = 110;

/// A struct with members to set keeps a line of its own.
pub(super) fn joined(lines: Vec<String>) -> Vec<String> {
    let mut all = Vec::<String>::new();
    let mut last_type = None;
    for line in &lines {
        let own = plain_type(line);
        match all.last_mut().zip(own).filter(|_| own == last_type) {
            Some((last, ty))
                if last.len() + line.len() - ty.len() <= LONGEST_LIST
                    && !line.contains('&')
                    && !names_a_member(line)
                    && !names_a_member(last) =>
            {
                *last = format!("{}, {}", statement(last), &line[ty.len()..]);
            }
            _ => all.push(line.clone()),
        }
        last_type = own;
    }
    all
}

/// A statement for each variable that a line declares. Any other line stays whole.
pub(super) fn parted(line: String) -> Vec<String> {
    let parts = split(statement(&line), ",");
    let Some(ty) = parts.first().filter(|_| parts.len() > 1).and_then(|it| plain_type(it)) else {
        return vec![line];
    };
    let others = parts[1..].iter().map(|it| format!("{ty}{it};"));
    [format!("{};", parts[0])].into_iter().chain(others).collect()
}

/// With its alignment, and the space after it. `None` unless the line declares a variable that is no pointer, with no call.
fn plain_type(line: &str) -> Option<&str> {
    let Declaration { ty: [ty, _], value, .. } = declaration(statement(line))?;
    let is_plain =
        !ty.contains(['*', '(']) && ty != "__auto_type " && statement(line).len() + 1 >= line.len();
    let end = line.find(ty)? + ty.len();
    (is_plain && value.is_none_or(|it| calls(it).is_empty())).then(|| &line[..end])
}

fn names_a_member(line: &str) -> bool {
    ["{.", " .", "]."].iter().any(|it| line.contains(it))
}

//! Joining and negating the text of C conditions.

pub(crate) fn as_operand(text: String) -> String {
    let outer = outermost(&text);
    if ["||", "?", " = ", ","].iter().any(|loose| outer.contains(loose)) { format!("({text})") } else { text }
}

/// The opposite of a C condition.
pub fn negated(text: &str) -> String {
    if is_tight(text) {
        return text.strip_prefix('!').map_or_else(|| format!("!{text}"), |rest| as_operand(rest.into()));
    }
    // An order is not turned around, since that is wrong for NaN.
    let outer = outermost(text);
    let flipped = [("==", "!="), ("!=", "==")].into_iter().find_map(|(from, to)| {
        let at = outer.find(from)?;
        let (left, right) = (&text[..at], &text[at + from.len()..]);
        (is_tight(left.trim()) && is_tight(right.trim())).then(|| format!("{left}{to}{right}"))
    });
    flipped.unwrap_or_else(|| format!("!({text})"))
}

/// The two sides and the operator of a condition that is one comparison.
pub fn comparison(text: &str) -> Option<[&str; 3]> {
    let outer = outermost(text).replace("->", "__").replace("<<", "__").replace(">>", "__");
    let (at, operator) =
        ["<=", ">=", "==", "!=", "<", ">"].into_iter().find_map(|it| Some((outer.find(it)?, it)))?;
    let is_alone = !(outer[..at].to_owned() + &outer[at + operator.len()..])
        .contains(['<', '>', '=', '&', '|', '^', '?', ',']);
    is_alone.then(|| [text[..at].trim(), operator, text[at + operator.len()..].trim()])
}

/// Whether an expression has no infix operator outside brackets.
pub(crate) fn is_tight(text: &str) -> bool {
    let outer = outermost(text).replace("->", ".");
    outer
        .trim_start_matches(['!', '*', '-', '~'])
        .chars()
        .all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'))
}

/// The text with every byte in brackets or quotes replaced by `_`.
fn outermost(text: &str) -> String {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    let mask = |byte: u8| {
        let was_outside = depth == 0 && quote.is_none();
        match (quote, byte) {
            (Some(_), _) if is_escaped || byte == b'\\' => is_escaped = !is_escaped,
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(' | b'[') => depth += 1,
            (None, b')' | b']') => depth -= 1,
            _ => {}
        }
        if was_outside && depth == 0 && quote.is_none() && byte.is_ascii() { char::from(byte) } else { '_' }
    };
    text.bytes().map(mask).collect()
}

/// The operands of an expression's outermost `&&`, or else the whole of it.
fn conjuncts(text: &str) -> Vec<&str> {
    let outer = outermost(text);
    if outer.contains("||") || outer.contains('?') {
        return vec![text];
    }
    let ends = outer.match_indices(" && ").map(|(at, _)| at).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + " && ".len())..end])).collect()
}

/// Their disjunction, with what they all start and end with said once.
pub(super) fn either(conditions: &[impl AsRef<str>]) -> String {
    let mut all: Vec<Vec<&str>> = conditions.iter().map(|condition| conjuncts(condition.as_ref())).collect();
    all.sort_unstable();
    all.dedup();
    let shortest = all.iter().map(Vec::len).min().unwrap_or(0);
    let head = (0..shortest).take_while(|at| all.iter().all(|it| it[*at] == all[0][*at])).count();
    let from_end = |parts: &[&str], back: usize| parts[parts.len() - 1 - back].to_owned();
    let tail = (0..shortest - head)
        .take_while(|back| all.iter().all(|it| from_end(it, *back) == from_end(&all[0], *back)))
        .count();
    let middles: Vec<_> = all.iter().map(|it| &it[head..it.len() - tail]).collect();
    let spelled =
        |parts: &&[&str]| if parts.len() > 1 { format!("({})", parts.join(" && ")) } else { parts.concat() };
    let is_any = middles.iter().any(|it| matches!(it, [] | ["1"]));
    let choice = (!is_any).then(|| middles.iter().map(spelled).collect::<Vec<_>>().join(" || "));
    let (start, end) = (&all[0][..head], &all[0][all[0].len() - tail..]);
    let choice = choice.map(|it| if head + tail > 0 { as_operand(it) } else { it });
    let parts: Vec<_> = start.iter().copied().chain(choice.as_deref()).chain(end.iter().copied()).collect();
    if parts.is_empty() { "1".into() } else { parts.join(" && ") }
}

#[cfg(test)]
mod tests {
    use super::either;

    #[test]
    fn what_all_share_is_said_once() {
        assert_eq!(
            either(&["a && i == 0 && z", "a && i == 2 && b && z"]),
            "a && (i == 0 || (i == 2 && b)) && z"
        );
        assert_eq!(either(&["i == 2", "i == 0"]), "i == 0 || i == 2");
        assert_eq!(either(&["a && b", "a"]), "a");
        assert_eq!(either(&["a && b || c", "a && d"]), "(a && d) || a && b || c");
    }
}

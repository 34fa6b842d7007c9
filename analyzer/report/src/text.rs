//! Counting and shortening, for any sentence.

/// `1 path`, `2 paths`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Text of at most `limit` characters, which ends in `…` if it was longer.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// Code with each run of spaces and line breaks as one space.
pub fn on_one_line(code: &str) -> String {
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `a, b, c and 4 more`, with at most about `limit` names.
pub fn listed(names: &[&str], limit: usize) -> String {
    match names.split_at_checked(limit) {
        Some((first, rest)) if rest.len() > 1 => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

//! Values and text as C spells them. Nothing that goes in can end the literal or comment that it is in.

use pathlens_ir::{Type, TypeId, Types};
use pathlens_search::quoted;

/// An integer of the given type: an enumerator or a character where one fits.
pub(crate) fn signed(types: &Types, ty: Option<TypeId>, value: i128) -> String {
    match ty.map(|ty| (ty, types.bare(ty))) {
        Some((_, Type::Enum(id))) => {
            let constants = &types.enums[id.index()].constants;
            if let Some((name, _)) = constants.iter().find(|(_, other)| *other == value) {
                return name.to_string();
            }
        }
        Some((ty, _)) if types.is_plain_char(ty) && matches!(value, 9 | 10 | 13 | 32..=126) => {
            return quoted(&[value as u8], '\'');
        }
        _ => {}
    }
    match i64::try_from(value) {
        // C has no negative literals, and the magnitudes of these two are out of their types' ranges.
        Ok(i64::MIN) => format!("({}LL - 1)", i64::MIN + 1),
        Ok(value) if value == i64::from(i32::MIN) => format!("({} - 1)", value + 1),
        Ok(value) => value.to_string(),
        Err(_) if u64::try_from(value).is_ok() => format!("{value}ULL"),
        Err(_) => format!("(__int128){}", wide(value as u128)),
    }
}

pub(crate) fn unsigned(types: &Types, ty: Option<TypeId>, value: u128) -> String {
    u64::try_from(value).map_or_else(|_| wide(value), |value| signed(types, ty, value.into()))
}

fn wide(bits: u128) -> String {
    format!("((unsigned __int128){:#x}ULL << 64 | {:#x}ULL)", bits >> 64, bits as u64)
}

pub(crate) fn string(bytes: &[u8]) -> String {
    let text = quoted(bytes, '"');
    // Two question marks could start a trigraph.
    if text.contains("??") { text.replace('?', "\\?") } else { text }
}

/// Text for one line of a `/* */` comment.
pub(crate) fn comment(text: &str) -> String {
    let is_visible =
        |c: char| !c.is_control() && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    separate(text.chars().map(|c| if is_visible(c) { c } else { ' ' }), " ")
}

/// One word of a shell command that stands in a comment.
pub(crate) fn shell_word(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-+=/.,:@".contains(c)) {
        return word.to_owned();
    }
    comment(&format!("'{}'", separate(word.replace('\'', "'\\''").chars(), "''")))
}

/// Puts `gap` inside each pair of characters that could open or close a comment, or start a trigraph.
fn separate(chars: impl Iterator<Item = char>, gap: &str) -> String {
    let mut text = String::new();
    for c in chars {
        if matches!((text.chars().next_back(), c), (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')) {
            text.push_str(gap);
        }
        text.push(c);
    }
    text
}

/// The name of the result of a function's call with this number, counted from 1.
pub(crate) fn answer(function: &str, number: usize) -> String {
    if number == 1 { format!("{function}()") } else { format!("{function}()#{number}") }
}

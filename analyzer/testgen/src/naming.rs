//! Names for tests and for their variables.

use std::collections::HashSet;

use pathlens_ir::{Type, Unit};
use pathlens_report::describe::last_choice;
use pathlens_search::Datum;

use crate::{Case, literal};

const MAX_CONDITION_LENGTH: usize = 40;

/// Such as `test_mid_returns_2_when_y_lt_z`.
pub(crate) fn test_name(case: &Case) -> String {
    let outcome = &case.path.tests[0].outcome;
    let result = match &outcome.returned[..] {
        _ if outcome.exit.is_some() => "exits".into(),
        [only] if only.steps.is_empty() => match only.value {
            Datum::Signed(value) => {
                format!("returns {}", literal::signed(case.program.types(only.ty), Some(only.ty.id), value))
            }
            Datum::Unsigned(value) => {
                format!("returns {}", literal::unsigned(case.program.types(only.ty), Some(only.ty.id), value))
            }
            Datum::Null => "returns null".into(),
            _ => String::new(),
        },
        _ => String::new(),
    };
    let last = last_choice(case.program, case.function, case.path)
        .map(|it| identifier(&in_words(&it)))
        .unwrap_or_default();
    let is_telling = !matches!(&*last, "" | "1" | "true") && last.len() <= MAX_CONDITION_LENGTH;
    let when = if is_telling { format!("when {last}") } else { String::new() };
    let function = &case.program.symbol(case.function).name;
    format!("test_{function}_{}", identifier(&format!("{result} {when}"))).trim_end_matches('_').to_owned()
}

/// An identifier has no room for a sign, so `c == '-'` is `c == dash`.
fn in_words(condition: &str) -> String {
    const SIGNS: [(&str, &str); 22] = [
        (r"\0", "nul"),
        (r"\n", "newline"),
        (r"\r", "return"),
        (r"\t", "tab"),
        (r"\\", "backslash"),
        (r"\'", "apostrophe"),
        ("\"", "quote"),
        (r#"\""#, "quote"),
        (" ", "space"),
        (",", "comma"),
        (".", "dot"),
        (":", "colon"),
        (";", "semicolon"),
        ("-", "dash"),
        ("/", "slash"),
        ("*", "star"),
        ("=", "equals"),
        ("#", "hash"),
        ("{", "open brace"),
        ("}", "close brace"),
        ("[", "open bracket"),
        ("]", "close bracket"),
    ];
    SIGNS.iter().fold(condition.to_owned(), |text, (sign, word)| text.replace(&format!("'{sign}'"), word))
}

/// An expression in words: `p->n < -1` gives `p_n_lt_minus_1`.
pub(crate) fn identifier(text: &str) -> String {
    const WORDS: [(&str, &str); 15] = [
        ("->", " "),
        ("<<", " shl "),
        (">>", " shr "),
        ("<=", " le "),
        (">=", " ge "),
        ("==", " is "),
        ("!=", " not "),
        ("||", " or "),
        ("<", " lt "),
        (">", " gt "),
        ("!", " not "),
        ("-", " minus "),
        ("+", " plus "),
        ("%", " mod "),
        ("&", " and "),
    ];
    let spelled = WORDS.iter().fold(text.to_owned(), |text, (sign, word)| text.replace(sign, word));
    let words = spelled.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

/// A function's name, in parentheses if a macro of the project would take a call to it.
pub(crate) fn past_macros(unit: &Unit, function: &str) -> String {
    let call = format!("{function}(");
    let is_macro = unit.files.iter().filter(|file| !file.is_system).any(|file| {
        file.text.match_indices(&call).any(|(at, _)| file.text[..at].trim_end().ends_with("define"))
    });
    if is_macro { format!("({function})") } else { function.into() }
}

/// `base`, then that with the joint and 2, 3 and so on.
pub(crate) fn numbered(base: &str, joint: &str) -> impl Iterator<Item = String> {
    (1..).map(move |number| if number == 1 { base.to_owned() } else { format!("{base}{joint}{number}") })
}

/// Hands out local names that hide nothing of the source.
pub(crate) struct Scope(HashSet<String>);

impl Scope {
    pub(crate) fn new(unit: &Unit) -> Self {
        let symbols = unit.symbols.iter().map(|symbol| &symbol.name);
        let constants = unit.types.enums.iter().flat_map(|of| &of.constants).map(|(name, _)| name);
        let aliases = unit.types.ids().filter_map(|id| match &unit.types[id] {
            Type::Alias { name, .. } => Some(name),
            _ => None,
        });
        Self(symbols.chain(constants).chain(aliases).map(|name| name.to_string()).collect())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// A name like the expression `wish`.
    pub(crate) fn claim(&mut self, wish: &str) -> String {
        let mut base = identifier(wish);
        // What is left of `_int` or `*` is no variable's name.
        let is_whole = base == wish || base.contains('_');
        let is_reserved = base.starts_with("pl_") || base.starts_with("PL_");
        if !is_whole || is_reserved || !base.starts_with(|c: char| c.is_ascii_alphabetic()) {
            base = format!("{}{base}", if base.is_empty() { "object" } else { "the_" });
        }
        numbered(&base, "_").find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

//! Names for tests and for their variables.

use std::collections::{HashMap, HashSet};

use pathlens_ir::{Type, Unit};
use pathlens_report::describe::{holding, last_choice};
use pathlens_search::{Datum, Decision, comparison};

use crate::constants::{path_result_name, returned_text};
use crate::tokens::{Kind, closing, is_in_word, tokens};
use crate::{Case, literal};

const MAX_CONDITION_LENGTH: usize = 48;
const MAX_RESULT_LENGTH: usize = 32;
const MOST_OTHER_NAMES: usize = 4;
/// With what stands around it, a name then fits a line.
const MAX_NAME_LENGTH: usize = 92;

/// Such as `test_parse_returns_false_when_checksum_differs_from_sum`.
pub(crate) fn test_name(case: &Case) -> String {
    let is_null = case.path.condition.to_string().ends_with("== NULL");
    named_for(
        case,
        last_choice(case.program, case.function, case.path).and_then(|it| choice(&in_words(&it), is_null)),
    )
}

/// Names that each tell of another decision on the path, with its condition.
pub(crate) fn other_names(case: &Case, decisions: &[&Decision]) -> Vec<[String; 2]> {
    let named =
        |condition: String| Some([named_for(case, Some(choice(&in_words(&condition), false)?)), condition]);
    decisions.iter().filter_map(|it| named(holding(case.program, it)?)).take(MOST_OTHER_NAMES).collect()
}

fn named_for(case: &Case, choice: Option<String>) -> String {
    let start = format!("test_{}", case.program.symbol(case.function).name);
    let result = result(case).map(|it| identifier(&it)).filter(|it| it.len() <= MAX_RESULT_LENGTH);
    let parts = result.into_iter().chain(choice.map(|it| format!("when_{it}")));
    parts.fold(
        start,
        |name, part| if name.len() + part.len() < MAX_NAME_LENGTH { format!("{name}_{part}") } else { name },
    )
}

/// What the statement that ends the path says. A value that it computes says nothing of the case.
fn result(case: &Case) -> Option<String> {
    let outcome = &case.path.tests[0].outcome;
    if outcome.exit.is_some() {
        return Some("exits".into());
    }
    let [only] = &outcome.returned[..] else { return None };
    let (types, text) = (case.program.types(only.ty), returned_text(case));
    let is_name = text.chars().all(is_in_word) && text.starts_with(|it: char| !it.is_ascii_digit());
    let is_constant = is_name && !text.contains(|it: char| it.is_lowercase());
    let constant = path_result_name(case, &only.value);
    let value = match only.value {
        Datum::Null => "null".into(),
        _ if *types.bare(only.ty.id) == Type::Bool => (only.value.bits() != Some(0)).to_string(),
        _ if is_constant => text.into(),
        _ if constant.is_some() => constant?,
        Datum::Signed(_) | Datum::Unsigned(_) => {
            let number = only.value.bits()? as i128;
            let is_written = tokens(text).iter().any(|it| it.text == number.unsigned_abs().to_string());
            let is_answer =
                matches!(number, 0 | 1) && (text.contains(['<', '=', '!']) || text.contains(" > "));
            let is_named = matches!(types.bare(only.ty.id), Type::Enum(_)) || (is_name && number < 0);
            match () {
                () if (is_written && !text.contains(['+', '*', '['])) || is_answer || is_named => {
                    literal::signed(types, Some(only.ty.id), number)
                }
                () => is_name.then(|| text.to_owned())?,
            }
        }
        _ => is_name.then(|| text.to_owned())?,
    };
    Some(format!("returns {value}"))
}

/// A condition as a few words. `None` if it has too many.
fn choice(condition: &str, is_null: bool) -> Option<String> {
    let is_call = |text: &str| text.starts_with(is_in_word) && text.ends_with(')');
    let all = match comparison(condition) {
        Some([left, operator, right]) => {
            let is_character = right.starts_with('\'');
            // Two members of one name are told apart by what holds them.
            let words = if gist(left) == gist(right) { identifier } else { gist };
            let [left, right] = [left, right].map(words);
            let is_constant =
                is_character || !right.contains(|it: char| it.is_lowercase()) || right.starts_with("minus_");
            let verb = match operator {
                "==" => "is",
                "!=" if is_constant => "is_not",
                "!=" => "differs_from",
                "<" => "is_below",
                ">" => "is_above",
                "<=" => "is_at_most",
                _ => "is_at_least",
            };
            vec![
                format!("{left}_{verb}_{right}"),
                format!("{left}_{}", if operator == "!=" { "differs" } else { "decides" }),
            ]
        }
        None => match condition.strip_prefix('!') {
            Some(rest) if is_null => vec![format!("{}_is_null", gist(rest))],
            Some(rest) if is_call(rest) => vec![format!("{}_returns_0", gist(rest))],
            Some(rest) => vec![format!("{}_is_0", gist(rest))],
            None if is_call(condition) => vec![format!("{}_returns_nonzero", gist(condition))],
            None => vec![format!("{}_is_set", gist(condition))],
        },
    };
    all.into_iter().find(|it| it.len() <= MAX_CONDITION_LENGTH && !it.starts_with(['_', '0', '1']))
}

/// An expression with no casts, no arguments, and only the last of each chain of members.
fn gist(text: &str) -> String {
    let (tokens, mut words, mut at) = (tokens(text), Vec::<&str>::new(), 0);
    while let Some(token) = tokens.get(at) {
        let end = closing(&tokens[at..]).filter(|_| token.text == "(").map(|length| at + length);
        let is_call = at > 0 && tokens[at - 1].kind == Kind::Word;
        let is_cast = |end: usize| {
            tokens[at + 1..end].iter().all(|it| it.kind == Kind::Word || it.text == "*")
                && tokens.get(end + 1).is_some_and(|it| it.kind == Kind::Word || it.text == "(")
        };
        let is_arrow = token.text == "-" && tokens.get(at + 1).is_some_and(|it| it.text == ">");
        match end {
            Some(end) if is_call || is_cast(end) => at = end,
            _ if is_arrow
                || (token.text == "."
                    && words.last().is_some_and(|it| !it.starts_with(|it: char| it.is_ascii_digit()))) =>
            {
                words.pop_if(|it| it.starts_with(is_in_word));
                at += usize::from(is_arrow);
            }
            _ => words.push(token.text),
        }
        at += 1;
    }
    let joined =
        words.iter().map(|it| if it.starts_with(is_in_word) { format!(" {it} ") } else { (*it).to_owned() });
    identifier(&joined.collect::<String>())
}

/// The last name in an expression, such as `next` in `list->next[2]`.
pub(crate) fn last_identifier(text: &str) -> &str {
    let is_name = |it: &&str| it.starts_with(|it: char| it.is_alphabetic() || it == '_');
    text.rsplit(|it| !is_in_word(it)).find(is_name).unwrap_or("object")
}

/// An identifier has no room for a sign, so `c == '-'` is `c == dash`.
fn in_words(condition: &str) -> String {
    const SIGNS: [(&str, &str); 35] = [
        (r"\0", "nul"),
        (r"\n", "newline"),
        (r"\r", "return"),
        (r"\t", "tab"),
        (r"\\", "backslash"),
        (r"\'", "apostrophe"),
        ("\"", "quote"),
        (r#"\""#, "quote"),
        (" ", "space"),
        ("0", "digit 0"),
        ("9", "digit 9"),
        (",", "comma"),
        (".", "dot"),
        (":", "colon"),
        (";", "semicolon"),
        ("-", "dash"),
        ("/", "slash"),
        ("*", "star"),
        ("=", "equals"),
        ("#", "hash"),
        ("_", "underscore"),
        ("$", "dollar"),
        ("@", "at sign"),
        ("?", "question mark"),
        ("^", "caret"),
        ("~", "tilde"),
        ("|", "bar"),
        ("&", "ampersand"),
        ("!", "bang"),
        ("(", "open paren"),
        (")", "close paren"),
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
#[derive(Clone)]
pub(crate) struct Scope {
    taken: HashSet<String>,
    /// What the test calls each variable of a scene.
    variables: HashMap<String, String>,
    counter: String,
}

impl Scope {
    pub(crate) fn new(unit: &Unit) -> Self {
        let symbols = unit.symbols.iter().map(|symbol| &symbol.name);
        let constants = unit.types.enums.iter().flat_map(|of| &of.constants).map(|(name, _)| name);
        let aliases = unit.types.ids().filter_map(|id| match &unit.types[id] {
            Type::Alias { name, .. } => Some(name),
            _ => None,
        });
        let taken = symbols.chain(constants).chain(aliases).map(|name| name.to_string()).collect();
        let mut scope = Self { taken, variables: HashMap::new(), counter: String::new() };
        scope.counter = scope.claim("i");
        scope
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// A name like the expression `wish`.
    pub(crate) fn claim(&mut self, wish: &str) -> String {
        let last = last_identifier(wish);
        let is_result = wish.rsplit(last).next().is_some_and(|rest| rest.starts_with("()"));
        let is_reserved = ["pl_", "PL_", "_", "std", "errno"].iter().any(|it| last.starts_with(it));
        self.claim_exactly(&format!(
            "{}{last}{}",
            if is_reserved { "the_" } else { "" },
            if is_result { "_result" } else { "" }
        ))
    }

    pub(crate) fn claim_exactly(&mut self, base: &str) -> String {
        numbered(base, "_").find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }

    pub(crate) fn claim_variable(&mut self, name: &str) -> String {
        let own = self.claim(name);
        self.variables.insert(name.to_owned(), own.clone());
        own
    }

    pub(crate) fn variable_for(&self, name: &str) -> Option<&String> {
        self.variables.get(name)
    }

    /// The variable of every loop.
    pub(crate) fn counter(&self) -> String {
        self.counter.clone()
    }

    /// The head of a loop.
    pub(crate) fn count_to(&self, first: usize, end: usize) -> String {
        format!("for (int {0} = {first}; {0} < {end}; {0}++) ", self.counter)
    }
}

//! Sorts a test's statements into variables, stores, expected calls and checks. A variable `x` is spelled `@x` here.

use std::collections::HashMap;

use pathlens_ir::Unit;
use pathlens_search::{Datum, normal_spelling};

use super::syntax::{
    assignment, call, calls, counted, declaration, flattened, number, replaced, split, string, uncast,
};
use crate::check::Check;
use crate::literal::answer;
use crate::tokens::tokens;

/// What stands in the place of the call.
pub(super) const RESULT: &str = "pl_result";
/// Loops are not unrolled past this many checks.
const MOST_CHECKS: usize = 1 << 16;
/// How the statements start that say nothing of a test's input or outcome.
const IDLE: [&str; 9] = [
    "pl_ignore_leaks",
    "PL_VERIFY",
    "pl_stub_",
    "pl_expects_exit",
    "PL_CHECK(!pl_expects_exit",
    "(void)pl_result",
    "PL_ANY_",
    "}",
    "break",
];

pub(super) struct Local {
    pub name: String,
    /// With its length.
    pub ty: String,
    /// What it is an array of, or points to if it is allocated.
    pub element: String,
    is_single: bool,
}

#[derive(Default)]
pub(super) struct Expected {
    /// That of its fake or, in format 1, of its stub.
    pub callee: String,
    pub arguments: Vec<Option<String>>,
    /// By what follows the name of the call's result, the values that it gives.
    pub answers: Vec<(String, String)>,
    pub is_query: bool,
    /// Whether its place among the calls is known.
    pub is_placed: bool,
}

pub(super) struct Statements<'a> {
    pub unit: &'a Unit,
    pub locals: Vec<Local>,
    /// The names that stand for other places.
    aliases: HashMap<String, String>,
    /// Each place, with the text of its value.
    pub stores: Vec<(String, String)>,
    pub expected: Vec<Expected>,
    /// The functions of format 1, each with the one that it stands in for.
    pub stubs: HashMap<String, String>,
    pub checks: Vec<(String, String)>,
    pub givens: Vec<(String, Datum)>,
    /// Statements that are only compared.
    pub others: Vec<String>,
    pub has_calls: bool,
    pub has_strangers: bool,
}

pub(super) fn is_expectation(line: &str) -> bool {
    ["PL_EXPECT(", "PL_ANSWER(", "PL_ANSWER_LINE("].iter().any(|it| line.contains(it))
}

impl<'a> Statements<'a> {
    pub(super) fn new(unit: &'a Unit) -> Self {
        let (locals, aliases, stores, expected, stubs, checks, givens, others) = Default::default();
        Self {
            unit,
            locals,
            aliases,
            stores,
            expected,
            stubs,
            checks,
            givens,
            others,
            has_calls: false,
            has_strangers: false,
        }
    }

    /// A place or a value in normal spelling.
    pub(super) fn spelled(&self, text: &str) -> String {
        let local = |word: &str| {
            let local = self.locals.iter().rfind(|it| it.name == word);
            self.aliases
                .get(word)
                .cloned()
                .or(local.map(|it| if it.is_single { format!("(*@{word})") } else { format!("@{word}") }))
        };
        normal_spelling(&replaced(text, local))
    }

    /// Takes in a statement before the call.
    pub(super) fn arrange(&mut self, text: &str) {
        let (times, text) = counted(text).map_or((1, text), |it| (it.rounds.len(), it.body));
        let is_foreign = |name: &str| {
            !["PL_", "pl_", "__", "_Alignas", "sizeof", "setjmp", "sigsetjmp", "_setjmp"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        let is_record =
            |it: &super::syntax::Call| it.arguments.first().is_some_and(|it| split(it, ":").len() == 2);
        let value = declaration(text).map_or(Some(text), |it| it.value).unwrap_or_default();
        let has_call = !is_expectation(text)
            && calls(value)
                .iter()
                .any(|it| is_foreign(it.name) && !is_record(it) && !value[..it.bytes.start].ends_with('('));
        self.has_calls |= has_call || (call(text).is_some_and(|it| Check::named(it.name).is_some()));
        if let Some(own) = declaration(text) {
            let sizes = tokens(own.value.filter(|_| own.is_allocated()).unwrap_or_default())
                .into_iter()
                .map(|it| it.text);
            let sizes = Vec::from_iter(
                sizes.filter(|it| it.starts_with(|it: char| it.is_ascii_digit()) && *it != "1"),
            );
            let ty = format!("{}{}", own.ty.concat().replace(' ', ""), sizes.join("+"));
            let element = own.ty[0].trim();
            let element =
                element.strip_suffix('*').filter(|_| own.is_allocated()).unwrap_or(element).to_owned();
            self.locals.push(Local {
                element,
                name: own.name.into(),
                ty,
                is_single: !own.is_array() && !own.is_allocated(),
            });
            own.value
                .filter(|it| !own.is_allocated() && *it != "{0}" && !has_call)
                .into_iter()
                .for_each(|it| self.store(own.name, it));
        } else if let Some((place, value)) = assignment(text).filter(|_| !has_call) {
            self.assign(place, value);
        } else if let Some(own) =
            call(text).filter(|it| it.name.starts_with("PL_") && Check::named(it.name).is_none())
        {
            (0..times.min(MOST_CHECKS.saturating_sub(self.expected.len())))
                .for_each(|_| _ = self.script(own.name, &own.arguments));
        } else if let Some(own) = call(text).filter(|it| it.name == "pl_set_errno") {
            self.assign("errno", own.arguments.first().unwrap_or(&""));
        } else if !text.is_empty() {
            self.has_strangers |=
                !self.has_calls && !["pl_", "__builtin_", "switch"].iter().any(|it| text.starts_with(it));
            self.others.push(self.spelled(text));
        }
    }

    fn assign(&mut self, place: &str, value: &str) {
        if let Some(allocator) = place.strip_prefix("pl_failing_") {
            for part in split(value, "|") {
                let shift =
                    part.strip_prefix("1ULL << ").and_then(|it| it.parse::<usize>().ok()?.checked_add(1));
                let number = shift.or_else(|| call(part)?.arguments.first()?.parse().ok());
                self.stores.extend(number.map(|it| (answer(allocator, it), "NULL".to_owned())));
            }
        } else if let Some(function) = place.strip_prefix("pl_stub_") {
            self.stubs.insert(value.to_owned(), function.to_owned());
        } else if !place.starts_with("pl_expects_exit") {
            self.store(place, value);
        }
    }

    fn store(&mut self, place: &str, value: &str) {
        let start = self.spelled(place);
        let is_array = self.locals.iter().any(|it| it.name == place && !it.is_single);
        for (way, value) in flattened(value) {
            match string(value).filter(|_| is_array && way.is_empty()) {
                Some(bytes) => self.stores.extend(
                    bytes.iter().enumerate().map(|(at, it)| (format!("{start}[{at}]"), it.to_string())),
                ),
                None => self.stores.push((format!("{start}{way}"), value.to_owned())),
            }
        }
    }

    /// One of the header's macros for outside calls and registers.
    fn script(&mut self, name: &str, arguments: &[&str]) -> Option<()> {
        let bytes = |position: &str, text: &str| {
            let bytes = string(text).unwrap_or_default().into_iter().enumerate();
            Vec::from_iter(bytes.map(|(at, byte)| (format!(".arg{position}[{at}]"), byte.to_string())))
        };
        let one = |way: String, value: &str| vec![(way, value.to_owned())];
        let more = match (name, arguments) {
            ("PL_ANSWER", [own, results @ ..]) => {
                return results.iter().try_for_each(|it| self.expect(own, one(String::new(), it)));
            }
            ("PL_ANSWER_LINE", [own, text]) => return self.expect(own, bytes("1", text)),
            ("PL_EXPECT", [own]) => {
                return self.expect(
                    own,
                    if own.starts_with("fgets(") { one(String::new(), "NULL") } else { vec![] },
                );
            }
            ("PL_FILL", [position, text]) => bytes(position, text),
            ("PL_SET", [position, _, index, value]) => one(format!(".arg{position}[{index}]"), value),
            ("PL_SET_MEMBER", [position, _, member, value]) => {
                one(format!(".arg{position}[0].{member}"), value)
            }
            ("PL_SET_AT", [position, offset, _, value]) => one(format!(".arg{position}+{offset}"), value),
            ("PL_SET_ERRNO", [value]) => one(".errno".into(), value),
            ("PL_ANY_TIMES", _) => return self.expected.last_mut().map(|it| it.is_query = true),
            ("PL_READS", [bits, address, values @ ..]) => {
                for (sign, (at, value)) in
                    ["u", ""].into_iter().flat_map(|sign| values.iter().enumerate().map(move |it| (sign, it)))
                {
                    let name = format!(
                        "*({sign}int{bits}_t *){address}{}",
                        answer("", at + 1).trim_start_matches("()")
                    );
                    self.givens.push((normal_spelling(&name), number(self.unit, value)?));
                }
                self.others.push(arguments.concat());
                vec![]
            }
            ("PL_WRITES", [_, address, ..]) => {
                self.checks.push((format!("{address}#{}", self.checks.len()), arguments.concat()));
                vec![]
            }
            _ => {
                self.has_strangers |= name != "PL_ANY_ORDER";
                vec![]
            }
        };
        self.expected.last_mut().map(|it| it.answers.extend(more))
    }

    fn expect(&mut self, text: &str, answers: Vec<(String, String)>) -> Option<()> {
        let own = call(text)?;
        let arguments = own
            .arguments
            .iter()
            .map(|it| (*it != "PL_ANY" && !it.ends_with('}')).then(|| (*it).to_owned()))
            .collect();
        self.expected.push(Expected {
            callee: own.name.into(),
            arguments,
            answers,
            is_query: false,
            is_placed: true,
        });
        Some(())
    }

    /// Takes in the statement with the call, or a later one.
    pub(super) fn observe(&mut self, text: &str) {
        let guarded = text.strip_prefix("if (!").and_then(|it| it.strip_suffix(") return"));
        if let Some(own) = counted(text) {
            for round in own
                .rounds
                .take(MOST_CHECKS.saturating_sub(self.checks.len()))
                .filter(|_| counted(own.body).is_none())
            {
                self.observe(&replaced(own.body, |it| (it == own.counter).then(|| round.to_string())));
            }
        } else if text == RESULT
            || text.is_empty()
            || IDLE.iter().any(|it| text.starts_with(it))
            || text.starts_with("pl_failing_")
        {
        } else if let Some((actual, expected)) = check(guarded.unwrap_or(text)) {
            self.add_check(actual, expected);
        } else if let Some((name, value)) = declaration(text).and_then(|it| Some((it.name, it.value?))) {
            self.aliases.insert(name.to_owned(), format!("({})", self.spelled(value)));
        } else if let Some((actual, expected)) =
            text.strip_prefix("assert ").map(|it| it.split_once(" == ").unwrap_or((it, "")))
        {
            let (actual, truth) = actual.strip_prefix('!').map_or((actual, "true"), |it| (it, "false"));
            self.checks
                .push((self.spelled(actual), if expected.is_empty() { truth } else { expected }.to_owned()));
        } else if text.starts_with("PL_CHECK_EXITS") || text.starts_with("if (setjmp(pl_exit_point)") {
            self.checks.push((RESULT.into(), "exit".into()));
        } else {
            let freed = call(text).filter(|it| matches!(it.name, "PL_FREE" | "__builtin_free"));
            self.others.push(freed.map_or_else(
                || self.spelled(text),
                |it| format!("free {}", self.spelled(&it.arguments.concat())),
            ));
        }
    }

    fn add_check(&mut self, actual: &str, expected: Expectation) {
        match expected {
            Expectation::Value(value) => self.checks.push((self.spelled(actual), value.to_owned())),
            Expectation::Bytes(bytes) => {
                let start = uncast(actual);
                let (array, first) = start
                    .rsplit_once(" + ")
                    .and_then(|(array, first)| Some((array, first.parse().ok()?)))
                    .unwrap_or((start, 0usize));
                let array = self.spelled(array);
                let places = (first..).map(|at| format!("{array}[{at}]"));
                self.checks.extend(places.zip(bytes.iter().map(u8::to_string)));
            }
        }
    }
}

pub(super) enum Expectation<'a> {
    Value(&'a str),
    Bytes(Vec<u8>),
}

/// What an assertion of any framework is about, and what it expects of that.
pub(super) fn check(text: &str) -> Option<(&str, Expectation<'_>)> {
    let own = call(text)?;
    let ((check, is_swapped), mut arguments) = (Check::named(own.name)?, own.arguments);
    if is_swapped && arguments.len() > 1 {
        arguments.swap(0, 1);
    }
    let bytes = |arguments: &[&str], end: &[u8]| {
        Some(Expectation::Bytes([&string(arguments.get(1)?)?, end].concat()))
    };
    Some(match (check, &arguments[..]) {
        (Check::Text, [actual, _]) => (*actual, bytes(&arguments, &[0])?),
        (Check::Bytes, [actual, ..]) => (*actual, bytes(&arguments, &[])?),
        (_, [actual, expected]) => (*actual, Expectation::Value(expected)),
        (_, [condition]) => {
            let compared =
                condition.strip_suffix(" == 0").and_then(call).filter(|it| it.name == "__builtin_memcmp");
            let signs = [" != ", " == ", " < ", " > "]
                .into_iter()
                .filter_map(|sign| Some((condition.rfind(sign)?, sign)));
            match (compared, signs.max()) {
                (Some(it), _) => (*it.arguments.first()?, bytes(&it.arguments, &[])?),
                (_, Some((at, " == "))) => (&condition[..at], Expectation::Value(&condition[at + 4..])),
                (_, Some((at, _))) => (&condition[..at], Expectation::Value(&condition[at + 1..])),
                _ => (*condition, Expectation::Value("true")),
            }
        }
        _ => return None,
    })
}

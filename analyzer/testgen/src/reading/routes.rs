//! Names each of a test's variables by the way that the function under test gets to it, as a search does.

use std::collections::HashMap;

use pathlens_ir::{Program, SymbolRef};
use pathlens_search::{Datum, Scene, normal_spelling};

use super::statements::Statements;
use super::syntax::{flattened, number, string, uncast};
use super::{CHECKED, DECLARED, Facts};
use crate::fakes::FAKE;
use crate::literal::answer;
use crate::tokens::is_in_word;
use crate::variadic::list_parameter;

/// A variable that more pointers lead to is not named by the rest.
const MOST_NAMES: usize = 6;
const DEEPEST: usize = 200;

enum Value {
    Number(Datum),
    Null,
    Text(Vec<u8>),
    /// To an element of a variable.
    Pointer(String, i64),
    /// A variable itself.
    Whole(String),
    Other(String),
}

#[derive(Clone)]
struct Route {
    name: String,
    /// The element that it leads to. `None` if it names the variable itself.
    index: Option<i64>,
}

pub(super) struct Router<'a> {
    program: &'a Program,
    statements: &'a Statements<'a>,
    /// By variable.
    stores: HashMap<&'a str, Vec<&'a (String, String)>>,
    routes: HashMap<String, Vec<Route>>,
    /// The pointer that leads to each fake.
    callbacks: HashMap<String, String>,
    /// The variables that are being visited.
    open: Vec<String>,
    givens: Vec<(String, Datum)>,
    /// Their variables are yet to be named.
    facts: Vec<(String, String)>,
}

/// The variable that a place lies in. It is empty for a global.
fn variable_of(place: &str) -> &str {
    let rest = place.split_once('@').map_or("", |(_, rest)| rest);
    &rest[..rest.find(|it| !is_in_word(it)).unwrap_or(rest.len())]
}

impl Route {
    /// What follows the variable in a place, after this name.
    fn before(&self, rest: &str) -> String {
        let element = rest
            .strip_prefix('[')
            .and_then(|it| it.split_once(']'))
            .and_then(|(at, rest)| Some((at.parse::<i64>().ok()?, rest)));
        match (self.index, element) {
            (None, Some((0, rest))) => format!("{}{rest}", self.name),
            (None, _) => format!("&{}{rest}", self.name),
            (Some(index), Some((at, rest))) => format!("{}[{}]{rest}", self.name, at.saturating_sub(index)),
            (Some(0), _) => format!("{}{rest}", self.name),
            (Some(index), _) => format!("({}-{index}){rest}", self.name),
        }
    }
}

impl<'a> Router<'a> {
    pub(super) fn new(program: &'a Program, statements: &'a Statements) -> Self {
        let mut stores = HashMap::<_, Vec<_>>::new();
        statements.stores.iter().for_each(|it| stores.entry(variable_of(&it.0)).or_default().push(it));
        let (routes, callbacks, open, facts) = Default::default();
        Self {
            program,
            statements,
            stores,
            routes,
            callbacks,
            open,
            givens: statements.givens.clone(),
            facts,
        }
    }

    /// The inputs and the facts, given the call's arguments. Those that a scene gives are no inputs.
    pub(super) fn finish(
        mut self,
        function: SymbolRef,
        arguments: &[&str],
        (is_built, scene): (bool, Option<&Scene>),
    ) -> (Vec<(String, Datum)>, Facts) {
        let parameters = self.program.function(function).map_or(&[][..], |it| &it.parameters);
        let named = list_parameter(self.program, function)
            .filter(|at| arguments.get(*at).is_none_or(|it| !self.is_list(it)))
            .unwrap_or(parameters.len());
        let is_input =
            |at: usize| !is_built || at >= parameters.len() || scene.is_some_and(|it| it.invents(at));
        for (position, argument) in arguments.iter().enumerate().filter(|(at, _)| is_input(*at)) {
            let name = parameters[..named]
                .get(position)
                .map_or_else(|| answer("va_arg", position + 1 - named), |it| it.name.to_string());
            flattened(argument)
                .into_iter()
                .for_each(|(way, value)| self.visit(format!("{name}{way}"), value, true));
        }
        for (place, value) in self.stores.get("").cloned().unwrap_or_default() {
            self.visit(place.clone(), value, true);
        }
        self.add_calls();
        self.relate_pointers();
        for (ordinal, local) in self.statements.locals.iter().enumerate() {
            if is_built {
                self.routes
                    .entry(local.name.clone())
                    .or_insert_with(|| vec![Route { name: format!("${ordinal}"), index: Some(0) }]);
            }
            self.facts.push((format!("@{}{DECLARED}", local.name), local.ty.replace("[1]", "")));
        }
        let checks = self
            .statements
            .checks
            .iter()
            .map(|(place, value)| (format!("{CHECKED}{place}"), self.text_of(value)));
        let others = self.statements.others.iter().map(|it| (it.clone(), String::new()));
        let all = self.facts.iter().cloned().chain(checks).chain(others);
        let facts =
            all.filter_map(|(place, value)| Some((self.named(&place)?, self.named(&value)?))).collect();
        (self.givens, facts)
    }

    /// Format 1 passed an empty one itself.
    fn is_list(&self, argument: &str) -> bool {
        self.statements.locals.iter().any(|it| argument.ends_with(&it.name) && it.ty == "__builtin_va_list")
    }

    fn add_calls(&mut self) {
        let (mut counts, mut order) = (HashMap::<String, usize>::new(), 0);
        for call in &self.statements.expected {
            let callee = self.callbacks.get(&call.callee).unwrap_or(&call.callee).clone();
            let count = counts.entry(callee.clone()).and_modify(|it| *it += 1).or_insert(1);
            let name = answer(&callee, *count);
            for (position, argument) in call.arguments.iter().enumerate() {
                self.facts.extend(
                    argument
                        .as_ref()
                        .map(|it| (format!("{CHECKED}{name} argument {position}"), self.text_of(it))),
                );
            }
            call.answers.iter().for_each(|(way, value)| self.visit(format!("{name}{way}"), value, true));
            order += usize::from(!call.is_query);
            self.facts.extend(call.is_placed.then(|| (format!("{name} comes"), order.to_string())));
        }
        self.facts.extend((order > 0).then(|| (format!("{CHECKED}pl_calls"), order.to_string())));
    }

    /// Gives a value to the input of this name, and to all that it leads to. With `is_said`, a zero is a fact too.
    fn visit(&mut self, name: String, text: &str, is_said: bool) {
        let fact = match self.value(text) {
            Value::Number(number) => {
                self.givens.push((name.clone(), number.clone()));
                (is_said || number.bits() != Some(0)).then(|| self.text_of(text))
            }
            Value::Null => {
                self.givens.push((format!("{name}==NULL"), Datum::Unsigned(1)));
                is_said.then(|| "NULL".to_owned())
            }
            Value::Text(bytes) => {
                self.givens.extend(
                    bytes
                        .iter()
                        .enumerate()
                        .map(|(at, it)| (format!("{name}[{at}]"), Datum::Unsigned((*it).into()))),
                );
                Some(self.text_of(text))
            }
            Value::Whole(variable) => return self.enter(variable, Route { name, index: None }),
            Value::Pointer(variable, index) => {
                let is_first = !self.routes.contains_key(&variable);
                self.enter(variable.clone(), Route { name: name.clone(), index: Some(index) });
                // The code may cast it back to the variable's type.
                let local = self
                    .statements
                    .locals
                    .iter()
                    .find(|it| it.name == variable && !it.ty.starts_with("_Alignas"));
                if let Some(local) = local.filter(|_| is_first && index == 0 && uncast(text) != text) {
                    self.enter(
                        variable,
                        Route {
                            name: normal_spelling(&format!("(({} *){name})", local.element)),
                            index: Some(0),
                        },
                    );
                }
                (!is_first).then(|| self.text_of(text))
            }
            Value::Other(word) if word.starts_with(FAKE) || word.starts_with("test_") => {
                self.callbacks.entry(word.trim_start_matches(FAKE).to_owned()).or_insert(name);
                return;
            }
            Value::Other(other) => {
                let table = self
                    .program
                    .find(other.trim_start_matches('&'))
                    .filter(|at| self.program.function(*at).is_none());
                let table = table.map(|at| Datum::Symbol { key: self.program.key(at).clone(), offset: 0 });
                self.givens.extend(table.map(|it| (name.clone(), it)));
                Some(other)
            }
        };
        self.facts.extend(fact.map(|value| (name, value)));
    }

    fn enter(&mut self, variable: String, route: Route) {
        let routes = self.routes.entry(variable.clone()).or_default();
        routes.push(route.clone());
        let (is_first, facts) = (routes.len() == 1, self.facts.len());
        if routes.len() > MOST_NAMES || self.open.contains(&variable) || self.open.len() > DEEPEST {
            return;
        }
        self.open.push(variable.clone());
        for (place, value) in self.stores.get(&*variable).cloned().unwrap_or_default() {
            let Some((start, rest)) = place.split_once(&format!("@{variable}")) else { continue };
            self.visit(format!("{start}{}", route.before(rest)), value, false);
        }
        self.open.pop();
        self.facts.truncate(if is_first { usize::MAX } else { facts });
    }

    /// Says how the pointers into one variable lie to each other.
    fn relate_pointers(&mut self) {
        for routes in self.routes.values() {
            let pointers =
                Vec::from_iter(routes.iter().take(MOST_NAMES).filter_map(|it| Some((&it.name, it.index?))));
            for ((one, own), (other, theirs)) in
                pointers.iter().flat_map(|one| pointers.iter().map(move |other| (one, other)))
            {
                if one != other {
                    self.givens.push((
                        format!("({one}-{other})"),
                        Datum::Signed(i128::from(*own) - i128::from(*theirs)),
                    ));
                    self.givens
                        .extend((own == theirs).then(|| (format!("{one}=={other}"), Datum::Unsigned(1))));
                }
            }
        }
    }

    fn value(&self, text: &str) -> Value {
        let bare = uncast(text);
        let constant = number(self.statements.unit, text).map(Value::Number);
        constant.or_else(|| string(bare).map(Value::Text)).unwrap_or_else(|| {
            let spelled = self.statements.spelled(bare);
            let variable = variable_of(&spelled).to_owned();
            match spelled.trim_matches(['(', ')']).strip_prefix(&format!("@{variable}")) {
                _ if bare == "NULL" => Value::Null,
                Some("") => Value::Pointer(variable, 0),
                Some("[0]") => Value::Whole(variable),
                Some(rest) => match rest.strip_prefix('+').and_then(|it| it.parse().ok()) {
                    Some(index) => Value::Pointer(variable, index),
                    None => Value::Other(spelled),
                },
                None => Value::Other(spelled),
            }
        })
    }

    /// As a fact has it.
    fn text_of(&self, text: &str) -> String {
        match self.value(text) {
            Value::Number(Datum::Signed(number)) => number.to_string(),
            Value::Number(real) => {
                format!("{:x?} {}", real.bits(), if text.ends_with('L') { text } else { "" })
            }
            Value::Null => "NULL".into(),
            Value::Text(bytes) => format!("{bytes:?}"),
            Value::Other(word) if word.starts_with(FAKE) || word.starts_with("test_") => "a callback".into(),
            _ => self.statements.spelled(uncast(text)),
        }
    }

    /// With each variable's route in its place. `None` if one has none.
    fn named(&self, text: &str) -> Option<String> {
        let mut parts = text.split('@');
        let mut named = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (variable, rest) = part.split_at(part.find(|it| !is_in_word(it)).unwrap_or(part.len()));
            named += &self.routes.get(variable)?.first()?.before(rest);
        }
        Some(named)
    }
}

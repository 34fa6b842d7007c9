//! A test as the user reads it: exact values for scripts, and a sentence for people.

mod datum;
mod writer;

use pathlens_search::InputOrigin;
use pathlens_search::Script;
use std::sync::Arc;

use pathlens_ir::Program;
use pathlens_search::{Binding, Datum, Test};
use serde::Deserializer;
use serde::ser::{Serialize, SerializeMap, Serializer};

pub(crate) use self::datum::exact;
use self::datum::{NON_NULL, exists, is_own_object, outside_call, returned};
use self::writer::Writer;

/// One input and its outcome. It holds only text, so it outlives the program that it came from.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
#[serde(remote = "Self")]
pub struct Example {
    #[serde(with = "Values")]
    inputs: Values,
    returns: Option<String>,
    exits: Option<String>,
    #[serde(with = "Values")]
    writes: Values,
    calls: Vec<String>,
    volatile_writes: Vec<String>,
    /// Such as `find(s = "ab", c = 'b') with limit = 3`.
    pub call: String,
    effects: Vec<(Verb, String)>,
    /// Where the input comes from.
    pub origin: InputOrigin,
    /// The statements that build its state, and the declarations of their variables.
    pub(crate) setup: Vec<String>,
    pub(crate) variables: Vec<String>,
    /// The call that follows them.
    pub(crate) last_call: Option<String>,
    /// The public caller that it is an input of, if not of the function itself.
    pub(crate) through: Option<String>,
}

/// An example with all its words, where the JSON has only its values.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct WholeExample(
    #[serde(serialize_with = "Example::serialize", deserialize_with = "Example::deserialize_shared")]
    pub(crate) Arc<Example>,
);

/// C expressions and their values, in order. Each ends with a NUL, which none holds.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(remote = "Self")]
pub(crate) struct Values(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
enum Verb {
    Return,
    Exit,
    Set,
    Call,
    Write,
    GoRound,
}

#[derive(Clone, Copy)]
enum Tense {
    Past,
    Present,
}

/// How many values of one list a sentence names.
const LISTED: usize = 8;
const LONGEST_STATEMENT: usize = 100;

impl Example {
    /// `mid(x = 3, y = 2, z = 1) returns 2`.
    pub fn story(&self) -> String {
        format!("{} {}", self.call, self.outcome())
    }

    /// `returns 2`.
    pub fn outcome(&self) -> String {
        tell(&self.effects, Tense::Present)
    }

    /// `mid(x = 3, y = 2, z = 1) returned 2`.
    pub fn past_story(&self) -> String {
        format!("{} {}", self.call, self.past_outcome())
    }

    /// `returned 2`.
    pub(crate) fn past_outcome(&self) -> String {
        tell(&self.effects, Tense::Past)
    }

    /// The inputs of one seed in two versions, each of which lists only those that it read; and the call with them.
    pub(crate) fn inputs_with(&self, earlier: &Self, rename: impl Fn(&str) -> String) -> (Values, String) {
        let is_listed = |name: &str| self.inputs.iter().any(|(known, _)| known == name);
        let renamed = earlier.inputs.iter().map(|(name, value)| (rename(name), value));
        let (known, more): (Vec<_>, Vec<_>) = renamed.partition(|(name, _)| is_listed(name));
        let (mut all, mut own_call) = (Values(String::new()), self.call.clone());
        for (name, value) in self.inputs.iter() {
            // A version that never uses a pointer does not know that it equals another.
            let told = known.iter().find(|(it, told)| it == name && value == NON_NULL && *told != value);
            if let Some((_, told)) = told {
                for start in ["(", " "] {
                    own_call = own_call
                        .replace(&format!("{start}{name} = {value}"), &format!("{start}{name} = {told}"));
                }
            }
            all.push(name, told.map_or(value, |(_, told)| told));
        }

        let call = match more.len() {
            _ if self.origin == InputOrigin::Built => self.call.clone(),
            0 => own_call,
            _ if more.len() + self.inputs.iter().count() == earlier.inputs.iter().count() => {
                earlier.call.clone()
            }
            _ => {
                let more: Vec<_> = more.iter().map(|(name, value)| format!("{name} = {value}")).collect();
                let joint = if self.call.contains(") with ") { "," } else { " with" };
                format!("{own_call}{joint} {}", list(more.iter().map(String::as_str).collect()))
            }
        };

        more.iter().for_each(|(name, value)| all.push(name, value));
        (all, call)
    }

    /// The result, unless `other` has the same. Then the rest of the outcome that `other` lacks.
    pub(crate) fn outcome_beside(&self, other: Option<&Self>) -> String {
        match (&self.returns, other) {
            (Some(result), _) if other.is_none_or(|other| other.returns != self.returns) => result.clone(),
            (_, Some(other)) => tell(self.effects_not_in(other), Tense::Present),
            (_, None) => tell(&self.effects, Tense::Present),
        }
    }

    /// `mid(x = 3, y = 2, z = 1) returned 2, now returns 3`, or `None` if the outcomes read the same.
    pub(crate) fn contrast(&self, now: &Self) -> Option<String> {
        Some(format!("{} {}", self.call, self.change_to(now)?))
    }

    /// `returned 2, now returns 3`.
    pub(crate) fn change_to(&self, now: &Self) -> Option<String> {
        let (mut lost, mut gained) = (self.effects_not_in(now), now.effects_not_in(self));
        // A long run of writes is told from where the two part.
        let shared =
            self.volatile_writes.iter().zip(&now.volatile_writes).take_while(|(old, new)| old == new).count();
        let [old, new] = [self, now].map(|it| (Verb::Write, in_order(&it.volatile_writes[shared..])));
        for (effects, rest) in [(&mut lost, &old), (&mut gained, &new)] {
            effects.retain(|(verb, _)| *verb != Verb::Write);
            effects.extend((!rest.1.is_empty()).then_some(rest));
        }
        Some(match (lost.is_empty(), gained.is_empty()) {
            (true, true) if self.calls == now.calls => return None,
            (true, true) => "now makes its calls in another order or number".to_owned(),
            (true, false) => format!("now also {}", tell(gained, Tense::Present)),
            (false, true) => format!("no longer {}", tell(lost, Tense::Present)),
            (false, false) => format!("{}, now {}", tell(lost, Tense::Past), tell(gained, Tense::Present)),
        })
    }

    /// `program` must be the one that the test was found in.
    pub(crate) fn new(program: &Program, function: &str, test: &Test) -> Arc<Self> {
        let writer = Writer { program, test };
        let inputs: Vec<_> = test.inputs.iter().filter(|binding| exists(binding, test)).collect();
        let writes: Vec<_> = test.outcome.writes.iter().collect();
        let outcome = &test.outcome;
        let exits = outcome.exit.as_ref().map(exact);
        let calls: Vec<_> = outcome.calls.iter().map(outside_call).collect();
        let volatile_writes: Vec<_> =
            outcome.volatile_writes.iter().map(|it| format!("{} = {}", it.name, exact(&it.value))).collect();
        let mut told = writes.clone();
        told.retain(|write| outcome.volatile_writes.iter().all(|it| *it.name != write.name));
        let effects = (returned(&outcome.returned, |binding| writer.readable(binding)).into_iter())
            .map(|value| (Verb::Return, value))
            .chain(exits.clone().map(|status| (Verb::Exit, status)))
            .chain(writer.fold(&told, false).into_iter().map(|(_, write)| (Verb::Set, write)))
            .chain(calls.iter().map(|call| (Verb::Call, call.clone())))
            .chain((!volatile_writes.is_empty()).then(|| (Verb::Write, in_order(&volatile_writes))))
            .chain(outcome.goes_round.then(|| (Verb::GoRound, "round its loop".to_owned())))
            .collect();
        let script = test.seed.scene().and_then(|it| it.script(program)).unwrap_or_default();
        let (mut call, mut origin) = (writer.call(function, &inputs), test.origin());
        let flat = test.flat.as_deref().unwrap_or(test);
        let mut values =
            Values::of(&Vec::from_iter(flat.inputs.iter().filter(|binding| exists(binding, flat))));
        if origin == InputOrigin::Built {
            script
                .arguments
                .iter()
                .filter(|_| test.flat.is_none())
                .for_each(|(name, value)| values.push(name, value));
            call = story(&script, call.split_once(") with ").map(|(_, answers)| answers));
        }
        let last = test.seed.scene().and_then(|it| it.0.last()?.function());
        let mut setup = script.setup;
        setup.extend(
            program
                .find(function)
                .and_then(|at| program.function(at))
                .into_iter()
                .flat_map(|it| it.setup())
                .map(str::to_owned),
        );
        if origin == InputOrigin::Invented && !setup.is_empty() && !test.has_state() {
            origin = InputOrigin::Example;
        }
        Arc::new(Self {
            origin,
            setup,
            variables: script.declarations,
            last_call: Some(script.call).filter(|it| !it.is_empty()),
            through: last
                .filter(|key| ***key != *function)
                .and_then(|key| Some(program.symbol(program.find(key)?).name.to_string())),
            inputs: values,
            returns: returned(&outcome.returned, |binding| exact(&binding.value)),
            exits,
            writes: Values::of(&Vec::from_iter(&flat.outcome.writes)),
            calls,
            volatile_writes,
            call,
            effects,
        })
    }

    pub(crate) fn serialize_inputs<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("inputs", &self.inputs)?;
        self.add_origin(&mut map)?;
        map.end()
    }

    pub(crate) fn serialize_origin<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.add_origin(&mut map)?;
        map.end()
    }

    fn add_origin<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry("origin", &self.origin)?;
        self.last_call.iter().try_for_each(|call| map.serialize_entry("last_call", call))?;
        self.through.iter().try_for_each(|caller| map.serialize_entry("through", caller))?;
        let lists = [("variables", &self.variables), ("setup", &self.setup)];
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .try_for_each(|(name, list)| map.serialize_entry(name, list))
    }

    fn deserialize_shared<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Self>, D::Error> {
        Self::deserialize(deserializer).map(Arc::new)
    }

    fn effects_not_in(&self, other: &Self) -> Vec<&(Verb, String)> {
        let others = rustc_hash::FxHashSet::from_iter(&other.effects);
        self.effects.iter().filter(|effect| !others.contains(effect)).collect()
    }
}

impl Serialize for Example {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("inputs", &self.inputs)?;
        self.add_origin(&mut map)?;
        map.serialize_entry("returns", &self.returns)?;
        if let Some(status) = &self.exits {
            map.serialize_entry("exits", status)?;
        }
        if !self.writes.0.is_empty() {
            map.serialize_entry("writes", &self.writes)?;
        }
        if !self.calls.is_empty() {
            map.serialize_entry("calls", &self.calls)?;
        }
        if !self.volatile_writes.is_empty() {
            map.serialize_entry("volatile_writes", &self.volatile_writes)?;
        }
        map.end()
    }
}

impl Values {
    fn of(bindings: &[&Binding]) -> Self {
        let mut values = Self(String::with_capacity(bindings.iter().map(|it| it.name.len() + 6).sum()));
        for binding in bindings {
            match &binding.value {
                _ if is_own_object(binding) => values.push(&binding.name, NON_NULL),
                Datum::Signed(value) => values.push(&binding.name, itoa::Buffer::new().format(*value)),
                Datum::Unsigned(value) => values.push(&binding.name, itoa::Buffer::new().format(*value)),
                value => values.push(&binding.name, &exact(value)),
            }
        }
        values
    }

    fn push(&mut self, name: &str, value: &str) {
        self.0.extend([name, "\0", value, "\0"]);
    }

    fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut words = self.0.split_terminator('\0');
        std::iter::from_fn(move || words.next().zip(words.next()))
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

fn tell<'a>(effects: impl IntoIterator<Item = &'a (Verb, String)>, tense: Tense) -> String {
    let effects: Vec<_> = effects.into_iter().collect();
    let clause = |group: &[&(Verb, String)]| {
        let (past, present) = match group[0].0 {
            Verb::Return => ("returned", "returns"),
            Verb::Exit => ("exited with", "exits with"),
            Verb::Set => ("set", "sets"),
            Verb::Call => ("called", "calls"),
            Verb::Write => ("wrote", "writes"),
            Verb::GoRound => ("went", "goes"),
        };
        let verb = if matches!(tense, Tense::Past) { past } else { present };
        format!("{verb} {}", list(group.iter().map(|(_, text)| text.as_str()).collect()))
    };
    match (effects.is_empty(), tense) {
        (true, Tense::Past) => "returned".to_owned(),
        (true, Tense::Present) => "returns".to_owned(),
        _ => effects.chunk_by(|one, next| one.0 == next.0).map(clause).collect::<Vec<_>>().join(" and "),
    }
}

fn in_order(writes: &[String]) -> String {
    let rest = writes.len().checked_sub(LISTED + 1).map(|more| format!("{} more", more + 1));
    Vec::from_iter(writes.iter().take(LISTED).cloned().chain(rest)).join(" then ")
}

fn list(items: Vec<&str>) -> String {
    if items.len() <= LISTED + 1 {
        return items.join(", ");
    }
    format!("{}, … {} more", items[..LISTED].join(", "), items.len() - LISTED)
}

/// A scene's statements on one line, with what outside calls answer.
fn story(script: &Script, answers: Option<&str>) -> String {
    let statements =
        script.setup.iter().chain([&script.call]).map(|it| crate::text::shorten(it, LONGEST_STATEMENT));
    Vec::from_iter(statements).join("; ") + &answers.map(|it| format!(" with {it}")).unwrap_or_default()
}

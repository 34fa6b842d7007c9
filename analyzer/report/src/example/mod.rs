//! A test as the user reads it: exact values for scripts, and a sentence for people.

mod datum;
mod effects;
mod inputs;
mod names;
mod writer;

use std::sync::Arc;

use pathlens_ir::{Name, Program, SymbolRef};
use pathlens_search::{Binding, Datum, InputOrigin, Test};
use serde::Deserializer;
use serde::ser::{Serialize, SerializeMap, Serializer};

pub(crate) use self::datum::exact;
use self::datum::{NON_NULL, exists, is_own_object, outside_call, returned};
pub(crate) use self::effects::Focus;
use self::effects::{Effects, Tense};
pub(crate) use self::inputs::Cues;
use self::inputs::Inputs;
use self::names::Names;
use self::writer::{ANYTHING, Writer};
use crate::text::shorten;

/// In characters: the room for a call, for an outcome, and for one of the statements that build a state.
const CALL: usize = 72;
const OUTCOME: usize = 72;
const STATEMENT: usize = 100;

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
    effects: Effects,
    /// Where the input comes from.
    pub origin: InputOrigin,
    /// The statements that build its state, and the declarations of their variables.
    pub setup: Vec<String>,
    pub(crate) variables: Vec<String>,
    /// The call that follows them.
    pub last_call: Option<String>,
    /// The public caller that it is an input of, if not of the function itself.
    pub(crate) through: Option<String>,
    /// The digest of the names that it was worded with.
    names: u64,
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

/// A test, in the version that it was found in.
#[derive(Clone, Copy)]
pub(crate) struct Tested<'a> {
    pub(crate) program: &'a Program,
    pub(crate) function: SymbolRef,
    pub(crate) test: &'a Test,
}

impl Example {
    /// `mid(x = 3, y = 2, z = 1) returns 2`.
    pub fn story(&self) -> String {
        format!("{} {}", self.call, self.outcome())
    }

    /// `returns 2`.
    pub fn outcome(&self) -> String {
        self.effects.tell(Tense::Present, OUTCOME)
    }

    /// `mid(x = 3, y = 2, z = 1) returned 2`.
    pub fn past_story(&self) -> String {
        format!("{} {}", self.call, self.past_outcome())
    }

    /// `returned 2`.
    pub(crate) fn past_outcome(&self) -> String {
        self.effects.tell(Tense::Past, OUTCOME)
    }

    /// Every input that it reads, with its exact value.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.inputs.iter()
    }

    /// The inputs of one seed in two versions, each of which lists only those that it read.
    pub(crate) fn inputs_with(&self, earlier: &Self, renamed: &[(Name, Name)]) -> Values {
        let rename = |name: &str| {
            renamed.iter().find(|(old, _)| **old == *name).map_or(name, |(_, new)| new).to_owned()
        };
        let olds = Vec::from_iter(earlier.inputs.iter().map(|(name, value)| (rename(name), value)));
        let mut all = Values(String::new());
        for (name, value) in self.inputs.iter() {
            // A version that never uses a pointer does not know that it equals another.
            let told = (value == NON_NULL).then(|| olds.iter().find(|(it, _)| it == name)).flatten();
            all.push(name, told.map_or(value, |(_, told)| told));
        }
        let listed = rustc_hash::FxHashSet::from_iter(self.inputs.iter().map(|(name, _)| name));
        olds.iter()
            .filter(|(name, _)| !listed.contains(name.as_str()))
            .for_each(|(name, value)| all.push(name, value));
        all
    }

    /// The call that two versions were given, in about `room` characters. Only a value that decides takes it past `most`.
    /// This example is the later one's.
    pub(crate) fn call_in_both(
        &self,
        [old, new]: [Tested; 2],
        renamed: &[(Name, Name)],
        cues: Cues,
        [room, most]: [usize; 2],
    ) -> String {
        let names = [old, new].map(|it| Names::of(it.program, it.function));
        let mut inputs = Inputs::of(new.writer(&names[1]), cues, |_| true);
        inputs.add(Inputs::of(old.writer(&names[0]), cues, |it| {
            renamed.iter().all(|(old, _)| **old != it.name)
        }));
        match self.last_call.as_ref().filter(|_| self.origin == InputOrigin::Built) {
            Some(last) => statements(&self.setup, last, inputs.answers(room / 2), room),
            None => {
                let name = &new.program.symbol(new.function).name;
                let call = inputs.call(name, room);
                if call.chars().count() <= most || inputs.has_decider() {
                    call
                } else {
                    format!("{name}({ANYTHING})")
                }
            }
        }
    }

    /// The result, unless `other` has the same. Then the rest of the outcome that `other` lacks.
    pub(crate) fn outcome_beside(&self, other: Option<&Self>) -> String {
        match (&self.returns, other) {
            (Some(result), _) if other.is_none_or(|other| other.returns != self.returns) => result.clone(),
            (_, other) => self.effects.beside(other.map_or(&Effects::default(), |it| &it.effects)),
        }
    }

    /// `mid(x = 3, y = 2, z = 1) returned 2, now returns 3`, or `None` if the outcomes read the same.
    pub(crate) fn contrast(&self, now: &Self) -> Option<String> {
        Some(format!("{} {}", self.call, self.change_to(now, None, OUTCOME)?))
    }

    /// `returned 2, now returns 3`.
    pub(crate) fn change_to(&self, now: &Self, focus: Option<Focus>, room: usize) -> Option<String> {
        match self.returns.as_ref().zip(now.returns.as_ref()).filter(|(old, new)| old != new) {
            // The edit gave a name another value.
            Some((old, new))
                if self.effects.has_result_of(&now.effects)
                    && [old, new].iter().all(|it| it.parse::<i128>().is_ok()) =>
            {
                Some(format!("returned {old}, now returns {new}"))
            }
            _ => self.effects.change_to(&now.effects, focus, room),
        }
    }

    /// What it did, in fewer words than [`Self::past_outcome`].
    pub(crate) fn past_gist(&self) -> String {
        Some(self.effects.tell(Tense::Past, OUTCOME / 3))
            .filter(|it| it != "returned")
            .unwrap_or_else(|| "ran clean".to_owned())
    }

    pub(crate) fn new(tested @ Tested { program, function, test }: Tested, cues: Cues) -> Arc<Self> {
        let (names, name, outcome) =
            (Names::of(program, function), &program.symbol(function).name, &test.outcome);
        let inputs = Inputs::of(tested.writer(&names), cues, |_| true);
        let script = test.seed.scene().and_then(|it| it.script(program)).unwrap_or_default();
        let mut origin = test.origin();
        let call = match origin {
            InputOrigin::Built => statements(&script.setup, &script.call, inputs.answers(CALL / 2), 2 * CALL),
            _ => inputs.call(name, CALL),
        };
        let flat = test.flat.as_deref().unwrap_or(test);
        let mut values =
            Values::of(&Vec::from_iter(flat.inputs.iter().filter(|binding| exists(binding, flat))));
        if origin == InputOrigin::Built && test.flat.is_none() {
            script.arguments.iter().for_each(|(name, value)| values.push(name, value));
        }
        let last = test.seed.scene().and_then(|it| it.0.last()?.function());
        let mut setup = script.setup;
        setup.extend(program.function(function).into_iter().flat_map(|it| it.setup()).map(str::to_owned));
        if origin == InputOrigin::Invented && !setup.is_empty() && !test.has_state() {
            origin = InputOrigin::Example;
        }
        Arc::new(Self {
            origin,
            names: names.digest,
            setup,
            variables: script.declarations,
            last_call: Some(script.call).filter(|it| !it.is_empty()),
            through: last
                .filter(|key| key[..] != program.key(function)[..])
                .and_then(|key| Some(program.symbol(program.find(key)?).name.to_string())),
            inputs: values,
            returns: returned(&outcome.returned, |binding| exact(&binding.value)),
            exits: outcome.exit.as_ref().map(exact),
            writes: Values::of(&Vec::from_iter(&flat.outcome.writes)),
            calls: outcome.calls.iter().map(outside_call).collect(),
            volatile_writes: outcome
                .volatile_writes
                .iter()
                .map(|it| format!("{} = {}", it.name, exact(&it.value)))
                .collect(),
            call,
            effects: Effects::of(tested.writer(&names)),
        })
    }

    /// Tells whether a function would word an example's test as that is worded.
    pub(crate) fn has_names_of(program: &Program, function: SymbolRef) -> impl Fn(&Self) -> bool {
        let digest = Names::of(program, function).digest;
        move |example| example.names == digest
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
}

impl<'a> Tested<'a> {
    /// A value of a variable or a member, by its name if the source gives it one.
    pub(crate) fn named(self, place: &str, value: &Datum) -> String {
        self.writer(&Names::of(self.program, self.function)).given(place, None, value)
    }

    fn writer(self, names: &'a Names) -> Writer<'a> {
        Writer { program: self.program, names, test: self.test }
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

/// The calls that build a state and the last one, with what outside calls answer. Where room is short, the middle is left out.
fn statements(setup: &[String], last: &str, answers: Option<String>, room: usize) -> String {
    let end =
        shorten(last, STATEMENT.min(room)) + &answers.map(|it| format!(" with {it}")).unwrap_or_default();
    let line = |kept: usize| {
        let skipped = (kept < setup.len()).then_some(ANYTHING);
        Vec::from_iter(setup[..kept].iter().map(String::as_str).chain(skipped).chain([&*end])).join("; ")
    };
    (1..=setup.len()).rev().map(line).find(|it| it.chars().count() <= room).unwrap_or_else(|| line(0))
}

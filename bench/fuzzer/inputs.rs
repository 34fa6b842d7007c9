//! Turns the `inputs` of a path or a fault into an input of the harness.

use std::collections::BTreeMap;

use serde_json::Value;

/// A length may be far larger than what the function reads. Bytes that it does not read are added up to this size.
const MOST_PADDED: i128 = 1 << 16;
/// The furthest that pathlens reads into an input.
const LONGEST: i128 = 1 << 24;

/// What a harness takes from its input, by the names in a report.
pub(crate) struct Parameters {
    /// In the order that they are taken. A pointer is 1 unless it is null.
    pub(crate) numbers: &'static [&'static str],
    pub(crate) bytes: &'static str,
    /// An offset that the function starts at, and that the harness leaves at 0.
    pub(crate) skip: Option<&'static str>,
    pub(crate) end: End,
}

pub(crate) enum End {
    Length(&'static str),
    Pointer(&'static str),
    Terminator,
}

impl Parameters {
    pub(crate) fn encode(&self, inputs: &Value) -> Vec<u8> {
        let inputs = Inputs::new(inputs);
        let numbers = self.numbers.iter().map(|name| inputs.number(name).unwrap_or(0));
        let numbers = numbers.flat_map(|number| (number.clamp(0, u16::MAX.into()) as u16).to_le_bytes());
        numbers.chain(self.bytes(&inputs)).collect()
    }

    fn bytes(&self, inputs: &Inputs) -> Vec<u8> {
        let (object, origin) = inputs.target(self.bytes);
        let start = origin + self.skip.and_then(|name| inputs.number(name)).unwrap_or(0);
        let listed = inputs.elements(object);
        let listed_end = listed.last_key_value().map_or(start, |(index, _)| index + 1);
        let end = match self.end {
            End::Length(name) => inputs.number(name).map_or(listed_end, |length| origin + length),
            End::Pointer(name) => inputs.target(name).1,
            End::Terminator => listed_end,
        };
        let end = end.min(listed_end.max(start + MOST_PADDED)).min(start + LONGEST);
        // Any value will do for a byte that is not listed, as long as it does not end a string.
        (start..end).map(|index| listed.get(&index).copied().unwrap_or(b'a')).collect()
    }
}

struct Inputs<'a>(BTreeMap<String, &'a str>);

impl<'a> Inputs<'a> {
    fn new(inputs: &'a Value) -> Self {
        let indexed =
            |name: &str| name.strip_prefix('*').map_or(name.to_owned(), |name| format!("{name}[0]"));
        let inputs = inputs.as_object().unwrap().iter();
        Self(inputs.map(|(name, value)| (indexed(name), pathlens_support::text(value))).collect())
    }

    fn number(&self, name: &str) -> Option<i128> {
        self.0.get(name).map(|value| value.parse().unwrap_or((*value != "NULL").into()))
    }

    /// The pointer that names the object which this one points into, and the offset from it.
    fn target(&self, pointer: &'a str) -> (&'a str, i128) {
        let Some(value) = self.0.get(pointer).filter(|value| !value.ends_with("NULL")) else {
            return (pointer, 0);
        };
        let value = value.trim_start_matches("(char *)");
        let (object, offset) = match value.split(' ').collect::<Vec<_>>()[..] {
            [object, "+", offset] => (object, offset.parse().unwrap()),
            [object, "-", offset] => (object, -offset.parse::<i128>().unwrap()),
            _ => value.strip_prefix('&').and_then(element).unwrap_or((value, 0)),
        };
        assert!(self.0.contains_key(object), "cannot follow `{pointer} = {value}`");
        (object, offset)
    }

    fn elements(&self, object: &str) -> BTreeMap<i128, u8> {
        let mentions =
            |name: &str| name.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == object);
        // A byte that is spelled in a new way must not be dropped in silence.
        let byte = |(name, value): (&String, &&str)| match (element(name), value.parse::<i128>()) {
            (Some((owner, index)), Ok(value @ -128..=255)) if owner == object => (index, value as u8),
            _ => panic!("cannot place `{name} = {value}`"),
        };
        self.0.iter().filter(|(name, _)| *name != object && mentions(name)).map(byte).collect()
    }
}

/// The two parts of `buffer[3]`.
fn element(name: &str) -> Option<(&str, i128)> {
    let (object, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((object, index.parse().ok()?))
}

//! Values as a person would write them: strings, characters, arrays and the names of enums.

use pathlens_search::quoted;
use std::collections::BTreeMap;

use pathlens_ir::{Program, Type};
use pathlens_search::{Binding, ObjectKind, Root, Step, Test};

use super::datum::{NON_NULL, exact, integer, is_own_object};
use super::list;
use crate::text::shorten;

const LONGEST_VALUE: usize = 60;

pub(super) struct Writer<'a> {
    pub(super) program: &'a Program,
    pub(super) test: &'a Test,
}

impl Writer<'_> {
    pub(super) fn call(&self, function: &str, inputs: &[&Binding]) -> String {
        let inputs = self.fold(inputs, true);
        let is_argument = |binding: &Binding| matches!(binding.root, Root::Parameter(_) | Root::Object(_));
        let part = |arguments: bool| {
            let chosen = inputs.iter().filter(|(binding, _)| is_argument(binding) == arguments);
            list(chosen.map(|(_, text)| text.as_str()).collect())
        };
        match (part(true), part(false)) {
            (arguments, others) if others.is_empty() => [function, "(", &arguments, ")"].concat(),
            (arguments, others) => format!("{function}({arguments}) with {others}"),
        }
    }

    /// `name = value` for each binding. Among inputs, an array is folded into the pointer that leads to it.
    pub(super) fn fold<'b>(&self, bindings: &[&'b Binding], are_inputs: bool) -> Vec<(&'b Binding, String)> {
        let objects = &self.test.objects;
        let members = |object: usize| {
            bindings.iter().copied().filter(move |binding| binding.root == Root::Object(object))
        };
        let target = |binding: &Binding| {
            let is_folded = are_inputs && is_own_object(binding);
            is_folded.then(|| objects.iter().position(|object| *object.name == binding.name))?
        };
        let arrays: BTreeMap<usize, String> = (bindings.iter().copied().filter_map(target))
            .filter_map(|object| Some((object, self.array(object, members(object).collect())?)))
            .collect();
        let value = |binding: &Binding| match (target(binding), &binding.root) {
            (_, Root::Object(object)) if arrays.contains_key(object) => None,
            (Some(object), _) if arrays.contains_key(&object) => Some(arrays[&object].clone()),
            (Some(object), _) if members(object).next().is_some() => None,
            (Some(_), _) => Some(NON_NULL.to_owned()),
            (None, _) => Some(self.readable(binding)),
        };
        let mut parameters = BTreeMap::new();
        let entry = |binding: &'b Binding| {
            if let (Root::Parameter(position), [Step::Index(_)]) = (&binding.root, &binding.steps[..])
                && let Some(elements) =
                    parameters.entry(*position).or_insert_with(|| self.array_parameter(binding, bindings))
            {
                let name = binding.name.strip_suffix("[0]")?;
                return Some((binding, assignment(name, elements)));
            }
            Some((binding, assignment(&binding.name, &value(binding)?)))
        };
        let mut entries = Vec::with_capacity(bindings.len());
        entries.extend(bindings.iter().copied().filter_map(entry));
        entries
    }

    /// The whole of the array parameter that a binding is an element of, unless that has gaps.
    fn array_parameter(&self, element: &Binding, bindings: &[&Binding]) -> Option<String> {
        let all = bindings.iter().filter(|other| other.root == element.root).zip(0..);
        let values = all.map(|(other, at)| (other.steps == [Step::Index(at)]).then(|| self.readable(other)));
        Some(format!("[{}]", values.collect::<Option<Vec<_>>>()?.join(", ")))
    }

    /// A literal for an input array of integers. Elements that are not listed do not matter, so an array
    /// with gaps is left as it is, unless it is text.
    fn array(&self, object: usize, members: Vec<&Binding>) -> Option<String> {
        let object = &self.test.objects[object];
        let element = |binding: &&Binding| match binding.steps[..] {
            [Step::Index(index)] => Some((usize::try_from(index).ok()?, integer(&binding.value)?)),
            _ => None,
        };
        let elements: BTreeMap<usize, i128> = members.iter().map(element).collect::<Option<_>>()?;
        let is_dense = elements.keys().copied().eq(0..elements.len());
        let types = self.program.types(object.element);
        let is_string = object.kind == ObjectKind::String && types.size(object.element.id) == Some(1);
        let is_text = object.kind == ObjectKind::Buffer && types.is_plain_char(object.element.id);
        let bytes = elements.values().map(|value| *value as u8);
        match () {
            () if !is_dense => None,
            () if is_string => Some(quoted(&bytes.take_while(|byte| *byte != 0).collect::<Vec<_>>(), '"')),
            () if is_text && (object.count == 0 || !elements.is_empty()) => {
                Some(quoted(&bytes.collect::<Vec<_>>(), '"'))
            }
            () if elements.len() > usize::from(object.kind != ObjectKind::Buffer) => {
                let rest = ((elements.len() as u64) < object.count).then(|| "…".to_owned());
                let values: Vec<_> = elements.values().map(i128::to_string).chain(rest).collect();
                Some(format!("{{{}}}", values.join(", ")))
            }
            () => None,
        }
    }

    pub(super) fn readable(&self, binding: &Binding) -> String {
        let types = self.program.types(binding.ty);
        match (integer(&binding.value), types.bare(binding.ty.id)) {
            (Some(value), Type::Enum(id)) => (types.enums[id.index()].constants.iter())
                .find(|(_, constant)| *constant == value)
                .map_or_else(|| value.to_string(), |(name, _)| name.to_string()),
            (Some(value @ (0 | 1)), Type::Bool) => (value == 1).to_string(),
            (Some(value @ (0x20..=0x7e | 0x09 | 0x0a | 0x0d)), _) if types.is_plain_char(binding.ty.id) => {
                quoted(&[value as u8], '\'')
            }
            _ => exact(&binding.value),
        }
    }
}

fn assignment(name: &str, value: &str) -> String {
    if value.len() <= LONGEST_VALUE {
        return [name, " = ", value].concat();
    }
    [name, " = ", &shorten(value, LONGEST_VALUE)].concat()
}

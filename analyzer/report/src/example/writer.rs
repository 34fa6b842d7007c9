//! Single values as a person would write them: characters, strings, and the names that the source has for numbers.

use pathlens_ir::{Program, Type};
use pathlens_search::{Binding, Datum, OutsideCall, Root, Step, Test, quoted};

use super::datum::{exact, integer};
use super::names::{Names, RESULT, as_flags};
use crate::text::count;

/// Stands for what does not matter, or has no name.
pub(super) const ANYTHING: &str = "…";
/// A longer string is given by its start and its length.
const LONGEST_TEXT: usize = 40;
const START_OF_TEXT: usize = 20;

#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    pub(super) program: &'a Program,
    pub(super) names: &'a Names,
    pub(super) test: &'a Test,
}

impl Writer<'_> {
    pub(super) fn readable(&self, binding: &Binding) -> String {
        let Some(value) = integer(&binding.value) else { return self.datum(&binding.value) };
        let types = self.program.types(binding.ty);
        let named = match types.bare(binding.ty.id) {
            Type::Enum(id) => {
                let constants =
                    || types.enums[id.index()].constants.iter().map(|(name, value)| (&**name, *value));
                let has_flags = constants().filter(|(_, it)| it.count_ones() > 1).count() * 4
                    < constants().count()
                    && constants().any(|(_, it)| it > 3);
                let whole = constants().find(|(_, own)| *own == value).map(|(name, _)| name.to_owned());
                whole.or_else(|| as_flags(value, constants().filter(|_| has_flags)))
            }
            Type::Bool if matches!(value, 0 | 1) => Some((value == 1).to_string()),
            _ if matches!(value, 0x20..=0x7e | 0x09 | 0x0a | 0x0d) && types.is_plain_char(binding.ty.id) => {
                Some(quoted(&[value as u8], '\''))
            }
            _ if binding.root == Root::Returned && binding.steps.is_empty() => {
                self.names.number(RESULT, None, value)
            }
            _ => self.names.number(&self.names.place(&binding.name), None, value),
        };
        named.unwrap_or_else(|| exact(&binding.value))
    }

    /// A value that is written to this place, or passed to this function.
    pub(super) fn given(&self, subject: &str, position: Option<usize>, value: &Datum) -> String {
        integer(value)
            .and_then(|it| self.names.number(subject, position, it))
            .unwrap_or_else(|| self.datum(value))
    }

    pub(super) fn call(&self, call: &OutsideCall) -> String {
        let arguments =
            call.arguments.iter().enumerate().map(|(at, it)| self.given(&call.callee, Some(at), it));
        format!("{}({})", call.callee, Vec::from_iter(arguments).join(", "))
    }

    /// The byte that a binding holds, with its index, if it is an element of an array of bytes.
    pub(super) fn byte(&self, binding: &Binding) -> Option<(i64, u8)> {
        let types = self.program.types(binding.ty);
        let is_byte = matches!(types.bare(binding.ty.id), Type::Int { layout, .. } if layout.size == 1);
        let index = match binding.steps[..] {
            [Step::Byte(offset)] => offset,
            [Step::View { offset, .. }, Step::Index(index)] if is_byte => offset + index,
            [.., Step::Index(index)] if is_byte => index,
            _ => return None,
        };
        Some((index, integer(&binding.value)? as u8))
    }

    fn datum(&self, value: &Datum) -> String {
        match value {
            Datum::Text(bytes) => text(bytes),
            Datum::Indeterminate | Datum::Scene(_) => ANYTHING.to_owned(),
            Datum::Pointer { object, offset } if *offset != 0 => {
                let element = self.test.objects.iter().find(|it| it.name == *object).map(|it| it.element);
                let stride =
                    element.and_then(|it| self.program.types(it).size(it.id)).unwrap_or(1).max(1) as i64;
                if offset % stride == 0 { format!("&{object}[{}]", offset / stride) } else { exact(value) }
            }
            Datum::Symbol { key, offset } => {
                let at = self.program.find(key);
                let name = at.map_or(&**key, |at| &self.program.symbol(at).name);
                let stride = at.map(|at| self.program.type_of(at)).and_then(|ty| {
                    match self.program.types(ty).bare(ty.id) {
                        Type::Array { element, .. } => {
                            self.program.types(ty).size(*element).filter(|size| *size > 0)
                        }
                        _ => None,
                    }
                });
                match stride.map(|size| (offset / size as i64, offset % size as i64)) {
                    Some((index, 0)) => format!("&{name}[{index}]"),
                    _ => exact(&Datum::Symbol { key: name.into(), offset: *offset }),
                }
            }
            _ => exact(value),
        }
    }
}

pub(super) fn text(bytes: &[u8]) -> String {
    let whole = quoted(&bytes[..bytes.len().min(LONGEST_TEXT)], '"');
    if whole.len() <= LONGEST_TEXT {
        return whole;
    }
    let starts = (1..=START_OF_TEXT.min(bytes.len())).rev().map(|length| quoted(&bytes[..length], '"'));
    let start = starts.into_iter().find(|it| it.len() <= START_OF_TEXT).unwrap_or_default();
    format!("{}…\" ({})", &start[..start.len() - 1], count(bytes.len(), "byte"))
}

//! Values as C, exactly.

use pathlens_search::{Binding, Datum, OutsideCall, Root, Step, Test};

pub(super) const NON_NULL: &str = "non-NULL";

pub(super) fn returned(bindings: &[Binding], value: impl Fn(&Binding) -> String) -> Option<String> {
    let member = |binding: &Binding| {
        let step = |step: &Step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Index(index) => format!("[{index}]"),
            Step::View { offset, .. } | Step::Byte(offset) => format!("(at byte {offset})"),
        };
        format!("{} = {}", binding.steps.iter().map(step).collect::<String>(), value(binding))
    };
    match bindings {
        [] => None,
        [only] if only.steps.is_empty() => Some(value(only)),
        elements if elements.iter().all(|it| matches!(it.steps[..], [Step::Index(_)])) => {
            Some(format!("[{}]", elements.iter().map(&value).collect::<Vec<_>>().join(", ")))
        }
        members => Some(format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(", "))),
    }
}

pub(super) fn outside_call(call: &OutsideCall) -> String {
    format!("{}({})", call.callee, call.arguments.iter().map(exact).collect::<Vec<_>>().join(", "))
}

/// A read at an unknown index touches every element that a buffer could have, not only those that it has.
pub(super) fn exists(binding: &Binding, test: &Test) -> bool {
    match (&binding.root, binding.steps.first()) {
        (Root::Object(object), Some(Step::Index(index))) => {
            let object = &test.objects[*object];
            (0..i128::from(object.count)).contains(&(i128::from(*index) - i128::from(object.first)))
        }
        _ => true,
    }
}

/// Whether it is a pointer to the start of the object that is named after it.
pub(super) fn is_own_object(binding: &Binding) -> bool {
    matches!(&binding.value, Datum::Pointer { object, offset: 0 } if **object == binding.name)
}

pub(crate) fn exact(datum: &Datum) -> String {
    let displaced = |base: String, offset: i64| match offset {
        0 => base,
        1.. => format!("(char *){base} + {offset}"),
        _ => format!("(char *){base} - {}", offset.unsigned_abs()),
    };
    match datum {
        Datum::Signed(value) => itoa::Buffer::new().format(*value).to_owned(),
        Datum::Unsigned(value) => itoa::Buffer::new().format(*value).to_owned(),
        Datum::Extended(bits) | Datum::Quad(bits) if datum.lacks_literal() => format!("the bits {bits:#x}"),
        Datum::Float(_) | Datum::Double(_) | Datum::Extended(_) | Datum::Quad(_) => {
            datum.real().map(|real| format!("{real:?}")).unwrap_or_default()
        }
        Datum::Null => "NULL".to_owned(),
        Datum::Pointer { object, offset } => displaced(object.to_string(), *offset),
        Datum::Symbol { key, offset } => displaced(format!("&{key}"), *offset),
        Datum::Text(bytes) => literal(bytes, '"'),
        Datum::Indeterminate => "indeterminate".to_owned(),
    }
}

/// Octal escapes have three digits where a digit follows, so that they never swallow it.
pub(super) fn literal(bytes: &[u8], quote: char) -> String {
    let escape = |(at, &byte): (usize, &u8)| match byte {
        b'\n' => "\\n".to_owned(),
        b'\r' => "\\r".to_owned(),
        b'\t' => "\\t".to_owned(),
        _ if byte == b'\\' || char::from(byte) == quote => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ if bytes.get(at + 1).is_some_and(u8::is_ascii_digit) => format!("\\{byte:03o}"),
        _ => format!("\\{byte:o}"),
    };
    format!("{quote}{}{quote}", bytes.iter().enumerate().map(escape).collect::<String>())
}

pub(super) fn integer(datum: &Datum) -> Option<i128> {
    match datum {
        Datum::Signed(value) => Some(*value),
        Datum::Unsigned(value) => i128::try_from(*value).ok(),
        _ => None,
    }
}

//! Values as C, exactly.

use pathlens_search::{Binding, Datum, OutsideCall, Root, Step, Test, quoted};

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
        Datum::Text(bytes) => quoted(bytes, '"'),
        Datum::Indeterminate | Datum::Scene(_) => "indeterminate".to_owned(),
    }
}

pub(super) fn integer(datum: &Datum) -> Option<i128> {
    match datum {
        Datum::Signed(value) => Some(*value),
        Datum::Unsigned(value) => i128::try_from(*value).ok(),
        _ => None,
    }
}

//! A fault in the programmer's own words and values.

use pathlens_ir::{Scalar, Type};
use pathlens_solver::{Model, to_signed};

use super::condition::guard;
use super::effects::Effects;
use super::inputs::{path_inputs, tidy};
use super::test::test;
use crate::faults::guesses::settling_note;
use crate::machine::{Detail, Finding, Machine};
use crate::state::State;
use crate::tree::trail::{Spot, mix};
use crate::value::{Bits, ObjectId};
use crate::{Fault, FaultKind, Severity};

pub(super) fn describe<'p>(vm: &mut Machine<'p>, kind: FaultKind, finding: Finding<'p>) -> Fault {
    let Finding { evidence, mut state, trigger, model, detail } = finding;
    let simple = vm.simplify(&state, trigger);
    let guard = guard(vm, &state, simple);
    if let Bits::Term(trigger) = trigger {
        state.constraints.push(&mut vm.terms, trigger);
    }
    let effects = Effects::before_fault(&state);
    let inputs = path_inputs(vm, &mut state);
    let model = tidy(vm, &state, &inputs, &model);
    Fault {
        kind,
        severity: evidence.severity(),
        place: vm.trails.place(spot_of(&state, &detail)),
        message: message(vm, &state, kind, &detail, &model),
        course: vm.trails.course(state.trail),
        test: test(vm, &mut state, &inputs, &effects, &model),
        seeds: vec![],
        claim: None,
        cause: match (&detail, evidence.severity()) {
            (Detail::ShiftedValue, Severity::Warning) => Some(0),
            (Detail::UnsetBlock(call), Severity::Error) => {
                Some(mix(vm.trails.context(call.context).hash, call.origin.0.into()))
            }
            _ => None,
        },
        guard,
        note: settling_note(vm, &state, &detail),
        null_input: None,
    }
}

fn spot_of(state: &State, detail: &Detail) -> Spot {
    if let Detail::Leak(lost) = detail { lost.spot } else { state.frame.spot() }
}

fn message(vm: &Machine, state: &State, kind: FaultKind, detail: &Detail, model: &Model) -> String {
    let spot = spot_of(state, detail);
    let code = format!("`{}`", vm.quote(spot));
    let eval = |bits: Bits| bits.eval(&vm.terms, model) as i64;
    let number = |bits: Bits, ty: Scalar| match bits.eval(&vm.terms, model) {
        value if ty.is_signed() => to_signed(vm.width(ty), value).to_string(),
        value => value.to_string(),
    };
    match (detail, kind) {
        (Detail::Index { index, ty, length }, _) => {
            format!(
                "{code} has index {}, outside its {}",
                number(*index, *ty),
                count(eval(*length), "element")
            )
        }
        (Detail::Outside { at, size, total }, _) => {
            format!("{code} {}", describe_outside(vm, state, at.object, [at.offset, *size, *total].map(eval)))
        }
        (Detail::PastTerminator(at), _) => {
            let how = if eval(at.offset) < 0 { "lies before the start" } else { "reads past the end" };
            format!("{code} {how} of the string {}", object_name(vm, state, at.object))
        }
        (Detail::PastEnd(end), _) => {
            format!("{code} goes past the bytes before {}", object_name(vm, state, *end))
        }
        (Detail::PastMember { size, room }, _) => {
            let size = count(eval(*size), "byte");
            format!("{code} writes {size} to a member that has room for {room}")
        }
        (Detail::ShiftAmount { amount, ty, width }, _) => {
            format!("{code} shifts a {width}-bit value by {}", number(*amount, *ty))
        }
        (Detail::ShiftedValue, _) => format!("{code} shifts a negative value, or into the sign bit"),
        (Detail::NullInput(object), _) => {
            format!("{code} uses {}, which is null", object_name(vm, state, *object))
        }
        (Detail::Sentinel, _) => format!("{code} uses a pointer that is a sentinel, and leads to no object"),
        (Detail::ZeroHasNoBits, _) => format!("{code} is undefined for 0"),
        (Detail::Unreachable, _) => format!("{code} is reached"),
        (Detail::ReadOnly, _) => format!("{code} writes to constant data"),
        (Detail::ScopeEnded, _) => format!("{code} uses a local whose scope has ended"),
        (Detail::Own(Some(name)), FaultKind::UninitializedRead) => {
            format!("`{name}` is read before it is set")
        }
        (Detail::Own(Some(what)), FaultKind::UseAfterFree) => format!("{code} uses {what} that was closed"),
        (Detail::Own(Some(what)), FaultKind::DoubleFree) => format!("{code} closes {what} again"),
        (_, FaultKind::ResourceLeak) => format!("what {code} opens is never closed"),
        (_, FaultKind::DanglingPointer) => format!("{code} lets the address of a local outlive the call"),
        (_, FaultKind::UninitializedRead) => format!("{code} uses a value that was never set"),
        (_, FaultKind::DivisionByZero) => format!("{code} divides by zero"),
        (_, FaultKind::SignedOverflow) => format!("{code} overflows"),
        (_, FaultKind::InvalidShift) => format!("{code} is an invalid shift"),
        (_, FaultKind::OutOfBounds) => format!("{code} is out of bounds"),
        (_, FaultKind::NullDereference) => format!("{code} uses a null pointer"),
        (_, FaultKind::UseAfterFree) => format!("{code} uses memory that was freed"),
        (_, FaultKind::DoubleFree) => format!("{code} frees memory that was already freed"),
        (_, FaultKind::InvalidFree) => format!("{code} frees what was not allocated"),
        (_, FaultKind::OverlappingCopy) => format!("{code} copies between bytes that overlap"),
        (_, FaultKind::EndlessLoop) => "this loop never ends".into(),
        (_, FaultKind::MemoryLeak) => format!("the memory from {code} is never freed"),
        (_, FaultKind::AssertionFailure) => (state.frame.function.source.remark(spot.origin))
            .map_or_else(|| format!("{code} fails"), |remark| remark.to_string()),
    }
}

fn describe_outside(vm: &Machine, state: &State, id: ObjectId, [offset, size, total]: [i64; 3]) -> String {
    let stride = state.memory.get(id).and_then(|block| block.element).and_then(|ty| {
        let types = vm.program.types(ty);
        let element = if let Type::Array { element, .. } = types.bare(ty.id) { *element } else { ty.id };
        Some(types.size(element)? as i64)
    });
    let (part, whole) = match stride.filter(|stride| (1..=*stride).contains(&size) && total % stride == 0) {
        Some(stride) => {
            (format!("element {}", offset.div_euclid(stride)), count(total.max(0) / stride, "element"))
        }
        None => (format!("{} at offset {offset}", count(size, "byte")), count(total.max(0), "byte")),
    };
    format!("reaches {part} of {}, which has {whole}", object_name(vm, state, id))
}

fn object_name(vm: &Machine, state: &State, object: ObjectId) -> String {
    let shared = vm.inputs.object(object).map(|shared| &shared.name);
    match shared.or_else(|| state.memory.get(object)?.name.as_ref()) {
        Some(name) if name.starts_with('.') => "a literal".into(),
        Some(name) => format!("`{name}`"),
        None => "its block".into(),
    }
}

fn count(number: i64, noun: &str) -> String {
    format!("{} {noun}{}", number as u64, if number == 1 { "" } else { "s" })
}

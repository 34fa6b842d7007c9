//! Bytes that a function is given as a pointer and its end. That nothing lies past the end is a guess, so an access
//! there is reported and its path goes on.

use pathlens_ir::is_among;
use pathlens_solver::Answer;
use pathlens_solver::BinaryOp::{Add, SLe, SLt};

use super::grounds::callers;
use super::guesses::find_real;
use super::sources::{has_branched_on, path_sources, sources};
use crate::evidence::{Evidence, Ground, Guess};
use crate::machine::{Detail, Finding, Machine, Record};
use crate::state::State;
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};
use crate::{FaultKind, Severity};

pub(crate) fn check_end<'p>(vm: &mut Machine<'p>, state: &State<'p>, at: Pointer, size: Bits) {
    let Some(((end, limit), starts)) = range_of(vm, state, at.object) else { return };
    let function = vm.trails.context(state.frame.context).function.clone();
    let key = (function, state.frame.origin(), FaultKind::OutOfBounds, None);
    let known = vm.faults.records.get(&key).and_then(Record::severity);
    // Code that follows the end itself takes it for the last byte.
    if known > Some(Severity::Hint) || at.offset == limit || state.frame.is_in_requirement() {
        return;
    }
    let reach = vm.terms.on_offsets(Add, at.offset, size);
    let mut trigger = vm.terms.on_offsets(SLt, limit, reach);
    for start in starts {
        let is_ordered = vm.terms.on_offsets(SLe, start, limit);
        trigger = vm.terms.both(trigger, is_ordered);
    }
    let trigger = vm.simplify(state, trigger);
    if trigger == Bits::FALSE {
        return;
    }
    let guesses = path_sources(vm, state).guesses().and(sources(vm, trigger.term()).guesses());
    let guesses = guesses.with(Guess::Argument, !callers(vm).are_unknown);
    let evidence =
        Evidence::new(Ground::LooseCheck, guesses).with(Guess::Length, !is_tested(vm, state, trigger));
    // The path goes on, so one missing check would else raise an alarm at each later access.
    let is_told =
        |it: &Finding| matches!(it.detail, Detail::PastEnd(_)) && it.evidence.severity() > Severity::Hint;
    let is_first = !vm.faults.records.values().filter_map(|it| it.best.as_ref()).any(is_told);
    let real = (is_first && evidence.severity() > Severity::Hint).then(|| {
        let is_clear = is_clearly_past(vm, state, at.object, reach, limit);
        let trigger = vm.terms.both(trigger, is_clear);
        find_real(vm, state, trigger, &[])
    });
    let (evidence, trigger, model) = match real.flatten() {
        Some((trigger, model)) => (evidence, trigger, model),
        None if known.is_some() => return,
        None => match vm.find(state, trigger) {
            Answer::Sat(model) => (Evidence::default(), trigger, model),
            _ => return,
        },
    };
    let finding = Finding { evidence, state: state.clone(), trigger, model, detail: Detail::PastEnd(end) };
    vm.faults.records.entry(key).or_default().best = Some(finding);
}

/// Of the parameters that lead into an object, the one that is named as its end, and where it and the others lie.
fn range_of(vm: &Machine, state: &State, object: ObjectId) -> Option<((ObjectId, Bits), Vec<Bits>)> {
    if vm.scrutiny.is_some() || !state.memory.spanned.contains(&object) {
        return None;
    }
    let inside = state.memory.aliases.iter().filter(|(_, to)| to.object == object);
    let (mut ends, mut starts) = (vec![], vec![]);
    for (pointer, offset) in inside.map(|(it, to)| (*it, to.offset)).chain([(object, Bits::Known(0))]) {
        bytes_parameter(vm, pointer)?;
        if is_an_end(vm, pointer) { ends.push((pointer, offset)) } else { starts.push(offset) }
    }
    (ends.len() == 1 && !starts.is_empty()).then(|| (ends[0], starts))
}

/// Whether a parameter leads to an object's bytes, and is named as an end. A `limit` is often some way before that.
pub(crate) fn is_an_end(vm: &Machine, object: ObjectId) -> bool {
    bytes_parameter(vm, object).is_some_and(|name| {
        is_among(name, "e end endp pend") || name.ends_with("_end") || name.ends_with("End")
    })
}

fn bytes_parameter<'a>(vm: &'a Machine, object: ObjectId) -> Option<&'a str> {
    let shared = vm.inputs.pointee(object).filter(|it| it.is_raw)?;
    vm.inputs.parameters.contains(&shared.parent?).then_some(&shared.name)
}

/// Whether the path has branched on the distance between the pointers.
fn is_tested(vm: &Machine, state: &State, trigger: Bits) -> bool {
    let offsets = state.memory.aliases.iter().flat_map(|(_, to)| to.offset.variables(&vm.terms));
    let distances: Vec<_> = offsets.filter(|it| trigger.variables(&vm.terms).contains(it)).collect();
    has_branched_on(vm, state, |var| distances.contains(&&var))
}

/// The byte at the end may be the last one, or a terminator that would have stopped the path.
fn is_clearly_past(vm: &mut Machine, state: &State, object: ObjectId, reach: Bits, limit: Bits) -> Bits {
    let next = vm.terms.on_offsets(Add, limit, Bits::Known(1));
    let is_past = vm.terms.on_offsets(SLt, next, reach);
    let is_examined =
        |bits: Bits| bits.variables(&vm.terms).iter().any(|var| state.constraints.mentions(*var));
    let cells = state.memory.get(object).map_or(&[][..], |block| block.initial.all());
    let last = cells.iter().rfind(|it| matches!(it.whole(), Some(Value::Bits(bits)) if is_examined(bits)));
    let Some(last) = last else { return is_past };
    let is_before = vm.terms.on_offsets(SLe, Bits::offset(last.end), limit);
    vm.terms.both(is_past, is_before)
}

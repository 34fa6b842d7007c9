//! Gathers the evidence for a fault: the ground on which its input is to be expected, and the guesses behind that.

use pathlens_flow::{Callers, Certainty};
use pathlens_solver::BinaryOp;

use super::checks::{is_checked_up_to_zero, just_past_check, past_check, past_checked_length, within_checks};
use super::guesses::{guesses_about_memory, is_in_a_call};
use super::reach::{reachable_from, state_roots};
use super::sources::{Sources, combines_parameters, is_driven_by_numbers, path_sources, sources};
use super::{Check, Range};
use crate::FaultKind;
use crate::evidence::{Evidence, Ground, Guess, Guesses};
use crate::inputs::{Provenance, is_file_size};
use crate::machine::{Detail, Finding, Machine, is_library};
use crate::state::State;
use crate::value::{Bits, Calculator, ObjectId};

/// Evidence, and the faulting inputs that it holds for.
pub(crate) type Case = (Evidence, Bits);

/// The first ground that rests on no guess.
pub(crate) fn best_case(vm: &mut Machine, state: &State, check: &Check, trigger: Bits) -> Option<Case> {
    let cases = match check.detail {
        Detail::NullInput(_) => vec![],
        _ if state.world.has_skipped_a_body => vec![],
        Detail::Own(_) | Detail::UnsetBlock(_) | Detail::ScopeEnded | Detail::ReadOnly | Detail::Freed(_) => {
            vec![(misuse(vm, state, check.kind, &check.detail), trigger)]
        }
        _ => cases(vm, state, check, trigger),
    };
    let shared = guesses_about_memory(vm, state, &check.detail);
    cases.into_iter().find(|(it, trigger)| it.guesses.and(shared).is_empty() && *trigger != Bits::FALSE)
}

/// `is_in_state` if a callee was free to leave the block in a struct or a global, whose other members decide that.
pub(crate) fn leak_evidence(vm: &Machine, state: &State, is_in_state: bool) -> Evidence {
    let evidence = misuse(vm, state, FaultKind::MemoryLeak, &Detail::Own(None));
    let path = path_sources(vm, state);
    evidence.with(Guess::State, is_in_state && (path.state || path.link))
}

/// For a fault that every input so far has run into. `is_thorough` if no path was left for lack of budget.
pub(crate) fn inevitability(vm: &Machine, kind: FaultKind, finding: &Finding, is_thorough: bool) -> Evidence {
    let (state, is_public) = (&finding.state, vm.program.symbol(vm.entry).is_public);
    let hidden = path_sources(vm, state).guesses();
    // A path that was not followed might have got through, all the more in a callee.
    if !is_thorough && (state.frame.caller.is_some() || !hidden.is_empty()) {
        return Evidence::default();
    }
    // `default: assert(0)` says that callers never do this.
    let is_promise = kind == FaultKind::AssertionFailure && state.forks > 0;
    let has_guessed_length = matches!(finding.detail, Detail::Outside { at, .. }
        if vm.inputs.pointee(at.object).is_some_and(|it| it.certainty < Certainty::Stated));
    Evidence::new(Ground::Inevitable, if is_promise { hidden } else { Guesses::default() })
        .with(Guess::Argument, !is_public && (is_promise || has_guessed_length))
}

fn misuse(vm: &Machine, state: &State, kind: FaultKind, detail: &Detail) -> Evidence {
    let path = path_sources(vm, state);
    // Which members are set, or constant, may follow from others. So may what is freed, as from a count.
    let guesses = match detail {
        Detail::Freed(object) => {
            Guesses::default().with(Guess::State, path.state && is_part_of_state(vm, state, *object))
        }
        Detail::ReadOnly => path.guesses(),
        _ if kind == FaultKind::UninitializedRead => path.guesses(),
        _ => Guesses::default(),
    };
    let needs_input = path.passed || !path.guesses().is_empty();
    Evidence::new(Ground::Misuse, guesses).with(Guess::Argument, needs_input && callers(vm).are_all_known())
}

fn cases(vm: &mut Machine, state: &State, check: &Check, trigger: Bits) -> Vec<Case> {
    let (value, path) = (value_sources(vm, check, trigger), path_sources(vm, state));
    let (of_value, is_private) = (value.guesses(), !callers(vm).are_unknown);
    let of_path = of_value.and(path.guesses());
    let (mut cases, expected) = (vec![], of_path.with(Guess::Argument, is_private && path.passed));
    if check.kind == FaultKind::NullDereference && path.failed_allocation {
        // An unknown call on the way may be an error handler that never returns.
        let has_unknown_call = state.world.calls.iter().any(|call| !is_library(vm, &call.callee));
        let guesses = expected.with(Guess::Answer, has_unknown_call);
        cases.push((Evidence::new(Ground::FailedAllocation, guesses), trigger));
    }
    if value.received && !value.passed {
        cases.push((Evidence::new(Ground::Received, expected), trigger));
    }
    if let Some(is_full) = fills_block_for_file(vm, check) {
        let guesses = Guesses::default().with(Guess::State, path.state);
        cases.push((Evidence::new(Ground::Received, guesses), vm.terms.both(trigger, is_full)));
    }
    // A private function's callers are analyzed too, and show the faults that they can cause.
    if is_private && !has_stated_length(vm, check) {
        return cases;
    }

    let is_in_callee = state.frame.caller.is_some();
    let is_combined = is_in_callee && !value.byte && combines_parameters(vm, state, trigger);
    if let Some(range) = check.range.filter(|_| is_combined || !of_value.is_empty()) {
        cases
            .push((Evidence::new(Ground::LooseCheck, Guesses::default()), just_past_check(vm, state, range)));
    }
    let mut add = |ground, guesses: Guesses, trigger| {
        cases.push((Evidence::new(ground, guesses.with(Guess::Combination, is_combined)), trigger));
    };
    if is_past_noted_size(vm, check) {
        add(Ground::NotedSize, of_value, trigger);
    }
    if !is_in_callee && is_library_overrun(state, &check.detail) {
        add(Ground::Overrun, of_path, trigger);
    }
    match (check.range, &check.detail) {
        (Some(_), _) if !of_value.is_empty() => {}
        (Some(range @ Range { value: Bits::Known(_), .. }), detail) => {
            let is_own =
                matches!(detail, Detail::Outside { at, .. } if matches!(at.object, ObjectId::Made(_)));
            let guesses = if is_own { of_path } else { of_value };
            add(Ground::LooseCheck, guesses, past_checked_length(vm, state, range));
        }
        (Some(range), _) => add(Ground::LooseCheck, of_value, past_check(vm, state, range)),
        (None, Detail::Divisor(Bits::Term(divisor))) if is_checked_up_to_zero(vm, state, *divisor) => {
            add(Ground::LooseCheck, Guesses::default(), trigger);
        }
        _ if check.kind == FaultKind::SignedOverflow && value.plain => {
            add(Ground::LooseCheck, of_path, within_checks(vm, state, trigger).unwrap_or(Bits::FALSE));
        }
        _ => {}
    }
    let is_from_bytes = match value {
        Sources { plain: true, .. } => false,
        Sources { byte: true, .. } => true,
        _ => {
            (!value.length || trigger == Bits::TRUE)
                && (path.byte || path.length)
                && !is_driven_by_numbers(vm, state)
        }
    };
    match check.kind {
        _ if is_private => {}
        FaultKind::AssertionFailure if !path.pointer && (value.byte || !value.length) => {
            let guesses = of_path.with(Guess::Combination, is_in_callee && path.byte && path.plain);
            add(Ground::Claim, guesses, trigger);
        }
        FaultKind::AssertionFailure => {}
        _ if is_from_bytes => add(Ground::Bytes, of_path, trigger),
        _ => {}
    }
    cases
}

/// Where the value that faults comes from. Once the path has settled a check, its trigger no longer tells.
fn value_sources(vm: &Machine, check: &Check, trigger: Bits) -> Sources {
    let values = match (check.range, &check.detail) {
        // The array's declaration gives its length, whatever that is made of.
        (Some(range), Detail::Index { .. }) => vec![range.value],
        (Some(range), _) => vec![trigger, range.value, range.limit],
        (None, _) => vec![trigger],
    };
    sources(vm, values.into_iter().filter_map(Bits::term))
}

pub(super) fn callers<'a>(vm: &'a Machine) -> &'a Callers {
    vm.faults.callers.get_or_init(|| Callers::of(vm.program, vm.entry))
}

/// That a read has filled a block of a file's size, so that no room is left for a terminator. Other faults need
/// more of a size than that a file can have it, since two positions in a file are related.
fn fills_block_for_file(vm: &mut Machine, check: &Check) -> Option<Bits> {
    let Detail::Outside { at, size: Bits::Known(1), total } = check.detail else { return None };
    let [size] = total.variables(&vm.terms) else { return None };
    let is_count = |var: &_| var == size || vm.inputs.provenance(*var) == Provenance::Received;
    let is_read = vm.terms.variables(at.offset.term()?).iter().all(is_count);
    (is_read && matches!(at.object, ObjectId::Made(_)) && is_file_size(vm.inputs.identity(*size)))
        .then_some(())?;
    let (size, is_full) = (vm.terms.term_of(*size), vm.terms.on_offsets(BinaryOp::Eq, at.offset, total));
    // Neither a failure nor a size that wraps.
    let is_usual = vm.terms.apply(BinaryOp::ULe, vm.terms.bits(size), Bits::Term(size), Bits::Known(1 << 14));
    Some(vm.terms.both(is_full, is_usual))
}

fn is_past_noted_size(vm: &Machine, check: &Check) -> bool {
    let Detail::Outside { at, total, .. } = check.detail else { return false };
    let variables = |bits: Bits| bits.variables(&vm.terms);
    vm.inputs.pointee(at.object).is_some_and(|it| it.has_noted_size)
        && variables(at.offset).iter().all(|it| variables(total).contains(it))
}

/// Whether an access at a known offset leaves a buffer whose length is no guess.
fn has_stated_length(vm: &Machine, check: &Check) -> bool {
    matches!(check.detail, Detail::Outside { at, total: Bits::Term(_), .. } if at.offset.term().is_none()
        && vm.inputs.pointee(at.object).is_some_and(|it| it.certainty == Certainty::Stated))
}

fn is_library_overrun(state: &State, detail: &Detail) -> bool {
    is_in_a_call(state)
        && matches!(detail, Detail::Outside { at, .. } if state.frame.slots.contains(&Some(at.object)))
}

fn is_part_of_state(vm: &Machine, state: &State, object: ObjectId) -> bool {
    vm.inputs.pointee(object).is_some() || reachable_from(vm, state, state_roots(vm, state)).contains(&object)
}

//! Gathers the evidence for a fault: the ground on which its input is to be expected, and the guesses behind that.

use pathlens_flow::{Callers, Certainty};
use pathlens_ir::Instruction;

use super::sources::Sources;
use super::{Check, Detail, Finding, Range};
use crate::FaultKind;
use crate::evidence::{Evidence, Ground, Guess, Guesses};
use crate::machine::Machine;
use crate::state::State;
use crate::value::{Bits, ObjectId};

/// Evidence, and the faulting inputs that it holds for.
pub(super) type Case = (Evidence, Bits);

impl<'p> Machine<'p> {
    /// The first ground that rests on no guess.
    pub(super) fn best_case(&mut self, state: &State<'p>, check: &Check, trigger: Bits) -> Option<Case> {
        let mut cases = match check.detail {
            Detail::NullInput(_) => vec![],
            _ if state.world.is_isolated => vec![],
            Detail::Own(_)
            | Detail::UnsetBlock(_)
            | Detail::ScopeEnded
            | Detail::ReadOnly
            | Detail::Freed(_) => {
                vec![(self.misuse(state, check.kind, &check.detail), trigger)]
            }
            _ => self.cases(state, check, trigger),
        };
        let shared = self.guesses_about_memory(state, &check.detail);
        cases.retain(|(it, trigger)| it.guesses.and(shared).is_empty() && *trigger != Bits::FALSE);
        cases.first().copied()
    }

    /// `is_in_state` if a callee was free to leave the block in a struct or a global, whose other members decide that.
    pub(super) fn leak_evidence(&self, state: &State<'p>, is_in_state: bool) -> Evidence {
        let evidence = self.misuse(state, FaultKind::MemoryLeak, &Detail::Own(None));
        evidence.with(Guess::State, is_in_state && self.path_sources(state).state)
    }

    /// For a fault that every input so far has run into. `is_thorough` if no path was left for lack of budget.
    pub(super) fn inevitability(
        &self,
        kind: FaultKind,
        finding: &Finding<'p>,
        is_thorough: bool,
    ) -> Evidence {
        let (state, is_public) = (&finding.state, self.program.symbol(self.entry).is_public);
        let hidden = self.path_sources(state).guesses();
        // A path that was not followed might have got through, all the more in a callee.
        if !is_thorough && (state.frame.caller.is_some() || !hidden.is_empty()) {
            return Evidence::default();
        }
        // `default: assert(0)` says that callers never do this.
        let is_promise = kind == FaultKind::AssertionFailure && state.forks > 0;
        let has_guessed_length = matches!(finding.detail, Detail::Outside { at, .. }
            if self.inputs.pointee(at.object).is_some_and(|it| it.certainty < Certainty::Stated));
        Evidence::new(Ground::Inevitable, if is_promise { hidden } else { Guesses::default() })
            .with(Guess::Argument, !is_public && (is_promise || has_guessed_length))
    }

    fn misuse(&self, state: &State<'p>, kind: FaultKind, detail: &Detail) -> Evidence {
        let path = self.path_sources(state);
        // Which members are set, or constant, may follow from others. So may what is freed, as from a count.
        let guesses = match detail {
            Detail::Freed(object) => {
                Guesses::default().with(Guess::State, path.state && self.is_part_of_state(state, *object))
            }
            Detail::ReadOnly => path.guesses(),
            _ if kind == FaultKind::UninitializedRead => path.guesses(),
            _ => Guesses::default(),
        };
        let needs_input = path.passed || !path.guesses().is_empty();
        Evidence::new(Ground::Misuse, guesses)
            .with(Guess::Argument, needs_input && self.callers().are_all_known())
    }

    fn cases(&mut self, state: &State<'p>, check: &Check, trigger: Bits) -> Vec<Case> {
        let (value, path) = (self.value_sources(check, trigger), self.path_sources(state));
        let (of_value, is_private) = (value.guesses(), !self.callers().are_unknown);
        let of_path = of_value.and(path.guesses());
        let mut cases = vec![];
        if check.kind == FaultKind::NullDereference && path.failed_allocation {
            // An unknown call on the way may be an error handler that never returns.
            let has_unknown_call = state.world.calls.iter().any(|call| !self.is_library(&call.callee));
            let guesses = of_path
                .with(Guess::Answer, has_unknown_call)
                .with(Guess::Argument, is_private && path.passed);
            cases.push((Evidence::new(Ground::FailedAllocation, guesses), trigger));
        }
        if value.received && !value.passed {
            cases.push((
                Evidence::new(Ground::Received, of_path.with(Guess::Argument, is_private && path.passed)),
                trigger,
            ));
        }
        // A private function's callers are analyzed too, and show the faults that they can cause.
        if is_private && !self.has_stated_length(check) {
            return cases;
        }

        let is_in_callee = state.frame.caller.is_some();
        let is_combined = is_in_callee && !value.byte && self.combines_parameters(state, trigger);
        let mut add = |ground, guesses: Guesses, trigger| {
            cases.push((Evidence::new(ground, guesses.with(Guess::Combination, is_combined)), trigger));
        };
        if !is_in_callee && self.is_library_overrun(state, &check.detail) {
            add(Ground::Overrun, of_path, trigger);
        }
        match (check.range, &check.detail) {
            (Some(range), _) if !of_value.is_empty() => {
                add(Ground::LooseCheck, Guesses::default(), self.just_past_check(state, range))
            }
            (Some(range @ Range { value: Bits::Known(_), .. }), detail) => {
                let is_own =
                    matches!(detail, Detail::Outside { at, .. } if matches!(at.object, ObjectId::Made(_)));
                add(
                    Ground::LooseCheck,
                    if is_own { of_path } else { of_value },
                    self.past_checked_length(state, range),
                );
            }
            (Some(range), _) => add(Ground::LooseCheck, of_value, self.past_check(state, range)),
            (None, Detail::Divisor(Bits::Term(divisor))) if self.is_checked_up_to_zero(state, *divisor) => {
                add(Ground::LooseCheck, Guesses::default(), trigger);
            }
            _ if check.kind == FaultKind::SignedOverflow && value.plain => {
                add(
                    Ground::LooseCheck,
                    of_path,
                    self.overflows_within_checks(state, trigger).unwrap_or(Bits::FALSE),
                );
            }
            _ => {}
        }
        let is_from_bytes = match value {
            Sources { plain: true, .. } => false,
            Sources { byte: true, .. } => true,
            Sources { length, .. } => !length && (path.byte || path.length),
        };
        match check.kind {
            _ if is_private => {}
            FaultKind::AssertionFailure if !path.pointer && (value.byte || !value.length) => {
                add(
                    Ground::Claim,
                    of_path.with(Guess::Combination, is_in_callee && path.byte && path.plain),
                    trigger,
                );
            }
            FaultKind::AssertionFailure => {}
            _ if is_from_bytes => add(Ground::Bytes, of_path, trigger),
            _ => {}
        }
        cases
    }

    /// Where the value that faults comes from. Once the path has settled a check, its trigger no longer tells.
    fn value_sources(&self, check: &Check, trigger: Bits) -> Sources {
        let values = match (check.range, &check.detail) {
            // The array's declaration gives its length, whatever that is made of.
            (Some(range), Detail::Index { .. }) => vec![range.value],
            (Some(range), _) => vec![trigger, range.value, range.limit],
            (None, _) => vec![trigger],
        };
        self.sources(values.into_iter().filter_map(Bits::term))
    }

    fn callers(&self) -> &Callers {
        self.faults.callers.get_or_init(|| Callers::of(self.program, self.entry))
    }

    /// Whether an access at a known offset leaves a buffer whose length is no guess.
    fn has_stated_length(&self, check: &Check) -> bool {
        matches!(check.detail, Detail::Outside { at, total: Bits::Term(_), .. } if at.offset.term().is_none()
            && self.inputs.pointee(at.object).is_some_and(|it| it.certainty == Certainty::Stated))
    }

    fn is_library_overrun(&self, state: &State<'p>, detail: &Detail) -> bool {
        let frame = &state.frame;
        let running = frame.function.blocks[frame.block.index()].instructions.get(frame.index);
        matches!((running, detail), (Some((Instruction::Call(_), _)), Detail::Outside { at, .. })
            if frame.slots.contains(&Some(at.object)))
    }

    fn is_part_of_state(&self, state: &State<'p>, object: ObjectId) -> bool {
        self.inputs.pointee(object).is_some()
            || self.reachable_from(state, self.state_roots(state)).contains(&object)
    }
}

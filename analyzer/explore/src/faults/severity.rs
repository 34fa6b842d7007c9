//! Which faults deserve more than a hint.

use pathlens_ir::{Instruction, Operand, Scalar, SymbolRef};
use pathlens_solver::{BinaryOp, Node, Term};

use super::sources::Sources;
use super::{Check, Detail, Finding, Range};
use crate::machine::Machine;
use crate::state::State;
use crate::trail::{Event, Spot};
use crate::value::{Bits, Calculator, ObjectId};
use crate::{FaultKind, Severity};

/// With this many parameters tied down, a fault in a callee is likelier a call that makes no sense.
const MANY_PARAMETERS: usize = 3;

/// A mistake that shows in many places, and takes one decision to mend.
#[derive(PartialEq)]
pub(super) enum Cause {
    /// The habit of `byte << 24`.
    SignedShift,
    /// The block from this call was not cleared.
    UnsetBlock(Spot),
}

/// The sides on which a path's conditions bound a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub below: bool,
    above: bool,
}

impl<'p> Machine<'p> {
    /// The severity above a hint that a fault on this path would have, and the inputs for which it has it.
    pub(super) fn grade(
        &mut self,
        state: &State<'p>,
        check: &Check,
        trigger: Bits,
    ) -> Option<(Severity, Bits)> {
        // Whether an input is freed may follow from a count of references that no program has.
        let is_state = match check.detail {
            Detail::ReadOnly => self.path_sources(state).hidden,
            Detail::FreedInput(_) => self.path_sources(state).state,
            _ => false,
        };
        if is_state {
            return None;
        }
        if matches!(
            check.detail,
            Detail::Own(_)
                | Detail::UnsetBlock(_)
                | Detail::ScopeEnded
                | Detail::ReadOnly
                | Detail::FreedInput(_)
        ) {
            return self.is_own_mistake(state, check.kind).then_some((Severity::Error, trigger));
        }
        if matches!(check.detail, Detail::NullInput(_)) {
            return None;
        }
        if check.kind == FaultKind::NullDereference && self.needs_only_a_failed_allocation(state) {
            return Some((Severity::Warning, trigger));
        }
        let own = self.sources(term_of(trigger));
        // A static function's callers are analyzed too, and show the faults that they can cause.
        if !self.is_open() && (!own.received || own.passed || self.path_sources(state).passed) {
            return None;
        }

        let depth = state.frame.stack().count() - 1;
        let parameters = if depth == 0 { 0 } else { self.parameters_on_path(state) };
        let is_tangled = parameters >= MANY_PARAMETERS;
        let checked = match (check.range, &check.detail) {
            _ if own.received && !own.passed && !own.hidden && !self.path_sources(state).hidden => {
                Some(trigger)
            }
            (_, Detail::Outside { at, .. })
                if depth == 0
                    && self.is_library_overrun(state, at.object)
                    && !own.hidden
                    && !self.path_sources(state).hidden =>
            {
                Some(trigger)
            }
            (
                Some(Range { value: Bits::Known(_), limit: Bits::Term(limit), too_high, .. }),
                Detail::Outside { at, .. },
            ) if matches!(at.object, ObjectId::Made(_))
                && own.plain
                && !own.hidden
                && !is_tangled
                && !self.path_sources(state).hidden =>
            {
                self.bounds_on(state, limit).below.then_some(too_high)
            }
            (Some(range), _) => {
                // Where the path has already settled the check, its trigger no longer names the value.
                let is_state = self.sources(term_of(range.value)).hidden;
                let hidden = own.hidden || is_state || (is_tangled && !own.byte);
                self.loosely_checked(state, range, Sources { hidden, ..own })
            }
            (None, Detail::Divisor(Bits::Term(divisor))) if self.is_checked_up_to_zero(state, *divisor) => {
                Some(trigger)
            }
            _ if check.kind == FaultKind::SignedOverflow
                && own.plain
                && !is_tangled
                && !own.hidden
                && !self.path_sources(state).hidden =>
            {
                self.overflows_within_checks(state, trigger)
            }
            _ => None,
        };
        if let Some(trigger) = checked {
            return Some((Severity::Warning, trigger));
        }
        if own.hidden || (own.plain && check.kind != FaultKind::AssertionFailure) || (own.length && !own.byte)
        {
            return None;
        }
        let path = self.path_sources(state);
        let is_warning = match check.kind {
            FaultKind::AssertionFailure if path.byte => !path.pointer && parameters == 0,
            FaultKind::AssertionFailure => !(path.pointer || (is_tangled && depth > 1)),
            FaultKind::OutOfBounds if own.byte => true,
            _ if own.byte => !is_tangled,
            _ => (path.byte || path.length) && parameters < 2,
        };
        if !is_warning || path.hidden {
            return None;
        }
        let is_about_bytes = check.kind != FaultKind::AssertionFailure;
        Some((Severity::Warning, if is_about_bytes { self.with_real_lengths(trigger) } else { trigger }))
    }

    /// An unknown call on the way may be an error handler that never returns.
    fn needs_only_a_failed_allocation(&self, state: &State<'p>) -> bool {
        let path = self.path_sources(state);
        path.failed_allocation
            && !path.hidden
            && (self.is_open() || !path.passed)
            && state.world.calls.iter().all(|call| self.is_library(&call.callee))
    }

    /// Whether it is public, or a callback.
    fn is_open(&self) -> bool {
        let hands_out = |user: SymbolRef| {
            let Some(body) = self.program.function(user) else { return true };
            let is_entry = |it: &Operand| matches!(it, Operand::Symbol(id) if self.program.resolve(user.unit, *id) == self.entry);
            body.blocks.iter().flat_map(|block| &block.instructions).any(|(instruction, _)| {
                let is_callee = matches!(instruction, Instruction::Call(call) if is_entry(&call.callee));
                instruction.operands().iter().filter(|it| is_entry(it)).count() > usize::from(is_callee)
            })
        };
        *self
            .faults
            .is_open
            .get_or_init(|| self.program.symbol(self.entry).is_public || self.users().any(hands_out))
    }

    /// The other functions and data of its unit that name the function.
    fn users(&self) -> impl Iterator<Item = SymbolRef> {
        let symbols =
            self.program.unit(self.entry).symbol_ids().map(|id| self.program.resolve(self.entry.unit, id));
        symbols.filter(|other| *other != self.entry && self.program.references(*other).contains(&self.entry))
    }

    /// Whether the running instruction is a call, and the object a local array.
    fn is_library_overrun(&self, state: &State<'p>, object: ObjectId) -> bool {
        let frame = &state.frame;
        let running = frame.function.blocks[frame.block.index()].instructions.get(frame.index);
        matches!(running, Some((Instruction::Call(_), _))) && frame.slots.contains(&Some(object))
    }

    /// Whether the caller's struct takes a block, or still has it, depends on that struct's other members.
    pub(crate) fn grade_leak(&self, state: &State<'p>, was_in_state: bool) -> Severity {
        let needs_state = was_in_state && self.path_sources(state).state;
        if !needs_state && self.is_own_mistake(state, FaultKind::MemoryLeak) {
            Severity::Error
        } else {
            Severity::Hint
        }
    }

    /// Leaves the first fault of each cause as it is, and makes hints of the rest.
    pub(super) fn once_for_cause(finding: Finding<'p>, told: &mut Vec<Cause>) -> Finding<'p> {
        let cause = match (&finding.detail, finding.severity) {
            (Detail::ShiftedValue, Severity::Warning) => Cause::SignedShift,
            (Detail::UnsetBlock(allocation), Severity::Error) => Cause::UnsetBlock(*allocation),
            _ => return finding,
        };
        if told.contains(&cause) {
            return Finding { severity: Severity::Hint, ..finding };
        }
        told.push(cause);
        finding
    }

    /// Whether misusing its own memory is the function's fault. It may instead take arguments that no
    /// caller passes, or leave a variable unset for state that no caller builds.
    fn is_own_mistake(&self, state: &State<'p>, kind: FaultKind) -> bool {
        let path = self.path_sources(state);
        let symbol = self.program.symbol(self.entry);

        let needs_arguments = path.passed || path.hidden;
        let needs_state = kind == FaultKind::UninitializedRead && path.hidden;
        !needs_state && (symbol.is_public || !needs_arguments || self.users().next().is_none())
    }

    /// Whether a fault that every input seen so far runs into can be called an error.
    pub(super) fn may_be_error(&self, kind: FaultKind, finding: &Finding<'p>, is_thorough: bool) -> bool {
        let is_hidden = self.path_sources(&finding.state).hidden;
        // `default: assert(0)` says that callers never do this, and only plain inputs can show otherwise.
        let is_a_promise = kind == FaultKind::AssertionFailure
            && (is_hidden || !self.program.symbol(self.entry).is_public)
            && finding.state.forks > 0;
        // A path that was not followed might have got through, all the more where state leads the way.
        let is_shown = is_thorough || (finding.state.frame.caller.is_none() && !is_hidden);
        // Which parameter is a length was a guess, and a static function's callers show the truth.
        let rests_on_length = matches!(finding.detail, Detail::Outside { at, .. } if self.inputs.pointee(at.object).is_some())
            && !self.program.symbol(self.entry).is_public;
        is_shown && !is_a_promise && !rests_on_length
    }

    /// The faulting inputs that slip past a check of the very value that faults.
    fn loosely_checked(&mut self, state: &State<'p>, range: Range, sources: Sources) -> Option<Bits> {
        let mut bounds = term_of(range.value).map_or(Bounds::default(), |value| self.bounds_on(state, value));
        // `i <= n` for a known `i` bounds the length, not the index.
        if let (Bits::Known(_), Some(limit), false) =
            (range.value, term_of(range.limit), sources.hidden || sources.plain)
        {
            bounds.above = self.bounds_on(state, limit).below;
        }
        if sources.hidden {
            // State is compared for many reasons. Only a check that misses by one element is a check of this range.
            bounds.above &= !self.can_miss_by_more(state, range, true);
            bounds.below &= !self.can_miss_by_more(state, range, false);
        } else {
            // Checking only the upper end of a signed parameter is the commonest slip of all.
            bounds.below |= bounds.above;
        }
        let side = |is_checked, outside| if is_checked { outside } else { Bits::FALSE };
        let trigger =
            self.terms.either(side(bounds.above, range.too_high), side(bounds.below, range.too_low));
        (trigger != Bits::FALSE).then_some(trigger)
    }

    fn can_miss_by_more(&mut self, state: &State<'p>, range: Range, upward: bool) -> bool {
        let (Some(value), Bits::Known(limit)) = (term_of(range.value), range.limit) else { return true };
        let (low, high) = state.constraints.signed_range(&self.terms, value);
        let step = i128::from(range.step);
        if upward { low < 0 && high < 0 || high >= i128::from(limit) + step } else { low < -step }
    }

    fn is_checked_up_to_zero(&self, state: &State<'p>, divisor: Term) -> bool {
        let (bounds, (low, high)) =
            (self.bounds_on(state, divisor), state.constraints.signed_range(&self.terms, divisor));
        (bounds.below && low == 0 && high > 0) || (bounds.above && high == 0 && low < 0)
    }

    /// The overflowing inputs in which each variable lies on a side that the code has bounded by a constant.
    fn overflows_within_checks(&mut self, state: &State<'p>, trigger: Bits) -> Option<Bits> {
        let mut within = trigger;
        for var in self.terms.variables(term_of(trigger)?).to_vec() {
            let (term, ty) = (self.terms.term_of(var), self.inputs.variable(var).ty);
            let Scalar::Int { bits, signed } = ty else { return None };
            let bounds = self.bounds_by(state, term, |other| self.terms.as_constant(other).is_some());
            let is_negative = match signed {
                true => self.terms.apply(BinaryOp::SLt, bits, Bits::Term(term), Bits::Known(0)),
                false => Bits::FALSE,
            };
            let is_checked = match (bounds.below, bounds.above) {
                (true, true) => Bits::TRUE,
                (true, false) => is_negative,
                (false, true) => self.terms.negate(is_negative),
                (false, false) => return None,
            };
            within = self.terms.both(within, is_checked);
        }
        Some(within)
    }

    pub(super) fn bounds_on(&self, state: &State<'p>, value: Term) -> Bounds {
        self.bounds_by(state, value, |_| true)
    }

    fn bounds_by(&self, state: &State<'p>, value: Term, is_bound: impl Fn(Term) -> bool) -> Bounds {
        let value = self.core(value);
        let mut bounds = Bounds::default();
        for event in self.trails.events(state.trail) {
            let (condition, holds) = match event {
                Event::Condition(condition) => (condition, true),
                Event::Implied(condition, holds) => (condition, holds),
                _ => continue,
            };
            let (comparison, holds) = match self.terms.node(condition) {
                Node::Not(comparison) => (comparison, !holds),
                _ => (condition, holds),
            };
            if let Node::Binary(BinaryOp::ULt | BinaryOp::ULe | BinaryOp::SLt | BinaryOp::SLe, left, right) =
                self.terms.node(comparison)
            {
                let (lesser, greater) = if holds { (left, right) } else { (right, left) };
                bounds.above |= self.core(lesser) == value && is_bound(greater);
                bounds.below |= self.core(greater) == value && is_bound(lesser);
            }
        }
        bounds
    }

    /// A value with its conversions, and the constants added to it or multiplied in, taken off.
    fn core(&self, mut term: Term) -> Term {
        loop {
            let is_constant = |term| self.terms.as_constant(term).is_some();
            term = match self.terms.node(term) {
                Node::ZeroExtend(inner)
                | Node::SignExtend(inner)
                | Node::Extract { of: inner, low: 0 }
                | Node::Ite(_, inner, _) => inner,
                Node::Concat { high, low } if is_constant(low) => high,
                Node::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl, inner, right)
                    if is_constant(right) =>
                {
                    inner
                }
                Node::Binary(BinaryOp::Add | BinaryOp::Mul, left, inner) if is_constant(left) => inner,
                _ => return term,
            };
        }
    }
}

fn term_of(bits: Bits) -> Option<Term> {
    if let Bits::Term(term) = bits { Some(term) } else { None }
}

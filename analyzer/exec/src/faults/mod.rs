//! Checks, and the faults that they find. Inputs that fault leave the path, and the rest go on.

mod checks;
pub(crate) mod ends;
pub(crate) mod grounds;
pub mod guesses;
pub(crate) mod reach;
pub(crate) mod sources;

use std::sync::Arc;

use pathlens_solver::{Answer, Effort, Terms};

use self::grounds::{best_case, leak_evidence};
use self::guesses::{find_real, guesses_about_memory, sizes_in};
use crate::evidence::Evidence;
use crate::machine::{Detail, Finding, Flow, Forking, Halt, Lost, Machine, Record, avoids_faults};
use crate::state::State;
use crate::tree::Mark;
use crate::tree::trail::Event;
use crate::value::{Bits, Calculator};
use crate::{Decision, FaultKind, Severity};

/// After this many hard questions about faults, the next ones get only a glance before they are put off too.
const FEW_DOUBTS: usize = 8;
const MOST_DOUBTS: usize = 2000;
/// Roughly what a test takes for one input or one outside call.
const BYTES_PER_BINDING: usize = 256;
/// After a fault whose description is larger, the limit on memory is looked at.
const LARGE_DESCRIPTION: usize = 64 << 10;

/// A condition that must hold for an instruction to be defined.
pub(crate) struct Check {
    kind: FaultKind,
    holds: Bits,
    range: Option<Range>,
    detail: Detail,
}

/// A value that must lie between zero and a limit.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub value: Bits,
    pub limit: Bits,
    /// How far apart two neighboring values are.
    pub step: u64,
    pub too_low: Bits,
    pub too_high: Bits,
}

impl Check {
    pub(crate) fn new(kind: FaultKind, holds: Bits, detail: Detail) -> Self {
        Self { kind, holds, range: None, detail }
    }

    pub(crate) fn of_range(terms: &mut Terms, kind: FaultKind, range: Range, detail: Detail) -> Self {
        let outside = terms.either(range.too_low, range.too_high);
        Self { kind, holds: terms.negate(outside), range: Some(range), detail }
    }
}

impl<'p> Machine<'p> {
    /// Every input on this path faults.
    pub fn fail(&mut self, state: &mut State<'p>, kind: FaultKind, detail: Detail) -> Halt {
        self.require(state, Check::new(kind, Bits::FALSE, detail)).err().unwrap_or(Halt::Faulted)
    }

    #[inline]
    pub(crate) fn require(&mut self, state: &mut State<'p>, check: Check) -> Flow {
        match self.simplify(state, check.holds) {
            Bits::TRUE => Ok(()),
            holds if state.frame.is_in_requirement() || avoids_faults(self) => self.assume(state, holds),
            holds => {
                let trigger = self.terms.negate(holds);
                self.log_fault(state, check.kind, trigger);
                self.investigate(state, Check { holds, ..check })
            }
        }
    }

    /// A leak leaves its path standing, so nothing is assumed.
    pub(crate) fn report_leak(&mut self, state: &mut State<'p>, kind: FaultKind, lost: Lost, trigger: Bits) {
        let excused = state.world.excused_leaks.unwrap_or(Bits::FALSE);
        if avoids_faults(self) {
            return state.world_mut().excused_leaks = Some(self.terms.either(excused, trigger));
        }
        let is_unexcused = self.terms.negate(excused);
        let trigger = self.terms.both(trigger, is_unexcused);
        self.log_fault(state, kind, trigger);
        let key = (self.trails.context(lost.spot.context).function.clone(), lost.spot.origin, kind, None);
        let known = self.faults.records.get(&key).and_then(Record::severity);
        if known > Some(Severity::Hint) || trigger == Bits::FALSE {
            return;
        }
        let evidence =
            if lost.is_excused { Evidence::default() } else { leak_evidence(self, state, lost.was_in_state) };
        let real =
            (evidence.severity() > Severity::Hint).then(|| find_real(self, state, trigger, &[])).flatten();
        let (evidence, trigger, model) = match real {
            Some((trigger, model)) => (evidence, trigger, model),
            None if known.is_some() => return,
            None => match self.find(state, trigger) {
                Answer::Sat(model) => (Evidence::default(), trigger, model),
                Answer::Unsat => return,
                Answer::Unknown => return self.give_up(state),
            },
        };
        let finding = Finding { evidence, state: state.clone(), trigger, model, detail: Detail::Leak(lost) };
        self.faults.records.entry(key).or_default().best = Some(finding);
    }

    fn log_fault(&mut self, state: &State<'p>, kind: FaultKind, trigger: Bits) {
        // The state that a doubt was copied from has run the same instruction.
        if let (Some(log), false) = (&mut self.faults.log, state.is_doubt) {
            log.push((kind, state.clone(), trigger));
        }
    }

    /// Notes that the inputs on a trail did not fault in the blocks that they ran.
    pub fn note_survival(&mut self, trail: Mark) {
        for event in self.trails.unseen_events(trail, &mut self.faults.seen) {
            if let Event::Block(context, block) = event {
                self.faults.survived.insert((context, block));
            }
        }
    }

    fn investigate(&mut self, state: &mut State<'p>, check: Check) -> Flow {
        let function = self.trails.context(state.frame.context).function.clone();
        let null = if let Detail::NullInput(object) = check.detail { Some(object) } else { None };
        let key = (function, state.frame.origin(), check.kind, null);
        let mut record = self.faults.records.remove(&key).unwrap_or_default();
        let is_first = record.best.is_none();
        let result = self.investigate_with(state, &check, &mut record);
        if record.best.is_some() {
            // Most pointers are never tested, so that their being null is never described.
            if is_first && null.is_none() {
                self.reserve_description(state);
            }
            self.faults.records.insert(key, record);
        }
        result
    }

    fn reserve_description(&mut self, state: &State<'p>) {
        let bindings = state.memory.inputs_read() + state.world.calls.len();
        let bytes = state.decisions * size_of::<Arc<Decision>>() + bindings * BYTES_PER_BINDING;
        self.faults.bytes_to_describe += bytes;
        if bytes > LARGE_DESCRIPTION {
            self.pause_at = 0;
        }
    }

    fn investigate_with(&mut self, state: &mut State<'p>, check: &Check, record: &mut Record<'p>) -> Flow {
        let trigger = self.terms.negate(check.holds);
        let finding = |state: &State<'p>, evidence, trigger, model| Finding {
            evidence,
            state: state.clone(),
            trigger,
            model,
            detail: check.detail.clone(),
        };
        // Once a place has a known fault, it is enough to avoid it.
        if record.best.is_none() {
            match self.find_fault(state, trigger, &check.detail) {
                Answer::Sat(model) => record.best = Some(finding(state, Evidence::default(), trigger, model)),
                Answer::Unsat if self.forking != Forking::Never => return Ok(()),
                Answer::Unsat => {}
                Answer::Unknown if state.is_doubt => self.give_up(state),
                Answer::Unknown => self.doubt(state),
            }
        }
        if record.severity() == Some(Severity::Hint)
            && let Some((evidence, trigger)) = best_case(self, state, check, trigger)
            && let Some((trigger, model)) =
                find_real(self, state, trigger, &sizes_in(self, check, evidence.ground))
        {
            record.best = Some(finding(state, evidence, trigger, model));
        }

        let faulting =
            state.seeds.iter().filter(|seed| trigger.eval(&self.terms, self.inputs.seed_model(**seed)) != 0);
        record.seeds.extend(faulting.map(|seed| *seed as usize));
        let result = self.assume(state, check.holds);
        let frame = &state.frame;
        match result {
            Ok(()) => drop(record.uncertain.insert(frame.context)),
            Err(Halt::Impossible)
                if record.certain.iter().all(|(_, known)| known.state.frame.context != frame.context) =>
            {
                let assertion = frame.assertion.filter(|_| check.kind == FaultKind::AssertionFailure);
                let block = assertion.map_or(frame.block, |(_, first_block)| first_block);
                if guesses_about_memory(self, state, &check.detail).is_empty()
                    && let Some((trigger, model)) =
                        find_real(self, state, trigger, &sizes_in(self, check, None))
                {
                    record.certain.push((block, finding(state, Evidence::default(), trigger, model)));
                }
            }
            Err(_) => {}
        }
        result.map_err(|halt| if matches!(halt, Halt::Impossible) { Halt::Faulted } else { halt })
    }

    /// Most pointers are never tested, so their being null must cost no query.
    fn find_fault(&mut self, state: &State<'p>, trigger: Bits, detail: &Detail) -> Answer {
        if let (Detail::NullInput(_), Bits::Term(term)) = (detail, trigger)
            && let pathlens_solver::Node::Variable(var) = self.terms.node(term)
            && !state.constraints.mentions(var)
        {
            let mut model = self.witness(state).clone();
            model.set(var, 1);
            return Answer::Sat(model);
        }
        let effort = match self.faults.doubts {
            _ if state.is_doubt => Effort::Full,
            0..FEW_DOUBTS => Effort::Quick,
            MOST_DOUBTS.. if self.cuts.is_empty() && self.forking == Forking::Eager => Effort::Full,
            _ => Effort::Glance,
        };
        self.find_with(state, trigger, effort)
    }

    /// Puts off a hard question, so that paths come first.
    fn doubt(&mut self, state: &State<'p>) {
        if self.faults.doubts >= MOST_DOUBTS {
            return self.give_up(state);
        }
        let model = self.witness(state).clone();
        self.faults.doubts += 1;
        self.offshoots.push(State { seeds: vec![], model, is_doubt: true, ..state.clone() });
    }
}

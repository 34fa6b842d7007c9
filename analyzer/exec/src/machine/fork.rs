//! Asking what is possible, and parting states. Each state has an input in hand, so one side is always free.
//!
//! A state that parts in the middle of an instruction runs that instruction again. So an instruction
//! changes nothing that matters until its last fork.

use pathlens_solver::{Answer, Effort, Model, Term};

use super::{Flow, Forking, Halt, Machine, Use};
use crate::state::State;
use crate::tree::trail::Event;
use crate::value::{Bits, Calculator, OFFSET_BITS};
use crate::{CutReason, price};

/// Parts of a larger term are shared, and read once.
const LARGEST_TERM: u32 = 1 << 13;
/// After so many decisions, a replay keeps its terms below this size.
pub(crate) const LONG_REPLAY: usize = 24;
const LARGEST_REPLAYED: u32 = 48;
/// After one that takes this much, the running state stops for a look at the limits.
const COSTLY_QUERY: u64 = 1 << 16;
/// Past this many states from one branch, the limits are looked at before each further one.
const MANY_WAYS: usize = 16;

/// A state's way at a condition, and a state for the other way if that may be possible.
pub struct Fork<'p> {
    pub holds: bool,
    pub other: Option<State<'p>>,
}

impl<'p> Machine<'p> {
    /// An input that follows the state's path.
    pub fn witness<'a>(&'a self, state: &'a State<'p>) -> &'a Model {
        state.seeds.first().map_or(&state.model, |seed| self.inputs.seed_model(*seed))
    }

    /// A value with what the path has fixed put in.
    #[inline]
    pub fn simplify(&mut self, state: &State<'p>, bits: Bits) -> Bits {
        let Bits::Term(term) = bits else { return bits };
        self.note_use(state, term, false);
        self.charge(self.terms.tree_size(term).min(LARGEST_TERM) as usize / price::NODES_PER_UNIT);
        let term = state.constraints.simplify(&mut self.terms, term);
        self.terms.lower(term)
    }

    /// Parts a state at a condition. `is_shown` puts the condition in the path's description.
    pub fn fork(&mut self, state: &mut State<'p>, condition: Bits, is_shown: bool) -> Fork<'p> {
        let fork = self.fork_simplified(state, condition, is_shown);
        if let (Bits::Term(term), None, true) =
            (condition, &fork.other, is_shown && !self.trails.is_in_library)
        {
            self.trails.push(&mut state.trail, Event::Implied(term, fork.holds));
        }
        fork
    }

    fn fork_simplified(&mut self, state: &mut State<'p>, condition: Bits, is_shown: bool) -> Fork<'p> {
        let condition = match self.simplify(state, condition) {
            Bits::Known(value) => return Fork { holds: value != 0, other: None },
            Bits::Term(term) => term,
        };
        let holds = self.terms.eval(condition, self.witness(state)) != 0;
        let negation = self.terms.not(condition);
        let (taken, rest) = if holds { (condition, negation) } else { (negation, condition) };
        self.count_hit();
        let Some(mut other) = self.part(state, rest, is_shown) else { return Fork { holds, other: None } };
        self.commit(state, taken, is_shown);
        if let Some(other) = &mut other {
            state.forks += 1;
            other.forks += 1;
        } else if self.is_replay() && self.loop_bound() < u32::MAX {
            state.forks += 1;
        }
        Fork { holds, other }
    }

    /// Parts a state among conditions of which exactly one holds: for its own input, the one at `own`.
    pub(crate) fn fork_many(
        &mut self,
        state: &mut State<'p>,
        conditions: &[Bits],
        own: usize,
    ) -> Vec<(usize, State<'p>)> {
        let (mut others, mut is_narrowed) = (vec![], false);
        self.count_hit();
        for (index, condition) in conditions.iter().enumerate().filter(|(index, _)| *index != own) {
            // The states of a very wide `switch` are made before any can be shed.
            if others.len() >= MANY_WAYS
                && let Some(reason) = self.interruption()
            {
                self.record_cut(state, reason);
                state
                    .seeds
                    .retain(|seed| conditions[own].eval(&self.terms, self.inputs.seed_model(*seed)) != 0);
                is_narrowed = true;
                break;
            }
            if let Bits::Term(condition) = self.simplify(state, *condition)
                && let Some(other) = self.part(state, condition, true)
            {
                is_narrowed = true;
                others.extend(other.map(|other| (index, State { forks: other.forks + 1, ..other })));
            }
        }
        if let (Bits::Term(taken), true) = (conditions[own], is_narrowed) {
            self.commit(state, taken, true);
        }
        state.forks += u32::from(!others.is_empty());
        // A loop around a wide `switch` can spend all the effort between two looks at the limits.
        if !others.is_empty() {
            self.pause_at = 0;
        }
        others
    }

    /// A state for a condition that the state's own input does not meet. `None` if no input does, and
    /// `Some(None)` if some may, but they are not followed.
    fn part(&mut self, state: &mut State<'p>, condition: Term, is_shown: bool) -> Option<Option<State<'p>>> {
        let meets = |seed: &mut u32| self.terms.eval(condition, self.inputs.seed_model(*seed)) != 0;
        let seeds: Vec<_> = state.seeds.extract_if(state.seeds.len().min(1).., meets).collect();

        let (model, unverified) = match self.forking {
            _ if !seeds.is_empty() => {
                self.count_hit();
                (Model::default(), None)
            }
            Forking::Never => return Some(None),
            Forking::Lazy => (self.witness(state).clone(), Some((condition, Effort::Quick))),
            Forking::Eager => match self.ask(state, condition, Effort::Quick) {
                Answer::Sat(model) => (model, None),
                Answer::Unsat => return None,
                Answer::Unknown => (self.witness(state).clone(), Some((condition, Effort::Full))),
            },
        };
        let own_seeds = std::mem::take(&mut state.seeds);
        let mut other = State { seeds, model, unverified, ..state.clone() };
        state.seeds = own_seeds;
        self.charge(price::FORK + state.bytes() / price::BYTES_PER_UNIT + state.seeds.len());
        state.memory.copied = 0;
        self.commit(&mut other, condition, is_shown);
        Some(Some(other))
    }

    /// Settles a condition inside an instruction. A state for the other way is forked off, and runs the instruction again.
    pub fn decide(&mut self, state: &mut State<'p>, condition: Bits) -> bool {
        let Fork { holds, other } = self.fork(state, condition, true);
        self.offshoots.extend(other);
        holds
    }

    /// Gives an offset or a size one value, and forks off a state for the others.
    pub(crate) fn settle(&mut self, state: &mut State<'p>, value: Bits) -> Flow<i64> {
        let value = self.simplify(state, value);
        let example = value.eval(&self.terms, self.witness(state));
        if matches!(value, Bits::Term(_)) {
            let is_example = self.terms.equals(OFFSET_BITS, value, example);
            let forks = state.forks;
            if self.is_replay() {
                self.follow(state, is_example);
            } else {
                self.decide(state, is_example);
            }
            state.forks = forks;
        }
        Ok(example as i64)
    }

    /// In a replay, settles a condition as the input in hand does, which says nothing of the path's other inputs.
    pub(crate) fn follow(&mut self, state: &mut State<'p>, condition: Bits) -> Bits {
        if !self.is_replay() {
            return condition;
        }
        let was_in_library = std::mem::replace(&mut self.trails.is_in_library, true);
        let holds = self.decide(state, condition);
        self.trails.is_in_library = was_in_library;
        Bits::Known(holds.into())
    }

    /// In a replay, gives a large term its value, since a long run would else take quadratic time.
    #[inline]
    pub(crate) fn kept_small(&mut self, state: &mut State<'p>, bits: Bits) -> Bits {
        let Some(term) =
            bits.term().filter(|term| self.is_replay() && self.terms.tree_size(*term) > LARGEST_REPLAYED)
        else {
            return bits;
        };
        let is_open = || self.open_results.switch.is_some_and(|it| self.terms.variables(term).contains(&it));
        if state.decisions < LONG_REPLAY || is_open() || self.depends_on_an_address(bits) {
            return bits;
        }
        let (width, value) = (self.terms.bits(term), self.terms.eval(term, self.witness(state)));
        let is_value = self.terms.equals(width, bits, value);
        self.follow(state, is_value);
        self.terms.number(width, value)
    }

    /// Cuts the inputs that are too large for a search.
    pub(crate) fn bound(&mut self, state: &mut State<'p>, is_small: Bits) -> Flow {
        if self.is_replay() { Ok(()) } else { self.confine(state, is_small, CutReason::InputSize) }
    }

    /// Gives an offset or a size one value, and cuts the others.
    pub fn pin(&mut self, state: &mut State<'p>, value: Bits) -> Flow<i64> {
        if self.is_replay() {
            return self.settle(state, value);
        }
        let example = value.eval(&self.terms, self.witness(state));
        let is_example = self.terms.equals(OFFSET_BITS, value, example);
        self.confine(state, is_example, CutReason::InputSize)?;
        Ok(example as i64)
    }

    /// Drops the inputs for which a condition is false.
    pub fn assume(&mut self, state: &mut State<'p>, condition: Bits) -> Flow {
        let condition = match self.simplify(state, condition) {
            Bits::Known(0) => return Err(Halt::Impossible),
            Bits::Known(_) => return Ok(()),
            Bits::Term(term) => term,
        };
        let before = self.witness(state).clone();
        state.seeds.retain(|seed| self.terms.eval(condition, self.inputs.seed_model(*seed)) != 0);
        if state.seeds.is_empty() {
            state.model = before;
            if self.terms.eval(condition, &state.model) == 0 {
                state.model = match self.ask(state, condition, Effort::Full) {
                    Answer::Sat(model) => model,
                    Answer::Unsat => return Err(Halt::Impossible),
                    Answer::Unknown => return Err(Halt::Cut(self.reason_for_unknown())),
                };
            }
        }
        self.note_use(state, condition, true);
        state.constraints.push(&mut self.terms, condition);
        Ok(())
    }

    /// Cuts the inputs for which a condition is false, if there are any.
    pub(crate) fn confine(&mut self, state: &mut State<'p>, condition: Bits, reason: CutReason) -> Flow {
        let outside = self.terms.negate(condition);
        let outside = self.simplify(state, outside);
        // Once the budget is known to be short, one more cut tells nothing that is worth a query.
        let is_moot = self.forking == Forking::Lazy && outside != Bits::FALSE;
        if !is_moot && matches!(self.find(state, outside), Answer::Unsat) {
            return Ok(());
        }
        self.record_cut(state, reason);
        self.assume(state, condition)
    }

    /// False only if no input on this path satisfies the condition.
    pub fn is_possible(&mut self, state: &State<'p>, condition: Bits) -> bool {
        !matches!(self.find(state, condition), Answer::Unsat)
    }

    /// Looks for an input on this path that satisfies a condition, first among those in hand.
    /// It tries hard only while the exploration may still turn out complete.
    pub fn find(&mut self, state: &State<'p>, condition: Bits) -> Answer {
        let may_complete = self.cuts.is_empty() && self.forking == Forking::Eager;
        self.find_with(state, condition, if may_complete { Effort::Full } else { Effort::Quick })
    }

    pub fn find_with(&mut self, state: &State<'p>, condition: Bits, effort: Effort) -> Answer {
        let condition = match self.simplify(state, condition) {
            Bits::Known(0) => return Answer::Unsat,
            Bits::Known(_) => return Answer::Sat(self.witness(state).clone()),
            Bits::Term(term) => term,
        };
        let seeds = state.seeds.iter().skip(1).map(|seed| self.inputs.seed_model(*seed));
        let found = std::iter::once(self.witness(state))
            .chain(seeds)
            .find(|model| self.terms.eval(condition, model) != 0);
        match found.cloned() {
            Some(model) => {
                self.count_hit();
                Answer::Sat(model)
            }
            None => self.ask(state, condition, effort),
        }
    }

    /// Settles a state that a fork left open. False if it is dropped; if its question proves hard, it stays open.
    pub fn verify(&mut self, state: &mut State<'p>) -> bool {
        let Some((condition, effort)) = state.unverified.take() else { return true };
        match self.ask(state, condition, effort) {
            Answer::Sat(model) => {
                state.model = model;
                state.constraints.push(&mut self.terms, condition);
            }
            Answer::Unknown if effort != Effort::Full => state.unverified = Some((condition, Effort::Full)),
            Answer::Unknown => {
                self.give_up(state);
                return false;
            }
            Answer::Unsat => return false,
        }
        true
    }

    fn note_use(&mut self, state: &State<'p>, term: Term, is_assumed: bool) {
        self.journal
            .iter_mut()
            .for_each(|journal| journal.push(Use { spot: state.frame.spot(), term, is_assumed }));
    }

    pub fn give_up(&mut self, state: &State<'p>) {
        self.record_cut(state, self.reason_for_unknown());
    }

    fn reason_for_unknown(&self) -> CutReason {
        self.interruption().unwrap_or(CutReason::SolverGaveUp)
    }

    fn ask(&mut self, state: &State<'p>, condition: Term, effort: Effort) -> Answer {
        if self.forking == Forking::Never {
            return Answer::Unsat;
        }
        if self.interruption().is_some() {
            self.pause_at = 0;
            return Answer::Unknown;
        }
        self.solver.set_stop(self.stop.deadline, self.stop.canceled.clone());
        self.solver.allow(self.stop.work.left());
        self.stats.queries += 1;
        let model = state.seeds.first().map_or(&state.model, |seed| self.inputs.seed_model(*seed));
        let before = self.solver.work();
        let answer = self.solver.check_with(effort, &mut self.terms, &state.constraints, condition, model);
        if self.solver.work() - before > COSTLY_QUERY {
            self.pause_at = 0;
        }
        // A query that is put off is asked again, and counts then.
        self.stats.queries -= u64::from(matches!(answer, Answer::Unknown) && effort != Effort::Full);
        answer
    }

    fn count_hit(&mut self) {
        self.stats.queries += 1;
        self.stats.seed_hits += 1;
    }

    fn commit(&mut self, state: &mut State<'p>, condition: Term, is_shown: bool) {
        if state.unverified.is_none() {
            state.constraints.push(&mut self.terms, condition);
        }
        if is_shown {
            self.trails.push(&mut state.trail, Event::Condition(condition));
        }
    }
}

//! Checks, and the faults that they find. Inputs that fault leave the path, and the rest go on.

mod checks;
mod grounds;
pub mod guesses;
mod message;
mod sources;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pathlens_flow::Callers;
use pathlens_ir::{BlockId, Name, Origin, Scalar};
use pathlens_solver::{Answer, Effort, Model, Terms};
use rustc_hash::FxHashSet;

use self::grounds::{best_case, inevitability, leak_evidence};
use self::guesses::{find_real, guesses_about_memory, sizes_in};
use self::message::describe;
use self::sources::path_sources;
use crate::evidence::{Evidence, Ground, Guess, Guesses};
use crate::machine::{Flow, Forking, Halt, Machine};
use crate::outside::{Hazard, avoids_faults};
use crate::state::State;
use crate::trail::{ContextId, Event, Mark, Spot, mix};
use crate::value::{Bits, Calculator, ObjectId, Pointer};
use crate::{Claim, Decision, Fault, FaultKind, Severity};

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

/// What a fault's message and severity need to know.
#[derive(Clone)]
pub enum Detail {
    None,
    /// The function misuses what it made itself, with this name if it has one.
    Own(Option<Name>),
    /// A read of unset bytes in the block from this call.
    UnsetBlock(Spot),
    ScopeEnded,
    Freed(ObjectId),
    ReadOnly,
    NullInput(ObjectId),
    Outside {
        at: Pointer,
        size: Bits,
        total: Bits,
    },
    PastTerminator(Pointer),
    /// Text that runs out of a struct's member, which has `room` bytes left.
    PastMember {
        size: Bits,
        room: i64,
    },
    Index {
        index: Bits,
        ty: Scalar,
        length: Bits,
    },
    Divisor(Bits),
    ShiftAmount {
        amount: Bits,
        ty: Scalar,
        width: u32,
    },
    ShiftedValue,
    ZeroHasNoBits,
    Unreachable,
    Leak(Lost),
}

/// What nothing leads to any more, or the address of a local that something still does.
#[derive(Clone, Copy)]
pub struct Lost {
    /// The call that made it, or handed it over.
    pub spot: Spot,
    /// The same for the lost block that leads to it, or else for itself.
    pub owner: Spot,
    /// Whether a callee was free to leave that block in a struct or a global.
    pub was_in_state: bool,
    /// Whether nothing shows that this is a mistake.
    pub is_excused: bool,
}

/// A mistake that shows in many places, and takes one decision to mend.
#[derive(PartialEq)]
enum Cause {
    /// The habit of `byte << 24`.
    SignedShift,
    /// The block from this call was not cleared.
    UnsetBlock(Spot),
}

#[derive(Default)]
pub struct Faults<'p> {
    /// By function, origin and kind, and for a null input by that input, which may yet prove never to be null.
    records: BTreeMap<(Name, Origin, FaultKind, Option<ObjectId>), Record<'p>>,
    /// The blocks that some input has got through, with no fault later either.
    survived: FxHashSet<(ContextId, BlockId)>,
    seen: Vec<bool>,
    /// If a driver asks for it, each check that may fail, with the inputs for which it does.
    pub log: Option<Vec<(FaultKind, State<'p>, Bits)>>,
    /// Hazards under which there would be a fault.
    pub suspects: Vec<Hazard>,
    /// How many hard questions have been put off.
    pub doubts: usize,
    callers: std::cell::OnceCell<Callers>,
    /// The calls that have left a new block in a struct or a global, on some path.
    pub keepers: FxHashSet<Spot>,
    /// Roughly. Faults are described after the search, each with its own copy of its path.
    pub bytes_to_describe: usize,
}

#[derive(Default)]
struct Record<'p> {
    best: Option<Finding<'p>>,
    /// For each calling context, a path on which every input faults, and the block of the check.
    certain: Vec<(BlockId, Finding<'p>)>,
    /// The contexts in which one path had inputs that fault and inputs that do not.
    uncertain: FxHashSet<ContextId>,
    seeds: Vec<usize>,
}

struct Finding<'p> {
    evidence: Evidence,
    state: State<'p>,
    /// The condition for the fault, and an input that meets it.
    trigger: Bits,
    model: Model,
    detail: Detail,
}

impl Faults<'_> {
    /// Takes on those of an earlier run, where that has a graver one. They show nothing of what is inevitable.
    pub fn add_earlier(&mut self, earlier: Self) {
        for (key, record) in earlier.records {
            let own = self.records.entry(key).or_default();
            if own.severity() < record.severity() {
                own.best = record.best;
            }
        }
    }
}

impl Record<'_> {
    fn severity(&self) -> Option<Severity> {
        self.best.as_ref().map(|it| it.evidence.severity())
    }
}

impl Lost {
    pub(crate) fn at(spot: Spot) -> Self {
        Self { spot, owner: spot, was_in_state: false, is_excused: false }
    }
}

impl Finding<'_> {
    /// Leaves the first fault of each cause as it is, and makes hints of the rest.
    fn once_for_cause(mut self, told: &mut Vec<Cause>) -> Self {
        let cause = match (&self.detail, self.evidence.severity()) {
            (Detail::ShiftedValue, Severity::Warning) => Cause::SignedShift,
            (Detail::UnsetBlock(allocation), Severity::Error) => Cause::UnsetBlock(*allocation),
            _ => return self,
        };
        if told.contains(&cause) {
            self.evidence = Evidence::default();
        }
        told.push(cause);
        self
    }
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

    /// One fault for each place and kind. `is_thorough` says that no path was left for lack of budget, and
    /// `keeps_nulls` that a test for null may yet be found elsewhere.
    pub fn collect_faults(&mut self, is_thorough: bool, keeps_nulls: bool) -> Vec<Fault> {
        let mut faults: Vec<Fault> = vec![];
        let mut causes = vec![];
        self.faults.bytes_to_describe = 0;

        for ((_, origin, kind, null), mut record) in std::mem::take(&mut self.faults.records) {
            let null = null.and_then(|object| self.inputs.object(object));
            let untested = null.filter(|shared| !self.inputs.found.may_be_null.contains_key(&shared.input));
            let null_input = untested.map(|shared| shared.name.clone());
            if null_input.is_some() && !keeps_nulls {
                continue;
            }
            let otherwise = record.severity().unwrap_or(Severity::Hint);
            let inevitable = record.certain.into_iter().find(|(block, finding)| {
                let context = finding.state.frame.context;
                !record.uncertain.contains(&context)
                    && !self.faults.survived.contains(&(context, *block))
                    && inevitability(self, kind, finding, is_thorough).severity() == Severity::Error
            });
            let mut claim = inevitable.as_ref().map(|(block, finding)| {
                let context = finding.state.frame.context;
                let unless = [self.survival(context, *block), self.uncertainty(context, origin, kind)];
                Claim { unless, otherwise }
            });
            let evidence = Evidence::new(Ground::Inevitable, Guesses::default());
            let inevitable = inevitable.map(|(_, finding)| Finding { evidence, ..finding });
            let Some(mut finding) = inevitable.or(record.best) else { continue };
            // The callees that were left out may rule it out.
            finding.evidence = finding.evidence.with(Guess::Answer, finding.state.world.has_skipped_a_body);
            if let Detail::Leak(lost) = finding.detail
                && path_sources(self, &finding.state).state
            {
                finding.evidence =
                    finding.evidence.with(Guess::State, self.faults.keepers.contains(&lost.owner));
                claim = Some(Claim { unless: [self.keeping(lost.owner); 2], otherwise: Severity::Hint });
            }
            let mut fault =
                Fault { claim, null_input, ..describe(self, kind, finding.once_for_cause(&mut causes)) };
            let same = faults.pop_if(|last| {
                (last.kind, last.place.origin, &last.place.context.function, &last.null_input)
                    == (kind, fault.place.origin, &fault.place.context.function, &fault.null_input)
            });
            if let Some(mut same) = same {
                record.seeds.append(&mut same.seeds);
                fault = if same.severity >= fault.severity { same } else { fault };
            }
            faults.push(Fault { seeds: record.seeds, ..fault });
        }
        faults
    }

    /// The facts that would refute another part's [`Claim`].
    pub fn refutations(&self) -> BTreeSet<u64> {
        let uncertain = self.faults.records.iter().flat_map(|((_, origin, kind, _), record)| {
            record.uncertain.iter().map(|context| self.uncertainty(*context, *origin, *kind))
        });
        let survived = self.faults.survived.iter().map(|(context, block)| self.survival(*context, *block));
        survived.chain(uncertain).chain(self.faults.keepers.iter().map(|spot| self.keeping(*spot))).collect()
    }

    fn survival(&self, context: ContextId, block: BlockId) -> u64 {
        mix(self.trails.context(context).hash, block.0.into())
    }

    fn keeping(&self, call: Spot) -> u64 {
        self.uncertainty(call.context, call.origin, FaultKind::MemoryLeak)
    }

    fn uncertainty(&self, context: ContextId, origin: Origin, kind: FaultKind) -> u64 {
        mix(mix(self.trails.context(context).hash, origin.0.into()), kind as u64)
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
            && !state.constraints.mentions(&self.terms, var)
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

//! The two machines of a comparison, and the search that drives them.

use std::sync::Arc;

use pathlens_ir::{BlockId, Function, Program, SymbolRef};
use pathlens_solver::{Answer, Cache, Effort, Model, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contrast, Coverage, Pair, Twin, Witness, renamed, replay_both, variable_name};
use crate::code::{Codes, blocks_of};
use crate::inputs::{Provenance, Variable};
use crate::machine::{Forking, Halt, Machine};
use crate::queue::Turn;
use crate::report::Effects;
use crate::search::{Finish, Search};
use crate::state::State;
use crate::trail::{ContextId, Event};
use crate::value::{Bits, Calculator, ObjectId};
use crate::{CutReason, Request, Seed};

/// How many ends of the later version are compared, for each path of the budget.
const ENDS_PER_PATH: usize = 4;
/// How many differences may fail to show in a run before the search gives up.
const MOST_UNCONFIRMED: usize = 16;

pub(super) struct Twins<'a> {
    pub pair: &'a Pair<'a>,
    pub old: Machine<'a>,
    pub new: Machine<'a>,
    pub found: Contrast,
    bodies: [&'a Function; 2],
    /// What terms of the old machine are in the new.
    carried: FxHashMap<Term, Term>,
    variables: Vec<(Var, Var)>,
    seen: [Seen; 2],
    ends: usize,
    unconfirmed: usize,
}

/// What has gone into one version's coverage, by number, since names are slow to look up.
#[derive(Default)]
struct Seen {
    marks: Vec<bool>,
    blocks: FxHashSet<(ContextId, BlockId)>,
    decisions: FxHashSet<u32>,
}

/// A state at the end of its path.
pub(super) struct End<'p> {
    pub state: State<'p>,
    pub halt: Halt,
    pub effects: Effects,
}

impl<'a> Twins<'a> {
    pub(super) fn new(pair: &'a Pair<'a>, cache: &Arc<Cache>, forking: Forking) -> Option<Self> {
        let machine = |own: &Request<'a>, other: &Request, is_later: bool| {
            let written = written_elsewhere(own, other.program);
            let keeps_to_focus = !is_later && forking != Forking::Never;
            let mut machine = Machine::new(own, cache, forking);
            machine.twin = Some(Twin { is_later, keeps_to_focus, written, leaks: Bits::FALSE, tally: None });
            machine.queue.goes_deep = pair.goes_deep;
            machine
        };
        let (mut old, new) = (machine(&pair.old, &pair.new, false), machine(&pair.new, &pair.old, true));
        let mut focus = blocks_of(old.program, pair.old.focus);
        focus.extend(pair.partings);
        old.codes = Codes::new(old.program, old.entry, focus);
        let bodies = [old.program.function(old.entry)?, new.program.function(new.entry)?];
        let (found, carried, variables, seen) = Default::default();
        Some(Self { pair, old, new, found, bodies, carried, variables, seen, ends: 0, unconfirmed: 0 })
    }

    pub(super) fn run(mut self) -> Contrast {
        self.explore();
        Contrast { cuts: [self.old.collect_cuts(), self.new.collect_cuts()], ..self.found }
    }

    pub(super) fn explore(&mut self) {
        let start = first_state(&mut self.new, self.bodies[1], self.pair);
        let forking = self.old.forking;
        loop {
            let state = first_state(&mut self.old, self.bodies[0], self.pair);
            self.old.enqueue(state, Turn::Variant);
            let finish = self.search(&start);
            if self.old.wind_up(finish) {
                break;
            }
            (self.old.cuts, self.old.forking, self.found.witnesses) = (vec![], forking, vec![]);
            self.new.clear_tally();
        }
        self.found.may_need_aliases &= !self.new.parameter_pairs(&start).is_empty();
    }

    /// A value of the old machine, in the new one's terms.
    pub(super) fn carry(&mut self, bits: Bits) -> Bits {
        let Bits::Term(term) = bits else { return bits };
        self.carry_variables();
        let term = self.new.terms.import(&self.old.terms, term, &mut self.carried);
        self.new.terms.lower(term)
    }

    fn is_replay(&self) -> bool {
        self.old.forking == Forking::Never
    }

    fn is_settled(&self) -> bool {
        !self.is_replay() && (!self.found.witnesses.is_empty() || self.unconfirmed >= MOST_UNCONFIRMED)
    }

    fn search(&mut self, start: &State<'a>) -> Finish {
        let mut search = Search::default();
        loop {
            let (mut state, halt) = match self.old.next_end(&mut search) {
                Ok(end) => end,
                Err(finish) => return finish,
            };
            let leaks = self.old.twin.as_mut().map(|twin| std::mem::replace(&mut twin.leaks, Bits::FALSE));
            if !state.has_passed_focus && !self.is_replay() {
                continue;
            }
            search.by_hash.insert(state.path_hash, 0);
            let most = self.old.budget.max_paths.saturating_add(self.old.inputs.seed_count() as usize);
            if search.by_hash.len() > most
                || self.ends > most.saturating_mul(ENDS_PER_PATH)
                || self.is_settled()
            {
                self.old.cut(&state, CutReason::MaxPaths);
                return Finish::Exhausted(CutReason::MaxPaths);
            }
            let leaks = self.carry(leaks.unwrap_or(Bits::FALSE));
            self.new.twin.iter_mut().for_each(|twin| twin.leaks = leaks);
            let effects = self.old.effects(&mut state, &halt);
            let mut before = End { state, halt, effects };
            if !self.is_replay() {
                while !self.follow(&mut before, start) {}
                continue;
            }
            for seed in before.state.seeds.clone() {
                before.state.seeds = vec![seed];
                while !self.follow(&mut before, start) {}
            }
        }
    }

    /// Explores the later version under a path of the earlier one. False if that has to be done again.
    fn follow(&mut self, before: &mut End<'a>, start: &State<'a>) -> bool {
        let state = self.under(&before.state, start);
        // What one version tests for null may be null in the other.
        let tested = self.old.inputs.found.may_be_null.iter().map(|name| (self.pair.to_new)(name).into());
        self.new.inputs.found.may_be_null.extend(tested);
        self.new.forking = if self.is_replay() { Forking::Never } else { Forking::Eager };
        self.new.enqueue(state, Turn::Variant);
        let mut search = Search::default();
        let finish = loop {
            match self.new.next_end(&mut search) {
                Ok((mut state, halt)) => {
                    let effects = self.new.effects(&mut state, &halt);
                    search.by_hash.insert(state.path_hash, 0);
                    self.compare(before, &mut End { state, halt, effects });
                    if self.is_settled() || search.by_hash.len() > self.new.budget.max_paths {
                        break Finish::Exhausted(CutReason::MaxPaths);
                    }
                }
                Err(finish) => break finish,
            }
        };
        let is_done = self.new.wind_up(finish);
        self.new.settle_tally(is_done);
        let wants_witnesses = is_done && self.new.tally().is_none();
        for fault in self.new.collect_faults(false).into_iter().filter(|_| wants_witnesses) {
            let subject = format!("a fault ({})", fault.kind.name());
            if !self.is_replay() {
                self.confirm(&fault.test.seed, &subject);
            } else if fault.kind == crate::FaultKind::MemoryLeak || !fault.seeds.is_empty() {
                self.add_witness(before, Err(fault.into()), subject);
            }
        }
        is_done
    }

    /// The later version's first state, with the inputs that take a path of the earlier one.
    fn under(&mut self, before: &State<'a>, start: &State<'a>) -> State<'a> {
        let mut state = start.clone();
        state.seeds = if self.is_replay() { before.seeds.clone() } else { vec![] };
        self.carry_variables();
        let model =
            state.seeds.first().map_or(&mut state.model, |seed| self.new.inputs.seed_model_mut(*seed));
        for (old, new) in &self.variables {
            let value = self.old.witness(before).get(&self.old.terms, *old);
            if model.get(&self.new.terms, *new) != value {
                model.set(*new, value);
            }
        }
        for holds in before.constraints.iter() {
            let holds = self.new.terms.import(&self.old.terms, holds, &mut self.carried);
            state.constraints.push(&mut self.new.terms, holds);
        }
        state
    }

    fn carry_variables(&mut self) {
        for old in self.old.terms.all_variables().skip(self.variables.len()) {
            let Variable { ty, provenance, .. } = self.old.inputs.variable(old);
            let provenance = match provenance {
                Provenance::Address(_) => Provenance::Address(ObjectId::Made(0)),
                other => other,
            };
            let name = variable_name(self.old.terms.name(old), self.pair.to_new);
            let new = self.new.borrow_variable(
                &name,
                Variable { ty, declared: None, provenance },
                Model::default().get(&self.old.terms, old),
            );
            self.variables.push((old, new));
            self.carried.insert(self.old.terms.term_of(old), self.new.terms.term_of(new));
        }
    }

    fn compare(&mut self, before: &mut End<'a>, after: &mut End<'a>) {
        self.ends += 1;
        let [old_seen, new_seen] = &mut self.seen;
        cover(&mut self.found.coverage[0], &self.old, &before.state, old_seen);
        cover(&mut self.found.coverage[1], &self.new, &after.state, new_seen);
        self.found.may_need_aliases |=
            writes_to_a_pointee(&self.old, before) || writes_to_a_pointee(&self.new, after);
        if before.effects.is_partial || after.effects.is_partial {
            self.new.record_cut(&after.state, CutReason::InputSize);
        }
        if self.new.tally().is_some() {
            return self.tally_differences(before, after);
        }
        for (subject, differs) in self.differences(before, after) {
            match self.new.find_with(&after.state, differs, Effort::Full) {
                Answer::Unsat => continue,
                Answer::Unknown => match self.new.interruption() {
                    Some(reason) if self.ends > 1 => self.new.record_cut(&after.state, reason),
                    _ => drop(
                        self.found
                            .doubts
                            .insert(format!("the solver could not tell whether {subject} differs")),
                    ),
                },
                Answer::Sat(_) if self.is_replay() && self.new.depends_on_an_address(differs) => continue,
                Answer::Sat(_) if self.is_replay() => {
                    let path = self.new.path(&mut after.state, &after.halt);
                    self.add_witness(before, Ok(path), subject);
                    return;
                }
                Answer::Sat(model) => {
                    let mut state = after.state.clone();
                    let differs = self.new.terms.lift(1, differs);
                    state.constraints.push(&mut self.new.terms, differs);
                    let inputs = self.new.path_inputs(&mut state);
                    let model = self.new.tidy(&state, &inputs, &model);
                    let seed = self.new.test(&mut state, &inputs, &Effects::default(), &model).seed;
                    self.confirm(&seed, &subject);
                }
            }
            if self.is_settled() {
                return;
            }
        }
    }

    fn add_witness(
        &mut self,
        before: &mut End<'a>,
        after: Result<crate::Path, Box<crate::Fault>>,
        subject: String,
    ) {
        let before = self.old.path(&mut before.state, &before.halt);
        self.found.witnesses.push(Witness { before, after, subject });
    }

    /// Runs both versions afresh on an input that seems to tell them apart.
    fn confirm(&mut self, seed: &Seed, subject: &str) {
        let seeds = [renamed(seed, self.pair.to_old)];
        let mut pair = self.pair.clone();
        pair.old.seeds = &seeds;
        // One run is quick, and worth having even if the search took all the time.
        (pair.old.stop, pair.new.stop) = (pair.old.stop.with_grace(), pair.new.stop.with_grace());
        (pair.old.relations, pair.new.relations) =
            (self.old.inputs.allowed.clone(), self.new.inputs.allowed.clone());
        pair.new.relations.may_be_null = self.new.inputs.found.may_be_null.clone();
        let witnesses = replay_both(&pair);
        if witnesses.is_empty() {
            self.unconfirmed += 1;
            self.found.doubts.insert(format!("{subject} may differ, but no run showed it"));
        }
        self.found.witnesses.extend(witnesses);
    }
}

impl Machine<'_> {
    /// The variable of this name, which stays the other version's until this one uses it.
    fn borrow_variable(&mut self, name: &str, variable: Variable, preferred: u128) -> Var {
        let count = self.terms.variable_count();
        let known = self.terms.find_variable(name, self.width(variable.ty));
        let var = known.unwrap_or_else(|| self.variable(name, variable, preferred));
        self.inputs.borrowed.extend((var.index() >= count).then_some(var));
        var
    }
}

fn first_state<'p>(machine: &mut Machine<'p>, body: &'p Function, pair: &Pair) -> State<'p> {
    let state = machine.first_state(body);
    let pairs_left = if pair.aliases_parameters { machine.parameter_pairs(&state).len() } else { 0 };
    State { pairs_left, ..state }
}

fn written_elsewhere(own: &Request, other: &Program) -> FxHashSet<SymbolRef> {
    let is_written = |at: &SymbolRef| other.find(own.program.key(*at)).is_some_and(|at| other.is_written(at));
    own.program.closure(own.function).into_iter().filter(is_written).collect()
}

fn writes_to_a_pointee(machine: &Machine, end: &End) -> bool {
    let is_changed = |object: &ObjectId| {
        end.state
            .memory
            .get(*object)
            .is_some_and(|block| !block.written.all().is_empty() || block.freed != Bits::FALSE)
    };
    end.state.memory.ids().iter().filter(|object| machine.inputs.pointee(**object).is_some()).any(is_changed)
}

fn cover(coverage: &mut Coverage, machine: &Machine, state: &State, seen: &mut Seen) {
    for event in machine.trails.unseen_events(state.trail, &mut seen.marks) {
        match event {
            Event::Block(context, block) if seen.blocks.insert((context, block)) => {
                coverage.blocks.insert((machine.trails.context(context).function.clone(), block));
            }
            Event::Decision(id) if seen.decisions.insert(id) => {
                let decision = machine.trails.decision(id);
                coverage.ways.insert((
                    decision.context.function.clone(),
                    decision.site,
                    decision.way.clone(),
                ));
            }
            _ => {}
        }
    }
}

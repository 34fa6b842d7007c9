//! The two machines of a comparison, and the search that drives them.

use std::rc::Rc;
use std::sync::Arc;

use pathlens_exec::describe::inputs::{path_inputs, tidy};
use pathlens_exec::describe::test::test;
use pathlens_exec::describe::{Effects, collect_cuts, path};
use pathlens_exec::inputs::{Kind, Label, Provenance, Variable};
use pathlens_exec::machine::{Forking, Halt, Machine};
use pathlens_exec::models::answers::next_answer;
use pathlens_exec::outside::{Key, Query, Scrutiny};
use pathlens_exec::run::preludes::first_state;
use pathlens_exec::state::State;
use pathlens_exec::trail::{ContextId, Event};
use pathlens_exec::value::{Bits, Calculator, ObjectId};
use pathlens_ir::{BlockId, Function, Terminator};
use pathlens_search::driver::{Driver, Finish, cut};
use pathlens_search::run::Run;
use pathlens_search::strategy::{Boxed, Lanes, Toward};
use pathlens_search::{CutReason, Datum, Fault, Path, Root, Route, Seed};
use pathlens_solver::{Answer, BinaryOp, Cache, Effort, Model, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::comparer::{Difference, NEW, OLD};
use super::tally::Tally;
use super::twin::Twin;
use super::{Agreement, Contrast, Coverage, Hazard, Hazards, Pair, Version, Witness, replay_both};

/// How many ends of the later version are compared, for each path of the budget.
const ENDS_PER_PATH: usize = 4;
/// How many differences may fail to show in a run before the search gives up.
const MOST_UNCONFIRMED: usize = 16;
/// How many of the old version's inputs a witness looks up the new names of.
const MOST_RENAMED: usize = 256;

pub(super) struct Twins<'a> {
    pub pair: &'a Pair<'a>,
    pub old: Machine<'a>,
    pub new: Machine<'a>,
    pub found: Contrast,
    drivers: [Driver<'a>; 2],
    /// Set if the inputs that differ are to be counted.
    pub tally: Option<Tally>,
    bodies: [&'a Function; 2],
    /// What terms of the old machine are in the new.
    carried: FxHashMap<Term, Term>,
    pub variables: Vec<(Var, Var)>,
    seen: [Seen; 2],
    /// How many paths of the earlier version, and of the later one under those, have been compared.
    paths: usize,
    ends: usize,
    unconfirmed: usize,
    /// Whether a replay makes witnesses of the differences that it counts.
    describes: bool,
    differences: usize,
    is_ruling_in_doubt: bool,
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
}

impl<'a> Twins<'a> {
    pub(super) fn new(pair: &'a Pair<'a>, cache: &Arc<Cache>, forking: Forking) -> Option<Self> {
        let machine = |is_later| {
            let twin = Twin { pair, is_later };
            let mut vm = twin.own().request.machine(cache, forking);
            vm.scrutiny = Some(Rc::new(twin));
            vm
        };
        let lanes = |own: &Version<'a>, partings| -> Boxed<'a> {
            let mut lanes = Lanes::toward(own.request.focus_with(partings));
            lanes.goes_deep = pair.premises.goes_deep;
            Box::new(lanes)
        };
        let (old, new, inner) = (machine(false), machine(true), lanes(&pair.old, pair.partings));
        let earlier = if forking == Forking::Never { inner } else { Box::new(Toward { inner }) };
        let drivers = [earlier, lanes(&pair.new, &[])].map(Driver::new);
        let bodies = [old.program.function(old.entry)?, new.program.function(new.entry)?];
        let (found, carried, variables, seen) = Default::default();
        Some(Self {
            pair,
            old,
            new,
            found,
            drivers,
            tally: None,
            bodies,
            carried,
            variables,
            seen,
            paths: 0,
            ends: 0,
            unconfirmed: 0,
            describes: true,
            differences: 0,
            is_ruling_in_doubt: false,
        })
    }

    pub(super) fn describing(self, describes: bool) -> Self {
        Self { describes, ..self }
    }

    pub(super) fn run(mut self) -> Contrast {
        self.explore();
        for machine in [&self.old, &self.new] {
            let used = || machine.inputs.used.iter().filter_map(|id| machine.inputs.object(*id));
            self.found.met.extend(used().flat_map(|shared| &shared.hazards).cloned());
            self.found.is_exposed |= used().any(|shared| {
                !matches!(
                    shared.kind,
                    Kind::Variable(Root::Parameter(_)) | Kind::Constant { is_writable: false, .. }
                )
            });
        }
        let Contrast { witnesses, doubts, suspects, .. } = &self.found;
        let agrees = witnesses.is_empty() && doubts.is_empty() && suspects.is_empty();
        let agreement = agrees.then_some(Agreement { paths: self.paths });
        Contrast { agreement, cuts: [collect_cuts(&mut self.old), collect_cuts(&mut self.new)], ..self.found }
    }

    pub(super) fn explore(&mut self) {
        let start = first_state(&mut self.new, self.bodies[1]);
        let forking = self.old.forking;
        loop {
            self.drivers[OLD].begin(&mut self.old);
            let finish = self.search(&start);
            if self.drivers[OLD].wind_up(&mut self.old, finish) {
                break;
            }
            (self.old.cuts, self.old.forking, self.found.witnesses) = (vec![], forking, vec![]);
            self.found.rulings.clear();
            self.tally.iter_mut().for_each(|tally| *tally = Tally::default());
        }
    }

    /// A value of the old machine, in the new one's terms.
    pub(super) fn carry(&mut self, bits: Bits) -> Bits {
        let Bits::Term(term) = bits else { return bits };
        self.carry_variables();
        let term = self.new.terms.import(&self.old.terms, term, &mut self.carried);
        self.new.terms.lower(term)
    }

    pub(super) fn twin(&self, side: usize) -> Twin<'a> {
        Twin { pair: self.pair, is_later: side == NEW }
    }

    pub(super) fn is_replay(&self) -> bool {
        self.old.forking == Forking::Never
    }

    fn is_settled(&self) -> bool {
        let Contrast { witnesses, suspects, .. } = &self.found;
        !self.is_replay()
            && (!witnesses.is_empty() || !suspects.is_empty() || self.unconfirmed >= MOST_UNCONFIRMED)
    }

    fn seeks_suspects(&self) -> bool {
        matches!(self.pair.premises.hazards, Hazards::AllBut(_))
    }

    fn search(&mut self, start: &State<'a>) -> Finish {
        loop {
            let (Run { state, notes }, halt) = match self.drivers[OLD].next_end(&mut self.old) {
                Ok(end) => end,
                Err(finish) => return finish,
            };
            if !notes.has_passed_focus && !self.is_replay() {
                continue;
            }
            self.drivers[OLD].paths.insert(state.path_hash, 0);
            let most = self.old.budget.max_paths.saturating_add(self.old.inputs.seed_count() as usize);
            if self.drivers[OLD].paths.len() > most
                || self.ends > most.saturating_mul(ENDS_PER_PATH)
                || self.is_settled()
            {
                cut(&mut self.old, &state, CutReason::MaxPaths);
                return Finish::Exhausted(CutReason::MaxPaths);
            }

            self.paths += 1;
            let mut before = End { state, halt };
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
        let mut state = self.under(&before.state, start);
        let widened = self.tie_widened(&mut state);
        // What one version tests for null may be null in the other.
        for (object, name) in &self.old.inputs.found.may_be_null {
            self.new
                .inputs
                .found
                .may_be_null
                .entry(object.renamed(self.pair.old.naming))
                .or_insert(name.clone());
        }
        let (ends, cuts, differences) = (self.ends, self.new.cuts.len(), self.differences);
        self.new.forking = if self.is_replay() { Forking::Never } else { Forking::Eager };
        self.drivers[NEW].begin_at(&mut self.new, state);

        let finish = loop {
            match self.drivers[NEW].next_end(&mut self.new) {
                Ok((Run { state, .. }, halt)) => {
                    self.drivers[NEW].paths.insert(state.path_hash, 0);
                    self.compare(before, &mut End { state, halt });
                    if self.is_settled() || self.drivers[NEW].paths.len() > self.new.budget.max_paths {
                        break Finish::Exhausted(CutReason::MaxPaths);
                    }
                }
                Err(finish) => break finish,
            }
        };
        let is_done = self.drivers[NEW].wind_up(&mut self.new, finish);
        self.settle_tally(is_done);
        let faults = self.new.collect_faults(false, false);
        self.found.suspects.extend(self.new.faults.suspects.drain(..));
        if !is_done || self.tally.is_some() {
            return is_done;
        }
        if self.widened().len() > widened && !faults.is_empty() {
            return false;
        }
        let has_requirement =
            self.bodies[1].blocks.iter().any(|it| matches!(it.terminator.0, Terminator::Require { .. }));
        if (ends, cuts) == (self.ends, self.new.cuts.len())
            && faults.is_empty()
            && !has_requirement
            && !self.is_replay()
        {
            self.found.doubts.insert("an input that used to run clean takes no path".into());
        }
        for fault in
            faults.into_iter().filter(|_| !before.state.world.history.has_failed_a_claim).collect::<Vec<_>>()
        {
            let subject = format!("a fault ({})", fault.kind.name());
            if self.seeks_suspects() {
                let used = self.new.inputs.used.iter().copied().collect();
                self.suspect(
                    &subject,
                    [hazards(&self.old, before.state.memory.ids()), hazards(&self.new, used)].concat(),
                );
            } else if !self.is_replay() {
                self.confirm(&fault.test.seed, &subject);
            } else if fault.kind.leaves_path_standing() || !fault.seeds.is_empty() {
                self.differences += 1;
                self.add_witness(before, Err(fault.into()), subject, None);
            }
        }
        let is_same = self.differences == differences;
        let is_in_doubt = std::mem::take(&mut self.is_ruling_in_doubt) && is_same;
        if self.is_replay() && self.ends > ends && !is_in_doubt {
            self.found.rulings.extend(before.state.seeds.iter().map(|seed| (*seed as usize, is_same)));
        }
        true
    }

    fn suspect(&mut self, subject: &str, hazards: Vec<Hazard>) {
        if hazards.is_empty() {
            self.found.doubts.insert(format!("{subject} may differ, but no run showed it"));
            self.unconfirmed = MOST_UNCONFIRMED;
        }
        // The later version's names are the ones to show.
        self.found.suspects.extend(hazards.into_iter().rev());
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
        self.carry_queries(before, &mut state);
        if let Some(leaks) = before.world.excused_leaks {
            state.world_mut().excused_leaks = Some(self.carry(leaks));
        }
        state
    }

    /// Gives the inputs of another width their earlier values, and counts them.
    fn tie_widened(&mut self, state: &mut State<'a>) -> usize {
        let widened = self.widened();
        for (var, value) in &widened {
            let number = value.eval(&self.new.terms, self.new.witness(state));
            let model =
                state.seeds.first().map_or(&mut state.model, |seed| self.new.inputs.seed_model_mut(*seed));
            model.set(*var, number);
            let is_equal = has_value(&mut self.new, *var, *value);
            let is_equal = self.new.terms.lift(1, is_equal);
            state.constraints.push(&mut self.new.terms, is_equal);
        }
        widened.len()
    }

    fn carry_variables(&mut self) {
        for old in self.old.terms.all_variables().skip(self.variables.len()) {
            let Variable { ty, provenance, .. } = self.old.inputs.variable(old);
            let provenance = match provenance {
                Provenance::Address(_) => Provenance::Address(ObjectId::Made(0)),
                other => other,
            };
            let input = self.old.inputs.identity(old).renamed(self.pair.old.naming);
            let new = borrow_variable(
                &mut self.new,
                &Label { input, name: self.old.terms.name(old).to_string() },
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
        self.found.writes_inputs |=
            writes_to_a_pointee(&self.old, before) || writes_to_a_pointee(&self.new, after);
        self.found.is_exposed |= !before.state.world.calls.is_empty();
        if self.tally.is_some() {
            return self.tally_differences(before, after);
        }
        let (trails, differences) =
            ([before.state.trail, after.state.trail], self.differences(before, after));
        // One version wrote over a value that the other left, and that the seed may not have fixed.
        self.is_ruling_in_doubt |=
            !differences.is_empty() && trails != [before.state.trail, after.state.trail];
        for Difference { subject, differs, hazard, values } in differences {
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
                Answer::Sat(_) if !self.describes => return self.differences += 1,
                Answer::Sat(_) if self.is_replay() => {
                    let datum = |(bits, ty): (Bits, _)| {
                        let value = bits.eval(&self.new.terms, self.new.witness(&after.state));
                        Variable { ty, declared: None, provenance: Provenance::Plain }.datum(value)
                    };
                    let values = values.map(|values| values.map(datum));
                    let path = path(&mut self.new, &mut after.state, &after.halt);
                    return self.add_witness(before, Ok(path), subject, values);
                }
                Answer::Sat(_) if self.seeks_suspects() => {
                    let on_paths =
                        [(&self.old, &before.state), (&self.new, &after.state)].map(|(machine, state)| {
                            [hazards(machine, state.memory.ids()), state.world.history.hazards.clone()]
                                .concat()
                        });
                    self.suspect(&subject, hazard.map_or_else(|| on_paths.concat(), |hazard| vec![hazard]));
                }
                Answer::Sat(model) => {
                    let mut state = after.state.clone();
                    let differs = self.new.terms.lift(1, differs);
                    state.constraints.push(&mut self.new.terms, differs);
                    let inputs = path_inputs(&mut self.new, &mut state);
                    let model = tidy(&mut self.new, &state, &inputs, &model);
                    let seed = test(&mut self.new, &mut state, &inputs, &Effects::default(), &model).seed;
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
        after: Result<Path, Box<Fault>>,
        subject: String,
        values: Option<[Datum; 2]>,
    ) {
        let before = path(&mut self.old, &mut before.state, &before.halt);
        let (naming, mut renamed) = (self.pair.old.naming, vec![]);
        if !self.have_related_inputs() {
            self.found
                .doubts
                .insert(format!("{subject} may differ, but the versions divide their inputs differently"));
            return;
        }
        for old in self.old.inputs.scalars.iter().take(MOST_RENAMED) {
            let input = old.input.renamed(naming);
            let new = self.new.inputs.scalars.iter().find(|new| new.input == input);
            renamed.extend(
                new.filter(|new| new.name != old.name).map(|new| (old.name.clone(), new.name.clone())),
            );
        }
        self.found.witnesses.push(Witness {
            before,
            after,
            subject,
            values,
            start: self.pair.premises.start,
            renamed,
        });
    }

    /// False if each version reads a part of some object that the other has no name for, and these may be one.
    fn have_related_inputs(&self) -> bool {
        let [old, new]: [Vec<_>; 2] =
            [(OLD, &self.old, &self.new), (NEW, &self.new, &self.old)].map(|(side, own, other)| {
                let twin = self.twin(side);
                let theirs: FxHashSet<_> = other.inputs.scalars.iter().map(|scalar| &scalar.input).collect();
                let naming = twin.own().naming;
                let alone = own
                    .inputs
                    .scalars
                    .iter()
                    .filter(|scalar| !theirs.contains(&scalar.input.renamed(naming)));
                let describe = |scalar: &pathlens_exec::inputs::InputScalar| {
                    let object = own.inputs.object(scalar.object)?;
                    let is_raw = matches!(scalar.input.route(), Route::Bits(of, ..) if *of == object.input);
                    let counterpart = other
                        .inputs
                        .object(*other.inputs.objects_of(&object.input.renamed(naming)).first()?)?;
                    let part = object
                        .shape()
                        .and_then(|shape| own.layouts.parts_at(shape, scalar.leaf.offset).pop());
                    let hops = part.map(|part| part.hops.iter().map(|hop| hop.renamed(naming)).collect());
                    let is_unpaired = counterpart
                        .shape()
                        .zip(hops)
                        .is_some_and(|(shape, hops)| other.layouts.locate(shape, hops).is_none());
                    Some((
                        twin.shared_name(&object.input),
                        scalar.leaf.offset..scalar.leaf.end(),
                        is_raw,
                        is_unpaired && !is_raw,
                    ))
                };
                alone.filter_map(describe).collect()
            });
        !old.iter().any(|(object, bytes, is_raw, is_unpaired)| {
            new.iter().filter(|other| other.0 == *object).any(
                |(_, others, is_other_raw, is_other_unpaired)| {
                    (*is_unpaired && *is_other_unpaired)
                        || (is_raw != is_other_raw && bytes.start < others.end && others.start < bytes.end)
                },
            )
        })
    }

    /// Whether some bits of untyped memory are in two different variables.
    fn has_overlapping_variables(&self) -> bool {
        let identities = self.new.terms.all_variables().map(|var| self.new.inputs.identity(var).route());
        let mut pieces: Vec<_> = identities
            .filter_map(|route| {
                if let Route::Bits(of, first, width) = route { Some((of, *first, *width)) } else { None }
            })
            .collect();
        pieces.sort_unstable();
        pieces.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[1].1 < pair[0].1 + i64::from(pair[0].2))
    }

    /// Runs both versions afresh on an input that seems to tell them apart.
    fn confirm(&mut self, seed: &Seed, subject: &str) {
        let seeds = [seed.renamed(self.pair.new.naming)];
        let mut pair = self.pair.clone();
        let (old, new) = (&mut pair.old.request, &mut pair.new.request);
        old.seeds = &seeds;
        // One run is quick, and worth having even if the search took all the time.
        (old.stop, new.stop) = (old.stop.with_grace(), new.stop.with_grace());
        (old.relations, new.relations) = (self.old.inputs.allowed.clone(), self.new.inputs.allowed.clone());
        new.relations.may_be_null = self.new.inputs.found.may_be_null.clone();
        let witnesses = replay_both(&pair);
        if witnesses.is_empty() {
            self.unconfirmed += 1;
            self.found.doubts.insert(format!("{subject} may differ, but no run showed it"));
            self.found.wants_bytes_split |= self.has_overlapping_variables();
        }
        self.found.witnesses.extend(witnesses);
    }
}

pub(super) fn has_value(vm: &mut Machine, var: Var, value: Bits) -> Bits {
    let term = vm.terms.term_of(var);
    vm.terms.apply(BinaryOp::Eq, vm.terms.bits(term), Bits::Term(term), value)
}

/// The variable for an input, which stays the other version's until this one uses it.
fn borrow_variable(vm: &mut Machine, label: &Label, variable: Variable, preferred: u128) -> Var {
    let width = vm.width(variable.ty);
    let known =
        vm.inputs.variables_of(&label.input).find(|var| vm.terms.bits(vm.terms.term_of(*var)) == width);
    known.unwrap_or_else(|| {
        let var = vm.variable(label, variable, preferred);
        vm.inputs.borrowed.insert(var);
        var
    })
}

/// Those that some objects owe their contents to.
fn hazards(machine: &Machine, objects: Vec<ObjectId>) -> Vec<Hazard> {
    objects
        .into_iter()
        .filter_map(|id| machine.inputs.object(id))
        .flat_map(|shared| &shared.hazards)
        .cloned()
        .collect()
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

impl<'a> Twins<'a> {
    /// Lets the later version's first state know what the earlier one asked.
    fn carry_queries(&mut self, before: &State<'a>, state: &mut State<'a>) {
        let naming = self.pair.old.naming;
        for query in &before.world.history.queries {
            let arguments = (query.arguments.iter())
                .map(|key| match key {
                    Key::Number(bits, width) => Key::Number(self.carry(*bits), *width),
                    Key::Place(object, offset) => Key::Place(object.renamed(naming), self.carry(*offset)),
                    other => other.clone(),
                })
                .collect();
            let (callee, input) = (query.callee.renamed(naming), query.call.input.renamed(naming));
            // Its own answers are numbered after these.
            next_answer(state, &Label { input: callee.clone(), name: String::new() });
            let call = Label { input, name: query.call.name.clone() };
            state.world_mut().history.earlier_queries.push(Query { callee, call, arguments, ..*query });
        }
    }
}

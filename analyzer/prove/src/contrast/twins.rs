//! The two machines of a comparison, and the search that drives them.

use std::rc::Rc;
use std::sync::Arc;

use pathlens_exec::describe::collect_cuts;
use pathlens_exec::describe::effects::Effects;
use pathlens_exec::describe::inputs::{path_inputs, tidy};
use pathlens_exec::describe::test::test;
use pathlens_exec::inputs::Kind;
use pathlens_exec::machine::{Forking, Halt, Machine};
use pathlens_exec::run::preludes::first_state;
use pathlens_exec::state::State;
use pathlens_exec::value::{Bits, Calculator, ObjectId};
use pathlens_ir::{Function, Terminator};
use pathlens_search::driver::{Driver, Finish, cut};
use pathlens_search::run::Run;
use pathlens_search::strategy::{Boxed, Lanes, Toward};
use pathlens_search::{CutReason, Root};
use pathlens_solver::{Answer, Cache, Effort, Term, Var};
use rustc_hash::FxHashMap;

use super::comparer::{Difference, NEW, OLD};
use super::tally::Tally;
use super::twin::Twin;
use super::{Agreement, Contrast, Hazard, Hazards, Pair, Part, Version};

/// How many ends of the later version are compared, for each path of the budget.
const ENDS_PER_PATH: usize = 4;
/// How many differences may fail to show in a run before the search gives up.
const MOST_UNCONFIRMED: usize = 16;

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
    pub carried: FxHashMap<Term, Term>,
    pub variables: Vec<(Var, Var)>,
    /// How many paths of the earlier version, and of the later one under those, have been compared.
    paths: usize,
    ends: usize,
    pub unconfirmed: usize,
    /// Whether a replay makes witnesses of the differences that it counts.
    pub describes: bool,
    differences: usize,
    is_ruling_in_doubt: bool,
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
            let request = &twin.own().request;
            let mut vm = if forking == Forking::Never {
                request.machine_for_one(cache)
            } else {
                request.machine(cache, forking)
            };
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
        let (found, carried, variables) = Default::default();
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
            paths: 0,
            ends: 0,
            unconfirmed: 0,
            describes: true,
            differences: 0,
            is_ruling_in_doubt: false,
        })
    }

    pub(super) fn run(mut self) -> Contrast {
        self.explore();
        for machine in [&self.old, &self.new] {
            let used = || machine.inputs.used.iter().filter_map(|id| machine.inputs.object(*id));
            self.found.met.extend(used().flat_map(|shared| &shared.hazards).cloned());
            self.found.is_exposed |= !used().all(|it| {
                matches!(
                    it.kind,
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

    pub(super) fn twin(&self, side: usize) -> Twin<'a> {
        Twin { pair: self.pair, is_later: side == NEW }
    }

    pub(super) fn is_replay(&self) -> bool {
        self.old.forking == Forking::Never
    }

    pub(super) fn doubt(&mut self, clause: String) {
        self.found.doubts.insert(clause);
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
        let may_be_null = &mut self.new.inputs.found.may_be_null;
        for (object, name) in &self.old.inputs.found.may_be_null {
            may_be_null.entry(object.renamed(self.pair.old.naming)).or_insert(name.clone());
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
        let mut faults = self.new.collect_faults(false, false);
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
            self.doubt("an input that used to run clean takes no path".into());
        }
        if before.state.world.history.has_failed_a_claim {
            faults.clear();
        }
        for fault in faults {
            let subject = format!("a fault ({})", fault.kind.name());
            if self.seeks_suspects() {
                let used = hazards(&self.new, self.new.inputs.used.iter().copied().collect());
                self.suspect(&subject, [hazards(&self.old, before.state.memory.ids()), used].concat());
            } else if !self.is_replay() {
                self.confirm(&fault.test.seed, &subject);
            } else if fault.kind.leaves_path_standing() || !fault.seeds.is_empty() {
                self.differences += 1;
                let difference = Difference {
                    subject,
                    part: Part::Fault,
                    differs: Bits::TRUE,
                    hazard: None,
                    values: None,
                };
                self.add_witness(before, Err(fault.into()), difference);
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
            self.doubt(format!("{subject} may differ, but no run showed it"));
            self.unconfirmed = MOST_UNCONFIRMED;
        }
        // The later version's names are the ones to show.
        self.found.suspects.extend(hazards.into_iter().rev());
    }

    fn compare(&mut self, before: &mut End<'a>, after: &mut End<'a>) {
        self.ends += 1;
        self.found.coverage[OLD].add(&self.old, &before.state);
        self.found.coverage[NEW].add(&self.new, &after.state);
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
        for difference in differences {
            let (subject, differs) = (&difference.subject, difference.differs);
            match self.new.find_with(&after.state, differs, Effort::Full) {
                Answer::Unsat => continue,
                Answer::Unknown => match self.new.interruption() {
                    Some(reason) if self.ends > 1 => self.new.record_cut(&after.state, reason),
                    _ => self.doubt(format!("the solver could not tell whether {subject} differs")),
                },
                Answer::Sat(_) if self.is_replay() && self.new.depends_on_an_address(differs) => continue,
                Answer::Sat(_) if !self.describes => return self.differences += 1,
                Answer::Sat(_) if self.is_replay() => return self.add_witness(before, Ok(after), difference),
                Answer::Sat(_) if self.seeks_suspects() => {
                    let on_path = |machine, state: &State| {
                        [hazards(machine, state.memory.ids()), state.world.history.hazards.clone()].concat()
                    };
                    let on_paths = [on_path(&self.old, &before.state), on_path(&self.new, &after.state)];
                    self.suspect(
                        subject,
                        difference.hazard.map_or_else(|| on_paths.concat(), |hazard| vec![hazard]),
                    );
                }
                Answer::Sat(model) => {
                    let mut state = after.state.clone();
                    let differs = self.new.terms.lift(1, differs);
                    state.constraints.push(&mut self.new.terms, differs);
                    let inputs = path_inputs(&mut self.new, &mut state);
                    let model = tidy(&mut self.new, &state, &inputs, &model);
                    let seed = test(&mut self.new, &mut state, &inputs, &Effects::default(), &model).seed;
                    self.confirm(&seed, subject);
                }
            }
            if self.is_settled() {
                return;
            }
        }
    }
}

/// Those that some objects owe their contents to.
fn hazards(machine: &Machine, objects: Vec<ObjectId>) -> Vec<Hazard> {
    let objects = objects.into_iter().filter_map(|id| machine.inputs.object(id));
    objects.flat_map(|shared| &shared.hazards).cloned().collect()
}

fn writes_to_a_pointee(machine: &Machine, end: &End) -> bool {
    let pointees = end.state.memory.ids().into_iter().filter(|id| machine.inputs.pointee(*id).is_some());
    let mut blocks = pointees.filter_map(|id| end.state.memory.get(id));
    blocks.any(|block| !block.written.all().is_empty() || block.freed != Bits::FALSE)
}

//! What "all inputs" are: every value of every variable, less the cases that the analysis assumes away.

use std::sync::Arc;

use pathlens_exec::inputs::Provenance;
use pathlens_exec::machine::Machine;
use pathlens_exec::state::State;
use pathlens_solver::{Cache, Constraints, Counter, Model, Share, Term, Terms, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::strategy::ISOLATED;
use crate::{Allowance, Route, Stop};

/// A set of inputs.
#[derive(Clone)]
pub struct Region {
    pub conjuncts: Vec<Term>,
    /// One of them, unless the solver found none in time.
    pub example: Model,
}

#[derive(Default)]
pub struct Space {
    /// The flags that some input has set, among those that stay clear unless the code depends on them.
    raised: FxHashSet<Var>,
    /// Whether only a shard's paths were seen, so that a flag which stays clear here may be set in another.
    pub is_partial: bool,
}

/// Counts regions in an arena of its own, where the flags that cannot vary are constants.
pub struct Measure<'a> {
    source: &'a Terms,
    terms: Terms,
    imported: FxHashMap<Term, Term>,
    counter: Counter,
    work: Allowance,
    /// The flags that are counted as varying though they may not, which can only lower a share.
    doubtful: FxHashSet<Var>,
}

impl Region {
    pub fn of<'p>(vm: &Machine<'p>, state: &State<'p>) -> Self {
        Self { conjuncts: state.constraints.iter().collect(), example: vm.witness(state).clone() }
    }
}

impl Space {
    /// Notes which flags the region's example sets.
    pub fn admit(&mut self, machine: &Machine, region: &Region) {
        let terms = &machine.terms;
        let variables = region.conjuncts.iter().flat_map(|holds| terms.variables(*holds));
        self.raised.extend(variables.filter(|var| {
            matches!(machine.inputs.provenance(**var), Provenance::Allocation | Provenance::Shape)
                && region.example.get(terms, **var) == 1
        }));
    }

    pub fn measure<'a>(&self, machine: &'a Machine, stop: &Stop, cache: &Arc<Cache>) -> Measure<'a> {
        let (source, mut terms, mut imported) = (&machine.terms, Terms::default(), FxHashMap::default());
        let mut doubtful = FxHashSet::default();
        // Made in the same order, the variables keep their numbers, and so examples hold in both arenas.
        for var in source.all_variables() {
            let (term, preferred) = (source.term_of(var), Model::default().get(source, var));
            let copy = terms.variable(source.name(var), source.bits(term), false, preferred);
            let mut fixed = self.fixed_value(machine, var).map(|value| terms.truth(value));
            if fixed.take_if(|_| self.is_partial && &**source.name(var) != ISOLATED).is_some() {
                doubtful.insert(var);
            }
            imported.insert(term, fixed.unwrap_or(terms.term_of(copy)));
        }
        let mut counter = Counter::new(cache.clone());
        counter.set_stop(stop.deadline, stop.canceled.clone());
        Measure { source, terms, imported, counter, work: stop.work.clone(), doubtful }
    }

    fn fixed_value(&self, machine: &Machine, var: Var) -> Option<bool> {
        let name = &**machine.terms.name(var);
        let is_untested = matches!(machine.inputs.identity(var).route(),
            Route::IsNull(object) if !machine.inputs.found.may_be_null.contains_key(object));
        match machine.inputs.provenance(var) {
            Provenance::Allocation if !self.raised.contains(&var) => Some(false),
            Provenance::Shape if name == ISOLATED => Some(self.raised.contains(&var)),
            Provenance::Shape if is_untested => Some(false),
            _ => None,
        }
    }
}

impl Measure<'_> {
    pub fn of(&mut self, region: &Region) -> Share {
        let mut constraints = Constraints::default();
        for holds in &region.conjuncts {
            let holds = self.terms.import(self.source, *holds, &mut self.imported);
            if self.terms.as_constant(holds) == Some(0) {
                return Share::NONE;
            }
            constraints.push(&mut self.terms, holds);
        }
        let mut variables = region.conjuncts.iter().flat_map(|holds| self.source.variables(*holds));
        let is_doubtful = variables.any(|var| self.doubtful.contains(var));
        let before = self.counter.work();
        self.counter.allow(self.work.left());
        let share = self.counter.share(&self.terms, &constraints, &region.example);
        self.work.spend(self.counter.work() - before);
        share.at_least_if(is_doubtful)
    }
}

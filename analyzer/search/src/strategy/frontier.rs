//! While seeds are followed, asks the solver for the sides that no input has taken.

use std::cell::RefCell;

use pathlens_exec::machine::Machine;
use pathlens_ir::{BlockId, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Boxed, Strategy};
use crate::run::Run;
use crate::{Allowance, Exploration, Given, Seed};

/// How often one branch is asked about.
const MOST_TRIES: u8 = 3;

#[derive(Default)]
pub(crate) struct Openings {
    /// The function, the block that branches, and the block that it leads to.
    pub reached: FxHashSet<(SymbolRef, BlockId, BlockId)>,
    /// Inputs for other sides.
    pub solved: Vec<Seed>,
    /// Nothing is asked once this is spent.
    pub work: Allowance,
    tries: FxHashMap<(SymbolRef, BlockId), u8>,
}

pub(crate) struct Frontier<'p> {
    inner: Boxed<'p>,
    seeds: &'p [Seed],
    openings: Option<&'p RefCell<Openings>>,
    /// The seed of the state that was last asked about.
    nearest: u32,
}

impl<'p> Frontier<'p> {
    pub(crate) fn new(inner: Boxed<'p>, seeds: &'p [Seed], openings: Option<&'p RefCell<Openings>>) -> Self {
        Self { inner, seeds, openings, nearest: 0 }
    }
}

impl<'p> Strategy<'p> for Frontier<'p> {
    fn inner(&mut self) -> Option<&mut (dyn Strategy<'p> + 'p)> {
        Some(&mut *self.inner)
    }

    fn insists(&mut self, run: &Run<'p>) -> bool {
        let (Some(openings), Some(seed), frame) = (self.openings, run.state.seeds.first(), &run.state.frame)
        else {
            return false;
        };
        let (openings, targets) = (
            &mut *openings.borrow_mut(),
            frame.function.blocks[frame.block.index()].terminator.0.successors(),
        );
        if openings.work.left() == 0
            || targets.into_iter().all(|to| openings.reached.contains(&(frame.symbol, frame.block, to)))
        {
            return false;
        }
        let tries = openings.tries.entry((frame.symbol, frame.block)).or_default();
        (self.nearest, *tries) = (*seed, tries.saturating_add(1));
        *tries <= MOST_TRIES
    }

    /// A state with no seed is one of the solver's. Its input is the nearest seed, less what had to change.
    fn add(&mut self, vm: &mut Machine<'p>, run: Run<'p>, is_put_off: bool) {
        let Some(openings) = self.openings.filter(|_| run.state.seeds.is_empty()) else {
            return self.inner.add(vm, run, is_put_off);
        };
        let (model, before) = (&run.state.model, vm.inputs.seed_model(self.nearest));
        let changed =
            vm.terms.all_variables().filter(|var| model.get(&vm.terms, *var) != before.get(&vm.terms, *var));
        let given = |var| Given {
            input: Some(vm.inputs.identity(var).clone()),
            name: vm.terms.name(var).clone(),
            value: vm.inputs.variable(var).datum(model.get(&vm.terms, var)),
        };
        if run.state.unverified.is_none() {
            openings.borrow_mut().solved.push(Seed(
                self.seeds[self.nearest as usize].0.iter().cloned().chain(changed.map(given)).collect(),
            ));
        }
    }

    fn conclude(&mut self, found: &mut Exploration) {
        found.part.get_or_insert_default();
        self.inner.conclude(found);
    }
}

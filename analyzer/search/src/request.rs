//! What to explore, and how far.

use std::rc::Rc;
use std::sync::Arc;

use pathlens_exec::machine::{Forking, Machine};
use pathlens_ir::{BlockId, Name, NodeId, Program, SymbolRef};
use pathlens_solver::Cache;

use crate::focus::{Focus, blocks_of};
use crate::reuse::Extent;
use crate::{Budget, Direction, Guide, Relations, Reuse, Seed, Shard, Stop};

/// One function to explore, and how.
#[derive(Clone)]
pub struct Request<'a> {
    /// The version that holds it.
    pub program: &'a Program,
    /// Where every path starts.
    pub function: SymbolRef,
    /// The limits on work.
    pub budget: Budget,
    /// The limit on work.
    pub stop: Stop,
    /// Inputs to try first. A side of a branch that holds one is possible, with no solver.
    pub seeds: &'a [Seed],
    /// How many of those, from the last, are the user's or come from the project's tests.
    pub examples: usize,
    /// Relations between pointer inputs to allow from the start, such as those another version found.
    pub relations: Relations,
    /// Nodes, by their function's key, to spend the budget on first.
    pub focus: &'a [(Name, NodeId)],
    /// Keeps to the paths that it allows.
    pub guide: Option<&'a dyn Guide>,
    /// Keeps to one path for each sequence of the nodes that an edit affects.
    pub direction: Option<Direction<'a>>,
    /// Keeps to one shard's ranges of paths.
    pub shard: Option<Shard<'a>>,
    /// Takes the subtrees that an edit cannot reach from the version before.
    pub reuse: Option<Reuse<'a>>,
}

impl<'a> Request<'a> {
    /// A request to explore from scratch, within the default budget.
    pub fn new(program: &'a Program, function: SymbolRef) -> Self {
        Self {
            program,
            function,
            budget: Budget::default(),
            stop: Stop::default(),
            seeds: &[],
            examples: 0,
            relations: Relations::default(),
            focus: &[],
            guide: None,
            direction: None,
            shard: None,
            reuse: None,
        }
    }

    pub(crate) fn extent(&self) -> Extent {
        self.reuse.map_or(Extent::Whole, |it| it.extent)
    }

    /// Whether it only keeps an earlier search's sample true.
    pub(crate) fn is_sample(&self) -> bool {
        self.extent() != Extent::Whole
    }

    pub fn machine(&self, cache: &Arc<Cache>, forking: Forking) -> Machine<'a> {
        let mut vm = Machine::new(self.program, self.function, (self.seeds, self.relations.clone()), cache);
        (vm.budget, vm.stop, vm.forking) = (self.budget.clone(), self.stop.clone(), forking);
        vm
    }

    /// One that replays the request's seeds. If there is only one, it may be a scene.
    pub fn machine_for_one(&self, cache: &Arc<Cache>) -> Machine<'a> {
        let mut vm = self.machine(cache, Forking::Never);
        if let [only] = self.seeds
            && let Some(scene) = only.scene()
        {
            vm.set_stage(scene, false);
        }
        vm
    }

    pub fn focus_with(&self, more: &[(SymbolRef, BlockId)]) -> Rc<Focus<'a>> {
        let mut blocks = blocks_of(self.program, self.focus);
        blocks.extend(more);
        Focus::new(self.program, self.function, blocks).into()
    }
}

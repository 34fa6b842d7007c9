//! The code that the compared paths of one version ran.

use pathlens_exec::machine::Machine;
use pathlens_exec::state::State;
use pathlens_exec::tree::trail::{ContextId, Event};
use pathlens_ir::{BlockId, Name, NodeId};
use pathlens_search::{Decision, Way};
use rustc_hash::FxHashSet;

/// Each function is named by its key.
#[derive(Default)]
pub(crate) struct Coverage {
    pub blocks: FxHashSet<(Name, BlockId)>,
    /// The ways that were taken at each branch site.
    pub ways: FxHashSet<(Name, NodeId, Way)>,
    /// What has gone in, by number, since names are slow to look up.
    seen_events: Vec<bool>,
    seen_blocks: FxHashSet<(ContextId, BlockId)>,
    seen_decisions: FxHashSet<u32>,
}

impl Coverage {
    pub(super) fn add(&mut self, machine: &Machine, state: &State) {
        for event in machine.trails.unseen_events(state.trail, &mut self.seen_events) {
            match event {
                Event::Block(context, block) if self.seen_blocks.insert((context, block)) => {
                    self.blocks.insert((machine.trails.context(context).function.clone(), block));
                }
                Event::Decision(id) if self.seen_decisions.insert(id) => {
                    let Decision { context, site, way, .. }: &Decision = machine.trails.decision(id);
                    self.ways.insert((context.function.clone(), *site, way.clone()));
                }
                _ => {}
            }
        }
    }
}

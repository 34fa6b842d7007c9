//! What one input runs and assigns, for showing it in the code.

mod symbolic;

use std::collections::VecDeque;

use pathlens_exec::concrete::{Engine, Happening, Moment, Shown};
use pathlens_ir::{BlockId, Name, NodeId, Origin, Program, SymbolRef};
use rustc_hash::FxHashMap;

use crate::{Relations, Seed, Stop, Way};

/// How many of the latest values of one assignment are kept.
pub const VALUES_KEPT: usize = 4;

/// What one input ran.
#[derive(Default)]
pub struct Trace {
    /// In the order that they first ran.
    pub steps: Vec<TracedStep>,
    /// The way taken at each site, with its function's key, in order.
    pub ways: Vec<(Name, NodeId, Way)>,
    /// The place among `steps` of the one that ran last.
    pub last: usize,
    /// Whether it returned or exited, as opposed to faulting.
    pub has_ended: bool,
    places: FxHashMap<(SymbolRef, BlockId, usize), usize>,
}

/// An instruction or a terminator that ran, once or more.
pub struct TracedStep {
    /// The key of the function that holds it.
    pub function: Name,
    /// The block that holds it.
    pub block: BlockId,
    /// Its position in the block, where the terminator comes last.
    pub index: usize,
    /// Where it came from.
    pub origin: Origin,
    /// The latest values that it gave to a variable or stored, oldest first.
    pub values: VecDeque<Shown>,
    /// How many it gave in all.
    pub count: usize,
}

/// Runs one seed on the concrete engine, or symbolically if it needs more of the outside than that has.
/// `None` if it is cut, or the work runs out.
pub fn trace(program: &Program, function: SymbolRef, seed: &Seed, stop: &Stop) -> Option<Trace> {
    let engine = Engine::for_seed(program, function, &Relations::default(), seed)?;
    let Some((moments, has_ended)) = engine.trace(seed) else {
        return symbolic::trace(program, function, seed, stop);
    };
    let mut trace = Trace { has_ended, ..Trace::default() };
    moments.into_iter().for_each(|moment| trace.add(program, moment));
    Some(trace)
}

impl Trace {
    fn add(&mut self, program: &Program, Moment { function, block, index, happening }: Moment) {
        let Some(origin) =
            program.function(function).and_then(|it| it.blocks[block.index()].origins().nth(index))
        else {
            return;
        };
        let key = program.key(function);
        let at = *self.places.entry((function, block, index)).or_insert_with(|| {
            self.steps.push(TracedStep {
                function: key.clone(),
                block,
                index,
                origin,
                values: VecDeque::new(),
                count: 0,
            });
            self.steps.len() - 1
        });
        match happening {
            Happening::Begins => self.last = at,
            Happening::Goes(site, way) => self.ways.push((key.clone(), site, way)),
            Happening::Assigns(value) => {
                let step = &mut self.steps[at];
                step.values.push_back(value);
                step.values.drain(..step.values.len().saturating_sub(VALUES_KEPT));
                step.count += 1;
            }
        }
    }
}

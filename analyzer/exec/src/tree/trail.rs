//! What each state has done so far. States share the entries of their common past, so a fork copies nothing.

use std::sync::Arc;

use pathlens_ir::{BlockId, Name, NodeId, Origin};
use pathlens_solver::Term;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Mark, Tree};
use crate::{Context, Course, Decision, Place, Way};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContextId(u32);

/// A [`Place`] that is cheap to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub context: ContextId,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub enum Event {
    Block(ContextId, BlockId),
    Decision(u32),
    /// A condition that parted this path from another.
    Condition(Term),
    /// The same inside the library, where it parts states that may yet end on one path.
    Variant(Term),
    /// A branch's condition, which had this value for every input on the path.
    Implied(Term, bool),
    /// An input was read for the first time.
    Input(u32),
}

#[derive(Default)]
pub struct Trails {
    pub(crate) tree: Tree<Event>,
    /// Those that have been entered.
    pub(crate) functions: Vec<Name>,
    decisions: Vec<Arc<Decision>>,
    decision_ids: FxHashMap<(ContextId, NodeId, Way), u32>,
    contexts: Vec<ContextEntry>,
    context_ids: FxHashMap<(Option<(ContextId, NodeId)>, Name), ContextId>,

    /// Counts the stretches that states have run without a break.
    stretch: u32,
    /// Whether a model is running, so that conditions are variants.
    pub is_in_library: bool,
}

struct ContextEntry {
    context: Arc<Context>,
    /// An index into [`Trails::functions`].
    function: u32,
    /// For each block, the last stretch that ran it. A loop thus leaves each block on the trail once.
    last_stretch: Vec<u32>,
}

impl Trails {
    pub fn push(&mut self, mark: &mut Mark, event: Event) {
        let event = match event {
            Event::Condition(term) if self.is_in_library => Event::Variant(term),
            _ => event,
        };
        self.tree.push(mark, event);
    }

    /// Newest first.
    pub fn events(&self, mark: Mark) -> impl Iterator<Item = Event> {
        self.tree.back_from(mark).copied()
    }

    /// The scalars that were read for the first time, newest first.
    pub(crate) fn inputs(&self, mark: Mark) -> impl Iterator<Item = u32> {
        self.events(mark).filter_map(|event| if let Event::Input(id) = event { Some(id) } else { None })
    }

    /// The events that no earlier call with the same `seen` gave.
    pub fn unseen_events(&self, mark: Mark, seen: &mut Vec<bool>) -> impl Iterator<Item = Event> {
        self.tree.unseen(mark, seen).copied()
    }

    pub fn start_stretch(&mut self) {
        self.stretch += 1;
    }

    pub fn visit(&mut self, mark: &mut Mark, context: ContextId, block: BlockId) {
        let last = &mut self.contexts[context.0 as usize].last_stretch[block.index()];
        if std::mem::replace(last, self.stretch) != self.stretch {
            self.push(mark, Event::Block(context, block));
        }
    }

    pub(crate) fn enter(
        &mut self,
        caller: Option<(ContextId, NodeId)>,
        function: &Name,
        blocks: usize,
    ) -> ContextId {
        *self.context_ids.entry((caller, function.clone())).or_insert_with(|| {
            let caller = caller.map(|(id, call)| (self.contexts[id.0 as usize].context.clone(), call));
            let seed = caller.as_ref().map_or(0, |(context, call)| mix(context.hash, call.0.into()));
            let hash = xxh3_64_with_seed(function.as_bytes(), seed);
            let context = Arc::new(Context { function: function.clone(), caller, hash });
            let id = ContextId(self.contexts.len() as u32);
            let number = self.functions.iter().position(|known| known == function).unwrap_or_else(|| {
                self.functions.push(function.clone());
                self.functions.len() - 1
            });
            self.contexts.push(ContextEntry {
                context,
                function: number as u32,
                last_stretch: vec![0; blocks],
            });
            id
        })
    }

    pub fn context(&self, id: ContextId) -> &Arc<Context> {
        &self.contexts[id.0 as usize].context
    }

    pub fn place(&self, spot: Spot) -> Place {
        Place { context: self.context(spot.context).clone(), origin: spot.origin }
    }

    pub(crate) fn decision_id(&mut self, context: ContextId, site: NodeId, way: Way) -> u32 {
        *self.decision_ids.entry((context, site, way)).or_insert_with_key(|(_, _, way)| {
            let context = self.contexts[context.0 as usize].context.clone();
            let way_hash = match way {
                Way::True => 0,
                Way::False => 1,
                Way::NoCase => 2,
                Way::Case(label) => 3 + u64::from(label.0),
                Way::Callee(name) => xxh3_64_with_seed(name.as_bytes(), 0),
            };
            let hash = mix(mix(context.hash, site.0.into()), way_hash);
            self.decisions.push(Arc::new(Decision { context, site, way: way.clone(), hash }));
            self.decisions.len() as u32 - 1
        })
    }

    pub fn decision(&self, id: u32) -> &Arc<Decision> {
        &self.decisions[id as usize]
    }

    pub fn course(&self, mark: Mark) -> Course {
        Course::of(self, &[mark]).remove(0)
    }

    /// Oldest first.
    pub fn decisions(&self, mark: Mark) -> Vec<&Decision> {
        let ids = self
            .events(mark)
            .filter_map(|event| if let Event::Decision(id) = event { Some(id) } else { None });
        let mut decisions: Vec<_> = ids.map(|id| &**self.decision(id)).collect();
        decisions.reverse();
        decisions
    }

    pub(crate) fn function_number(&self, id: ContextId) -> u32 {
        self.contexts[id.0 as usize].function
    }
}

/// Folds a number into a hash.
pub fn mix(hash: u64, value: u64) -> u64 {
    xxh3_64_with_seed(&value.to_le_bytes(), hash)
}

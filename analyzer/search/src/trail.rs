//! What each state has done so far. States share the entries of their common past, so a fork copies nothing.

use std::sync::Arc;

use pathlens_ir::{BlockId, Name, NodeId, Origin};
use pathlens_solver::Term;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Context, Decision, Place, Way};

const USUAL_BLOCKS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ContextId(u32);

/// A [`Place`] that is cheap to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Spot {
    pub context: ContextId,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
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

/// The end of one state's trail.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Mark(u32);

#[derive(Default)]
pub(crate) struct Trails {
    entries: Vec<(Mark, Event)>,
    decisions: Vec<Arc<Decision>>,
    decision_ids: FxHashMap<(ContextId, NodeId, Way), u32>,
    contexts: Vec<ContextEntry>,
    context_ids: FxHashMap<(Option<(ContextId, NodeId)>, Name), ContextId>,
    first_contexts: FxHashMap<Name, ContextId>,
    /// Counts the stretches that states have run without a break.
    stretch: u32,
    /// Whether a model is running, so that conditions are variants.
    pub is_in_library: bool,
}

struct ContextEntry {
    context: Arc<Context>,
    /// The first context with the same function, which stands for that.
    first_of_function: ContextId,
    /// For each block, the last stretch that ran it. A loop thus leaves each block on the trail once.
    last_stretch: Vec<u32>,
}

impl Trails {
    pub(crate) fn push(&mut self, mark: &mut Mark, event: Event) {
        let event = match event {
            Event::Condition(term) if self.is_in_library => Event::Variant(term),
            _ => event,
        };
        self.entries.push((*mark, event));
        *mark = Mark(self.entries.len() as u32);
    }

    /// Newest first.
    pub(crate) fn events(&self, mark: Mark) -> impl Iterator<Item = Event> {
        self.marks(mark).map(|(_, event)| event)
    }

    /// The events that no earlier call with the same `seen` gave.
    pub(crate) fn unseen_events(&self, mark: Mark, seen: &mut Vec<bool>) -> impl Iterator<Item = Event> {
        seen.resize(self.entries.len() + 1, false);
        let unseen =
            self.marks(mark).take_while(|(mark, _)| !std::mem::replace(&mut seen[mark.0 as usize], true));
        unseen.map(|(_, event)| event)
    }

    pub(crate) fn start_stretch(&mut self) {
        self.stretch += 1;
    }

    pub(crate) fn visit(&mut self, mark: &mut Mark, context: ContextId, block: BlockId) {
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
            let first_of_function = *self.first_contexts.entry(function.clone()).or_insert(id);
            self.contexts.push(ContextEntry { context, first_of_function, last_stretch: vec![0; blocks] });
            id
        })
    }

    pub(crate) fn context(&self, id: ContextId) -> &Arc<Context> {
        &self.contexts[id.0 as usize].context
    }

    pub(crate) fn place(&self, spot: Spot) -> Place {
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

    pub(crate) fn decision(&self, id: u32) -> &Arc<Decision> {
        &self.decisions[id as usize]
    }

    /// Oldest first.
    pub(crate) fn decisions(&self, mark: Mark) -> Vec<Arc<Decision>> {
        let ids = self
            .events(mark)
            .filter_map(|event| if let Event::Decision(id) = event { Some(id) } else { None });
        let mut decisions: Vec<_> = ids.map(|id| self.decision(id).clone()).collect();
        decisions.reverse();
        decisions
    }

    /// The `count` decisions, oldest first, and each block once, with those of one function together.
    pub(crate) fn decisions_and_blocks(
        &self,
        mark: Mark,
        count: usize,
    ) -> (Vec<Arc<Decision>>, Vec<(Name, BlockId)>) {
        let (mut decisions, mut blocks) = (Vec::with_capacity(count), Vec::with_capacity(USUAL_BLOCKS));
        for event in self.events(mark) {
            match event {
                Event::Decision(id) => decisions.push(self.decision(id).clone()),
                Event::Block(context, block) => {
                    let first = self.contexts[context.0 as usize].first_of_function;
                    blocks.push(u64::from(first.0) << 32 | u64::from(block.0));
                }
                _ => {}
            }
        }
        decisions.reverse();
        blocks.sort_unstable();
        blocks.dedup();
        let named =
            |key: u64| (self.context(ContextId((key >> 32) as u32)).function.clone(), BlockId(key as u32));
        (decisions, blocks.into_iter().map(named).collect())
    }

    fn marks(&self, mut mark: Mark) -> impl Iterator<Item = (Mark, Event)> {
        std::iter::from_fn(move || {
            let (parent, event) = *self.entries.get((mark.0 as usize).checked_sub(1)?)?;
            Some((std::mem::replace(&mut mark, parent), event))
        })
    }
}

/// Folds a number into a hash.
pub(crate) fn mix(hash: u64, value: u64) -> u64 {
    xxh3_64_with_seed(&value.to_le_bytes(), hash)
}

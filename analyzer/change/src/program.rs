//! Two versions of a program, matched function by function as they are asked for.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pathlens_flow::Flow;
use pathlens_ir::{BlockId, Name, NodeId, Program, SymbolRef};
use rustc_hash::FxHashMap;

use crate::moves::Moves;
use crate::partings::partings;
use crate::relayout::OneLayout;
use crate::symbols::infer_renames;
use crate::{FunctionMatch, Mark, Renames, Side, Version};

/// Which function of one version is which in the other. Threads may share it.
pub struct ProgramMatch<'a> {
    programs: [&'a Program; 2],
    renames: OnceLock<([Renames; 2], Moves)>,
    flows: [Flow<'a>; 2],
    one_layout: OnceLock<Option<OneLayout>>,
    /// By the new function.
    functions: Mutex<FxHashMap<SymbolRef, Arc<FunctionMatch>>>,
}

impl<'a> ProgramMatch<'a> {
    /// Does no work yet.
    pub fn new(old: &'a Program, new: &'a Program) -> Self {
        let (programs, (renames, functions)) = ([old, new], Default::default());
        Self { programs, renames, one_layout: OnceLock::new(), flows: programs.map(Flow::new), functions }
    }

    /// What the function with this key in the new version was in the old, if it had a body there.
    pub fn old_function(&self, new_key: &str) -> Option<SymbolRef> {
        let old = self.counterpart(Side::New, new_key)?;
        self.program(Side::Old).function(old).map(|_| old)
    }

    /// The other version's symbol for a key of this side: that with the same key, or the one it was renamed to.
    pub fn counterpart(&self, side: Side, key: &str) -> Option<SymbolRef> {
        let other = self.program(side.other());
        other.find(key).or_else(|| other.find(self.symbol_renames(side).symbols.get(key)?))
    }

    /// The match of the function that has this key on this side, if both versions have its body.
    pub fn function(&self, side: Side, key: &str) -> Option<Arc<FunctionMatch>> {
        let (own, other) = (self.program(side).find(key)?, self.counterpart(side, key)?);
        let (old, new) = if side == Side::Old { (own, other) } else { (other, own) };
        let known = || self.functions.lock();
        if let Some(found) = known().get(&new) {
            return Some(found.clone());
        }
        let before = Version { program: self.programs[0], function: old };
        let after = Version { program: self.programs[1], function: new };
        let found = Arc::new(FunctionMatch::new(before, after, self.symbol_renames(Side::Old))?);
        Some(known().entry(new).or_insert(found).clone())
    }

    /// What the edit did to a node of the function with this key, if both versions have its body.
    pub fn mark(&self, side: Side, key: &str, node: NodeId) -> Option<Mark> {
        Some(self.function(side, key)?.marks(side)[node.index()])
    }

    /// The edited symbols among a function and all that it reaches.
    pub fn edited(&self, side: Side, root: SymbolRef) -> impl Iterator<Item = SymbolRef> {
        self.program(side).closure(root).into_iter().filter(move |at| self.is_edited(side, *at))
    }

    /// Turns the old version's inputs to a function into the new version's.
    pub fn renames(&self, old: SymbolRef, new: SymbolRef) -> Renames {
        let mut renames = self.symbol_renames(Side::Old).clone();
        let [before, after] = self.programs;
        if let (Some(matched), Some(old), Some(new)) =
            (self.function(Side::New, after.key(new)), before.function(old), after.function(new))
        {
            let position = |from: usize| match matched.parameters.iter().find(|(own, _)| *own == from) {
                Some((_, to)) => *to,
                // A deleted parameter must not lend its value to the one that took its place.
                None => old.parameters.len() + new.parameters.len() + from,
            };
            let positions = (0..old.parameters.len()).map(|from| (from, position(from)));
            renames.parameters.extend(positions.filter(|(from, to)| from != to));
            let added =
                (0..new.parameters.len()).filter(|to| matched.parameters.iter().all(|(_, own)| own != to));
            renames.parameters.extend(added.map(|to| (usize::MAX - to, to)));
        }
        renames
    }

    /// The new version's nodes that the edit touched, in a function and all that it reaches. A removed
    /// node is listed as its nearest survivor.
    pub(crate) fn changed_nodes(&self, root: SymbolRef) -> Vec<(Name, NodeId)> {
        let program = self.program(Side::New);
        let mut changed = vec![];
        for at in self.edited(Side::New, root) {
            let key = program.key(at);
            let mut nodes: Vec<NodeId> = match self.function(Side::New, key) {
                Some(matched) => {
                    let removed = marked(matched.marks(Side::Old), |mark| mark == Mark::Removed);
                    let touched = marked(matched.marks(Side::New), |mark| mark != Mark::Same);
                    touched.chain(removed.map(|node| matched.nearest_survivor(node))).collect()
                }
                None => (0..program.function(at).map_or(0, |body| body.source.nodes.len()))
                    .map(NodeId::new)
                    .collect(),
            };
            nodes.sort_unstable();
            nodes.dedup();
            changed.extend(nodes.into_iter().map(|node| (key.clone(), node)));
        }
        changed
    }

    /// The blocks of the new version in which it may first do something else, from one old function on.
    pub fn parting_blocks(&self, old: SymbolRef) -> Vec<(Name, BlockId)> {
        let [_, blocks] = partings(self, old);
        blocks.into_iter().map(|(at, block)| (self.program(Side::New).key(at).clone(), block)).collect()
    }

    /// The nodes of one version that the edit touched, in the functions that both have.
    pub(crate) fn touched_nodes(&self, side: Side, root: SymbolRef) -> Vec<(Name, NodeId)> {
        let mut touched = vec![];
        for key in self.edited(side, root).map(|at| self.program(side).key(at)) {
            if let Some(matched) = self.function(side, key) {
                let nodes = marked(matched.marks(side), |mark| mark != Mark::Same);
                touched.extend(nodes.map(|node| (key.clone(), node)));
            }
        }
        touched
    }

    /// Whether a symbol's own definition differs from its counterpart's, or it has none.
    pub fn is_edited(&self, side: Side, at: SymbolRef) -> bool {
        let program = self.program(side);
        let other = self.counterpart(side, program.key(at));
        other.is_none_or(|it| self.program(side.other()).own_fingerprint(it) != program.own_fingerprint(at))
    }

    /// One of the two versions.
    pub fn program(&self, side: Side) -> &'a Program {
        self.programs[side as usize]
    }

    /// The facts about one version.
    pub fn flow(&self, side: Side) -> &Flow<'a> {
        &self.flows[side as usize]
    }

    /// The two versions with their members in the same places. `None` if none has moved.
    pub fn in_one_layout(&self) -> Option<&OneLayout> {
        self.one_layout
            .get_or_init(|| {
                (!self.moves().words.is_empty()).then(|| OneLayout::new(self.programs, self.moves()))
            })
            .as_ref()
    }

    pub(crate) fn moves(&self) -> &Moves {
        &self.inferred().1
    }

    fn symbol_renames(&self, from: Side) -> &Renames {
        &self.inferred().0[from as usize]
    }

    fn inferred(&self) -> &([Renames; 2], Moves) {
        self.renames.get_or_init(|| {
            let (forward, moves) = infer_renames(self.programs[0], self.programs[1]);
            let backward = forward.reversed();
            ([forward, backward], moves)
        })
    }
}

fn marked(marks: &[Mark], is_wanted: fn(Mark) -> bool) -> impl Iterator<Item = NodeId> {
    (0..marks.len()).filter(move |at| is_wanted(marks[*at])).map(NodeId::new)
}

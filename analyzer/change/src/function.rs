//! Two versions of one function: their nodes, their variables, and what the edit touched.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pathlens_ir::{Function, Instruction, Name, NodeId, NodeKind, Operand, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::pairing::{Pairing, best_first};
use crate::tree::{Tree, hash_of, match_trees, words};
use crate::{Renames, Version};

/// One of the two versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// The baseline.
    Old,
    /// The edited version.
    New,
}

impl Side {
    /// The version that this one is compared with.
    pub fn other(self) -> Self {
        if self == Self::Old { Self::New } else { Self::Old }
    }
}

/// What an edit did to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// It reads the same, and stands where it stood.
    Same,
    /// It reads the same, but stands in another order or inside another statement.
    Moved,
    /// Its own words, or the constants that they stand for, differ by more than a rename.
    Changed,
    /// Only the new version has it.
    Added,
    /// Only the old version has it.
    Removed,
}

/// Which node and which parameter of one version is which in the other.
#[derive(Debug)]
pub struct FunctionMatch {
    matching: Pairing,
    marks: [Vec<Mark>; 2],
    parents: Vec<Option<NodeId>>,
    /// The positions of each parameter that both versions have: old, then new.
    pub parameters: Vec<(usize, usize)>,
}

impl FunctionMatch {
    /// The same node in the other version.
    pub fn partner(&self, side: Side, node: NodeId) -> Option<NodeId> {
        let partners = if side == Side::Old { &self.matching.new_of } else { &self.matching.old_of };
        partners[node.index()].map(NodeId::new)
    }

    /// The mark of each node of one version.
    pub fn marks(&self, side: Side) -> &[Mark] {
        &self.marks[side as usize]
    }

    /// The new node to show an old one at: itself, or else what follows it in its block, or else what holds it.
    pub fn nearest_survivor(&self, old: NodeId) -> NodeId {
        let mut gone = old;
        loop {
            if let Some(new) = self.partner(Side::Old, gone) {
                return new;
            }
            let parent = self.parents[gone.index()];
            // In preorder, the parent's subtree ends at the first node whose own parent comes before it.
            let later = (gone.index() + 1..self.parents.len()).take_while(|at| self.parents[*at] >= parent);
            if let Some(new) = later.filter_map(|at| self.matching.new_of[at]).next() {
                return NodeId::new(new);
            }
            gone = parent.unwrap_or(NodeId(0));
        }
    }

    /// `None` unless both have a body.
    pub(crate) fn new(old: Version, new: Version, renames: &Renames) -> Option<Self> {
        let (before, after) = (old.body()?, new.body()?);
        let variables = renamed_variables(before, after, renames);
        let old_locals = local_names(before);
        let old_tree = Tree::new(&before.source, |word, is_member| match variables.get(word) {
            Some(renamed) if !is_member => renamed,
            _ if !is_member && old_locals.contains(word) => word,
            _ => renames.word(word, is_member),
        });
        let new_tree = Tree::new(&after.source, |word, _| word);
        let matching = match_trees(&old_tree, &new_tree);
        Some(Self {
            marks: marks(&matching, [(before, &old_tree), (after, &new_tree)]),
            matching,
            parents: before.source.nodes.iter().map(|node| node.parent).collect(),
            parameters: match_parameters((old, before), (new, after), &variables),
        })
    }
}

pub(crate) fn local_names(function: &Function) -> FxHashSet<&str> {
    let registers = function.registers.iter().filter_map(|register| register.name.as_deref());
    let slots = function.slots.iter().filter_map(|slot| slot.name.as_deref());
    registers.chain(slots).chain(function.parameters.iter().map(|parameter| &*parameter.name)).collect()
}

type Variables<'a> = FxHashMap<&'a str, &'a str>;

/// Matches the trees with the names that only one version has blanked, and sees which face each other.
fn renamed_variables<'a>(old: &'a Function, new: &'a Function, renames: &Renames) -> Variables<'a> {
    let (olds, news) = (local_names(old), local_names(new));
    if let Some(variables) = renamed_throughout((old, &olds), (new, &news), renames) {
        return variables;
    }
    let (gone, added) = (&olds - &news, &news - &olds);
    if gone.is_empty() || added.is_empty() {
        return Variables::default();
    }
    let old_tree = Tree::new(&old.source, |word, is_member| {
        if !is_member && gone.contains(word) { "" } else { renames.word(word, is_member) }
    });
    let new_tree =
        Tree::new(&new.source, |word, is_member| if !is_member && added.contains(word) { "" } else { word });
    let mut votes: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for (from, to) in match_trees(&old_tree, &new_tree).pairs() {
        if old_tree.nodes[from].label == new_tree.nodes[to].label {
            for ((from, is_member), (to, _)) in words(&old.source, from).zip(words(&new.source, to)) {
                if !is_member && gone.contains(from) {
                    *votes.entry((from, to)).or_default() += 1;
                }
            }
        }
    }
    let candidates = votes.into_iter().map(|((from, to), count)| (Reverse(count), from, to));
    best_first(candidates.collect()).into_iter().collect()
}

/// The renames, if they are the whole edit. This alone sees two variables trade names.
fn renamed_throughout<'a>(
    (old, olds): (&'a Function, &FxHashSet<&str>),
    (new, news): (&'a Function, &FxHashSet<&str>),
    renames: &Renames,
) -> Option<Variables<'a>> {
    let outline = |function: &'a Function| {
        function.source.nodes.iter().map(|node| (node.kind, node.parent, node.words.len()))
    };
    if !outline(old).eq(outline(new)) {
        return None;
    }
    let all_words =
        |function: &'a Function| (0..function.source.nodes.len()).flat_map(|at| words(&function.source, at));
    let (mut forward, mut backward) = (Variables::default(), Variables::default());
    let mut facing = all_words(old).zip(all_words(new));
    let is_consistent = facing.all(|((from, is_member), (to, _))| {
        if !is_member && olds.contains(from) && news.contains(to) {
            *forward.entry(from).or_insert(to) == to && *backward.entry(to).or_insert(from) == from
        } else {
            renames.word(from, is_member) == to
        }
    });
    is_consistent.then_some(forward)
}

/// By name, after renames; then, among those left, by type.
fn match_parameters(
    (old, before): (Version, &Function),
    (new, after): (Version, &Function),
    variables: &Variables,
) -> Vec<(usize, usize)> {
    let type_of = |version: Version, ty| {
        version.program.type_fingerprint(version.program.type_of(version.function).with(ty))
    };
    let renamed = |name: &Name| Name::from(*variables.get(&**name).unwrap_or(&&**name));
    let mut candidates = vec![];
    for (from, old_parameter) in before.parameters.iter().enumerate() {
        for (to, new_parameter) in after.parameters.iter().enumerate() {
            let is_named_alike = renamed(&old_parameter.name) == new_parameter.name;
            if is_named_alike || type_of(old, old_parameter.ty) == type_of(new, new_parameter.ty) {
                candidates.push(((!is_named_alike, from.abs_diff(to)), from, to));
            }
        }
    }
    best_first(candidates)
}

fn marks(matching: &Pairing, [(old, old_tree), (new, new_tree)]: [(&Function, &Tree); 2]) -> [Vec<Mark>; 2] {
    let mut marks = [vec![Mark::Removed; old_tree.nodes.len()], vec![Mark::Added; new_tree.nodes.len()]];
    let in_order: FxHashSet<_> = matching.in_order().into_iter().collect();
    let (old_constants, new_constants) = (constants(old), constants(new));
    for (from, to) in matching.pairs() {
        let parent = old_tree.parent(from).and_then(|parent| matching.new_of[parent]);
        let is_alike = old_tree.nodes[from].label == new_tree.nodes[to].label
            && old_constants[from] == new_constants[to];
        let mark = if !is_alike {
            Mark::Changed
        } else if parent != new_tree.parent(to) || !in_order.contains(&(from, to)) {
            Mark::Moved
        } else {
            Mark::Same
        };
        (marks[0][from], marks[1][to]) = (mark, mark);
    }
    marks
}

/// A hash of the constants in each node's code, which shows an `enum` value that changed elsewhere.
fn constants(function: &Function) -> Vec<u64> {
    let source = &function.source;
    let mut hashes = vec![0u64; source.nodes.len()];
    let mut add = |node: NodeId, hash: u64| {
        if is_code(source.node(node).kind) || source.node(node).kind == NodeKind::Case {
            hashes[node.index()] = hashes[node.index()].wrapping_add(hash);
        }
    };
    for block in &function.blocks {
        let (terminator, end) = &block.terminator;
        // Offsets shift whenever a record grows, which changes no meaning.
        let instructions =
            block.instructions.iter().filter(|(code, _)| !matches!(code, Instruction::Offset { .. }));
        let operands = instructions
            .flat_map(|(code, origin)| code.operands().into_iter().map(move |operand| (operand, origin)));
        for (operand, origin) in operands.chain(terminator.operand().map(|operand| (operand, end))) {
            if let Operand::Constant(value) = operand {
                add(source.node_of(*origin), hash_of(value));
            }
        }
        if let Terminator::Switch { arms, .. } = terminator {
            arms.iter()
                .for_each(|arm| arm.label.into_iter().for_each(|label| add(label, hash_of(&arm.values))));
        }
    }
    hashes
}

/// Whether a node does something of its own, and does not only hold or label others.
pub fn is_code(kind: NodeKind) -> bool {
    matches!(kind, NodeKind::Condition | NodeKind::Call | NodeKind::Return | NodeKind::Statement)
}

/// A condition is touched too when the `&&` or `||` beside it is, which belongs to its statement.
pub fn is_touched(body: &Function, marks: &[Mark], node: NodeId) -> bool {
    let own = body.source.node(node);
    marks[node.index()] != Mark::Same
        || (own.kind == NodeKind::Condition
            && own.parent.is_some_and(|parent| marks[parent.index()] == Mark::Changed))
}

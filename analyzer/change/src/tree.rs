//! The tree diff: which node of one version of a function is which in the other.
//!
//! Only conditions, calls, labels and statements are compared, in source order, so wrapping code in an
//! `if` or a loop disturbs nothing. The nodes that hold them follow their contents.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use pathlens_ir::{FunctionSource, NodeId, NodeKind};
use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::xxh3::xxh3_64;

use crate::align::align;
use crate::pairing::Pairing;

/// A function's nodes, in preorder, with their words reduced to hashes.
pub(crate) struct Tree {
    pub(crate) nodes: Vec<Summary>,
}

pub(crate) struct Summary {
    kind: NodeKind,
    /// Whether it is the value of a `switch`, whose ways are not those of other conditions.
    is_selector: bool,
    parent: Option<usize>,
    depth: usize,
    /// One past its last descendant.
    pub(crate) end: usize,
    /// A hash of its own words.
    pub(crate) label: u64,
    /// A hash of its whole subtree.
    shape: u64,
    /// One bit for each word in its subtree.
    word_bits: u128,
}

pub(crate) fn match_trees(old: &Tree, new: &Tree) -> Pairing {
    let mut matcher = Matcher { old, new, matching: Pairing::new(old.nodes.len(), new.nodes.len()) };
    matcher.matching.link(0, 0);
    matcher.match_unique_compounds();
    matcher.align_gaps();
    // What looked like an edit may be a move, which shows once the rest is out of the way.
    matcher.release_doubtful_edits();
    matcher.match_identical_leftovers();
    matcher.align_gaps();
    matcher.match_conditions_by_body();
    matcher.match_containers();
    matcher.matching
}

pub(crate) fn hash_of(value: impl Hash) -> u64 {
    xxh3_64(&FxBuildHasher.hash_one(value).to_le_bytes())
}

/// Each word, and whether it names a member.
pub(crate) fn words(source: &FunctionSource, node: usize) -> impl Iterator<Item = (&str, bool)> {
    let words = &source.nodes[node].words;
    (0..words.len()).map(|at| (&*words[at], at > 0 && matches!(&*words[at - 1], "." | "->")))
}

impl Tree {
    /// `spell` gives the word to compare in place of each word, and is told whether that names a member.
    pub(crate) fn new<'a>(source: &'a FunctionSource, spell: impl Fn(&'a str, bool) -> &'a str) -> Self {
        let mut nodes: Vec<Summary> = vec![];
        for (index, node) in source.nodes.iter().enumerate() {
            let parent = node.parent.map(NodeId::index);
            let (mut label, mut word_bits) = (hash_of(node.kind), 0);
            for (word, is_member) in words(source, index) {
                let hash = xxh3_64(spell(word, is_member).as_bytes());
                label = hash_of((label, hash));
                let says_nothing = matches!(word, "case" | ":" | ";" | "(" | ")" | ",");
                word_bits |= u128::from(!says_nothing) << (hash % 128);
            }
            let is_first_in_switch =
                parent.is_some_and(|at| at + 1 == index && nodes[at].kind == NodeKind::Switch);
            nodes.push(Summary {
                kind: node.kind,
                is_selector: is_first_in_switch && node.kind == NodeKind::Condition,
                parent,
                depth: parent.map_or(0, |at| nodes[at].depth + 1),
                end: index + 1,
                label,
                shape: hash_of((label, is_first_in_switch)),
                word_bits,
            });
        }
        for index in (0..nodes.len()).rev() {
            let Summary { parent: Some(parent), end, shape, word_bits, .. } = nodes[index] else { continue };
            let parent = &mut nodes[parent];
            parent.end = parent.end.max(end);
            parent.shape = hash_of((parent.shape, shape));
            parent.word_bits |= word_bits;
        }
        Self { nodes }
    }

    pub(crate) fn parent(&self, node: usize) -> Option<usize> {
        self.nodes[node].parent
    }

    fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let inside = move |child: usize| (child < self.nodes[node].end).then_some(child);
        std::iter::successors(inside(node + 1), move |child| inside(self.nodes[*child].end))
    }

    fn ancestor(&self, node: usize, levels: usize) -> Option<usize> {
        (0..levels).try_fold(node, |at, _| self.parent(at))
    }

    /// What comes first after a condition in its own statement: the next operand, or the body.
    fn guarded_by(&self, condition: usize) -> Option<usize> {
        let Summary { kind: NodeKind::Condition, parent: Some(parent), end, .. } = self.nodes[condition]
        else {
            return None;
        };
        (end..self.nodes[parent].end).find(|at| self.nodes[*at].is_content())
    }
}

impl Summary {
    fn is_compound(&self) -> bool {
        matches!(self.kind, NodeKind::If | NodeKind::Loop | NodeKind::Switch)
    }

    fn is_content(&self) -> bool {
        !self.is_compound() && !matches!(self.kind, NodeKind::Function | NodeKind::Then | NodeKind::Else)
    }

    fn can_become(&self, other: &Self) -> bool {
        (self.kind, self.is_selector) == (other.kind, other.is_selector)
    }

    /// How strongly two nodes in the same stretch of code attract; 0 if they cannot be the same.
    fn affinity(&self, other: &Self) -> u32 {
        if !self.can_become(other) {
            return 0;
        }
        let shared = (self.word_bits & other.word_bits).count_ones();
        let all = (self.word_bits | other.word_bits).count_ones().max(1);
        let likeness = if self.shape == other.shape { 210 } else { 100 * shared / all };
        100 + likeness + 5 * u32::from(self.depth == other.depth)
    }
}

struct Matcher<'a> {
    old: &'a Tree,
    new: &'a Tree,
    matching: Pairing,
}

impl Matcher<'_> {
    /// The unmatched nodes of each shape, in the old tree and in the new.
    fn unmatched_by_shape(&self, admits: fn(&Summary) -> bool) -> FxHashMap<u64, [Vec<usize>; 2]> {
        let mut groups: FxHashMap<u64, [Vec<usize>; 2]> = FxHashMap::default();
        let sides = [(self.old, &self.matching.new_of), (self.new, &self.matching.old_of)];
        for (side, (tree, partners)) in sides.into_iter().enumerate() {
            for (at, node) in tree.nodes.iter().enumerate() {
                if partners[at].is_none() && admits(node) {
                    groups.entry(node.shape).or_default()[side].push(at);
                }
            }
        }
        groups
    }

    /// A whole `if`, loop or `switch` that occurs once in each version is the same one, wherever it is.
    fn match_unique_compounds(&mut self) {
        let groups = self.unmatched_by_shape(Summary::is_compound);
        for (old, node) in self.old.nodes.iter().enumerate() {
            if let Some([olds, news]) = groups.get(&node.shape)
                && let ([_], [new]) = (&olds[..], &news[..])
                && self.matching.new_of[old].is_none()
            {
                let subtrees = (old..node.end).zip(*new..self.new.nodes[*new].end);
                subtrees.for_each(|(old, new)| self.matching.link(old, new));
            }
        }
    }

    fn match_identical_leftovers(&mut self) {
        for [olds, news] in self.unmatched_by_shape(Summary::is_content).into_values() {
            if olds.len() == news.len() {
                olds.into_iter().zip(news).for_each(|(old, new)| self.matching.link(old, new));
            }
        }
    }

    /// Aligns what lies between the matched nodes that kept their order.
    fn align_gaps(&mut self) {
        let mut from = (0, 0);
        for to in self.matching.in_order().into_iter().chain([(self.old.nodes.len(), self.new.nodes.len())]) {
            self.align_gap(from.0..to.0, from.1..to.1);
            from = to;
        }
    }

    fn align_gap(&mut self, old: Range<usize>, new: Range<usize>) {
        let free = |range: Range<usize>, tree: &Tree, partners: &[Option<usize>]| -> Vec<usize> {
            range.filter(|at| partners[*at].is_none() && tree.nodes[*at].is_content()).collect()
        };
        let olds = free(old, self.old, &self.matching.new_of);
        let news = free(new, self.new, &self.matching.old_of);
        let (old, new) = (&self.old.nodes, &self.new.nodes);
        let is_same = |a: usize, b: usize| (old[a].shape, old[a].depth) == (new[b].shape, new[b].depth);
        for (old, new) in align(&olds, &news, is_same, |a, b| old[a].affinity(&new[b])) {
            self.matching.link(old, new);
        }
    }

    /// Undoes each match of unlike nodes, but for a condition that still guards the same code.
    fn release_doubtful_edits(&mut self) {
        let is_exact = |old: usize, new: usize| self.old.nodes[old].shape == self.new.nodes[new].shape;
        let guards_same = |old: usize, new: usize| match (self.old.guarded_by(old), self.new.guarded_by(new))
        {
            (Some(old), Some(new)) => self.matching.new_of[old] == Some(new) && is_exact(old, new),
            _ => false,
        };
        let pairs = self.matching.pairs().skip(1);
        let doubtful: Vec<_> =
            pairs.filter(|&(old, new)| !is_exact(old, new) && !guards_same(old, new)).collect();
        for (old, new) in doubtful {
            self.matching.new_of[old] = None;
            self.matching.old_of[new] = None;
        }
    }

    /// Finds a condition that was both moved and edited.
    fn match_conditions_by_body(&mut self) {
        let guards: FxHashMap<usize, usize> =
            (0..self.new.nodes.len()).filter_map(|at| Some((self.new.guarded_by(at)?, at))).collect();
        for old in (0..self.old.nodes.len()).rev() {
            let body = self.old.guarded_by(old).and_then(|body| self.matching.new_of[body]);
            if let Some(&new) = body.and_then(|body| guards.get(&body))
                && self.old.nodes[old].can_become(&self.new.nodes[new])
                && self.old.nodes[old].word_bits & self.new.nodes[new].word_bits != 0
            {
                self.matching.link(old, new);
            }
        }
    }

    fn match_containers(&mut self) {
        let (old, new) = (self.old, self.new);
        // A statement goes with its header, or else with its body.
        for levels in [1, 2] {
            for at in (0..old.nodes.len()).rev() {
                let Some(partner) = self.matching.new_of[at] else { continue };
                if let (Some(from), Some(to)) = (old.ancestor(at, levels), new.ancestor(partner, levels))
                    && old.nodes[from].is_compound()
                    && old.nodes[from].can_become(&new.nodes[to])
                {
                    self.matching.link(from, to);
                }
            }
        }
        for (at, node) in old.nodes.iter().enumerate() {
            if matches!(node.kind, NodeKind::Then | NodeKind::Else)
                && let Some(parent) = node.parent.and_then(|parent| self.matching.new_of[parent])
                && let Some(partner) = new.children(parent).find(|child| new.nodes[*child].kind == node.kind)
            {
                self.matching.link(at, partner);
            }
        }
    }
}

//! Builds the tree of nodes, and the origins that point into it.

use pathlens_ir::{ConstantRole, FunctionSource, Name, NamedConstant, Node, NodeId, NodeKind, Origin, Span};
use rustc_hash::FxHashSet;

use super::names::{last_name, named_constant};
use crate::syntax::{Extent, Word};

pub(super) struct SourceBuilder<'a> {
    words: &'a [Word],
    nodes: Vec<Node>,
    extents: Vec<Extent>,
    origins: Vec<(NodeId, Span)>,
    constants: Vec<NamedConstant>,
    current: NodeId,
}

impl<'a> SourceBuilder<'a> {
    pub(super) fn new(words: &'a [Word], function: Extent) -> Self {
        let root = Node {
            kind: NodeKind::Function,
            parent: None,
            span: function.span(words),
            words: Default::default(),
        };
        Self {
            words,
            nodes: vec![root],
            extents: vec![function],
            origins: vec![],
            constants: vec![],
            current: NodeId(0),
        }
    }

    pub(super) fn current(&self) -> NodeId {
        self.current
    }

    /// Whether these words use one of the names, other than as a member's.
    pub(super) fn mentions(&self, at: Extent, names: &FxHashSet<Name>) -> bool {
        at.range().any(|word| {
            names.contains(&self.words[word].text) && !matches!(self.words[word - 1].class, "." | "->")
        })
    }

    pub(super) fn open(&mut self, kind: NodeKind, at: Extent) {
        self.nodes.push(Node {
            kind,
            parent: Some(self.current),
            span: at.span(self.words),
            words: Default::default(),
        });
        self.extents.push(at);
        self.current = NodeId::new(self.nodes.len() - 1);
    }

    pub(super) fn close(&mut self) {
        self.current = self.nodes[self.current.index()].parent.unwrap_or(self.current);
    }

    pub(super) fn origin(&mut self, at: Extent) -> Origin {
        let origin = (self.current, at.span(self.words));
        if self.origins.last() != Some(&origin) {
            self.origins.push(origin);
        }
        Origin::new(self.origins.len() - 1)
    }

    pub(super) fn note_constant(&mut self, at: Extent, value: i128) {
        self.constants.extend(named_constant(self.words, at.range(), value));
    }

    /// For a label `case NAME:` in a switch on `subject`.
    pub(super) fn note_label(&mut self, at: Extent, value: i128, subject: Extent) {
        let named = self.words[at.range()].get(1).zip(last_name(&self.words[subject.range()]));
        let constant = |(name, subject): (&Word, &Word)| NamedConstant {
            name: name.span,
            value,
            subject: subject.span,
            role: ConstantRole::Value,
        };
        let is_one_name = |(name, _): &(&Word, _)| {
            self.words[at.range()]
                .iter()
                .skip(1)
                .find(|it| it.span != name.span)
                .is_some_and(|it| it.class == ":")
        };
        self.constants.extend(named.filter(is_one_name).map(constant));
    }

    /// Gives each word that is not `noise` to the innermost node around it.
    pub(super) fn finish(mut self, name_span: Span, noise: &[Extent]) -> FunctionSource {
        let mut owners = vec![None; self.words.len()];
        for (node, extent) in self.extents.iter().enumerate() {
            owners[extent.range()].fill(Some(node));
        }
        noise.iter().for_each(|extent| owners[extent.range()].fill(None));
        let mut words = vec![vec![]; self.nodes.len()];
        for (word, owner) in self.words.iter().zip(owners) {
            owner.into_iter().for_each(|owner| words[owner].push(word.text.clone()));
        }
        self.nodes.iter_mut().zip(words).for_each(|(node, words)| node.words = words.into());
        FunctionSource {
            name_span,
            nodes: self.nodes,
            origins: self.origins,
            remarks: vec![],
            constants: self.constants,
        }
    }
}

//! Builds the tree of nodes, and the origins that point into it. An `ensures` is lowered at each `return`, and
//! all those copies share its nodes and origins.

use pathlens_ir::{FunctionSource, Name, Node, NodeId, NodeKind, Origin, Span};
use rustc_hash::FxHashMap;

use crate::syntax::Source;

pub(super) struct SourceBuilder {
    pub current: NodeId,
    /// The call that stands for all code, while that is another function's requirement.
    pub borrowed_at: Option<Span>,
    nodes: Vec<Node>,
    node_ids: FxHashMap<(NodeKind, Span), NodeId>,
    origin_ids: FxHashMap<(NodeId, Span, Option<Name>), Origin>,
}

impl SourceBuilder {
    pub(super) fn new(span: Span) -> Self {
        let nodes = vec![Node { kind: NodeKind::Function, parent: None, span, words: Default::default() }];
        Self {
            current: NodeId(0),
            borrowed_at: None,
            nodes,
            node_ids: Default::default(),
            origin_ids: Default::default(),
        }
    }

    /// Gives the node that was current.
    pub(super) fn open(&mut self, kind: NodeKind, span: Span) -> NodeId {
        let outer = self.current;
        if self.borrowed_at.is_none() {
            self.current = *self.node_ids.entry((kind, span)).or_insert_with(|| {
                self.nodes.push(Node { kind, parent: Some(outer), span, words: Default::default() });
                NodeId::new(self.nodes.len() - 1)
            });
        }
        outer
    }

    pub(super) fn origin(&mut self, span: Span, remark: Option<Name>) -> Origin {
        let fresh = Origin::new(self.origin_ids.len());
        *self.origin_ids.entry((self.current, self.borrowed_at.unwrap_or(span), remark)).or_insert(fresh)
    }

    /// Gives each token but a brace to the innermost node around it.
    pub(super) fn finish(mut self, name_span: Span, source: &Source) -> FunctionSource {
        let within = |tokens: &[Span], span: Span| {
            tokens.partition_point(|it| it.start < span.start)
                ..tokens.partition_point(|it| it.start < span.end)
        };
        let tokens = &source.tokens[within(&source.tokens, self.nodes[0].span)];
        let mut owners = vec![0; tokens.len()];
        self.nodes.iter().enumerate().for_each(|(index, node)| owners[within(tokens, node.span)].fill(index));
        let mut words = vec![vec![]; self.nodes.len()];
        for (word, owner) in tokens.iter().map(|span| source.text_of(*span)).zip(owners) {
            words[owner].extend((!matches!(word, "{" | "}")).then(|| word.into()));
        }
        self.nodes.iter_mut().zip(words).for_each(|(node, words)| node.words = words.into());
        let mut all: Vec<_> = self.origin_ids.into_iter().collect();
        all.sort_by_key(|(_, origin)| *origin);
        FunctionSource {
            name_span,
            constants: vec![],
            nodes: self.nodes,
            origins: all.iter().map(|((node, span, _), _)| (*node, *span)).collect(),
            remarks: all.into_iter().filter_map(|((.., remark), origin)| Some((origin, remark?))).collect(),
        }
    }
}

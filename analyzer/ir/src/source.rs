//! The side tables that tie code to its source: positions, and the tree that two versions are matched on.

use std::path::PathBuf;
use std::sync::Arc;

use crate::{Name, index_type};

index_type!(
    /// A file of one unit. File 0 is the one that was asked for.
    FileId
);
index_type!(
    /// A node of one function's syntax tree. Node 0 is the function.
    NodeId
);
index_type!(
    /// Where an instruction came from: an index into [`FunctionSource::origins`].
    Origin
);

/// Bytes of [`SourceFile::text`]. What a macro expands to has the span of its outermost use, except
/// that its arguments keep their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file that holds them.
    pub file: FileId,
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

/// A file's text, and where its lines start.
#[derive(Debug)]
pub struct SourceFile {
    /// Where it was read from.
    pub path: PathBuf,
    /// Decoded, with its own line endings and no byte-order mark.
    pub text: Arc<str>,
    /// Whether it belongs to the compiler or the C library.
    pub is_system: bool,
    line_starts: Vec<u32>,
}

impl SourceFile {
    /// Finds the lines, which end in `\n`, `\r\n` or `\r`.
    pub fn new(path: PathBuf, text: Arc<str>, is_system: bool) -> Self {
        let bytes = text.as_bytes();
        let ends_line = |at: &usize| bytes[*at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
        let later_starts =
            memchr::memchr2_iter(b'\n', b'\r', bytes).filter(ends_line).map(|at| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(later_starts).collect();
        Self { path, text, is_system, line_starts }
    }

    /// The line that holds a byte, counted from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32
    }

    /// Where a line starts, or the end of the text if there is no such line.
    pub fn line_start(&self, line: u32) -> u32 {
        self.line_starts.get((line as usize).saturating_sub(1)).copied().unwrap_or(self.text.len() as u32)
    }

    /// A line without its ending.
    pub fn line_text(&self, line: u32) -> &str {
        let range = self.line_start(line) as usize..self.line_start(line.saturating_add(1)) as usize;
        self.text[range].trim_end_matches(['\n', '\r'])
    }
}

/// What ties one function's code to its text.
#[derive(Clone, Debug)]
pub struct FunctionSource {
    /// The function's name in its definition.
    pub name_span: Span,
    /// In preorder.
    pub nodes: Vec<Node>,
    /// The innermost node of each origin, and the expression or statement itself.
    pub origins: Vec<(NodeId, Span)>,
    /// What to say of a failure or an assumption, where quoting its code would not tell enough.
    pub remarks: Vec<(Origin, Name)>,
    /// In no order.
    pub constants: Vec<NamedConstant>,
}

/// A use of a macro or an enumerator that stands for a number, so that a report can call that number by its name.
#[derive(Clone, Copy, Debug)]
pub struct NamedConstant {
    /// The use.
    pub name: Span,
    /// What it stands for.
    pub value: i128,
    /// The variable, member or function that it goes with, or the word `return`.
    pub subject: Span,
    /// How it goes with that.
    pub role: ConstantRole,
}

/// What a [`NamedConstant`] is to its subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstantRole {
    /// A value that it may have.
    Value,
    /// Some of its bits.
    Flag,
    /// The argument at this position, or some of its bits.
    Argument(usize),
}

/// A statement, a condition or a call.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it is.
    pub kind: NodeKind,
    /// `None` for the function itself.
    pub parent: Option<NodeId>,
    /// Its text, with that of its children.
    pub span: Span,
    /// Its tokens after preprocessing, less those of its children.
    pub words: Arc<[Name]>,
}

/// Braces make no node, so adding them changes no tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// Its words are the signature.
    Function,
    /// Holds conditions, a `Then`, and perhaps an `Else`.
    If,
    /// What an `If` runs when its condition holds, or a loop's body.
    Then,
    /// What an `If` runs otherwise.
    Else,
    /// Any loop. Holds its header's statements and conditions, and a `Then` for the body.
    Loop,
    /// Holds a `Condition` for the value, then cases and statements in order.
    Switch,
    /// The labels, one or more, that share a target.
    Case,
    /// A branch site: a condition that is neither `&&`, `||` nor a negation of one, or an operand of one.
    /// The true way is the one where this text, with its own `!`, holds.
    Condition,
    /// A call, which holds the calls and conditions in its arguments.
    Call,
    /// A `return`, or the closing brace that a function may run into.
    Return,
    /// Any other statement or declaration.
    Statement,
}

impl FunctionSource {
    /// The node with this id.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    /// A node, and then all that hold it.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        std::iter::successors(Some(id), |it| self.node(*it).parent)
    }

    /// The nodes that it holds directly, in order.
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let inside = (id.index() + 1..self.nodes.len())
            .map(NodeId::new)
            .take_while(move |it| self.node(*it).parent >= Some(id));
        inside.filter(move |it| self.node(*it).parent == Some(id))
    }

    /// The innermost node that holds an origin.
    pub fn node_of(&self, origin: Origin) -> NodeId {
        self.origins[origin.index()].0
    }

    /// The text of the expression or statement at an origin.
    pub fn span_of(&self, origin: Origin) -> Span {
        self.origins[origin.index()].1
    }

    /// The one of [`Self::remarks`] that is about an origin.
    pub fn remark(&self, origin: Origin) -> Option<&Name> {
        self.remarks.iter().find(|(at, _)| *at == origin).map(|(_, remark)| remark)
    }

    /// Every position that it holds.
    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let constants = self.constants.iter_mut().flat_map(|it| [&mut it.name, &mut it.subject]);
        let code =
            self.nodes.iter_mut().map(|it| &mut it.span).chain(self.origins.iter_mut().map(|it| &mut it.1));
        code.chain(constants).chain([&mut self.name_span])
    }

    /// The whole definition.
    pub fn span(&self) -> Span {
        self.nodes[0].span
    }
}

//! Runs tree-sitter, and keeps its named nodes in a form that is cheap to walk.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;

use pathlens_ir::{Name, Span};
use tree_sitter::{Language, ParseOptions, ParseState, Parser, TreeCursor};

use super::phrase::{Attribute, Phrase, Word};
use crate::limits;

macro_rules! kinds {
    ($($kind:ident)*) => {
        /// The grammar's named rules.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind { $($kind,)* }

        const KIND_NAMES: &[(&str, Kind)] = &[$((stringify!($kind), Kind::$kind),)*];
    };
}

kinds! {
    Unit FunctionDefinition Declaration InitDeclarator StaticAssertion
    Specifiers Storage Qualifier BasicType TypedefName Typeof TypeName
    Record Members MemberDeclaration Member Width Enum Enumerators Enumerator
    PointerDeclarator ArrayDeclarator FunctionDeclarator Bound Parameters Parameter ParameterNames Ellipsis
    InitializerList Designated FieldDesignator IndexDesignator
    Block Labeled Label Case LocalLabels NestedFunction Empty ExpressionStatement If Switch While Do For Test Step
    Goto ComputedGoto Break Continue Return AsmStatement
    Name Constant String Comma Parenthesized StatementExpression Generic Association CompoundLiteral
    Call Subscript Access Postfix Prefix LabelAddress Sizeof Cast Binary Conditional Assignment
    VaArg Offsetof TypesCompatible
}

/// The words `start..end` of a phrase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extent {
    pub start: usize,
    pub end: usize,
}

#[derive(Debug)]
pub(super) struct Tree {
    /// In preorder.
    entries: Vec<Entry>,
    depth: usize,
}

#[derive(Debug)]
struct Entry {
    kind: Kind,
    extent: Extent,
    /// The index after its last descendant.
    end: usize,
}

pub(super) enum Failure {
    Syntax,
    TooDeep { at: usize },
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    phrase: &'a Phrase,
    tree: &'a Tree,
    index: usize,
}

impl Extent {
    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// The text that these words cover in the file of the first. Macros put them in any order.
    pub(crate) fn span(self, words: &[Word]) -> Span {
        let last = words.len() - 1;
        let first = words[self.start.min(last)].span;
        let spans = words[self.start.min(last)..self.end.min(last + 1)].iter().map(|word| word.span);
        spans.filter(|span| span.file == first.file).fold(first, |all, span| Span {
            start: all.start.min(span.start),
            end: all.end.max(span.end),
            ..all
        })
    }
}

impl Tree {
    pub(super) fn parse<'c>(classes: impl Iterator<Item = &'c str>) -> Result<Self, Failure> {
        let (mut text, mut word_at) = (String::new(), vec![]);
        for (index, class) in classes.enumerate() {
            text.push_str(class);
            text.push(' ');
            word_at.resize(text.len(), index as u32);
        }
        let tree = PARSER.with_borrow_mut(|parser| run(parser, &text));
        let tree = tree.filter(|tree| !tree.root_node().has_error()).ok_or(Failure::Syntax)?;
        let mut own = Self { entries: vec![], depth: 0 };
        own.add(&mut tree.walk(), &word_at, 0)?;
        Ok(own)
    }

    pub(super) fn declaration<'a>(&'a self, phrase: &'a Phrase) -> Node<'a> {
        Node { phrase, tree: self, index: 1 }
    }

    fn add(&mut self, cursor: &mut TreeCursor, word_at: &[u32], depth: usize) -> Result<(), Failure> {
        let node = cursor.node();
        let Some(&Some(kind)) = KINDS.get(usize::from(node.kind_id())) else { return Ok(()) };
        let start = word_at[node.start_byte()] as usize;
        if depth > limits::SYNTAX_DEPTH {
            return Err(Failure::TooDeep { at: start });
        }
        self.depth = self.depth.max(depth);
        let (index, extent) =
            (self.entries.len(), Extent { start, end: word_at[node.end_byte() - 1] as usize + 1 });
        self.entries.push(Entry { kind, extent, end: 0 });
        if cursor.goto_first_child() {
            self.add(cursor, word_at, depth + 1)?;
            while cursor.goto_next_sibling() {
                self.add(cursor, word_at, depth + 1)?;
            }
            cursor.goto_parent();
        }
        self.entries[index].end = self.entries.len();
        Ok(())
    }
}

impl<'a> Node<'a> {
    pub(crate) fn kind(self) -> Kind {
        self.tree.entries[self.index].kind
    }

    /// That of its whole tree.
    pub(crate) fn tree_depth(self) -> usize {
        self.tree.depth
    }

    pub(crate) fn extent(self) -> Extent {
        self.tree.entries[self.index].extent
    }

    pub(crate) fn span(self) -> Span {
        self.extent().span(&self.phrase.words)
    }

    /// The text of its first word.
    pub(crate) fn text(self) -> &'a Name {
        self.word(self.extent().start)
    }

    /// The text of any word of the phrase.
    pub(crate) fn word(self, at: usize) -> &'a Name {
        &self.phrase.words[at].text
    }

    /// The text of the word that follows it.
    pub(crate) fn next_word(self) -> &'a str {
        self.word(self.extent().end)
    }

    pub(crate) fn words(self) -> &'a [Word] {
        &self.phrase.words[self.extent().range()]
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Node<'a>> {
        let entries = &self.tree.entries;
        let inside = move |index: usize| (index < entries[self.index].end).then_some(index);
        std::iter::successors(inside(self.index + 1), move |index| inside(entries[*index].end))
            .map(move |index| Node { index, ..self })
    }

    /// A child that the grammar requires.
    pub(crate) fn child(self, index: usize) -> Node<'a> {
        self.children().nth(index).expect("the grammar requires this child")
    }

    pub(crate) fn last_child(self) -> Node<'a> {
        self.children().last().expect("the grammar requires a child")
    }

    pub(crate) fn find(self, kind: Kind) -> Option<Node<'a>> {
        self.children().find(|child| child.kind() == kind)
    }

    /// The attributes that stand just before a word of the phrase.
    pub(crate) fn attributes_before(self, word: usize) -> impl Iterator<Item = &'a Attribute> {
        let all = &self.phrase.attributes;
        let from = all.partition_point(|(at, _)| *at < word);
        all[from..].iter().take_while(move |(at, _)| *at == word).map(|(_, attribute)| attribute)
    }

    pub(crate) fn attribute_argument(self, index: usize) -> Option<Node<'a>> {
        Node { index: 0, ..self }.children().nth(index + 1)
    }
}

pub(super) static LANGUAGE: LazyLock<Language> = LazyLock::new(|| pathlens_grammar_c::LANGUAGE.into());

static KINDS: LazyLock<Vec<Option<Kind>>> = LazyLock::new(|| {
    let kind = |id: u16| {
        let rule =
            LANGUAGE.node_kind_for_id(id).filter(|_| LANGUAGE.node_kind_is_named(id))?.replace('_', "");
        KIND_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(&rule)).map(|(_, kind)| *kind)
    };
    (0..LANGUAGE.node_kind_count() as u16).map(kind).collect()
});

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(new_parser());
}

pub(super) fn new_parser() -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&LANGUAGE).expect("the grammar was generated for this version of tree-sitter");
    parser
}

/// Gives up soon after an error, since recovering is slow and its result is of no use.
pub(super) fn run(parser: &mut Parser, text: &str) -> Option<tree_sitter::Tree> {
    let mut stop_at_error = |state: &ParseState| {
        if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut stop_at_error);
    parser.reset();
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

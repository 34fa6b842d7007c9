//! What a front end tells an editor about a text that is being typed.

use crate::{Problem, Span};

/// The errors, the outline and the names of one text.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// What is wrong with it.
    pub problems: Vec<Problem>,
    /// Those of the top level, in order.
    pub declarations: Vec<Declaration>,
    /// Each use of a name, and the name in its declaration.
    pub references: Vec<(Span, Span)>,
}

/// An entry of a file's outline.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// What is declared.
    pub kind: DeclarationKind,
    /// As the outline shows it.
    pub name: String,
    /// Such as a function's signature. It may be empty.
    pub detail: String,
    /// The whole declaration.
    pub span: Span,
    /// The name in it.
    pub name_span: Span,
    /// Those inside it, such as a record's fields.
    pub parts: Vec<Declaration>,
}

/// What an entry of an outline stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    /// A function.
    Function,
    /// A record type.
    Record,
    /// A member of a record.
    Field,
    /// A named constant.
    Constant,
    /// A global.
    Variable,
    /// A test block.
    Test,
}

impl Declaration {
    /// One with no parts.
    pub fn new(kind: DeclarationKind, name: &str, detail: &str, span: Span, name_span: Span) -> Self {
        Self { kind, name: name.to_owned(), detail: detail.to_owned(), span, name_span, parts: vec![] }
    }
}

impl Survey {
    /// The use of a name at a byte, or just before it, and its declaration.
    pub fn reference_at(&self, offset: u32) -> Option<(Span, Span)> {
        self.references.iter().copied().find(|(used, _)| (used.start..=used.end).contains(&offset))
    }
}

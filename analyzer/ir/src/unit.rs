//! What a front end makes of one file and its includes.

use std::ops::Range;
use std::sync::Arc;

use crate::{
    Attributes, FileId, Function, Name, Operand, SourceFile, Span, Target, TypeId, Types, index_type,
};

index_type!(
    /// An index into [`Unit::symbols`].
    SymbolId
);

/// One translation unit. Its ids mean nothing in another.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The machine that it was compiled for.
    pub target: Target,
    /// Whether the compiler may assume that an object is read only by its own type, or as bytes.
    pub has_strict_aliasing: bool,
    /// By [`FileId`].
    pub files: Vec<Arc<SourceFile>>,
    /// Every type that it mentions.
    pub types: Types,
    /// By [`SymbolId`].
    pub symbols: Vec<Symbol>,
    /// Its errors and warnings.
    pub problems: Vec<Problem>,
    /// Those of the user's files, in order, less those that an `#if` left out.
    pub notes: Vec<Note>,
    /// The text that an `#if` left out.
    pub inactive: Vec<Span>,
}

/// A comment's line that reads `pathlens: WORD TEXT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// Such as `requires` or `ignore`.
    pub word: Name,
    /// Trimmed, with the lines that continue it.
    pub text: String,
    /// From `pathlens:` to the end of the text.
    pub span: Span,
    /// Whether code stands before its comment on the same line.
    pub follows_code: bool,
    /// Where the first token after its comment starts, or else the end of the file.
    pub next_code: u32,
    /// The function whose definition it stands above.
    pub function: Option<SymbolId>,
}

/// What code may write by making a writable pointer of a pointer to `const`. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DropsConst {
    /// Nothing.
    #[default]
    Never,
    /// Characters, as with the result of `strchr`.
    OfText,
    /// Any data, as with a cast.
    OfAnything,
}

impl DropsConst {
    /// The most that any of these symbols does.
    pub fn among<'s>(symbols: impl IntoIterator<Item = &'s Symbol>) -> Self {
        symbols.into_iter().map(|symbol| symbol.drops_const).max().unwrap_or_default()
    }

    /// Whether it may write this data, whose type is one of `types`.
    pub fn reaches(self, data: &Symbol, types: &Types) -> bool {
        data.is_lent
            && (self == Self::OfAnything || (self == Self::OfText && types.holds_characters(data.ty)))
    }
}

/// A function, a global, a static local or a string literal.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Unique in its unit. A static local is `function::name`. Data with no name in the source, such as
    /// a string literal, has one that starts with `.` and depends on its contents, not on its position.
    pub name: Name,
    /// Its declared type.
    pub ty: TypeId,
    /// Whether other units can name it.
    pub is_public: bool,
    /// The name in its definition, or else in its first declaration.
    pub span: Span,
    /// The file of its first declaration.
    pub declared_in: FileId,
    /// For data: whether code in this unit writes it, or lets an address through which it could be written escape.
    pub is_written: bool,
    /// For writable data: whether its address escapes as a pointer to `const`.
    pub is_lent: bool,
    /// What its definition may write through a pointer to `const`.
    pub drops_const: DropsConst,
    /// For a function: whether it is declared never to return.
    pub never_returns: bool,
    /// For a function: what its calls are taken for, if not itself.
    pub stands_for: Option<StandIn>,
    /// What its declarations say of it.
    pub attributes: Attributes,
    /// A hash of the tokens of its definition, if some of them could not be turned into code or data.
    pub untranslated: Option<u64>,
    /// What this unit says it is.
    pub definition: Definition,
}

/// The function of the C library that a call is taken for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StandIn {
    /// Its name, such as `malloc`.
    pub function: Name,
    /// For each of that function's parameters, the position of the argument that it gets.
    pub arguments: Vec<usize>,
}

/// What a unit has for a symbol.
#[derive(Clone, Debug)]
pub enum Definition {
    /// Only declared here.
    Missing,
    /// A function's body.
    Function(Arc<Function>),
    /// A global's initial value.
    Data(Arc<Data>),
    /// The definition has an error, listed in [`Unit::problems`], or a form that cannot be represented.
    Broken {
        /// Its text.
        span: Span,
        /// What is wrong with it.
        reason: Name,
    },
}

/// The initial value of a global.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// The bytes past these are zero.
    pub bytes: Vec<u8>,
    /// The pointers among them.
    pub addresses: Vec<Address>,
    /// True for a string literal or a `const` object.
    pub is_read_only: bool,
    /// True for a string literal that holds only a file's name, a function's name or the date.
    pub is_position: bool,
    /// The bytes that come from such text or from a line's number, in order.
    pub positions: Vec<Range<u64>>,
}

/// The pointer at byte `at` is `symbol + addend`.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// An offset into the data.
    pub at: u64,
    /// What it points into.
    pub symbol: SymbolId,
    /// In bytes.
    pub addend: i64,
}

/// Something wrong with the source text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Where it is.
    pub span: Span,
    /// What the user is told.
    pub message: String,
    /// False for a warning, after which the analysis still means something.
    pub is_error: bool,
}

impl Unit {
    /// The symbol with this id.
    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }

    /// The file with this id.
    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.index()]
    }

    /// The line that a span starts on, counted from 1.
    pub fn line(&self, span: Span) -> u32 {
        self.file(span.file).line(span.start)
    }

    /// Every symbol, in order.
    pub fn symbol_ids(&self) -> impl Iterator<Item = SymbolId> + Clone + use<> {
        (0..self.symbols.len()).map(SymbolId::new)
    }
}

impl Definition {
    /// The symbols that it mentions, in order, with repeats.
    pub fn mentions(&self) -> Vec<SymbolId> {
        match self {
            Self::Function(function) => (function.blocks.iter())
                .flat_map(|block| {
                    let operands =
                        block.instructions.iter().flat_map(|(instruction, _)| instruction.operands());
                    operands.chain(block.terminator.0.operand())
                })
                .filter_map(|operand| if let Operand::Symbol(id) = operand { Some(id) } else { None })
                .collect(),
            Self::Data(data) => data.addresses.iter().map(|address| address.symbol).collect(),
            Self::Missing | Self::Broken { .. } => vec![],
        }
    }
}

impl Symbol {
    /// A public one that is declared at `span`, with no definition and no attributes.
    pub fn declared(name: Name, ty: TypeId, span: Span) -> Self {
        Self {
            name,
            ty,
            is_public: true,
            span,
            declared_in: span.file,
            is_written: false,
            is_lent: false,
            drops_const: DropsConst::Never,
            never_returns: false,
            stands_for: None,
            attributes: Attributes::default(),
            untranslated: None,
            definition: Definition::Missing,
        }
    }

    /// Its body, if it is a function that has one.
    pub fn function(&self) -> Option<&Function> {
        match &self.definition {
            Definition::Function(function) => Some(function),
            _ => None,
        }
    }
}

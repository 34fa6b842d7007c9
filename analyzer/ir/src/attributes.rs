//! What the declarations of a symbol say of it, beyond its type.

use std::fmt::{self, Display, Formatter};

use crate::Name;

/// Those of all the declarations of one symbol in one unit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// What a call may do besides returning a value.
    pub purity: Purity,
    /// Whether it comes back into the calling unit only by returning.
    pub is_leaf: bool,
    /// Whether it runs before `main`.
    pub is_constructor: bool,
    /// Whether the user says that calls to it are not behavior.
    pub is_ignored: bool,
    /// Set if it takes a format like that of `printf` or `scanf`.
    pub format: Option<Format>,
    /// What it does through its pointer parameters, in their order.
    pub accesses: Vec<DeclaredAccess>,
    /// Those that can change behavior and are not followed, sorted: `weak`, `section(".boot")`.
    pub others: Vec<Name>,
}

/// Ordered by how much is promised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Purity {
    /// Nothing is promised.
    #[default]
    Impure,
    /// It may read memory, and changes nothing.
    Pure,
    /// Its result depends on its arguments' values alone.
    Const,
}

/// A `format` attribute. Positions count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// False for the kind of `printf`.
    pub is_scanf: bool,
    /// The parameter that holds the format.
    pub text: usize,
    /// The first argument that the format describes; `None` if they come in a `va_list`.
    pub first: Option<usize>,
}

/// An `access` attribute. Positions count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeclaredAccess {
    /// The parameter that it is about.
    pub pointer: usize,
    /// The parameter that counts the elements, or the bytes of a `void *`.
    pub size: Option<usize>,
    /// Whether what it points to may be read.
    pub reads: bool,
    /// Whether what it points to may be written.
    pub writes: bool,
}

impl Attributes {
    /// Adds those of another declaration.
    pub fn merge(&mut self, other: &Self) {
        self.purity = self.purity.max(other.purity);
        self.is_leaf |= other.is_leaf;
        self.is_constructor |= other.is_constructor;
        self.format = self.format.or(other.format);
        self.accesses.extend(&other.accesses);
        self.accesses.sort_unstable();
        self.accesses.dedup();
        self.others.extend_from_slice(&other.others);
        self.others.sort_unstable();
        self.others.dedup();
    }

    /// Constructors run from the lowest to the highest.
    pub(crate) fn constructor_priority(&self) -> u16 {
        let priority = |other: &Name| other.strip_prefix("constructor(")?.strip_suffix(')')?.parse().ok();
        self.others.iter().find_map(priority).unwrap_or(u16::MAX)
    }
}

/// Each has a space before it.
impl Display for Attributes {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let flags = [
            (self.purity == Purity::Pure, "pure"),
            (self.purity == Purity::Const, "const"),
            (self.is_leaf, "leaf"),
            (self.is_constructor, "constructor"),
        ];
        flags.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, name)| write!(f, " [{name}]"))?;
        let further = |position: Option<usize>| position.map(|at| format!(", {at}")).unwrap_or_default();
        if let Some(Format { is_scanf, text, first }) = self.format {
            write!(f, " [{}({text}{})]", if is_scanf { "scanf" } else { "printf" }, further(first))?;
        }
        for DeclaredAccess { pointer, size, reads, writes } in &self.accesses {
            let mode = ["none", "reads", "writes", "updates"][usize::from(*reads) + 2 * usize::from(*writes)];
            write!(f, " [{mode}({pointer}{})]", further(*size))?;
        }
        self.others.iter().try_for_each(|other| write!(f, " [{other}]"))
    }
}

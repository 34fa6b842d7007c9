//! How each of a test's objects is declared, and what it is called.

use pathlens_ir::TypeRef;

#[derive(Clone)]
pub(crate) struct Storage {
    /// An expression, unless the test declares it.
    pub(crate) name: String,
    /// `None` for bytes.
    pub(crate) element: Option<TypeRef>,
    pub(crate) form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// A plain variable.
    Single,
    Array,
    /// A pointer to memory from `malloc`.
    Heap,
    Function,
    /// A `FILE` that is printed to, for which the test passes `stdout`.
    Stream,
    /// A string that is written where it is used.
    Literal,
    /// A block that the test has no pointer to yet.
    Unreached,
}

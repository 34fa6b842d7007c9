//! One input to a function, and the outcome that it gives.

use pathlens_ir::{Name, TypeRef};
use serde::{Deserialize, Serialize};

use crate::{Datum, Seed};

/// Its [`TypeRef`]s belong to the program that was explored. `replay` gives the same test in a later one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Test {
    /// Which of the request's seeds this is.
    pub from_seed: Option<usize>,
    /// Whether the user or the project's tests gave this very input.
    pub is_example: bool,
    /// The input, in a form that any version can run.
    pub seed: Seed,
    /// Every parameter, then what else was read. Input memory that is not listed does not matter.
    pub inputs: Vec<Binding>,
    /// The memory that pointer inputs lead to, and the blocks that the function allocates and hands back.
    pub objects: Vec<Object>,
    /// What the function does with it.
    pub outcome: Outcome,
    /// Why a compiled run might go another way, as when the path depends on an address.
    pub caveat: Option<Name>,
    /// Whether only its seed is left, since a report has put the rest in words.
    pub is_worded: bool,
    /// Whether the concrete engine has run it, and found nothing against it.
    pub is_checked: bool,
    /// For a scene: the same run from the state that its last call finds, if that can be told.
    pub flat: Option<Box<Test>>,
    /// For a scene whose earlier calls call the outside: how many times, and the same run with those in its outcome.
    #[serde(skip)]
    pub whole: Option<(usize, Box<Test>)>,
    /// Whether a path leaves blocks allocated that it does not hand back. Never set for a fault.
    pub strands_memory: bool,
    /// The results and writes, by name, whose values are glibc's where C allows others.
    pub open: Vec<(String, Known)>,
    /// For each slip that shows only in its writes, the names of some that it changes.
    #[serde(skip)]
    pub telling: Vec<Vec<String>>,
    /// For a scene: what to check besides its writes that a caller can see.
    #[serde(skip)]
    pub inner: Vec<crate::scene::Inner>,
}

/// Where an input comes from, from the least real.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputOrigin {
    /// A search made it up.
    #[default]
    Invented,
    /// The program's own functions built it.
    Built,
    /// The user, or the project's tests.
    Example,
}

impl Test {
    /// Whether it has the same input and outcome, part for part. No scene has.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.is_example, &self.outcome, &self.inputs, &self.objects)
            == (other.is_example, &other.outcome, &other.inputs, &other.objects)
            && [self, other].iter().all(|it| it.seed.scene().is_none())
    }

    pub fn origin(&self) -> InputOrigin {
        match self.seed.scene() {
            _ if self.is_example => InputOrigin::Example,
            Some(_) => InputOrigin::Built,
            None => InputOrigin::Invented,
        }
    }

    /// Whether it gives a value to a global, or to a member behind a pointer.
    pub fn has_state(&self) -> bool {
        self.inputs.iter().any(|it| match it.root {
            Root::Global(_) => true,
            Root::Object(_) => it.steps.iter().any(|step| matches!(step, Step::Field(_))),
            _ => false,
        })
    }

    /// Whether one of its writes puts zero where the input says nothing, so that no check can tell if it happens.
    pub fn is_hollow(&self, write: &Binding) -> bool {
        let overlaps = |it: &Binding| {
            let is_typed = matches!(it.steps.first(), None | Some(Step::Index(_) | Step::Field(_)));
            it.root == write.root && (it.steps == write.steps || !is_typed)
        };
        matches!(write.value, Datum::Signed(0) | Datum::Unsigned(0)) && !self.inputs.iter().any(overlaps)
    }

    /// Whether its path looks at the address of one of its objects.
    pub fn needs_alignment(&self, object: &Object) -> bool {
        self.seed.0.iter().any(|it| it.name.strip_prefix("(uintptr_t)") == Some(&object.name))
    }

    /// Whether a search made up such values.
    pub fn has_invented_state(&self) -> bool {
        self.origin() == InputOrigin::Invented && self.has_state()
    }
}

/// What holds of a value under any C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Known {
    /// It is below zero.
    Negative,
    /// It is above zero.
    Positive,
    /// It is not zero.
    Nonzero,
    /// It may be anything.
    Nothing,
}

/// All that the caller and the outside can see of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// One binding, or one for each scalar in a record. None for `void` or an exit.
    pub returned: Vec<Binding>,
    /// The status, if the function ends the process.
    pub exit: Option<Datum>,
    /// The final value of each scalar written through pointers or to globals.
    pub writes: Vec<Binding>,
    /// In order.
    pub calls: Vec<OutsideCall>,
    /// In order.
    pub volatile_writes: Vec<VolatileWrite>,
    /// Whether it ends by going round a loop that has no way out.
    pub goes_round: bool,
}

/// A write that a device or an interrupt may see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VolatileWrite {
    /// The C expression that names the place.
    pub name: Name,
    /// What is written.
    pub value: Datum,
    /// How many outside calls come before it.
    pub after_calls: usize,
}

/// A call to a function with neither a body nor a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutsideCall {
    /// The function's name, or that of the pointer input that was called.
    pub callee: Name,
    /// The function type that it is called as.
    pub signature: TypeRef,
    /// In order.
    pub arguments: Vec<Datum>,
}

/// A scalar and its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// The C expression that names it: `n`, `p->next`, `buf[2]`.
    pub name: String,
    /// The variable or object that it lies in.
    pub root: Root,
    /// The way from the root to the scalar: `.a[2].b`, or nothing. Under an object, it starts with an index.
    pub steps: Vec<Step>,
    /// Its declared type.
    pub ty: TypeRef,
    /// What it holds.
    pub value: Datum,
}

/// What a [`Binding`] is part of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    /// The parameter at this position.
    Parameter(usize),
    /// A global or a static local, by key.
    Global(Name),
    /// An index into [`Test::objects`].
    Object(usize),
    /// What this call of [`Outcome::calls`] returns.
    CallResult(usize),
    /// What a call of [`Outcome::calls`] writes to the elements behind one of its arguments.
    CallOutput {
        /// An index into [`Outcome::calls`].
        call: usize,
        /// The position of the pointer among its arguments.
        argument: usize,
        /// What the caller keeps there, which a `void *` does not say.
        element: TypeRef,
    },
    /// Any other answer from the world outside: a `volatile` read, or whether an allocation fails.
    Environment,
    /// The function's own result.
    Returned,
}

/// One step from a [`Root`] toward a scalar in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    /// To a member of a record.
    Field(#[serde(with = "crate::tree::once::handle")] Name),
    /// To an element of an array.
    Index(i64),
    /// Only as the first step: the bytes from `offset` on, taken as an array of `element`. An index follows.
    View {
        /// From the start of the object.
        offset: i64,
        /// The type that the code has cast them to.
        element: TypeRef,
    },
    /// Only as the sole step: the byte at this offset, which no member covers. The binding's type says nothing.
    Byte(i64),
}

/// An array of `count` elements, whose first has the index `first` (0, unless the code looks behind its pointer).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    /// The pointer that leads to element 0.
    pub name: Name,
    /// What its length comes from.
    pub kind: ObjectKind,
    /// `void` or an incomplete type stands for bytes.
    pub element: TypeRef,
    /// 0 or less.
    pub first: i64,
    /// In elements.
    pub count: u64,
    /// Bytes that a flexible array member needs after the last element.
    pub extra_bytes: u64,
    /// Whether the function frees it.
    pub is_freed: bool,
    /// Whether the code casts a pointer into it to a type that needs more alignment than its own.
    pub is_cast: bool,
    /// For a block that a scene's variables lead to, if C can name it with no cast.
    pub way: Option<Approach>,
}

/// How a variable leads to a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approach {
    /// A pointer to its first element.
    pub expression: Name,
    /// The types of the objects on the way.
    pub holders: Vec<TypeRef>,
}

/// What sort of [`Object`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ObjectKind {
    /// An input with no known length.
    Plain,
    /// An input with a terminator, which `count` includes.
    String,
    /// An input that a length goes with.
    Buffer,
    /// A function that the caller supplies; `element` is its type.
    Callback,
    /// No input: the function allocated it.
    Allocated,
}

/// Caveats that a rehearsal on the concrete engine finds too.
pub const ON_ADDRESSES: &str = "the path depends on where objects lie in memory";
/// Of all that addresses could say, it asks only for their lowest bits, and has those at zero.
pub const ON_ALIGNMENT: &str = "the path depends on how objects are aligned";
/// In bytes. A test gives it to each of its objects whose address its path looks at.
pub const ALIGNMENT: u64 = 16;
pub(crate) const FROM_NULL: &str = "the path adds an offset to a null pointer";
pub(crate) const BEYOND_ARRAY: &str = "the path takes an address beyond the end of an array";

//! The inputs that there are so far. Each is known by its [`Input`], which means the same in every version, and shown
//! under the C expression for it.

mod answers;
mod layout;
mod leaves;
mod seeding;

use std::collections::BTreeSet;

use pathlens_flow::Certainty;
use pathlens_ir::{Name, Scalar, SymbolRef, TypeRef};
use pathlens_solver::{Model, Var};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::answers::*;
pub use self::layout::*;
pub use self::leaves::*;
pub(crate) use self::seeding::*;
use crate::hazard::Hazard;
use crate::state::Extent;
use crate::value::{Bits, ObjectId, Value};
use crate::{Datum, Input, Label, Relations, Root, Seed, Step};

/// A longer buffer is as good as endless, and its size in bytes cannot wrap.
pub(crate) const LONGEST_BUFFER: u64 = 1 << 40;

#[derive(Default)]
pub struct Inputs {
    pub(crate) objects: Vec<Shared>,
    /// Several have one input where paths take the same bytes for different types.
    pub(crate) object_ids: FxHashMap<Input, Vec<ObjectId>>,
    pub(crate) object_names: FxHashSet<Name>,
    pub(crate) symbols: FxHashMap<SymbolRef, ObjectId>,
    /// What other files make of the tags of incomplete structs.
    pub(crate) definitions: FxHashMap<Name, Option<TypeRef>>,
    pub scalars: Vec<InputScalar>,
    pub(crate) scalar_ids: FxHashMap<(ObjectId, Vec<Step>), u32>,
    pub(crate) variables: Vec<Variable>,
    /// By variable.
    pub(crate) identities: Vec<Input>,
    /// With the names that they were asked for by.
    pub(crate) variable_ids: FxHashMap<Input, Vec<(Var, String)>>,
    pub(crate) seeding: Seeding,
    /// Relations that are applied as soon as both pointers are used.
    pub allowed: Relations,
    /// Relations that the code has shown.
    pub found: Relations,
    pub restarts: u32,
    /// The shared objects that any path has accessed.
    pub used: BTreeSet<ObjectId>,
    pub parameters: Vec<ObjectId>,
    /// Variables that only another version has used so far.
    pub borrowed: FxHashSet<Var>,
}

/// An object that is the same in every state.
#[derive(Clone)]
pub struct Shared {
    pub input: Input,
    /// Of a pointee, the pointer that leads to it.
    pub name: Name,
    pub kind: Kind,
    pub element: TypeRef,
    pub extent: Extent,
    /// Whether the pointer that leads to it is null.
    pub null: Bits,
    /// The object that holds that pointer.
    pub parent: Option<ObjectId>,
    /// What its scalars count as.
    pub provenance: Provenance,
    /// The parameter that gives its length.
    pub length_name: Option<Name>,
    pub certainty: Certainty,

    /// Whether an object can have that length.
    pub is_length_possible: Bits,
    /// Whether it is only ever used as `*p`.
    pub is_single: bool,
    /// Whether a `size` note gives its extent.
    pub has_noted_size: bool,
    /// Whether it is an array of its `element`, and not just one.
    pub is_indexed: bool,
    /// Whether its bytes are what is seen, and not its members.
    pub is_raw: bool,
    /// The object whose later contents it stands for.
    pub origin: Option<ObjectId>,
    /// What has to happen for it to be as it is here.
    pub hazards: Vec<Hazard>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Function(SymbolRef),
    /// Data that starts at its initial value.
    Constant {
        symbol: SymbolRef,
        is_writable: bool,
    },
    /// A parameter, a global, or an answer from outside.
    Variable(Root),
    Pointee,
}

/// One scalar of an input.
#[derive(Clone)]
pub struct InputScalar {
    pub input: Input,
    pub name: Name,
    pub object: ObjectId,
    pub leaf: Leaf,
    pub value: Value,
    /// Its value, or for a pointer whether it is null.
    pub variable: Option<Var>,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub ty: Scalar,
    pub declared: Option<TypeRef>,
    pub provenance: Provenance,
}

/// Where a variable's value comes from, which decides how much a fault that needs it matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// A scalar parameter, or an element of an array of them.
    Plain,
    /// A parameter that is a buffer's length.
    Length,
    /// A byte of a string or buffer parameter.
    Byte,
    /// A member of a struct, or a global.
    State,
    /// An answer of a function outside.
    Outside,
    /// What the program reads from a file, a socket, its arguments or its environment.
    Received,
    /// Whether an allocation fails.
    Allocation,
    /// Whether a pointer is null, or how it relates to another.
    Shape,
    Address(ObjectId),
}

impl Shared {
    pub fn new(label: &Label, kind: Kind, element: TypeRef, provenance: Provenance) -> Self {
        Self {
            has_noted_size: false,
            input: label.input.clone(),
            name: label.name.as_str().into(),
            kind,
            element,
            extent: Extent::Unknown,
            null: Bits::FALSE,
            parent: None,
            provenance,
            length_name: None,
            certainty: Certainty::Guessed,
            is_length_possible: Bits::TRUE,
            is_single: false,
            is_indexed: false,
            is_raw: false,
            origin: None,
            hazards: vec![],
        }
    }

    pub fn shape(&self) -> Option<Shape> {
        (!self.is_raw).then_some(Shape { element: self.element, is_indexed: self.is_indexed })
    }

    /// An expression for the whole of it.
    pub fn whole_name(&self) -> String {
        format!("{}{}", if self.kind == Kind::Pointee { "*" } else { "" }, self.name)
    }

    /// An expression for its address.
    pub fn pointer_name(&self) -> String {
        match self.kind {
            Kind::Pointee if self.name.starts_with('*') => format!("({})", self.name),
            Kind::Pointee | Kind::Function(_) => self.name.to_string(),
            _ => format!("&{}", self.name),
        }
    }
}

impl Variable {
    /// One with no declared type.
    pub fn new(ty: Scalar, provenance: Provenance) -> Self {
        Self { ty, declared: None, provenance }
    }

    pub fn datum(self, value: u128) -> Datum {
        Datum::number(self.ty, value)
    }
}

impl Inputs {
    /// The objects and scalars that there are so far.
    pub(crate) fn count(&self) -> usize {
        self.objects.len() + self.scalars.len()
    }

    pub fn new(seeds: &[Seed], allowed: Relations, is_big_endian: bool) -> Self {
        let seeding = Seeding::new(seeds, is_big_endian);
        Self { seeding, found: allowed.clone(), allowed, ..Self::default() }
    }

    /// `None` for a local or an allocation.
    #[inline]
    pub fn object(&self, id: ObjectId) -> Option<&Shared> {
        match id {
            ObjectId::Shared(index) => self.objects.get(index as usize),
            ObjectId::Made(_) => None,
        }
    }

    pub fn kind(&self, id: ObjectId) -> Option<&Kind> {
        self.object(id).map(|shared| &shared.kind)
    }

    pub(crate) fn function(&self, id: ObjectId) -> Option<SymbolRef> {
        if let Kind::Function(at) = self.kind(id)? { Some(*at) } else { None }
    }

    pub fn pointee(&self, id: ObjectId) -> Option<&Shared> {
        self.object(id).filter(|shared| shared.kind == Kind::Pointee)
    }

    pub(crate) fn is_input(&self, id: ObjectId) -> bool {
        matches!(self.kind(id), Some(Kind::Pointee | Kind::Variable(_)))
    }

    pub fn scalar(&self, id: u32) -> &InputScalar {
        &self.scalars[id as usize]
    }

    pub fn variable(&self, var: Var) -> Variable {
        self.variables[var.index()]
    }

    pub fn provenance(&self, var: Var) -> Provenance {
        self.variable(var).provenance
    }

    pub fn seed_count(&self) -> u32 {
        self.seeding.models.len() as u32
    }

    pub fn seed_model_mut(&mut self, seed: u32) -> &mut Model {
        &mut self.seeding.models[seed as usize]
    }

    pub fn objects_of(&self, input: &Input) -> &[ObjectId] {
        self.object_ids.get(input).map_or(&[], |ids| ids)
    }

    pub fn identity(&self, var: Var) -> &Input {
        &self.identities[var.index()]
    }

    pub fn variables_of(&self, input: &Input) -> impl Iterator<Item = Var> {
        self.variable_ids.get(input).into_iter().flatten().map(|(var, _)| *var)
    }

    pub fn seed_model(&self, seed: u32) -> &Model {
        &self.seeding.models[seed as usize]
    }
}

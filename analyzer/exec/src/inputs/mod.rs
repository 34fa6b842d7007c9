//! Inputs with no harness. Each comes into being when first used. It is known by its [`Input`], which means the
//! same in every version, and shown under the C expression for it.

mod hidden;
mod initial;
mod layout;
mod leaves;

mod objects;
mod parameters;
mod relate;
mod seeding;

use std::collections::BTreeSet;

pub(crate) use pathlens_flow::Certainty;
use pathlens_ir::{BitField, Name, Scalar, SymbolRef, TypeRef};
use pathlens_solver::{Model, Var};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::initial::number_at;
pub use self::layout::{Hop, Layouts, Part, Placed, Shape, layout_key, placed_members, record_label};
pub(crate) use self::leaves::has_open_end;
pub use self::leaves::{Leaf, leaves, spell_steps};
pub(crate) use self::parameters::LONGEST_BUFFER;
use self::seeding::Seeding;
use crate::machine::Machine;
use crate::memory::Extent;
use crate::outside::Hazard;
use crate::value::{Bits, ObjectId, Value, to_signed};
use crate::{Datum, Input, Relations, Root, Route, Seed, Step};

#[derive(Default)]
pub struct Inputs {
    objects: Vec<Shared>,
    /// Several have one input where paths take the same bytes for different types.
    object_ids: FxHashMap<Input, Vec<ObjectId>>,
    object_names: FxHashSet<Name>,
    symbols: FxHashMap<SymbolRef, ObjectId>,
    /// What other files make of the tags of incomplete structs.
    definitions: FxHashMap<Name, Option<TypeRef>>,
    pub scalars: Vec<InputScalar>,
    scalar_ids: FxHashMap<(ObjectId, Vec<Step>), u32>,
    variables: Vec<Variable>,
    /// By variable.
    identities: Vec<Input>,
    /// With the names that they were asked for by.
    variable_ids: FxHashMap<Input, Vec<(Var, String)>>,
    seeding: Seeding,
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

/// An input, and what it is called.
#[derive(Clone)]
pub struct Label {
    pub input: Input,
    pub name: String,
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

impl Label {
    pub fn outside(name: &str) -> Self {
        Self { input: Input::outside(name), name: name.into() }
    }

    pub fn then(&self, step: impl FnOnce(Input) -> Route, suffix: &str) -> Self {
        Self { input: self.input.then(step), name: format!("{}{suffix}", self.name) }
    }
}

impl Shared {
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
        match self.ty {
            Scalar::Int { bits, signed: true } => Datum::Signed(to_signed(bits, value)),
            Scalar::Float { bits: 32 } => Datum::Float(value as u32),
            Scalar::Float { .. } => Datum::Double(value as u64),
            _ => Datum::Unsigned(value),
        }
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

impl Machine<'_> {
    /// The variable for an input, which on its first use gets its value in every seed. Where paths have other
    /// names for one input, each has its own, so that conditions read well. A comparison needs them to be one.
    pub fn variable(&mut self, label: &Label, variable: Variable, preferred: u128) -> Var {
        let (width, is_strict) = (self.width(variable.ty), self.scrutiny.is_some());
        let known = self.inputs.variable_ids.entry(label.input.clone()).or_default();
        let suits = |(var, name): &&(Var, String)| {
            self.terms.bits(self.terms.term_of(*var)) == width && (is_strict || *name == label.name)
        };
        if let Some(&(var, _)) = known.iter().find(suits) {
            if self.inputs.borrowed.remove(&var) {
                self.inputs.variables[var.index()] = variable;
            }
            return var;
        }
        let mut name = label.name.clone();
        while self.terms.find_variable(&name, width).is_some() {
            name.push('\'');
        }
        let var = self.terms.variable(&name, width, variable.ty.is_signed(), preferred);
        known.push((var, label.name.clone()));
        self.inputs.variables.push(variable);
        self.inputs.identities.push(label.input.clone());
        self.inputs.seeding.give(&self.terms, var, &label.input, variable);
        var
    }

    /// An integer variable that belongs to no object.
    pub fn plain_variable(&mut self, label: &Label, bits: u32, signed: bool, provenance: Provenance) -> Bits {
        let var = self.variable(label, Variable::new(Scalar::Int { bits, signed }, provenance), 0);
        Bits::Term(self.terms.term_of(var))
    }

    /// The input that some bits of an object are. It is a member only if they are just that.
    pub(crate) fn input_at(&self, shared: &Shared, start: i64, size: u64, bits: Option<BitField>) -> Input {
        let (shift, width) = bits.map_or((0, size as u32 * 8), |field| (field.shift, field.width));
        let raw = |of: Input, from: i64| {
            Route::Bits(of, (start - from).wrapping_mul(8) + i64::from(shift), width).into()
        };
        let end = start + size as i64;
        for part in shared.shape().into_iter().flat_map(|shape| self.layouts.parts_at(shape, start)) {
            match (part.ty, part.scalar) {
                (_, Some(_)) if (part.start, part.end, part.bits) == (start, end, bits) => {
                    return part.within(&shared.input);
                }
                (Some(_), None) if end <= part.end && part.end != i64::MAX => {
                    return raw(part.within(&shared.input), part.start);
                }
                _ => {}
            }
        }
        raw(shared.input.clone(), 0)
    }
}

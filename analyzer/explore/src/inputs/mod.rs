//! Inputs with no harness. Each comes into being when first used, under a name that is the C expression
//! for it, so that a seed means the same in every version.

mod hidden;
mod initial;
mod leaves;
mod lengths;
mod objects;
mod parameters;
mod relate;

use std::collections::BTreeSet;

use pathlens_ir::{Name, Scalar, SymbolRef, TypeRef};
use pathlens_solver::{Model, Var};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::leaves::{Leaf, has_open_end, leaves, spell_steps};
use crate::machine::Machine;
use crate::memory::Extent;
use crate::value::{Bits, ObjectId, Value, mask, to_signed};
use crate::{Datum, Relations, Root, Seed, Step};

pub(crate) struct Inputs {
    objects: Vec<Shared>,
    object_names: FxHashMap<Name, ObjectId>,
    symbols: FxHashMap<SymbolRef, ObjectId>,
    /// What other files make of the tags of incomplete structs.
    definitions: FxHashMap<Name, Option<TypeRef>>,
    scalars: Vec<Input>,
    scalar_ids: FxHashMap<(ObjectId, Vec<Step>), u32>,
    variables: Vec<Variable>,
    seed_models: Vec<Model>,
    seed_values: FxHashMap<Name, Vec<(u32, Datum)>>,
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
pub(crate) struct Shared {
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
    /// Whether it is only ever used as `*p`.
    pub is_single: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Kind {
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
pub(crate) struct Input {
    pub name: Name,
    pub object: ObjectId,
    pub leaf: Leaf,
    pub value: Value,
    /// Its value, or for a pointer whether it is null.
    pub variable: Option<Var>,
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub ty: Scalar,
    pub declared: Option<TypeRef>,
    pub provenance: Provenance,
}

/// Where a variable's value comes from, which decides how much a fault that needs it matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// A scalar parameter, or an element of an array of them.
    Plain,
    /// A parameter that is a buffer's length.
    Length,
    /// A byte of a string or buffer parameter.
    Byte,
    /// A member of a struct, or a global.
    State,
    Outside,
    /// Whether an allocation fails.
    Allocation,
    /// Whether a pointer is null, or how it relates to another.
    Shape,
    Address(ObjectId),
}

impl Shared {
    /// An expression for its address.
    pub(crate) fn pointer_name(&self) -> String {
        match self.kind {
            Kind::Pointee if self.name.starts_with('*') => format!("({})", self.name),
            Kind::Pointee | Kind::Function(_) => self.name.to_string(),
            _ => format!("&{}", self.name),
        }
    }
}

impl Variable {
    pub(crate) fn datum(self, value: u128) -> Datum {
        match self.ty {
            Scalar::Int { bits, signed: true } => Datum::Signed(to_signed(bits, value)),
            Scalar::Float { bits: 32 } => Datum::Float(value as u32),
            Scalar::Float { .. } => Datum::Double(value as u64),
            _ => Datum::Unsigned(value),
        }
    }

    /// A seed's value, converted if the variable's type has changed since.
    fn bits_of(self, datum: &Datum) -> Option<u128> {
        let (integer, real) = match *datum {
            Datum::Signed(value) => (value as u128, value as f64),
            Datum::Unsigned(value) => (value, value as f64),
            Datum::Float(bits) if self.ty == (Scalar::Float { bits: 32 }) => return Some(bits.into()),
            Datum::Float(bits) => (f32::from_bits(bits) as i128 as u128, f32::from_bits(bits).into()),
            Datum::Double(bits) => (f64::from_bits(bits) as i128 as u128, f64::from_bits(bits)),
            _ => return None,
        };
        match self.ty {
            Scalar::Int { bits, .. } => Some(integer & mask(bits)),
            Scalar::Float { bits: 32 } => Some((real as f32).to_bits().into()),
            Scalar::Float { .. } => Some(real.to_bits().into()),
            Scalar::Pointer => None,
        }
    }
}

impl Inputs {
    pub(crate) fn new(seeds: &[Seed], allowed: Relations) -> Self {
        let mut seed_values: FxHashMap<Name, Vec<_>> = FxHashMap::default();
        for (index, seed) in seeds.iter().enumerate() {
            for (name, datum) in &seed.0 {
                seed_values.entry(name.clone()).or_default().push((index as u32, datum.clone()));
            }
        }
        Self {
            objects: vec![],
            object_names: FxHashMap::default(),
            symbols: FxHashMap::default(),
            definitions: FxHashMap::default(),
            scalars: vec![],
            scalar_ids: FxHashMap::default(),
            variables: vec![],
            seed_models: vec![Model::default(); seeds.len()],
            seed_values,
            found: allowed.clone(),
            allowed,
            restarts: 0,
            used: BTreeSet::new(),
            parameters: vec![],
            borrowed: FxHashSet::default(),
        }
    }

    /// `None` for a local or an allocation.
    #[inline]
    pub(crate) fn object(&self, id: ObjectId) -> Option<&Shared> {
        match id {
            ObjectId::Shared(index) => self.objects.get(index as usize),
            ObjectId::Made(_) => None,
        }
    }

    pub(crate) fn pointee(&self, id: ObjectId) -> Option<&Shared> {
        self.object(id).filter(|shared| shared.kind == Kind::Pointee)
    }

    pub(crate) fn is_input(&self, id: ObjectId) -> bool {
        self.object(id).is_some_and(|shared| matches!(shared.kind, Kind::Pointee | Kind::Variable(_)))
    }

    pub(crate) fn scalar(&self, id: u32) -> &Input {
        &self.scalars[id as usize]
    }

    pub(crate) fn variable(&self, var: Var) -> Variable {
        self.variables[var.index()]
    }

    pub(crate) fn provenance(&self, var: Var) -> Provenance {
        self.variable(var).provenance
    }

    pub(crate) fn seed_count(&self) -> u32 {
        self.seed_models.len() as u32
    }

    /// Gives a scalar its value in each seed that holds the bytes of its whole object.
    fn take_from_images(&mut self, object: &str, leaf: &Leaf, var: Var) {
        for (seed, datum) in self.seed_values.get(object).into_iter().flatten() {
            if let (Datum::Text(bytes), Ok(start)) = (datum, usize::try_from(leaf.offset)) {
                let own = bytes.iter().skip(start).take(leaf.size as usize);
                let value = own.rev().fold(0, |high, byte| high << 8 | u128::from(*byte));
                self.seed_models[*seed as usize].set(var, value >> leaf.bits.map_or(0, |field| field.shift));
            }
        }
    }

    pub(crate) fn seed_model_mut(&mut self, seed: u32) -> &mut Model {
        &mut self.seed_models[seed as usize]
    }

    /// The object with this [`Shared::pointer_name`].
    pub(crate) fn behind(&self, pointer: &str) -> Option<ObjectId> {
        let bare = pointer
            .strip_prefix("(*")
            .and_then(|rest| rest.strip_suffix(')'))
            .map(|rest| format!("**{rest}"));
        let key =
            pointer.strip_prefix('&').map(str::to_owned).or(bare).unwrap_or_else(|| format!("*{pointer}"));
        self.object_names.get(&*key).copied()
    }

    pub(crate) fn seed_model(&self, seed: u32) -> &Model {
        &self.seed_models[seed as usize]
    }
}

impl Machine<'_> {
    /// The variable of this name, which on its first use gets its value in every seed.
    pub(crate) fn variable(&mut self, name: &str, variable: Variable, preferred: u128) -> Var {
        let var = self.terms.variable(name, self.width(variable.ty), variable.ty.is_signed(), preferred);
        if var.index() == self.inputs.variables.len() {
            self.inputs.variables.push(variable);
            for (seed, datum) in self.inputs.seed_values.get(name).into_iter().flatten() {
                if let Some(value) = variable.bits_of(datum) {
                    self.inputs.seed_models[*seed as usize].set(var, value);
                }
            }
        } else if self.inputs.borrowed.remove(&var) {
            self.inputs.variables[var.index()] = variable;
        }
        var
    }

    /// An integer variable that belongs to no object.
    pub(crate) fn plain_variable(
        &mut self,
        name: &str,
        bits: u32,
        signed: bool,
        provenance: Provenance,
    ) -> Bits {
        let var =
            self.variable(name, Variable { ty: Scalar::Int { bits, signed }, declared: None, provenance }, 0);
        Bits::Term(self.terms.term_of(var))
    }
}

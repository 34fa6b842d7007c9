//! Keeps types small enough for the later stages, which follow them by recursion.

use pathlens_ir::{Field, Type, TypeId, Types};
use rustc_hash::FxHashMap;

use super::{Checked, Checker};
use crate::limits;
use crate::syntax::Extent;

/// The types that have been measured.
#[derive(Default)]
pub(super) struct Shapes {
    derived: FxHashMap<TypeId, Shape>,
    /// How deep each record holds others by value.
    records: FxHashMap<TypeId, usize>,
}

/// A type as a tree, whose leaves are basic types and records.
#[derive(Clone, Copy)]
struct Shape {
    depth: usize,
    parts: usize,
}

impl Checker<'_> {
    pub(super) fn check_shape(&mut self, ty: TypeId, at: Extent) -> Checked {
        let Shape { depth, parts } = self.shapes.of(ty, &self.types);
        if parts > limits::TYPE_PARTS {
            let limit = limits::TYPE_PARTS;
            return Err(self.error(at, format!("this type has more than the limit of {limit} parts")));
        }
        self.check_depth(depth, at)
    }

    /// Measures a record that is about to be defined.
    pub(super) fn check_record_shape(&mut self, record: TypeId, fields: &[Field], at: Extent) -> Checked {
        let depth =
            1 + fields.iter().map(|field| self.shapes.held_depth(field.ty, &self.types)).max().unwrap_or(0);
        self.shapes.records.insert(record, depth);
        self.check_depth(depth, at)
    }

    fn check_depth(&self, depth: usize, at: Extent) -> Checked {
        if depth <= limits::TYPE_DEPTH {
            return Ok(());
        }
        Err(self.error(at, format!("this type is nested more than {} levels deep", limits::TYPE_DEPTH)))
    }
}

impl Shapes {
    fn of(&mut self, ty: TypeId, types: &Types) -> Shape {
        let (first, others) = match &types[ty] {
            Type::Alias { of, .. } | Type::Qualified { of, .. } | Type::Pointer(of) => (*of, &[][..]),
            Type::Array { element, .. } => (*element, &[][..]),
            Type::Function(signature) => (signature.returns, &signature.parameters[..]),
            _ => return Shape { depth: 1, parts: 1 },
        };
        if let Some(known) = self.derived.get(&ty) {
            return *known;
        }
        let shape = others.iter().chain([&first]).fold(Shape { depth: 1, parts: 1 }, |whole, part| {
            let Shape { depth, parts } = self.of(*part, types);
            Shape { depth: whole.depth.max(depth + 1), parts: whole.parts.saturating_add(parts) }
        });
        self.derived.insert(ty, shape);
        shape
    }

    fn held_depth(&self, ty: TypeId, types: &Types) -> usize {
        match types.bare(ty) {
            Type::Array { element, .. } => 1 + self.held_depth(*element, types),
            _ => self.records.get(&types.bare_id(ty)).copied().unwrap_or(0),
        }
    }
}

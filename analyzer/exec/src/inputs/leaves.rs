//! The scalars that a type is made of, and their names.

use std::fmt::Write;
use std::ops::Range;

use pathlens_ir::{BitField, Program, Scalar, Type, TypeId, TypeRef, Types};

use crate::Step;

/// A scalar inside an object.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub offset: i64,
    pub size: u64,
    pub ty: TypeRef,
    pub scalar: Scalar,
    pub bits: Option<BitField>,
    pub steps: Vec<Step>,
}

impl Leaf {
    pub fn end(&self) -> i64 {
        self.offset + self.size as i64
    }
}

/// The scalars that overlap `range`, at most `limit`, with every member of a union. If `indexed`, the
/// object is an array of `element` that goes on both ways from `base`.
pub fn leaves(
    program: &Program,
    element: TypeRef,
    (base, indexed): (i64, bool),
    range: Range<i64>,
    limit: usize,
) -> Vec<Leaf> {
    let types = program.types(element);
    let mut walk = Walk { types, unit: element, range, limit, steps: vec![], found: vec![] };
    if !indexed {
        walk.visit(element.id, base, None, true);
    } else if has_open_end(types, element.id) {
        walk.steps.push(Step::Index(0));
        walk.visit(element.id, base, None, true);
    } else {
        walk.visit_elements(element.id, base, i64::MIN..i64::MAX);
    }
    walk.found
}

/// How much of a type's size its value takes. An x87 value leaves the rest as padding.
pub(super) fn unpadded(scalar: Option<Scalar>, size: u64) -> u64 {
    if let Some(Scalar::Float { bits }) = scalar { (bits / 8).into() } else { size }
}

/// `.a[2].b`
pub fn spell_steps(steps: &[Step]) -> String {
    let mut text = String::new();
    for step in steps {
        let _ = match step {
            Step::Field(name) => write!(text, ".{name}"),
            Step::Index(index) | Step::Byte(index) => write!(text, "[{index}]"),
            Step::View { .. } => Ok(()),
        };
    }
    text
}

/// Whether a record ends in an array that is meant to run past it.
pub(crate) fn has_open_end(types: &Types, id: TypeId) -> bool {
    let last = types.record(id).filter(|record| !record.is_union).and_then(|record| record.fields.last());
    last.is_some_and(|field| matches!(types.bare(field.ty), Type::Array { length: None | Some(0 | 1), .. }))
}

struct Walk<'a> {
    types: &'a Types,
    unit: TypeRef,
    range: Range<i64>,
    limit: usize,
    steps: Vec<Step>,
    found: Vec<Leaf>,
}

impl Walk<'_> {
    fn visit(&mut self, id: TypeId, offset: i64, bits: Option<BitField>, is_last: bool) {
        let size = bits.map_or_else(|| self.types.size(id).unwrap_or(0), BitField::bytes);
        let ends_before = offset + size as i64 <= self.range.start;
        if offset >= self.range.end || (ends_before && !is_last) || self.found.len() >= self.limit {
            return;
        }
        match self.types.bare(id) {
            Type::Array { element, length } => {
                let length =
                    length.filter(|length| *length > 1 || !is_last).map_or(i64::MAX, |length| length as i64);
                self.visit_elements(*element, offset, 0..length);
            }
            Type::Record(record) => {
                let record = &self.types.records[record.index()];
                for (position, field) in record.fields.iter().enumerate() {
                    let depth = self.steps.len();
                    self.steps.extend(field.name.clone().map(Step::Field));
                    let is_last = is_last && !record.is_union && position + 1 == record.fields.len();
                    self.visit(field.ty, offset + field.offset as i64, field.bits, is_last);
                    self.steps.truncate(depth);
                }
            }
            _ if ends_before => {}
            _ => {
                let Some(scalar) = self.types.scalar(id) else { return };
                let size = unpadded(Some(scalar), size);
                if offset + size as i64 > self.range.start {
                    let (ty, steps) = (self.unit.with(id), self.steps.clone());
                    self.found.push(Leaf { offset, size, ty, scalar, bits, steps });
                }
            }
        }
    }

    fn visit_elements(&mut self, element: TypeId, base: i64, indices: Range<i64>) {
        let Some(stride @ 1..) = self.types.size(element).map(|size| size as i64) else { return };
        let first = (self.range.start - base).div_euclid(stride).max(indices.start);
        let last = (self.range.end - 1 - base).div_euclid(stride).min(indices.end - 1);
        for index in first..=last {
            if self.found.len() >= self.limit {
                break;
            }
            let before = self.found.len();
            self.steps.push(Step::Index(index));
            self.visit(element, base + index * stride, None, false);
            self.steps.pop();
            // If a whole element has no scalar, as a vector has none, nor has any other.
            if index > first && self.found.len() == before {
                break;
            }
        }
    }
}

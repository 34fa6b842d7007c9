//! Flattens initializers, with their designators and elided braces, into values at offsets.

use std::collections::{BTreeMap, BTreeSet};

use pathlens_ir::{BitField, Type, TypeId};
use rustc_hash::FxHashMap;

use super::expressions::unsupported;
use super::{Checked, Checker, error};
use crate::limits;
use crate::syntax::{Kind, Node};
use crate::typed::{Expr, Part};

/// What follows the `=`.
pub(super) struct Initializer<'a> {
    pub node: Node<'a>,
    /// Its value, if that was needed for the type. A second check would declare its labels and tags again.
    pub checked: Option<Expr>,
}

impl<'a> From<Node<'a>> for Initializer<'a> {
    fn from(node: Node<'a>) -> Self {
        Self { node, checked: None }
    }
}

/// Something to initialize.
#[derive(Clone, Copy)]
struct Object {
    ty: TypeId,
    offset: u64,
    bits: Option<BitField>,
}

/// An aggregate, and which of its members comes next.
struct Cursor {
    object: Object,
    index: u64,
}

#[derive(Default)]
struct Parts {
    list: Vec<Part>,
    /// No part reaches past this byte.
    end: u64,
    /// Where parts have started, once one has come out of order.
    starts: Option<BTreeSet<u64>>,
    /// The member that was last named in each union.
    chosen: FxHashMap<(u64, TypeId), u64>,
    /// The records that were given a value whole, by offset. GCC drops that value once a member is named.
    copies: BTreeMap<u64, TypeId>,
    /// In static data it keeps the value, so this must be written over what is initialized anew.
    zero: Option<Expr>,
}

impl<'a> Checker<'a> {
    /// Also gives the type, which for an array may now have its length.
    pub(super) fn initializer(
        &mut self,
        ty: TypeId,
        initializer: Initializer<'a>,
    ) -> Checked<(TypeId, Vec<Part>)> {
        let Initializer { node, checked } = initializer;
        let open_array = self.types.array(ty).filter(|(_, length)| length.is_none());
        self.layout_of(open_array.map_or(ty, |(element, _)| element), node.extent())?;
        let (object, mut parts) = (Object { ty, offset: 0, bits: None }, Parts::default());
        let length = match node.kind() {
            Kind::InitializerList => self.braced(object, node, &mut parts)?,
            _ => {
                let value = checked.map_or_else(|| self.expression(node), Ok)?;
                self.whole(object, value, &mut parts)?
            }
        };
        parts.list.iter().for_each(|part| self.note_escape(&part.value));
        Ok((open_array.map_or(ty, |(element, _)| self.types.array_of(element, Some(length))), parts.list))
    }

    /// Gives how many elements an array needs for this list.
    fn braced(&mut self, object: Object, list: Node<'a>, parts: &mut Parts) -> Checked<u64> {
        parts.clear(object, self.types.size(object.ty).unwrap_or(0));
        if !self.is_aggregate(object.ty) {
            return self.braced_scalar(object, list, parts);
        }
        let (mut path, mut length) = (vec![Cursor { object, index: 0 }], 0);
        for (position, item) in list.children().enumerate() {
            let is_designated = item.kind() == Kind::Designated;
            let node = if is_designated { item.last_child() } else { item };
            let value = (node.kind() != Kind::InitializerList).then(|| self.expression(node)).transpose()?;
            if let Some(string) = &value
                && position == 0
                && !is_designated
                && self.takes_string(object.ty, string)
            {
                return self.whole(object, string.clone(), parts);
            }
            let count = if is_designated { self.designate(item, &mut path, parts)? } else { Some(1) };
            let Some(count) =
                count.filter(|count| *count == 1 || value.as_ref().is_none_or(|v| self.is_plain(v)))
            else {
                let value = unsupported("range designator of this form", self.types.int, item.extent());
                parts.add(object, 0, value);
                continue;
            };
            self.count_repeats(count as usize - 1, node)?;
            let depth = path.len();
            for (turn, value) in std::iter::repeat_n(value, count as usize).enumerate() {
                if turn > 0 && path.len() > depth {
                    path.truncate(depth);
                    self.advance(&mut path);
                }
                if self.place_item(&mut path, node, value, parts)? {
                    length = length.max(path[0].index + u64::from(path.len() > 1));
                }
            }
        }
        Ok(length)
    }

    fn count_repeats(&mut self, times: usize, value: Node<'a>) -> Checked {
        let total = self.spent.tokens_repeated.saturating_add(times.saturating_mul(value.words().len()));
        if total > limits::TOKENS_REPEATED {
            let limit = limits::TOKENS_REPEATED;
            return Err(error(value, format!("ranges repeat more than the limit of {limit} tokens")));
        }
        self.spent.tokens_repeated = total;
        Ok(())
    }

    fn braced_scalar(&mut self, object: Object, list: Node<'a>, parts: &mut Parts) -> Checked<u64> {
        let value = match list.children().next() {
            _ if self.types.is_opaque(object.ty) => {
                self.unsupported_type(object.ty, object.ty, list.extent())
            }
            Some(inner) if inner.kind() == Kind::InitializerList => return self.braced(object, inner, parts),
            Some(first) => self.expression(first)?,
            None => self.int(0, self.types.int, list.extent()),
        };
        self.whole(object, value, parts)
    }

    /// Gives the next object a list, or a value, which goes to the first member that can take it.
    /// False if there is no object left.
    fn place_item(
        &mut self,
        path: &mut Vec<Cursor>,
        node: Node<'a>,
        value: Option<Expr>,
        parts: &mut Parts,
    ) -> Checked<bool> {
        loop {
            let Some(object) = self.current(path, node)? else {
                if path.len() == 1 {
                    self.warn(node.extent(), "this initializer has nothing left to initialize");
                    return Ok(false);
                }
                path.pop();
                self.advance(path);
                continue;
            };
            match value {
                Some(ref value) if !self.takes_whole(object.ty, value) => {
                    if self.types.size(object.ty) != Some(0) {
                        self.enter(object, parts);
                        path.push(Cursor { object, index: 0 });
                    } else if path.last().is_some_and(|outer| self.types.is_array(outer.object.ty)) {
                        return Err(error(node, "an empty type cannot take a value"));
                    } else {
                        self.advance(path);
                    }
                    continue;
                }
                Some(value) => self.whole(object, value, parts)?,
                None => self.braced(object, node, parts)?,
            };
            self.advance(path);
            return Ok(true);
        }
    }

    /// Gives the length of a string.
    fn whole(&mut self, object: Object, value: Expr, parts: &mut Parts) -> Checked<u64> {
        let room = self.types.size(object.ty);
        if self.takes_string(object.ty, &value) {
            let size = self.types.size(value.ty).unwrap_or(0);
            let length = self.types.array(value.ty).and_then(|(_, length)| length).unwrap_or(0);
            parts.clear(object, room.unwrap_or(0));
            parts.add(object, size.min(room.unwrap_or(size)), value);
            return Ok(length);
        }
        let value = self.read(value);
        if self.types.record(object.ty).is_some() {
            match self.here.initialized {
                Some(_) => parts.zero = Some(self.int(0, self.types.char, value.at)),
                None => _ = parts.copies.insert(object.offset, self.types.bare_id(object.ty)),
            }
        }
        parts.add(object, room.unwrap_or(0), self.convert(value, object.ty)?);
        Ok(1)
    }

    /// Moves to what the designators name, and says how many elements that is.
    /// `None` for a range that is not the last designator.
    fn designate(
        &mut self,
        item: Node<'a>,
        path: &mut Vec<Cursor>,
        parts: &mut Parts,
    ) -> Checked<Option<u64>> {
        let mut aggregate = path[0].object;
        path.clear();
        let (mut count, mut is_simple) = (1, true);
        for designator in item.children().take(item.children().count() - 1) {
            is_simple &= count == 1;
            let indices = if designator.kind() == Kind::FieldDesignator {
                self.member_path(aggregate.ty, designator.child(0))?
                    .into_iter()
                    .map(|index| index as u64)
                    .collect()
            } else {
                let (first, last) = self.index_range(aggregate.ty, designator)?;
                count = last - first + 1;
                vec![first]
            };
            for index in indices {
                self.enter(aggregate, parts);
                path.push(Cursor { object: aggregate, index });
                let outside = || error(designator, "this index is outside the array");
                let member = self.current(path, designator)?.ok_or_else(outside)?;
                self.choose_member(aggregate, index, parts);
                aggregate = member;
            }
        }
        Ok(is_simple.then_some(count))
    }

    /// A part of this aggregate is about to be initialized.
    fn enter(&self, aggregate: Object, parts: &mut Parts) {
        if parts.copies.get(&aggregate.offset) == Some(&self.types.bare_id(aggregate.ty)) {
            parts.clear(aggregate, self.types.size(aggregate.ty).unwrap_or(0));
        }
    }

    /// What another member of a union was given no longer counts.
    fn choose_member(&self, aggregate: Object, index: u64, parts: &mut Parts) {
        let is_union = self.types.is_union(aggregate.ty);
        if is_union && parts.chosen.insert((aggregate.offset, aggregate.ty), index).unwrap_or(0) != index {
            parts.clear(aggregate, self.types.size(aggregate.ty).unwrap_or(0));
        }
    }

    fn index_range(&mut self, ty: TypeId, designator: Node<'a>) -> Checked<(u64, u64)> {
        let not_array = || error(designator, "only an array's initializer can have an index");
        let (_, length) = self.types.array(ty).ok_or_else(not_array)?;
        let first = self.integer_constant(designator.child(0))?;
        let last = designator.children().nth(1).map_or(Ok(first), |last| self.integer_constant(last))?;
        if first < 0 || last < first || last >= length.unwrap_or(i64::MAX as u64).into() {
            return Err(error(designator, "this index is outside the array"));
        }
        if last - first >= limits::RANGE.into() {
            return Err(error(designator, format!("a range may set at most {} elements", limits::RANGE)));
        }
        Ok((first as u64, last as u64))
    }

    /// The member that the innermost cursor is at, unless that has run off the end.
    fn current(&self, path: &[Cursor], node: Node<'a>) -> Checked<Option<Object>> {
        let Some(&Cursor { object, index }) = path.last() else { return Ok(None) };
        if let &Type::Array { element, length } = self.types.bare(object.ty) {
            if length.is_some_and(|length| index >= length) {
                return Ok(None);
            }
            let size = u128::from(self.layout_of(element, node.extent())?.size);
            let end =
                self.check_size(u128::from(object.offset) + u128::from(index + 1) * size, node.extent())?;
            return Ok(Some(Object { ty: element, offset: end - size as u64, bits: None }));
        }
        let field = self.fields(object.ty).get(index as usize);
        Ok(field.map(|field| Object { ty: field.ty, offset: object.offset + field.offset, bits: field.bits }))
    }

    fn advance(&self, path: &mut [Cursor]) {
        if let Some(cursor) = path.last_mut() {
            let union = self.types.record(cursor.object.ty).filter(|record| record.is_union);
            cursor.index = union.map_or(cursor.index + 1, |union| union.fields.len() as u64);
        }
    }

    fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self.types.bare(ty), Type::Array { .. } | Type::Record(_))
    }

    /// Whether evaluating it many times is the same as once.
    fn is_plain(&self, value: &Expr) -> bool {
        value.is_inert() || self.is_constant(value)
    }

    fn takes_whole(&self, ty: TypeId, value: &Expr) -> bool {
        !self.is_aggregate(ty)
            || self.takes_string(ty, value)
            || self.types.record(ty).is_some() && self.types.are_alike(ty, value.ty)
    }

    fn takes_string(&self, ty: TypeId, value: &Expr) -> bool {
        match (self.types.bare(ty), self.types.bare(value.ty)) {
            (&Type::Array { element, .. }, &Type::Array { element: unit, .. }) => {
                self.is_string(value)
                    && self.types.is_integer(element)
                    && self.types.size(element) == self.types.size(unit)
            }
            _ => false,
        }
    }
}

impl Parts {
    fn add(&mut self, object: Object, size: u64, value: Expr) {
        let size = object.bits.map_or(size, BitField::bytes);
        self.end = self.end.max(object.offset + size);
        self.starts.iter_mut().for_each(|starts| _ = starts.insert(object.offset));
        self.list.push(Part { offset: object.offset, bits: object.bits, size, value });
    }

    /// Forgets what earlier items gave to an object that is initialized anew.
    fn clear(&mut self, object: Object, size: u64) {
        if object.offset >= self.end || object.bits.is_some() {
            return;
        }
        let starts = self.starts.get_or_insert_with(|| self.list.iter().map(|part| part.offset).collect());
        if starts.range(object.offset..object.offset + size.max(1)).next().is_some() {
            self.list
                .retain(|part| part.offset < object.offset || part.offset + part.size > object.offset + size);
        }
        while let Some((&offset, _)) = self.copies.range(object.offset..object.offset + size).next() {
            self.copies.remove(&offset);
        }
        if let Some(zero) = self.zero.clone() {
            self.add(object, size, zero);
        }
    }
}

//! Reading and writing at known offsets. Nothing here checks, forks or faults.

use pathlens_ir::{BitField, Scalar, TypeRef};

use super::outside::overlap::{note_write, overlapped};
use super::outside::visit::left_by;
use crate::Root;
use crate::inputs::Kind;
use crate::machine::{Machine, minds_hazards};
use crate::state::{Cell, Cells, Content, State};
use crate::value::{BYTE, Bits, Calculator, ObjectId, Value};

impl<'p> Machine<'p> {
    /// `Unset` if any byte is. `ty` chooses among the members of a union that is an input.
    pub fn read(&mut self, state: &mut State<'p>, object: ObjectId, offset: i64, ty: Scalar) -> Value {
        let size = self.size_of(ty);
        if !minds_hazards(self)
            && let Some(value) = state.memory.get(object).and_then(|block| block.written.exact(offset, size))
        {
            return value;
        }
        let cells = self.snapshot(state, object, offset, size);
        self.assemble(state, &cells, ty)
    }

    /// The cells of a range, for copying elsewhere.
    pub(crate) fn snapshot(
        &mut self,
        state: &mut State<'p>,
        object: ObjectId,
        offset: i64,
        size: u64,
    ) -> Vec<Cell> {
        let end = offset + size as i64;
        if let Some(source) = overlapped(self, state, object, offset, end) {
            return vec![Cell { start: offset, end, content: Content::Initial { object: source, offset } }];
        }
        let source = left_by(self, &state.world.calls, object);
        cover(state.memory.get(object).map(|block| &block.written), source, offset, end)
    }

    pub fn put(&mut self, state: &mut State<'p>, object: ObjectId, cell: Cell) {
        if let Some(block) = self.block_mut(state, object) {
            block.written.put(cell);
            note_write(self, state, object, cell.start, cell.end);
        }
    }

    /// Copies bytes from one object and offset to another.
    pub(crate) fn transfer(
        &mut self,
        state: &mut State<'p>,
        from: (ObjectId, i64),
        to: (ObjectId, i64),
        size: u64,
    ) {
        let mut cells = self.snapshot(state, from.0, from.1, size);
        self.charge(cells.len());
        state.memory.copied += size_of_val(&*cells);
        cells.iter_mut().for_each(|cell| *cell = cell.moved(to.1 - from.1));
        if let Some(block) = self.block_mut(state, to.0) {
            block.written.put_run(cells);
            note_write(self, state, to.0, to.1, to.1 + size as i64);
        }
    }

    pub fn write(&mut self, state: &mut State<'p>, object: ObjectId, offset: i64, ty: Scalar, value: Value) {
        self.put(state, object, Cell::holding(offset, self.size_of(ty), value));
    }

    /// The value of adjacent cells that together are as long as `ty`.
    pub fn assemble(&mut self, state: &mut State<'p>, cells: &[Cell], ty: Scalar) -> Value {
        if let [only] = cells {
            return self.cell_value(state, *only, ty);
        }
        let (mut joined, mut width) = (Bits::Known(0), 0);
        for cell in cells {
            let cell_width = (cell.end - cell.start) as u32 * 8;
            let value = self.cell_value(state, *cell, Scalar::Int { bits: cell_width, signed: false });
            let Some(bits) = self.as_bits(state, value) else { return Value::Unset };
            joined = self.append((joined, width), (bits, cell_width));
            width += cell_width;
        }
        joined.into()
    }

    /// Joins bits that are neighbors in memory. Each comes with its width.
    pub(crate) fn append(&mut self, (first, width): (Bits, u32), (next, next_width): (Bits, u32)) -> Bits {
        match self.program.target().is_big_endian {
            true if width > 0 => self.terms.join(first, width, next, next_width),
            _ => self.terms.join(next, next_width, first, width),
        }
    }

    fn cell_value(&mut self, state: &mut State<'p>, cell: Cell, ty: Scalar) -> Value {
        if let Some(value) = cell.whole() {
            return value;
        }
        let width = (cell.end - cell.start) as u32 * 8;
        match cell.content {
            Content::Unset => Value::Unset,
            Content::Initial { object, offset } => self.read_initial(state, object, offset, ty),
            Content::Fill(byte) => (8..width)
                .step_by(8)
                .fold(byte, |low, low_width| self.terms.join(byte, 8, low, low_width))
                .into(),
            Content::Value { value, size, skip } => match self.as_bits(state, value) {
                Some(bits) => {
                    let (whole, before) = (u32::from(size) * 8, u32::from(skip) * 8);
                    let low =
                        if self.program.target().is_big_endian { whole - before - width } else { before };
                    self.terms.slice(bits, whole, low, width).into()
                }
                None => Value::Unset,
            },
        }
    }

    /// A bit-field, extended to `ty`.
    pub(crate) fn read_field(
        &mut self,
        state: &mut State<'p>,
        object: ObjectId,
        offset: i64,
        ty: Scalar,
        field: BitField,
    ) -> Value {
        let width = field.bytes() as u32 * 8;
        let storage = self.read(state, object, offset, Scalar::Int { bits: width, signed: false });
        let Some(storage) = self.as_bits(state, storage) else { return Value::Unset };
        let bits = self.terms.slice(storage, width, field.shift, field.width);
        self.terms.cast(bits, field.width, self.width(ty), ty.is_signed()).into()
    }

    /// Stores the low bits of `value` in a bit-field. Unset bits beside it become zero, since only whole bytes can be unset.
    pub(crate) fn write_field(
        &mut self,
        state: &mut State<'p>,
        object: ObjectId,
        offset: i64,
        (value, ty): (Bits, Scalar),
        field: BitField,
    ) {
        let width = field.bytes() as u32 * 8;
        let (below, above) = (field.shift, width - field.shift - field.width);
        let last = offset + i64::from(width / 8) - 1;
        let (lowest, highest) =
            if self.program.target().is_big_endian { (last, offset) } else { (offset, last) };
        let mut neighbors = |at: i64, low: u32, count: u32| {
            if count == 0 {
                return Bits::Known(0);
            }
            let byte = self.read(state, object, at, BYTE);
            let byte = self.as_bits(state, byte).unwrap_or(Bits::Known(0));
            self.terms.slice(byte, 8, low, count)
        };
        let (low, high) = (neighbors(lowest, 0, below), neighbors(highest, 8 - above, above));
        let bits = self.terms.cast(value, self.width(ty), field.width, false);
        let bits = self.terms.join(bits, field.width, low, below);
        let bits = self.terms.join(high, above, bits, width - above);
        self.write(state, object, offset, Scalar::Int { bits: width, signed: false }, bits.into());
    }
}

/// Cells for exactly `start..end`. What was not written is as `source` has it, unless that is the function's own.
pub fn cover(written: Option<&Cells>, source: ObjectId, start: i64, end: i64) -> Vec<Cell> {
    let gap = |offset| match source {
        ObjectId::Shared(_) => Content::Initial { object: source, offset },
        ObjectId::Made(_) => Content::Unset,
    };
    written
        .map_or_else(|| vec![Cell { start, end, content: gap(start) }], |cells| cells.cover(start, end, gap))
}

pub(crate) fn is_char_array(vm: &Machine, ty: TypeRef) -> bool {
    let types = vm.program.types(ty);
    matches!(types.bare(ty.id), pathlens_ir::Type::Array { element, .. } if types.is_plain_char(*element))
}

/// What an outside call wrote is an input, and no part of the outcome. Nor is what `realloc` moved.
pub(crate) fn is_own_write(vm: &Machine, state: &State, cell: &Cell) -> bool {
    let is_freed = |object| state.memory.get(object).is_some_and(|block| block.freed != Bits::FALSE);
    match cell.content {
        Content::Initial { object, offset } if offset == cell.start && is_freed(object) => false,
        Content::Initial { object, .. } => !matches!(
            vm.inputs.kind(object),
            Some(Kind::Variable(Root::CallOutput { .. } | Root::Environment))
        ),
        Content::Unset => false,
        Content::Value { .. } | Content::Fill(_) => true,
    }
}

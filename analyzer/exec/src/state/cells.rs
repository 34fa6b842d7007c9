//! The contents of an object, as runs of bytes. A value that is read as it was written is never taken apart.

use crate::value::{Bits, ObjectId, Value};

const MANY_CELLS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub start: i64,
    pub end: i64,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// The bytes from `skip` on of a value that is `size` bytes long.
    Value {
        value: Value,
        size: u8,
        skip: u8,
    },
    /// One byte, repeated.
    Fill(Bits),
    /// What a shared object held at the start, from `offset` on. Copying inputs thus creates none.
    Initial {
        object: ObjectId,
        offset: i64,
    },
    Unset,
}

/// Sorted, and never overlapping.
#[derive(Clone, Default)]
pub struct Cells(Vec<Cell>);

impl Cell {
    pub(crate) fn holding(start: i64, size: u64, value: Value) -> Self {
        Self { start, end: start + size as i64, content: Content::Value { value, size: size as u8, skip: 0 } }
    }

    /// The part that lies in `start..end`.
    pub fn clip(self, start: i64, end: i64) -> Self {
        let start = start.max(self.start);
        let cut = start - self.start;
        let content = match self.content {
            Content::Value { value, size, skip } => Content::Value { value, size, skip: skip + cut as u8 },
            Content::Initial { object, offset } => Content::Initial { object, offset: offset + cut },
            other => other,
        };
        Self { start, end: end.min(self.end), content }
    }

    pub(crate) fn moved(self, by: i64) -> Self {
        Self { start: self.start + by, end: self.end + by, ..self }
    }

    /// Its value, if it holds the whole of one.
    pub fn whole(self) -> Option<Value> {
        match self.content {
            Content::Value { value, size, skip: 0 } if self.end - self.start == i64::from(size) => {
                Some(value)
            }
            _ => None,
        }
    }
}

impl Cells {
    pub fn all(&self) -> &[Cell] {
        &self.0
    }

    /// The cells that overlap `start..end`, not clipped.
    pub fn within(&self, start: i64, end: i64) -> &[Cell] {
        &self.0[self.overlapping(start, end)]
    }

    /// The value that was put at exactly this place.
    #[inline]
    pub(crate) fn exact(&self, start: i64, size: u64) -> Option<Value> {
        let cell = self.0.get(self.0.partition_point(|cell| cell.start < start))?;
        if cell.start == start && cell.end == start + size as i64 { cell.whole() } else { None }
    }

    pub fn put(&mut self, cell: Cell) {
        let range = self.overlapping(cell.start, cell.end);
        if range.is_empty() && self.0.len() > MANY_CELLS && self.extend_zeros(range.start, cell) {
            return;
        }
        match &mut self.0[range.clone()] {
            _ if cell.start >= cell.end => {}
            [] => self.0.insert(range.start, cell),
            [only] if (only.start, only.end) == (cell.start, cell.end) => *only = cell,
            covered => {
                let (first, last) = (covered[0], covered[covered.len() - 1]);
                let before = (first.start < cell.start).then(|| first.clip(first.start, cell.start));
                let after = (last.end > cell.end).then(|| last.clip(cell.end, last.end));
                self.0.splice(range, before.into_iter().chain([cell]).chain(after));
            }
        }
    }

    /// Puts cells that follow each other with no gap. Many go in at once, so that later ones move only once.
    pub(crate) fn put_run(&mut self, cells: Vec<Cell>) {
        if cells.len() <= MANY_CELLS {
            return cells.into_iter().for_each(|cell| self.put(cell));
        }
        let (start, end) = (cells[0].start, cells[cells.len() - 1].end);
        self.put(Cell { start, end, content: Content::Unset });
        self.0.splice(self.overlapping(start, end), cells);
    }

    /// Cells that cover exactly `start..end`, with `gap(offset)` where there is none.
    pub fn cover(&self, start: i64, end: i64, gap: impl Fn(i64) -> Content) -> Vec<Cell> {
        let mut cells = vec![];
        let mut at = start;
        for cell in self.within(start, end) {
            if cell.start > at {
                cells.push(Cell { start: at, end: cell.start, content: gap(at) });
            }
            cells.push(cell.clip(start, end));
            at = cell.end;
        }
        if at < end {
            cells.push(Cell { start: at, end, content: gap(at) });
        }
        cells
    }

    /// Joins zeros to the zeros beside them, so that a loop that clears a large table leaves one cell.
    fn extend_zeros(&mut self, position: usize, cell: Cell) -> bool {
        let is_zero = |cell: &Cell| {
            cell.whole() == Some(Value::ZERO) || matches!(cell.content, Content::Fill(Bits::Known(0)))
        };
        let neighbors = position.saturating_sub(1)..(position + 1).min(self.0.len());
        let touches =
            |other: &&mut Cell| (other.end == cell.start || other.start == cell.end) && is_zero(other);
        let Some(other) = self.0[neighbors].iter_mut().find(touches).filter(|_| is_zero(&cell)) else {
            return false;
        };
        let (start, end) = (other.start.min(cell.start), other.end.max(cell.end));
        *other = Cell { start, end, content: Content::Fill(Bits::Known(0)) };
        true
    }

    fn overlapping(&self, start: i64, end: i64) -> std::ops::Range<usize> {
        let first = self.0.partition_point(|cell| cell.end <= start);
        first..first + self.0[first..].partition_point(|cell| cell.start < end)
    }
}

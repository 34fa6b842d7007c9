//! Where the bytes of the main file stand once some stretches of it have been replaced.

use std::ops::Range;

use pathlens_ir::{FileId, Span};

/// Each stretch in the old text and in the new, in order.
#[derive(Default)]
pub(crate) struct Shift(Vec<[Range<u32>; 2]>);

impl Shift {
    pub(crate) fn push(&mut self, old: Range<u32>, new: Range<u32>) {
        self.0.push([old, new]);
    }

    /// What lay within a stretch goes to its last byte.
    pub(crate) fn of(&self, offset: u32) -> u32 {
        match self.last_before(offset) {
            Some([old, new]) if offset < old.end => new.end - 1,
            Some([old, new]) => offset - old.end + new.end,
            None => offset,
        }
    }

    pub(crate) fn replaces(&self, offset: u32) -> bool {
        self.last_before(offset).is_some_and(|[old, _]| offset < old.end)
    }

    pub(crate) fn apply(&self, span: &mut Span) {
        if span.file == FileId(0) {
            (span.start, span.end) = (self.of(span.start), self.of(span.end));
        }
    }

    fn last_before(&self, offset: u32) -> Option<&[Range<u32>; 2]> {
        self.0[..self.0.partition_point(|[old, _]| old.start < offset)].last()
    }
}

//! Where the members of a record lie, as GCC has it for System V or for Windows.

use pathlens_ir::{BitField, Field, Layout, Name, Target, TypeId};

use super::attributes::Attributes;
use crate::Dialect;

pub(super) struct Member {
    pub name: Option<Name>,
    pub ty: TypeId,
    pub layout: Layout,
    pub width: Option<u32>,
    pub attributes: Attributes,
}

/// A record as far as it is laid out.
pub(super) struct Placement {
    is_union: bool,
    /// Whether a bit-field with no name counts toward the record's alignment.
    aligns_to_padding: bool,
    /// Whether bit-fields follow each other with no gap, as where nothing is aligned.
    packs_bits: bool,
    /// What `-fpack-struct=N` allows a bit-field of no width, which `#pragma pack` does not limit.
    largest_gap: u64,
    has_ms_layout: bool,
    is_msvc: bool,
    is_big_endian: bool,
    /// In that layout, after a bit-field: the size of its unit, and how many of its bits are free.
    unit: Option<(u64, u128)>,
    attributes: Attributes,
    /// The end of what is placed, in bits.
    pub end: u128,
    pub align: u64,
    pub fields: Vec<Field>,
    /// The offsets of the members whose alignment is not their type's, with that alignment.
    pub realigned: Vec<(u64, u64)>,
}

impl Placement {
    pub(super) fn new(is_union: bool, attributes: Attributes, target: &Target, dialect: Dialect) -> Self {
        let align = attributes.align.unwrap_or(1);
        Self {
            is_union,
            aligns_to_padding: target.is_arm(),
            packs_bits: target.largest_alignment() == 1,
            has_ms_layout: attributes.has_ms_layout.unwrap_or(target.has_ms_layout),
            is_msvc: target.is_msvc,
            is_big_endian: target.is_big_endian,
            unit: None,
            largest_gap: dialect.pack.unwrap_or(u64::MAX),
            attributes,
            end: 0,
            align,
            fields: vec![],
            realigned: vec![],
        }
    }

    pub(super) fn place(&mut self, member: Member) {
        let Member { name, ty, layout, width, attributes } = member;
        let is_packed = self.attributes.is_packed || attributes.is_packed;
        let limit = self.attributes.pack.unwrap_or(u64::MAX);
        let asked = attributes.align.map(|align| align.min(limit));
        let takes_natural =
            !is_packed || (width.is_some() && self.attributes.pack.is_some() && !self.has_ms_layout);
        let align = if takes_natural { layout.align.min(limit) } else { 1 }.max(asked.unwrap_or(1));
        let bits = |bytes: u64| u128::from(bytes) * 8;

        let mut start = if self.is_union { 0 } else { self.end };
        let aligns = !(self.is_union && self.has_ms_layout && self.is_msvc && width.is_some());
        let unit = self.unit.take();
        if let Some(width) = width.filter(|_| self.has_ms_layout) {
            if width == 0 && unit.is_none() {
                return;
            }
            // For GCC, a field of no width aligns even a packed struct.
            let is_natural = width == 0 && !self.is_msvc;
            if aligns && !(is_natural && self.is_union) {
                self.align = self.align.max(if is_natural { layout.align.min(limit) } else { align });
            }
            start = self.place_in_unit(unit, width.into(), Layout { align, ..layout });
        } else if let Some(width) = width {
            start = start.next_multiple_of(asked.map_or(1, bits));
            let straddles = start % bits(layout.align) + u128::from(width) > bits(layout.size);
            if width == 0 || (straddles && !self.packs_bits && !is_packed && self.attributes.pack.is_none()) {
                start = start.next_multiple_of(bits(layout.align.min(self.largest_gap)));
            }
        } else {
            start = start.next_multiple_of(bits(align));
        }
        self.end = self.end.max(start + width.map_or(bits(layout.size), u128::from));
        if self.aligns_to_padding {
            self.align =
                self.align.max(if width == Some(0) { layout.align.min(self.largest_gap) } else { align });
        }
        if name.is_some() || width.is_none() {
            self.align = self.align.max(if aligns { align } else { 1 });
            self.realigned.extend((align != layout.align).then_some(((start / 8) as u64, align)));
            // Counting from the other end of the same bytes turns a lead into a shift, too.
            let bits = width.map(|width| BitField {
                shift: BitField { shift: (start % 8) as u32, width }.lead(self.is_big_endian),
                width,
            });
            self.fields.push(Field {
                name,
                ty,
                offset: (start / 8) as u64,
                bits,
                counted_by: attributes.counted_by,
            });
        }
    }

    /// Where a bit-field starts in Microsoft's layout. `unit` is the one that is open.
    fn place_in_unit(&mut self, unit: Option<(u64, u128)>, width: u128, layout: Layout) -> u128 {
        let size = u128::from(layout.size) * 8;
        if self.is_union {
            self.end = self.end.max(if self.is_msvc { size } else { 0 });
            self.unit = (width > 0).then_some((layout.size, 0));
            return 0;
        }
        let free = match unit.filter(|(open, free)| *open == layout.size && (1..=*free).contains(&width)) {
            Some((_, free)) => free,
            None => {
                let taken = if width == 0 { 0 } else { size };
                self.end = self.end.next_multiple_of(u128::from(layout.align) * 8) + taken;
                taken
            }
        };
        self.unit = (width > 0).then_some((layout.size, free - width));
        self.end - free
    }
}

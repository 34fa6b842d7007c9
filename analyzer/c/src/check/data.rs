//! The bytes that static data starts with.

use std::collections::BTreeSet;
use std::ops::Range;

use pathlens_ir::{Address, BitField, Data, Definition, Scalar, SymbolId, Target};

use super::constants::{Constant, Evaluated, Evaluator, Obstacle};
use super::initializers::Initializer;
use super::{Checked, Checker};
use crate::limits;
use crate::typed::{Expr, ExprKind, Part};

/// [`Data`] while it is being written, in any order.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    addresses: Vec<Address>,
    positions: Vec<Range<u64>>,
    /// Where addresses have been put.
    places: BTreeSet<u64>,
}

impl Image {
    fn size(&self) -> usize {
        self.bytes.len() + self.addresses.len() * size_of::<Address>()
    }

    fn add_address(&mut self, address: Address) {
        self.places.insert(address.at);
        self.addresses.push(address);
    }
}

impl<'a> Checker<'a> {
    pub(super) fn initialize_static(&mut self, id: SymbolId, initializer: Initializer<'a>) -> Checked {
        let node = initializer.node;
        let outer = self.here.initialized.replace(id);
        let checked = self.initializer(self.symbol(id).ty, initializer);
        self.here.initialized = outer;
        let (ty, parts) = checked?;
        self.entity(id).symbol.ty = ty;
        let evaluator = Evaluator { checker: self, reads_objects: true };
        let mut data = Image::default();
        match evaluator.write_parts(&parts, 0, &mut data) {
            Ok(()) => {
                self.entity(id).constant = self.fixed_value(ty, &parts);
                self.spent.data += data.size();
                data.positions.sort_by_key(|range| range.start);
                self.define_data(
                    id,
                    Data {
                        bytes: data.bytes,
                        addresses: data.addresses,
                        positions: data.positions,
                        ..Data::default()
                    },
                );
            }
            Err(Obstacle::NotConstant(at)) => return Err(self.error(at, "expected a constant")),
            Err(Obstacle::Unsupported(reason, at)) => {
                self.entity(id).symbol.definition =
                    Definition::Broken { span: at.span(self.here.words), reason };
                self.note_untranslated(id, node.words());
            }
        }
        Ok(())
    }
}

impl Evaluator<'_, '_> {
    fn write_parts(&self, parts: &[Part], base: u64, data: &mut Image) -> Evaluated<()> {
        parts.iter().try_for_each(|part| self.write_part(part, base + part.offset, data))
    }

    fn write_part(&self, part: &Part, at: u64, data: &mut Image) -> Evaluated<()> {
        let Part { value, size, bits, .. } = part;
        let too_large = |reason: String| Err(Obstacle::Unsupported(reason.into(), value.at));
        if at + size > limits::OBJECT_DATA {
            return too_large(format!("initializer of more than {} MiB", limits::OBJECT_DATA >> 20));
        }
        if self.checker.spent.data + data.size().max((at + size) as usize) > limits::DATA {
            return too_large(format!("initializers of more than {} MiB in one file", limits::DATA >> 20));
        }
        let (start, end) = (at as usize, (at + size) as usize);
        if data.places.range(at..at + size).next().is_some() {
            data.addresses.retain(|address| !(at..at + size).contains(&address.at));
        }
        if start < data.bytes.len() {
            data.positions.retain(|range| range.end <= at || at + size <= range.start);
        }
        data.bytes.resize(data.bytes.len().max(end), 0);
        if !self.checker.types.is_scalar(value.ty) {
            data.bytes[start..end].fill(0);
            return self.write_aggregate(value, at, *size, data);
        }
        let scalar = self.scalar(value)?;
        let pattern = match (self.value(value)?, scalar) {
            (Constant::Int(pattern), _) => pattern,
            (Constant::Float(number), Scalar::Float { .. }) => number.bits(),
            (Constant::Address(symbol, addend), _) if bits.is_none() => {
                data.add_address(Address { at, symbol, addend });
                0
            }
            _ => return Err(Obstacle::NotConstant(value.at)),
        };
        if bits.is_none() && is_line(value) {
            data.positions.push(at..at + size);
        }
        write_bits(&mut data.bytes[start..end], pattern, *bits, &self.checker.types.target);
        Ok(())
    }

    /// A string, a compound literal or a `const` record.
    fn write_aggregate(&self, value: &Expr, at: u64, size: u64, data: &mut Image) -> Evaluated<()> {
        let source = match &value.kind {
            ExprKind::Read(place) => return self.write_aggregate(place, at, size, data),
            ExprKind::Literal(_, parts) => return self.write_parts(parts, at, data),
            ExprKind::Unsupported(what) => return Err(Obstacle::Unsupported(what.clone(), value.at)),
            ExprKind::Global(id) => self.checker.symbol(*id),
            _ => return Err(Obstacle::NotConstant(value.at)),
        };
        match &source.definition {
            Definition::Data(from) if from.is_read_only || source.name.starts_with('.') => {
                let bytes = &from.bytes[..from.bytes.len().min(size as usize)];
                data.bytes[at as usize..][..bytes.len()].copy_from_slice(bytes);
                let copied = from.positions.iter().filter(|range| range.start < size);
                data.positions.extend(copied.map(|range| at + range.start..at + range.end.min(size)));
                from.addresses
                    .iter()
                    .for_each(|inner| data.add_address(Address { at: at + inner.at, ..*inner }));
                Ok(())
            }
            Definition::Broken { reason, .. } => Err(Obstacle::Unsupported(reason.clone(), value.at)),
            _ => Err(Obstacle::NotConstant(value.at)),
        }
    }
}

/// What is computed from a line's number may hold more than that.
fn is_line(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Convert(inner) => is_line(inner),
        kind => matches!(kind, ExprKind::Line(_)),
    }
}

fn write_bits(bytes: &mut [u8], pattern: u128, field: Option<BitField>, target: &Target) {
    let Some(BitField { shift, width }) = field else {
        let new = target.bytes(pattern, bytes.len());
        return bytes.iter_mut().zip(new).for_each(|(byte, new)| *byte = new);
    };
    for bit in 0..width {
        let (rank, place) = (((shift + bit) / 8) as usize, (shift + bit) % 8);
        let byte = &mut bytes[if target.is_big_endian { bytes.len() - 1 - rank } else { rank }];
        *byte = *byte & !(1 << place) | ((pattern >> bit) as u8 & 1) << place;
    }
}

//! `sscanf`, for the conversions of integers, characters and words.

use std::iter::Peekable;

use pathlens_ir::{Access, Scalar};

use super::ctype::SPACES;
use super::scan::Cursor;
use super::{Reply, SIZE, Site};
use crate::machine::{Flow, Halt, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator, OFFSET_BITS, Value};

enum Item {
    Space,
    Literal(u8),
    Field { conversion: Conversion, width: Option<i64>, is_stored: bool },
}

enum Conversion {
    Integer { base: u64, signed: bool },
    Characters,
    Word,
    Set { ranges: Vec<(u8, u8)>, is_negated: bool },
    Position,
}

/// What is stored through one argument.
enum Stored {
    Number(Bits, Scalar),
    Text(Vec<Bits>),
}

impl<'p> Machine<'p> {
    /// `Pass` for a format that has no model.
    pub(super) fn scan_string(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let Some(items) = self.known_text(state, site.value(1)?)?.and_then(parse_format) else {
            return Ok(Reply::Pass);
        };
        let text = site.value(0)?;
        let cursor = self.cursor(state, text, true)?;
        let (mut at, mut stored, mut count, mut is_at_end) = (0, vec![], 0, false);
        for item in items {
            let skips_spaces = matches!(
                item,
                Item::Space | Item::Field { conversion: Conversion::Integer { .. } | Conversion::Word, .. }
            );
            if skips_spaces {
                at += self.skip_spaces(state, cursor.advanced(at))?;
            }
            if !matches!(item, Item::Space | Item::Field { conversion: Conversion::Position, .. }) {
                is_at_end = self.byte_is(state, cursor, at, &[(0, 0)])?;
                if is_at_end {
                    break;
                }
            }
            match item {
                Item::Space => {}
                Item::Literal(byte) if self.byte_is(state, cursor, at, &[(byte, byte)])? => at += 1,
                Item::Literal(_) => break,
                Item::Field { conversion: Conversion::Position, is_stored, .. } => {
                    stored.extend(is_stored.then_some(Stored::Number(Bits::offset(at), SIZE)));
                }
                Item::Field { conversion, width, is_stored } => {
                    let to = site.value(2 + stored.len()).ok().filter(|_| is_stored);
                    if let (Conversion::Word | Conversion::Set { .. }, None, Some(to)) =
                        (&conversion, width, to)
                    {
                        let room = self.room_for_text(state, to);
                        self.try_long_lengths(state, text, room)?;
                    }
                    let Some((value, length)) =
                        self.scan_field(state, cursor.advanced(at), &conversion, width)?
                    else {
                        break;
                    };
                    at += length;
                    count += i64::from(is_stored);
                    stored.extend(is_stored.then_some(value));
                }
            }
        }
        for (index, value) in stored.into_iter().enumerate() {
            self.store_field(state, site, 2 + index, value)?;
        }
        Ok(Reply::Number(Bits::offset(if is_at_end && count == 0 { -1 } else { count }), SIZE))
    }

    /// The value and the length of a field, or `None` if the text does not match.
    fn scan_field(
        &mut self,
        state: &mut State<'p>,
        cursor: Cursor,
        conversion: &Conversion,
        width: Option<i64>,
    ) -> Flow<Option<(Stored, i64)>> {
        let (ranges, is_negated, width) = match conversion {
            Conversion::Integer { base, signed } => {
                let parsed = self.parse_digits(state, cursor, *base, width)?;
                let length = self.settle(state, parsed.end)?;
                // glibc takes the `x` of a bare `0x`, which `strtol` leaves.
                if length > 0
                    && *base != 10
                    && *base != 8
                    && self.byte_is(state, cursor, length, &[(b'x', b'x'), (b'X', b'X')])?
                {
                    return Err(Halt::Cut(crate::CutReason::Sampled("sscanf".into())));
                }
                let (value, _) = self.fit(&parsed, OFFSET_BITS, *signed);
                return Ok((length > 0).then_some((Stored::Number(value, SIZE), length)));
            }
            Conversion::Word => (SPACES, true, width),
            Conversion::Set { ranges, is_negated } => (&ranges[..], *is_negated, width),
            Conversion::Characters | Conversion::Position => (&[][..], true, width.or(Some(1))),
        };
        let mut run = self.scan(state, cursor, width.map(Bits::offset), |machine, byte| {
            let is_member = machine.is_in(8, byte, ranges);
            let stops = if is_negated { is_member } else { machine.terms.negate(is_member) };
            let is_end = machine.terms.equals(8, byte, 0);
            machine.terms.either(stops, is_end)
        })?;
        let length = self.settle(state, run.length)?;
        run.bytes.truncate(length as usize);
        run.bytes.extend((!matches!(conversion, Conversion::Characters)).then_some(Bits::Known(0)));
        Ok((length > 0).then_some((Stored::Text(run.bytes), length)))
    }

    fn store_field(&mut self, state: &mut State<'p>, site: &Site, argument: usize, value: Stored) -> Flow {
        let to = site.value(argument)?;
        match value {
            Stored::Text(bytes) => self.write_text(state, to, &bytes),
            Stored::Number(bits, from) => {
                let pointer = site.arguments[argument].1;
                let types = self.program.types(pointer);
                let Some(ty @ Scalar::Int { .. }) = types.pointee(pointer.id).and_then(|id| types.scalar(id))
                else {
                    return Err(Halt::unsupported("`sscanf` of an integer into another type"));
                };
                let value: Value = self.convert(state, bits.into(), from, ty)?;
                self.store(state, to, value, Access { ty, bits: None, volatile: false })
            }
        }
    }
}

fn parse_format(format: Vec<u8>) -> Option<Vec<Item>> {
    let (mut rest, mut items) = (format.into_iter().peekable(), vec![]);
    while let Some(byte) = rest.next() {
        match byte {
            b'\t'..=b'\r' | b' ' => items.push(Item::Space),
            0x80.. => return None,
            b'%' if rest.next_if_eq(&b'%').is_some() => items.extend([Item::Space, Item::Literal(b'%')]),
            b'%' => items.push(parse_field(&mut rest)?),
            _ => items.push(Item::Literal(byte)),
        }
    }
    Some(items)
}

fn parse_field(rest: &mut Peekable<impl Iterator<Item = u8>>) -> Option<Item> {
    let is_stored = rest.next_if_eq(&b'*').is_none();
    let digits: String = std::iter::from_fn(|| rest.next_if(u8::is_ascii_digit)).map(char::from).collect();
    let is_sized = std::iter::from_fn(|| rest.next_if(|size| b"hlzjt".contains(size))).count() > 0;
    let conversion = match rest.next()? {
        b'd' => Conversion::Integer { base: 10, signed: true },
        b'i' => Conversion::Integer { base: 0, signed: true },
        b'u' => Conversion::Integer { base: 10, signed: false },
        b'o' => Conversion::Integer { base: 8, signed: false },
        b'x' | b'X' => Conversion::Integer { base: 16, signed: false },
        b'n' => Conversion::Position,
        _ if is_sized => return None,
        b'c' => Conversion::Characters,
        b's' => Conversion::Word,
        b'[' => parse_set(rest)?,
        _ => return None,
    };
    Some(Item::Field { conversion, width: digits.parse().ok().filter(|width| *width > 0), is_stored })
}

fn parse_set(rest: &mut Peekable<impl Iterator<Item = u8>>) -> Option<Conversion> {
    let is_negated = rest.next_if_eq(&b'^').is_some();
    let mut ranges: Vec<(u8, u8)> = vec![];
    loop {
        match (rest.next().filter(u8::is_ascii)?, ranges.last_mut()) {
            (b']', Some(_)) => return Some(Conversion::Set { ranges, is_negated }),
            (b'-', Some((_, high))) if rest.peek().is_some_and(|next| *next != b']' && *next >= *high) => {
                *high = rest.next().filter(u8::is_ascii)?;
            }
            (byte, _) => ranges.push((byte, byte)),
        }
    }
}

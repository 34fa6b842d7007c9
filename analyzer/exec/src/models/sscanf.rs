//! `sscanf`, for the conversions of integers, characters and words, and the room that any `scanf` needs.

use std::iter::Peekable;

use pathlens_ir::{Scalar, Target, TypeRef};

use super::ctype::is_in;
use super::destination::{reach_text, room_for_text};
use super::errno::{RANGE_ERROR, set_errno_if};
use super::long_strings::try_long_lengths;
use super::numbers::{fit, parse_digits, skip_spaces};
use super::scan::{Cursor, byte_is, cursor, known_text, scan};
use super::sizes::check_room;
use super::strings::write_text;
use super::{Reply, SIZE, Site};
use crate::FaultKind;
use crate::characters::SPACES;
use crate::inputs::Provenance;
use crate::machine::{Detail, Flow, Halt, Machine};
use crate::memory::access::Intent;
use crate::memory::outside::answers::peek_answer;
use crate::state::State;
use crate::value::{Bits, Calculator, OFFSET_BITS, Value, plain_access};

enum Item {
    Space,
    Literal(u8),
    Field(Field),
}

struct Field {
    conversion: Conversion,
    width: Option<i64>,
    is_stored: bool,
    /// The width of the number that it stores, or 0.
    bits: u32,
}

enum Conversion {
    Integer {
        base: u64,
        signed: bool,
    },
    Characters,
    Word,
    Set {
        ranges: Vec<(u8, u8)>,
        is_negated: bool,
    },
    Position,
    /// One with no model, such as a float.
    Other,
}

/// What is stored through one argument.
enum Stored {
    /// With the width that it is stored in.
    Number(Bits, u32),
    Text(Vec<Bits>),
}

/// `Pass` for a format that has no model.
pub(super) fn scan_string<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let has_model = |item: &Item| !matches!(item, Item::Field(Field { conversion: Conversion::Other, .. }));
    let items = scan_format(vm, state, site.value(1)?)?;
    let Some(items) = items.filter(|items| items.iter().all(has_model)) else { return Ok(Reply::Pass) };
    let text = site.value(0)?;
    let cursor = cursor(vm, state, text, true)?;
    let (mut at, mut stored, mut count, mut is_at_end) = (0, vec![], 0, false);
    for item in items {
        let conversion = if let Item::Field(field) = &item { Some(&field.conversion) } else { None };
        let is_space = matches!(item, Item::Space);
        if is_space || matches!(conversion, Some(Conversion::Integer { .. } | Conversion::Word)) {
            at += skip_spaces(vm, state, cursor.advanced(at))?;
        }
        if !is_space && !matches!(conversion, Some(Conversion::Position)) {
            is_at_end = byte_is(vm, state, cursor, at, &[(0, 0)])?;
            if is_at_end {
                break;
            }
        }
        match item {
            Item::Space => {}
            Item::Literal(byte) if byte_is(vm, state, cursor, at, &[(byte, byte)])? => at += 1,
            Item::Literal(_) => break,
            Item::Field(Field { conversion: Conversion::Position, is_stored, bits, .. }) => {
                stored.extend(is_stored.then_some(Stored::Number(Bits::offset(at), bits)));
            }
            Item::Field(field @ Field { is_stored, .. }) => {
                let is_text = matches!(field.conversion, Conversion::Word | Conversion::Set { .. });
                let to = site.value(2 + stored.len()).ok().filter(|_| is_stored);
                if let (true, None, Some(to)) = (is_text, field.width, to) {
                    let room = room_for_text(vm, state, to);
                    try_long_lengths(vm, state, text, room)?;
                }
                let Some((value, length)) = scan_field(vm, state, cursor.advanced(at), &field)? else {
                    break;
                };
                at += length;
                count += i64::from(is_stored);
                stored.extend(is_stored.then_some(value));
            }
        }
    }
    for (argument, value) in (2..).zip(stored) {
        let to = site.value(argument)?;
        match value {
            Stored::Text(bytes) => write_text(vm, state, to, &bytes)?,
            Stored::Number(number, bits) => {
                check_fits(vm, state, site.arguments[argument], bits)?;
                let ty = Scalar::Int { bits, signed: false };
                let value = vm.convert(state, number.into(), SIZE, ty)?;
                vm.store(state, to, value, plain_access(ty))?;
            }
        }
    }
    Ok(Reply::Number(Bits::offset(if is_at_end && count == 0 { -1 } else { count }), SIZE))
}

/// The position of the first argument that it stores through.
pub(super) fn first_target(site: &Site) -> usize {
    if site.name.ends_with("fscanf") || site.name.ends_with("sscanf") { 2 } else { 1 }
}

/// Checks the arguments against the most that a format which is not followed may store there.
pub(super) fn check_targets<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow {
    let first = first_target(site);
    let items = scan_format(vm, state, site.value(first - 1)?)?.unwrap_or_default();
    let fields = items.into_iter().filter_map(|item| match item {
        Item::Field(field) if field.is_stored => Some(field),
        _ => None,
    });
    for (argument, Field { conversion, width, bits, .. }) in (first..site.arguments.len()).zip(fields) {
        let to = site.value(argument)?;
        let most = match conversion {
            // The string that is scanned may be short enough.
            Conversion::Word | Conversion::Set { .. } if site.name.ends_with("sscanf") => continue,
            Conversion::Word | Conversion::Set { .. } => width.map_or(i64::MAX, |it| it.saturating_add(1)),
            Conversion::Characters => width.unwrap_or(1),
            _ => {
                check_fits(vm, state, site.arguments[argument], bits)?;
                continue;
            }
        };
        let Some(room) = room_for_text(vm, state, to).filter(|room| (1..most).contains(room)) else {
            continue;
        };
        let suffix = format!(".arg{} is too long", argument + 1);
        let label =
            peek_answer(state, &site.label()).then(|it| crate::Route::Argument(it, argument), &suffix);
        let is_long = vm.plain_variable(&label, 1, false, Provenance::Byte);
        let size = vm.terms.choose(is_long, OFFSET_BITS, Bits::offset(room + 1), Bits::Known(1));
        reach_text(vm, state, to, size)?;
    }
    Ok(())
}

/// Checks that an argument leads to room for a number.
fn check_fits<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, target: (Value, TypeRef), bits: u32) -> Flow {
    let (to, pointer) = target;
    let (types, size) = (vm.program.types(pointer), u64::from(bits / 8));
    check_room(vm, state, to, Bits::Known(size), Intent::Write)?;
    match types.pointee(pointer.id).and_then(|id| types.scalar(id)).map(|ty| vm.size_of(ty)) {
        Some(room) if room < size => {
            let detail = Detail::PastMember { size: Bits::Known(size), room: room as i64 };
            Err(vm.fail(state, FaultKind::OutOfBounds, detail))
        }
        _ => Ok(()),
    }
}

fn scan_format<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, format: Value) -> Flow<Option<Vec<Item>>> {
    Ok(known_text(vm, state, format)?.and_then(|format| parse_format(format, vm.program.target())))
}

/// The value and the length of a field, or `None` if the text does not match.
fn scan_field<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    cursor: Cursor,
    &Field { ref conversion, width, bits, .. }: &Field,
) -> Flow<Option<(Stored, i64)>> {
    let (ranges, is_negated, width) = match conversion {
        Conversion::Integer { base, signed } => {
            let parsed = parse_digits(vm, state, cursor, *base, width)?;
            let length = vm.settle(state, parsed.end)?;
            // glibc takes the `x` of a bare `0x`, which `strtol` leaves.
            let may_be_hex = length > 0 && !matches!(base, 8 | 10);
            if may_be_hex && byte_is(vm, state, cursor, length, &[(b'x', b'x'), (b'X', b'X')])? {
                return Err(Halt::Cut(crate::CutReason::Sampled("sscanf".into())));
            }
            let (value, overflows) = fit(vm, &parsed, OFFSET_BITS, *signed);
            set_errno_if(vm, state, overflows, RANGE_ERROR);
            return Ok((length > 0).then_some((Stored::Number(value, bits), length)));
        }
        Conversion::Word => (SPACES, true, width),
        Conversion::Set { ranges, is_negated } => (&ranges[..], *is_negated, width),
        _ => (&[][..], true, width.or(Some(1))),
    };
    let mut run = scan(vm, state, cursor, width.map(Bits::offset), |vm, byte| {
        let is_member = is_in(vm, 8, byte, ranges);
        let stops = if is_negated { is_member } else { vm.terms.negate(is_member) };
        let is_end = vm.terms.equals(8, byte, 0);
        vm.terms.either(stops, is_end)
    })?;
    let length = vm.settle(state, run.length)?;
    run.bytes.truncate(length as usize);
    run.bytes.extend((!matches!(conversion, Conversion::Characters)).then_some(Bits::Known(0)));
    Ok((length > 0).then_some((Stored::Text(run.bytes), length)))
}

fn parse_format(format: Vec<u8>, target: &Target) -> Option<Vec<Item>> {
    let (mut rest, mut items) = (format.into_iter().peekable(), vec![]);
    while let Some(byte) = rest.next() {
        match byte {
            b'\t'..=b'\r' | b' ' => items.push(Item::Space),
            0x80.. => return None,
            b'%' if rest.next_if_eq(&b'%').is_some() => items.extend([Item::Space, Item::Literal(b'%')]),
            b'%' => items.push(parse_field(&mut rest, target)?),
            _ => items.push(Item::Literal(byte)),
        }
    }
    Some(items)
}

fn parse_field(rest: &mut Peekable<impl Iterator<Item = u8>>, target: &Target) -> Option<Item> {
    let is_stored = rest.next_if_eq(&b'*').is_none();
    let digits: String = std::iter::from_fn(|| rest.next_if(u8::is_ascii_digit)).map(char::from).collect();
    let size: Vec<_> = std::iter::from_fn(|| rest.next_if(|size| b"hlLqzjtm".contains(size))).collect();
    let letter = rest.next()?;
    let is_float = b"aefg".contains(&letter.to_ascii_lowercase());
    let bits = match &size[..] {
        _ if b"cs[p".contains(&letter) => 0,
        [] if is_float => 32,
        b"L" if is_float => target.long_double_bits().unwrap_or(target.double.bits()),
        _ if is_float => target.double.bits(),
        [] => target.int.bits(),
        b"hh" => 8,
        b"h" => 16,
        b"l" => target.long.bits(),
        b"z" | b"t" => target.pointer.bits(),
        _ => target.long_long.bits(),
    };
    let conversion = match letter {
        b'd' => Conversion::Integer { base: 10, signed: true },
        b'i' => Conversion::Integer { base: 0, signed: true },
        b'u' => Conversion::Integer { base: 10, signed: false },
        b'o' => Conversion::Integer { base: 8, signed: false },
        b'x' | b'X' => Conversion::Integer { base: 16, signed: false },
        b'n' => Conversion::Position,
        b'[' if !size.is_empty() => parse_set(rest).map(|_| Conversion::Other)?,
        _ if is_float || letter == b'p' || !size.is_empty() => Conversion::Other,
        b'c' => Conversion::Characters,
        b's' => Conversion::Word,
        b'[' => parse_set(rest)?,
        _ => return None,
    };
    let width = digits.parse().ok().filter(|width| *width > 0);
    Some(Item::Field(Field { conversion, width, is_stored, bits }))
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

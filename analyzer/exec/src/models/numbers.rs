//! Parsing numbers: `strtol`, `atoi`, `strtod` and their kin.

use pathlens_ir::{Real, Scalar};
use pathlens_solver::BinaryOp::{Add, Eq, Mul, Sub, ULe, ULt};
use pathlens_solver::mask;

use super::ctype::is_in;
use super::errno::{RANGE_ERROR, set_errno_if};
use super::scan::{Cursor, byte_is, cursor, is_below, scan, scan_byte};
use super::{Reply, SIZE, Site, argument, is_surely_null};
use crate::characters::SPACES;
use crate::machine::{Flow, Halt, Machine};
use crate::run::samples::sample;
use crate::state::State;
use crate::value::{Bits, Calculator, OFFSET_BITS, POINTER};

/// How many spaces an input may have before a number, unless the path needs more.
const MOST_SPACES: u64 = 1;
/// Texts that are tried where an input is parsed as a float.
const FLOAT_SAMPLES: [&str; 9] = ["1.5", "-2", "0", "x", "1000", "0.25", "3x", "1e999", "nan"];

/// The digits at the start of a string.
pub(super) struct Parsed {
    /// Wide enough for the digits read, or held at a value above every type's.
    magnitude: Bits,
    width: u32,
    is_negative: Bits,
    pub end: Bits,
}

pub(super) fn model_numbers<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let target = vm.program.target();
    let name = site.name.trim_start_matches("__isoc23_");
    let (bits, signed) = match name {
        "atoi" | "atol" | "strtol" => (target.long.bits(), true),
        "atoll" | "strtoll" | "strtoimax" => (target.long_long.bits(), true),
        "strtoul" => (target.long.bits(), false),
        "strtoull" | "strtoumax" => (target.long_long.bits(), false),
        "atof" | "strtod" => return parse_float(vm, state, site, target.double.bits()),
        "strtof" => return parse_float(vm, state, site, 32),
        "strtold" => {
            return target.long_double_bits().map_or(Ok(Reply::Pass), |it| parse_float(vm, state, site, it));
        }
        _ => return Ok(Reply::Pass),
    };
    let base = if name.starts_with("ato") { Bits::Known(10) } else { argument(vm, state, site, 2, SIZE)? };
    let base = sample(vm, state, name, base, OFFSET_BITS, &[10, 16, 0].map(Bits::Known))? as u64;
    if base == 1 || base > 36 {
        return Err(Halt::unsupported(&format!("`{name}` with an invalid base")));
    }
    let cursor = cursor(vm, state, site.value(0)?, true)?;
    let parsed = parse_digits(vm, state, cursor, base, None)?;
    let (value, overflows) = fit(vm, &parsed, bits, signed);
    store_end(vm, state, site, parsed.end)?;
    set_errno_if(vm, state, overflows, RANGE_ERROR);
    Ok(Reply::Number(value, Scalar::Int { bits, signed }))
}

fn store_end<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, length: Bits) -> Flow {
    let Some(to) = site.value(1).ok().filter(|to| !is_surely_null(vm, state, *to)) else { return Ok(()) };
    let end = vm.offset(state, site.value(0)?, (length, SIZE), 1)?;
    vm.store(state, to, end, POINTER)
}

/// How many spaces come first.
pub(super) fn skip_spaces<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, cursor: Cursor) -> Flow<i64> {
    let spaces = scan(vm, state, cursor, None, |vm, byte| {
        let is_space = is_in(vm, 8, byte, SPACES);
        vm.terms.negate(is_space)
    })?;
    let are_few = vm.terms.on_offsets(ULe, spaces.length, Bits::Known(MOST_SPACES));
    if vm.inputs.is_input(cursor.object) && vm.is_possible(state, are_few) {
        vm.bound(state, are_few)?;
    }
    vm.settle(state, spaces.length)
}

/// Forks on the space, sign and prefix, which are rare; the digits make one term. It reads at most `width` bytes.
pub(super) fn parse_digits<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    cursor: Cursor,
    mut base: u64,
    width: Option<i64>,
) -> Flow<Parsed> {
    let mut at = skip_spaces(vm, state, cursor)?;
    let is_negative = byte_is(vm, state, cursor, at, &[(b'-', b'-')])?;
    at += i64::from(is_negative || byte_is(vm, state, cursor, at, &[(b'+', b'+')])?);
    if matches!(base, 0 | 16) && byte_is(vm, state, cursor, at, &[(b'0', b'0')])? {
        let is_hex = width.is_none_or(|width| at + 2 < width)
            && byte_is(vm, state, cursor, at + 1, &[(b'x', b'x'), (b'X', b'X')])?
            && byte_is(vm, state, cursor, at + 2, &[(b'0', b'9'), (b'a', b'f'), (b'A', b'F')])?;
        at += if is_hex { 2 } else { 0 };
        base = if is_hex || base == 16 { 16 } else { 8 };
    }
    let base = if base == 0 { 10 } else { base };
    let limit = width.map(|width| Bits::offset((width - at).max(0)));
    let digits = scan(vm, state, cursor.advanced(at), limit, |vm, byte| {
        let digit = digit_value(vm, byte, base);
        vm.terms.apply(Eq, 8, digit, Bits::Known(0xff))
    })?;
    let (magnitude, width) = accumulate(vm, &digits.bytes, digits.length, base);
    let is_empty = vm.terms.equals(OFFSET_BITS, digits.length, 0);
    let end = vm.terms.on_offsets(Add, digits.length, Bits::offset(at));
    let end = vm.terms.choose(is_empty, OFFSET_BITS, Bits::Known(0), end);
    Ok(Parsed { magnitude, width, is_negative: Bits::Known(is_negative.into()), end })
}

fn accumulate(vm: &mut Machine, bytes: &[Bits], length: Bits, base: u64) -> (Bits, u32) {
    const HELD: u32 = 65;
    let (mut so_far, mut result, mut width) = (Bits::Known(0), Bits::Known(0), 8);
    for (index, byte) in (0..).zip(bytes) {
        let wider = (width + base.ilog2() + 1).min(HELD + 7);
        (so_far, result) =
            (vm.terms.cast(so_far, width, wider, false), vm.terms.cast(result, width, wider, false));
        width = wider;
        let digit = digit_value(vm, *byte, base);
        let digit = vm.terms.cast(digit, 8, width, false);
        let scaled = vm.terms.apply(Mul, width, so_far, Bits::Known(base));
        so_far = vm.terms.apply(Add, width, scaled, digit);
        if width > HELD {
            let ceiling = vm.terms.number(width, 1 << HELD);
            let is_below = vm.terms.apply(ULt, width, so_far, ceiling);
            so_far = vm.terms.choose(is_below, width, so_far, ceiling);
        }
        let is_digit = is_below(vm, index, Some(length));
        result = vm.terms.choose(is_digit, width, so_far, result);
    }
    (result, width)
}

/// 0xff for a byte that is no digit.
fn digit_value(vm: &mut Machine, byte: Bits, base: u64) -> Bits {
    let letters = base.saturating_sub(10) as u8;
    let groups = [(b'0', base.min(10) as u8, 0), (b'a', letters, 10), (b'A', letters, 10)];
    let groups = groups.into_iter().filter(|(_, count, _)| *count > 0);
    groups.fold(Bits::Known(0xff), |other, (first, count, value)| {
        let is_member = is_in(vm, 8, byte, &[(first, first + count - 1)]);
        let digit = vm.terms.apply(Sub, 8, byte, Bits::Known((first - value).into()));
        vm.terms.choose(is_member, 8, digit, other)
    })
}

/// The value in a type, held at its limits, and whether that was needed.
pub(super) fn fit(vm: &mut Machine, parsed: &Parsed, bits: u32, signed: bool) -> (Bits, Bits) {
    let width = parsed.width.max(bits + 1);
    let magnitude = vm.terms.cast(parsed.magnitude, parsed.width, width, false);
    let largest = (mask(bits) >> u32::from(signed)) + u128::from(signed && parsed.is_negative == Bits::TRUE);
    let limit = vm.terms.number(width, largest);
    let overflows = vm.terms.apply(ULt, width, limit, magnitude);
    let positive = vm.terms.cast(parsed.magnitude, parsed.width, bits, false);
    let negative = vm.terms.apply(Sub, bits, Bits::Known(0), positive);
    let value = vm.terms.choose(parsed.is_negative, bits, negative, positive);
    let limit = vm.terms.number(bits, largest);
    (vm.terms.choose(overflows, bits, limit, value), overflows)
}

/// Fixes a string that inputs decide to the first sample that this state takes, if it takes any.
fn try_float_samples<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, cursor: Cursor) -> Flow {
    for sample in FLOAT_SAMPLES {
        let mut is_sample = Bits::TRUE;
        for (index, wanted) in (0..).zip(sample.bytes().chain([0])) {
            let Some(byte) = scan_byte(vm, state, cursor, index, is_sample)? else { break };
            let is_equal = vm.terms.equals(8, byte, wanted.into());
            is_sample = vm.terms.both(is_sample, is_equal);
        }
        if vm.decide(state, is_sample) {
            break;
        }
    }
    Ok(())
}

/// Follows a few samples, and the text in hand.
fn parse_float<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, width: u32) -> Flow<Reply> {
    let cursor = cursor(vm, state, site.value(0)?, true)?;
    try_float_samples(vm, state, cursor)?;
    let mut text = String::new();
    loop {
        let byte = scan_byte(vm, state, cursor, text.len() as i64, Bits::TRUE)?.ok_or(Halt::Impossible)?;
        if matches!(byte, Bits::Term(_)) && text.len() as i64 + 1 >= cursor.allowance {
            let is_end = vm.terms.equals(8, byte, 0);
            vm.bound(state, is_end)?;
        }
        match sample(vm, state, site.name, byte, 8, &[])? as u8 {
            0 | 0x80.. => break,
            // Whatever follows is no part of a number.
            b',' | b';' | b':' | b'/' | b']' | b'}' | b'"' => break,
            byte => text.push(byte.into()),
        }
    }
    let number = text.trim_start_matches(|space| matches!(space, '\t'..='\r' | ' '));
    let parse = |it: &str| {
        if is_hexadecimal(it) {
            parse_hexadecimal(width, it)
        } else {
            it.parse::<f64>().ok().and_then(|_| Real::parse(width, it))
        }
    };
    let mut lengths = (1..=number.len().min(400)).rev();
    let longest = lengths.find_map(|it| Some((parse(&number[..it])?, text.len() - number.len() + it)));
    let (value, end) = longest.unwrap_or((Real::new(width, 0), 0));
    let payload = text[end..].strip_prefix('(').filter(|_| value.is_nan()).and_then(|it| it.split_once(')'));
    let payload =
        payload.filter(|(it, _)| it.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
    store_end(vm, state, site, Bits::Known((end + payload.map_or(0, |(it, _)| it.len() + 2)) as u64))?;
    let letters = if is_hexadecimal(number) { ['p', 'P'] } else { ['e', 'E'] };
    let digits = text[..end].split(letters).next().unwrap_or_default();
    let is_extreme = !value.is_finite() || value.abs() < Real::least_normal(width);
    let is_outside = is_extreme
        && digits.contains(|digit: char| {
            digit != '0' && digit.is_digit(if is_hexadecimal(number) { 16 } else { 10 })
        });
    set_errno_if(vm, state, Bits::Known(is_outside.into()), RANGE_ERROR);
    Ok(Reply::Number(vm.real(value), Scalar::Float { bits: width }))
}

fn is_hexadecimal(number: &str) -> bool {
    number.strip_prefix(['+', '-']).unwrap_or(number).to_ascii_lowercase().starts_with("0x")
}

/// Unlike a literal, it needs no exponent.
fn parse_hexadecimal(width: u32, number: &str) -> Option<Real> {
    let exponent = if number.contains(['p', 'P']) { "" } else { "p0" };
    Real::parse(width, &format!("{number}{exponent}"))
}

//! The text that a `printf` format makes. Its length is settled by forking; its characters stay terms.

use std::iter::Peekable;

use pathlens_ir::{CompareOp, Real, Scalar, TypeRef};
use pathlens_solver::BinaryOp::{Add, Sub, UDiv, ULt, URem};

use super::long_strings::try_long_lengths;
use super::math::{sample_float, sample_int};
use super::memory::forbid_overlap;
use super::open_results::forbid_open;
use super::scan::{is_none_of, known_text, settled_text, text};
use super::{SIZE, Site, argument, argument_type, int, size_argument};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::outside::answers::type_for;
use crate::run::frames::passed_as;
use crate::state::{Cell, Directive, State};
use crate::value::{BYTE, Bits, Calculator, OFFSET_BITS, ObjectId, POINTER, Pointer, Value};

const WIDEST_FIELD: usize = 4096;

pub(super) enum Piece {
    Byte(u8),
    Directive(Directive),
}

pub(super) fn directives(pieces: &[Piece]) -> impl Iterator<Item = &Directive> {
    pieces.iter().filter_map(|piece| if let Piece::Directive(it) = piece { Some(it) } else { None })
}

/// Whether every directive has a model.
pub(super) fn can_render(pieces: &[Piece]) -> bool {
    directives(pieces).all(|directive| {
        let is_too_wide = directive.width > WIDEST_FIELD
            || (directive.conversion != b's' && directive.precision > Some(WIDEST_FIELD));
        let is_known = match (directive.conversion, &directive.size[..]) {
            (b'c' | b's', []) | (b'd' | b'i' | b'u' | b'x' | b'X' | b'o', _) => true,
            (_, [] | [b'l' | b'L']) => directive.is_float() && !directive.flags.contains(&b'#'),
            _ => false,
        };
        is_known && !is_too_wide
    })
}

/// The text of the format at this argument, for a buffer with `room`. `None` if it has no model.
pub(super) fn formatted<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    index: usize,
    room: Option<i64>,
) -> Flow<Option<Vec<Bits>>> {
    let mut arguments = site.arguments.to_vec();
    let is_list = site.name.starts_with('v');
    if is_list {
        let Some(listed) = listed_arguments(vm, state, site.value(index + 1)?)? else { return Ok(None) };
        arguments.splice(index + 1.., listed);
    }
    let pieces = format_pieces(vm, state, &Site { arguments: &arguments, ..*site }, index)?;
    let Some(pieces) = pieces.filter(|pieces| can_render(pieces)) else { return Ok(None) };
    for directive in directives(&pieces) {
        let Some((value, ty)) = arguments.get_mut(directive.argument) else { continue };
        if directive.conversion == b's' && directive.precision.is_none() {
            try_long_lengths(vm, state, *value, room)?;
        } else if is_list && directive.is_float() {
            let shown = shown_float(vm, directive).filter(|it| vm.width(*it) == vm.width(passed_as(vm, *ty)));
            *ty = shown.and_then(|it| type_for(vm, state, it)).unwrap_or(*ty);
        }
    }
    let text = render(vm, state, &Site { arguments: &arguments, ..*site }, &pieces)?;
    if !site.name.ends_with("asprintf") {
        forbid_own_text(vm, state, &Site { arguments: &arguments, ..*site }, (index, &pieces), text.len())?;
    }
    Ok(Some(text))
}

/// Checks that a text of this length is written over neither its format, at `index`, nor a string that it shows.
fn forbid_own_text<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    (index, pieces): (usize, &[Piece]),
    length: usize,
) -> Flow {
    let stated = site.name.ends_with("snprintf").then(|| size_argument(vm, state, site, 1)).transpose()?;
    if is_none_of(vm, state, stated) {
        return Ok(());
    }
    let (to, written) = (site.value(0)?, with_terminator(vm, Bits::Known(length as u64), stated));
    let strings = directives(pieces).filter(|it| it.conversion == b's' && it.precision != Some(0));
    for (argument, precision) in strings.map(|it| (it.argument, it.precision)).chain([(index, None)]) {
        let (from, limit) = (site.value(argument)?, precision.map(|limit| Bits::Known(limit as u64)));
        let read = match [to, from].map(|it| vm.resolve(state, it)) {
            [Value::Pointer(to), Value::Pointer(source)] if to.object == source.object => {
                let length = text(vm, state, from, limit)?.length;
                with_terminator(vm, length, limit)
            }
            _ if argument == index => continue,
            // The size does not matter between two objects.
            _ => Bits::Known(1),
        };
        forbid_overlap(vm, state, (to, written), (from, read))?;
    }
    Ok(())
}

/// The bytes in a string of this length, or `limit` if that is less.
fn with_terminator(vm: &mut Machine, length: Bits, limit: Option<Bits>) -> Bits {
    let whole = vm.terms.on_offsets(Add, length, Bits::Known(1));
    let Some(limit) = limit else { return whole };
    let fits = vm.terms.on_offsets(ULt, length, limit);
    vm.terms.choose(fits, OFFSET_BITS, whole, limit)
}

/// What is left in a `va_list`, each as an integer of its size, or else as a float. `None` if the list is an input.
fn listed_arguments<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    list: Value,
) -> Flow<Option<Vec<(Value, TypeRef)>>> {
    let holder = vm.live_object(state, list)?.object;
    if vm.inputs.is_input(holder) {
        return Ok(None);
    }
    let Value::Pointer(Pointer { object: object @ ObjectId::Made(_), offset: Bits::Known(next) }) =
        vm.load(state, list, POINTER)?
    else {
        return Ok(None);
    };
    let cells = state.memory.get(object).map(|block| block.written.within(next as i64, i64::MAX));
    let typed = |cell: &Cell| {
        let bits = (cell.end - cell.start) as u32 * 8;
        let integer = type_for(vm, state, Scalar::Int { bits, signed: true });
        cell.whole().zip(integer.or_else(|| type_for(vm, state, Scalar::Float { bits })))
    };
    Ok(cells.and_then(|cells| cells.iter().map(typed).collect()))
}

/// The pieces of the format at this argument. `None` if inputs decide its text.
pub(super) fn format_pieces<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    index: usize,
) -> Flow<Option<Vec<Piece>>> {
    let Some(format) = known_text(vm, state, site.value(index)?)? else { return Ok(None) };
    parse_format(format, index + 1, |at| sample_int(vm, state, site, at)).map(Some)
}

/// `argument` is the first that the format takes, and `star` gives the one for a `*`.
pub(super) fn parse_format(
    format: Vec<u8>,
    mut argument: usize,
    mut star: impl FnMut(usize) -> Flow<i64>,
) -> Flow<Vec<Piece>> {
    let (mut rest, mut pieces) = (format.into_iter().peekable(), vec![]);
    while let Some(byte) = rest.next() {
        if byte != b'%' || rest.next_if_eq(&b'%').is_some() {
            pieces.push(Piece::Byte(byte));
            continue;
        }
        let mut directive = Directive::default();
        directive.flags.extend(std::iter::from_fn(|| rest.next_if(|flag| b"-+ #0'".contains(flag))));
        let mut number = |rest: &mut Peekable<_>| -> Flow<i64> {
            if rest.next_if_eq(&b'*').is_none() {
                let digits = std::iter::from_fn(|| rest.next_if(u8::is_ascii_digit));
                return Ok(digits.fold(0, |sum, it| (sum * 10 + i64::from(it - b'0')).min(i32::MAX.into())));
            }
            argument += 1;
            star(argument - 1)
        };
        let width = number(&mut rest)?;
        directive.flags.extend((width < 0).then_some(b'-'));
        directive.width = width.unsigned_abs() as usize;
        if rest.next_if_eq(&b'.').is_some() {
            directive.precision = number(&mut rest)?.try_into().ok();
        }
        directive.size.extend(std::iter::from_fn(|| rest.next_if(|size| b"hlLzjtq".contains(size))));
        (directive.conversion, directive.argument) = (rest.next().unwrap_or(0), argument);
        // `%m` shows `errno`, and takes no argument.
        argument += usize::from(directive.conversion != b'm');
        pieces.push(Piece::Directive(directive));
    }
    Ok(pieces)
}

pub(super) fn render<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    pieces: &[Piece],
) -> Flow<Vec<Bits>> {
    let mut text = vec![];
    for piece in pieces {
        match piece {
            Piece::Byte(byte) => text.push(Bits::Known((*byte).into())),
            Piece::Directive(directive) => text.extend(render_directive(vm, state, site, directive)?),
        }
    }
    Ok(text)
}

fn render_directive<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    directive: &Directive,
) -> Flow<Vec<Bits>> {
    let (prefix, body, takes_zeros) = match (directive.conversion, &directive.size[..]) {
        (b'c', []) => (String::new(), vec![argument(vm, state, site, directive.argument, BYTE)?], false),
        (b's', []) => {
            let limit = directive.precision.map(|limit| Bits::Known(limit as u64));
            (String::new(), settled_text(vm, state, site.value(directive.argument)?, limit)?, false)
        }
        (b'd' | b'i' | b'u' | b'x' | b'X' | b'o', _) => {
            let (prefix, digits) = render_integer(vm, state, site, directive)?;
            (prefix, digits, directive.precision.is_none())
        }
        _ => {
            let ty = argument_type(vm, site, directive.argument);
            if shown_float(vm, directive) != Some(ty) {
                return Err(Halt::unsupported("a format for a float with an argument of another type"));
            }
            let value = sample_float(vm, state, site, directive.argument, ty)?;
            let digits = known(&render_float(value.abs(), directive));
            (sign(directive, value.is_negative()), digits, value.is_finite())
        }
    };
    let padding = |fill: &str| known(&fill.repeat(directive.width.saturating_sub(prefix.len() + body.len())));
    Ok(match (directive.flags.contains(&b'-'), directive.flags.contains(&b'0') && takes_zeros) {
        (true, _) => [known(&prefix), body.clone(), padding(" ")].concat(),
        (false, true) => [known(&prefix), padding("0"), body.clone()].concat(),
        (false, false) => [padding(" "), known(&prefix), body.clone()].concat(),
    })
}

/// The type that a directive for a float takes.
fn shown_float(vm: &Machine, directive: &Directive) -> Option<Scalar> {
    let target = vm.program.target();
    Some(Scalar::Float {
        bits: if directive.size == b"L" { target.long_double_bits()? } else { target.double.bits() },
    })
}

fn render_integer<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    directive: &Directive,
) -> Flow<(String, Vec<Bits>)> {
    let width = match &directive.size[..] {
        b"hh" => 8,
        b"h" => 16,
        [] => vm.width(int(vm)),
        _ => vm.width(argument_type(vm, site, directive.argument)).min(vm.width(SIZE)),
    };
    let ty = Scalar::Int { bits: width, signed: matches!(directive.conversion, b'd' | b'i') };
    forbid_open(vm, state, site.value(directive.argument)?);
    let mut value = argument(vm, state, site, directive.argument, ty)?;
    let is_negative = vm.compare(CompareOp::Lt, ty, value, Bits::Known(0));
    let is_negative = vm.decide(state, is_negative);
    if is_negative {
        value = vm.terms.apply(Sub, width, Bits::Known(0), value);
    }
    let (base, letters): (_, u8) = match directive.conversion {
        b'x' => (16, b'a'),
        b'X' => (16, b'A'),
        b'o' => (8, 0),
        _ => (10, 0),
    };
    let least = directive.precision.unwrap_or(1);
    let (mut digits, mut unit) = (vec![], 1u128);
    while unit >> width == 0 {
        let is_done = vm.terms.apply(ULt, width, value, Bits::Known(unit as u64));
        if digits.len() >= least && vm.decide(state, is_done) {
            break;
        }
        let digit = vm.terms.apply(UDiv, width, value, Bits::Known(unit as u64));
        let digit = vm.terms.apply(URem, width, digit, Bits::Known(base));
        let digit = vm.terms.cast(digit, width, 8, false);
        let is_decimal = vm.terms.apply(ULt, 8, digit, Bits::Known(10));
        let [decimal, letter] = [b'0', letters.wrapping_sub(10)].map(|it| Bits::Known(it.into()));
        let first = vm.terms.choose(is_decimal, 8, decimal, letter);
        digits.push(vm.terms.apply(Add, 8, digit, first));
        unit *= u128::from(base);
    }
    digits.resize(digits.len().max(least), Bits::Known(b'0'.into()));
    digits.reverse();
    let is_nonzero = vm.terms.is_nonzero(width, value);
    let prefix = match directive.conversion {
        b'd' | b'i' => sign(directive, is_negative),
        b'u' => String::new(),
        _ if !directive.flags.contains(&b'#') => String::new(),
        b'o' => {
            let has_zero = digits.first().map_or(Bits::FALSE, |it| vm.terms.equals(8, *it, b'0'.into()));
            if vm.decide(state, has_zero) { String::new() } else { "0".into() }
        }
        _ if !vm.decide(state, is_nonzero) => String::new(),
        hex => format!("0{}", char::from(hex)),
    };
    Ok((prefix, digits))
}

fn sign(directive: &Directive, is_negative: bool) -> String {
    let flag = [b'+', b' '].into_iter().find(|flag| directive.flags.contains(flag));
    if is_negative { Some(b'-') } else { flag }.map(char::from).into_iter().collect()
}

fn known(text: &str) -> Vec<Bits> {
    text.bytes().map(|byte| Bits::Known(byte.into())).collect()
}

fn render_float(value: Real, directive: &Directive) -> String {
    let precision = directive.precision.unwrap_or(6);
    let scientific = |precision: usize| {
        let text = format!("{value:.precision$e}");
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        (digits.to_owned(), exponent.parse::<i32>().unwrap_or(0))
    };
    let trim = |digits: String| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits,
    };
    let text = match directive.conversion.to_ascii_lowercase() {
        _ if !value.is_finite() => if value.is_nan() { "nan" } else { "inf" }.to_owned(),
        b'f' => format!("{value:.precision$}"),
        b'e' => {
            let (digits, exponent) = scientific(precision);
            format!("{digits}e{exponent:+03}")
        }
        _ => match scientific(precision.max(1) - 1) {
            (_, exponent) if (-4..precision.max(1) as i32).contains(&exponent) => {
                trim(format!("{value:.*}", (precision.max(1) as i32 - 1 - exponent) as usize))
            }
            (digits, exponent) => format!("{}e{exponent:+03}", trim(digits)),
        },
    };
    if directive.conversion.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
}

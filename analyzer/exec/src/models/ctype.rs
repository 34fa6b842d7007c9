//! `ctype.h` in the C locale, as functions and as the tables that glibc's macros index.

use pathlens_ir::Scalar;
use pathlens_solver::BinaryOp;

use super::open_results::{note_class_macro, open_result, other_truth};
use super::{Reply, Site, argument, int, library_object};
use crate::characters::CLASSES;
use crate::machine::{Flow, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator, Pointer};

/// The tables take any `char`, signed or not.
const TABLE: std::ops::Range<i64> = -128..256;

pub(super) fn model_ctype<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let int = int(vm);
    let width = vm.width(int);
    if let Some((name, bit, ranges)) = CLASSES.iter().find(|(name, ..)| *name == site.name) {
        let character = argument(vm, state, site, 0, int)?;
        let is_member = is_in(vm, width, character, ranges);
        // Compilers turn a call to `isdigit` into a comparison.
        let truth = Bits::Known(if *name == "isdigit" { 1 } else { *bit });
        let own = vm.terms.choose(is_member, width, truth, Bits::Known(0));
        let other = other_truth(vm, own);
        return Ok(Reply::Number(open_result(vm, state, site.call.result, own, other)?, int));
    }
    match site.name {
        "toupper" | "tolower" => {
            let character = argument(vm, state, site, 0, int)?;
            let changed = change_case(vm, width, character, site.name == "toupper");
            // glibc's table takes a negative `char` for the same character as its unsigned value.
            let shifted = vm.terms.apply(BinaryOp::Add, width, character, Bits::Known(128));
            let is_negative_char = vm.terms.apply(BinaryOp::ULt, width, shifted, Bits::Known(127));
            let unsigned = vm.terms.apply(BinaryOp::And, width, character, Bits::Known(0xff));
            Ok(Reply::Number(vm.terms.choose(is_negative_char, width, unsigned, changed), int))
        }
        "isascii" => {
            let character = argument(vm, state, site, 0, int)?;
            Ok(Reply::Number(is_in(vm, width, character, &[(0, 0x7f)]), Scalar::TRUTH))
        }
        "toascii" => {
            let character = argument(vm, state, site, 0, int)?;
            Ok(Reply::Number(vm.terms.apply(BinaryOp::And, width, character, Bits::Known(0x7f)), int))
        }
        "__ctype_b_loc" => {
            note_class_macro(vm, state, site);
            Ok(table(vm, state, ["the table of character classes", "__ctype_b"], 16, |character| {
                let has = |ranges: &[(u8, u8)]| {
                    ranges.iter().any(|(low, high)| (i64::from(*low)..=i64::from(*high)).contains(&character))
                };
                CLASSES.iter().filter(|(.., ranges)| has(ranges)).map(|(_, bit, _)| *bit as i64).sum()
            }))
        }
        "__ctype_tolower_loc" | "__ctype_toupper_loc" => {
            let (names, change): (_, fn(&u8) -> u8) = match site.name {
                "__ctype_tolower_loc" => {
                    (["the table of lowercase", "__ctype_tolower"], u8::to_ascii_lowercase)
                }
                _ => (["the table of uppercase", "__ctype_toupper"], u8::to_ascii_uppercase),
            };
            Ok(table(vm, state, names, 32, |it| if it == -1 { -1 } else { change(&(it as u8)).into() }))
        }
        _ => Ok(Reply::Pass),
    }
}

pub(super) fn is_in(vm: &mut Machine, width: u32, character: Bits, ranges: &[(u8, u8)]) -> Bits {
    ranges.iter().fold(Bits::FALSE, |any, (low, high)| {
        let is_above = vm.terms.apply(BinaryOp::SLe, width, Bits::Known((*low).into()), character);
        let is_below = vm.terms.apply(BinaryOp::SLe, width, character, Bits::Known((*high).into()));
        let is_inside = vm.terms.both(is_above, is_below);
        vm.terms.either(any, is_inside)
    })
}

pub(super) fn change_case(vm: &mut Machine, width: u32, character: Bits, to_upper: bool) -> Bits {
    let changes = is_in(vm, width, character, &[if to_upper { (b'a', b'z') } else { (b'A', b'Z') }]);
    let changed = vm.terms.apply(BinaryOp::Xor, width, character, Bits::Known(0x20));
    vm.terms.choose(changes, width, changed, character)
}

/// The address of a pointer to entry 0 of a table.
fn table<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    names: [&'static str; 2],
    bits: u32,
    entry: impl Fn(i64) -> i64,
) -> Reply {
    let (ty, size) = (Scalar::Int { bits, signed: false }, i64::from(bits / 8));
    let table =
        library_object(vm, state, names[0], ((TABLE.end - TABLE.start) * size) as u64, |vm, state, table| {
            for character in TABLE {
                let value = vm.terms.number(bits, entry(character) as u128);
                vm.write(state, table, (character - TABLE.start) * size, ty, value.into());
            }
        });
    let holder = library_object(vm, state, names[1], vm.size_of(Scalar::Pointer), |vm, state, holder| {
        let middle = Pointer { object: table, offset: Bits::offset(-TABLE.start * size) };
        vm.write(state, holder, 0, Scalar::Pointer, middle.into());
    });
    Reply::Value(Pointer::to(holder).into())
}

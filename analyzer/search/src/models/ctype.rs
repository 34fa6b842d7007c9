//! `ctype.h` in the C locale, as functions and as the tables that glibc's macros index.

use pathlens_ir::Scalar;
use pathlens_solver::BinaryOp;

use super::{Reply, Site};
use crate::machine::{Flow, Machine};
use crate::state::State;
use crate::value::{Bits, Calculator, Pointer};

/// Each class, its bit in glibc's table, and its characters.
const CLASSES: [(&str, u64, Ranges); 12] = [
    ("isupper", 0x100, &[(b'A', b'Z')]),
    ("islower", 0x200, &[(b'a', b'z')]),
    ("isalpha", 0x400, &[(b'A', b'Z'), (b'a', b'z')]),
    ("isdigit", 0x800, &[(b'0', b'9')]),
    ("isxdigit", 0x1000, &[(b'0', b'9'), (b'A', b'F'), (b'a', b'f')]),
    ("isspace", 0x2000, SPACES),
    ("isprint", 0x4000, &[(b' ', b'~')]),
    ("isgraph", 0x8000, &[(b'!', b'~')]),
    ("isblank", 0x1, &[(b'\t', b'\t'), (b' ', b' ')]),
    ("iscntrl", 0x2, &[(0, 0x1f), (0x7f, 0x7f)]),
    ("ispunct", 0x4, &[(b'!', b'/'), (b':', b'@'), (b'[', b'`'), (b'{', b'~')]),
    ("isalnum", 0x8, &[(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')]),
];
pub(super) const SPACES: &[(u8, u8)] = &[(b'\t', b'\r'), (b' ', b' ')];
/// The tables take any `char`, signed or not.
const TABLE: std::ops::Range<i64> = -128..256;

/// The function that holds for exactly these characters.
pub(crate) fn class_with(ranges: &[(u8, u8)]) -> Option<&'static str> {
    CLASSES.iter().find(|(.., own)| *own == ranges).map(|(name, ..)| *name)
}

impl<'p> Machine<'p> {
    pub(super) fn model_ctype(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let int = self.int();
        let width = self.width(int);
        if let Some((name, bit, ranges)) = CLASSES.iter().find(|(name, ..)| *name == site.name) {
            let character = self.argument(state, site, 0, int)?;
            let is_member = self.is_in(width, character, ranges);
            // Compilers turn a call to `isdigit` into a comparison.
            let truth = Bits::Known(if *name == "isdigit" { 1 } else { *bit });
            let own = self.terms.choose(is_member, width, truth, Bits::Known(0));
            let other = self.other_truth(own);
            return Ok(Reply::Number(self.open_result(state, site, own, other)?, int));
        }
        match site.name {
            "toupper" | "tolower" => {
                let character = self.argument(state, site, 0, int)?;
                let changed = self.change_case(width, character, site.name == "toupper");
                // glibc's table takes a negative `char` for the same character as its unsigned value.
                let shifted = self.terms.apply(BinaryOp::Add, width, character, Bits::Known(128));
                let is_negative_char = self.terms.apply(BinaryOp::ULt, width, shifted, Bits::Known(127));
                let unsigned = self.terms.apply(BinaryOp::And, width, character, Bits::Known(0xff));
                Ok(Reply::Number(self.terms.choose(is_negative_char, width, unsigned, changed), int))
            }
            "isascii" => {
                let character = self.argument(state, site, 0, int)?;
                Ok(Reply::Number(self.is_in(width, character, &[(0, 0x7f)]), Scalar::TRUTH))
            }
            "toascii" => {
                let character = self.argument(state, site, 0, int)?;
                Ok(Reply::Number(self.terms.apply(BinaryOp::And, width, character, Bits::Known(0x7f)), int))
            }
            "__ctype_b_loc" => {
                self.note_class_macro(state, site);
                Ok(self.table(state, ["the table of character classes", "__ctype_b"], 16, |character| {
                    let has = |ranges: &[(u8, u8)]| {
                        ranges
                            .iter()
                            .any(|(low, high)| (i64::from(*low)..=i64::from(*high)).contains(&character))
                    };
                    CLASSES.iter().filter(|(.., ranges)| has(ranges)).map(|(_, bit, _)| *bit as i64).sum()
                }))
            }
            "__ctype_tolower_loc" => {
                Ok(self.table(state, ["the table of lowercase", "__ctype_tolower"], 32, |character| {
                    if character == -1 { -1 } else { (character as u8).to_ascii_lowercase().into() }
                }))
            }
            "__ctype_toupper_loc" => {
                Ok(self.table(state, ["the table of uppercase", "__ctype_toupper"], 32, |character| {
                    if character == -1 { -1 } else { (character as u8).to_ascii_uppercase().into() }
                }))
            }
            _ => Ok(Reply::Pass),
        }
    }

    pub(super) fn is_in(&mut self, width: u32, character: Bits, ranges: &[(u8, u8)]) -> Bits {
        ranges.iter().fold(Bits::FALSE, |any, (low, high)| {
            let is_above = self.terms.apply(BinaryOp::SLe, width, Bits::Known((*low).into()), character);
            let is_below = self.terms.apply(BinaryOp::SLe, width, character, Bits::Known((*high).into()));
            let is_inside = self.terms.both(is_above, is_below);
            self.terms.either(any, is_inside)
        })
    }

    pub(super) fn change_case(&mut self, width: u32, character: Bits, to_upper: bool) -> Bits {
        let changes = self.is_in(width, character, &[if to_upper { (b'a', b'z') } else { (b'A', b'Z') }]);
        let changed = self.terms.apply(BinaryOp::Xor, width, character, Bits::Known(0x20));
        self.terms.choose(changes, width, changed, character)
    }

    /// The address of a pointer to entry 0 of a table.
    fn table(
        &mut self,
        state: &mut State<'p>,
        names: [&'static str; 2],
        bits: u32,
        entry: impl Fn(i64) -> i64,
    ) -> Reply {
        let (ty, size) = (Scalar::Int { bits, signed: false }, i64::from(bits / 8));
        let table = self.library_object(
            state,
            names[0],
            ((TABLE.end - TABLE.start) * size) as u64,
            |machine, state, table| {
                for character in TABLE {
                    let value = machine.terms.number(bits, entry(character) as u128);
                    machine.write(state, table, (character - TABLE.start) * size, ty, value.into());
                }
            },
        );
        let holder =
            self.library_object(state, names[1], self.size_of(Scalar::Pointer), |machine, state, holder| {
                let middle = Pointer { object: table, offset: Bits::offset(-TABLE.start * size) };
                machine.write(state, holder, 0, Scalar::Pointer, middle.into());
            });
        Reply::Value(Pointer::to(holder).into())
    }
}

type Ranges = &'static [(u8, u8)];

//! The functions of the library that a proof knows more of than their declarations say.

use pathlens_change::Side;
use pathlens_ir::{Call, Scalar, is_among};

use super::{Danger, Runner};
use crate::logic::{Home, Kind, Op, Term, Truth, Width};

/// These only read: the first through one pointer, and the second through two.
const SCANS: [&str; 2] =
    ["strlen strnlen strchr strrchr memchr", "strcmp strncmp memcmp strstr strspn strcspn strpbrk"];
/// These depend on the locale, which only an event can change.
const CHARACTER_CLASSES: &str = "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper";
/// These change no memory of the program's but `errno`.
const QUIET: &str =
    "printf fprintf puts fputs putchar putc fputc fwrite getchar getc fgetc malloc calloc strdup";

impl Runner<'_, '_> {
    /// The result, if it follows from the arguments and memory.
    pub(super) fn compute(&mut self, name: &str, call: &Call, arguments: &[Term]) -> Option<Term> {
        let types = &self.body.program.unit(self.site.function).types;
        let result = types.scalar(types.signature(call.signature)?.returns)?;
        let (name, width) = (name.trim_start_matches("__builtin_"), self.arithmetic(result)?);
        if name == "__errno_location" {
            return Some(self.errno());
        }
        if let Some(at) = SCANS
            .iter()
            .position(|it| is_among(name, it) && arguments.len() >= 2 - usize::from(name == "strlen"))
        {
            let range = if name == "strlen" { (0, width.range().1 / 2) } else { width.range() };
            let memory = self.variable(self.body.memory());
            let value = self.logic.scan(Op::Scan(name.into(), at + 1), memory, arguments, range);
            self.must_succeed(value, Danger::Access);
            return Some(value);
        }
        let (&[value], [(_, ty)]) = (arguments, &call.arguments[..]) else { return None };
        let given = self.arithmetic(types.scalar(*ty)?)?;
        if is_among(name, CHARACTER_CLASSES) {
            let (world, is_character) =
                (self.variable(self.body.world()), self.logic.is_between(value, (-128, 255)));
            self.require(is_character, Danger::Fault);
            return Some(self.unknown(name, &[value, world], result));
        }
        if is_among(name, "abs labs llabs") && given == width {
            let (is_negative, opposite) = (self.logic.is_negative(value), self.logic.sum(&[(value, -1)], 0));
            let magnitude = self.logic.select(is_negative, opposite, value);
            return Some(self.must_fit(magnitude, width));
        }
        self.count_bits(name.trim_end_matches('l'), value, given)
    }

    pub(super) fn is_quiet(&self, name: &str, call: &Call, arguments: &[Term]) -> bool {
        let types = &self.body.program.unit(self.site.function).types;
        let named = types.signature(call.signature).map_or(0, |it| it.parameters.len());
        // `%n` writes through a pointer, which only with `%hhn` is one to bytes.
        let format = named.checked_sub(1).and_then(|at| self.literal(*arguments.get(at)?));
        let writes_a_byte = format.is_some_and(|text| text.windows(3).any(|it| it == b"hhn"));
        let is_only_read = |ty| {
            types.pointee(ty).is_none_or(|it| types.size(it).is_none_or(|size| size == 1 && !writes_a_byte))
        };
        is_among(name, QUIET)
            && !pathlens_flow::has_memory_streams(self.body.program)
            && call.arguments.iter().skip(named).all(|(_, ty)| is_only_read(*ty))
    }

    pub(super) fn set_errno(&mut self, world: Term) {
        let ty = Scalar::Int { bits: self.body.program.target().int.bits(), signed: true };
        let (memory, address, value) =
            (self.variable(self.body.memory()), self.errno(), self.unknown("errno", &[world], ty));
        self.state.values[self.body.memory()] =
            self.logic.store(memory, address, value, self.logic.cell(ty, None));
    }

    /// The bytes of the constant that starts at an address.
    fn literal(&self, address: Term) -> Option<&[u8]> {
        let (Op::Address(home), _) = self.logic.application(address)? else { return None };
        let Kind::Constant { data, .. } = &self.logic.homes.get(*home).kind else { return None };
        Some(&data.bytes)
    }

    fn errno(&mut self) -> Term {
        let size = Some(self.body.program.target().int.size);
        let is_exposed =
            [Side::Old, Side::New].into_iter().any(|it| self.symbols.programs.flow(it).exposes_errno());
        let kind = Kind::Static { size, may_be_longer: false, is_exposed, is_writable: true };
        let home = self.logic.homes.intern("errno", Home { kind, name: "errno".into(), element: None });
        self.logic.address_of(home)
    }

    fn count_bits(&mut self, name: &str, value: Term, width: Width) -> Option<Term> {
        let (value, bit) = (self.logic.wrap(width.with_sign(false), value), Width { bits: 1, signed: false });
        let mut digits = |digit: Width| -> Vec<Term> {
            let shifts = (0..width.bits).step_by(digit.bits as usize);
            let shifted: Vec<_> = shifts.map(|shift| self.logic.floor(value, 1 << shift)).collect();
            shifted.into_iter().map(|it| self.logic.wrap(digit, it)).collect()
        };
        match name {
            "popcount" | "parity" => {
                let ones: Vec<_> = digits(bit).into_iter().map(|it| (it, 1)).collect();
                let count = self.logic.sum(&ones, 0);
                Some(if name == "parity" { self.logic.wrap(bit, count) } else { count })
            }
            "bswap16" | "bswap32" | "bswap64" => {
                let bytes = digits(Width { bits: 8, signed: false }).into_iter().rev();
                Some(self.logic.sum(&Vec::from_iter(bytes.zip((0..).map(|at| 1 << (8 * at)))), 0))
            }
            "ctz" | "clz" => {
                let mut bits = digits(bit);
                if name == "clz" {
                    bits.reverse();
                }
                let (mut are_clear, mut zeros) = (Truth::TRUE, vec![]);
                for bit in bits {
                    let is_clear = self.logic.is_zero(bit);
                    are_clear = self.logic.and(are_clear, is_clear);
                    zeros.push((self.logic.count(are_clear), 1));
                }
                let has_bit = self.logic.is_set(value);
                self.require(has_bit, Danger::Fault);
                Some(self.logic.sum(&zeros, 0))
            }
            _ => None,
        }
    }
}

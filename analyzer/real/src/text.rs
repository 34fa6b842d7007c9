//! Decimal text, in the forms that Rust has for `f64`. Digits are rounded once, with ties to even.

use std::fmt::{self, Debug, Display, Formatter, LowerExp, Write};

use crate::Real;

const LIMB: u64 = 1_000_000_000;

/// A magnitude, as `0.digits` times ten to the power of `point`.
#[derive(Clone)]
struct Decimal {
    digits: String,
    point: i64,
}

impl Decimal {
    /// All the digits of a finite number.
    fn of(number: Real) -> Self {
        if number.is_zero() {
            return Self { digits: String::new(), point: 1 };
        }
        let (fraction, exponent) = number.abs().resize(128).split();
        let whole = fraction.scale(128).to_integer(128, false).0;
        let (mut rest, exponent) =
            (whole >> whole.trailing_zeros(), exponent - 128 + whole.trailing_zeros() as i32);
        let mut limbs = vec![];
        while rest != 0 {
            limbs.push((rest % u128::from(LIMB)) as u64);
            rest /= u128::from(LIMB);
        }
        // A half is five tenths.
        let (base, count) = (if exponent < 0 { 5u64 } else { 2 }, exponent.unsigned_abs());
        for done in (0..count).step_by(12) {
            let (factor, mut carry) = (base.pow((count - done).min(12)), 0);
            for limb in &mut limbs {
                let product = *limb * factor + carry;
                (*limb, carry) = (product % LIMB, product / LIMB);
            }
            limbs.extend((carry != 0).then_some(carry));
        }
        let text: String = limbs.iter().rev().map(|limb| format!("{limb:09}")).collect();
        let text = text.trim_start_matches('0');
        Self {
            digits: text.trim_end_matches('0').into(),
            point: text.len() as i64 + i64::from(exponent.min(0)),
        }
    }

    fn rounded(mut self, count: i64) -> Self {
        let Some((kept, rest)) = self.digits.split_at_checked(count.max(0) as usize) else { return self };
        let goes_up = count >= 0 && (rest > "5" || rest == "5" && kept.ends_with(['1', '3', '5', '7', '9']));
        self.digits.truncate(kept.trim_end_matches(if goes_up { '9' } else { '0' }).len());
        if goes_up {
            let last = self.digits.pop();
            self.point += i64::from(last.is_none());
            self.digits.push(last.map_or('1', |digit| char::from(digit as u8 + 1)));
        }
        self
    }

    /// Writes the digits with the point after `before` of them, and `after` more.
    fn write(&self, f: &mut Formatter, before: i64, after: i64) -> fmt::Result {
        ((before - 1).min(0)..before + after).try_for_each(|at| {
            let digit = usize::try_from(at).ok().and_then(|at| self.digits.as_bytes().get(at));
            f.write_str(if at == before { "." } else { "" })?;
            f.write_char(digit.map_or('0', |digit| char::from(*digit)))
        })
    }
}

impl Real {
    /// As C spells it with GCC's built-in functions, in its own type.
    pub fn literal(self) -> String {
        let (sign, suffix) = match self.width {
            32 => (self.sign(), "f"),
            64 => (self.sign(), ""),
            _ => (self.sign(), "l"),
        };
        match self.is_nan() {
            true => format!("{sign}__builtin_nan{suffix}(\"\")"),
            false if !self.is_finite() => format!("{sign}__builtin_inf{suffix}()"),
            false => format!("{self:?}{}", suffix.replace('l', "L")),
        }
    }

    fn sign(self) -> &'static str {
        if self.is_negative() { "-" } else { "" }
    }

    fn write(
        self,
        f: &mut Formatter,
        digits: impl FnOnce(&mut Formatter, Decimal) -> fmt::Result,
    ) -> fmt::Result {
        if !self.is_finite() {
            return write!(f, "{}", self.to_f64());
        }
        f.write_str(self.sign())?;
        digits(f, Decimal::of(self))
    }
}

/// With six places, unless the precision says otherwise.
impl Display for Real {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let places = f.precision().unwrap_or(6) as i64;
        self.write(f, |f, exact| {
            let count = exact.point + places;
            let decimal = exact.rounded(count);
            decimal.write(f, decimal.point, places)
        })
    }
}

/// With six places, unless the precision says otherwise.
impl LowerExp for Real {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let places = f.precision().unwrap_or(6) as i64;
        self.write(f, |f, exact| {
            let decimal = exact.rounded(places + 1);
            decimal.write(f, 1, places)?;
            write!(f, "e{}", decimal.point - 1)
        })
    }
}

/// With as few digits as read back as the same number.
impl Debug for Real {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.width {
            32 => return write!(f, "{:?}", f32::from_bits(self.bits as u32)),
            64 => return write!(f, "{:?}", self.to_f64()),
            _ => {}
        }
        self.write(f, |f, exact| {
            let reads_back = |it: &Decimal| {
                Self::parse(self.width, &format!("0.{}e{}", it.digits, it.point)) == Some(self.abs())
            };
            let shortest =
                (1..40).map(|count| exact.clone().rounded(count)).find(reads_back).unwrap_or(exact);
            let (count, point) = (shortest.digits.len() as i64, shortest.point);
            if (-3..=21).contains(&point) {
                return shortest.write(f, point, (count - point).max(1));
            }
            shortest.write(f, 1, count - 1)?;
            write!(f, "e{}", point - 1)
        })
    }
}

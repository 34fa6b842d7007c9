//! The operations of machine integers, on their mathematical values.

use pathlens_ir::{BinaryOp, ShiftOp};

use super::{ANY, Logic, Node, Op, Range, Term, is_within};

/// An integer type of at most 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Width {
    pub(crate) bits: u32,
    pub(crate) signed: bool,
}

impl Width {
    pub(crate) fn range(self) -> Range {
        let low = if self.signed { -(self.period() / 2) } else { 0 };
        (low, low + self.period() - 1)
    }

    pub(crate) fn period(self) -> i128 {
        1 << self.bits
    }

    pub(crate) fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.range().0) & (self.period() - 1)) + self.range().0
    }

    pub(crate) fn with_sign(self, signed: bool) -> Self {
        Self { signed, ..self }
    }
}

impl Logic<'_> {
    pub(crate) fn wrap(&mut self, width: Width, term: Term) -> Term {
        if is_within(self.range(term), width.range()) {
            return term;
        }
        if let Some(cases) = self.constant_cases(term) {
            let cases: Vec<_> =
                cases.into_iter().map(|(when, value)| (when, self.number(width.wrap(value)))).collect();
            return self.choose(&cases);
        }
        let plain = self.unwrapped(width.bits, term);
        let (low, high) = self.range(plain);
        if (low, high) != ANY && high.checked_sub(low) == Some(width.wrap(high) - width.wrap(low)) {
            return self.plus(plain, width.wrap(low) - low);
        }
        self.intern(Node::Wrap(width, plain), width.range())
    }

    /// A term with the same low bits, and no wrapping that leaves those alone.
    pub(crate) fn unwrapped(&mut self, bits: u32, term: Term) -> Term {
        let (parts, constant) = self.as_sum(term);
        let inside = |logic: &Self, term| match *logic.node(term) {
            Node::Wrap(width, inner) if width.bits >= bits => inner,
            _ => term,
        };
        let least = |value| Width { bits, signed: true }.wrap(value);
        let mut opened = vec![];
        for (part, factor) in parts {
            let part = match self.node(part).clone() {
                Node::Product(all) if all.iter().any(|it| inside(self, *it) != *it) => {
                    let all: Vec<_> = all.iter().map(|it| inside(self, *it)).collect();
                    all.into_iter().reduce(|one, other| self.multiply(one, other)).unwrap_or(part)
                }
                _ => inside(self, part),
            };
            opened.push((part, least(factor)));
        }
        let whole = self.sum(&opened, least(constant));
        let (mut parts, constant) = self.as_sum(whole);
        parts.iter_mut().for_each(|(_, factor)| *factor = least(*factor));
        self.sum(&parts, least(constant))
    }

    /// A value that has not overflowed its own type needs no wrapping in a larger one.
    pub(crate) fn convert(&mut self, term: Term, from: Width, to: Width) -> Term {
        if is_within(from.range(), to.range()) { term } else { self.wrap(to, term) }
    }

    /// `Div` or `Rem`, which round toward zero.
    pub(crate) fn divide(&mut self, op: BinaryOp, width: Width, left: Term, right: Term) -> Term {
        let Some(divisor) = self.constant(right).filter(|it| *it > 0) else {
            return self.apply(Op::Bits(op, width), &[left, right], width.range());
        };
        if op == BinaryOp::Rem && self.range(left).0 >= 0 && divisor.count_ones() == 1 {
            return self.low_bits(left, divisor.trailing_zeros());
        }
        let (is_negative, down) = (self.is_negative(left), self.floor(left, divisor));
        let raised = self.plus(left, divisor - 1);
        let up = self.floor(raised, divisor);
        let quotient = self.select(is_negative, up, down);
        if op == BinaryOp::Div {
            return quotient;
        }
        // Wrapping changes no remainder, but tells its range.
        let rest = self.sum(&[(left, 1), (quotient, -divisor)], 0);
        let bits = (divisor - 1).max(1).ilog2() + 1;
        let signed = self.range(left).0 < 0;
        self.wrap(Width { bits: bits + u32::from(signed), signed }, rest)
    }

    pub(crate) fn shift(&mut self, op: ShiftOp, width: Width, value: Term, amount: Term) -> Term {
        match (op, self.constant(amount).filter(|it| (0..width.bits.into()).contains(it))) {
            (ShiftOp::Right, Some(amount)) => self.floor(value, 1 << amount),
            (ShiftOp::Left, Some(amount)) => {
                let product = self.sum(&[(value, 1 << amount)], 0);
                if width.signed { product } else { self.wrap(width, product) }
            }
            (_, None) => self.apply(Op::Shift(op, width), &[value, amount], width.range()),
        }
    }

    /// `And`, `Or` or `Xor`, of any number of operands.
    pub(crate) fn bitwise(&mut self, op: BinaryOp, width: Width, operands: &[Term]) -> Term {
        let all_ones = width.wrap(-1);
        let (mut constant, mut rest) = (if op == BinaryOp::And { all_ones } else { 0 }, vec![]);
        let mut pending = operands.to_vec();
        while let Some(term) = pending.pop() {
            match (self.application(term), self.constant(term).map(|it| width.wrap(it)), op) {
                (Some((inner, parts)), ..) if *inner == Op::Bits(op, width) => pending.extend(parts),
                (_, Some(value), BinaryOp::And) => constant &= value,
                (_, Some(value), BinaryOp::Or) => constant |= value,
                (_, Some(value), _) => constant ^= value,
                _ => rest.push(term),
            }
        }
        rest.sort_unstable();
        let repeats = rest.chunk_by(Term::eq).filter(|it| op != BinaryOp::Xor || it.len() % 2 == 1);
        let mut rest: Vec<_> = repeats.map(|it| it[0]).collect();
        let (neutral, absorbing) = if op == BinaryOp::And { (all_ones, 0) } else { (0, all_ones) };
        match (op, &rest[..]) {
            (_, []) => return self.number(constant),
            (BinaryOp::And | BinaryOp::Or, _) if constant == absorbing => return self.number(constant),
            (_, [only]) if constant == neutral => return *only,
            (BinaryOp::Xor, [only]) if constant == all_ones => return self.sum(&[(*only, -1)], all_ones),
            (BinaryOp::And, [only]) if constant > 0 && (constant + 1).count_ones() == 1 => {
                return self.low_bits(*only, constant.trailing_ones());
            }
            _ => rest.extend((constant != neutral).then(|| self.number(constant))),
        }
        if op != BinaryOp::And && self.share_no_bit(&rest) {
            return self.sum(&Vec::from_iter(rest.into_iter().map(|it| (it, 1))), 0);
        }
        let tops =
            rest.iter().map(|it| Some(self.range(*it)).filter(|it| is_within(*it, (0, width.range().1))));
        let top = match op {
            BinaryOp::And => tops.flatten().map(|it| it.1).min(),
            _ => tops
                .collect::<Option<Vec<_>>>()
                .map(|all| ones_up_to(all.iter().fold(0, |any, it| any | it.1))),
        };
        self.apply(Op::Bits(op, width), &rest, top.map_or(width.range(), |top| (0, top)))
    }

    fn low_bits(&mut self, term: Term, bits: u32) -> Term {
        if bits == 0 { self.number(0) } else { self.wrap(Width { bits, signed: false }, term) }
    }

    fn share_no_bit(&self, terms: &[Term]) -> bool {
        let mask = |term: &Term| {
            let ((parts, constant), (low, high)) = (self.as_sum(*term), self.range(*term));
            let zeros = parts.iter().fold(constant, |any, (_, factor)| any | factor).trailing_zeros();
            (low >= 0).then(|| if parts.is_empty() { constant } else { ones_up_to(high) >> zeros << zeros })
        };
        terms
            .iter()
            .try_fold(0, |taken, it| mask(it).filter(|own| own & taken == 0).map(|own| own | taken))
            .is_some()
    }
}

fn ones_up_to(value: i128) -> i128 {
    u128::MAX.checked_shr(value.leading_zeros()).unwrap_or(0) as i128
}

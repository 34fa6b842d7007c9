//! Polynomials, in one normal form.

use super::{ANY, Logic, Node, Range, Sort, Term};

/// A product of sums is multiplied out up to this many parts.
const MOST_PARTS: usize = 32;
const MOST_FACTORS: usize = 6;

/// Multiples of terms, and a constant.
pub(crate) type Sum = (Vec<(Term, i128)>, i128);

impl Logic<'_> {
    pub(crate) fn as_sum(&self, term: Term) -> Sum {
        match self.node(term) {
            Node::Sum(parts, constant) => (parts.to_vec(), *constant),
            _ => (vec![(term, 1)], 0),
        }
    }

    /// The parts may be sums themselves.
    pub(crate) fn sum(&mut self, parts: &[(Term, i128)], constant: i128) -> Term {
        let Some((flat, constant)) = self.flatten(parts, constant) else {
            let mut operands = vec![self.number(constant)];
            parts.iter().for_each(|(term, factor)| operands.extend([*term, self.number(*factor)]));
            return self.named("huge sum", Sort::Number, &operands, ANY);
        };
        if let ([(only, 1)], 0) = (&flat[..], constant) {
            return *only;
        }
        let scaled = flat.iter().map(|(term, factor)| product_range(self.range(*term), (*factor, *factor)));
        let range = scaled.fold((constant, constant), sum_range);
        self.intern(Node::Sum(flat.into(), constant), range)
    }

    pub(crate) fn add(&mut self, left: Term, right: Term) -> Term {
        self.sum(&[(left, 1), (right, 1)], 0)
    }

    pub(crate) fn subtract(&mut self, left: Term, right: Term) -> Term {
        self.sum(&[(left, 1), (right, -1)], 0)
    }

    pub(crate) fn plus(&mut self, term: Term, constant: i128) -> Term {
        self.sum(&[(term, 1)], constant)
    }

    pub(crate) fn multiply(&mut self, left: Term, right: Term) -> Term {
        let ((lefts, left_constant), (rights, right_constant)) = (self.as_sum(left), self.as_sum(right));
        let is_small = |(parts, constant): (&[(Term, i128)], i128)| {
            parts.iter().map(|it| it.1).chain([constant]).all(|it| it.unsigned_abs() <= 1 << 63)
        };
        if lefts.is_empty() || rights.is_empty() {
            let part = if lefts.is_empty() { (right, left_constant) } else { (left, right_constant) };
            return self.sum(&[part], 0);
        }
        for (sign, other) in [(left, right), (right, left)] {
            if let Some(cases) = self.constant_cases(sign) {
                let cases: Vec<_> =
                    cases.into_iter().map(|(when, factor)| (when, self.sum(&[(other, factor)], 0))).collect();
                return self.choose(&cases);
            }
        }
        if lefts.len() * rights.len() > MOST_PARTS
            || !is_small((&lefts, left_constant))
            || !is_small((&rights, right_constant))
        {
            return self.product(vec![left, right]);
        }
        let mut parts = vec![(left, right_constant)];
        for (other, times) in rights {
            parts.push((other, times * left_constant));
            for (one, factor) in &lefts {
                let factors = |term| match self.node(term) {
                    Node::Product(all) if 2 * all.len() <= MOST_FACTORS => all.to_vec(),
                    _ => vec![term],
                };
                parts.push((self.product([factors(*one), factors(other)].concat()), factor * times));
            }
        }
        self.sum(&parts, 0)
    }

    /// The quotient by a positive constant, rounded down.
    pub(crate) fn floor(&mut self, term: Term, divisor: i128) -> Term {
        let ((parts, constant), (low, high)) = (self.as_sum(term), self.range(term));
        let range =
            if (low, high) == ANY { ANY } else { (low.div_euclid(divisor), high.div_euclid(divisor)) };
        if range.0 == range.1 {
            return self.number(range.0);
        }
        if parts.iter().all(|(_, factor)| factor % divisor == 0) {
            let parts: Vec<_> = parts.into_iter().map(|(term, factor)| (term, factor / divisor)).collect();
            return self.sum(&parts, constant.div_euclid(divisor));
        }
        match *self.node(term) {
            Node::Floor(inner, first) if first.checked_mul(divisor).is_some() => {
                self.floor(inner, first * divisor)
            }
            _ => self.intern(Node::Floor(term, divisor), range),
        }
    }

    fn product(&mut self, mut factors: Vec<Term>) -> Term {
        factors.sort_unstable();
        let range = factors.iter().map(|it| self.range(*it)).fold((1, 1), product_range);
        self.intern(Node::Product(factors.into()), range)
    }

    /// `None` if a factor gets too large.
    fn flatten(&mut self, parts: &[(Term, i128)], mut constant: i128) -> Option<Sum> {
        let mut all = Vec::with_capacity(parts.len());
        for &(term, factor) in parts {
            let Node::Sum(inner, offset) = self.node(term) else {
                all.push((term, factor));
                continue;
            };
            constant = constant.checked_add(offset.checked_mul(factor)?)?;
            for (term, times) in inner.iter() {
                all.push((*term, times.checked_mul(factor)?));
            }
        }
        self.work += all.len() as u64 / 2;
        all.sort_unstable_by_key(|(term, _)| *term);
        let mut flat = vec![];
        for alike in all.chunk_by(|one, other| one.0 == other.0) {
            let factor = alike.iter().try_fold(0i128, |sum, (_, it)| sum.checked_add(*it))?;
            flat.extend((factor != 0).then_some((alike[0].0, factor)));
        }
        // Room is left for negating them, and for the constants that comparisons add.
        let fits = flat
            .iter()
            .map(|it| it.1)
            .chain([constant])
            .all(|it| it.unsigned_abs() < i128::MAX as u128 - (1 << 66));
        fits.then_some((flat, constant))
    }
}

fn sum_range(one: Range, other: Range) -> Range {
    let ends = one.0.checked_add(other.0).zip(one.1.checked_add(other.1));
    ends.filter(|_| one != ANY && other != ANY).unwrap_or(ANY)
}

fn product_range(one: Range, other: Range) -> Range {
    let corners = [(one.0, other.0), (one.0, other.1), (one.1, other.0), (one.1, other.1)];
    let widen = |(low, high): Range, (left, right): Range| {
        left.checked_mul(right).map(|it| (low.min(it), high.max(it)))
    };
    let ends = corners.into_iter().try_fold((i128::MAX, i128::MIN), widen);
    ends.filter(|_| one != ANY && other != ANY).unwrap_or(ANY)
}

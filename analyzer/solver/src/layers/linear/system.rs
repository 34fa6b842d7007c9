//! Linear inequalities over bounded integers: Fourier-Motzkin elimination, and a short search over splits.

use crate::domain::overlap;

pub(super) const MAX_UNKNOWNS: usize = 24;

/// With 32-bit factors and unknowns of about 64 bits, this keeps every sum inside `i128`.
const MAX_CONSTANT: u128 = 1 << 110;

/// A sum of multiples of unknowns, plus a constant. As a row, it says that the sum is at most 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Form {
    factors: [i32; MAX_UNKNOWNS],
    /// One bit for each factor that is not 0.
    support: u32,
    constant: i128,
}

#[derive(Clone, Default)]
pub(super) struct System {
    /// The range of each unknown. A row on one unknown is kept here.
    ranges: Vec<(i128, i128)>,
    rows: Vec<Form>,
    is_impossible: bool,
}

pub(super) enum Outcome {
    Solved(Vec<i128>),
    Impossible,
    GaveUp,
}

impl Form {
    pub(super) fn constant(constant: i128) -> Self {
        Self { constant, ..Self::default() }
    }

    pub(super) fn unknown(index: usize) -> Self {
        let mut form = Self { support: 1 << index, ..Self::default() };
        form.factors[index] = 1;
        form
    }

    pub(super) fn plus(mut self, constant: i128) -> Self {
        self.constant += constant;
        self
    }

    /// `self * j + other * k`, unless it grows too large.
    pub(super) fn combine(&self, j: i32, other: &Self, k: i32) -> Option<Self> {
        let constant =
            self.constant.checked_mul(j.into())?.checked_add(other.constant.checked_mul(k.into())?);
        let mut sum = Self::constant(constant.filter(|c| c.unsigned_abs() < MAX_CONSTANT)?);
        for i in members(self.support | other.support) {
            let factor = self.factors[i].checked_mul(j)?.checked_add(other.factors[i].checked_mul(k)?);
            sum.factors[i] = factor.filter(|&factor| factor != i32::MIN)?;
            sum.support |= u32::from(sum.factors[i] != 0) << i;
        }
        Some(sum)
    }

    pub(super) fn negated(&self) -> Self {
        Self { factors: self.factors.map(|factor| -factor), support: self.support, constant: -self.constant }
    }

    fn value(&self, values: &[i128]) -> i128 {
        members(self.support).fold(self.constant, |sum, i| sum + i128::from(self.factors[i]) * values[i])
    }

    /// The same row over integers with its factors divided by what they share, and that divisor.
    fn reduced(mut self) -> (Self, i128) {
        let divisor = members(self.support).fold(0, |divisor, i| gcd(self.factors[i].abs(), divisor)).max(1);
        if divisor > 1 {
            members(self.support).for_each(|i| self.factors[i] /= divisor);
            self.constant = -(-self.constant).div_euclid(divisor.into());
        }
        (self, divisor.into())
    }

    fn is_parallel(&self, other: &Self) -> bool {
        self.support == other.support && self.factors == other.factors
    }
}

impl System {
    /// Adds an unknown, if there is room.
    pub(super) fn unknown(&mut self, range: (i128, i128)) -> Option<Form> {
        (self.ranges.len() < MAX_UNKNOWNS).then(|| {
            self.ranges.push(range);
            Form::unknown(self.ranges.len() - 1)
        })
    }

    /// Requires that `row` is at most 0.
    pub(super) fn add(&mut self, row: Form) {
        let (row, _) = row.reduced();
        let (least, most) = self.span(&row);
        self.is_impossible |= least > 0;
        if least > 0 || most <= 0 {
            return;
        }
        if row.support.is_power_of_two() {
            let i = row.support.trailing_zeros() as usize;
            self.ranges[i] = overlap(self.ranges[i], allowed(row.factors[i], row.constant));
        } else if let Some(known) = self.rows.iter_mut().find(|known| known.is_parallel(&row)) {
            known.constant = known.constant.max(row.constant);
        } else {
            self.rows.push(row);
        }
    }

    /// Bounds on `form`, from the ranges and from the rows that speak of the very same sum.
    pub(super) fn range(&self, form: &Form) -> (i128, i128) {
        let at_most = |form: &Form| {
            let (reduced, divisor) = form.reduced();
            let row = self.rows.iter().find(|row| row.is_parallel(&reduced))?;
            form.constant.checked_sub(row.constant.checked_mul(divisor)?)
        };
        let by_rows =
            (at_most(&form.negated()).map_or(i128::MIN, |n| -n), at_most(form).unwrap_or(i128::MAX));
        overlap(self.span(form), by_rows)
    }

    /// Finds values near `hints` for which every row holds, and one row of each of the `choices`.
    pub(super) fn solve(self, choices: &[Vec<Form>], hints: &[i128], work: &mut i64) -> Outcome {
        let mut pending = vec![self];
        while let Some(system) = pending.pop() {
            *work -= 16 + system.rows.len() as i64;
            let Some(stages) = system.clone().eliminate(work) else {
                if *work < 0 {
                    return Outcome::GaveUp;
                }
                continue;
            };
            let split = match substitute(&stages, hints) {
                Err(Gap { unknown, above }) => {
                    let x = Form::unknown(unknown);
                    vec![x.plus(-above), x.negated().plus(above + 1)]
                }
                Ok(values) => match choices.iter().find(|rows| rows.iter().all(|row| row.value(&values) > 0))
                {
                    Some(rows) => rows.clone(),
                    None => return Outcome::Solved(values),
                },
            };
            pending.extend(split.into_iter().rev().map(|row| {
                let mut narrower = system.clone();
                narrower.add(row);
                narrower
            }));
        }
        Outcome::Impossible
    }

    fn span(&self, form: &Form) -> (i128, i128) {
        members(form.support).fold((form.constant, form.constant), |(least, most), i| {
            let (a, b) = (
                self.ranges[i].0 * i128::from(form.factors[i]),
                self.ranges[i].1 * i128::from(form.factors[i]),
            );
            (least + a.min(b), most + a.max(b))
        })
    }

    /// Removes the unknowns one by one. `None` on a contradiction, or when `work` falls below 0.
    fn eliminate(mut self, work: &mut i64) -> Option<Vec<Stage>> {
        let mut left = (1u32 << self.ranges.len()) - 1;
        let mut stages = Vec::with_capacity(self.ranges.len());
        while let Some(unknown) = self.cheapest(left) {
            left &= !(1 << unknown);
            let range = self.ranges[unknown];
            let rows: Vec<Form> = self.rows.extract_if(.., |row| row.factors[unknown] != 0).collect();
            let ends =
                [Form::unknown(unknown).plus(-range.1), Form::unknown(unknown).negated().plus(range.0)];
            for upper in rows.iter().chain(&ends).filter(|row| row.factors[unknown] > 0) {
                for lower in rows.iter().chain(&ends).filter(|row| row.factors[unknown] < 0) {
                    *work -= 1;
                    if let Some(row) = upper.combine(-lower.factors[unknown], lower, upper.factors[unknown]) {
                        self.add(row);
                    }
                    if self.is_impossible || *work < 0 {
                        return None;
                    }
                }
            }
            stages.push(Stage { unknown, range, rows });
        }
        (!self.is_impossible).then_some(stages)
    }

    /// The unknown among `candidates` whose removal makes the fewest rows.
    fn cheapest(&self, candidates: u32) -> Option<usize> {
        let mut counts = [[1u32; 2]; MAX_UNKNOWNS];
        for row in &self.rows {
            members(row.support).for_each(|i| counts[i][usize::from(row.factors[i] > 0)] += 1);
        }
        members(candidates).min_by_key(|&i| counts[i][0] * counts[i][1])
    }
}

/// What bounded an unknown when it was removed.
struct Stage {
    unknown: usize,
    range: (i128, i128),
    rows: Vec<Form>,
}

/// An unknown would have to lie between the integer `above` and the next.
struct Gap {
    unknown: usize,
    above: i128,
}

/// Picks values in the reverse order of removal.
fn substitute(stages: &[Stage], hints: &[i128]) -> Result<Vec<i128>, Gap> {
    let mut values = vec![0; hints.len()];
    for Stage { unknown, range, rows } in stages.iter().rev() {
        let ranges = rows.iter().map(|row| allowed(row.factors[*unknown], row.value(&values)));
        let (least, most) = ranges.fold(*range, overlap);
        if least > most {
            return Err(Gap { unknown: *unknown, above: most });
        }
        values[*unknown] = hints[*unknown].clamp(least, most);
    }
    Ok(values)
}

/// The `x` for which `factor * x + rest <= 0`.
fn allowed(factor: i32, rest: i128) -> (i128, i128) {
    let limit = if factor.abs() == 1 { -rest } else { (-rest).div_euclid(factor.abs().into()) };
    if factor > 0 { (i128::MIN, limit) } else { (-limit, i128::MAX) }
}

fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

fn gcd(a: i32, b: i32) -> i32 {
    if b <= 1 { if b == 0 { a } else { 1 } } else { gcd(b, a % b) }
}

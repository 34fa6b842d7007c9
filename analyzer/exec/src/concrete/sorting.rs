//! `qsort` and `bsearch`. The call runs again each time that the comparison returns.

use super::code::UNSET;
use super::{Engine, Flow};

impl Engine<'_> {
    /// The sign of what the comparison returned and the bounds so far, or `None` at the start.
    fn progress(&mut self) -> Option<(i64, (u64, u64))> {
        let (answer, unused) = (self.library.answer.take()?, 64 - self.program.target().int.bits());
        Some((((answer << unused) as i64).signum(), self.library.sorts.pop()?))
    }

    /// In the order of the model, so that equal elements end up alike.
    pub(super) fn sort(&mut self, [base, count, size, compare]: [u64; 4]) -> Flow<Option<u64>> {
        let (progress, element) = (self.progress(), |index: u64| base.wrapping_add(index.wrapping_mul(size)));
        let (mut sorted, mut moving) = progress.map_or((1, 1), |(_, bounds)| bounds);
        if let Some((1, _)) = progress {
            let spare = self.temporary(size, None)?;
            for (to, from) in [
                (spare, element(moving)),
                (element(moving), element(moving - 1)),
                (element(moving - 1), spare),
            ] {
                self.copy(to, from, size)?;
            }
            moving -= 1;
        }
        if progress.is_some_and(|(sign, _)| sign <= 0 || moving == 0) {
            (sorted, moving) = (sorted + 1, sorted + 1);
        }
        if sorted >= count {
            return Ok(Some(UNSET));
        }
        self.library.sorts.push((sorted, moving));
        self.call_back(compare, [element(moving - 1), element(moving)]).map(|()| None)
    }

    pub(super) fn search(&mut self, key: u64, [base, count, size, compare]: [u64; 4]) -> Flow<Option<u64>> {
        let middle = |(low, high): (u64, u64)| base.wrapping_add(low.midpoint(high).wrapping_mul(size));
        let (low, high) = match self.progress() {
            None => (0, count),
            Some((0, bounds)) => return Ok(Some(middle(bounds))),
            Some((-1, (low, high))) => (low, low.midpoint(high)),
            Some((_, (low, high))) => (low.midpoint(high) + 1, high),
        };
        if low >= high {
            return Ok(Some(0));
        }
        self.library.sorts.push((low, high));
        self.call_back(compare, [key, middle((low, high))]).map(|()| None)
    }
}

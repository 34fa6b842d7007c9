//! Copies what an input was compared with into the input.

use pathlens_exec::concrete::{Comparison, Key, Read, Reading, Sample};
use rustc_hash::{FxHashMap, FxHashSet};

use super::mutate::{Mutator, edit_sequence};
use super::scribe::{repeat, value_of};

/// How many entries try one comparison: if its other side is still open, and if not.
const TRIES_WHILE_OPEN: u8 = 8;
const TRIES: u8 = 2;
/// The rounds of a loop that count apart, as when it checks a signature.
const ROUNDS: u32 = 16;
const MOST_WORDS: usize = 1 << 10;
/// How many places that hold an operand are tried, from the one that was read last.
const MOST_PLACES: usize = 2;

#[derive(Default)]
pub(super) struct Operands {
    pub words: Vec<Vec<u8>>,
    /// Those that got a callee somewhere.
    pub numbers: Vec<u64>,
    known: FxHashSet<Vec<u8>>,
    tries: FxHashMap<(u32, u32, Option<u32>, bool), u8>,
    /// By place, and by whether the input is contrived.
    swept: FxHashSet<(u32, bool)>,
}

/// The fewest bytes, of 1, 2, 4 or 8, that a number can have been extended from.
fn size_of(bytes: &[u8]) -> usize {
    let fits = |size: &usize| {
        [0, if bytes[size - 1] >= 0x80 { 0xff } else { 0 }]
            .iter()
            .any(|high| bytes[*size..].iter().all(|it| it == high))
    };
    [1, 2, 4].into_iter().filter(|size| *size < bytes.len()).find(fits).unwrap_or(bytes.len())
}

impl Operands {
    /// True if it is taken.
    pub(super) fn offer_word(&mut self, word: &[u8]) -> bool {
        let is_taken = !word.is_empty() && self.words.len() < MOST_WORDS && self.known.insert(word.into());
        self.words.extend(is_taken.then(|| word.into()));
        is_taken
    }

    pub(super) fn offer_numbers(&mut self, numbers: impl Iterator<Item = u64>) {
        for number in numbers {
            if self.numbers.len() < MOST_WORDS && !self.numbers.contains(&number) {
                self.numbers.push(number);
            }
        }
    }

    /// True once for each place.
    pub(super) fn is_worth_a_sweep(&mut self, comparison: &Comparison, is_contrived: bool) -> bool {
        self.swept.insert((comparison.place, is_contrived))
    }

    pub(super) fn is_worth_a_try(
        &mut self,
        comparison: &Comparison,
        is_open: bool,
        is_contrived: bool,
    ) -> bool {
        let Comparison { place, round, operands, other_side, is_order, is_text, cursor, .. } = comparison;
        let is_met = operands[0] == operands[1] && !is_order;
        // An open side may need a longer input than those that have tried it.
        let depth = cursor.map_or(0, |(_, offset)| ROUNDS.min(offset as u32 / 4));
        let round = if is_open {
            depth
        } else if *is_order {
            0
        } else {
            ROUNDS.min(*round)
        };
        let tries = self.tries.entry((*place, round, other_side.map(|it| it.0), is_contrived)).or_default();
        if (is_met && !is_open) || *tries >= if is_open { TRIES_WHILE_OPEN } else { TRIES } {
            return false;
        }
        *tries += 1;
        // A constant mostly stands second.
        for operand in operands.iter().skip(usize::from(!is_text && !is_order)).filter(|it| !it.is_empty()) {
            let word = &operand[..if *is_text { operand.len() } else { size_of(operand) }];
            let is_plain = *is_text || (word.len() <= 4 && (!is_order || word.len() == 1));
            if is_plain && self.offer_word(word) {
                self.words.extend((!is_text && word.len() > 1).then(|| word.iter().rev().copied().collect()));
            }
        }
        true
    }
}

impl Mutator<'_, '_> {
    /// Samples for which a comparison may come out the other way.
    pub(super) fn mended(&mut self, sample: &Sample, reads: &[Read], comparison: &Comparison) -> Vec<Sample> {
        let (mut samples, [left, right]) = (vec![], &comparison.operands);
        let read = comparison.cursor.filter(|(key, _)| self.engine.gene(*key).stride > 0);
        let sequence =
            read.or_else(|| Some((reads.iter().rfind(|it| it.reading == Reading::Sequence)?.key, 0)));
        for (seen, wanted) in [(left, right), (right, left)] {
            if comparison.is_text {
                let Some((key, at)) = sequence else { break };
                samples.extend(self.replaced(sample, (key, at + seen.len()), seen, wanted, true));
                continue;
            }
            let nudges: &[i64] = if comparison.is_order { &[0, 1, -1] } else { &[i64::from(seen == wanted)] };
            for nudge in nudges {
                let wanted = &value_of(wanted).wrapping_add_signed(*nudge).to_le_bytes()[..seen.len()];
                samples.extend(self.with_number(sample, reads, [seen, wanted].map(value_of), seen.len()));
                let Some(cursor) = sequence.filter(|_| seen != wanted) else { continue };
                let least = size_of(seen).max(size_of(wanted));
                for size in
                    [1, 2, 4, 8].into_iter().filter(|it| (least..=seen.len().min(least.max(4))).contains(it))
                {
                    let [seen, wanted] = [&seen[..size], &wanted[..size]];
                    let is_first = size == least
                        && (seen.as_ptr() == left.as_ptr() || comparison.is_order)
                        && *nudge == nudges[0];
                    samples.extend(self.replaced(sample, cursor, seen, wanted, is_first));
                    if size > 1 {
                        let [seen, wanted] =
                            [seen, wanted].map(|it| Vec::from_iter(it.iter().rev().copied()));
                        samples.extend(self.replaced(sample, cursor, &seen, &wanted, is_first));
                    }
                }
            }
        }
        samples
    }

    /// Samples with each value for the byte that was read last, if what is compared may be its class in a table.
    pub(super) fn swept(
        &self,
        sample: &Sample,
        comparison: &Comparison,
    ) -> Option<impl Iterator<Item = Sample> + use<>> {
        let (key, end) = comparison.cursor.filter(|(key, _)| self.engine.gene(*key).stride == 1)?;
        let (at, seen) = (end.checked_sub(1)?, value_of(&comparison.operands[0]));
        let (own, sample) = (*sample.get(key)?.get(at)?, sample.clone());
        let initial = self.engine.gene(key).initial.clone();
        let with = move |byte| {
            let mut changed = sample.clone();
            changed.edit(key, &initial)[at] = byte;
            changed
        };
        (!comparison.is_text && !comparison.is_order && seen < 256 && seen != own.into())
            .then(|| (1..=u8::MAX).map(with))
    }

    /// With the numbers that are one value, or the length that is, made the other. Failing that, one is moved as far.
    fn with_number(
        &mut self,
        sample: &Sample,
        reads: &[Read],
        [seen, wanted]: [u64; 2],
        size: usize,
    ) -> Vec<Sample> {
        let integers = || reads.iter().rev().filter(|it| it.reading == Reading::Integer);
        let is_seen =
            |read: &&Read| (self.get(sample, **read) ^ seen) << (64 - 8 * size.min(read.size.into())) == 0;
        let mut chosen: Vec<_> = integers().filter(is_seen).copied().collect();
        self.random.shuffle(chosen.get_mut(1..).unwrap_or_default());
        if chosen.is_empty() {
            chosen.extend(integers().nth(self.random.usize(..integers().count().max(1))));
        }
        let moved = |read: &Read| {
            let mut moved = sample.clone();
            self.set(&mut moved, *read, self.get(sample, *read).wrapping_add(wanted.wrapping_sub(seen)));
            moved
        };
        let mut samples: Vec<_> = chosen.iter().take(MOST_PLACES).map(moved).collect();
        let is_as_long = |read: &&Read| {
            read.reading == Reading::Sequence && sample.get(read.key).map_or(0, |it| it.len()) as u64 == seen
        };
        if let Some(read) =
            reads.iter().find(is_as_long).filter(|_| wanted > seen && wanted <= self.longest as u64)
        {
            let mut longer = sample.clone();
            edit_sequence(self.engine, &mut longer, read.key, self.longest, |bytes| {
                repeat(bytes, bytes.len().saturating_sub(1)..bytes.len(), wanted as usize)
            });
            samples.push(longer);
        }
        samples
    }

    /// With some bytes replaced where they lie nearest before the cursor. If it `may_add`, they are also put at the
    /// end, since a reader may give zeros there.
    fn replaced(
        &self,
        sample: &Sample,
        (key, cursor): (Key, usize),
        seen: &[u8],
        wanted: &[u8],
        may_add: bool,
    ) -> Vec<Sample> {
        let bytes = sample.get(key).map_or(&[][..], |it| it);
        let holds = |at: &usize| seen.iter().zip(*at..).all(|(byte, at)| bytes.get(at).unwrap_or(&0) == byte);
        let last = cursor.saturating_sub(seen.len());
        let at_end = (last + 1..=bytes.len()).filter(|_| may_add && cursor >= bytes.len());
        let places = (0..=last)
            .rev()
            .take(if seen.is_empty() { 1 } else { 1 << 9 })
            .filter(holds)
            .take(MOST_PLACES)
            .chain(at_end.filter(holds));
        let replace = |at: usize| {
            let mut sample = sample.clone();
            edit_sequence(self.engine, &mut sample, key, self.longest, |bytes| {
                bytes.resize(bytes.len().max(at + seen.len()), 0);
                bytes.splice(at..at + seen.len(), wanted.iter().copied());
            });
            sample
        };
        places.map(replace).collect()
    }
}

//! Makes an input short and printable, with small numbers and no failure that it does not need.

use pathlens_exec::concrete::{End, Engine, Gene, Key, Read, Reading, Sample};

use super::mutate::edit_sequence;
use super::steps_after;
use crate::Stop;

/// Making an input plain has this many runs even if shortening it took all the work.
const LEAST_RUNS: usize = 24;
/// In elements.
const LONGEST: usize = 1 << 13;

struct Shrinker<'a, 'p, F> {
    engine: &'a mut Engine<'p>,
    best: Sample,
    keeps: F,
    left: u64,
    spare_runs: usize,
    stop: &'a Stop,
}

/// `keeps` says whether a run still does what it is kept for, and what work it took to tell.
pub(crate) fn shrink<'p>(
    engine: &mut Engine<'p>,
    sample: Sample,
    (work, stop): (u64, &Stop),
    keeps: impl FnMut(&mut Engine<'p>, &Sample, End) -> (bool, u64),
) -> Sample {
    engine.run(&sample);
    let most = engine.most_steps;
    engine.most_steps = steps_after(engine.coverage.steps).min(most);
    let reads = engine.reads().to_vec();
    let mut this = Shrinker { engine, best: sample, keeps, left: work, spare_runs: 0, stop };
    this.drop_unread(&reads);
    let mut sequences: Vec<_> =
        reads.iter().filter(|it| it.reading == Reading::Sequence).map(|it| it.key).collect();
    sequences.retain(|key| this.best.get(*key).is_some() || this.engine.gene(*key).length.is_some());
    for (key, _) in this.best.0.clone() {
        this.attempt(|_, sample| sample.0.retain(|(own, _)| *own != key));
    }
    sequences.iter().for_each(|key| this.cut(*key));
    this.spare_runs = LEAST_RUNS;
    reads
        .iter()
        .filter(|it| matches!(it.reading, Reading::Integer | Reading::Links | Reading::Float))
        .for_each(|read| this.lower(*read));
    sequences.iter().for_each(|key| this.thin_out(*key));
    this.spare_runs = LEAST_RUNS;
    sequences.iter().for_each(|key| this.make_plain(*key));
    this.engine.most_steps = most;
    this.best
}

impl<'p, F: FnMut(&mut Engine<'p>, &Sample, End) -> (bool, u64)> Shrinker<'_, 'p, F> {
    fn is_spent(&self) -> bool {
        self.left == 0 && self.spare_runs == 0
    }

    fn attempt(&mut self, change: impl FnOnce(&Engine, &mut Sample)) -> bool {
        if self.is_spent() {
            return false;
        }
        let mut sample = self.best.clone();
        change(self.engine, &mut sample);
        if sample == self.best {
            return false;
        }
        let end = self.engine.run(&sample);
        let (is_kept, work) = (self.keeps)(self.engine, &sample, end);
        let work = work + self.engine.take_work();
        self.stop.work.spend(work);
        self.spare_runs -= usize::from(self.left == 0);
        self.left = self.left.saturating_sub(work);
        if is_kept {
            self.best = sample;
        }
        is_kept
    }

    fn edit(&mut self, key: Key, edit: impl FnOnce(&mut Vec<u8>)) -> bool {
        self.attempt(|engine, sample| edit_sequence(engine, sample, key, LONGEST, edit))
    }

    fn length(&self, key: Key) -> usize {
        self.best.get(key).map_or(0, |it| it.len())
    }

    fn drop_unread(&mut self, reads: &[Read]) {
        self.attempt(|engine, sample| {
            let whole = std::mem::take(sample);
            for read in reads {
                let (Some(part), initial) = (whole.get(read.key), &engine.gene(read.key).initial) else {
                    continue;
                };
                match read.reading {
                    Reading::Sequence | Reading::WideFloat(_) => {
                        sample.edit(read.key, initial).clone_from(part)
                    }
                    _ => sample.set_number(*read, initial, whole.number(*read, initial)),
                }
            }
        });
    }

    /// Finds the shortest beginning that will do, by halves.
    fn cut(&mut self, key: Key) {
        let Gene { stride, length, .. } = *self.engine.gene(key);
        // Its length may say far more than it holds, and than any buffer does.
        let is_vast =
            length.is_some_and(|it| self.best.number(it, &self.engine.gene(it.key).initial) > LONGEST as u64);
        if !self.edit(key, |_| {}) && is_vast {
            self.spare_runs = LEAST_RUNS;
            _ = [256, LONGEST]
                .iter()
                .any(|size| self.edit(key, |bytes| bytes.resize(bytes.len().max(size * stride), 0)));
        }
        let (mut low, mut high) = (0, self.length(key) / stride);
        while low < high {
            let middle = low.midpoint(high);
            if self.edit(key, |bytes| bytes.truncate(middle * stride)) {
                high = middle
            } else {
                low = middle + 1
            }
        }
    }

    /// Takes out runs of elements, from long ones to single ones. A long input gets only the long ones.
    fn thin_out(&mut self, key: Key) {
        let (stride, length) = (self.engine.gene(key).stride, self.length(key));
        let sizes = std::iter::successors(Some(length / stride / 2), |size| Some(size / 2))
            .take_while(|size| *size > 0)
            .take(5);
        for size in sizes.map(|it| it * stride) {
            let mut at = 0;
            while at + size < self.length(key) && self.left > 0 {
                at += if self
                    .edit(key, |bytes| drop(bytes.drain(at.min(bytes.len())..(at + size).min(bytes.len()))))
                {
                    0
                } else {
                    size
                };
            }
        }
    }

    /// Text becomes letters, and other elements zero, in runs as long as will do.
    fn make_plain(&mut self, key: Key) {
        let gene = self.engine.gene(key);
        let (stride, is_text) = (gene.stride, gene.is_text || self.engine.holds_characters(key));
        let mut pending = std::collections::VecDeque::from([(0, self.length(key) / stride)]);
        while let Some((start, end)) = pending.pop_front().filter(|_| !self.is_spent()) {
            let is_plain = |byte: u8| if is_text { byte.is_ascii_alphanumeric() } else { byte == 0 };
            let range = start * stride..end * stride;
            let make = |bytes: &mut Vec<u8>| {
                bytes
                    .get_mut(range.clone())
                    .into_iter()
                    .flatten()
                    .filter(|it| !is_plain(**it))
                    .for_each(|it| *it = if is_text { b'a' } else { 0 })
            };
            let is_done = self
                .best
                .get(key)
                .and_then(|it| it.get(range.clone()))
                .is_none_or(|part| part.iter().all(|it| is_plain(*it)));
            if !is_done && !self.edit(key, make) && end - start > 1 {
                pending.extend([(start, start.midpoint(end)), (start.midpoint(end), end)]);
            }
        }
    }

    /// Finds a number nearer to zero that will do, by halves.
    fn lower(&mut self, read: Read) {
        let (initial, unused) = (self.engine.gene(read.key).initial.clone(), 64 - 8 * u32::from(read.size));
        let value = (self.best.number(read, &initial) << unused) as i64 >> unused;
        let mut set = |value: i64| self.attempt(|_, sample| sample.set_number(read, &initial, value as u64));
        if value == 0
            || set(0)
            || read.reading == Reading::Float
            || value.unsigned_abs() == 1
            || set(value.signum())
        {
            return;
        }
        let (mut fails, mut holds) = (value.signum(), value);
        while holds.abs_diff(fails) > 1 {
            // First the number of bits, and then the bits.
            let (low, high) = (fails.unsigned_abs().ilog2(), holds.unsigned_abs().ilog2());
            let middle =
                if high > low + 1 { value.signum() << low.midpoint(high) } else { fails.midpoint(holds) };
            if set(middle) { holds = middle } else { fails = middle }
        }
    }
}

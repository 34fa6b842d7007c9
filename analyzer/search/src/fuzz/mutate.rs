//! Random changes to a sample, and stretching it to the sizes that matter.

use fastrand::Rng;
use pathlens_exec::concrete::{Engine, Gene, Key, Read, Reading, Sample};
use pathlens_ir::Real;

use super::corpus::Entry;
use super::scribe::{Elements, Scribe, repeat};

const FLOATS: [f64; 12] = [0.0, 1.0, -1.0, 0.5, 0.1, 2.0, 10.0, 255.0, 1e-9, 1e20, f64::INFINITY, f64::NAN];
/// Just past a narrow counter's limit, and past the bounds of a symbolic search.
const USUAL_SIZES: [usize; 2] = [40, 257];
/// In elements. A byte can still count them.
pub(super) const PADDED: usize = 250;
/// A byte that counts them wraps to 0.
pub(super) const WRAPPING: usize = 256;
/// So many large bytes overflow a sum of 16 bits.
const HEAVY: usize = 600;
const MOST_SIZES: usize = 6;

pub(super) struct Mutator<'a, 'p> {
    pub engine: &'a Engine<'p>,
    pub random: &'a mut Rng,
    /// What the code has compared inputs with.
    pub words: &'a [Vec<u8>],
    pub numbers: [&'a [u64]; 2],
    /// In elements.
    pub longest: usize,
}

/// Changes the elements of a sequence, and keeps its length with it.
pub(super) fn edit_sequence(
    engine: &Engine,
    sample: &mut Sample,
    key: Key,
    longest: usize,
    edit: impl FnOnce(&mut Vec<u8>),
) {
    let gene = engine.gene(key);
    let length = gene.length.map(|read| (read, &engine.gene(read.key).initial));
    let count =
        length.map(|(read, initial)| sample.number(read, initial) as usize).filter(|count| *count <= longest);
    let bytes = sample.edit(key, &gene.initial);
    match count {
        Some(count) => bytes.resize(count * gene.stride, 0),
        None if gene.is_text => {
            bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()))
        }
        // The zeros at a part's end may be left out, even within an element.
        None => bytes.resize(bytes.len().next_multiple_of(gene.stride), 0),
    }
    edit(bytes);
    let count = bytes.len().div_ceil(gene.stride).min(longest);
    bytes.resize(count * gene.stride, 0);
    length.into_iter().for_each(|(read, initial)| sample.set_number(read, initial, count as u64));
}

impl Mutator<'_, '_> {
    pub(super) fn mutated(&mut self, entry: &Entry, other: &Sample) -> Sample {
        let (mut sample, reads) = (entry.sample.clone(), &entry.reads);
        for _ in 0..[1, 1, 1, 2, 2, 3, 4, 8][self.random.usize(..8)] * usize::from(!reads.is_empty()) {
            let mut draw = || reads[self.random.usize(..reads.len())];
            // A sequence has far more to change than a number has.
            let read = [draw(), draw(), draw()]
                .into_iter()
                .rev()
                .max_by_key(|it| it.reading == Reading::Sequence)
                .unwrap_or(reads[0]);
            let read = match self.random.u8(..8) {
                0 => reads[self.random.usize(..reads.len())],
                // However many numbers a run has read.
                1..4 => self.random.choice(&entry.sequences).copied().unwrap_or(read),
                _ => read,
            };
            self.change(&mut sample, read, entry, other);
        }
        sample
    }

    pub(super) fn set(&self, sample: &mut Sample, read: Read, value: u64) {
        sample.set_number(read, &self.engine.gene(read.key).initial, value);
    }

    pub(super) fn get(&self, sample: &Sample, read: Read) -> u64 {
        sample.number(read, &self.engine.gene(read.key).initial)
    }

    fn change(&mut self, sample: &mut Sample, read: Read, entry: &Entry, other: &Sample) {
        let (old, engine) = (self.get(sample, read), self.engine);
        let value = match read.reading {
            Reading::Sequence => {
                let cursor = entry.cursor.filter(|(key, _)| *key == read.key).map(|(_, offset)| offset);
                let other = other.get(read.key).map_or(&[][..], |it| it);
                let Gene { stride, is_text, .. } = *engine.gene(read.key);
                return edit_sequence(engine, sample, read.key, self.longest, |bytes| {
                    self.scribe().change(bytes, Elements { stride, is_text }, cursor, other)
                });
            }
            Reading::Links => {
                let count = self.random.usize(1..13);
                return self.lengthen(sample, &entry.reads, read, count);
            }
            Reading::Null(was) => (!was).into(),
            Reading::Table(count, _) => self.random.u8(..=count).into(),
            Reading::Truth => (old & 1) ^ 1,
            Reading::Failure(count) => {
                if old == 0 {
                    self.random.u64(1..=count.into())
                } else {
                    0
                }
            }
            Reading::Float => self.float(old, read.size),
            Reading::WideFloat(width) => return self.change_wide_float(sample, read, width),
            Reading::Integer if self.random.u8(..16) == 0 => self.get(other, read),
            Reading::Integer if self.random.u8(..16) == 0 => {
                let source = entry.reads[self.random.usize(..entry.reads.len())];
                self.get(sample, source).wrapping_add_signed(self.random.i64(-1..=1))
            }
            Reading::Integer => self.scribe().integer(old, read.size.into()),
        };
        self.set(sample, read, value);
    }

    fn scribe(&mut self) -> Scribe<'_> {
        let Self { engine, random, words, numbers, longest } = self;
        Scribe { random, words, texts: engine.texts(), numbers: *numbers, longest: *longest }
    }

    fn float(&mut self, old: u64, size: u8) -> u64 {
        let old = if size == 4 { f32::from_bits(old as u32).into() } else { f64::from_bits(old) };
        let value = match self.random.u8(..5) {
            0 => FLOATS[self.random.usize(..FLOATS.len())],
            1 => -old,
            2 => old + self.random.f64() * 2.0 - 1.0,
            3 => self.random.i32(-20..300).into(),
            _ => old * self.random.f64() * 4.0,
        };
        if size == 4 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    fn change_wide_float(&mut self, sample: &mut Sample, low: Read, width: u8) {
        let high = Read { offset: low.offset + 8, size: width / 8 - 8, ..low };
        let old = Real::new(
            width.into(),
            u128::from(self.get(sample, high)) << 64 | u128::from(self.get(sample, low)),
        );
        let new = Real::from_f64(width.into(), f64::from_bits(self.float(old.to_f64().to_bits(), 8))).bits();
        self.set(sample, low, new as u64);
        self.set(sample, high, (new >> 64) as u64);
    }

    /// Makes lists and trees have so many links.
    fn lengthen(&self, sample: &mut Sample, reads: &[Read], links: Read, count: usize) {
        sample
            .0
            .retain(|(key, _)| !reads.iter().any(|it| it.key == *key && it.reading == Reading::Null(true)));
        self.set(sample, links, count.min(self.longest) as u64);
    }

    /// With zeros after the last sequence that it has read, if that has a length.
    pub(super) fn padded(&self, sample: &Sample, reads: &[Read], count: usize) -> Option<Sample> {
        let has_length =
            |read: &&Read| read.reading == Reading::Sequence && self.engine.gene(read.key).length.is_some();
        let (key, mut sample) = (reads.iter().rfind(has_length)?.key, sample.clone());
        let size = count * self.engine.gene(key).stride;
        edit_sequence(self.engine, &mut sample, key, self.longest, |bytes| {
            bytes.resize(size.max(bytes.len()), 0)
        });
        Some(sample)
    }

    /// With what it has read last, or all of it, repeated up to each size that matters.
    pub(super) fn stretched(
        &mut self,
        sample: &Sample,
        reads: &[Read],
        cursor: Option<(Key, usize)>,
    ) -> Vec<Sample> {
        let is_size = |number: &u64| (8..self.longest as u64).contains(number);
        let mut sizes: Vec<_> =
            self.numbers.into_iter().flatten().copied().filter(is_size).map(|it| it as usize).collect();
        self.random.shuffle(&mut sizes);
        let sizes: Vec<_> =
            sizes.into_iter().take(MOST_SIZES).flat_map(|it| [it, it + 1]).chain(USUAL_SIZES).collect();
        let mut growing: Vec<_> =
            reads.iter().filter(|it| matches!(it.reading, Reading::Sequence | Reading::Links)).collect();
        self.random.shuffle(&mut growing);
        let mut samples = vec![];
        for (read, size) in
            growing.into_iter().take(3).flat_map(|read| sizes.iter().map(move |size| (*read, *size)))
        {
            let (mut sample, stride) = (sample.clone(), self.engine.gene(read.key).stride);
            let way = self.random.u8(..3);
            let grow = |bytes: &mut Vec<u8>| {
                let end = cursor
                    .filter(|(key, _)| *key == read.key)
                    .map_or(bytes.len(), |(_, it)| it.min(bytes.len()));
                // Zeros at the end are mostly where reading stopped.
                let end = if way < 2 && stride == 1 {
                    bytes[..end].iter().rposition(|it| *it != 0).map_or(0, |at| at + 1)
                } else {
                    end
                };
                let part =
                    [end.saturating_sub(stride)..end, 0..stride.min(end), 0..end][usize::from(way)].clone();
                repeat(bytes, part, size * stride);
            };
            match read.reading {
                Reading::Links => self.lengthen(&mut sample, reads, read, size),
                _ => edit_sequence(self.engine, &mut sample, read.key, self.longest, grow),
            }
            samples.push(sample);
        }
        for read in reads.iter().filter(|it| it.reading == Reading::Sequence).take(1) {
            let (mut sample, size) = (sample.clone(), HEAVY * self.engine.gene(read.key).stride);
            edit_sequence(self.engine, &mut sample, read.key, self.longest, |bytes| bytes.resize(size, 0x7f));
            samples.push(sample);
        }
        samples
    }
}

#[cfg(test)]
mod tests {
    use pathlens_ir::Program;

    use super::*;

    #[test]
    fn an_edit_sees_whole_elements_where_a_part_ends_within_one() {
        let source = "int f(const int *v) { int n = 0; while (v[n]) n++; return n; }";
        let program = Program::link(pathlens_c::compile_text(source).into(), []);
        let mut engine =
            Engine::new(&program, program.find("f").unwrap(), &Default::default(), Default::default())
                .unwrap();
        let mut sample = Sample::default();
        engine.run(&sample);
        let key = engine.reads().iter().find(|it| it.reading == Reading::Sequence).unwrap().key;
        *sample.edit(key, &Default::default()) = vec![1, 0, 0, 0, 2];
        edit_sequence(&engine, &mut sample, key, 16, |bytes| assert_eq!(bytes, &[1, 0, 0, 0, 2, 0, 0, 0]));
    }
}

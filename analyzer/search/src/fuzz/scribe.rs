//! Random changes to a number or a sequence, whichever input holds it.

use fastrand::Rng;

/// What text is often made of, beyond the code's own constants.
const WORDS: [&[u8]; 12] =
    [b"0", b"1", b"-1", b"0.1", b"9", b"0x1f", b"1e9", b"2147483648", b"a", b" ", b"\n", b"\xc3\xa9"];

pub(crate) struct Scribe<'a> {
    pub random: &'a mut Rng,
    /// What the code has compared inputs with, and its constant data.
    pub words: &'a [Vec<u8>],
    pub texts: &'a [&'a [u8]],
    pub numbers: [&'a [u64]; 2],
    /// In elements.
    pub longest: usize,
}

/// What a sequence is made of.
#[derive(Clone, Copy)]
pub(crate) struct Elements {
    pub stride: usize,
    pub is_text: bool,
}

/// Of up to eight bytes, the lowest first.
pub(crate) fn value_of(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |high, byte| high << 8 | u64::from(*byte))
}

/// Repeats some bytes in place, until there are `size` in all.
pub(super) fn repeat(bytes: &mut Vec<u8>, part: std::ops::Range<usize>, size: usize) {
    let pattern = if part.is_empty() { vec![b'a'] } else { bytes[part.clone()].to_vec() };
    bytes.splice(part.end..part.end, pattern.into_iter().cycle().take(size.saturating_sub(bytes.len())));
}

impl Scribe<'_> {
    fn number(&mut self) -> u64 {
        let all = self.numbers[usize::from(!self.numbers[1].is_empty() && self.random.bool())];
        self.random.choice(all).copied().unwrap_or(0)
    }

    pub(super) fn integer(&mut self, old: u64, size: usize) -> u64 {
        let bit = 1u64 << self.random.usize(..size * 8);
        match self.random.u8(..12) {
            0 => self.random.i64(-1..=2) as u64,
            1 | 2 => self.random.u64(..17),
            3 => self.random.u64(..300),
            4 => old.wrapping_add_signed(self.random.i64(-2..=2)),
            5 => old.wrapping_add_signed(self.random.i64(-32..=32)),
            6 | 7 => self.number().wrapping_add_signed(self.random.i64(-2..=2) / 2),
            8 => old ^ bit,
            9 => bit.wrapping_sub(self.random.u64(..2)),
            10 => self.random.u64(..) & (bit | (bit - 1)),
            _ => self.random.u64(..),
        }
    }

    /// Something to put among the elements.
    fn word(&mut self, Elements { stride, is_text }: Elements) -> Vec<u8> {
        let texts = self.texts;
        match self.random.u8(..10) {
            _ if stride > 1 => self.integer(0, stride).to_le_bytes()[..stride].to_vec(),
            0..3 if !self.words.is_empty() => self.words[self.random.usize(..self.words.len())].clone(),
            3 if !texts.is_empty() => texts[self.random.usize(..texts.len())].to_vec(),
            4 => WORDS[self.random.usize(..WORDS.len())].to_vec(),
            5 => vec![self.random.u8(b' '..=b'~')],
            6 | 7 if !is_text => {
                let size = 1 << self.random.u8(..3);
                let mut bytes = self.integer(0, size).to_le_bytes()[..size].to_vec();
                bytes[..if self.random.bool() { size } else { 0 }].reverse();
                bytes
            }
            _ => vec![self.random.u8(u8::from(is_text)..)],
        }
    }

    /// Up to `most` bytes, in whole elements, and mostly few.
    fn span(&mut self, most: usize, stride: usize) -> usize {
        let scale = 1 << self.random.u8(1..7);
        (self.random.usize(1..=scale) * stride).min(most)
    }

    /// `cursor` is how far it has been read, and `other` is one to splice with.
    pub(crate) fn change(
        &mut self,
        bytes: &mut Vec<u8>,
        elements: Elements,
        cursor: Option<usize>,
        other: &[u8],
    ) {
        let (length, stride) = (bytes.len(), elements.stride);
        // What was read last is likeliest to have stopped the run, and what was never read has no effect.
        let read = cursor.map_or(length, |it| it.min(length));
        let at = match self.random.u8(..8) {
            0..3 => read - self.span(read + stride, stride).saturating_sub(stride),
            3 => self.random.usize(..=length),
            _ => self.random.usize(..=read),
        } / stride
            * stride;
        let end = at + self.span(length - at, stride);
        match self.random.u8(..16) {
            0..4 => {
                let word = self.word(elements);
                bytes.splice(at..(at + word.len()).min(length), word);
            }
            4..7 => drop(bytes.splice(at..at, self.word(elements))),
            7 | 8 if at < length => {
                let old = value_of(&bytes[at..at + stride]);
                let new = if self.random.bool() {
                    old ^ 1 << self.random.usize(..stride * 8)
                } else {
                    self.integer(old, stride)
                };
                bytes[at..at + stride].copy_from_slice(&new.to_le_bytes()[..stride]);
            }
            9 | 10 => drop(bytes.drain(at..end)),
            11 => {
                let (copy, to) = (bytes[at..end].to_vec(), self.random.usize(..=length) / stride * stride);
                bytes.splice(to..if self.random.bool() { to } else { (to + copy.len()).min(length) }, copy);
            }
            12 | 13 if !other.is_empty() => {
                let from = if self.random.u8(..3) == 0 {
                    at.min(other.len())
                } else {
                    self.random.usize(..other.len()) / stride * stride
                };
                let (until, replaced) = if self.random.bool() {
                    (other.len(), length)
                } else {
                    (from + self.span(other.len() - from, stride), at)
                };
                bytes.splice(at..replaced, other[from..until].iter().copied());
            }
            14 if self.random.u8(..8) == 0 => {
                let size = if self.random.bool() {
                    length + self.span(usize::MAX, stride)
                } else {
                    (self.number() as usize).min(self.longest) * stride + stride
                };
                repeat(bytes, at..end.min(at + self.span(usize::MAX, stride)), size.min(length + 600));
            }
            14 if self.random.bool() => bytes.truncate(at),
            _ => {
                let (least, count) = (u8::from(elements.is_text), self.span(usize::MAX, stride));
                let same = [None, None, Some(least), Some(self.random.u8(least..))][self.random.usize(..4)];
                let at = if self.random.bool() { at } else { length };
                bytes.splice(
                    at..at,
                    std::iter::repeat_with(|| same.unwrap_or_else(|| self.random.u8(least..))).take(count),
                );
            }
        }
    }
}

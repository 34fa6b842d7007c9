//! Rules for extensions, extracts and concatenations, which put a value stored as bytes together again.

use crate::{Node, Term, Terms};

impl Terms {
    pub(super) fn rewrite_extension(&mut self, a: Term, bits: u32, signed: bool) -> Option<Term> {
        match self.node(a) {
            Node::ZeroExtend(x) => Some(self.resize(x, bits, false)),
            Node::SignExtend(x) if signed => Some(self.resize(x, bits, true)),
            Node::Extract { of, low: 0 } if self.domain(of).fits(self.bits(a), signed) => {
                Some(self.resize(of, bits, signed))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_extract(&mut self, a: Term, low: u32, bits: u32) -> Option<Term> {
        match self.node(a) {
            Node::Extract { of, low: base } => Some(self.extract(of, base + low, bits)),
            Node::ZeroExtend(x) | Node::SignExtend(x) if low + bits <= self.bits(x) => {
                Some(self.extract(x, low, bits))
            }
            Node::ZeroExtend(x) if low < self.bits(x) => {
                let rest = self.extract(x, low, self.bits(x) - low);
                Some(self.resize(rest, bits, false))
            }
            Node::SignExtend(x) if low == 0 => Some(self.resize(x, bits, true)),
            Node::Concat { high, low: below } => {
                let seam = self.bits(below);
                Some(if low >= seam {
                    self.extract(high, low - seam, bits)
                } else if low + bits <= seam {
                    self.extract(below, low, bits)
                } else {
                    let upper = self.extract(high, 0, low + bits - seam);
                    let lower = self.extract(below, low, seam - low);
                    self.concat(upper, lower)
                })
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_concat(&mut self, high: Term, low: Term) -> Option<Term> {
        if let Some(whole) = self.rejoin(high, low) {
            return Some(whole);
        }
        if self.as_constant(high) == Some(0) {
            return Some(self.resize(low, self.bits(high) + self.bits(low), false));
        }
        if let Node::Concat { high: middle, low } = self.node(low)
            && let Some(upper) = self.rejoin(high, middle)
        {
            return Some(self.concat(upper, low));
        }
        match self.node(high) {
            Node::Concat { high, low: middle } => {
                let lower = self.concat(middle, low);
                Some(self.concat(high, lower))
            }
            Node::ZeroExtend(x) => {
                let narrow = self.concat(x, low);
                Some(self.resize(narrow, self.bits(high) + self.bits(low), false))
            }
            _ => None,
        }
    }

    /// One extract for two neighbors. Either may have simplified to something that is no extract.
    fn rejoin(&mut self, high: Term, low: Term) -> Option<Term> {
        let (high_bits, low_bits) = (self.bits(high), self.bits(low));
        let bits = high_bits + low_bits;
        if let Node::Extract { of, low: seam } = self.node(high)
            && let Some(start) = seam.checked_sub(low_bits)
            && !matches!(self.node(of), Node::Concat { .. })
            && self.extract(of, start, low_bits) == low
        {
            return Some(self.extract(of, start, bits));
        }
        if let Node::Extract { of, low: start } = self.node(low)
            && start + bits <= self.bits(of)
            && self.extract(of, start + low_bits, high_bits) == high
        {
            return Some(self.extract(of, start, bits));
        }
        None
    }
}

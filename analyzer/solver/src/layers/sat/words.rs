//! Circuits for operators on words. A word is its bits, lowest first.

use batsat::Lit;

use crate::BinaryOp::{self, *};
use crate::Node;

/// Gates on single bits, and the words that are built from them.
pub(crate) trait Gates {
    fn constant(&self, value: bool) -> Lit;
    fn input(&mut self) -> Lit;
    fn and(&mut self, a: Lit, b: Lit) -> Lit;
    fn xor(&mut self, a: Lit, b: Lit) -> Lit;
    /// `c ? a : b`.
    fn choice(&mut self, c: Lit, a: Lit, b: Lit) -> Lit;
    /// Whether at least two of three are set, which is an adder's carry.
    fn majority(&mut self, inputs: [Lit; 3]) -> Lit;

    fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    /// A floating-point operator may give anything, so only a contradiction that does not rest on it is found.
    fn word(&mut self, node: Node, bits: usize, operands: &[&[Lit]]) -> Vec<Lit> {
        match node {
            Node::Constant(value) => (0..bits).map(|i| self.constant(value >> i & 1 == 1)).collect(),
            Node::Variable(_) | Node::Float(..) | Node::FloatConvert(..) => {
                (0..bits).map(|_| self.input()).collect()
            }
            Node::Not(_) => complement(operands[0]),
            Node::Binary(op, ..) if op.is_predicate() => vec![self.predicate(op, operands[0], operands[1])],
            Node::Binary(op, ..) => self.binary(op, operands[0], operands[1]),
            Node::ZeroExtend(_) => padded(operands[0], bits, self.constant(false)),
            Node::SignExtend(_) => padded(operands[0], bits, sign(operands[0])),
            Node::Extract { low, .. } => operands[0][low as usize..][..bits].to_vec(),
            Node::Concat { .. } => [operands[1], operands[0]].concat(),
            Node::Ite(..) => self.select(operands[0][0], operands[1], operands[2]),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        match op {
            Add => self.sum(a, b, self.constant(false)).0,
            Sub => self.sum(a, &complement(b), self.constant(true)).0,
            Mul => self.product(a, b),
            UDiv => self.divide(a, b).0,
            URem => self.divide(a, b).1,
            SDiv | SRem => {
                let (x, y) = (self.negate_if(sign(a), a), self.negate_if(sign(b), b));
                let ((quotient, remainder), signs_differ) = (self.divide(&x, &y), self.xor(sign(a), sign(b)));
                if op == SDiv {
                    self.negate_if(signs_differ, &quotient)
                } else {
                    self.negate_if(sign(a), &remainder)
                }
            }
            And => a.iter().zip(b).map(|(&x, &y)| self.and(x, y)).collect(),
            Or => a.iter().zip(b).map(|(&x, &y)| self.or(x, y)).collect(),
            Xor => a.iter().zip(b).map(|(&x, &y)| self.xor(x, y)).collect(),
            _ => self.shift(op, a, b),
        }
    }

    fn predicate(&mut self, op: BinaryOp, a: &[Lit], b: &[Lit]) -> Lit {
        if let Some(operation) = op.checked() {
            let needed = if operation == Mul { significant(a) + significant(b) } else { a.len() + 1 };
            let [x, y] = [a, b].map(|word| padded(word, needed.max(a.len()), sign(word)));
            let exact = self.binary(operation, &x, &y);
            let strays: Vec<Lit> =
                exact[a.len()..].iter().map(|&bit| self.xor(bit, exact[a.len() - 1])).collect();
            return self.any(&strays);
        }
        if op == Eq {
            let differences = self.binary(Xor, a, b);
            return !self.any(&differences);
        }
        (0..a.len()).fold(self.constant(false), |is_less, i| {
            let is_sign = op == SLt && i == a.len() - 1;
            self.majority([!a[i] ^ is_sign, b[i] ^ is_sign, is_less])
        })
    }

    fn any(&mut self, bits: &[Lit]) -> Lit {
        bits.iter().fold(self.constant(false), |any, &bit| self.or(any, bit))
    }

    fn select(&mut self, c: Lit, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        a.iter().zip(b).map(|(&x, &y)| self.choice(c, x, y)).collect()
    }

    /// The sum, and the carry out of it.
    fn sum(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Vec<Lit>, Lit) {
        let digit = |(&x, &y)| {
            let half = self.xor(x, y);
            let digit = self.xor(half, carry);
            carry = self.majority([x, y, carry]);
            digit
        };
        (a.iter().zip(b).map(digit).collect(), carry)
    }

    fn negate_if(&mut self, c: Lit, a: &[Lit]) -> Vec<Lit> {
        let flipped: Vec<Lit> = a.iter().map(|&bit| self.xor(bit, c)).collect();
        self.sum(&flipped, &vec![self.constant(false); a.len()], c).0
    }

    fn product(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let (zero, bits) = (self.constant(false), a.len());
        // The product of two narrow numbers is narrow, and the rest repeats its sign.
        let width = bits.min(significant(a) + significant(b));
        let mut total = vec![zero; width];
        for (i, &digit) in b[..width].iter().enumerate().filter(|&(_, &digit)| digit != zero) {
            let row: Vec<Lit> = a[..width - i].iter().map(|&bit| self.and(bit, digit)).collect();
            let upper = self.sum(&total[i..], &row, zero).0;
            total[i..].copy_from_slice(&upper);
        }
        padded(&total, bits, sign(&total))
    }

    /// Long division. The remainder needs no more bits than the divisor has.
    fn divide(&mut self, a: &[Lit], b: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
        let zero = self.constant(false);
        let width = b.iter().rposition(|&bit| bit != zero).map_or(1, |top| top + 1);
        let subtrahend = complement(&padded(&b[..width], width + 1, zero));
        let (mut quotient, mut remainder) = (vec![zero; a.len()], vec![zero; width]);
        for i in (0..a.len()).rev() {
            remainder.insert(0, a[i]);
            let (difference, fits) = self.sum(&remainder, &subtrahend, !zero);
            quotient[i] = fits;
            remainder = self.select(fits, &difference[..width], &remainder);
        }
        let is_nonzero = self.any(b);
        (quotient, self.select(is_nonzero, &padded(&remainder, a.len(), zero), a))
    }

    fn shift(&mut self, op: BinaryOp, a: &[Lit], amount: &[Lit]) -> Vec<Lit> {
        let fill = if op == AShr { sign(a) } else { self.constant(false) };
        let stages = a.len().next_power_of_two().trailing_zeros() as usize;
        let mut word = a.to_vec();
        for (stage, &digit) in amount[..stages].iter().enumerate() {
            let source =
                |i: usize| if op == Shl { i.checked_sub(1 << stage) } else { Some(i + (1 << stage)) };
            let moved: Vec<Lit> =
                (0..a.len()).map(|i| *source(i).and_then(|i| word.get(i)).unwrap_or(&fill)).collect();
            word = self.select(digit, &moved, &word);
        }
        let is_too_far = self.any(&amount[stages..]);
        self.select(is_too_far, &vec![fill; a.len()], &word)
    }
}

fn sign(word: &[Lit]) -> Lit {
    word[word.len() - 1]
}

/// How many bits the word has besides the copies of its sign.
fn significant(word: &[Lit]) -> usize {
    word.iter().rposition(|&bit| bit != sign(word)).map_or(1, |top| top + 2)
}

fn complement(word: &[Lit]) -> Vec<Lit> {
    word.iter().map(|&bit| !bit).collect()
}

fn padded(word: &[Lit], bits: usize, fill: Lit) -> Vec<Lit> {
    word.iter().copied().chain(std::iter::repeat(fill)).take(bits).collect()
}

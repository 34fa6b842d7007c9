//! Seeded random expressions, with an evaluator that knows nothing of the simplifier.

use pathlens_solver::BinaryOp::{self, *};
use pathlens_solver::{FloatConversion, FloatOp, Model, Term, Terms, Var, mask, to_signed};

const ARITHMETIC: [BinaryOp; 19] =
    [Add, Add, Add, Add, Sub, Sub, Sub, Mul, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr];
const PREDICATES: [BinaryOp; 12] =
    [Eq, Eq, Eq, ULt, ULt, ULe, SLt, SLt, SLe, SAddOverflows, SSubOverflows, SMulOverflows];

/// The seeds to try. `PATHLENS_FUZZ=N` tries N times as many.
pub(crate) fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("PATHLENS_FUZZ").map_or(1, |factor| factor.parse().unwrap())
}

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub(crate) bits: u32,
    kind: Kind,
    operands: Vec<Tree>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Constant(u128),
    Variable(Var),
    Not,
    Binary(BinaryOp),
    Resize { signed: bool },
    Extract { low: u32 },
    Concat,
    Ite,
    Float(FloatOp),
    Convert(FloatConversion),
}

pub(crate) struct Generator {
    state: u64,
    pub(crate) terms: Terms,
    /// Each with its width, and whether it is signed.
    pub(crate) variables: Vec<(Var, u32, bool)>,
    widths: Vec<u32>,
    /// Reused now and then, so that parts repeat and cancel.
    made: Vec<Tree>,
    /// Keeps to sums of multiples.
    pub(crate) is_linear: bool,
    /// Keeps to what C defines for every input.
    pub(crate) is_defined: bool,
    pub(crate) has_floats: bool,
}

impl Generator {
    pub(crate) fn new(seed: u64, widths: &[u32]) -> Self {
        let mut this = Self {
            state: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1,
            terms: Terms::default(),
            variables: Vec::new(),
            widths: widths.to_vec(),
            made: Vec::new(),
            is_linear: false,
            is_defined: false,
            has_floats: false,
        };
        for name in ["a", "b", "c", "d"].into_iter().take(1 + this.below(4)) {
            let (bits, signed) = (this.pick(widths), this.below(2) == 0);
            this.variables.push((this.terms.variable(name, bits, signed, 0), bits, signed));
        }
        this
    }

    pub(crate) fn below(&mut self, limit: usize) -> usize {
        (self.word() >> 16) as usize % limit
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// More often small, or next to a power of two, than not.
    pub(crate) fn value(&mut self, bits: u32) -> u128 {
        let near = (self.below(5) as u128).wrapping_sub(2);
        mask(bits)
            & match self.below(8) {
                0 | 1 => near,
                2 | 3 => self.below(20) as u128,
                4 => near.wrapping_add(1 << (bits - 1)),
                5 => near.wrapping_add(1 << self.below(bits as usize)),
                6 => (self.below(600) as u128).wrapping_sub(300),
                _ => u128::from(self.word()) << 64 | u128::from(self.word()),
            }
    }

    pub(crate) fn model(&mut self) -> Model {
        let mut model = Model::default();
        for (var, bits, _) in self.variables.clone() {
            model.set(var, self.value(bits));
        }
        model
    }

    pub(crate) fn condition(&mut self, depth: u32) -> Tree {
        let bits = self.width();
        match self.below(12) {
            0 if depth > 0 => {
                let op = self.pick(&[And, Or, Or, Xor]);
                tree(1, Kind::Binary(op), [self.condition(depth - 1), self.condition(depth - 1)])
            }
            1 | 2 => tree(1, Kind::Not, [self.condition(depth)]),
            3..=8 if self.has_floats => {
                let (op, bits) = (self.pick(&[FloatOp::Eq, FloatOp::Lt, FloatOp::Le]), self.pick(&[32, 64]));
                tree(1, Kind::Float(op), [self.float(bits, depth), self.float(bits, depth / 2)])
            }
            _ => {
                let op = self.pick(&PREDICATES[..if self.is_defined && bits < 8 { 9 } else { 12 }]);
                tree(1, Kind::Binary(op), self.pair(bits, depth))
            }
        }
    }

    pub(crate) fn number(&mut self, bits: u32, depth: u32) -> Tree {
        let earlier = self.below(self.made.len() * 4 + 1);
        if let Some(known) = self.made.get(earlier).filter(|known| known.bits == bits) {
            return known.clone();
        }
        let made = if depth == 0 { self.variable(bits) } else { self.compound(bits, depth - 1) };
        self.made.push(made.clone());
        made
    }

    pub(crate) fn width(&mut self) -> u32 {
        self.pick(&self.widths.clone())
    }

    fn variable(&mut self, bits: u32) -> Tree {
        let (var, width, signed) = self.pick(&self.variables.clone());
        tree(bits, Kind::Resize { signed }, [tree(width, Kind::Variable(var), [])])
    }

    fn compound(&mut self, bits: u32, depth: u32) -> Tree {
        let width = self.width();
        match self.below(if self.is_linear { 10 } else { 16 }) {
            0 | 1 => self.variable(bits),
            2 => tree(bits, Kind::Resize { signed: self.below(2) == 0 }, [self.number(width, depth)]),
            10 => tree(bits, Kind::Not, [self.number(bits, depth)]),
            11 => {
                let [a, b] = self.pair(bits, depth);
                tree(bits, Kind::Ite, [self.condition(depth), a, b])
            }
            12 if width > bits => {
                let low = self.below((width - bits + 1) as usize) as u32;
                tree(bits, Kind::Extract { low }, [self.number(width, depth)])
            }
            13 if bits > 1 => {
                let (seam, whole) = (1 + self.below(bits as usize - 1) as u32, self.number(bits, depth));
                let other = if self.below(2) == 0 { whole.clone() } else { self.number(bits, depth) };
                let high = tree(bits - seam, Kind::Extract { low: seam }, [whole]);
                tree(bits, Kind::Concat, [high, tree(seam, Kind::Extract { low: 0 }, [other])])
            }
            14 => tree(bits, Kind::Resize { signed: false }, [self.condition(depth)]),
            15 if self.has_floats && !self.is_defined => {
                let (how, from) = (
                    self.pick(&[FloatConversion::ToSigned, FloatConversion::ToUnsigned]),
                    self.pick(&[32, 64]),
                );
                tree(bits, Kind::Convert(how), [self.float(from, depth)])
            }
            _ => self.operation(bits, depth),
        }
    }

    fn operation(&mut self, bits: u32, depth: u32) -> Tree {
        let (op, [a, mut b]) = (self.pick(&ARITHMETIC), self.pair(bits, depth));
        let constant = |value: u128| tree(bits, Kind::Constant(value & mask(bits)), []);
        if self.is_linear && !matches!(op, Add | Sub) {
            b = constant(self.pick(&[1, 2, 3, 4, 7, 10]));
        }
        if self.is_defined && matches!(op, UDiv | SDiv | URem | SRem | Shl | LShr | AShr) {
            let bounded = tree(bits, Kind::Binary(And), [b, constant(mask(bits.ilog2()))]);
            b = tree(
                bits,
                Kind::Binary(Or),
                [bounded, constant((bits > 1 || !matches!(op, Shl | LShr | AShr)).into())],
            );
        }
        tree(bits, Kind::Binary(op), [a, b])
    }

    fn float(&mut self, bits: u32, depth: u32) -> Tree {
        let width = self.width();
        match self.below(if depth == 0 { 3 } else { 7 }) {
            0 => {
                let value = self.pick(&[0.0, -0.0, 1.0, -1.5, 0.1, 100.0, 2147483648.0, 1e30, f64::INFINITY]);
                tree(
                    bits,
                    Kind::Constant(FloatConversion::Resize.apply(64, bits, value.to_bits().into())),
                    [],
                )
            }
            1 => self.variable(bits),
            2 => {
                let how = self.pick(&[FloatConversion::FromSigned, FloatConversion::FromUnsigned]);
                tree(bits, Kind::Convert(how), [self.variable(width)])
            }
            3 => tree(bits, Kind::Convert(FloatConversion::Resize), [self.float(96 - bits, depth - 1)]),
            4 => tree(bits, Kind::Convert(FloatConversion::Sqrt), [self.float(bits, depth - 1)]),
            _ => {
                let op = self.pick(&[FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div]);
                tree(bits, Kind::Float(op), [self.float(bits, depth - 1), self.float(bits, depth - 1)])
            }
        }
    }

    fn pair(&mut self, bits: u32, depth: u32) -> [Tree; 2] {
        let (first, constant) = (self.number(bits, depth), tree(bits, Kind::Constant(self.value(bits)), []));
        match self.below(8) {
            0 => [constant, first],
            1..=4 => [first, constant],
            _ => [first, self.number(bits, depth)],
        }
    }

    fn word(&mut self) -> u64 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        self.state.wrapping_mul(0x2545_f491_4f6c_dd1d)
    }
}

fn tree<const N: usize>(bits: u32, kind: Kind, operands: [Tree; N]) -> Tree {
    Tree { bits, kind, operands: operands.into() }
}

impl Tree {
    pub(crate) fn build(&self, terms: &mut Terms) -> Term {
        let x: Vec<Term> = self.operands.iter().map(|operand| operand.build(terms)).collect();
        match self.kind {
            Kind::Constant(value) => terms.constant(self.bits, value),
            Kind::Variable(var) => terms.term_of(var),
            Kind::Not => terms.not(x[0]),
            Kind::Binary(op) => terms.binary(op, x[0], x[1]),
            Kind::Resize { signed } => terms.resize(x[0], self.bits, signed),
            Kind::Extract { low } => terms.extract(x[0], low, self.bits),
            Kind::Concat => terms.concat(x[0], x[1]),
            Kind::Ite => terms.ite(x[0], x[1], x[2]),
            Kind::Float(op) => terms.float(op, x[0], x[1]),
            Kind::Convert(how) => terms.float_convert(how, x[0], self.bits),
        }
    }

    pub(crate) fn eval(&self, terms: &Terms, model: &Model) -> u128 {
        let x: Vec<u128> = self.operands.iter().map(|operand| operand.eval(terms, model)).collect();
        let width = self.operands.last().map_or(0, |operand| operand.bits);
        mask(self.bits)
            & match self.kind {
                Kind::Constant(value) => value,
                Kind::Variable(var) => model.get(terms, var),
                Kind::Not => !x[0],
                Kind::Binary(op) => op.apply(width, x[0], x[1]),
                Kind::Resize { signed: true } => to_signed(width, x[0]) as u128,
                Kind::Resize { signed: false } => x[0],
                Kind::Extract { low } => x[0] >> low,
                Kind::Concat => x[0] << width | x[1],
                Kind::Ite => x[if x[0] == 1 { 1 } else { 2 }],
                Kind::Float(op) => op.apply(width, x[0], x[1]),
                Kind::Convert(how) => how.apply(width, self.bits, x[0]),
            }
    }
}

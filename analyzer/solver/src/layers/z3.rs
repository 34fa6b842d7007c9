//! The only module that knows Z3. Nothing of Z3 is created before a query gets here.
//!
//! Three uses of Z3 give wrong answers, and none occurs here: floating point in a `QF_BV` solver, a
//! solver reused after `unknown`, and a context interrupted from outside.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use z3::ast::{Ast, BV, Bool, Float, RoundingMode};
use z3::{Context, Params, SatResult, Solver, Sort};

use super::{Layer, Query};
use crate::term::{Step, encode_float};
use crate::{Answer, BinaryOp, FloatConversion, FloatOp, Node, Term};

/// Budgets in Z3's own unit of work, so that results repeat.
const INCREMENTAL_RLIMIT: u32 = 40_000;
const FRESH_RLIMIT: u32 = 300_000;
const FLOAT_RLIMIT: u32 = 1_000_000;

/// For work that `rlimit` does not count.
const BACKSTOP: Duration = Duration::from_millis(700);

/// Z3 recurses over terms and cannot be stopped while it takes them in, so it gets none larger.
const MAX_STEPS: usize = 4_000;

#[derive(Default)]
pub(super) struct Z3 {
    translated: FxHashMap<Term, BV>,
    incremental: Option<Incremental>,
}

struct Incremental {
    solver: Solver,
    /// Each is in a scope of its own.
    asserted: Vec<Term>,
}

impl Layer for Z3 {
    fn decide(&mut self, query: &mut Query) -> Answer {
        if query.stop.is_due() || query.dag().steps.len() > MAX_STEPS {
            return Answer::Unknown;
        }
        for step in &query.dag().steps {
            if !self.translated.contains_key(&step.term) {
                let operands: Vec<&BV> = step.node.operands().map(|t| &self.translated[&t]).collect();
                self.translated.insert(step.term, translate(step, &operands));
            }
        }
        if query.has_floats() {
            return self.solve_afresh(query, Solver::new(), FLOAT_RLIMIT);
        }
        match self.solve_incrementally(query) {
            Answer::Unknown if !query.stop.is_due() => {
                self.solve_afresh(query, Solver::new_for_logic("QF_BV").unwrap_or_default(), FRESH_RLIMIT)
            }
            answer => answer,
        }
    }
}

impl Z3 {
    fn solve_incrementally(&mut self, query: &Query) -> Answer {
        let kept = self.incremental.take();
        let Incremental { solver, mut asserted } =
            kept.unwrap_or_else(|| Incremental { solver: Solver::new(), asserted: Vec::new() });
        let shared = asserted.iter().zip(query.conjuncts()).take_while(|(a, b)| a == b).count();
        solver.pop((asserted.len() - shared) as u32);
        asserted.truncate(shared);
        for &conjunct in &query.conjuncts()[shared..] {
            solver.push();
            solver.assert(is_set(&self.translated[&conjunct]));
            asserted.push(conjunct);
        }
        let answer = self.run(query, &solver, INCREMENTAL_RLIMIT);
        if !matches!(answer, Answer::Unknown) {
            self.incremental = Some(Incremental { solver, asserted });
        }
        answer
    }

    fn solve_afresh(&self, query: &Query, solver: Solver, rlimit: u32) -> Answer {
        query.conjuncts().iter().for_each(|conjunct| solver.assert(is_set(&self.translated[conjunct])));
        self.run(query, &solver, rlimit)
    }

    fn run(&self, query: &Query, solver: &Solver, rlimit: u32) -> Answer {
        let left = query.stop.deadline.map_or(BACKSTOP, |at| at.saturating_duration_since(Instant::now()));
        let mut params = Params::new();
        params.set_u32("rlimit", rlimit);
        params.set_u32("timeout", left.min(BACKSTOP).as_millis().max(1) as u32);
        // Z3 would otherwise take over the process's handler for Ctrl-C.
        params.set_bool("ctrl_c", false);
        solver.set_params(&params);
        match solver.check() {
            SatResult::Sat => self.read_model(query, solver).unwrap_or(Answer::Unknown),
            SatResult::Unsat => Answer::Unsat,
            SatResult::Unknown => {
                tracing::debug!(reason = solver.get_reason_unknown(), "Z3 gave up");
                Answer::Unknown
            }
        }
    }

    fn read_model(&self, query: &Query, solver: &Solver) -> Option<Answer> {
        let model = solver.get_model()?;
        let value = |bits: &BV| {
            let size = bits.get_size();
            let word = |low: u32| model.eval(&bits.extract(size.min(low + 64) - 1, low), true)?.as_u64();
            Some(u128::from(word(0)?) | if size > 64 { u128::from(word(64)?) << 64 } else { 0 })
        };
        let values = query
            .variables()
            .map(|(_, var)| Some((var, value(&self.translated[&query.terms.term_of(var)])?)));
        Some(query.verify(values.collect::<Option<Vec<_>>>()?))
    }
}

fn translate(step: &Step, operands: &[&BV]) -> BV {
    let bits = step.bits;
    match step.node {
        Node::Constant(value) => constant(bits, value),
        Node::Variable(var) => BV::new_const(var.index() as u32, bits),
        Node::Not(_) => operands[0].bvnot(),
        Node::Binary(op, ..) => binary(op, operands[0], operands[1]),
        Node::ZeroExtend(_) => operands[0].zero_ext(bits - operands[0].get_size()),
        Node::SignExtend(_) => operands[0].sign_ext(bits - operands[0].get_size()),
        Node::Extract { low, .. } => operands[0].extract(low + bits - 1, low),
        Node::Concat { .. } => operands[0].concat(operands[1]),
        Node::Ite(..) => is_set(operands[0]).ite(operands[1], operands[2]),
        Node::Float(op, ..) => float(op, operands[0], operands[1]),
        Node::FloatConvert(how, _) => convert(how, operands[0], bits),
    }
}

fn constant(bits: u32, value: u128) -> BV {
    let low = BV::from_u64(value as u64, bits.min(64));
    if bits > 64 { BV::from_u64((value >> 64) as u64, bits - 64).concat(&low) } else { low }
}

fn is_set(bit: &BV) -> Bool {
    bit.eq(constant(1, 1))
}

fn to_bit(holds: Bool) -> BV {
    holds.ite(&constant(1, 1), &constant(1, 0))
}

fn binary(op: BinaryOp, a: &BV, b: &BV) -> BV {
    // Z3's own check of signed products is wrong in some versions.
    let overflows = |op, extra| {
        let exact = binary(op, &a.sign_ext(extra), &b.sign_ext(extra));
        to_bit(exact.eq(exact.extract(a.get_size() - 1, 0).sign_ext(extra)).not())
    };
    match op {
        BinaryOp::Add => a.bvadd(b),
        BinaryOp::Sub => a.bvsub(b),
        BinaryOp::Mul => a.bvmul(b),
        BinaryOp::UDiv => a.bvudiv(b),
        BinaryOp::SDiv => a.bvsdiv(b),
        BinaryOp::URem => a.bvurem(b),
        BinaryOp::SRem => a.bvsrem(b),
        BinaryOp::And => a.bvand(b),
        BinaryOp::Or => a.bvor(b),
        BinaryOp::Xor => a.bvxor(b),
        BinaryOp::Shl => a.bvshl(b),
        BinaryOp::LShr => a.bvlshr(b),
        BinaryOp::AShr => a.bvashr(b),
        BinaryOp::Eq => to_bit(a.eq(b)),
        BinaryOp::ULt => to_bit(a.bvult(b)),
        BinaryOp::ULe => to_bit(a.bvule(b)),
        BinaryOp::SLt => to_bit(a.bvslt(b)),
        BinaryOp::SLe => to_bit(a.bvsle(b)),
        BinaryOp::SAddOverflows => overflows(BinaryOp::Add, 1),
        BinaryOp::SSubOverflows => overflows(BinaryOp::Sub, 1),
        BinaryOp::SMulOverflows => overflows(BinaryOp::Mul, a.get_size()),
    }
}

fn float(op: FloatOp, a: &BV, b: &BV) -> BV {
    let (bits, nearest) = (a.get_size(), RoundingMode::round_nearest_ties_to_even());
    let (a, b) = (as_float(a), as_float(b));
    match op {
        FloatOp::Add => as_bits(&a.add_with_rounding_mode(b, &nearest), bits),
        FloatOp::Sub => as_bits(&a.sub_with_rounding_mode(b, &nearest), bits),
        FloatOp::Mul => as_bits(&a.mul_with_rounding_mode(b, &nearest), bits),
        FloatOp::Div => as_bits(&a.div_with_rounding_mode(b, &nearest), bits),
        FloatOp::Eq => to_bit(a.eq_fpa(b)),
        FloatOp::Lt => to_bit(a.lt(b)),
        FloatOp::Le => to_bit(a.le(b)),
    }
}

fn convert(how: FloatConversion, a: &BV, bits: u32) -> BV {
    let nearest = RoundingMode::round_nearest_ties_to_even();
    let rounded = match how {
        FloatConversion::ToSigned | FloatConversion::ToUnsigned => return truncate(how, a, bits),
        FloatConversion::FromSigned => from_integer(a, true, bits),
        FloatConversion::FromUnsigned => from_integer(a, false, bits),
        FloatConversion::Resize => as_float(a).to_fp_with_rounding_mode(&nearest, &float_sort(bits)),
        FloatConversion::Sqrt => as_float(a).sqrt_with_rounding_mode(&nearest),
    };
    as_bits(&rounded, bits)
}

fn truncate(how: FloatConversion, a: &BV, bits: u32) -> BV {
    let (x, range, toward_zero) = (as_float(a), how.integer_range(bits), RoundingMode::round_towards_zero());
    let number = |value| as_float(&constant(a.get_size(), encode_float(a.get_size(), value)));
    // One less than the start may round to the start itself.
    let is_above = Bool::or(&[x.gt(number(range.start - 1.0)), x.ge(number(range.start))]);
    // A spare bit keeps clear of the ends of the range, where versions of Z3 differ.
    let whole = x.to_sbv_with_rounding_mode(&toward_zero, bits + 2).extract(bits - 1, 0);
    Bool::and(&[is_above, x.lt(number(range.end))]).ite(&whole, &constant(bits, 0))
}

fn float_sort(bits: u32) -> Sort {
    if bits == 32 { Sort::float32() } else { Sort::double() }
}

fn as_bits(number: &Float, bits: u32) -> BV {
    number.is_nan().ite(&constant(bits, encode_float(bits, f64::NAN)), &number.to_ieee_bv())
}

fn as_float(bits: &BV) -> Float {
    let (context, sort) = (Context::thread_local(), float_sort(bits.get_size()));
    // SAFETY: the arguments are alive and of this thread's context, and `wrap` takes its own reference.
    unsafe {
        let ast = z3_sys::Z3_mk_fpa_to_fp_bv(context.get_z3_context(), bits.get_z3_ast(), sort.get_z3_sort());
        Float::wrap(&context, ast.expect("a float has 32 or 64 bits"))
    }
}

fn from_integer(integer: &BV, signed: bool, bits: u32) -> Float {
    let (context, sort) = (Context::thread_local(), float_sort(bits));
    let nearest = RoundingMode::round_nearest_ties_to_even();
    let wider = if signed { integer.sign_ext(2) } else { integer.zero_ext(2) };
    let (rounding, wider_ast) = (nearest.get_z3_ast(), wider.get_z3_ast());
    // SAFETY: as in `as_float`.
    unsafe {
        let ast =
            z3_sys::Z3_mk_fpa_to_fp_signed(context.get_z3_context(), rounding, wider_ast, sort.get_z3_sort());
        Float::wrap(&context, ast.expect("any bit-vector converts to a float"))
    }
}

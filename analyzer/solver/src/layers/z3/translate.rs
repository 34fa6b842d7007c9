//! Terms as Z3's bit-vectors.

use z3::ast::{Ast, BV, Bool, Float, RoundingMode};
use z3::{Context, Sort};

use crate::term::{Step, encode_float};
use crate::{BinaryOp, FloatConversion, FloatOp, Node};

pub(super) fn translate(step: &Step, operands: &[&BV]) -> BV {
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

pub(super) fn is_set(bit: &BV) -> Bool {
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

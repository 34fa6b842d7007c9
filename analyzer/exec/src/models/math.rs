//! `math.h`. What can be said in IEEE operations is exact for every input. The rest is exact on
//! constants, and is otherwise followed for a few sample arguments, which the result says.

use pathlens_ir::{Access, BinaryOp, CompareOp, Scalar};
use pathlens_solver::{BinaryOp as Op, FloatConversion, Node, Term, to_signed};

use super::errno::{DOMAIN_ERROR, RANGE_ERROR, set_errno_if};
use super::tokens::POINTER;
use super::{Reply, Site, argument, argument_type, int};
use crate::CutReason;
use crate::machine::{Flow, Machine};
use crate::run::floats::float_bits;
use crate::state::State;
use crate::value::{Bits, Calculator};

const SAMPLES: [f64; 6] = [1.0, 0.5, -1.0, 0.0, 10.0, 1000.0];

/// A function on doubles and on floats, since rounding twice can give another result.
type Evaluator = (fn(f64, f64) -> f64, fn(f32, f32) -> f32);

macro_rules! evaluators {
    ($name:expr; $($unary:literal $one:ident),*; $($binary:literal $two:ident),*; $($linked:literal $double:ident $float:ident),*) => {
        match $name {
            $($unary => Some((1, (|x, _| x.$one(), |x, _| x.$one()))),)*
            $($binary => Some((2, (|x, y| x.$two(y), |x, y| x.$two(y)))),)*
            $($linked => Some((1, (|x, _| $double(x), |x, _| $float(x)))),)*
            "fmod" => Some((2, (|x, y| x % y, |x, y| x % y))),
            "remainder" => Some((2, (libm::remainder, libm::remainderf))),
            "fdim" => Some((2, (libm::fdim, libm::fdimf))),
            "nextafter" => Some((2, (libm::nextafter, libm::nextafterf))),
            _ => None,
        }
    };
}

// Rust has no stable wrapper for these, and another implementation would differ in the last digit.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn asinhf(x: f32) -> f32;
    safe fn acosh(x: f64) -> f64;
    safe fn acoshf(x: f32) -> f32;
    safe fn atanh(x: f64) -> f64;
    safe fn atanhf(x: f32) -> f32;
    safe fn erf(x: f64) -> f64;
    safe fn erff(x: f32) -> f32;
    safe fn erfc(x: f64) -> f64;
    safe fn erfcf(x: f32) -> f32;
    safe fn tgamma(x: f64) -> f64;
    safe fn tgammaf(x: f32) -> f32;
    // Rust brings its own under the usual names.
    #[cfg_attr(target_env = "gnu", link_name = "cbrtf64")]
    safe fn cbrt(x: f64) -> f64;
    #[cfg_attr(target_env = "gnu", link_name = "cbrtf32")]
    safe fn cbrtf(x: f32) -> f32;
    safe fn logb(x: f64) -> f64;
    safe fn logbf(x: f32) -> f32;
}

/// The number of arguments, and how to evaluate.
fn evaluator(name: &str) -> Option<(usize, Evaluator)> {
    evaluators!(name;
        "sin" sin, "cos" cos, "tan" tan, "asin" asin, "acos" acos, "atan" atan, "sinh" sinh, "cosh" cosh,
        "tanh" tanh, "exp" exp, "exp2" exp2, "expm1" exp_m1, "log" ln, "log2" log2, "log10" log10,
        "log1p" ln_1p;
        "pow" powf, "atan2" atan2, "hypot" hypot;
        "asinh" asinh asinhf, "acosh" acosh acoshf, "atanh" atanh atanhf, "erf" erf erff, "erfc" erfc erfcf,
        "tgamma" tgamma tgammaf, "logb" logb logbf, "cbrt" cbrt cbrtf)
}

pub(super) fn model_math<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let name = site.name.trim_start_matches("__builtin_").trim_start_matches("__");
    let mut reply = classify(vm, state, site, name)?;
    for (name, width) in [(Some(name), vm.program.target().double.bits()), (name.strip_suffix('f'), 32)] {
        if let (Reply::Pass, Some(name)) = (&reply, name) {
            reply = compute(vm, state, site, name, width)?;
        }
    }
    Ok(reply)
}

/// The macros that take a float of any width.
fn classify<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, name: &str) -> Flow<Reply> {
    let last = site.arguments.len().saturating_sub(1);
    let ty @ Scalar::Float { bits: width } = argument_type(vm, site, last) else { return Ok(Reply::Pass) };
    let value = argument(vm, state, site, last, ty)?;
    let magnitude = magnitude(vm, width, value);
    let infinity = float_bits(width, f64::INFINITY);
    let least_normal = float_bits(width, least_normal(width));
    let is_nan = vm.terms.apply(Op::ULt, width, infinity, magnitude);
    let is_infinite = vm.terms.apply(Op::Eq, width, infinity, magnitude);
    let is_finite = vm.terms.apply(Op::ULt, width, magnitude, infinity);
    let is_large = vm.terms.apply(Op::ULe, width, least_normal, magnitude);
    let is_normal = vm.terms.both(is_finite, is_large);
    let is_negative = vm.terms.slice(value, width, width - 1, 1);
    let (int, int_width) = (int(vm), vm.width(int(vm)));
    let mut first_is = |op| argument(vm, state, site, 0, ty).map(|first| vm.compare(op, ty, first, value));
    let truth = match name {
        "isgreater" => first_is(CompareOp::Gt)?,
        "isgreaterequal" => first_is(CompareOp::Ge)?,
        "isless" => first_is(CompareOp::Lt)?,
        "islessequal" => first_is(CompareOp::Le)?,
        "isunordered" | "islessgreater" => {
            let first = argument(vm, state, site, 0, ty)?;
            let is_strict = name == "islessgreater";
            let below = vm.compare(if is_strict { CompareOp::Lt } else { CompareOp::Le }, ty, first, value);
            let above = vm.compare(if is_strict { CompareOp::Gt } else { CompareOp::Ge }, ty, first, value);
            let either = vm.terms.either(below, above);
            if is_strict { either } else { vm.terms.negate(either) }
        }
        "isnan" | "isnanf" => is_nan,
        "isinf" | "isinff" => is_infinite,
        "isfinite" | "finite" | "finitef" => is_finite,
        "isnormal" => is_normal,
        "signbit" | "signbitf" => is_negative,
        "isinf_sign" => {
            let minus_one = vm.terms.number(int_width, u128::MAX);
            let sign = vm.terms.choose(is_negative, int_width, minus_one, Bits::Known(1));
            return Ok(Reply::Number(vm.terms.choose(is_infinite, int_width, sign, Bits::Known(0)), int));
        }
        "fpclassify" if site.arguments.len() == 6 => {
            let is_nonzero = vm.terms.is_nonzero(width, magnitude);
            let mut class = argument(vm, state, site, 4, int)?;
            for (index, test) in [is_nan, is_infinite, is_normal, is_nonzero].into_iter().enumerate().rev() {
                let answer = argument(vm, state, site, index, int)?;
                class = vm.terms.choose(test, int_width, answer, class);
            }
            return Ok(Reply::Number(class, int));
        }
        _ => return Ok(Reply::Pass),
    };
    Ok(Reply::Number(truth, Scalar::TRUTH))
}

fn compute<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    name: &str,
    width: u32,
) -> Flow<Reply> {
    let ty = Scalar::Float { bits: width };
    let result = match name {
        "inf" | "huge_val" => float_bits(width, f64::INFINITY),
        "nan" => float_bits(width, f64::NAN),
        "fabs" => argument(vm, state, site, 0, ty).map(|value| magnitude(vm, width, value))?,
        "copysign" => {
            let (value, sign) = (argument(vm, state, site, 0, ty)?, argument(vm, state, site, 1, ty)?);
            with_sign(vm, width, value, sign)
        }
        "sqrt" => {
            let value = argument(vm, state, site, 0, ty)?;
            let is_negative = vm.compare(CompareOp::Lt, ty, value, Bits::Known(0));
            set_errno_if(vm, state, is_negative, DOMAIN_ERROR);
            vm.float_conversion(FloatConversion::Sqrt, value, width, width)
        }
        "fmin" | "fmax" => {
            let (left, right) = (argument(vm, state, site, 0, ty)?, argument(vm, state, site, 1, ty)?);
            let is_better =
                vm.compare(if name == "fmin" { CompareOp::Lt } else { CompareOp::Gt }, ty, left, right);
            let is_nan = vm.compare(CompareOp::Ne, ty, right, right);
            let takes_left = vm.terms.either(is_better, is_nan);
            vm.terms.choose(takes_left, width, left, right)
        }
        "floor" | "ceil" | "trunc" | "round" | "lround" | "llround" | "rint" | "nearbyint" | "lrint"
        | "llrint" => {
            let value = argument(vm, state, site, 0, ty)?;
            round(vm, state, name.trim_start_matches('l'), ty, value)?
        }
        "ldexp" | "scalbn" => {
            let (value, by) = (sample_float(vm, state, site, 0, ty)?, sample_int(vm, state, site, 1)? as i32);
            let result =
                if width == 32 { libm::ldexpf(value as f32, by).into() } else { libm::ldexp(value, by) };
            let is_outside = value.is_finite() && value != 0.0 && (result.is_infinite() || result == 0.0);
            set_errno_if(vm, state, Bits::Known(is_outside.into()), RANGE_ERROR);
            float_bits(width, result)
        }
        "frexp" => {
            let (fraction, exponent) = libm::frexp(sample_float(vm, state, site, 0, ty)?);
            let exponent = vm.terms.number(vm.width(int(vm)), exponent as u128);
            vm.store(state, site.value(1)?, exponent.into(), Access { ty: int(vm), ..POINTER })?;
            float_bits(width, fraction)
        }
        "modf" => {
            let value = sample_float(vm, state, site, 0, ty)?;
            let whole = float_bits(width, value.trunc());
            vm.store(state, site.value(1)?, whole.into(), Access { ty, ..POINTER })?;
            float_bits(width, if value.is_infinite() { 0.0 } else { value.fract() }.copysign(value))
        }
        _ => {
            let Some((count, (double, float))) = evaluator(name) else { return Ok(Reply::Pass) };
            let mut values = [0.0; 2];
            for (index, value) in values.iter_mut().enumerate().take(count) {
                *value = sample_float(vm, state, site, index, ty)?;
            }
            let [x, y] = values;
            let result = if width == 32 { float(x as f32, y as f32).into() } else { double(x, y) };
            let is_undefined = result.is_nan() && !x.is_nan() && !y.is_nan();
            let least = least_normal(width);
            let can_vanish = matches!(name, "exp" | "exp2" | "pow" | "erfc" | "tgamma" | "atan2");
            let vanishes = can_vanish && result == 0.0 && x != 0.0;
            let is_outside = match name {
                "logb" => false,
                "nextafter" => x != y && x != 0.0 && (result.is_infinite() || f64::abs(result) < least),
                _ => (result.is_infinite() || vanishes) && x.is_finite() && y.is_finite(),
            };
            set_errno_if(vm, state, Bits::Known(is_undefined.into()), DOMAIN_ERROR);
            set_errno_if(vm, state, Bits::Known(is_outside.into()), RANGE_ERROR);
            float_bits(width, result)
        }
    };
    Ok(Reply::Number(result, ty))
}

fn round<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, how: &str, ty: Scalar, value: Bits) -> Flow<Bits> {
    let width = vm.width(ty);
    let constant = |value| float_bits(width, value);
    // From here up, every float is a whole number.
    let whole = constant(if width == 32 { 2f64.powi(23) } else { 2f64.powi(52) });
    let magnitude = magnitude(vm, width, value);
    let rounded = if matches!(how, "rint" | "nearbyint") {
        let raised = vm.binary(state, BinaryOp::Add, ty, magnitude, whole)?;
        vm.binary(state, BinaryOp::Sub, ty, raised, whole)?
    } else {
        let integer = vm.float_conversion(FloatConversion::ToSigned, magnitude, width, width);
        let truncated = vm.float_conversion(FloatConversion::FromSigned, integer, width, width);
        let is_inexact = vm.compare(CompareOp::Lt, ty, truncated, magnitude);
        let is_negative = vm.terms.slice(value, width, width - 1, 1);
        let is_positive = vm.terms.negate(is_negative);
        let goes_away = match how {
            "floor" => vm.terms.both(is_inexact, is_negative),
            "ceil" => vm.terms.both(is_inexact, is_positive),
            "round" => {
                let fraction = vm.binary(state, BinaryOp::Sub, ty, magnitude, truncated)?;
                vm.compare(CompareOp::Ge, ty, fraction, constant(0.5))
            }
            _ => Bits::FALSE,
        };
        let next = vm.binary(state, BinaryOp::Add, ty, truncated, constant(1.0))?;
        vm.terms.choose(goes_away, width, next, truncated)
    };
    let rounded = with_sign(vm, width, rounded, value);
    let has_fraction = vm.terms.apply(Op::ULt, width, magnitude, whole);
    Ok(vm.terms.choose(has_fraction, width, rounded, value))
}

pub(super) fn least_normal(width: u32) -> f64 {
    if width == 32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
}

pub(super) fn sample_int<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    at: usize,
) -> Flow<i64> {
    let (value, width) = (argument(vm, state, site, at, int(vm))?, vm.width(int(vm)));
    Ok(to_signed(width, sample(vm, state, site.name, value, width, &[Bits::Known(1)])?) as i64)
}

pub(super) fn sample_float<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    index: usize,
    ty: Scalar,
) -> Flow<f64> {
    let (value, width) = (argument(vm, state, site, index, ty)?, vm.width(ty));
    let bits = sample(vm, state, site.name, value, width, &SAMPLES.map(|sample| float_bits(width, sample)))?;
    Ok(if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) })
}

/// Gives a value one of a few samples, or else the one that it has in hand, and cuts all others.
pub(super) fn sample<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    function: &str,
    value: Bits,
    width: u32,
    samples: &[Bits],
) -> Flow<u128> {
    // Solving a computation for a sample costs more than the variety is worth.
    let is_plain = matches!(value, Bits::Term(term) if is_conversion_of_input(vm, term));
    for sample in samples.iter().filter(|_| is_plain) {
        let is_sample = vm.terms.apply(Op::Eq, width, value, *sample);
        if vm.decide(state, is_sample) {
            break;
        }
    }
    let Bits::Term(term) = vm.simplify(state, value) else {
        return Ok(value.eval(&vm.terms, vm.witness(state)));
    };
    vm.record_cut(state, CutReason::Sampled(function.into()));
    for var in vm.terms.variables(term).to_vec() {
        let (term, example) = (vm.terms.term_of(var), vm.witness(state).get(&vm.terms, var));
        let is_example = vm.terms.equals(vm.terms.bits(term), Bits::Term(term), example);
        vm.assume(state, is_example)?;
    }
    Ok(vm.terms.eval(term, vm.witness(state)))
}

fn is_conversion_of_input(vm: &Machine, mut term: Term) -> bool {
    while let Node::FloatConvert(_, inner) | Node::SignExtend(inner) | Node::ZeroExtend(inner) =
        vm.terms.node(term)
    {
        term = inner;
    }
    matches!(vm.terms.node(term), Node::Variable(_))
}

fn magnitude(vm: &mut Machine, width: u32, value: Bits) -> Bits {
    with_sign(vm, width, value, Bits::Known(0))
}

fn with_sign(vm: &mut Machine, width: u32, value: Bits, sign: Bits) -> Bits {
    let sign = vm.terms.slice(sign, width, width - 1, 1);
    let rest = vm.terms.slice(value, width, 0, width - 1);
    vm.terms.join(sign, 1, rest, width - 1)
}

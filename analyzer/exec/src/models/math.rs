//! `math.h`. What can be said in IEEE operations is exact for every input. The rest is exact on
//! constants, and is otherwise followed for a few sample arguments, which the result says. So is all of it
//! for a wide float, but what needs the C library's own digits.

use pathlens_ir::{BinaryOp, CompareOp, Real, Round, Scalar};
use pathlens_solver::{BinaryOp as Op, FloatConversion, to_signed};

use super::errno::{DOMAIN_ERROR, RANGE_ERROR, set_errno_if};
use super::{Reply, Site, argument, argument_type, int};
use crate::machine::{Flow, Halt, Machine};
use crate::run::floats::{float_bits, is_wide};
use crate::run::samples::{sample, sample_real};
use crate::state::State;
use crate::value::{Bits, Calculator, plain_access};

/// A function on doubles and on floats, since rounding twice can give another result.
type Evaluator = (fn(f64, f64) -> f64, fn(f32, f32) -> f32);

macro_rules! evaluators {
    ($name:expr; $($unary:literal $one:ident),*; $($binary:literal $two:ident),*; $($linked:literal $double:ident $float:ident),*) => {
        match $name {
            $($unary => Some((1, (|x, _| x.$one(), |x, _| x.$one()))),)*
            $($binary => Some((2, (|x, y| x.$two(y), |x, y| x.$two(y)))),)*
            $($linked => Some((1, (|x, _| $double(x), |x, _| $float(x)))),)*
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
    let target = vm.program.target();
    for (suffix, width) in
        [("", Some(target.double.bits())), ("f", Some(32)), ("l", target.long_double_bits())]
    {
        if let (Reply::Pass, Some(name), Some(width)) = (&reply, name.strip_suffix(suffix), width) {
            reply = compute(vm, state, site, name, width)?;
        }
    }
    Ok(reply)
}

/// The macros that take a float of any width.
fn classify<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, name: &str) -> Flow<Reply> {
    let widths = (0..site.arguments.len()).filter(|_| is_classifier(name)).filter_map(|at| {
        if let Scalar::Float { bits } = argument_type(vm, site, at) { Some(bits) } else { None }
    });
    let Some(width) = widths.max() else { return Ok(Reply::Pass) };
    let value = operand(vm, state, site, site.arguments.len() - 1, width)?;
    let magnitude = magnitude(vm, width, value);
    let infinity = vm.real(Real::from_f64(width, f64::INFINITY));
    let least_normal = vm.real(Real::least_normal(width));
    let is_nan = vm.terms.apply(Op::ULt, width, infinity, magnitude);
    let is_infinite = vm.terms.apply(Op::Eq, width, infinity, magnitude);
    let is_finite = vm.terms.apply(Op::ULt, width, magnitude, infinity);
    let is_large = vm.terms.apply(Op::ULe, width, least_normal, magnitude);
    let is_normal = vm.terms.both(is_finite, is_large);
    let is_negative = vm.terms.slice(value, width, width - 1, 1);
    let (int, int_width) = (int(vm), vm.width(int(vm)));
    let mut first_is = |op| {
        operand(vm, state, site, 0, width).and_then(|first| vm.float_compare(state, op, width, first, value))
    };
    let truth = match name {
        "isgreater" => first_is(CompareOp::Gt)?,
        "isgreaterequal" => first_is(CompareOp::Ge)?,
        "isless" => first_is(CompareOp::Lt)?,
        "islessequal" => first_is(CompareOp::Le)?,
        "isunordered" | "islessgreater" => {
            let is_strict = name == "islessgreater";
            let below = first_is(if is_strict { CompareOp::Lt } else { CompareOp::Le })?;
            let above = first_is(if is_strict { CompareOp::Gt } else { CompareOp::Ge })?;
            let either = vm.terms.either(below, above);
            if is_strict { either } else { vm.terms.negate(either) }
        }
        "isnan" | "isnanf" | "isnanl" => is_nan,
        "isinf" | "isinff" | "isinfl" => is_infinite,
        "isfinite" | "finite" | "finitef" | "finitel" => is_finite,
        "isnormal" => is_normal,
        "signbit" | "signbitf" | "signbitl" => is_negative,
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
        "inf" | "huge_val" => vm.real(Real::from_f64(width, f64::INFINITY)),
        "nan" => vm.real(Real::from_f64(width, f64::NAN)),
        "fabs" => operand(vm, state, site, 0, width).map(|value| magnitude(vm, width, value))?,
        "copysign" => {
            let (value, sign) = (operand(vm, state, site, 0, width)?, operand(vm, state, site, 1, width)?);
            with_sign(vm, width, value, sign)
        }
        _ if is_wide(width) && (name == "sqrt" || evaluator(name).is_some()) => {
            return Err(Halt::unsupported(&format!("a call to `{}`", site.name)));
        }
        "sqrt" => {
            let value = argument(vm, state, site, 0, ty)?;
            let is_negative = vm.float_compare(state, CompareOp::Lt, width, value, Bits::Known(0))?;
            set_errno_if(vm, state, is_negative, DOMAIN_ERROR);
            vm.float_conversion(FloatConversion::Sqrt, value, width, width)
        }
        "fmin" | "fmax" => {
            let (left, right) = (argument(vm, state, site, 0, ty)?, argument(vm, state, site, 1, ty)?);
            let order = if name == "fmin" { CompareOp::Lt } else { CompareOp::Gt };
            let is_better = vm.float_compare(state, order, width, left, right)?;
            let is_nan = vm.float_compare(state, CompareOp::Ne, width, right, right)?;
            let takes_left = vm.terms.either(is_better, is_nan);
            vm.terms.choose(takes_left, width, left, right)
        }
        "floor" | "ceil" | "trunc" | "round" | "lround" | "llround" | "rint" | "nearbyint" | "lrint"
        | "llrint" => {
            let value = operand(vm, state, site, 0, width)?;
            round(vm, state, name.trim_start_matches('l'), ty, value)?
        }
        "ldexp" | "scalbn" => {
            let value = sample_float(vm, state, site, 0, ty)?;
            let result = value.scale(sample_int(vm, state, site, 1)? as i32);
            let is_ordinary = |it: Real| it.is_finite() && !it.is_zero();
            let is_outside = is_ordinary(value) && !is_ordinary(result);
            set_errno_if(vm, state, Bits::Known(is_outside.into()), RANGE_ERROR);
            vm.real(result)
        }
        "frexp" => {
            let (fraction, exponent) = sample_float(vm, state, site, 0, ty)?.split();
            let exponent = vm.terms.number(vm.width(int(vm)), exponent as u128);
            vm.store(state, site.value(1)?, exponent.into(), plain_access(int(vm)))?;
            vm.real(fraction)
        }
        "modf" => {
            let value = sample_float(vm, state, site, 0, ty)?;
            let whole = value.round(Round::TowardZero);
            let fraction = if value == whole { Real::new(width, 0) } else { (value - whole).abs() };
            let whole = vm.real(whole);
            vm.store(state, site.value(1)?, whole.into(), plain_access(ty))?;
            vm.real(if value.is_negative() { -fraction } else { fraction })
        }
        "fmod" => {
            let (x, y) = (sample_float(vm, state, site, 0, ty)?, sample_float(vm, state, site, 1, ty)?);
            let result = x % y;
            let is_undefined = result.is_nan() && !x.is_nan() && !y.is_nan();
            set_errno_if(vm, state, Bits::Known(is_undefined.into()), DOMAIN_ERROR);
            vm.real(result)
        }
        _ => {
            let Some((count, (double, float))) = evaluator(name) else { return Ok(Reply::Pass) };
            let mut values = [0.0; 2];
            for (index, value) in values.iter_mut().enumerate().take(count) {
                *value = sample_float(vm, state, site, index, ty)?.to_f64();
            }
            let [x, y] = values;
            let result = if width == 32 { float(x as f32, y as f32).into() } else { double(x, y) };
            let is_undefined = result.is_nan() && !x.is_nan() && !y.is_nan();
            let least = Real::least_normal(width).to_f64();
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
    if let Some(bits) = value.constant(&vm.terms).filter(|_| is_wide(width)) {
        return Ok(vm.real(Real::new(width, bits).round(match how {
            "floor" => Round::TowardNegative,
            "ceil" => Round::TowardPositive,
            "trunc" => Round::TowardZero,
            "round" => Round::NearestTiesToAway,
            _ => Round::NearestTiesToEven,
        })));
    }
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
        let is_inexact = vm.float_compare(state, CompareOp::Lt, width, truncated, magnitude)?;
        let is_negative = vm.terms.slice(value, width, width - 1, 1);
        let is_positive = vm.terms.negate(is_negative);
        let goes_away = match how {
            "floor" => vm.terms.both(is_inexact, is_negative),
            "ceil" => vm.terms.both(is_inexact, is_positive),
            "round" => {
                let fraction = vm.binary(state, BinaryOp::Sub, ty, magnitude, truncated)?;
                vm.float_compare(state, CompareOp::Ge, width, fraction, constant(0.5))?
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

/// An argument that is a float, which is a constant if it is wide.
fn operand<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    at: usize,
    width: u32,
) -> Flow<Bits> {
    let value = argument(vm, state, site, at, Scalar::Float { bits: width })?;
    if !is_wide(width) {
        return Ok(value);
    }
    let special = [f64::INFINITY, f64::NAN].map(|it| Real::from_f64(width, it));
    let special = if is_classifier(site.name) { &special[..] } else { &[] };
    sample_real(vm, state, site.name, (value, width), special).map(|real| vm.real(real))
}

fn is_classifier(name: &str) -> bool {
    let name = name.trim_start_matches("__builtin_").trim_start_matches("__");
    ["is", "finite", "signbit", "fpclassify"].iter().any(|it| name.starts_with(it))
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
) -> Flow<Real> {
    let (value, width) = (argument(vm, state, site, index, ty)?, vm.width(ty));
    sample_real(vm, state, site.name, (value, width), &[])
}

fn magnitude(vm: &mut Machine, width: u32, value: Bits) -> Bits {
    with_sign(vm, width, value, Bits::Known(0))
}

fn with_sign(vm: &mut Machine, width: u32, value: Bits, sign: Bits) -> Bits {
    let sign = vm.terms.slice(sign, width, width - 1, 1);
    let rest = vm.terms.slice(value, width, 0, width - 1);
    vm.terms.join(sign, 1, rest, width - 1)
}

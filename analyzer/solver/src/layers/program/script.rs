//! A query in standard SMT-LIB 2. Each step is a bit-vector, named by its place.

use crate::BinaryOp::{self, *};
use crate::layers::Query;
use crate::term::{Step, encode_float};
use crate::{FloatConversion, FloatOp, Node};

/// What defines a step.
enum Value {
    Free,
    Bits(String),
    Truth(String),
    Float(String),
}

struct Operand {
    name: String,
    bits: u32,
}

pub(super) fn of(query: &Query) -> String {
    let logic = if query.has_floats() { "QF_BVFP" } else { "QF_BV" };
    let mut lines = vec!["(set-option :produce-models true)".to_owned(), format!("(set-logic {logic})")];
    let dag = query.dag();
    for (place, step) in dag.steps.iter().enumerate() {
        let operands: Vec<_> =
            step.operands().map(|at| Operand { name: format!("t{at}"), bits: dag.steps[at].bits }).collect();
        let (name, bits) = (format!("t{place}"), step.bits);
        let head = format!("{name} () (_ BitVec {bits})");
        lines.push(match translate(step, &operands) {
            Value::Free => format!("(declare-fun {head})"),
            Value::Bits(value) => format!("(define-fun {head} {value})"),
            Value::Truth(holds) => format!("(define-fun {head} (ite {holds} #b1 #b0))"),
            // The standard has no function from a float to its bits, since there are many NaNs.
            Value::Float(value) => format!(
                "(declare-fun {head})\n(assert (ite (fp.isNaN {value}) (= {name} {}) (= {value} {})))",
                constant(bits, encode_float(bits, f64::NAN)),
                as_float(&name, bits)
            ),
        });
    }
    lines.extend(dag.roots.iter().map(|root| format!("(assert (= t{root} #b1))")));
    let variables: Vec<_> = query.variables().map(|(place, _)| format!("t{place}")).collect();
    lines.push(format!("(check-sat)\n(get-value ({}))\n(exit)\n", variables.join(" ")));
    lines.join("\n")
}

fn translate(step: &Step, operands: &[Operand]) -> Value {
    let (bits, name) = (step.bits, |i: usize| &operands[i].name);
    Value::Bits(match step.node {
        Node::Variable(_) => return Value::Free,
        Node::Binary(op, ..) => return binary(op, name(0), name(1), operands[0].bits),
        Node::Float(op, ..) => return float(op, &operands[0], &operands[1]),
        Node::FloatConvert(how, _) => return convert(how, &operands[0], bits),
        Node::Constant(value) => constant(bits, value),
        Node::Not(_) => format!("(bvnot {})", name(0)),
        Node::ZeroExtend(_) => format!("((_ zero_extend {}) {})", bits - operands[0].bits, name(0)),
        Node::SignExtend(_) => format!("((_ sign_extend {}) {})", bits - operands[0].bits, name(0)),
        Node::Extract { low, .. } => format!("((_ extract {} {low}) {})", low + bits - 1, name(0)),
        Node::Concat { .. } => format!("(concat {} {})", name(0), name(1)),
        Node::Ite(..) => format!("(ite (= {} #b1) {} {})", name(0), name(1), name(2)),
    })
}

fn binary(op: BinaryOp, a: &str, b: &str, bits: u32) -> Value {
    let symbol = match op {
        Add | SAddOverflows => "bvadd",
        Sub | SSubOverflows => "bvsub",
        Mul | SMulOverflows => "bvmul",
        UDiv => "bvudiv",
        SDiv => "bvsdiv",
        URem => "bvurem",
        SRem => "bvsrem",
        And => "bvand",
        Or => "bvor",
        Xor => "bvxor",
        Shl => "bvshl",
        LShr => "bvlshr",
        AShr => "bvashr",
        Eq => "=",
        ULt => "bvult",
        ULe => "bvule",
        SLt => "bvslt",
        SLe => "bvsle",
    };
    let plain = format!("({symbol} {a} {b})");
    if op.checked().is_none() {
        return if op.is_predicate() { Value::Truth(plain) } else { Value::Bits(plain) };
    }
    let wider = |x: &str| format!("((_ sign_extend {}) {x})", if op == SMulOverflows { bits } else { 1 });
    Value::Truth(format!("(distinct {} ({symbol} {} {}))", wider(&plain), wider(a), wider(b)))
}

fn float(op: FloatOp, a: &Operand, b: &Operand) -> Value {
    let symbol = match op {
        FloatOp::Add => "fp.add RNE",
        FloatOp::Sub => "fp.sub RNE",
        FloatOp::Mul => "fp.mul RNE",
        FloatOp::Div => "fp.div RNE",
        FloatOp::Eq => "fp.eq",
        FloatOp::Lt => "fp.lt",
        FloatOp::Le => "fp.leq",
    };
    let text = format!("({symbol} {} {})", as_float(&a.name, a.bits), as_float(&b.name, b.bits));
    if op.is_predicate() { Value::Truth(text) } else { Value::Float(text) }
}

fn convert(how: FloatConversion, a: &Operand, bits: u32) -> Value {
    let (x, format) = (as_float(&a.name, a.bits), float_format(bits));
    Value::Float(match how {
        FloatConversion::FromSigned => format!("((_ to_fp {format}) RNE ((_ sign_extend 2) {}))", a.name),
        FloatConversion::FromUnsigned => format!("((_ to_fp {format}) RNE ((_ zero_extend 2) {}))", a.name),
        FloatConversion::Resize => format!("((_ to_fp {format}) RNE {x})"),
        FloatConversion::Sqrt => format!("(fp.sqrt RNE {x})"),
        FloatConversion::ToSigned | FloatConversion::ToUnsigned => {
            let range = how.integer_range(bits);
            let [below, start, end] = [range.start - 1.0, range.start, range.end]
                .map(|value| as_float(&constant(a.bits, encode_float(a.bits, value)), a.bits));
            let fits = format!("(and (or (fp.gt {x} {below}) (fp.geq {x} {start})) (fp.lt {x} {end}))");
            let whole = format!("((_ extract {} 0) ((_ fp.to_sbv {}) RTZ {x}))", bits - 1, bits + 2);
            return Value::Bits(format!("(ite {fits} {whole} {})", constant(bits, 0)));
        }
    })
}

fn constant(bits: u32, value: u128) -> String {
    format!("(_ bv{value} {bits})")
}

fn as_float(name: &str, bits: u32) -> String {
    format!("((_ to_fp {}) {name})", float_format(bits))
}

fn float_format(bits: u32) -> &'static str {
    if bits == 32 { "8 24" } else { "11 53" }
}

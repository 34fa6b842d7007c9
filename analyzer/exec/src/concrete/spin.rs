//! The inner loop, which hashes nothing and allocates nothing.

use pathlens_solver::FloatConversion;

use super::code::{Code, Kind, Relation, UNSET};
use super::memory::{Mark, Memory, moved};
use super::{Coverage, Edge, End, Flow};
use crate::FaultKind;
use crate::test::{BEYOND_ARRAY, FROM_NULL};

/// Any register of a frame can be indexed with no check.
pub(super) type Window = [u64; 1 << 16];

const OVERFLOW: End = End::Fault(FaultKind::SignedOverflow);
const BY_ZERO: End = End::Fault(FaultKind::DivisionByZero);
const INVALID_SHIFT: End = End::Fault(FaultKind::InvalidShift);

/// Runs until an operation needs a detour, and leaves `place` at that one.
pub(super) fn spin<const TRACES: bool>(
    code: &Code,
    registers: &mut Window,
    place: &mut u32,
    memory: &mut Memory,
    coverage: &mut Coverage,
    most_steps: u64,
) -> Flow {
    let (ops, mut at, mut steps) = (&code.ops[..], *place as usize, coverage.steps);
    let end = loop {
        let op = &ops[at];
        let (left, right) = (registers[usize::from(op.left)], registers[usize::from(op.right)]);
        let unused = u32::from(op.unused_bits & 63);
        let (high, signed) =
            (|value: u64| (value << unused) as i64, |value: u64| (value << unused) as i64 >> unused);
        let cut = |value: u64| value << unused >> unused;
        let index = || if op.data[0] == 0 { left } else { signed(left) as u64 };
        steps += 1;
        macro_rules! or_end {
            ($value:expr, $end:expr) => {
                match $value {
                    Some(value) => value,
                    None => break $end,
                }
            };
        }
        macro_rules! go {
            ($target:expr) => {{
                at = $target as usize;
                if steps > most_steps {
                    break Err(End::Endless);
                }
                continue;
            }};
        }
        macro_rules! branch {
            ($relation:ident) => {{
                let holds = Relation::$relation.holds(left, right, unused);
                registers[usize::from(op.to)] = holds.into();
                if TRACES {
                    coverage.note_numbers(at, [left, right], holds);
                }
                // Two branches, so that the processor can guess the way.
                if holds {
                    coverage.take(Edge::of(at, true), steps);
                    go!(op.data[0])
                }
                coverage.take(Edge::of(at, false), steps);
                go!(op.data[1])
            }};
        }
        macro_rules! load {
            ($size:literal) => {{
                let address = left.wrapping_add(op.data[1].into());
                if TRACES && memory.is_sequence(address) {
                    coverage.last_read = address + $size;
                }
                or_end!(memory.read::<$size>(address), Ok(()))
            }};
        }
        macro_rules! store {
            ($size:literal, $mark:ident) => {{
                or_end!(
                    memory.write::<$size>(left.wrapping_add(op.data[1].into()), right, Mark::$mark),
                    Ok(())
                );
                if Mark::$mark == Mark::SET {
                    coverage.stored = coverage.stored.wrapping_add(right);
                }
                at += 1;
                continue;
            }};
        }
        registers[usize::from(op.to)] = match op.kind {
            Kind::Copy => left,
            Kind::RequireSet if left == UNSET => break Err(End::Fault(FaultKind::UninitializedRead)),
            Kind::RequireSet => 0,
            Kind::CheckBase => {
                if left == 0 && right != 0 {
                    coverage.stray = Some(FROM_NULL);
                }
                go!(at + 1)
            }
            Kind::CheckElement => {
                if right < index() {
                    coverage.stray = Some(BEYOND_ARRAY);
                }
                go!(at + 1)
            }
            Kind::Add => cut(left.wrapping_add(right)),
            Kind::Sub => cut(left.wrapping_sub(right)),
            Kind::Mul => cut(left.wrapping_mul(right)),
            Kind::Div => or_end!(left.checked_div(right), Err(BY_ZERO)),
            Kind::Rem => or_end!(left.checked_rem(right), Err(BY_ZERO)),
            // At the top of 64 bits, a narrower number overflows just as they do.
            Kind::SignedAdd => or_end!(high(left).checked_add(high(right)), Err(OVERFLOW)) as u64 >> unused,
            Kind::SignedSub => or_end!(high(left).checked_sub(high(right)), Err(OVERFLOW)) as u64 >> unused,
            Kind::SignedMul => or_end!(high(left).checked_mul(signed(right)), Err(OVERFLOW)) as u64 >> unused,
            Kind::SignedDiv | Kind::SignedRem if right == 0 => break Err(BY_ZERO),
            Kind::SignedDiv | Kind::SignedRem if (high(left), signed(right)) == (i64::MIN, -1) => {
                break Err(OVERFLOW);
            }
            Kind::SignedDiv => cut((signed(left) / signed(right)) as u64),
            Kind::SignedRem => cut((signed(left) % signed(right)) as u64),
            Kind::And => left & right,
            Kind::Or => left | right,
            Kind::Xor => left ^ right,
            Kind::ShiftLeft | Kind::ShiftRight | Kind::SignedShiftLeft | Kind::SignedShiftRight
                if right >= u64::from(64 - unused) =>
            {
                break Err(INVALID_SHIFT);
            }
            Kind::SignedShiftLeft if left > u64::MAX >> unused >> 1 >> right => break Err(INVALID_SHIFT),
            Kind::ShiftLeft | Kind::SignedShiftLeft => cut(left << right),
            Kind::ShiftRight => left >> right,
            Kind::SignedShiftRight => cut((signed(left) >> right) as u64),
            Kind::SignExtend => signed(left) as u64 & u64::MAX >> op.data[0],
            Kind::Float(how) => how.apply(64 - unused, left.into(), right.into()) as u64,
            Kind::FloatConvert(how) => or_end!(converted(how, left, 64 - unused, op.data[0]), Err(OVERFLOW)),
            Kind::Offset => {
                let index = if op.data[1] == 0 { right as i64 } else { signed(right) };
                moved(left, index.saturating_mul((op.data[0] as i32).into()))
            }
            Kind::Member => left.wrapping_add(op.data[0].into()),
            Kind::Distance => cut((left.wrapping_sub(right) as i64 / i64::from(op.data[0])) as u64),
            Kind::CheckIndex => {
                if TRACES {
                    coverage.note_numbers(at, [left, right], true);
                }
                if right <= index() {
                    break Err(End::Fault(FaultKind::OutOfBounds));
                }
                0
            }
            Kind::Compare(relation) => {
                if TRACES {
                    coverage.note_numbers(at, [left, right], true);
                }
                relation.holds(left, right, unused).into()
            }
            Kind::IfEqual => branch!(Equal),
            Kind::IfUnequal => branch!(Unequal),
            Kind::IfLess => branch!(Less),
            Kind::IfAtMost => branch!(AtMost),
            Kind::IfSignedLess => branch!(SignedLess),
            Kind::IfSignedAtMost => branch!(SignedAtMost),
            Kind::Jump => go!(op.data[0]),
            Kind::Edge => {
                coverage.take(Edge::of(at, true), steps);
                go!(op.data[0])
            }
            Kind::Mark => {
                coverage.has_met_mark = true;
                0
            }
            Kind::Switch => {
                if TRACES {
                    coverage.note_numbers(at, [left, left], true);
                }
                go!(code.switches[op.data[0] as usize].target(left))
            }
            Kind::Load8 => load!(1),
            Kind::Load16 => load!(2),
            Kind::Load32 => load!(4),
            Kind::Load64 => load!(8),
            Kind::Store8 => store!(1, SET),
            Kind::Store16 => store!(2, SET),
            Kind::Store32 => store!(4, SET),
            Kind::Store64 => store!(8, SET),
            Kind::StorePointer => store!(8, POINTER),
            Kind::Local if left != 0 => 0,
            _ => break Ok(()),
        };
        at += 1;
    };
    (*place, coverage.steps) = (at as u32, steps);
    end
}

/// `None` if a float's integer part is no value of the result.
fn converted(how: FloatConversion, value: u64, from: u32, to: u32) -> Option<u64> {
    let result = how.apply(from, to, value.into()) as u64;
    let is_cut = matches!(how, FloatConversion::ToSigned | FloatConversion::ToUnsigned);
    let is_fraction = || {
        if from == 32 { f32::from_bits(value as u32).abs() < 1.0 } else { f64::from_bits(value).abs() < 1.0 }
    };
    (!is_cut || result != 0 || is_fraction()).then_some(result)
}

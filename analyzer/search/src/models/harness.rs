//! What harnesses for KLEE and for SV-COMP call. `__VERIFIER_nondet_int` and its kin need no model:
//! they are calls to the outside like any other.

use pathlens_ir::{CompareOp, Type};

use super::{Reply, Site};
use crate::faults::{Check, Detail};
use crate::inputs::{Label, Provenance};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::{Cell, Content, Intent};
use crate::state::State;
use crate::value::{Bits, Calculator, Value};
use crate::{FaultKind, Root};

const CAVEAT: &str = "the inputs come from a harness";

impl<'p> Machine<'p> {
    pub(super) fn model_harness(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        match site.name {
            "klee_assume" | "__VERIFIER_assume" | "__builtin_assume" => {
                let holds = self.is_true(state, site)?;
                self.assumptions.insert(format!("`{}` holds", self.quote(state.frame.spot())));
                self.assume(state, holds)?;
            }
            "klee_assert" | "__VERIFIER_assert" => {
                let holds = self.is_true(state, site)?;
                self.require(state, Check::new(FaultKind::AssertionFailure, holds, Detail::None))?;
            }
            "klee_abort" | "klee_report_error" | "__VERIFIER_error" | "reach_error" | "__assert_fail" => {
                return Err(self.fail(state, FaultKind::AssertionFailure, Detail::None));
            }
            "klee_silent_exit" => return Err(Halt::Gone),
            "klee_make_symbolic" => self.make_symbolic(state, site)?,
            "klee_int" | "klee_range" => return self.symbolic_int(state, site),
            _ => return Ok(Reply::Pass),
        }
        if !site.name.starts_with("__builtin_") {
            state.world_mut().caveat.get_or_insert_with(|| CAVEAT.into());
        }
        Ok(Reply::Nothing)
    }

    fn is_true(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Bits> {
        self.compare_values(state, CompareOp::Ne, self.argument_type(site, 0), site.value(0)?, Value::ZERO)
    }

    fn input_name(&mut self, state: &mut State<'p>, address: Value) -> Flow<Label> {
        let name = if address == Value::ZERO { None } else { self.known_text(state, address)? };
        let name = String::from_utf8_lossy(name.as_deref().unwrap_or(b"unnamed")).into_owned();
        Ok(self.next_answer(state, &Label::outside(&name)))
    }

    fn make_symbolic(&mut self, state: &mut State<'p>, site: &Site) -> Flow {
        let size = self.size_argument(state, site, 1)?;
        let size = self.settle(state, size)? as u64;
        let (object, start) = self.locate(state, site.value(0)?, size, Intent::Write)?;
        let held = state.memory.get(object).and_then(|block| block.element);
        let whole = held.filter(|ty| start == 0 && self.program.types(*ty).size(ty.id) == Some(size));
        let pointer = site.arguments[0].1;
        let ty = whole.unwrap_or_else(|| {
            pointer.with(self.program.types(pointer).pointee(pointer.id).unwrap_or(pointer.id))
        });
        let types = self.program.types(ty);
        let is_bytes =
            matches!(types.bare(ty.id), Type::Array { element, .. } if types.size(*element) == Some(1));
        let name = self.input_name(state, site.value(2).unwrap_or(Value::ZERO))?;
        let source = self.variable_object(
            &name,
            Root::Environment,
            ty,
            if is_bytes { Provenance::Byte } else { Provenance::Plain },
        );
        self.put(
            state,
            object,
            Cell { start, end: start + size as i64, content: Content::Initial { object: source, offset: 0 } },
        );
        state.world_mut().caveat.get_or_insert_with(|| CAVEAT.into());
        Ok(())
    }

    fn symbolic_int(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let (int, is_range) = (self.int(), site.name == "klee_range");
        let name = self.input_name(state, site.value(if is_range { 2 } else { 0 })?)?;
        let ty = self.returns(site);
        let source = self.variable_object(&name, Root::Environment, ty, Provenance::Plain);
        let value = self.take_input(state, source, ty);
        if let (Value::Bits(value), true) = (value, is_range) {
            let (low, high) = (self.argument(state, site, 0, int)?, self.argument(state, site, 1, int)?);
            let (is_above, is_below) =
                (self.compare(CompareOp::Ge, int, value, low), self.compare(CompareOp::Lt, int, value, high));
            let is_inside = self.terms.both(is_above, is_below);
            self.assume(state, is_inside)?;
        }
        state.world_mut().caveat.get_or_insert_with(|| CAVEAT.into());
        Ok(Reply::Value(value))
    }
}

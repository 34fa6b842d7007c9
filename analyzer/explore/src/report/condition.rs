//! A path's condition, in the programmer's names.

use pathlens_ir::{Scalar, Type};
use pathlens_solver::{Notation, Printer};

use crate::inputs::{Provenance, Variable};
use crate::machine::Machine;
use crate::state::State;

#[derive(Default)]
pub(crate) struct Conditions {
    printer: Printer,
    declared: Vec<bool>,
}

impl<'p> Machine<'p> {
    pub(super) fn condition(&mut self, state: &State<'p>) -> String {
        let mut conditions: Vec<_> = self.trails.conditions(state.trail).collect();
        conditions.reverse();
        self.conditions.declared.resize(self.terms.variable_count(), false);
        for condition in &conditions {
            for var in self.terms.variables(*condition).iter() {
                if !std::mem::replace(&mut self.conditions.declared[var.index()], true) {
                    let notation = self.notation(self.inputs.variable(*var));
                    self.conditions.printer.declare(*var, self.terms.name(*var), notation);
                }
            }
        }
        self.conditions.printer.conjunction(&self.terms, &conditions)
    }

    pub(super) fn notation(&self, variable: Variable) -> Notation {
        let signed = variable.ty.is_signed();
        let declared = variable.declared.map(|ty| (self.program.types(ty), ty.id));
        match (variable.ty, declared.map(|(types, id)| (types, types.bare(id)))) {
            (Scalar::Float { .. }, _) => Notation::Float,
            (Scalar::TRUTH, None)
                if matches!(variable.provenance, Provenance::Shape | Provenance::Allocation) =>
            {
                Notation::Truth
            }
            (_, Some((types, Type::Enum(id)))) => {
                Notation::Enum { signed, names: types.enums[id.index()].constants.clone() }
            }
            (Scalar::Int { bits: 8, .. }, _)
                if declared.is_some_and(|(types, id)| types.is_plain_char(id)) =>
            {
                Notation::Char { signed }
            }
            _ if signed => Notation::Signed,
            _ => Notation::Unsigned,
        }
    }
}

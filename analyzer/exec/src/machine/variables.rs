//! The variables that stand for inputs.

use pathlens_ir::{BitField, Scalar};
use pathlens_solver::Var;

use super::Machine;
use crate::inputs::{Provenance, Shared, Variable};
use crate::value::Bits;
use crate::{Input, Label, Route};

/// An input at the end of a long chain of pointers has a long name, and costs as much more to look up.
const FREE_NAME_LENGTH: usize = 200;

impl<'p> Machine<'p> {
    pub fn depends_on_an_address(&self, bits: Bits) -> bool {
        let is_address = |var: &Var| matches!(self.inputs.provenance(*var), Provenance::Address(_));
        bits.variables(&self.terms).iter().any(is_address)
    }

    /// The variable for an input, which on its first use gets its value in every seed. Where paths have other
    /// names for one input, each has its own, so that conditions read well. A comparison needs them to be one.
    pub fn variable(&mut self, label: &Label, variable: Variable, preferred: u128) -> Var {
        self.charge(label.name.len().saturating_sub(FREE_NAME_LENGTH));
        let (width, is_strict) = (self.width(variable.ty), self.scrutiny.is_some());
        let known = self.inputs.variable_ids.entry(label.input.clone()).or_default();
        let suits = |(var, name): &&(Var, String)| {
            self.terms.bits(self.terms.term_of(*var)) == width && (is_strict || *name == label.name)
        };
        if let Some(&(var, _)) = known.iter().find(suits) {
            if self.inputs.borrowed.remove(&var) {
                self.inputs.variables[var.index()] = variable;
            }
            return var;
        }
        let mut name = label.name.clone();
        while self.terms.find_variable(&name, width).is_some() {
            name.push('\'');
        }
        let var = self.terms.variable(&name, width, variable.ty.is_signed(), preferred);
        known.push((var, label.name.clone()));
        self.inputs.variables.push(variable);
        self.inputs.identities.push(label.input.clone());
        self.inputs.seeding.give(&self.terms, var, &label.input, variable);
        var
    }

    /// An integer variable that belongs to no object.
    pub fn plain_variable(&mut self, label: &Label, bits: u32, signed: bool, provenance: Provenance) -> Bits {
        let var = self.variable(label, Variable::new(Scalar::Int { bits, signed }, provenance), 0);
        Bits::Term(self.terms.term_of(var))
    }

    /// The input that some bits of an object are. It is a member only if they are just that.
    pub(crate) fn input_at(&self, shared: &Shared, start: i64, size: u64, bits: Option<BitField>) -> Input {
        let (shift, width) = bits.map_or((0, size as u32 * 8), |field| (field.shift, field.width));
        let raw = |of: Input, from: i64| {
            Route::Bits(of, (start - from).wrapping_mul(8) + i64::from(shift), width).into()
        };
        let end = start + size as i64;
        for part in shared.shape().into_iter().flat_map(|shape| self.layouts.parts_at(shape, start)) {
            match (part.ty, part.scalar) {
                (_, Some(_)) if (part.start, part.end, part.bits) == (start, end, bits) => {
                    return part.within(&shared.input);
                }
                (Some(_), None) if end <= part.end && part.end != i64::MAX => {
                    return raw(part.within(&shared.input), part.start);
                }
                _ => {}
            }
        }
        raw(shared.input.clone(), 0)
    }

    /// The variables of the scalar parameters of one kind.
    pub(crate) fn scalar_parameters(&self, provenance: Provenance) -> impl Iterator<Item = Var> {
        let ids = self.inputs.parameters.iter().filter_map(|it| self.inputs.scalar_ids.get(&(*it, vec![])));
        let variables = ids.filter_map(|id| self.inputs.scalar(*id).variable);
        variables.filter(move |var| self.inputs.provenance(*var) == provenance)
    }
}

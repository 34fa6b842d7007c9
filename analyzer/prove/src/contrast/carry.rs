//! Carries the earlier version's variables, conditions and queries over to the later one's machine.

use pathlens_exec::Label;
use pathlens_exec::inputs::{Provenance, Variable};
use pathlens_exec::machine::Machine;
use pathlens_exec::memory::outside::answers::next_answer;
use pathlens_exec::state::{Key, Query, State};
use pathlens_exec::value::{Bits, Calculator, ObjectId};
use pathlens_ir::Scalar;
use pathlens_solver::{BinaryOp, Model, Var};

use super::twins::Twins;

impl<'a> Twins<'a> {
    /// A value of the old machine, in the new one's terms.
    pub(super) fn carry(&mut self, bits: Bits) -> Bits {
        let Bits::Term(term) = bits else { return bits };
        self.carry_variables();
        let term = self.new.terms.import(&self.old.terms, term, &mut self.carried);
        self.new.terms.lower(term)
    }

    /// The later version's first state, with the inputs that take a path of the earlier one.
    pub(super) fn under(&mut self, before: &State<'a>, start: &State<'a>) -> State<'a> {
        let mut state = start.clone();
        state.seeds = if self.is_replay() { before.seeds.clone() } else { vec![] };
        self.carry_variables();
        let model =
            state.seeds.first().map_or(&mut state.model, |seed| self.new.inputs.seed_model_mut(*seed));
        for (old, new) in &self.variables {
            let value = self.old.witness(before).get(&self.old.terms, *old);
            if model.get(&self.new.terms, *new) != value {
                model.set(*new, value);
            }
        }
        for holds in before.constraints.iter() {
            let holds = self.new.terms.import(&self.old.terms, holds, &mut self.carried);
            state.constraints.push(&mut self.new.terms, holds);
        }
        self.carry_queries(before, &mut state);
        if let Some(leaks) = before.world.excused_leaks {
            state.world_mut().excused_leaks = Some(self.carry(leaks));
        }
        state
    }

    /// Gives the inputs of another width their earlier values, and counts them.
    pub(super) fn tie_widened(&mut self, state: &mut State<'a>) -> usize {
        let widened = self.widened();
        for (var, value) in &widened {
            let number = value.eval(&self.new.terms, self.new.witness(state));
            let model =
                state.seeds.first().map_or(&mut state.model, |seed| self.new.inputs.seed_model_mut(*seed));
            model.set(*var, number);
            let is_equal = has_value(&mut self.new, *var, *value);
            let is_equal = self.new.terms.lift(1, is_equal);
            state.constraints.push(&mut self.new.terms, is_equal);
        }
        widened.len()
    }

    fn carry_variables(&mut self) {
        for old in self.old.terms.variables_after(self.variables.len()) {
            let Variable { ty, provenance, .. } = self.old.inputs.variable(old);
            let provenance = match provenance {
                Provenance::Address(_) => Provenance::Address(ObjectId::Made(0)),
                other => other,
            };
            let input = self.old.inputs.identity(old).renamed(self.pair.old.naming);
            let label = Label { input, name: self.old.terms.name(old).to_string() };
            let preferred = Model::default().get(&self.old.terms, old);
            let new = borrow_variable(&mut self.new, &label, Variable::new(ty, provenance), preferred);
            self.variables.push((old, new));
            self.carried.insert(self.old.terms.term_of(old), self.new.terms.term_of(new));
        }
    }

    /// The inputs whose types have another width in the later version, each with the earlier one's value.
    pub(super) fn widened(&mut self) -> Vec<(Var, Bits)> {
        let mut all = vec![];
        for (old, carried) in self.variables.clone() {
            let (from, inputs) = (self.old.inputs.variable(old).ty, &self.new.inputs);
            let is_other = |it: &Var| *it != carried && !inputs.borrowed.contains(it);
            for other in Vec::from_iter(inputs.variables_of(inputs.identity(carried)).filter(is_other)) {
                if let (Scalar::Int { bits, signed }, Scalar::Int { bits: width, .. }) =
                    (from, self.new.inputs.variable(other).ty)
                {
                    let carried = Bits::Term(self.new.terms.term_of(carried));
                    all.push((other, self.new.terms.cast(carried, bits, width, signed)));
                }
            }
        }
        all
    }

    /// Lets the later version's first state know what the earlier one asked.
    fn carry_queries(&mut self, before: &State<'a>, state: &mut State<'a>) {
        let naming = self.pair.old.naming;
        for query in &before.world.history.queries {
            let arguments = (query.arguments.iter())
                .map(|key| match key {
                    Key::Number(bits, width) => Key::Number(self.carry(*bits), *width),
                    Key::Place(object, offset) => Key::Place(object.renamed(naming), self.carry(*offset)),
                    other => other.clone(),
                })
                .collect();
            let (callee, input) = (query.callee.renamed(naming), query.call.input.renamed(naming));
            // Its own answers are numbered after these.
            next_answer(state, &Label { input: callee.clone(), name: String::new() });
            let call = Label { input, name: query.call.name.clone() };
            state.world_mut().history.earlier_queries.push(Query { callee, call, arguments, ..*query });
        }
    }
}

pub(super) fn has_value(vm: &mut Machine, var: Var, value: Bits) -> Bits {
    let term = vm.terms.term_of(var);
    vm.terms.apply(BinaryOp::Eq, vm.terms.bits(term), Bits::Term(term), value)
}

/// The variable for an input, which stays the other version's until this one uses it.
fn borrow_variable(vm: &mut Machine, label: &Label, variable: Variable, preferred: u128) -> Var {
    let width = vm.width(variable.ty);
    let known =
        vm.inputs.variables_of(&label.input).find(|var| vm.terms.bits(vm.terms.term_of(*var)) == width);
    known.unwrap_or_else(|| {
        let var = vm.variable(label, variable, preferred);
        vm.inputs.borrowed.insert(var);
        var
    })
}

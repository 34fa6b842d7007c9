//! The kinds of input that a fault needs.

use pathlens_ir::Scalar;
use pathlens_solver::{BinaryOp, Term};

use crate::inputs::Provenance;
use crate::machine::Machine;
use crate::state::State;
use crate::value::{Bits, Calculator};

/// The kinds of input that some terms mention.
#[derive(Clone, Copy, Default)]
pub(super) struct Sources {
    pub plain: bool,
    pub length: bool,
    pub byte: bool,
    /// Of those bytes, some came from outside the program.
    pub received: bool,
    /// Any but those is a parameter, or lies behind one.
    pub passed: bool,
    /// A member of a struct, or a global.
    pub state: bool,
    /// State, or answers from outside: what no caller is known to produce.
    pub hidden: bool,
    /// A pointer is null, or the same as another.
    pub pointer: bool,
    pub failed_allocation: bool,
}

impl<'p> Machine<'p> {
    pub(super) fn path_sources(&self, state: &State<'p>) -> Sources {
        let sources = self.sources(state.constraints.iter());
        let is_aliased =
            state.memory.aliases.iter().any(|(_, target)| matches!(target.offset, Bits::Known(_)));
        Sources { hidden: sources.hidden || is_aliased, ..sources }
    }

    pub(super) fn sources(&self, terms: impl IntoIterator<Item = Term>) -> Sources {
        let mut sources = Sources::default();
        for term in terms {
            for var in self.terms.variables(term).iter() {
                let provenance = self.inputs.provenance(*var);
                sources.passed |=
                    matches!(provenance, Provenance::Plain | Provenance::Length | Provenance::Byte);
                match provenance {
                    Provenance::Received => (sources.byte, sources.received) = (true, true),
                    Provenance::Plain => sources.plain = true,
                    Provenance::Length => sources.length = true,
                    Provenance::Byte => sources.byte = true,
                    Provenance::State => (sources.state, sources.hidden) = (true, true),
                    Provenance::Outside | Provenance::Address(_) => sources.hidden = true,
                    Provenance::Shape | Provenance::Allocation => {
                        let holds = self.terms.term_of(*var) == term;
                        sources.pointer |= holds;
                        sources.failed_allocation |= holds && provenance == Provenance::Allocation;
                    }
                }
            }
        }
        sources
    }

    /// How many of the function's plain parameters the path depends on. A harness's inputs are none.
    pub(super) fn parameters_on_path(&self, state: &State<'p>) -> usize {
        self.scalar_parameters(Provenance::Plain)
            .filter(|var| state.constraints.mentions(&self.terms, *var))
            .count()
    }

    /// The inputs among `trigger` in which no buffer has a negative length.
    pub(super) fn with_real_lengths(&mut self, mut trigger: Bits) -> Bits {
        for var in self.scalar_parameters(Provenance::Length).collect::<Vec<_>>() {
            if let Scalar::Int { bits, signed: true } = self.inputs.variable(var).ty {
                let length = Bits::Term(self.terms.term_of(var));
                let is_real = self.terms.apply(BinaryOp::SLe, bits, Bits::Known(0), length);
                trigger = self.terms.both(trigger, is_real);
            }
        }
        trigger
    }
}

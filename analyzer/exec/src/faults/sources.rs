//! The kinds of input that a fault needs.

use pathlens_solver::{Term, Var};

use crate::evidence::{Guess, Guesses};
use crate::inputs::Provenance;
use crate::machine::Machine;
use crate::state::State;
use crate::tree::trail::Event;
use crate::value::Bits;
use crate::{Input, Route};

/// The kinds of input that some terms mention.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sources {
    pub plain: bool,
    pub length: bool,
    pub byte: bool,
    /// Of those bytes, some came from outside the program.
    pub received: bool,
    /// Any but those is a parameter, or lies behind one.
    pub passed: bool,
    /// A member of a struct, or a global.
    pub state: bool,
    pub answer: bool,
    /// Two pointers were found to be one.
    pub alias: bool,
    /// A pointer is null, or the same as another.
    pub pointer: bool,
    /// That pointer is a member.
    pub link: bool,
    pub failed_allocation: bool,
}

impl Sources {
    /// For what no caller is known to produce.
    pub(crate) fn guesses(self) -> Guesses {
        Guesses::default()
            .with(Guess::State, self.state)
            .with(Guess::Answer, self.answer)
            .with(Guess::Overlap, self.alias)
    }
}

pub(crate) fn path_sources(vm: &Machine, state: &State) -> Sources {
    let sources = sources(vm, state.constraints.iter());
    let is_aliased = state.memory.aliases.iter().any(|(_, target)| matches!(target.offset, Bits::Known(_)));
    Sources { alias: is_aliased, ..sources }
}

pub(crate) fn sources(vm: &Machine, terms: impl IntoIterator<Item = Term>) -> Sources {
    let mut sources = Sources::default();
    for term in terms {
        for var in vm.terms.variables(term).iter() {
            let provenance = vm.inputs.provenance(*var);
            sources.passed |= matches!(provenance, Provenance::Plain | Provenance::Length | Provenance::Byte);
            match provenance {
                Provenance::Received => (sources.byte, sources.received) = (true, true),
                Provenance::Plain => sources.plain = true,
                Provenance::Length => sources.length = true,
                Provenance::Byte => sources.byte = true,
                Provenance::State => sources.state = true,
                Provenance::Outside | Provenance::Address(_) => sources.answer = true,
                Provenance::Shape | Provenance::Allocation => {
                    let holds = vm.terms.term_of(*var) == term;
                    let is_member = |it: &Input| matches!(it.route(), Route::Member(..));
                    sources.pointer |= holds;
                    sources.link |= holds && vm.inputs.identity(*var).ancestry().any(is_member);
                    sources.failed_allocation |= holds && provenance == Provenance::Allocation;
                }
            }
        }
    }
    sources
}

/// Whether a fault needs more than one of the function's plain parameters to be just so.
pub(crate) fn combines_parameters(vm: &Machine, state: &State, trigger: Bits) -> bool {
    let own = trigger.variables(&vm.terms);
    let mut parameters = vm.scalar_parameters(Provenance::Plain);
    let is_needed = |var: &_| own.contains(var) || state.constraints.mentions(*var);
    parameters.find(is_needed).is_some() && parameters.find(is_needed).is_some()
}

/// Whether a path has gone far on the strength of numbers that are no bytes: an argument, or the elements of an array.
pub(super) fn is_driven_by_numbers(vm: &Machine, state: &State) -> bool {
    const MANY: usize = 24;
    state.constraints.iter().filter(|term| sources(vm, [*term]).plain).nth(MANY).is_some()
}

/// Whether the path, or a library function on it, has branched on a wanted variable.
pub(super) fn has_branched_on(vm: &Machine, state: &State, is_wanted: impl Fn(Var) -> bool) -> bool {
    vm.trails.events(state.trail).any(|event| {
        matches!(event, Event::Condition(it) | Event::Variant(it) if vm.terms.variables(it).iter().any(|it| is_wanted(*it)))
    })
}

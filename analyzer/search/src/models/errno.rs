//! `errno`. It is an input on entry, models set it as glibc does, and a call to the outside leaves it unknown.

use pathlens_ir::{Program, TypeRef};
use pathlens_solver::Var;

use crate::inputs::{Label, Provenance};
use crate::machine::Machine;
use crate::memory::{Cell, Content};
use crate::state::State;
use crate::value::{Bits, Calculator, ObjectId, Value};
use crate::{Root, Route};

/// What the `errno` macro calls, in each C library.
pub(super) const LOCATORS: [&str; 3] = ["__errno_location", "__error", "__errno"];
pub(super) const NO_MEMORY: u64 = 12;
pub(super) const INVALID_ARGUMENT: u64 = 22;
pub(super) const DOMAIN_ERROR: u64 = 33;
pub(super) const RANGE_ERROR: u64 = 34;

impl<'p> Machine<'p> {
    pub(super) fn errno(&mut self, state: &mut State<'p>) -> ObjectId {
        let int = self.int();
        self.library_object(state, "errno", self.size_of(int), |machine, state, object| {
            let value = match machine.is_main() {
                true => Bits::Known(0),
                false => machine.plain_variable(
                    &Label::outside("errno"),
                    machine.width(int),
                    true,
                    Provenance::Outside,
                ),
            };
            machine.write(state, object, 0, int, value.into());
        })
    }

    pub(super) fn set_errno_if(&mut self, state: &mut State<'p>, fails: Bits, code: u64) {
        if fails == Bits::FALSE || self.errno_type(state).is_none() {
            return;
        }
        let (errno, int) = (self.errno(state), self.int());
        let old = if fails == Bits::TRUE { Value::ZERO } else { self.read(state, errno, 0, int) };
        let old = self.as_bits(state, old).unwrap_or(Bits::Known(0));
        let new = self.terms.choose(fails, self.width(int), Bits::Known(code), old);
        self.write(state, errno, 0, int, new.into());
    }

    /// It becomes an input only if the path goes on to read it.
    pub(super) fn forget_errno(&mut self, state: &mut State<'p>, call: &Label) {
        let Some(ty) = self.errno_type(state) else { return };
        let source = self.variable_object(
            &call.then(Route::Errno, ".errno"),
            Root::Environment,
            ty,
            Provenance::Outside,
        );
        let (errno, end) = (self.errno(state), self.size_of(self.int()) as i64);
        self.put(
            state,
            errno,
            Cell { start: 0, end, content: Content::Initial { object: source, offset: 0 } },
        );
    }

    /// What it holds now, if the program mentions it.
    pub(crate) fn errno_cell(&mut self, state: &mut State<'p>) -> Option<Cell> {
        self.errno_type(state)?;
        let (errno, int) = (self.errno(state), self.int());
        match *state.memory.get(errno)?.written.all() {
            [only] => Some(only),
            _ => Some(Cell::holding(0, self.size_of(int), self.read(state, errno, 0, int))),
        }
    }

    /// Its variable and its type, if the path has used it.
    pub(crate) fn errno_on_entry(&self, state: &State<'p>) -> Option<(Var, TypeRef)> {
        state.world.library.iter().find(|(name, _)| *name == "errno")?;
        self.inputs.variables_of(&Label::outside("errno").input).next().zip(self.errno_type(state))
    }

    /// `None` if the program never mentions `errno`, nor does the version that it is compared with.
    fn errno_type(&self, state: &State<'p>) -> Option<TypeRef> {
        let locator = |program: &Program| LOCATORS.iter().find_map(|name| program.find(name));
        let Some(own) = locator(self.program) else {
            return locator(self.twin.as_ref()?.other().request.program)
                .and_then(|_| self.type_for(state, self.int()));
        };
        let pointer = self.result_type(own);
        Some(pointer.with(self.program.types(pointer).pointee(pointer.id)?))
    }
}

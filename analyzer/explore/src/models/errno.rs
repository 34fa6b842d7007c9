//! `errno`. Models set it as glibc does, and a call to the outside leaves it unknown.

use pathlens_ir::TypeRef;

use crate::Root;
use crate::inputs::Provenance;
use crate::machine::Machine;
use crate::memory::{Cell, Content};
use crate::state::State;
use crate::value::{Bits, Calculator, ObjectId, Value};

/// What the `errno` macro calls, in each C library.
pub(super) const LOCATORS: [&str; 3] = ["__errno_location", "__error", "__errno"];
pub(super) const NO_MEMORY: u64 = 12;
pub(super) const DOMAIN_ERROR: u64 = 33;
pub(super) const RANGE_ERROR: u64 = 34;

impl<'p> Machine<'p> {
    pub(super) fn errno(&mut self, state: &mut State<'p>) -> ObjectId {
        let int = self.int();
        self.library_object(state, "errno", self.size_of(int), |machine, state, object| {
            machine.write(state, object, 0, int, Value::ZERO);
        })
    }

    pub(super) fn set_errno_if(&mut self, state: &mut State<'p>, fails: Bits, code: u64) {
        if fails == Bits::FALSE || self.errno_type().is_none() {
            return;
        }
        let (errno, int) = (self.errno(state), self.int());
        let old = if fails == Bits::TRUE { Value::ZERO } else { self.read(state, errno, 0, int) };
        let old = self.as_bits(state, old).unwrap_or(Bits::Known(0));
        let new = self.terms.choose(fails, self.width(int), Bits::Known(code), old);
        self.write(state, errno, 0, int, new.into());
    }

    /// It becomes an input only if the path goes on to read it.
    pub(super) fn forget_errno(&mut self, state: &mut State<'p>, call: &str) {
        let Some(ty) = self.errno_type() else { return };
        let source =
            self.variable_object(&format!("{call}.errno"), Root::Environment, ty, Provenance::Outside);
        let (errno, end) = (self.errno(state), self.size_of(self.int()) as i64);
        self.put(
            state,
            errno,
            Cell { start: 0, end, content: Content::Initial { object: source, offset: 0 } },
        );
    }

    /// Its value at the end of a path, if the program mentions it, and whether the path itself set it.
    pub(crate) fn final_errno(&mut self, state: &mut State<'p>) -> Option<(Value, bool)> {
        self.errno_type()?;
        let errno = self.errno(state);
        let own = state.memory.get(errno)?.written.all().first()?.whole();
        Some(own.map_or_else(
            || (self.read(state, errno, 0, self.int()), false),
            |value| (value, value != Value::ZERO),
        ))
    }

    /// `None` if the program never mentions `errno`.
    fn errno_type(&self) -> Option<TypeRef> {
        let locator = self.result_type(LOCATORS.iter().find_map(|name| self.program.find(name))?);
        Some(locator.with(self.program.types(locator).pointee(locator.id)?))
    }
}

//! A state, with what the strategies have noted of it.

use std::any::Any;
use std::rc::Rc;

use pathlens_exec::machine::Halt;
use pathlens_exec::state::State;

#[derive(Clone)]
pub struct Run<'p> {
    pub state: State<'p>,
    pub notes: Notes,
}

/// At most one of each type. A state that is forked off starts with its parent's.
#[derive(Clone, Default)]
pub struct Notes {
    pub has_passed_focus: bool,
    others: Vec<Rc<dyn Any>>,
}

impl Notes {
    pub fn get<T: Any + Copy + Default>(&self) -> T {
        self.others.iter().find_map(|note| note.downcast_ref()).copied().unwrap_or_default()
    }

    pub fn set<T: Any>(&mut self, note: T) {
        self.others.retain(|it| !it.is::<T>());
        self.others.push(Rc::new(note));
    }

    pub fn on<'p>(&self, state: State<'p>) -> Run<'p> {
        Run { state, notes: self.clone() }
    }
}

/// Why a state stops running.
pub enum Leave {
    Halted(Halt),
    /// A strategy does not want it, or another thread has it.
    Unwanted,
    /// A strategy has kept a copy of it for later.
    Waiting,
}

/// Whether a state goes on running.
pub type Going = Result<(), Leave>;

impl From<Halt> for Leave {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

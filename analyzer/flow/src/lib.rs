//! Facts about the IR that take no run: who calls whom, the shapes of inputs, which addresses escape, and what each
//! function of the program or the library reads and writes. It knows no source language, no solver and no other version.

mod body;
mod calls;
mod cast;
mod library;
mod outside;
mod shapes;
mod statics;

pub use self::calls::{Callers, constant_arguments, users};
pub use self::cast::{
    Aide, Cast, Role, Service, Sort, aides, brings, constructors, is_changed, is_entry_point, public_callers,
    role, stores, wanted_states, writer_for, writer_names,
};
pub use self::library::{
    ERRNO_LOCATORS, Handling, handling, has_memory_streams, is_library_function, remaps, uses_variable,
};
pub use self::outside::{Effects, Reach, Span, Touch, Use};
pub use self::shapes::{Certainty, Shape, names_a_length, shapes};
pub use self::statics::{Flow, Occasion, written_globals};

//! Facts about the IR that take no run: which addresses escape, and what each function reads and writes, be it
//! the program's or the library's. It knows no source text, no solver and no other version.

mod body;
mod library;
mod outside;
mod statics;

pub use self::library::{Handling, handling, is_library_function};
pub use self::outside::{Effects, Reach, Span, Use};
pub use self::statics::{Flow, Touch, written_globals};

//! Types, and functions as control-flow graphs: what every front end makes and every later stage
//! reads. It knows no source language and no solver.
//!
//! Code holds no positions. They live in [`FunctionSource`], so that a comment or a moved function
//! changes no [`Program::fingerprint`].

mod attributes;
mod builder;
mod code;
mod digest;
mod fingerprint;
mod guard;
mod instruction;
mod loops;
mod members;
mod memo;
mod program;
mod scalar;
mod shared;
mod source;
mod stack;
mod survey;
mod tables;
mod target;
mod terminator;
mod text;
mod types;
mod unit;
mod verify;

pub use self::members::Member;
pub use attributes::*;
pub use builder::*;
pub use code::*;
pub use digest::digest_of;
pub use guard::*;
pub use instruction::*;
pub use loops::*;
pub use pathlens_real::{Real, Round};
pub use program::*;
pub use scalar::*;
pub use shared::*;
pub use source::*;
pub use stack::*;
pub use survey::*;
pub use target::*;
pub use terminator::*;
pub use types::*;
pub use unit::*;
pub use verify::*;

/// An identifier, cheap to copy between stages and threads.
pub type Name = std::sync::Arc<str>;

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// The id of the entry at `index` of its table.
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Its position in its table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index_type;

/// Whether a name is one of those in a list, which spaces separate.
pub fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

//! What a scene comes to in one program: its variables, its actions and its text.

pub(crate) mod cue;
mod links;
mod text;

use std::rc::Rc;

use pathlens_solver::Var;

use self::cue::Declared;
pub use self::text::Script;
use crate::scene::Scene;
use crate::value::ObjectId;

/// A scene, with what one machine has made of it.
pub struct Stage {
    pub(crate) scene: Rc<Scene>,
    pub(crate) variables: Rc<[Declared]>,
    /// Whether its numbers and bytes are variables, which start at the values that it has.
    pub(crate) is_open: bool,
    /// Each with its act, its argument, and its byte there.
    pub(crate) opened: Vec<(usize, usize, usize, Var)>,
    /// The objects of its variables and buffers.
    pub(crate) objects: Vec<ObjectId>,
}

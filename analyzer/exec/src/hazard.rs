//! What a search takes not to happen, and a proof may not.

use std::collections::BTreeSet;

use pathlens_ir::Name;

use crate::{Aside, Input};

/// Something that the inputs or the outside may do, by the shared names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hazard {
    pub(crate) kind: Harm,
    pub(crate) clause: Aside<Name>,
}

impl Hazard {
    /// Such as "`poll()` changes `ticks`".
    pub fn clause(&self) -> &str {
        &self.clause.0
    }

    /// Whether the code itself shows that it can happen, so that a difference that needs it has a witness.
    pub fn is_evident(&self) -> bool {
        matches!(self.kind, Harm::Changes { is_near: true, .. })
    }

    /// Whether it is that a guessed length is wrong.
    pub fn is_about_length(&self) -> bool {
        matches!(self.kind, Harm::Longer(_))
    }

    /// The object, if it is that a call gets at one.
    pub fn reached(&self) -> Option<&Input> {
        let (Harm::Changes { object, .. } | Harm::Uses(_, object)) = &self.kind else { return None };
        Some(object)
    }

    /// The two objects, if it is that they overlap.
    pub fn overlap(&self) -> Option<[&Input; 2]> {
        if let Harm::Overlap(one, other) = &self.kind { Some([one, other]) } else { None }
    }
}

/// The first input of each pair is a callee, except in an overlap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// A call changes an object. It is *near* if it was given the object, or a function that writes it.
    Changes {
        callee: Input,
        object: Input,
        is_near: bool,
    },
    /// A call reads or changes an object, or keeps its address.
    Uses(Input, Input),
    /// A call depends on a part of an argument's object that its kind seldom does.
    Sees(Input, usize),
    Overlap(Input, Input),
    /// A global that is taken to be at its initial value is not.
    Set(Input),
    /// Other code reads storage that only one version has.
    Read(Input),
    /// An object is longer than its guessed length.
    Longer(Input),
    /// An object ends where the old version's accesses do.
    Shorter(Input),
    Null(Input),
}

/// Which hazards a run lets happen.
#[derive(Clone, Copy, Default)]
pub enum Hazards<'a> {
    /// It looks for witnesses.
    #[default]
    None,
    /// It looks for witnesses that need these.
    Only(&'a BTreeSet<Hazard>),
    /// It looks for suspects, and so for what a proof has to assume.
    AllBut(&'a BTreeSet<Hazard>),
}

//! What a search takes not to happen, and a proof may not.

use std::collections::BTreeSet;

use pathlens_ir::Name;

use crate::findings::ordered;
use crate::machine::Machine;
use crate::{Aside, Input};

/// Something that the inputs or the outside may do, in the new version's terms.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hazard {
    kind: Kind,
    clause: Aside<Name>,
}

/// The first input of each pair is a callee, except in an overlap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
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

/// Which hazards a comparison lets happen.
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

impl Hazard {
    /// Such as "`poll()` changes `ticks`".
    pub fn clause(&self) -> &str {
        &self.clause.0
    }

    /// Whether the code itself shows that it can happen, so that a difference that needs it has a witness.
    pub fn is_evident(&self) -> bool {
        matches!(self.kind, Kind::Changes { is_near: true, .. })
    }

    /// Whether it is that a guessed length is wrong.
    pub fn is_about_length(&self) -> bool {
        matches!(self.kind, Kind::Longer(_))
    }

    /// The object, if it is that a call gets at one.
    pub fn reached(&self) -> Option<&Input> {
        if let Kind::Changes { object, .. } | Kind::Uses(_, object) = &self.kind {
            Some(object)
        } else {
            None
        }
    }

    /// The two objects, if it is that they overlap.
    pub fn overlap(&self) -> Option<[&Input; 2]> {
        if let Kind::Overlap(one, other) = &self.kind { Some([one, other]) } else { None }
    }
}

impl Machine<'_> {
    #[inline]
    pub(crate) fn minds_hazards(&self) -> bool {
        self.twin.as_ref().is_some_and(|twin| !matches!(twin.pair.premises.hazards, Hazards::None))
    }

    /// The hazard, if this comparison lets it happen. `kind` is in this version's terms.
    pub(super) fn hazard(&self, kind: Kind, clause: impl FnOnce() -> String) -> Option<Hazard> {
        let twin = self.twin.as_ref().filter(|_| self.minds_hazards())?;
        let new = |input: Input| twin.in_new_version(&input);
        let kind = match kind {
            Kind::Changes { callee, object, is_near } => {
                Kind::Changes { callee: new(callee), object: new(object), is_near }
            }
            Kind::Uses(callee, object) => Kind::Uses(new(callee), new(object)),
            Kind::Sees(callee, position) => Kind::Sees(new(callee), position),
            Kind::Overlap(one, other) => {
                let (one, other) = ordered(new(one), new(other));
                Kind::Overlap(one, other)
            }
            Kind::Set(input) => Kind::Set(new(input)),
            Kind::Read(input) => Kind::Read(new(input)),
            Kind::Longer(input) => Kind::Longer(new(input)),
            Kind::Shorter(input) => Kind::Shorter(new(input)),
            Kind::Null(input) => Kind::Null(new(input)),
        };
        let has =
            |all: &BTreeSet<Hazard>, kind: Kind| all.contains(&Hazard { kind, clause: Aside::default() });
        let happens = match (twin.pair.premises.hazards, &kind) {
            (Hazards::None, _) => false,
            (Hazards::Only(all), _) => has(all, kind.clone()),
            (Hazards::AllBut(all), Kind::Changes { callee, object, .. })
                if has(all, Kind::Uses(callee.clone(), object.clone())) =>
            {
                false
            }
            (Hazards::AllBut(all), _) => !has(all, kind.clone()),
        };
        happens.then(|| Hazard { kind, clause: Aside(clause().into()) })
    }
}

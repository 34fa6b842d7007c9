//! What a search takes not to happen, and a proof may not.

use std::collections::BTreeSet;

use pathlens_ir::Name;

use crate::findings::ordered;
use crate::machine::Machine;
use crate::{Aside, Input};

/// Something that the inputs or the outside may do, by the shared names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hazard {
    kind: Harm,
    clause: Aside<Name>,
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

#[inline]
pub fn minds_hazards(vm: &Machine) -> bool {
    vm.scrutiny.as_ref().is_some_and(|scrutiny| !matches!(scrutiny.premises().hazards, Hazards::None))
}

/// The hazard, if the scrutiny lets it happen. `kind` is in the run's own terms.
pub fn hazard(vm: &Machine, kind: Harm, clause: impl FnOnce() -> String) -> Option<Hazard> {
    let scrutiny = vm.scrutiny.as_ref().filter(|_| minds_hazards(vm))?;
    let new = |input: Input| scrutiny.shared_name(&input);
    let kind = match kind {
        Harm::Changes { callee, object, is_near } => {
            Harm::Changes { callee: new(callee), object: new(object), is_near }
        }
        Harm::Uses(callee, object) => Harm::Uses(new(callee), new(object)),
        Harm::Sees(callee, position) => Harm::Sees(new(callee), position),
        Harm::Overlap(one, other) => {
            let (one, other) = ordered(new(one), new(other));
            Harm::Overlap(one, other)
        }
        Harm::Set(input) => Harm::Set(new(input)),
        Harm::Read(input) => Harm::Read(new(input)),
        Harm::Longer(input) => Harm::Longer(new(input)),
        Harm::Shorter(input) => Harm::Shorter(new(input)),
        Harm::Null(input) => Harm::Null(new(input)),
    };
    let has = |all: &BTreeSet<Hazard>, kind: Harm| all.contains(&Hazard { kind, clause: Aside::default() });
    let happens = match scrutiny.premises().hazards {
        Hazards::None => false,
        Hazards::Only(all) => has(all, kind.clone()),
        Hazards::AllBut(all) => {
            let is_covered = matches!(&kind, Harm::Changes { callee, object, .. }
                if has(all, Harm::Uses(callee.clone(), object.clone())));
            !is_covered && !has(all, kind.clone())
        }
    };
    happens.then(|| Hazard { kind, clause: Aside(clause().into()) })
}

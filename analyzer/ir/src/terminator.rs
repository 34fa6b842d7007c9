//! The ways in which a block ends.

use crate::{BlockId, Name, NodeId, Operand, Scalar};

/// How one of a requirement's texts begins, if it is a call that sets up the inputs.
pub const SETUP: &str = "setup ";

/// How one begins that only gives a pointer its length.
pub const SIZE: &str = "size ";
/// What the remark on the check of an invariant has in it.
pub const INVARIANT: &str = "breaks the invariant";

/// How a block ends.
#[derive(Clone, Debug, Hash)]
pub enum Terminator {
    /// Goes on at another block.
    Jump(BlockId),
    /// `site` is `None` where the branch is no decision, as inside an assertion.
    Branch {
        /// A [`Scalar::TRUTH`].
        condition: Operand,
        /// Where it goes if that holds.
        then: BlockId,
        /// Where it goes if not.
        otherwise: BlockId,
        /// Its [`crate::NodeKind::Condition`].
        site: Option<NodeId>,
    },
    /// One arm for each distinct target. The last takes every value that no other does.
    Switch {
        /// The type of `value`, an integer.
        ty: Scalar,
        /// What the arms are matched against.
        value: Operand,
        /// Never empty.
        arms: Vec<Arm>,
        /// The node of the value.
        site: NodeId,
    },
    /// A record is returned by its address. `None` in a function with a result leaves that unset.
    Return(Option<Operand>),
    /// An assertion failed. One at a function's entry is a `precondition`: assumed of inputs, checked in calls.
    Fail {
        /// Whether it stands at the function's entry.
        precondition: bool,
    },
    /// The function under analysis goes to `check`, whose blocks all precede `body`, and only inputs that get through
    /// to `body` count. A function that is called goes straight there. `texts` are the conditions as written.
    Require {
        /// The first block of the conditions.
        check: BlockId,
        /// The first block after them.
        body: BlockId,
        /// One for each condition, [`SETUP`] call or [`SIZE`] note.
        texts: Vec<Name>,
    },
    /// The programmer promised that no input gets here.
    Unreachable,
    /// A construct that cannot be analyzed, as a noun phrase: `nested function`.
    Unsupported(Name),
}

/// One way out of a [`Terminator::Switch`].
#[derive(Clone, Debug, Hash)]
pub struct Arm {
    /// Inclusive ranges, as bits of the switch's type. Empty in the last arm.
    pub values: Vec<(u128, u128)>,
    /// Where those values lead.
    pub target: BlockId,
    /// The [`crate::NodeKind::Case`] that it leads to; `None` for a `default` that is not written.
    pub label: Option<NodeId>,
}

impl Terminator {
    /// The blocks that may run next, true side first.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Jump(target) => vec![*target],
            Self::Require { check, body, .. } => vec![*check, *body],
            Self::Branch { then, otherwise, .. } => vec![*then, *otherwise],
            Self::Switch { arms, .. } => arms.iter().map(|arm| arm.target).collect(),
            Self::Return(_) | Self::Fail { .. } | Self::Unreachable | Self::Unsupported(_) => vec![],
        }
    }

    /// The same as [`Self::successors`], to be changed.
    pub(crate) fn successors_mut(&mut self) -> Vec<&mut BlockId> {
        match self {
            Self::Jump(target) => vec![target],
            Self::Require { check, body, .. } => vec![check, body],
            Self::Branch { then, otherwise, .. } => vec![then, otherwise],
            Self::Switch { arms, .. } => arms.iter_mut().map(|arm| &mut arm.target).collect(),
            Self::Return(_) | Self::Fail { .. } | Self::Unreachable | Self::Unsupported(_) => vec![],
        }
    }

    /// The branch site that it decides, if it is one.
    pub fn site(&self) -> Option<NodeId> {
        match *self {
            Self::Branch { site, .. } => site,
            Self::Switch { site, .. } => Some(site),
            _ => None,
        }
    }

    /// What it tests or returns.
    pub fn operand(&self) -> Option<Operand> {
        match self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(*value),
            Self::Return(value) => *value,
            _ => None,
        }
    }

    /// The same as [`Self::operand`], to be changed.
    pub fn operand_mut(&mut self) -> Option<&mut Operand> {
        match self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(value),
            Self::Return(value) => value.as_mut(),
            _ => None,
        }
    }
}

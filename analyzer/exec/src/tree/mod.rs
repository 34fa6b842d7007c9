//! Paths as a tree: what several have in common is held once, and their conditions are worded on demand.

use serde::{Deserialize, Serialize};

pub(crate) mod condition;
pub(crate) mod course;
pub(crate) mod expression;
pub mod once;
pub(crate) mod pruned;
pub mod trail;

/// Lists that share their beginnings, and are still growing.
#[derive(Debug)]
pub(crate) struct Tree<T>(Vec<(Mark, T)>);

/// The end of one list in a tree. By default, that of the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark(u32);

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self(vec![])
    }
}

impl<T> Tree<T> {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn push(&mut self, end: &mut Mark, item: T) {
        self.0.push((*end, item));
        *end = Mark(self.0.len() as u32);
    }

    /// Newest first.
    pub(crate) fn back_from(&self, end: Mark) -> impl Iterator<Item = &T> {
        self.marks(end).map(|(_, item)| item)
    }

    /// The items that no earlier call with the same `seen` gave.
    pub(crate) fn unseen(&self, end: Mark, seen: &mut Vec<bool>) -> impl Iterator<Item = &T> {
        seen.resize(self.len() + 1, false);
        let marks =
            self.marks(end).take_while(|(mark, _)| !std::mem::replace(&mut seen[mark.0 as usize], true));
        marks.map(|(_, item)| item)
    }

    fn marks(&self, mut mark: Mark) -> impl Iterator<Item = (Mark, &T)> {
        std::iter::from_fn(move || {
            let (parent, item) = self.0.get((mark.0 as usize).checked_sub(1)?)?;
            Some((std::mem::replace(&mut mark, *parent), item))
        })
    }
}

//! What an input is, whatever it is called: a root, then members, indexes and bits.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use pathlens_ir::Name;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// An object, a scalar in one, or a fact about pointers. It is cheap to copy, hash and compare.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Route", into = "Route")]
pub struct Input(Arc<(Route, u64)>);

/// The last step of an [`Input`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Route {
    /// The one at this position.
    Parameter(usize),
    /// A function or data, by key.
    Global(Name),
    /// Something outside the program, such as a function, a register or `errno`.
    Outside(Name),
    /// The result of a call to it, or of a read of it, counted from 1.
    Answer(Input, u32),
    /// What a call leaves behind one of its arguments.
    Argument(Input, usize),
    /// What a call leaves in `errno`.
    Errno(Input),
    /// An object, after some calls or writes that may have changed it. They are sorted.
    Changed(Input, Vec<Input>),
    /// The object that a pointer leads to.
    Target(Input),
    /// A member of a struct.
    Member(Input, Member),
    /// An element of an array.
    Index(Input, i64),
    /// The first bit and the number of bits, in memory that no one type describes.
    Bits(Input, i64, u32),
    /// Whether the pointer to an object is null.
    IsNull(Input),
    /// Where an object lies.
    Address(Input),
    /// Whether the first object starts this many bytes into the second.
    Coincide(Input, Input, i64),
    /// How many elements into the second object the first starts.
    Distance(Input, Input),
}

/// A member that is no struct itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Member {
    /// With the structs around it, as in `size.width`.
    pub name: Name,
    /// The [`crate::record_label`] of the outermost struct, which tells it from others' members in a rename.
    pub record: Aside<u64>,
}

/// Goes along with a value, and has no say in which values are equal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Aside<T>(pub T);

/// What the parts of one version's inputs are in another version.
pub trait Naming {
    /// Whether all of them stay as they are.
    fn is_unchanged(&self) -> bool;
    /// By position.
    fn parameter(&self, position: usize) -> usize;
    /// By key.
    fn symbol(&self, key: &Name) -> Name;
    /// One with no counterpart stays as it is.
    fn member(&self, member: &Member) -> Member;
}

impl Input {
    /// Its last step.
    pub fn route(&self) -> &Route {
        &self.0.0
    }

    /// One step further.
    pub fn then(&self, step: impl FnOnce(Self) -> Route) -> Self {
        step(self.clone()).into()
    }

    pub fn outside(name: &str) -> Self {
        Route::Outside(name.into()).into()
    }

    /// Its answers say whether each allocation fails, whatever function makes it.
    pub fn allocator() -> Self {
        Self::outside("an allocation")
    }

    /// Itself, then what each step was taken from.
    pub fn ancestry(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |input| match input.route() {
            Route::Parameter(_) | Route::Global(_) | Route::Outside(_) => None,
            Route::Answer(of, _)
            | Route::Argument(of, _)
            | Route::Errno(of)
            | Route::Changed(of, _)
            | Route::Target(of)
            | Route::Member(of, _)
            | Route::Index(of, _)
            | Route::Bits(of, ..)
            | Route::IsNull(of)
            | Route::Address(of)
            | Route::Coincide(of, ..)
            | Route::Distance(of, _) => Some(of),
        })
    }

    /// Whether the way to it leads through something that a call gave or changed.
    pub(crate) fn comes_from(&self, call: &Self) -> bool {
        self.ancestry()
            .any(|it| it == call || matches!(it.route(), Route::Changed(_, by) if by.contains(call)))
    }

    /// The same input in another version.
    pub fn renamed(&self, naming: &dyn Naming) -> Self {
        match self.route() {
            _ if naming.is_unchanged() => self.clone(),
            Route::Parameter(position) => Route::Parameter(naming.parameter(*position)).into(),
            Route::Global(key) => Route::Global(naming.symbol(key)).into(),
            Route::Member(of, member) => Route::Member(of.renamed(naming), naming.member(member)).into(),
            _ => self.with_parts(|it| it.renamed(naming)),
        }
    }

    /// The same input of a run in which each outside function has been called so many times before.
    pub fn after_answers(&self, earlier: &mut impl FnMut(&Self) -> u32) -> Self {
        match self.route() {
            Route::Answer(of, count) => Route::Answer(of.after_answers(earlier), count + earlier(of)).into(),
            _ => self.with_parts(|it| it.after_answers(earlier)),
        }
    }

    /// With others in place of the inputs that its last step names.
    fn with_parts(&self, mut own: impl FnMut(&Self) -> Self) -> Self {
        Self::from(match self.route() {
            Route::Parameter(_) | Route::Global(_) | Route::Outside(_) => return self.clone(),
            Route::Answer(of, count) => Route::Answer(own(of), *count),
            Route::Argument(of, position) => Route::Argument(own(of), *position),
            Route::Errno(of) => Route::Errno(own(of)),
            Route::Changed(of, by) => Route::Changed(own(of), by.iter().map(own).collect()),
            Route::Target(of) => Route::Target(own(of)),
            Route::Member(of, member) => Route::Member(own(of), member.clone()),
            Route::Index(of, index) => Route::Index(own(of), *index),
            Route::Bits(of, first, width) => Route::Bits(own(of), *first, *width),
            Route::IsNull(of) => Route::IsNull(own(of)),
            Route::Address(of) => Route::Address(own(of)),
            Route::Coincide(one, other, offset) => Route::Coincide(own(one), own(other), *offset),
            Route::Distance(one, other) => Route::Distance(own(one), own(other)),
        })
    }
}

impl From<Route> for Input {
    /// Puts in order what has none of its own.
    fn from(mut route: Route) -> Self {
        match &mut route {
            Route::Changed(_, by) => by.sort(),
            Route::Coincide(one, other, offset) if *other < *one => {
                std::mem::swap(one, other);
                *offset = offset.wrapping_neg();
            }
            _ => {}
        }
        let hash = FxBuildHasher.hash_one(&route);
        Self(Arc::new((route, hash)))
    }
}

impl From<Input> for Route {
    fn from(input: Input) -> Self {
        input.route().clone()
    }
}

impl PartialEq for Input {
    fn eq(&self, other: &Self) -> bool {
        let is_alike = || match (self.route(), other.route()) {
            // Causes share their own causes, so a walk through them all would take exponential time.
            (Route::Changed(one, by), Route::Changed(other, others)) => {
                one == other && by.iter().map(|it| it.0.1).eq(others.iter().map(|it| it.0.1))
            }
            (one, other) => one == other,
        };
        Arc::ptr_eq(&self.0, &other.0) || (self.0.1 == other.0.1 && is_alike())
    }
}

impl Eq for Input {}

impl Hash for Input {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.1);
    }
}

impl Ord for Input {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.route().cmp(other.route()) }
    }
}

impl PartialOrd for Input {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Aside<T> {}

impl<T> Hash for Aside<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T> Ord for Aside<T> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl<T> PartialOrd for Aside<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// An input, and what it is called.
#[derive(Clone)]
pub struct Label {
    pub input: Input,
    pub name: String,
}

impl Label {
    pub fn outside(name: &str) -> Self {
        Self { input: Input::outside(name), name: name.into() }
    }

    pub fn then(&self, step: impl FnOnce(Input) -> Route, suffix: &str) -> Self {
        Self { input: self.input.then(step), name: format!("{}{suffix}", self.name) }
    }

    /// The answer with this number.
    pub fn answer(&self, number: u32) -> Self {
        let suffix = if number == 1 { String::new() } else { format!("#{number}") };
        self.then(|question| Route::Answer(question, number), &suffix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_whose_causes_share_causes_are_compared_in_one_pass() {
        let after = |first: usize| {
            let mut causes = vec![Input::from(Route::Parameter(first))];
            for _ in 0..200 {
                causes.push(Route::Changed(Input::outside("buffer"), causes.clone()).into());
            }
            causes.pop()
        };
        assert!(after(0) == after(0) && after(0).cmp(&after(0)).is_eq());
        assert!(after(0) != after(1) && after(0) < after(1));
    }
}

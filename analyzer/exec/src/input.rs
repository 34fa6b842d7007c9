//! What an input is, whatever it is called: a root, then members, indexes and bits.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use pathlens_ir::{Name, Real, Scalar};
use pathlens_solver::to_signed;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::scene::Scene;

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

/// The values of an input's variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seed(pub Vec<Given>);

/// One value of a [`Seed`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Given {
    /// `None` if it was read from a file, which has only the name.
    pub input: Option<Input>,
    /// A C expression, such as `p->next == NULL`.
    pub name: Name,
    /// A [`Datum::Text`] gives all the bytes of an object, and a [`Datum::Symbol`] the constant that it is.
    pub value: Datum,
}

impl Seed {
    /// Whether one of its pointers leads to a constant of the program.
    pub fn uses_a_table(&self) -> bool {
        self.0.iter().any(|given| matches!(given.value, Datum::Symbol { .. }))
    }

    /// Whether one of its pointers leads into another's object.
    pub fn relates_pointers(&self) -> bool {
        self.0.iter().flat_map(|given| &given.input).any(|input| matches!(input.route(), Route::Distance(..)))
    }

    /// One whose values go to the inputs that have these names.
    pub fn spelled(values: impl IntoIterator<Item = (Name, Datum)>) -> Self {
        Self(values.into_iter().map(|(name, value)| Given { input: None, name, value }).collect())
    }

    /// The same input in another version.
    pub fn renamed(&self, naming: &dyn Naming) -> Self {
        let rename = |given: &Given| Given {
            input: given.input.as_ref().map(|it| it.renamed(naming)),
            name: given.name.clone(),
            value: match &given.value {
                Datum::Symbol { key, offset } => Datum::Symbol { key: naming.symbol(key), offset: *offset },
                Datum::Scene(scene) => Datum::Scene(scene.renamed(naming)),
                other => other.clone(),
            },
        };
        Self(self.0.iter().map(rename).collect())
    }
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
        if naming.is_unchanged() {
            return self.clone();
        }
        let own = |input: &Self| input.renamed(naming);
        Self::from(match self.route() {
            Route::Parameter(position) => Route::Parameter(naming.parameter(*position)),
            Route::Global(key) => Route::Global(naming.symbol(key)),
            Route::Outside(_) => return self.clone(),
            Route::Answer(of, count) => Route::Answer(own(of), *count),
            Route::Argument(of, position) => Route::Argument(own(of), *position),
            Route::Errno(of) => Route::Errno(own(of)),
            Route::Changed(of, by) => Route::Changed(own(of), by.iter().map(own).collect()),
            Route::Target(of) => Route::Target(own(of)),
            Route::Member(of, member) => Route::Member(own(of), naming.member(member)),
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
        Arc::ptr_eq(&self.0, &other.0) || (self.0.1 == other.0.1 && self.route() == other.route())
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
        if Arc::ptr_eq(&self.0, &other.0) { Ordering::Equal } else { self.route().cmp(other.route()) }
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

/// The value of a scalar, as a test can write it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Datum {
    /// An integer of a signed type.
    Signed(i128),
    /// An integer of an unsigned type.
    Unsigned(u128),
    /// The bits of a `float`.
    Float(u32),
    /// The bits of a `double`.
    Double(u64),
    /// A null pointer.
    Null,
    /// Points `offset` bytes past element 0 of the [`Object`] with this name.
    Pointer {
        /// The object's name.
        object: Name,
        /// In bytes.
        offset: i64,
    },
    /// Points into a global, or to a function, by key.
    Symbol {
        /// The symbol's key.
        key: Name,
        /// In bytes.
        offset: i64,
    },
    /// Points to this constant, terminated text.
    Text(Vec<u8>),
    /// Unset, dangling or dependent on an address: nothing that a test could check.
    Indeterminate,
    /// The bits of a `long double` of the x87.
    Extended(u128),
    /// The bits of a `long double` in IEEE binary128.
    Quad(u128),
    /// Only in a seed, as its last value.
    Scene(Scene),
}

impl Datum {
    /// The number that these bits are in this type.
    pub(crate) fn number(ty: Scalar, value: u128) -> Self {
        match ty {
            Scalar::Int { bits, signed: true } => Self::Signed(to_signed(bits, value)),
            Scalar::Float { bits: 32 } => Self::Float(value as u32),
            Scalar::Float { bits: 64 } => Self::Double(value as u64),
            Scalar::Float { bits: 80 } => Self::Extended(value),
            Scalar::Float { .. } => Self::Quad(value),
            _ => Self::Unsigned(value),
        }
    }

    /// Its value, if it is a float of any width.
    pub fn real(&self) -> Option<Real> {
        match *self {
            Self::Float(bits) => Some(Real::new(32, bits.into())),
            Self::Double(bits) => Some(Real::new(64, bits.into())),
            Self::Extended(bits) => Some(Real::new(80, bits)),
            Self::Quad(bits) => Some(Real::new(128, bits)),
            _ => None,
        }
    }

    /// Whether it is a `long double` whose bits no constant has, such as a NaN with a payload.
    pub fn lacks_literal(&self) -> bool {
        self.real().filter(|real| real.width() > 64).is_some_and(|real| {
            let is_odd_nan =
                real.is_nan() && real.abs().bits() != Real::from_f64(real.width(), f64::NAN).bits();
            is_odd_nan || self.bits() != Some(real.bits())
        })
    }

    /// Those of a number, with an integer's in two's complement.
    pub fn bits(&self) -> Option<u128> {
        match *self {
            Self::Signed(value) => Some(value as u128),
            Self::Float(bits) => Some(bits.into()),
            Self::Double(bits) => Some(bits.into()),
            Self::Unsigned(bits) | Self::Extended(bits) | Self::Quad(bits) => Some(bits),
            _ => None,
        }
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
}

impl Label {
    /// The answer with this number.
    pub fn answer(&self, number: u32) -> Self {
        let suffix = if number == 1 { String::new() } else { format!("#{number}") };
        self.then(|question| Route::Answer(question, number), &suffix)
    }
}

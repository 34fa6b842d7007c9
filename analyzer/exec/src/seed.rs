//! Values for inputs, in a form that any version and either engine can run.

use pathlens_ir::{Name, Real, Scalar};
use pathlens_solver::to_signed;
use serde::{Deserialize, Serialize};

use crate::scene::Scene;
use crate::{Input, Naming, Route};

/// The values of an input's variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seed(pub Vec<Given>);

/// One value of a [`Seed`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Given {
    /// `None` if it was read from a file, which has only the name.
    #[serde(with = "crate::tree::once::handle")]
    pub input: Option<Input>,
    /// A C expression, such as `p->next == NULL`.
    #[serde(with = "crate::tree::once::handle")]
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
    /// Points `offset` bytes past element 0 of the [`crate::Object`] with this name.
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
    pub fn number(ty: Scalar, value: u128) -> Self {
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

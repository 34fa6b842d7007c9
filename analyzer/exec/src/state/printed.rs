//! What a call sends to a stream, whichever function it is.

use std::rc::Rc;

use pathlens_ir::{Call, Name, Scalar, TypeRef};

use crate::value::{Bits, Value};

/// What one call sends.
#[derive(Clone)]
pub struct Printed {
    pub stream: Stream,
    pub runs: Vec<Run>,
    /// Whether it fails, if the caller looks at its result.
    pub fails: Option<Bits>,
}

#[derive(Clone, PartialEq)]
pub enum Stream {
    /// `stdout` or `stderr`, however it was come by.
    Standard(Name),
    /// A `FILE *` or a descriptor.
    Other(Value, Scalar),
}

#[derive(Clone)]
pub enum Run {
    Byte(Bits),
    /// A value whose text inputs decide.
    Field(Rc<Field>),
}

pub struct Field {
    pub(crate) directive: Directive,
    pub(crate) call: Call,
    pub value: Value,
    pub ty: TypeRef,
}

impl Field {
    /// Whether it shows the string that its value points to.
    pub fn is_text(&self) -> bool {
        self.directive.conversion == b's' && self.directive.size.is_empty()
    }

    /// Whether equal values of one width give the same text in both.
    pub fn is_like(&self, other: &Self) -> bool {
        self.directive == other.directive
    }

    /// The most bytes of its string that it shows.
    pub fn limit(&self) -> Option<usize> {
        self.directive.precision
    }

    pub fn padded(&self, text: Vec<u8>) -> Vec<u8> {
        let padding = vec![b' '; self.directive.width.saturating_sub(text.len()).min(1 << 16)];
        if self.directive.flags.contains(&b'-') { [text, padding] } else { [padding, text] }.concat()
    }
}

/// One `%` directive.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Directive {
    pub flags: Vec<u8>,
    pub width: usize,
    pub precision: Option<usize>,
    /// `hh`, `l`, `z` and so on.
    pub size: Vec<u8>,
    pub conversion: u8,
    /// The argument that it shows.
    pub argument: usize,
}

impl Directive {
    pub(crate) fn is_float(&self) -> bool {
        b"fFeEgG".contains(&self.conversion)
    }
}

//! A share of all inputs, as the user reads it.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

/// A part of all inputs, which may be an estimate or a lower bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share(pub pathlens_solver::Share);

impl Share {
    /// The same, as a lower bound if inputs may be missing from it.
    pub fn at_least_if(self, is_cut: bool) -> Self {
        Self(self.0.at_least_if(is_cut))
    }

    /// From 0 to 1.
    pub fn fraction(self) -> f64 {
        self.0.fraction
    }
}

/// Such as `16.67%`, `about 3.1%` or `at least 2.3e-8%`. Only none is `0%`.
impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let pathlens_solver::Share { fraction, is_estimate, is_lower_bound } = self.0;
        let percent = 100.0 * fraction;
        let (at_least, about) =
            (if is_lower_bound { "at least " } else { "" }, if is_estimate { "about " } else { "" });
        match percent {
            0.0 if !self.0.is_exact() => write!(out, "an unknown share"),
            0.0 => write!(out, "0%"),
            99.99.. if fraction < 1.0 && !is_estimate => write!(out, "over 99.99%"),
            ..0.01 => write!(out, "{at_least}{about}{percent:.1e}%"),
            _ => {
                let digits = if is_estimate { 2 } else { 4 };
                let decimals = (digits - 1 - percent.log10().floor() as i32).max(0) as usize;
                let rounded: f64 = format!("{percent:.decimals$}").parse().unwrap_or(percent);
                write!(out, "{at_least}{about}{rounded}%")
            }
        }
    }
}

impl Serialize for Share {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("fraction", &self.0.fraction)?;
        map.serialize_entry("estimate", &self.0.is_estimate)?;
        map.serialize_entry("at_least", &self.0.is_lower_bound)?;
        map.end()
    }
}

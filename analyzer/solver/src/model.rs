//! Values for variables.

use std::sync::Arc;

use crate::{Terms, Var, mask};

/// A value for every variable. Clones share their storage until one is written.
#[derive(Clone, Debug, Default)]
pub struct Model {
    values: Arc<Vec<Option<u128>>>,
}

impl Model {
    /// The value of `var`, which is its preferred one unless it was set.
    pub fn get(&self, terms: &Terms, var: Var) -> u128 {
        let info = terms.info(var);
        match self.values.get(var.index()) {
            Some(Some(value)) => value & mask(info.bits),
            _ => info.preferred,
        }
    }

    /// Gives `var` a value. Bits beyond its width are ignored.
    pub fn set(&mut self, var: Var, value: u128) {
        let values = Arc::make_mut(&mut self.values);
        if values.len() <= var.index() {
            values.resize(var.index() + 1, None);
        }
        values[var.index()] = Some(value);
    }
}

//! Where the solver's results last: SQLite on this machine, and Redis for a team.
//!
//! It knows nothing of what a key or a value means. A store that fails costs a warning and some time.

mod backend;
mod place;
mod remote;
mod sqlite;
mod tier;

use std::sync::Arc;

pub use backend::{Contents, Failure};
use pathlens_solver::{Shelf, Store};
pub use place::{Place, RedisUrl, without_passwords};
use tier::Tier;

/// Hears of each kind of failure of each store, once.
pub type Warn = Arc<dyn Fn(&str) + Send + Sync>;

/// A list of stores, nearest first. None is opened before it is needed.
pub struct Stores(Vec<Arc<Tier>>);

impl Stores {
    /// The stores in these places, whose failures go to `warn`.
    pub fn new(places: &[Place], warn: &Warn) -> Self {
        Self(places.iter().map(|place| Arc::new(Tier::new(place.clone(), warn.clone()))).collect())
    }

    /// Waits for the writes that are still behind. Dropping does the same.
    pub fn flush(&self) {
        self.0.iter().for_each(|tier| tier.flush());
    }

    fn holding(&self, shelf: Shelf) -> impl Iterator<Item = &Arc<Tier>> {
        self.0.iter().filter(move |tier| shelf != Shelf::Local || !tier.is_remote())
    }
}

impl Store for Stores {
    fn get(&self, shelf: Shelf, key: u128) -> Option<Vec<u8>> {
        let (distance, value) =
            self.holding(shelf).enumerate().find_map(|(at, tier)| Some((at, tier.get((shelf, key))?)))?;
        self.holding(shelf).take(distance).for_each(|nearer| nearer.put((shelf, key), &value));
        Some(value)
    }

    fn put(&self, shelf: Shelf, key: u128, value: Vec<u8>) {
        self.holding(shelf).for_each(|tier| tier.put((shelf, key), &value));
    }
}

impl Drop for Stores {
    fn drop(&mut self) {
        self.flush();
    }
}

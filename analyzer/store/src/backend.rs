//! What each kind of store can do, and how it can fail.

use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_solver::Shelf;

pub(crate) type Address = (Shelf, u128);
pub(crate) type Entry = (Address, Arc<[u8]>);

pub(crate) trait Backend: Send + Sync {
    fn get(&self, address: Address) -> Result<Option<Vec<u8>>, Failure>;
    fn put(&self, entries: &[Entry]) -> Result<(), Failure>;
    fn contents(&self) -> Result<Contents, Failure>;
    fn clear(&self) -> Result<(), Failure>;
}

/// What a store holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// The entries on each shelf, in the order of [`Shelf::ALL`].
    pub entries: [u64; Shelf::ALL.len()],
    /// The size on disk, for a local store.
    pub bytes: Option<u64>,
}

/// Its text goes on from the name of the store, and holds no password.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// No connection could be made or kept, for this reason.
    #[error("cannot be reached ({0})")]
    Unreachable(String),
    /// Waiting for it would cost more than it saves.
    #[error("is too slow")]
    Slow,
    /// The server did not accept the credentials.
    #[error("wants a password, or another one")]
    Refused,
    /// What it holds is not what was written.
    #[error("is corrupt (`pathlens store clear` starts it afresh)")]
    Corrupt,
    /// Its format is a later one, so it is left as it is.
    #[error("is from a newer version of pathlens")]
    Newer,
    /// It can be read, and no more.
    #[error("is read-only")]
    ReadOnly,
    /// Its disk or its server has no room.
    #[error("is full")]
    Full,
    /// Its keys are spread over several servers.
    #[error("is a Redis Cluster, which pathlens does not support (use a single server)")]
    Cluster,
    /// Anything else, in its own words.
    #[error("cannot be used ({0})")]
    Other(String),
}

/// Idle connections, so that no thread waits for another's.
pub(crate) struct Pool<C>(Mutex<Vec<C>>);

impl<C> Pool<C> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub(crate) fn clear(&self) {
        self.0.lock().clear();
    }

    /// A connection on which something failed is not used again.
    pub(crate) fn with<R>(
        &self,
        open: impl FnOnce() -> Result<C, Failure>,
        work: impl FnOnce(&mut C) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        let idle = self.0.lock().pop();
        let mut connection = idle.map_or_else(open, Ok)?;
        let result = work(&mut connection)?;
        self.0.lock().push(connection);
        Ok(result)
    }
}

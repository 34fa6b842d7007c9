//! Has serde write what many paths share once, and read it back as shared.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

type Held = Arc<dyn Any + Send + Sync>;

thread_local! {
    /// The number of each value that has been written, by its address, and the values that have been read.
    static SEEN: RefCell<(FxHashMap<usize, usize>, Vec<Held>)> = RefCell::default();
}

#[derive(Serialize, Deserialize)]
enum Mention<T> {
    First(T),
    Again(usize),
}

/// Anything that holds paths has to be written or read within one call of this.
pub fn sharing<R>(work: impl FnOnce() -> R) -> R {
    SEEN.take();
    let result = work();
    SEEN.take();
    result
}

pub(crate) fn serialize<T: Serialize, S: Serializer>(
    value: &Arc<T>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let address = Arc::as_ptr(value).addr();
    let known = SEEN.with_borrow(|(numbers, _)| numbers.get(&address).copied());
    let written = known.map_or(Mention::First(&**value), Mention::Again).serialize(serializer);
    SEEN.with_borrow_mut(|(numbers, _)| numbers.insert(address, known.unwrap_or(numbers.len())));
    written
}

pub(crate) fn deserialize<'de, T, D>(deserializer: D) -> Result<Arc<T>, D::Error>
where
    T: Deserialize<'de> + Any + Send + Sync,
    D: Deserializer<'de>,
{
    match Mention::<T>::deserialize(deserializer)? {
        Mention::First(value) => {
            let value = Arc::new(value);
            SEEN.with_borrow_mut(|(_, values)| values.push(value.clone()));
            Ok(value)
        }
        Mention::Again(number) => SEEN
            .with_borrow(|(_, values)| values.get(number)?.clone().downcast().ok())
            .ok_or_else(|| D::Error::custom("a shared value is missing")),
    }
}

/// The same for the states of a condition.
pub(super) mod each {
    use super::{Arc, Deserialize, Deserializer, Serialize, Serializer};
    use crate::tree::Mark;
    use crate::tree::condition::Notes;

    #[derive(Serialize, Deserialize)]
    struct State(#[serde(with = "super")] Arc<Notes>, Mark);

    pub(crate) fn serialize<S: Serializer>(
        all: &[(Arc<Notes>, Mark)],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(all.iter().map(|(notes, end)| State(notes.clone(), *end)))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<(Arc<Notes>, Mark)>, D::Error> {
        Ok(Vec::<State>::deserialize(deserializer)?.into_iter().map(|it| (it.0, it.1)).collect())
    }
}

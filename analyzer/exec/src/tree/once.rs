//! Has serde write what many paths share once, and read it back as shared.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

type Held = Arc<dyn Any + Send + Sync>;

thread_local! {
    /// The number of each value that has been written, by its address, and the values that have been read.
    static SEEN: RefCell<(FxHashMap<usize, usize>, Vec<Held>)> = RefCell::default();
    static IS_SHARING: Cell<bool> = const { Cell::new(false) };
}

#[derive(Serialize, Deserialize)]
enum Mention<T> {
    First(T),
    Again(usize),
}

/// Anything that holds paths has to be written or read within one call of this.
pub fn sharing<R>(work: impl FnOnce() -> R) -> R {
    SEEN.take();
    IS_SHARING.set(true);
    let result = work();
    IS_SHARING.set(false);
    SEEN.take();
    result
}

pub(crate) fn serialize<T: Serialize, S: Serializer>(
    value: &Arc<T>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    mention(&**value, Arc::as_ptr(value).addr(), serializer)
}

fn mention<T: Serialize, S: Serializer>(value: &T, address: usize, serializer: S) -> Result<S::Ok, S::Error> {
    let known = SEEN.with_borrow(|(numbers, _)| numbers.get(&address).copied());
    let written = known.map_or(Mention::First(value), Mention::Again).serialize(serializer);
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

/// The same for a name or an input, each of which holds a pointer. Outside [`sharing`] it is written in full.
pub(crate) mod handle {
    use pathlens_ir::Name;

    use super::{Any, Arc, Deserialize, Deserializer, IS_SHARING, Serialize, Serializer, mention};
    use crate::Input;

    pub(crate) trait Handle: Clone + Any + Send + Sync {
        fn address(&self) -> usize;
    }

    impl Handle for Name {
        fn address(&self) -> usize {
            Arc::as_ptr(self).addr()
        }
    }

    impl Handle for Option<Input> {
        fn address(&self) -> usize {
            self.as_ref().map_or(0, |it| std::ptr::from_ref(it.route()).addr())
        }
    }

    pub(crate) fn serialize<T: Handle + Serialize, S: Serializer>(
        value: &T,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        if IS_SHARING.get() {
            mention(value, value.address(), serializer)
        } else {
            value.serialize(serializer)
        }
    }

    pub(crate) fn deserialize<'de, T, D>(deserializer: D) -> Result<T, D::Error>
    where
        T: Handle + Deserialize<'de>,
        D: Deserializer<'de>,
    {
        if IS_SHARING.get() {
            super::deserialize(deserializer).map(Arc::unwrap_or_clone)
        } else {
            T::deserialize(deserializer)
        }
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

/// The same for the context that a call is made in.
pub(crate) mod caller {
    use pathlens_ir::NodeId;

    use super::{Arc, Deserialize, Deserializer, Serialize, Serializer};
    use crate::Context;

    type Caller = Option<(Arc<Context>, NodeId)>;

    #[derive(Serialize, Deserialize)]
    struct Call(#[serde(with = "super")] Arc<Context>, NodeId);

    pub(crate) fn serialize<S: Serializer>(caller: &Caller, serializer: S) -> Result<S::Ok, S::Error> {
        caller.clone().map(|(context, call)| Call(context, call)).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Caller, D::Error> {
        Ok(Option::<Call>::deserialize(deserializer)?.map(|it| (it.0, it.1)))
    }
}

//! What each file's latest save was compared with, so that feedback outlasts a closed tab, a rename and a restart.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use pathlens_solver::{Shelf, Store};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// Yesterday's edit is no longer news.
const LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);

#[derive(Default)]
pub(crate) struct Saves(Mutex<FxHashMap<PathBuf, Save>>);

/// The texts that stand for a file's baselines.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Earlier {
    pub(crate) previous: Option<Arc<str>>,
    /// With the pin's number.
    pub(crate) pinned: Option<(u64, Arc<str>)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Save {
    /// Of the saved text. The baselines hold for no other.
    digest: u128,
    time: SystemTime,
    earlier: Earlier,
}

impl Saves {
    pub(crate) fn keep(&self, store: Option<&dyn Store>, path: &Path, text: &str, earlier: Earlier) {
        let (mut all, digest) = (self.0.lock(), xxh3_128(text.as_bytes()));
        if all
            .get(path)
            .map_or(earlier == Earlier::default(), |it| it.digest == digest && it.earlier == earlier)
        {
            return;
        }
        let save = Save { digest, time: SystemTime::now(), earlier };
        if let Some((store, bytes)) = store.zip(postcard::to_allocvec(&save).ok()) {
            store.put(Shelf::Local, key(path), bytes);
        }
        all.insert(path.to_owned(), save);
    }

    /// For a file that is opened with the text of its latest save, under that name or a new one.
    pub(crate) fn recall(&self, store: Option<&dyn Store>, path: &Path, text: &str) -> Earlier {
        let (mut all, digest) = (self.0.lock(), xxh3_128(text.as_bytes()));
        let stored = || postcard::from_bytes::<Save>(&store?.get(Shelf::Local, key(path))?).ok();
        let own = all.get(path).cloned().or_else(stored).filter(|it| it.digest == digest);
        let save = own.or_else(|| {
            let old_name = all.iter().find(|(old, it)| it.digest == digest && !old.exists())?.0.clone();
            all.remove(&old_name)
        });
        save.filter(|it| it.time.elapsed().is_ok_and(|age| age < LIFETIME))
            .map(|it| it.earlier)
            .unwrap_or_default()
    }
}

fn key(path: &Path) -> u128 {
    xxh3_128(&[b"latest save of ", path.as_os_str().as_encoded_bytes()].concat())
}

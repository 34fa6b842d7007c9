//! Changes on disk, told once things are quiet.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::Error;
use crate::files::is_analyzed;

/// A save is several events: a write and a rename, or a truncation and a write. So is a checkout.
const QUIET_TIME: Duration = Duration::from_millis(100);
/// Steady writing does not put off the news for longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Watches single folders, so that a huge tree below one costs nothing.
pub struct Watcher {
    backend: RecommendedWatcher,
    watched: Arc<Mutex<Watched>>,
}

/// The other end of a [`Watcher`].
pub struct Changes(mpsc::Receiver<()>);

/// What some analysis depends on.
#[derive(Clone, Debug, Default)]
pub struct Interest {
    /// For the sources, headers and settings in them.
    pub folders: Vec<PathBuf>,
    /// Whatever their names.
    pub files: Vec<PathBuf>,
    /// Those in which git moves references.
    pub git_folders: Vec<PathBuf>,
}

#[derive(Default)]
struct Watched {
    folders: FxHashSet<PathBuf>,
    files: FxHashSet<PathBuf>,
    git_folders: FxHashSet<PathBuf>,
}

impl Watcher {
    /// It watches nothing yet.
    pub fn new() -> Result<(Self, Changes), Error> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let watched = Arc::new(Mutex::new(Watched::default()));
        let shared = watched.clone();
        let backend = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // After an error, events may have been lost.
            if event.map_or(true, |event| shared.lock().take(&event)) {
                let _ = sender.try_send(());
            }
        });
        Ok((Self { backend: backend.map_err(cannot_watch)?, watched }, Changes(receiver)))
    }

    /// Watches for these, and for nothing else. Folders that do not exist are passed over.
    pub fn watch<'a>(&mut self, interests: impl IntoIterator<Item = &'a Interest>) -> Result<(), Error> {
        let mut wanted = Watched::default();
        for Interest { folders, files, git_folders } in interests {
            wanted.folders.extend(folders.iter().chain(git_folders).cloned());
            wanted.files.extend(files.iter().cloned());
            wanted.git_folders.extend(git_folders.iter().cloned());
        }
        // The backend waits for its own thread, which takes this lock.
        let (stale, fresh): (Vec<_>, Vec<_>) = {
            let mut watched = self.watched.lock();
            wanted.folders.retain(|folder| watched.folders.contains(folder) || folder.is_dir());
            let stale = watched.folders.difference(&wanted.folders).cloned().collect();
            let fresh = wanted.folders.difference(&watched.folders).cloned().collect();
            *watched = wanted;
            (stale, fresh)
        };
        stale.iter().for_each(|folder| drop(self.backend.unwatch(folder)));
        let mut outcome = Ok(());
        for folder in fresh {
            if let Err(cause) = self.backend.watch(&folder, RecursiveMode::NonRecursive) {
                self.watched.lock().folders.remove(&folder);
                outcome = if folder.is_dir() { Err(cannot_watch(cause)) } else { outcome };
            }
        }
        outcome
    }
}

impl Changes {
    /// Sleeps until something has changed. `false` once the watcher is gone.
    pub fn wait(&self) -> bool {
        let has_changed = self.0.recv().is_ok();
        let start = Instant::now();
        while start.elapsed() < LONGEST_WAIT && self.0.recv_timeout(QUIET_TIME).is_ok() {}
        has_changed
    }
}

impl Watched {
    /// Whether the event matters.
    fn take(&mut self, event: &Event) -> bool {
        let may_move_a_folder = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => false,
            EventKind::Access(_) => return false,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => true,
            _ => false,
        };
        let mut matters = event.need_rescan();
        for path in &event.paths {
            // A watch does not outlive its folder, so one of that name is watched afresh.
            if may_move_a_folder && (self.folders.contains(path) || path.is_dir()) {
                self.folders.retain(|folder| !folder.starts_with(path));
                matters = true;
            }
            matters |= is_analyzed(path) || self.files.contains(path) || self.is_reference(path);
        }
        matters
    }

    fn is_reference(&self, path: &Path) -> bool {
        let is_passing = path.ends_with("index") || path.extension().is_some_and(|it| it == "lock");
        !is_passing && path.parent().is_some_and(|folder| self.git_folders.contains(folder))
    }
}

fn cannot_watch(cause: notify::Error) -> Error {
    Error::Watch(cause.to_string())
}

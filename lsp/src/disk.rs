//! Changes that other programs make on disk. Not every client tells of them, and none of git's.

use parking_lot::Mutex;
use pathlens_project::{Interest, Watcher};

/// Started with the first document.
#[derive(Default)]
pub(crate) struct DiskWatch(Mutex<Watch>);

#[derive(Default)]
struct Watch {
    watcher: Option<Watcher>,
    has_complained: bool,
}

impl DiskWatch {
    /// Watches these in place of the last. Gives the first failure, and no later one.
    pub(crate) fn follow(
        &self,
        interests: impl FnOnce() -> Vec<Interest>,
        changed: impl Fn() + Send + 'static,
    ) -> Option<String> {
        let mut watch = self.0.lock();
        // Read under the lock, so that an older list never replaces a newer.
        let interests = interests();
        let watcher = watch.watcher.take().map_or_else(|| start(changed), Ok);
        let outcome =
            watcher.and_then(|it| watch.watcher.insert(it).watch(&interests).map_err(|it| it.to_string()));
        outcome.err().filter(|_| !std::mem::replace(&mut watch.has_complained, true))
    }
}

fn start(changed: impl Fn() + Send + 'static) -> Result<Watcher, String> {
    let (watcher, changes) = Watcher::new().map_err(|error| error.to_string())?;
    let listen = move || {
        while changes.wait() {
            changed();
        }
    };
    let thread = std::thread::Builder::new().name("disk".into()).spawn(listen);
    thread.map(|_| watcher).map_err(|cause| format!("cannot watch for changes on disk: {cause}"))
}

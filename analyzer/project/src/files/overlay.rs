//! What an editor has saved, which may not be on the disk yet.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use pathlens_c::{Disk, Files};

/// The disk, under the documents that an editor has open.
#[derive(Clone, Debug, Default)]
pub struct Overlay(pub Vec<(PathBuf, SavedText)>);

/// A document as of its latest open or save. It stands for the file until the disk has a later one.
#[derive(Clone, Debug)]
pub struct SavedText {
    /// Without a byte-order mark.
    pub text: Arc<str>,
    at: SystemTime,
}

impl SavedText {
    /// A text that has just been opened or saved.
    pub fn now(text: &str) -> Self {
        Self { text: text.strip_prefix('\u{feff}').unwrap_or(text).into(), at: SystemTime::now() }
    }
}

impl Overlay {
    pub(crate) fn get(&self, path: &Path) -> Option<&Arc<str>> {
        let is_same_file = |open: &Path| {
            let leads_here =
                || open.canonicalize().is_ok_and(|open| path.canonicalize().is_ok_and(|it| it == open));
            open == path || (open.file_name() == path.file_name() && leads_here())
        };
        let is_outdated =
            |saved: &SavedText| path.metadata().and_then(|it| it.modified()).is_ok_and(|at| at > saved.at);
        // An index asks about thousands of files at each save.
        let name = path.file_name()?.as_encoded_bytes();
        let mut namesakes =
            self.0.iter().filter(|(open, _)| open.as_os_str().as_encoded_bytes().ends_with(name));
        namesakes.find(|(open, saved)| is_same_file(open) && !is_outdated(saved)).map(|(_, it)| &it.text)
    }
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        self.get(path).map_or_else(|| Disk.read(path), |text| Ok(text.clone()))
    }
}

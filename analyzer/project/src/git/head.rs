//! Tells a checkout from the user's own work. It looks at two files and starts no process, since each save asks.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::files::identity;

/// Where `HEAD` was at the last look.
pub struct Head {
    /// The working tree's own `.git` folder.
    folder: PathBuf,
    reference: Option<Vec<u8>>,
    log_length: u64,
}

impl Head {
    /// `None` outside a repository.
    pub fn of(place: &Path) -> Option<Self> {
        let marker = identity(place).ancestors().map(|folder| folder.join(".git")).find(|it| it.exists())?;
        let folder = match small_file(&marker) {
            Some(link) => {
                let target = String::from_utf8_lossy(&link).strip_prefix("gitdir:")?.trim().to_owned();
                identity(&marker.with_file_name(target))
            }
            None => marker,
        };
        let log_length = folder.join("logs/HEAD").metadata().map_or(0, |log| log.len());
        Some(Self { reference: small_file(&folder.join("HEAD")), folder, log_length })
    }

    /// Whether git has moved it since the last look, other than by committing.
    pub fn has_switched(&mut self) -> bool {
        let reference = small_file(&self.folder.join("HEAD"));
        let has_other_reference = std::mem::replace(&mut self.reference, reference) != self.reference;
        match self.new_log_entries() {
            Some(entries) => entries.lines().any(is_switch),
            None => has_other_reference,
        }
    }

    /// The folders in which something changes when `HEAD` or a branch moves.
    pub fn folders(&self) -> Vec<PathBuf> {
        let common = small_file(&self.folder.join("commondir"));
        let common = identity(&self.folder.join(String::from_utf8_lossy(&common.unwrap_or_default()).trim()));
        let shared = ["refs/heads", "refs/tags", "refs/remotes/origin", "reftable"].map(|it| common.join(it));
        let own = [self.folder.clone(), self.folder.join("logs"), self.folder.join("reftable")];
        own.into_iter().chain(shared).chain([common]).collect()
    }

    fn new_log_entries(&mut self) -> Option<String> {
        let path = Some(self.folder.join("logs/HEAD")).filter(|path| path.is_file())?;
        let (mut log, mut entries) = (File::open(path).ok()?, vec![]);
        // The log shrinks when old entries expire.
        self.log_length = log.seek(SeekFrom::Start(self.log_length.min(log.metadata().ok()?.len()))).ok()?;
        self.log_length += log.read_to_end(&mut entries).ok()? as u64;
        Some(String::from_utf8_lossy(&entries).into_owned())
    }
}

/// An entry is `OLD NEW AUTHOR TIME`, a tab, and what was done.
fn is_switch(entry: &str) -> bool {
    let mut ids = entry.split(' ');
    ids.next() != ids.next()
        && !entry.split_once('\t').is_some_and(|(_, action)| action.starts_with("commit"))
}

fn small_file(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() < 1 << 16).and_then(|_| fs::read(path).ok())
}

//! Reading and replacing single files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use pathlens_c::files::{is_latin1, read_bytes};
use pathlens_c::{Disk, Files, decode};

use crate::Error;

/// A file's text, and the one thing about its encoding that changes what it means.
#[derive(Clone, PartialEq)]
pub(crate) struct Decoded {
    pub(crate) text: Arc<str>,
    pub(crate) is_latin1: bool,
}

impl Decoded {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self { text: decode(bytes), is_latin1: is_latin1(bytes) }
    }

    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        read_bytes(path).map(|bytes| Self::of(&bytes))
    }
}

pub(crate) fn is_absent(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The decoded text of a file on disk.
pub fn read(path: &Path) -> Result<Arc<str>, Error> {
    Disk.read(path).map_err(|cause| Error::unreadable(path, &cause))
}

/// Writes a whole file. A reader sees either the old contents or the new, whenever this is interrupted.
pub fn replace(file: &Path, contents: &[u8]) -> Result<(), Error> {
    let write = || {
        // Renaming over a link would cut it.
        let file = super::identity(file);
        let folder = file.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .prefix(".pathlens")
            .make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(contents)?;
        if let Ok(old) = file.metadata() {
            if old.permissions().readonly() || !old.is_file() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(file).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| Error::unwritable(file, &cause))
}

/// A checkout may have other line breaks than the commit.
pub fn is_same_text(one: &str, other: &str) -> bool {
    one == other || with_plain_lines(one).lines().eq(with_plain_lines(other).lines())
}

/// For parsers that know neither old line breaks nor page breaks, nor DOS's end mark. Every byte keeps its offset.
pub(crate) fn with_plain_lines(text: &str) -> String {
    let text = text.trim_end_matches('\u{1a}').replace('\u{c}', " ");
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

//! Reading and replacing single files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use pathlens_c::{Disk, Files};

use crate::Error;

/// The decoded text of a file on disk.
pub fn read(path: &Path) -> Result<Arc<str>, Error> {
    Disk.read(path).map_err(|cause| Error::unreadable(path, &cause))
}

/// The exact contents of a file, within the same limits as [`read`].
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    Disk.read(path)?;
    fs::read(path)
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

/// A program on `PATH`. A relative folder there could lead into the workspace, so it is passed over.
pub(crate) fn find_program(name: &str) -> Option<PathBuf> {
    let (name, folders) = (format!("{name}{}", env::consts::EXE_SUFFIX), env::var_os("PATH")?);
    let mut places =
        env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name));
    places.find(|path| path.is_file())
}

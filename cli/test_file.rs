//! A test file on disk. Every byte that is not replaced has to stay, so it is written back as it was encoded.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pathlens_workspace::{Error, applied, read_bytes, replace};

#[derive(PartialEq)]
pub(crate) struct TestFile {
    pub(crate) path: PathBuf,
    /// With any byte-order mark. It is empty if there is no file yet.
    pub(crate) text: String,
    encoding: Encoding,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Utf16 { is_big_endian: bool },
    Latin1,
}

impl TestFile {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |cause: String| Error::Unreadable { path: path.to_owned(), cause };
        let bytes = match read_bytes(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => vec![],
            bytes => bytes.map_err(|cause| unreadable(cause.to_string()))?,
        };
        let (text, encoding) = decoded(bytes).ok_or_else(|| unreadable("its UTF-16 is damaged".into()))?;
        Ok(Self { path: path.to_owned(), text, encoding })
    }

    /// The analysis takes time, in which a person or another run may save the file.
    pub(crate) fn is_current(&self) -> Result<bool, Error> {
        Ok(Self::read(&self.path)? == *self)
    }

    /// Keeps other runs from writing until it is dropped. The lock is the folder's, since the file is replaced and may
    /// not exist yet. Where a folder cannot be locked, there is only [`Self::is_current`].
    pub(crate) fn lock(&self) -> Option<File> {
        let folder = self.path.parent()?;
        fs::create_dir_all(folder).ok()?;
        File::open(folder).ok().filter(|folder| folder.lock().is_ok())
    }

    pub(crate) fn edit(&self, edits: &[(Range<usize>, String)]) -> Result<(), Error> {
        let refuse = |cause: &str| Err(Error::Unwritable { path: self.path.clone(), cause: cause.into() });
        let text = applied(&self.text, edits);
        let bytes: Vec<u8> = match self.encoding {
            Encoding::Utf8 => text.into(),
            Encoding::Utf16 { is_big_endian: true } => {
                text.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Encoding::Utf16 { is_big_endian: false } => {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Encoding::Latin1 if edits.iter().all(|(_, new)| new.is_ascii()) => {
                text.chars().map(|it| it as u8).collect()
            }
            Encoding::Latin1 => return refuse("the new tests need more than ASCII; save the file as UTF-8"),
        };
        replace(&self.path, &bytes)
    }
}

/// Unlike the reading of a source, this loses nothing, or else fails.
fn decoded(bytes: Vec<u8>) -> Option<(String, Encoding)> {
    let is_big_endian = bytes.starts_with(&[0xfe, 0xff]);
    if is_big_endian || bytes.starts_with(&[0xff, 0xfe]) {
        let (pairs, []) = bytes.as_chunks() else { return None };
        let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()?;
        return Some((text, Encoding::Utf16 { is_big_endian }));
    }
    Some(match String::from_utf8(bytes) {
        Ok(text) => (text, Encoding::Utf8),
        Err(error) => (error.as_bytes().iter().copied().map(char::from).collect(), Encoding::Latin1),
    })
}

//! A test file on disk. Every byte that is not replaced has to stay, so it is written back as it was encoded.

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

    pub(crate) fn edit(&self, edits: &[(Range<usize>, String)]) -> Result<(), Error> {
        let refuse = |cause: &str| Err(Error::Unwritable { path: self.path.clone(), cause: cause.into() });
        // The analysis took time, in which someone may have saved the file.
        if Self::read(&self.path)? != *self {
            return refuse("it was changed in the meantime");
        }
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

//! A test file on disk. Every byte that is not replaced has to stay, so it is written back as it was encoded.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, mem};
use pathlens_project::{Error, read_bytes, replace};
use pathlens_session::MovedSuite;
use pathlens_testgen::applied;

#[derive(PartialEq)]
pub(crate) struct TestFile {
    pub(crate) path: PathBuf,
    /// With any byte-order mark. It is empty if there is no file yet.
    pub(crate) text: String,
    /// `None` if it is in no Unicode encoding, so that each character stands for a byte.
    encoding: Option<&'static Encoding>,
    /// The file that it takes its text and the place of.
    pub(crate) former: Option<Box<Self>>,
}

impl TestFile {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |cause: String| Error::Unreadable { path: path.to_owned(), cause };
        let bytes = match read_bytes(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => vec![],
            bytes => bytes.map_err(|cause| unreadable(cause.to_string()))?,
        };
        let encoding = Encoding::for_bom(&bytes).map_or(UTF_8, |(encoding, _)| encoding);
        let (text, encoding) = match encoding.decode_without_bom_handling_and_without_replacement(&bytes) {
            Some(text) => (text.into(), Some(encoding)),
            None if encoding == UTF_8 => (mem::decode_latin1(&bytes).into(), None),
            None => return Err(unreadable("its UTF-16 is damaged".into())),
        };
        Ok(Self { path: path.to_owned(), text, encoding, former: None })
    }

    pub(crate) fn inherit(&mut self, moved: MovedSuite) -> Result<(), Error> {
        let former = Self::read(&moved.file)?;
        (self.text, self.encoding, self.former) = (moved.text, Some(UTF_8), Some(former.into()));
        Ok(())
    }

    /// The analysis takes time, in which a person or another run may save the file.
    pub(crate) fn is_current(&self) -> Result<bool, Error> {
        match &self.former {
            Some(former) => Ok(former.is_current()? && Self::read(&self.path)?.text.is_empty()),
            None => Ok(Self::read(&self.path)? == *self),
        }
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
            Some(it) if it == UTF_8 => text.into(),
            // `encoding_rs` does not write UTF-16.
            Some(it) => text
                .encode_utf16()
                .flat_map(if it == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes })
                .collect(),
            None if edits.iter().all(|(_, new)| new.is_ascii()) => mem::encode_latin1_lossy(&text).into(),
            None => return refuse("the new tests need more than ASCII; save the file as UTF-8"),
        };
        replace(&self.path, &bytes)?;
        let Some(Self { path, .. }) = self.former.as_deref() else { return Ok(()) };
        fs::remove_file(path).map_err(|cause| Error::unwritable(path, &cause))
    }
}

//! Where source text comes from.

use std::env;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// The size, in bytes, of the largest file that is read.
pub const MAX_FILE_SIZE: u64 = 64 << 20;

/// The user's files: the disk, an editor's buffers or a revision.
pub trait Files: Send + Sync {
    /// The decoded text. A path that holds nothing gives [`io::ErrorKind::NotFound`].
    fn read(&self, path: &Path) -> io::Result<Arc<str>>;

    /// Whether a file is saved in Latin-1, so that a compiler takes each character of a literal for one byte.
    /// Decoded text no longer shows this, so unless it is overridden, this asks the disk.
    fn is_latin1(&self, path: &Path) -> bool {
        read_bytes(path).is_ok_and(|bytes| is_latin1(&bytes))
    }
}

/// Files as they are saved. It refuses what is not a regular file, or is over [`MAX_FILE_SIZE`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        read_bytes(path).map(|bytes| decode(&bytes))
    }
}

/// Reads UTF-8, or UTF-16 with a byte-order mark, or else Latin-1. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Arc<str> {
    match classify(bytes) {
        Saved::Utf8(text) => text.into(),
        Saved::Utf16(bytes, unit) => decode_utf16(bytes, unit),
        Saved::Latin1(bytes) => bytes.iter().copied().map(char::from).collect::<String>().into(),
    }
}

/// Whether [`decode`] takes these bytes for Latin-1.
pub fn is_latin1(bytes: &[u8]) -> bool {
    matches!(classify(bytes), Saved::Latin1(_))
}

/// Without `.`, and without `..` wherever no link makes that a different place.
pub fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() && !normal.is_symlink() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// A program on `PATH`. A relative folder there could lead into the workspace, so it is passed over.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let (name, folders) = (format!("{name}{}", env::consts::EXE_SUFFIX), env::var_os("PATH")?);
    let mut places =
        env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name));
    places.find(|path| path.is_file())
}

/// What follows any byte-order mark.
enum Saved<'a> {
    Utf8(&'a str),
    Utf16(&'a [u8], fn([u8; 2]) -> u16),
    Latin1(&'a [u8]),
}

fn classify(bytes: &[u8]) -> Saved<'_> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => Saved::Utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => Saved::Utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest).map_or(Saved::Latin1(rest), Saved::Utf8),
    }
}

/// The exact contents of a file, unless [`Disk`] would refuse it.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    // Checked before opening, since opening a pipe waits for a writer.
    let metadata = fs::metadata(path)?;
    check_readable(&metadata)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Arc<str> {
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into()
}

fn check_readable(metadata: &Metadata) -> io::Result<()> {
    if metadata.is_dir() {
        Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"))
    } else if !metadata.is_file() {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"))
    } else if metadata.len() > MAX_FILE_SIZE {
        let message = format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
    } else {
        Ok(())
    }
}

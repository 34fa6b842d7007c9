//! Where source text comes from.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

/// The size, in bytes, of the largest file that is read.
pub const MAX_FILE_SIZE: u64 = 64 << 20;

/// The user's files: the disk, an editor's buffers or a revision.
pub trait Files: Send + Sync {
    /// The decoded text. A path that holds nothing gives [`io::ErrorKind::NotFound`].
    fn read(&self, path: &Path) -> io::Result<Arc<str>>;
}

/// Files as they are saved. It refuses what is not a regular file, or is over [`MAX_FILE_SIZE`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        // Checked before opening, since opening a pipe waits for a writer.
        let metadata = fs::metadata(path)?;
        check_readable(&metadata)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        fs::File::open(path)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
        Ok(decode(&bytes))
    }
}

/// Reads UTF-8, or UTF-16 with a byte-order mark, or else Latin-1. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Arc<str> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => text.into(),
            Err(_) => rest.iter().copied().map(char::from).collect::<String>().into(),
        },
    }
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

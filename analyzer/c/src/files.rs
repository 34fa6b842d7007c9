//! Where source text comes from.

use std::env;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, mem};

use crate::literal::Spelling;

/// The size, in bytes, of the largest file that is read.
pub const MAX_FILE_SIZE: u64 = 64 << 20;

/// The user's files: the disk, an editor's buffers or a revision.
pub trait Files: Send + Sync {
    /// The decoded text. A path that holds nothing gives [`io::ErrorKind::NotFound`].
    fn read(&self, path: &Path) -> io::Result<Arc<str>>;

    /// Whether a file is saved in no Unicode encoding, so that a compiler takes each character of a literal for one byte.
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

/// An encoding that a build names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Charset(pub(crate) &'static Encoding);

impl Charset {
    /// UTF-8, which a compiler takes by default.
    pub const DEFAULT: Self = Self(UTF_8);

    /// By a name that GCC takes, such as `CP932`, or a code page as MSVC writes it, such as `.932`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let page = ["cp", "windows-", "ms", "."].iter().find_map(|prefix| name.strip_prefix(prefix));
        let label = match (page, &*name) {
            (Some("932"), _) => "shift_jis".into(),
            (Some("936"), _) => "gbk".into(),
            (Some("949"), _) | (_, "euckr" | "uhc") => "euc-kr".into(),
            (Some("950"), _) => "big5".into(),
            (Some("65001"), _) => "utf-8".into(),
            (Some(page), _) if page.starts_with("125") || page == "874" => format!("windows-{page}"),
            (_, "eucjp") => "euc-jp".into(),
            _ => name,
        };
        Encoding::for_label_no_replacement(label.as_bytes()).map(Self)
    }

    /// Its usual name, which GCC takes too.
    pub fn name(self) -> &'static str {
        // To iconv, Shift_JIS has a yen sign where C needs a backslash.
        if self.0 == SHIFT_JIS { "CP932" } else { self.0.name() }
    }

    /// Whether narrow literals can be held in it.
    pub fn is_ascii_compatible(self) -> bool {
        self.0.is_ascii_compatible()
    }

    /// Reads again what [`decode`] gave. A text that is no bytes of this charset is one that an editor has decoded.
    pub(crate) fn convert(self, text: Arc<str>, is_bytes: bool) -> (Arc<str>, Spelling) {
        let is_wide = !self.is_ascii_compatible() && text.contains('\0');
        if (is_bytes || is_wide) && mem::is_str_latin1(&text) {
            let bytes = mem::encode_latin1_lossy(&text);
            let read = self.0.decode_without_bom_handling_and_without_replacement(&bytes).map(Arc::from);
            return read.map_or((text.clone(), Spelling::Bytes), |read| (read, Spelling::Plain));
        }
        let is_misread = !is_bytes && !text.is_ascii() && self.is_ascii_compatible();
        (text, if is_misread { Spelling::Misread(self) } else { Spelling::Plain })
    }
}

/// Reads UTF-8, or UTF-16 with a byte-order mark, which is dropped. Anything else is bytes, as it is to a compiler,
/// and each stands as the Latin-1 character of its value.
pub fn decode(bytes: &[u8]) -> Arc<str> {
    let (encoding, rest) = after_mark(bytes);
    if is_latin1(bytes) { mem::decode_latin1(rest) } else { encoding.decode_without_bom_handling(rest).0 }
        .into()
}

/// Whether [`decode`] gives a character for each of these bytes.
pub fn is_latin1(bytes: &[u8]) -> bool {
    let (encoding, rest) = after_mark(bytes);
    encoding == UTF_8 && str::from_utf8(rest).is_err()
}

fn after_mark(bytes: &[u8]) -> (&'static Encoding, &[u8]) {
    Encoding::for_bom(bytes).map_or((UTF_8, bytes), |(encoding, length)| (encoding, &bytes[length..]))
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

/// The exact contents of a file, unless [`Disk`] would refuse it.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    // Checked before opening, since opening a pipe waits for a writer.
    let metadata = fs::metadata(path)?;
    check_readable(&metadata)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
    Ok(bytes)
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

//! What a checkout makes of a committed file, worked out without running a filter.

use std::borrow::Cow;
use std::fs::Metadata;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use encoding_rs::Encoding;
use rustc_hash::FxHashMap;

use super::GitError;
use super::command::{output, output_for, path};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// The attributes that make a working file differ from its blob. Line endings mean nothing to a compiler.
#[derive(Default)]
pub(super) struct Conversion {
    has_ident: bool,
    pub(super) encoding: Option<String>,
    pub(super) filter: Option<String>,
    pub(super) staged: Option<Staged>,
}

/// A blob of the index, and its working file as it was when git last found the two to match.
pub(super) struct Staged {
    pub(super) id: String,
    modified: Duration,
    size: usize,
}

/// For those of a repository's files that have any.
pub(super) fn conversions<'a>(
    root: &Path,
    files: impl Iterator<Item = &'a [u8]>,
) -> Result<FxHashMap<PathBuf, Conversion>, GitError> {
    let list = Vec::from_iter(files).join(&0);
    let listing = output_for(&list, root, &["check-attr", "-z", "--stdin", "--all"])?;
    let mut found: FxHashMap<PathBuf, Conversion> = FxHashMap::default();
    for triple in Vec::from_iter(listing.split(|byte| *byte == 0)).chunks_exact(3) {
        let (file, value) = (root.join(path(triple[0])), String::from_utf8_lossy(triple[2]).into_owned());
        match (triple[1], &*value) {
            (b"ident", "set") => found.entry(file).or_default().has_ident = true,
            (_, "set" | "unset" | "") => {}
            (b"working-tree-encoding", _) => found.entry(file).or_default().encoding = Some(value),
            (b"filter", _) => found.entry(file).or_default().filter = Some(value),
            _ => {}
        }
    }
    if found.values().any(|it| it.filter.is_some() || it.encoding.is_some()) {
        for (file, staged) in index(&output(root, &["ls-files", "-z", "--stage", "--debug"])?) {
            found.entry(root.join(file)).and_modify(|conversion| conversion.staged = Some(staged));
        }
    }
    Ok(found)
}

impl Conversion {
    /// A blob in the working file's encoding, and with its expansions of keywords such as `$Id$`. Those tell when
    /// the file was checked out, and are no edit. `None` if the encoding cannot be followed.
    pub(super) fn apply(&self, blob: &[u8], working: &[u8]) -> Option<Vec<u8>> {
        let encoded = self.encoding.as_ref().map_or(Some(blob.into()), |label| encode(blob, label))?;
        let working = match Encoding::for_bom(working) {
            Some((encoding, _)) => Cow::Owned(encoding.decode(working).0.as_bytes().to_vec()),
            None => Cow::Borrowed(working),
        };
        let is_expanded = |name: &[u8]| self.filter.is_some() || (self.has_ident && name == b"Id");
        let (mut expansions, mut text, mut done) = (keywords(&working), vec![], 0);
        for (name, place) in keywords(&encoded).into_iter().filter(|(name, _)| is_expanded(name)) {
            if let Some(next) = expansions.iter().position(|(other, _)| *other == name) {
                text.extend([&encoded[done..place.start], &working[expansions.remove(next).1]].concat());
                done = place.end;
            }
        }
        Some([&text, &encoded[done..]].concat())
    }
}

impl Staged {
    /// Git's own test of whether a working file is still what the index has.
    pub(super) fn is_fresh(&self, working: &Metadata) -> bool {
        working.len() == self.size as u64 && working.modified().ok() == UNIX_EPOCH.checked_add(self.modified)
    }

    /// Whether the working file can have been this text, with either line ending. Git notes no size if it is unsure.
    pub(super) fn may_have_been(&self, text: &[u8]) -> bool {
        [0, text.len(), text.len() + text.iter().filter(|byte| **byte == b'\n').count()].contains(&self.size)
    }
}

/// Where Git LFS keeps what a blob points to, below the repository's common folder. `None` if it is no pointer.
pub(super) fn large_object(blob: &[u8]) -> Option<PathBuf> {
    let mut lines = str::from_utf8(blob.strip_prefix(LFS_POINTER)?).ok()?.lines();
    let id = lines.find_map(|line| line.strip_prefix("oid sha256:"))?;
    let is_hash = id.len() == 64 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hash.then(|| ["lfs", "objects", &id[..2], &id[2..4], id].iter().collect())
}

/// `label` is a name of iconv's.
fn encode<'a>(blob: &'a [u8], label: &str) -> Option<Cow<'a, [u8]>> {
    let label = label.to_lowercase();
    let label = match &*label {
        "latin-1" => "latin1",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        other => other.trim_end_matches("-bom"),
    };
    // UTF-16 is left as UTF-8, which is how a source in it is read.
    let (bytes, _, is_lossy) = Encoding::for_label(label.as_bytes())?.encode(str::from_utf8(blob).ok()?);
    (!is_lossy).then_some(bytes)
}

/// The name and the place of each `$Name$` and `$Name: value $`.
fn keywords(text: &[u8]) -> Vec<(&[u8], Range<usize>)> {
    let marks: Vec<_> = (0..text.len()).filter(|at| text[*at] == b'$').collect();
    let mut found: Vec<(&[u8], Range<usize>)> = vec![];
    for pair in marks.windows(2) {
        let inner = &text[pair[0] + 1..pair[1]];
        let name = inner.split(|byte| *byte == b':').next().unwrap_or_default();
        let is_keyword =
            !name.is_empty() && name.iter().all(u8::is_ascii_alphabetic) && !inner.contains(&b'\n');
        if is_keyword && found.last().is_none_or(|(_, last)| last.end <= pair[0]) {
            found.push((name, pair[0]..pair[1] + 1));
        }
    }
    found
}

/// Each entry is `MODE ID STAGE`, a tab, its path, a zero, and five lines of its working file's status.
fn index(listing: &[u8]) -> impl Iterator<Item = (PathBuf, Staged)> {
    let pieces = listing.split(|byte| *byte == 0);
    pieces.clone().zip(pieces.skip(1)).enumerate().filter_map(|(number, (head, status))| {
        let head = if number == 0 { head } else { head.splitn(6, |byte| *byte == b'\n').nth(5)? };
        let (fields, file) = head.split_at(head.iter().position(|byte| *byte == b'\t')?);
        let status = String::from_utf8_lossy(status);
        let field = |name| status.split_whitespace().skip_while(|word| *word != name).nth(1);
        let (seconds, nanoseconds) = field("mtime:")?.split_once(':')?;
        let staged = Staged {
            id: str::from_utf8(fields).ok()?.split(' ').nth(1)?.to_owned(),
            modified: Duration::new(seconds.parse::<u32>().ok()?.into(), nanoseconds.parse().ok()?),
            size: field("size:")?.parse().ok()?,
        };
        Some((path(&file[1..]), staged))
    })
}

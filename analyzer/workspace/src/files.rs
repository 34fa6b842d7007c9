//! Finding source files, and the workspace that they belong to.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use pathlens_c::{Disk, Files};

use crate::accepted::ACCEPTED_FILE;
use crate::project::{DATABASE, FLAGS_FILE};
use crate::settings::SETTINGS_FILE;
use crate::{Error, Language};

/// Holds the programs with which CMake tries out the compiler.
const CMAKE_PROBES: &str = "CMakeFiles";
const C_EXTENSIONS: [&str; 5] = ["c", "h", "inc", "inl", "def"];
const MAX_TEST_FILES: usize = 20;
const ROOT_MARKERS: [&str; 3] = [SETTINGS_FILE, DATABASE, ".git"];

/// The disk, under the documents that an editor has open.
#[derive(Clone, Debug, Default)]
pub struct Overlay(pub Vec<(PathBuf, SavedText)>);

/// A document as of its latest open or save. It stands for the file until the disk has a later one.
#[derive(Clone, Debug)]
pub struct SavedText {
    pub text: Arc<str>,
    at: SystemTime,
}

impl SavedText {
    pub fn now(text: &str) -> Self {
        Self { text: text.strip_prefix('\u{feff}').unwrap_or(text).into(), at: SystemTime::now() }
    }
}

impl Overlay {
    pub(crate) fn get(&self, path: &Path) -> Option<&Arc<str>> {
        let is_same_file = |open: &Path| {
            let leads_here =
                || open.canonicalize().is_ok_and(|open| path.canonicalize().is_ok_and(|it| it == open));
            open == path || (open.file_name() == path.file_name() && leads_here())
        };
        let is_outdated =
            |saved: &SavedText| path.metadata().and_then(|it| it.modified()).is_ok_and(|at| at > saved.at);
        self.0.iter().find(|(open, saved)| is_same_file(open) && !is_outdated(saved)).map(|(_, it)| &it.text)
    }
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        self.get(path).map_or_else(|| Disk.read(path), |text| Ok(text.clone()))
    }
}

/// The decoded text of a file on disk.
pub fn read(path: &Path) -> Result<Arc<str>, Error> {
    Disk.read(path).map_err(|cause| Error::unreadable(path, &cause))
}

/// Where the tests of a source file go: `tests/test_<stem>.c` or, while a file is someone else's, the next of these.
pub fn test_files(source: &Path, editor_folders: &[PathBuf]) -> Vec<PathBuf> {
    if Language::of(source).is_self_contained() {
        return vec![source.to_owned()];
    }
    let folder = workspace_root(source, editor_folders).join("tests");
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let suffixes =
        std::iter::once(String::new()).chain((2..=MAX_TEST_FILES).map(|number| format!("_{number}")));
    suffixes.map(|suffix| folder.join(format!("test_{stem}{suffix}.c"))).collect()
}

/// The innermost of the editor's folders that holds a file; else the nearest folder upward that looks
/// like a project's; else the file's own.
pub fn workspace_root(file: &Path, editor_folders: &[PathBuf]) -> PathBuf {
    let file = normalized(&std::path::absolute(file).unwrap_or_else(|_| file.to_owned()));
    let own = file.parent().unwrap_or(&file);
    let is_open = |folder: &&Path| editor_folders.iter().any(|open| open == folder);
    let is_marked = |folder: &&Path| ROOT_MARKERS.iter().any(|marker| folder.join(marker).exists());
    own.ancestors().find(is_open).or_else(|| own.ancestors().find(is_marked)).unwrap_or(own).to_owned()
}

/// The path itself or, for a folder, the sources under it in order. Hidden entries and links to
/// folders are passed over.
pub fn source_files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let files = walk(path, is_source)?.files;
    if files.is_empty() { Err(Error::NoSources(path.to_owned())) } else { Ok(files) }
}

/// What is under a folder.
pub(crate) struct Found {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) folders: Vec<PathBuf>,
}

pub(crate) fn walk(root: &Path, is_wanted: fn(&Path) -> bool) -> Result<Found, Error> {
    let mut found = Found { files: vec![], folders: vec![root.to_owned()] };
    let mut searched = 0;
    while let Some(folder) = found.folders.get(searched).cloned() {
        match list(&folder, is_wanted, &mut found) {
            // A build may delete a folder while it is searched.
            Err(cause) if searched > 0 && cause.kind() == io::ErrorKind::NotFound => {}
            listed => listed.map_err(|cause| Error::unreadable(&folder, &cause))?,
        }
        searched += 1;
    }
    found.files.sort();
    Ok(found)
}

/// Whether its name is that of a source, a header or a file of settings.
pub(crate) fn is_analyzed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| C_EXTENSIONS.iter().any(|known| extension == *known))
        || is_source(path)
        || [SETTINGS_FILE, DATABASE, FLAGS_FILE, ACCEPTED_FILE].iter().any(|name| path.ends_with(name))
}

/// A checkout may have other line breaks than the commit.
pub fn is_same_text(one: &str, other: &str) -> bool {
    one == other || one.lines().eq(other.lines())
}

/// A file's path from a folder that holds it, or from one nearby. Both are identities.
pub fn spelled_from(folder: &Path, file: &Path) -> PathBuf {
    let shared = shared_depth(folder, file);
    if shared <= 1 && !file.starts_with(folder) {
        return file.to_owned();
    }
    folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(file.components().skip(shared))
        .collect()
}

/// Whether it is compiled, and not just included.
pub(crate) fn is_source(path: &Path) -> bool {
    is_linked(path) || Language::of(path).is_self_contained()
}

/// Whether it is a source that others may call into.
pub(crate) fn is_linked(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c")
}

/// The same for all the ways to name a file.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let path = normalized(&std::path::absolute(path).unwrap_or(path.to_owned()));
        // A file that is not there may still be in a folder that a link leads to.
        let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
        path.ancestors().skip(1).find_map(real).unwrap_or_else(|| path.clone())
    })
}

/// Without `.`, and without `..` wherever no link makes that a different place.
pub(crate) fn normalized(path: &Path) -> PathBuf {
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

/// How many leading components two paths have in common.
pub(crate) fn shared_depth(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(one, other)| one == other).count()
}

/// The folders that hold a file, innermost first, as far as the top of its repository.
pub(crate) fn folders_upward(file: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(file.parent(), |folder| folder.parent().filter(|_| !folder.join(".git").is_dir()))
}

fn list(folder: &Path, is_wanted: fn(&Path) -> bool, Found { files, folders }: &mut Found) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            folders.extend((entry.file_name() != CMAKE_PROBES).then_some(path));
        } else if is_wanted(&path) && path.is_file() {
            files.push(path);
        }
    }
    Ok(())
}

/// Whether a text is a suite that pathlens wrote.
pub fn is_generated(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    first_line.starts_with("/* Tests for ") && first_line.contains("written by pathlens")
}

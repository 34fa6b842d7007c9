//! What is under a folder. Hidden entries and links to folders are passed over.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::is_source;
use crate::Error;

/// Holds the programs with which CMake tries out the compiler.
const CMAKE_PROBES: &str = "CMakeFiles";
const MOST_FOLDERS: usize = 10_000;

type Filter = fn(&Path) -> bool;

/// Both are in order.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) folders: Vec<PathBuf>,
}

/// All the sources under a folder, a build's too.
pub fn source_files(folder: &Path) -> Vec<PathBuf> {
    walk(folder, is_source).unwrap_or_default().files
}

/// Those that no `.gitignore` names.
pub(crate) fn own_sources(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(search(folder, true, usize::MAX, is_source)?.files)
}

/// Tells whether a `.gitignore` keeps a file out of a folder's own sources. The file need not exist.
pub fn is_ignored_under(folder: &Path) -> impl FnMut(&Path) -> bool {
    let mut matchers = walker(folder, true).build_matchers();
    move |file| file.strip_prefix(folder).is_ok_and(|rest| matchers[0].matched(rest, false).is_ignore())
}

pub(crate) fn walk(root: &Path, is_wanted: Filter) -> Result<Found, Error> {
    search(root, false, usize::MAX, is_wanted)
}

/// For a folder that the workspace names, which could be the whole disk.
pub(crate) fn bounded_walk(root: &Path, is_wanted: Filter) -> Result<Found, Error> {
    search(root, false, MOST_FOLDERS, is_wanted)
}

/// The user's own lists of ignored files have no say, so that everyone gets the same report.
fn walker(root: &Path, heeds_git: bool) -> WalkBuilder {
    // `-` alone would mean the standard input.
    let mut walker = WalkBuilder::new(if root == Path::new("-") { Path::new("./-") } else { root });
    walker.standard_filters(false).git_ignore(heeds_git).parents(heeds_git).sort_by_file_name(Ord::cmp);
    walker.filter_entry(|it| {
        !it.file_name().as_encoded_bytes().starts_with(b".") && it.file_name() != CMAKE_PROBES
    });
    walker
}

fn search(root: &Path, heeds_git: bool, most_folders: usize, is_wanted: Filter) -> Result<Found, Error> {
    root.read_dir().map_err(|cause| Error::unreadable(root, &cause))?;
    let (mut found, unreadable) =
        (Found::default(), |cause| Error::Unreadable { path: root.to_owned(), cause });
    for entry in walker(root, heeds_git).build() {
        match entry {
            Ok(entry) if entry.depth() == 0 || entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                found.folders.push(entry.into_path())
            }
            Ok(entry) => {
                found.files.extend(Some(entry.into_path()).filter(|it| is_wanted(it) && it.is_file()))
            }
            // A build may delete a folder while it is searched, and git passes over a bad pattern too.
            Err(cause) if cause.io_error().is_none_or(|it| it.kind() == ErrorKind::NotFound) => {}
            Err(cause) => {
                return Err(unreadable(cause.io_error().map(ToString::to_string).unwrap_or_default()));
            }
        }
        if found.folders.len() > most_folders {
            return Err(unreadable(format!("it has more than the limit of {most_folders} folders")));
        }
    }
    Ok(found)
}

//! One file as it was.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use pathlens_c::Files;
use pathlens_project::{Linked, Past, Snapshot, Unseen, edited_definitions, identity, renames};
use pathlens_report::Problem;

use crate::Error;
use crate::analyzer::Analyzer;

/// In a larger repository, a save does not look for edits in the sources that are not linked.
const MOST_SOURCES_AT_A_SAVE: usize = 2000;

/// One file as it was, under its old name if it had another. If it was not there, it is empty, with a note.
pub(crate) fn older_version(
    analyzer: &Analyzer,
    past: &Past,
    path: &Path,
    newer: &Linked,
    now: &Snapshot,
) -> Result<(Arc<Linked>, Option<Problem>), Error> {
    let (then, file) = (now.in_the(past.clone()), identity(path));
    let (old_path, note) = if past.has(&file) == Some(true) {
        (path.to_owned(), None)
    } else {
        let gone: Vec<_> = past.sources_under(past.root()).into_iter().filter(|it| !it.exists()).collect();
        match renames(&gone, std::slice::from_ref(&file), &then, now).remove(&file) {
            Some(old) => (old, None),
            None => (path.to_owned(), Some(lacking(Path::new(path.file_name().unwrap_or_default()), past))),
        }
    };
    let text = if note.is_some() { Err(ErrorKind::NotFound.into()) } else { then.read(&old_path) };
    let text = match text {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Arc::default(),
        text => text.map_err(|cause| pathlens_project::Error::unreadable(&old_path, &cause))?,
    };
    let mut older = analyzer.link_older(&old_path, text, &then, newer)?;
    let names = Vec::from_iter(older.undefined_names());
    if !names.is_empty() && past.sources_under(past.root()).len() <= MOST_SOURCES_AT_A_SAVE {
        let edited = analyzer.look_through(path, |given, caches| {
            edited_definitions(&names, path, given, [&then, now], caches)
        })?;
        unseen_of(&mut older).edited = edited;
    }
    // An empty file has no function to be new, and a generated suite counts as one.
    Ok((older, note.filter(|_| !newer.text().is_empty())))
}

pub(crate) fn unseen_of(older: &mut Arc<Linked>) -> &mut Unseen {
    Arc::make_mut(&mut Arc::get_mut(older).expect("it has just been linked").unseen)
}

pub(crate) fn lacking(path: &Path, past: &Past) -> Problem {
    let message = format!("{} is not in {}, so all its functions are new", path.display(), past.report());
    Problem::unplaced(message)
}

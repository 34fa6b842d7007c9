//! Many files against their past: which was which, and which the change can reach.

mod past;
mod renames;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use past::is_visible;
pub use past::{Capture, Past};
use pathlens_c::Files;
use renames::renames;

use crate::files::{identity, spelled_from};
use crate::link::Linked;
use crate::{Analyzer, Error, FileChange, FileReport, Problem, Snapshot};

/// Up to this many files, compiling them is cheaper than finding out whether that is needed.
const FEW_FILES: usize = 4;

/// A comparison of the present files with their past.
pub struct TreeDiff<'a> {
    analyzer: &'a Analyzer,
    past: Past,
    then: Snapshot,
    now: &'a Snapshot,
    /// The files that the change may reach, in order.
    files: Vec<File>,
    /// How many files were asked about.
    pub total: usize,
}

/// One file, by its identity in each version that has it.
struct File {
    old: Option<PathBuf>,
    new: Option<PathBuf>,
    is_named: bool,
}

impl<'a> TreeDiff<'a> {
    /// `paths` are files and folders. With none, all that the past covers is compared.
    pub fn new(
        analyzer: &'a Analyzer,
        past: Past,
        paths: &[PathBuf],
        now: &'a Snapshot,
    ) -> Result<Self, Error> {
        let then = now.in_the(past.clone());
        let (mut old, mut new) =
            (BTreeSet::from_iter(past.sources_under(past.root())), past.present_sources()?);
        let (mut folders, mut named) = (vec![], BTreeSet::new());
        for path in paths {
            let place = identity(path);
            if !place.starts_with(past.root()) {
                return Err(Error::Outside { path: path.clone(), root: past.root().to_owned() });
            }
            let (was_file, is_file) = (past.has(&place) == Some(true), now.has(&place));
            old.extend(was_file.then(|| place.clone()));
            new.extend(is_file.then(|| place.clone()));
            if was_file || is_file {
                named.insert(place);
            } else if place.is_dir() || old.iter().any(|file| file.starts_with(&place)) {
                folders.push(place);
            } else {
                return Err(Error::Nowhere { path: path.clone(), baseline: past.report().to_string() });
            }
        }
        folders.extend(paths.is_empty().then(|| past.root().to_owned()));

        let gone: Vec<_> = old.difference(&new).cloned().collect();
        let added: Vec<_> = new.difference(&old).cloned().collect();
        let renames = renames(&gone, &added, &then, now);
        let present = new.iter().map(|file| (old.get(file).or(renames.get(file)), Some(file)));
        let deleted = gone.iter().filter(|file| !renames.values().any(|old| old == *file));
        let mut files = vec![];
        for (old, new) in present.chain(deleted.map(|file| (Some(file), None))) {
            let is_named = old.iter().chain(&new).any(|file| named.contains(*file));
            let is_asked = old.iter().chain(&new).any(|file| folders.iter().any(|it| is_visible(file, it)));
            let is_asked = is_asked && !new.or(old).is_some_and(|file| analyzer.excludes(file, now));
            files.extend((is_named || is_asked).then(|| File {
                old: old.cloned(),
                new: new.cloned(),
                is_named,
            }));
        }
        let total = files.len();
        if total > FEW_FILES {
            let lasting = files.iter().filter(|file| file.old == file.new).map(|file| spelled(file.path()));
            let unreached = analyzer.unreached(&lasting.collect::<Vec<_>>(), &then, now)?;
            files.retain(|file| file.is_named || !unreached.contains(file.path()));
        }
        files.sort_by(|one, other| one.path().cmp(other.path()));
        Ok(Self { analyzer, past, then, now, files, total })
    }

    /// The report on each file that the change reaches or that was named, made when it is asked for.
    pub fn reports(&self) -> impl Iterator<Item = FileReport> {
        self.files.iter().take_while(|_| !crate::is_interrupted()).filter_map(|file| {
            let failed = |error| Some(FileReport::failed(&spelled(file.path()), &error));
            let report = self.compare(file).unwrap_or_else(failed)?;
            Some(FileReport { baseline: Some(self.past.report()), ..report })
        })
    }

    fn compare(&self, file: &File) -> Result<Option<FileReport>, Error> {
        let path = spelled(file.path());
        let old_path = file.old.as_deref().map_or_else(|| path.clone(), spelled);
        let text = |version: &Option<PathBuf>, path: &Path, snapshot: &Snapshot| match version {
            Some(_) => snapshot.read(path).map_err(|cause| Error::unreadable(path, &cause)),
            None => Ok(Arc::default()),
        };
        let after = self.analyzer.link(&path, text(&file.new, &path, self.now)?, self.now)?;
        let old_text = text(&file.old, &old_path, &self.then)?;
        let before = self.analyzer.link_older(&old_path, old_text, &self.then, &after)?;
        let is_untouched = before.has_same_texts(&after);
        let mut report = self.analyzer.session(&path).diff(before, after);
        report.change = match (&file.old, &file.new) {
            (None, _) => Some(FileChange::Added),
            (_, None) => Some(FileChange::Deleted),
            (old, new) if old != new => Some(FileChange::Renamed { from: old_path.display().to_string() }),
            _ => None,
        };
        if file.is_named && file.old.is_none() {
            report.warnings.push(lacking(&path, &self.past));
        }
        let has_news = !report.functions.is_empty() || (!report.errors.is_empty() && !is_untouched);
        Ok((file.is_named || has_news || report.change.is_some()).then_some(report))
    }
}

impl File {
    fn path(&self) -> &Path {
        self.new.as_ref().or(self.old.as_ref()).expect("a file is in some version")
    }
}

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
        text => text.map_err(|cause| Error::unreadable(&old_path, &cause))?,
    };
    Ok((analyzer.link_older(&old_path, text, &then, newer)?, note))
}

fn lacking(path: &Path, past: &Past) -> Problem {
    let message = format!("{} is not in {}, so all its functions are new", path.display(), past.report());
    Problem::unplaced(message)
}

fn spelled(file: &Path) -> PathBuf {
    spelled_from(&identity(Path::new(".")), file)
}

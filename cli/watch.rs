//! `watch`: a diff each time that files change on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_project::{Capture, Error, Head, Interest, Past, Settings, Snapshot, Watcher};
use pathlens_session::Analyzer;

use crate::commands::trees;
use crate::output;
use crate::printer::Printer;
use crate::status::{Failure, Status};
use crate::text::{self, Mode};

struct Watch<'a> {
    folder: &'a Path,
    revision: Option<&'a str>,
    settings: Settings,
    analyzer: Analyzer,
    watcher: Watcher,
    head: Option<Head>,
}

/// Runs until it is interrupted, its folder is gone, or nobody reads its output.
pub(crate) fn watch(folder: &Path, revision: Option<&str>, flags: Settings) -> Result<Status, Failure> {
    folder.read_dir().map_err(|cause| Error::unreadable(folder, &cause))?;
    let settings = flags.for_path(folder, &Snapshot::default());
    let (analyzer, (watcher, changes)) = (Analyzer::new(flags, &settings, output::warn)?, Watcher::new()?);
    let mut watch = Watch { folder, revision, settings, analyzer, watcher, head: Head::of(folder) };
    let mut seen = watch.capture()?;
    let (mut baseline, mut compared_with) = (seen.clone(), watch.past(&seen)?.report());
    if revision.is_some() {
        watch.report(watch.past(&baseline)?, &seen)?;
    }
    output::complain(&text::note(&format!("Watching {} against {compared_with}.", folder.display())));
    while !output::is_closed() && changes.wait() {
        let now = watch.capture()?;
        if watch.head.as_mut().is_some_and(Head::has_switched) && revision.is_none() {
            output::complain(&text::note("Git has checked out another commit, which is now the baseline."));
            (seen, baseline) = (now.clone(), now);
            continue;
        }
        let outcome = watch.past(&baseline).and_then(|past| {
            let has_moved = std::mem::replace(&mut compared_with, past.report()) != past.report();
            if has_moved || !now.has_same_texts(&seen) {
                // A file that does not parse keeps its baseline, for when it is mended.
                baseline = Arc::new(now.holding_back(&watch.report(past, &now)?, &baseline));
            }
            Ok(())
        });
        match outcome {
            Err(Failure::Analysis(error)) => output::complain(&text::failure(&error.to_string())),
            outcome => outcome?,
        }
        seen = now;
    }
    Ok(Status::Clean)
}

impl Watch<'_> {
    /// The files as they are. Their folders are watched before they are read, so that no write is missed.
    fn capture(&mut self) -> Result<Arc<Capture>, Error> {
        let git_folders = self.head.iter().flat_map(Head::folders).collect();
        let interest = Interest { folders: Capture::folders(self.folder)?, files: vec![], git_folders };
        self.watcher.watch([&interest])?;
        Capture::of(self.folder).map(Arc::new)
    }

    fn past(&self, previous: &Arc<Capture>) -> Result<Past, Failure> {
        Ok(match self.revision {
            Some(name) => Past::Revision(self.analyzer.revision(self.folder, name)?),
            None => Past::Captured(previous.clone()),
        })
    }

    /// Prints one report, and gives the files that have errors.
    fn report(&self, past: Past, now: &Arc<Capture>) -> Result<Vec<PathBuf>, Failure> {
        let (snapshot, paths) =
            (Snapshot::default().in_the(Past::Captured(now.clone())), [self.folder.to_owned()]);
        let mut printer = Printer::new(self.settings.clone(), Mode::Diff, &[]);
        printer.is_in_stream = true;
        printer.add_trees(&trees(
            &self.analyzer.configured(self.folder, &snapshot),
            &past,
            &paths,
            &snapshot,
        )?)?;
        let errors = printer.files.iter().flat_map(|file| &file.errors);
        let broken = errors.filter_map(|error| Some(error.location.as_ref()?.file.path.clone())).collect();
        printer.finish(&paths)?;
        Ok(broken)
    }
}

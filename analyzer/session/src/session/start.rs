//! The ways to analyze one file: once, against another, or from save to save.

use std::path::Path;
use std::sync::Arc;

use pathlens_project::{Build, Snapshot, read};
use pathlens_report::{BaselineReport, FileReport};

use super::{Session, add_unused};
use crate::Error;
use crate::analyzer::Analyzer;

impl Analyzer {
    /// Follows one file from save to save.
    pub fn session(&self, path: &Path) -> Session {
        let (baselines, latest, anchor, comparisons, head, is_switching, others) = Default::default();
        let (previous, round, attention) = Default::default();
        let (analyzer, path) = (self.clone(), path.to_owned());
        Session {
            analyzer,
            path,
            baselines,
            latest,
            anchor,
            comparisons,
            head,
            is_switching,
            others,
            previous,
            round,
            attention,
        }
    }

    /// The paths and faults of a file on disk.
    pub fn check(&self, path: &Path, snapshot: &Snapshot) -> Result<FileReport, Error> {
        let (mut session, linked) = (self.session(path), self.link(path, read(path)?, snapshot)?);
        let (outline, tasks) = session.plan(&linked);
        Ok(self.with_shares(session.run(
            &linked,
            session.head_of(&linked, outline),
            tasks,
            None,
            &mut |_| {},
        )))
    }

    /// Compares two files on disk. Functions that the change cannot reach are left out, unless they are named.
    pub fn diff(&self, old: &Path, new: &Path, snapshot: &Snapshot) -> Result<FileReport, Error> {
        let versions = [(old, read(old)?), (new, read(new)?)];
        let [before, after] = self.look_through(new, |given, caches| {
            let build = Build::new(new, Some(old), given, snapshot, caches);
            versions.map(|(path, text)| Arc::new(build.link(path, text)))
        })?;
        let baseline = Some(BaselineReport::Copy { path: old.display().to_string() });
        let (mut report, edits) = self.session(new).diff(before, after, &Default::default());
        let again = |analyzer: &Self| analyzer.diff(old, new, snapshot).ok();
        let unused = edits.unused.into_iter().filter(|edit| edit.is_part_of_the_file);
        add_unused(&mut report, unused, self, again);
        Ok(FileReport { baseline, ..report })
    }
}

//! The reports on a tree, in which each edit is told somewhere.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_c::Files;
use pathlens_project::{Linked, Snapshot, identity, is_visible};
use pathlens_report::{FileChange, FileReport, NOT_JUDGED, Problem};
use rustc_hash::FxHashSet;

use super::{File, TreeDiff, spelled};
use crate::Error;
use crate::analyzer::Analyzer;
use crate::older::{lacking, unseen_of};
use crate::progress::is_interrupted;
use crate::session::{Key, UnusedEdit, add_unused};

struct Compared {
    report: FileReport,
    unused: Vec<UnusedEdit>,
    /// Whether it is told even with no function and no warning of an edit.
    is_news: bool,
}

/// What the files so far have covered.
#[derive(Default)]
struct Covered {
    definitions: FxHashSet<Key>,
    /// As their units spell them.
    files: FxHashSet<PathBuf>,
}

impl TreeDiff<'_> {
    /// Hands over the report on each file that the change reaches or that was named, in order, as soon as it is whole.
    pub fn each_report<E>(&self, mut take: impl FnMut(FileReport) -> Result<(), E>) -> Result<(), E> {
        let mut tell = |Compared { report, is_news, .. }| {
            let is_told = is_news || !report.functions.is_empty() || report.unjudged_edits().next().is_some();
            if is_told { take(FileReport { baseline: Some(self.past.report()), ..report }) } else { Ok(()) }
        };
        let (mut covered, mut waiting) = (Covered::default(), vec![]);
        let compare = |analyzer: &Analyzer, file: &File| {
            let mut own = Covered::default();
            (self.compare(analyzer, file, &mut own), own)
        };
        self.analyzer.in_turn(&self.files, compare, |file, (compared, own)| {
            covered.definitions.extend(own.definitions);
            covered.files.extend(own.files);
            // A later file may yet use what this one does not.
            let is_settled = compared.unused.iter().all(|edit| covered.definitions.contains(&edit.key));
            if waiting.is_empty() && is_settled {
                return tell(compared);
            }
            waiting.push((file, compared));
            Ok(())
        })?;
        for (file, mut compared) in waiting {
            self.settle(file, &mut compared, &mut covered);
            tell(compared)?;
        }
        let read: FxHashSet<_> =
            covered.files.iter().filter(|_| !self.headers.is_empty()).map(|it| identity(it)).collect();
        for header in self.headers.iter().filter(|header| !read.contains(*header) && !is_interrupted()) {
            tell(self.compare_alone(header, &mut covered))?;
        }
        let is_asked =
            |gap: &Path| self.folders.iter().any(|folder| is_visible(gap, folder) || folder.starts_with(gap));
        let gaps = self.past.gaps().iter();
        for (gap, reason) in gaps.filter(|(gap, _)| is_asked(gap) && !self.analyzer.excludes(gap, self.now)) {
            tell(unjudged(gap, &format!("is not compared, since {reason}")))?;
        }
        Ok(())
    }

    /// Tells of the edits that no file turned out to use.
    fn settle(&self, file: &File, compared: &mut Compared, covered: &mut Covered) {
        let is_wanted =
            |edit: &UnusedEdit| !is_interrupted() && (edit.is_part_of_the_file || self.is_asked(&edit.key.0));
        let wanted = compared.unused.drain(..).filter(is_wanted);
        let edits = wanted.filter(|edit| covered.definitions.insert(edit.key.clone()));
        let again = |analyzer: &Analyzer| Some(self.compare(analyzer, file, &mut Covered::default()).report);
        add_unused(&mut compared.report, edits, self.analyzer, again);
    }

    /// A header that no compared source includes. It may not even be C, so its errors fail no run.
    fn compare_alone(&self, header: &Path, covered: &mut Covered) -> Compared {
        let file = File { old: Some(header.to_owned()), new: Some(header.to_owned()), is_named: false };
        let mut compared = self.compare(self.analyzer, &file, covered);
        if !compared.report.errors.is_empty() {
            let story = "was edited, but no compared source includes it, and it does not compile alone";
            return unjudged(header, story);
        }
        self.settle(&file, &mut compared, covered);
        compared
    }

    fn compare(&self, analyzer: &Analyzer, file: &File, covered: &mut Covered) -> Compared {
        let path = spelled(file.path());
        let old_path = file.old.as_deref().map_or_else(|| path.clone(), spelled);
        let [before, after] = match self.link(analyzer, file, &old_path, &path) {
            Ok(versions) => versions,
            Err(error) => {
                return Compared { report: FileReport::failed(&path, &error), unused: vec![], is_news: true };
            }
        };
        let own_files = after.program.main().files.iter().filter(|it| !it.is_system);
        covered.files.extend(own_files.map(|it| it.path.clone()));
        let is_untouched = before.has_same_texts(&after);
        let has_more_problems = after.program.main().problems.len() > before.program.main().problems.len();
        let moved = self.moved(analyzer, file, [&before, &after]);
        let (mut report, edits) = analyzer.session(&path).diff(before, after, &moved);
        covered.definitions.extend(edits.judged);
        report.change = match (&file.old, &file.new) {
            (None, _) => Some(FileChange::Added),
            (_, None) => Some(FileChange::Deleted),
            (old, new) if old != new => Some(FileChange::Renamed { from: old_path.display().to_string() }),
            _ => None,
        };
        if file.is_named && file.old.is_none() {
            report.warnings.push(lacking(&path, &self.past));
        }
        let has_problems = !report.errors.is_empty() || has_more_problems;
        let is_news = file.is_named || report.change.is_some() || (has_problems && !is_untouched);
        Compared { report, unused: edits.unused, is_news }
    }

    pub(super) fn link(
        &self,
        analyzer: &Analyzer,
        file: &File,
        old_path: &Path,
        path: &Path,
    ) -> Result<[Arc<Linked>; 2], Error> {
        let text = |version: &Option<PathBuf>, path: &Path, snapshot: &Snapshot| match version {
            Some(_) => snapshot.read(path).map_err(|cause| pathlens_project::Error::unreadable(path, &cause)),
            None => Ok(Arc::default()),
        };
        let after = analyzer.link(path, text(&file.new, path, self.now)?, self.now)?;
        let mut before =
            analyzer.link_older(old_path, text(&file.old, old_path, &self.then)?, &self.then, &after)?;
        if before.undefined_names().next().is_some() {
            let changed = &self.changed(path)?.definitions;
            let edited =
                before.undefined_names().filter_map(|name| Some((name.clone(), changed.get(name)?.clone())));
            let edited = edited.collect();
            let unseen = unseen_of(&mut before);
            unseen.edited = edited;
            // What has been edited tells better.
            unseen.rivals.values_mut().for_each(|digest| *digest = None);
        }
        Ok([before, after])
    }
}

fn unjudged(place: &Path, story: &str) -> Compared {
    let path = spelled(place).display().to_string();
    let warnings = vec![Problem::unplaced(format!("{NOT_JUDGED}: {path} {story}"))];
    Compared { report: FileReport { path, warnings, ..FileReport::default() }, unused: vec![], is_news: true }
}

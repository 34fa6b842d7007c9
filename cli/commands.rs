//! `check` and `diff`: what is analyzed, and against what.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use pathlens_project::{Past, Settings, Snapshot};
use pathlens_report::FileReport;
use pathlens_session::{Analyzer, Error, TreeDiff};

use crate::printer::Printer;
use crate::status::{Failure, Status};
use crate::text::Mode;
use crate::{output, progress};

/// The analyzer for a command that starts at `path`, and the settings for its whole run.
pub(crate) fn start(
    path: &Path,
    flags: Settings,
    snapshot: &Snapshot,
) -> Result<(Analyzer, Settings), Error> {
    let settings = flags.for_path(path, snapshot);
    let analyzer = Analyzer::new(flags, &settings, output::warn)?;
    progress::follow(&analyzer);
    Ok((analyzer, settings))
}

pub(crate) fn check(paths: &[PathBuf], flags: Settings) -> Result<Status, Failure> {
    let snapshot = Snapshot::default();
    let (analyzer, settings) = start(&paths[0], for_paths(flags, paths), &snapshot)?;
    let mut printer = Printer::new(settings, Mode::Check, paths);
    printer.follow(&analyzer);
    check_each(&analyzer, paths, &snapshot, |report| printer.add(report))?;
    printer.finish(paths)
}

/// Hands over the report on each file that the paths stand for, in each of its configurations.
pub(crate) fn check_each(
    analyzer: &Analyzer,
    paths: &[PathBuf],
    snapshot: &Snapshot,
    mut take: impl FnMut(FileReport) -> io::Result<()>,
) -> io::Result<()> {
    let (mut seen, mut files) = (HashSet::new(), vec![]);
    for path in paths {
        match analyzer.sources(path, snapshot) {
            Ok(found) => files.extend(found.into_iter().filter(|file| seen.insert(file.clone())).map(Ok)),
            Err(error) => files.push(Err(FileReport::failed(path, &error))),
        }
    }
    let check = |analyzer: &Analyzer, file: &Result<PathBuf, FileReport>| match file {
        Ok(file) => (analyzer.configured(file, snapshot).into_iter())
            .map(|(_, it)| it.check(file, snapshot).unwrap_or_else(|error| FileReport::failed(file, &error)))
            .collect(),
        Err(failure) => vec![failure.clone()],
    };
    analyzer.in_turn(&files, check, |_, reports| reports.into_iter().try_for_each(&mut take))
}

/// Shards split the paths of named functions or of one file's, and else the functions.
fn for_paths(flags: Settings, paths: &[PathBuf]) -> Settings {
    let is_one_file = matches!(paths, [only] if !only.is_dir());
    Settings {
        shards_functions: flags.shard.is_some() && flags.functions.is_empty() && !is_one_file,
        ..flags
    }
}

pub(crate) fn diff(paths: &[PathBuf], flags: Settings) -> Result<Status, Failure> {
    let [old, new] = paths else { return Err(Failure::NotTwoVersions) };
    let snapshot = Snapshot::default();
    let (analyzer, settings) = start(new, for_paths(flags, &paths[1..]), &snapshot)?;
    let mut printer = Printer::new(settings, Mode::Diff, &[]);
    let analyzers = analyzer.configured(new, &snapshot);
    printer.follow_only(&analyzers);
    if old.is_dir() && new.is_dir() {
        let trees = trees(&analyzers, &Past::folder(old, new), &[], &snapshot)?;
        if trees[0].total == 0 {
            return Err(pathlens_project::Error::NoSources(new.clone()).into());
        }
        printer.add_trees(&trees)?;
    } else {
        let diff = |(_, analyzer): &(_, Analyzer)| {
            analyzer.diff(old, new, &snapshot).unwrap_or_else(|error| FileReport::failed(new, &error))
        };
        printer.add_configurations(analyzers.iter().map(diff).collect())?;
    }
    printer.finish(paths)
}

pub(crate) fn diff_git(revision: &str, paths: &[PathBuf], flags: Settings) -> Result<Status, Failure> {
    let (snapshot, here) = (Snapshot::default(), [PathBuf::from(".")]);
    let searched = if paths.is_empty() { &here } else { paths };
    let (analyzer, settings) = start(&searched[0], for_paths(flags, searched), &snapshot)?;
    let past = Past::Revision(analyzer.revision(&searched[0], revision)?);
    let mut printer = Printer::new(settings, Mode::Diff, &[]);
    let analyzers = analyzer.configured(&searched[0], &snapshot);
    printer.follow_only(&analyzers);
    printer.add_trees(&trees(&analyzers, &past, paths, &snapshot)?)?;
    printer.finish(searched)
}

/// One comparison for each configuration.
pub(crate) fn trees<'a>(
    analyzers: &'a [(Option<String>, Analyzer)],
    past: &Past,
    paths: &[PathBuf],
    now: &'a Snapshot,
) -> Result<Vec<TreeDiff<'a>>, Error> {
    analyzers.iter().map(|(_, analyzer)| TreeDiff::new(analyzer, past.clone(), paths, now)).collect()
}

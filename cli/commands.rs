//! `check` and `diff`: what runs, what is printed where, and the exit status.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use pathlens_project::{Format, Past, Settings, Snapshot, locked};
use pathlens_report::{FileReport, Report, Verdict, count};
use pathlens_session::{Analyzer, Error, Progress, TreeDiff, is_interrupted};

use crate::text::{self, Mode, Teller, View};
use crate::{output, progress, sarif};

pub(crate) const FOUND_FAULTS: u8 = 1;
pub(crate) const COULD_NOT_RUN: u8 = 2;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Analysis(#[from] Error),
    #[error(transparent)]
    Merge(#[from] pathlens_report::MergeError),
    #[error("input or output failed: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    NoTest(#[from] pathlens_session::NoTest),
    #[error(transparent)]
    NotRun(#[from] pathlens_session::NotRun),
    #[error("{0} cannot be registered: {1}")]
    NotRegistered(String, String),
    #[error("{0} is about one file, not a folder")]
    NotForFolders(&'static str),
    #[error("diff takes two files or two folders, OLD and NEW, or else --git REV")]
    NotTwoVersions,
    #[error("--function {name}: no function of that name is defined in {searched}")]
    NoSuchFunction { name: String, searched: String },
}

impl From<pathlens_project::Error> for Failure {
    fn from(error: pathlens_project::Error) -> Self {
        Self::Analysis(error.into())
    }
}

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

pub(crate) fn check(paths: &[PathBuf], flags: Settings) -> Result<ExitCode, Failure> {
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

pub(crate) fn diff(paths: &[PathBuf], flags: Settings) -> Result<ExitCode, Failure> {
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

pub(crate) fn diff_git(revision: &str, paths: &[PathBuf], flags: Settings) -> Result<ExitCode, Failure> {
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

/// The status of a run that found nothing. A gate does not pass if the clock cut some functions short.
pub(crate) fn status_if_clean<'a>(late: impl Iterator<Item = &'a str>, is_gate: bool) -> u8 {
    let late = BTreeSet::from_iter(late);
    let Some(first) = late.first() else { return 0 };
    let others = if late.len() > 1 {
        format!(" and {}", count(late.len() - 1, "other function"))
    } else {
        String::new()
    };
    let message = format!(
        "the timeout ran out in `{first}`{others}, so something may have been missed; raise --timeout, or lower --effort"
    );
    output::complain(&if is_gate { text::failure(&message) } else { text::warning(&message) });
    if is_gate { COULD_NOT_RUN } else { 0 }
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

/// Prints text as each function or file finishes, and JSON at the end.
pub(crate) struct Printer {
    settings: Settings,
    mode: Mode,
    teller: Arc<Mutex<Teller>>,
    pub(crate) files: Vec<FileReport>,
    /// Whether more reports follow this one, so that it must take one line.
    pub(crate) is_in_stream: bool,
}

impl Printer {
    /// `named` are the paths that the user gave.
    pub(crate) fn new(settings: Settings, mode: Mode, named: &[PathBuf]) -> Self {
        let lists_paths =
            settings.all || !settings.functions.is_empty() || (settings.share && mode == Mode::Check);
        let view = View { mode, shows_all: settings.all, lists_paths };
        let teller = Arc::new(Teller::new(view, settings.format == Some(Format::Markdown), named).into());
        Self { settings, mode, teller, files: vec![], is_in_stream: false }
    }

    /// Prints the functions of a large file as they finish. Shares come only after them all.
    fn follow(&self, analyzer: &Analyzer) {
        let teller = self.teller.clone();
        if self.is_for_a_person() && !self.settings.share {
            // If printing fails, it does so again at the end of the file.
            analyzer.observe(move |Progress { so_far, total, .. }| {
                drop(so_far.map(|it| output::print(&locked(&teller).part(it, total))))
            });
        }
    }

    /// With several configurations, what one tells of an edit depends on the others.
    fn follow_only(&self, analyzers: &[(Option<String>, Analyzer)]) {
        if let [(_, only)] = analyzers {
            self.follow(only);
        }
    }

    fn is_for_a_person(&self) -> bool {
        matches!(self.format(), Format::Text | Format::Markdown)
    }

    fn format(&self) -> Format {
        self.settings.format.unwrap_or(Format::Text)
    }

    /// One for each configuration.
    pub(crate) fn add_trees(&mut self, trees: &[TreeDiff]) -> io::Result<()> {
        match trees {
            [only] => only.each_report(|file| self.add(file))?,
            several => {
                let mut files = vec![];
                for tree in several {
                    tree.each_report(|file| {
                        files.push(file);
                        io::Result::Ok(())
                    })?;
                }
                self.add_configurations(files)?;
            }
        }
        let reached = self.files.iter().filter(|file| !file.functions.is_empty()).map(|file| &file.path);
        locked(&self.teller).unreached_files =
            trees[0].total.saturating_sub(BTreeSet::from_iter(reached).len());
        Ok(())
    }

    fn add_configurations(&mut self, mut files: Vec<FileReport>) -> io::Result<()> {
        FileReport::drop_what_others_compile(&mut files);
        files.into_iter().try_for_each(|file| self.add(file))
    }

    fn add(&mut self, file: FileReport) -> io::Result<()> {
        let mut teller = locked(&self.teller);
        let [complaints, in_report] = teller.problems(&file);
        output::complain(&complaints);
        if self.is_for_a_person() {
            output::print(&(in_report + &teller.file(&file)))?;
        }
        self.files.push(file);
        Ok(())
    }

    pub(crate) fn finish(self, searched: &[PathBuf]) -> Result<ExitCode, Failure> {
        let format = self.format();
        let report = Report::new(self.files, is_interrupted());
        let functions = || report.files.iter().flat_map(|file| &file.functions);
        let has_errors = report.files.iter().any(|file| !file.errors.is_empty());
        let is_missing = |name: &&String| !functions().any(|function| function.name == **name);
        if let Some(name) = self
            .settings
            .functions
            .iter()
            .find(is_missing)
            .filter(|_| !has_errors && !self.is_in_stream && !is_interrupted())
        {
            let searched: Vec<_> = searched.iter().map(|path| path.display().to_string()).collect();
            return Err(Failure::NoSuchFunction { name: name.clone(), searched: searched.join(" or ") });
        }
        match format {
            Format::Json => output::print_json(&report, self.is_in_stream)?,
            Format::Sarif => output::print_json(&sarif::log(&report), self.is_in_stream)?,
            Format::Text | Format::Markdown if has_errors && functions().next().is_none() => {}
            Format::Text | Format::Markdown => output::print(&locked(&self.teller).end(&report))?,
        }
        let mut faults = functions().flat_map(|function| &function.faults);
        let unjudged = report.files.iter().flat_map(FileReport::unjudged_edits).map(|_| Verdict::Unknown);
        let mut verdicts = functions().filter_map(|function| function.verdict()).chain(unjudged);
        Ok(if has_errors {
            COULD_NOT_RUN.into()
        } else if faults.any(|fault| fault.is_serious() && fault.is_new != Some(false))
            || verdicts.any(|verdict| self.settings.fail_on.is_some_and(|gate| gate.refuses(verdict)))
        {
            FOUND_FAULTS.into()
        } else {
            let late = functions().filter(|function| function.timed_out).map(|function| &*function.name);
            status_if_clean(late, self.mode == Mode::Check || self.settings.fail_on.is_some()).into()
        })
    }
}

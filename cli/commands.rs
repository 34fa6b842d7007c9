//! `check` and `diff`: what runs, what is printed where, and the exit status.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use pathlens_workspace::{
    Analyzer, Error, FileReport, Format, Past, Report, Settings, Snapshot, TreeDiff, source_files,
};

use crate::text::{self, Mode, Told, View};
use crate::{output, sarif};

pub(crate) const FOUND_FAULTS: u8 = 1;
pub(crate) const COULD_NOT_RUN: u8 = 2;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Analysis(#[from] Error),
    #[error("input or output failed: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    NoTest(#[from] pathlens_workspace::NoTest),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
    #[error("diff takes two files or two folders, OLD and NEW, or else --git REV")]
    NotTwoVersions,
    #[error("--function {name}: no function of that name is defined in {searched}")]
    NoSuchFunction { name: String, searched: String },
}

pub(crate) fn check(paths: &[PathBuf], flags: Settings) -> Result<ExitCode, Failure> {
    let snapshot = Snapshot::default();
    let settings = settings_at(&paths[0], &flags, &snapshot);
    let analyzer = Analyzer::new(flags, &settings, output::warn)?;
    let mut printer = Printer::new(settings, Mode::Check);
    let mut seen = std::collections::HashSet::new();
    for path in paths {
        match source_files(path) {
            Ok(files) => {
                for file in files.into_iter().filter(|file| seen.insert(file.clone())) {
                    printer.add(
                        analyzer
                            .check(&file, &snapshot)
                            .unwrap_or_else(|error| FileReport::failed(&file, &error)),
                    )?;
                }
            }
            Err(error) => printer.add(FileReport::failed(path, &error))?,
        }
    }
    printer.finish(paths)
}

pub(crate) fn diff(paths: &[PathBuf], flags: Settings) -> Result<ExitCode, Failure> {
    let [old, new] = paths else { return Err(Failure::NotTwoVersions) };
    let snapshot = Snapshot::default();
    let settings = settings_at(new, &flags, &snapshot);
    let analyzer = Analyzer::new(flags, &settings, output::warn)?;
    let mut printer = Printer::new(settings, Mode::Diff);
    if old.is_dir() && new.is_dir() {
        let tree = TreeDiff::new(&analyzer, Past::folder(old, new), &[], &snapshot)?;
        if tree.total == 0 {
            return Err(Error::NoSources(new.clone()).into());
        }
        printer.add_tree(&tree)?;
    } else {
        printer.add(
            analyzer.diff(old, new, &snapshot).unwrap_or_else(|error| FileReport::failed(new, &error)),
        )?;
    }
    printer.finish(paths)
}

pub(crate) fn diff_git(revision: &str, paths: &[PathBuf], flags: Settings) -> Result<ExitCode, Failure> {
    let (snapshot, here) = (Snapshot::default(), [PathBuf::from(".")]);
    let searched = if paths.is_empty() { &here } else { paths };
    let settings = settings_at(&searched[0], &flags, &snapshot);
    let analyzer = Analyzer::new(flags, &settings, output::warn)?;
    let past = Past::Revision(analyzer.revision(&searched[0], revision)?);
    let mut printer = Printer::new(settings, Mode::Diff);
    printer.add_tree(&TreeDiff::new(&analyzer, past, paths, &snapshot)?)?;
    printer.finish(searched)
}

/// The settings for the run as a whole. What is wrong with them is told with each file's report.
pub(crate) fn settings_at(path: &Path, flags: &Settings, snapshot: &Snapshot) -> Settings {
    if path.is_dir() { flags.for_folder(path, snapshot) } else { flags.for_file(path, snapshot).0 }
}

/// Prints text as each file finishes, and JSON at the end.
pub(crate) struct Printer {
    settings: Settings,
    view: View,
    told: Told,
    pub(crate) files: Vec<FileReport>,
    /// Whether more reports follow this one, so that it must take one line.
    pub(crate) is_in_stream: bool,
}

impl Printer {
    pub(crate) fn new(settings: Settings, mode: Mode) -> Self {
        Self {
            view: View { mode, shows_all: settings.all },
            settings,
            told: Told::default(),
            files: vec![],
            is_in_stream: false,
        }
    }

    fn format(&self) -> Format {
        self.settings.format.unwrap_or(Format::Text)
    }

    pub(crate) fn add_tree(&mut self, tree: &TreeDiff) -> io::Result<()> {
        tree.reports().try_for_each(|file| self.add(file))?;
        let reached = self.files.iter().filter(|file| !file.functions.is_empty()).count();
        self.told.unreached_files = tree.total - reached;
        Ok(())
    }

    fn add(&mut self, file: FileReport) -> io::Result<()> {
        output::complain(&text::problems(&file, self.view, &mut self.told));
        if self.format() == Format::Text {
            output::print(&text::functions(&file, self.view, &mut self.told))?;
        }
        self.files.push(file);
        Ok(())
    }

    pub(crate) fn finish(self, searched: &[PathBuf]) -> Result<ExitCode, Failure> {
        let format = self.format();
        let report = Report::new(self.files);
        let functions = || report.files.iter().flat_map(|file| &file.functions);
        let has_errors = report.files.iter().any(|file| !file.errors.is_empty());
        let is_missing = |name: &&String| !functions().any(|function| function.name == **name);
        if let Some(name) =
            self.settings.functions.iter().find(is_missing).filter(|_| !has_errors && !self.is_in_stream)
        {
            let searched: Vec<_> = searched.iter().map(|path| path.display().to_string()).collect();
            return Err(Failure::NoSuchFunction { name: name.clone(), searched: searched.join(" or ") });
        }
        match format {
            Format::Json => output::print_json(&report, self.is_in_stream)?,
            Format::Sarif => output::print_json(&sarif::log(&report), self.is_in_stream)?,
            Format::Text if has_errors && functions().next().is_none() => {}
            Format::Text => output::print(&text::summary(&report, self.view, &self.told))?,
        }
        let mut faults = functions().flat_map(|function| &function.faults);
        Ok(if has_errors {
            COULD_NOT_RUN.into()
        } else if faults.any(|fault| fault.is_serious() && fault.is_new != Some(false))
            || (self.settings.fails_on_behavior() && functions().any(|function| function.witness().is_some()))
        {
            FOUND_FAULTS.into()
        } else {
            ExitCode::SUCCESS
        })
    }
}

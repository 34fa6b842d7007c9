//! `check` and `diff`: what runs, what is printed where, and the exit status.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use pathlens_workspace::{Analyzer, Error, FileReport, Format, Report, Settings, Snapshot, source_files};

use crate::output;
use crate::text::{self, Mode, Told, View};

const FOUND_FAULTS: u8 = 1;
pub(crate) const COULD_NOT_RUN: u8 = 2;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Analysis(#[from] Error),
    #[error("input or output failed: {0}")]
    Io(#[from] io::Error),
    #[error("--function {name}: no function of that name is defined in {searched}")]
    NoSuchFunction { name: String, searched: String },
}

pub(crate) fn check(paths: &[PathBuf], flags: Settings) -> Result<ExitCode, Failure> {
    let snapshot = Snapshot::default();
    let settings = settings_at(&paths[0], &flags, &snapshot);
    let analyzer = Analyzer::new(flags, settings.jobs)?;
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

pub(crate) fn diff(old: &Path, new: &Path, flags: Settings) -> Result<ExitCode, Failure> {
    let snapshot = Snapshot::default();
    let settings = settings_at(new, &flags, &snapshot);
    let analyzer = Analyzer::new(flags, settings.jobs)?;
    let mut printer = Printer::new(settings, Mode::Diff);
    printer
        .add(analyzer.diff(old, new, &snapshot).unwrap_or_else(|error| FileReport::failed(new, &error)))?;
    printer.finish(&[old.to_owned(), new.to_owned()])
}

/// The settings for the run as a whole. What is wrong with them is told with each file's report.
fn settings_at(path: &Path, flags: &Settings, snapshot: &Snapshot) -> Settings {
    if path.is_dir() { flags.for_folder(path, snapshot) } else { flags.for_file(path, snapshot).0 }
}

/// Prints text as each file finishes, and JSON at the end.
struct Printer {
    settings: Settings,
    view: View,
    told: Told,
    files: Vec<FileReport>,
}

impl Printer {
    fn new(settings: Settings, mode: Mode) -> Self {
        Self { view: View { mode, shows_all: settings.all }, settings, told: Told::default(), files: vec![] }
    }

    fn format(&self) -> Format {
        self.settings.format.unwrap_or(Format::Text)
    }

    fn add(&mut self, file: FileReport) -> io::Result<()> {
        output::complain(&text::problems(&file, self.view, &mut self.told));
        if self.format() == Format::Text {
            output::print(&text::functions(&file, self.view, &mut self.told))?;
        }
        self.files.push(file);
        Ok(())
    }

    fn finish(self, searched: &[PathBuf]) -> Result<ExitCode, Failure> {
        let format = self.format();
        let report = Report::new(self.files);
        let functions = || report.files.iter().flat_map(|file| &file.functions);
        let has_errors = report.files.iter().any(|file| !file.errors.is_empty());
        let is_missing = |name: &&String| !functions().any(|function| function.name == **name);
        if let Some(name) = self.settings.functions.iter().find(is_missing).filter(|_| !has_errors) {
            let searched: Vec<_> = searched.iter().map(|path| path.display().to_string()).collect();
            return Err(Failure::NoSuchFunction { name: name.clone(), searched: searched.join(" or ") });
        }
        match format {
            Format::Json => output::print_json(&report)?,
            Format::Text if has_errors && functions().next().is_none() => {}
            Format::Text => output::print(&text::summary(&report, self.view, &self.told))?,
        }
        let mut faults = functions().flat_map(|function| &function.faults);
        Ok(if has_errors {
            COULD_NOT_RUN.into()
        } else if faults.any(|fault| fault.is_serious() && fault.is_new != Some(false)) {
            FOUND_FAULTS.into()
        } else {
            ExitCode::SUCCESS
        })
    }
}

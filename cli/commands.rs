//! `check` and `diff`: what runs, what is printed where, and the exit status.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use pathlens_workspace::{Analyzer, Error, FileReport, Report, source_files};

use crate::arguments::{Format, Options};
use crate::output;
use crate::text::{self, Mode, View};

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

pub(crate) fn check(paths: &[PathBuf], options: Options) -> Result<ExitCode, Failure> {
    let analyzer = Analyzer::new(options.settings.clone())?;
    let mut printer = Printer::new(&options, Mode::Check);
    let mut seen = std::collections::HashSet::new();
    for path in paths {
        match source_files(path) {
            Ok(files) => {
                for file in files.into_iter().filter(|file| seen.insert(file.clone())) {
                    printer.add(
                        analyzer.check(&file).unwrap_or_else(|error| FileReport::failed(&file, &error)),
                    )?;
                }
            }
            Err(error) => printer.add(FileReport::failed(path, &error))?,
        }
    }
    printer.finish(paths)
}

pub(crate) fn diff(old: &Path, new: &Path, options: Options) -> Result<ExitCode, Failure> {
    let analyzer = Analyzer::new(options.settings.clone())?;
    let mut printer = Printer::new(&options, Mode::Diff);
    printer.add(analyzer.diff(old, new).unwrap_or_else(|error| FileReport::failed(new, &error)))?;
    printer.finish(&[old.to_owned(), new.to_owned()])
}

/// Prints text as each file finishes, and JSON at the end.
struct Printer<'a> {
    options: &'a Options,
    view: View,
    files: Vec<FileReport>,
}

impl<'a> Printer<'a> {
    fn new(options: &'a Options, mode: Mode) -> Self {
        Self { options, view: View { mode, shows_all: options.all }, files: vec![] }
    }

    fn add(&mut self, file: FileReport) -> io::Result<()> {
        output::complain(&text::problems(&file, self.view));
        if self.options.format == Format::Text {
            output::print(&text::functions(&file, self.view))?;
        }
        self.files.push(file);
        Ok(())
    }

    fn finish(self, searched: &[PathBuf]) -> Result<ExitCode, Failure> {
        let report = Report::new(self.files);
        let functions = || report.files.iter().flat_map(|file| &file.functions);
        let has_errors = report.files.iter().any(|file| !file.errors.is_empty());
        let is_missing = |name: &&String| !functions().any(|function| function.name == **name);
        if let Some(name) = self.options.settings.functions.iter().find(is_missing).filter(|_| !has_errors) {
            let searched: Vec<_> = searched.iter().map(|path| path.display().to_string()).collect();
            return Err(Failure::NoSuchFunction { name: name.clone(), searched: searched.join(" or ") });
        }
        match self.options.format {
            Format::Json => output::print_json(&report)?,
            Format::Text if has_errors && functions().next().is_none() => {}
            Format::Text => output::print(&text::summary(&report, self.view))?,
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

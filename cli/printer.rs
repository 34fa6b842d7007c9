//! What `check`, `diff` and `watch` print where, and the status that a report leads to.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_project::{Format, Settings};
use pathlens_report::{FileReport, Report, Verdict};
use pathlens_session::{Analyzer, Progress, TreeDiff, is_interrupted};

use crate::status::{Failure, Status, status_if_clean};
use crate::text::{Mode, Teller, View};
use crate::{output, sarif};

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
    pub(crate) fn follow(&self, analyzer: &Analyzer) {
        let teller = self.teller.clone();
        if self.is_for_a_person() && !self.settings.share {
            // If printing fails, it does so again at the end of the file.
            analyzer.observe(move |Progress { so_far, total, .. }| {
                drop(so_far.map(|it| output::print(&teller.lock().part(it, total))))
            });
        }
    }

    /// With several configurations, what one tells of an edit depends on the others.
    pub(crate) fn follow_only(&self, analyzers: &[(Option<String>, Analyzer)]) {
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
        self.teller.lock().unreached_files =
            trees[0].total.saturating_sub(BTreeSet::from_iter(reached).len());
        Ok(())
    }

    pub(crate) fn add_configurations(&mut self, mut files: Vec<FileReport>) -> io::Result<()> {
        FileReport::drop_what_others_compile(&mut files);
        files.into_iter().try_for_each(|file| self.add(file))
    }

    pub(crate) fn add(&mut self, file: FileReport) -> io::Result<()> {
        let mut teller = self.teller.lock();
        let [complaints, in_report] = teller.problems(&file);
        output::complain(&complaints);
        if self.is_for_a_person() {
            output::print(&(in_report + &teller.file(&file)))?;
        }
        self.files.push(file);
        Ok(())
    }

    pub(crate) fn finish(mut self, searched: &[PathBuf]) -> Result<Status, Failure> {
        let report = Report::new(std::mem::take(&mut self.files), is_interrupted());
        let status = self.print_end(&report, searched);
        if !self.is_in_stream {
            // The process is about to end.
            std::mem::forget(report);
        }
        status
    }

    fn print_end(&self, report: &Report, searched: &[PathBuf]) -> Result<Status, Failure> {
        let format = self.format();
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
            Format::Json => output::print_json(report, self.is_in_stream)?,
            Format::Sarif => output::print_json(&sarif::log(report), self.is_in_stream)?,
            Format::Text | Format::Markdown if has_errors && functions().next().is_none() => {}
            Format::Text | Format::Markdown => output::print(&self.teller.lock().end(report))?,
        }
        let mut faults = functions().flat_map(|function| &function.faults);
        let unjudged = report.files.iter().flat_map(FileReport::unjudged_edits).map(|_| Verdict::Unknown);
        let mut verdicts = functions().filter_map(|function| function.verdict()).chain(unjudged);
        Ok(if has_errors {
            Status::CouldNotRun
        } else if faults.any(|fault| fault.is_serious() && fault.is_new != Some(false))
            || verdicts.any(|verdict| self.settings.fail_on.is_some_and(|gate| gate.refuses(verdict)))
        {
            Status::Failed
        } else {
            let late = functions().filter(|function| function.timed_out).map(|function| &*function.name);
            status_if_clean(late, self.mode == Mode::Check || self.settings.fail_on.is_some())
        })
    }
}

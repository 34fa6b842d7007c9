//! Places in source text, and what is wrong there.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_ir::{Program, SourceFile, Span, SymbolRef};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

/// Bytes of a file, as it was when analyzed. In JSON: `line`, `column`, and `file` unless it is the report's own.
#[derive(Clone, Debug)]
pub struct Location {
    /// With its whole text.
    pub file: Arc<SourceFile>,
    /// Offsets into that text.
    pub bytes: Range<usize>,
    /// Whether this is the file that the report is about.
    pub is_in_main_file: bool,
}

/// Something wrong with a file, or with its text.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// `None` if no place explains it.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// A sentence that names the cause.
    pub message: String,
}

impl Problem {
    /// One that the front end found in the main unit.
    pub fn of(program: &Program, problem: &pathlens_ir::Problem) -> Self {
        Self::at(Location::in_unit(program, 0, problem.span), problem.message.clone())
    }

    /// One that this place explains.
    pub fn at(location: Location, message: String) -> Self {
        Self { location: Some(location), message }
    }

    /// One that no place explains.
    pub fn unplaced(message: String) -> Self {
        Self { location: None, message }
    }

    /// Equal for one problem, whichever file's report it is in.
    pub fn key(&self) -> (Option<(PathBuf, usize)>, String) {
        (self.location.as_ref().map(|at| (at.real_path(), at.bytes.start)), self.message.clone())
    }
}

impl Location {
    /// Counted from 1.
    pub fn line(&self) -> u32 {
        self.file.line(self.bytes.start as u32)
    }

    /// In characters, counted from 1.
    pub fn column(&self) -> usize {
        self.text_before().chars().count() + 1
    }

    /// The part of its first line that comes before it.
    pub fn text_before(&self) -> &str {
        self.file.text.get(self.file.line_start(self.line()) as usize..self.bytes.start).unwrap_or_default()
    }

    /// The source at these bytes.
    pub fn text(&self) -> &str {
        self.file.text.get(self.bytes.clone()).unwrap_or_default()
    }

    /// Its text up to the first line break.
    pub fn first_line(&self) -> &str {
        self.text().split(['\n', '\r']).next().unwrap_or_default().trim_end()
    }

    /// `line 3`, or `util.h:3` in another file.
    pub fn describe(&self) -> String {
        if self.is_in_main_file {
            format!("line {}", self.line())
        } else {
            format!("{}:{}", self.file.path.display(), self.line())
        }
    }

    /// A span in the unit that defines `owner`.
    pub fn of(program: &Program, owner: SymbolRef, span: Span) -> Self {
        Self::in_unit(program, owner.unit, span)
    }

    /// A span in the unit with this number.
    pub fn in_unit(program: &Program, unit: u32, span: Span) -> Self {
        Self {
            file: program.units()[unit as usize].files[span.file.index()].clone(),
            bytes: span.start as usize..span.end.max(span.start) as usize,
            is_in_main_file: unit == 0 && span.file.index() == 0,
        }
    }

    /// A place in a file that is not C.
    pub fn in_text(path: &Path, text: &str, bytes: Range<usize>) -> Self {
        let file = Arc::new(SourceFile::new(path.to_owned(), text.into(), false));
        Self { file, bytes, is_in_main_file: false }
    }

    /// A whole line of a file that is not C.
    pub fn at_line(path: &Path, text: &str, line: u32) -> Self {
        let whole = Self::in_text(path, text, 0..0);
        let start = whole.file.line_start(line) as usize;
        Self { bytes: start..start + whole.file.line_text(line).len(), ..whole }
    }

    /// The same for all the ways to name its file.
    pub(crate) fn real_path(&self) -> PathBuf {
        self.file.path.canonicalize().unwrap_or_else(|_| self.file.path.clone())
    }

    /// Equal for equal places of one version.
    pub(crate) fn key(&self) -> (*const SourceFile, usize, usize) {
        (Arc::as_ptr(&self.file), self.bytes.start, self.bytes.end)
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if !self.is_in_main_file {
            map.serialize_entry("file", &self.file.path.to_string_lossy())?;
        }
        map.serialize_entry("line", &self.line())?;
        map.serialize_entry("column", &self.column())?;
        map.end()
    }
}

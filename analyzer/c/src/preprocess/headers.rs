//! Finds and loads headers, and remembers where it looked.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_ir::{FileId, SourceFile};
use rustc_hash::FxHashMap;

use super::options::{Define, Options};
use super::symbol::Symbol;
use crate::files::{Charset, Disk, Files, normalized};
use crate::literal::Spelling;
use crate::toolchain::Toolchain;

/// Where headers come from.
pub(super) struct Search<'a> {
    pub toolchain: &'a Toolchain,
    pub assertions: Vec<String>,
    /// Whether system headers are kept from seeing the `__OPTIMIZE__` that `-O` defines.
    pub hides_optimization: bool,
    files: &'a dyn Files,
    /// In the order that they are tried.
    pub folders: Vec<Place>,
    /// How many of them only `#include "..."` tries.
    pub quote_folders: usize,
    /// The main file's path, normalized.
    pub main: PathBuf,
    /// The file that the main one stands for, when another includes it.
    part: Option<PathBuf>,
    charset: Option<Charset>,
}

/// A file or a folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub path: PathBuf,
    pub is_system: bool,
}

/// The files that one run has read.
#[derive(Clone, Default)]
pub(super) struct Headers {
    /// Indexed by [`FileId`].
    entries: Vec<Entry>,
    ids: FxHashMap<OsString, FileId>,
    /// Where a header could appear and change the result.
    absent: FxHashMap<OsString, bool>,
}

#[derive(Clone)]
pub(super) struct Entry {
    source: Arc<SourceFile>,
    /// While this macro is defined, the file gives nothing.
    pub guard: Option<Symbol>,
    pub is_once: bool,
    pub spelling: Spelling,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        toolchain: &'a Toolchain,
        options: &Options,
        files: &'a dyn Files,
        main: &Path,
    ) -> Self {
        let system = places(
            options.system_dirs.iter().chain(&toolchain.include_dirs).chain(&options.after_dirs),
            true,
            &[],
        );
        // As in GCC, `-I` does not move a system folder forward or make it the user's.
        let mut folders = places(&options.quote_dirs, false, &system);
        let quote_folders = folders.len();
        folders.extend(places(&options.include_dirs, false, &system));
        folders.extend(system);
        Self {
            hides_optimization: !options
                .defines
                .iter()
                .any(|it| matches!(it, Define::Set(text) if text.starts_with("__OPTIMIZE__"))),
            assertions: options.assertions.clone(),
            toolchain,
            files,
            folders,
            quote_folders,
            main: normalized(main),
            part: options.includer.as_ref().map(|includer| includer.part.clone()),
            charset: options.dialect.input_charset,
        }
    }

    fn read(&self, path: &Path, is_system: bool) -> io::Result<(Arc<str>, Spelling)> {
        let text = if is_system { self.toolchain.read_header(path) } else { self.files.read(path) };
        Ok(self.converted(path, text?, is_system))
    }

    /// A file's text as the build's charset has it, and what the characters in its literals stand for.
    pub(super) fn converted(&self, path: &Path, text: Arc<str>, is_system: bool) -> (Arc<str>, Spelling) {
        let files = if is_system { &Disk } else { self.files };
        let is_bytes = !text.is_ascii() && files.is_latin1(path);
        match self.charset {
            None => (text, if is_bytes { Spelling::Bytes } else { Spelling::Plain }),
            Some(charset) => charset.convert(text, is_bytes),
        }
    }

    fn is_main(&self, path: &Path) -> bool {
        let is_part = |part: &PathBuf| {
            let real = || path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
            part.file_name() == path.file_name() && real().is_some_and(|real| normalized(&real) == *part)
        };
        path.as_os_str() == self.main || self.part.as_ref().is_some_and(is_part)
    }
}

impl Headers {
    /// Puts a file in place as file 0.
    pub(super) fn set_main(&mut self, source: Arc<SourceFile>, spelling: Spelling) {
        match self.entries.first_mut() {
            Some(main) => *main = Entry { source, guard: None, is_once: main.is_once, spelling },
            None => self.entries.push(Entry { source, guard: None, is_once: false, spelling }),
        }
    }

    pub(super) fn source(&self, file: FileId) -> &Arc<SourceFile> {
        &self.entries[file.index()].source
    }

    pub(super) fn entry(&mut self, file: FileId) -> &mut Entry {
        &mut self.entries[file.index()]
    }

    pub(super) fn count(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn sources(&self) -> Vec<Arc<SourceFile>> {
        self.entries.iter().map(|entry| entry.source.clone()).collect()
    }

    /// The file at a place, if there is one.
    pub(super) fn load(&mut self, place: &Place, search: &Search) -> io::Result<Option<FileId>> {
        let key = place.path.as_os_str();
        if search.is_main(&place.path) {
            return Ok(Some(FileId(0)));
        }
        if let Some(id) = self.ids.get(key) {
            return Ok(Some(*id));
        }
        if self.absent.contains_key(key) {
            return Ok(None);
        }
        match search.read(&place.path, place.is_system) {
            Ok((text, spelling)) => {
                let id = FileId::new(self.entries.len());
                let source = Arc::new(SourceFile::new(place.path.clone(), text, place.is_system));
                self.entries.push(Entry { spelling, source, guard: None, is_once: false });
                self.ids.insert(key.into(), id);
                Ok(Some(id))
            }
            Err(cause) => {
                let is_absent = matches!(
                    cause.kind(),
                    ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory
                );
                if !place.is_system {
                    self.watch(place);
                }
                if is_absent { Ok(None) } else { Err(cause) }
            }
        }
    }

    /// Notes that the result depends on there being nothing to read at a place.
    pub(super) fn watch(&mut self, place: &Place) {
        self.absent.insert(place.path.clone().into(), place.is_system);
    }

    /// Whether the file, under this path or another, has had `#pragma once`.
    pub(super) fn is_spent(&self, file: FileId) -> bool {
        let source = self.source(file);
        let real_path = |source: &SourceFile| source.path.canonicalize().ok();
        self.entries.iter().filter(|entry| entry.is_once).any(|Entry { source: other, .. }| {
            Arc::ptr_eq(other, source)
                || (other.text == source.text
                    && real_path(other).is_some_and(|path| Some(path) == real_path(source)))
        })
    }

    /// Whether the user's headers are as they were, and the main file is none of them.
    pub(super) fn are_current(&self, search: &Search) -> bool {
        let is_unchanged = |Entry { source, spelling, .. }: &Entry| {
            let is_same =
                |(text, now)| now == *spelling && (Arc::ptr_eq(&text, &source.text) || text == source.text);
            source.is_system || search.read(&source.path, false).is_ok_and(is_same)
        };
        let main = search.main.as_os_str();
        !(self.ids.contains_key(main) || self.absent.contains_key(main))
            && self.entries[1..].iter().all(is_unchanged)
            && self.absent.iter().all(|(path, is_system)| search.read(path.as_ref(), *is_system).is_err())
    }
}

fn places<'a>(paths: impl IntoIterator<Item = &'a PathBuf>, is_system: bool, except: &[Place]) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    for path in paths.into_iter().map(|path| normalized(path)) {
        if !places.iter().chain(except).any(|place| place.path == path) {
            places.push(Place { path, is_system });
        }
    }
    places
}

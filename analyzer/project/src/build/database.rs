//! `compile_commands.json`.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_report::{Location, Problem};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::flags::Flags;
use super::words::split;
use crate::files::{identity, is_source, shared_depth, with_plain_lines};

#[derive(Default)]
pub(crate) struct Database {
    pub(crate) path: PathBuf,
    /// One for each file: the first that the database has for it.
    pub(crate) commands: Vec<(PathBuf, Arc<Flags>)>,
    by_file: FxHashMap<PathBuf, usize>,
    pub(crate) problems: Vec<Problem>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `directory`, `file`, and `command` or `arguments`")]
struct Entry {
    #[serde(default)]
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

impl Database {
    pub(super) fn parse(path: &Path, text: &str) -> Self {
        let mut database = Self { path: path.to_owned(), ..Self::default() };
        let entries: Vec<Entry> = serde_json::from_str(&with_plain_lines(text)).unwrap_or_else(|cause| {
            let message = format!("the compile database is ignored: {cause}");
            database.problems.push(Problem::at(Location::at_line(path, text, cause.line() as u32), message));
            vec![]
        });
        let mut distinct: FxHashSet<Arc<Flags>> = FxHashSet::default();
        // It is often a link into the build's folder.
        let written_at = identity(path);
        for Entry { directory, file, command, arguments } in entries {
            let folder = written_at.parent().unwrap_or(path).join(directory);
            let file = identity(&folder.join(file));
            if database.by_file.contains_key(&file) {
                continue;
            }
            let Some(words) = arguments.or_else(|| split(&command?)) else {
                let message = format!(
                    "the entry for {} in {} is ignored: it needs `arguments`, or a `command` whose quotes are closed",
                    file.display(),
                    path.display()
                );
                database.problems.push(Problem::unplaced(message));
                continue;
            };
            let flags = Arc::new(Flags::parse(words, &folder));
            let flags = distinct.get(&flags).cloned().unwrap_or(flags);
            distinct.insert(flags.clone());
            database.by_file.insert(file.clone(), database.commands.len());
            database.commands.push((file, flags));
        }
        database
    }

    pub(crate) fn lists(&self, file: &Path) -> bool {
        self.by_file.contains_key(file)
    }

    /// Those of the file or, if it is not listed, of the C file that is nearest in folder and then in name.
    pub(super) fn flags(&self, file: &Path) -> Option<&Arc<Flags>> {
        let nearness = |other: &Path| {
            let [name, other_name] =
                [file, other].map(|it| it.file_stem().unwrap_or_default().as_encoded_bytes());
            let shared_letters = name.iter().zip(other_name).take_while(|(one, other)| one == other).count();
            let depth = other.components().count();
            (is_source(other), name == other_name, shared_depth(file, other), Reverse(depth), shared_letters)
        };
        let nearest = || self.commands.iter().min_by_key(|(other, _)| Reverse(nearness(other)));
        self.by_file.get(file).map(|index| &self.commands[*index]).or_else(nearest).map(|(_, flags)| flags)
    }

    /// Whether it has a source or a folder of headers in this folder.
    pub(super) fn reaches_into(&self, folder: &Path) -> bool {
        self.commands.iter().any(|(file, flags)| {
            file.starts_with(folder) || flags.header_folders().any(|headers| headers.starts_with(folder))
        })
    }
}

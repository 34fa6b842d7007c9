//! What a file's workspace says about it: the settings, and each source's flags.

mod database;
mod dialect;
mod flags;
mod parse;
mod target;
mod words;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_c::Files;
use pathlens_report::Problem;

use crate::accepted::Accepted;
use crate::file_cache::FileCache;
use crate::files::{
    DATABASE, FLAGS_FILE, folders_upward, identity, is_absent, normalized, with_plain_lines, workspace_root,
};
use crate::settings::Settings;
use crate::snapshot::Snapshot;
pub(crate) use database::Database;
pub(crate) use dialect::is_for_floats;
pub(crate) use flags::{Flags, macro_name};

/// How the names of the folders that build systems write to begin.
const BUILD_FOLDERS: [&str; 5] = ["build", "_build", ".build", "cmake-build", "out"];

pub(crate) const TO_GET_A_DATABASE: &str =
    "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, meson setup build, or bear -- make";

type Databases = FileCache<Database>;

#[derive(Clone)]
pub(crate) struct Project {
    pub(crate) settings: Arc<Settings>,
    pub(crate) root: PathBuf,
    pub(crate) database: Option<Arc<Database>>,
    pub(crate) accepted: Arc<Accepted>,
    pub(crate) flags_file: Option<PathBuf>,
    /// Those of that file.
    common_flags: Flags,
    /// What is wrong with the files that all this comes from.
    pub(crate) problems: Vec<Problem>,
    /// The working folder, if the user named the file relative to it.
    base: Option<PathBuf>,
}

impl Project {
    pub(crate) fn of(file: &Path, given: &Settings, snapshot: &Snapshot, cache: &Databases) -> Self {
        let (settings, problems) = given.for_file(file, snapshot);
        let mut project = Self {
            settings: Arc::new(settings),
            root: identity(&workspace_root(file, &snapshot.editor_folders)),
            database: None,
            accepted: Arc::default(),
            flags_file: None,
            common_flags: Flags::default(),
            problems,
            base: file.is_relative().then(|| identity(Path::new("."))),
        };
        match project.settings.compile_commands.clone() {
            Some(named) => {
                let file = if named.is_dir() { named.join(DATABASE) } else { named };
                project.database = project.load(&file, snapshot, cache);
            }
            None => project.discover(&identity(file), snapshot, cache),
        }
        project.problems.extend(project.database.iter().flat_map(|database| database.problems.clone()));
        let (accepted, problems) = Accepted::of(&identity(file), &project.root, snapshot);
        project.accepted = accepted.into();
        project.problems.extend(problems);
        project.database.take_if(|database| database.commands.is_empty());
        project
    }

    /// `source` is a file's [`identity`].
    pub(crate) fn flags(&self, source: &Path) -> Flags {
        let listed = self.database.as_ref().and_then(|database| database.flags(source));
        let flags = listed.map_or(&self.common_flags, |flags| flags).clone();
        flags.under(&self.settings).with_paths(|path| self.spelled(path))
    }

    /// Whether each file has the same [`Self::flags`] in both.
    pub(crate) fn builds_like(&self, other: &Self) -> bool {
        self.database.as_ref().map(Arc::as_ptr) == other.database.as_ref().map(Arc::as_ptr)
            && (&self.settings, &self.common_flags, &self.base)
                == (&other.settings, &other.common_flags, &other.base)
    }

    /// A path as the user would write it.
    pub(crate) fn spelled(&self, path: &Path) -> PathBuf {
        match self.base.as_ref().and_then(|base| path.strip_prefix(base).ok()) {
            Some(relative) if relative.as_os_str().is_empty() => ".".into(),
            relative => relative.unwrap_or(path).to_owned(),
        }
    }

    /// Takes the nearest database or file of flags. Of several databases, one that lists the file is best.
    fn discover(&mut self, file: &Path, snapshot: &Snapshot, cache: &Databases) {
        let mut below = file;
        for folder in folders_upward(file) {
            let own = folder.join(DATABASE);
            if snapshot.has(&own) {
                self.database = self.load(&own, snapshot, cache);
                return;
            }
            let flags_file = folder.join(FLAGS_FILE);
            match snapshot.read(&flags_file) {
                Ok(text) => {
                    self.common_flags = Flags::parse(flag_lines(&text), folder);
                    self.flags_file = Some(flags_file);
                    return;
                }
                Err(cause) if is_absent(&cause) => {}
                Err(cause) => self
                    .problems
                    .push(Problem::unplaced(format!("{} is ignored: {cause}", flags_file.display()))),
            }
            let mut built: Vec<_> =
                built_databases(folder).iter().filter_map(|path| self.load(path, snapshot, cache)).collect();
            // Above the root, a build folder may well be another project's.
            built.retain(|database| folder.starts_with(&self.root) || database.reaches_into(below));
            if let Some(best) = built.into_iter().min_by_key(|database| !database.lists(file)) {
                self.database = Some(best);
                return;
            }
            below = folder;
        }
    }

    fn load(&mut self, path: &Path, snapshot: &Snapshot, cache: &Databases) -> Option<Arc<Database>> {
        let path = normalized(&std::path::absolute(path).ok()?);
        let loaded = cache.get(&path, snapshot, |text| Database::parse(&path, text));
        let complain = |cause: &std::io::Error| {
            let message = format!("the compile database {} is ignored: {cause}", path.display());
            self.problems.push(Problem::unplaced(message));
        };
        loaded.inspect_err(complain).ok()
    }
}

/// Such as `build/compile_commands.json` and `out/build/debug/compile_commands.json`, shallowest first.
fn built_databases(folder: &Path) -> Vec<PathBuf> {
    let is_for_builds = |name: &OsStr| {
        let name = name.as_encoded_bytes().to_ascii_lowercase();
        BUILD_FOLDERS.iter().any(|start| name.starts_with(start.as_bytes()))
    };
    let mut level = subfolders(folder, is_for_builds);
    while !level.is_empty() {
        let databases = |folders: &[PathBuf]| -> Vec<_> {
            folders.iter().map(|folder| folder.join(DATABASE)).filter(|path| path.is_file()).collect()
        };
        let mut found = databases(&level);
        if found.is_empty() {
            level = level.iter().flat_map(|folder| subfolders(folder, |_| true)).collect();
            found = databases(&level);
        }
        if !found.is_empty() {
            return found;
        }
        level.retain(|path| path.ends_with("out/build"));
    }
    vec![]
}

/// In order. Each save lists the folders above its file, so only the wanted names become paths.
fn subfolders(folder: &Path, is_wanted: fn(&OsStr) -> bool) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().filter(|it| is_wanted(&it.file_name()));
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
    let mut paths: Vec<_> = folders.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The format has one word on each line, but people also write `-I include` or several flags on one.
fn flag_lines(text: &str) -> Vec<String> {
    let on_line = |line: &str| {
        let has_several = line.starts_with('-')
            && (line.contains(" -") || line.split_once(' ').is_some_and(|(flag, _)| parse::is_bare(flag)));
        has_several.then(|| words::split(line)).flatten().unwrap_or_else(|| vec![line.to_owned()])
    };
    with_plain_lines(text).lines().map(str::trim).filter(|line| !line.is_empty()).flat_map(on_line).collect()
}

//! From a file to a program: the file, compiled as its project says, and the files that its calls lead to.

mod builders;
mod catalog;
mod command;
mod functions;
mod header;
mod header_edits;
mod index;
mod names;
mod pieces;
mod reach;
mod resolve;
mod samples;
mod search;
mod system;
mod test_programs;
mod tokens;
mod units;
mod unity;
mod unseen;
mod vocabulary;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_c::Files;
use pathlens_ir::{Name, Program, RegisterInfo, Scalar, SymbolId, SymbolRef, Unit};
use pathlens_report::describe::note_problems;
use pathlens_report::{Limits, Problem};
use pathlens_search::Seed;
use pathlens_solver::Store;
use rustc_hash::FxHashMap;

use crate::accepted::Accepted;
use crate::build::{Database, Project, is_for_floats};
use crate::file_cache::FileCache;
use crate::files::{folders_upward, identity, is_linked, is_same_text, is_source};
use crate::language::Language;
use crate::memo::Memo;
use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::watcher::Interest;
use catalog::Catalog;
pub use functions::{chosen_functions, extent};
use index::Index;
pub use reach::{Changed, changed_in_tree, edited_definitions, unreached};
use resolve::Resolver;
use samples::Samples;
pub use test_programs::TestProgram;
use units::{Compiled, Recipe, Units};
pub use unseen::Unseen;

/// What lasts from file to file and from save to save.
#[derive(Default)]
pub struct Caches {
    databases: FileCache<Database>,
    names: Catalog,
    /// By the digest of the text.
    system_names: Memo<u64, Arc<names::Names>>,
    /// The latest for each place, of the present and of a past.
    indexes: Mutex<FxHashMap<(PathBuf, bool), Arc<Index>>>,
    calls: FileCache<pathlens_c::calls::Calls>,
    units: Units,
}

/// A version of a file, ready to be analyzed.
#[derive(Debug)]
pub struct Linked {
    /// The file is its first unit.
    pub program: Arc<Program>,
    /// Those that hold for the file.
    pub settings: Arc<Settings>,
    /// What is wrong with the project's own files.
    problems: Vec<Problem>,
    /// By function.
    samples: BTreeMap<Name, Samples>,
    /// The sources of the project's tests, each with a digest of its text.
    pub tests: Vec<(PathBuf, u64)>,
    /// The findings that its project has accepted.
    pub accepted: Arc<Accepted>,
    /// What its fingerprints leave out.
    pub unseen: Arc<Unseen>,
    /// Whether it was compiled within a source that includes it.
    needs_includer: bool,
    /// One for each unit of the program.
    parts: Vec<Part>,
    root: PathBuf,
    database: Option<PathBuf>,
}

/// A unit, and what the rest of the workspace changes in it.
#[derive(Debug)]
struct Part {
    compiled: Arc<Compiled>,
    /// Globals that other files may write.
    written: BTreeSet<SymbolId>,
    /// Definitions that are not the only one of their name, and so serve no other unit.
    hidden: BTreeSet<SymbolId>,
    /// Whether the file itself has no need of it.
    only_builds_states: bool,
}

/// The making of one file's programs.
pub struct Build<'a> {
    project: Project,
    snapshot: &'a Snapshot,
    caches: &'a Caches,
    /// The file's identity, and those of all its versions.
    file: PathBuf,
    versions: Vec<PathBuf>,
    indexes: OnceCell<Vec<Arc<Index>>>,
    is_open: bool,
}

impl Caches {
    /// Ones whose index lasts from run to run.
    pub fn kept_in(store: Option<Arc<dyn Store>>) -> Self {
        Self { names: Catalog::kept_in(store), ..Self::default() }
    }
}

impl<'a> Build<'a> {
    /// The workspace is that of `file`, also for its `older` version.
    pub fn new(
        file: &Path,
        older: Option<&Path>,
        given: &Settings,
        snapshot: &'a Snapshot,
        caches: &'a Caches,
    ) -> Self {
        let project = Project::of(file, given, snapshot, &caches.databases);
        let versions = older.into_iter().chain([file]).map(identity).collect();
        Self {
            project,
            snapshot,
            caches,
            file: identity(file),
            versions,
            indexes: OnceCell::new(),
            is_open: false,
        }
    }

    /// For a file that will be linked again after each save.
    pub fn in_an_editor(self) -> Self {
        Self { is_open: true, ..self }
    }

    /// `path` is where this version of the file is.
    pub fn link(&self, path: &Path, text: Arc<str>) -> Linked {
        let settings = self.project.settings.clone();
        let is_built = !Language::of(path).is_self_contained();
        let mut flags = if is_built { self.project.flags(&self.file) } else { Default::default() };
        // A copy that was put elsewhere still needs the headers beside the original.
        if let Some(folder) = self.file.parent().filter(|own| identity(path).parent() != Some(own)) {
            flags.options.quote_dirs.push(self.project.spelled(folder));
        }
        let unread = flags.unread.iter().cloned().map(Problem::unplaced).collect();
        let recipe = Recipe { path: path.to_owned(), flags, wanted: settings.functions.clone() };
        let (main, needs_includer) = if is_source(&self.file) {
            self.compile_source(recipe, text)
        } else {
            self.compile_header(recipe, text)
        };
        let (parts, rivals) = Resolver::parts(self, main);
        let program = Arc::new(Part::link(&parts));
        let tests = self.test_sources();
        let (samples, problems) = self.samples(&program, &tests);
        let mut linked = Linked {
            unseen: self.unseen(&program, &parts, rivals).into(),
            program,
            samples,
            tests,
            accepted: self.project.accepted.clone(),
            settings,
            problems: [self.project.problems.clone(), unread, problems].concat(),
            needs_includer,
            parts,
            root: self.project.root.clone(),
            database: self.project.database.as_ref().map(|it| it.path.clone()),
        };
        let own = chosen_functions(&linked.program, &linked.settings.functions);
        let warn = |flag| {
            format!("the build's `{flag}` is not followed, so results may be wrong and no edit is proved")
        };
        let warnings: Vec<_> = linked.flags_not_followed(&own).into_iter().map(warn).collect();
        linked.problems.extend(warnings.into_iter().map(Problem::unplaced));
        linked
    }

    /// Keeps its own build flags, and takes all other settings from a newer version.
    pub fn with_scope_of(mut self, newer: &Settings) -> Self {
        let Settings { include_dirs, defines, compile_commands, .. } = (*self.project.settings).clone();
        self.project.settings =
            Arc::new(Settings { include_dirs, defines, compile_commands, ..newer.clone() });
        self
    }

    /// Another source of the project. `None` if it cannot be read.
    fn compile_other(&self, source: &Path) -> Option<Arc<Compiled>> {
        let (path, flags) = (self.project.spelled(source), self.project.flags(source));
        let text = self.snapshot.read(source).ok()?;
        Some(self.caches.units.compile(Recipe { path, flags, wanted: vec![] }, text, self.snapshot, false))
    }

    fn compile(&self, recipe: Recipe, text: Arc<str>) -> Arc<Compiled> {
        self.caches.units.compile(recipe, text, self.snapshot, self.is_open)
    }

    /// Where definitions are looked for, in order: the database and, unless that lists the file, its folder.
    fn indexes(&self) -> &[Arc<Index>] {
        self.indexes.get_or_init(|| {
            if Language::of(&self.file).is_self_contained() {
                return vec![];
            }
            let database = self.project.database.as_ref();
            let listed = database.map(|database| {
                let files = database.commands.iter().map(|(file, _)| file);
                self.index(database.path.clone(), || files.filter(|file| is_linked(file)).cloned().collect())
            });
            let folder = self.file.parent().filter(|_| database.is_none_or(|it| !it.lists(&self.file)));
            let beside =
                folder.map(|folder| self.index(folder.to_owned(), || self.snapshot.sources_in(folder)));
            listed.into_iter().chain(beside).collect()
        })
    }

    fn index(&self, key: PathBuf, sources: impl FnOnce() -> Vec<PathBuf>) -> Arc<Index> {
        let Self { project, snapshot, caches, .. } = self;
        snapshot.made(key.clone(), || {
            let (key, sources) = ((key, snapshot.past.is_some()), sources());
            let earlier = caches.indexes.lock().get(&key).cloned();
            let index = earlier.and_then(|it| it.refreshed(&sources, project, snapshot, &caches.names));
            let index =
                Arc::new(index.unwrap_or_else(|| Index::new(sources, project, snapshot, &caches.names)));
            caches.indexes.lock().insert(key, index.clone());
            index
        })
    }
}

impl Linked {
    /// The file's own.
    pub fn text(&self) -> &Arc<str> {
        &self.parts[0].compiled.text
    }

    /// That of its workspace.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What keeps the file, or some of its functions, from being analyzed.
    pub fn errors(&self) -> Vec<Problem> {
        self.own_problems(true)
    }

    /// What else is wrong with its text, its comments or its project.
    pub fn warnings(&self) -> Vec<Problem> {
        [self.problems.clone(), self.own_problems(false), note_problems(&self.program)].concat()
    }

    fn own_problems(&self, are_errors: bool) -> Vec<Problem> {
        let chosen = self.program.main().problems.iter().filter(|problem| problem.is_error == are_errors);
        chosen.map(|problem| Problem::of(&self.program, problem)).collect()
    }

    /// The user's own inputs for the function with this key, and limits that have room for them.
    pub fn samples(&self, key: &str) -> (&[Seed], Limits) {
        match self.samples.get(key) {
            Some(samples) => (&samples.seeds, samples.widen(self.settings.limits())),
            None => (&[], self.settings.limits()),
        }
    }

    /// The same seeds for each function that has any.
    pub fn all_samples(&self) -> impl Iterator<Item = (&Name, &[Seed])> {
        self.samples.iter().map(|(name, samples)| (name, &samples.seeds[..]))
    }

    /// Whether the file and its headers read the same, with the same flags.
    pub fn has_same_texts(&self, other: &Self) -> bool {
        let (own, others) = (&self.program.main().files, &other.program.main().files);
        self.parts[0].compiled.recipe == other.parts[0].compiled.recipe
            && own.len() == others.len()
            && own.iter().zip(others).all(|(one, other)| is_same_text(&one.text, &other.text))
    }

    /// Where a change on disk may bear on it.
    pub fn interest(&self) -> Interest {
        let units = self.parts.iter().map(|part| &part.compiled);
        let files = units.flat_map(|unit| unit.headers().chain([&unit.recipe.path])).chain(&self.database);
        let files: BTreeSet<_> = files.collect();
        let own = identity(&self.parts[0].compiled.recipe.path);
        let holders: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
        // A header may yet appear in a folder that does not exist.
        let existing = holders.into_iter().filter_map(|holder| holder.ancestors().find(|it| it.is_dir()));
        let above = folders_upward(&own).take_while(|folder| folder.starts_with(&self.root));
        let folders = existing.chain(above).map(identity).collect();
        Interest { folders, files: files.into_iter().cloned().collect(), git_folders: vec![] }
    }

    /// The machines and the flags that bear on these functions, and that the analysis does not follow.
    pub fn flags_not_followed(&self, functions: &[SymbolRef]) -> BTreeSet<&String> {
        let mut flags = BTreeSet::new();
        if self.parts.iter().any(|part| part.compiled.not_followed().next().is_some()) {
            for at in functions.iter().flat_map(|function| self.program.closure(*function)) {
                let is_float = |register: &RegisterInfo| matches!(register.ty, Scalar::Float { .. });
                let has_floats =
                    self.program.function(at).is_some_and(|it| it.registers.iter().any(is_float));
                let own = self.parts[at.unit as usize].compiled.not_followed();
                flags.extend(own.filter(|flag| has_floats || !is_for_floats(flag)));
            }
        }
        flags
    }

    /// Whether it would give the same report.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_same_part = |(one, other): (&Part, &Part)| {
            one.compiled.is_made_like(&other.compiled)
                && one.written == other.written
                && one.hidden == other.hidden
        };
        self.settings == other.settings
            && self.unseen == other.unseen
            && self.samples == other.samples
            && self.tests == other.tests
            && self.accepted == other.accepted
            && self.problems.iter().map(Problem::key).eq(other.problems.iter().map(Problem::key))
            && self.parts.len() == other.parts.len()
            && self.parts.iter().zip(&other.parts).all(is_same_part)
    }
}

impl Part {
    fn new(compiled: Arc<Compiled>) -> Self {
        Self { compiled, written: BTreeSet::new(), hidden: BTreeSet::new(), only_builds_states: false }
    }

    fn link(parts: &[Self]) -> Program {
        Program::link(parts[0].unit(), parts[1..].iter().map(Self::unit))
    }

    fn unit(&self) -> Arc<Unit> {
        let mut unit = self.compiled.unit().clone();
        self.written.iter().for_each(|id| Arc::make_mut(&mut unit).symbols[id.index()].is_written = true);
        self.hidden.iter().for_each(|id| Arc::make_mut(&mut unit).symbols[id.index()].is_public = false);
        unit
    }
}

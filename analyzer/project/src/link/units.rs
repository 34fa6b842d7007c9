//! Compiles files, and keeps each result for as long as all that it read stays the same.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_c::{Draft, Files, Frontend, Platform, Toolchain};
use pathlens_ir::{Definition, FileId, Name, Problem, Program, Span, SymbolId, SymbolRef, Unit};
use rustc_hash::FxHashMap;

use crate::build::Flags;
use crate::language::Language;
use crate::memo::Memo;

/// Besides those that are in use.
const UNITS_KEPT: usize = 512;

#[derive(Default)]
pub(super) struct Units {
    /// Each is made when first needed, since it asks the system's compiler.
    frontends: Memo<Platform, Option<Arc<Frontend>>>,
    /// The one used last comes first.
    kept: Mutex<VecDeque<Arc<Compiled>>>,
    /// Held while a file is compiled, so that a second thread waits for the result.
    turns: Memo<PathBuf, Arc<Mutex<()>>>,
}

/// What a unit is made from, apart from text.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Recipe {
    pub(super) path: PathBuf,
    pub(super) flags: Flags,
    /// Functions to keep even if they are in a system header.
    pub(super) wanted: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Compiled {
    pub(super) recipe: Recipe,
    /// The unit by itself.
    pub(super) alone: Program,
    /// `None` for a language that has none.
    pub(super) toolchain: Option<Arc<Toolchain>>,
    /// As it was given, before any `-finput-charset`.
    pub(super) text: Arc<str>,
    public: FxHashMap<Name, SymbolId>,
    reads: Reads,
    /// Of a file that is being edited, until its next version takes it.
    draft: Mutex<Option<Draft>>,
}

#[derive(Clone, Debug, Default)]
struct Reads {
    /// Each header that was looked for, and its text if it was there.
    headers: FxHashMap<PathBuf, Option<Arc<str>>>,
    /// For each file that is not all ASCII.
    is_latin1: FxHashMap<PathBuf, bool>,
}

struct Recorder<'a> {
    files: &'a dyn Files,
    reads: Mutex<Reads>,
}

impl Units {
    /// If the file `is_open` in an editor, its next version will cost only what has changed.
    pub(super) fn compile(
        &self,
        recipe: Recipe,
        text: Arc<str>,
        files: &dyn Files,
        is_open: bool,
    ) -> Arc<Compiled> {
        let turn = self.turns.get(recipe.path.clone(), Arc::default);
        let _turn = turn.lock();
        let mut known: Vec<_> =
            self.kept.lock().iter().filter(|kept| kept.recipe == recipe).cloned().collect();
        known.retain(|it| it.has_current_headers(files));
        let compiled = known.iter().find(|it| it.text == text).cloned().unwrap_or_else(|| {
            let earlier = known.iter().find_map(|it| Some((&**it, it.draft.lock().take()?)));
            Arc::new(self.compile_afresh(recipe, text, files, (is_open, earlier)))
        });
        let mut kept = self.kept.lock();
        // One other version stays, since a file and its baseline are asked for in turn.
        let mut has_room = true;
        kept.retain(|other| {
            other.recipe != compiled.recipe
                || (!Arc::ptr_eq(other, &compiled) && std::mem::take(&mut has_room))
        });
        kept.push_front(compiled.clone());
        let mut room = 0..UNITS_KEPT;
        kept.retain(|it| Arc::strong_count(it) > 1 || room.next().is_some());
        compiled
    }

    fn compile_afresh(
        &self,
        recipe: Recipe,
        text: Arc<str>,
        files: &dyn Files,
        (is_open, earlier): (bool, Option<(&Compiled, Draft)>),
    ) -> Compiled {
        tracing::debug!("compiling {}", recipe.path.display());
        let (earlier, mut draft) = earlier.unzip();
        let recorder =
            Recorder { files, reads: earlier.map(|it| it.reads.clone()).unwrap_or_default().into() };
        let Recipe { path, flags, wanted } = &recipe;
        let mut toolchain = None;
        let as_c = |text| {
            let frontend = self.frontend(&flags.platform);
            let unknown = flags.platform.compiler.as_deref().filter(|_| frontend.is_none());
            let frontend = frontend.unwrap_or_else(|| Frontend::new(Toolchain::host()).into());
            toolchain = Some(frontend.toolchain().clone());
            let mut unit;
            (unit, draft) =
                frontend.compile_with((path, text), &flags.options, &recorder, wanted, draft.take());
            if let Some(compiler) = unknown.map(Path::display) {
                let message =
                    format!("`{compiler}` did not list its settings as GCC and Clang do (--compiler)");
                let span = Span { file: FileId(0), start: 0, end: 0 };
                unit.problems.push(Problem { span, message, is_error: true });
            }
            unit
        };
        let unit = Language::of(path).compile(path, text.clone(), as_c);
        let public = unit.symbol_ids().filter(|id| unit.symbol(*id).is_public);
        let public = public.map(|id| (unit.symbol(id).name.clone(), id)).collect();
        let reads = std::mem::take(&mut *recorder.reads.lock());
        let alone = Program::link(Arc::new(unit), []);
        earlier.inspect(|it| alone.inherit(&it.alone));
        let draft = draft.filter(|_| is_open || earlier.is_some()).into();
        Compiled { recipe, alone, toolchain, text, public, reads, draft }
    }

    pub(super) fn frontend(&self, platform: &Platform) -> Option<Arc<Frontend>> {
        self.frontends.get(platform.clone(), || Some(Frontend::new(platform.toolchain()?).into()))
    }
}

impl Compiled {
    pub(super) fn unit(&self) -> &Arc<Unit> {
        &self.alone.units()[0]
    }

    /// Its symbol for a public name, if it declares that.
    pub(super) fn declaration(&self, name: &str) -> Option<SymbolId> {
        self.public.get(name).copied()
    }

    pub(super) fn definition(&self, name: &str) -> Option<SymbolId> {
        self.declaration(name).filter(|id| !matches!(self.unit().symbol(*id).definition, Definition::Missing))
    }

    pub(super) fn fingerprint(&self, name: &str) -> Option<u128> {
        Some(self.alone.fingerprint(SymbolRef { unit: 0, id: self.definition(name)? }))
    }

    pub(super) fn public_definitions(&self) -> impl Iterator<Item = (&Name, SymbolId)> {
        self.public.keys().filter_map(|name| Some((name, self.definition(name)?)))
    }

    pub(super) fn references(&self, id: SymbolId) -> impl Iterator<Item = SymbolId> {
        self.alone.distinct_references(SymbolRef { unit: 0, id }).iter().map(|at| at.id)
    }

    /// What its build says that the analysis does not follow. A processor that `cc` does not know is another machine's.
    pub(super) fn not_followed(&self) -> impl Iterator<Item = &String> {
        let refused = self.toolchain.iter().flat_map(|toolchain| &toolchain.refused);
        let processors = refused.filter(|flag| flag.starts_with("-march=") || flag.starts_with("-mcpu="));
        self.recipe.flags.not_followed().chain(processors)
    }

    /// Whether compiling again would give the same unit.
    pub(super) fn is_made_like(&self, other: &Self) -> bool {
        let texts =
            |compiled: &'_ Self| compiled.unit().files.iter().map(|it| it.text.clone()).collect::<Vec<_>>();
        let is_read_alike = || texts(self) == texts(other) && self.reads.is_latin1 == other.reads.is_latin1;
        std::ptr::eq(self, other) || (self.recipe == other.recipe && is_read_alike())
    }

    /// The user's headers that were looked for, found or not.
    pub(super) fn headers(&self) -> impl Iterator<Item = &PathBuf> {
        self.reads.headers.keys()
    }

    fn has_current_headers(&self, files: &dyn Files) -> bool {
        self.reads.headers.iter().all(|(path, text)| files.read(path).ok() == *text)
            && self.reads.is_latin1.iter().all(|(path, was)| files.is_latin1(path) == *was)
    }
}

impl Files for Recorder<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        let text = self.files.read(path);
        self.reads.lock().headers.insert(path.to_owned(), text.as_ref().ok().cloned());
        text
    }

    fn is_latin1(&self, path: &Path) -> bool {
        let is_latin1 = self.files.is_latin1(path);
        self.reads.lock().is_latin1.insert(path.to_owned(), is_latin1);
        is_latin1
    }
}

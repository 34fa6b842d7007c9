//! The whole way from a file's text to a [`Unit`].

use std::path::Path;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;
use pathlens_ir::{Problem, STACK_SIZE, SourceFile, Types, Unit, on_large_stack};

use crate::check::{Output, Paused, check, note_pragmas};
use crate::preprocess::Reading;
use crate::problem::{START, error};
use crate::syntax::Outline;
use crate::token::{Preprocessed, Token};
use crate::{Disk, Files, Options, Preprocessor, Toolchain, limits, notes};

// A level of nesting takes up to 4 KiB in a debug build, so this is twice what the deepest accepted input needs.
const _: () = assert!(STACK_SIZE >= limits::CHAIN_DEPTH * (8 << 10));

/// Compiles C files, and remembers what it made of their leading includes.
pub struct Frontend {
    preprocessor: Preprocessor,
    preludes: Mutex<Vec<Prelude>>,
}

/// Lasts as long as the preprocessor keeps the tokens.
struct Prelude {
    tokens: Weak<Vec<Token>>,
    outline: Arc<Outline>,
}

/// What is kept of compiling a file, so that an edit within functions costs only those.
pub struct Draft {
    reading: Reading,
    prelude: Arc<Outline>,
    rest: Outline,
    checker: Paused,
}

/// Compiles `text` as `input.c`, for the host and with no options.
pub fn compile_text(text: &str) -> Unit {
    static SHARED: LazyLock<Frontend> = LazyLock::new(|| Frontend::new(Toolchain::host()));
    SHARED.compile(Path::new("input.c"), text.into(), &Options::default(), &Disk)
}

impl Frontend {
    /// One that has read nothing yet.
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self { preprocessor: Preprocessor::new(toolchain), preludes: Mutex::default() }
    }

    /// The one that it was made with.
    pub fn toolchain(&self) -> &Arc<Toolchain> {
        self.preprocessor.toolchain()
    }

    /// Never fails: what is wrong with the source is in [`Unit::problems`].
    pub fn compile(&self, path: &Path, text: Arc<str>, options: &Options, files: &dyn Files) -> Unit {
        self.compile_with((path, text), options, files, &[], None).0
    }

    /// Also lowers the `wanted` functions of system headers, which are otherwise left out unless used. An `earlier`
    /// draft must be of the same file, with the same options and headers. The unit is the same with or without one.
    pub fn compile_with(
        &self,
        (path, text): (&Path, Arc<str>),
        options: &Options,
        files: &dyn Files,
        wanted: &[String],
        earlier: Option<Draft>,
    ) -> (Unit, Option<Draft>) {
        let work = || {
            let revised =
                earlier.and_then(|it| self.revise(it, (path, text.clone()), options, files, wanted));
            revised.unwrap_or_else(|| {
                tracing::debug!("{} is read whole", path.display());
                self.translate(self.preprocessor.read(path, text.clone(), options, files), options, wanted)
            })
        };
        on_large_stack(work).unwrap_or_else(|cause| {
            let main = SourceFile::new(path.into(), text.clone(), false);
            (
                self.empty_unit(
                    vec![main.into()],
                    vec![error(START, format!("cannot compile: a bug in pathlens stopped it ({cause})"))],
                ),
                None,
            )
        })
    }

    fn translate(
        &self,
        (mut input, reading): (Preprocessed, Option<Reading>),
        options: &Options,
        wanted: &[String],
    ) -> (Unit, Option<Draft>) {
        // The unread part could write any global, so what was read cannot be analyzed alone.
        if input.is_halted {
            return (self.empty_unit(input.files, input.problems), None);
        }
        let (invariants, mistakes) = notes::invariants::definitions(&input);
        let reading = reading.filter(|_| mistakes.is_empty());
        input.tokens.extend(invariants);
        input.problems.extend(mistakes);
        let prelude = self.prelude(&input);
        let rest = prelude.continued(&std::mem::take(&mut input.tokens), &input);
        if let Some(refusal) = prelude.refusal.as_ref().or(rest.refusal.as_ref()) {
            input.problems.push(refusal.clone());
            return (self.empty_unit(input.files, input.problems), None);
        }
        let (target, mut dialect) = (&self.toolchain().target, options.dialect);
        dialect.has_ms_extensions |= target.name.starts_with("win");
        let (output, checker) =
            check([&prelude, &rest], &input.files, target, dialect, wanted, &input.missing_headers);
        (
            self.unit(input, output, options),
            reading.map(|reading| Draft::new(reading, prelude, rest, checker)),
        )
    }

    /// `None` if the whole file has to be compiled.
    fn revise(
        &self,
        Draft { mut reading, prelude, mut rest, checker }: Draft,
        source: (&Path, Arc<str>),
        options: &Options,
        files: &dyn Files,
        wanted: &[String],
    ) -> Option<(Unit, Option<Draft>)> {
        let (input, bodies, shift) = self.preprocessor.reread(&mut reading, source, options, files)?;
        let places = rest.revise(&prelude, bodies, &shift, &input.files)?;
        let (output, checker) = checker.revise([&prelude, &rest], &input.files, &places, &shift, wanted)?;
        Some((self.unit(input, output, options), Some(Draft::new(reading, prelude, rest, checker))))
    }

    fn unit(&self, input: Preprocessed, mut output: Output, options: &Options) -> Unit {
        let Preprocessed { files, mut problems, inactive, pragmas, .. } = input;
        for symbol in &mut output.symbols {
            note_pragmas(symbol, &pragmas);
        }
        let notes = notes::collect(&files, &inactive, &output.symbols);
        problems.extend(output.problems);
        problems.extend(notes::misplaced_requirements(&notes));
        let mut unit = Unit {
            target: self.toolchain().target.clone(),
            has_strict_aliasing: output.has_strict_aliasing,
            files,
            types: output.types,
            symbols: output.symbols,
            problems,
            notes,
            inactive,
        };
        notes::told::apply(&mut unit, options);
        notes::invariants::enforce(&mut unit);
        unit
    }

    fn empty_unit(&self, files: Vec<Arc<SourceFile>>, problems: Vec<Problem>) -> Unit {
        let target = self.toolchain().target.clone();
        let types = Types::new(target.pointer);
        Unit {
            target,
            has_strict_aliasing: true,
            files,
            types,
            symbols: vec![],
            problems,
            notes: vec![],
            inactive: vec![],
        }
    }

    fn prelude(&self, input: &Preprocessed) -> Arc<Outline> {
        let cached = || self.preludes.lock();
        let tokens = Arc::downgrade(&input.prelude);
        if let Some(known) = cached().iter().find(|known| known.tokens.ptr_eq(&tokens)) {
            return known.outline.clone();
        }
        let outline = Arc::new(Outline::built_in().continued(&input.prelude, input));
        let mut cached = cached();
        cached.retain(|known| known.tokens.strong_count() > 0);
        cached.push(Prelude { tokens, outline: outline.clone() });
        outline
    }
}

impl std::fmt::Debug for Draft {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Draft").finish_non_exhaustive()
    }
}

impl Draft {
    fn new(reading: Reading, prelude: Arc<Outline>, mut rest: Outline, checker: Paused) -> Self {
        let settled = checker.settled.iter().filter_map(|position| position.checked_sub(prelude.items.len()));
        settled.for_each(|place| rest.items[place].forget_body());
        Self { reading, prelude, rest, checker }
    }
}

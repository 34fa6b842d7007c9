//! The whole way from a file's text to a [`Unit`].

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use std::thread;

use pathlens_ir::{Problem, SourceFile, Types, Unit};

use crate::check::{check, note_pragmas};
use crate::problem::{START, error};
use crate::syntax::Outline;
use crate::token::{Preprocessed, Token};
use crate::{Disk, Files, Options, Preprocessor, Toolchain, limits, notes};

/// A level of nesting takes up to 4 KiB in a debug build, so this is twice what the deepest accepted input needs.
const STACK_SIZE: usize = limits::CHAIN_DEPTH * (8 << 10);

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
        self.compile_with(path, text, options, files, &[])
    }

    /// Also lowers the `wanted` functions of system headers, which are otherwise left out unless used.
    pub fn compile_with(
        &self,
        path: &Path,
        text: Arc<str>,
        options: &Options,
        files: &dyn Files,
        wanted: &[String],
    ) -> Unit {
        let work =
            || self.translate(self.preprocessor.run(path, text.clone(), options, files), options, wanted);
        on_large_stack(work).unwrap_or_else(|cause| {
            let main = SourceFile::new(path.into(), text.clone(), false);
            self.empty_unit(vec![main.into()], vec![error(START, format!("cannot compile: {cause}"))])
        })
    }

    fn translate(&self, mut input: Preprocessed, options: &Options, wanted: &[String]) -> Unit {
        // The unread part could write any global, so what was read cannot be analyzed alone.
        if input.is_halted {
            return self.empty_unit(input.files, input.problems);
        }
        let (invariants, mistakes) = notes::invariants::definitions(&input);
        input.tokens.extend(invariants);
        input.problems.extend(mistakes);
        let prelude = self.prelude(&input);
        let rest = prelude.continued(&std::mem::take(&mut input.tokens), &input);
        let Preprocessed { files, mut problems, inactive, missing_headers, pragmas, .. } = input;
        if let Some(refusal) = prelude.refusal.as_ref().or(rest.refusal.as_ref()) {
            problems.push(refusal.clone());
            return self.empty_unit(files, problems);
        }
        let target = self.preprocessor.toolchain().target.clone();
        let mut dialect = options.dialect;
        dialect.has_ms_extensions |= target.name.starts_with("win");
        let mut output = check([&prelude, &rest], &files, &target, dialect, wanted, &missing_headers);
        for symbol in &mut output.symbols {
            note_pragmas(symbol, &pragmas);
        }
        let notes = notes::collect(&files, &inactive, &output.symbols);
        problems.extend(output.problems);
        problems.extend(notes::misplaced_requirements(&notes));
        let mut unit = Unit {
            target,
            has_strict_aliasing: !options.dialect.aliases_freely,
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
        let target = self.preprocessor.toolchain().target.clone();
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
        let cached = || self.preludes.lock().unwrap_or_else(PoisonError::into_inner);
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

/// A caller's own stack may be small. This also turns a panic into an error.
fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, String> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        worker
            .map_err(|cause| cause.to_string())?
            .join()
            .map_err(|_| "a bug in pathlens stopped it".to_owned())
    })
}

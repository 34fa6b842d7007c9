//! The whole way from a file's text to a [`Unit`].

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use std::thread;

use pathlens_ir::{FileId, Span, Types, Unit};

use crate::check::{Output, check};
use crate::syntax::{Outline, error};
use crate::token::{Preprocessed, Token};
use crate::{Disk, Files, Options, Preprocessor, Toolchain, notes};

/// Room for the deepest nesting that is accepted. Only the part that is used costs memory.
const STACK_SIZE: usize = 128 << 20;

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
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self { preprocessor: Preprocessor::new(toolchain), preludes: Mutex::default() }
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
        let input = self.preprocessor.run(path, text, options, files);
        let target = self.preprocessor.toolchain().target.clone();
        let work = || {
            let prelude = self.prelude(&input);
            let rest = prelude.continued(&input.tokens, &input);
            check([&prelude, &rest], &target, wanted, &input.missing_headers)
        };
        let mut output = on_large_stack(work).unwrap_or_else(|cause| {
            let problem =
                error(Span { file: FileId(0), start: 0, end: 0 }, format!("cannot compile: {cause}"));
            Output { types: Types::new(target.pointer), symbols: vec![], problems: vec![problem] }
        });
        for symbol in &mut output.symbols {
            let named = options.stand_ins.iter().find(|(name, _)| **name == *symbol.name);
            symbol.stands_for = named.map(|(_, stand_in)| stand_in.clone());
        }
        let Preprocessed { files, mut problems, inactive, .. } = input;
        let notes = notes::collect(&files, &inactive, &output.symbols);
        problems.extend(output.problems);
        problems.extend(notes::misplaced_requirements(&notes));
        Unit { target, files, types: output.types, symbols: output.symbols, problems, notes, inactive }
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

//! The C17 and GNU preprocessor.
//!
//! Text becomes lexemes (`scan`, `lexer`), which `run` sends through directives and macro expansion
//! (`expand`, `substitute`). `prelude` saves the state after a file's leading includes, and `reread` that at its end.

mod braces;
mod builtin;
mod conditional;
mod directive;
mod evaluate;
mod expand;
mod features;
mod headers;
mod include;
mod lexeme;
mod lexer;
mod macros;
pub(crate) mod notes;
mod options;
mod pragma;
mod predefined;
mod prelude;
mod requirements;
mod reread;
mod run;
mod scan;
mod substitute;
mod symbol;
mod written;

use std::path::Path;
use std::sync::Arc;

use pathlens_ir::{FileId, SourceFile};

use self::headers::Search;
use self::lexer::Lexer;
pub use self::options::{Define, Dialect, Includer, Options};
use self::prelude::{Cache, Leading, Prelude};
pub(crate) use self::reread::{Reading, Reread};
use self::run::{Frame, Run, State};
pub use self::written::spellings;
pub(crate) use self::written::written_tokens;
use crate::files::Files;
use crate::token::{Preprocessed, Token};
use crate::toolchain::Toolchain;

/// Turns files into tokens, and remembers what their leading includes gave.
pub struct Preprocessor {
    toolchain: Arc<Toolchain>,
    preludes: Cache,
}

impl Preprocessor {
    /// One that has read nothing yet.
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self { toolchain, preludes: Cache::default() }
    }

    /// The one that it was made with.
    pub fn toolchain(&self) -> &Arc<Toolchain> {
        &self.toolchain
    }

    /// Preprocesses `text`, which becomes file 0. The user's headers are read through `files`.
    pub fn run(&self, path: &Path, text: Arc<str>, options: &Options, files: &dyn Files) -> Preprocessed {
        self.read(path, text, options, files).0
    }

    /// The same, with what [`Self::reread`] needs, if it can serve this file.
    pub(crate) fn read(
        &self,
        path: &Path,
        text: Arc<str>,
        options: &Options,
        files: &dyn Files,
    ) -> (Preprocessed, Option<Reading>) {
        let search = Search::new(&self.toolchain, options, files, path);
        let (text, spelling) = search.converted(path, text, false);
        let main = Arc::new(SourceFile::new(path.into(), text, false));
        let own_text = if options.includer.is_some() { "".into() } else { main.text.clone() };
        let lexer = Lexer::new(own_text, FileId(0), options.has_trigraphs()).spelled(spelling);
        let leading = Leading::scan(lexer.clone());
        let key = leading.key(&search, options, spelling);
        let cached = self.preludes.find(&key, &search);

        let mut state = cached.as_ref().map_or_else(State::default, |prelude| prelude.state_for(&leading));
        state.headers.set_main(main, spelling);
        let mut run = Run::new(&search, options, state, Frame::new(lexer, None, 0));
        let prelude = cached.map(|prelude| prelude.tokens.clone()).unwrap_or_else(|| {
            let tokens = read_prelude(&mut run, &leading, options);
            if !run.depends_on_main && !run.is_halted {
                self.preludes.insert(Arc::new(Prelude::new(key, &leading, &mut run.state, tokens.clone())));
            }
            tokens
        });
        (run.frame.lexer.position, run.prelude_length) = (leading.end, prelude.len());
        if options.includer.is_none() {
            run.find_requirements();
        }
        while !run.is_halted && run.step() {}

        let (tokens, requirements) =
            (std::mem::take(&mut run.output), std::mem::take(&mut run.state.requirements));
        let whole = Preprocessed {
            prelude,
            tokens,
            requirements,
            is_halted: run.is_halted,
            ..run.state.preprocessed()
        };
        (whole, Reading::after(run))
    }
}

fn read_prelude(run: &mut Run, leading: &Leading, options: &Options) -> Arc<Vec<Token>> {
    run.predefine(options);
    if let Some(includer) = &options.includer {
        run.depends_on_main = true;
        run.force_include(&includer.source);
    }
    while Some(run.frame.lexer.position.offset) <= leading.last_start && !run.is_halted && run.step() {
        run.finish_includes();
    }
    run.depends_on_main |= run.output.iter().any(|token| token.span.file == FileId(0));
    Arc::new(std::mem::take(&mut run.output))
}

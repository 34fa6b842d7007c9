//! The macros that are defined before a file starts.

use pathlens_ir::FileId;

use super::directive::Directive;
use super::lexeme::{Kind, Lexeme};
use super::lexer::Lexer;
use super::options::{Define, Options};
use super::run::Run;
use super::symbol::Symbol;
use crate::problem::{START, error, warning};

/// Fixed, so that results repeat.
const CLOCK: &str = r#"
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
#define __TIMESTAMP__ "Thu Jan  1 00:00:00 1970"
"#;

/// What `-std=` selects.
#[derive(Clone, Copy)]
pub(super) struct Standard {
    /// The value of `__STDC_VERSION__`, which C89 lacks.
    version: Option<u32>,
    pub is_strict: bool,
}

impl Standard {
    pub(super) fn parse(name: &str) -> Option<Self> {
        let year = ["gnu", "c", "iso9899:"].iter().find_map(|prefix| name.strip_prefix(prefix))?;
        let version = match year {
            "89" | "90" | "1990" => None,
            "199409" => Some(199409),
            "99" | "9x" | "1999" => Some(199901),
            "11" | "1x" | "2011" => Some(201112),
            "17" | "18" | "2017" | "2018" => Some(201710),
            "2x" => Some(202000),
            "23" | "2024" => Some(202311),
            _ => return None,
        };
        Some(Self { version, is_strict: !name.starts_with("gnu") })
    }

    pub(super) fn has_trigraphs(self) -> bool {
        self.is_strict && self.version < Some(202311)
    }

    fn directives(self) -> String {
        let mut text = String::from("#undef __STDC_VERSION__\n");
        if let Some(version) = self.version {
            text += &format!("#define __STDC_VERSION__ {version}L\n");
        }
        if self.version < Some(199901) {
            text += "#undef __GNUC_STDC_INLINE__\n#define __GNUC_GNU_INLINE__ 1\n";
        }
        if self.is_strict {
            text += "#define __STRICT_ANSI__ 1\n#undef linux\n#undef unix\n#undef i386\n";
        }
        text
    }
}

impl Run<'_> {
    /// Applies the toolchain's macros, then the command line.
    pub(super) fn predefine(&mut self, options: &Options) {
        self.define_builtins();
        self.run_definitions(&self.search.toolchain.predefined);
        self.run_definitions(CLOCK);
        if let Some(name) = &options.standard {
            match Standard::parse(name) {
                Some(standard) => self.run_definitions(&standard.directives()),
                None => self
                    .report(warning(START, format!("`-std={name}` is no known C standard, and is ignored"))),
            }
        }
        options.defines.iter().for_each(|define| self.apply(define));
        options.forced_includes.iter().for_each(|path| self.force_include(path));
    }

    fn run_definitions(&mut self, text: &str) {
        let lexer = Lexer::new(text.into(), FileId(0), false);
        let main = std::mem::replace(&mut self.frame.lexer, lexer);
        while self.frame.lexer.next_directive(&mut self.state.symbols).kind == Kind::Directive {
            self.directive(START);
        }
        self.frame.lexer = main;
    }

    fn apply(&mut self, define: &Define) {
        let (flag, written, result) = match define {
            Define::Set(written) => {
                let (name, value) = written.split_once('=').unwrap_or((written, "1"));
                let directive = self.flag_directive(&format!("{name} {value}"));
                ("-D", written, self.define(&directive))
            }
            Define::Unset(name) => {
                let directive = self.flag_directive(name);
                ("-U", name, self.undefine(&directive))
            }
        };
        if let Err(problem) = result {
            self.report(error(START, format!("in `{flag}{written}`: {}", problem.message)));
        }
    }

    fn flag_directive(&mut self, operands: &str) -> Directive {
        let name = Lexeme::new(Kind::Identifier, Symbol::EMPTY, START);
        Directive { hash: START, name, operands: self.lex(operands, START), end: START }
    }
}

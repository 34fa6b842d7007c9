//! The part of a compiler's command line that bears on what the code means.

use std::path::{Path, PathBuf};

use pathlens_c::{Define, Options, Platform};

use crate::settings::{HOST, Settings};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Flags {
    pub(crate) options: Options,
    pub(crate) platform: Platform,
    pub(super) not_followed: Vec<String>,
    /// The compiler or the triple, if its machine has no preset.
    pub(super) unknown_machine: Option<String>,
    /// Why each response file that is left out could not be read.
    pub(crate) unread: Vec<String>,
}

impl Flags {
    /// The user's own folders are searched first, and the user's macros replace those of the same name.
    pub(crate) fn under(mut self, settings: &Settings) -> Self {
        self.options.include_dirs.splice(0..0, settings.include_dirs.iter().cloned());
        settings.defines.iter().for_each(|define| self.define(Define::Set(define.clone())));
        if settings.target.is_some() || settings.compiler.is_some() {
            self.unknown_machine = None;
        }
        let platform = &mut self.platform;
        if let Some(target) = settings.target.filter(|target| platform.target != Some(target)) {
            *platform = Platform {
                target: Some(target).filter(|it| *it != HOST),
                char_is_signed: platform.char_is_signed,
                has_short_wchar: platform.has_short_wchar,
                switches: platform.switches.iter().filter(|flag| !flag.starts_with("-m")).cloned().collect(),
                ..Platform::default()
            };
        }
        platform.sysroot = settings.sysroot.clone().or(platform.sysroot.take());
        platform.compiler.clone_from(&settings.compiler);
        self.options.assertions.clone_from(&settings.assertions);
        self.options.stand_ins.clone_from(&settings.allocators);
        self.options.noreturn.clone_from(&settings.noreturn);
        self.options.stubs.clone_from(&settings.stubs);
        self.options.ignored_calls.clone_from(&settings.ignored_calls);
        self
    }

    /// The machine and the flags that change what code means in a way that the analysis does not follow.
    pub(crate) fn not_followed(&self) -> impl Iterator<Item = &String> {
        self.unknown_machine.iter().chain(&self.not_followed)
    }

    pub(crate) fn with_paths(mut self, change: impl Fn(&Path) -> PathBuf) -> Self {
        let Options { include_dirs, quote_dirs, system_dirs, after_dirs, forced_includes, .. } =
            &mut self.options;
        for path in [include_dirs, quote_dirs, system_dirs, after_dirs, forced_includes].into_iter().flatten()
        {
            *path = change(path);
        }
        self
    }

    pub(crate) fn header_folders(&self) -> impl Iterator<Item = &PathBuf> {
        let Options { quote_dirs, include_dirs, system_dirs, after_dirs, .. } = &self.options;
        [quote_dirs, include_dirs, system_dirs, after_dirs].into_iter().flatten()
    }

    /// As `cc` takes them.
    pub(crate) fn words(&self) -> Vec<String> {
        let Self { options, platform, .. } = self;
        let paths = [
            ("-iquote", &options.quote_dirs),
            ("-I", &options.include_dirs),
            ("-isystem", &options.system_dirs),
            ("-idirafter", &options.after_dirs),
            ("-include", &options.forced_includes),
        ];
        let paths = (paths.into_iter())
            .flat_map(|(flag, paths)| paths.iter().map(move |path| format!("{flag}{}", path.display())));
        let defines = options.defines.iter().map(|define| match define {
            Define::Set(text) => format!("-D{text}"),
            Define::Unset(name) => format!("-U{name}"),
        });
        // A test is not written in the source's dialect, so it needs at least C99 with the extensions.
        let standard = (options.standard.iter())
            .map(|name| name.trim_start_matches("gnu").trim_start_matches('c'))
            .filter(|year| matches!(*year, "2x" | "23"))
            .map(|_| "-std=gnu2x".to_owned());
        let dialect = &options.dialect;
        let switches = [
            (platform.char_is_signed == Some(true), "-fsigned-char"),
            (platform.char_is_signed == Some(false), "-funsigned-char"),
            (platform.has_short_enums == Some(true), "-fshort-enums"),
            (dialect.wraps, "-fwrapv"),
            (dialect.aliases_freely, "-fno-strict-aliasing"),
            (dialect.packs_records, "-fpack-struct"),
            (dialect.has_unsigned_fields, "-funsigned-bitfields"),
            (dialect.has_ms_extensions, "-fms-extensions"),
            (dialect.has_single_constants, "-fsingle-precision-constant"),
            (dialect.has_trigraphs, "-trigraphs"),
        ];
        (paths.chain(defines).chain(standard))
            .chain(switches.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.to_owned()))
            .chain(dialect.pack.map(|limit| format!("-fpack-struct={limit}")))
            .chain(dialect.input_charset.map(|charset| format!("-finput-charset={}", charset.name())))
            .chain(dialect.exec_charset.map(|charset| format!("-fexec-charset={}", charset.name())))
            .chain(platform.has_short_wchar.then(|| "-fshort-wchar".to_owned()))
            .chain((platform.has_ms_layout == Some(true)).then(|| "-mms-bitfields".to_owned()))
            .collect()
    }

    pub(super) fn define(&mut self, define: Define) {
        self.options.defines.retain(|earlier| macro_name(earlier) != macro_name(&define));
        self.options.defines.push(define);
    }
}

pub(crate) fn macro_name(define: &Define) -> &str {
    let (Define::Set(text) | Define::Unset(text)) = define;
    text.split(['=', '(']).next().unwrap_or(text)
}

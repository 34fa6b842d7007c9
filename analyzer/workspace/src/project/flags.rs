//! The part of a compiler's command line that bears on what the code means. The rest is dropped unread.

use std::path::{Path, PathBuf};

use pathlens_c::{Define, Options, Platform};

use super::words::Expansion;
use crate::Settings;
use crate::files::normalized;
use crate::settings::HOST;

/// Flags of no interest whose value is the next word.
const TAKES_A_WORD: [&str; 11] = [
    "-o",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-Xlinker",
    "-Xassembler",
    "-mllvm",
    "-arch",
    "-include-pch",
    "--param",
];
/// Flags that change what code means, and that the analysis does not follow.
const NOT_FOLLOWED: [&str; 5] = ["-m16", "-m32", "-mx32", "-fshort-wchar", "-fpack-struct"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Flags {
    pub(crate) options: Options,
    pub(crate) platform: Platform,
    pub(crate) not_followed: Vec<String>,
    /// Why each response file that is left out could not be read.
    pub(crate) unread: Vec<String>,
}

impl Flags {
    /// Paths are relative to `folder`.
    pub(crate) fn parse(words: Vec<String>, folder: &Path) -> Self {
        let is_msvc = |word: &String| {
            let name = word.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
            matches!(name.trim_end_matches(".exe"), "cl" | "clang-cl")
        };
        let has_slashes = words.iter().take(2).any(is_msvc);
        let mut flags = Self::default();
        words
            .iter()
            .take(2)
            .take_while(|word| !word.starts_with('-'))
            .for_each(|word| flags.take_compiler(word));
        let expansion = Expansion::of(words, folder);
        flags.unread = expansion.unread;
        let mut words = expansion.words.into_iter().map(|word| match word.strip_prefix('/') {
            Some(rest) if has_slashes && rest.starts_with(['I', 'D', 'U']) => format!("-{rest}"),
            _ => word,
        });
        while let Some(word) = words.next() {
            flags.take(&word, &mut words, folder);
        }
        flags
    }

    /// The user's own folders are searched first, and the user's macros replace those of the same name.
    pub(crate) fn under(mut self, settings: &Settings) -> Self {
        self.options.include_dirs.splice(0..0, settings.include_dirs.iter().cloned());
        settings.defines.iter().for_each(|define| self.define(Define::Set(define.clone())));
        let platform = &mut self.platform;
        if let Some(target) = settings.target.filter(|target| platform.target != Some(target)) {
            *platform = Platform {
                target: Some(target).filter(|it| *it != HOST),
                char_is_signed: platform.char_is_signed,
                ..Platform::default()
            };
        }
        platform.sysroot = settings.sysroot.clone().or(platform.sysroot.take());
        platform.compiler.clone_from(&settings.compiler);
        self.options.assertions.clone_from(&settings.assertions);
        self.options.stand_ins.clone_from(&settings.allocators);
        self
    }

    pub(crate) fn with_paths(mut self, change: impl Fn(&Path) -> PathBuf) -> Self {
        let Options { include_dirs, quote_dirs, system_dirs, forced_includes, .. } = &mut self.options;
        for path in [include_dirs, quote_dirs, system_dirs, forced_includes].into_iter().flatten() {
            *path = change(path);
        }
        self
    }

    pub(crate) fn header_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.options.quote_dirs.iter().chain(&self.options.include_dirs).chain(&self.options.system_dirs)
    }

    /// As `cc` takes them.
    pub(crate) fn words(&self) -> Vec<String> {
        let options = &self.options;
        let paths = [
            ("-iquote", &options.quote_dirs),
            ("-I", &options.include_dirs),
            ("-isystem", &options.system_dirs),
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
        let sign = self
            .platform
            .char_is_signed
            .map(|is| if is { "-fsigned-char" } else { "-funsigned-char" }.to_owned());
        let enums = (self.platform.has_short_enums == Some(true)).then(|| "-fshort-enums".to_owned());
        let dialect =
            [(options.dialect.wraps, "-fwrapv"), (options.dialect.aliases_freely, "-fno-strict-aliasing")];
        let dialect = dialect.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.to_owned());
        paths.chain(defines).chain(standard).chain(sign).chain(enums).chain(dialect).collect()
    }

    fn take(&mut self, word: &str, rest: &mut impl Iterator<Item = String>, folder: &Path) {
        match word {
            "-ansi" => self.options.standard = Some("c89".into()),
            "-pthread" => self.define(Define::Set("_REENTRANT".into())),
            "-funsigned-char" | "-fno-signed-char" => self.platform.char_is_signed = Some(false),
            "-fsigned-char" | "-fno-unsigned-char" => self.platform.char_is_signed = Some(true),
            "-fwrapv" | "-fno-strict-overflow" => self.options.dialect.wraps = true,
            "-fno-wrapv" | "-fstrict-overflow" | "-ftrapv" => self.options.dialect.wraps = false,
            "-fno-strict-aliasing" => self.options.dialect.aliases_freely = true,
            "-fstrict-aliasing" => self.options.dialect.aliases_freely = false,
            _ if self.take_target_flag(word, rest) => {}
            _ if TAKES_A_WORD.contains(&word) => drop(rest.next()),
            _ if NOT_FOLLOWED.contains(&word.split('=').next().unwrap_or(word)) => {
                self.not_followed.push(word.to_owned())
            }
            _ => self.take_with_value(word, rest, folder),
        }
    }

    fn take_with_value(&mut self, word: &str, rest: &mut impl Iterator<Item = String>, folder: &Path) {
        let mut value = |flags: &[&str]| {
            let joined = flags.iter().find_map(|flag| word.strip_prefix(flag))?;
            if joined.is_empty() { rest.next() } else { Some(joined.to_owned()) }
        };
        let resolve = |path: &str| normalized(&folder.join(path));
        if let Some(dir) = value(&["-I", "--include-directory="]) {
            self.options.include_dirs.push(resolve(&dir));
        } else if let Some(dir) = value(&["--sysroot=", "--sysroot", "-isysroot"]) {
            self.platform.sysroot = Some(resolve(&dir)).filter(|root| root.is_dir());
        } else if let Some(dir) = value(&["-iquote"]) {
            self.options.quote_dirs.push(resolve(&dir));
        } else if let Some(dir) = value(&["-isystem", "-idirafter"]) {
            self.options.system_dirs.push(resolve(&dir));
        } else if let Some(file) = value(&["-include", "--include=", "-imacros"]) {
            // One that is not in the compiler's folder is looked for among the headers.
            let path = Some(resolve(&file)).filter(|path| path.exists());
            self.options.forced_includes.push(path.unwrap_or(file.into()));
        } else if let Some(define) = value(&["-D", "--define-macro="]) {
            self.define(Define::Set(define));
        } else if let Some(name) = value(&["-U", "--undefine-macro="]) {
            self.define(Define::Unset(name));
        } else if let Some(standard) = value(&["-std=", "--std="]).filter(|name| !name.contains("++")) {
            self.options.standard = Some(standard);
        }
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

/// Whether this is a flag that still needs its value.
pub(super) fn is_bare(flag: &str) -> bool {
    matches!(flag, "-I" | "-D" | "-U" | "-iquote" | "-isystem" | "-idirafter" | "-include" | "-imacros")
}

//! The part of a compiler's command line that bears on what the code means. The rest is dropped unread.

use std::path::{Path, PathBuf};

use pathlens_c::{Define, Family, Options, Platform};

use super::words::Expansion;
use super::{dialect, target};
use crate::files::normalized;
use crate::settings::{HOST, Settings};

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
/// A compiler that refuses one is asked about each in turn.
const MOST_SWITCHES: usize = 64;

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

/// What the paths in one command are relative to.
struct Folders<'a> {
    base: &'a Path,
    /// The last `-iprefix`.
    prefix: String,
    /// Those of `-iwithprefixbefore`, which follow every `-I`.
    prefixed: Vec<PathBuf>,
    /// The paths that start with `=` or `$SYSROOT`, each with what follows that.
    rooted: Vec<(PathBuf, String)>,
    /// How many of the forced includes are from `-imacros`, which come first.
    macro_files: usize,
}

impl Folders<'_> {
    fn resolve(&mut self, path: &str) -> PathBuf {
        let resolved = normalized(&self.base.join(path));
        if let Some(rest) = path.strip_prefix('=').or(path.strip_prefix("$SYSROOT")) {
            self.rooted.push((resolved.clone(), rest.trim_start_matches('/').to_owned()));
        }
        resolved
    }
}

impl Flags {
    /// Paths are relative to `folder`.
    pub(crate) fn parse(mut words: Vec<String>, folder: &Path) -> Self {
        let mut flags = Self::default();
        // Any wrappers come first, with flags of their own.
        let is_value =
            |at: usize| at > 0 && (is_bare(&words[at - 1]) || TAKES_A_WORD.contains(&&*words[at - 1]));
        let has_program = words.first().is_some_and(|first| !first.starts_with('-'));
        let mut places = (0..words.len()).filter(|at| has_program && !is_value(*at));
        if let Some((at, family)) = places.find_map(|at| Some((at, target::family(&words[at])?))) {
            flags.take_compiler(&words[at], family);
            words.drain(..=at);
        }
        let is_msvc = matches!(flags.platform.family, Family::Msvc | Family::ClangCl)
            || words.iter().any(|word| word == "--driver-mode=cl");
        let expansion = Expansion::of(words, folder);
        flags.unread = expansion.unread;
        let (mut is_value, mut folders) = (
            false,
            Folders { base: folder, prefix: String::new(), prefixed: vec![], rooted: vec![], macro_files: 0 },
        );
        let mut words = expansion.words.into_iter().flat_map(|word| {
            let words =
                (is_msvc && !is_value).then(|| dialect::from_msvc(&word)).flatten().unwrap_or(vec![word]);
            is_value = words.last().is_some_and(|last| is_bare(last));
            words
        });
        while let Some(word) = words.next() {
            flags.take(&word, &mut words, &mut folders);
        }
        flags.options.include_dirs.append(&mut folders.prefixed);
        let root = flags.platform.sysroot.clone().unwrap_or("/".into());
        let is_rooted = |path: &Path| folders.rooted.iter().find(|(written, _)| written == path);
        let mut flags =
            flags.with_paths(|path| is_rooted(path).map_or(path.to_owned(), |(_, rest)| root.join(rest)));
        // A name such as `gcc` says no more than the default does.
        if flags.platform.target.is_none() {
            flags.platform.family = Family::Unknown;
        }
        flags
    }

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
        self.options
            .quote_dirs
            .iter()
            .chain(&self.options.include_dirs)
            .chain(&self.options.system_dirs)
            .chain(&self.options.after_dirs)
    }

    /// As `cc` takes them.
    pub(crate) fn words(&self) -> Vec<String> {
        let options = &self.options;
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
        let sign = self
            .platform
            .char_is_signed
            .map(|is| if is { "-fsigned-char" } else { "-funsigned-char" }.to_owned());
        let enums = (self.platform.has_short_enums == Some(true)).then(|| "-fshort-enums".to_owned());
        let wchar = self.platform.has_short_wchar.then(|| "-fshort-wchar".to_owned());
        let layout = (self.platform.has_ms_layout == Some(true)).then(|| "-mms-bitfields".to_owned());
        let dialect = dialect::words(&options.dialect).chain(wchar).chain(layout);
        paths.chain(defines).chain(standard).chain(sign).chain(enums).chain(dialect).collect()
    }

    fn take(&mut self, word: &str, rest: &mut impl Iterator<Item = String>, folders: &mut Folders) {
        self.note_if_not_followed(word);
        // The target says which of these two holds.
        if Platform::is_switch(word)
            && !matches!(word, "-m32" | "-m64")
            && self.platform.switches.len() < MOST_SWITCHES
        {
            self.platform.switches.retain(|earlier| earlier != word);
            self.platform.switches.push(word.to_owned());
        }
        match word {
            "-ansi" => self.options.standard = Some("c89".into()),
            "-pthread" => self.define(Define::Set("_REENTRANT".into())),
            "-funsigned-char" | "-fno-signed-char" => self.platform.char_is_signed = Some(false),
            "-fsigned-char" | "-fno-unsigned-char" => self.platform.char_is_signed = Some(true),
            "-nostdinc" => self.platform.lacks_system_headers = true,
            "-I-" => {}
            _ if self.take_dialect_flag(word) || self.take_target_flag(word, rest) => {}
            _ if TAKES_A_WORD.contains(&word) => drop(rest.next()),
            _ => self.take_with_value(word, rest, folders),
        }
    }

    fn take_with_value(
        &mut self,
        word: &str,
        rest: &mut impl Iterator<Item = String>,
        folders: &mut Folders,
    ) {
        let mut value = |flags: &[&str]| {
            let joined = flags.iter().find_map(|flag| word.strip_prefix(flag))?;
            if joined.is_empty() { rest.next() } else { Some(joined.to_owned()) }
        };
        let prefix = folders.prefix.clone();
        let mut resolve = |path: &str| folders.resolve(path);
        if let Some(dir) = value(&["-I", "--include-directory="]) {
            self.options.include_dirs.push(resolve(&dir));
        } else if let Some(dir) = value(&["--sysroot=", "--sysroot", "-isysroot"]) {
            self.platform.sysroot = Some(resolve(&dir)).filter(|root| root.is_dir());
        } else if let Some(dir) = value(&["-iquote"]) {
            self.options.quote_dirs.push(resolve(&dir));
        } else if let Some(dir) = value(&["-isystem"]) {
            self.options.system_dirs.push(resolve(&dir));
        } else if let Some(dir) = value(&["-idirafter", "--include-directory-after="]) {
            self.options.after_dirs.push(resolve(&dir));
        } else if let Some(dir) = value(&["-iwithprefixbefore"]) {
            let dir = resolve(&(prefix + &dir));
            folders.prefixed.push(dir);
        } else if let Some(dir) = value(&["-iwithprefix"]) {
            self.options.system_dirs.push(resolve(&(prefix + &dir)));
        } else if let Some(prefix) = value(&["-iprefix"]) {
            folders.prefix = prefix;
        } else if let Some(file) = value(&["-include", "--include=", "-imacros"]) {
            // One that is not in the compiler's folder is looked for among the headers.
            let path = Some(resolve(&file)).filter(|path| path.exists());
            let at = if word.starts_with("-imacros") {
                folders.macro_files
            } else {
                self.options.forced_includes.len()
            };
            folders.macro_files += usize::from(word.starts_with("-imacros"));
            self.options.forced_includes.insert(at, path.unwrap_or(file.into()));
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
    matches!(
        flag,
        "-I" | "-D"
            | "-U"
            | "-iquote"
            | "-isystem"
            | "-idirafter"
            | "-include"
            | "-imacros"
            | "-iprefix"
            | "-iwithprefix"
            | "-iwithprefixbefore"
    )
}

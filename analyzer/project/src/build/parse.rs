//! Reads the flags from a compiler's command line. What does not bear on the code's meaning is dropped unread.

use std::path::{Path, PathBuf};

use pathlens_c::{Define, Family, Platform};
use pathlens_ir::is_among;

use super::flags::Flags;
use super::words::Expansion;
use super::{dialect, target};
use crate::files::normalized;

/// Flags of no interest whose value is the next word.
const TAKES_A_WORD: &str = "-o -x -MF -MT -MQ -Xlinker -Xassembler -mllvm -arch -include-pch --param";
/// Flags of interest whose value may be the next word.
const BARE: &str =
    "-I -D -U -iquote -isystem -idirafter -include -imacros -iprefix -iwithprefix -iwithprefixbefore";
/// A compiler that refuses one is asked about each in turn.
const MOST_SWITCHES: usize = 64;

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
        let is_value = |at: usize| at > 0 && (is_bare(&words[at - 1]) || takes_a_word(&words[at - 1]));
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
        let mut folders =
            Folders { base: folder, prefix: String::new(), prefixed: vec![], rooted: vec![], macro_files: 0 };
        let mut is_value = false;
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
            _ if takes_a_word(word) => drop(rest.next()),
            _ => self.take_value(word, rest, folders),
        }
    }

    fn take_value(&mut self, word: &str, rest: &mut impl Iterator<Item = String>, folders: &mut Folders) {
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
            let is_macros = word.starts_with("-imacros");
            let at = if is_macros { folders.macro_files } else { self.options.forced_includes.len() };
            folders.macro_files += usize::from(is_macros);
            self.options.forced_includes.insert(at, path.unwrap_or(file.into()));
        } else if let Some(define) = value(&["-D", "--define-macro="]) {
            self.define(Define::Set(define));
        } else if let Some(name) = value(&["-U", "--undefine-macro="]) {
            self.define(Define::Unset(name));
        } else if let Some(standard) = value(&["-std=", "--std="]).filter(|name| !name.contains("++")) {
            self.options.standard = Some(standard);
        }
    }
}

/// Whether this is a flag that still needs its value.
pub(super) fn is_bare(flag: &str) -> bool {
    is_among(flag, BARE)
}

fn takes_a_word(flag: &str) -> bool {
    is_among(flag, TAKES_A_WORD)
}

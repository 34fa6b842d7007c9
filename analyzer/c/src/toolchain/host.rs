//! Asks a compiler about itself, and keeps the answer on disk, since asking takes longer than a whole check.

use std::ffi::{c_char, c_int, c_long, c_longlong};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{env, fs, io};

use pathlens_ir::{Layout, Target};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Toolchain, built_in, macros};

const ARGUMENTS: [&str; 6] = ["-E", "-dM", "-v", "-x", "c", "-"];

/// The variables that change a compiler's answer.
const ENVIRONMENT: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "GCC_EXEC_PREFIX", "SDKROOT"];

/// Clang's headers use these operators, which it does not list among its macros.
pub(super) const CLANG_OPERATORS: &str = "#define __has_feature(x) 0\n#define __has_extension(x) 0\n\
    #define __has_warning(x) 0\n#define __building_module(x) 0\n#define __is_identifier(x) 1\n";

/// Where pathlens keeps what it can do without, in the user's cache directory.
pub fn cache_dir() -> Option<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(configured.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("pathlens"))
}

/// The target that this program was built for, as far as Rust can tell.
pub(super) fn own_target() -> Target {
    fn layout<T>() -> Layout {
        Layout { size: size_of::<T>() as u64, align: align_of::<T>() as u64 }
    }
    Target {
        name: env::consts::ARCH.into(),
        char_is_signed: c_char::MIN != 0,
        int: layout::<c_int>(),
        long: layout::<c_long>(),
        long_long: layout::<c_longlong>(),
        pointer: layout::<usize>(),
        double: layout::<f64>(),
        extended_bits: Some(if env::consts::ARCH.starts_with("x86") { 80 } else { 128 }),
        ..Target::x86_64()
    }
}

/// The compiler as these `-m` flags make it, less those that it does not take.
pub(super) fn describe_with(compiler: &Path, flags: &[&str]) -> Option<Toolchain> {
    let describe = |flags: &[&str]| describe(compiler, flags, cache_dir().as_deref());
    describe(flags).or_else(|| {
        let (mut best, mut taken, mut refused) = (describe(&[])?, vec![], vec![]);
        for &flag in flags {
            match describe(&[&taken[..], &[flag]].concat()) {
                Some(toolchain) => {
                    best = toolchain;
                    taken.push(flag);
                }
                None => refused.push(flag.to_owned()),
            }
        }
        Some(Toolchain { refused, ..best })
    })
}

pub(super) fn describe(compiler: &Path, flags: &[&str], cache_dir: Option<&Path>) -> Option<Toolchain> {
    let cache = cache_dir
        .zip(identity(compiler, flags))
        .map(|(folder, id)| folder.join(format!("compiler-{id:016x}")));
    if let Some(toolchain) = cache.as_deref().and_then(recall) {
        return Some(toolchain);
    }
    let answer = ask(compiler, flags)?;
    let toolchain = parse(&answer)?;
    if let Some(Err(error)) = cache.map(|path| store(&path, &answer)) {
        tracing::debug!(%error, "cannot cache the compiler's settings");
    }
    Some(toolchain)
}

fn identity(compiler: &Path, flags: &[&str]) -> Option<u64> {
    let resolved = compiler.canonicalize().ok()?;
    let metadata = resolved.metadata().ok()?;
    let mut hasher = Xxh3::new();
    (compiler, resolved, metadata.len(), metadata.modified().ok()?).hash(&mut hasher);
    (flags, ARGUMENTS, ENVIRONMENT.map(env::var_os)).hash(&mut hasher);
    Some(hasher.finish())
}

/// The include folders, one a line, then an empty line, then the macros.
fn ask(compiler: &Path, flags: &[&str]) -> Option<String> {
    let output =
        Command::new(compiler).args(flags).args(ARGUMENTS).env("LC_ALL", "C").stdin(Stdio::null()).output();
    let output = output.ok().filter(|output| output.status.success())?;
    let log = String::from_utf8_lossy(&output.stderr);
    let listed = log.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    let folders = listed.map_while(|line| line.strip_prefix(' ')).filter(|line| Path::new(line).is_dir());
    Some(format!("{}\n\n{}", folders.collect::<Vec<_>>().join("\n"), String::from_utf8_lossy(&output.stdout)))
}

fn recall(path: &Path) -> Option<Toolchain> {
    let text = fs::read_to_string(path).ok()?;
    let (_, answer) = text.split_once('\n').filter(|(sum, answer)| *sum == checksum(answer))?;
    // A wrapper such as ccache stays the same when the compiler behind it is replaced.
    let exists = |folder: &PathBuf| folder.as_os_str() == built_in::FOLDER || folder.is_dir();
    parse(answer).filter(|toolchain| toolchain.include_dirs.iter().all(exists))
}

fn store(path: &Path, answer: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let draft = path.with_extension(process::id().to_string());
    fs::write(&draft, format!("{}\n{answer}", checksum(answer)))
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

fn checksum(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

fn parse(answer: &str) -> Option<Toolchain> {
    let (folders, predefined) = answer.split_once("\n\n")?;
    let macros = macros(predefined);
    let target = target(&macros)?;
    let operators = if macros.contains_key("__clang__") { CLANG_OPERATORS } else { "" };
    let include_dirs = folders.lines().chain([built_in::FOLDER]).map(PathBuf::from).collect();
    Some(Toolchain { target, include_dirs, predefined: [predefined, operators].concat(), refused: vec![] })
}

fn target(macros: &FxHashMap<&str, &str>) -> Option<Target> {
    let number = |name: &str| macros.get(name)?.parse::<u64>().ok().filter(|number| *number > 0);
    let marks = [
        ("_WIN64", "win64"),
        ("_WIN32", "win32"),
        ("__x86_64__", "x86_64"),
        ("__i386__", "i386"),
        ("__aarch64__", "aarch64"),
        ("__arm__", "arm"),
        ("__riscv", if number("__riscv_xlen") == Some(32) { "riscv32" } else { "riscv64" }),
        ("__XTENSA__", "xtensa"),
        ("__AVR__", "avr"),
        ("__MSP430__", "msp430"),
    ];
    let name = marks.into_iter().find(|(mark, _)| macros.contains_key(mark)).map_or("host", |(_, name)| name);
    let most_aligned = if name == "i386" { 4 } else { number("__BIGGEST_ALIGNMENT__")? };
    let layout = |name: &str| {
        let size = number(&format!("__SIZEOF_{name}__"))?;
        Some(Layout { size, align: most_aligned.min(1 << size.trailing_zeros()) })
    };
    Some(Target {
        name: name.into(),
        is_host: true,
        has_short_enums: number("__ARM_SIZEOF_MINIMAL_ENUM") == Some(1),
        char_is_signed: !macros.contains_key("__CHAR_UNSIGNED__"),
        is_msvc: macros.contains_key("_MSC_VER"),
        is_big_endian: macros.get("__BYTE_ORDER__") == Some(&"__ORDER_BIG_ENDIAN__"),
        has_ms_layout: macros.contains_key("_WIN32"),
        wchar_size: number("__SIZEOF_WCHAR_T__")?,
        wchar_is_signed: !macros.get("__WCHAR_TYPE__")?.contains("unsigned"),
        short: layout("SHORT")?,
        int: layout("INT")?,
        long: layout("LONG")?,
        long_long: layout("LONG_LONG")?,
        pointer: layout("POINTER")?,
        float: layout("FLOAT")?,
        double: layout("DOUBLE")?,
        long_double: layout("LONG_DOUBLE")?,
        extended_bits: match macros.get("__LDBL_MANT_DIG__").map(|digits| digits.trim_matches(['(', ')'])) {
            Some("113") => Some(128),
            // The m68k has as many digits, in other places.
            Some("64") if name != "host" => Some(80),
            _ => None,
        },
    })
}

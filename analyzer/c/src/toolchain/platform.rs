//! The toolchain for what a build says of its machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_ir::{Layout, Target};

use super::{Toolchain, built_in, host, switches};
use crate::files::find_program;

const LINUX: &str = "__linux__ __linux linux __gnu_linux__ __unix__ __unix unix __ELF__";
const MINGW: &str = "WIN32 __WIN32 __WIN32__ __MINGW32__ __MSVCRT__";
const MSVC: &str = "_MSC_VER=1930 _MSC_EXTENSIONS !__GNUC__ !__GNUC_MINOR__ !__GNUC_PATCHLEVEL__";
/// Calling conventions are all alike to the analysis.
const WINDOWS_KEYWORDS: &str = "__cdecl= _cdecl= __stdcall= _stdcall= __fastcall= __vectorcall= __unaligned= __ptr64= \
    __int8=char __int16=short __int32=int";

/// How a build departs from the host's `cc`. The default is not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Platform {
    /// One of [`Target::PRESETS`].
    pub target: Option<&'static str>,
    /// What the code runs under, if the build says.
    pub system: Option<System>,
    /// Whose compiler the build names.
    pub family: Family,
    /// `-fsigned-char` or `-funsigned-char`
    pub char_is_signed: Option<bool>,
    /// `-fshort-enums` or `-fno-short-enums`
    pub has_short_enums: Option<bool>,
    /// `-fshort-wchar`
    pub has_short_wchar: bool,
    /// `-mms-bitfields` or `-mno-ms-bitfields`
    pub has_ms_layout: Option<bool>,
    /// `-mbig-endian`
    pub is_big_endian: bool,
    /// The flags that [`Self::is_switch`] takes, in order.
    pub switches: Vec<String>,
    /// `-nostdinc`
    pub lacks_system_headers: bool,
    /// The folder that holds the C library's `include` or `usr/include`.
    pub sysroot: Option<PathBuf>,
    /// It is run, so it must never come from a workspace's files.
    pub compiler: Option<PathBuf>,
}

/// An operating system, with its usual C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum System {
    /// None, and newlib.
    Bare,
    /// With glibc.
    Linux,
    /// With Microsoft's library.
    Windows,
    /// macOS and its kin.
    Apple,
}

/// Compilers that make the same choices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Family {
    /// The build names none that is known.
    #[default]
    Unknown,
    /// GCC.
    Gcc,
    /// Clang, with GCC's flags.
    Clang,
    /// Microsoft's.
    Msvc,
    /// Clang in the place of that.
    ClangCl,
    /// That of IAR, Keil or TI.
    Vendor,
}

impl Platform {
    /// Whether a flag may define macros, as `-O2` and `-mavx` do.
    pub fn is_switch(flag: &str) -> bool {
        switches::is_for_machine(flag) || switches::common_macros(flag).is_some()
    }

    /// `None` if its compiler does not answer.
    pub fn toolchain(&self) -> Option<Arc<Toolchain>> {
        let host = Toolchain::host();
        if *self == Self::default() {
            return Some(host);
        }
        let mut own = match &self.compiler {
            Some(compiler) => {
                let width = matches!(self.target, Some("i386" | "win32")).then_some("-m32");
                host::describe_with(
                    compiler,
                    &width.into_iter().chain(self.machine_flags()).collect::<Vec<_>>(),
                )?
            }
            None => self.like_host(&host).unwrap_or_else(|| self.built_in(&host)),
        };
        own.target.is_host =
            own.target.name == host.target.name && own.target.is_big_endian == host.target.is_big_endian;
        own.target.has_short_enums = self.has_short_enums.unwrap_or(own.target.has_short_enums);
        own.target.has_ms_layout = self.has_ms_layout.unwrap_or(own.target.has_ms_layout);
        if let Some(is_signed) = self.char_is_signed {
            own.target.char_is_signed = is_signed;
            own.set("__CHAR_UNSIGNED__", (!is_signed).then_some("1"));
        }
        if self.has_short_wchar {
            (own.target.wchar_size, own.target.wchar_is_signed) = (2, false);
            own.set("__WCHAR_TYPE__", Some("unsigned short"));
            own.set_all("__SIZEOF_WCHAR_T__=2 __WCHAR_WIDTH__=16 __WCHAR_MIN__=0 __WCHAR_MAX__=0xffff");
        }
        own.set_all(&switches::all_common_macros(&self.switches));
        if let Some(root) = &self.sysroot {
            own.include_dirs = folders_under(root, &own);
        }
        own.include_dirs.retain(|folder| !self.lacks_system_headers || folder.ends_with(built_in::FOLDER));
        Some(own.into())
    }

    /// The flags that give the host's `cc` the same macros, less those that it refused.
    pub fn macro_flags(&self, toolchain: &Toolchain) -> Vec<String> {
        let is_taken = |flag: &&String| !toolchain.refused.contains(flag);
        let lacking = LINUX.split(' ').filter(|name| self.system.is_some() && !toolchain.defines(name));
        let apple = (self.system == Some(System::Apple)).then(|| "-D__APPLE__".to_owned());
        let system = lacking.map(|name| format!("-U{name}")).chain(apple);
        self.switches.iter().filter(is_taken).cloned().chain(system).collect()
    }

    fn machine_flags(&self) -> Vec<&str> {
        self.switches.iter().map(|flag| &**flag).filter(|flag| switches::is_for_machine(flag)).collect()
    }

    /// The host's `cc` and its headers, if they serve for this machine.
    fn like_host(&self, host: &Toolchain) -> Option<Toolchain> {
        let mut flags = self.machine_flags();
        let is_on_linux = host.defines("__linux__");
        match self.target.unwrap_or(&host.target.name) {
            _ if self.is_big_endian && !host.target.is_big_endian => return None,
            "i386" if host.target.name == "x86_64" && is_on_linux && self.system == Some(System::Linux) => {
                flags.insert(0, "-m32")
            }
            name if name == host.target.name => {}
            _ => return None,
        }
        let mut own = match &flags[..] {
            [] => host.clone(),
            _ => host::describe_with(&find_program("cc")?, &flags)?,
        };
        if flags.first() == Some(&"-m32") {
            // Debian's `cc` looks for the 32-bit headers in a folder that only an extra package makes.
            own.include_dirs.clone_from(&host.include_dirs);
        }
        if is_on_linux && self.system.is_some_and(|system| system != System::Linux) {
            LINUX.split(' ').for_each(|name| own.set(name, None));
            own.set_all(self.system_macros());
        }
        Some(own).filter(|own| self.target.is_none_or(|name| name == own.target.name))
    }

    fn built_in(&self, host: &Toolchain) -> Toolchain {
        let mut target = self.target.and_then(Target::preset).unwrap_or_else(|| host.target.clone());
        target.is_big_endian |= self.is_big_endian;
        let is_gnu = matches!(self.family, Family::Gcc | Family::Clang);
        match (&*target.name, self.system, self.family) {
            ("win64", ..) if is_gnu => (target.long_double, target.is_msvc) = (Layout::natural(16), false),
            ("win32", ..) if is_gnu => {
                (target.long_double, target.is_msvc) = (Layout { size: 12, align: 4 }, false)
            }
            ("aarch64", Some(System::Apple), _) => {
                (target.long_double, target.char_is_signed, target.wchar_is_signed) =
                    (target.double, true, true)
            }
            ("msp430", _, Family::Gcc | Family::Vendor) | ("avr", _, Family::Vendor) => {
                target.char_is_signed = false
            }
            _ => {}
        }
        let is_windows = target.name.starts_with("win");
        let family = if is_windows && self.family == Family::Unknown { Family::Msvc } else { self.family };
        let platform =
            Self { family, system: is_windows.then_some(System::Windows).or(self.system), ..self.clone() };
        let mut own = built_in::toolchain(target, &platform);
        own.set_all(platform.system_macros());
        if family == Family::Msvc {
            own.set_all("!__x86_64__ !__x86_64 !__amd64__ !__amd64 !__i386__ !__i386");
        } else if matches!(family, Family::Clang | Family::ClangCl) {
            own.set_all("__clang__ __clang_major__=14 __clang_minor__=0 __clang_patchlevel__=0");
            own.predefined += host::CLANG_OPERATORS;
        }
        // Without a compiler's name, code gets the portable side of its choice, which can be analyzed.
        own.set_all(match &*own.target.name {
            _ if matches!(family, Family::Unknown | Family::Msvc) => "",
            "win64" | "x86_64" => "__SSE__ __SSE2__",
            "aarch64" if !self.switches.iter().any(|flag| flag == "-mgeneral-regs-only") => {
                "__ARM_FP=14 __ARM_NEON"
            }
            _ => "",
        });
        own.set_all(&switches::machine_macros(&own.target.name, &self.switches));
        if is_windows {
            own.set_all(WINDOWS_KEYWORDS);
            own.set("__int64", Some("long long"));
            own.predefined += "#define __pragma(words) _Pragma(#words)\n";
            own.set_all(match (own.target.pointer.size, is_gnu) {
                (8, true) => "WIN64 __WIN64__ __MINGW64__",
                (8, false) => "_M_X64=100 _M_AMD64=100",
                (_, true) => "_X86_",
                (_, false) => "_M_IX86=600",
            });
        }
        own
    }

    fn system_macros(&self) -> &'static str {
        match self.system {
            None => "",
            Some(System::Bare) => "__ELF__",
            Some(System::Linux) => LINUX,
            Some(System::Apple) => "__APPLE__ __MACH__",
            Some(System::Windows) if matches!(self.family, Family::Msvc | Family::ClangCl) => MSVC,
            Some(System::Windows) => MINGW,
        }
    }
}

/// The compiler's own headers stay, and the C library's are taken from under `root`.
fn folders_under(root: &Path, toolchain: &Toolchain) -> Vec<PathBuf> {
    let is_compilers = |folder: &&PathBuf| {
        folder.iter().any(|part| part == "gcc" || part == "clang") && folder.join("stddef.h").is_file()
    };
    let (headers, target) = (root.join("usr/include"), &*toolchain.target.name);
    // Debian has some in a folder like `x86_64-linux-gnu`, which serves `-m32` too.
    let is_for_machine = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.split_once("-linux-")
            .is_some_and(|(machine, _)| machine == target || (machine, target) == ("x86_64", "i386"))
    };
    let mut machines: Vec<_> = headers
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
        .filter(is_for_machine)
        .collect();
    machines.sort();
    let library =
        [root.join("usr/local/include")].into_iter().chain(machines).chain([headers, root.join("include")]);
    toolchain
        .include_dirs
        .iter()
        .filter(is_compilers)
        .cloned()
        .chain(library)
        .chain([built_in::FOLDER.into()])
        .collect()
}

//! Tells the target from a command line, without running anything.

use pathlens_c::{Define, Family, Platform, System};
use pathlens_ir::is_among;

use super::flags::Flags;

/// Compilers that are named for no triple. `None` is a machine with no preset.
const VENDORS: [(&str, Option<&str>); 8] = [
    ("iccarm armcc armcl", Some("arm")),
    ("iccavr", Some("avr")),
    ("icc430 cl430", Some("msp430")),
    ("iccriscv", Some("riscv32")),
    ("xt-xcc xt-clang", Some("xtensa")),
    (
        "sdcc c51 cx51 c166 c251 icc8051 iccstm8 iccrl78 iccrx iccrh850 cxstm8 ccrx ccrl ccrh cl2000 cl6x cctc",
        None,
    ),
    ("xc8 xc8-cc xc16-gcc xc-dsc-gcc xc32-gcc pic30-gcc pic32-gcc", None),
    ("emcc cc65 cl65", None),
];
/// A prefix with one of these parts is a triple, and not a wrapper's own name.
const SYSTEMS: [&str; 9] = ["linux", "elf", "none", "unknown", "eabi", "wasi", "rtems", "bsd", "nto"];

const ARM_SETS: [&str; 6] = ["armv4", "armv5", "armv6", "armv7", "armv8-m", "armv8.1-m"];

/// A program's name, without its folder, its `.exe` and its version.
fn program(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let mut name = name.trim_end_matches(".exe");
    while let Some((rest, _)) = name.rsplit_once('-').filter(|(_, last)| {
        matches!(*last, "posix" | "win32") || last.bytes().all(|it| it.is_ascii_digit() || it == b'.')
    }) {
        name = rest;
    }
    name.to_owned()
}

fn vendor(name: &str) -> Option<Option<&'static str>> {
    VENDORS.iter().find(|(names, _)| is_among(name, names)).map(|(_, target)| *target)
}

/// Whose compiler a word names. `None` for a wrapper such as ccache, and for anything else.
pub(super) fn family(word: &str) -> Option<Family> {
    let name = program(word);
    Some(match name.rsplit('-').next()? {
        _ if word.starts_with('-') || word.contains('=') => return None,
        _ if vendor(&name).is_some() => Family::Vendor,
        _ if name == "cl" => Family::Msvc,
        _ if name == "clang-cl" => Family::ClangCl,
        "gcc" | "g++" | "cc" | "c++" => Family::Gcc,
        "clang" | "clang++" | "armclang" | "tiarmclang" => Family::Clang,
        _ => return None,
    })
}

impl Flags {
    pub(super) fn take_compiler(&mut self, path: &str, family: Family) {
        let name = program(path);
        match (vendor(&name), name.rsplit_once('-')) {
            (Some(None), _) => self.unknown_machine = Some(name.clone()),
            (Some(target), _) => self.platform.target = target,
            _ if name.ends_with("armclang") => self.platform.target = Some("arm"),
            _ if matches!(family, Family::Msvc | Family::ClangCl) => {
                // Visual Studio has each target's compiler in a folder of that name.
                let folder = path.rsplit(['/', '\\']).nth(1).unwrap_or_default().to_ascii_lowercase();
                let machine = if matches!(&*folder, "x86" | "arm" | "arm64") { &folder } else { "x86_64" };
                self.take_triple(&format!("{machine}-windows"));
            }
            (_, Some((triple, _))) => self.take_triple(triple),
            _ => {}
        }
        self.platform.family = family;
        // On bare metal, these make enums small and Clang does not.
        let is_bare_gcc = family == Family::Gcc && self.platform.system == Some(System::Bare);
        if self.platform.target == Some("arm") && (is_bare_gcc || family == Family::Vendor) {
            self.platform.has_short_enums = Some(true);
        }
    }

    /// False if the flag says nothing of the target.
    pub(super) fn take_target_flag(&mut self, word: &str, rest: &mut impl Iterator<Item = String>) -> bool {
        let (platform, is_known) = (&mut self.platform, self.unknown_machine.is_none());
        let is_open = is_known && platform.target.is_none();
        let is_arm = |set: &str| ARM_SETS.iter().any(|start| set.starts_with(start));
        match (word.split_once('=').unwrap_or((word, "")), platform.target) {
            (("-target" | "--target", ""), _) => self.take_triple(&rest.next().unwrap_or_default()),
            (("--target", triple), _) => self.take_triple(triple),
            (("-arch", ""), _) => self.take_triple(&format!("{}-apple", rest.next().unwrap_or_default())),
            (("-m32", _), None | Some("x86_64")) if is_known => {
                platform.system = platform.system.or(cfg!(target_os = "linux").then_some(System::Linux));
                platform.target = Some("i386");
            }
            (("-m32", _), Some("win64")) => platform.target = Some("win32"),
            (("-m64", _), Some("win32")) => platform.target = Some("win64"),
            (("-m64", _), Some("i386")) => platform.target = Some("x86_64"),
            (("-m32" | "-m64", _), _) => return true,
            (("-mthumb", _), _) if is_open => platform.target = Some("arm"),
            (("-mcpu", cpu), _) if is_open && cpu.starts_with("cortex-m") => platform.target = Some("arm"),
            (("-march", set), _) if is_open && is_arm(set) => platform.target = Some("arm"),
            (("-march", set), _) if set.starts_with("rv32") => platform.target = Some("riscv32"),
            (("-march", set), _) if set.starts_with("rv64") => platform.target = Some("riscv64"),
            (("-mmcu", chip), _) if is_known => self.take_chip(chip),
            (("-mabi", "aapcs-linux"), _) => platform.has_short_enums = Some(false),
            (("-mabi", "aapcs"), Some("arm")) if platform.family == Family::Gcc => {
                platform.has_short_enums = platform.has_short_enums.or(Some(true))
            }
            (("-mbig-endian" | "-EB" | "--bigend", _) | ("--endian", "big" | "b"), _) => {
                platform.is_big_endian = true
            }
            (("-mlittle-endian" | "-EL", _), _) => platform.is_big_endian = false,
            (("-mms-bitfields", _), _) => platform.has_ms_layout = Some(true),
            (("-mno-ms-bitfields", _), _) => platform.has_ms_layout = Some(false),
            (("-fshort-enums", _), _) => platform.has_short_enums = Some(true),
            (("-fno-short-enums" | "--enum_is_int", _), _) => platform.has_short_enums = Some(false),
            (("-fshort-wchar", _), _) => platform.has_short_wchar = true,
            (("-fno-short-wchar", _), _) => platform.has_short_wchar = false,
            _ => return false,
        }
        true
    }

    fn take_triple(&mut self, triple: &str) {
        let (machine, rest) = triple.split_once('-').unwrap_or((triple, ""));
        let has = |words: &[&str]| words.iter().any(|word| rest.contains(word));
        let system = match () {
            _ if has(&["linux"]) => Some(System::Linux),
            _ if has(&["windows", "mingw", "win32"]) => Some(System::Windows),
            _ if has(&["apple", "darwin", "macos"]) => Some(System::Apple),
            _ if has(&["bsd", "cygwin", "nto", "solaris", "haiku"]) => None,
            _ => Some(System::Bare),
        };
        let is_windows = system == Some(System::Windows);
        let target = match machine {
            "x86_64" | "amd64" => Some(if is_windows { "win64" } else { "x86_64" }),
            "x86" | "i386" | "i486" | "i586" | "i686" => Some(if is_windows { "win32" } else { "i386" }),
            "aarch64" | "aarch64_be" | "arm64" => Some(if is_windows { "win64" } else { "aarch64" }),
            "riscv32" | "riscv" => Some("riscv32"),
            "riscv64" => Some("riscv64"),
            "xtensa" => Some("xtensa"),
            "avr" => Some("avr"),
            "msp430" => Some("msp430"),
            _ if machine.starts_with("arm") || machine.starts_with("thumb") => {
                Some(if is_windows { "win32" } else { "arm" })
            }
            // Such as `musl-gcc` or `afl-gcc`, which name no machine.
            _ if !has(&SYSTEMS) && !machine.starts_with("wasm") => return,
            _ => None,
        };
        let is_windows_on_arm = is_windows && !machine.contains("86") && machine != "amd64";
        let is_followed =
            target.is_some() && system.is_some() && !is_windows_on_arm && !has(&["x32", "ilp32"]);
        self.unknown_machine = (!is_followed).then(|| triple.to_owned());
        let platform = &mut self.platform;
        (platform.target, platform.system) = (target, system.filter(|_| target.is_some()));
        platform.is_big_endian = target.is_some() && (machine.contains("eb") || machine.ends_with("_be"));
        if is_windows && !has(&["mingw", "gnu"]) {
            platform.family = Family::ClangCl;
        }
        // Such as `thumbv7em`, which stands for flags.
        let version = machine.strip_prefix("thumbv").or(machine.strip_prefix("armv"));
        let set = version.map(|version| format!("-march=armv{version}")).filter(|it| Platform::is_switch(it));
        let floats = (target == Some("arm") && rest.ends_with("hf")).then(|| "-mfloat-abi=hard".to_owned());
        platform.switches.extend(set.into_iter().chain(floats));
    }

    /// The chip's headers are chosen by a macro.
    fn take_chip(&mut self, chip: &str) {
        let (chip, families) = (chip.to_ascii_uppercase(), ["ATmega", "ATtiny", "ATxmega"]);
        let is_msp430 = chip.starts_with("MSP430") || self.platform.target == Some("msp430");
        self.platform.target = Some(if is_msp430 { "msp430" } else { "avr" });
        let spelled =
            |family: &str| Some(format!("{family}{}", chip.strip_prefix(&family.to_ascii_uppercase())?));
        let name = families.into_iter().find_map(spelled).unwrap_or(chip.clone());
        if name.bytes().all(|letter| letter.is_ascii_alphanumeric()) {
            self.define(Define::Set(format!("__{}{name}__", if is_msp430 { "" } else { "AVR_" })));
        }
    }
}

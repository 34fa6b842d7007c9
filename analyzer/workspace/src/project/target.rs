//! Tells the target from a command line, without running anything.

use pathlens_c::Define;

use super::Flags;

impl Flags {
    /// For a word before the flags: the compiler, or a wrapper such as ccache.
    pub(super) fn take_compiler(&mut self, path: &str) {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        let name = name.trim_end_matches(".exe");
        match name {
            "iccarm" | "armcc" | "armclang" => self.platform.target = Some("arm"),
            "iccavr" => self.platform.target = Some("avr"),
            "icc430" | "cl430" => self.platform.target = Some("msp430"),
            "iccriscv" => self.platform.target = Some("riscv32"),
            "sdcc" | "c51" | "xc8" => self.not_followed.push(name.to_owned()),
            _ if name.contains("-gcc") || name.contains("-clang") || name.ends_with("-cc") => {
                self.take_triple(name)
            }
            _ => {}
        }
        // On bare metal, these make enums small and Clang does not.
        if self.platform.target == Some("arm")
            && (name.contains("none-eabi-gcc") || matches!(name, "iccarm" | "armcc"))
        {
            self.platform.has_short_enums = Some(true);
        }
    }

    /// False if the flag says nothing of the target.
    pub(super) fn take_target_flag(&mut self, word: &str, rest: &mut impl Iterator<Item = String>) -> bool {
        let platform = &mut self.platform;
        match word.split_once('=').unwrap_or((word, "")) {
            ("-target", "") => self.take_triple(&rest.next().unwrap_or_default()),
            ("--target", triple) => self.take_triple(triple),
            ("-m32", _) if matches!(platform.target, None | Some("x86_64")) => platform.target = Some("i386"),
            ("-mthumb", _) => platform.target = Some("arm"),
            ("-mcpu", cpu) if cpu.starts_with("cortex-m") => platform.target = Some("arm"),
            ("-march", set) if set.starts_with("rv32") => {
                self.platform.target = Some("riscv32");
                self.not_followed.retain(|flag| !flag.starts_with("riscv"));
            }
            ("-mmcu", chip) => self.take_chip(chip),
            ("-fshort-enums", _) => platform.has_short_enums = Some(true),
            ("-fno-short-enums", _) => platform.has_short_enums = Some(false),
            _ => return false,
        }
        true
    }

    fn take_triple(&mut self, triple: &str) {
        let machine = triple.split('-').next().unwrap_or_default();
        let target = match machine {
            "x86_64" | "amd64" if !triple.contains("windows") && !triple.contains("mingw") => "x86_64",
            "i386" | "i486" | "i586" | "i686" => "i386",
            "aarch64" | "arm64" => "aarch64",
            "riscv32" | "riscv" => "riscv32",
            "avr" => "avr",
            "msp430" => "msp430",
            _ if (machine.starts_with("arm") || machine.starts_with("thumb")) && !machine.ends_with("eb") => {
                "arm"
            }
            // Such as `musl-gcc`, which names no machine.
            _ if triple.matches('-').count() < 2 && (triple.ends_with("cc") || triple.ends_with("clang")) => {
                return;
            }
            _ => return self.not_followed.push(triple.to_owned()),
        };
        self.platform.target = Some(target);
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

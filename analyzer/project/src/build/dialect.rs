//! The flags that change what C means, whatever the machine.

use pathlens_c::Charset;

use super::flags::Flags;

/// Flags that change what code means, and that the analysis does not follow. One that ends in `=` has any value.
const NOT_FOLLOWED: [&str; 24] = [
    "-m16",
    "-mx32",
    "-mint8",
    "-mlarge",
    "-mdouble=64",
    "-mlong-double=64",
    "-mlong-double-64",
    "-mlong-double-128",
    "-m128bit-long-double",
    "-m96bit-long-double",
    "-malign-double",
    "-mabi=ilp32",
    "-mabi=ilp32e",
    "-mabi=apcs-gnu",
    "-mabi=atpcs",
    "-mstructure-size-boundary=32",
    "-mstructure-size-boundary=64",
    "-fshort-double",
    "-fsso-struct=big-endian",
    "-fwide-exec-charset=",
    "-fplan9-extensions",
    "-traditional-cpp",
    "-undef",
    "-I-",
];
/// The same, for code that uses floating point.
const NOT_FOLLOWED_FOR_FLOATS: [&str; 11] = [
    "-Ofast",
    "-ffast-math",
    "-ffinite-math-only",
    "-funsafe-math-optimizations",
    "-fassociative-math",
    "-freciprocal-math",
    "-fno-signed-zeros",
    "-frounding-math",
    "-ffp-model=fast",
    "-mfpmath=387",
    "-mdaz-ftz",
];

pub(crate) fn is_for_floats(flag: &str) -> bool {
    NOT_FOLLOWED_FOR_FLOATS.contains(&flag)
}

impl Flags {
    /// False if the flag is none of these.
    pub(super) fn take_dialect_flag(&mut self, word: &str) -> bool {
        let dialect = &mut self.options.dialect;
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let charset = Charset::named(value);
        let unusual = charset.filter(|charset| *charset != Charset::DEFAULT);
        match name {
            "-fwrapv" | "-fno-strict-overflow" => dialect.wraps = true,
            "-fno-wrapv" | "-fstrict-overflow" | "-ftrapv" => dialect.wraps = false,
            "-fno-strict-aliasing" => dialect.aliases_freely = true,
            "-fstrict-aliasing" => dialect.aliases_freely = false,
            "-fpack-struct" if value.is_empty() => dialect.packs_records = true,
            "-fpack-struct" if matches!(value, "1" | "2" | "4" | "8" | "16") => {
                dialect.pack = value.parse().ok()
            }
            "-fno-pack-struct" => dialect.packs_records = false,
            "-funsigned-bitfields" | "-fno-signed-bitfields" => dialect.has_unsigned_fields = true,
            "-fsigned-bitfields" | "-fno-unsigned-bitfields" => dialect.has_unsigned_fields = false,
            "-fms-extensions" => dialect.has_ms_extensions = true,
            "-fno-ms-extensions" => dialect.has_ms_extensions = false,
            "-fsingle-precision-constant" => dialect.has_single_constants = true,
            "-fno-single-precision-constant" => dialect.has_single_constants = false,
            "-trigraphs" | "-ftrigraphs" => dialect.has_trigraphs = true,
            "-finput-charset" if charset.is_some() => dialect.input_charset = unusual,
            "-fexec-charset" if charset.is_some_and(Charset::is_ascii_compatible) => {
                dialect.exec_charset = unusual
            }
            "-finput-charset" | "-fexec-charset" | "-fpack-struct" => self.not_followed.push(word.to_owned()),
            _ => return false,
        }
        true
    }

    /// Keeps the list of what is not followed in step with one more flag.
    pub(super) fn note_if_not_followed(&mut self, word: &str) {
        if word == "-fno-fast-math" {
            self.not_followed.retain(|flag| !is_for_floats(flag));
        } else if word.starts_with("-O") {
            self.not_followed.retain(|flag| flag != "-Ofast");
        }
        let is_it = |flag: &&str| *flag == word || (flag.ends_with('=') && word.starts_with(flag));
        // On RISC-V, this is the usual ABI.
        let is_usual = word == "-mabi=ilp32" && self.platform.target != Some("aarch64");
        if (NOT_FOLLOWED.iter().any(is_it) && !is_usual) || is_for_floats(word) {
            self.not_followed.retain(|flag| flag != word);
            self.not_followed.push(word.to_owned());
        }
    }
}

/// The flags of GCC that one of MSVC's stands for. `None` if it bears on nothing, or is no flag.
pub(super) fn from_msvc(word: &str) -> Option<Vec<String>> {
    let flag = word.strip_prefix(['/', '-'])?;
    let prefixed = [
        ("external:I", "-isystem"),
        ("imsvc", "-isystem"),
        ("FI", "-include"),
        ("I", "-I"),
        ("D", "-D"),
        ("U", "-U"),
        ("source-charset:", "-finput-charset="),
        ("execution-charset:", "-fexec-charset="),
        ("Zp", "-fpack-struct="),
    ];
    let words = match flag {
        "J" => "-funsigned-char -D_CHAR_UNSIGNED",
        "Zp" => "-fpack-struct=1",
        "fp:fast" => "-ffast-math",
        "std:c11" => "-std=gnu11",
        "std:c17" => "-std=gnu17",
        "arch:AVX" => "-mavx",
        "arch:AVX2" => "-mavx2",
        "arch:AVX512" => "-mavx512f",
        "MT" => "-D_MT",
        "MD" => "-D_MT -D_DLL",
        "MTd" => "-D_MT -D_DEBUG",
        "MDd" => "-D_MT -D_DLL -D_DEBUG",
        // Unlike GCC's, these define no macro.
        _ if flag.starts_with('O') => "",
        _ => {
            let translate =
                |(own, gnu): (&str, &str)| Some(vec![format!("{gnu}{}", flag.strip_prefix(own)?)]);
            return prefixed.into_iter().find_map(translate);
        }
    };
    Some(words.split_whitespace().map(str::to_owned).collect())
}

//! The macros that a compiler's flags define, in the notation of [`super::Toolchain::set_all`].

const FAST_MATH: &str = "__FAST_MATH__ __FINITE_MATH_ONLY__ __NO_MATH_ERRNO__";

/// Each of these sets of x86 instructions brings those before it.
const X86_LEVELS: [&str; 9] = ["sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2", "avx512f"];
const X86_EXTRAS: [&str; 9] = ["aes", "pclmul", "sha", "bmi", "bmi2", "fma", "f16c", "popcnt", "lzcnt"];

/// How the names of Arm's processors begin, and the architecture of each. The first that fits counts.
const ARM_PROCESSORS: [(&str, &str); 22] = [
    ("cortex-m23", "v8mbase"),
    ("cortex-m33", "v8mmain+dsp"),
    ("cortex-m35", "v8mmain+dsp"),
    ("cortex-m55", "v8mmain+dsp"),
    ("cortex-m85", "v8mmain+dsp"),
    ("cortex-r52", "v8r"),
    ("cortex-a12", "v7a"),
    ("cortex-a15", "v7a"),
    ("cortex-a17", "v7a"),
    ("cortex-a3", "v8a"),
    ("cortex-a53", "v8a"),
    ("cortex-a55", "v8a"),
    ("cortex-a57", "v8a"),
    ("cortex-a72", "v8a"),
    ("cortex-m0", "v6m"),
    ("cortex-m1", "v6m"),
    ("cortex-m3", "v7m"),
    ("cortex-m", "v7em"),
    ("cortex-r", "v7r"),
    ("cortex-a", "v7a"),
    ("arm9", "v5te"),
    ("arm7", "v4t"),
];

/// Whether it is a `-m` flag that may be passed to a compiler: one that cannot name a file.
pub(super) fn is_for_machine(flag: &str) -> bool {
    let is_plain = |letter: u8| letter.is_ascii_alphanumeric() || b"-+=._".contains(&letter);
    flag.len() > 2
        && flag.starts_with("-m")
        && !flag.starts_with("-mllvm")
        && !flag.starts_with("-module")
        && flag.bytes().all(is_plain)
}

/// For a flag that does the same on every machine.
pub(super) fn common_macros(flag: &str) -> Option<&'static str> {
    Some(match flag {
        "-O0" => "!__OPTIMIZE__ !__OPTIMIZE_SIZE__ __NO_INLINE__",
        "-Os" | "-Oz" => "__OPTIMIZE__ __OPTIMIZE_SIZE__ !__NO_INLINE__",
        "-O" | "-O1" | "-O2" | "-O3" | "-O4" | "-Og" | "-Ofast" => {
            "__OPTIMIZE__ !__OPTIMIZE_SIZE__ !__NO_INLINE__"
        }
        "-fno-inline" => "__NO_INLINE__",
        "-ffast-math" => FAST_MATH,
        "-fno-fast-math" => "!__FAST_MATH__ __FINITE_MATH_ONLY__=0 !__NO_MATH_ERRNO__",
        "-ffinite-math-only" => "__FINITE_MATH_ONLY__",
        "-fno-math-errno" => "__NO_MATH_ERRNO__",
        "-ffreestanding" => "__STDC_HOSTED__=0",
        "-fhosted" => "__STDC_HOSTED__",
        "-fopenmp" => "_OPENMP=201511 _REENTRANT",
        "-fgnu89-inline" => "__GNUC_GNU_INLINE__ !__GNUC_STDC_INLINE__",
        "-fPIC" => "__PIC__=2 __pic__=2 !__PIE__ !__pie__",
        "-fpic" => "__PIC__ __pic__ !__PIE__ !__pie__",
        "-fPIE" => "__PIC__=2 __pic__=2 __PIE__=2 __pie__=2",
        "-fpie" => "__PIC__ __pic__ __PIE__ __pie__",
        "-fno-pic" | "-fno-PIC" | "-fno-pie" | "-fno-PIE" => "!__PIC__ !__pic__ !__PIE__ !__pie__",
        _ => {
            let mut checks = flag.strip_prefix("-fsanitize=")?.split(',');
            checks.find_map(|check| match check {
                "address" => Some("__SANITIZE_ADDRESS__"),
                "thread" => Some("__SANITIZE_THREAD__"),
                _ => None,
            })?
        }
    })
}

/// The last `-O` sets the defaults, and the other flags override those wherever they stand.
pub(super) fn all_common_macros(flags: &[String]) -> String {
    let level = flags.iter().rfind(|flag| flag.starts_with("-O"));
    let others = flags.iter().filter(|flag| !flag.starts_with("-O"));
    let fast = level.filter(|level| *level == "-Ofast").map(|_| FAST_MATH);
    let macros = level.into_iter().chain(others).filter_map(|flag| common_macros(flag));
    fast.into_iter().chain(macros).collect::<Vec<_>>().join(" ")
}

/// For a machine whose compiler cannot be asked.
pub(super) fn machine_macros(target: &str, flags: &[String]) -> String {
    let value = |name: &str| flags.iter().rev().find_map(|flag| flag.strip_prefix(name));
    match target {
        "arm" => arm(flags, value("-march=arm"), value("-mcpu="), value("-mfloat-abi="), value("-mfpu=")),
        "riscv32" | "riscv64" => riscv(value("-march=rv").unwrap_or_default(), value("-mabi=")),
        "x86_64" | "i386" | "win32" | "win64" => x86(flags),
        _ => vec![],
    }
    .join(" ")
}

fn x86(flags: &[String]) -> Vec<String> {
    let mut sets = vec![];
    for flag in flags.iter().filter_map(|flag| flag.strip_prefix("-m")) {
        let name = flag.trim_start_matches("no-");
        let level = X86_LEVELS.iter().position(|set| *set == name);
        match (level, name == flag) {
            (Some(level), true) => sets.extend(&X86_LEVELS[..=level]),
            (Some(level), false) => sets.retain(|set| !X86_LEVELS[level..].contains(set)),
            (None, true) => sets.extend(X86_EXTRAS.iter().find(|set| **set == name)),
            (None, false) => sets.retain(|set| *set != name),
        }
    }
    sets.into_iter().map(|set: &str| format!("__{}__", set.to_uppercase().replace('.', "_"))).collect()
}

fn arm(
    flags: &[String],
    architecture: Option<&str>,
    processor: Option<&str>,
    abi: Option<&str>,
    unit: Option<&str>,
) -> Vec<String> {
    let known = processor.and_then(|name| ARM_PROCESSORS.iter().find(|(start, _)| name.starts_with(start)));
    let Some(written) = architecture.or(known.map(|(_, architecture)| *architecture)) else { return vec![] };
    let name = written
        .split('+')
        .next()
        .unwrap_or(written)
        .replace(['-', '.'], "")
        .replace("v81", "v8")
        .replace("v6sm", "v6m");
    let name = name.trim_start_matches('v').to_uppercase().replace("MAIN", "_MAIN").replace("BASE", "_BASE");
    let version = name.get(..1).unwrap_or("4");
    let profile = ['M', 'R', 'A'].into_iter().find(|letter| name.contains(*letter));
    let is_small = matches!(&*name, "6M" | "8M_BASE");
    let has_thumb2 = version >= "7" && !is_small;
    let mode = flags.iter().rfind(|flag| matches!(&***flag, "-mthumb" | "-marm"));
    let is_thumb = profile == Some('M') || mode.is_some_and(|mode| mode == "-mthumb");
    let has_dsp = match profile {
        Some('M') => {
            name == "7EM" || (written.contains("+dsp") && !processor.is_some_and(|it| it.contains("+nodsp")))
        }
        _ => version >= "5",
    };
    let has_floats = abi.is_some_and(|abi| abi != "soft");
    let is_single = unit
        .filter(|unit| *unit != "auto")
        .map_or(processor.is_some_and(|it| matches!(it, "cortex-m4" | "cortex-m33")), |unit| {
            unit.contains("-sp")
        });
    let mut macros = vec![format!(
        "__ARM_ARCH={version} __ARM_ARCH_{name}__ __ARM_ARCH_ISA_THUMB={}",
        1 + u8::from(has_thumb2)
    )];
    macros.extend(profile.map(|letter| format!("__ARM_ARCH_PROFILE={}", letter as u8)));
    let optional = [
        (is_thumb, "__thumb__"),
        (is_thumb && has_thumb2, "__thumb2__"),
        (profile != Some('M'), "__ARM_ARCH_ISA_ARM"),
        (has_thumb2, "__ARM_FEATURE_CLZ __ARM_FEATURE_SAT"),
        (has_thumb2 && !flags.iter().any(|flag| flag == "-mno-unaligned-access"), "__ARM_FEATURE_UNALIGNED"),
        (has_dsp, "__ARM_FEATURE_DSP"),
        (!has_floats, "__SOFTFP__"),
        (has_floats, if is_single { "__ARM_FP=4" } else { "__ARM_FP=14" }),
        (has_floats && unit.is_some_and(|unit| unit.contains("neon")), "__ARM_NEON __ARM_NEON__"),
        (abi == Some("hard"), "__ARM_PCS_VFP"),
    ];
    macros.extend(optional.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.to_owned()));
    macros
}

/// `set` is what follows `rv`, such as `32imac_zicsr`.
fn riscv(set: &str, abi: Option<&str>) -> Vec<String> {
    let letters = set.split(['_', 'z', 'x']).next().unwrap_or_default().replace('g', "imafd");
    let of_letter = [
        ('e', "__riscv_32e"),
        ('m', "__riscv_mul __riscv_div __riscv_muldiv"),
        ('a', "__riscv_atomic"),
        ('c', "__riscv_compressed"),
        ('f', "__riscv_flen=32 __riscv_fdiv __riscv_fsqrt"),
        ('d', "__riscv_flen=64"),
    ];
    let floats = abi.map(|abi| match abi.chars().last() {
        Some('d') => "__riscv_float_abi_double",
        Some('f') => "__riscv_float_abi_single",
        _ => "__riscv_float_abi_soft",
    });
    let sets = of_letter.into_iter().filter(|(letter, _)| letters.contains(*letter)).map(|(_, words)| words);
    sets.chain(floats).map(str::to_owned).collect()
}

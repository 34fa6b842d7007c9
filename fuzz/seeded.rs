//! The fuzzers' checks on a few inputs that are the same in every run, for `cargo test`.

#[allow(unreachable_pub, dead_code, unused_imports, reason = "it is also the fuzzers' library")]
mod checks;
mod findings;

use std::path::Path;
use std::{fs, panic};

use fastrand::Rng;
use pathlens_c::{Define, Disk, Frontend, Options, Toolchain};
use pathlens_ir::Unit;

/// Checks every seed, and then some that have been rearranged, cut, spliced and given words of a dictionary.
fn mutate(check: fn(&[u8]), seeds: &[Vec<u8>], dictionary: &str, rounds: usize) {
    let mut random = Rng::with_seed(1);
    let words: Vec<_> = dictionary.lines().filter(|line| line.starts_with('"')).map(word).collect();
    assert!(seeds.len() >= 5 && !words.is_empty());
    let mutant = |_| {
        let mut input = random.choice(seeds).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            if random.bool() {
                input = checks::rearrange(&input, &mut random);
                continue;
            }
            let (at, other) = (random.usize(..=input.len()), random.choice(seeds).unwrap());
            let new = match random.u8(..4) {
                0 => vec![],
                1 => vec![random.u8(..)],
                2 => random.choice(&words).unwrap().clone(),
                _ => other
                    .iter()
                    .copied()
                    .skip(random.usize(..=other.len()))
                    .take(random.usize(..60))
                    .collect(),
            };
            input.splice(at..input.len().min(at + random.usize(..8)), new);
        }
        input
    };
    for input in seeds.iter().cloned().chain((0..rounds).map(mutant)) {
        assert!(panic::catch_unwind(|| check(&input)).is_ok(), "on b\"{}\"", input.escape_ascii());
    }
}

/// A line of a libFuzzer dictionary.
fn word(line: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (vec![], &line.as_bytes()[1..line.len() - 1]);
    loop {
        let (byte, length) = match rest {
            [b'\\', b'x', ..] => (u8::from_str_radix(str::from_utf8(&rest[2..4]).unwrap(), 16).unwrap(), 4),
            [b'\\', byte, ..] => (*byte, 2),
            [byte, ..] => (*byte, 1),
            [] => return bytes,
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

macro_rules! targets {
    ($($name:ident $words:ident $rounds:literal)*) => {$(
        #[test]
        fn $name() {
            let dictionary = include_str!(concat!("dictionaries/", stringify!($words), ".dict"));
            mutate(checks::$name::check, &checks::$name::seeds(), dictionary, $rounds);
        }
    )*};
}

targets! {
    preprocessor preprocessor 1000
    c c 1000
    revision c 100
    engine c 100
    index c 3000
    results results 20_000
    mini mini 300
    ktest ktest 20_000
    suite suite 200
}

/// A cut that leaves a function open is an error in the file that was cut.
fn cut_off(text: &str, rounds: usize, compile: impl Fn(&str) -> Unit) {
    let (whole, mut random) = (compile(text), Rng::with_seed(text.len() as u64));
    assert!(whole.problems.iter().all(|problem| !problem.is_error), "{:?}", whole.problems);
    let spans = whole.symbols.iter().filter_map(|symbol| Some(symbol.function()?.source.span()));
    let functions: Vec<_> = spans.filter(|span| span.file.index() == 0).collect();
    for round in 0..rounds {
        let function = random.choice(&functions).unwrap();
        let range = if round % 2 == 0 { function.start + 1..function.end - 1 } else { 0..text.len() as u32 };
        let end = (0..=random.u32(range) as usize).rfind(|at| text.is_char_boundary(*at)).unwrap();
        let unit = compile(&text[..end]);
        checks::check_unit(&unit);
        let has_error =
            unit.problems.iter().any(|problem| problem.is_error && problem.span.file.index() == 0);
        assert!(has_error || round % 2 == 1, "no error after {:?}", text[..end].lines().last());
    }
}

#[test]
fn real_c_cut_off() {
    let frontend = Frontend::new(Toolchain::host());
    for (name, define) in [
        ("jsmn.h", "JSMN_PARENT_LINKS"),
        ("stb/stb_c_lexer.h", "STB_C_LEXER_IMPLEMENTATION"),
        ("stb/stb_image_write.h", "STB_IMAGE_WRITE_IMPLEMENTATION"),
        ("stb/stb_sprintf.h", "STB_SPRINTF_IMPLEMENTATION"),
        ("stb/stb_truetype.h", "STB_TRUETYPE_IMPLEMENTATION"),
    ] {
        let text =
            fs::read_to_string(Path::new("/usr/include").join(name)).expect("scripts/test installs it");
        let options = Options { defines: vec![Define::Set(define.into())], ..Options::default() };
        cut_off(&text, 16, |text| frontend.compile(Path::new(name), text.into(), &options, &Disk));
    }
}

#[test]
fn real_mini_cut_off() {
    for example in checks::mini::examples() {
        let compile = |text: &str| pathlens_mini::compile(Path::new("a.mini"), text.into());
        cut_off(str::from_utf8(&example).unwrap(), 30, compile);
    }
}

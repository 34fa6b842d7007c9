//! Real headers go through with no error.

use std::path::Path;

use pathlens_c::{Disk, Frontend, Options, Toolchain};
use pathlens_ir::{Terminator, verify};

use crate::{compile_cleanly, errors};

const HEADERS: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal \
    stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar \
    wctype unistd fcntl pthread dirent regex netdb arpa/inet sys/socket sys/stat sys/mman sys/wait";

/// Asks for every name, since a system declaration is otherwise never looked at.
#[test]
fn every_declaration_of_the_standard_headers() {
    let includes: String = HEADERS.split(' ').map(|name| format!("#include <{name}.h>\n")).collect();
    let text = format!("#define _GNU_SOURCE\n{includes}");
    let frontend = Frontend::new(Toolchain::host());
    let compile = |wanted: &[String]| {
        frontend
            .compile_with((Path::new("a.c"), text.as_str().into()), &Options::default(), &Disk, wanted, None)
            .0
    };
    let files = compile(&[]).files;
    let words =
        files.iter().flat_map(|file| file.text.split(|char: char| !char.is_alphanumeric() && char != '_'));
    let unit = compile(&words.filter(|word| !word.is_empty()).map(String::from).collect::<Vec<_>>());
    assert_eq!(errors(&unit), [""; 0]);
    assert!(unit.symbols.len() > 1000);
    verify(&unit).unwrap();
}

#[test]
fn libraries_are_lowered_whole() {
    for (defines, path, least) in [
        ("", "/usr/include/jsmn.h", 6),
        ("#define STB_IMAGE_IMPLEMENTATION\n#define STBI_NO_SIMD\n", "/usr/include/stb/stb_image.h", 200),
    ] {
        let unit = compile_cleanly(&format!("{defines}{}", std::fs::read_to_string(path).unwrap()));
        let functions: Vec<_> = unit.symbols.iter().filter_map(|symbol| symbol.function()).collect();
        assert!(functions.len() >= least, "{path}");
        let mut ends =
            functions.iter().flat_map(|function| &function.blocks).map(|block| &block.terminator.0);
        assert!(!ends.any(|end| matches!(end, Terminator::Unsupported(_))), "{path}");
    }
}

//! The function that writes what another reads, going by their names.

use pathlens_ir::{Program, SymbolRef};

use super::is_entry_point;

/// What a reader's name has, and its writer's in place of that.
const OPPOSITES: [(&str, &str); 14] = [
    ("decompress", "compress"),
    ("uncompress", "compress"),
    ("inflate", "deflate"),
    ("decode", "encode"),
    ("decrypt", "encrypt"),
    ("unpack", "pack"),
    ("unescape", "escape"),
    ("deserialize", "serialize"),
    ("unserialize", "serialize"),
    ("unmarshal", "marshal"),
    ("parse", "format"),
    ("parse", "print"),
    ("load", "dump"),
    ("load", "save"),
];

/// The names that it may have.
pub fn writer_names(reader: &str) -> Vec<String> {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    let cases = |(one, other): (&str, &str)| {
        [
            (one.to_owned(), other.to_owned()),
            (capital(one), capital(other)),
            (one.to_uppercase(), other.to_uppercase()),
        ]
    };
    let lowercase = reader.to_lowercase();
    let pairs = OPPOSITES.into_iter().filter(|(own, _)| lowercase.contains(own)).flat_map(cases);
    pairs
        .filter(|(own, _)| reader.contains(own))
        .map(|(own, other)| reader.replacen(&own, &other, 1))
        .collect()
}

/// The first of those that the program has.
pub fn writer_for(program: &Program, reader: SymbolRef) -> Option<SymbolRef> {
    let find = |name: &String| {
        program.symbols().find(|at| *program.symbol(*at).name == **name && is_entry_point(program, *at))
    };
    writer_names(&program.symbol(reader).name).iter().find_map(find)
}

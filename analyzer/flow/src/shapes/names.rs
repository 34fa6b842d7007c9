//! Whether a name is that of a length.

/// How surely a name is that of a length.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Naming {
    /// `n` or `count`, which may count anything.
    Weak,
    Strong,
    /// `src_len` for `src`.
    AfterPointer,
}

const STRONG: [&str; 11] =
    ["length", "len", "size", "sz", "siz", "capacity", "cap", "nbytes", "bytes", "avail", "left"];
const WEAK: [&str; 12] =
    ["count", "cnt", "num", "max", "nmemb", "nelem", "nelems", "nitems", "remaining", "argc", "n", "l"];

pub(super) fn naming(name: &str, pointer: &str) -> Option<Naming> {
    let squeeze = |text: &str| text.replace('_', "").to_lowercase();
    let (name, pointer) = (squeeze(name), squeeze(pointer));
    // The size of one element is no length.
    if ["elem", "item", "word", "stride"].iter().any(|word| name.starts_with(word)) && name.ends_with("size")
    {
        return None;
    }
    let rest = |word: &&str| name.strip_suffix(*word).or_else(|| name.strip_prefix(*word));
    let is_stem = |stem: &str| {
        let stem = stem.strip_prefix("of").unwrap_or(stem).trim_end_matches('s');
        !stem.is_empty()
            && (pointer.trim_end_matches('s') == stem || (stem.len() > 2 && pointer.starts_with(stem)))
    };
    let digits_match =
        |stem: &str| stem.chars().all(|digit| digit.is_ascii_digit()) && pointer.ends_with(stem);
    if STRONG
        .iter()
        .chain(&WEAK)
        .filter_map(rest)
        .any(|stem| is_stem(stem) || (!stem.is_empty() && digits_match(stem)))
    {
        Some(Naming::AfterPointer)
    } else if STRONG
        .iter()
        .filter_map(rest)
        .any(|stem| matches!(stem, "" | "max" | "buf" | "buffer" | "data" | "in" | "out"))
    {
        Some(Naming::Strong)
    } else if WEAK.contains(&&*name)
        || ["len", "length", "size", "count"].iter().any(|word| name.ends_with(word))
    {
        Some(Naming::Weak)
    } else {
        None
    }
}

/// Whether a variable's name suggests that it counts what a pointer of the other name leads to.
pub fn names_a_length(name: &str, pointer: &str) -> bool {
    naming(name, pointer).is_some()
}

//! The classes of characters in the C locale.

pub(crate) type Ranges = &'static [(u8, u8)];

/// Each class, its bit in glibc's table, and its characters.
pub(crate) const CLASSES: [(&str, u64, Ranges); 12] = [
    ("isupper", 0x100, &[(b'A', b'Z')]),
    ("islower", 0x200, &[(b'a', b'z')]),
    ("isalpha", 0x400, &[(b'A', b'Z'), (b'a', b'z')]),
    ("isdigit", 0x800, &[(b'0', b'9')]),
    ("isxdigit", 0x1000, &[(b'0', b'9'), (b'A', b'F'), (b'a', b'f')]),
    ("isspace", 0x2000, SPACES),
    ("isprint", 0x4000, &[(b' ', b'~')]),
    ("isgraph", 0x8000, &[(b'!', b'~')]),
    ("isblank", 0x1, &[(b'\t', b'\t'), (b' ', b' ')]),
    ("iscntrl", 0x2, &[(0, 0x1f), (0x7f, 0x7f)]),
    ("ispunct", 0x4, &[(b'!', b'/'), (b':', b'@'), (b'[', b'`'), (b'{', b'~')]),
    ("isalnum", 0x8, &[(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')]),
];

pub(crate) const SPACES: &[(u8, u8)] = &[(b'\t', b'\r'), (b' ', b' ')];

/// The function that holds for exactly these characters.
pub(crate) fn class_with(ranges: &[(u8, u8)]) -> Option<&'static str> {
    CLASSES.iter().find(|(.., own)| *own == ranges).map(|(name, ..)| *name)
}

//! The values of constants.

use pathlens_c::literal::{self, Encoding, FloatKind, Integer};

#[test]
fn integers() {
    for (text, value, radix, is_unsigned, longs) in [
        ("0", 0, 8, false, 0),
        ("1'000u", 1000, 10, true, 0),
        ("017L", 15, 8, false, 1),
        ("0b101llu", 5, 2, true, 2),
        ("0XfeULL", 254, 16, true, 2),
    ] {
        assert!(!literal::is_floating(text));
        assert_eq!(literal::integer(text), Ok(Integer { value, radix, is_unsigned, longs }));
    }
    for text in ["08", "0x", "0b2", "1lL", "1uu", "1ulu", "12abc", &"9".repeat(40)] {
        assert!(literal::integer(text).is_err(), "{text}");
    }
}

#[test]
fn floats() {
    for (text, value, kind) in [
        ("1.", 1.0, FloatKind::Double),
        (".5e+1L", 5.0, FloatKind::LongDouble),
        ("0.1f", 0.1f32.into(), FloatKind::Float),
        ("0x1.8p1", 3.0, FloatKind::Double),
        ("0x1p-1074", f64::from_bits(1), FloatKind::Double),
        ("0x1p-1075", 0.0, FloatKind::Double),
        ("0x1.fffffffffffffp1023", f64::MAX, FloatKind::Double),
        ("0x1.000001p0f", 1.0, FloatKind::Float),
        ("0x1.0000010000000000000000000000000001p0f", 1f32.next_up().into(), FloatKind::Float),
        ("0x1p99999999999", f64::INFINITY, FloatKind::Double),
    ] {
        assert!(literal::is_floating(text));
        let float = literal::float(text).unwrap();
        let found = float.value(if kind == FloatKind::Float { 32 } else { 64 }).unwrap();
        assert_eq!((found.to_f64(), float.kind), (value, kind), "{text}");
    }
    for text in ["1e", "1.2.3", "0x1.8", "0x.p1", "1.0q"] {
        assert!(literal::float(text).is_err(), "{text}");
    }
}

#[test]
fn characters() {
    for (text, signed, unsigned) in [
        (r"'\n'", 10, 10),
        (r"'\xff'", -1, 255),
        ("'ab'", 0x6162, 0x6162),
        ("L'é'", 233, 233),
        (r"'\''", 39, 39),
    ] {
        let value = |is_signed| literal::character(text, is_signed).unwrap().value;
        assert_eq!((value(true), value(false)), (signed, unsigned), "{text}");
    }
    for text in ["''", r"'\x'", r"'\u12'", r"'\ud800'", "'a"] {
        assert!(literal::character(text, true).is_err(), "{text}");
    }
}

#[test]
fn strings() {
    let units = |text| literal::string(text, literal::encoding(text)).unwrap();
    assert_eq!(units(r#""\1234\x41\e\"\0""#), [0o123, 52, 0x41, 27, 34, 0]);
    assert_eq!(units(r#"u8"é\u00e9\xe9""#), [0xc3, 0xa9, 0xc3, 0xa9, 0xe9]);
    assert_eq!(units(r#"u"\U0001f600""#), [0xd83d, 0xde00]);
    assert_eq!(literal::string("\"é\"", Encoding::Wide), Ok(vec![0xe9]));
}

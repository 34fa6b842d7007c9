//! Bytes as a C literal.

/// Octal escapes have three digits where a digit follows, so that they never swallow it.
pub fn quoted(bytes: &[u8], quote: char) -> String {
    let escape = |(at, &byte): (usize, &u8)| match byte {
        b'\n' => "\\n".to_owned(),
        b'\r' => "\\r".to_owned(),
        b'\t' => "\\t".to_owned(),
        _ if byte == b'\\' || char::from(byte) == quote => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ if bytes.get(at + 1).is_some_and(u8::is_ascii_digit) => format!("\\{byte:03o}"),
        _ => format!("\\{byte:o}"),
    };
    format!("{quote}{}{quote}", bytes.iter().enumerate().map(escape).collect::<String>())
}

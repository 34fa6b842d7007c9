//! Reading `Content-Length` frames, and finding the next one after a bad one.

use std::io::{self, BufRead, Read};

const LENGTH_HEADER: &str = "content-length:";
const LONGEST_BODY: u64 = 1 << 30;

/// A message's body, or what is wrong with its header.
pub(super) type Frame = Result<Vec<u8>, String>;

/// `None` at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Frame>> {
    let mut length = None;
    let mut has_header = false;
    loop {
        let mut line = vec![];
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        if line.is_empty() && has_header {
            break;
        }
        has_header |= !line.is_empty();
        // The body of a bad frame runs into the next header, so that need not start its line.
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = Some(value.trim().to_owned());
        }
    }
    let Some(length) = length else {
        return Ok(Some(Err("a message has no `Content-Length` header".to_owned())));
    };
    let Some(length) = length.parse().ok().filter(|length| *length <= LONGEST_BODY) else {
        return Ok(Some(Err(format!("`Content-Length: {length}` is not a number up to {LONGEST_BODY}"))));
    };
    let mut body = vec![];
    input.take(length).read_to_end(&mut body)?;
    Ok((body.len() as u64 == length).then_some(Ok(body)))
}

//! Changes that tend to leave a program's syntax whole, and so reach the type checker. Changed bytes seldom do.

use fastrand::Rng;

/// Puts one word, operator or bracketed group in the place of another of its kind, or repeats a statement elsewhere.
pub fn rearrange(input: &[u8], random: &mut Rng) -> Vec<u8> {
    let pieces: Vec<_> = input.chunk_by(|a, b| class(*a) == class(*b) && class(*a) != Class::Other).collect();
    let starts =
        |kind: &dyn Fn(u8) -> bool| Vec::from_iter((0..pieces.len()).filter(|at| kind(pieces[*at][0])));
    let kind = random.u8(..6);
    let candidates = match kind {
        0..=2 => starts(&|byte| class(byte) == Class::Word),
        3 => starts(&|byte| class(byte) == Class::Operator),
        4 => starts(&|byte| byte == b'(' || byte == b'['),
        _ => starts(&|byte| byte == b';'),
    };
    let (Some(&to), Some(&from)) = (random.choice(&candidates), random.choice(&candidates)) else {
        return input.to_vec();
    };
    let (old, new) = match kind {
        0..=3 => (to..to + 1, from..from + 1),
        4 => (to + 1..end(&pieces, to + 1, b""), from + 1..end(&pieces, from + 1, b"")),
        _ => (to..to, from..end(&pieces, from + 1, b";")),
    };
    [&pieces[..old.start], &pieces[new], &pieces[old.end..]].concat().concat()
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Operator,
    Other,
}

fn class(byte: u8) -> Class {
    match byte {
        _ if byte.is_ascii_alphanumeric() || byte == b'_' => Class::Word,
        _ if b"+-*/%&|^<>=!~".contains(&byte) => Class::Operator,
        _ => Class::Other,
    }
}

/// The first bracket that closes one before `start`, or the first `stop` outside brackets.
fn end(pieces: &[&[u8]], start: usize, stop: &[u8]) -> usize {
    let mut depth = 0;
    let ends = |piece: &&[u8]| {
        depth += i32::from(b"([{".contains(&piece[0])) - i32::from(b")]}".contains(&piece[0]));
        depth < 0 || depth == 0 && *piece == stop
    };
    pieces[start..].iter().position(ends).map_or(pieces.len(), |length| start + length)
}

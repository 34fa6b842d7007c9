//! What a glance at a file's text shows, with no preprocessing: the names that it may define or use,
//! and what it includes. It errs toward too many names, since the compiled file has the last word.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// How a generated test file names itself.
const GENERATED_TESTS: [&str; 2] = ["written by pathlens", "PL_RUN("];

/// The hash of a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Word(u64);

#[derive(Default)]
pub(crate) struct Names {
    /// Those at the top level of what may be a public definition.
    pub(super) defined: Vec<Word>,
    /// Those in bodies, initializers and macros, sorted.
    pub(super) used: Vec<Word>,
    pub(super) includes: Vec<Include>,
    pub(super) is_generated: bool,
    /// With `##`, it may use a name that it never spells.
    pub(super) pastes_names: bool,
    /// The macros in lines such as `#include CONFIG_FILE`.
    pub(super) computed_includes: Vec<Word>,
    pub(super) macros: Vec<Word>,
    /// All those outside bodies and macros.
    pub(super) top_level: Vec<Word>,
    /// Of the whole text, with any line endings.
    pub(super) digest: u64,
}

#[derive(Clone)]
pub(super) struct Include {
    pub(super) name: String,
    /// Where its `#` is.
    pub(super) offset: usize,
    /// How many `#if` are open there.
    pub(super) open_groups: usize,
    /// As in `#define LIB_IMPLEMENTATION`, which asks the header for its function bodies.
    pub(super) follows_define: bool,
}

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    at: usize,
    is_header: bool,
    names: Names,
    depth: usize,
    /// The depth of braces at each open `#if`, where its other branches start again.
    groups: Vec<usize>,
    follows_define: bool,
    declaration: Declaration,
}

/// The top-level declaration being read.
#[derive(Default)]
struct Declaration {
    words: Vec<Word>,
    is_private: bool,
    is_extern: bool,
    has_parameters: bool,
    is_in_initializer: bool,
    has_value: bool,
}

impl Word {
    pub(super) fn of(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()))
    }
}

impl Names {
    /// Headers are full of prototypes, so only what has a body or a value counts as defined in one.
    pub(super) fn scan(text: &str, is_header: bool) -> Self {
        let mut scanner = Scanner { text, is_header, ..Scanner::default() };
        while let Some(token) = scanner.token() {
            scanner.take(token);
        }
        scanner.end_declaration();
        let mut names = scanner.names;
        names.digest = text.lines().fold(0, |digest, line| xxh3_64_with_seed(line.as_bytes(), digest));
        names.is_generated =
            GENERATED_TESTS.iter().any(|mark| text.contains(mark)) && text.contains("#include");
        for words in [&mut names.defined, &mut names.used, &mut names.top_level] {
            words.sort_unstable();
            words.dedup();
        }
        names
    }
}

impl<'a> Scanner<'a> {
    fn take(&mut self, token: &'a str) {
        let declaration = &mut self.declaration;
        match token {
            "\n" | "\r" => return,
            "#" => return self.directive(),
            // `extern "C" {`
            "{" if self.depth == 0 && declaration.is_extern && declaration.words.is_empty() => {
                self.end_declaration()
            }
            "{" => {
                if self.depth == 0 && declaration.has_parameters && !declaration.is_in_initializer {
                    declaration.has_value = true;
                    self.end_declaration();
                }
                self.depth += 1;
            }
            "}" => self.depth = self.depth.saturating_sub(1),
            _ if self.depth > 0 => self.note_use(token),
            ";" => self.end_declaration(),
            "(" => declaration.has_parameters = true,
            "=" => (declaration.is_in_initializer, declaration.has_value) = (true, true),
            "static" | "typedef" => declaration.is_private = true,
            "extern" => declaration.is_extern = true,
            _ if is_name(token) => {
                declaration.words.push(Word::of(token));
                if declaration.is_in_initializer {
                    self.note_use(token);
                }
            }
            _ => {}
        }
        self.follows_define = false;
    }

    fn note_use(&mut self, token: &str) {
        self.names.used.extend(is_name(token).then(|| Word::of(token)));
    }

    fn end_declaration(&mut self) {
        let Declaration { words, is_private, is_extern, has_parameters, has_value, .. } =
            std::mem::take(&mut self.declaration);
        self.names.top_level.extend(&words);
        // A macro's arguments may be a whole body.
        if has_parameters && !has_value && !self.is_header {
            self.names.used.extend(&words);
        }
        if !is_private && (has_value || !(is_extern || self.is_header)) {
            self.names.defined.extend(words);
        }
    }

    fn directive(&mut self) {
        let offset = self.at - 1;
        let is_in_line = |token: &&str| !matches!(*token, "\n" | "\r");
        let tokens: Vec<_> = std::iter::from_fn(|| self.token().filter(is_in_line)).collect();
        match tokens[..] {
            ["if" | "ifdef" | "ifndef", ..] => self.groups.push(self.depth),
            ["else" | "elif" | "elifdef" | "elifndef", ..] => {
                self.depth = self.groups.last().copied().unwrap_or(self.depth)
            }
            ["endif", ..] => drop(self.groups.pop()),
            ["define", name, ..] => {
                self.names.macros.push(Word::of(name));
                tokens[2..].iter().for_each(|token| self.note_use(token));
                self.names.pastes_names |= tokens.windows(2).any(|pair| pair == ["#", "#"]);
                self.follows_define = true;
            }
            ["include", ..] => {
                let name = self.text[offset..self.at].split(['"', '<', '>']).nth(1);
                let computed = tokens.get(1).filter(|token| is_name(token));
                self.names.computed_includes.extend(computed.map(|token| Word::of(token)));
                self.names.includes.extend(name.map(|name| Include {
                    name: name.to_owned(),
                    offset,
                    open_groups: self.groups.len(),
                    follows_define: self.follows_define,
                }));
                self.follows_define = false;
            }
            _ => {}
        }
    }

    /// A word, a line break or one other character. Comments, literals and spaces are passed over.
    fn token(&mut self) -> Option<&'a str> {
        loop {
            let rest = &self.text[self.at..];
            let (length, is_token) = match rest.as_bytes() {
                [] => return None,
                [b'/', b'*', ..] => (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false),
                [b'/', b'/', ..] => (rest.find(['\n', '\r']).unwrap_or(rest.len()), false),
                [b'\\', b'\r', b'\n', ..] => (3, false),
                [b'\\', b'\n' | b'\r', ..] => (2, false),
                [b' ' | b'\t', ..] => (1, false),
                [b'"' | b'\'', ..] => (literal_length(rest.as_bytes()), false),
                bytes => (bytes.iter().take_while(|byte| is_in_word(**byte)).count().max(1), true),
            };
            self.at += length;
            if is_token {
                return Some(&rest[..length]);
            }
        }
    }
}

/// The last name in some text: `open` in `PREFIX(open)`.
pub(super) fn last_name(text: &str) -> Option<&str> {
    text.rsplit(|letter: char| letter.is_ascii() && !is_in_word(letter as u8)).find(|word| is_name(word))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

fn is_name(token: &str) -> bool {
    token.bytes().next().is_some_and(|first| is_in_word(first) && !first.is_ascii_digit())
}

/// One that is not closed ends with its line.
fn literal_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match bytes[at..] {
            [] | [b'\n' | b'\r', ..] => return at,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', _, ..] => at += 2,
            [byte, ..] if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
}

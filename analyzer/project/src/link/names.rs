//! What a glance at a file's text shows, with no preprocessing: the names that it may define or use,
//! and what it includes. It errs toward too many names, since the compiled file has the last word.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::tokens::{Tokens, is_name};

/// How a generated test file names itself.
const GENERATED_TESTS: [&str; 2] = ["written by pathlens", "PL_RUN("];

/// The hash of a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Word(u64);

#[derive(Default, Serialize, Deserialize)]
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
    /// Those in other directives than `#define`.
    pub(super) in_directives: Vec<Word>,
    pub(super) is_ascii: bool,
    /// Of the whole text.
    pub(super) digest: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Include {
    pub(super) name: String,
    pub(super) is_in_angle_brackets: bool,
    /// Where its `#` is.
    pub(super) offset: usize,
    /// How many `#if` are open there.
    pub(super) open_groups: usize,
    /// As in `#define LIB_IMPLEMENTATION`, which asks the header for its function bodies.
    pub(super) follows_define: bool,
}

#[derive(Default)]
struct Scanner<'a> {
    tokens: Tokens<'a>,
    is_header: bool,
    names: Names,
    /// A large file has each word hundreds of times.
    used: FxHashSet<Word>,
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
        let mut scanner = Scanner { tokens: Tokens::of(text), is_header, ..Scanner::default() };
        while let Some(token) = scanner.tokens.next() {
            scanner.take(token);
        }
        scanner.end_declaration();
        let mut names = scanner.names;
        names.used.extend(scanner.used);
        names.digest = xxh3_64(text.as_bytes());
        names.is_ascii = text.is_ascii();
        let starts_a_word = |at| !text[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
        let has_mark = |mark: &&str| text.match_indices(*mark).any(|(at, _)| starts_a_word(at));
        names.is_generated = GENERATED_TESTS.iter().any(has_mark) && text.contains("#include");
        for words in [
            &mut names.defined,
            &mut names.used,
            &mut names.top_level,
            &mut names.in_directives,
            &mut names.macros,
        ] {
            words.sort_unstable();
            words.dedup();
        }
        names
    }

    pub(super) fn uses_any(&self, words: &[Word]) -> bool {
        words.iter().any(|word| self.used.binary_search(word).is_ok())
    }

    /// Whether it has a name anywhere.
    pub(super) fn mentions(&self, word: Word) -> bool {
        [&self.used, &self.top_level, &self.in_directives, &self.macros]
            .iter()
            .any(|all| all.binary_search(&word).is_ok())
    }

    /// Whether one can take the other's place in an index.
    pub(super) fn has_same_links(&self, other: &Self) -> bool {
        let [own, others] = [self, other]
            .map(|it| it.includes.iter().map(|include| (&include.name, include.is_in_angle_brackets)));
        (&self.defined, self.is_generated) == (&other.defined, other.is_generated) && own.eq(others)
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
        self.used.extend(is_name(token).then(|| Word::of(token)));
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
        let offset = self.tokens.at - 1;
        let tokens = self.tokens.rest_of_line();
        if let [directive, operands @ ..] = &tokens[..]
            && !matches!(*directive, "define" | "include")
        {
            self.names.in_directives.extend(operands.iter().filter(|it| is_name(it)).map(|it| Word::of(it)));
        }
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
                let name = self.tokens.since(offset).split(['"', '<', '>']).nth(1);
                let computed = tokens.get(1).filter(|token| is_name(token));
                self.names.computed_includes.extend(computed.map(|token| Word::of(token)));
                self.names
                    .in_directives
                    .extend(computed.iter().flat_map(|_| &tokens[1..]).map(|token| Word::of(token)));
                self.names.includes.extend(name.map(|name| Include {
                    name: name.to_owned(),
                    is_in_angle_brackets: tokens.get(1) == Some(&"<"),
                    offset,
                    open_groups: self.groups.len(),
                    follows_define: self.follows_define,
                }));
                self.follows_define = false;
            }
            _ => {}
        }
    }
}

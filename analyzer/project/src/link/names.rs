//! What a glance at a file's text shows, with no preprocessing: the names that it may define or use,
//! and what it includes. It errs toward too many names, since the compiled file has the last word.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::tokens::{Tokens, is_name};

pub(super) const HAS_INCLUDE: [&str; 2] = ["__has_include", "__has_include_next"];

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
    /// Whether it may include or use what the scan does not show, whatever other files define.
    pub(super) is_obscure: bool,
    /// The macros that pass a name on to `__has_include`.
    pub(super) probing_macros: Vec<Word>,
    /// What an `#if` calls with no header's name in sight, as in `__has_include(CONFIG_FILE)`.
    pub(super) called_in_conditions: Vec<Word>,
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
    pub(super) kind: IncludeKind,
    /// Where its `#` is.
    pub(super) offset: usize,
    /// How many `#if` are open there.
    pub(super) open_groups: usize,
    /// As in `#define LIB_IMPLEMENTATION`, which asks the header for its function bodies.
    pub(super) follows_define: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum IncludeKind {
    /// `#include` or `#import`.
    Plain,
    /// `#include_next`.
    Next,
    /// `__has_include`, which reads nothing, but changes when a header comes or goes.
    Probe,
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
        // These trigraphs move the end of a comment or a literal.
        names.is_obscure |= scanner.tokens.is_in_doubt || text.contains("??/") || text.contains("'??'");
        for words in [
            &mut names.defined,
            &mut names.used,
            &mut names.top_level,
            &mut names.in_directives,
            &mut names.macros,
            &mut names.called_in_conditions,
        ] {
            words.sort_unstable();
            words.dedup();
        }
        names.is_generated = names.is_suite(text);
        names
    }

    /// The user may have put something above a suite's heading, or removed it.
    fn is_suite(&self, text: &str) -> bool {
        let is_heading =
            |line: &str| line.starts_with("/* Tests for ") && line.contains(", written by pathlens");
        let has_runner = ["PL_RUN", "pl_report"].iter().all(|name| self.uses_any(&[Word::of(name)]));
        !self.includes.is_empty()
            && (has_runner
                || text.lines().next().is_some_and(is_heading)
                || (text.contains("/* pathlens: ") && text.lines().any(is_heading)))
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
        let [own, others] = [self, other].map(|it| {
            it.includes.iter().map(|include| (&include.name, include.is_in_angle_brackets, include.kind))
        });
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
        let mut line = self.tokens.clone();
        let tokens = self.tokens.rest_of_line();
        if let [directive, operands @ ..] = &tokens[..]
            && !matches!(*directive, "define" | "include")
        {
            self.names.in_directives.extend(operands.iter().filter(|it| is_name(it)).map(|it| Word::of(it)));
        }
        self.note_probes(&tokens, line.clone(), offset);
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
            [directive @ ("include" | "include_next" | "import"), ref operands @ ..] => {
                line.next();
                let kind = if directive == "include_next" { IncludeKind::Next } else { IncludeKind::Plain };
                match (line.header_name(), operands) {
                    (Some(header), _) => self.note_include(header, kind, offset),
                    (None, [name]) if is_name(name) => {
                        self.names.computed_includes.push(Word::of(name));
                        self.names.in_directives.push(Word::of(name));
                    }
                    // Even a system's macro can make a header's name of its arguments.
                    (None, _) => self.names.is_obscure = true,
                }
                self.follows_define = false;
            }
            _ => {}
        }
    }

    /// In a condition, any header's name counts, since a macro may pass it to `__has_include`.
    fn note_probes(&mut self, tokens: &[&str], mut line: Tokens<'a>, offset: usize) {
        let is_condition = match tokens {
            ["if" | "elif", ..] => true,
            ["define", name, body @ ..] if body.iter().any(|it| HAS_INCLUDE.contains(it)) => {
                self.names.probing_macros.push(Word::of(name));
                false
            }
            _ => return,
        };
        for (at, token) in tokens.iter().enumerate() {
            line.next();
            if *token != "(" {
                continue;
            }
            if let Some(header) = line.header_name() {
                self.note_include(header, IncludeKind::Probe, offset);
            } else if is_condition {
                self.names.called_in_conditions.push(Word::of(tokens[at - 1]));
            }
        }
    }

    fn note_include(&mut self, (name, is_in_angle_brackets): (&str, bool), kind: IncludeKind, offset: usize) {
        self.names.includes.push(Include {
            name: name.to_owned(),
            is_in_angle_brackets,
            kind,
            offset,
            open_groups: self.groups.len(),
            follows_define: self.follows_define,
        });
    }
}

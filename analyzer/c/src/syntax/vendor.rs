//! The keywords and placement syntax of IAR, Keil and SDCC, put in GNU C's terms. Most of these words are also
//! plain names somewhere, as `__data` is in glibc, so each counts only where no name could stand.

use std::borrow::Cow;

use super::split::group_end;
use crate::token::{Token, TokenKind};

/// Without their underscores. They say where code or data lies, or how a function is entered.
const NO_MEANING: &str = "interrupt irq fiq swi svc nested monitor task ramfunc root intrinsic stackless naked reentrant \
    critical banked nonbanked using arm thumb interwork weak pure value_in_regs xdata data idata pdata bdata code far near \
    huge tiny flash farflash hugeflash memx generic io data16 data20 ro_placement";
/// Those among them that bear on how the code runs, and so are kept as attributes.
const KEPT: [&str; 12] = [
    "interrupt",
    "irq",
    "fiq",
    "swi",
    "svc",
    "nested",
    "monitor",
    "task",
    "naked",
    "critical",
    "using",
    "weak",
];
/// Keil's compiler for the 8051 has these with no underscores.
const BARE_SPACES: [&str; 7] = ["xdata", "data", "idata", "pdata", "bdata", "code", "far"];
const BARE_AFTER_PARAMETERS: [&str; 3] = ["interrupt", "using", "reentrant"];
const BASIC_TYPES: [&str; 8] = ["char", "short", "int", "long", "float", "double", "signed", "unsigned"];
/// The keywords that an operand may follow, without their underscores.
const BEFORE_OPERANDS: [&str; 10] =
    ["return", "sizeof", "Alignof", "alignof", "case", "else", "do", "extension", "real", "imag"];

/// How far, in tokens, the ends of a declaration are looked for.
const REACH: usize = 1 << 9;

struct Translator<'a> {
    tokens: &'a [Token],
    at: usize,
    out: Vec<Token>,
    /// How many of the tokens are accounted for in `out`.
    done: usize,
    /// The words for registers, such as `sfr`, that the program has declared itself.
    own_types: Vec<&'a str>,
    /// The vendors' words that it has used as plain names.
    own_names: Vec<&'a str>,
    /// No `__endasm` comes after this.
    last_end_of_assembly: usize,
}

pub(super) fn as_gnu(tokens: &[Token]) -> Cow<'_, [Token]> {
    let last_end_of_assembly = tokens.iter().rposition(|token| &*token.text == "__endasm").unwrap_or(0);
    let mut translator = Translator {
        tokens,
        at: 0,
        out: vec![],
        done: 0,
        own_types: vec![],
        own_names: vec![],
        last_end_of_assembly,
    };
    while translator.at < tokens.len() {
        translator.step();
        translator.at = translator.done.max(translator.at + 1);
    }
    if translator.done == 0 {
        return Cow::Borrowed(tokens);
    }
    translator.out.extend_from_slice(&tokens[translator.done..]);
    Cow::Owned(translator.out)
}

/// System headers are full of reserved words, and a search of the whole text turns nearly all of them down.
fn has_no_meaning(word: &str) -> bool {
    NO_MEANING.contains(word) && NO_MEANING.split_ascii_whitespace().any(|known| known == word)
}

impl Translator<'_> {
    fn step(&mut self) {
        let word = &*self.tokens[self.at].text;
        match word {
            "@" if self.before() == "}" && self.if_unset("volatile") == "volatile" => self.unnamed_record(),
            "@" | "_at_" if self.follows_declarator() => self.placement(),
            _ if !self.is_word(self.at) => {}
            "__asm" if self.text(1) == "{" => self.foreign_assembly(group_end(self.tokens, self.at + 1), ";"),
            "__asm"
                if self.at < self.last_end_of_assembly
                    && self.text(1) != "("
                    && !["volatile", "__volatile", "__volatile__", "goto", "inline"]
                        .contains(&self.text(1)) =>
            {
                let length = self.tokens[self.at..].iter().position(|token| &*token.text == "__endasm");
                length.into_iter().for_each(|length| self.foreign_assembly(self.at + length + 1, ""));
            }
            "sfr" | "sfr16" | "sbit" if self.text(1) == ";" && !self.own_types.contains(&word) => {
                self.own_types.push(word)
            }
            "sfr" | "sfr16" | "sbit"
                if self.is_word(self.at + 1) && self.text(2) == "=" && self.is_keyword() =>
            {
                let name = self.text(1).to_owned();
                self.replace(self.length_until(&[";"]), &format!("{} {name}", register_type(word)));
            }
            _ if word.starts_with("__") => self.reserved(&word[2..]),
            _ if BARE_AFTER_PARAMETERS.contains(&word)
                && self.follows_parameters()
                && self.leads_to_body() =>
            {
                self.set_aside(self.argument_length())
            }
            _ if BARE_SPACES.contains(&word) && self.is_among_specifiers() => self.replace(1, ""),
            _ => {}
        }
    }

    fn reserved(&mut self, word: &str) {
        let is_prefix = (self.is_word(self.at + 1) && !self.is_suffix(1)) || self.qualifies_pointee();
        let name = &*self.tokens[self.at].text;
        if matches!(self.text(1), "=" | "," | ";" | ")" | "[")
            && has_no_meaning(word)
            && !self.own_names.contains(&name)
        {
            self.own_names.push(name);
        }
        match word {
            "packed" if matches!(self.text(1), "struct" | "union" | "enum") && self.opens_body(2) => {
                self.replace(2, &format!("{} __attribute__ ( ( packed ) )", self.text(1)))
            }
            "packed" if is_prefix || matches!(self.before(), "}" | "struct" | "union") => {
                self.replace(1, "__attribute__ ( ( packed ) )")
            }
            "noreturn" if is_prefix => self.replace(1, "_Noreturn"),
            "forceinline" if is_prefix => self.replace(1, "inline"),
            "bit" if is_prefix => self.replace(1, "_Bool"),
            "sfr" | "sfr16" | "sfr32" | "sbit" if is_prefix => self.replace(1, register_type(word)),
            "no_init" | "eeprom" | "persistent" if is_prefix => self.replace(1, self.if_unset("volatile")),
            "at" if self.argument_length() > 0 && self.is_word(self.at + 1 + self.argument_length()) => {
                self.replace(1 + self.argument_length(), self.if_unset("volatile"))
            }
            "critical" if self.text(1) == "{" => self.replace(1, ""),
            _ if !has_no_meaning(word) => {}
            _ if self.follows_parameters() && self.leads_to_body() => self.set_aside(self.argument_length()),
            "interrupt" | "swi" | "svc"
                if self.text(1) == "(" && self.is_word(self.at + 1 + self.argument_length()) =>
            {
                self.set_aside(self.argument_length())
            }
            _ if is_prefix
                && !matches!(self.before(), "." | "->" | "struct" | "union" | "enum" | "return" | "=") =>
            {
                self.set_aside(0)
            }
            _ => {}
        }
    }

    /// Takes out this word, and the tokens of its argument.
    fn set_aside(&mut self, argument_length: usize) {
        let word = self.text(0).trim_matches('_');
        let argument = (1..=argument_length).map(|at| self.text(at)).filter(|it| !matches!(*it, "(" | ")"));
        let attribute = format!("__attribute__ ( ( {word} ( {} ) ) )", argument.collect::<String>());
        self.replace(1 + argument_length, if KEPT.contains(&word) { &attribute } else { "" });
    }

    /// `name @ address` or `name @ "section"`. What lies there has a value of its own, unless it is given one.
    fn placement(&mut self) {
        let (is_data, qualifier) = (self.before() != ")", self.if_unset("volatile"));
        let is_address = self.tokens.get(self.at + 1).is_some_and(|next| next.kind != TokenKind::String);
        let token = self.tokens[self.at].clone();
        self.replace(self.length_until(&[";", ",", "=", "{"]), "");
        let mut depth = 0;
        let name = self.out.iter().rposition(|token| {
            depth += i32::from(&*token.text == "]") - i32::from(&*token.text == "[");
            depth == 0 && token.kind == TokenKind::Identifier
        });
        if let Some(name) = name.filter(|_| is_data && is_address && !qualifier.is_empty()) {
            self.out.insert(name, Token { kind: TokenKind::Identifier, text: qualifier.into(), ..token });
        }
    }

    /// A block of bare instructions declares nothing, so it may change any memory.
    fn foreign_assembly(&mut self, end: usize, terminator: &str) {
        let words =
            self.tokens[self.at + 1..end].iter().map(|token| token.text.replace(['"', '\\', ' '], ""));
        let text = words
            .filter(|word| !matches!(&**word, "{" | "}" | "__endasm"))
            .collect::<Vec<_>>()
            .join("\u{a0}");
        self.replace(end - self.at, &format!("__asm__ ( \"{text}\" : : : \"memory\" ) {terminator}"));
    }

    /// Puts these words, which spaces part, in the place of `length` tokens.
    fn replace(&mut self, length: usize, words: &str) {
        let span = self.tokens[self.at].span;
        self.out.extend_from_slice(&self.tokens[self.done..self.at]);
        self.out.extend(words.split(' ').filter(|word| !word.is_empty()).map(|word| {
            let kind = match word.as_bytes()[0] {
                b'"' => TokenKind::String,
                b'(' | b')' | b':' | b';' => TokenKind::Punctuator,
                _ => TokenKind::Identifier,
            };
            Token::new(kind, word.into(), span)
        }));
        self.done = (self.at + length).min(self.tokens.len());
    }

    fn text(&self, ahead: usize) -> &str {
        self.tokens.get(self.at + ahead).map_or("", |token| &token.text)
    }

    fn before(&self) -> &str {
        self.tokens.get(self.at.wrapping_sub(1)).map_or("", |token| &token.text)
    }

    fn is_word(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == TokenKind::Identifier)
    }

    /// Whether this word may follow a declared name.
    fn is_suffix(&self, ahead: usize) -> bool {
        matches!(self.text(ahead), "_at_")
            || matches!(self.text(ahead).trim_matches('_'), "attribute" | "asm")
    }

    fn opens_body(&self, ahead: usize) -> bool {
        self.text(ahead) == "{" || self.text(ahead + 1) == "{"
    }

    fn is_among_specifiers(&self) -> bool {
        let follows_type = BASIC_TYPES.contains(&self.before()) || self.before().ends_with("_t");
        BASIC_TYPES.contains(&self.text(1))
            || (follows_type && (self.text(1) == "*" || (self.is_word(self.at + 1) && !self.is_suffix(1))))
    }

    /// As in `char __xdata *p`, and not in `(int)__data * 2` or `a * __data * 2`.
    fn qualifies_pointee(&self) -> bool {
        if self.text(1) != "*" {
            return false;
        }
        let text = |at: usize| self.tokens.get(at).map_or("", |token| &*token.text);
        let is_specifier =
            |at: usize| self.is_word(at) && !BEFORE_OPERANDS.contains(&text(at).trim_matches('_'));
        let stars = self.tokens[..self.at].iter().rev().take(REACH).take_while(|it| &*it.text == "*").count();
        let base = self.at.wrapping_sub(stars + 1);
        let is_own = self.own_names.contains(&self.text(0));
        if !is_specifier(base) {
            return text(base) == "}" && !is_own;
        }
        // Two words in a row are no expression. Otherwise only a declared name can be a factor.
        let first = base.wrapping_sub(1);
        stars == 0
            || is_specifier(first)
            || BASIC_TYPES.contains(&text(base))
            || (!is_own && matches!(text(first), "" | "(" | "," | ";" | "{" | "}"))
    }

    /// `union { A; B; } @ address;` declares its members as registers, each on its own.
    fn unnamed_record(&mut self) {
        let volatile =
            Token { kind: TokenKind::Identifier, text: "volatile".into(), ..self.tokens[self.at].clone() };
        self.replace(self.length_until(&[";"]) + 1, "");
        let mut depth = 0;
        let mut nest = |token: &Token| {
            depth += i32::from(&*token.text == "}") - i32::from(&*token.text == "{");
            depth == 0
        };
        let Some(open) = self.out.iter().rposition(&mut nest) else { return };
        let start = self.out[..open]
            .iter()
            .rposition(|token| token.kind != TokenKind::Identifier)
            .map_or(0, |end| end + 1);
        let whole = self.out.split_off(start);
        let members = &whole[open - start + 1..whole.len() - 1];
        for member in members.split_inclusive(|token| nest(token) && &*token.text == ";") {
            self.out.extend([&volatile].into_iter().chain(member).cloned());
        }
    }

    fn follows_declarator(&self) -> bool {
        let before = &self.tokens[..self.at];
        let is_boundary = |token: &Token| matches!(&*token.text, ";" | "{" | "}");
        let start = self.at - before.iter().rev().take(REACH).take_while(|token| !is_boundary(token)).count();
        let is_statement = before[start..].iter().any(|token| matches!(&*token.text, "=" | "return"));
        let follows_record = start > 0 && &*before[start - 1].text == "}" && self.at > start;
        let has_type = self.at > start + 1 && (self.is_word(start + 1) || &*before[start + 1].text == "*");
        let ends_declarator = matches!(self.before(), "]" | ")") || self.is_word(self.at.wrapping_sub(1));
        !is_statement
            && (has_type || follows_record)
            && ends_declarator
            && !matches!(self.text(1), ";" | "," | "=" | ")" | "[")
    }

    fn follows_parameters(&self) -> bool {
        let last =
            if self.done == self.at { self.out.last() } else { self.tokens.get(self.at.wrapping_sub(1)) };
        last.is_some_and(|token| &*token.text == ")")
    }

    /// A cast or a condition is followed by an operand or a statement, and never by these.
    fn leads_to_body(&self) -> bool {
        let (length, word) = (self.argument_length(), self.text(0).trim_matches('_'));
        let is_for_functions =
            matches!(word, "interrupt" | "using" | "reentrant" | "naked" | "banked" | "critical" | "irq");
        let is_numbered = length == 1;
        let ends_prototype = self.text(1 + length) == ";" && self.text(0).starts_with("__");
        is_for_functions
            && (is_numbered
                || ends_prototype
                || self.text(1 + length) == "{"
                || self.is_word(self.at + 1 + length))
    }

    /// Of the `(3)` or the `3` that follows.
    fn argument_length(&self) -> usize {
        match self.tokens.get(self.at + 1) {
            Some(next) if next.kind == TokenKind::Number => 1,
            Some(next) if &*next.text == "(" => group_end(self.tokens, self.at + 1) - self.at - 1,
            _ => 0,
        }
    }

    /// Whether this word starts a declaration, and the program has not made a type of it.
    fn is_keyword(&self) -> bool {
        !self.own_types.contains(&self.text(0)) && matches!(self.before(), "" | ";" | "}")
    }

    fn length_until(&self, ends: &[&str]) -> usize {
        self.tokens[self.at..].iter().take(REACH).take_while(|token| !ends.contains(&&*token.text)).count()
    }

    /// The word, if the declaration has no initializer and no body.
    fn if_unset(&self, word: &'static str) -> &'static str {
        if self.text(self.length_until(&[";", "=", "{"])) == ";" { word } else { "" }
    }
}

fn register_type(word: &str) -> &'static str {
    match word {
        "sbit" => "volatile _Bool",
        "sfr16" => "volatile unsigned short",
        "sfr32" => "volatile unsigned long",
        _ => "volatile unsigned char",
    }
}

//! Marks the typedef names in a declaration, following scopes, and lists what it declares. This takes
//! any sequence of words: finding errors is left to the parser.

use pathlens_ir::Name;
use rustc_hash::FxHashMap;

use super::keywords::is_specifier;
use super::phrase::Word;
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    Ordinary,
    Tag,
}

/// Whether each name is a type's.
pub(super) type Scope = FxHashMap<Name, bool>;

#[derive(Debug, Default)]
pub(super) struct Scanned {
    /// The names declared, and the tags defined, at file scope.
    pub names: Vec<(Namespace, Name)>,
    /// If the first declarator is a function's: the index of its name, and of the word after it.
    pub function: Option<(usize, usize)>,
    /// The words that use a name which nothing declares.
    pub unknown: Vec<usize>,
    /// The word where nesting passed its limit.
    pub too_deep: Option<usize>,
}

/// `file` is the file scope so far, and `prelude` what it continues.
pub(super) fn scan(words: &mut [Word], file: &mut Scope, prelude: &Scope) -> Scanned {
    let mut scanner =
        Scanner { words, at: 0, depth: 0, scopes: vec![], file, prelude, found: Scanned::default() };
    scanner.declaration(Context::File);
    while !scanner.is_done() {
        scanner.expression("");
        scanner.at += 1;
    }
    scanner.found
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    File,
    Block,
    Member,
    Parameter,
    TypeName,
}

#[derive(Default)]
struct Declarator {
    name: Option<usize>,
    /// Those of the list nearest to the name.
    parameters: Option<Scope>,
}

struct Scanner<'a> {
    words: &'a mut [Word],
    at: usize,
    depth: usize,
    scopes: Vec<Scope>,
    file: &'a mut Scope,
    prelude: &'a Scope,
    found: Scanned,
}

impl Scanner<'_> {
    fn declaration(&mut self, context: Context) {
        let mut is_typedef = self.specifiers();
        while context == Context::File && self.is_at_unknown_type() {
            self.note_if_unknown();
            self.at += 1;
            is_typedef |= self.specifiers();
        }
        let mut is_first = true;
        loop {
            let declarator = self.declarator(context);
            if let Some(name) = declarator.name.filter(|_| context != Context::Member) {
                self.declare(name, is_typedef);
            }
            if context == Context::Block
                && self.peek() == "{"
                && let Some(parameters) = declarator.parameters
            {
                return self.function_body(parameters);
            }
            if let (Context::File, true, Some(parameters)) = (context, is_first, declarator.parameters) {
                self.found.function = declarator.name.map(|name| (name, self.at));
                if self.peek() == "{" || self.starts_type() {
                    return self.function_body(parameters);
                }
            }
            if matches!(context, Context::Parameter | Context::TypeName) {
                return;
            }
            self.expression(",");
            if !self.eat(",") {
                self.eat(";");
                return;
            }
            is_first = false;
        }
    }

    fn function_body(&mut self, parameters: Scope) {
        self.scopes.push(parameters);
        while self.starts_type() {
            self.declaration(Context::Block);
        }
        self.statement();
        self.scopes.pop();
    }

    /// Says whether `typedef` is among them.
    fn specifiers(&mut self) -> bool {
        let (mut is_typedef, mut has_type) = (false, false);
        loop {
            let class = self.peek();
            match class {
                "static" => is_typedef |= self.text() == "typedef",
                "const" | "int" | "type" | "struct" | "enum" | "typeof" => {}
                "name" if self.names_type() && (!has_type || self.is_part_of_complex()) => {
                    self.words[self.at].class = "type";
                }
                _ => return is_typedef,
            }
            has_type |= !matches!(class, "static" | "const");
            self.at += 1;
            match class {
                "struct" => self.nested(Self::record),
                "enum" => self.nested(Self::enumeration),
                "typeof" => self.group(),
                _ => {}
            }
        }
    }

    /// A name that cannot be the one declared. Skipping it still finds that one, for a broken function to keep.
    fn is_at_unknown_type(&self) -> bool {
        self.peek() == "name" && (matches!(self.peek_at(1), "name" | "*") || is_specifier(self.peek_at(1)))
    }

    fn is_part_of_complex(&self) -> bool {
        self.text().starts_with("_Float") && &*self.words[self.at - 1].text == "_Complex"
    }

    fn tag(&mut self) {
        if self.peek() == "name" {
            if self.scopes.is_empty() && matches!(self.peek_at(1), "{" | ":") {
                self.found.names.push((Namespace::Tag, self.words[self.at].text.clone()));
            }
            self.at += 1;
        }
    }

    fn record(&mut self) {
        self.tag();
        if self.eat("{") {
            self.until("}", |scanner| scanner.declaration(Context::Member));
        }
    }

    fn enumeration(&mut self) {
        self.tag();
        let after_type = (1..).find(|ahead| !matches!(self.peek_at(*ahead), "int" | "name" | "type"));
        if matches!(self.peek(), ":" | "::") && after_type.is_some_and(|ahead| self.peek_at(ahead) == "{") {
            self.words[self.at].class = "::";
            self.at += 1;
            self.specifiers();
        }
        if self.eat("{") {
            self.until("}", |scanner| {
                let name = scanner.at;
                if scanner.eat("name") {
                    scanner.expression(",");
                    scanner.declare(name, false);
                }
            });
        }
    }

    fn declarator(&mut self, context: Context) -> Declarator {
        let mut declarator = Declarator::default();
        while self.eat("*") || self.eat("const") {}
        if self.peek() == "name" && context != Context::TypeName {
            declarator.name = Some(self.at);
            self.at += 1;
        } else if self.eat("(") {
            let may_be_abstract = matches!(context, Context::Parameter | Context::TypeName);
            if may_be_abstract && (self.starts_type() || self.peek() == ")") {
                self.nested(Self::parameters);
            } else {
                declarator = self.nested(|scanner| scanner.declarator(context));
                self.eat(")");
            }
        }
        loop {
            if self.eat("(") {
                let parameters = self.nested(Self::parameters);
                declarator.parameters.get_or_insert(parameters);
            } else if self.peek() == "[" {
                self.group();
            } else {
                return declarator;
            }
        }
    }

    fn parameters(&mut self) -> Scope {
        self.scopes.push(Scope::default());
        loop {
            if !self.eat("...") {
                self.declaration(Context::Parameter);
            }
            if !self.eat(",") {
                self.eat(")");
                return self.scopes.pop().unwrap_or_default();
            }
        }
    }

    fn statement(&mut self) {
        while self.label() {}
        if self.starts_type() {
            return self.declaration(Context::Block);
        }
        let class = self.peek();
        if !matches!(class, "{" | "if" | "while" | "switch" | "do" | "for" | "goto") {
            self.expression("");
            self.eat(";");
            return;
        }
        self.at += 1;
        self.scopes.push(Scope::default());
        self.nested(|scanner| scanner.rest_of_statement(class));
        self.scopes.pop();
    }

    fn rest_of_statement(&mut self, keyword: &str) {
        match keyword {
            "{" => return self.until("}", Self::statement),
            "goto" => _ = self.eat("name"),
            "do" => self.statement(),
            "for" if self.eat("(") => self.until(")", Self::statement),
            _ => self.group(),
        }
        self.statement();
        if keyword == "if" && self.eat("else") {
            self.statement();
        }
    }

    fn label(&mut self) -> bool {
        if self.eat("case") {
            self.expression(":");
            self.eat(":");
        } else if matches!(self.peek(), "name" | "default") && self.peek_at(1) == ":" {
            self.at += 2;
        } else {
            return false;
        }
        true
    }

    /// Goes up to `stop`, a semicolon or a closing bracket.
    fn expression(&mut self, stop: &str) {
        let mut open_conditionals = 0;
        loop {
            match self.peek() {
                "" | ";" | ")" | "]" | "}" => return,
                ":" if open_conditionals > 0 => {
                    open_conditionals -= 1;
                    self.at += 1;
                }
                class if class == stop && open_conditionals == 0 => return,
                "(" | "[" | "{" => self.group(),
                "." | "->" | "&&" if self.peek_at(1) == "name" => self.at += 2,
                "offsetof" if self.peek_at(1) == "(" => {
                    self.at += 2;
                    self.nested(|scanner| scanner.declaration(Context::TypeName));
                    _ = self.eat(",") && self.eat("name");
                    self.nested(|scanner| scanner.until(")", |scanner| scanner.expression("")));
                }
                _ if self.starts_type() => self.nested(|scanner| scanner.declaration(Context::TypeName)),
                class => {
                    open_conditionals += usize::from(class == "?");
                    self.note_if_unknown();
                    self.at += 1;
                }
            }
        }
    }

    fn group(&mut self) {
        let closer = match self.peek() {
            "(" => ")",
            "[" => "]",
            "{" => "}",
            _ => return,
        };
        self.at += 1;
        self.nested(|scanner| {
            if closer == ")" && scanner.peek() == "{" {
                scanner.statement();
            }
            scanner.until(closer, |scanner| scanner.expression(""));
        });
    }

    fn until(&mut self, closer: &str, mut part: impl FnMut(&mut Self)) {
        while !self.is_done() && !self.eat(closer) {
            let before = self.at;
            part(self);
            self.at = self.at.max(before + 1);
        }
    }

    fn nested<T: Default>(&mut self, part: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= limits::SYNTAX_DEPTH {
            self.found.too_deep.get_or_insert(self.at.min(self.words.len()) - 1);
            self.at = self.words.len();
            return T::default();
        }
        self.depth += 1;
        let result = part(self);
        self.depth -= 1;
        result
    }

    fn declare(&mut self, at: usize, is_type: bool) {
        let name = self.words[at].text.clone();
        if self.scopes.is_empty() {
            self.found.names.push((Namespace::Ordinary, name.clone()));
        }
        self.scopes.last_mut().unwrap_or(self.file).insert(name, is_type);
    }

    fn starts_type(&self) -> bool {
        is_specifier(self.peek()) || (self.peek() == "name" && self.names_type())
    }

    fn names_type(&self) -> bool {
        self.meaning() == Some(true)
    }

    /// Whether the name here is a type's, if it is declared.
    fn meaning(&self) -> Option<bool> {
        let mut scopes = self.scopes.iter().rev().chain([&*self.file, self.prelude]);
        scopes.find_map(|scope| scope.get(self.text())).copied()
    }

    fn note_if_unknown(&mut self) {
        let is_built_in = |name: &str| {
            name.starts_with("__builtin_") || matches!(name, "true" | "false" | "nullptr" | "__func__")
        };
        if self.peek() == "name" && !is_built_in(self.text()) && self.meaning().is_none() {
            self.found.unknown.push(self.at);
        }
    }

    fn eat(&mut self, class: &str) -> bool {
        let is_there = self.peek() == class;
        self.at += usize::from(is_there);
        is_there
    }

    fn text(&self) -> &str {
        &self.words[self.at].text
    }

    fn peek(&self) -> &'static str {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> &'static str {
        self.words.get(self.at + ahead).map_or("", |word| word.class)
    }

    fn is_done(&self) -> bool {
        self.at >= self.words.len()
    }
}

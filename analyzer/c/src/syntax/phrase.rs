//! One declaration's tokens as the grammar's words, with attributes and pragmas set aside.

use pathlens_ir::{Name, Span};

use super::keywords::class;
use super::split::group_end;
use crate::literal;
use crate::token::{Token, TokenKind};

#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// What the grammar sees.
    pub class: &'static str,
    pub text: Name,
    pub span: Span,
    pub is_position: bool,
}

/// An attribute that changes layout or meaning. A `usize` counts the phrase's attribute arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Attribute {
    Packed,
    Aligned(Option<usize>),
    VectorSize(usize),
    Mode(Name),
    NoReturn,
    Cleanup(usize),
    GnuInline,
    MsLayout(bool),
    /// Any other, without its underscores, and the text of each of its arguments.
    Named(Name, Vec<Name>),
    /// One that changes layout in a way that is not followed, or that stands in another's argument.
    Unsupported(Name),
    /// The `#pragma pack` in force at the closing brace that this follows.
    Pack(u64),
    /// That of the `asm` that this stands before.
    Assembly(Assembly),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Assembly {
    /// Its string literals, as written.
    pub text: String,
    /// Each operand's constraint, and which of the phrase's attribute arguments it is.
    pub outputs: Vec<(Name, usize)>,
    pub inputs: Vec<(Name, usize)>,
    pub clobbers_memory: bool,
    pub may_jump: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Phrase {
    /// The declaration, then the arguments of its attributes.
    pub words: Vec<Word>,
    /// How many words the declaration has.
    pub length: usize,
    /// Each with the index of the word that it stands before, in order.
    pub attributes: Vec<(usize, Attribute)>,
}

/// The state of `#pragma pack`.
#[derive(Clone, Debug, Default)]
pub(super) struct Packing {
    current: Option<u64>,
    /// Each with the name that its `push` gave it, if any.
    saved: Vec<(Option<Name>, Option<u64>)>,
}

impl Phrase {
    pub(super) fn new(tokens: &[Token], packing: &mut Packing) -> Self {
        let mut phrase = Self { words: Vec::with_capacity(tokens.len()), ..Self::default() };
        let mut arguments = vec![];
        phrase.read(tokens, packing, &mut arguments);
        phrase.length = phrase.words.len();
        for argument in arguments {
            phrase.read_argument(argument);
        }
        phrase
    }

    /// Says which argument it is. `group` has its parentheses.
    pub(super) fn add_argument(&mut self, group: &[Token]) -> usize {
        let index = self.words[self.length..].iter().filter(|word| word.class == "@").count();
        self.read_argument(group);
        index
    }

    fn read_argument(&mut self, group: &[Token]) {
        self.push("@", &group[0]);
        let known = self.attributes.len();
        self.read(group, &mut Packing::default(), &mut vec![]);
        // Arguments inside an argument are not kept.
        for (_, attribute) in &mut self.attributes[known..] {
            let name = match attribute {
                Attribute::Aligned(Some(_)) => "aligned",
                Attribute::VectorSize(_) => "vector_size",
                Attribute::Cleanup(_) => "cleanup",
                Attribute::Assembly(it) if it.inputs.len() + it.outputs.len() > 0 => "asm",
                _ => continue,
            };
            *attribute = Attribute::Unsupported(name.into());
        }
    }

    fn read<'t>(&mut self, tokens: &'t [Token], packing: &mut Packing, arguments: &mut Vec<&'t [Token]>) {
        let mut rest = tokens;
        while let Some(token) = rest.first() {
            let mut taken = 1;
            match class(rest) {
                "__extension__" => {}
                "#pragma" => packing.apply(&token.text),
                "attribute" => {
                    taken = group_end(rest, 1);
                    self.attribute_list(&rest[1..taken], arguments);
                }
                "[[" => {
                    taken = group_end(rest, 0);
                    self.attribute_list(&rest[..taken], arguments);
                }
                "_Alignas" => {
                    taken = group_end(rest, 1);
                    self.attach(Attribute::Aligned(Some(arguments.len())));
                    arguments.push(&rest[1..taken]);
                }
                "asm" => taken = self.assembly(rest, arguments),
                class => {
                    self.push(class, token);
                    if let ("}", Some(limit)) = (class, packing.current) {
                        self.attach(Attribute::Pack(limit));
                    }
                }
            }
            rest = &rest[taken..];
        }
    }

    fn attribute_list<'t>(&mut self, tokens: &'t [Token], arguments: &mut Vec<&'t [Token]>) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            at += 1;
            let is_namespace = tokens.get(at).is_some_and(|next| next.text.starts_with(':'));
            if token.kind != TokenKind::Identifier || is_namespace {
                continue;
            }
            let has_group = tokens.get(at).is_some_and(|next| &*next.text == "(");
            let group = if has_group { &tokens[at..group_end(tokens, at)] } else { &[] };
            at += group.len();
            let mut argument = || {
                arguments.push(group);
                arguments.len() - 1
            };
            self.attach(match (token.text.trim_matches('_'), group) {
                ("packed", _) => Attribute::Packed,
                ("aligned" | "align", _) => Attribute::Aligned((group.len() > 2).then(argument)),
                ("vector_size", [_, _, ..]) => Attribute::VectorSize(argument()),
                ("mode", [_, mode, ..]) => Attribute::Mode(mode.text.trim_matches('_').into()),
                ("noreturn" | "Noreturn", _) => Attribute::NoReturn,
                ("cleanup", [_, _, ..]) => Attribute::Cleanup(argument()),
                ("ms_struct", _) => Attribute::MsLayout(true),
                ("gcc_struct", _) => Attribute::MsLayout(false),
                (name @ "scalar_storage_order", _) => Attribute::Unsupported(name.into()),
                ("gnu_inline", _) => Attribute::GnuInline,
                (name, _) => Attribute::Named(name.into(), argument_texts(group)),
            });
        }
    }

    /// Makes one word of `asm volatile (...)`, and says how many tokens that took.
    fn assembly<'t>(&mut self, tokens: &'t [Token], arguments: &mut Vec<&'t [Token]>) -> usize {
        let open = tokens.iter().take_while(|token| token.kind == TokenKind::Identifier).count();
        let end = group_end(tokens, open);
        let mut assembly =
            Assembly { may_jump: tokens[..open].iter().any(|it| &*it.text == "goto"), ..Assembly::default() };
        let (mut at, mut section, mut constraint) = (open + 1, 0, Name::default());
        while let Some(token) = tokens[..end].get(at) {
            let next = group_end(&tokens[..end], at).max(at + 1);
            match (&*token.text, section) {
                (":", _) => section += 1,
                ("::", _) => section += 2,
                (text, 0) if token.kind == TokenKind::String => assembly.text += text.trim_matches('"'),
                ("\"memory\"", 3) => assembly.clobbers_memory = true,
                ("(", 1 | 2) => {
                    let operands = if section == 1 { &mut assembly.outputs } else { &mut assembly.inputs };
                    operands.push((constraint.clone(), arguments.len()));
                    arguments.push(&tokens[at..next]);
                }
                _ if token.kind == TokenKind::String => constraint = token.text.clone(),
                _ => {}
            }
            at = next;
        }
        self.attach(Attribute::Assembly(assembly));
        self.push("asm", &tokens[0]);
        end
    }

    fn push(&mut self, class: &'static str, token: &Token) {
        self.words.push(Word {
            class,
            text: token.text.clone(),
            span: token.span,
            is_position: token.is_position,
        });
    }

    fn attach(&mut self, attribute: Attribute) {
        self.attributes.push((self.words.len(), attribute));
    }
}

/// `group` has its parentheses. Those that macros put around an argument are dropped.
fn argument_texts(group: &[Token]) -> Vec<Name> {
    let inner = group.get(1..group.len().saturating_sub(1)).filter(|inner| !inner.is_empty());
    let text = |mut argument: &[Token]| {
        while argument.len() > 2 && &*argument[0].text == "(" && group_end(argument, 0) == argument.len() {
            argument = &argument[1..argument.len() - 1];
        }
        let words = argument.iter().map(|token| if token.is_position { "__LINE__" } else { &token.text });
        words.collect::<Vec<_>>().join(" ").into()
    };
    inner.into_iter().flat_map(|inner| inner.split(|token| &*token.text == ",")).map(text).collect()
}

impl Packing {
    fn apply(&mut self, pragma: &str) {
        let mut parts = pragma.split(|char: char| !char.is_ascii_alphanumeric() && char != '_');
        if !parts.any(|part| part == "pack") {
            return;
        }
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        let name = parts.get(1).filter(|part| literal::integer(part).is_err()).map(|part| Name::from(*part));
        match parts.first() {
            None => self.current = None,
            Some(&"push") => self.saved.push((name, self.current)),
            Some(&"pop") => self.pop(name),
            Some(_) => {}
        }
        if let Some(number) = parts.last().and_then(|last| literal::integer(last).ok()) {
            self.current = u64::try_from(number.value).ok().filter(|limit| limit.is_power_of_two());
        }
    }

    /// Goes back to before the `push` with this name, or else the last. With nothing pushed, the limit stays.
    fn pop(&mut self, name: Option<Name>) {
        if let Some(at) = self.saved.iter().rposition(|(own, _)| name.is_some() && *own == name) {
            self.saved.truncate(at + 1);
        }
        if let Some((_, limit)) = self.saved.pop() {
            self.current = limit;
        }
    }
}

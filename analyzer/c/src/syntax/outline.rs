//! A file's top-level declarations, indexed by name. Those of system headers are parsed on first use.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pathlens_ir::{FileId, Name, Problem, SourceFile};
use rustc_hash::FxHashMap;

use super::diagnose::diagnose;
use super::keywords::BUILT_IN_TYPES;
use super::parsed::parsed;
use super::phrase::{Attribute, Packing, Phrase, Word};
use super::requirements::{self, Required};
use super::scan::{Namespace, Scanned, Scope, scan};
use super::split::Splitter;
use super::too_deep;
use super::tree::{Failure, Node, Tree};
use crate::limits;
use crate::preprocess::Reread;
use crate::problem::{error, refusal};
use crate::shift::Shift;
use crate::token::{Preprocessed, Requirement, Token};

/// How many places are tried for the start of a declaration that follows an unfinished one.
const RESTARTS: usize = 4;

#[derive(Default)]
pub(crate) struct Outline {
    pub items: Vec<Item>,
    /// The limit that ended it, if one did.
    pub refusal: Option<Problem>,
    /// The system items that declare each name.
    declarers: FxHashMap<Name, Vec<(Namespace, usize)>>,
    scope: Scope,
    packing: Packing,
}

/// One top-level declaration.
pub(crate) struct Item {
    pub is_system: bool,
    pub requirements: Vec<Required>,
    phrase: Phrase,
    scanned: Scanned,
    tree: OnceLock<Result<Arc<Tree>, Problem>>,
    header: OnceLock<Option<Tree>>,
    /// Set for a function of the main file that has no notes.
    head: Option<Head>,
}

/// What comes before a function's body.
struct Head {
    /// The last is the body's `{`.
    tokens: Vec<Token>,
    packing: Packing,
}

impl Outline {
    /// What precedes every file.
    pub(crate) fn built_in() -> Self {
        Self {
            scope: BUILT_IN_TYPES.into_iter().map(|name| (name.into(), true)).collect(),
            ..Self::default()
        }
    }

    /// The outline of the tokens that follow this one's.
    pub(crate) fn continued(&self, tokens: &[Token], input: &Preprocessed) -> Self {
        let mut next = Self { packing: self.packing.clone(), ..Self::built_in() };
        next.scope.retain(|name, _| self.scope.get(name) != Some(&false));
        let tokens = &*super::vendor::as_gnu(tokens);
        let splitter = Splitter { tokens, files: &input.files };
        let mut notes: Vec<_> =
            input.requirements.iter().filter(|it| &*it.written.note.word != "invariant").collect();
        notes.sort_by_key(|note| note.written.head());
        let mut broken = 0;
        let is_empty = |part: &Range<usize>| part.len() == 1 && &*tokens[part.start].text == ";";
        for part in splitter.split().into_iter().filter(|part| !is_empty(part)) {
            let Some(mut item) = next.item(&splitter, part.clone(), self) else { continue };
            next.add_requirements(&mut item, &notes, self);
            item.head.take_if(|_| !item.requirements.is_empty());
            if item.is_system || item.syntax().is_ok() {
                next.push(item);
            } else if broken < limits::PROBLEMS {
                broken += 1;
                next.push_broken(item, &splitter, part, self);
            } else {
                let cause = format!("the file has more than the limit of {broken} syntax errors");
                next.refusal = Some(refusal(tokens[part.start].span, &cause));
                break;
            }
        }
        next
    }

    /// Gives functions their new bodies, and tells their places. `None` if one is no function's, or does not parse.
    pub(crate) fn revise(
        &mut self,
        before: &Self,
        bodies: Vec<Reread>,
        shift: &Shift,
        files: &[Arc<SourceFile>],
    ) -> Option<Vec<usize>> {
        let start = |item: &Item| Some(item.head.as_ref()?.tokens.last()?.span.start);
        let place = |body: &Reread| self.items.iter().position(|item| start(item) == Some(body.old_start));
        let places = bodies.iter().map(place).collect::<Option<Vec<_>>>()?;
        let heads = self.items.iter_mut().flat_map(|item| &mut item.head);
        heads.flat_map(|head| &mut head.tokens).for_each(|token| shift.apply(&mut token.span));
        for (place, body) in places.iter().zip(bodies) {
            let Head { mut tokens, packing } = self.items[*place].head.take()?;
            tokens.pop();
            tokens.extend(body.tokens);
            let Cow::Borrowed(tokens) = super::vendor::as_gnu(&tokens) else { return None };
            let splitter = Splitter { tokens, files };
            let [whole] = &splitter.split()[..] else { return None };
            self.packing = packing;
            self.items[*place] =
                self.item(&splitter, whole.clone(), before).filter(|it| it.syntax().is_ok())?;
        }
        Some(places)
    }

    pub(crate) fn declarers(&self, namespace: Namespace, name: &str) -> impl Iterator<Item = usize> {
        let all = self.declarers.get(name).into_iter().flatten();
        all.filter(move |(other, _)| *other == namespace).map(|(_, item)| *item)
    }

    fn item(&mut self, splitter: &Splitter, part: Range<usize>, before: &Self) -> Option<Item> {
        let (tokens, packing) = (&splitter.tokens[part], self.packing.clone());
        let mut phrase = Phrase::new(tokens, &mut self.packing);
        let file = phrase.words[..phrase.length].first()?.span.file;
        let is_system = splitter.files.get(file.index()).is_some_and(|file| file.is_system);
        let scanned = scan(&mut phrase.words, &mut self.scope, &before.scope);
        let has_body = file == FileId(0) && scanned.function.is_some() && &*tokens.last()?.text == "}";
        let open = has_body.then(|| tokens.iter().position(|token| &*token.text == "{")).flatten();
        let head = open.map(|open| Head { tokens: tokens[..=open].to_vec(), packing });
        Some(Item {
            head,
            is_system,
            phrase,
            scanned,
            requirements: vec![],
            tree: OnceLock::new(),
            header: OnceLock::new(),
        })
    }

    /// `all` is ordered by the heads that they stand above.
    fn add_requirements(&mut self, item: &mut Item, all: &[&Requirement], before: &Self) {
        let Some(name) = item.function_name().map(|name| name.span) else { return };
        if all.is_empty() || item.own_words().last().is_none_or(|last| last.class != "}") {
            return;
        }
        let later = &all[all.partition_point(|note| note.written.head() <= (name.file, name.start))..];
        let nearest = later.iter().take_while(|note| note.written.head() == later[0].written.head());
        for note in nearest.filter(|note| note.written.is_above(name)) {
            let mark_types = |trial: &mut Phrase| _ = scan(&mut trial.words, &mut self.scope, &before.scope);
            item.requirements.push(requirements::append(&mut item.phrase, note, mark_types));
        }
        if !item.requirements.is_empty() {
            scan(&mut item.phrase.words[item.phrase.length..], &mut self.scope, &before.scope);
        }
    }

    /// A declaration that lacks its `;` runs into the next, which is saved if it parses alone.
    fn push_broken(&mut self, whole: Item, splitter: &Splitter, part: Range<usize>, before: &Self) {
        let starts = (part.start + 1..part.end).filter(|at| splitter.starts_declaration(*at));
        for start in starts.take(RESTARTS) {
            let rest = self.item(splitter, start..part.end, before).filter(|rest| rest.syntax().is_ok());
            if let Some(rest) = rest
                && let Some(first) = self.item(splitter, part.start..start, before)
            {
                self.push(first);
                return self.push(rest);
            }
        }
        self.push(whole);
    }

    fn push(&mut self, item: Item) {
        if item.is_system {
            for (namespace, name) in &item.scanned.names {
                self.declarers.entry(name.clone()).or_default().push((*namespace, self.items.len()));
            }
        }
        self.items.push(item);
    }
}

impl Item {
    /// Frees the words of a function whose body needs no second look.
    pub(crate) fn forget_body(&mut self) {
        if self.head.is_some() {
            (self.phrase, self.scanned, self.tree) = Default::default();
        }
    }

    pub(crate) fn words(&self) -> &[Word] {
        &self.phrase.words
    }

    pub(crate) fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.phrase.attributes.iter().map(|(_, attribute)| attribute)
    }

    /// The names that it declares at file scope, whether or not it parses.
    pub(crate) fn declared_names(&self) -> impl Iterator<Item = &Name> {
        self.scanned.names.iter().map(|(_, name)| name)
    }

    /// The names that it uses and nothing declares.
    pub(crate) fn unknown_words(&self) -> impl Iterator<Item = &Word> {
        self.scanned.unknown.iter().map(|at| &self.phrase.words[*at])
    }

    /// The words without the arguments of attributes.
    pub(crate) fn own_words(&self) -> &[Word] {
        &self.phrase.words[..self.phrase.length]
    }

    pub(crate) fn syntax(&self) -> Result<Node<'_>, &Problem> {
        let words = self.words();
        let tree = self.tree.get_or_init(|| {
            if words.len() > limits::DECLARATION_TOKENS {
                let limit = limits::DECLARATION_TOKENS;
                return Err(error(words[0].span, format!("this has more than the limit of {limit} tokens")));
            }
            if let Some(at) = self.scanned.too_deep {
                return Err(too_deep(words[at].span));
            }
            parsed(words.iter().map(|word| word.class)).map_err(|failure| match failure {
                Failure::Syntax => diagnose(&self.phrase),
                Failure::TooDeep { at } => too_deep(words[at].span),
            })
        });
        tree.as_ref().map(|tree| tree.declaration(&self.phrase))
    }

    /// The name of the function that this seems to declare first, whether or not it parses.
    pub(crate) fn function_name(&self) -> Option<&Word> {
        self.scanned.function.map(|(name, _)| &self.phrase.words[name])
    }

    /// A declaration made of the words up to the end of that function's declarator.
    pub(crate) fn function_header(&self) -> Option<Node<'_>> {
        let (_, end) = self.scanned.function.filter(|(_, end)| *end <= limits::DECLARATION_TOKENS)?;
        let classes = self.words().iter().take(end).map(|word| word.class).chain([";"]);
        Some(self.header.get_or_init(|| Tree::parse(classes).ok()).as_ref()?.declaration(&self.phrase))
    }
}

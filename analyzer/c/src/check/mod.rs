//! Resolves names and checks types, one top-level declaration at a time. The user's declarations are
//! checked in order. Those of system headers wait until a name of theirs is used.

mod assembly;
mod assertions;
mod atomics;
mod attributes;
mod builtins;
mod calls;
mod constants;
mod conversions;
mod data;
mod declarations;
mod declarators;
mod enums;
mod expressions;
mod functions;
mod initializers;
mod library;
mod listing;
mod literals;
mod missing;
mod operators;
mod parameters;
mod placement;
mod places;
mod promises;
mod records;
mod revision;
mod scopes;
mod shapes;
mod sizes;
mod specifiers;
mod statements;
mod symbols;
mod types;
mod variable_arrays;
mod wide_fields;
mod writes;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_ir::{EnumId, Name, Problem, SourceFile, Symbol, SymbolId, Target, TypeId, Types};
use rustc_hash::{FxHashMap, FxHashSet};

use self::attributes::Aligned;
use self::functions::{FunctionState, PendingBody};
use self::missing::Missing;
pub(crate) use self::promises::note_pragmas;
use self::revision::History;
pub(crate) use self::revision::Paused;
use self::scopes::Scope;
use self::shapes::Shapes;
use self::symbols::Entity;
use self::types::TypeTable;
use crate::syntax::{Extent, Item, Kind, Namespace, Node, Outline, Word};
use crate::{Dialect, limits, problem};

pub(crate) struct Output {
    pub types: Types,
    pub symbols: Vec<Symbol>,
    pub problems: Vec<Problem>,
    pub has_strict_aliasing: bool,
}

/// Checks and lowers a file, given as its prelude and the rest.
pub(crate) fn check(
    outlines: [&Outline; 2],
    files: &[Arc<SourceFile>],
    target: &Target,
    dialect: Dialect,
    wanted: &[String],
    missing_headers: &[Name],
) -> (Output, Paused) {
    let items: Vec<_> = outlines.iter().flat_map(|outline| &outline.items).collect();
    let mut checker = Checker {
        types: TypeTable::new(target),
        dialect,
        files,
        restricted_aliases: FxHashSet::default(),
        signed_aliases: FxHashSet::default(),
        entities: vec![],
        by_name: FxHashMap::default(),
        file_scope: Scope::default(),
        problems: vec![],
        outlines: outlines.to_vec(),
        pending: FxHashMap::default(),
        history: History::default(),
        is_loaded: vec![false; items.len()],
        items,
        postponed: BTreeSet::new(),
        alignments: FxHashMap::default(),
        missing: Missing::new(missing_headers),
        sized_early: RefCell::default(),
        shapes: Shapes::default(),
        repeats: FxHashMap::default(),
        spent: Spent::default(),
        here: Context::outside(),
    };
    for position in 0..checker.items.len() {
        if !checker.items[position].is_system {
            checker.load_own(position);
        }
    }
    checker.finish(wanted)
}

type Checked<T = ()> = Result<T, Problem>;

struct Checker<'a> {
    types: TypeTable,
    dialect: Dialect,
    files: &'a [Arc<SourceFile>],
    /// The typedefs of `restrict` pointers.
    restricted_aliases: FxHashSet<TypeId>,
    /// Those that say `signed`, which a bit-field then is in any build.
    signed_aliases: FxHashSet<TypeId>,
    /// Indexed by [`SymbolId`]. Those that nothing uses are left out of the unit.
    entities: Vec<Entity>,
    /// The bodies of system headers' functions, until something uses them.
    pending: FxHashMap<SymbolId, PendingBody<'a>>,
    by_name: FxHashMap<Name, SymbolId>,
    file_scope: Scope,
    problems: Vec<Problem>,
    /// The prelude, and the rest.
    outlines: Vec<&'a Outline>,
    items: Vec<&'a Item>,
    is_loaded: Vec<bool>,
    /// Items that define a tag which was mentioned before them.
    postponed: BTreeSet<usize>,
    missing: Missing,
    /// What attributes and packing make of the alignment of members and variables.
    alignments: FxHashMap<Aligned, u64>,
    /// The enums whose size was needed before their definition.
    sized_early: RefCell<FxHashSet<EnumId>>,
    shapes: Shapes,
    /// The last number that was given to a symbol whose name was taken.
    repeats: FxHashMap<Name, usize>,
    spent: Spent,
    history: History,
    here: Context<'a>,
}

/// What counts against the limits of the same names.
#[derive(Default)]
struct Spent {
    chain_depth: usize,
    tokens_repeated: usize,
    data: usize,
    instructions: usize,
}

/// What belongs to the item being checked.
struct Context<'a> {
    position: usize,
    words: &'a [Word],
    /// The scopes inside the file's.
    scopes: Vec<Scope>,
    function: Option<FunctionState>,
    /// The static data whose initializer this is.
    initialized: Option<SymbolId>,
    /// Whether this is an operand of `sizeof` or the like.
    is_unevaluated: bool,
}

impl Context<'_> {
    /// After the last item.
    fn outside() -> Self {
        Self {
            position: usize::MAX,
            words: &[],
            scopes: vec![],
            function: None,
            initialized: None,
            is_unevaluated: false,
        }
    }
}

impl<'a> Checker<'a> {
    /// One of the user's.
    fn load_own(&mut self, position: usize) {
        let problems = self.problems.len();
        self.here.position = position;
        self.load(position);
        if self.problems.len() > problems {
            self.history.entangled.insert(position);
        }
    }

    fn load(&mut self, position: usize) {
        if std::mem::replace(&mut self.is_loaded[position], true) {
            return;
        }
        self.in_item(position, |checker| {
            checker.load_postponed();
            let syntax = checker.items[position].syntax().map_err(Problem::clone);
            if let Err(problem) = syntax.and_then(|node| checker.top_level(node)) {
                checker.recover(problem);
            }
        });
        self.load_postponed();
    }

    /// Loads the system items that declare a name. Only earlier ones may be loaded now: a later one
    /// could need a type that is still being defined.
    fn load_name(&mut self, namespace: Namespace, name: &str) {
        let (prelude, rest) = (self.outlines[0], self.outlines[1]);
        let later = rest.declarers(namespace, name).map(|index| index + prelude.items.len());
        for position in prelude.declarers(namespace, name).chain(later) {
            if position < self.here.position {
                self.load(position);
            } else if namespace == Namespace::Tag && !self.is_loaded[position] {
                self.postponed.insert(position);
            }
        }
    }

    fn load_postponed(&mut self) {
        while let Some(&first) = self.postponed.first().filter(|first| **first < self.here.position) {
            self.postponed.remove(&first);
            self.load(first);
        }
    }

    fn in_item<T>(&mut self, position: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let inner = Context { position, words: self.items[position].words(), ..Context::outside() };
        let outer = std::mem::replace(&mut self.here, inner);
        let result = work(self);
        self.here = outer;
        result
    }

    fn top_level(&mut self, node: Node<'a>) -> Checked {
        if self.spent.chain_depth + node.tree_depth() > limits::CHAIN_DEPTH {
            let limit = limits::CHAIN_DEPTH;
            return Err(error(
                node,
                format!("declarations that need this one nest more than {limit} levels deep"),
            ));
        }
        self.spent.chain_depth += node.tree_depth();
        let result = match node.kind() {
            Kind::FunctionDefinition => self.function_definition(node),
            Kind::Declaration => self.declaration(node).map(drop),
            Kind::StaticAssertion => self.static_assertion(node),
            _ => Ok(()),
        };
        self.spent.chain_depth -= node.tree_depth();
        result
    }

    fn item(&self) -> &'a Item {
        self.items[self.here.position]
    }

    fn unevaluated<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.here.is_unevaluated, true);
        let result = work(self);
        self.here.is_unevaluated = outer;
        result
    }

    fn error(&self, at: Extent, message: impl Into<String>) -> Problem {
        problem::error(at.span(self.here.words), message)
    }

    fn warn(&mut self, at: Extent, message: impl Into<String>) {
        if self.problems.len() < limits::PROBLEMS {
            self.problems.push(problem::warning(at.span(self.here.words), message));
        }
    }
}

fn error(node: Node, message: impl Into<String>) -> Problem {
    problem::error(node.span(), message)
}

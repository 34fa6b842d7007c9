//! Who can get at each global. Only its own unit can name a private one, so units are worked out apart, on demand.

use std::collections::BTreeSet;
use std::ops::BitOr;
use std::sync::OnceLock;

use pathlens_ir::{Definition, Program, SymbolId, SymbolRef, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{Summary, summarize};
use crate::{ERRNO_LOCATORS, Touch};

/// The facts about one program. Threads may share it.
pub struct Flow<'a> {
    program: &'a Program,
    units: Vec<OnceLock<UnitFlow>>,
    exposes_errno: OnceLock<bool>,
    /// What the handlers for each [`Occasion`] read.
    handled: [OnceLock<FxHashSet<SymbolRef>>; 2],
}

/// When the library runs a function that it was given earlier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// At `exit`, or on the return from `main`.
    Exit,
    /// During any call.
    Signal,
}

#[derive(Default)]
struct UnitFlow {
    bodies: FxHashMap<SymbolId, Summary>,
    escaped: BTreeSet<SymbolId>,
    /// The sum of the bodies that code elsewhere can get to run.
    callable: Summary,
}

impl<'a> Flow<'a> {
    /// Does no work yet.
    pub fn new(program: &'a Program) -> Self {
        let units = program.units().iter().map(|_| OnceLock::new()).collect();
        Self { program, units, exposes_errno: OnceLock::new(), handled: Default::default() }
    }

    /// Whether code that does not name a function or a global in its own unit may get at it.
    pub fn is_exposed(&self, at: SymbolRef) -> bool {
        self.program.symbol(at).is_public || self.has_escaped(at)
    }

    /// Whether its own unit stores, returns or hands on a symbol's address.
    pub fn has_escaped(&self, at: SymbolRef) -> bool {
        self.unit(at).escaped.contains(&at.id)
    }

    /// Whether any unit stores, returns or hands on the address of `errno`, so that a pointer may lead to it.
    pub fn exposes_errno(&self) -> bool {
        *self.exposes_errno.get_or_init(|| {
            self.program
                .symbols()
                .any(|at| ERRNO_LOCATORS.contains(&&*self.program.symbol(at).name) && self.has_escaped(at))
        })
    }

    /// Whether any later code may read what was last written to a global.
    pub fn is_live(&self, data: SymbolRef) -> bool {
        self.is_exposed(data) || self.unit(data).bodies.values().any(|body| body.inherits.contains(&data.id))
    }

    /// The functions of its own unit that read or write a global themselves.
    pub fn users(&self, data: SymbolRef) -> impl Iterator<Item = SymbolRef> {
        let bodies = self.unit(data).bodies.iter();
        let users = bodies.filter(move |(_, body)| body.touch(data.id) != Touch::default());
        users.map(move |(id, _)| SymbolRef { id: *id, ..data })
    }

    /// What a function and all that it reaches do to a global by name.
    pub fn touch(&self, function: SymbolRef, data: SymbolRef) -> Touch {
        let mentions = |at: SymbolRef| {
            let body = self.unit(at).bodies.get(&at.id);
            let ids = body.into_iter().flat_map(|body| body.reads.iter().chain(&body.writes));
            let id = ids.copied().find(|id| self.program.resolve(at.unit, *id) == data)?;
            Some(body?.touch(id))
        };
        self.program.closure(function).into_iter().filter_map(mentions).fold(Touch::default(), BitOr::bitor)
    }

    /// What the functions that the outside can call do to a private global.
    pub fn touch_by_callbacks(&self, data: SymbolRef) -> Touch {
        self.unit(data).callable.touch(data.id)
    }

    /// Whether a handler or a destructor, or any function that it reaches, reads a global by name.
    pub fn is_read_at(&self, occasion: Occasion, data: SymbolRef) -> bool {
        let find = || {
            let bodies = self.handlers(occasion).into_iter().flat_map(|at| self.program.closure(at));
            let reads = bodies.filter_map(|at| Some((at.unit, &self.unit(at).bodies.get(&at.id)?.reads)));
            reads.flat_map(|(unit, ids)| ids.iter().map(move |id| self.program.resolve(unit, *id))).collect()
        };
        self.handled[occasion as usize].get_or_init(find).contains(&data)
    }

    fn handlers(&self, occasion: Occasion) -> Vec<SymbolRef> {
        let installers: &[&str] = match occasion {
            Occasion::Exit => &["atexit", "on_exit", "at_quick_exit"],
            Occasion::Signal => &["signal", "sigaction", "sigset", "bsd_signal", "__sysv_signal"],
        };
        let (program, mut found) = (self.program, vec![]);
        let installs = |at: &SymbolRef| installers.contains(&&*program.symbol(*at).name);
        for unit in 0..program.units().len() as u32 {
            let all = || program.symbols_of(unit);
            let functions = |ids: &BTreeSet<SymbolId>| -> Vec<_> {
                let symbols = ids.iter().map(|id| program.resolve(unit, *id));
                symbols.filter(|at| program.function(*at).is_some()).collect()
            };
            let is_destructor = |at: &SymbolRef| {
                program.symbol(*at).attributes.others.iter().any(|it| it.starts_with("destructor"))
            };
            found.extend(all().filter(|at| occasion == Occasion::Exit && is_destructor(at)));
            if !all().any(|at| installs(&at)) {
                continue;
            }
            for at in all().filter(|at| program.distinct_references(*at).iter().any(installs)) {
                let flow = self.unit(at);
                let given = flow.bodies.get(&at.id).map(|it| functions(&it.escapes)).unwrap_or_default();
                // One that names no handler has it from elsewhere.
                found.extend(if given.is_empty() { functions(&flow.escaped) } else { given });
            }
        }
        found
    }

    fn unit(&self, of: SymbolRef) -> &UnitFlow {
        self.units[of.unit as usize].get_or_init(|| UnitFlow::new(self.program, of.unit))
    }
}

/// The globals that a function, or any that it reaches, writes by name.
pub fn written_globals(program: &Program, function: SymbolRef) -> Vec<SymbolRef> {
    let bodies =
        program.closure(function).into_iter().filter_map(|at| Some((at.unit, program.function(at)?)));
    let writes = bodies.flat_map(|(unit, body)| {
        summarize(program, unit, body).writes.into_iter().map(move |id| program.resolve(unit, id))
    });
    writes.collect()
}

impl Summary {
    fn touch(&self, id: SymbolId) -> Touch {
        Touch { reads: self.reads.contains(&id), writes: self.writes.contains(&id) }
    }
}

impl UnitFlow {
    fn new(program: &Program, unit: u32) -> Self {
        let (own, mut flow) = (&program.units()[unit as usize], Self::default());
        // The IR lacks some code, which may do anything with the names in it.
        let mut unseen = FxHashSet::default();
        for (id, symbol) in own.symbol_ids().zip(&own.symbols) {
            let span = match &symbol.definition {
                Definition::Function(function) => {
                    let body = summarize(program, unit, function);
                    flow.escaped.extend(&body.escapes);
                    flow.bodies.insert(id, body);
                    let mut ends = function.blocks.iter().map(|block| &block.terminator.0);
                    ends.any(|end| matches!(end, Terminator::Unsupported(_))).then(|| function.source.span())
                }
                Definition::Data(data) => {
                    flow.escaped.extend(data.addresses.iter().map(|address| address.symbol));
                    None
                }
                Definition::Broken { span, .. } => Some(*span),
                Definition::Missing => None,
            };
            let text =
                span.and_then(|span| own.file(span.file).text.get(span.start as usize..span.end as usize));
            unseen.extend(
                text.unwrap_or_default().split(|letter: char| !letter.is_alphanumeric() && letter != '_'),
            );
        }
        let is_unseen =
            |id: &SymbolId| own.symbol(*id).name.rsplit("::").next().is_some_and(|it| unseen.contains(it));
        flow.escaped.extend(own.symbol_ids().filter(is_unseen));

        // Nothing calls `main` back.
        let is_entry = |id: &SymbolId| {
            let symbol = own.symbol(*id);
            (symbol.is_public && &*symbol.name != "main") || flow.escaped.contains(id)
        };
        let mut pending: Vec<_> = flow.bodies.keys().copied().filter(is_entry).collect();
        let mut seen: FxHashSet<_> = pending.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let Some(body) = flow.bodies.get(&id) else { continue };
            flow.callable.reads.extend(&body.reads);
            flow.callable.writes.extend(&body.writes);
            let next =
                program.distinct_references(SymbolRef { unit, id }).iter().filter(|at| at.unit == unit);
            pending.extend(next.map(|at| at.id).filter(|id| seen.insert(*id)));
        }
        flow
    }
}

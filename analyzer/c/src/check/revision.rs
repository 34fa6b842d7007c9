//! Checks and lowers some bodies again, with the rest of the file as it was.
//!
//! The checker's tables are those of the file's end. So it gives up on a body that uses what comes after it, and on one that
//! leaves anything in them but its own code and data.

use std::sync::Arc;

use pathlens_ir::{Definition, DropsConst, Name, Record, RecordId, SourceFile, SymbolId, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::Aligned;
use super::{Checker, Context, Output};
use crate::shift::Shift;
use crate::syntax::Outline;

/// A checker at the end of a file, which holds none of its text.
pub(crate) struct Paused {
    checker: Checker<'static>,
    /// The positions of the items that it has no more use for, unless they are edited.
    pub settled: Vec<usize>,
}

/// Which item did what, by position.
#[derive(Default)]
pub(super) struct History {
    /// The last to change what a name or a tag means.
    meanings: FxHashMap<Name, usize>,
    records: Vec<(usize, RecordId)>,
    /// Each symbol that it gave another type, with the one before.
    pub types: Vec<(usize, SymbolId, TypeId)>,
    pub writes: FxHashMap<usize, Vec<SymbolId>>,
    /// The writable data whose address it lets escape as a pointer to `const`.
    pub loans: FxHashMap<usize, Vec<SymbolId>>,
    /// Those that have a problem, or a body that declares a typedef, an enum or a name with linkage.
    pub entangled: FxHashSet<usize>,
    /// The one that is being checked again.
    revised: Option<usize>,
}

impl Paused {
    /// `places` are those of the edited functions among the items of the second outline.
    pub(crate) fn revise(
        self,
        outlines: [&Outline; 2],
        files: &[Arc<SourceFile>],
        places: &[usize],
        shift: &Shift,
        wanted: &[String],
    ) -> Option<(Output, Self)> {
        let items = outlines.iter().flat_map(|outline| &outline.items).collect();
        let mut checker = Checker { outlines: outlines.to_vec(), items, files, ..self.checker };
        (!checker.missing.any() && checker.sized_early.get_mut().is_empty()).then_some(())?;
        checker.move_spans(shift);
        checker.forget_writes(Context::outside().position);
        places.iter().try_for_each(|place| checker.revise_body(outlines[0].items.len() + place))?;
        Some(checker.finish(wanted))
    }
}

impl Checker<'_> {
    pub(super) fn pause(mut self) -> Paused {
        let is_settled = |at: &usize| !self.items[*at].is_system && self.is_fully_checked(*at);
        let settled = (0..self.items.len()).filter(is_settled).collect();
        // They are read again if something comes to use them.
        self.pending.values().for_each(|body| self.is_loaded[body.position] = false);
        let Self {
            types,
            dialect,
            restricted_aliases,
            signed_aliases,
            entities,
            by_name,
            file_scope,
            problems,
            is_loaded,
            postponed,
            missing,
            alignments,
            sized_early,
            shapes,
            repeats,
            spent,
            history,
            ..
        } = self;
        let checker = Checker {
            types,
            dialect,
            restricted_aliases,
            signed_aliases,
            entities,
            by_name,
            file_scope,
            problems,
            is_loaded,
            postponed,
            missing,
            alignments,
            sized_early,
            shapes,
            repeats,
            spent,
            history,
            files: &[],
            outlines: vec![],
            items: vec![],
            pending: FxHashMap::default(),
            here: Context::outside(),
        };
        Paused { checker, settled }
    }

    /// A later declaration may say more, or spell the type in another way.
    pub(super) fn retype(&mut self, id: SymbolId, ty: TypeId) {
        let before = std::mem::replace(&mut self.entity(id).symbol.ty, ty);
        self.history.types.extend((before != ty).then_some((self.here.position, id, before)));
    }

    /// A name of the file's scope is declared, or gets a value.
    pub(super) fn note_new_meaning(&mut self, name: &Name) {
        let last = self.history.meanings.entry(name.clone()).or_default();
        *last = self.here.position.max(*last);
    }

    /// A name is looked for in the file's scope.
    pub(super) fn note_use(&mut self, name: &str) {
        let History { revised, meanings, entangled, .. } = &mut self.history;
        entangled.extend(revised.filter(|position| meanings.get(name).is_some_and(|last| last > position)));
    }

    /// Something is declared that the tables keep, even if it stands in a body.
    pub(super) fn note_lasting_declaration(&mut self) {
        self.history.entangled.extend(self.here.function.is_some().then_some(self.here.position));
    }

    pub(super) fn note_members(&mut self, record: RecordId) {
        self.history.records.push((self.here.position, record));
        // A function's head is read again with its body.
        self.history.entangled.extend(self.here.function.is_none().then_some(self.here.position));
    }

    fn move_spans(&mut self, shift: &Shift) {
        self.problems.iter_mut().for_each(|problem| shift.apply(&mut problem.span));
        for symbol in self.entities.iter_mut().map(|entity| &mut entity.symbol) {
            shift.apply(&mut symbol.span);
            match &mut symbol.definition {
                Definition::Function(function) => {
                    let mut whole = function.source.span();
                    shift.apply(&mut whole);
                    if whole != function.source.span() {
                        Arc::make_mut(function).source.spans_mut().for_each(|span| shift.apply(span));
                    }
                }
                Definition::Broken { span, .. } => shift.apply(span),
                Definition::Missing | Definition::Data(_) => {}
            }
        }
    }

    fn forget_writes(&mut self, position: usize) {
        self.history.loans.remove(&position);
        for id in self.history.writes.remove(&position).unwrap_or_default() {
            self.entities[id.index()].symbol.is_written =
                self.history.writes.values().any(|all| all.contains(&id));
        }
    }

    fn revise_body(&mut self, position: usize) -> Option<()> {
        let name = &self.items[position].function_name()?.text;
        let id = *self.by_name.get(name).filter(|id| self.symbol(**id).function().is_some())?;
        self.history.revised = Some(position);
        self.note_use(name);
        (!self.history.entangled.contains(&position)).then_some(())?;

        let statics = format!("{name}::");
        self.by_name.retain(|name, _| !name.starts_with(&statics));
        self.repeats.retain(|name, _| !name.starts_with(&statics));
        self.alignments.retain(|of, _| !matches!(of, Aligned::Local(own, _) if *own == position));
        self.forget_writes(position);
        let entity = self.entity(id);
        entity.symbol.drops_const = DropsConst::Never;
        (entity.symbol.definition, entity.symbol.untranslated, entity.references) =
            (Definition::Missing, None, None);

        for (_, id) in self.history.records.extract_if(.., |(at, _)| *at == position) {
            self.types.records[id.index()] =
                Record { tag: None, is_union: false, layout: None, fields: vec![], file: None };
        }
        let later = self.history.records.iter().filter(|(at, _)| *at > position).map(|(_, id)| id.index());
        let hide = |at: usize| {
            let record = &mut self.types.all.records[at];
            let incomplete =
                Record { tag: record.tag.clone(), layout: None, fields: vec![], file: None, ..*record };
            (at, std::mem::replace(record, incomplete))
        };
        let hidden = Vec::from_iter(later.map(hide));
        let mut retyped =
            Vec::from_iter(self.history.types.iter().filter(|(at, ..)| *at > position).copied());
        for (_, id, ty) in retyped.iter_mut().rev() {
            std::mem::swap(&mut self.entity(*id).symbol.ty, ty);
        }
        self.is_loaded[position] = false;
        self.load_own(position);
        retyped.into_iter().for_each(|(_, id, ty)| self.entity(id).symbol.ty = ty);
        hidden.into_iter().for_each(|(at, record)| self.types.records[at] = record);
        self.history.revised = None;
        (!self.history.entangled.contains(&position)).then_some(())
    }
}

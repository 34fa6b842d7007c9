//! Takes the subtrees that an edit cannot reach from the search of the version before, with no step run.
//!
//! A fault's severity, and whether a side is impossible, are facts about the whole tree. Where the two searches together
//! do not settle one, the whole tree is searched after all.

use std::cell::{LazyCell, RefCell};

use pathlens_ir::{BlockId, Program, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::exploration::{beginnings, sort_paths};
use crate::focus::Focus;
use crate::real::is_one_fault;
use crate::strategy::{Boxed, Sparing};
use crate::{Course, Exploration, Fault, Path, Place, Relations, Request, Severity, Test};

/// The search of the version before, whose seeds are among the request's.
#[derive(Clone, Copy)]
pub struct Reuse<'a> {
    /// What it found.
    pub earlier: &'a Exploration,
    /// In any block but these, both versions do the same, with the same numbers for blocks, nodes and origins.
    pub edited: &'a [(SymbolRef, BlockId)],
    /// How much is searched again.
    pub extent: Extent,
}

/// What a search does for an edit. All but the last only keep a sample of very many paths true.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The paths through the edit run again, and a brief search follows.
    Rerun,
    /// The solver also seeks faults on some of them.
    NearEdit,
    /// All that the edit can reach is searched.
    Whole,
}

impl Request<'_> {
    fn edited(&self) -> &[(SymbolRef, BlockId)] {
        self.reuse.map_or(&[], |it| it.edited)
    }

    pub(crate) fn runs_the_edit(&self, course: &Course) -> bool {
        let edited = self.edited();
        course
            .blocks()
            .any(|(key, block)| edited.iter().any(|(at, own)| *own == block && self.program.key(*at) == key))
    }
}

pub(crate) struct Heir<'a> {
    request: &'a Request<'a>,
    pub earlier: &'a Exploration,
    edit: Focus<'a>,
    spared: RefCell<FxHashSet<u64>>,
}

impl<'a> Heir<'a> {
    /// `None` if nothing can be taken over.
    pub(crate) fn new(request: &'a Request<'a>) -> Option<Self> {
        let Reuse { earlier, edited, extent } = request.reuse?;
        let edit = Focus::new(request.program, request.function, edited.iter().copied().collect());
        let this = Self { request, earlier, edit, spared: RefCell::default() };
        if extent != Extent::Whole {
            this.spared.borrow_mut().extend(beginnings(&Course::default()));
            return Some(this);
        }
        let is_of_use = !this.edit.has_indirect_route
            && earlier.faults.iter().all(|it| it.claim.is_none())
            && (!earlier.cuts.is_empty() || earlier.relations == Relations::default())
            && earlier.paths.iter().any(|path| !request.runs_the_edit(&path.course));
        is_of_use.then_some(this)
    }

    /// The places of the request's seeds whose paths and faults are not taken over.
    pub(crate) fn open_seeds(&self) -> Vec<usize> {
        let paths = self.earlier.paths.iter().map(|it| (&it.course, &it.tests[0].seed));
        let all = paths.chain(self.earlier.faults.iter().map(|it| (&it.course, &it.test.seed)));
        let spared =
            FxHashSet::from_iter(all.filter(|(course, _)| self.is_spared(course)).map(|(_, seed)| seed));
        (0..self.request.seeds.len()).filter(|at| !spared.contains(&self.request.seeds[*at])).collect()
    }

    pub(crate) fn sparing(&'a self, inner: Boxed<'a>) -> Boxed<'a> {
        Box::new(Sparing { inner, edit: &self.edit, spared: &self.spared })
    }

    /// Adds the paths of the subtrees that have been spared so far.
    pub(crate) fn with_paths(&self, mut found: Exploration) -> Exploration {
        // A path that leaks shares its seed with that fault, which comes later.
        let seeds = self.request.seeds;
        let places =
            LazyCell::new(|| FxHashMap::from_iter(seeds.iter().enumerate().rev().map(|(at, it)| (it, at))));
        let place =
            |at: usize, seed| if seeds.get(at) == Some(seed) { Some(at) } else { places.get(seed).copied() };
        let listed = FxHashSet::from_iter(found.paths.iter().map(|path| path.course.hash()));
        let inherit = |(at, path): (usize, &'a Path)| {
            let test = Test { from_seed: Some(place(at, &path.tests[0].seed)?), ..path.tests[0].clone() };
            Some(Path {
                course: path.course.clone(),
                condition: path.condition.clone(),
                end: path.end.clone(),
                tests: vec![test],
                real: None,
            })
        };
        let spared = self
            .earlier
            .paths
            .iter()
            .enumerate()
            .filter(|(_, it)| !listed.contains(&it.course.hash()) && self.is_spared(&it.course));
        found.paths.extend(spared.filter_map(inherit));
        found.stats.reused = (found.paths.len() - listed.len()) as u64;
        found.is_pathless_across_files &= found.paths.is_empty();
        if found.stats.reused > 0 {
            sort_paths(&mut found.paths);
        }
        found
    }

    /// Adds all of those subtrees. `None` if the result could differ from that of a whole search.
    pub(crate) fn complete(&self, found: Exploration) -> Option<Exploration> {
        if self.spared.borrow().is_empty() {
            return Some(found);
        }
        let (earlier, mut found) = (self.earlier, self.with_paths(found));
        // Other inputs may get through code that the edit has left alone.
        found.faults.iter().all(|it| it.claim.is_none() || self.is_edited(&it.place)).then_some(())?;
        let is_found = |old: &Fault, found: &Exploration| found.faults.iter().any(|it| is_one_fault(it, old));
        for old in earlier.faults.iter().filter(|it| self.is_spared(&it.course)) {
            let seeds = Vec::from_iter(
                (0..self.request.seeds.len()).filter(|at| self.request.seeds[*at] == old.test.seed),
            );
            if seeds.is_empty() {
                continue;
            }
            let mut fault = Fault { seeds, ..old.clone() };
            if let Some(own) =
                found.faults.iter().position(|it| is_one_fault(it, old)).map(|at| found.faults.remove(at))
            {
                let seeds = [&fault.seeds[..], &own.seeds].concat();
                fault = Fault { seeds, ..if own.severity > fault.severity { own } else { fault } };
            }
            found.faults.push(fault);
        }
        found.faults.sort_by_key(|it| (it.place.context.function.clone(), it.place.origin, it.kind));
        found.cuts.extend(earlier.cuts.iter().filter(|it| self.is_spared(&it.course)).cloned());
        found.assumptions = [&earlier.assumptions[..], &found.assumptions].concat();
        let mut said = FxHashSet::default();
        found.assumptions.retain(|sentence| said.insert(sentence.clone()));

        let courses = found.paths.iter().map(|it| &it.course).chain(found.faults.iter().map(|it| &it.course));
        let own = courses.flat_map(Course::backward).filter(|it| it.context.caller.is_none());
        let sides = FxHashSet::from_iter(own.map(|it| (it.site, &it.way)));
        let reached = earlier
            .branches
            .reached
            .iter()
            .filter(|(site, way)| sides.contains(&(*site, way)))
            .cloned()
            .collect();
        found.branches.absorb(crate::Branches { reached, ..Default::default() });
        found.branches.all.extend(found.branches.reached.iter().cloned());

        // What only the spared subtrees showed, and no path or fault of theirs records, would be lost.
        let may_go = |old: &Fault| {
            self.is_edited(&old.place) || (old.severity == Severity::Hint && self.request.is_sample())
        };
        let is_whole = earlier.faults.iter().all(|old| may_go(old) || is_found(old, &found))
            && (!found.cuts.is_empty()
                || (earlier.cuts.is_empty()
                    && found.relations == Relations::default()
                    && earlier.branches.reached.is_subset(&found.branches.reached)
                    && found.faults.iter().all(|it| {
                        it.claim.is_some() || is_survived(self.request.program, it, &found.paths)
                    })));
        is_whole.then_some(found)
    }

    fn is_spared(&self, course: &Course) -> bool {
        let spared = self.spared.borrow();
        beginnings(course).any(|hash| spared.contains(&hash)) && !self.request.runs_the_edit(course)
    }

    /// Whether only edited blocks have code of this origin.
    fn is_edited(&self, place: &Place) -> bool {
        blocks_at(self.request.program, place).all(|block| self.request.edited().contains(&block))
    }
}

fn blocks_at<'a>(program: &'a Program, place: &'a Place) -> impl Iterator<Item = (SymbolRef, BlockId)> {
    let body = program.find(&place.context.function).and_then(|at| Some((at, program.function(at)?)));
    let blocks =
        body.into_iter().flat_map(|(at, body)| (0..).map(move |id| (at, BlockId(id))).zip(&body.blocks));
    blocks.filter(|(_, block)| block.origins().any(|it| it == place.origin)).map(|(id, _)| id)
}

/// Whether some path gets through the code of a fault.
fn is_survived(program: &Program, fault: &Fault, paths: &[Path]) -> bool {
    let blocks = Vec::from_iter(
        blocks_at(program, &fault.place).map(|(_, block)| (&fault.place.context.function, block)),
    );
    paths.iter().any(|path| path.course.blocks().any(|block| blocks.contains(&block)))
}

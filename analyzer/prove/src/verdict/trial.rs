//! Runs the two versions side by side, under one set of premises after another.

use pathlens_change::{Edit, Mark, Side, changed_symbols};
use pathlens_ir::{Definition, Instruction, Name, NodeId, SymbolRef, Terminator, Type};
use pathlens_search::{
    Budget, Confirmer, Datum, Exploration, Input, Relations, Request, Route, Seed, covers, flatten,
};
use rustc_hash::FxHashSet;

use crate::contrast::{
    Contrast, Merge, Pair, Part, Premises, Start, Version, Witness, contrast, replay_both, rule_on,
};

/// The share of the work that is left which one comparison may take.
const SHARE: f64 = 0.55;
/// How many pairs of parameters are tried as one object.
const MOST_MERGES: usize = 6;

/// What all comparisons of one edit share.
#[derive(Clone)]
pub(crate) struct Trial<'a> {
    /// The least part of the outcome that is compared.
    pub(crate) least: Part,
    share: f64,
    pub(crate) edit: &'a Edit<'a>,
    pub(crate) relations: [Relations; 2],
    changed_data: FxHashSet<SymbolRef>,
    dropped_claims: Vec<(Name, NodeId)>,
    scratch: [Vec<SymbolRef>; 2],
}

impl<'a> Trial<'a> {
    /// `found` is the new version's exploration.
    pub(crate) fn new(edit: &'a Edit<'a>, found: &Exploration) -> Self {
        let known = &edit.baseline.exploration;
        Self {
            least: Part::Call,
            share: SHARE,
            edit,
            relations: joined([&known.relations, &found.relations], [edit.renames, &edit.backward]),
            changed_data: changed_symbols(edit.programs, &edit.version(Side::Old).reach()),
            dropped_claims: dropped_claims(edit),
            scratch: [scratch(edit, Side::Old, known), scratch(edit, Side::New, found)],
        }
    }

    /// One that passes over lesser differences.
    pub(crate) fn minding(&self, least: Part) -> Self {
        self.down_to(least, self.share)
    }

    /// The same, and whose comparisons take this share of the work.
    pub(crate) fn down_to(&self, least: Part, share: f64) -> Self {
        Self { least, share, ..self.clone() }
    }

    /// The seeds are in the old version's terms. Scenes among them are left out.
    pub(crate) fn replay(&self, seeds: &[Seed]) -> Vec<Witness> {
        self.replay_together(&Vec::from_iter(seeds.iter().filter(|seed| seed.scene().is_none()).cloned()))
    }

    pub(crate) fn replay_scene(&self, seed: Seed) -> Vec<Witness> {
        let mut witnesses = self.replay_together(&[seed]);
        for witness in &mut witnesses {
            for (side, test) in [Side::Old, Side::New].into_iter().zip(witness.tests_mut()) {
                flatten(test, &self.edit.means.request(self.edit.version(side)));
            }
        }
        witnesses
    }

    /// Those that the user's examples and the project's tests give.
    pub(crate) fn replay_examples(&self) -> Vec<Witness> {
        let seeds: Vec<_> =
            self.edit.means.samples.iter().map(|seed| self.edit.backward.seed(seed)).collect();
        let mut witnesses = self.replay(&seeds);
        for [old, new] in witnesses.iter_mut().map(Witness::tests_mut) {
            old.is_example =
                old.from_seed.is_some_and(|at| covers(&seeds[at], old) && covers(&seeds[at], new));
            new.is_example = old.is_example;
        }
        witnesses
    }

    /// Those that the save has already shown, in a glance or on the way to a callee.
    pub(crate) fn replay_clues(&self) -> Vec<Witness> {
        let clues = &self.edit.means.hindsight.clues;
        let scenes = clues.iter().filter(|seed| seed.scene().is_some());
        scenes.flat_map(|seed| self.replay_scene(seed.clone())).chain(self.replay(clues)).collect()
    }

    fn replay_together(&self, seeds: &[Seed]) -> Vec<Witness> {
        if seeds.is_empty() {
            return vec![];
        }
        let mut pair = self.pair(&Premises::default(), seeds);
        for request in [&mut pair.old.request, &mut pair.new.request] {
            request.stop = request.stop.with_grace();
            request.relations = request.relations.for_seeds(seeds);
        }
        replay_both(&pair)
    }

    /// Drops the witnesses on which a concrete run of either version goes otherwise than they say.
    pub(crate) fn confirm(&self, witnesses: &mut Vec<Witness>) {
        let [mut old, mut new] = [Side::Old, Side::New].map(|side| {
            let version = self.edit.version(side);
            Confirmer::new(version.program, version.function, &self.relations[side as usize])
        });
        witnesses.retain(|it| {
            let fault = it.after.as_ref().err().map(|fault| fault.kind);
            it.start != Start::Anytime
                || !it.is_plain
                || !(old.refutes(&it.before.tests[0], None) || new.refutes(it.new_test(), fault))
        });
    }

    /// For each seed that both versions take to the end, whether they give it the same outcome.
    pub(crate) fn rule_on(&self, seeds: &[Seed]) -> Vec<(usize, bool)> {
        rule_on(&self.pair(&Premises::default(), seeds))
    }

    /// Fails with the witnesses, if there are any.
    pub(crate) fn search(
        &self,
        premises: &Premises,
        seeds: &[Seed],
        budget: Option<Budget>,
    ) -> Result<Contrast, Vec<Witness>> {
        let mut pair = self.pair(premises, seeds);
        if let Some(budget) = budget {
            (pair.old.request.budget, pair.new.request.budget) = (budget.clone(), budget);
        }
        let found = contrast(&pair, self.edit.means.cache);
        if found.witnesses.is_empty() { Ok(found) } else { Err(found.witnesses) }
    }

    /// Whether a global that the function may find unwritten starts with another value.
    pub(crate) fn has_changed_start(&self) -> bool {
        let [old, new] = [Side::Old, Side::New].map(|side| self.edit.version(side).program);
        self.changed_data.iter().any(|at| {
            let counterpart = self.edit.programs.counterpart(Side::Old, old.key(*at));
            matches!(old.symbol(*at).definition, Definition::Data(_))
                && counterpart.is_some_and(|to| old.is_written(*at) || new.is_written(to))
        })
    }

    /// Tries two parameters of one type as one object, for each wanted pair of their objects.
    pub(crate) fn merge_parameters(
        &self,
        premises: &Premises,
        is_wanted: impl Fn([&Input; 2]) -> bool,
    ) -> Result<(), Vec<Witness>> {
        let (old, object) =
            (self.edit.version(Side::Old), |at| Input::from(Route::Parameter(at)).then(Route::Target));
        let (Some(body), types) = (old.body(), &old.program.unit(old.function).types) else { return Ok(()) };
        let pointee = |at: usize| {
            let pointee =
                types.pointee(body.parameters[at].ty).filter(|_| !body.parameters[at].is_restricted)?;
            Some(types.bare_id(pointee)).filter(|id| !matches!(types[*id], Type::Function(_)))
        };
        let pairs =
            (0..body.parameters.len()).flat_map(|loose| (0..loose).map(move |anchor| (anchor, loose)));
        let alike =
            pairs.filter(|(anchor, loose)| pointee(*anchor).is_some() && pointee(*anchor) == pointee(*loose));
        for (anchor, loose) in
            alike.filter(|(anchor, loose)| is_wanted([&object(*anchor), &object(*loose)])).take(MOST_MERGES)
        {
            let merge = Some(Merge { loose: object(loose), anchor, offset: 0 });
            self.search(&Premises { merge, ..premises.clone() }, &[], None)?;
        }
        Ok(())
    }

    fn pair<'p>(&'p self, premises: &Premises<'p>, seeds: &'p [Seed]) -> Pair<'p> {
        let edit = self.edit;
        let version = |side: Side, seeds| Version {
            request: Request {
                relations: self.relations[side as usize].clone(),
                ..edit.request(side, seeds, self.share)
            },
            naming: edit.renames_from(side),
            flow: edit.programs.flow(side),
            scratch: &self.scratch[side as usize],
        };
        Pair {
            old: version(Side::Old, seeds),
            new: version(Side::New, &[]),
            partings: &edit.partings[0],
            changed_data: &self.changed_data,
            dropped_claims: &self.dropped_claims,
            premises: premises.clone(),
            least: self.least,
        }
    }
}

/// What either version has found of its pointers, in the terms of each. `renames` lead from each to the other.
pub(crate) fn joined(found: [&Relations; 2], renames: [&pathlens_change::Renames; 2]) -> [Relations; 2] {
    [0, 1].map(|side| {
        let mut all = found[1 - side].renamed(renames[1 - side]);
        all.absorb(found[side].clone());
        all
    })
}

/// The old version's assertions that the edit removed or reworded.
fn dropped_claims(edit: &Edit) -> Vec<(Name, NodeId)> {
    let (old, mut claims) = (edit.version(Side::Old), vec![]);
    for at in edit.programs.edited(Side::Old, old.function) {
        let (Some(body), key) = (old.program.function(at), old.program.key(at)) else { continue };
        for (terminator, origin) in body.blocks.iter().map(|block| &block.terminator) {
            if let Terminator::Fail { precondition: false } = terminator {
                let node = body.source.node_of(*origin);
                let mark = edit.programs.mark(Side::Old, key, node);
                let is_dropped = matches!(mark, None | Some(Mark::Removed | Mark::Changed));
                claims.extend(is_dropped.then(|| (key.clone(), node)));
            }
        }
    }
    claims
}

/// The statics that only this function uses, and that none of its paths reads or shows before it writes them.
fn scratch(edit: &Edit, side: Side, found: &Exploration) -> Vec<SymbolRef> {
    let (version, flow) = (edit.version(side), edit.programs.flow(side));
    let (program, function) = (version.program, version.function);
    let is_candidate = |at: &SymbolRef| {
        program.is_written(*at)
            && !program.symbol(*at).is_public
            && found.cuts.is_empty()
            && found.part.is_none()
    };
    let is_unread = |at: &SymbolRef| {
        let (key, root) = (program.key(*at), Input::from(Route::Global(program.key(*at).clone())));
        let mut tests =
            found.paths.iter().map(|path| &path.tests[0]).chain(found.faults.iter().map(|it| &it.test));
        tests.all(|test| {
            let mut shown = test.outcome.calls.iter().flat_map(|call| &call.arguments);
            let mut inputs = test.seed.0.iter().flat_map(|given| &given.input);
            inputs.all(|input| input.ancestry().all(|it| *it != root))
                && !shown.any(|it| matches!(it, Datum::Symbol { key: own, .. } if own == key))
        })
    };
    // A copy of an array or a struct reads none of it until that is used.
    let used = program.distinct_references(function);
    let is_copied = || {
        let mut names = used.iter().map(|at| &*program.symbol(*at).name);
        program.instructions(function).any(|it| matches!(it, Instruction::CopyBytes { .. }))
            || names.any(|name| name.starts_with("mem") && name != "memset")
    };
    let is_own = |at: &SymbolRef| !flow.has_escaped(*at) && flow.users(*at).all(|user| user == function);
    used.iter()
        .copied()
        .filter(|at| is_candidate(at) && is_own(at) && is_unread(at) && !is_copied())
        .collect()
}

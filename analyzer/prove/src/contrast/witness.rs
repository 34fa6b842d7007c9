//! Makes a witness of a difference, once a run of both versions has shown it.

use std::ops::Range;

use pathlens_exec::describe::path;
use pathlens_exec::inputs::{InputScalar, Provenance, Variable};
use pathlens_exec::machine::{Machine, Scrutiny};
use pathlens_exec::state::State;
use pathlens_exec::tree::trail::Event;
use pathlens_exec::value::Bits;
use pathlens_ir::Name;
use pathlens_search::{Fault, Input, Route, Seed};
use pathlens_solver::Term;
use rustc_hash::FxHashSet;

use super::comparer::{Difference, NEW, OLD};
use super::twins::{End, Twins};
use super::{Hazards, Premises, Witness, replay_both};

/// How many of the old version's inputs a witness looks up the new names of.
const MOST_RENAMED: usize = 256;
/// A value that is made of more inputs singles out none.
const MOST_DECIDERS: usize = 4;

/// A part of an object that only one version reads.
struct LoneInput {
    object: Input,
    bytes: Range<i64>,
    is_raw: bool,
    /// Whether it is a member that the other version lacks.
    is_unpaired: bool,
}

impl LoneInput {
    fn may_be(&self, other: &Self) -> bool {
        let overlap = self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        self.object == other.object
            && ((self.is_unpaired && other.is_unpaired) || (self.is_raw != other.is_raw && overlap))
    }
}

impl<'a> Twins<'a> {
    pub(super) fn add_witness(
        &mut self,
        before: &mut End<'a>,
        after: Result<&mut End<'a>, Box<Fault>>,
        Difference { subject, part, values, .. }: Difference,
    ) {
        let state = after.as_ref().ok().map(|end| &end.state);
        let deciders =
            [deciders(&self.old, &before.state), state.map(|it| deciders(&self.new, it)).unwrap_or_default()];
        let sources = values
            .iter()
            .flatten()
            .filter_map(|(bits, _)| bits.term())
            .flat_map(|it| names_in(&self.new, it))
            .collect();
        let datum = |state: &State<'a>, (bits, ty): (Bits, _)| {
            Variable::new(ty, Provenance::Plain).datum(bits.eval(&self.new.terms, self.new.witness(state)))
        };
        let values = values.zip(state).map(|(values, state)| values.map(|it| datum(state, it)));
        let after = after.map(|end| path(&mut self.new, &mut end.state, &end.halt));
        let before = path(&mut self.old, &mut before.state, &before.halt);
        let (naming, mut renamed) = (self.pair.old.naming, vec![]);
        if !self.have_related_inputs() {
            return self
                .doubt(format!("{subject} may differ, but the versions divide their inputs differently"));
        }
        for old in self.old.inputs.scalars.iter().take(MOST_RENAMED) {
            let input = old.input.renamed(naming);
            let new = self.new.inputs.scalars.iter().find(|new| new.input == input);
            let other_name = new.map(|new| &new.name).filter(|name| **name != old.name);
            renamed.extend(other_name.map(|name| (old.name.clone(), name.clone())));
        }
        let Premises { start, ref merge, hazards, .. } = self.pair.premises;
        let is_plain = merge.is_none() && matches!(hazards, Hazards::None);
        self.found.witnesses.push(Witness {
            before,
            after,
            subject,
            part,
            sources,
            deciders,
            values,
            start,
            is_plain,
            renamed,
        });
    }

    /// False if each version reads a part of some object that the other has no name for, and these may be one.
    fn have_related_inputs(&self) -> bool {
        let (old, new) = (self.lone_inputs(OLD), self.lone_inputs(NEW));
        !old.iter().any(|one| new.iter().any(|other| one.may_be(other)))
    }

    fn lone_inputs(&self, side: usize) -> Vec<LoneInput> {
        let (own, other) = if side == OLD { (&self.old, &self.new) } else { (&self.new, &self.old) };
        let (twin, naming) = (self.twin(side), self.twin(side).own().naming);
        let theirs: FxHashSet<_> = other.inputs.scalars.iter().map(|scalar| &scalar.input).collect();
        let describe = |InputScalar { input, object, leaf, .. }: &InputScalar| {
            let object = own.inputs.object(*object)?;
            let is_raw = matches!(input.route(), Route::Bits(of, ..) if *of == object.input);
            let counterpart = other.inputs.objects_of(&object.input.renamed(naming)).first()?;
            let part = object.shape().and_then(|shape| own.layouts.parts_at(shape, leaf.offset).pop());
            let hops = part.map(|part| part.hops.iter().map(|hop| hop.renamed(naming)).collect());
            let place = other.inputs.object(*counterpart)?.shape().zip(hops);
            let is_unpaired = place.is_some_and(|(shape, hops)| other.layouts.locate(shape, hops).is_none());
            let (object, bytes) = (twin.shared_name(&object.input), leaf.offset..leaf.end());
            Some(LoneInput { object, bytes, is_raw, is_unpaired: is_unpaired && !is_raw })
        };
        let alone = own.inputs.scalars.iter().filter(|it| !theirs.contains(&it.input.renamed(naming)));
        alone.filter_map(describe).collect()
    }

    /// Whether some bits of untyped memory are in two different variables.
    fn has_overlapping_variables(&self) -> bool {
        let piece = |var| match self.new.inputs.identity(var).route() {
            Route::Bits(of, first, width) => Some((of, *first, *width)),
            _ => None,
        };
        let mut pieces: Vec<_> = self.new.terms.all_variables().filter_map(piece).collect();
        pieces.sort_unstable();
        pieces.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[1].1 < pair[0].1 + i64::from(pair[0].2))
    }

    /// Runs both versions afresh on an input that seems to tell them apart.
    pub(super) fn confirm(&mut self, seed: &Seed, subject: &str) {
        let seeds = [seed.renamed(self.pair.new.naming)];
        let mut pair = self.pair.clone();
        let (old, new) = (&mut pair.old.request, &mut pair.new.request);
        old.seeds = &seeds;
        // One run is quick, and worth having even if the search took all the time.
        (old.stop, new.stop) = (old.stop.with_grace(), new.stop.with_grace());
        (old.relations, new.relations) = (self.old.inputs.allowed.clone(), self.new.inputs.allowed.clone());
        new.relations.may_be_null = self.new.inputs.found.may_be_null.clone();
        let witnesses = replay_both(&pair);
        if witnesses.is_empty() {
            self.unconfirmed += 1;
            self.doubt(format!("{subject} may differ, but no run showed it"));
            self.found.wants_bytes_split |= self.has_overlapping_variables();
        }
        self.found.witnesses.extend(witnesses);
    }
}

fn deciders(vm: &Machine, state: &State) -> Vec<(u64, Vec<Name>)> {
    let (mut found, mut seen, mut decision) = (vec![], FxHashSet::default(), None);
    for event in vm.trails.events(state.trail) {
        match (event, decision.take()) {
            (Event::Decision(id), _) => decision = seen.insert(id).then(|| vm.trails.decision(id).hash),
            (Event::Condition(term) | Event::Implied(term, _), Some(hash)) => {
                found.push((hash, names_in(vm, term)))
            }
            _ => {}
        }
    }
    found
}

fn names_in(vm: &Machine, term: Term) -> Vec<Name> {
    let variables = Some(vm.terms.variables(term)).filter(|it| it.len() <= MOST_DECIDERS);
    variables.into_iter().flatten().map(|var| vm.terms.name(*var).clone()).collect()
}

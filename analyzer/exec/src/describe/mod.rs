//! Turning what the machine holds into findings.

mod addresses;
pub mod assumptions;
mod condition;
mod datum;
mod draft;
pub mod effects;
mod faults;
pub mod inputs;
mod message;
mod objects;
mod source_text;
mod staged;
pub mod test;

use std::collections::BTreeMap;

use self::condition::{is_one_of_several, notes};
use self::effects::effects;
use self::inputs::{path_inputs, tidy};
use self::test::finished_test;
use crate::machine::{Halt, Machine};
use crate::state::State;
use crate::tree::Mark;
use crate::tree::condition::MOST_STATES;
use crate::{Condition, Course, Cut, Path, Place, Test};

/// Past this many cuts for one reason, one cut at the root stands for the rest.
const MOST_CUTS: usize = 200;

/// A path whose trails are still the machine's.
#[derive(Clone)]
pub struct Ending {
    pub hash: u64,
    /// Of the states that have ended on it, those that its condition is made from.
    trails: Vec<Mark>,
    place: Place,
    tests: Vec<Test>,
}

impl Ending {
    pub fn new<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, end: &Halt) -> Self {
        let (tests, place) = (tests(vm, state, end), vm.trails.place(state.frame.spot()));
        Self { hash: state.path_hash, trails: vec![state.trail], place, tests }
    }

    /// Takes in one more state that has made the same decisions.
    pub fn add<'p>(&mut self, vm: &mut Machine<'p>, state: &mut State<'p>, end: &Halt) {
        if self.trails.len() < MOST_STATES && is_one_of_several(vm, state) {
            self.trails.push(state.trail);
        }
        if !state.seeds.is_empty() {
            self.tests.retain(|test| test.from_seed.is_some());
            self.tests.extend(tests(vm, state, end));
        }
    }
}

/// They share one tree.
pub fn paths(vm: &Machine, endings: Vec<Ending>) -> Vec<Path> {
    let courses = Course::of(&vm.trails, &Vec::from_iter(endings.iter().map(|it| it.trails[0])));
    let (notes, ends) = notes(vm, &Vec::from_iter(endings.iter().flat_map(|it| &it.trails).copied()));
    let mut states = ends.into_iter().map(|end| (notes.clone(), end));
    let path = |(Ending { trails, place, tests, .. }, course)| Path {
        course,
        condition: Condition::Union(states.by_ref().take(trails.len()).collect()),
        end: place,
        tests,
        real: None,
    };
    endings.into_iter().zip(courses).map(path).collect()
}

pub fn path<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, end: &Halt) -> Path {
    let ending = Ending::new(vm, state, end);
    paths(vm, vec![ending]).remove(0)
}

/// A test for each of the state's seeds, or else a fresh one.
fn tests<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, end: &Halt) -> Vec<Test> {
    let effects = effects(vm, state, end);
    let inputs = path_inputs(vm, state);
    if state.seeds.is_empty() {
        let model = tidy(vm, state, &inputs, &state.model);
        return vec![finished_test(vm, state, &inputs, &effects, &model)];
    }
    let seeds = state.seeds.clone();
    let test = |seed| {
        let model = vm.inputs.seed_model(seed).clone();
        Test { from_seed: Some(seed as usize), ..finished_test(vm, state, &inputs, &effects, &model) }
    };
    seeds.into_iter().map(test).collect()
}

pub fn collect_cuts(vm: &mut Machine) -> Vec<Cut> {
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (reason, spot, trail) in std::mem::take(&mut vm.cuts) {
        by_reason.entry(reason).or_default().push((spot, trail));
    }
    let mut cuts = vec![];
    for (reason, mut places) in by_reason {
        places.dedup();
        if places.len() > MOST_CUTS {
            places = vec![(places[0].0, Mark::default())];
        }
        let courses = Course::of(&vm.trails, &Vec::from_iter(places.iter().map(|(_, trail)| *trail)));
        let cut = |((spot, _), course)| Cut { reason: reason.clone(), place: vm.trails.place(spot), course };
        cuts.extend(places.into_iter().zip(courses).map(cut));
    }
    cuts
}

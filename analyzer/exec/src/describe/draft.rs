//! A test in the making: the values that are chosen, and the objects that it has come to mention.

use pathlens_solver::Model;
use rustc_hash::FxHashMap;

use super::effects::Effects;
use crate::machine::Machine;
use crate::state::State;
use crate::value::{Bits, ObjectId};

pub(super) struct Draft<'a, 'p> {
    pub state: &'a State<'p>,
    pub effects: &'a Effects,
    pub model: &'a Model,
    /// The objects that the test has to mention, with the offsets that pointers into them have.
    pub objects: Vec<(ObjectId, i64, i64)>,
    /// The index of each among them.
    indices: FxHashMap<ObjectId, usize>,
    /// For each answer of the outside, the index of the call that gave it.
    pub askers: FxHashMap<ObjectId, usize>,
}

impl<'a, 'p> Draft<'a, 'p> {
    pub(super) fn new(state: &'a State<'p>, effects: &'a Effects, model: &'a Model) -> Self {
        let mut askers = FxHashMap::default();
        for (index, call) in effects.calls.iter().filter(|call| call.is_call()).enumerate() {
            for answer in &call.answers {
                askers.entry(*answer).or_insert(index);
            }
        }
        Self { state, effects, model, objects: vec![], indices: FxHashMap::default(), askers }
    }

    pub(super) fn holds(&self, vm: &Machine, condition: Bits) -> bool {
        condition.eval(&vm.terms, self.model) != 0
    }

    /// The index of an object in the test.
    pub(super) fn mention(&mut self, object: ObjectId, offset: i64) -> usize {
        let index = *self.indices.entry(object).or_insert_with(|| {
            self.objects.push((object, 0, 0));
            self.objects.len() - 1
        });
        let (_, low, high) = &mut self.objects[index];
        (*low, *high) = (offset.min(*low), offset.max(*high));
        index
    }
}

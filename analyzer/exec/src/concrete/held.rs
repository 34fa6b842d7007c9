//! What a scene's earlier calls have left, for a test that goes on to set members by hand.

use pathlens_ir::Scalar;

use super::Engine;
use super::memory::{Life, split};
use crate::memory::access::Intent;
use crate::scene::{Act, Scene};
use crate::staging::cue::Action;
use crate::value::plain_access;
use crate::{Input, Route};

/// What a member of a built state holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Held {
    /// It is unset.
    Nothing,
    /// A pointer into a block that the calls have allocated.
    Block,
    /// A number, or any other pointer.
    Bits(u64),
}

impl Engine<'_> {
    /// What the members that some settings are for hold when a scene comes to its last act.
    pub fn members_before(&mut self, scene: &Scene, settings: &[Act]) -> Option<Vec<Option<Held>>> {
        let (program, last) = (self.program, scene.0.len() - 1);
        self.inputs.sample = Default::default();
        self.setup_outcome(scene)?;
        let (variables, all) = (scene.variables(program)?, Scene([&scene.0[..last], settings].concat()));
        let held = |at: usize| {
            let Action::Set(handle, pointers, (offset, ty), _) = all.action(program, &variables, (at, 0))?
            else {
                return None;
            };
            let place = self.member(&handle, &pointers, offset, &variables).ok()?;
            self.reach(place, self.inputs.vm.size_of(ty), Intent::Write).ok()?;
            let Ok(value) = self.load(place, plain_access(ty)) else {
                return Some(Held::Nothing);
            };
            let target = self.memory.objects.get(split(value).0).filter(|_| ty == Scalar::Pointer);
            Some(match target.map(|it| it.life) {
                Some(Life::Heap(_)) => Held::Block,
                _ => Held::Bits(value),
            })
        };
        Some((last..all.0.len()).map(held).collect())
    }

    /// How often the last run has called an outside function, or has asked for an allocation.
    pub fn answers_from(&mut self, source: &Input) -> u32 {
        if *source == Input::allocator() {
            return self.library.allocations.into();
        }
        let key = self.inputs.key(&source.then(|it| Route::Answer(it, 0)));
        self.outside.count_of(key)
    }
}

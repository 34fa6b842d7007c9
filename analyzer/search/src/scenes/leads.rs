//! Carries the numbers and bytes of an invented input over to a scene, whose state is real.

use pathlens_exec::scene::{Argument, Scene};
use pathlens_ir::Program;

use super::director::Director;
use super::plan::Wish;
use crate::{Datum, Root, Step, Test};

const MOST_LEADS: usize = 192;
/// In bytes.
const LONGEST_ARRAY: usize = 1 << 12;

/// Inputs with invented states that have got somewhere, the most telling first.
#[derive(Clone, Copy, Default)]
pub struct Leads<'a> {
    /// Those of the function that the scenes end in.
    pub own: &'a [&'a Test],
    /// Those of a callee, which may read the same bytes.
    pub inner: &'a [&'a Test],
}

impl<'a, 'p: 'a> Director<'a, 'p> {
    pub(super) fn follow(&mut self, Leads { own, inner }: Leads) {
        let all = own.iter().map(|it| (*it, true)).chain(inner.iter().map(|it| (*it, false)));
        let invented = all.filter(|(it, _)| it.seed.scene().is_none()).take(MOST_LEADS);
        for ((test, is_own), constructor) in invented.zip(self.starts().into_iter().cycle()) {
            let mut scene = self.author.scene(constructor, &[]);
            self.give(&mut scene, test, is_own);
            if self.author.plan.is_fair(&scene) {
                self.consider(scene);
            }
        }
    }

    /// The first buffer that no parameter of the test fills gets its longest string of bytes.
    pub(super) fn give(&mut self, scene: &mut Scene, test: &Test, is_own: bool) {
        let program = self.author.program;
        let stride = |index: usize| {
            let element = test.objects[index].element;
            program.types(element).size(element.id).unwrap_or(1).max(1) as usize
        };
        let strings =
            (0..test.objects.len()).filter(|at| stride(*at) == 1).map(|at| array(program, test, at, 1));
        let mut spare = strings.max_by_key(|it| it.iter().filter(|byte| **byte != 0).count());
        self.author
            .words
            .extend(spare.clone().filter(|it| !is_own && !it.is_empty() && !self.author.words.contains(it)));
        let last = scene.0.len() - 1;
        for (at, act) in scene.0.iter_mut().enumerate().rev() {
            for position in 0..act.arguments.len() {
                let is_it =
                    |it: &&crate::Binding| it.root == Root::Parameter(position) && it.steps.is_empty();
                let given =
                    test.inputs.iter().find(is_it).filter(|_| is_own && at == last).map(|it| &it.value);
                let argument = match (self.author.plan.wish(act, position), given) {
                    _ if act.arguments[position] == Argument::Invented => None,
                    (Some(Wish::Buffer(_) | Wish::Object(..) | Wish::Function(_)), Some(Datum::Null)) => {
                        self.author.plan.is_for_tests.then_some(Argument::Null)
                    }
                    (Some(Wish::Number(..)), Some(value)) => {
                        value.bits().map(|it| Argument::Number(it as u64))
                    }
                    (Some(Wish::Buffer(storage)), Some(Datum::Pointer { object, .. })) => {
                        let index = test.objects.iter().position(|it| it.name == *object);
                        let bytes = index.map(|it| array(program, test, it, storage.stride));
                        spare.take_if(|it| bytes.as_ref() == Some(it));
                        bytes.map(|it| Argument::Buffer(storage.filled_with(it)))
                    }
                    (Some(Wish::Buffer(storage)), None) if storage.stride == 1 && storage.size.is_none() => {
                        spare.take().map(|it| Argument::Buffer(storage.filled_with(it)))
                    }
                    _ => None,
                };
                argument.into_iter().for_each(|it| act.arguments[position] = it);
            }
        }
    }
}

/// The elements of one of a test's objects. Those that are no numbers are zero.
pub(super) fn array(program: &Program, test: &Test, index: usize, stride: usize) -> Vec<u8> {
    let count = (test.objects[index].count as usize).min(LONGEST_ARRAY / stride);
    let mut bytes = vec![0; count * stride];
    for binding in test.inputs.iter().filter(|it| it.root == Root::Object(index) && stride <= 8) {
        if let ([Step::Index(at @ 0..)], Some(bits)) = (&binding.steps[..], binding.value.bits())
            && let Some(element) = bytes.chunks_mut(stride).nth(*at as usize)
        {
            element.iter_mut().zip(program.target().bytes(bits, stride)).for_each(|(to, byte)| *to = byte);
        }
    }
    bytes
}

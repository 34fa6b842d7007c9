//! A scene whose numbers and buffers are parts of the sample, so that a search changes them as it does any input.

use std::rc::Rc;

use pathlens_ir::Scalar;

use super::sample::{Source, number_in};
use super::{Engine, Key, Read, Reading, Sample};
use crate::run::play::argument;
use crate::scene::{Argument, Scene, Storage};

/// A scene, and those of its arguments that may change, by act and position.
#[derive(Clone)]
pub struct Sketch {
    pub scene: Scene,
    pub openings: Vec<((usize, usize), Opening)>,
}

/// What an argument may be.
#[derive(Clone)]
pub enum Opening {
    Number(Scalar),
    Buffer(Storage),
}

pub(super) struct Opened {
    sketch: Sketch,
    /// One for each opening.
    reads: Vec<Read>,
}

impl Opened {
    pub(super) fn scene(&self) -> &Scene {
        &self.sketch.scene
    }

    /// The first with an opening.
    pub(super) fn first_act(&self) -> usize {
        self.sketch.openings.first().map_or(0, |((act, _), _)| *act)
    }

    pub(super) fn key(&self, place: (usize, usize)) -> Option<Key> {
        Some(self.reads[self.sketch.openings.iter().position(|it| it.0 == place)?].key)
    }
}

impl Engine<'_> {
    /// From now on, a run plays this scene with the sample's values. The usual sample has the scene's own.
    pub fn open_scene(&mut self, sketch: Sketch) {
        let mut reads = vec![];
        for (place @ (act, position), opening) in &sketch.openings {
            let (stride, size, reading) = match opening {
                Opening::Number(ty @ Scalar::Float { .. }) => {
                    (0, self.inputs.vm.size_of(*ty), Reading::Float)
                }
                Opening::Number(ty) => (0, self.inputs.vm.size_of(*ty), Reading::Integer),
                Opening::Buffer(storage) => (storage.stride, 0, Reading::Sequence),
            };
            let key = self.inputs.define(&argument(*place), Source::Argument, stride);
            self.inputs.genes[key.0 as usize].is_text = matches!(opening, Opening::Buffer(it) if it.is_text);
            *self.usual.edit(key, &Rc::default()) = match &sketch.scene.0[*act].arguments[*position] {
                Argument::Number(number) => number.to_le_bytes()[..size as usize].into(),
                Argument::Buffer(buffer) => buffer.bytes.clone(),
                _ => vec![],
            };
            reads.push(Read { key, offset: 0, size: size as u8, reading });
        }
        self.opened = Some(Opened { sketch, reads });
    }

    /// The open scene, with a sample's values.
    pub fn scene_of(&self, sample: &Sample) -> Option<Scene> {
        let Opened { sketch, reads } = self.opened.as_ref()?;
        let mut scene = sketch.scene.clone();
        for (((act, position), opening), read) in sketch.openings.iter().zip(reads) {
            let part = sample.get(read.key).map_or(&[][..], |it| it);
            scene.0[*act].arguments[*position] = match opening {
                Opening::Number(_) => Argument::Number(number_in(part, 0, read.size.into())),
                Opening::Buffer(storage) => Argument::Buffer(storage.filled_with(part.into())),
            };
        }
        Some(scene)
    }

    /// The acts so far are the same in every run, so a search is not told of them.
    pub(super) fn begin_openings(&mut self) {
        self.progress.edges.extend(self.coverage.set_aside());
        self.coverage.compared.clear();
        let failure = self.library.failure.as_mut().filter(|_| self.library.allocations > 0);
        self.inputs.reads = Vec::from_iter(failure.map(|(_, at)| self.inputs.reads[std::mem::take(at)]));
        self.inputs.reads.extend(self.opened.iter().flat_map(|it| &it.reads));
    }
}

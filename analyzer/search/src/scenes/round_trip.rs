//! Gives a reader what its own writer makes, since no search finds a valid stream soon.

use std::cmp::Reverse;

use pathlens_exec::scene::Argument;
use pathlens_flow::{Cast, writer_for};
use pathlens_ir::{Program, SymbolRef};
use rustc_hash::FxHashSet;

use super::director::Director;
use super::plan::{Plan, Wish};

/// Of a scene's work.
const SHARE: f64 = 0.25;
const MOST_STREAMS: usize = 6;
/// A stream may end in so many zeros.
const TRAILER: usize = 4;

/// That of the writer for a function.
pub(super) fn writing(program: &Program, reader: SymbolRef) -> Option<Plan> {
    let writer = writer_for(program, reader)?;
    let plan = Plan::with(
        program,
        writer,
        Cast::of(program, writer).unwrap_or_else(|| Cast::alone(program, writer)),
    )?;
    Some(Plan { counted: program.closure(writer).into_iter().collect(), ..plan })
}

impl<'a, 'p: 'a> Director<'a, 'p> {
    pub(super) fn read_what_is_written(&mut self) {
        let (program, plan) = (self.engine.program(), self.author.plan);
        let Some(writing) = writing(program, plan.players[plan.target].function) else { return };
        let writer =
            Director::new(program, &writing, FxHashSet::default(), self.stop.after_share(SHARE), None);
        for stream in writer.map(Director::streams).unwrap_or_default() {
            for constructor in self.starts() {
                let scene = self.author.with_input(constructor, &[]);
                let first = self.author.plan.first_free(&scene);
                let places = (first..scene.0.len())
                    .flat_map(|at| (0..scene.0[at].arguments.len()).map(move |it| (at, it)));
                for (at, position) in places {
                    if let Some(Wish::Buffer(storage)) =
                        self.author.plan.wish(&scene.0[at], position).filter(Wish::is_bytes)
                    {
                        let mut scene = scene.clone();
                        scene.0[at].arguments[position] =
                            Argument::Buffer(storage.filled_with(stream.clone()));
                        self.consider(scene);
                    }
                }
            }
        }
    }

    /// What the scenes write that go through the most code.
    fn streams(mut self) -> Vec<Vec<u8>> {
        self.search(1.0);
        let mut endings = Vec::from_iter(std::mem::take(&mut self.endings).into_values());
        endings.sort_by_key(|(scene, sides)| (scene.0.len(), Reverse(sides.len())));
        let mut streams = vec![];
        for (scene, _) in endings.into_iter().take(4 * MOST_STREAMS) {
            self.play(&scene);
            for mut bytes in self.engine.written_bytes(&scene) {
                bytes.truncate(bytes.iter().rposition(|it| *it != 0).map_or(0, |last| last + 1 + TRAILER));
                streams.extend((!bytes.is_empty() && !streams.contains(&bytes)).then_some(bytes));
            }
        }
        streams.truncate(MOST_STREAMS);
        streams
    }
}

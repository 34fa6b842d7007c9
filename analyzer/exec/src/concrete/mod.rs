//! The concrete engine: one input at a time, with every access checked, and nothing done that the code asks of the
//! system. What an input is, and most of the library, it leaves to a symbolic machine, so that the two agree.

mod bridge;
mod calls;
mod capture;
mod code;
mod confirm;
mod coverage;
mod files;
mod handles;
mod heap;
mod held;
mod inputs;
mod interior;
mod layout;
mod library;
mod liveness;
mod memory;
mod opened;
mod outcome;
mod outside;
mod play;
mod sample;
mod seeds;
mod sight;
mod slips;
mod sorting;
mod spans;
mod spare;
mod spin;
mod strings;
mod trace;
mod translate;
mod wide;

use std::convert::Infallible;
use std::sync::Arc;

use pathlens_ir::{BlockId, Program, SymbolRef};
use rustc_hash::FxHashSet;

use self::bridge::Bridge;
use self::calls::Stack;
pub use self::capture::{Caller, Captured, View};
use self::code::Code;
pub use self::confirm::Confirmation;
pub use self::coverage::{Comparison, Coverage, Edge};
use self::files::Files;
pub use self::files::Reader;
pub use self::held::Held;
use self::inputs::Inputs;
pub use self::interior::Interior;
use self::library::Library;
use self::memory::Memory;
use self::opened::Opened;
pub use self::opened::{Opening, Sketch};
pub use self::outcome::{Outcome, Remains};
use self::outside::Outside;
pub use self::play::Progress;
use self::play::Spectator;
use self::sample::Source;
pub use self::sample::{Gene, Key, Read, Reading, Sample};
pub use self::sight::Sight;
pub use self::slips::Slip;
use self::trace::Tracer;
pub use self::trace::{Happening, Moment, Shown, assigned};
use crate::machine::Machine;
use crate::{FaultKind, Relations, Route, price};

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Returned,
    Exited,
    Fault(FaultKind),
    /// It used a pointer input that this part of the sample makes null.
    Null(Key),
    /// A precondition or an assumption rules the input out.
    Invalid,
    /// It reached the limit on steps.
    Endless,
    /// It takes too much memory, or does what only the symbolic engine can follow.
    Unsupported,
}

type Flow<T = ()> = Result<T, End>;

pub struct Engine<'p> {
    program: &'p Program,
    entry: SymbolRef,
    code: Code<'p>,
    memory: Memory,
    stack: Stack,
    inputs: Inputs<'p>,
    library: Library,
    outside: Outside,
    bridge: Bridge<'p>,
    tracer: Tracer,
    /// Set for a run of the project's tests.
    files: Option<Files>,
    /// Those that run before a scene.
    constructors: Vec<SymbolRef>,
    opened: Option<Opened>,
    pub progress: Progress,
    /// What the last run did.
    pub coverage: Coverage,
    pub most_steps: u64,
    /// The state that an initializer leaves. Any other counts as contrived.
    pub usual: Sample,
    /// A fault that the last run may have shown, and went on past.
    suspected: Option<(u32, FaultKind)>,
    /// In units, since it was last taken.
    work: u64,
}

impl End {
    pub fn is_clean(self) -> bool {
        matches!(self, Self::Returned | Self::Exited)
    }
}

impl<'p> Engine<'p> {
    /// A run tells whether it has come to one of the `marked` blocks. `None` if the function has no body.
    pub fn new(
        program: &'p Program,
        entry: SymbolRef,
        relations: &Relations,
        marked: FxHashSet<(SymbolRef, BlockId)>,
    ) -> Option<Self> {
        Self::with_start(program, entry, (relations, false), marked)
    }

    fn with_start(
        program: &'p Program,
        entry: SymbolRef,
        (relations, is_at_start_up): (&Relations, bool),
        marked: FxHashSet<(SymbolRef, BlockId)>,
    ) -> Option<Self> {
        let mut vm = Machine::new(program, entry, (&[], relations.clone()), &Arc::default());
        vm.is_at_start_up = is_at_start_up;
        let inputs = Inputs::new(vm, program.function(entry)?);
        let (memory, stack, library, outside, bridge, coverage) = Default::default();
        let code = Code { marked, ..Code::default() };
        Some(Self {
            program,
            entry,
            code,
            memory,
            stack,
            inputs,
            library,
            outside,
            bridge,
            tracer: Tracer::default(),
            files: None,
            constructors: if is_at_start_up { program.constructors() } else { vec![] },
            opened: None,
            progress: Progress::default(),
            coverage,
            most_steps: 1 << 18,
            usual: Sample::default(),
            suspected: None,
            work: price::ENGINE,
        })
    }

    pub fn program(&self) -> &'p Program {
        self.program
    }

    pub fn entry(&self) -> SymbolRef {
        self.entry
    }

    pub fn marked(&self) -> &FxHashSet<(SymbolRef, BlockId)> {
        &self.code.marked
    }

    pub fn run(&mut self, sample: &Sample) -> End {
        self.inputs.sample.clone_from(sample);
        self.run_with(|this| this.run_sample::<false>(sample))
    }

    /// Runs it more slowly, for the last few operands of each comparison.
    pub fn comparisons(&mut self, sample: &Sample) -> Vec<Comparison> {
        self.inputs.sample.clone_from(sample);
        self.compared(|this| this.run_sample::<true>(sample))
    }

    fn run_sample<const TRACES: bool>(&mut self, sample: &Sample) -> Flow<Infallible> {
        let Some(scene) = self.scene_of(sample) else {
            return self.start().and_then(|()| self.go::<TRACES>());
        };
        let end = self.perform::<TRACES>(&scene, scene.0.len(), &mut |_, _| {});
        if self.opened.as_ref().is_some_and(|it| self.progress.act.0 < it.first_act()) {
            self.begin_openings();
        }
        end
    }

    fn compared(&mut self, run: impl FnOnce(&mut Self) -> Flow<Infallible>) -> Vec<Comparison> {
        self.coverage.is_tracing = true;
        self.run_with(run);
        self.coverage.is_tracing = false;
        self.work += self.coverage.compared.len() as u64 / price::CONCRETE_EVENTS_PER_UNIT;
        self.coverage.comparisons(&self.code, |address| self.place_of(address))
    }

    /// The inputs that the last run read, in order.
    pub fn reads(&self) -> &[Read] {
        &self.inputs.reads
    }

    /// Whether the last run needed more than its arguments and their elements: a call with neither a body nor a model,
    /// a member or a global that is not as it starts, or a table made up in place of the program's own.
    pub fn is_contrived(&self) -> bool {
        let is_state = |read: &Read| {
            let gene = self.gene(read.key);
            matches!((gene.source, read.reading), (Source::Object(_), Reading::Integer | Reading::Truth))
                && !matches!(gene.input.route(), Route::Parameter(_))
                && self.inputs.sample.number(*read, &gene.initial) != self.usual.number(*read, &gene.initial)
        };
        let is_made_up = |read: &Read| matches!(read.reading, Reading::Table(_, false));
        self.outside.calls != 0 || self.reads().iter().any(|it| is_state(it) || is_made_up(it))
    }

    /// Whether the last run read a global or a member that is an input.
    pub fn reads_state(&self) -> bool {
        self.reads().iter().map(|it| self.gene(it.key)).any(|gene| {
            matches!(gene.source, Source::Object(_))
                && gene.stride == 0
                && !matches!(gene.input.route(), Route::Parameter(_))
        })
    }

    pub fn gene(&self, key: Key) -> &Gene {
        &self.inputs.genes[key.0 as usize]
    }

    /// Tells apart the instructions that runs end at. For a leak, it is the allocation.
    pub fn place(&self) -> u32 {
        self.stack.at
    }

    /// The place and the kind of the fault that the last run, which came to this end, has shown. For one that ended
    /// cleanly, only a symbolic run can tell whether it is one.
    pub fn fault(&self, end: End) -> Option<(u32, FaultKind)> {
        if let End::Fault(kind) = end { Some((self.place(), kind)) } else { self.suspected }
    }

    /// The function and the block that an edge leaves, and the block that it leads to. `None` if it is no side of a branch.
    pub fn side(&self, edge: Edge) -> Option<(SymbolRef, BlockId, BlockId)> {
        self.code.sides.get(&edge).copied()
    }

    /// The sides of all the branches that these edges belong to.
    pub fn sides_near(&self, edges: &[Edge]) -> impl Iterator<Item = Edge> {
        let branch = |edge: &Edge| self.side(*edge).map(|(function, block, _)| (function, block));
        let branches: FxHashSet<_> = edges.iter().filter_map(branch).collect();
        self.code
            .sides
            .iter()
            .filter(move |(_, (function, block, _))| branches.contains(&(*function, *block)))
            .map(|(edge, _)| *edge)
    }

    /// Those of all the functions that have been entered, each with its function.
    pub fn sides(&self) -> impl Iterator<Item = (Edge, SymbolRef)> {
        self.code.sides.iter().map(|(edge, (function, ..))| (*edge, *function))
    }

    /// Those of the function under analysis.
    pub fn own_sides(&self) -> impl Iterator<Item = Edge> {
        self.sides().filter(|(_, function)| *function == self.entry).map(|(edge, _)| edge)
    }

    /// Whether a part is made of plain `char`.
    pub fn holds_characters(&self, key: Key) -> bool {
        let inputs = &self.inputs.vm.inputs;
        let object = inputs.objects_of(&self.gene(key).input).first().and_then(|it| inputs.object(*it));
        object.is_some_and(|it| self.program.types(it.element).is_plain_char(it.element.id))
    }

    /// The constants that the code which has run compares with, passes, or has as lengths.
    pub fn numbers(&self) -> &[u64] {
        &self.code.numbers
    }

    /// The short constant data that it has read.
    pub fn texts(&self) -> &[&'p [u8]] {
        &self.inputs.texts
    }

    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    fn run_with(&mut self, run: impl FnOnce(&mut Self) -> Flow<Infallible>) -> End {
        self.memory.reset();
        self.coverage.reset();
        self.coverage.stray = None;
        self.inputs.reset();
        self.library.reset();
        self.outside.reset();
        self.files.iter_mut().for_each(Files::reset);
        (self.suspected, self.progress) = Default::default();
        (self.stack.calls, self.stack.at) = (0, 0);
        self.stack.locals.clear();
        let Err(mut end) = run(self);
        if end == End::Returned
            && let Some(kind) = self.lost()
        {
            end = End::Fault(kind);
        }
        let events =
            (self.coverage.edges.len() + self.inputs.reads.len() + self.memory.objects_used()) as u64;
        self.work += price::CONCRETE_RUN
            + self.coverage.steps / price::CONCRETE_STEPS_PER_UNIT
            + (events + self.coverage.detours) / price::CONCRETE_EVENTS_PER_UNIT
            + self.memory.moved / price::CONCRETE_BYTES_PER_UNIT;
        end
    }

    fn go_watched<const TRACES: bool>(&mut self, spectator: Spectator<'_, 'p>) -> End {
        loop {
            let Err(end) = self.go::<TRACES>();
            let Some(callee) = self.stack.paused.take() else { return end };
            self.standing_at(callee).into_iter().for_each(|call| spectator(callee, call));
        }
    }

    fn go<const TRACES: bool>(&mut self) -> Flow<Infallible> {
        loop {
            let (at, registers) = self.stack.window()?;
            spin::spin::<TRACES>(
                &self.code,
                registers,
                at,
                &mut self.memory,
                &mut self.coverage,
                self.most_steps,
            )?;
            self.coverage.detours += 1;
            self.detour()?;
        }
    }
}

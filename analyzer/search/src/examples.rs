//! What the project's own tests pass to each function, as seeds. They run on the concrete engine, and never natively.

use std::collections::BTreeMap;

use pathlens_exec::concrete::{Caller, Captured, Edge, End, Engine, Reader};
use pathlens_exec::scene::{Act, Argument, Buffer, Deed, Scene, Variable, Yield};
use pathlens_ir::{Name, Program, SymbolRef, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::real::marks_a_call;
use crate::{Relations, Seed, Stop};

const MOST_PER_FUNCTION: usize = 32;
/// So many calls to a function are looked at in a row that show nothing new.
const MOST_IDLE: u32 = 40;
/// In elements.
const LONGEST: usize = 4096;
const MOST_STEPS: u64 = 1 << 25;
const FUZZ_TARGET: &str = "LLVMFuzzerTestOneInput";

/// By the function's key.
#[derive(Clone, Debug, Default)]
pub struct Examples(pub BTreeMap<Name, Vec<Seed>>);

/// One test program.
pub struct TestRun<'p> {
    /// Its first unit has the functions whose calls are kept.
    pub program: &'p Program,
    /// The unit that has the tests.
    pub unit: u32,
    /// The inputs for a fuzz target.
    pub corpus: Vec<Vec<u8>>,
    pub reader: Reader,
}

struct Collector<'a, 'p> {
    program: &'p Program,
    callees: FxHashMap<SymbolRef, Callee<'p>>,
    /// Each with whether it faults when it is run alone.
    found: Vec<(SymbolRef, Seed, bool)>,
    stop: &'a Stop,
}

struct Callee<'p> {
    engine: Engine<'p>,
    seen: FxHashSet<(Edge, u32)>,
    idle: u32,
    kept: usize,
}

impl Examples {
    /// Runs the tests of a program. Fails with why they showed nothing, or stopped short.
    pub fn add_tests(&mut self, run: &TestRun, functions: &[SymbolRef], stop: &Stop) -> Result<(), String> {
        let (program, mut trouble) = (run.program, None);
        let scenes = scenes(run);
        let first = scenes.first().and_then(|it| program.find(it.0.last()?.function()?));
        let mut engine = first
            .and_then(|at| Engine::at_start_up(program, at, FxHashSet::default()))
            .ok_or("it has no `main` and no test function")?;
        engine.read_files_with(run.reader.clone());
        let (mut collector, mut entered) = (Collector::new(program, stop), FxHashSet::default());
        for scene in &scenes {
            let test = scene.0.last().and_then(Act::function).and_then(|key| program.find(key));
            if test.is_none_or(|it| entered.contains(&it)) || stop.reason().is_some() {
                continue;
            }
            engine.most_steps = MOST_STEPS.min(stop.work.left().saturating_mul(16));
            let end = collector.watch(&mut engine, &scene.seed(), functions);
            let all = program.symbols_of(run.unit);
            entered.extend(all.filter(|at| Some(*at) != test && engine.calls_to(*at) > 0));
            let name = test.map(|at| &program.symbol(at).name);
            let place =
                engine.running().map(|at| format!(" in `{}`", program.symbol(at).name)).unwrap_or_default();
            trouble = trouble.or_else(|| Some(format!("`{}` {}{place}", name?, cause(end)?)));
        }
        collector.hand_over(self);
        trouble.map_or(Ok(()), Err)
    }

    /// Runs the examples of one function, for the sake of its callees.
    pub fn add_callees(&mut self, program: &Program, function: SymbolRef, seeds: &[Seed], stop: &Stop) {
        let callees = Vec::from_iter(
            program
                .closure(function)
                .into_iter()
                .skip(1)
                .filter(|at| at.unit == 0 && program.function(*at).is_some()),
        );
        let engine = (!callees.is_empty())
            .then(|| Engine::new(program, function, &Relations::default(), FxHashSet::default()));
        let (Some(Some(mut engine)), mut collector) = (engine, Collector::new(program, stop)) else { return };
        for seed in seeds {
            // One that leaves state open shows nothing real.
            engine.import(seed);
            if !engine.reads_state() {
                collector.watch(&mut engine, seed, &callees);
            }
        }
        collector.hand_over(self);
    }
}

impl<'a, 'p> Collector<'a, 'p> {
    fn new(program: &'p Program, stop: &'a Stop) -> Self {
        Self { program, callees: FxHashMap::default(), found: vec![], stop }
    }

    fn watch(&mut self, engine: &mut Engine<'p>, input: &Seed, functions: &[SymbolRef]) -> End {
        let first = self.found.len();
        let end = engine.watch(input, functions, &mut |function, call| self.look(function, call));
        self.stop.work.spend(engine.take_work());
        // A call that faults only when it is run alone has lost something on the way.
        let is_real = matches!(end, End::Fault(kind) if !kind.leaves_path_standing());
        self.found.extract_if(first.., |(.., faults)| *faults && !is_real).for_each(drop);
        end
    }

    fn look(&mut self, function: SymbolRef, call: Caller<'_, 'p>) {
        if !self.callees.contains_key(&function) {
            let engine = Engine::new(self.program, function, &Relations::default(), FxHashSet::default());
            self.callees.extend(
                engine.map(|engine| {
                    (function, Callee { engine, seen: FxHashSet::default(), idle: 0, kept: 0 })
                }),
            );
        }
        let wants_more = |it: &&mut Callee| {
            it.idle < MOST_IDLE && it.kept < MOST_PER_FUNCTION && self.stop.reason().is_none()
        };
        let Some(Callee { engine, seen, idle, kept }) = self.callees.get_mut(&function).filter(wants_more)
        else {
            return;
        };
        let Captured { sample, is_whole, .. } = engine.capture(call, LONGEST);
        let (end, coverage) = (engine.run(&sample), &engine.coverage);
        let is_usable =
            matches!(end, End::Returned | End::Exited) || (is_whole && matches!(end, End::Fault(_)));
        let features = coverage.edges.iter().map(|edge| (*edge, coverage.counts[edge.index()].min(3)));
        let faults = matches!(end, End::Fault(kind) if !kind.leaves_path_standing());
        *idle += 1;
        if is_usable && (features.filter(|it| seen.insert(*it)).count() > 0 || faults) {
            (*idle, *kept) = (0, *kept + 1);
            let mut seed = engine.export(&sample);
            // One that has lost a callback or an alias still leads the search, but is not shown as the test's own.
            seed.0.retain(|it| is_whole || !marks_a_call(it));
            self.found.push((function, seed, faults));
        }
        self.stop.work.spend(engine.take_work());
    }

    fn hand_over(self, examples: &mut Examples) {
        for (function, seed, _) in self.found {
            let known = examples.0.entry(self.program.key(function).clone()).or_default();
            known.extend((known.len() < MOST_PER_FUNCTION && !known.contains(&seed)).then_some(seed));
        }
    }
}

fn cause(end: End) -> Option<String> {
    Some(match end {
        End::Fault(kind) if !kind.leaves_path_standing() => format!("stops at a fault ({})", kind.name()),
        End::Endless => "runs for too long".to_owned(),
        End::Unsupported => {
            "needs what cannot be run (too much memory or depth, threads, or a format with no model)"
                .to_owned()
        }
        End::Invalid | End::Null(_) => "needs more of the system than it is given".to_owned(),
        _ => return None,
    })
}

/// `main`, and then each function that a framework could be handed, after the file's fixture.
fn scenes(TestRun { program, unit, corpus, .. }: &TestRun) -> Vec<Scene> {
    let own = &program.units()[*unit as usize];
    let all = program
        .symbols_of(*unit)
        .filter(|at| program.function(*at).is_some() && program.symbol(*at).span.file.index() == 0);
    let (all, name) =
        (Vec::from_iter(all), |at: &SymbolRef| program.symbol(*at).name.to_lowercase().replace('_', ""));
    let act = |at: &SymbolRef, arguments| Act {
        deed: Deed::Call(program.key(*at).clone(), Yield::Dropped),
        arguments,
        times: 1,
    };
    let fixture = all.iter().find(|at| name(at).ends_with("setup") || name(at).starts_with("setup"));
    let plain = |at: &SymbolRef| {
        let arguments = program.function(*at)?.parameters.iter().map(|it| match own.types.pointee(it.ty) {
            None if matches!(own.types.bare(it.ty), Type::Int { .. }) => {
                Some(Argument::Number(u64::from(name(at) == "main")))
            }
            Some(to) if own.types.pointee(to).is_some() => Some(Argument::Fresh(Variable(0))),
            _ => None,
        });
        arguments.collect::<Option<_>>().map(|arguments| act(at, arguments))
    };
    let is_test = |at: &&SymbolRef| {
        Some(*at) != fixture
            && !name(at).contains("teardown")
            && (is_handed_on(program, **at)
                || program.function(**at).is_some_and(|it| it.is_property)
                || (program.symbol(**at).is_public && name(at).starts_with("test")))
    };
    let main = all.iter().filter(|at| name(at) == "main").filter_map(|at| Some(Scene(vec![plain(at)?])));
    let tests = all
        .iter()
        .filter(is_test)
        .filter_map(|at| Some(Scene(fixture.and_then(plain).into_iter().chain([plain(at)?]).collect())));
    let targets = all.iter().filter(|at| &*program.symbol(**at).name == FUZZ_TARGET);
    let bytes = |bytes: &Vec<u8>| {
        vec![
            Argument::Buffer(Buffer { bytes: bytes.clone(), ..Buffer::default() }),
            Argument::Length(vec![0]),
        ]
    };
    main.chain(tests)
        .chain(targets.flat_map(|at| corpus.iter().map(move |it| Scene(vec![act(at, bytes(it))]))))
        .collect()
}

/// Whether its unit mentions a function other than to call it.
fn is_handed_on(program: &Program, function: SymbolRef) -> bool {
    program.symbols_of(function.unit).any(|user| {
        program.distinct_references(user).contains(&function)
            && program.addresses_taken(user).contains(&function)
    })
}

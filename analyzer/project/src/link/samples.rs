//! The user's own inputs for a function, as seeds: from `example` notes, folders of samples, and the calls with
//! constant arguments in the project's tests, which serve even where a test cannot be run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pathlens_c::calls::{Argument, calls};
use pathlens_ir::{Function, Name, Note, Parameter, Program, Scalar, Types};
use pathlens_report::{Limits, Location, Problem, count};
use pathlens_search::{Datum, Given, Input, Route, Seed};

use super::Build;
use crate::files::{bounded_walk, read_bytes};

const MOST_SEEDS: usize = 64;
/// In elements. A note's or a folder's sample may be longer than one that merely stands in a test.
const LONGEST_SAMPLE: usize = 4096;
const LONGEST_IN_A_TEST: usize = 256;
/// How far past the longest sample a search may go.
const SLACK: u32 = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Samples {
    pub(crate) seeds: Vec<Seed>,
    longest: usize,
}

impl Samples {
    /// The same, with room for every sample.
    pub(super) fn widen(&self, mut limits: Limits) -> Limits {
        let (budget, room) =
            (&mut limits.budget, if self.longest == 0 { 0 } else { self.longest as u32 + SLACK });
        (budget.input_size, budget.loop_bound) = (budget.input_size.max(room), budget.loop_bound.max(room));
        limits
    }

    fn add(&mut self, types: &Types, function: &Function, arguments: &[Argument]) {
        let given = function.parameters.iter().zip(arguments).enumerate();
        let seed = Seed(given.filter_map(|(at, (parameter, it))| value(types, at, parameter, it)).collect());
        if !seed.0.is_empty() && self.seeds.len() < MOST_SEEDS && !self.seeds.contains(&seed) {
            self.seeds.push(seed);
            self.longest = self.longest.max(longest(arguments));
        }
    }
}

impl Build<'_> {
    /// By function, with what is wrong in the notes.
    pub(super) fn samples(
        &self,
        program: &Program,
        tests: &[(PathBuf, u64)],
    ) -> (BTreeMap<Name, Samples>, Vec<Problem>) {
        let (unit, mut all, mut problems) = (program.main(), BTreeMap::<_, Samples>::new(), vec![]);
        for note in unit.notes.iter().filter(|note| matches!(&*note.word, "example" | "examples")) {
            let symbol = note.function.map(|id| unit.symbol(id));
            let Some((name, function)) = symbol.and_then(|it| Some((&it.name, it.function()?))) else {
                continue;
            };
            let file = unit.file(note.span.file);
            let folder = file.path.with_file_name("").join(note.text.trim_matches('"'));
            let found = match &*note.word {
                "example" => example(note, &file.text, name, function, &unit.types).map(|call| vec![call]),
                _ => corpus(&folder, function, &unit.types),
            };
            match found {
                Ok(calls) => calls
                    .iter()
                    .for_each(|call| all.entry(name.clone()).or_default().add(&unit.types, function, call)),
                Err(cause) => problems.push(Problem {
                    location: Some(Location::in_unit(program, 0, note.span)),
                    message: format!("this `{}` has no effect: {cause}", note.word),
                }),
            }
        }
        for (file, _) in tests {
            let read = |text: &str| calls("", text);
            let Ok(called) = self.caches.calls.get(file, self.snapshot, read) else { continue };
            for symbol in &unit.symbols {
                let Some(function) = symbol.function() else { continue };
                let fits = |call: &&Vec<Argument>| {
                    call.len() == function.parameters.len() && longest(call) <= LONGEST_IN_A_TEST
                };
                for call in called.get(&symbol.name).into_iter().flatten().filter(fits) {
                    all.entry(symbol.name.clone()).or_default().add(&unit.types, function, call);
                }
            }
        }
        all.retain(|_, samples| !samples.seeds.is_empty());
        (all, problems)
    }
}

fn example(
    note: &Note,
    context: &str,
    name: &str,
    function: &Function,
    types: &Types,
) -> Result<Vec<Argument>, String> {
    let call = calls(context, &note.text).remove(name).and_then(|mut all| all.pop());
    let arguments = call.ok_or_else(|| format!("expected a call to `{name}`"))?;
    if arguments.len() != function.parameters.len() {
        return Err(format!("`{name}` takes {}", count(function.parameters.len(), "argument")));
    }
    for (position, (parameter, argument)) in function.parameters.iter().zip(&arguments).enumerate() {
        let is_left_open =
            matches!(argument, Argument::Named(name) if **name == *"_" || *name == parameter.name);
        if !is_left_open && value(types, position, parameter, argument).is_none() {
            let name = &parameter.name;
            return Err(format!(
                "the value for `{name}` is no constant of its type; write `_` to leave it open"
            ));
        }
    }
    let is_short = longest(&arguments) <= LONGEST_SAMPLE;
    is_short.then_some(arguments).ok_or_else(|| format!("it has more than {LONGEST_SAMPLE} elements"))
}

/// Each file is the contents of the first pointer to bytes, and its size the integer that follows.
fn corpus(folder: &Path, function: &Function, types: &Types) -> Result<Vec<Vec<Argument>>, String> {
    let is_byte = |ty| types.record(ty).is_none() && types.size(ty).unwrap_or(1) == 1;
    let holds_bytes = |parameter: &Parameter| types.pointee(parameter.ty).is_some_and(is_byte);
    let buffer =
        function.parameters.iter().position(holds_bytes).ok_or("the function takes no pointer to bytes")?;
    let found = bounded_walk(folder, |_| true).map_err(|error| error.to_string())?;
    let is_short = |file: &&PathBuf| file.metadata().is_ok_and(|it| it.len() <= LONGEST_SAMPLE as u64);
    let call = |bytes: Vec<u8>| {
        let mut call = vec![Argument::Named("_".into()); buffer];
        call.push(Argument::Elements(bytes.iter().map(|byte| (*byte).into()).collect()));
        call.push(Argument::Integer(bytes.len() as i128));
        call
    };
    let contents = found.files.iter().filter(is_short).filter_map(|file| read_bytes(file).ok());
    let calls: Vec<_> = contents.take(MOST_SEEDS).map(call).collect();
    if calls.is_empty() {
        return Err(format!("{} has no file of up to {LONGEST_SAMPLE} bytes", folder.display()));
    }
    Ok(calls)
}

fn value(types: &Types, position: usize, parameter: &Parameter, argument: &Argument) -> Option<Given> {
    let Parameter { name, ty, .. } = parameter;
    let parameter = Input::from(Route::Parameter(position));
    let object = parameter.then(Route::Target);
    let null = Given {
        input: Some(object.then(Route::IsNull)),
        name: format!("{name} == NULL").into(),
        value: Datum::Unsigned(1),
    };
    let datum = match (types.scalar(*ty)?, argument) {
        (Scalar::Pointer, Argument::Elements(elements)) => {
            let element = types.pointee(*ty).filter(|to| types.record(*to).is_none())?;
            if matches!(types.scalar(element), Some(Scalar::Float { .. } | Scalar::Pointer)) {
                return None;
            }
            let size = types.size(element).unwrap_or(1) as usize;
            Datum::Text(elements.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)).collect())
        }
        (Scalar::Pointer, Argument::Integer(0)) => return Some(null),
        (Scalar::Pointer, Argument::Named(word)) if &**word == "NULL" => return Some(null),
        (Scalar::Pointer, _) => return None,
        (_, Argument::Integer(value)) => Datum::Signed(*value),
        (_, Argument::Real(value)) => Datum::Double(value.to_bits()),
        (_, Argument::Named(constant)) => {
            let truths = [("false".into(), 0), ("true".into(), 1)];
            let mut constants = types.enums.iter().flat_map(|it| &it.constants).chain(&truths);
            Datum::Signed(constants.find(|(known, _)| known == constant)?.1)
        }
        _ => return None,
    };
    let input = if matches!(datum, Datum::Text(_)) { object } else { parameter };
    Some(Given { input: Some(input), name: name.clone(), value: datum })
}

fn longest(arguments: &[Argument]) -> usize {
    let length = |argument: &Argument| if let Argument::Elements(all) = argument { all.len() } else { 0 };
    arguments.iter().map(length).max().unwrap_or(0)
}

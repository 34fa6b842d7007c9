//! What a program really does: its twin, built by `cc` and run on every input.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use super::print::Style;
use super::syntax::{Id, Input, OUT, Program, STATE};
use crate::support::{Project, Run};

/// The value of [`OUT`] until the program writes it.
pub(super) const UNWRITTEN: i64 = 0x5eed_5eed;

pub(super) struct Truth {
    /// By the number of the input. See [`number_of`].
    pub(super) runs: Vec<Result<Finish, Fault>>,
    pub(super) paths: Vec<Path>,
    pub(super) faults: BTreeSet<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Finish {
    /// An index into [`Truth::paths`].
    pub(super) path: usize,
    pub(super) outcome: Outcome,
}

/// Values are extended to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Outcome {
    pub(super) returned: i64,
    pub(super) out: i64,
    pub(super) state: i64,
}

/// Its line and kind.
pub(super) type Fault = (u64, &'static str);

pub(super) struct Path {
    pub(super) decisions: Vec<Decision>,
    /// The `return` that ends it.
    pub(super) end: Id,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Decision {
    /// The call that leads to the site; 0 in the entry function.
    pub(super) call: Id,
    pub(super) site: Id,
    way: Id,
}

/// In the order of `twin.c`.
pub(super) const FAULT_KINDS: [&str; 5] =
    ["division-by-zero", "signed-overflow", "invalid-shift", "out-of-bounds", "assertion-failure"];
const TOO_LONG: i32 = 3;

impl Truth {
    /// `None` if some input runs for too long.
    pub(super) fn of(program: &Program) -> Option<Self> {
        let project = Project::new(&[("twin.c", &twin(program))]);
        let built =
            Run::of(Command::new("cc").current_dir(project.path("")).args(["-w", "-otwin", "twin.c"]));
        assert_eq!(built.status, 0, "{}", built.stderr);
        let output = Command::new(project.path("twin")).output().unwrap();
        if output.status.code() == Some(TOO_LONG) {
            return None;
        }
        assert!(output.status.success(), "the twin died of {}:\n{}", output.status, twin(program));
        let words: Vec<_> = output.stdout.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
        Some(Self::read(&words))
    }

    fn read(mut words: &[u64]) -> Self {
        let mut truth = Self { runs: vec![], paths: vec![], faults: BTreeSet::new() };
        let mut known = HashMap::new();
        while let Some((&[fault, line, end, returned, out, state, count], rest)) = words.split_first_chunk() {
            let decisions;
            (decisions, words) = rest.split_at(count as usize);
            if fault > 0 {
                let fault = (line, FAULT_KINDS[fault as usize - 1]);
                truth.faults.insert(fault);
                truth.runs.push(Err(fault));
                continue;
            }
            let path = *known.entry(decisions).or_insert_with(|| {
                truth
                    .paths
                    .push(Path { decisions: decisions.iter().map(decision).collect(), end: end as Id });
                truth.paths.len() - 1
            });
            let outcome = Outcome { returned: returned as i64, out: out as i64, state: state as i64 };
            truth.runs.push(Ok(Finish { path, outcome }));
        }
        truth
    }
}

/// The number of the input that has these values, or `None` if one does not fit its type.
pub(super) fn number_of(inputs: &[Input], value_of: impl Fn(&Input) -> i64) -> Option<usize> {
    inputs.iter().rev().try_fold(0, |number, input| {
        let digit = usize::try_from(value_of(input) - input.least).ok()?;
        (digit >> input.bits == 0).then_some(number << input.bits | digit)
    })
}

fn decision(word: &u64) -> Decision {
    let field = |shift: u32| Id::from((word >> shift) as u16);
    Decision { call: field(32), site: field(16), way: field(0) }
}

fn twin(program: &Program) -> String {
    let (mut bits, mut arguments, mut state) = (0, vec![], "0".to_owned());
    for input in &program.inputs {
        let value = format!("(input >> {bits}) % {} + {}", 1 << input.bits, input.least);
        if input.name == STATE {
            state = value;
        } else {
            arguments.push(value);
        }
        bits += input.bits;
    }
    format!(
        "#define INPUTS {}\n{}{}
        static void run(long input) {{
            {OUT} = {UNWRITTEN}, {STATE} = {state};
            record.returned = f({});
            record.out = {OUT}, record.state = {STATE};
        }}",
        1 << bits,
        include_str!("twin.c"),
        Style::Twin.program(program),
        arguments.join(", "),
    )
}

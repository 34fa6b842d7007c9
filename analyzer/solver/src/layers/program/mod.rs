//! Any SMT-LIB solver, as a child process for each query.

mod script;

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use super::z3::Z3;
use super::{Layer, Query, Stop};
use crate::Answer;

/// SMT-LIB has no measure of work that all solvers share, so the clock is the budget.
const TIME_LIMIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);
const MAX_OUTPUT: u64 = 1 << 24;

/// A program that reads SMT-LIB 2 on its standard input. If it fails, Z3 takes over.
pub struct SolverProgram {
    program: String,
    arguments: Vec<String>,
    warn: Box<dyn Fn(&str) + Send + Sync>,
    failed: OnceLock<()>,
}

pub(super) struct External {
    program: Arc<SolverProgram>,
    fallback: Z3,
}

impl SolverProgram {
    /// `warn` hears of the first failure.
    pub fn new(program: &str, arguments: &[String], warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into(),
            warn: Box::new(warn),
            failed: OnceLock::new(),
        }
    }

    fn ask(&self, query: &Query) -> io::Result<Answer> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let output = converse(&mut child, script::of(query), query.stop);
        // It may have ended already.
        let _ = child.kill();
        child.wait()?;
        output?.map_or(Ok(Answer::Unknown), |output| read_answer(query, &output))
    }
}

impl External {
    pub(super) fn new(program: Arc<SolverProgram>) -> Self {
        Self { program, fallback: Z3::default() }
    }
}

impl Layer for External {
    fn decide(&mut self, query: &mut Query) -> Answer {
        let SolverProgram { program, warn, failed, .. } = &*self.program;
        if failed.get().is_none() {
            match self.program.ask(query) {
                Ok(answer) => return answer,
                Err(cause) => failed.get_or_init(|| {
                    warn(&format!("the solver `{program}` failed, so Z3 takes over: {cause}"))
                }),
            };
        }
        self.fallback.decide(query)
    }
}

/// All that the child prints, or `None` if time ran out.
fn converse(child: &mut Child, script: String, stop: &Stop) -> io::Result<Option<String>> {
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let (sender, receiver) = mpsc::channel();
    // A child that stops reading says why in its output.
    thread::Builder::new().spawn(move || input.write_all(script.as_bytes()))?;
    thread::Builder::new().spawn(move || sender.send(io::read_to_string(Read::take(output, MAX_OUTPUT))))?;
    let start = Instant::now();
    while !stop.is_due() && start.elapsed() < TIME_LIMIT {
        match receiver.recv_timeout(POLL) {
            Ok(text) => return text.map(Some),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(None)
}

/// Anything before the verdict is an error, after which the verdict would be about another query.
fn read_answer(query: &Query, output: &str) -> io::Result<Answer> {
    let mut words = output
        .split(|letter: char| letter.is_whitespace() || "()".contains(letter))
        .filter(|word| !word.is_empty());
    match words.next() {
        Some("unsat") => Ok(Answer::Unsat),
        Some("unknown" | "timeout") => Ok(Answer::Unknown),
        Some("sat") => match query.verify(query.variables().map(|(_, var)| var).zip(words.filter_map(value)))
        {
            Answer::Unknown => Err(io::Error::other("its model does not satisfy the query")),
            answer => Ok(answer),
        },
        Some(_) => {
            Err(io::Error::other(format!("it answered {:.200?}", output.lines().next().unwrap_or_default())))
        }
        None => Err(io::Error::other("it gave no answer")),
    }
}

/// `#b101`, `#x5`, or the `bv5` of `(_ bv5 3)`.
fn value(word: &str) -> Option<u128> {
    [("#b", 2), ("#x", 16), ("bv", 10)]
        .into_iter()
        .find_map(|(prefix, radix)| u128::from_str_radix(word.strip_prefix(prefix)?, radix).ok())
}

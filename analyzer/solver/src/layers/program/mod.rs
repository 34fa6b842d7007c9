//! Any SMT-LIB solver, as a child process for each query.

mod script;

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::Query;
use crate::Answer;
use crate::work::Stop;

/// SMT-LIB has no measure of work that all solvers share, so the clock is the budget.
const TIME_LIMIT: Duration = Duration::from_secs(2);
/// What an answer is taken to cost, and what running out of time is.
const ANSWER_COST: u64 = 200_000;
const TIME_LIMIT_COST: u64 = 20_000_000;
const POLL: Duration = Duration::from_millis(10);
const MAX_OUTPUT: u64 = 1 << 24;

/// A program that reads SMT-LIB 2 on its standard input. If it fails, Z3 takes over.
pub struct SolverProgram {
    program: String,
    arguments: Vec<String>,
    warn: Box<dyn Fn(&str) + Send + Sync>,
    failed: OnceLock<()>,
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

    /// `None` once it has failed.
    pub(super) fn command(&self) -> Option<String> {
        self.failed.get().is_none().then(|| format!("{} {:?}", self.program, self.arguments))
    }

    /// `None` if it fails, or has failed.
    pub(super) fn decide(&self, query: &Query) -> Option<Answer> {
        let cause = match self.failed.get().is_none().then(|| self.ask(query))? {
            Ok(answer) => return Some(answer),
            Err(cause) => cause,
        };
        query.meter.is_disturbed.set(true);
        let warning = format!("the solver `{}` failed, so Z3 takes over: {cause}", self.program);
        self.failed.get_or_init(|| (self.warn)(&warning));
        None
    }

    fn ask(&self, query: &Query) -> io::Result<Answer> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let output = converse(&mut child, script::of(query), &query.meter.stop);
        // It may have ended already.
        let _ = child.kill();
        child.wait()?;
        let output = output?;
        query.meter.charge(if output.is_some() { ANSWER_COST } else { TIME_LIMIT_COST });
        query.meter.is_disturbed.set(output.is_none());
        output.map_or(Ok(Answer::Unknown), |output| read_answer(query, &output))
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

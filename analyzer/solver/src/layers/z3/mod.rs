//! The only module that knows Z3. Nothing of Z3 is created before a query gets here.
//!
//! Three uses of Z3 give wrong answers, and none occurs here: floating point in a `QF_BV` solver, a
//! solver reused after `unknown`, and a context interrupted from outside. So Z3 has a thread of its own. A canceled
//! run interrupts it, and uses neither its answer nor its context.

mod context;
mod interrupt;
mod translate;

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use context::{Question, Reply, Session};
use interrupt::Interrupter;

use super::{Layer, Query};
use crate::Answer;

/// Z3 recurses over terms and cannot be stopped while it takes them in, so it gets none larger.
const MAX_STEPS: usize = 4_000;
/// 4 KB for each step. Chains of that many steps were seen to use under 64 KB in all.
const STACK_SIZE: usize = 16 << 20;
const LOOK_FOR_CANCEL: Duration = Duration::from_millis(2);

/// The version of the Z3 library that is linked, such as `4.8.12.0`. Asking starts no solver.
pub fn z3_version() -> String {
    z3::full_version().trim_start_matches("Z3 ").to_owned()
}

#[derive(Default)]
pub(super) struct Z3(Option<Worker>);

struct Worker {
    questions: Sender<Question>,
    replies: Receiver<Reply>,
    thread: JoinHandle<()>,
    interrupter: Interrupter,
}

impl Layer for Z3 {
    fn decide(&mut self, query: &mut Query) -> Answer {
        if query.stop.is_due() || query.dag().steps.len() > MAX_STEPS {
            return Answer::Unknown;
        }
        let variables: Vec<_> = query.variables().map(|(_, var)| var).collect();
        let question = Question {
            steps: query.dag().steps.clone(),
            conjuncts: query.conjuncts().to_vec(),
            variables: variables.iter().map(|var| query.terms.term_of(*var)).collect(),
            has_floats: query.has_floats(),
            deadline: query.stop.deadline,
        };
        let Some(worker) = self.0.take().or_else(Worker::start) else { return Answer::Unknown };
        let Some(reply) = worker.ask(question, query) else { return Answer::Unknown };
        self.0 = Some(worker);
        match reply {
            Reply::Sat(values) => query.verify(variables.into_iter().zip(values)),
            Reply::Unsat => Answer::Unsat,
            Reply::Unknown => Answer::Unknown,
        }
    }
}

impl Drop for Z3 {
    /// Z3 must not be tidying up while the process exits.
    fn drop(&mut self) {
        if let Some(Worker { questions, thread, .. }) = self.0.take() {
            drop(questions);
            drop(thread.join());
        }
    }
}

impl Worker {
    fn start() -> Option<Self> {
        let ((questions, asked), (answered, replies)) = (mpsc::channel(), mpsc::channel());
        let interrupter = Interrupter::default();
        let listener = interrupter.clone();
        let serve = move || {
            let _listening = listener.listen();
            let mut session = Session::new(listener.clone());
            let _ = asked.iter().try_for_each(|question| answered.send(session.answer(&question)));
        };
        let thread = thread::Builder::new().name("z3".into()).stack_size(STACK_SIZE).spawn(serve);
        Some(Self {
            questions,
            replies,
            interrupter,
            thread: thread.inspect_err(|cause| tracing::warn!(%cause, "cannot start Z3")).ok()?,
        })
    }

    /// `None` if the run was canceled first.
    fn ask(&self, question: Question, query: &Query) -> Option<Reply> {
        self.questions.send(question).ok()?;
        loop {
            match self.replies.recv_timeout(LOOK_FOR_CANCEL) {
                Err(RecvTimeoutError::Timeout) if !query.stop.canceled.load(Ordering::Relaxed) => {}
                reply => return reply.inspect_err(|_| self.interrupter.interrupt()).ok(),
            }
        }
    }
}

//! Where the analysis runs: on large stacks, with panics caught.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use pathlens_ir::{STACK_SIZE, guarded};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

/// What a thread maps for its stack, its heap and its solver's, and a fair share for its data.
const ADDRESSES_PER_THREAD: u64 = 768 << 20;
const MAX_THREADS: u64 = 256;

/// Threads that last, so that each keeps its solver from one save to the next.
pub(crate) struct Pool {
    threads: ThreadPool,
    running: AtomicUsize,
}

impl Pool {
    pub(crate) fn new(jobs: Option<usize>) -> Result<Self, Error> {
        Self::named(jobs, "analysis")
    }

    pub(crate) fn named(jobs: Option<usize>, name: &'static str) -> Result<Self, Error> {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let room = address_limit().map_or(u64::MAX, |bytes| bytes / ADDRESSES_PER_THREAD);
        let jobs = jobs.unwrap_or_else(cores).min(room.clamp(1, MAX_THREADS) as usize);
        let builder = ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_SIZE);
        let pool = builder.thread_name(move |index| format!("{name} {index}")).build();
        let threads = pool.map_err(|cause| Error::Threads { jobs, cause: cause.to_string() })?;
        Ok(Self { threads, running: AtomicUsize::new(0) })
    }

    /// Lowers its threads' priority, as `nice` does. Only on Linux has each thread a priority of its own.
    pub(crate) fn give_way(&self, _steps: i32) {
        #[cfg(target_os = "linux")]
        self.threads.broadcast(|_| rustix::process::nice(_steps).ok());
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads.current_num_threads()
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.running.load(Ordering::Relaxed) > 0
    }

    /// Starts the items in order, and hands each result to `finish` on the calling thread. No more are
    /// queued than can run, so that callers who share the pool take turns.
    pub(crate) fn run<'a, T: Sync + 'a, R: Send>(
        &self,
        most_at_once: usize,
        items: impl IntoIterator<Item = &'a T>,
        work: impl Fn(&T) -> R + Sync,
        mut finish: impl FnMut(&T, Result<R, String>),
    ) {
        let (sender, results) = mpsc::channel();
        let (work, sender, mut items) = (&work, &sender, items.into_iter().fuse());
        self.running.fetch_add(1, Ordering::Relaxed);
        self.threads.in_place_scope(|scope| {
            let mut start = || {
                let item = items.next()?;
                scope.spawn(move |_| drop(sender.send((item, guarded(|| work(item))))));
                Some(())
            };
            let mut running = (0..self.threads().min(most_at_once)).map_while(|_| start()).count();
            while running > 0 {
                let Ok((item, result)) = results.recv() else { break };
                running -= usize::from(start().is_none());
                finish(item, result);
            }
        });
        self.running.fetch_sub(1, Ordering::Relaxed);
    }
}

/// That of `ulimit -v`, in bytes.
fn address_limit() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_costs_one_result() {
        let mut results = vec![];
        let work = |number: &u32| number.checked_sub(1).expect("zero");
        Pool::new(Some(1)).unwrap().run(usize::MAX, &[3, 0, 5], work, |_, result| results.push(result));
        assert_eq!(results, [Ok(2), Err("zero".to_owned()), Ok(4)]);
    }
}

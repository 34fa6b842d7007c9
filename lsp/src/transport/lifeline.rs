//! Notices that the client has died. The end of the input does not tell: a script may close that and still read, and
//! a process that the client started may hold it open.

use std::sync::Arc;

use tokio::sync::Notify;

#[derive(Clone, Default)]
pub(super) struct Lifeline(Arc<Notify>);

impl Lifeline {
    /// Ends once nobody reads the output, or the followed process is gone.
    pub(super) async fn cut(&self) {
        self.0.notified().await;
    }

    pub(super) fn follow_output(&self) {
        self.follow(system::wait_for_hangup);
    }

    /// An id that names no process now is from another machine or container.
    pub(super) fn follow_process(&self, id: i32) {
        if system::is_alive(id) {
            self.follow(move || system::wait_for_end(id));
        }
    }

    /// `wait` gives false if it cannot tell.
    fn follow(&self, wait: impl FnOnce() -> bool + Send + 'static) {
        let cut = self.0.clone();
        let thread = std::thread::Builder::new()
            .name("lifeline".into())
            .spawn(move || wait().then(|| cut.notify_one()));
        if let Err(cause) = thread {
            tracing::warn!(%cause, "cannot follow the client");
        }
    }
}

#[cfg(unix)]
mod system {
    use std::os::fd::AsFd;
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::io::{Errno, retry_on_intr};
    use rustix::process::{Pid, test_kill_process};

    const LOOK_AGAIN: Duration = Duration::from_secs(2);

    pub(super) fn wait_for_hangup() -> bool {
        wait_for(std::io::stdout(), PollFlags::empty()).intersects(PollFlags::ERR | PollFlags::HUP)
    }

    pub(super) fn is_alive(id: i32) -> bool {
        id > 0 && Pid::from_raw(id).is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
    }

    pub(super) fn wait_for_end(id: i32) -> bool {
        // This takes no processor time, and also tells of a process that nobody has reaped.
        #[cfg(target_os = "linux")]
        if let Some(Ok(process)) = Pid::from_raw(id)
            .map(|pid| rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()))
            && wait_for(process, PollFlags::IN).contains(PollFlags::IN)
        {
            return true;
        }
        while is_alive(id) {
            std::thread::sleep(LOOK_AGAIN);
        }
        true
    }

    fn wait_for(file: impl AsFd, events: PollFlags) -> PollFlags {
        let mut polled = [PollFd::new(&file, events)];
        retry_on_intr(|| poll(&mut polled, None)).map_or(PollFlags::empty(), |_| polled[0].revents())
    }
}

/// Here only the end of the input ends the server.
#[cfg(not(unix))]
mod system {
    pub(super) fn wait_for_hangup() -> bool {
        false
    }

    pub(super) fn is_alive(_: i32) -> bool {
        false
    }

    pub(super) fn wait_for_end(_: i32) -> bool {
        false
    }
}

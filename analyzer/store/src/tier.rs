//! One store of the list: checksums, writing behind, and doing without it when it fails.

use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use crate::backend::{Address, Backend, Entry};
use crate::{Failure, Place, Warn};

/// How long writes gather before they go out together.
const WRITE_DELAY: Duration = Duration::from_millis(100);

/// How long a store that has failed is left alone.
const REST: Duration = Duration::from_secs(60);

/// What look-ups take beyond `PROMPT` adds up. More than `PATIENCE` within one `REST` is too slow.
const PROMPT: Duration = Duration::from_millis(2);
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Tier {
    place: Place,
    backend: Box<dyn Backend>,
    warn: Warn,
    health: Mutex<Health>,
    /// Values with their checksums, until they have been written.
    pending: Mutex<HashMap<Address, Arc<[u8]>>>,
    is_write_scheduled: AtomicBool,
    writing: Mutex<()>,
}

#[derive(Default)]
struct Health {
    read_failed_at: Option<Instant>,
    write_failed_at: Option<Instant>,
    waiting_since: Option<Instant>,
    waited: Duration,
    told: HashSet<Discriminant<Failure>>,
}

impl Tier {
    pub(crate) fn new(place: Place, warn: Warn) -> Self {
        Self {
            backend: place.backend(),
            place,
            warn,
            health: Mutex::default(),
            pending: Mutex::default(),
            is_write_scheduled: AtomicBool::new(false),
            writing: Mutex::default(),
        }
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.place, Place::Redis(_))
    }

    pub(crate) fn get(&self, address: Address) -> Option<Vec<u8>> {
        let pending = self.pending.lock().get(&address).map(|sealed| sealed.to_vec());
        let sealed = pending.or_else(|| self.read(address))?;
        match sealed.split_last_chunk() {
            Some((value, sum)) if *sum == checksum(address, value) => Some(value.to_vec()),
            _ => {
                // The other entries may be sound, and this one will be written again.
                self.tell(&Failure::Corrupt, "its damaged entries are ignored");
                None
            }
        }
    }

    pub(crate) fn put(self: &Arc<Self>, address: Address, value: &[u8]) {
        if is_recent(self.health.lock().write_failed_at) {
            return;
        }
        self.pending.lock().insert(address, [value, &checksum(address, value)].concat().into());
        if !self.is_write_scheduled.swap(true, Ordering::SeqCst) {
            let tier = Arc::downgrade(self);
            let writer = thread::Builder::new().name("store".into()).spawn(move || {
                thread::sleep(WRITE_DELAY);
                tier.upgrade().inspect(|tier| tier.flush());
            });
            if writer.is_err() {
                self.is_write_scheduled.store(false, Ordering::SeqCst);
            }
        }
    }

    pub(crate) fn flush(&self) {
        let _writing = self.writing.lock();
        self.is_write_scheduled.store(false, Ordering::SeqCst);
        let entries: Vec<Entry> =
            self.pending.lock().iter().map(|(at, value)| (*at, value.clone())).collect();
        let is_resting = is_recent(self.health.lock().write_failed_at);
        if !entries.is_empty()
            && !is_resting
            && let Err(failure) = self.backend.put(&entries)
        {
            self.fail(&failure, !matches!(failure, Failure::ReadOnly | Failure::Full));
        }
        let mut pending = self.pending.lock();
        for (address, written) in &entries {
            if pending.get(address) == Some(written) {
                pending.remove(address);
            }
        }
    }

    fn read(&self, address: Address) -> Option<Vec<u8>> {
        if is_recent(self.health.lock().read_failed_at) {
            return None;
        }
        let start = Instant::now();
        let value = self.backend.get(address).inspect_err(|failure| self.fail(failure, true)).ok()?;
        if self.is_remote() && self.health.lock().add_wait(start) > PATIENCE {
            self.fail(&Failure::Slow, true);
        }
        value
    }

    fn fail(&self, failure: &Failure, stops_reads: bool) {
        let mut health = self.health.lock();
        health.write_failed_at = Some(Instant::now());
        // Other threads may have been under way, and meet the same trouble in another guise.
        let is_echo = is_recent(health.read_failed_at);
        if stops_reads {
            health.read_failed_at = health.write_failed_at;
        }
        drop(health);
        if !is_echo {
            self.tell(failure, if stops_reads { "going on without it" } else { "nothing is added to it" });
        }
    }

    fn tell(&self, failure: &Failure, consequence: &str) {
        if self.health.lock().told.insert(discriminant(failure)) {
            (self.warn)(&format!("the store {} {failure}; {consequence}", self.place));
        }
    }
}

impl Health {
    /// Gives all the waiting of late.
    fn add_wait(&mut self, start: Instant) -> Duration {
        if !is_recent(self.waiting_since) {
            (self.waiting_since, self.waited) = (Some(start), Duration::ZERO);
        }
        self.waited += start.elapsed().saturating_sub(PROMPT);
        self.waited
    }
}

fn is_recent(moment: Option<Instant>) -> bool {
    moment.is_some_and(|moment| moment.elapsed() < REST)
}

/// It covers the key too, so that a damaged index cannot pass off another query's answer.
fn checksum((shelf, key): Address, value: &[u8]) -> [u8; 8] {
    xxh3_64(&[&[shelf as u8][..], &key.to_le_bytes(), value].concat()).to_le_bytes()
}

//! The comparisons of the latest save. While the baseline stands still, the next save asks for most of them again.

use std::sync::Arc;

use parking_lot::Mutex;
use pathlens_change::Comparison;
use pathlens_ir::Name;
use pathlens_prove::Verdict;
use pathlens_report::{Stowed, StowedFindings, decode, encode};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::baselines::Task;
use super::version::Baseline;

#[derive(Default)]
pub(super) struct Comparisons(Mutex<FxHashMap<Key, Arc<Compared>>>);

/// It holds no positions, so it serves any two versions with the same fingerprints.
pub(super) struct Compared {
    pub(super) old: Stowed,
    pub(super) new: Stowed,
    pub(super) comparison: Comparison,
    pub(super) verdict: Verdict,
    pub(super) timed_out: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a, T> {
    #[serde(borrow)]
    findings: [&'a [u8]; 2],
    outcome: T,
}

impl Compared {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let [old, new] = [&self.old, &self.new].map(|it| it.findings.to_bytes());
        encode(&Stored { findings: [&old, &new], outcome: (&self.comparison, &self.verdict) })
    }

    /// The versions must have the types of those that were compared.
    pub(super) fn from_bytes(bytes: &[u8], old: &Baseline, new: &Baseline) -> Option<Self> {
        let Stored { findings, outcome: (comparison, verdict) } = decode(bytes)?;
        let [before, after] = findings.map(StowedFindings::from_bytes);
        Some(Self { old: old.with(before?), new: new.with(after?), comparison, verdict, timed_out: false })
    }
}

type Key = [(Name, u128); 2];

impl Comparisons {
    pub(super) fn get(&self, old: &Baseline, new: &Baseline) -> Option<Arc<Compared>> {
        self.0.lock().get(&key(old, new)).cloned()
    }

    pub(super) fn insert(&self, old: &Baseline, new: &Baseline, compared: Arc<Compared>) {
        self.0.lock().insert(key(old, new), compared);
    }

    pub(super) fn keep_for(&self, tasks: &[Task]) {
        let mut known = self.0.lock();
        let wanted = tasks.iter().filter_map(|task| match task {
            Task::Changed { old, new } => known.remove_entry(&key(old, new)),
            _ => None,
        });
        *known = wanted.collect();
    }
}

fn key(old: &Baseline, new: &Baseline) -> Key {
    [old, new].map(|version| (version.name().clone(), version.fingerprint))
}

//! What a user can choose in a function, and the ids that name it from one save to the next.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{FaultReport, FunctionReport};

/// The id of a function's witness, which no path or fault has.
pub const WITNESS_ID: &str = "witness";

/// Each number is a place in the report's own list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A listed path.
    Path(usize),
    /// A fault.
    Fault(usize),
    /// The input on which behavior differs.
    Witness,
}

impl FunctionReport {
    /// The present path, the fault or the witness with this id.
    pub fn subject(&self, id: &str) -> Option<Subject> {
        let listed = self.analyzed.as_ref().map(|it| it.open().findings);
        let path =
            listed.and_then(|it| it.analysis.ids.iter().position(|known| known == id)).map(Subject::Path);
        path.or_else(|| self.fault_ids().iter().position(|known| known == id).map(Subject::Fault))
            .or_else(|| self.witness().filter(|_| id == WITNESS_ID).map(|_| Subject::Witness))
    }

    /// One for each fault. It comes from the fault's line of code, so it lasts when that moves.
    pub fn fault_ids(&self) -> Vec<String> {
        let key = |fault: &FaultReport| {
            let at = &fault.site.location;
            let code = (at.file.line_text(at.line()).trim(), at.text());
            format!("{}-{:04x}", fault.kind.name(), FxBuildHasher.hash_one(code) as u16)
        };
        let keys: Vec<_> = self.faults.iter().map(key).collect();
        let id = |(index, key): (usize, &String)| match keys[..index].iter().filter(|it| *it == key).count() {
            0 => key.clone(),
            earlier => format!("{key}-{}", earlier + 1),
        };
        keys.iter().enumerate().map(id).collect()
    }
}

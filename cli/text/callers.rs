//! The functions that only call what was edited. Each cause of theirs is told once, and they are one line.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use pathlens_project::{has_extension, identity};
use pathlens_report::{FunctionReport, Verdict, Witness, count, listed};

use super::page::{CODE, GREEN, PLAIN, Page, RED, YELLOW};

const NAMES_SHOWN: usize = 6;

/// An edited function, with its file.
type Cause = (PathBuf, String);

#[derive(Default)]
pub(super) struct Callers {
    /// The functions whose difference has been told.
    told: HashSet<Cause>,
    taken: Vec<Arc<FunctionReport>>,
    /// Those whose cause lies in another source, which may yet tell of it.
    pub(super) waiting: Vec<Arc<FunctionReport>>,
}

impl Callers {
    pub(super) fn note_told(&mut self, function: &FunctionReport) {
        self.told.extend(function.witnesses().map(cause));
    }

    /// Whether a caller has this difference from a function that has told of its own.
    pub(super) fn is_inherited(&self, witness: &Witness) -> bool {
        witness.is_in_callee && self.told.contains(&cause(witness))
    }

    /// Whether a caller is left for later, since it has no difference of its own to tell.
    pub(super) fn take(&mut self, function: &Arc<FunctionReport>, may_wait: bool) -> bool {
        let untold = Vec::from_iter(
            function.witnesses().filter(|it| !self.is_inherited(it)).map(|it| &it.site.location),
        );
        let is_elsewhere = untold.iter().all(|at| !at.is_in_main_file && has_extension(&at.file.path, "c"));
        let list = match untold[..] {
            [] => &mut self.taken,
            _ if may_wait && is_elsewhere => &mut self.waiting,
            _ => return false,
        };
        list.push(function.clone());
        true
    }

    pub(super) fn write(&self, page: &mut Page) {
        let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for function in &self.taken {
            let callee = function.witness().map(|it| &*it.holder);
            groups.entry((function.is_proved(), callee.is_none(), callee)).or_default().push(&function.name);
        }
        for ((is_proved, _, callee), names) in &groups {
            let has_conditions = self.taken.iter().any(|it| it.verdict() == Some(Verdict::SameUnless));
            let (style, label, rest) = match callee {
                Some(callee) => (RED, Verdict::Differs.words(), format!(" of `{callee}`")),
                None if *is_proved => (
                    GREEN,
                    Verdict::Same.words(),
                    if has_conditions { ", with conditions" } else { "" }.to_owned(),
                ),
                None => (YELLOW, "not proved", String::new()),
            };
            page.line(
                0,
                &[
                    (style, label),
                    (PLAIN, &format!(" in {}{rest}: ", count(names.len(), "caller"))),
                    (CODE, &listed(names, NAMES_SHOWN)),
                ],
            );
        }
        if !groups.is_empty() {
            page.blank();
        }
    }
}

fn cause(witness: &Witness) -> Cause {
    (identity(&witness.site.location.file.path), witness.holder.clone())
}

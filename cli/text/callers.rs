//! The functions that only call what was edited. Each cause of theirs is told once, and they are one line.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use pathlens_project::identity;
use pathlens_report::{FunctionReport, Verdict, Witness, count, listed};

use super::page::{CODE, GREEN, PLAIN, Page, RED, YELLOW};

const NAMES_SHOWN: usize = 6;

/// The line of an edit.
type Cause = (PathBuf, u32);

#[derive(Default)]
pub(super) struct Callers {
    /// The edits whose difference has been told.
    told: HashSet<Cause>,
    taken: Vec<Arc<FunctionReport>>,
    /// Those whose cause lies in another source, which may yet tell of it.
    pub(super) waiting: Vec<Arc<FunctionReport>>,
}

impl Callers {
    pub(super) fn note_told(&mut self, function: &FunctionReport) {
        self.told.extend(function.witnesses().map(cause));
    }

    /// Whether a caller is left for later, since it has no difference of its own to tell.
    pub(super) fn take(&mut self, function: &Arc<FunctionReport>, may_wait: bool) -> bool {
        let untold = Vec::from_iter(
            function.witnesses().filter(|it| !self.told.contains(&cause(it))).map(|it| &it.site.location),
        );
        let is_elsewhere =
            untold.iter().all(|at| !at.is_in_main_file && at.file.path.extension() == Some("c".as_ref()));
        let list = match untold[..] {
            [] => &mut self.taken,
            _ if may_wait && is_elsewhere => &mut self.waiting,
            _ => return false,
        };
        list.push(function.clone());
        true
    }

    pub(super) fn write(&self, page: &mut Page) {
        let mut groups: BTreeMap<_, Vec<&FunctionReport>> = BTreeMap::new();
        for function in &self.taken {
            let rank = [
                function.witness().is_none(),
                function.is_proved(),
                function.verdict() == Some(Verdict::Same),
            ];
            groups.entry((rank, function.witness().map(cause))).or_default().push(function);
        }
        for callers in groups.values() {
            let (number, first) = (count(callers.len(), "caller"), callers[0]);
            let (style, label, rest) = match (first.witness().map(|it| &it.site.location), first.verdict()) {
                (Some(at), _) => (
                    RED,
                    Verdict::Differs.words(),
                    format!(", through {}:{}", at.file.path.display(), at.line()),
                ),
                (_, Some(Verdict::Same)) => (GREEN, Verdict::Same.words(), String::new()),
                (_, Some(Verdict::SameUnless)) => {
                    (GREEN, Verdict::Same.words(), ", with conditions".to_owned())
                }
                _ => (YELLOW, "not proved", String::new()),
            };
            let names = listed(&Vec::from_iter(callers.iter().map(|it| &*it.name)), NAMES_SHOWN);
            page.line(0, &[(style, label), (PLAIN, &format!(" in {number}{rest}: ")), (CODE, &names)]);
        }
        if !groups.is_empty() {
            page.blank();
        }
    }
}

fn cause(witness: &Witness) -> Cause {
    (identity(&witness.site.location.file.path), witness.site.location.line())
}

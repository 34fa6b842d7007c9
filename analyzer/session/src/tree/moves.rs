//! Functions that left one file of a tree for another.

use std::sync::Arc;

use pathlens_c::Files;
use pathlens_ir::{Name, SymbolRef};
use pathlens_project::Linked;

use super::{File, TreeDiff, spelled};
use crate::analyzer::Analyzer;
use crate::session::Moved;

impl TreeDiff<'_> {
    /// `versions` are the old and the new of `file`.
    pub(super) fn moved(&self, analyzer: &Analyzer, file: &File, versions: [&Linked; 2]) -> Moved {
        let [gone, added] = [0, 1].map(|side| only_in(versions[side], versions[1 - side]));
        let mut moved = Moved::default();
        if gone.is_empty() && added.is_empty() {
            return moved;
        }
        for other in self.files.iter().filter(|it| it.path() != file.path()) {
            let texts = [(&other.old, &self.then), (&other.new, self.now)];
            let [old, new] = texts.map(|(path, snapshot)| {
                path.as_ref().and_then(|it| snapshot.read(it).ok()).unwrap_or_default()
            });
            let mentions =
                |text: &Arc<str>, names: &[(Name, _)]| names.iter().any(|(name, _)| text.contains(&**name));
            if old == new || !(mentions(&old, &added) || mentions(&new, &gone)) {
                continue;
            }
            let path = spelled(other.path());
            let Ok([before, after]) =
                self.link(analyzer, other, &other.old.as_deref().map_or(path.clone(), spelled), &path)
            else {
                continue;
            };
            let is_among =
                |names: &[(Name, SymbolRef)], name: &Name| names.iter().any(|(own, _)| own == name);
            let (lost, gained) = (only_in(&before, &after), only_in(&after, &before));
            moved.arrived.extend(
                lost.into_iter()
                    .filter(|(name, _)| is_among(&added, name))
                    .map(|(_, at)| (before.clone(), at)),
            );
            moved
                .departed
                .extend(gained.into_iter().map(|(name, _)| name).filter(|name| is_among(&gone, name)));
        }
        moved
    }
}

/// The functions that a file defines in one version and not in the other. Every program has a `main` of its own.
fn only_in(own: &Linked, other: &Linked) -> Vec<(Name, SymbolRef)> {
    let (program, other) = (&own.program, &other.program);
    let all = program.symbols_of(0);
    let defined = all.filter(|at| program.function(*at).is_some_and(|it| it.source.span().file.index() == 0));
    let is_lacked = |name: &Name| {
        other
            .find(name)
            .is_none_or(|at| matches!(other.symbol(at).definition, pathlens_ir::Definition::Missing))
    };
    defined
        .map(|at| (program.key(at).clone(), at))
        .filter(|(name, _)| &**name != "main" && is_lacked(name))
        .collect()
}

//! Which names stand where others stood, in the functions that both versions have.

use pathlens_ir::{Function, Name, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Renames;
use crate::function::local_names;
use crate::tree::{Tree, match_trees, words};

/// How often each old word faces each new one, and whether they name members.
#[derive(Default)]
pub(crate) struct Votes(FxHashMap<(Name, Name, bool), usize>);

impl Votes {
    /// Among the `unmatched` words. `renames` has those of functions.
    pub(crate) fn new([old, new]: [&Program; 2], renames: &Renames, unmatched: &FxHashSet<Name>) -> Self {
        let mut votes = Self::default();
        for at in old.symbols().take_while(|_| !unmatched.is_empty()) {
            let mentions_one = |body: &&Function| {
                body.source
                    .nodes
                    .iter()
                    .flat_map(|node| node.words.iter())
                    .any(|word| unmatched.contains(word))
            };
            if let Some(before) = old.function(at).filter(mentions_one)
                && let Some(after) = new.find(renames.key(old.key(at))).and_then(|to| new.function(to))
            {
                votes.add([before, after], renames, unmatched);
            }
        }
        votes
    }

    pub(crate) fn count(&self, from: &str, to: &str, are_members: bool) -> usize {
        self.0.get(&(from.into(), to.into(), are_members)).copied().unwrap_or(0)
    }

    /// Matches the trees with those words blanked, and the locals that only one version has.
    fn add(&mut self, bodies: [&Function; 2], renames: &Renames, unmatched: &FxHashSet<Name>) {
        let locals = bodies.map(local_names);
        let is_blank = |word: &str, is_member: bool| {
            unmatched.contains(word) || (!is_member && locals[0].contains(word) != locals[1].contains(word))
        };
        let [old, new] = bodies.map(|body| {
            Tree::new(&body.source, |word, is_member| {
                if is_blank(word, is_member) { "" } else { renames.word(word, is_member) }
            })
        });
        let is_alike = |(from, to): &(usize, usize)| old.nodes[*from].label == new.nodes[*to].label;
        for (from, to) in match_trees(&old, &new).pairs().filter(is_alike) {
            let facing = words(&bodies[0].source, from).zip(words(&bodies[1].source, to));
            for ((from, is_member), (to, _)) in facing {
                if unmatched.contains(from) && unmatched.contains(to) {
                    *self.0.entry((from.into(), to.into(), is_member)).or_default() += 1;
                }
            }
        }
    }
}

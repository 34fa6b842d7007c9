//! Two versions of a random program, each with the truth about it.

use std::collections::HashSet;

use super::generate::Generator;
use super::print::Style;
use super::syntax::{Condition, Expr, Id, Kind, Node, Program};
use super::truth::Truth;

pub(super) struct Case {
    pub(super) old: Version,
    pub(super) new: Version,
}

pub(super) struct Version {
    pub(super) program: Program,
    pub(super) truth: Truth,
    /// Its branch sites and calls.
    pub(super) sites: HashSet<Id>,
    /// Names that its source spells differently.
    renamed: Vec<&'static str>,
}

/// Most random conditions are dead or always go one way, so it takes many to make a few paths.
const FEWEST_SITES: usize = 14;
const FEWEST_PATHS: usize = 4;
const MOST_PATHS: usize = 150;
const RENAMABLE: [&str; 7] = ["a", "b", "x", "m", "cells", "helper", "f"];

impl Case {
    pub(super) fn generate(seed: u64) -> Self {
        let mut generator = Generator::new(seed);
        std::iter::repeat_with(|| Self::attempt(&mut generator)).flatten().next().unwrap()
    }

    /// Drops one statement after another from both versions, as long as the case `still_fails`.
    pub(super) fn shrink(mut self, still_fails: impl Fn(&Self) -> bool) -> Self {
        let mut statements = vec![];
        self.old.program.clone().walk(&mut |node, _| {
            if let Node::Statement(statement) = node {
                statements.push(statement.id);
            }
        });
        for id in statements.into_iter().rev() {
            let smaller = self.old.without(id).zip(self.new.without(id)).map(|(old, new)| Self { old, new });
            self = smaller.filter(&still_fails).unwrap_or(self);
        }
        self
    }

    fn attempt(generator: &mut Generator) -> Option<Self> {
        let original = generator.program();
        if sites(&original).len() < FEWEST_SITES {
            return None;
        }
        let old = Version::new(original, vec![]).filter(|old| old.truth.paths.len() >= FEWEST_PATHS)?;
        // Many edits land in dead code. Those are worth a few cases, but not most.
        let mut new = old.edited(generator)?;
        for _ in 0..2 {
            if new.truth.runs == old.truth.runs {
                new = old.edited(generator).unwrap_or(new);
            }
        }
        Some(if generator.rng.bool() { Self { old, new } } else { Self { old: new, new: old } })
    }
}

impl Version {
    pub(super) fn source(&self) -> String {
        let text = Style::Plain.program(&self.program);
        let is_separator = |character: char| !character.is_alphanumeric() && !matches!(character, '_' | '\'');
        let respelled = text.split_inclusive(is_separator).map(|piece| {
            let word = piece.trim_end_matches(is_separator);
            self.spell(word) + &piece[word.len()..]
        });
        respelled.collect()
    }

    /// A name as it stands in the source.
    pub(super) fn spell(&self, name: &str) -> String {
        if self.renamed.contains(&name) { format!("other_{name}") } else { name.to_owned() }
    }

    /// `None` if it is unfit for a test.
    fn new(program: Program, renamed: Vec<&'static str>) -> Option<Self> {
        if has_lookalikes(&program) {
            return None;
        }
        let truth = Truth::of(&program).filter(|truth| truth.paths.len() <= MOST_PATHS)?;
        let sites = sites(&program).into_iter().map(|(id, _)| id).collect();
        Some(Self { program, truth, sites, renamed })
    }

    fn edited(&self, generator: &mut Generator) -> Option<Self> {
        let program = generator.edited(&self.program);
        let renamed = if generator.one_in(4) { vec![generator.pick(&RENAMABLE)] } else { vec![] };
        (Style::Plain.program(&program) != self.source()).then(|| Self::new(program, renamed))?
    }

    fn without(&self, id: Id) -> Option<Self> {
        let (mut program, mut is_found) = (self.program.clone(), false);
        program.walk(&mut |node, _| {
            if let Node::Block(block) = node {
                is_found |= block.extract_if(.., |statement| statement.id == id).count() > 0;
            }
        });
        is_found.then(|| Self::new(program, self.renamed.clone()))?
    }
}

/// Each branch site and call, with its text.
fn sites(program: &Program) -> Vec<(Id, String)> {
    let mut sites = vec![];
    let text = |value: &Expr| Style::Plain.expression(value, 0);
    program.clone().walk(&mut |node, _| match node {
        Node::Condition(Condition::Site(id, value)) => sites.push((*id, text(value))),
        Node::Expr(&mut ref call @ Expr::Call(id, ..)) => sites.push((id, text(call))),
        Node::Statement(statement) => {
            if let Kind::Switch(value, _) = &statement.kind {
                sites.push((statement.id, format!("switch {}", text(value))));
            }
        }
        _ => {}
    });
    sites
}

/// Where two sites read the same, the text alone may not say which of them an edit added.
fn has_lookalikes(program: &Program) -> bool {
    let mut seen = HashSet::new();
    !sites(program).into_iter().all(|(_, text)| seen.insert(text))
}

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
        let edited = generator.edited(&original);
        let renamed = if generator.one_in(4) { vec![generator.pick(&RENAMABLE)] } else { vec![] };
        let is_edited = Style::Plain.program(&original) != Style::Plain.program(&edited);
        if !is_edited || has_lookalikes(&original) || has_lookalikes(&edited) {
            return None;
        }
        let is_sizable = |version: &Version| (2..=MOST_PATHS).contains(&version.truth.paths.len());
        let old = Version::new(original, vec![]).filter(is_sizable)?;
        let new = Version::new(edited, renamed).filter(|new| new.truth.paths.len() <= MOST_PATHS)?;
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

    fn new(program: Program, renamed: Vec<&'static str>) -> Option<Self> {
        let sites = sites(&program).into_iter().map(|(id, _)| id).collect();
        Some(Self { truth: Truth::of(&program)?, program, sites, renamed })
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

//! What the changes to a suite come to in its text.

use std::collections::HashMap;
use std::ops::Range;

use super::Suite;
use super::group::Group;
use super::helpers::{FEWEST, HELPER, candidates};
use super::text::{applied, line_before, with_its_line, with_the_gap_above};
use crate::Result;
use crate::layout::Dialect;
use crate::outside::Section;

/// How a suite is to be written.
#[derive(Clone, Copy, Default)]
pub struct Finish {
    /// Whether stubs that no longer fit the source are rewritten or dropped.
    pub mends: bool,
    /// Whether it includes only the source's headers, and is linked with the source.
    pub links: bool,
    /// Whether the header beside it will be one that [`lists_members`](super::lists_members). One that a person has taken over may not.
    pub lists_members: bool,
}

impl Suite<'_> {
    /// Whether [`Finish::links`] is worth trying. Only a compiler can tell whether the headers are enough.
    pub fn may_link(&self) -> bool {
        let is_new = self.text.len() > self.original_length;
        (is_new || self.is_linked())
            && self.public_headers().is_some()
            && self.sections(true).is_ok_and(|it| it.iter().all(super::shared::suits_linking))
    }

    /// What to replace in the file as it was, in order.
    pub fn edits(&self, finish: Finish) -> Result<Vec<(Range<usize>, String)>> {
        let mut suite = self.clone();
        let helpers = suite.write_tests(finish.lists_members && !self.text.contains("#define PL_CHECK("));
        if suite.edits.is_empty() && self.text.len() > self.original_length {
            return Ok(vec![]);
        }
        if self.dialect == Dialect::C {
            let tests = std::mem::take(&mut suite.edits);
            suite.reframe(finish.links);
            suite.share(finish, helpers, tests)?;
            suite.complete_command(finish.links)?;
        }
        let mut edits = suite.edits;
        edits.retain(|(bytes, text)| self.text[bytes.clone()] != *text);
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        edits.iter_mut().for_each(|(_, text)| *text = text.replace('\n', self.ending));
        if self.text.len() == self.original_length {
            return Ok(edits);
        }
        let end = self.original_length;
        Ok(vec![(end..end, applied(&self.text, &edits).split_off(end))])
    }

    /// Gives the helpers that they need.
    fn write_tests(&mut self, lists_members: bool) -> Vec<Section> {
        let changed = Vec::from_iter(self.groups.iter().filter(|it| it.is_changed).cloned());
        let (shortened, helpers) = self.share_setup(&changed);
        let mut runs = [vec![], vec![]];
        for (group, lines) in changed.iter().zip(shortened) {
            let text = (!group.live_rows().is_empty())
                .then(|| group.text(self.dialect, self.framework, self.program, lines, lists_members));
            let run = format!("PL_RUN{}({});", if group.is_fresh { "_FRESH" } else { "" }, group.name);
            match (&group.piece, text) {
                (Some(piece), Some(text)) => {
                    self.edits.push((piece.bytes.clone(), text));
                    self.edits.extend(group.run.clone().map(|bytes| (bytes, run)));
                }
                (Some(piece), None) => {
                    [piece.bytes.clone()].into_iter().chain(group.run.clone()).for_each(|it| self.cut(it))
                }
                (None, Some(text)) => {
                    self.append(&text, &run);
                    runs[usize::from(!group.is_fresh)].push(run);
                }
                (None, None) => {}
            }
        }
        for (at, runs) in self.frame.runs.into_iter().flatten().zip(runs) {
            let indent = line_before(&self.text, at);
            let (at, before, after) =
                if indent.trim().is_empty() { (at - indent.len(), indent, "\n") } else { (at, "", " ") };
            let edits = Vec::from_iter(runs.iter().map(|run| (at..at, format!("{before}{run}{after}"))));
            self.edits.extend(edits);
        }
        helpers
    }

    fn cut(&mut self, bytes: Range<usize>) {
        let bytes = match self.dialect {
            Dialect::C => with_its_line(&self.text, bytes),
            Dialect::Mini => with_the_gap_above(&self.text, bytes),
        };
        self.edits.push((bytes, String::new()));
    }

    fn append(&mut self, text: &str, run: &str) {
        let place = self.frame.tests;
        let is_first = self.edits.iter().all(|(bytes, _)| *bytes != (place..place));
        let gap = if is_first && !line_before(&self.text, place).trim().is_empty() { "\n" } else { "" };
        let text = match self.dialect {
            Dialect::C if self.frame.runs.is_none() => format!("{gap}{text}{run}\n\n"),
            Dialect::C => format!("{gap}{text}\n"),
            Dialect::Mini => format!("{gap}\n{text}"),
        };
        self.edits.push((place..place, text));
    }

    /// For each test, its lines with a call to a helper, if it gets one; and the helpers that are new.
    fn share_setup(&mut self, groups: &[Group]) -> (Vec<Option<Vec<String>>>, Vec<Section>) {
        let own = |group: &Group| match group.live_rows()[..] {
            [only] if self.dialect == Dialect::C => candidates(&only.lines, &group.function),
            _ => vec![],
        };
        let (all, mut counts) = (Vec::from_iter(groups.iter().map(own)), HashMap::<&str, usize>::new());
        all.iter().flatten().for_each(|it| *counts.entry(&it.text).or_default() += 1);
        let (mut shortened, mut helpers) = (vec![], Vec::<Section>::new());
        let named = |text: &str, name: &str| text.replacen(&format!("{HELPER}("), &format!("{name}("), 1);
        for own in &all {
            let name_of = |text: &str| {
                let stored = self
                    .shared
                    .iter()
                    .filter(|it| !it.is_edited)
                    .filter_map(|it| Some((it.field("shared")?, it)));
                let mut stored = stored
                    .filter(|(name, it)| name.starts_with(HELPER) && it.was(&named(text, name)))
                    .map(|it| it.0);
                stored
                    .next()
                    .or_else(|| {
                        helpers.iter().find(|it| it.text == named(text, &it.defines)).map(|it| &*it.defines)
                    })
                    .map(str::to_owned)
            };
            let chosen = own
                .iter()
                .map(|it| (it, name_of(&it.text)))
                .find(|(it, name)| name.is_some() || counts[&*it.text] >= FEWEST);
            shortened.push(chosen.map(|(helper, name)| {
                let name = name.unwrap_or_else(|| {
                    let name = self.free_name(&format!("{HELPER}{}", helper.subject));
                    helpers.push(Section::new(&name, named(&helper.text, &name)));
                    name
                });
                helper.lines.iter().map(|it| named(it, &name)).collect()
            }));
        }
        (shortened, helpers)
    }
}

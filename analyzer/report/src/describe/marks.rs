//! The lines of a function that its changed paths run, for a gutter.

use std::collections::BTreeMap;

use super::places::places_of;
use crate::data::{Change, FunctionReport};

impl FunctionReport {
    /// Each line, from 1, with `New` or `Invalid`, and whether a kept path runs it too. A proof leaves none.
    pub fn marked_lines(&self) -> Vec<(u32, Change, bool)> {
        let has_changed = (0..self.paths.len()).any(|at| self.change_of(at).is_some());
        let Some(analyzed) = self.analyzed.as_ref().filter(|_| has_changed).map(|it| it.summary()) else {
            return vec![];
        };
        let Some(span) = analyzed.program.function(analyzed.function).map(|body| body.source.span()) else {
            return vec![];
        };
        let own = self.location.file.line(span.start)..=self.location.file.line(span.end);
        let mut marks = BTreeMap::<u32, (Option<Change>, bool)>::new();
        for (at, lines) in places_of(&analyzed).lines(&analyzed.exploration().paths).into_iter().enumerate() {
            for line in lines.into_iter().filter(|line| own.contains(line)) {
                let (change, is_shared) = marks.entry(line).or_default();
                *change = self.change_of(at).max(*change);
                *is_shared |= self.paths.marks[at].change == Some(Change::Kept);
            }
        }
        marks.into_iter().filter_map(|(line, (change, is_shared))| Some((line, change?, is_shared))).collect()
    }
}

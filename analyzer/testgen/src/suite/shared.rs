//! What the tests of a C file have in common: stubs, fakes, helpers and definitions.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::helpers::HELPER;
use super::text::{applied, line_before, with_its_line};
use super::{Finish, Suite};
use crate::environment::ALLOCATORS;
use crate::fakes::FAKE;
use crate::interpose::{
    PLAIN_LIBRARY, diverted, failing_allocator, failure_plan, steered_function, wrapped_allocator,
    wrapping_flags,
};
use crate::marks::{Piece, shared_mark, unescaped, word};
use crate::outside::{Section, definitions, is_from_library, is_missing, linked_units};
use crate::support::{INCLUSION, errno_support, exit_support};
use crate::tokens::tokens;
use crate::told::{PREPARED, allocator_stubs};
use crate::variadic::WITH_LIST;
use crate::wrap::wrapped;
use crate::{Framework, Result};

type Edits = Vec<(Range<usize>, String)>;

/// Whether it works from outside the source too.
pub(super) fn suits_linking(section: &Section) -> bool {
    section.preludes.iter().all(|it| it.defines == PLAIN_LIBRARY)
        && !section.text.starts_with("extern __typeof__")
}

impl Suite<'_> {
    /// All that the file needs above its tests, in order.
    pub(super) fn sections(&self, links: bool) -> Result<Vec<Section>> {
        let (program, units) = (self.program, self.called_units());
        let header = (!self.frame.has_header).then(|| Section::new("pl_support", INCLUSION));
        let mut wanted = Vec::from_iter(header.into_iter().chain(self.framework.freed_names(program.main())));
        wanted.extend(
            [allocator_stubs(program)?, definitions(program, &units)?, self.needs.sections.clone()].concat(),
        );
        let wrapped = self.wrapped_allocators(links);
        wanted.extend(wrapped.iter().flat_map(|name| [errno_support(), wrapped_allocator(name)]));
        for at in self
            .needs
            .failing
            .iter()
            .filter(|(name, _)| !wrapped.contains(&**name))
            .filter_map(|(name, _)| program.find(name))
        {
            wanted.push(failing_allocator(program, at)?);
        }
        for unit in
            linked_units(program, &units).into_iter().filter(|_| self.framework == Framework::Ceedling)
        {
            let file = program.units()[unit as usize].files[0]
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            let text = format!(
                "#ifdef TEST_SOURCE_FILE\nTEST_SOURCE_FILE({})\n#endif\n",
                crate::literal::string(file.as_bytes())
            );
            wanted.push(Section::new(format!("pl_source_{file}"), text));
        }
        if wanted.iter().any(|section| section.text.contains("pl_exit(")) {
            wanted.insert(usize::from(!self.frame.has_header), exit_support());
        }
        let mut seen = HashSet::new();
        wanted.retain(|section| seen.insert(section.defines.clone()));
        Ok(wanted)
    }

    /// Those whose calls the linker sends to a stub. Once the command says so of one, it stays so.
    pub(super) fn wrapped_allocators(&self, links: bool) -> BTreeSet<&'static str> {
        let stated = self.stated_arguments();
        let is_needed = |name: &str| {
            self.needs.failing.iter().any(|(own, is_elsewhere)| own == name && (links || *is_elsewhere))
        };
        ALLOCATORS
            .into_iter()
            .filter(|name| is_needed(name) || stated.split(' ').any(|it| it == wrapping_flags(name)[0]))
            .collect()
    }

    /// Adds the edits to the `tests`, and puts what those share above the first of them.
    pub(super) fn share(&mut self, finish: Finish, helpers: Vec<Section>, tests: Edits) -> Result<()> {
        let mut wanted = [self.sections(finish.links)?, helpers].concat();
        for section in &mut wanted {
            section.preludes.retain(|_| !finish.links);
        }
        let (framing, has_changed) = (std::mem::take(&mut self.edits), !tests.is_empty());
        self.edits =
            [self.missing_preludes(&wanted, finish.mends), framing, self.missing_sections(&wanted), tests]
                .concat();
        for piece in self.shared.clone().iter().rev().filter(|piece| !piece.is_edited) {
            let name = unescaped(piece.field("shared").unwrap_or_default());
            if finish.mends || name.starts_with(&failure_plan("")) {
                let edits = self.mended((piece, &name), &wanted, has_changed && finish.mends);
                self.edits.extend(edits);
            }
        }
        Ok(())
    }

    fn piece(&self, name: &str) -> Option<&Piece> {
        self.shared.iter().find(|piece| piece.field("shared") == Some(&word(name)))
    }

    fn missing_sections(&self, wanted: &[Section]) -> Edits {
        let is_absent =
            |it: &&Section| !self.top_level_names.contains(&it.defines) && self.piece(&it.defines).is_none();
        let first = self
            .groups
            .iter()
            .filter_map(|it| it.piece.as_ref())
            .map(|it| it.bytes.start)
            .fold(self.frame.tests, usize::min);
        // The header comes before the pieces that may be mended to use it.
        let top = self
            .shared
            .iter()
            .map(|it| it.bytes.start)
            .filter(|it| *it > self.frame.prelude)
            .fold(first, usize::min);
        let edit = |section: &Section| {
            let at = if section.text == INCLUSION { top } else { first };
            let gap = if line_before(&self.text, at).trim().is_empty() { "" } else { "\n" };
            (at..at, format!("{gap}{}\n", text(section)))
        };
        wanted.iter().filter(is_absent).map(edit).collect()
    }

    fn missing_preludes(&self, wanted: &[Section], mends: bool) -> Edits {
        // A section that a person has taken over, or that stays as an older version wrote it, has its own ways.
        let is_as_written = |section: &&Section| match self.piece(&section.defines) {
            Some(piece) => !piece.is_edited && (mends || piece.was(&section.text)),
            None => !self.top_level_names.contains(&section.defines),
        };
        let mut seen = HashSet::new();
        let preludes = wanted.iter().filter(is_as_written).flat_map(|section| &section.preludes);
        let missing = preludes.filter(|it| self.piece(&it.defines).is_none() && seen.insert(&it.defines));
        missing.map(|prelude| (self.frame.prelude..self.frame.prelude, text(prelude) + "\n")).collect()
    }

    /// Rewrites a piece that no longer fits the source, or drops one that could be in its way or that nothing uses.
    fn mended(&self, (piece, name): (&Piece, &str), wanted: &[Section], drops_idle: bool) -> Edits {
        let section =
            wanted.iter().flat_map(|it| it.preludes.iter().chain([it])).find(|it| it.defines == name);
        let removal = |piece: &Piece| (with_its_line(&self.text, piece.bytes.clone()), String::new());
        let prelude = steered_function(name).and_then(|function| self.piece(&diverted(function)));
        let is_aid = steered_function(name).is_some()
            || [FAKE, PREPARED, WITH_LIST, HELPER].iter().any(|it| name.starts_with(it));
        match section {
            Some(section) if piece.was(&section.text) => vec![],
            Some(section) => {
                let stale = prelude.filter(|it| !it.is_edited && section.preludes.is_empty());
                stale.map(removal).into_iter().chain([(piece.bytes.clone(), text(section))]).collect()
            }
            None if is_aid
                && drops_idle
                && prelude.is_none_or(|it| !it.is_edited)
                && self.is_idle(name, piece) =>
            {
                prelude.into_iter().chain([piece]).map(removal).collect()
            }
            None if !is_aid && !name.starts_with("pl_") && self.is_in_the_way(name) => vec![removal(piece)],
            None => vec![],
        }
    }

    /// Whether the source now defines it, or no longer declares what it needs.
    fn is_in_the_way(&self, stub: &str) -> bool {
        match self.program.find(stub) {
            Some(at) if self.has_unchecked => !is_missing(self.program, at),
            Some(at) => !is_from_library(self.program, at),
            None => !self.has_unchecked,
        }
    }

    /// Whether nothing else in the file will mention what a piece defines.
    fn is_idle(&self, name: &str, piece: &Piece) -> bool {
        let mut edits = [&self.edits[..], &[(piece.bytes.clone(), String::new())]].concat();
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let (text, callee) = (applied(&self.text, &edits), name.strip_prefix(FAKE));
        let all = tokens(&text);
        let expects = |it: &[crate::tokens::Token]| {
            ["PL_EXPECT", "PL_ANSWER"].iter().any(|own| it[0].text.starts_with(own))
                && Some(it[2].text) == callee
        };
        all.iter().all(|it| it.text != name) && !all.windows(3).any(expects)
    }
}

fn text(section: &Section) -> String {
    shared_mark(&section.defines, &wrapped(&section.text))
}

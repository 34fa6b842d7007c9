//! What may bear on a program's functions, and yet is in none of their fingerprints.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use pathlens_c::Files;
use pathlens_ir::{Definition, Name, Program, SourceFile, Symbol};

use super::{Build, Linked, Part};
use crate::files::{identity, is_same_text};

/// That of one linked version.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unseen {
    /// The names that stay undefined, since they have several definitions.
    pub rivals: Rivals,
    /// The flags of each unit that the analysis does not follow.
    pub flags: BTreeSet<(u32, String)>,
    /// By unit of an older version: why a file that it read may not be as it was.
    pub doubts: BTreeMap<u32, String>,
    /// The names that an older version leaves undefined, and whose definitions have since changed, each with its file.
    pub edited: BTreeMap<Name, PathBuf>,
}

/// By name, a digest of its definitions. `None` where [`Unseen::edited`] tells better.
pub(super) type Rivals = BTreeMap<Name, Option<u64>>;

impl Build<'_> {
    pub(super) fn unseen(&self, program: &Program, parts: &[Part], rivals: Rivals) -> Unseen {
        let units = (0..).zip(parts);
        let flags =
            units.flat_map(|(unit, part)| part.compiled.not_followed().map(move |it| (unit, it.clone())));
        Unseen { rivals, flags: flags.collect(), doubts: self.doubts(program), edited: BTreeMap::new() }
    }

    fn doubts(&self, program: &Program) -> BTreeMap<u32, String> {
        let Some(past) = &self.snapshot.past else { return BTreeMap::new() };
        let doubt = |file: &SourceFile| {
            if file.is_system && file.path.is_absolute() && !file.path.starts_with(past.root()) {
                return None;
            }
            let (place, shown) = (identity(&file.path), file.path.display());
            let is_edited = || self.snapshot.read(&place).is_ok_and(|then| !is_same_text(&then, &file.text));
            if file.is_system && past.has(&place) == Some(true) && is_edited() {
                return Some(format!("{shown} was edited, and a system header is read only as it is now"));
            }
            Some(format!("what {shown} was is not known, since {}", past.doubt(&place)?))
        };
        let units = (0..).zip(program.units());
        units.filter_map(|(at, unit)| Some((at, unit.files.iter().find_map(|file| doubt(file))?))).collect()
    }
}

impl Linked {
    /// The public names that its code uses, and that none of its units defines.
    pub fn undefined_names(&self) -> impl Iterator<Item = &Name> {
        let symbols = self.program.units().iter().flat_map(|unit| &unit.symbols);
        let is_missing = |symbol: &Symbol| matches!(symbol.definition, Definition::Missing);
        let names = symbols.filter(move |it| it.is_public && is_missing(it)).map(|symbol| &symbol.name);
        names
            .filter(move |name| self.program.find(name).is_some_and(|at| is_missing(self.program.symbol(at))))
    }
}

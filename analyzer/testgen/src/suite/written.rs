//! Writes a path as a case of one suite, and holds a stored case against that.

use std::collections::HashMap;

use pathlens_ir::SymbolRef;
use pathlens_search::{Datum, Given, Path, Seed, normal_spelling};

use super::group::Row;
use super::{Stored, Suite};
use crate::body::{LONGEST_HEADING, headings, write_test};
use crate::constants::{is_constant, is_visible, value_of};
use crate::draft::{Draft, Needs, Style};
use crate::layout::Dialect;
use crate::local_tables::is_in_a_local_table;
use crate::marks::spell_seed;
use crate::naming::test_name;
use crate::outside::hook;
use crate::reading::{CHECKED, Code, DECLARED, Facts, Reading, checked_members, read};
use crate::tokens::tokens;
use crate::{Case, Error, Framework, Result, built, literal, mini, unwritable};

/// Stands between two conditions in a heading.
const LATER: &str = " and later ";

/// A case that is ready to go into the file.
pub struct Written {
    /// What its test would be called, if no other is.
    pub name: String,
    /// For when one is, each with the condition that it tells of.
    pub(crate) other_names: Vec<[String; 2]>,
    pub(super) function: String,
    pub(super) row: Row,
    pub(super) is_fresh: bool,
    pub(super) needs: Needs,
    facts: Facts,
}

impl Written {
    /// A statement each.
    pub fn lines(&self) -> &[String] {
        &self.row.lines
    }

    /// Whether they read the same, though their inputs may differ in what no statement shows.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.row.lines, &self.row.input) == (&other.row.lines, &other.row.input)
    }

    /// Whether this is said of its case.
    pub(crate) fn has_heading(&self, heading: &str) -> bool {
        let last = heading.split_once(LATER).map(|(_, last)| format!("When {last}"));
        self.row.heading == heading || self.row.choice == last.as_deref().unwrap_or(heading)
    }

    /// Takes another name, and has its heading tell of that condition too.
    pub(super) fn rename(&mut self, [name, condition]: [String; 2]) {
        let (heading, condition) = (&mut self.row.heading, literal::comment(&condition));
        let longer = format!("When {condition}{LATER}{}", self.row.choice.trim_start_matches("When "));
        if *heading == self.row.choice
            && !heading.is_empty()
            && !heading.contains(&condition)
            && longer.len() <= LONGEST_HEADING
        {
            *heading = longer;
        }
        self.name = name;
    }
}

impl Suite<'_> {
    /// An error if no test of the path would be sure to pass in this file.
    pub fn write(&self, case: &Case) -> Result<Written> {
        let (draft, reading) = self.draft(case, false)?;
        let refuse =
            |reason: String| Err(Error::Refused { file: self.destination.test_file.to_owned(), reason });
        let is_own = |function: &&str| {
            let is_stub =
                self.program.find(function).is_some_and(|at| crate::outside::is_missing(self.program, at));
            is_stub
                && self.top_level_names.contains(*function)
                && !self.top_level_names.contains(&hook(function))
        };
        if let Some(function) =
            draft.needs.hooks.iter().filter_map(|it| it.strip_prefix(&hook(""))).find(is_own)
        {
            return refuse(format!(
                "it has a stub of its own in place of the one that `{}` steers",
                hook(function)
            ));
        }
        if draft.is_fresh && !self.frame.has_header && !(self.migrates && self.frame.old_support.is_some()) {
            return Err(unwritable("it needs a process of its own, and the suite has a runner of format 1"));
        }
        if draft.is_fresh && self.framework == Framework::Ceedling {
            return Err(unwritable("it needs a process of its own, which Ceedling does not give"));
        }
        if self.framework == Framework::Ceedling
            && draft.needs.failing.iter().any(|(_, is_elsewhere)| *is_elsewhere)
        {
            return Err(unwritable("an allocation has to fail, and Ceedling cannot steer another file's"));
        }
        let (name, [heading, choice]) = (
            if self.dialect == Dialect::C { test_name(case) } else { mini::test_name(case) },
            headings(case),
        );
        let row = Row { lines: draft.lines, heading, choice, input: spell_seed(&unsaid(case, &reading)) };
        let function = case.program.symbol(case.function).name.to_string();
        Ok(Written {
            name,
            other_names: vec![],
            function,
            row,
            is_fresh: draft.is_fresh,
            needs: draft.needs,
            facts: reading.facts,
        })
    }

    /// A stored case's input. `None` if a person's changes have made that unclear, or it calls what is gone.
    pub fn seed(&self, test: &Stored, function: SymbolRef) -> Option<Seed> {
        let (group, body) = (&self.groups[test.place.0], self.program.function(function)?);
        let marked = group.piece.as_ref()?.seed(body);
        if self.is_old(test) && !test.is_edited {
            return Some(marked);
        }
        let reading = self.reading(test, function).filter(|it| it.is_understood)?;
        let said = Seed::spelled(reading.givens.into_iter().map(|(name, value)| (name.into(), value)));
        // Of two values for one input, the first counts.
        let parts = if test.is_edited { [said, marked] } else { [marked, said] };
        Some(Seed(parts.into_iter().chain(reading.scene.map(|it| it.seed())).flat_map(|it| it.0).collect()))
    }

    /// The run of a stored case's input, with the members behind its handles that the case checks.
    pub(crate) fn as_checked(&self, test: &Stored, function: SymbolRef, mut path: Path) -> Path {
        // A person may have put further calls before a check.
        if path.tests[0].seed.scene().is_some() && !test.is_edited {
            path.tests[0].inner = checked_members(self.program, function, test.lines()).unwrap_or_default();
        }
        path
    }

    /// The input that a case will have once it is stored.
    pub(crate) fn seed_as_stored(&self, case: &Case) -> Option<Seed> {
        let (_, reading) = self.draft(case, false).ok()?;
        let marked = unsaid(case, &reading).0.into_iter().filter(|it| it.value.bits().is_some());
        let said = reading.givens.into_iter().map(|(name, value)| (name.into(), value));
        let mut seed = Seed::spelled(marked.map(|it| (it.name, it.value)).chain(said));
        seed.0.extend(reading.scene.into_iter().flat_map(|it| it.seed().0));
        Some(seed)
    }

    /// Whether the test of one case will be found to hold when its input gives another.
    pub(crate) fn will_hold(&self, first: &Case, again: &Case) -> bool {
        let facts = |case, is_exhaustive| self.draft(case, is_exhaustive).ok().map(|(_, it)| it.facts);
        let Some((then, now)) = facts(first, false).zip(facts(again, false)) else { return false };
        then == now
            || facts(again, true).is_some_and(|all| {
                then.difference(&now).all(|it| all.contains(it))
                    && now.difference(&then).all(|it| !all.contains(it))
            })
    }

    /// A scene as it will be read back from its test. `None` if none can be written.
    pub(crate) fn as_read(&self, function: SymbolRef, seed: &Seed) -> Option<Seed> {
        let scene = built::as_read(self.program, function, seed.scene()?, self.style(false))?;
        Some(Seed([&seed.0[..seed.0.len() - 1], &scene.seed().0].concat()))
    }

    /// Whether a stored case still says what is so. `case` is the run of its input, and `now` that as it is written.
    pub fn holds(&self, test: &Stored, case: &Case, now: &Written) -> bool {
        let Some(then) = self.reading(test, case.function).map(|it| it.facts) else { return false };
        let then = Facts::from_iter(then.into_iter().map(|it| with_needed_length(it, &now.facts)));
        if !test.is_edited && self.has_lost_a_constant(test, case, now) {
            return false;
        }
        if then == now.facts {
            return true;
        }
        let all = self.draft(case, true).map_or_else(|_| now.facts.clone(), |(_, it)| it.facts);
        let is_so = |fact: &(String, String)| now.facts.contains(fact) || all.contains(fact);
        if test.is_edited {
            let is_known = |place: &String| now.facts.iter().chain(&all).any(|it| it.0 == *place);
            return then.iter().all(|it| is_so(it) || !it.0.starts_with(CHECKED) || !is_known(&it.0));
        }
        // The answers of a stub of format 1 are not read, but its mark has them.
        let is_needed = |fact: &&(String, String)| {
            !self.is_old(test) || !(fact.0.contains("()") || fact.1.contains("()"))
        };
        then.iter().filter(|it| !self.is_old(test) || !it.1.contains("()")).all(is_so)
            && now.facts.intersection(&all).filter(is_needed).all(|it| then.contains(it))
    }

    /// Whether it names a constant which the source still has, but a test can no longer see.
    fn has_lost_a_constant(&self, test: &Stored, case: &Case, now: &Written) -> bool {
        let words =
            test.lines().iter().flat_map(|it| tokens(it)).map(|it| it.text).filter(|it| is_constant(it));
        let mut dropped = words.filter(|word| now.lines().iter().all(|it| !it.contains(word)));
        dropped.any(|it| {
            value_of(self.program.main(), it).is_some() && !is_visible(self.program, case.function, it)
        })
    }

    fn reading(&self, test: &Stored, function: SymbolRef) -> Option<Reading> {
        read(
            self.program,
            function,
            Code { lines: &test.row.lines, stubs: &test.stubs, is_fresh: self.groups[test.place.0].is_fresh },
        )
    }

    fn style(&self, is_exhaustive: bool) -> Style<'_> {
        Style { framework: self.framework, destination: self.destination, is_exhaustive }
    }

    fn draft(&self, case: &Case, is_exhaustive: bool) -> Result<(Draft, Reading)> {
        let draft = match self.dialect {
            Dialect::C => write_test(case, self.style(is_exhaustive))?,
            Dialect::Mini => mini::write_test(case)?,
        };
        let reading = read(
            self.program,
            case.function,
            Code { lines: &draft.lines, stubs: &[], is_fresh: draft.is_fresh },
        );
        let is_whole = |it: &Reading| {
            it.is_understood && it.scene.is_some() == case.path.tests[0].seed.scene().is_some()
        };
        let reading =
            reading.filter(is_whole).ok_or_else(|| unwritable("pathlens could not read its test back"))?;
        Ok((draft, reading))
    }
}

/// The values of an input that its test's statements do not give. What nothing gives is zero.
fn unsaid(case: &Case, reading: &Reading) -> Seed {
    let said: HashMap<_, _> =
        reading.givens.iter().rev().map(|(name, value)| (name.as_str(), value)).collect();
    let is_unsaid = |given: &&Given| {
        let other = said.get(&*normal_spelling(&given.name));
        match (given.value.bits(), other.map_or(Some(0), |it| it.bits())) {
            (Some(own), Some(other)) if given.value.real().is_none() => {
                // A string has its bytes from 0 up, whatever their type.
                let is_byte = [own, other].iter().all(|it| (-128..256).contains(&(*it as i128)))
                    && own as u8 == other as u8;
                own != other && !is_byte
            }
            // The compiled test has the NaN that it spells, whatever bits the search had.
            _ if [Some(&given.value), other.copied()]
                .iter()
                .all(|it| it.and_then(Datum::real).is_some_and(|it| it.is_nan())) =>
            {
                false
            }
            (Some(own), bits) => {
                bits != Some(own)
                    || other.is_some_and(|it| {
                        std::mem::discriminant::<Datum>(it) != std::mem::discriminant(&given.value)
                    })
            }
            (None, _) => false,
        }
    };
    let givens = case.path.tests[0].seed.0.iter().filter(|it| !is_in_a_local_table(case.program, it));
    Seed(givens.filter(is_unsaid).cloned().collect())
}

/// An array that is longer than a test now needs is as good as one that is not.
fn with_needed_length(fact: (String, String), now: &Facts) -> (String, String) {
    fn parts(ty: &str) -> (&str, usize) {
        let sized = ty.strip_suffix(']').and_then(|it| it.rsplit_once('['));
        sized.and_then(|(element, length)| Some((element, length.parse().ok()?))).unwrap_or((ty, 1))
    }
    let (element, length) = parts(&fact.1);
    let needed = now.iter().find(|it| fact.0.ends_with(DECLARED) && it.0 == fact.0);
    needed.filter(|it| parts(&it.1).0 == element && parts(&it.1).1 <= length).cloned().unwrap_or(fact)
}

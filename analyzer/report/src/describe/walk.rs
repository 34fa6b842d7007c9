//! One path, fault or witness as it is shown in the code: the lines that it runs, and its values.

use std::collections::{BTreeMap, BTreeSet};

use pathlens_ir::{Function, Instruction, Name, NodeKind, Operand, Scalar};
use pathlens_search::{Datum, InputOrigin, Seed, Shown, Test, Trace, TracedStep, VALUES_KEPT, Way};

use super::places::{Places, places_of, written_origins};
use crate::analyzed::Analyzed;
use crate::data::{FunctionReport, Subject};
use crate::example::exact;
use crate::location::Location;
use crate::text::{on_one_line, shorten};

const LONGEST_NAME: usize = 30;
const LONGEST_NOTE: usize = 120;
const ASSIGNMENTS: [&str; 13] =
    ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

/// All of it lies in the main file.
#[derive(Default)]
pub struct Walk {
    /// Counted from 1, in ascending order.
    pub lines: Vec<u32>,
    /// The values and the ways taken, for inlay hints.
    pub notes: Vec<Note>,
}

/// Text to show right after a piece of code.
pub struct Note {
    /// The code that it is about.
    pub after: Location,
    /// Such as `x = 3`.
    pub text: String,
}

impl FunctionReport {
    /// The input of a path, a fault or the witness.
    pub fn seed(&self, subject: Subject) -> Option<Seed> {
        Some(match subject {
            Subject::Path(index) => {
                let analyzed = self.analyzed.as_ref()?.open();
                let path = &analyzed.exploration().paths[index];
                path.real.as_deref().unwrap_or(&path.tests[0]).seed.clone()
            }
            Subject::Fault(index) => self.faults[index].seed.clone(),
            Subject::Witness => self.witness()?.seed.clone(),
        })
    }

    /// `trace` and `test` come from running the subject's seed again. If that did not go as the report says, no values are given.
    pub fn walk(&self, subject: Subject, trace: Option<Trace>, test: Option<&Test>) -> Option<Walk> {
        let analyzed = &self.analyzed.as_ref()?.open();
        let (example, decisions, fault) = match subject {
            Subject::Path(index) => {
                let path = &analyzed.exploration().paths[index];
                (analyzed.findings.shown(index), path.course.decisions().len(), None)
            }
            Subject::Fault(index) => {
                let fault = &self.faults[index];
                (&fault.example, fault.decisions.len(), Some(fault))
            }
            Subject::Witness => self.witness().map(|it| (&it.example, it.decisions.len(), None))?,
        };
        let places = places_of(analyzed);
        let witness_faults = subject == Subject::Witness && self.witness()?.fault.is_some();
        let is_as_reported = |trace: &Trace| match (fault, trace.has_ended) {
            (Some(fault), true) => fault.kind.leaves_path_standing(),
            (_, false) => (fault.is_some() || witness_faults) && trace.ways.len() >= decisions,
            (None, true) => test.is_some_and(|test| analyzed.example(test).outcome() == example.outcome()),
        };
        let witness = self.witness().filter(|_| subject == Subject::Witness);
        let call = witness.map_or(&example.call, |it| &it.call);
        let inputs = call.strip_prefix(&format!("{}(", self.name)).unwrap_or(call);
        let inputs = match inputs.rsplit_once(") with ") {
            _ if example.origin == InputOrigin::Built => call.clone(),
            Some((arguments, others)) => format!("{arguments} with {others}").trim().to_owned(),
            None => inputs.strip_suffix(')').unwrap_or(inputs).to_owned(),
        };
        let mut notes = vec![Note { after: signature(analyzed)?, text: inputs }];
        let mut lines = BTreeSet::new();
        if let Some(trace) = trace.filter(is_as_reported) {
            let code = || trace.steps.iter().filter_map(|step| Code::of(places, step));
            lines.extend(code().filter_map(|it| it.line()));
            notes.extend(code().filter_map(|it| it.assignment()));
            let key = analyzed.program.key(analyzed.function);
            let last = trace
                .ways
                .iter()
                .rfind(|(function, ..)| function == key)
                .map(|(_, site, _)| places.node(key, *site));
            let deciding =
                Vec::from_iter(last.iter().chain(witness.map(|it| &it.site.location)).map(Location::key));
            notes.extend(ways(places, &trace).into_iter().map(|note| {
                let is_there = |it: &Code| {
                    deciding.contains(&note.after.key())
                        && it.statement().is_some_and(|at| at.key() == note.after.key())
                };
                let mut values = Vec::from_iter(code().filter(is_there).filter_map(|it| it.tested()));
                values.dedup();
                if values.is_empty() {
                    note
                } else {
                    Note { text: format!("{}: {}", note.text, values.join(", ")), ..note }
                }
            }));
            let end = Code::of(places, &trace.steps[trace.last]).and_then(|it| it.statement());
            let end = end.filter(|at| at.is_in_main_file);
            notes.extend(match fault {
                Some(fault) => {
                    let after = end.filter(|_| !trace.has_ended).unwrap_or_else(|| fault.site.anchor.clone());
                    Some(Note { after, text: format!("faults: {}", fault.kind.name()) })
                }
                None if witness_faults => end.map(|after| Note { after, text: "faults".to_owned() }),
                None => end.map(|after| Note { after, text: example.outcome() }),
            });
        } else {
            let text = "(its values could not be traced)".to_owned();
            notes.push(Note { after: signature(analyzed)?, text });
        }
        if let Subject::Path(index) = subject {
            lines = BTreeSet::from_iter(places.lines(&analyzed.exploration().paths[index..=index]).concat());
        }
        notes.retain(|note| note.after.is_in_main_file && !note.text.is_empty());
        notes.iter_mut().for_each(|note| note.text = shorten(&note.text, LONGEST_NOTE));
        notes.sort_by_key(|note| note.after.bytes.end);
        Some(Walk { lines: lines.into_iter().collect(), notes })
    }
}

/// From the function's name up to its body.
fn signature(analyzed: &Analyzed) -> Option<Location> {
    let name = places_of(analyzed).name();
    let rest = name.file.text.get(name.bytes.start..)?;
    let length = rest.split('{').next()?.trim_end().len();
    Some(Location { bytes: name.bytes.start..name.bytes.start + length, ..name })
}

/// The latest ways that each condition went.
fn ways(places: Places, trace: &Trace) -> Vec<Note> {
    let mut sites: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (function, site, way) in &trace.ways {
        sites.entry((function, *site)).or_default().push(way);
    }
    let note = |((function, site), ways): ((&Name, _), Vec<&Way>)| {
        let latest = ways[ways.len().saturating_sub(VALUES_KEPT)..].iter();
        let text = match &ways[..] {
            [first, _, _, ..] if ways.iter().all(|way| way == first) => {
                format!("{} ({} times)", places.way(function, first), ways.len())
            }
            _ => series(latest.map(|way| places.way(function, way)), ways.len()),
        };
        Note { after: places.node(function, site), text }
    };
    sites.into_iter().map(note).collect()
}

/// `1, 2`, or `… 7, 8, 9, 10` if there were more.
fn series(latest: impl Iterator<Item = String>, count: usize) -> String {
    format!("{}{}", if count > VALUES_KEPT { "… " } else { "" }, latest.collect::<Vec<_>>().join(", "))
}

/// A step, and the function that it is in.
struct Code<'a> {
    places: Places<'a>,
    step: &'a TracedStep,
    body: &'a Function,
    location: Location,
}

impl<'a> Code<'a> {
    fn of(places: Places<'a>, step: &'a TracedStep) -> Option<Self> {
        let (at, body) = places.body(&step.function)?;
        let location = Location::of(places.program, at, body.source.span_of(step.origin));
        Some(Self { places, step, body, location })
    }

    fn line(&self) -> Option<u32> {
        let mut written = written_origins(self.body, &self.body.blocks[self.step.block.index()]);
        (self.location.is_in_main_file && written.any(|it| it == self.step.origin))
            .then(|| self.location.line())
    }

    /// The statement or the condition that holds it.
    fn statement(&self) -> Option<Location> {
        let source = &self.body.source;
        let node = source.lineage(source.node_of(self.step.origin)).find(|it| {
            matches!(source.node(*it).kind, NodeKind::Statement | NodeKind::Condition | NodeKind::Return)
        })?;
        Some(self.places.node(&self.step.function, node))
    }

    fn assignment(&self) -> Option<Note> {
        let name = self.target().filter(|_| self.step.count > 0)?;
        let values = series(
            self.step.values.iter().map(words).collect::<Option<Vec<_>>>()?.into_iter(),
            self.step.count,
        );
        Some(Note { after: self.statement()?, text: format!("{} = {values}", shorten(&name, LONGEST_NAME)) })
    }

    /// What a condition last read here. A parameter is shown above, and a loop's counter at its step.
    fn tested(&self) -> Option<String> {
        let (instruction, _) = self.body.blocks[self.step.block.index()].instructions.get(self.step.index)?;
        let holder = self.body.source.node(self.body.source.node_of(self.step.origin)).parent?;
        let name = match instruction {
            Instruction::Load { to, .. } if self.body.registers[to.index()].name.is_none() => {
                self.location.first_line()
            }
            Instruction::Compare { left: Operand::Register(left), .. }
                if self.body.parameters.iter().all(|it| it.register != *left)
                    && self.body.source.node(holder).kind != NodeKind::Loop =>
            {
                self.body.registers[left.index()].name.as_deref()?
            }
            _ => return None,
        };
        let value = self.step.values.back().filter(|it| matches!(it, Shown::Number(..) | Shown::Null))?;
        Some(format!("{} = {}", shorten(name, LONGEST_NAME), words(value)?))
    }

    /// What is assigned, if the source names it. An element of an initializer, or a store in a macro, has no name.
    fn target(&self) -> Option<String> {
        let (instruction, _) = self.body.blocks[self.step.block.index()].instructions.get(self.step.index)?;
        let Instruction::Store { address, .. } = instruction else {
            return Some(self.body.registers[instruction.result()?.index()].name.as_ref()?.to_string());
        };
        if let Operand::Slot(slot) = address {
            let slot = &self.body.slots[slot.index()];
            let unit = self.places.program.unit(self.places.program.find(&self.step.function)?);
            if unit.types.scalar(slot.ty).is_some() {
                return Some(slot.name.as_ref()?.to_string());
            }
        }
        let before = self.location.text_before().trim_end();
        let after = self.location.file.text.get(self.location.bytes.end..)?.trim_start();
        let is_target = ASSIGNMENTS.iter().any(|it| after.starts_with(it))
            || before.ends_with("++")
            || before.ends_with("--");
        is_target.then(|| on_one_line(self.location.text()))
    }
}

/// `None` for a value that has no name, and so tells nothing.
fn words(reading: &Shown) -> Option<String> {
    const BYTE: Scalar = Scalar::Int { bits: 8, signed: true };
    Some(match reading {
        Shown::Number(Datum::Signed(code @ 0x20..=0x7e), BYTE) => format!("{:?}", char::from(*code as u8)),
        Shown::Number(number, _) if number.bits().is_some() => exact(number),
        Shown::Null => "NULL".to_owned(),
        Shown::Input { name, index: 0 } => name.to_string(),
        Shown::Input { name, index } => format!("&{name}[{index}]"),
        Shown::Address(name) => format!("&{name}"),
        Shown::Elsewhere | Shown::Number(..) | Shown::Unknown => return None,
    })
}

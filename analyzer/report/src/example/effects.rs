//! What a run does, and how that differs from what another did, in few words.

use pathlens_prove::Part;
use pathlens_search::{Binding, Datum, ObjectKind};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::datum::{is_own_object, returned};
use super::names::is_in_word;
use super::writer::{ANYTHING, Writer, text};
use crate::text::shorten;

const NEW_BLOCK: &str = "a new block";
const UNNAMED_BLOCK: &str = "new#";
const LONGEST_ITEM: usize = 64;
/// How many of one verb's objects are named, by how much room there is.
const QUOTAS: [usize; 4] = [8, 3, 2, 1];
/// How many blocks are named by what holds them, in one expression.
const LONGEST_CHAIN: usize = 3;
/// How many places are searched for one that both runs set.
const MOST_PLACES: usize = 64;

/// In the order that they are told.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Effects(Vec<Effect>);

type Effect = (Verb, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Verb {
    Return,
    Exit,
    GoRound,
    Set,
    Write,
    Call,
}

#[derive(Clone, Copy)]
pub(super) enum Tense {
    Past,
    Present,
}

/// What a difference is known to be about.
#[derive(Clone, Copy)]
pub(crate) struct Focus<'a> {
    pub(crate) part: Part,
    /// Whether other parts are told elsewhere.
    pub(crate) is_alone: bool,
    /// A phrase that may name the place which differs.
    pub(crate) subject: &'a str,
}

impl Verb {
    fn part(self) -> Part {
        match self {
            Self::Return | Self::Exit | Self::GoRound => Part::Result,
            Self::Set => Part::Write,
            Self::Write | Self::Call => Part::Call,
        }
    }

    fn word(self, tense: Tense) -> &'static str {
        let words = match self {
            Self::Return => ["returned", "returns"],
            Self::Exit => ["exited with", "exits with"],
            Self::GoRound => ["went", "goes"],
            Self::Set => ["set", "sets"],
            Self::Write => ["wrote", "writes"],
            Self::Call => ["called", "calls"],
        };
        words[tense as usize]
    }
}

impl Effects {
    pub(super) fn of(writer: Writer) -> Self {
        let (outcome, mut blocks) = (&writer.test.outcome, Blocks::default());
        let is_told = |write: &&Binding| outcome.volatile_writes.iter().all(|it| *it.name != write.name);
        let writes = Vec::from_iter(outcome.writes.iter().filter(is_told));
        outcome.returned.iter().chain(writes.iter().copied()).for_each(|it| blocks.note(it));
        let value = |binding: &Binding| {
            let is_new = |name: &str| {
                writer.test.objects.iter().any(|it| *it.name == *name && it.kind == ObjectKind::Allocated)
            };
            match &binding.value {
                Datum::Pointer { object, offset: 0 }
                    if blocks.is_held_by(object, binding) || (is_own_object(binding) && is_new(object)) =>
                {
                    NEW_BLOCK.to_owned()
                }
                _ => blocks.named(&writer.readable(binding)),
            }
        };
        let mut all = Vec::from_iter(returned(&outcome.returned, value).map(|it| (Verb::Return, it)));
        all.extend(outcome.exit.iter().map(|status| (Verb::Exit, writer.given("exit", Some(0), status))));
        all.extend(outcome.goes_round.then(|| (Verb::GoRound, "round its loop".to_owned())));
        let follows = |one: &&Binding, next: &&Binding| {
            let indexes = writer.byte(one).zip(writer.byte(next));
            indexes.is_some_and(|(one, next)| one.0 + 1 == next.0)
                && array_of(&one.name) == array_of(&next.name)
        };
        for run in writes.chunk_by(follows) {
            let (name, value) = match (run, writer.byte(run[0])) {
                ([_, _, ..], Some((start, _))) => {
                    let bytes = Vec::from_iter(run.iter().filter_map(|it| Some(writer.byte(it)?.1)));
                    let from = if start == 0 { String::new() } else { format!("[{start}{ANYTHING}]") };
                    (array_of(&run[0].name).to_owned() + &from, text(&bytes))
                }
                (_, Some((index, _))) => (format!("{}[{index}]", array_of(&run[0].name)), value(run[0])),
                _ => (run[0].name.clone(), value(run[0])),
            };
            all.push((Verb::Set, format!("{} = {value}", blocks.named(&name))));
        }
        for write in &outcome.volatile_writes {
            let place = writer.names.place(&write.name);
            all.push((
                Verb::Write,
                format!("{} = {}", without_casts(&place), writer.given(&place, None, &write.value)),
            ));
        }
        all.extend(outcome.calls.iter().map(|call| (Verb::Call, blocks.named(&writer.call(call)))));
        Self(all)
    }

    pub(super) fn tell(&self, tense: Tense, room: usize) -> String {
        let all = Vec::from_iter(&self.0);
        let gravest = Vec::from_iter(all.iter().copied().take_while(|it| it.0 == all[0].0));
        let whole = QUOTAS.iter().map(|most| tell(&all, tense, *most));
        first_that_fits(whole.chain(std::iter::once_with(|| tell(&gravest, tense, 1))), room)
    }

    pub(super) fn has_result_of(&self, other: &Self) -> bool {
        self.0.first() == other.0.first()
    }

    /// Those that the other run lacks.
    pub(super) fn beside(&self, other: &Self) -> String {
        tell(&self.not_in(other), Tense::Present, QUOTAS[0])
    }

    /// `returned 2, now returns 3`, or `None` if the two read the same. Where room is short, only the gravest part is told.
    pub(super) fn change_to(&self, now: &Self, focus: Option<Focus>, room: usize) -> Option<String> {
        let mut sides = [self.not_in(now), now.not_in(self)];
        if let Some(Focus { part, is_alone, .. }) = focus {
            let is_wanted = |it: &&Effect| it.0.part() == part || (it.0.part() > part && !is_alone);
            sides.iter_mut().for_each(|side| side.retain(is_wanted));
            sides.iter().flatten().find(|it| it.0.part() == part)?;
        }
        let part = sides.iter().flatten().map(|it| it.0.part()).min()?;
        let gravest =
            sides.clone().map(|side| Vec::from_iter(side.into_iter().filter(|it| it.0.part() == part)));
        let subject = focus.map_or("", |it| it.subject);
        if let ([first, second], [one, other]) = (&gravest[0][..], &gravest[1][..])
            && (first, second) == (other, one)
        {
            let [one, other] = [one, other].map(|it| shorten(&it.1, LONGEST_ITEM));
            return Some(format!("now {} {one} before {other}", first.0.word(Tense::Present)));
        }
        let tellings = [(&sides, QUOTAS[0]), (&gravest, QUOTAS[1])]
            .into_iter()
            .filter(|(sides, most)| sides.iter().all(|it| it.len() <= *most));
        let tellings = tellings.map(|(sides, most)| contrast(sides, most));
        Some(first_that_fits(tellings.chain(std::iter::once_with(|| single(&gravest, subject))), room))
    }

    /// Calls and a device's writes come in order, so theirs is the stretch in which the two runs differ.
    fn not_in<'a>(&'a self, other: &Self) -> Vec<&'a Effect> {
        let (others, mut own) = (FxHashSet::from_iter(&other.0), vec![]);
        for group in self.0.chunk_by(|one, next| one.0 == next.0) {
            if group[0].0.part() != Part::Call {
                own.extend(group.iter().filter(|it| !others.contains(it)));
                continue;
            }
            let theirs = Vec::from_iter(other.0.iter().filter(|it| it.0 == group[0].0));
            let start = group.iter().zip(&theirs).take_while(|(one, other)| one == *other).count();
            let ends = group[start..].iter().rev().zip(theirs[start..].iter().rev());
            own.extend(&group[start..group.len() - ends.take_while(|(one, other)| one == *other).count()]);
        }
        own
    }
}

/// The blocks that a run allocates, each with the first place that holds it.
#[derive(Default)]
struct Blocks<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Blocks<'a> {
    fn note(&mut self, binding: &'a Binding) {
        if let Datum::Pointer { object, .. } = &binding.value
            && object.starts_with(UNNAMED_BLOCK)
            && self.0.iter().all(|(known, _)| **known != **object)
        {
            self.0.push((object, &binding.name));
        }
    }

    fn is_held_by(&self, block: &str, binding: &Binding) -> bool {
        self.0.contains(&(block, &binding.name))
    }

    /// `new#1[0].size` is `result->size`. A long chain of blocks is left out.
    fn named(&self, expression: &str) -> String {
        let mut named = without_casts(expression);
        for depth in 0.. {
            let Some(start) = named.find(UNNAMED_BLOCK).filter(|_| !self.0.is_empty()) else { break };
            let rest =
                named[start + UNNAMED_BLOCK.len()..].trim_start_matches(|it: char| it.is_ascii_digit());
            let block = &named[start..named.len() - rest.len()];
            let holder = self
                .0
                .iter()
                .find(|(known, _)| *known == block)
                .filter(|_| depth < LONGEST_CHAIN)
                .map_or(ANYTHING, |it| it.1);
            let rest = rest.strip_prefix("[0].").map_or(rest.to_owned(), |member| format!("->{member}"));
            named = format!("{}{holder}{rest}", &named[..start]);
        }
        named
    }
}

/// `((struct state *)z->state)->mode` is `z->state->mode`, since the member tells the type.
fn without_casts(expression: &str) -> String {
    let cast = |start: usize| {
        let (ty, rest) = expression[start + 2..].split_once(" *)")?;
        let mut depth = 1;
        let end = rest.find(|it| {
            depth += i32::from(it == '(') - i32::from(it == ')');
            depth == 0
        })?;
        let is_plain = ty.chars().all(|it| is_in_word(it) || it == ' ')
            && rest[end..].starts_with(")->")
            && !expression[..start].contains('"');
        is_plain.then(|| without_casts(&[&expression[..start], &rest[..end], &rest[end + 1..]].concat()))
    };
    expression
        .match_indices('(')
        .filter(|(at, _)| expression[*at..].starts_with("(("))
        .find_map(|(at, _)| cast(at))
        .unwrap_or_else(|| expression.to_owned())
}

/// `p` for both `p[3]` and `((unsigned char *)p)[3]`.
fn array_of(element: &str) -> &str {
    let array = element.rsplit_once('[').map_or(element, |it| it.0);
    let cast =
        array.strip_prefix("((").and_then(|it| it.strip_suffix(')')).and_then(|it| it.rsplit_once("*)"));
    cast.map_or(array, |(_, pointer)| pointer.split(" + ").next().unwrap_or(pointer))
}

/// A number or a name says more than an address, so it is told first.
fn is_address((_, assignment): &Effect) -> bool {
    assignment
        .split_once(" = ")
        .is_some_and(|(_, value)| value.starts_with(|it: char| it == '&' || it.is_lowercase()))
}

fn first_that_fits(tellings: impl Iterator<Item = String>, room: usize) -> String {
    let mut last = String::new();
    for telling in tellings {
        last = telling;
        if last.chars().count() <= room {
            break;
        }
    }
    last
}

fn contrast([lost, gained]: &[Vec<&Effect>; 2], most: usize) -> String {
    match (lost.is_empty(), gained.is_empty()) {
        (true, _) => format!("now also {}", tell(gained, Tense::Present, most)),
        (_, true) => format!("no longer {}", tell(lost, Tense::Present, most)),
        _ => format!("{}, now {}", tell(lost, Tense::Past, most), tell(gained, Tense::Present, most)),
    }
}

/// One thing that differs: the place that `subject` names, or else one that both runs set, or else the first.
fn single(sides: &[Vec<&Effect>; 2], subject: &str) -> String {
    let place = |effect: &'_ Effect| {
        effect.1.split_once(" = ").filter(|_| effect.0 == Verb::Set).map(|it| it.0.to_owned())
    };
    let in_side =
        |side: usize, name: &str| sides[side].iter().copied().find(|it| place(it).as_deref() == Some(name));
    let places = || sides.iter().flatten().filter_map(|it| place(it));
    let is_subject = |name: &String| {
        subject.split('`').nth(1).is_some_and(|it| array_of(&without_casts(it)) == array_of(name))
    };
    let is_in_both = |name: &String| in_side(0, name).and(in_side(1, name)).is_some();
    let is_plain = |name: &String| in_side(1, name).is_some_and(|it| !is_address(it));
    let chosen = (places().find(|it| is_subject(it) && (is_plain(it) || !is_in_both(it))))
        .or_else(|| places().take(MOST_PLACES).find(|it| is_in_both(it) && is_plain(it)))
        .or_else(|| places().take(MOST_PLACES).find(is_in_both))
        .or_else(|| places().next());
    let pair =
        [0, 1].map(|side| chosen.as_ref().map_or(sides[side].first().copied(), |name| in_side(side, name)));
    match (chosen, pair) {
        (Some(name), [Some(old), Some(new)]) => {
            format!("set {}, now to {}", old.1, &new.1[name.len() + " = ".len()..])
        }
        _ => contrast(&pair.map(Vec::from_iter), 1),
    }
}

/// `most` is how many of one verb's objects are named.
fn tell(effects: &[&Effect], tense: Tense, most: usize) -> String {
    let clause = |group: &[&Effect]| {
        let mut runs = Vec::from_iter(group.chunk_by(|one, next| one == next));
        if runs.len() > most && group[0].0 == Verb::Set {
            runs.sort_by_key(|run| is_address(run[0]));
        }
        let item = |run: &&[&Effect]| match (shorten(&run[0].1, LONGEST_ITEM), run.len()) {
            (item, 1) => item,
            (item, times) => format!("{item} {times} times"),
        };
        let items = Vec::from_iter(
            runs.iter().take(most).map(item).chain((runs.len() > most).then(|| ANYTHING.to_owned())),
        );
        if group[0].0 == Verb::Exit && group[0].1 == ANYTHING {
            return Verb::Exit.word(tense).replace(" with", "");
        }
        format!(
            "{} {}",
            group[0].0.word(tense),
            items.join(if group[0].0 == Verb::Write { " then " } else { ", " })
        )
    };
    match effects {
        [] => Verb::Return.word(tense).to_owned(),
        _ => Vec::from_iter(effects.chunk_by(|one, next| one.0 == next.0).map(clause)).join(" and "),
    }
}

//! A call in few words. A struct is an initializer, so its zeros go without saying, and what decides is the last to go.

use pathlens_ir::Name;
use pathlens_search::{Binding, Datum, Object, ObjectKind, Root, Step};
use rustc_hash::FxHashMap;

use super::datum::{exists, is_own_object};
use super::names::{is_in_word, last_part};
use super::writer::{ANYTHING, Writer, text};

/// What a pointer leads to, if none of that is read.
const UNREAD: &str = "{…}";
const EXTRA_ARGUMENT: &str = "va_arg()";
const DEEPEST: usize = 5;
const MOST_ELEMENTS: usize = 8;
/// More values than this fit no line.
const MOST_VALUES: usize = 12;
const MOST_ZEROS: usize = 2;

/// What is known of the inputs that matter.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cues<'a> {
    /// Those that the outcome turns on.
    pub(crate) deciding: &'a [Name],
    /// Code or a sentence that may name some.
    pub(crate) text: &'a str,
}

/// How much a value is worth showing, from the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Deciding,
    Mentioned,
    Argument,
    Other,
    Zero,
}

enum Tree {
    Value(String, Rank),
    /// Each part with its designator, such as `.next` or `[2]`.
    Parts(Vec<(String, Tree)>),
}

/// The arguments by name, and then what else is read. An extra argument has no name.
pub(super) struct Inputs([Vec<(String, Tree)>; 2]);

/// A binding, with the steps that are left to it.
type Rest<'a> = (&'a [Step], &'a Binding);

struct Builder<'a> {
    writer: Writer<'a>,
    cues: Cues<'a>,
    /// By their names.
    objects: FxHashMap<&'a str, (&'a Object, Vec<Rest<'a>>)>,
}

impl Inputs {
    pub(super) fn of<'a>(writer: Writer<'a>, cues: Cues<'a>, is_wanted: impl Fn(&Binding) -> bool) -> Self {
        let (test, mut roots) = (writer.test, Vec::<(&str, Vec<Rest>)>::new());
        let objects = test.objects.iter().map(|it| (&*it.name, (it, vec![]))).collect();
        let mut builder = Builder { writer, cues, objects };
        for binding in test.inputs.iter().filter(|it| exists(it, test) && is_wanted(it)) {
            let rest = (&binding.steps[..], binding);
            match (&binding.root, root_name(binding), roots.last_mut()) {
                (Root::Object(at), ..) => builder
                    .objects
                    .get_mut(&*test.objects[*at].name)
                    .into_iter()
                    .for_each(|it| it.1.push(rest)),
                (_, name, Some((last, bindings))) if *last == name => bindings.push(rest),
                (_, name, _) => roots.push((name, vec![rest])),
            }
        }
        let mut lists = [vec![], vec![]];
        for (name, bindings) in roots {
            let root = &bindings[0].1.root;
            let (is_extra, is_parameter) =
                (name.starts_with(EXTRA_ARGUMENT), matches!(root, Root::Parameter(_)));
            let mut tree = builder.aggregate(&bindings, None, 0);
            if let Tree::Value(value, rank) = &mut tree {
                let has_failed = *root == Root::Environment && value == "NULL";
                if (is_parameter || is_extra || has_failed) && value != UNREAD {
                    *rank = Rank::Argument.min(*rank);
                } else if is_parameter {
                    *rank = Rank::Other.min(*rank);
                }
                // Only Mini passes an array by value.
                if is_parameter && matches!(bindings[0].0, [Step::Index(_)]) {
                    *value = value.replace('{', "[").replace('}', "]");
                }
            }
            let name = if is_extra { String::new() } else { writer.names.place(name).into_owned() };
            lists[usize::from(!is_parameter && !is_extra)].push((name, tree));
        }
        join_answers(&mut lists[1]);
        Self(lists)
    }

    /// Adds what another version read of the same input.
    pub(super) fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| merge(own, other));
    }

    /// `f(p = {.depth = 3}) with limit = 3`, in `room` characters if one value fits them.
    pub(super) fn call(&self, function: &str, room: usize) -> String {
        let mut ranks = vec![];
        self.0.iter().flatten().for_each(|(_, tree)| tree.list_ranks(&mut ranks));
        ranks.sort_unstable();
        let told = ranks.partition_point(|rank| *rank < Rank::Zero);
        let most = if ranks.len() - told <= MOST_ZEROS { ranks.len() } else { told };
        let mut call = String::new();
        let tries = (most.min(1)..=most.min(MOST_VALUES)).rev().map(|kept| (kept, false));
        for (kept, is_flat) in tries.chain([(most.min(1), true)]) {
            let last = kept.checked_sub(1).map_or(Rank::Deciding, |at| ranks[at]);
            let left = kept - ranks.partition_point(|it| *it < last).min(kept);
            call = self.with_quota(function, Quota { last, left, is_flat });
            if call.chars().count() <= room {
                break;
            }
        }
        call
    }

    /// Whether any value is one that the difference goes by.
    pub(super) fn has_decider(&self) -> bool {
        self.0.iter().flatten().any(|(_, tree)| tree.rank() == Rank::Deciding)
    }

    /// What the outside answers, for a call that is told in another way.
    pub(super) fn answers(&self, room: usize) -> Option<String> {
        Some(self.call("", room).split_once(") with ")?.1.to_owned())
    }

    fn with_quota(&self, function: &str, mut quota: Quota) -> String {
        let mut call = format!("{function}(");
        quota.write(&self.0[0], &mut call, true);
        call.push_str(") with ");
        let length = call.len();
        quota.write(&self.0[1], &mut call, false);
        if call[length..].trim_start_matches(ANYTHING).is_empty() {
            call.truncate(length - " with ".len());
        }
        call
    }
}

/// All values that outrank `last` are shown, and so many of that rank.
struct Quota {
    last: Rank,
    left: usize,
    /// Whether the one value is written with a chain of designators, as in `{.a.b[1] = 2, …}`.
    is_flat: bool,
}

impl Quota {
    /// Whether anything was written but a mark for what is left out.
    fn write(&mut self, parts: &[(String, Tree)], out: &mut String, are_arguments: bool) -> bool {
        let (start, mut lacks_some) = (out.len(), false);
        for (label, tree) in parts {
            let before = out.len();
            out.extend([
                if before > start { ", " } else { "" },
                label,
                if label.is_empty() { "" } else { " = " },
            ]);
            let is_shown = match tree {
                Tree::Value(value, rank) => {
                    let is_shown = *rank < self.last || (*rank == self.last && self.left > 0);
                    self.left -= usize::from(is_shown && *rank == self.last);
                    out.push_str(value);
                    is_shown
                }
                Tree::Parts(parts) => {
                    out.push('{');
                    let inside = out.len();
                    let is_shown = self.write(parts, out, false);
                    if self.is_flat
                        && is_shown
                        && label.starts_with(['.', '['])
                        && out[inside..].starts_with(['.', '['])
                    {
                        out.replace_range(inside - " = {".len()..inside, "");
                        let rest = format!(", {ANYTHING}");
                        lacks_some |= out.ends_with(&rest);
                        out.truncate(out.trim_end_matches(&rest).len());
                        continue;
                    }
                    let is_blank = out.ends_with('{');
                    out.push_str(if is_blank { "0}" } else { "}" });
                    is_shown || (is_blank && are_arguments)
                }
            };
            if !is_shown {
                out.truncate(before);
                lacks_some |= tree.rank() < Rank::Zero;
            }
        }
        let has_some = out.len() > start;
        out.extend(lacks_some.then_some([if has_some { ", " } else { "" }, ANYTHING]).into_iter().flatten());
        has_some
    }
}

impl Tree {
    fn rank(&self) -> Rank {
        match self {
            Self::Value(_, rank) => *rank,
            Self::Parts(parts) => parts.iter().map(|(_, part)| part.rank()).min().unwrap_or(Rank::Zero),
        }
    }

    fn list_ranks(&self, ranks: &mut Vec<Rank>) {
        match self {
            Self::Value(_, rank) => ranks.push(*rank),
            Self::Parts(parts) => parts.iter().for_each(|(_, part)| part.list_ranks(ranks)),
        }
    }
}

impl<'a> Builder<'a> {
    fn aggregate(&self, bindings: &[Rest], object: Option<&Object>, depth: usize) -> Tree {
        if let [([], only)] = bindings {
            return self.scalar(only, depth);
        }
        if let Some(tree) = self.bytes(bindings, object).or_else(|| self.elements(bindings, object)) {
            return tree;
        }
        let part = |group: &[Rest]| {
            let (Some(step), Some(rests)) = (
                group[0].0.first(),
                group.iter().map(|(steps, it)| Some((steps.get(1..)?, *it))).collect::<Option<Vec<_>>>(),
            ) else {
                return vec![(String::new(), self.scalar(group[0].1, depth))];
            };
            let is_same_object = matches!(step, Step::View { offset: 0, .. });
            let tree = self.aggregate(&rests, object.filter(|_| is_same_object), depth);
            match (step, tree) {
                (Step::Index(0) | Step::View { offset: 0, .. }, Tree::Parts(parts))
                    if (object.is_some() || is_same_object)
                        && (group.len() == bindings.len() || has_members(&parts, bindings)) =>
                {
                    parts
                }
                (Step::Field(name), tree) => vec![(format!(".{name}"), tree)],
                (Step::Index(index) | Step::Byte(index), tree) => vec![(format!("[{index}]"), tree)],
                (Step::View { offset, element }, tree) => {
                    let ty = self.writer.program.types(*element).declare(element.id, "").unwrap_or_default();
                    vec![(
                        if *offset == 0 { format!("as {ty}") } else { format!("as {ty} at byte {offset}") },
                        tree,
                    )]
                }
            }
        };
        Tree::Parts(bindings.chunk_by(|one, next| one.0.first() == next.0.first()).flat_map(part).collect())
    }

    fn scalar(&self, binding: &Binding, depth: usize) -> Tree {
        let Some((object, bindings)) =
            is_own_object(binding).then(|| self.objects.get(&*binding.name)).flatten()
        else {
            return Tree::Value(self.writer.readable(binding), self.rank(binding));
        };
        match (object.kind, &bindings[..]) {
            (ObjectKind::String, []) => Tree::Value(text(&[]), self.rank(binding)),
            (_, []) => Tree::Value(UNREAD.into(), self.cue(binding).unwrap_or(Rank::Zero)),
            _ if depth == DEEPEST => Tree::Value(UNREAD.into(), Rank::Other),
            _ => match (self.aggregate(bindings, Some(object), depth + 1), self.cue(binding)) {
                (Tree::Value(value, rank), Some(cue)) => Tree::Value(value, rank.min(cue)),
                (tree, _) => tree,
            },
        }
    }

    /// A byte that is not read may be anything, so it is a question mark.
    fn bytes(&self, bindings: &[Rest], object: Option<&Object>) -> Option<Tree> {
        let is_element = |steps: &[Step]| matches!(steps, [_] | [Step::View { .. }, _]);
        let bytes = bindings
            .iter()
            .map(|(steps, it)| self.writer.byte(it).filter(|(at, _)| *at >= 0 && is_element(steps)));
        let bytes: Vec<_> = bytes.collect::<Option<_>>()?;
        let (length, ty) = (bytes.iter().map(|(at, _)| *at as usize + 1).max()?, bindings[0].1.ty);
        let is_array = length > 1
            || object.is_some_and(|it| it.kind != ObjectKind::Plain || it.name.starts_with(EXTRA_ARGUMENT))
            || self.writer.program.types(ty).is_plain_char(ty.id)
            || matches!(bindings[0].0, [Step::View { .. }, _]);
        if !is_array || length > 2 * bytes.len() + MOST_ELEMENTS {
            return None;
        }
        let mut all = vec![b'?'; length];
        bytes.iter().for_each(|(at, byte)| all[*at as usize] = *byte);
        if object.is_some_and(|it| it.kind == ObjectKind::String) {
            all.truncate(all.iter().position(|byte| *byte == 0).unwrap_or(length));
        }
        let is_blank = all.len() > MOST_ELEMENTS && bytes.iter().all(|(_, byte)| *byte == 0);
        Some(Tree::Value(if is_blank { "{0}".into() } else { text(&all) }, self.best_rank(bindings)))
    }

    /// An array of numbers with no gap. A long one in which some element decides is told by its parts.
    fn elements(&self, bindings: &[Rest], object: Option<&Object>) -> Option<Tree> {
        let is_dense = bindings
            .iter()
            .zip(0..)
            .all(|((steps, it), at)| **steps == [Step::Index(at)] && !is_own_object(it));
        let rank = is_dense
            .then(|| self.best_rank(bindings))
            .filter(|it| *it > Rank::Deciding || bindings.len() <= MOST_ELEMENTS)?;
        let count = object.map_or(0, |it| it.count as usize).max(bindings.len());
        let values = bindings.iter().take(MOST_ELEMENTS).map(|(_, it)| self.writer.readable(it));
        let values = Vec::from_iter(
            values.chain((count > bindings.len().min(MOST_ELEMENTS)).then(|| ANYTHING.into())),
        );
        Some(Tree::Value(format!("{{{}}}", values.join(", ")), rank))
    }

    fn best_rank(&self, bindings: &[Rest]) -> Rank {
        bindings.iter().map(|(_, it)| self.rank(it)).min().unwrap_or(Rank::Zero)
    }

    fn rank(&self, binding: &Binding) -> Rank {
        let is_zero = binding.value == Datum::Null || binding.value.bits() == Some(0);
        self.cue(binding).unwrap_or(if is_zero { Rank::Zero } else { Rank::Other })
    }

    fn cue(&self, binding: &Binding) -> Option<Rank> {
        let Cues { deciding, text } = self.cues;
        if deciding.iter().any(|name| **name == binding.name) {
            return Some(Rank::Deciding);
        }
        let word = (!text.is_empty()).then(|| last_part(&binding.name).trim_start_matches(['.', '>']))?;
        (!word.is_empty() && text.split(|it| !is_in_word(it)).any(|it| it == word)).then_some(Rank::Mentioned)
    }
}

/// Whether some parts are members of the only element that is read, under whichever type.
fn has_members(parts: &[(String, Tree)], bindings: &[Rest]) -> bool {
    parts.iter().all(|(label, _)| label.starts_with('.'))
        && bindings.iter().all(|(steps, _)| !matches!(steps, [Step::Index(1..), ..]))
}

/// The variable or the answer that a binding is a part of.
fn root_name(binding: &Binding) -> &str {
    let strip =
        |name: &'_ str, step: &Step| name.rfind(if matches!(step, Step::Field(_)) { '.' } else { '[' });
    binding
        .steps
        .iter()
        .rev()
        .fold(&*binding.name, |name, step| strip(name, step).map_or(name, |at| &name[..at]))
}

/// `getchar() = 97, getchar()#2 = -1` is `getchar() = 97 then -1`, and a run of letters is a string.
fn join_answers(answers: &mut Vec<(String, Tree)>) {
    let mut joined: Vec<(String, Vec<String>, Rank)> = vec![];
    let question = |name: &str| {
        name.rsplit_once('#')
            .filter(|(_, number)| number.parse::<u32>().is_ok())
            .map_or(name, |it| it.0)
            .to_owned()
    };
    if answers.iter().all(|(name, _)| !name.contains('#')) {
        return;
    }
    for (name, tree) in answers.extract_if(.., |(_, tree)| matches!(tree, Tree::Value(..))) {
        let (Tree::Value(value, rank), question) = (tree, question(&name)) else { continue };
        match joined.iter_mut().find(|(known, ..)| *known == question) {
            Some((_, values, best)) => {
                values.push(value);
                *best = rank.min(*best);
            }
            None => joined.push((name, vec![value], rank)),
        }
    }
    let series = |(name, values, rank): (String, Vec<String>, Rank)| {
        let letters = Vec::from_iter(
            values.iter().map_while(|it| it.parse().ok().filter(|it| matches!(it, b' '..=b'~' | b'\n'))),
        );
        let run = if letters.len() > 2 { letters.len() } else { 0 };
        let rest = &values[run..];
        let all =
            (run > 0).then(|| text(&letters)).into_iter().chain(rest.iter().take(MOST_ELEMENTS / 2).cloned());
        let all = Vec::from_iter(all.chain((rest.len() > MOST_ELEMENTS / 2).then(|| ANYTHING.into())));
        (name, Tree::Value(all.join(" then "), rank))
    };
    answers.splice(0..0, joined.into_iter().map(series));
}

fn merge(own: &mut Vec<(String, Tree)>, other: Vec<(String, Tree)>) {
    for (label, tree) in other.into_iter().filter(|(label, _)| !label.is_empty()) {
        let Some((_, known)) = own.iter_mut().find(|(known, _)| *known == label) else {
            own.push((label, tree));
            continue;
        };
        match (known, tree) {
            (Tree::Parts(known), Tree::Parts(parts)) => merge(known, parts),
            // The version that reads more of a string, or reads at all, knows more.
            (Tree::Value(known, rank), Tree::Value(value, other)) if known != UNREAD => {
                *rank = other.min(*rank);
                if value.starts_with(['"', '{']) && value != UNREAD && value.len() > known.len() {
                    *known = value;
                }
            }
            (known, tree) => {
                if matches!(known, Tree::Value(value, _) if value == UNREAD) {
                    *known = tree;
                }
            }
        }
    }
}

//! Makes a model pleasant to read, by evaluation alone.

use rustc_hash::FxHashSet;

use crate::layers::Groups;
use crate::term::{decode_float, encode_float, to_integer};
use crate::{BinaryOp, Constraints, Model, Node, Term, Terms, Var, mask};

/// How many nodes one call may evaluate, roughly.
const MAX_WORK: u32 = 60_000;

/// How many variables are kept apart. Finding a free value for each takes time for each of the others.
const MAX_DISTINCT: usize = 256;

/// Comparing this many values counts as evaluating one node.
const VALUES_PER_NODE: usize = 64;

/// Printable characters, from the most to the least readable.
const CHARACTERS: &[u8] =
    b"abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_-+.,:;=!#$%&()*/<>@[]^`{|}~ ?'\"\\";

/// The place of each character in [`CHARACTERS`], from 1, or 0 if it is not there.
const RANKS: [u8; 128] = {
    let (mut ranks, mut at) = ([0; 128], 0);
    while at < CHARACTERS.len() {
        ranks[CHARACTERS[at] as usize] = at as u8 + 1;
        at += 1;
    }
    ranks
};

/// A model of the same constraints that a person would like to read.
///
/// It has small magnitudes, preferred values where those are not 0, different values for the
/// `distinct` variables and printable characters for the `text` ones, as far as a short search finds.
pub fn tidy(
    terms: &Terms,
    constraints: &Constraints,
    model: &Model,
    distinct: &[Var],
    text: &[Var],
) -> Model {
    let distinct = &distinct[..distinct.len().min(MAX_DISTINCT)];
    let mut tidier = Tidier::new(terms, constraints, model, distinct, text);
    let mut groups = Groups::default();
    groups.link(terms, constraints.iter());
    let mut order: Vec<_> = (0..tidier.inputs.len()).map(|i| (groups.of(tidier.inputs[i].var), i)).collect();
    // Variables that nothing constrains can take any value, so they choose last.
    order.sort_by_key(|&(group, i)| (tidier.inputs[i].uses.is_empty(), group));
    for group in order.chunk_by(|a, b| a.0 == b.0) {
        tidier.settle(&group.iter().map(|member| member.1).collect::<Vec<_>>());
    }
    tidier.model
}

struct Tidier<'a> {
    terms: &'a Terms,
    model: Model,
    inputs: Vec<Input>,
    /// Every variable with a conjunct that it occurs in, sorted by variable.
    uses: Vec<(Var, Term)>,
    /// The values of the distinct variables that are settled.
    taken: FxHashSet<i128>,
    settled: usize,
    /// The distinct variables of the group at hand.
    peers: Vec<usize>,
    work: u32,
}

struct Input {
    var: Var,
    value: i128,
    range: (i128, i128),
    style: Style,
    preferred: Option<i128>,
    uses: std::ops::Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    Distinct,
    Text,
    Float,
}

impl<'a> Tidier<'a> {
    fn new(
        terms: &'a Terms,
        constraints: &Constraints,
        model: &Model,
        distinct: &[Var],
        text: &[Var],
    ) -> Self {
        let mut uses: Vec<_> =
            constraints.iter().flat_map(|t| terms.variables(t).iter().map(move |&v| (v, t))).collect();
        uses.sort_unstable();
        let mut variables: Vec<Var> =
            uses.iter().map(|u| u.0).chain(distinct.iter().chain(text).copied()).collect();
        variables.sort_unstable();
        variables.dedup();
        let mut start = Model::default();
        variables.iter().rev().for_each(|&var| start.set(var, model.get(terms, var)));
        let input = |var| {
            let info = terms.info(var);
            let signed = info.signed || info.bits == 128;
            let number = |value| to_integer(info.bits, value, signed);
            let domain = constraints.recorded(terms, terms.term_of(var));
            let style = match () {
                () if info.is_float => Style::Float,
                () if text.contains(&var) && info.bits >= 8 => Style::Text,
                () if distinct.contains(&var) => Style::Distinct,
                () => Style::Plain,
            };
            Input {
                var,
                value: number(model.get(terms, var)),
                range: domain.range(signed).unwrap_or(domain.signed),
                style,
                preferred: (info.preferred != 0).then(|| number(info.preferred)),
                uses: uses.partition_point(|u| u.0 < var)..uses.partition_point(|u| u.0 <= var),
            }
        };
        let inputs = variables.into_iter().map(input).collect();
        Self {
            terms,
            model: start,
            inputs,
            uses,
            taken: FxHashSet::default(),
            settled: 0,
            peers: Vec::new(),
            work: 0,
        }
    }

    /// Tidies variables that constraints link.
    fn settle(&mut self, group: &[usize]) {
        self.peers.clear();
        self.peers.extend(group.iter().filter(|&&i| self.inputs[i].style == Style::Distinct));
        let is_number = |&i: &usize| matches!(self.inputs[i].style, Style::Plain | Style::Distinct);
        let numbers: Vec<usize> = group.iter().copied().filter(is_number).collect();
        if numbers.len() > 1 && self.renumber(&numbers) {
            self.break_ties(&numbers);
        }
        for _ in 0..if group.len() > 1 { 4 } else { 1 } {
            let mut has_improved = false;
            for &i in group {
                if self.work > MAX_WORK && !self.inputs[i].uses.is_empty() {
                    break;
                }
                self.work = self.work.saturating_add((group.len() / VALUES_PER_NODE) as u32);
                has_improved |= self.improve(&[i], group);
                let is_twin = |&j: &usize| self.inputs[j].value == self.inputs[i].value;
                let twins: Vec<usize> = group.iter().copied().filter(is_twin).collect();
                has_improved |= twins.len() > 1 && twins[0] == i && self.improve(&twins, group);
            }
            if !has_improved {
                break;
            }
        }
        numbers.into_iter().for_each(|i| self.clear_spare_bits(i));
        self.taken.extend(self.peers.iter().map(|&i| self.inputs[i].value));
        self.settled += self.peers.len();
    }

    /// A set of flags keeps only those that are tested, which then have names.
    fn clear_spare_bits(&mut self, i: usize) {
        let Input { var, value, ref uses, .. } = self.inputs[i];
        let own = self.terms.term_of(var);
        let masks = self.uses[uses.clone()].iter().map(|(_, test)| tested_bits(self.terms, *test, own));
        let tested = masks.reduce(|all, own| Some(all? | own?)).flatten().unwrap_or(u128::MAX) as i128;
        if value & tested != value && value & tested != 0 {
            self.attempt(&[(i, value & tested)]);
        }
    }

    /// Counts up from 1, keeping the order of the values and their bounds.
    fn renumber(&mut self, numbers: &[usize]) -> bool {
        let mut sorted = numbers.to_vec();
        sorted.sort_by_key(|&i| self.inputs[i].value);
        let (mut next, mut changes) = (1, Vec::new());
        for equals in sorted.chunk_by(|&i, &j| self.inputs[i].value == self.inputs[j].value) {
            let free = (next..).find(|value| !self.taken.contains(value)).unwrap_or(next);
            let value = equals.iter().fold(free, |value, &i| self.inputs[i].nearest(value));
            changes.extend(equals.iter().map(|&i| (i, value)));
            next = next.max(value.saturating_add(1).min(i128::MAX / 2));
        }
        self.attempt(&changes)
    }

    /// Moves a variable just above or below its equals, and everything greater out of the way.
    fn break_ties(&mut self, numbers: &[usize]) {
        for _ in 0..numbers.len() {
            let mut has_moved = false;
            for &i in numbers {
                let value = self.inputs[i].value;
                if !self.collides(i, value, &[i]) {
                    continue;
                }
                has_moved |= [false, true].into_iter().any(|rises| {
                    let moves = |&&j: &&usize| match self.inputs[j].value {
                        other if other == value => (j == i) == rises,
                        other => other > value,
                    };
                    let raised =
                        numbers.iter().filter(moves).map(|&j| (j, self.inputs[j].value.saturating_add(1)));
                    self.attempt(&raised.collect::<Vec<_>>())
                });
            }
            if !has_moved {
                break;
            }
        }
    }

    /// Gives the `movers`, which are equal, the best value that is allowed and beats the present one.
    fn improve(&mut self, movers: &[usize], group: &[usize]) -> bool {
        let lead = movers[0];
        let start = self.inputs[lead].value;
        let cost = |this: &Self, value| (this.collides(lead, value, movers), this.cost(lead, value));
        let present = cost(self, start);
        let mut changes: Vec<_> = movers.iter().map(|&i| (i, start)).collect();
        let mut take = |this: &mut Self, value| {
            changes.iter_mut().for_each(|change| change.1 = value);
            cost(this, value) < present && this.attempt(&changes)
        };
        let Input { preferred, style, var, .. } = self.inputs[lead];
        if preferred.is_some_and(|value| value == start || take(self, value)) {
            return self.inputs[lead].value != start;
        }
        let first = self.inputs[lead].nearest(i128::from(style == Style::Distinct));
        let reach = 12 + (self.settled + group.len().min(MAX_DISTINCT)) as i128;
        let (least, most) = self.inputs[lead].range;
        let nearby = (first..=first.saturating_add(reach - 1).min(most))
            .chain((first.saturating_sub(reach - 1).max(least)..first).rev());
        if style == Style::Float {
            let bits = self.terms.info(var).bits;
            let round = round_floats(decode_float(bits, start as u128 & mask(bits)));
            let number = |x| to_integer(bits, x, least < 0);
            let values: Vec<i128> = round.map(|x| number(encode_float(bits, x))).collect();
            return values.into_iter().any(|value| take(self, value));
        }
        let better = &CHARACTERS[..present.1.saturating_sub(1).min(CHARACTERS.len() as u128) as usize];
        let is_text = style == Style::Text && better.iter().any(|&c| take(self, c.into()));
        let is_better_and_unused = |this: &Self, value| {
            (present.0 || this.cost(lead, value) < present.1) && !this.collides(lead, value, movers)
        };
        if is_text
            || nearby.clone().any(|value| is_better_and_unused(self, value) && take(self, value))
            || (present.0 && { nearby }.any(|value| take(self, value)))
        {
            return true;
        }
        // Halve the distance to the smallest value, as if all that are allowed lay side by side.
        let (mut refused, mut allowed) = (first, start);
        if style != Style::Text
            && start.abs_diff(first) > reach as u128
            && take(self, start - start.cmp(&first) as i128)
        {
            while allowed.abs_diff(refused) > 1 {
                let middle = refused.midpoint(allowed);
                *(if take(self, middle) { &mut allowed } else { &mut refused }) = middle;
            }
        }
        self.inputs[lead].value != start
    }

    fn cost(&self, i: usize, value: i128) -> u128 {
        let input = &self.inputs[i];
        let magnitude = value.unsigned_abs().saturating_mul(2);
        match input.style {
            _ if input.preferred == Some(value) => 0,
            Style::Text => match usize::try_from(value).ok().and_then(|code| RANKS.get(code)) {
                Some(rank @ 1..) => u128::from(*rank),
                _ => magnitude.saturating_add(if value < 0 { 1000 } else { 100 }),
            },
            Style::Float => {
                let bits = self.terms.info(input.var).bits;
                let number = decode_float(bits, value as u128 & mask(bits));
                if number.is_finite() { number.to_string().len() as u128 } else { 1000 }
            }
            Style::Distinct if value <= 0 => magnitude.saturating_add(64),
            _ => magnitude.saturating_add(1 + u128::from(value < 0)),
        }
    }

    /// Whether `value` would make distinct variable `i` equal to another that is not among the `movers`.
    fn collides(&self, i: usize, value: i128, movers: &[usize]) -> bool {
        let holds_it = |&j: &usize| self.inputs[j].value == value && !movers.contains(&j);
        self.inputs[i].style == Style::Distinct
            && self.inputs[i].preferred != Some(value)
            && (self.taken.contains(&value) || self.peers.iter().any(holds_it))
    }

    /// Makes the changes if the constraints still hold with them.
    fn attempt(&mut self, changes: &[(usize, i128)]) -> bool {
        let is_free = changes.iter().all(|&(i, _)| self.inputs[i].uses.is_empty());
        if (self.work > MAX_WORK && !is_free) || changes.iter().any(|&(i, v)| self.inputs[i].nearest(v) != v)
        {
            return false;
        }
        changes.iter().for_each(|&(i, value)| self.model.set(self.inputs[i].var, value as u128));
        let holds = changes.iter().all(|&(i, _)| {
            let uses = &mut self.uses[self.inputs[i].uses.clone()];
            let broken = uses.iter().position(|&(_, t)| {
                self.work = self.work.saturating_add(self.terms.tree_size(t).min(self.terms.len() as u32));
                self.terms.eval(t, &self.model) != 1
            });
            // What refuses one value mostly refuses the next.
            broken.inspect(|at| uses[..=*at].rotate_right(1)).is_none()
        });
        for &(i, value) in changes {
            let input = &mut self.inputs[i];
            if holds { input.value = value } else { self.model.set(input.var, input.value as u128) }
        }
        holds
    }
}

impl Input {
    fn nearest(&self, value: i128) -> i128 {
        value.max(self.range.0).min(self.range.1)
    }
}

/// The bits of `variable` that a term looks at, if it does nothing but mask it and compare that.
fn tested_bits(terms: &Terms, term: Term, variable: Term) -> Option<u128> {
    let is_variable = |it| {
        it == variable
            || matches!(terms.node(it), Node::ZeroExtend(of) | Node::SignExtend(of) if of == variable)
    };
    match terms.node(term) {
        Node::Not(inner) | Node::ZeroExtend(inner) => tested_bits(terms, inner, variable),
        Node::Extract { of, low } if is_variable(of) => Some(mask(terms.bits(term)) << low),
        Node::Binary(op @ (BinaryOp::And | BinaryOp::Eq), left, right) => {
            match [left, right].map(|it| (it, terms.node(it))) {
                [(other, _), (_, Node::Constant(bits))] | [(_, Node::Constant(bits)), (other, _)] => {
                    if op == BinaryOp::And && is_variable(other) {
                        Some(bits)
                    } else {
                        tested_bits(terms, other, variable)
                    }
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// Simple numbers, and then some near `present` with few digits.
fn round_floats(present: f64) -> impl Iterator<Item = f64> {
    let scales = [1.0, 10.0, 100.0, 1000.0];
    let rounded = scales.into_iter().flat_map(move |s| [(present * s).ceil() / s, (present * s).floor() / s]);
    let simple = [1.0, 2.0, 3.0, 0.0, -1.0, -2.0, 0.5, -0.5, 10.0, -10.0, 100.0, 1000.0, 1e6, -1e6];
    simple.into_iter().chain([present.ceil() + 1.0, present.floor() - 1.0]).chain(rounded)
}

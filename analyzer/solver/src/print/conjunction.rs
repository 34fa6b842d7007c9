//! A path condition, without the bounds that others imply.

use rustc_hash::FxHashSet;

use super::Printer;
use super::expr::{Expr, Level};
use crate::domain::{limits, overlap};
use crate::term::to_integer;
use crate::{BinaryOp, Node, Term, Terms, mask};

/// Of a conjunct and its `&&`, in bytes.
const USUAL_LENGTH: usize = 24;

/// A conjunct as it will be shown.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Literal(Term, bool),
    Equals(Term, u128),
    Compares(BinaryOp, Term, Term, bool),
    Dropped,
}

/// What a conjunct says of a term that it compares with a constant.
#[derive(Clone, Copy)]
enum Claim {
    Is(u128),
    IsNot(u128),
    Within { signed: bool, range: (i128, i128) },
}

impl Printer {
    /// The condition that all of `conditions` hold, which is `1` if there are none.
    pub fn conjunction(&mut self, terms: &Terms, conditions: &[Term]) -> String {
        let mut parts = flatten(terms, conditions);
        let claimed = |(place, part): (usize, &Part)| claim(terms, *part).map(|(t, claim)| (t, place, claim));
        let mut claims = Vec::with_capacity(parts.len());
        claims.extend(parts.iter().enumerate().filter_map(claimed));
        claims.sort_by_key(|claim| claim.0);
        for group in claims.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            drop_implied(terms.bits(group[0].0), group, &mut parts);
        }
        merge_relations(terms, &mut parts);
        parts.retain(|part| *part != Part::Dropped);
        let mut text = String::with_capacity(parts.len() * USUAL_LENGTH);
        for part in &parts {
            text += if text.is_empty() { "" } else { " && " };
            let level = if parts.len() > 1 { Level::And } else { Level::Choice };
            match self.conjuncts.get(part) {
                Some(known) => known.write_at(level, &mut text),
                None => self.conjunct(terms, *part).iter().for_each(|new| new.write_at(level, &mut text)),
            }
        }
        if text.is_empty() { "1".to_owned() } else { text }
    }

    fn conjunct(&mut self, terms: &Terms, part: Part) -> Option<Expr> {
        let expr = match part {
            Part::Literal(atom, holds) => self.condition(terms, atom, holds),
            Part::Equals(t, value) => self.equality(terms, t, value, true),
            Part::Compares(op, a, b, holds) => self.comparison(terms, op, a, b, holds),
            Part::Dropped => return None,
        };
        self.conjuncts.insert(part, expr.clone());
        Some(expr)
    }
}

fn flatten(terms: &Terms, conditions: &[Term]) -> Vec<Part> {
    let mut pending: Vec<_> = conditions.iter().rev().map(|&t| (t, true)).collect();
    let mut seen = FxHashSet::with_capacity_and_hasher(conditions.len(), Default::default());
    let mut parts = Vec::with_capacity(conditions.len());
    while let Some((t, holds)) = pending.pop() {
        match (terms.node(t), holds) {
            (Node::Not(atom), _) => pending.push((atom, !holds)),
            _ if !seen.insert((t, holds)) => {}
            (Node::Constant(value), _) if (value == 1) == holds => {}
            (Node::Binary(BinaryOp::And, a, b), true) | (Node::Binary(BinaryOp::Or, a, b), false) => {
                pending.extend([(b, holds), (a, holds)]);
            }
            _ => parts.push(Part::Literal(t, holds)),
        }
    }
    parts
}

fn comparison(terms: &Terms, part: Part) -> Option<(BinaryOp, Term, Term, bool)> {
    let Part::Literal(atom, holds) = part else { return None };
    match terms.node(atom) {
        Node::Binary(op @ (BinaryOp::Eq | BinaryOp::ULt | BinaryOp::SLt), a, b) => Some((op, a, b, holds)),
        _ => None,
    }
}

fn claim(terms: &Terms, part: Part) -> Option<(Term, Claim)> {
    let (op, a, b, holds) = comparison(terms, part)?;
    let (subject, other) = if terms.as_constant(a).is_some() { (b, a) } else { (a, b) };
    let (value, signed) = (terms.as_constant(other).filter(|_| terms.bits(a) <= 64)?, op == BinaryOp::SLt);
    if op == BinaryOp::Eq {
        return Some((subject, if holds { Claim::Is(value) } else { Claim::IsNot(value) }));
    }
    let (k, (least, most)) = (to_integer(terms.bits(a), value, signed), limits(terms.bits(a), signed));
    let gap = i128::from(holds);
    let range = if (subject == a) == holds { (least, k - gap) } else { (k + gap, most) };
    Some((subject, Claim::Within { signed, range }))
}

/// Thins out the claims about one term, each given with its place in `parts`.
fn drop_implied(bits: u32, claims: &[(Term, usize, Claim)], parts: &mut [Part]) {
    let allows = |value| claims.iter().all(|claim| claim.2.allows(bits, value));
    let ranges = [false, true].map(|wanted| {
        claims.iter().fold(limits(bits, wanted), |all, claim| match claim.2 {
            Claim::Within { signed, range } if signed == wanted => overlap(all, range),
            _ => all,
        })
    });
    let stated =
        claims.iter().find_map(|claim| if let Claim::Is(value) = claim.2 { Some(value) } else { None });
    let sole_survivor = |&(low, high): &(i128, i128)| {
        let mut allowed = (low..=high).map(|n| n as u128 & mask(bits)).filter(|&value| allows(value));
        (high - low <= claims.len() as i128).then(|| allowed.next().filter(|_| allowed.next().is_none()))?
    };
    if let Some(value) =
        stated.filter(|&value| allows(value)).or_else(|| ranges.iter().find_map(sole_survivor))
    {
        claims.iter().for_each(|claim| parts[claim.1] = Part::Dropped);
        parts[claims[0].1] = Part::Equals(claims[0].0, value);
        return;
    }
    let mut kept = Vec::new();
    for &(_, place, claim) in claims {
        let is_needed = match claim {
            Claim::Is(_) => true,
            Claim::IsNot(value) => [false, true].into_iter().all(|signed| {
                Claim::Within { signed, range: ranges[usize::from(signed)] }.allows(bits, value)
            }),
            Claim::Within { signed, range } => {
                let (tightest, (least, most)) = (ranges[usize::from(signed)], limits(bits, signed));
                let is_tightest = range == (tightest.0, most) || range == (least, tightest.1);
                let is_new = !kept.contains(&(signed, range));
                kept.extend(is_tightest.then_some((signed, range)));
                is_tightest && is_new
            }
        };
        if !is_needed {
            parts[place] = Part::Dropped;
        }
    }
}

/// Makes one comparison of all those between the same two terms, so that `a != b && a <= b` is `a < b`.
fn merge_relations(terms: &Terms, parts: &mut [Part]) {
    const LESS: u8 = 1;
    const EQUAL: u8 = 2;
    const GREATER: u8 = 4;
    let relation = |(place, part): (usize, &Part)| {
        let (op, a, b, holds) = comparison(terms, *part)?;
        let outcome = if op == BinaryOp::Eq {
            EQUAL
        } else if a < b {
            LESS
        } else {
            GREATER
        };
        let is_open = terms.as_constant(a).is_none() && terms.as_constant(b).is_none();
        is_open.then_some(((a.min(b), a.max(b)), place, op, if holds { outcome } else { !outcome }))
    };
    let mut relations = Vec::with_capacity(parts.len());
    relations.extend(parts.iter().enumerate().filter_map(relation));
    relations.sort_by_key(|relation| relation.0);
    for group in relations.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
        let ((a, b), mut orders) = (group[0].0, group.iter().map(|r| r.2).filter(|&op| op != BinaryOp::Eq));
        let Some(less) = orders.next().filter(|&first| orders.all(|op| op == first)) else { continue };
        let merged = match group.iter().fold(LESS | EQUAL | GREATER, |all, relation| all & relation.3) {
            LESS => Part::Compares(less, a, b, true),
            EQUAL => Part::Compares(BinaryOp::Eq, a, b, true),
            GREATER => Part::Compares(less, b, a, true),
            _ => continue,
        };
        group.iter().for_each(|relation| parts[relation.1] = Part::Dropped);
        parts[group[0].1] = merged;
    }
}

impl Claim {
    fn allows(self, bits: u32, value: u128) -> bool {
        match self {
            Self::Is(only) => value == only,
            Self::IsNot(excluded) => value != excluded,
            Self::Within { signed, range } => (range.0..=range.1).contains(&to_integer(bits, value, signed)),
        }
    }
}

//! Splits the range of a variable in two and propagates each half, which settles products and quotients
//! of a few variables that no circuit would.

use super::{Query, intervals};
use crate::Answer;
use crate::domain::Domain;

/// How many steps may be propagated in all, which takes a few milliseconds.
const MAX_WORK: usize = 12_000;

pub(super) fn decide(query: &mut Query) -> Answer {
    if !intervals::narrow(query) {
        return Answer::Unsat;
    }
    let mut pending = vec![query.domains.clone()];
    for _ in 0..MAX_WORK / (2 * query.domains.len()) {
        if query.meter.is_overdrawn() {
            return Answer::Unknown;
        }
        let Some(domains) = pending.pop() else { break };
        let open = query.variables().filter(|&(place, _)| domains[place].as_constant().is_none());
        let Some((place, _)) = open.max_by_key(|&(place, _)| vagueness(&domains[place])) else {
            match query.verify(query.variables().map(|(place, var)| (var, domains[place].unsigned.0))) {
                Answer::Unknown => continue,
                found => return found,
            }
        };
        for half in halves(&domains[place]).into_iter().flatten() {
            let mut narrower = domains.clone();
            narrower[place] = half;
            pending.extend(intervals::propagate(query, narrower));
        }
    }
    if pending.is_empty() { Answer::Unsat } else { Answer::Unknown }
}

/// An unknown sign counts most, then an unknown order of magnitude, then the width of the range.
fn vagueness(domain: &Domain) -> (bool, u32, u128) {
    let (least, most) = domain.signed;
    (least < 0 && most >= 0, length(least).abs_diff(length(most)), most.abs_diff(least))
}

/// The two parts of a domain with several values. The one nearer to 0 is last.
fn halves(domain: &Domain) -> [Option<Domain>; 2] {
    let (least, most) = domain.signed;
    let last_of_lower = match vagueness(domain) {
        (true, ..) => -1,
        (_, 2.., _) if least < 0 => -(1 << length(least).midpoint(length(most))) - 1,
        (_, 2.., _) => (1 << length(least).midpoint(length(most))) - 1,
        (.., width) => least + (width / 2) as i128,
    };
    let part = |signed| domain.meet(&Domain { signed, ..Domain::full(domain.bits) });
    let (lower, upper) = (part((least, last_of_lower)), part((last_of_lower + 1, most)));
    if least < 0 { [lower, upper] } else { [upper, lower] }
}

/// The number of bits besides the sign.
fn length(n: i128) -> u32 {
    128 - n.max(!n).leading_zeros()
}

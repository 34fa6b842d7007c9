//! Answers as bytes, in the terms of a key. This is how they are remembered and stored.

use super::Query;
use crate::{Answer, Model, Terms, Var};

/// Followed by the numbers of the conjuncts that cannot hold together, if those are known.
const UNSAT: u8 = 0;
/// Followed by the value of each variable of the key, in as many bytes as it takes.
const SAT: u8 = 1;
const UNKNOWN: u8 = 2;

/// An answer, with the numbers of its core.
pub(super) type Verdict = (Answer, Vec<u32>);

pub(super) fn write(
    terms: &Terms,
    variables: impl Iterator<Item = Var>,
    (answer, core): &Verdict,
) -> Vec<u8> {
    let value = |model: &Model, var| model.get(terms, var).to_le_bytes().into_iter().take(size(terms, var));
    match answer {
        Answer::Sat(model) => [SAT].into_iter().chain(variables.flat_map(|var| value(model, var))).collect(),
        Answer::Unsat => [UNSAT].into_iter().chain(core.iter().flat_map(|it| it.to_le_bytes())).collect(),
        Answer::Unknown => vec![UNKNOWN],
    }
}

/// `None` if the bytes are no verdict, or their model does not satisfy the query.
pub(super) fn read(query: &Query, bytes: &[u8]) -> Option<Verdict> {
    match bytes.split_first()? {
        (&SAT, mut values) => {
            let mut model = query.model.clone();
            for &var in &query.key().variables {
                let value = values.split_off(..size(query.terms, var))?;
                model.set(var, value.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte)));
            }
            query.holds(&model).then_some((Answer::Sat(model), vec![]))
        }
        (&UNSAT, core) => {
            Some((Answer::Unsat, core.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect()))
        }
        (&UNKNOWN, []) => Some((Answer::Unknown, vec![])),
        _ => None,
    }
}

fn size(terms: &Terms, var: Var) -> usize {
    terms.info(var).bits.div_ceil(8) as usize
}

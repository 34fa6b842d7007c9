//! Answers kept in a store, across processes and machines.

use std::sync::Arc;

use super::{Layer, Query};
use crate::{Answer, Shelf, Store};

/// Followed by the value of each variable of the key, in as many bytes as it takes.
const SAT: u8 = 1;
/// Followed by the numbers of the conjuncts that cannot hold together, if those are known.
const UNSAT: u8 = 0;

pub(super) struct Stored(pub(super) Option<Arc<dyn Store>>);

impl Layer for Stored {
    fn decide(&mut self, query: &mut Query) -> Answer {
        let store = self.0.as_ref().filter(|_| !query.stop.is_due());
        let value = store.and_then(|store| store.get(Shelf::Answers, query.key().hash));
        match value.as_deref() {
            Some([SAT, values @ ..]) => check_model(query, values).unwrap_or(Answer::Unknown),
            Some([UNSAT, numbers @ ..]) => {
                let is_listed = |number: &u32| numbers.chunks(4).any(|listed| listed == number.to_le_bytes());
                let numbered = query.conjuncts().iter().zip(&query.key().conjuncts);
                let core: Vec<_> =
                    numbered.filter(|(_, number)| is_listed(number)).map(|(&t, _)| t).collect();
                query.core = Some(core).filter(|core| !core.is_empty());
                Answer::Unsat
            }
            _ => Answer::Unknown,
        }
    }

    fn learn(&mut self, query: &Query, answer: &Answer) {
        let Some(store) = &self.0 else { return };
        let (key, mut value) = (query.key(), Vec::new());
        match answer {
            Answer::Sat(model) => {
                value.push(SAT);
                for &var in &key.variables {
                    let size = query.terms.info(var).bits.div_ceil(8) as usize;
                    value.extend(&model.get(query.terms, var).to_le_bytes()[..size]);
                }
            }
            Answer::Unsat => {
                let number = |t| Some(key.conjuncts[query.conjuncts().iter().position(|it| it == t)?]);
                let core: Option<Vec<u32>> = query.core.iter().flatten().map(number).collect();
                value.push(UNSAT);
                value.extend(core.into_iter().flatten().flat_map(u32::to_le_bytes));
            }
            Answer::Unknown => return,
        }
        store.put(Shelf::Answers, key.hash, value);
    }
}

fn check_model(query: &Query, mut bytes: &[u8]) -> Option<Answer> {
    let values = query.key().variables.iter().map(|&var| {
        let value = bytes.split_off(..query.terms.info(var).bits.div_ceil(8) as usize)?;
        Some((var, value.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte))))
    });
    Some(query.verify(values.collect::<Option<Vec<_>>>()?))
}

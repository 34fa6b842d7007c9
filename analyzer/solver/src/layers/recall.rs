//! This solver's own earlier answers, which cost it next to nothing the second time.

use std::sync::Arc;

use super::{Layer, Query, verdict};
use crate::cache::Generations;
use crate::{Answer, Cache, Shelf};

pub(super) struct Recall {
    pub(super) own: Generations,
    /// Here it lists the keys that any solver refuted.
    pub(super) shared: Arc<Cache>,
}

impl Layer for Recall {
    fn decide(&mut self, query: &mut Query) -> Answer {
        let address = (Shelf::Answers, query.key().hash);
        self.own.get(address).and_then(|bytes| verdict::read(query, &bytes)).map(|it| it.0).unwrap_or_else(
            || {
                query.is_refuted = self.shared.memory().get(address).is_some();
                Answer::Unknown
            },
        )
    }

    fn learn(&mut self, query: &Query, answer: &Answer) {
        let (key, verdict) = (query.key(), (answer.clone(), vec![]));
        let address = (Shelf::Answers, key.hash);
        self.own.insert(address, verdict::write(query.terms, key.variables.iter().copied(), &verdict).into());
        if let Answer::Unsat = answer {
            self.shared.memory().insert(address, [].into());
        }
    }
}

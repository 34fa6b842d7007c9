//! Checks of numbers behind a handle, for slips that show nowhere else. The concrete engine tells their values.

use pathlens_ir::SymbolRef;
use pathlens_search::scene::{Inner, Link};
use pathlens_search::{Datum, Rehearsal};

use super::Staging;
use crate::reading::subject_of;
use crate::values::Values;

impl Staging<'_> {
    /// For those that the `known` checks leave out, and that are the same wherever objects lie.
    pub(crate) fn inner_checks(&self, function: SymbolRef, values: Values, known: &[String]) -> Vec<String> {
        let place = |inner: &Inner| {
            let (own, _, name) = self.variables.iter().find(|(it, ..)| it.variable == inner.variable)?;
            Some(Link::spell(&own.passed(self.program, name), &inner.links))
        };
        let placed = values.test.inner.iter().filter_map(|it| Some((it, place(it)?)));
        let (wanted, places): (Vec<_>, Vec<_>) =
            placed.filter(|(_, place)| known.iter().all(|it| subject_of(it) != place)).unzip();
        let rehearsal =
            (!wanted.is_empty()).then(|| Rehearsal::new(self.program, function, &values.test.seed));
        let numbers = rehearsal.flatten().map(|mut it| it.steady_numbers(self.scene, &wanted));
        let check = |(place, number): (String, Option<(pathlens_ir::TypeRef, u64)>)| {
            let (ty, bits) = number?;
            values.check(&place, &Datum::number(values.types(ty).scalar(ty.id)?, bits.into()), Some(ty))
        };
        places.into_iter().zip(numbers.unwrap_or_default()).filter_map(check).collect()
    }
}

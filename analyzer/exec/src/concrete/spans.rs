//! Two pointer inputs that lead into one object. In a sample the object begins at one of them, and the other lies further on.

use rustc_hash::FxHashMap;

use crate::{Datum, Given, Input, Route, Seed};

#[derive(Default)]
pub(super) struct Spans {
    /// For the object that a pointer would lead to, the one that it leads into.
    pub anchors: FxHashMap<Input, Input>,
    /// For each of those anchors, the first pointer that was placed in it, which is taken for its end.
    pub ends: FxHashMap<Input, Input>,
    /// The pairs that seeds have the other way round, as `p` before `end`: there, the loose one and its anchor.
    pub reversed: Vec<[Input; 2]>,
}

impl Spans {
    /// `placed` are as in [`crate::Relations`]. The seeds show which pointer of a pair comes first.
    pub(super) fn of(placed: &[(Input, Input)], seeds: &[&Seed]) -> Self {
        let (mut this, inputs) =
            (Self::default(), || seeds.iter().flat_map(|seed| &seed.0).flat_map(|given| &given.input));
        // A cursor that may lead into its own struct is better off with a buffer of its own.
        let (inward, pairs): (Vec<_>, Vec<_>) =
            placed.iter().partition(|(loose, anchor)| loose.ancestry().any(|it| it == anchor));
        for (loose, anchor) in pairs {
            let sign = |input: &Input| match input.route() {
                Route::Index(of, at) | Route::Bits(of, at, _) if of == anchor => {
                    Some(if *at < 0 { -1 } else { 1 })
                }
                _ => None,
            };
            let is_first = ![loose, anchor]
                .into_iter()
                .any(|it| this.ends.contains_key(it) || this.anchors.contains_key(it));
            if is_first && inputs().filter_map(sign).sum::<i64>() < 0 {
                this.reversed.push([loose.clone(), anchor.clone()]);
                this.join(anchor, loose);
            } else if this.ends.contains_key(loose) {
                this.join(anchor, loose);
            } else {
                this.join(loose, anchor);
            }
        }
        for (loose, holder) in &inward {
            if let Some((cursor, _)) =
                inward.iter().find(|(other, same)| same == holder && this.ends.contains_key(other))
            {
                this.join(loose, cursor);
            }
        }
        this
    }

    fn join(&mut self, loose: &Input, anchor: &Input) {
        if !self.ends.contains_key(loose)
            && !self.anchors.contains_key(loose)
            && !self.anchors.contains_key(anchor)
        {
            self.anchors.insert(loose.clone(), anchor.clone());
            self.ends.entry(anchor.clone()).or_insert(loose.clone());
        }
    }

    /// The same input with those pairs as samples have them, or else as seeds do.
    pub(super) fn turned(&self, seed: &mut Seed, is_for_sample: bool) {
        for [one, other] in &self.reversed {
            let [loose, anchor] = if is_for_sample { [one, other] } else { [other, one] };
            let own = Some(Input::from(Route::Distance(loose.clone(), anchor.clone())));
            let given = seed.0.iter().rfind(|it| it.input == own).and_then(|it| it.value.bits());
            let distance = given.map_or(0, |it| i64::from(it as i32));
            for Given { input, value, .. } in &mut seed.0 {
                let turned = match input.as_ref().map(Input::route) {
                    _ if *input == own => {
                        *value = Datum::Signed((-distance).into());
                        Route::Distance(anchor.clone(), loose.clone())
                    }
                    Some(Route::Index(of, index)) if of == anchor => {
                        Route::Index(loose.clone(), index - distance)
                    }
                    Some(Route::Bits(of, first, width)) if of == anchor => {
                        Route::Bits(loose.clone(), first - distance * 8, *width)
                    }
                    _ => continue,
                };
                *input = Some(turned.into());
            }
        }
    }
}

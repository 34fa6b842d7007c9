//! Which slips no test has shown yet, and how to try many of those in one run.

use std::hash::BuildHasher;

use pathlens_exec::concrete::{Engine, Slip};
use pathlens_ir::Name;
use rustc_hash::FxBuildHasher;

/// So many are made at once, where most are likely to change nothing.
const GROUP: usize = 32;
/// One that has shown only faintly is tried by so many tests.
const MOST_FAINT: u32 = 6;
/// A run with a slip is taken never to end after so many times the steps, and so many more.
const SLOWER: u64 = 4;
const SPARE_STEPS: u64 = 3000;

/// Slips are known by their places in it, which are those in every engine's list.
#[derive(Default)]
pub(super) struct Tally(Vec<Standing>);

#[derive(Default)]
struct Standing {
    hash: u64,
    is_tried: bool,
    /// Whether a test that runs it had no work left to try it.
    is_skipped: bool,
    /// Whether a test with a built state runs it. Then none that is made up is added for it.
    is_built: bool,
    faint_signs: u32,
    /// Whether a test would show it by a look behind its handles.
    is_shown_inside: bool,
    is_shown: bool,
    /// Whether only a test that was added for it shows it.
    is_shown_late: bool,
}

impl Standing {
    fn is_wanted(&self) -> bool {
        !self.is_shown && !self.is_skipped && self.faint_signs == 0
    }
}

impl Tally {
    /// Each function comes with its number of slips.
    pub(super) fn enroll<'n>(&mut self, functions: impl Iterator<Item = (&'n Name, usize)>) {
        let hashes =
            functions.flat_map(|(key, count)| (0..count).map(move |it| FxBuildHasher.hash_one((key, it))));
        self.0.extend(hashes.skip(self.0.len()).map(|hash| Standing { hash, ..Standing::default() }));
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// How many some test runs, with no sign of them.
    pub(super) fn wanted(&self) -> usize {
        self.0.iter().filter(|it| it.is_tried && it.is_wanted()).count()
    }

    /// Those that the engine's last run came to. A first try mostly shows one, so that has a run to itself.
    pub(super) fn groups_for_test(
        &mut self,
        engine: &Engine,
        slips: &[Slip],
        is_built: bool,
    ) -> Vec<Vec<usize>> {
        let open = self
            .run_by(engine, slips, |it| it.is_shown_late || (!it.is_shown && it.faint_signs < MOST_FAINT));
        let (known, single): (Vec<_>, Vec<_>) = open
            .iter()
            .partition(|at| self.0[**at].is_tried && !self.0[**at].is_shown && self.0[**at].faint_signs == 0);
        for at in open {
            (self.0[at].is_tried, self.0[at].is_built) = (true, self.0[at].is_built || is_built);
        }
        grouped(&known, slips).into_iter().chain(single.into_iter().map(|it| vec![it])).collect()
    }

    /// Those of them that are worth another test.
    pub(super) fn quarry(&self, engine: &Engine, slips: &[Slip], is_scene: bool) -> Vec<usize> {
        self.run_by(engine, slips, |it| it.is_wanted() && (is_scene || !it.is_built))
    }

    fn run_by(&self, engine: &Engine, slips: &[Slip], is_wanted: impl Fn(&Standing) -> bool) -> Vec<usize> {
        let places = engine.places_run();
        (0..slips.len()).filter(|at| is_wanted(&self.0[*at]) && places.contains(slips[*at].place)).collect()
    }

    pub(super) fn skip(&mut self, slips: &[usize]) {
        slips.iter().for_each(|at| self.0[*at].is_skipped = true);
    }

    /// Notes that a test shows one, and gives its hash.
    pub(super) fn strike(&mut self, slip: usize, is_late: bool) -> u64 {
        (self.0[slip].is_shown, self.0[slip].is_shown_late) = (true, is_late);
        self.0[slip].hash
    }

    /// Gives its hash, unless that has been noted before.
    pub(super) fn note_inside(&mut self, slip: usize) -> Option<u64> {
        let own = &mut self.0[slip];
        (!own.is_shown && !std::mem::replace(&mut own.is_shown_inside, true)).then_some(own.hash)
    }

    /// For the first such sign of one, it gives another hash.
    pub(super) fn note_faint(&mut self, slip: usize) -> Option<u64> {
        let own = &mut self.0[slip];
        own.faint_signs += 1;
        (own.faint_signs == 1 && !own.is_shown).then_some(!own.hash)
    }
}

/// No group has two slips of one place.
pub(super) fn grouped(chosen: &[usize], slips: &[Slip]) -> Vec<Vec<usize>> {
    let rivals = chosen.chunk_by(|one, other| slips[*one].place == slips[*other].place).map(<[_]>::len);
    let count = rivals.max().unwrap_or(0).max(chosen.len().div_ceil(GROUP));
    (0..count).map(|first| chosen[first..].iter().copied().step_by(count).collect()).collect()
}

/// The slips of a group of which `probe` sees a sign, by halving. A run with none takes so many `steps`.
pub(super) fn sift<'p, T>(
    engine: &mut Engine<'p>,
    steps: u64,
    slips: &[Slip],
    group: &[usize],
    probe: &mut impl FnMut(&mut Engine<'p>) -> Option<T>,
) -> Vec<(usize, T)> {
    let most = std::mem::replace(&mut engine.most_steps, SLOWER * steps + SPARE_STEPS);
    let sign = engine.with_slips(&Vec::from_iter(group.iter().map(|at| slips[*at])), &mut *probe);
    engine.most_steps = most;
    match (sign, group) {
        (None, _) | (_, []) => vec![],
        (Some(sign), [only]) => vec![(*only, sign)],
        _ => group
            .chunks(group.len().div_ceil(2))
            .flat_map(|it| sift(engine, steps, slips, it, probe))
            .collect(),
    }
}

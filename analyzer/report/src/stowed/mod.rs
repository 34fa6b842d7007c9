//! Findings between uses. Only some stay whole. Of the rest, the tests and conditions are packed.

mod packed;

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use pathlens_ir::{Program, SymbolRef};
use pathlens_search::{Exploration, Path, Wording};
use serde::{Deserialize, Serialize};

use crate::analyzed::{Analyzed, Findings, Group};
use packed::{Packed, expand, shrink};
pub use packed::{decode, encode};

/// About how many bytes of findings stay whole.
const MOST_WHOLE: usize = 12 << 20;
/// So many stay whole at any size: the two versions that the next save is likeliest to need.
const ALWAYS_WHOLE: usize = 2;
/// Findings of no more bytes open in a moment.
const SMALL: usize = 64 << 10;

/// Findings, and a version that they hold for.
#[derive(Clone, Debug)]
pub struct Stowed {
    /// The version.
    pub program: Arc<Program>,
    /// The function in it.
    pub function: SymbolRef,
    /// They may come from an earlier version with the same fingerprint.
    pub findings: Arc<StowedFindings>,
}

/// Findings, whole or packed.
#[derive(Debug)]
pub struct StowedFindings {
    pub(crate) path_count: usize,
    /// Whether they hold every path.
    pub is_complete: bool,
    /// How long they took to find.
    pub effort: Duration,
    /// What they depend on, besides the code.
    pub premises: Premises,
    /// Its paths by case, once someone has asked.
    pub(crate) groups: OnceLock<Vec<Group>>,
    /// The words for their conditions, packed, once someone has asked.
    conditions: OnceLock<Box<[u8]>>,
    form: Mutex<Form>,
}

/// Digests of what findings depend on, and a fingerprint leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Premises {
    /// The samples, and how a private function is called.
    pub inputs: u64,
    /// The code that builds the function's state.
    pub builders: u64,
}

#[derive(Debug)]
enum Form {
    /// With the packed form too, once a store has needed that.
    Whole(Arc<Findings>, Option<Packed>),
    /// With the unpacked copy, while someone holds it.
    Packed(Packed, Weak<Findings>),
}

/// The findings that are whole, the oldest first.
#[derive(Default)]
pub struct Stowage(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    whole: VecDeque<(Weak<StowedFindings>, usize)>,
    bytes: usize,
}

impl Stowage {
    /// Older findings may be packed to make room.
    pub fn stow(&self, analyzed: Analyzed, effort: Duration, premises: Premises) -> Stowed {
        let paths = &analyzed.exploration().paths;
        let bytes = size_of::<StowedFindings>() + paths.iter().map(weight).sum::<usize>();
        let stowed = Stowed::whole(analyzed, effort, premises);
        let surplus = self.0.lock().add(&stowed.findings, bytes);
        surplus.iter().for_each(|old| old.pack());
        stowed
    }
}

impl Queue {
    /// Gives back those that have to make room.
    fn add(&mut self, findings: &Arc<StowedFindings>, bytes: usize) -> Vec<Arc<StowedFindings>> {
        self.whole.push_back((Arc::downgrade(findings), bytes));
        self.bytes += bytes;
        let mut surplus = vec![];
        while self.bytes > MOST_WHOLE && self.whole.len() > ALWAYS_WHOLE {
            let Some((findings, bytes)) = self.whole.remove(self.next_to_go()) else { break };
            self.bytes -= bytes;
            surplus.extend(findings.upgrade());
        }
        surplus
    }

    /// The oldest, or a small recent one: packing and freeing what the processor has cached costs far less.
    fn next_to_go(&self) -> usize {
        let recent = self.whole.len() - 1 - ALWAYS_WHOLE;
        let is_oldest_in_use = self.whole[0].0.strong_count() > 0;
        if is_oldest_in_use && self.whole[recent].1 <= SMALL { recent } else { 0 }
    }
}

impl Stowed {
    /// For a report that has only a verdict.
    pub fn pathless(program: &Arc<Program>, function: SymbolRef) -> Self {
        Self::whole(
            Analyzed { program: program.clone(), function, findings: Arc::default() },
            Duration::ZERO,
            Premises::default(),
        )
    }

    /// Outside any [`Stowage`], so it is never packed, and pushes out no other.
    pub fn whole(analyzed: Analyzed, effort: Duration, premises: Premises) -> Self {
        let Analyzed { program, function, findings } = analyzed;
        let findings = StowedFindings::new(&findings.clone(), Form::Whole(findings, None), effort, premises);
        Self { program, function, findings }
    }

    /// Its paths may lack their conditions, their tests, and the words for those. It costs nothing.
    pub fn summary(&self) -> Analyzed {
        self.with(match &*self.findings.form.lock() {
            Form::Whole(findings, _) => findings.clone(),
            Form::Packed(packed, _) => packed.rest.clone(),
        })
    }

    /// With all its paths.
    pub fn open(&self) -> Analyzed {
        self.with(match &mut *self.findings.form.lock() {
            Form::Whole(findings, _) => findings.clone(),
            Form::Packed(packed, copy) => copy.upgrade().unwrap_or_else(|| {
                let findings = Arc::new(packed.unpack());
                *copy = Arc::downgrade(&findings);
                findings
            }),
        })
    }

    /// Its paths may lack their conditions, and its tests all but their seeds, which makes it much cheaper than [`Self::open`].
    pub fn seeded(&self) -> Analyzed {
        self.at_least(Packed::seeded)
    }

    /// Its paths may lack their conditions and tests, which makes it cheaper than [`Self::open`].
    pub(crate) fn listing(&self) -> Analyzed {
        self.at_least(Packed::listing)
    }

    /// The whole findings if they are at hand, and else only a part is unpacked.
    fn at_least(&self, part: fn(&Packed) -> Findings) -> Analyzed {
        self.with(match &*self.findings.form.lock() {
            Form::Whole(findings, _) => findings.clone(),
            Form::Packed(packed, copy) => copy.upgrade().unwrap_or_else(|| part(packed).into()),
        })
    }

    fn with(&self, findings: Arc<Findings>) -> Analyzed {
        Analyzed { program: self.program.clone(), function: self.function, findings }
    }
}

impl StowedFindings {
    fn new(summary: &Findings, form: Form, effort: Duration, premises: Premises) -> Arc<Self> {
        let Exploration { paths, cuts, .. } = &summary.analysis.exploration;
        let (path_count, is_complete) = (paths.len(), cuts.is_empty());
        Arc::new(Self {
            path_count,
            is_complete,
            effort,
            premises,
            groups: OnceLock::new(),
            conditions: OnceLock::new(),
            form: form.into(),
        })
    }

    /// One for each path. Wording them is the most of what listing them costs.
    pub(crate) fn conditions(&self) -> Vec<String> {
        self.conditions.get().map(|it| expand(it)).unwrap_or_else(|| {
            let conditions = match &*self.form.lock() {
                Form::Whole(findings, _) => {
                    findings.analysis.exploration.paths.iter().map(|it| it.condition.clone()).collect()
                }
                Form::Packed(packed, _) => packed.conditions(),
            };
            let mut wording = Wording::default();
            let all = Vec::from_iter(conditions.iter().map(|condition| wording.of(condition)));
            self.conditions.get_or_init(|| shrink(&all));
            all
        })
    }

    /// For a store.
    pub fn to_bytes(&self) -> Vec<u8> {
        let packed = match &mut *self.form.lock() {
            Form::Whole(findings, packed) => packed.get_or_insert_with(|| Packed::new(findings)).to_bytes(),
            Form::Packed(packed, _) => packed.to_bytes(),
        };
        [encode(&(self.effort, self.premises)), packed].concat()
    }

    /// They stay packed until they are needed. `None` for other bytes than those of [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Option<Arc<Self>> {
        let ((effort, premises), rest) = postcard::take_from_bytes(bytes).ok()?;
        let packed = Packed::from_bytes(rest)?;
        Some(Self::new(&packed.rest.clone(), Form::Packed(packed, Weak::new()), effort, premises))
    }

    fn pack(&self) {
        let mut form = self.form.lock();
        if let Form::Whole(findings, packed) = &mut *form {
            // Whoever is still using them keeps the whole ones.
            *form = Form::Packed(
                packed.take().unwrap_or_else(|| Packed::new(findings)),
                Arc::downgrade(findings),
            );
        }
    }
}

/// About how many bytes a path's test takes, with its words.
fn weight(path: &Path) -> usize {
    let test = &path.tests[0];
    let values = test.inputs.len() + test.outcome.writes.len() + test.outcome.calls.len();
    600 + 300 * values
}

#[cfg(test)]
mod tests {
    use pathlens_change::{Means, Version, analyze};
    use pathlens_search::{Budget, Stop};

    use super::*;

    /// It has cuts, faults, writes, outside calls and a callee.
    const SOURCE: &str = "void note(const char *, double); static int half(int x) { return x < 0 ? 0 : x / 2; }
        int f(const char *s, int *out, int d) { while (*s) if (*s++ == 'a') *out += half(d); note(\"end\", 0.5); return 9 / d; }";

    #[test]
    fn old_findings_are_packed_and_open_as_they_were() {
        let program = Arc::new(Program::link(pathlens_c::compile_text(SOURCE).into(), []));
        let version = Version { program: &program, function: program.find("f").unwrap() };
        let analysis =
            analyze(version, &[], Means::new(&Budget::default(), &Stop::default(), &Arc::default()));
        assert!(!analysis.exploration.cuts.is_empty() && !analysis.exploration.faults.is_empty());
        let bytes: usize = analysis.exploration.paths.iter().map(weight).sum();
        let stowage = Stowage::default();
        let stow = || {
            stowage.stow(
                Analyzed::new(&program, version.function, analysis.clone()),
                Duration::ZERO,
                Premises::default(),
            )
        };
        let first = stow();
        let whole = format!("{:?}", first.open().findings);
        let listed =
            |stowed: &Stowed| serde_json::to_string(&crate::data::Paths::of(stowed.clone())).unwrap();
        let listed_whole = listed(&first);
        let later: Vec<_> = std::iter::repeat_with(stow).take(MOST_WHOLE / bytes + ALWAYS_WHOLE).collect();

        let is_packed = |stowed: &Stowed| matches!(*stowed.findings.form.lock(), Form::Packed(..));
        assert!(is_packed(&first) && !is_packed(&later[later.len() - 1]));
        assert!(first.seeded().exploration().seeds().eq(analysis.exploration.seeds()));
        assert!(format!("{:?}", first.open().findings) == whole);
        assert!(listed(&first) == listed_whole);

        let stored = StowedFindings::from_bytes(&first.findings.to_bytes()).unwrap();
        let stored = Stowed { findings: stored, ..first }.open();
        let decisions = stored.exploration().paths[0].course.decisions();
        let mut all = stored.exploration().paths.iter().flat_map(|it| it.course.backward());
        let caller = all.find_map(|it| it.context.caller.as_ref()).unwrap();
        assert!(Arc::ptr_eq(&caller.0, &decisions[0].context));
    }

    #[test]
    fn small_findings_make_room_for_each_other_and_take_that_of_dropped_ones() {
        let program =
            Arc::new(Program::link(pathlens_c::compile_text("int f(int x) { return x; }").into(), []));
        let version = Version { program: &program, function: program.find("f").unwrap() };
        let analysis =
            analyze(version, &[], Means::new(&Budget::default(), &Stop::default(), &Arc::default()));
        let analyzed = Analyzed::new(&program, version.function, analysis);
        let mut queue = Queue::default();
        let mut add = || {
            let findings = Stowed::whole(analyzed.clone(), Duration::ZERO, Premises::default()).findings;
            (queue.add(&findings, SMALL), findings)
        };
        let mut kept: Vec<_> = (0..MOST_WHOLE / SMALL).map(|_| add().1).collect();

        let (surplus, _newest) = add();
        assert!(matches!(&surplus[..], [one] if Arc::ptr_eq(one, &kept[kept.len() - ALWAYS_WHOLE])));
        kept.remove(0);
        assert!(add().0.is_empty());
    }
}

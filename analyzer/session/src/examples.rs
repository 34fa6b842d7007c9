//! What the project's tests and the user's examples pass to each function of a file.
//!
//! A seed means the same in every version. So they are run once, and again only when they or a signature change.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pathlens_project::{Build, Caches, Checkup, Health, Linked, Settings, Snapshot, read};
use pathlens_report::count;
use pathlens_search::{Allowance, Examples, Stop, TestRun};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// For all the tests of one file, and the least for each.
const EFFORT: f64 = 1.0;
const LEAST_EFFORT: f64 = 0.02;
const MOST_DETAILS: usize = 8;

/// By the file, with a digest of what they were made from.
#[derive(Default)]
pub(crate) struct KnownExamples(Mutex<FxHashMap<PathBuf, (u64, Slot)>>);

type Slot = Arc<OnceLock<Examples>>;

impl KnownExamples {
    /// It is empty until [`collect`] has filled it.
    pub(crate) fn slot(&self, linked: &Linked) -> Slot {
        let program = &linked.program;
        let functions =
            program.symbols_of(0).filter(|at| !linked.tests.is_empty() && program.function(*at).is_some());
        let signatures = Vec::from_iter(
            functions.map(|at| (program.key(at), program.type_fingerprint(program.type_of(at)))),
        );
        let digest = FxBuildHasher.hash_one((
            &linked.tests,
            signatures,
            Vec::from_iter(linked.all_samples()),
            &linked.settings.configuration,
        ));
        let mut known = self.0.lock();
        let slot = known.entry(program.main().files[0].path.clone()).or_default();
        if slot.0 != digest {
            *slot = (digest, Arc::default());
        }
        slot.1.clone()
    }
}

/// With why each test that could not be run to its end could not.
pub(crate) fn collect(linked: &Linked, given: &Settings, caches: &Caches) -> (Examples, Vec<String>) {
    let (mut examples, mut troubles, program) = (Examples::default(), vec![], &linked.program);
    let stop = |effort: f64| Stop {
        work: Allowance::of(effort),
        canceled: Stop::interruption().clone(),
        ..Stop::default()
    };
    for (function, seeds) in
        linked.all_samples().filter_map(|(name, seeds)| Some((program.find(name)?, seeds)))
    {
        examples.add_callees(program, function, seeds, &stop(LEAST_EFFORT));
    }
    if linked.tests.is_empty() {
        return (examples, troubles);
    }
    let snapshot = Snapshot::new(Default::default(), vec![linked.root().to_owned()]);
    let (build, whole) =
        (Build::new(&program.main().files[0].path, None, given, &snapshot, caches), stop(EFFORT));
    for (done, (path, _)) in linked.tests.iter().enumerate() {
        let own = whole
            .after_share(2.0 / (linked.tests.len() - done + 1) as f64)
            .with_at_least(Allowance::of(LEAST_EFFORT).left());
        let ran = build.link_test(linked, path).and_then(|test| match &test.reached(linked)[..] {
            [] => Ok(()),
            functions => examples.add_tests(
                &TestRun {
                    program: &test.program,
                    unit: test.unit,
                    corpus: test.corpus.clone(),
                    reader: Rc::new(test.reader()),
                },
                functions,
                &own,
            ),
        });
        troubles.extend(
            ran.err().map(|cause| {
                format!("{}: {cause}", path.strip_prefix(linked.root()).unwrap_or(path).display())
            }),
        );
    }
    (examples, troubles)
}

/// Runs the tests for the first source in a place that they give any input. `None` if there are no tests.
pub(crate) fn checkup(place: &Path, given: &Settings) -> Option<Checkup> {
    let (snapshot, caches, mut last) = (Snapshot::default(), Caches::default(), None);
    for source in given.sources(place, &snapshot).ok()?.iter().take(MOST_DETAILS) {
        let linked = Build::new(source, None, given, &snapshot, &caches).link(source, read(source).ok()?);
        let (examples, troubles) = (!linked.tests.is_empty()).then(|| collect(&linked, given, &caches))?;
        let finding = format!(
            "{}, with inputs for {} of {}",
            count(linked.tests.len(), "source"),
            count(examples.0.len(), "function"),
            source.display()
        );
        let remedy = (!troubles.is_empty()).then(|| {
            "These give no inputs past where they stop. Give their build's flags, or add `example` notes."
                .to_owned()
        });
        let health = if remedy.is_some() { Health::Note } else { Health::Ok };
        let checkup = Checkup {
            topic: "tests",
            health,
            finding,
            details: troubles.into_iter().take(MOST_DETAILS).collect(),
            remedy,
        };
        if !examples.0.is_empty() {
            return Some(checkup);
        }
        last.get_or_insert(checkup);
    }
    last
}

//! Findings and comparisons in the local store, so that a reopened editor and a second run do next to nothing.
//!
//! A command's report must not depend on what ran before, so it takes only what it would find itself.

use std::hash::Hash;
use std::sync::Arc;

use pathlens_change::Version;
use pathlens_ir::{Program, SymbolRef, digest_of};
use pathlens_project::{Linked, extent, key_for_this_build};
use pathlens_report::{Limits, Premises, StowedFindings, decode, encode};
use pathlens_search::{builders, lenders};
use pathlens_solver::{LayerKind, Setup, Shelf, Store};
use serde::{Deserialize, Serialize};

/// The store, as one task sees it.
pub(crate) struct Results<'a> {
    store: &'a dyn Store,
    /// Of the other settings that bear on a result.
    terms: u128,
    effort: f64,
    is_in_editor: bool,
    is_resumed: bool,
}

/// Who may take some findings.
#[derive(PartialEq, Serialize, Deserialize)]
enum Standing {
    /// They are complete.
    Anyone,
    /// An editor, or a command with this digest of the functions that lent them inputs.
    SameLenders(u128),
    /// They build on an earlier run.
    Editor,
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    standing: Standing,
    effort: f64,
    findings: &'a [u8],
}

struct TextDigest(u128);

impl<'a> Results<'a> {
    /// `None` if there is no store, or the run is not a usual one. Whoever leaves out layers wants to measure the rest.
    pub(crate) fn new(
        setup: &'a Setup,
        linked: &Linked,
        limits: &Limits,
        is_in_editor: bool,
    ) -> Option<Self> {
        let settings = &linked.settings;
        let is_usual = setup.layers == LayerKind::ALL && setup.program.is_none();
        let scope = (settings.range(), settings.direction().map(|it| it as u8));
        let terms = key_for_this_build((&limits.budget, scope, pathlens_solver::z3_version()))?;
        Some(Self {
            store: setup.store.as_deref().filter(|_| is_usual)?,
            terms,
            effort: limits.effort,
            is_in_editor,
            is_resumed: settings.resume,
        })
    }

    pub(crate) fn findings(&self, version: Version, premises: Premises) -> Option<Arc<StowedFindings>> {
        let bytes = self.store.get(Shelf::Local, self.key(version, premises))?;
        let Entry { standing, effort, findings } = decode(&bytes)?;
        let is_mine = match (self.is_resumed, self.is_in_editor) {
            (true, _) => true,
            (_, true) => effort >= self.effort,
            _ => effort == self.effort && (standing == Standing::Anyone || standing == as_lent(version)),
        };
        is_mine.then(|| StowedFindings::from_bytes(findings))?.filter(|it| it.is_complete || !self.is_resumed)
    }

    /// `is_cold` if they owe nothing to another version.
    pub(crate) fn keep_findings(&self, version: Version, findings: &StowedFindings, is_cold: bool) {
        let standing = match (is_cold && !self.is_resumed, findings.is_complete) {
            (false, _) => Standing::Editor,
            (true, true) => Standing::Anyone,
            (true, false) => as_lent(version),
        };
        let entry = Entry { standing, effort: self.effort, findings: &findings.to_bytes() };
        self.store.put(Shelf::Local, self.key(version, findings.premises), encode(&entry));
    }

    pub(crate) fn comparison(&self, versions: [Version; 2], premises: Premises) -> Option<Vec<u8>> {
        self.store.get(Shelf::Local, self.comparison_key(versions, premises))
    }

    pub(crate) fn keep_comparison(&self, versions: [Version; 2], premises: Premises, bytes: Vec<u8>) {
        self.store.put(Shelf::Local, self.comparison_key(versions, premises), bytes);
    }

    /// Conditions and examples quote the source, which a fingerprint leaves out.
    fn key(&self, Version { program, function }: Version, premises: Premises) -> u128 {
        let builders = builders(program, function);
        let code = Vec::from_iter([function].into_iter().chain(builders).map(|at| code_of(program, at)));
        digest_of(("findings", self.terms, program.key(function), code, premises))
    }

    /// A verdict may rest on any caller or writer, and its witnesses have the types of these very programs.
    fn comparison_key(&self, versions: [Version; 2], premises: Premises) -> u128 {
        let whole = versions.map(|Version { program, function }| {
            (program.key(function), program.fingerprint(function), program.type_stamps(), all_text(program))
        });
        digest_of(("comparison", self.terms, self.effort.to_bits(), self.is_in_editor, whole, premises))
    }
}

fn as_lent(Version { program, function }: Version) -> Standing {
    let lenders = lenders(program, function);
    Standing::SameLenders(digest_of(Vec::from_iter(lenders.into_iter().map(|at| program.fingerprint(at)))))
}

fn code_of(program: &Program, function: SymbolRef) -> impl Hash {
    let text = |at: SymbolRef| {
        let span = extent(program, at)?;
        let text = program.unit(at).file(span.file).text.get(span.start as usize..span.end as usize);
        Some(program.remembered(at, || TextDigest(digest_of(text))).0)
    };
    (program.fingerprint(function), Vec::from_iter(program.closure(function).into_iter().filter_map(text)))
}

/// With what the flags have made of it.
fn all_text(program: &Program) -> u128 {
    struct Whole(u128);
    let symbols = program.symbols();
    let Some(first) = symbols.clone().next() else { return 0 };
    let files = program.units().iter().flat_map(|unit| &unit.files).filter(|file| !file.is_system);
    let digest = || {
        let code = Vec::from_iter(symbols.map(|at| program.own_fingerprint(at)));
        Whole(digest_of((code, Vec::from_iter(files.map(|file| digest_of(&file.text))))))
    };
    program.remembered(first, digest).0
}

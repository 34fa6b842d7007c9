//! What follows from the client's abilities and settings.

use std::path::{Path, PathBuf};

use pathlens_project::{Settings, Snapshot, workspace_root};
use pathlens_session::{Analyzer, Error};
use serde_json::Value;
use tower_lsp::lsp_types::MessageType;

use crate::abilities::Abilities;
use crate::transport::Output;

/// The one setting that is the server's own.
const SYNTAX_ERRORS: &str = "syntaxErrors";

/// It is replaced as a whole when the settings change.
pub(crate) struct Setup {
    pub(crate) analyzer: Analyzer,
    pub(crate) abilities: Abilities,
    /// As the client sent them.
    pub(crate) options: Value,
    /// The options over the flags, with paths still relative.
    pub(crate) given: Settings,
    /// Those over the first folder's `pathlens.toml`.
    pub(crate) at_root: Settings,
    pub(crate) shows_syntax_errors: bool,
}

impl Setup {
    /// The analyzer of an `earlier` setup is kept, with all that it remembers, unless its threads or solvers change.
    pub(crate) fn new(
        flags: &Settings,
        folders: &[PathBuf],
        output: &Output,
        options: Value,
        abilities: Abilities,
        earlier: Option<&Self>,
    ) -> Result<Self, Error> {
        let (mut given, mut shared) = (flags.clone(), options.clone());
        let own = shared.as_object_mut().and_then(|all| all.remove(SYNTAX_ERRORS)).unwrap_or_default();
        let mut complaints = given.apply_json(&shared);
        if !own.is_null() && !own.is_boolean() {
            complaints.push(format!("the setting `{SYNTAX_ERRORS}` is ignored: expected `true` or `false`"));
        }
        complaints.iter().for_each(|complaint| output.show(MessageType::ERROR, complaint));

        let (root, mut settings) = (
            folders.first().cloned().or_else(|| std::env::current_dir().ok()).unwrap_or_default(),
            given.clone(),
        );
        settings.resolve_paths(&root);
        let at_root = settings.for_folder(&root, &Snapshot::default());
        let means = |it: &Settings| (it.jobs, it.stores.clone(), it.solver.clone(), it.layers.clone());
        let analyzer = match earlier.filter(|earlier| means(&earlier.at_root) == means(&at_root)) {
            Some(earlier) => earlier.analyzer.with_settings(settings),
            None => {
                let output = output.clone();
                Analyzer::new(settings, &at_root, move |message| output.show(MessageType::WARNING, message))?
                    .giving_way()
            }
        };
        Ok(Self { analyzer, abilities, options, given, at_root, shows_syntax_errors: own != false })
    }

    /// Relative paths start at the workspace folder that holds the file, or else at the first.
    pub(crate) fn analyzer_for(&self, file: &Path, folders: &[PathBuf]) -> Analyzer {
        let root = workspace_root(file, folders);
        if !folders.contains(&root) {
            return self.analyzer.clone();
        }
        let mut settings = self.given.clone();
        settings.resolve_paths(&root);
        self.analyzer.with_settings(settings)
    }
}

//! Which sources a run leaves out.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder};

use super::Settings;
use crate::Error;
use crate::files::{identity, own_sources, with_slashes};
use crate::snapshot::Snapshot;

impl Settings {
    /// The sources that a path stands for: itself, or those in a folder that neither git nor a setting leaves out.
    pub fn sources(&self, path: &Path, snapshot: &Snapshot) -> Result<Vec<PathBuf>, Error> {
        if !path.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        let mut files = own_sources(path)?;
        if files.is_empty() {
            return Err(Error::NoSources(path.to_owned()));
        }
        files.retain(|file| !self.excludes(file, snapshot));
        Ok(files)
    }

    /// Whether these settings, or those of the file's project, leave it out.
    pub fn excludes(&self, file: &Path, snapshot: &Snapshot) -> bool {
        let (settings, file) = (self.for_file(file, snapshot).0, identity(file));
        let fits = |(folder, glob): (PathBuf, Result<Glob, _>)| {
            let (matcher, rest) = (glob.ok()?.compile_matcher(), file.strip_prefix(folder).ok()?);
            rest.ancestors().find(|part| *part != Path::new("") && matcher.is_match(part))
        };
        (settings.exclude.iter())
            .any(|it| file.starts_with(identity(it)) || pattern(it).and_then(fits).is_some())
    }

    pub(super) fn bad_patterns(&self) -> impl Iterator<Item = String> {
        let causes = self.exclude.iter().filter_map(|excluded| pattern(excluded)?.1.err());
        causes.map(|cause| format!("an exclusion is taken as a plain path: {cause}"))
    }
}

/// The folder that a pattern starts at, and the rest. What exists is no pattern, whatever its name.
fn pattern(excluded: &Path) -> Option<(PathBuf, Result<Glob, globset::Error>)> {
    let whole = std::path::absolute(excluded).ok()?;
    let folder = whole.ancestors().find(|above| above.exists())?;
    let rest = Some(with_slashes(whole.strip_prefix(folder).ok()?))
        .filter(|it| it.contains(['*', '?', '[', '{']))?;
    Some((identity(folder), GlobBuilder::new(&rest).literal_separator(true).build()))
}

//! `pathlens.toml`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pathlens_c::Files;
use serde_json::Value;
use toml::Spanned;

use super::consent::restrict;
use crate::files::{folders_upward, identity};
use crate::{Error, Location, Problem, Settings, Snapshot};

pub(crate) const SETTINGS_FILE: &str = "pathlens.toml";

impl Settings {
    /// Those for a run on a file or a folder. What is wrong with them is told with each file's report.
    pub fn for_path(&self, path: &Path, snapshot: &Snapshot) -> Self {
        if path.is_dir() { self.for_folder(path, snapshot) } else { self.for_file(path, snapshot).0 }
    }

    /// Those that hold for the files in a folder.
    pub fn for_folder(&self, folder: &Path, snapshot: &Snapshot) -> Self {
        self.for_file(&identity(folder).join(SETTINGS_FILE), snapshot).0
    }

    /// These settings over those of the nearest `pathlens.toml` above a file, and what is wrong with that.
    pub fn for_file(&self, file: &Path, snapshot: &Snapshot) -> (Self, Vec<Problem>) {
        let (mut settings, mut problems) = self.over_nearest(file, snapshot);
        let missing = settings.sysroot.iter().filter(|root| !root.is_dir());
        let missing = missing.map(|root| format!("the sysroot {} is no folder", root.display())).next();
        let messages = settings.configure(self).err().into_iter().chain(missing);
        problems.extend(messages.map(|message| Problem { location: None, message }));
        (settings, problems)
    }

    fn over_nearest(&self, file: &Path, snapshot: &Snapshot) -> (Self, Vec<Problem>) {
        for path in folders_upward(&identity(file)).map(|folder| folder.join(SETTINGS_FILE)) {
            let (settings, problems) = match snapshot.read(&path) {
                Ok(text) => {
                    let (mut settings, mut problems) = parse(&path, &text);
                    let refusals = restrict(&mut settings, &path);
                    problems.extend(refusals.into_iter().map(|message| Problem { location: None, message }));
                    (settings, problems)
                }
                Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                    continue;
                }
                Err(cause) => {
                    let message = format!("{} is ignored: {cause}", path.display());
                    (Self::default(), vec![Problem { location: None, message }])
                }
            };
            return (self.clone().over(settings), problems);
        }
        (self.clone(), vec![])
    }
}

/// The `pathlens.toml` that holds for a folder, and all that it asks for.
pub(super) fn unrestricted(folder: &Path) -> Result<(PathBuf, Settings), Error> {
    let own = identity(folder).join(SETTINGS_FILE);
    let nearest = folders_upward(&own).map(|folder| folder.join(SETTINGS_FILE)).find(|path| path.exists());
    let path = nearest.unwrap_or(own);
    let (settings, _) = parse(&path, &crate::read(&path)?);
    Ok((path, settings))
}

fn parse(path: &Path, text: &str) -> (Settings, Vec<Problem>) {
    // An excerpt could show a password.
    let may_quote = !text.lines().any(|line| line.contains("://") && line.contains(['@', '?']));
    let problem = |bytes: Range<usize>, message| match may_quote {
        true => Problem { location: Some(Location::in_text(path, text, bytes)), message },
        false => {
            let line = 1 + text.bytes().take(bytes.start).filter(|&byte| byte == b'\n').count();
            Problem { location: None, message: format!("{}:{line}: {message}", path.display()) }
        }
    };
    let mut settings = Settings::default();
    let table: BTreeMap<Spanned<String>, Value> = match toml::from_str(text) {
        Ok(table) => table,
        Err(cause) => {
            let message = format!("{SETTINGS_FILE} is ignored: {}", cause.message());
            return (settings, vec![problem(cause.span().unwrap_or(0..0), message)]);
        }
    };
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    let problems = (entries.into_iter())
        .filter_map(|(name, value)| Some(problem(name.span(), settings.apply(name.get_ref(), value).err()?)))
        .collect();
    settings.resolve_paths(path.parent().unwrap_or(path));
    (settings, problems)
}

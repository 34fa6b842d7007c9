//! `pathlens.toml`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pathlens_c::Files;
use pathlens_report::{Location, Problem};
use pathlens_store::Place;
use serde_json::Value;
use toml::Spanned;

use super::consent::{Consent, restrict};
use super::named::spelled_plainly;
use super::{Settings, Store};
use crate::Error;
use crate::files::{SETTINGS_FILE, folders_upward, identity, is_absent, with_plain_lines};
use crate::snapshot::Snapshot;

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
    pub(crate) fn for_file(&self, file: &Path, snapshot: &Snapshot) -> (Self, Vec<Problem>) {
        let (mut settings, mut problems) = self.over_nearest(file, snapshot);
        let missing = settings.sysroot.as_deref().filter(|root| !root.is_dir()).map(no_sysroot);
        let messages =
            settings.configure(self).err().into_iter().chain(missing).chain(settings.bad_patterns());
        problems.extend(messages.map(Problem::unplaced));
        (settings, problems)
    }

    fn over_nearest(&self, file: &Path, snapshot: &Snapshot) -> (Self, Vec<Problem>) {
        for path in folders_upward(&identity(file)).map(|folder| folder.join(SETTINGS_FILE)) {
            let (settings, problems) = match snapshot.read(&path) {
                Ok(text) => parse(&path, &text, restrict),
                Err(cause) if is_absent(&cause) => continue,
                Err(cause) => {
                    let message = format!("{} is ignored: {cause}", path.display());
                    (Self::default(), vec![Problem::unplaced(message)])
                }
            };
            return (self.clone().over(settings), problems);
        }
        (self.clone(), vec![])
    }
}

impl Consent {
    /// Allows the remote stores that the settings file of a folder names now, and gives their names.
    pub fn allow(folder: &Path) -> Result<Vec<String>, Error> {
        let (file, settings) = unrestricted(folder)?;
        let remotes = settings.stores.iter().filter_map(|store| match store {
            Store::At(Place::Redis(url)) => Some(url.to_string()),
            _ => None,
        });
        let remotes: Vec<_> = remotes.collect();
        Self::replace(&file, &remotes)?;
        Ok(remotes)
    }

    /// Takes back what [`Self::allow`] gave.
    pub fn deny(folder: &Path) -> Result<(), Error> {
        Self::replace(&unrestricted(folder)?.0, &[])
    }
}

/// The `pathlens.toml` that holds for a folder, if there is one.
pub(crate) fn nearest(folder: &Path) -> Option<PathBuf> {
    let own = identity(folder).join(SETTINGS_FILE);
    folders_upward(&own).map(|folder| folder.join(SETTINGS_FILE)).find(|path| path.exists())
}

/// That file, and all that it asks for.
fn unrestricted(folder: &Path) -> Result<(PathBuf, Settings), Error> {
    let path = nearest(folder).unwrap_or_else(|| identity(folder).join(SETTINGS_FILE));
    let (settings, _) = parse(&path, &crate::files::read(&path)?, |_, _| vec![]);
    Ok((path, settings))
}

fn parse(
    path: &Path,
    text: &str,
    restrict: fn(&mut Settings, &Path) -> Vec<(&'static str, String)>,
) -> (Settings, Vec<Problem>) {
    let text = &*with_plain_lines(text);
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
    let mut problems: Vec<_> = (entries.iter())
        .filter_map(|(name, value)| Some(problem(name.span(), settings.apply(name.get_ref(), value).err()?)))
        .collect();
    settings.resolve_paths(path.parent().unwrap_or(path));
    let lost = settings.sysroot.take_if(|root| !root.is_dir()).map(|root| ("sysroot", no_sysroot(&root)));
    for (setting, message) in restrict(&mut settings, path).into_iter().chain(lost) {
        let names = entries.iter().map(|(name, _)| name);
        let name = names.rev().find(|name| spelled_plainly(name.get_ref()).trim_end_matches('s') == setting);
        problems.push(problem(name.map_or(0..0, |name| name.span()), message));
    }
    (settings, problems)
}

fn no_sysroot(root: &Path) -> String {
    format!("the sysroot {} is no folder", root.display())
}

//! What a `pathlens.toml` may not decide alone, since it comes with the code and not from the user.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use pathlens_store::Place;

use super::{Settings, Store};
use crate::Error;

/// The remote stores that the user has allowed, each with the settings file that may name it.
pub struct Consent(Vec<(PathBuf, String)>);

impl Consent {
    fn read() -> io::Result<Self> {
        match fs::read(list_path()?) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Self(vec![])),
            text => Ok(Self(serde_json::from_slice(&text?)?)),
        }
    }

    pub(super) fn replace(file: &Path, remotes: &[String]) -> Result<(), Error> {
        let path = list_path().map_err(|cause| Error::Store(cause.to_string()))?;
        let Self(mut allowed) = Self::read().map_err(|cause| Error::unreadable(&path, &cause))?;
        allowed.retain(|(other, _)| other != file);
        allowed.extend(remotes.iter().map(|url| (file.to_owned(), url.clone())));
        let text =
            serde_json::to_vec_pretty(&allowed).map_err(|cause| Error::unwritable(&path, &cause.into()))?;
        crate::files::replace(&path, &text)
    }
}

/// Takes out what the settings from this file may not ask for. Gives each such setting, and why.
pub(super) fn restrict(settings: &mut Settings, file: &Path) -> Vec<(&'static str, String)> {
    let programs =
        [("solver", settings.solver.take().is_some()), ("compiler", settings.compiler.take().is_some())];
    let refusal = |name| {
        (name, format!("the setting `{name}` is ignored: only `--{name}` or the editor may name a program"))
    };
    let mut refusals: Vec<_> =
        programs.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| refusal(name)).collect();
    let is_allowed =
        |url: String| Consent::read().is_ok_and(|consent| consent.0.contains(&(file.to_owned(), url)));
    settings.stores.retain(|store| {
        let Store::At(place) = store else { return true };
        let reason = match place {
            Place::Redis(url) if is_allowed(url.to_string()) => return true,
            Place::Redis(_) => "it would be sent what is derived from your code; to agree, run `pathlens store allow` in that folder",
            Place::Folder(_) => "only `--store` or the editor may name a folder",
        };
        refusals.push(("store", format!("the store {place} is not used: {reason}")));
        false
    });
    refusals
}

fn list_path() -> io::Result<PathBuf> {
    let configured = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = configured.or_else(|| Some(env::home_dir()?.join(".config")));
    Ok(folder.ok_or(io::Error::other("there is no home directory"))?.join("pathlens/allowed-stores.json"))
}

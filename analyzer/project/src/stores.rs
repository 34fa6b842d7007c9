//! Where solved constraints last.

use pathlens_store::Place;

use crate::Error;
use crate::settings::{Settings, Store};

/// Stores, with commas between them, for when no flag and no editor names any.
const STORE_VARIABLE: &str = "PATHLENS_STORE";

/// The stores to use, nearest first. `run` is `given` over the workspace's own settings.
pub fn store_places(given: &Settings, run: &Settings) -> Result<Vec<Place>, Error> {
    let variable =
        std::env::var(STORE_VARIABLE).ok().filter(|list| !list.is_empty() && given.stores.is_empty());
    let stores = match variable {
        Some(list) => (list.split(',').map(str::parse).collect::<Result<_, _>>())
            .map_err(|cause| Error::Store(format!("{STORE_VARIABLE}: {cause}")))?,
        None if run.stores.is_empty() => vec![Store::Cache],
        None => run.stores.clone(),
    };
    let mut places = vec![];
    for store in stores {
        let place = match store {
            Store::None => None,
            Store::Cache => pathlens_c::cache_dir().map(Place::Folder),
            Store::At(place) => Some(place),
        };
        places.extend(place.filter(|place| !places.contains(place)));
    }
    Ok(places)
}

/// The key for what only this very build of pathlens can vouch for. `None` if its linker gave it no identity.
pub fn key_for_this_build(subject: impl std::hash::Hash) -> Option<u128> {
    Some(pathlens_ir::digest_of((buildid::build_id()?, subject)))
}

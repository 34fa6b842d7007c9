//! `pathlens store`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use pathlens_project::{Consent, Place, Settings, Snapshot, Store, StoreParser, store_places};

use crate::status::{Failure, Status};
use crate::{output, text};

#[derive(Subcommand)]
pub(crate) enum StoreCommand {
    /// Show what each store holds
    Stats(Chosen),
    /// Empty the local stores, or those that --store names
    Clear(Chosen),
    /// Agree to use the remote stores that a folder's pathlens.toml names
    Allow {
        #[arg(default_value = ".", value_name = "DIR")]
        folder: PathBuf,
    },
    /// Take that back
    Deny {
        #[arg(default_value = ".", value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(Args)]
pub(crate) struct Chosen {
    /// A folder or a Redis URL (repeatable) [default: those that a check here would use]
    #[arg(long = "store", value_name = "STORE", value_parser = StoreParser)]
    stores: Vec<Store>,
}

pub(crate) fn run(command: StoreCommand) -> Result<Status, Failure> {
    let lines = match command {
        StoreCommand::Stats(chosen) => chosen.places()?.iter().map(stats).collect(),
        StoreCommand::Clear(chosen) => {
            let clear = |place: &Place| match place {
                Place::Redis(_) if chosen.stores.is_empty() => {
                    Ok(format!("{place}: shared, so left alone; name it with --store to clear it"))
                }
                _ => place
                    .clear()
                    .map(|()| format!("{place}: cleared"))
                    .map_err(|cause| format!("the store {place} {cause}")),
            };
            chosen.places()?.iter().map(clear).collect()
        }
        StoreCommand::Allow { folder } => {
            Consent::allow(&folder)?.iter().map(|url| Ok(format!("{url}: allowed"))).collect()
        }
        StoreCommand::Deny { folder } => {
            Consent::deny(&folder)?;
            vec![Ok("This pathlens.toml may now name no remote store.".to_owned())]
        }
    };
    if lines.is_empty() {
        output::complain(&text::note("There is no store that this applies to."));
    }
    for line in &lines {
        match line {
            Ok(line) => output::print(&format!("{line}\n"))?,
            Err(message) => output::complain(&text::failure(message)),
        }
    }
    Ok(if lines.iter().all(Result::is_ok) { Status::Clean } else { Status::CouldNotRun })
}

impl Chosen {
    fn places(&self) -> Result<Vec<Place>, Failure> {
        let flags = Settings { stores: self.stores.clone(), ..Settings::default() };
        Ok(store_places(&flags, &flags.for_folder(Path::new("."), &Snapshot::default()))?)
    }
}

fn stats(place: &Place) -> Result<String, String> {
    let contents = place.contents().map_err(|cause| format!("the store {place} {cause}"))?;
    let [answers, counts, others] = contents.entries;
    let local = contents.bytes.map(|bytes| format!(", other results {others}, {} kB", bytes.div_ceil(1000)));
    Ok(format!("{place}: answers {answers}, counts {counts}{}", local.unwrap_or_default()))
}

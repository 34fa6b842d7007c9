//! The settings that choose stores, layers and a solver.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use pathlens_solver::LayerKind;
use pathlens_store::Place;

/// Where solved constraints last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Store {
    /// Only in memory, until the process ends.
    None,
    /// In the user's cache directory.
    Cache,
    /// In a folder, or in Redis.
    At(Place),
}

/// Some of the solver's layers, in the usual order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layers(pub Vec<LayerKind>);

/// A program and its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SolverCommand {
    /// A path, or a name to look for on `PATH`.
    pub program: String,
    /// As a shell would split them.
    pub arguments: Vec<String>,
}

/// Parses `--store`. The usual message for a bad value would repeat its password.
#[derive(Clone)]
pub struct StoreParser;

impl FromStr for Store {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text {
            "" => return Err("expected `none`, `default`, a folder or a Redis URL".into()),
            "none" => Self::None,
            "default" => Self::Cache,
            _ if text.contains("://") || text.starts_with("redis:") || text.starts_with("rediss:") => {
                Self::At(Place::Redis(text.parse()?))
            }
            folder => Self::At(Place::Folder(PathBuf::from(folder))),
        })
    }
}

impl TypedValueParser for StoreParser {
    type Value = Store;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Store, clap::Error> {
        let Some(text) = value.to_str() else { return Ok(Store::At(Place::Folder(value.into()))) };
        text.parse().map_err(|cause| {
            clap::Error::raw(ErrorKind::ValueValidation, format!("invalid value for '--store': {cause}\n"))
        })
    }
}

impl FromStr for Layers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (names, known) = (text.split(',').map(str::trim), LayerKind::ALL.map(LayerKind::name));
        if let Some(unknown) = names.clone().find(|name| !known.contains(name)) {
            return Err(format!("there is no layer `{unknown}`; expected some of {}", known.join(",")));
        }
        let is_named = |kind: &LayerKind| names.clone().any(|name| name == kind.name());
        let layers: Vec<_> = LayerKind::ALL.into_iter().filter(is_named).collect();
        let has_solver = layers.iter().any(|kind| kind.is_solver());
        has_solver.then_some(Self(layers)).ok_or("expected `sat` or `smt` among the layers".into())
    }
}

impl FromStr for SolverCommand {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut words = shlex::split(text).ok_or("a quote is not closed")?.into_iter();
        let program = words.next().ok_or("expected a program and its arguments")?;
        Ok(Self { program, arguments: words.collect() })
    }
}

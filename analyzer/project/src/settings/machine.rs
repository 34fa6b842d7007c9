//! The settings that say what code is built for: targets, named configurations, and a project's own allocators.

use pathlens_ir::{StandIn, Target};
use serde_json::Value;

use super::Settings;
use super::values::{define, list};

/// The target that is this machine.
pub const HOST: &str = "host";
const ALLOCATORS: [(&str, usize); 4] = [("malloc", 1), ("calloc", 2), ("realloc", 2), ("free", 1)];

/// One way to build a project.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Configuration {
    /// Its key under `[configurations]`.
    pub name: String,
    defines: Vec<String>,
    target: Option<&'static str>,
}

impl Settings {
    /// Applies the configuration that is asked for, or else the first, under what `given` says.
    pub(super) fn configure(&mut self, given: &Self) -> Result<(), String> {
        let is_chosen = |it: &&Configuration| self.configuration.as_ref().is_none_or(|name| *name == it.name);
        let Some(chosen) = self.configurations.iter().find(is_chosen).cloned() else {
            let known: Vec<_> = self.configurations.iter().map(|it| format!("`{}`", it.name)).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            let unknown =
                |name| Err(format!("there is no configuration `{name}`; pathlens.toml has {known}"));
            return self.configuration.take().map_or(Ok(()), unknown);
        };
        let own = self.defines.len() - given.defines.len();
        self.defines.splice(own..own, chosen.defines);
        self.target = given.target.or(chosen.target).or(self.target);
        self.configuration = Some(chosen.name);
        Ok(())
    }
}

pub(super) fn target(text: &str) -> Result<&'static str, String> {
    let mut names = Target::PRESETS.into_iter().chain([HOST]);
    names.find(|name| *name == text).ok_or_else(|| format!("expected {HOST}, {}", Target::PRESETS.join(", ")))
}

/// In order of name.
pub(super) fn configurations(value: &Value) -> Result<Vec<Configuration>, String> {
    let mut all = vec![];
    for (name, table) in value.as_object().ok_or("expected a table for each configuration")? {
        let mut own = Configuration { name: name.clone(), ..Configuration::default() };
        for (key, value) in table.as_object().ok_or("expected a table for each configuration")? {
            match &*key.to_lowercase() {
                "d" | "define" | "defines" => own.defines = list(value, define)?,
                "target" => own.target = Some(target(value.as_str().unwrap_or_default())?),
                _ => return Err(format!("`{name}` has `{key}`; expected `define` or `target`")),
            }
        }
        all.push(own);
    }
    all.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(all)
}

/// `pool_get = malloc`, or `pool_get(pool, size) = malloc(size)`.
pub(super) fn allocator(text: &str) -> Result<(String, StandIn), String> {
    fn call(text: &str) -> (&str, Option<Vec<&str>>) {
        let (name, rest) = text.split_once('(').map_or((text, None), |(name, rest)| (name, Some(rest)));
        let list = rest.map(|rest| rest.trim_end().trim_end_matches(')'));
        (name.trim(), list.map(|list| list.split(',').map(str::trim).collect()))
    }
    let (own, library) = text.split_once('=').ok_or("expected NAME = malloc, or NAME(a, b) = malloc(b)")?;
    let ((name, parameters), (function, arguments)) = (call(own), call(library));
    let (_, count) = (ALLOCATORS.into_iter().find(|(known, _)| *known == function))
        .ok_or("expected `malloc`, `calloc`, `realloc` or `free` after the `=`")?;
    let position = |argument: &str| {
        let found = parameters.iter().flatten().position(|parameter| *parameter == argument);
        found.ok_or_else(|| format!("`{argument}` is no parameter of `{name}`"))
    };
    let arguments: Vec<_> = match arguments {
        Some(arguments) => arguments.into_iter().map(position).collect::<Result<_, _>>()?,
        None => (0..count).collect(),
    };
    if arguments.len() != count {
        return Err(format!("`{function}` takes {}", pathlens_report::count(count, "argument")));
    }
    Ok((name.to_owned(), StandIn { function: function.into(), arguments }))
}

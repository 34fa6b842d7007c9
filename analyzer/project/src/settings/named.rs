//! Settings by name, as `pathlens.toml` and an editor give them.

use std::path::PathBuf;

use pathlens_store::without_passwords;
use serde_json::Value;

use super::values::{choice, define, effort, function, list, order, positive, seconds, whole};
use super::{Settings, machine};

impl Settings {
    /// Applies an editor's options. Each bad one is left out, and gets a message that names it.
    pub fn apply_json(&mut self, options: &Value) -> Vec<String> {
        match options {
            Value::Null => vec![],
            Value::Object(options) => (options.iter().filter(|(_, value)| !value.is_null()))
                .filter_map(|(name, value)| self.apply(name, value).err())
                .collect(),
            other => vec![format!(
                "the settings ({}) are ignored: expected an object",
                without_passwords(&other.to_string())
            )],
        }
    }

    pub(super) fn apply(&mut self, name: &str, value: &Value) -> Result<(), String> {
        self.set(name, value).map_err(|cause| {
            format!("the setting `{name}` ({}) is ignored: {cause}", without_passwords(&value.to_string()))
        })
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let switch = || value.as_bool().ok_or("expected `true` or `false`");
        let path = || value.as_str().map(PathBuf::from).ok_or("expected a path");
        match &*spelled_plainly(name) {
            "function" | "functions" => self.functions = list(value, |name| Ok(name.to_owned()))?,
            "format" => self.format = Some(choice(&text, "`text`, `json`, `sarif` or `markdown`")?),
            "all" => self.all = switch()?,
            "share" => self.share = switch()?,
            "maxpaths" => self.max_paths = Some(positive(&text)?),
            "loopbound" => self.loop_bound = Some(whole(&text)?),
            "inputsize" => self.input_size = Some(positive(&text)?),
            "effort" => self.effort = Some(effort(&text)?),
            "timeout" => self.timeout = Some(seconds(&text)?),
            "directed" => self.directed = switch()?,
            "order" => self.order = Some(order(&text)?),
            "failon" => self.fail_on = Some(choice(&text, "`behavior` or `unproved`")?),
            "framework" => self.framework = Some(text.parse()?),
            "jobs" => self.jobs = Some(positive(&text)?),
            "store" | "stores" => self.stores = list(value, str::parse)?,
            "solver" => self.solver = Some(value.as_str().ok_or("expected a string")?.parse()?),
            "layers" => self.layers = Some(list(value, |name| Ok(name.to_owned()))?.join(",").parse()?),
            "i" | "include" | "includes" | "includedirs" => {
                self.include_dirs = list(value, |dir| Ok(dir.into()))?
            }
            "d" | "define" | "defines" => self.defines = list(value, define)?,
            "compilecommands" => self.compile_commands = Some(path()?),
            "target" => self.target = Some(machine::target(&text)?),
            "sysroot" => self.sysroot = Some(path()?),
            "compiler" => self.compiler = Some(path()?),
            "configuration" => self.configuration = Some(value.as_str().ok_or("expected a name")?.into()),
            "configurations" => self.configurations = machine::configurations(value)?,
            "exclude" => self.exclude = list(value, |path| Ok(path.into()))?,
            "allocators" => self.allocators = list(value, machine::allocator)?,
            "assertions" => self.assertions = list(value, |name| Ok(name.to_owned()))?,
            "noreturn" => self.noreturn = list(value, function)?,
            "stubs" => self.stubs = list(value, function)?,
            "ignorecalls" => self.ignored_calls = list(value, function)?,
            "baseline" => self.baseline = Some(value.as_str().ok_or("expected a string")?.parse()?),
            "burstpause" => self.burst_pause = Some(seconds(&text)?),
            _ => return Err("there is no such setting".into()),
        }
        Ok(())
    }
}

/// `max-paths`, `max_paths` and `maxPaths` are one name.
pub(super) fn spelled_plainly(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

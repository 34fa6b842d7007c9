//! The settings that the command line and the editor share.

use std::path::PathBuf;
use std::str::FromStr;

use pathlens_explore::Budget;
use serde_json::Value;

/// What to analyze, and how far. The fields are the flags; an editor gives their names in camel case.
#[derive(Clone, Debug, PartialEq, clap::Args)]
pub struct Settings {
    /// Only this function, which may be defined in an included header (repeatable)
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,

    /// Paths to list for one function
    #[arg(long, value_name = "N", value_parser = positive::<usize>, allow_negative_numbers = true,
          default_value_t = Budget::default().max_paths)]
    pub max_paths: usize,

    /// Iterations and recursions that an input decides, each time a loop is entered
    #[arg(long, value_name = "N", value_parser = whole::<u32>, allow_negative_numbers = true,
          default_value_t = Budget::default().loop_bound)]
    pub loop_bound: u32,

    /// Elements in an input buffer or string
    #[arg(long, value_name = "N", value_parser = positive::<u32>, allow_negative_numbers = true,
          default_value_t = Budget::default().input_size)]
    pub input_size: u32,

    /// Time for one function
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true,
          default_value_t = DEFAULT_TIMEOUT)]
    pub timeout: f64,

    /// Threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = positive::<usize>, allow_negative_numbers = true)]
    pub jobs: Option<usize>,

    /// Where solved constraints last; `none` is the only store
    #[arg(long = "store", value_name = "STORE", value_parser = store)]
    pub stores: Vec<Store>,

    /// Look for headers in this folder (repeatable)
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,

    /// Define a macro (repeatable)
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    pub defines: Vec<String>,
}

/// Where solved constraints last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Store {
    /// Only in memory, until the process ends.
    None,
}

const DEFAULT_TIMEOUT: f64 = 5.0;

impl Default for Settings {
    fn default() -> Self {
        let Budget { max_paths, loop_bound, input_size } = Budget::default();
        Self {
            functions: vec![],
            max_paths,
            loop_bound,
            input_size,
            timeout: DEFAULT_TIMEOUT,
            jobs: None,
            stores: vec![],
            include_dirs: vec![],
            defines: vec![],
        }
    }
}

impl Settings {
    /// Applies an editor's options. Each bad one is left out, and gets a message that names it.
    pub fn apply_json(&mut self, options: &Value) -> Vec<String> {
        match options {
            Value::Null => vec![],
            Value::Object(options) => (options.iter().filter(|(_, value)| !value.is_null()))
                .filter_map(|(name, value)| {
                    let cause = self.set(name, value).err()?;
                    Some(format!("the setting `{name}` ({value}) is ignored: {cause}"))
                })
                .collect(),
            other => vec![format!("the settings ({other}) are ignored: expected an object")],
        }
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget { max_paths: self.max_paths, loop_bound: self.loop_bound, input_size: self.input_size }
    }

    pub(crate) fn compiler_flags(&self) -> Vec<String> {
        let includes = self.include_dirs.iter().map(|dir| format!("-I{}", dir.display()));
        includes.chain(self.defines.iter().map(|define| format!("-D{define}"))).collect()
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match name {
            "function" => self.functions = list(value, |name| Ok(name.to_owned()))?,
            "maxPaths" => self.max_paths = positive(&text)?,
            "loopBound" => self.loop_bound = whole(&text)?,
            "inputSize" => self.input_size = positive(&text)?,
            "timeout" => self.timeout = seconds(&text)?,
            "jobs" => self.jobs = Some(positive(&text)?),
            "store" => self.stores = list(value, store)?,
            "I" | "include" => self.include_dirs = list(value, |dir| Ok(dir.into()))?,
            "D" | "define" => self.defines = list(value, define)?,
            "format" if text == "json" || text == "text" => {}
            "format" => return Err("expected `text` or `json`".into()),
            _ => return Err("there is no such setting".into()),
        }
        Ok(())
    }
}

fn list<T>(value: &Value, parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| parse(item.as_str().ok_or("expected a string or a list of strings")?)).collect()
}

fn whole<T: FromStr>(text: &str) -> Result<T, String> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse()
        .map_err(|_| if is_digits { "the number is too large" } else { "expected a whole number" }.into())
}

fn positive<T: FromStr + Default + PartialEq>(text: &str) -> Result<T, String> {
    Some(whole(text)?).filter(|number| *number != T::default()).ok_or("expected at least 1".into())
}

fn seconds(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("expected a number of seconds above 0".into())
}

fn store(text: &str) -> Result<Store, String> {
    if text == "none" { Ok(Store::None) } else { Err("the only store is `none`".into()) }
}

fn define(text: &str) -> Result<String, String> {
    let name = text.split(['=', '(']).next().unwrap_or_default();
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$'));
    if is_name { Ok(text.to_owned()) } else { Err("expected NAME or NAME=VALUE".into()) }
}

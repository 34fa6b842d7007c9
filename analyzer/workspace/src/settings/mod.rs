//! The settings that the command line, `pathlens.toml` and the editor share.

mod baseline;
mod consent;
mod file;
mod machine;
mod solving;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

pub use baseline::BaselineChoice;
use clap::ValueEnum;
pub use consent::Consent;
pub(crate) use file::SETTINGS_FILE;
pub use machine::Configuration;
pub(crate) use machine::HOST;
use pathlens_explore::{Budget, Order, Stop};
use pathlens_ir::StandIn;
use pathlens_store::{Place, without_passwords};
use pathlens_testgen::Framework;
use serde_json::Value;
pub use solving::{Layers, SolverCommand, Store, StoreParser};

use crate::files::{identity, normalized};

/// What to analyze, and how far. The fields are the flags; one that is `None` or empty was not given.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct Settings {
    /// Only this function, which may be defined in an included header (repeatable)
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,

    /// How to print the results [default: text]
    #[arg(long, value_enum)]
    pub format: Option<Format>,

    /// In text, print every path, hint, decision and condition, however long
    #[arg(long)]
    pub all: bool,

    /// Also count the share of inputs that takes each path, and the share whose behavior changed
    #[arg(long)]
    pub share: bool,

    #[arg(long, value_name = "N", value_parser = positive::<usize>, allow_negative_numbers = true,
          help = with_default("Paths to list for one function", Budget::default().max_paths))]
    pub max_paths: Option<usize>,

    #[arg(long, value_name = "N", value_parser = whole::<u32>, allow_negative_numbers = true,
          help = with_default("Iterations and recursions that an input decides, each time a loop is entered",
                              Budget::default().loop_bound))]
    pub loop_bound: Option<u32>,

    #[arg(long, value_name = "N", value_parser = positive::<u32>, allow_negative_numbers = true,
          help = with_default("Elements in an input buffer or string", Budget::default().input_size))]
    pub input_size: Option<u32>,

    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true,
          help = with_default("Time for one function", DEFAULT_TIMEOUT))]
    pub timeout: Option<f64>,

    /// Against a baseline, list only one path for each sequence of code that the change affects
    #[arg(long)]
    pub directed: bool,

    /// Which side of a branch a directed search takes first [default: default]
    #[arg(long, value_name = "default|random|greedy", value_parser = order)]
    pub order: Option<Order>,

    /// Against a baseline, also exit with 1 when behavior differs
    #[arg(long, value_enum, value_name = "WHAT")]
    pub fail_on: Option<FailOn>,

    /// Explore only range K of N, counted from 1; `pathlens merge` joins the reports
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<(u32, u32)>,

    /// For check: go on from where the last run stopped, with a whole budget more
    #[arg(long)]
    pub resume: bool,

    /// What runs generated tests: plain, unity, cmocka, criterion or check [default: the project's, or plain]
    #[arg(long, value_name = "NAME")]
    pub framework: Option<Framework>,

    /// Threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = positive::<usize>, allow_negative_numbers = true)]
    pub jobs: Option<usize>,

    /// Where solved constraints last; repeatable, nearest first [default: the user's cache directory]
    #[arg(long = "store", value_name = "none|default|DIR|redis://HOST:PORT", value_parser = StoreParser)]
    pub stores: Vec<Store>,

    /// A program that reads SMT-LIB on its standard input, to ask in place of Z3
    #[arg(long, value_name = "COMMAND")]
    pub solver: Option<SolverCommand>,

    /// Use only these layers of the solver, such as slice,cache,store,smt [default: all]
    #[arg(long, value_name = "LIST")]
    pub layers: Option<Layers>,

    /// Look for headers in this folder (repeatable)
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,

    /// Define a macro (repeatable)
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    pub defines: Vec<String>,

    /// The compile database, or its folder [default: the nearest compile_commands.json]
    #[arg(long, value_name = "PATH")]
    pub compile_commands: Option<PathBuf>,

    /// Type sizes and the sign of char: host, x86_64, i386, aarch64, arm, riscv32, avr or msp430 [default: the build's]
    #[arg(long, value_name = "NAME", value_parser = machine::target)]
    pub target: Option<&'static str>,

    /// The folder that holds the target's C library headers, in include or usr/include
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<PathBuf>,

    /// A cross compiler that you trust. It is run to list its macros and headers, which outrank --target
    #[arg(long, value_name = "PATH")]
    pub compiler: Option<PathBuf>,

    /// Only this one of the configurations in pathlens.toml
    #[arg(long, value_name = "NAME")]
    pub configuration: Option<String>,

    /// Leave out this folder or file, unless it is named itself (repeatable)
    #[arg(long, value_name = "PATH")]
    pub exclude: Vec<PathBuf>,

    #[arg(skip)]
    pub configurations: Vec<Configuration>,

    /// The project's own functions that do what `malloc` and its kin do.
    #[arg(skip)]
    pub allocators: Vec<(String, StandIn)>,

    /// The project's own macros that mean `assert`.
    #[arg(skip)]
    pub assertions: Vec<String>,

    /// What the language server starts out comparing with.
    #[arg(skip)]
    pub baseline: Option<BaselineChoice>,

    /// The seconds without typing that end a burst of automatic saves.
    #[arg(skip)]
    pub burst_pause: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}

/// What makes a run fail, besides a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Behavior,
}

const DEFAULT_TIMEOUT: f64 = 5.0;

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

    /// Takes relative paths to start at this folder.
    pub fn resolve_paths(&mut self, folder: &Path) {
        let stores = self.stores.iter_mut().filter_map(|store| match store {
            Store::At(Place::Folder(path)) => Some(path),
            _ => None,
        });
        let single = [&mut self.compile_commands, &mut self.sysroot].into_iter().flatten();
        for path in self.include_dirs.iter_mut().chain(&mut self.exclude).chain(single).chain(stores) {
            *path = normalized(&folder.join(&path));
        }
    }

    pub(crate) fn budget(&self) -> Budget {
        let default = Budget::default();
        Budget {
            max_paths: self.max_paths.unwrap_or(default.max_paths),
            loop_bound: self.loop_bound.unwrap_or(default.loop_bound),
            input_size: self.input_size.unwrap_or(default.input_size),
        }
    }

    pub(crate) fn excludes(&self, file: &Path) -> bool {
        self.exclude.iter().any(|excluded| identity(file).starts_with(identity(excluded)))
    }

    pub fn fails_on_behavior(&self) -> bool {
        self.fail_on == Some(FailOn::Behavior)
    }

    pub(crate) fn direction(&self) -> Option<Order> {
        self.directed.then(|| self.order.unwrap_or_default())
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// When work on one function that starts now must end, if it may take this share of the timeout.
    pub(crate) fn stop(&self, share: f64, canceled: &Arc<AtomicBool>) -> Stop {
        let limit = Duration::try_from_secs_f64(self.seconds() * share).ok();
        Stop {
            deadline: limit.and_then(|limit| Instant::now().checked_add(limit)),
            canceled: canceled.clone(),
        }
    }

    /// Folders and macros add up, with these winning. Any other setting replaces the weaker one.
    fn over(self, weaker: Self) -> Self {
        Self {
            functions: if self.functions.is_empty() { weaker.functions } else { self.functions },
            format: self.format.or(weaker.format),
            all: self.all || weaker.all,
            share: self.share || weaker.share,
            max_paths: self.max_paths.or(weaker.max_paths),
            loop_bound: self.loop_bound.or(weaker.loop_bound),
            input_size: self.input_size.or(weaker.input_size),
            timeout: self.timeout.or(weaker.timeout),
            directed: self.directed || weaker.directed,
            order: self.order.or(weaker.order),
            fail_on: self.fail_on.or(weaker.fail_on),
            shard: self.shard,
            framework: self.framework.or(weaker.framework),
            resume: self.resume,
            jobs: self.jobs.or(weaker.jobs),
            stores: if self.stores.is_empty() { weaker.stores } else { self.stores },
            solver: self.solver.or(weaker.solver),
            layers: self.layers.or(weaker.layers),
            include_dirs: [self.include_dirs, weaker.include_dirs].concat(),
            defines: [weaker.defines, self.defines].concat(),
            compile_commands: self.compile_commands.or(weaker.compile_commands),
            target: self.target.or(weaker.target),
            sysroot: self.sysroot.or(weaker.sysroot),
            compiler: self.compiler,
            configuration: self.configuration.or(weaker.configuration),
            exclude: [self.exclude, weaker.exclude].concat(),
            configurations: [self.configurations, weaker.configurations].concat(),
            allocators: [self.allocators, weaker.allocators].concat(),
            assertions: [self.assertions, weaker.assertions].concat(),
            baseline: self.baseline.or(weaker.baseline),
            burst_pause: self.burst_pause.or(weaker.burst_pause),
        }
    }

    fn apply(&mut self, name: &str, value: &Value) -> Result<(), String> {
        self.set(name, value).map_err(|cause| {
            format!("the setting `{name}` ({}) is ignored: {cause}", without_passwords(&value.to_string()))
        })
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match &*name.replace(['-', '_'], "").to_lowercase() {
            "function" | "functions" => self.functions = list(value, |name| Ok(name.to_owned()))?,
            "format" => {
                self.format =
                    Some(Format::from_str(&text, false).or(Err("expected `text`, `json` or `sarif`"))?)
            }
            "all" => self.all = value.as_bool().ok_or("expected `true` or `false`")?,
            "share" => self.share = value.as_bool().ok_or("expected `true` or `false`")?,
            "maxpaths" => self.max_paths = Some(positive(&text)?),
            "loopbound" => self.loop_bound = Some(whole(&text)?),
            "inputsize" => self.input_size = Some(positive(&text)?),
            "timeout" => self.timeout = Some(seconds(&text)?),
            "directed" => self.directed = value.as_bool().ok_or("expected `true` or `false`")?,
            "order" => self.order = Some(order(&text)?),
            "failon" => self.fail_on = Some(FailOn::from_str(&text, false).or(Err("expected `behavior`"))?),
            "framework" => self.framework = Some(text.parse()?),
            "jobs" => self.jobs = Some(positive(&text)?),
            "store" | "stores" => self.stores = list(value, str::parse)?,
            "solver" => self.solver = Some(value.as_str().ok_or("expected a string")?.parse()?),
            "layers" => self.layers = Some(list(value, |name| Ok(name.to_owned()))?.join(",").parse()?),
            "i" | "include" | "includes" | "includedirs" => {
                self.include_dirs = list(value, |dir| Ok(dir.into()))?
            }
            "d" | "define" | "defines" => self.defines = list(value, define)?,
            "compilecommands" => {
                self.compile_commands = Some(value.as_str().ok_or("expected a path")?.into())
            }
            "target" => self.target = Some(machine::target(&text)?),
            "sysroot" => self.sysroot = Some(value.as_str().ok_or("expected a path")?.into()),
            "compiler" => self.compiler = Some(value.as_str().ok_or("expected a path")?.into()),
            "configuration" => self.configuration = Some(value.as_str().ok_or("expected a name")?.into()),
            "configurations" => self.configurations = machine::configurations(value)?,
            "exclude" => self.exclude = list(value, |path| Ok(path.into()))?,
            "allocators" => self.allocators = list(value, machine::allocator)?,
            "assertions" => self.assertions = list(value, |name| Ok(name.to_owned()))?,
            "baseline" => self.baseline = Some(value.as_str().ok_or("expected a string")?.parse()?),
            "burstpause" => self.burst_pause = Some(seconds(&text)?),
            _ => return Err("there is no such setting".into()),
        }
        Ok(())
    }
}

fn with_default(help: &str, default: impl Display) -> String {
    format!("{help} [default: {default}]")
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

fn shard(text: &str) -> Result<(u32, u32), String> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| positive(index).ok().zip(positive(count).ok()));
    numbers.filter(|(index, count)| index <= count).ok_or("expected K/N, with K from 1 to N".into())
}

fn order(text: &str) -> Result<Order, String> {
    match text {
        "default" => Ok(Order::Default),
        "random" => Ok(Order::Random),
        "greedy" => Ok(Order::Greedy),
        _ => Err("expected `default`, `random` or `greedy`".into()),
    }
}

fn define(text: &str) -> Result<String, String> {
    let name = text.split(['=', '(']).next().unwrap_or_default();
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$'));
    if is_name { Ok(text.to_owned()) } else { Err("expected NAME or NAME=VALUE".into()) }
}

//! The settings that the command line, `pathlens.toml` and the editor share.

mod baseline;
mod consent;
mod exclude;
mod file;
mod machine;
mod named;
mod solving;
mod values;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use pathlens_ir::StandIn;
use pathlens_report::Limits;
use pathlens_search::{Bounds, Budget, Order};
use pathlens_store::Place;
use pathlens_testgen::Framework;

use crate::files::normalized;
pub use baseline::BaselineChoice;
pub use consent::Consent;
pub(crate) use file::nearest;
pub use machine::{Configuration, HOST};
pub use solving::{Layers, SolverCommand, Store, StoreParser};
use values::{define, effort, order, positive, seconds, shard, whole};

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

    /// Paths to list for one function
    #[arg(long, value_name = "N", value_parser = positive::<usize>, allow_negative_numbers = true,
          help = with_default("Paths to list for one function", Budget::default().max_paths))]
    pub max_paths: Option<usize>,

    /// Iterations and recursions that an input decides
    #[arg(long, value_name = "N", value_parser = whole::<u32>, allow_negative_numbers = true,
          help = with_default("Iterations and recursions that an input decides, each time a loop is entered",
                              Budget::default().loop_bound))]
    pub loop_bound: Option<u32>,

    /// Elements in an input buffer or string
    #[arg(long, value_name = "N", value_parser = positive::<u32>, allow_negative_numbers = true,
          help = with_default("Elements in an input buffer or string", Budget::default().input_size))]
    pub input_size: Option<u32>,

    /// Work for one function, counted and not timed. 1 is about two seconds of a hard one [default: 1]
    #[arg(long, value_name = "N", value_parser = effort, allow_negative_numbers = true)]
    pub effort: Option<f64>,

    /// A limit on the clock for one function. A gate that it cuts exits with 2 [default: 60 for each unit of effort, and at least 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<f64>,

    /// Against a baseline, list only one path for each sequence of code that the change affects
    #[arg(long)]
    pub directed: bool,

    /// Which side of a branch a directed search takes first [default: default]
    #[arg(long, value_name = "default|random|greedy", value_parser = order)]
    pub order: Option<Order>,

    /// Against a baseline, also exit with 1 when behavior differs, or is not proved the same
    #[arg(long, value_enum, value_name = "WHAT")]
    pub fail_on: Option<FailOn>,

    /// Do only part K of N, counted from 1: of one file's paths, or of several files' functions. `pathlens merge` joins the reports
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<(u32, u32)>,

    /// For check: go on from where the last run stopped, with a whole budget more
    #[arg(long)]
    pub resume: bool,

    /// What runs generated tests: plain, unity, cmocka, criterion, check or ceedling [default: the project's, or plain]
    #[arg(long, value_name = "NAME")]
    pub framework: Option<Framework>,

    /// Threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = positive::<usize>, allow_negative_numbers = true)]
    pub jobs: Option<usize>,

    /// Where results last; repeatable, nearest first [default: the user's cache directory]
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

    /// Type sizes and the sign of char: host, x86_64, i386, aarch64, arm, riscv32, riscv64, xtensa, avr, msp430, win32
    /// or win64 [default: the build's]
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

    /// Leave out a folder, a file or what fits a pattern such as '**/*_test.c', unless it is named itself (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<PathBuf>,

    /// Whether a shard takes whole functions, and not some paths of each.
    #[arg(skip)]
    pub shards_functions: bool,

    /// The ways to build the project, in order of name.
    #[arg(skip)]
    pub configurations: Vec<Configuration>,

    /// The project's own functions that do what `malloc` and its kin do.
    #[arg(skip)]
    pub allocators: Vec<(String, StandIn)>,

    /// The project's own macros that mean `assert`.
    #[arg(skip)]
    pub assertions: Vec<String>,

    /// The functions that never return.
    #[arg(skip)]
    pub noreturn: Vec<String>,
    /// Those that are taken for outside calls, though they have a body.
    #[arg(skip)]
    pub stubs: Vec<String>,
    /// Those whose calls are no behavior.
    #[arg(skip)]
    pub ignored_calls: Vec<String>,
    /// What the language server starts out comparing with.
    #[arg(skip)]
    pub baseline: Option<BaselineChoice>,

    /// The seconds without typing that end a burst of automatic saves.
    #[arg(skip)]
    pub burst_pause: Option<f64>,
}

/// How results are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For a person
    Text,
    /// The documented report
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// The text report, for a pull request
    Markdown,
}

/// What makes a run fail, besides a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    /// A function behaves differently
    Behavior,
    /// A function that both versions have is not proved to behave the same
    Unproved,
}

impl FailOn {
    /// For a function that both versions have.
    pub fn refuses(self, verdict: pathlens_report::Verdict) -> bool {
        match self {
            Self::Behavior => verdict == pathlens_report::Verdict::Differs,
            Self::Unproved => !verdict.is_proof(),
        }
    }
}

const SECONDS_PER_EFFORT: f64 = 60.0;

impl Settings {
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

    /// For one function.
    pub fn limits(&self) -> Limits {
        let default = Budget::default();
        let budget = Budget {
            max_paths: self.max_paths.unwrap_or(default.max_paths),
            loop_bound: self.loop_bound.unwrap_or(default.loop_bound),
            input_size: self.input_size.unwrap_or(default.input_size),
            builds_states: true,
            concrete: Some(Bounds {
                loop_bound: self.loop_bound.unwrap_or(u32::MAX),
                input_size: self.input_size.unwrap_or(u32::MAX),
            }),
        };
        let effort = self.effort.unwrap_or(1.0);
        Limits { budget, effort, seconds: self.timeout.unwrap_or(SECONDS_PER_EFFORT * effort.max(1.0)) }
    }

    /// The shard, if it takes some paths of each function.
    pub fn range(&self) -> Option<(u32, u32)> {
        self.shard.filter(|_| !self.shards_functions)
    }

    /// `None` unless the search is directed.
    pub fn direction(&self) -> Option<Order> {
        self.directed.then(|| self.order.unwrap_or_default())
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
            effort: self.effort.or(weaker.effort),
            timeout: self.timeout.or(weaker.timeout),
            directed: self.directed || weaker.directed,
            order: self.order.or(weaker.order),
            fail_on: self.fail_on.or(weaker.fail_on),
            shard: self.shard,
            shards_functions: self.shards_functions,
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
            noreturn: [self.noreturn, weaker.noreturn].concat(),
            stubs: [self.stubs, weaker.stubs].concat(),
            ignored_calls: [self.ignored_calls, weaker.ignored_calls].concat(),
            baseline: self.baseline.or(weaker.baseline),
            burst_pause: self.burst_pause.or(weaker.burst_pause),
        }
    }
}

fn with_default(help: &str, default: impl Display) -> String {
    format!("{help} [default: {default}]")
}

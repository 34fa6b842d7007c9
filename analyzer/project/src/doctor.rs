//! What an analysis in one place would use, and how to mend what it lacks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pathlens_c::{Toolchain, cache_dir};
use pathlens_report::{Limits, Problem, count};
use pathlens_store::Place;
use serde::Serialize;

use crate::Error;
use crate::build::{Project, TO_GET_A_DATABASE};
use crate::files::{find_program, identity, is_linked, read};
use crate::link::{Build, Caches};
use crate::settings::{Settings, nearest};
use crate::snapshot::Snapshot;
use crate::stores::store_places;

const MOST_SOURCES: usize = 50;
const MOST_DETAILS: usize = 8;

/// One thing that pathlens depends on.
#[derive(Debug, Serialize)]
pub struct Checkup {
    /// Such as `compiler` or `store`.
    pub topic: &'static str,
    /// Whether it needs attention.
    pub health: Health,
    /// What is in use, or what is wrong.
    pub finding: String,
    /// Folders, or single problems.
    pub details: Vec<String>,
    /// What to do, unless all is well.
    pub remedy: Option<String>,
}

/// How a [`Checkup`] came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// All is well.
    Ok,
    /// Something optional is absent.
    Note,
    /// Results are poorer, or a setting has no effect.
    Problem,
}

/// Looks over what a file or a folder would be analyzed with. It explores nothing, but needs a large stack.
pub fn checkups(place: &Path, given: &Settings) -> Result<Vec<Checkup>, Error> {
    place.metadata().map_err(|cause| Error::unreadable(place, &cause))?;
    let snapshot = Snapshot::default();
    let settings = given.for_path(place, &snapshot);

    let mut sources = match given.sources(place, &snapshot) {
        Err(Error::NoSources(_)) => vec![],
        sources => sources?,
    };
    let first = sources.iter().min_by_key(|file| !is_linked(file));
    let file = identity(&first.cloned().unwrap_or_else(|| place.join("none.c")));
    let project = Project::of(&file, given, &snapshot, &Default::default());
    let left_out = leave_out_unbuilt(&mut sources, &project);
    let toolchain = project.flags(&file).platform.toolchain().unwrap_or_else(Toolchain::host);

    let mut all = vec![compiler(&settings), headers(&toolchain), solver(given)];
    all.extend([own_settings(&file, &project), build_flags(&project)]);
    let left_out =
        (left_out > 0).then(|| format!("{} that the build leaves out", count(left_out, "more file")));
    all.push(code(given, &sources, &project.problems, &snapshot).with(left_out));
    let places = store_places(given, &settings)?;
    all.extend(places.iter().map(store));
    all.extend(places.is_empty().then(|| Checkup::ok("store", "none; results last until the process ends")));
    let no_git =
        Checkup::ok("git", "not on PATH").but(Health::Note, "To compare with a revision, install git.");
    all.push(find_program("git").map_or(no_git, |git| Checkup::ok("git", git.display())));
    Ok(all)
}

/// Other platforms' sources need headers that this machine rightly lacks. Gives how many there were.
fn leave_out_unbuilt(sources: &mut Vec<PathBuf>, project: &Project) -> usize {
    let Some(database) = &project.database else { return 0 };
    let (is_listed, all) = (|file: &PathBuf| database.lists(&identity(file)), sources.len());
    if sources.iter().any(is_listed) {
        sources.retain(|file| is_listed(file) || !is_linked(file));
    }
    all - sources.len()
}

fn compiler(settings: &Settings) -> Checkup {
    let install = "Install GCC or Clang as `cc` (Debian: apt-get install gcc), or name one with --compiler.";
    let Some(path) = settings.compiler.clone().or_else(|| find_program("cc")) else {
        return Checkup::ok("compiler", "there is no `cc` on PATH, so generated tests cannot be built")
            .but(Health::Problem, install);
    };
    let Some(toolchain) = Toolchain::of_compiler(&path, cache_dir().as_deref()) else {
        return Checkup::ok("compiler", format!("{} does not list its settings", path.display()))
            .but(Health::Problem, install);
    };
    let version = toolchain.predefined.lines().find_map(|line| line.strip_prefix("#define __VERSION__ "));
    let version = version.unwrap_or("no version").trim_matches('"');
    Checkup::ok("compiler", format!("{} ({version}), for {}", path.display(), toolchain.target.name))
}

fn headers(toolchain: &Toolchain) -> Checkup {
    let (folders, target) =
        (toolchain.include_dirs.iter().filter(|folder| folder.is_dir()), &toolchain.target);
    let checkup = if folders.clone().any(|folder| folder.join("stdio.h").is_file()) {
        Checkup::ok("headers", format!("the C library's, for {}", target.name))
    } else {
        let checkup = Checkup::ok("headers", format!("only the built-in standard ones, for {}", target.name));
        match target.is_host {
            true => checkup
                .but(Health::Problem, "Install the C library's headers (Debian: apt-get install libc6-dev)."),
            false => checkup.but(Health::Note, "For the target's own, pass --sysroot or --compiler."),
        }
    };
    checkup.with(folders.map(|folder| folder.display().to_string()))
}

fn solver(given: &Settings) -> Checkup {
    let built_in = format!("Z3 {}", pathlens_solver::z3_version());
    let Some(name) = given.solver.as_ref().map(|command| &command.program) else {
        return Checkup::ok("solver", built_in);
    };
    match find_program(name).or(Some(PathBuf::from(name)).filter(|path| path.is_file())) {
        Some(path) => Checkup::ok("solver", format!("{}, in place of {built_in}", path.display())),
        None => Checkup::ok("solver", format!("there is no `{name}`, so {built_in} is used"))
            .but(Health::Problem, "Install it, or leave out --solver."),
    }
}

fn own_settings(file: &Path, project: &Project) -> Checkup {
    let Limits { budget, effort, seconds } = project.settings.limits();
    let source = file.parent().and_then(nearest);
    let source =
        source.map_or("the defaults (`pathlens init` writes a file)".into(), |it| it.display().to_string());
    let budgets = format!(
        "max-paths {}, loop-bound {}, input-size {}, effort {effort}, timeout {seconds}",
        budget.max_paths, budget.loop_bound, budget.input_size
    );
    let checkup =
        Checkup::ok("settings", source).with([budgets]).with(project.problems.iter().map(described));
    if project.problems.is_empty() { checkup } else { checkup.but(Health::Problem, "Mend or remove these.") }
}

fn build_flags(project: &Project) -> Checkup {
    match (&project.database, &project.flags_file) {
        (Some(database), _) => Checkup::ok(
            "build",
            format!("{}, with {}", database.path.display(), count(database.commands.len(), "file")),
        ),
        (None, Some(file)) => Checkup::ok("build", file.display()),
        (None, None) => Checkup::ok("build", "no compile_commands.json or compile_flags.txt")
            .but(Health::Note, &format!("If the code needs flags: {TO_GET_A_DATABASE}.")),
    }
}

/// Compiles the first few sources, to see whether their headers are found.
fn code(given: &Settings, sources: &[PathBuf], told: &[Problem], snapshot: &Snapshot) -> Checkup {
    let (tried, mut problems) = (&sources[..sources.len().min(MOST_SOURCES)], BTreeSet::new());
    let caches = Caches::default();
    for source in tried {
        match read(source).map(|text| Build::new(source, None, given, snapshot, &caches).link(source, text)) {
            Ok(linked) => {
                let (errors, warnings) = (linked.errors(), linked.warnings());
                // Later errors mostly follow from the first, or from a missing header.
                let all = warnings.iter().chain(errors.first());
                problems.extend(all.filter(|new| told.iter().all(|it| it.key() != new.key())).map(described));
            }
            Err(error) => drop(problems.insert(error.to_string())),
        }
    }
    let finding =
        format!("{} of {} compiled, with {}", tried.len(), sources.len(), count(problems.len(), "problem"));
    let checkup = Checkup::ok("sources", finding);
    if problems.is_empty() {
        return checkup;
    }
    let more = problems.len().checked_sub(MOST_DETAILS + 1).map(|more| format!("… {} more", more + 1));
    let remedy = "Run the build first if it generates headers, and give its flags, or -I and -D.";
    checkup.with(problems.into_iter().take(MOST_DETAILS).chain(more)).but(Health::Problem, remedy)
}

fn store(place: &Place) -> Checkup {
    let takes_files = |folder: &Path| {
        let folder = identity(folder);
        tempfile::tempfile_in(folder.ancestors().find(|it| it.exists()).unwrap_or(&folder))
    };
    let contents = place.contents().map_err(|failure| failure.to_string()).and_then(|contents| {
        if let Place::Folder(folder) = place {
            takes_files(folder).map_err(|cause| format!("cannot be written ({cause})"))?;
        }
        Ok(contents.entries.iter().sum::<u64>() as usize)
    });
    match contents {
        Ok(results) => Checkup::ok("store", format!("{place}, with {}", count(results, "result"))),
        Err(cause) => Checkup::ok("store", format!("{place} {cause}")).but(
            Health::Problem,
            "Mend it, or name another with --store or PATHLENS_STORE. Without it, runs are only slower.",
        ),
    }
}

fn described(problem: &Problem) -> String {
    let place = problem.location.as_ref().map(|at| format!("{}:{}: ", at.file.path.display(), at.line()));
    place.unwrap_or_default() + &problem.message
}

impl Checkup {
    fn ok(topic: &'static str, finding: impl std::fmt::Display) -> Self {
        Self { topic, health: Health::Ok, finding: finding.to_string(), details: vec![], remedy: None }
    }

    fn but(self, health: Health, remedy: &str) -> Self {
        Self { health, remedy: Some(remedy.to_owned()), ..self }
    }

    fn with(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }
}

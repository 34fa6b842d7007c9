//! `test --register`: the file that adds a folder's generated suites to a project's build.

mod recipe;
mod syntax;

use std::path::{Path, PathBuf};

use pathlens_project::{is_generated, read, replace, tested_source};
use pathlens_session::build_arguments;

use self::recipe::Recipe;
use crate::status::Failure;

const FIRST_LINE: &str = "# Written by pathlens, which replaces it on each `test --register`.";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum BuildTool {
    Cmake,
    Meson,
    Make,
}

pub(crate) struct Registration {
    pub(crate) file: PathBuf,
    pub(crate) suites: usize,
    /// Whether the file was missing or had another text.
    pub(crate) was_out_of_date: bool,
}

impl BuildTool {
    /// Lists every suite in the folder, so that a run on one source drops no other.
    pub(crate) fn register(self, folder: &Path, only_checks: bool) -> Result<Registration, Failure> {
        let recipes = recipes(folder)?;
        let (name, body) = match self {
            Self::Cmake => ("pathlens.cmake", syntax::cmake(&recipes)),
            Self::Meson => ("pathlens/meson.build", syntax::meson(&recipes)),
            Self::Make => ("pathlens.mk", syntax::make(&recipes)),
        };
        let (file, text) = (folder.join(name), format!("{FIRST_LINE}\n{body}"));
        let existing = file.exists().then(|| read(&file)).transpose()?;
        if existing.as_ref().is_some_and(|it| !it.starts_with(FIRST_LINE)) {
            let cause = format!("{} was not written by pathlens", file.display());
            return Err(Failure::NotRegistered("the suites".into(), cause));
        }
        let was_out_of_date = existing.is_none_or(|it| it.lines().ne(text.lines()));
        if was_out_of_date && !only_checks {
            replace(&file, text.as_bytes())?;
        }
        Ok(Registration { file, suites: recipes.len(), was_out_of_date })
    }

    /// What the project's own build file needs, given the way from it to the written one.
    pub(crate) fn inclusion(self, file: &Path) -> String {
        let folder = file.parent().unwrap_or(file);
        match self {
            Self::Cmake => format!("include(\"{}\")", file.display()),
            Self::Meson => format!("subdir('{}')", folder.display()),
            Self::Make => format!("include {}", file.display()),
        }
    }
}

/// Reproducers of faults are meant to fail, so they are left out.
fn recipes(folder: &Path) -> Result<Vec<Recipe>, Failure> {
    let mut files = folder.read_dir()?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>, Failure>>()?;
    files.sort();
    let mut recipes: Vec<Recipe> = vec![];
    for file in files.iter().filter(|it| it.is_file() && it.extension().is_some_and(|it| it == "c")) {
        let (stem, text) = (file.file_stem().unwrap_or_default().to_string_lossy(), read(file)?);
        if !is_generated(&text) || reproduces_faults(file, &stem, &text) {
            continue;
        }
        let refuse = |cause: String| Failure::NotRegistered(file.display().to_string(), cause);
        let mut name = format!("pathlens_{}", stem.replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
        while recipes.iter().any(|it| it.name == name) {
            name.push('_');
        }
        let words = build_arguments(&text).map_err(|cause| refuse(cause.to_string()))?;
        recipes.push(Recipe::new(name, words, folder).map_err(refuse)?);
    }
    Ok(recipes)
}

/// The suite of `log_faults.c` has such a name too, but no other suite has its source.
fn reproduces_faults(file: &Path, stem: &str, text: &str) -> bool {
    stem.strip_suffix("_faults").is_some_and(|suite| {
        let source = tested_source(file, text);
        let suite = file.with_file_name(format!("{suite}.c"));
        let is_named_so = source.as_ref().is_some_and(|it| it.to_string_lossy().ends_with("_faults.c"));
        !is_named_so || read(&suite).is_ok_and(|it| tested_source(&suite, &it) == source)
    })
}

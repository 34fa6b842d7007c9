//! A suite's command, sorted into what a build tool asks for.

use std::path::Path;

use pathlens_testgen::{flag_and_path, joined_flags};

/// One word for the compiler.
#[derive(Clone)]
pub(super) struct Word {
    pub(super) text: String,
    /// To be put after the text. It leads from the suite's folder.
    pub(super) path: Option<String>,
}

#[derive(Default)]
pub(super) struct Recipe {
    pub(super) name: String,
    /// As the suite states them.
    pub(super) words: Vec<String>,
    pub(super) sources: Vec<Word>,
    pub(super) compile: Vec<Word>,
    pub(super) link: Vec<Word>,
}

impl Recipe {
    pub(super) fn new(name: String, words: Vec<String>, folder: &Path) -> Result<Self, String> {
        // Build tools read these in ways that no quoting undoes.
        let is_special = |it: char| it.is_control() || "$;\\".contains(it);
        if let Some(word) = words.iter().find(|it| it.contains(is_special)) {
            return Err(format!("a build tool would misread {word:?} in its command"));
        }
        let mut recipe = Self { name, ..Self::default() };
        // Each flag is one word, since CMake drops a repeated one.
        for word in joined_flags(words.iter().cloned()) {
            let is_file = !word.starts_with('-');
            let parts = flag_and_path(&word).or(is_file.then_some(("", &word)));
            let is_near = |path: &str| !path.starts_with('/') && folder.join(path).exists();
            let sorted = match parts.filter(|(_, path)| is_near(path)) {
                Some((flag, path)) => Word { text: flag.to_owned(), path: Some(path.to_owned()) },
                None => Word { text: word.clone(), path: None },
            };
            let starts_with = |starts: &[&str]| starts.iter().any(|it| word.starts_with(it));
            if is_file && word.ends_with(".c") {
                recipe.sources.push(sorted);
            } else if is_file || starts_with(&["-l", "-L", "-Wl,"]) {
                recipe.link.push(sorted);
            } else {
                recipe
                    .link
                    .extend(starts_with(&["-f", "-m", "-pthread", "--coverage"]).then(|| sorted.clone()));
                recipe.compile.push(sorted);
            }
        }
        Ok(Self { words, ..recipe })
    }
}

//! A command line as words, with its response files in place. Nothing is expanded as a shell would, or run.

use std::path::{Path, PathBuf};

use pathlens_c::{Disk, Files};

use crate::files::with_plain_lines;

/// For one command. Files that name each other many times over would never end.
const MOST_RESPONSE_FILES: usize = 64;

#[derive(Default)]
pub(super) struct Expansion {
    pub(super) words: Vec<String>,
    /// A sentence for each response file that is left out.
    pub(super) unread: Vec<String>,
    /// Those under way.
    open: Vec<PathBuf>,
    files_named: usize,
}

impl Expansion {
    /// Words that are passed on to the preprocessor also stand for themselves.
    pub(super) fn of(words: Vec<String>, folder: &Path) -> Self {
        let mut expansion = Self::default();
        expansion.extend(words, folder);
        expansion
    }

    fn extend(&mut self, words: Vec<String>, folder: &Path) {
        for word in words {
            if let Some(file) = word.strip_prefix('@') {
                let path = folder.join(file);
                if let Err(cause) = self.read(&path, folder) {
                    self.unread.push(format!("the response file {} is ignored: {cause}", path.display()));
                }
            } else if let Some(passed) = word.strip_prefix("-Wp,") {
                self.words.extend(passed.split(',').map(str::to_owned));
            } else if !matches!(&*word, "-Xclang" | "-Xpreprocessor") {
                self.words.push(word);
            }
        }
    }

    fn read(&mut self, path: &Path, folder: &Path) -> Result<(), String> {
        self.files_named += 1;
        match self.files_named.saturating_sub(MOST_RESPONSE_FILES) {
            0 if self.open.iter().any(|open| open == path) => return Err("it names itself".into()),
            0 => {}
            1 => return Err(format!("the limit is {MOST_RESPONSE_FILES} for one command")),
            _ => return Ok(()),
        }
        let text = Disk.read(path).map_err(|cause| cause.to_string())?;
        let words = split(&text).ok_or("a quote is not closed")?;
        self.open.push(path.to_owned());
        self.extend(words, folder);
        self.open.pop();
        Ok(())
    }
}

/// Splits a command as this system does. `None` if a quote is left open.
pub(super) fn split(command: &str) -> Option<Vec<String>> {
    let command = with_plain_lines(command).replace("\r\n", "\n");
    if cfg!(windows) { split_as_on_windows(&command) } else { shlex::split(&command) }
}

/// There, backslashes are plain text unless they come before a quote, which an odd number escapes.
fn split_as_on_windows(command: &str) -> Option<Vec<String>> {
    let (mut words, mut word) = (vec![], None::<String>);
    let (mut is_quoted, mut backslashes) = (false, 0usize);
    for letter in command.chars() {
        match letter {
            '"' => {
                let word = word.get_or_insert_default();
                word.truncate(word.len() - backslashes.div_ceil(2));
                if backslashes % 2 == 1 { word.push('"') } else { is_quoted = !is_quoted }
            }
            _ if letter.is_ascii_whitespace() && !is_quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    (!is_quoted).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_a_backslash_is_part_of_a_path() {
        let words = split_as_on_windows(r#"cl /IC:\inc "/IC:\my lib\\" -DNAME=\"a\" """#).unwrap();
        assert_eq!(words, ["cl", r"/IC:\inc", r"/IC:\my lib\", r#"-DNAME="a""#, ""]);
        assert_eq!(split_as_on_windows(r#"cl "open"#), None);
    }
}

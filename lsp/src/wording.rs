//! Sentences that were written for a terminal, as an editor's user reads them.

/// Each flag that a reason may name, with its setting.
const SETTINGS: [(&str, &str); 9] = [
    ("--max-paths", "maxPaths"),
    ("--loop-bound", "loopBound"),
    ("--input-size", "inputSize"),
    ("--effort", "effort"),
    ("--timeout", "timeout"),
    ("--directed", "directed"),
    ("--jobs", "jobs"),
    ("--target host", "target: host"),
    ("--compiler", "compiler"),
];

/// `(--max-paths)` becomes `(setting maxPaths)`, except in quoted code.
pub(crate) fn with_settings(sentence: &str) -> String {
    let named = |(index, piece): (usize, &str)| {
        let settings = SETTINGS.iter().filter(|_| index % 2 == 0);
        settings.fold(piece.to_owned(), |text, (flag, name)| {
            text.replace(&format!("({flag})"), &format!("(setting {name})"))
        })
    };
    Vec::from_iter(sentence.split('`').enumerate().map(named)).join("`")
}

//! The repository's own files, which serve as seeds.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// Longer seeds slow a fuzzer more than they teach it.
const LONGEST_SEED: usize = 3200;

/// Writes seeds to the folder that `WRITE_SEEDS` names, if that is set.
pub fn write_if_asked(seeds: fn() -> Vec<Vec<u8>>) {
    let Some(folder) = env::var_os("WRITE_SEEDS").map(PathBuf::from) else { return };
    for (index, seed) in seeds().iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), seed).unwrap();
    }
}

/// The short files with an extension in and below some folders, in a fixed order.
pub(super) fn contents(folders: &[&str], extension: &str) -> Vec<Vec<u8>> {
    let paths = folders.iter().flat_map(|folder| below(&root().join(folder)));
    let wanted = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    wanted.map(|path| fs::read(path).unwrap()).filter(|bytes| bytes.len() <= LONGEST_SEED).collect()
}

/// The string literals of the Rust tests in a folder. Most are small programs.
pub(super) fn quoted(folder: &str) -> Vec<Vec<u8>> {
    let tests =
        below(&root().join(folder)).into_iter().filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let literals = |path| {
        let text = fs::read_to_string(path).unwrap().replace("\\\"", "\u{1}");
        let unescape = |it: &str| it.replace('\u{1}', "\"").replace("\\n", "\n").replace(['«', '»'], "");
        text.split('"').skip(1).step_by(2).map(unescape).collect::<Vec<_>>()
    };
    let is_code = |text: &String| text.contains([';', '#']) && text.len() <= LONGEST_SEED;
    tests.flat_map(literals).filter(is_code).map(String::into_bytes).collect()
}

fn root() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("examples/mini").is_dir()).unwrap()
}

fn below(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut paths: Vec<_> = entries.flat_map(|entry| below(&entry.unwrap().path())).collect();
    paths.sort();
    paths
}

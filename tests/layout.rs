//! No circle of imports joins the modules of a crate in the middle of pathlens.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const CRATES: [&str; 8] = ["exec", "search", "change", "prove", "report", "testgen", "project", "session"];

fn text_under(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| text_under(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap().split("#[cfg(test)]").next().unwrap().to_owned(),
    }
}

/// The modules that are left once all those which import none of the others have been taken away, again and again.
fn in_circles(mut imports: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    while let Some(free) =
        imports.iter().find(|(own, used)| used.iter().all(|it| it == *own || !imports.contains_key(it)))
    {
        imports.remove(&free.0.clone());
    }
    imports.into_keys().collect()
}

#[test]
fn modules_import_in_one_direction() {
    for name in CRATES {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("analyzer").join(name).join("src");
        let module = |entry: std::io::Result<std::fs::DirEntry>| {
            let (path, word) = (entry.unwrap().path(), |it: &str| {
                it.chars().take_while(|it| *it == '_' || it.is_alphanumeric()).collect()
            });
            (
                path.file_stem().unwrap().to_str().unwrap().to_owned(),
                text_under(&path).split("crate::").skip(1).map(word).collect(),
            )
        };
        let imports: BTreeMap<_, BTreeSet<_>> = std::fs::read_dir(source).unwrap().map(module).collect();
        assert!(imports.values().flatten().any(|it| imports.contains_key(it)), "{name} has no imports");
        assert_eq!(in_circles(imports), [""; 0], "{name}");
    }
}

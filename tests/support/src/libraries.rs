//! The real C that pathlens is measured on, from the package registries.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const STB: [(&str, &str); 10] = [
    ("stb_image.h", "STB_IMAGE_IMPLEMENTATION"),
    ("stb_image_write.h", "STB_IMAGE_WRITE_IMPLEMENTATION"),
    ("stb_image_resize.h", "STB_IMAGE_RESIZE_IMPLEMENTATION"),
    ("stb_truetype.h", "STB_TRUETYPE_IMPLEMENTATION"),
    ("stb_rect_pack.h", "STB_RECT_PACK_IMPLEMENTATION"),
    ("stb_ds.h", "STB_DS_IMPLEMENTATION"),
    ("stb_dxt.h", "STB_DXT_IMPLEMENTATION"),
    ("stb_perlin.h", "STB_PERLIN_IMPLEMENTATION"),
    ("stb_c_lexer.h", "STB_C_LEXER_IMPLEMENTATION"),
    ("stb_sprintf.h", "STB_SPRINTF_IMPLEMENTATION"),
];

pub struct Library {
    pub name: &'static str,
    pub files: Vec<SourceFile>,
}

pub struct SourceFile {
    pub path: PathBuf,
    /// What `cc` needs too.
    pub flags: Vec<String>,
}

pub fn libraries() -> Vec<Library> {
    let stb = STB.iter().map(|(file, switch)| SourceFile {
        path: Path::new("/usr/include/stb").join(file),
        flags: vec![format!("-D{switch}"), "-DSTBI_NO_SIMD".into()],
    });
    let bzip2 = ["blocksort", "bzlib", "compress", "crctable", "decompress", "huffman", "randtable"];
    vec![
        Library {
            name: "jsmn",
            files: vec![SourceFile { path: "/usr/include/jsmn.h".into(), flags: vec![] }],
        },
        Library { name: "stb", files: stb.collect() },
        folder("zlib", &crate_folder("libz-sys").join("src/zlib"), &["-DHAVE_UNISTD_H"], |_| true),
        folder("lua", &crate_folder("lua-src").join("lua-5.4.9"), &[], |_| true),
        folder("bzip2", &crate_folder("bzip2-sys").join("bzip2-1.0.8"), &[], |stem| bzip2.contains(&stem)),
    ]
}

/// An earlier release and the present one, of two libraries.
pub fn releases() -> [[Library; 2]; 2] {
    [("lua", "lua-src", "lua-5.4.6"), ("zlib", "libz-sys", "src/zlib")].map(|(name, package, path)| {
        let later = libraries().into_iter().find(|it| it.name == name).unwrap();
        let flags: Vec<_> = later.files[0].flags.iter().map(String::as_str).collect();
        [folder(name, &earlier_crate_folder(package).join(path), &flags, |_| true), later]
    })
}

/// Where Cargo unpacks one of the crates in `sources/Cargo.toml`, downloading it if need be.
pub fn crate_folder(name: &str) -> PathBuf {
    unpacked("Cargo.toml", name)
}

/// The same for `sources/earlier/Cargo.toml`.
pub fn earlier_crate_folder(name: &str) -> PathBuf {
    unpacked("earlier/Cargo.toml", name)
}

fn unpacked(manifest: &str, name: &str) -> PathBuf {
    let manifest = crate::root().join("tests/support/sources").join(manifest);
    let arguments = ["metadata", "--locked", "--format-version", "1", "--manifest-path"];
    let output = Command::new(env!("CARGO")).args(arguments).arg(manifest).output().unwrap();
    assert!(output.status.success(), "cannot get {name}: {}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == name).unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap().to_owned()
}

pub fn folder(
    name: &'static str,
    folder: &Path,
    flags: &[&str],
    is_wanted: impl Fn(&str) -> bool,
) -> Library {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension().is_some_and(|it| it == "c") && is_wanted(path.file_stem().unwrap().to_str().unwrap())
    });
    paths.sort();
    let flags: Vec<_> = flags.iter().map(|flag| flag.to_string()).collect();
    Library { name, files: paths.into_iter().map(|path| SourceFile { path, flags: flags.clone() }).collect() }
}

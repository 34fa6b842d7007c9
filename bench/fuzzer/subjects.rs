//! The entry points, and the folder that each is measured in.

use std::fs;
use std::path::{Path, PathBuf};

use pathlens_support::checked::from_debian;
use pathlens_support::libraries::libraries;

use crate::inputs::{End, Parameters};

pub(crate) struct Subject {
    /// Also that of its harness.
    pub(crate) name: &'static str,
    library: &'static str,
    pub(crate) function: &'static str,
    /// The file that defines the function, and then those that it needs. The harness includes a header itself.
    pub(crate) files: &'static [&'static str],
    pub(crate) parameters: Parameters,
}

const BUFFER: Parameters = Parameters { numbers: &[], bytes: "buffer", skip: None, end: End::Length("len") };
const RANGE: Parameters = Parameters { numbers: &[], bytes: "ptr", skip: None, end: End::Pointer("end") };

pub(crate) const SUBJECTS: [Subject; 9] = [
    Subject {
        name: "zlib",
        library: "zlib",
        function: "uncompress",
        files: &["uncompr.c", "inflate.c", "inffast.c", "inftrees.c", "adler32.c", "crc32.c", "zutil.c"],
        parameters: Parameters {
            numbers: &["destLen[0]"],
            bytes: "source",
            skip: None,
            end: End::Length("sourceLen"),
        },
    },
    Subject {
        name: "bzip2",
        library: "bzip2",
        function: "BZ2_bzBuffToBuffDecompress",
        files: &[
            "bzlib.c",
            "decompress.c",
            "huffman.c",
            "crctable.c",
            "randtable.c",
            "compress.c",
            "blocksort.c",
        ],
        parameters: Parameters {
            numbers: &["destLen[0]", "small"],
            bytes: "source",
            skip: None,
            end: End::Length("sourceLen"),
        },
    },
    Subject {
        name: "stb-load",
        library: "stb",
        function: "stbi_load_from_memory",
        files: &["stb_image.h"],
        parameters: Parameters { numbers: &["req_comp"], ..BUFFER },
    },
    Subject {
        name: "stb-info",
        library: "stb",
        function: "stbi_info_from_memory",
        files: &["stb_image.h"],
        parameters: BUFFER,
    },
    Subject {
        name: "stb-zlib",
        library: "stb",
        function: "stbi_zlib_decode_malloc",
        files: &["stb_image.h"],
        parameters: BUFFER,
    },
    Subject {
        name: "jsmn",
        library: "jsmn",
        function: "jsmn_parse",
        files: &["jsmn.h"],
        parameters: Parameters {
            numbers: &["num_tokens", "tokens"],
            bytes: "js",
            skip: Some("parser->pos"),
            end: End::Length("len"),
        },
    },
    Subject {
        name: "lua",
        library: "lua",
        function: "luaO_str2num",
        files: &[
            "lobject.c",
            "lapi.c",
            "lcode.c",
            "lctype.c",
            "ldebug.c",
            "ldo.c",
            "ldump.c",
            "lfunc.c",
            "lgc.c",
            "llex.c",
            "lmem.c",
            "lopcodes.c",
            "lparser.c",
            "lstate.c",
            "lstring.c",
            "ltable.c",
            "ltm.c",
            "lundump.c",
            "lvm.c",
            "lzio.c",
        ],
        parameters: Parameters { numbers: &[], bytes: "s", skip: None, end: End::Terminator },
    },
    Subject {
        name: "expat-content",
        library: "expat",
        function: "normal_contentTok",
        files: &["xmltok.c"],
        parameters: RANGE,
    },
    Subject {
        name: "expat-prolog",
        library: "expat",
        function: "normal_prologTok",
        files: &["xmltok.c"],
        parameters: RANGE,
    },
];

/// A subject's own folder. Its `source` is a copy of the library without the tests, which would serve as examples.
pub(crate) struct Workspace {
    pub(crate) subject: &'static Subject,
    pub(crate) folder: PathBuf,
    /// For every compiler, and for pathlens.
    pub(crate) flags: Vec<String>,
}

impl Workspace {
    pub(crate) fn new(subject: &'static Subject) -> Self {
        let library = match subject.library {
            "expat" => from_debian("expat", "expat/lib"),
            name => libraries().into_iter().find(|library| library.name == name).unwrap(),
        };
        let file = library.files.into_iter().find(|file| file.path.ends_with(subject.files[0])).unwrap();
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzzer").join(subject.name);
        let source = folder.join("source");
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&source).unwrap();
        let is_header = subject.files[0].ends_with(".h");
        let originals = if is_header { vec![file.path] } else { files_in(file.path.parent().unwrap()) };
        for path in originals {
            fs::copy(&path, source.join(path.file_name().unwrap())).unwrap();
        }
        // This makes it a project of its own, whatever is in the folders above.
        fs::write(source.join("pathlens.toml"), "").unwrap();
        let macros = file.flags.into_iter().filter(|flag| flag.starts_with("-D"));
        Self { subject, folder, flags: macros.chain(["-Isource".into()]).collect() }
    }
}

/// In the order of their names.
pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|path| path.is_file()).collect();
    files.sort();
    files
}

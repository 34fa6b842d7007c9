//! How a suite reads: the length of its tests, its marks, and where its handles come from.

use std::fmt;

use pathlens_ir::{Definition, Unit};

use crate::percent;

const WIDTH: usize = 120;
/// The types that the libraries' headers hand out, and how their constructors' names start.
const HANDLES: [(&str, &[&str]); 8] = [
    ("jsmn_parser", &["jsmn_init"]),
    ("stb_lexer", &["stb_c_lexer_init"]),
    ("stbrp_context", &["stbrp_init_target"]),
    ("stbtt_fontinfo", &["stbtt_InitFont"]),
    ("z_streamp", &["inflateInit", "deflateInit", "inflateBackInit"]),
    ("gzFile", &["gzopen", "gzdopen"]),
    ("lua_State", &["lua_newstate", "luaL_newstate"]),
    ("bz_stream", &["BZ2_bzCompressInit", "BZ2_bzDecompressInit"]),
];

#[derive(Default)]
pub(crate) struct Shape {
    /// Of each test, from its head to its closing brace.
    lengths: Vec<usize>,
    /// Lines that are too wide, though no string makes them so.
    wide_lines: usize,
    bytes: u64,
    mark_bytes: u64,
    /// Tests that give a handle to a public function.
    with_handle: u64,
    constructed: u64,
    /// Those of them that set no member by hand.
    untouched: u64,
}

impl Shape {
    pub(crate) fn add(&mut self, text: &str, source: &Unit) {
        self.bytes += text.len() as u64;
        for mark in text.split("/* pathlens:").skip(1) {
            self.mark_bytes += ("/* pathlens:*/\n".len() + mark.find("*/").unwrap()) as u64;
        }
        let outside_strings = |line: &str| {
            line.replace(r"\\", "").replace("\\\"", "").split('"').step_by(2).map(str::len).sum::<usize>()
        };
        self.wide_lines += text.lines().filter(|it| outside_strings(it) > WIDTH).count();
        // A helper may return its handle.
        let functions = text.split("\nstatic ").skip(1).filter_map(|it| it.split_once('('));
        let functions = Vec::from_iter(functions.map(|(head, rest)| {
            (head.rsplit([' ', '*']).next().unwrap(), rest.split("\n}").next().unwrap())
        }));
        for (name, body) in functions.iter().filter(|(name, _)| name.starts_with("test_")) {
            self.lengths.push(body.lines().count() + 1);
            let helpers = functions
                .iter()
                .filter(|(helper, _)| helper.starts_with("set_up_") && body.contains(&format!("{helper}(")));
            let code = helpers.fold((*body).to_owned(), |code, (_, more)| code + more);
            if let Some(constructors) = constructors_for(source, name, body) {
                self.with_handle += 1;
                let is_constructed = constructors.iter().any(|it| code.contains(it));
                self.constructed += u64::from(is_constructed);
                self.untouched += u64::from(is_constructed && !code.lines().any(sets_a_member));
            }
        }
    }

    pub(crate) fn include(&mut self, other: &Self) {
        self.lengths.extend(&other.lengths);
        self.wide_lines += other.wide_lines;
        self.bytes += other.bytes;
        self.mark_bytes += other.mark_bytes;
        self.with_handle += other.with_handle;
        self.constructed += other.constructed;
        self.untouched += other.untouched;
    }
}

/// As cells of a table.
impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self { wide_lines, with_handle, .. }, mut lengths) = (self, self.lengths.clone());
        lengths.sort_unstable();
        let (median, marks) =
            (lengths.get(lengths.len() / 2).unwrap_or(&0), percent(self.mark_bytes, self.bytes));
        let [constructed, untouched] = [self.constructed, self.untouched].map(|it| percent(it, *with_handle));
        write!(out, "{median} | {wide_lines} | {marks} | {with_handle} | {constructed} | {untouched}")
    }
}

/// A stream's own buffers are its caller's to set.
fn sets_a_member(line: &str) -> bool {
    let place = line.trim().split_once(" = ").map_or("", |it| it.0);
    let is_buffer = ["next_in", "avail_in", "next_out", "avail_out"].iter().any(|it| place.ends_with(it));
    !is_buffer
        && !place.starts_with('.')
        && !place.contains('{')
        && (place.contains("->") || place.contains('.'))
}

/// Those of the handle that a test's function takes first, unless the test gives it none.
fn constructors_for(source: &Unit, test: &str, body: &str) -> Option<&'static [&'static str]> {
    let tested =
        source.symbols.iter().filter(|it| format!("{test}_").starts_with(&format!("test_{}_", it.name)));
    let symbol = tested.max_by_key(|it| it.name.len())?;
    let Definition::Function(function) = &symbol.definition else { return None };
    let ty = source.types.declare(function.parameters.first()?.ty, "")?;
    let is_given = symbol.is_public && !body.contains(&format!("{}(NULL", symbol.name));
    HANDLES.iter().find(|(handle, _)| is_given && ty.contains(handle)).map(|(_, constructors)| *constructors)
}

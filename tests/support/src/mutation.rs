//! One-line edits to real code.

use crate::libraries::{Library, SourceFile};
use pathlens_ir::Program;
use serde_json::Value;
use std::ops::Range;
use std::path::Path;

use pathlens_c::{Define, Disk, Frontend, Options, Toolchain};
use pathlens_ir::{NodeKind, Unit};

/// An operator or a constant, and what takes its place. A longer one stands before those that it starts with.
const REPLACEMENTS: [(&str, &str); 20] = [
    ("<<", ">>"),
    (">>", "<<"),
    ("<=", "<"),
    (">=", ">"),
    ("==", "!="),
    ("!=", "=="),
    ("++", "--"),
    ("--", "++"),
    ("+=", "-="),
    ("-=", "+="),
    ("&&", "||"),
    ("||", "&&"),
    ("<", "<="),
    (">", ">="),
    ("+", "-"),
    ("-", "+"),
    ("|", "&"),
    ("0", "1"),
    ("1", "2"),
    ("2", "3"),
];

#[derive(Clone)]
pub struct Mutant {
    pub function: String,
    pub line: u32,
    bytes: Range<usize>,
    replacement: &'static str,
}

impl Mutant {
    pub fn apply(&self, source: &str) -> String {
        [&source[..self.bytes.start], self.replacement, &source[self.bytes.end..]].concat()
    }
}

/// `flags` are `-D`s.
pub fn compile(path: &Path, text: &str, flags: &[String]) -> Unit {
    let defines =
        flags.iter().filter_map(|flag| Some(Define::Set(flag.strip_prefix("-D")?.into()))).collect();
    Frontend::new(Toolchain::host()).compile(
        path,
        text.into(),
        &Options { defines, ..Options::default() },
        &Disk,
    )
}

/// Every replacement in the one-line conditions and statements that the file's functions compile.
pub fn mutants(unit: &Unit) -> Vec<Mutant> {
    let (text, mut found) = (&*unit.files[0].text, vec![]);
    for (symbol, body) in unit.symbols.iter().filter_map(|symbol| Some((symbol, symbol.function()?))) {
        let is_code = |kind| {
            matches!(kind, NodeKind::Condition | NodeKind::Return | NodeKind::Statement | NodeKind::Call)
        };
        for span in body.source.nodes.iter().filter(|node| is_code(node.kind)).map(|node| node.span) {
            let code = text.get(span.start as usize..span.end as usize).filter(|_| span.file.index() == 0);
            let Some(code) = code.filter(|code| !code.contains(['\n', '"', '\'']) && !code.contains("/*"))
            else {
                continue;
            };
            found.extend(replacements(code).map(|(at, old, replacement)| Mutant {
                function: symbol.name.to_string(),
                line: unit.line(span),
                bytes: span.start as usize + at..span.start as usize + at + old.len(),
                replacement,
            }));
        }
    }
    found.sort_by_key(|mutant| mutant.bytes.start);
    found.dedup_by_key(|mutant| mutant.bytes.start);
    found
}

fn replacements(code: &str) -> impl Iterator<Item = (usize, &'static str, &'static str)> {
    let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.');
    let mut next = 0;
    code.char_indices().filter_map(move |(at, first)| {
        let rest = Some(&code[at..]).filter(|_| at >= next)?;
        if rest.starts_with("->") || (is_word(first) && rest[first.len_utf8()..].starts_with(is_word)) {
            next = at + rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()).max(2);
            return None;
        }
        let (old, new) = REPLACEMENTS.into_iter().find(|(old, _)| rest.starts_with(old))?;
        next = at + old.len();
        Some((at, old, new))
    })
}

/// So many of a library's, at random, that compile, and to other code.
pub fn choose(library: &Library, count: usize) -> Vec<(&SourceFile, Mutant)> {
    let source =
        |file: &SourceFile| String::from_utf8_lossy(&std::fs::read(&file.path).unwrap()).into_owned();
    let mut all = vec![];
    for file in &library.files {
        all.extend(
            mutants(&compile(&file.path, &source(file), &file.flags)).into_iter().map(|it| (file, it)),
        );
    }
    fastrand::Rng::with_seed(0).shuffle(&mut all);
    let is_other_code = |(file, mutant): &(&SourceFile, Mutant)| {
        let [old, new] = [source(file), mutant.apply(&source(file))].map(|text| {
            let program = Program::link(compile(&file.path, &text, &file.flags).into(), []);
            let function = program.find(&mutant.function).filter(|at| program.function(*at).is_some());
            function.map(|at| program.own_fingerprint(at))
        });
        new.is_some() && old != new
    };
    all.into_iter().filter(is_other_code).take(count).collect()
}

/// Whether a witness in JSON is an example or is built, or else needs only scalars and bytes.
pub fn is_real(behavior: &Value, file: &SourceFile, mutant: &Mutant) -> bool {
    let unit =
        compile(&file.path, &String::from_utf8_lossy(&std::fs::read(&file.path).unwrap()), &file.flags);
    let parameters =
        &unit.symbols.iter().find(|it| *it.name == *mutant.function).unwrap().function().unwrap().parameters;
    let is_plain = |name: &String| {
        let mut words = name.split(|it: char| !it.is_alphanumeric() && it != '_');
        name.contains("()")
            || (!name.contains("->")
                && !name.contains('.')
                && words.any(|word| parameters.iter().any(|it| *it.name == *word)))
    };
    behavior["inputs"]
        .as_object()
        .is_some_and(|inputs| behavior["origin"] != "invented" || inputs.keys().all(is_plain))
}

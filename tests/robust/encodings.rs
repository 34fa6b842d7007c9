//! However a source file is saved, it gives the result of the clean one, at the same lines and columns.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{NO_HURRY, Project, Run, function, items, text};

const HEADER: &str = "#ifndef A_H
#define A_H
/* © Zoë */
#define SCALE(x) \\
    ((x) * 2)
static inline int share(int n) {
    return /* é */ 100 / (n - n);
}
#endif
";

const C: &str = "#include \"a.h\"
#if 0
    it's left out
#endif

/* Zoë's.
 * pathlens: requires größe >= 0 &&
 *     größe < 9
 */
int sort(int größe) {
    if (SCALE(größe) > 6) return 1; // é
    if (größe == 2) return /* é */ 7 / (größe - 2);
    return größe == 1 ? share(größe) : 0;
}

int broken(void) {
    /* é */ return missing;
}
";

const MINI: &str = "// Zoë's.
fn sort(größe: int) -> int requires größe >= 0 && größe < 9 {
    if größe * 2 > 6 { return 1; } // é
    if größe == 2 { return /* é */ 7 / (größe - 2); }
    return 0;
}

fn broken() -> int {
    /* é */ return missing;
}
";

type Save = fn(&str) -> Vec<u8>;

const WAYS: [(&str, Save); 13] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("mixed endings", |text| {
        text.lines().zip(["\r\n", "\n", "\r"].iter().cycle()).map(mixed_ending).collect::<String>().into()
    }),
    ("UTF-8 with a mark", |text| format!("\u{feff}{text}").into()),
    ("two marks", |text| format!("\u{feff}\u{feff}{text}").into()),
    ("Latin-1", latin1),
    ("UTF-16LE", |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(text, u16::to_be_bytes)),
    ("tabs", |text| text.replace("    ", "\t\t\t\t").into()),
    ("form feeds", |text| text.replace("\n\n", "\n\x0c\n").replace("    ", "\x0c\x0b  ").into()),
    ("trailing blanks", |text| text.replace('\n', " \t\n").into()),
    ("no final newline", |text| text.trim_end().into()),
    ("Ctrl-Z", |text| format!("{}\x1a", text.replace('\n', "\r\n")).into()),
];

/// An empty line gets CRLF, since a lone LF would join a CR before it.
fn mixed_ending((line, ending): (&str, &&str)) -> String {
    [line, if line.is_empty() { "\r\n" } else { ending }].concat()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn saved(files: &[(&str, &str)], save: Save) -> Project {
    let project = Project::new(&[]);
    files.iter().for_each(|(name, text)| fs::write(project.path(name), save(text)).unwrap());
    project
}

fn check(project: &Project, name: &str, format: &str) -> Value {
    project.run(&format!("check {name} --jobs 1 --timeout {NO_HURRY} --format {format}")).json()
}

/// Each finding's file, line and column. SARIF is the format that has columns.
fn places(project: &Project, name: &str) -> Vec<String> {
    fn collect(value: &Value, found: &mut Vec<String>) {
        if let Some(place) = value.get("physicalLocation") {
            let (file, region) = (text(&place["artifactLocation"]["uri"]), &place["region"]);
            found.push(format!("{file}:{}:{}", region["startLine"], region["startColumn"]));
        }
        let inner = value
            .as_array()
            .into_iter()
            .flatten()
            .chain(value.as_object().into_iter().flat_map(|it| it.values()));
        inner.for_each(|inner| collect(inner, found));
    }
    let mut found = vec![];
    collect(&check(project, name, "sarif"), &mut found);
    found
}

#[track_caller]
fn assert_all_ways_agree(files: &[(&str, &str)], expected: &[&str]) {
    let name = files[0].0;
    let result = |project: &Project| (check(project, name, "json")["files"].take(), places(project, name));
    let clean = result(&Project::new(files));
    assert!(expected.iter().all(|place| clean.1.iter().any(|it| it == place)), "{clean:?}");
    for (way, save) in WAYS {
        assert_eq!(result(&saved(files, save)), clean, "{way}");
    }
}

#[test]
fn c_and_its_headers() {
    assert_all_ways_agree(&[("a.c", C), ("a.h", HEADER)], &["a.c:12:36", "a.c:17:20", "a.h:7:20"]);
}

#[test]
fn mini() {
    assert_all_ways_agree(&[("a.mini", MINI)], &["a.mini:4:36", "a.mini:9:20"]);
}

#[test]
fn a_splice_may_stand_anywhere() {
    let source = "int f(int x) { // a comment \\\n that goes on\n  i\\\nf (x =\\ \n= 1\\\n2) return \"a\\\nb\"[1] / (x - 12);\n  return 0;\n}\n";
    for ending in ["\n", "\r\n", "\r"] {
        let project = Project::new(&[("a.c", &source.replace('\n', ending))]);
        let report = check(&project, "a.c", "json");
        assert_eq!(function(&report, "f")["faults"][0]["inputs"]["x"], "12");
        assert_eq!(places(&project, "a.c")[0], "a.c:6:11");
    }
}

#[test]
fn a_literal_has_the_value_that_cc_gives_it() {
    let header = "#define WORD \"naïve\"\n#define SPELL(x) #x\n#define QUOTE(x) SPELL(x)\n";
    let values =
        ["'é'", "sizeof \"é\"", "\"aé\"[1]", "\"\\é\"[0]", "sizeof WORD", "sizeof QUOTE(WORD é)", "SIGN"];
    let functions =
        values.iter().enumerate().map(|(n, value)| format!("int f{n}(void) {{ return {value}; }}\n"));
    let source = format!(
        "#include \"a.h\"\n#if 'é' < 256\n#define SIGN 1\n#else\n#define SIGN 2\n#endif\n{}",
        functions.collect::<String>()
    );
    let calls: String = (0..values.len()).map(|n| format!("__builtin_printf(\"%d\\n\", f{n}());")).collect();
    let ways: [Save; 2] = [latin1, |text| text.into()];
    for (save_source, save_header) in ways.into_iter().flat_map(|one| ways.map(|other| (one, other))) {
        let project = saved(&[("a.c", &source)], save_source);
        fs::write(project.path("a.h"), save_header(header)).unwrap();
        project.write("main.c", &format!("#include \"a.c\"\nint main(void) {{ {calls} }}\n"));
        assert_eq!(
            Run::of(Command::new("cc").args(["-w", "main.c"]).current_dir(project.path(""))).status,
            0
        );
        let native = Run::of(&mut Command::new(project.path("a.out"))).stdout;

        let report = check(&project, "a.c", "json");
        let returned = |n| text(&function(&report, &format!("f{n}"))["paths"][0]["returns"]);
        assert_eq!(Vec::from_iter((0..values.len()).map(returned)), Vec::from_iter(native.lines()));
    }
}

#[test]
fn saving_a_literal_in_another_encoding_changes_behavior() {
    let sources = [
        ("new/a.c", "int own(void) { return sizeof \"é\"; }\n/* é */ int plain(void) { return 1; }"),
        ("new/b.h", "#define WORD \"é\""),
        ("new/b.c", "#include \"b.h\"\nint included(void) { return sizeof WORD; }"),
    ];
    // With this many files, those that the change cannot reach are not compiled.
    let project = Project::new(&["new/c.c", "new/d.c", "new/e.c"].map(|name| (name, "")));
    for (name, text) in sources {
        project.write_bytes(name, &latin1(text));
        project.write_bytes(&name.replace("new", "old"), &latin1(text));
    }
    project.commit();
    sources.iter().for_each(|(name, text)| project.write(name, text));

    for versions in ["--git HEAD", "old new"] {
        let report = project.run(&format!("diff {versions} --format json")).json();
        let files = items(&report["files"]).iter();
        let verdicts: Vec<_> = (files.flat_map(|file| items(&file["functions"])))
            .map(|it| [&it["name"], &it["behavior"]["before"], &it["behavior"]["after"]].map(text))
            .collect();
        assert_eq!(verdicts, [["own", "2", "3"], ["included", "2", "3"]], "{versions}");
    }
}

#[test]
fn a_latin1_byte_in_a_wide_literal_is_refused() {
    let report = check(&saved(&[("a.c", "\nint f(void) { return L'é'; }")], latin1), "a.c", "json");
    let [error] = items(&report["files"][0]["errors"]) else { panic!("{report}") };
    assert!(error["line"] == 2 && text(&error["message"]).contains("save it in UTF-8"), "{error}");
}

#[test]
fn a_name_may_be_written_with_escapes() {
    let project = Project::new(&[("a.c", "int 大小(int é) { return \\u00e9 > 3 ? 1 : 0; }")]);
    assert_eq!(function(&check(&project, "a.c", "json"), "大小")["paths"][0]["condition"], "é > 3");
}

#[test]
fn a_no_break_space_is_named() {
    let report = check(&Project::new(&[("a.c", "int\u{a0}x;")]), "a.c", "json");
    assert!(text(&report["files"][0]["errors"][0]["message"]).contains("U+00A0"), "{report}");
}

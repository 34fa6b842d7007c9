//! The index leaves out no source that an edit can reach.

use std::fs;
use std::path::Path;

use pathlens_project::{Caches, Past, Settings, Snapshot, changed_in_tree, identity, unreached};

type File<'a> = (&'a str, &'a str);

const EDIT: [Option<&str>; 2] = [Some("#define LIMIT 3\n"), Some("#define LIMIT 4\n")];
const USE: &str = "int f(int x) { return x > LIMIT; }\n";
const INCLUDE: &str = "#include \"k.h\"\n";
const FLAGS: &str = "compile_flags.txt";

/// A text that starts with `->` makes a link.
fn write(root: &Path, (name, text): File) {
    let path = root.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    match text.strip_prefix("->") {
        #[cfg(unix)]
        Some(target) => std::os::unix::fs::symlink(target, path).unwrap(),
        _ => fs::write(path, text).unwrap(),
    }
}

/// The sources at the top that an edit may reach. `a.c` is the one that is compiled for the sake of `k.h` itself.
fn reached(edited: &str, versions: [Option<&str>; 2], files: &[File]) -> Vec<String> {
    let common = [("a.c", INCLUDE), ("z.c", "int z(void) { return 0; }")];
    let [old, new] = versions.map(|text| {
        let root = tempfile::Builder::new().prefix("project").tempdir().unwrap();
        let all = common.iter().chain(files).copied().chain(text.map(|text| (edited, text)));
        all.for_each(|file| write(root.path(), file));
        root
    });
    let (root, now) = (identity(new.path()), Snapshot::default());
    let then = now.in_the(Past::folder(old.path(), &root));
    let mut sources = Vec::from_iter(root.read_dir().unwrap().map(|it| it.unwrap().path()));
    sources.retain(|it| it.extension().is_some_and(|it| it == "c"));
    sources.sort();
    let (given, caches) = (Settings::default(), Caches::default());
    let apart = unreached(&sources, &given, [&then, &now], &caches);
    let changed = changed_in_tree(&sources[0], &given, [&then, &now], &caches);
    sources.retain(|it| !it.ends_with("a.c") && (!apart.contains(it) || changed.reached.contains(it)));
    sources.iter().map(|it| it.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

/// For an edit to `LIMIT`, which `main.c` uses after these lines.
fn reached_after(start: &str, edited: &str, files: &[File]) -> Vec<String> {
    reached(edited, EDIT, &[files, &[("main.c", &format!("{start}\n{USE}"))]].concat())
}

#[test]
fn a_shared_header_is_followed_with_each_includers_flags() {
    let database = r#"[{"directory": ".", "file": "b.c", "command": "cc -Ib -c b.c"},
        {"directory": ".", "file": "main.c", "command": "cc -Im -c main.c"},
        {"directory": ".", "file": "z.c", "command": "cc -c z.c"}]"#;
    let common = "#include \"common.h\"\n";
    let files = [
        ("compile_commands.json", database),
        ("common.h", "#include \"config.h\"\n"),
        ("b.c", common),
        ("b/config.h", "#define LIMIT 1\n"),
    ];
    assert_eq!(reached_after(common, "m/config.h", &files), ["main.c"]);
}

#[test]
fn include_next_leads_to_a_later_folder() {
    let files = [(FLAGS, "-Ia\n-Ib"), ("a/n.h", "#include_next <n.h>\n")];
    assert_eq!(reached_after("#include <n.h>", "b/n.h", &files), ["main.c"]);
}

#[test]
fn a_folder_that_is_also_the_systems_comes_last() {
    let files = [(FLAGS, "-Ia\n-Ib\n-isystem\na"), ("a/n.h", "#define LIMIT 1\n")];
    assert_eq!(reached_after("#include <n.h>", "b/n.h", &files), ["main.c"]);
}

#[test]
fn a_source_that_speaks_of_suites_is_none() {
    for line in ["// tests are written by pathlens", "#define PL_RUN(x) x", "/* PL_RUN(x); pl_report() */"] {
        assert_eq!(reached_after(&format!("{line}\n{INCLUDE}"), "k.h", &[]), ["main.c"], "{line}");
    }
}

#[test]
fn the_suites_of_every_release_are_left_out() {
    for release in Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/releases").read_dir().unwrap() {
        let Ok(suite) = fs::read_to_string(release.as_ref().unwrap().path().join("tests/test_shop.c")) else {
            assert!(release.unwrap().path().is_file());
            continue;
        };
        let suite = format!("{suite}{INCLUDE}{USE}");
        for text in [&suite, &format!("/* A license. */\n{suite}"), &suite.replacen("written by", "from", 1)]
        {
            assert_eq!(reached_after(INCLUDE, "k.h", &[("test_shop.c", text)]), ["main.c"]);
        }
    }
}

#[test]
fn every_spelling_of_an_include_is_followed() {
    for start in [
        "#import \"k.h\"",
        "#include /* \"x\" */ \"k.h\"",
        "#\x0cinclude \"k.h\"",
        "#inc\\\nlude \"k.h\"",
        "#include \\ \n\"k.h\"",
        "#include \"k\\\n.h\"",
        "/* *\\\n/\n#include \"k.h\"",
        "%:include \"k.h\"",
        "??=include \"k.h\"",
        "#define H <k.h>\n#include_next H",
        "#include <sys/cdefs.h>\n#include __STRING(k.h)",
    ] {
        assert_eq!(reached_after(start, "k.h", &[(FLAGS, "-I.\n-trigraphs")]), ["main.c"], "{start}");
    }
}

#[test]
fn every_spelling_of_a_name_is_followed() {
    for name in ["LIM\\\nIT", "\\u004cIMIT", "JOIN(LIM, IT)"] {
        let main = format!("{INCLUDE}#define JOIN(a, b) a %:%: b\n");
        let main =
            if name.starts_with("JOIN") { &main } else { INCLUDE }.to_owned() + &USE.replace("LIMIT", name);
        assert_eq!(reached("k.h", EDIT, &[("main.c", &main)]), ["main.c"], "{name}");
    }
}

#[test]
fn ordinary_splices_and_question_marks_cost_nothing() {
    let other = "#include \"k.h\"\n#define A(x) do {\\\nx;\\\n\\\n} while (0) // what??!\nchar *s = \"??!<%\";\n\
        #if defined(__has_include) && __has_include(<stdio.h>)\n#endif\n";
    assert_eq!(reached_after(INCLUDE, "k.h", &[("other.c", other), (FLAGS, "-I.")]), ["main.c"]);
}

#[test]
fn a_splice_can_make_a_comment_of_a_definition() {
    let versions = ["// a\n#define LIMIT 3\n", "// a\\\n#define LIMIT 3\n"].map(Some);
    assert_eq!(reached("k.h", versions, &[("main.c", &format!("{INCLUDE}{USE}"))]), ["main.c"]);
}

#[test]
fn a_header_that_comes_or_goes_reaches_those_that_ask_for_it() {
    for condition in ["__has_include(\"n.h\")", "__has_include(NAME)", "HAS(<n.h>)", "HAS(NAME)", "HAS_IT"] {
        let main = format!(
            "#define NAME \"n.h\"\n#define HAS(x) __has_include(x)\n{}#if {condition}\nint f;\n#endif\n",
            if condition == "HAS_IT" { "#define HAS_IT __has_include(<n.h>)\n" } else { "" }
        );
        for versions in [[None, Some("")], [Some(""), None]] {
            assert_eq!(
                reached("n.h", versions, &[("main.c", &main), (FLAGS, "-I.")]),
                ["main.c"],
                "{condition}"
            );
        }
    }
}

#[test]
fn an_added_header_reaches_those_that_read_the_one_it_shadows() {
    let main = format!("#include <n.h>\n{USE}");
    let files = [("main.c", &*main), (FLAGS, "-Ia\n-Ib"), ("b/n.h", "#define LIMIT 1\n")];
    assert_eq!(reached("a/n.h", [None, EDIT[1]], &files), ["main.c"]);
}

#[cfg(unix)]
#[test]
fn a_linked_header_includes_what_is_beside_the_link() {
    let files = [("a/m.h", "->../b/m.h"), ("b/m.h", "#include \"n.h\"\n")];
    assert_eq!(reached_after("#include \"a/m.h\"", "a/n.h", &files), ["main.c"]);
}

#[test]
fn a_system_header_may_include_one_of_the_projects() {
    let files = [(FLAGS, "-I.\n-isystem\ns"), ("s/m.h", "#include <n.h>\n"), ("n.h", INCLUDE)];
    assert!(reached_after("#include <m.h>", "k.h", &files).contains(&"main.c".into()));
}

#[test]
fn a_piece_that_tells_its_line_changes_when_it_moves() {
    let [old, new] = ["", "\n"].map(|gap| format!("#define HERE __LINE__\n{gap}enum {{ FIRST = HERE }};\n"));
    let [old_plain, new_plain] = ["", "\n"].map(|gap| format!("{gap}enum {{ LIMIT = __LINE__ }};\n"));
    let main = format!("{INCLUDE}{USE}int g(void) {{ return FIRST; }}");
    for versions in [[&old, &new], [&old_plain, &new_plain]] {
        assert_eq!(reached("k.h", versions.map(|it| Some(&**it)), &[("main.c", &main)]), ["main.c"]);
    }
}

#[test]
fn a_change_passes_through_a_call_that_the_index_cannot_see() {
    let files = [
        ("b.c", "#define H \"m.h\"\n#include H\nint b(void) { return CALL; }"),
        ("m.h", "int g(void);\n#define CALL g()\n"),
        ("c.c", "int b(void);\nint c(void) { return b(); }"),
    ];
    let versions = ["int g(void) { return 1; }", "int g(void) { return 2; }"].map(Some);
    assert_eq!(reached("g.c", versions, &files), ["b.c", "c.c", "g.c"]);
}

//! Recipes in the language of each build tool.

use super::recipe::{Recipe, Word};

pub(super) fn cmake(recipes: &[Recipe]) -> String {
    let word = |Word { text, path }: &Word| {
        let path = path.as_ref().map(|it| format!("${{CMAKE_CURRENT_LIST_DIR}}/{it}")).unwrap_or_default();
        format!("\"{}\"", format!("{text}{path}").replace('"', "\\\""))
    };
    let mut text = "enable_testing()\n".to_owned();
    for Recipe { name, sources, compile, link, .. } in recipes {
        text += &format!("\nadd_executable({name} {})\n", joined(sources, word, " "));
        for (command, words) in [("target_compile_options", compile), ("target_link_libraries", link)] {
            if !words.is_empty() {
                text += &format!("{command}({name} PRIVATE {})\n", joined(words, word, " "));
            }
        }
        text += &format!(
            "add_test(NAME {name} COMMAND {name} WORKING_DIRECTORY \"${{CMAKE_CURRENT_LIST_DIR}}\")\n"
        );
    }
    text
}

/// The file lies one folder below the suites, since it has to be called `meson.build`.
pub(super) fn meson(recipes: &[Recipe]) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "\\'"));
    let word = |Word { text, path }: &Word| match path {
        Some(path) if text.is_empty() => format!("pathlens_dir / {}", quoted(path)),
        Some(path) => format!("{} + (pathlens_dir / {})", quoted(text), quoted(path)),
        None => quoted(text),
    };
    let mut text = "pathlens_dir = meson.current_source_dir() / '..'\n".to_owned();
    for Recipe { name, sources, compile, link, .. } in recipes {
        let [sources, compile, link] = [sources, compile, link].map(|it| joined(it, word, ", "));
        text += &format!(
            "\ntest('{name}', executable('{name}', {sources},\n  c_args: [{compile}], link_args: [{link}]), workdir: pathlens_dir)\n"
        );
    }
    text
}

/// Each target builds anew, since only the compiler knows what a suite includes.
pub(super) fn make(recipes: &[Recipe]) -> String {
    let mut text = "pathlens_dir := $(dir $(lastword $(MAKEFILE_LIST)))\n\
                    pathlens_goal := $(.DEFAULT_GOAL)\n\
                    .PHONY: pathlens_tests\n\
                    pathlens_tests:\n"
        .to_owned();
    for Recipe { name, words, .. } in recipes {
        let words = joined(words, |it| shlex::try_quote(it).unwrap_or_default().into_owned(), " ");
        text += &format!(
            "\n.PHONY: {name}\npathlens_tests: {name}\n{name}:\n\tcd '$(pathlens_dir)' && $(CC) {words} -o {name} && ./{name}\n"
        );
    }
    text + "\n.DEFAULT_GOAL := $(pathlens_goal)\n"
}

fn joined<T>(words: &[T], write: impl Fn(&T) -> String, gap: &str) -> String {
    Vec::from_iter(words.iter().map(write)).join(gap)
}

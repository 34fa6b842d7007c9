//! The cases of `refactorings.txt`, which starts with their format.

const HEADERS: [&str; 7] = ["limits", "stdbool", "stddef", "stdint", "stdio", "stdlib", "string"];

pub struct Refactoring {
    pub kind: &'static str,
    pub name: &'static str,
    pub expectation: &'static str,
    pub old: String,
    pub new: String,
    pub twin: String,
}

/// What every case starts with.
pub fn includes() -> String {
    HEADERS.map(|it| format!("#include <{it}.h>\n")).concat()
}

pub fn all() -> Vec<Refactoring> {
    let includes = includes();
    let mut all = vec![];
    for section in include_str!("refactorings.txt").split("\n==== ").skip(1) {
        let mut cases = section.split("\n//// ");
        let kind = cases.next().unwrap();
        for (heading, text) in cases.map(|it| it.split_once('\n').unwrap()) {
            let (name, expectation) = heading.split_once(' ').unwrap();
            let version = |edit, slip| {
                format!("{includes}{}\n", choose(&choose(text, ['‹', '›'], slip), ['«', '»'], edit))
            };
            all.push(Refactoring {
                kind,
                name,
                expectation,
                old: version(0, 0),
                new: version(1, 0),
                twin: version(1, 1),
            });
        }
    }
    all
}

/// The text with one side of each pair of choices that stands between `marks`.
pub fn choose(text: &str, marks: [char; 2], side: usize) -> String {
    let choose = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.to_owned(),
        _ => piece.split('¦').nth(side).unwrap_or_else(|| panic!("no `¦` in `{piece}`")).to_owned(),
    };
    text.split(marks).enumerate().map(choose).collect()
}

//! Runs the corpus and the highlight query with no need for tree-sitter's own program.

use tree_sitter::{Parser, Query, QueryCursor, StreamingIterator, Tree};

fn parse(source: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&pathlens_grammar_mini::LANGUAGE.into()).unwrap();
    parser.parse(source, None).unwrap()
}

#[test]
fn the_corpus_parses_as_it_says() {
    let corpus =
        [include_str!("../test/corpus/declarations.txt"), include_str!("../test/corpus/statements.txt")]
            .concat();
    let parts: Vec<_> = corpus.split("===\n").skip(1).collect();
    assert!(parts.len() > 10);
    for [title, case] in parts.as_chunks().0 {
        let (source, expected) = case.split_once("---\n").unwrap();
        let tree = parse(source);
        assert_eq!(tree.root_node().has_error(), title.contains(":error"), "{title}");
        let shape =
            |text: &str| text.split_whitespace().filter(|word| !word.ends_with(':')).collect::<String>();
        if !title.contains(":error") {
            assert_eq!(shape(&tree.root_node().to_sexp()), shape(expected), "{title}");
        }
    }
}

#[test]
fn highlights_tell_names_apart() {
    let source = "fn f(p: Point) -> int ensures result > old(p).x { return g(Point(x: 1)); }";
    let query =
        Query::new(&pathlens_grammar_mini::LANGUAGE.into(), include_str!("../queries/highlights.scm"))
            .unwrap();
    let (tree, mut cursor, mut found) = (parse(source), QueryCursor::new(), vec![]);
    cursor.captures(&query, tree.root_node(), source.as_bytes()).for_each(|(matched, index)| {
        let capture = matched.captures()[*index];
        found.push((&source[capture.node.byte_range()], query.capture_names()[capture.index as usize]));
    });
    for expected in [
        ("f", "function"),
        ("p", "variable.parameter"),
        ("Point", "type"),
        ("ensures", "keyword"),
        ("old", "function.builtin"),
        ("x", "property"),
        (">", "operator"),
    ] {
        assert!(found.contains(&expected), "{expected:?} is not in {found:?}");
    }
    assert!(!found.contains(&("g", "function.builtin")));
}

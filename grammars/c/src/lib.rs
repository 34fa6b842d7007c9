//! A tree-sitter grammar for preprocessed C with marked type names.

//! A tree-sitter grammar for Mini.

use tree_sitter_language::LanguageFn;

// SAFETY: the function is the one that tree-sitter generated.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_mini) };

unsafe extern "C" {
    fn tree_sitter_mini() -> *const ();
}

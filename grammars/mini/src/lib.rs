//! A tree-sitter grammar for Mini.

use tree_sitter_language::LanguageFn;

// SAFETY: the function is the one that tree-sitter generated.
/// The grammar of Mini, for `tree_sitter::Parser::set_language`.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_mini) };

unsafe extern "C" {
    fn tree_sitter_mini() -> *const ();
}

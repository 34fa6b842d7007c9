//! A tree-sitter grammar for preprocessed C with marked type names. `grammar.js` describes its input.

use tree_sitter_language::LanguageFn;

// SAFETY: the function is the one that tree-sitter generated.
/// The grammar of marked C, for `tree_sitter::Parser::set_language`.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_marked_c) };

unsafe extern "C" {
    fn tree_sitter_marked_c() -> *const ();
}

//! The scans behind a project's index, which read text that no compiler has seen.

#[allow(dead_code, reason = "the index reads more of a scan")]
#[path = "../../analyzer/project/src/link/names.rs"]
mod names;
#[path = "../../analyzer/project/src/link/pieces.rs"]
mod pieces;
#[path = "../../analyzer/project/src/link/tokens.rs"]
mod tokens;

use pathlens_c::decode;

use self::names::Names;
pub use super::c::seeds;

/// It stands for a project whose macros are in capitals.
mod vocabulary {
    pub(super) struct Vocabulary;

    impl Vocabulary {
        pub(super) fn is_macro(&self, name: &str) -> bool {
            name == name.to_uppercase()
        }
    }
}

/// Each `#include` is where the scan says, each declared name is in its piece, and a stored scan is read or refused.
pub fn check(bytes: &[u8]) {
    let text = decode(bytes);
    for is_header in [false, true] {
        assert!(Names::scan(&text, is_header).includes.iter().all(|it| text[it.offset..].starts_with('#')));
    }
    for piece in pieces::pieces(&text).unwrap_or_default() {
        let declared = piece.declared(&vocabulary::Vocabulary).unwrap_or_default();
        assert!(declared.iter().all(|name| piece.text.contains(name)));
    }
    pathlens_report::decode::<Names>(bytes);
}

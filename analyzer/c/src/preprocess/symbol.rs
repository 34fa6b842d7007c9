//! Spellings as small numbers, so that tokens are copied and compared without touching text.

use std::sync::Arc;

use pathlens_ir::Name;
use rustc_hash::FxHashMap;

/// An interned spelling. A single ASCII character is its own code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Symbol(u32);

/// The spellings seen so far. Those of a prelude are shared between its copies.
#[derive(Clone)]
pub(super) struct Symbols {
    shared: Arc<Table>,
    own: Table,
}

#[derive(Clone, Default)]
struct Table {
    ids: FxHashMap<Name, Symbol>,
    texts: Vec<Name>,
}

macro_rules! known_symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),* }

        const KNOWN_TEXTS: &[&str] = &[$($text),*];

        impl Symbol {
            $(pub(super) const $name: Self = Self(128 + Known::$name as u32);)*
        }
    };
}

known_symbols! {
    EMPTY ""
    PASTE "##"
    ELLIPSIS "..."
    DIGRAPH_HASH "%:"
    DIGRAPH_PASTE "%:%:"
    DIGRAPH_OPEN_BRACKET "<:"
    DIGRAPH_CLOSE_BRACKET ":>"
    DIGRAPH_OPEN_BRACE "<%"
    DIGRAPH_CLOSE_BRACE "%>"
    DEFINED "defined"
    INCLUDE "include"
    INCLUDE_NEXT "include_next"
    IMPORT "import"
    HAS_INCLUDE "__has_include"
    HAS_INCLUDE_NEXT "__has_include_next"
    PRAGMA_OPERATOR "_Pragma"
    OPTIMIZE "__OPTIMIZE__"
    DATE "__DATE__"
    TIME "__TIME__"
    TIMESTAMP "__TIMESTAMP__"
    BUILTIN_LINE "__builtin_LINE"
    VA_ARGS "__VA_ARGS__"
    VA_OPT "__VA_OPT__"
}

impl Symbol {
    pub(super) const OPEN: Self = Self::ascii(b'(');
    pub(super) const CLOSE: Self = Self::ascii(b')');
    pub(super) const COMMA: Self = Self::ascii(b',');
    pub(super) const HASH: Self = Self::ascii(b'#');

    pub(super) const fn ascii(byte: u8) -> Self {
        Self(byte as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }

    /// What a digraph stands for, or else the symbol itself.
    pub(super) fn without_digraph(self) -> Self {
        match self {
            Self::DIGRAPH_HASH => Self::HASH,
            Self::DIGRAPH_PASTE => Self::PASTE,
            Self::DIGRAPH_OPEN_BRACKET => Self::ascii(b'['),
            Self::DIGRAPH_CLOSE_BRACKET => Self::ascii(b']'),
            Self::DIGRAPH_OPEN_BRACE => Self::ascii(b'{'),
            Self::DIGRAPH_CLOSE_BRACE => Self::ascii(b'}'),
            other => other,
        }
    }

    /// Whether it names a directive that reads a header.
    pub(super) fn is_include(self) -> bool {
        matches!(self, Self::INCLUDE | Self::INCLUDE_NEXT | Self::IMPORT)
    }
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Self { shared: Arc::default(), own: Table::default() };
        symbols.own.texts.extend((0..128u8).map(|byte| Name::from(&*char::from(byte).encode_utf8(&mut [0]))));
        for text in KNOWN_TEXTS {
            symbols.intern(text);
        }
        symbols
    }
}

impl Symbols {
    pub(super) fn intern(&mut self, text: &str) -> Symbol {
        if let [byte] = text.as_bytes() {
            return Symbol::ascii(*byte);
        }
        if let Some(symbol) = self.own.ids.get(text).or_else(|| self.shared.ids.get(text)) {
            return *symbol;
        }
        let symbol = Symbol((self.shared.texts.len() + self.own.texts.len()) as u32);
        let name = Name::from(text);
        self.own.ids.insert(name.clone(), symbol);
        self.own.texts.push(name);
        symbol
    }

    pub(super) fn text(&self, symbol: Symbol) -> &Name {
        match symbol.index().checked_sub(self.shared.texts.len()) {
            Some(index) => &self.own.texts[index],
            None => &self.shared.texts[symbol.index()],
        }
    }

    /// Makes the present spellings free to copy. Only the first call has an effect.
    pub(super) fn share(&mut self) {
        if self.shared.texts.is_empty() {
            self.shared = Arc::new(std::mem::take(&mut self.own));
        }
    }
}

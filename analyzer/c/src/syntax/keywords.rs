//! Which of the grammar's words stands for a token.

use crate::token::{Token, TokenKind};

/// Type names that need no declaration. Unlike keywords, a program may declare them itself.
pub(super) const BUILT_IN_TYPES: [&str; 15] = [
    "bool",
    "__builtin_va_list",
    "__int128_t",
    "__uint128_t",
    "_Float16",
    "_Float32",
    "_Float64",
    "_Float128",
    "_Float32x",
    "_Float64x",
    "__float80",
    "__float128",
    "_Decimal32",
    "_Decimal64",
    "_Decimal128",
];

/// The class of the first token. What follows it tells a newer keyword from an older program's name.
pub(super) fn class(tokens: &[Token]) -> &'static str {
    let token = &tokens[0];
    match token.kind {
        TokenKind::Identifier => keyword(&token.text, tokens.get(1)),
        TokenKind::Number | TokenKind::Character => "0",
        TokenKind::String => "\"\"",
        TokenKind::Punctuator => punctuator(&token.text, tokens.get(1)),
        TokenKind::Pragma => "#pragma",
        TokenKind::Stray => "#",
    }
}

/// Whether a word of this class can begin a declaration.
pub(super) fn is_specifier(class: &str) -> bool {
    matches!(class, "int" | "static" | "const" | "struct" | "enum" | "typeof" | "type")
}

fn keyword(text: &str, next: Option<&Token>) -> &'static str {
    const PLAIN: [&str; 15] = [
        "if",
        "else",
        "switch",
        "case",
        "default",
        "while",
        "do",
        "for",
        "goto",
        "break",
        "continue",
        "return",
        "enum",
        "_Generic",
        "__label__",
    ];
    let is_applied = || next.is_some_and(|next| &*next.text == "(");
    let precedes_word = || next.is_some_and(|next| next.kind == TokenKind::Identifier);
    match text {
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned" | "_Bool"
        | "_Complex" | "__complex__" | "__signed" | "__signed__" | "__int128" | "__auto_type" => "int",
        "typedef" | "extern" | "static" | "auto" | "register" | "inline" | "__inline" | "__inline__"
        | "_Noreturn" | "_Thread_local" | "__thread" => "static",
        "thread_local" | "constexpr" if precedes_word() => "static",
        "_Atomic" | "typeof" | "typeof_unqual" if is_applied() => "typeof",
        "__typeof" | "__typeof__" | "__typeof_unqual__" => "typeof",
        "const" | "__const" | "__const__" | "volatile" | "__volatile" | "__volatile__" | "restrict"
        | "__restrict" | "__restrict__" | "_Atomic" | "_Nullable" | "_Nonnull" | "_Null_unspecified" => {
            "const"
        }
        "struct" | "union" => "struct",
        "sizeof" | "_Alignof" | "__alignof" | "__alignof__" => "sizeof",
        "alignof" if is_applied() => "sizeof",
        "_Static_assert" | "static_assert" if is_applied() => "_Static_assert",
        "__asm" | "__asm__" => "asm",
        "asm" if is_applied() || precedes_word() => "asm",
        "__attribute" | "__attribute__" | "__declspec" => "attribute",
        "_Alignas" | "alignas" if is_applied() => "_Alignas",
        "__extension__" => "__extension__",
        "__real" | "__real__" | "__imag" | "__imag__" => "!",
        "__builtin_va_arg" => "va_arg",
        "__builtin_offsetof" => "offsetof",
        "__builtin_types_compatible_p" => "types_compatible",
        _ => PLAIN.into_iter().find(|plain| *plain == text).unwrap_or("name"),
    }
}

fn punctuator(text: &str, next: Option<&Token>) -> &'static str {
    const PLAIN: [&str; 19] =
        ["(", ")", ",", ";", "*", "=", "[", "]", "{", "}", "->", ".", "&", "&&", "||", "?", ":", "|", "^"];
    match text {
        "[" if next.is_some_and(|next| &*next.text == "[") => "[[",
        "+" | "-" => "+",
        "/" | "%" => "/",
        "!" | "~" => "!",
        "++" | "--" => "++",
        "==" | "!=" => "==",
        "<" | ">" | "<=" | ">=" => "<",
        "<<" | ">>" => "<<",
        "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=" => "+=",
        "..." => "...",
        _ => PLAIN.into_iter().find(|plain| *plain == text).unwrap_or("#"),
    }
}

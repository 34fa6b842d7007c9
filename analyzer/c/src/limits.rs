//! Bounds that keep any input from exhausting the stack, the memory or the user's patience.

/// How deep headers may include one another.
pub const INCLUDE_DEPTH: usize = 200;

/// How many times one file may enter a header.
pub const INCLUDES: usize = 1 << 16;

/// How many bytes of headers one file may read. A header counts each time that it is entered.
pub const HEADER_BYTES: usize = 128 << 20;

/// How deep macro calls may nest in one another's arguments, and operators in an `#if`.
pub const NESTING: usize = 200;

/// How many tokens one use of a macro may copy while it expands.
pub const TOKENS_PER_USE: usize = 1 << 20;

/// How many tokens all the macros that one file uses may copy.
pub const TOKENS_COPIED: usize = 1 << 25;

/// How many tokens one file may give, with its headers.
pub const TOKENS: usize = 3_000_000;

/// How many bytes those tokens may have in all.
pub const SPELLING: usize = 64 << 20;

/// How many tokens the directives of one file and its headers may have.
pub const DIRECTIVE_TOKENS: usize = 3_000_000;

/// How many parameters a macro may have.
pub const PARAMETERS: usize = 4096;

/// How many bytes a name may have.
pub const NAME_LENGTH: usize = 1024;

/// How many bytes `#` or `##` may put in one token.
pub const TOKEN_LENGTH: usize = 1 << 20;

/// How many `pathlens:` comments one file may have, with its headers.
pub const NOTES: usize = 1 << 16;

/// How many problems the preprocessor may find, and how many declarations may fail to parse.
pub const PROBLEMS: usize = 10_000;

/// How many tokens one function or other top-level declaration may have.
pub const DECLARATION_TOKENS: usize = 2_000_000;

/// How deep statements, expressions and declarators may nest. A chain of `else if` or `+` nests too.
pub const SYNTAX_DEPTH: usize = 2000;

/// How deep declarations may nest in all, where each needs the next from a system header.
pub const CHAIN_DEPTH: usize = 2 * SYNTAX_DEPTH;

/// How deep types may be derived from one another, and structs may hold one another.
pub const TYPE_DEPTH: usize = 200;

/// How many parts a type may have when its `typedef`s are written out.
pub const TYPE_PARTS: usize = 1 << 16;

/// How many bytes a string literal may be written with, once adjacent ones are joined.
pub const STRING_LENGTH: usize = 16 << 20;

/// How many elements one `[a ... b]` may set.
pub const RANGE: u64 = 1 << 20;

/// How many tokens such ranges may repeat in one file.
pub const TOKENS_REPEATED: usize = 1 << 21;

/// How far into a static object its initializer may reach, in bytes.
pub const OBJECT_DATA: u64 = 64 << 20;

/// How many bytes the initializers of one file's static objects may fill.
pub const DATA: usize = 128 << 20;

/// How many instructions the functions of one file may be lowered to.
pub const INSTRUCTIONS: usize = 2_000_000;

/// How many preludes a preprocessor remembers.
pub const PRELUDES: usize = 32;

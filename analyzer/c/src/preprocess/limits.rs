//! Bounds that keep any input from exhausting the stack, the memory or the user's patience.

/// How deep headers may include one another.
pub const INCLUDE_DEPTH: usize = 200;

/// How many times one file may enter a header.
pub const INCLUDES: usize = 1 << 16;

/// How deep macro calls may nest in one another's arguments, and operators in an `#if`.
pub const NESTING: usize = 200;

/// How many tokens one use of a macro may copy while it expands.
pub const TOKENS_PER_USE: usize = 1 << 20;

/// How many tokens all the macros that one file uses may copy.
pub const TOKENS_COPIED: usize = 1 << 25;

/// How many tokens one file may give.
pub const TOKENS: usize = 1 << 23;

/// How many bytes `#` or `##` may put in one token.
pub const TOKEN_LENGTH: usize = 1 << 20;

/// How many preludes a preprocessor remembers.
pub const PRELUDES: usize = 32;

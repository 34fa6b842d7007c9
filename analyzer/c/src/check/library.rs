//! The types of functions that a compiler knows without a declaration.

use pathlens_ir::{Qualifiers, Span, SymbolId, TypeId, is_among};

use super::Checker;
use super::types::Rank;
use crate::typed::Expr;

/// Names, a result, and parameters. A result of `!` never comes.
type Table = [(&'static str, &'static str, &'static [&'static str])];

/// These are also known as `__builtin_NAME`.
const LIBRARY: &Table = &[
    ("memcpy memmove mempcpy", "void*", &["void*", "const void*", "size_t"]),
    ("memset", "void*", &["void*", "int", "size_t"]),
    ("memcmp bcmp", "int", &["const void*", "const void*", "size_t"]),
    ("memchr", "void*", &["const void*", "int", "size_t"]),
    ("bzero", "void", &["void*", "size_t"]),
    ("strlen", "size_t", &["const char*"]),
    ("strnlen", "size_t", &["const char*", "size_t"]),
    ("strcmp strcasecmp", "int", &["const char*", "const char*"]),
    ("strncmp strncasecmp", "int", &["const char*", "const char*", "size_t"]),
    ("strcpy strcat stpcpy", "char*", &["char*", "const char*"]),
    ("strncpy strncat", "char*", &["char*", "const char*", "size_t"]),
    ("strchr strrchr", "char*", &["const char*", "int"]),
    ("strstr strpbrk", "char*", &["const char*", "const char*"]),
    ("strspn strcspn", "size_t", &["const char*", "const char*"]),
    ("strdup", "char*", &["const char*"]),
    ("malloc", "void*", &["size_t"]),
    ("calloc", "void*", &["size_t", "size_t"]),
    ("realloc", "void*", &["void*", "size_t"]),
    ("free", "void", &["void*"]),
    ("abort", "!", &[]),
    ("exit _exit _Exit", "!", &["int"]),
    ("abs putchar tolower toupper ffs", "int", &["int"]),
    ("labs", "long", &["long"]),
    ("llabs", "long long", &["long long"]),
    ("puts", "int", &["const char*"]),
    ("printf scanf", "int", &["const char*", "..."]),
    ("sprintf", "int", &["char*", "const char*", "..."]),
    ("snprintf", "int", &["char*", "size_t", "const char*", "..."]),
    ("fabs sqrt floor ceil trunc round sin cos tan exp log log2 log10", "double", &["double"]),
    ("fabsf sqrtf floorf ceilf truncf roundf sinf cosf tanf expf logf", "float", &["float"]),
    ("pow fmod fmin fmax copysign atan2", "double", &["double", "double"]),
    ("powf fmodf fminf fmaxf copysignf atan2f", "float", &["float", "float"]),
    ("fabsl floorl ceill truncl roundl", "long double", &["long double"]),
    ("fmodl fminl fmaxl copysignl", "long double", &["long double", "long double"]),
];

/// These are known only as `__builtin_NAME`.
const COMPILER: &Table = &[
    ("trap", "!", &[]),
    ("pathlens_size", "void", &["const void*", "size_t", "size_t"]),
    ("clz ctz popcount parity", "int", &["unsigned"]),
    ("clzl ctzl popcountl parityl", "int", &["unsigned long"]),
    ("clzll ctzll popcountll parityll", "int", &["unsigned long long"]),
    ("clrsb", "int", &["int"]),
    ("ffsl clrsbl", "int", &["long"]),
    ("ffsll clrsbll", "int", &["long long"]),
    ("bswap16", "uint16_t", &["uint16_t"]),
    ("bswap32", "uint32_t", &["uint32_t"]),
    ("bswap64", "uint64_t", &["uint64_t"]),
    ("return_address frame_address", "void*", &["unsigned"]),
];

/// These take floats of any type, and give an `int`.
const CLASSIFIERS: &str = "isnan isinf isinf_sign isfinite isnormal signbit fpclassify isunordered \
                           isgreater isgreaterequal isless islessequal islessgreater";

impl Checker<'_> {
    pub(super) fn library_function(&mut self, name: &str, span: Span) -> Option<SymbolId> {
        self.listed_function(LIBRARY, name, name, span)
    }

    /// Gives the type that it has in this call too. `name` is without its `__builtin_`.
    pub(super) fn compiler_function(
        &mut self,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Option<(SymbolId, TypeId)> {
        let full_name = format!("__builtin_{name}");
        let is_classifier = is_among(name, CLASSIFIERS);
        let Some(stem) = name.strip_suffix("_overflow").or(is_classifier.then_some(name)) else {
            return self.listed_function(COMPILER, name, &full_name, span).map(|id| (id, self.symbol(id).ty));
        };
        let returns = if is_classifier { self.types.int } else { self.types.bool };
        let parameters = match is_classifier || matches!(stem, "add" | "sub" | "mul") {
            true => arguments.iter().map(|argument| argument.ty).collect(),
            false => self.spelled_operands(stem)?,
        };
        let any = self.types.unprototyped(returns);
        Some((
            self.implicit_symbol(&full_name.into(), any, span),
            self.types.function(returns, parameters, false),
        ))
    }

    /// Those of an overflow check such as `uaddl`.
    fn spelled_operands(&mut self, stem: &str) -> Option<Vec<TypeId>> {
        let longs = stem.len().checked_sub("sadd".len())?;
        let operand = self.types.integer(*Rank::ALL.get(Rank::Int as usize + longs)?, stem.starts_with('s'));
        Some(vec![operand, operand, self.types.pointer_to(operand)])
    }

    fn listed_function(&mut self, table: &Table, name: &str, symbol: &str, span: Span) -> Option<SymbolId> {
        let (_, result, parameters) = table.iter().find(|(names, ..)| is_among(name, names))?;
        let fixed = parameters.strip_suffix(&["..."]).unwrap_or(parameters);
        let types = fixed.iter().map(|parameter| self.spelled_type(parameter)).collect::<Option<_>>()?;
        let returns = self.spelled_type(result)?;
        let ty = self.types.function(returns, types, fixed.len() < parameters.len());
        let id = self.implicit_symbol(&symbol.into(), ty, span);
        let entity = self.entity(id);
        entity.symbol.never_returns |= entity.is_implicit && *result == "!";
        Some(id)
    }

    fn spelled_type(&mut self, text: &str) -> Option<TypeId> {
        if let Some(pointee) = text.strip_suffix('*') {
            return self.spelled_type(pointee).map(|pointee| self.types.pointer_to(pointee));
        }
        if let Some(rest) = text.strip_prefix("const ") {
            let qualifiers = Qualifiers { constant: true, ..Qualifiers::default() };
            return self.spelled_type(rest).map(|ty| self.types.qualify(ty, qualifiers));
        }
        let types = &self.types;
        Some(match text {
            "void" | "!" => types.void,
            "char" => types.char,
            "float" => types.float,
            "double" => types.double,
            "long double" => types.long_double,
            "size_t" => types.pointer_sized(false),
            "uint16_t" => types.integer_of_size(2, false)?,
            "uint32_t" => types.integer_of_size(4, false)?,
            "uint64_t" => types.integer_of_size(8, false)?,
            _ => types.integer(
                Rank::ALL[Rank::Int as usize + text.matches("long").count()],
                !text.starts_with('u'),
            ),
        })
    }
}

#include <stdint.h>

CASE(narrow_add) { signed char c = a; c += b; unsigned char u = a; u -= b; return c * 1000 + u; }
CASE(narrow_divide) { unsigned char u = a; u /= -3; signed char c = a; c /= 7u; return u * 1000 + c; }
CASE(narrow_shift) { short s = a; s >>= 3; unsigned short u = b; u <<= 9; return s * 100000LL + u; }
CASE(narrow_by_float) { short s = a & 1 ? -7 : 9; s *= 2.6; s += 0.9f; return s; }
CASE(narrow_step) { unsigned char u = a; signed char c = b; int r = ++u; return r * 1000 + c-- + c; }
CASE(wide_operand) { int n = a; n += 0x100000000LL; unsigned u = b; u %= -5LL; return n * 7LL + u; }
CASE(booleans) { _Bool t = a, u = b & 256, v = 0.25; t += 2; u--; return t * 100 + u * 10 + v; }
CASE(division) { return a / 7 * 1000 + a % 7 * 10 + a / -4 + a % -4; }
CASE(division_by_input) { return b ? a / b * 100000LL + a % b : 0; } // 2 paths
CASE(mixed_signs) { return (a < 1u) + 2 * (a < 1L) + 4 * ((long)a < 1u) + 8 * ((unsigned short)a > b); }
CASE(conditional_type) { return b > 0 ? a : 0u; } // 2 paths
CASE(complement) { return ~(unsigned char)a + (-(unsigned short)b >> 1); }
CASE(literal_types) { return (a < 0x80000000) + 2 * (a < 2147483648) + '\xff' + sizeof 'a' + 'ab'; }

struct fields { unsigned small : 3; int negative : 5; unsigned full : 32; unsigned almost : 31; _Bool flag : 1; };
CASE(field_promotion) {
    struct fields f = { a, a, a, a, a };
    return (f.small - 8 < 0) + 2 * (f.full > -1) + 4 * (f.almost > -1) + 8 * f.flag + 16 * f.negative;
}
CASE(field_assignment) { struct fields f = { 0 }; int r = f.small = a; r = r * 100 + (f.negative += b); return r * 10 + f.small++ + f.small; }
CASE(field_values) { struct fields f = { a }; return (({ f.small; }) - 9 < 0) + 2 * ((f.small ?: 1) - 9 < 0) + 4 * ((0, f.small) - 9 < 0); }
CASE(field_division) { struct fields f = { a }; f.small /= -1; return f.small * 10 + ((f.small = 1) - 2 < 0); }
struct wide { uint64_t big : 40; uint64_t little : 8; int64_t with_sign : 40; };
CASE(wide_field) { struct wide w = { a, a, a }; return (w.big << 20) + 0ull + (w.big + 1) + (w.little - 300 < 0) + w.with_sign; }
CASE(wide_field_operators) { struct wide w = { a }; return (0ull + -w.big) ^ (0ull + ~w.big) * 3 ^ (w.big == -1) ^ (w.big - b) >> 4 ^ (w.big + 1L); }

enum plain { FIRST, SECOND };
enum below { BELOW = -1, ABOVE };
enum large { LARGE = 0x80000000 };
enum __attribute__((packed)) tiny { TINY = 200 };
CASE(enum_signs) { enum plain p = a; enum below n = a; return (p < 0) + 2 * (n < 0) + 4 * (FIRST - 1 < 0) + 8 * (LARGE > -1) + p / 2 * 16LL; }
CASE(enum_sizes) { enum tiny t = a; struct { enum plain e : 2; enum below n : 2; } s = { a, a }; return t * 1000 + sizeof t * 100 + s.e * 10 + s.n; }

CASE(wide_integers) { __int128 n = (__int128)a * ((__int128)1 << 70) + b; return (long long)(n >> 68) + (n < 0) + (unsigned char)n; }
CASE(floats) { float f = 16777217; double d = (unsigned)(a & 7) - 1u; return (long long)f + (long long)d; }
CASE(pointer_integers) { int v[4] = { 1, 2, a, 4 }; uintptr_t at = (uintptr_t)v + 2 * sizeof(int); return *(int *)at + (long)(char *)(long)b; }
CASE(wide_strings) { return L"a\u20ac"[a & 1] + u"\U0001F600"[b & 1] + sizeof U"ab" + u8"\u00e9"[1]; }

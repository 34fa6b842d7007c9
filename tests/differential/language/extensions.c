#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>

#define KIND(x) _Generic((x), char: 1, short: 2, int: 3, unsigned: 4, char *: 5, const char *: 6, double: 7, default: 8)
CASE(generic) { const short c = a; return KIND(c) + 10 * KIND(+a) + 100 * KIND("s") + 1000 * KIND(a + 1u) + 10000 * KIND(1.f); }
#define LARGER(x, y) ({ __typeof__(x) _x = (x); __auto_type _y = (y); _x > _y ? _x : _y; })
CASE(statement_expressions) { return LARGER(a, LARGER(b, 3)); }
CASE(omitted_middle) { return a ?: b; } // 2 paths
CASE(local_labels) { return ({ __label__ out; int n = 1; if (a) goto out; n = 2; out: n; }); } // 2 paths
CASE(bits) { unsigned u = a; return __builtin_popcount(u) + 100 * __builtin_clz(u | 1) + 10000 * __builtin_ctz(u | 256) + __builtin_bswap16(b); }
CASE(overflow) { signed char c; int did = __builtin_add_overflow(a, b, &c); return did * 1000 + c; }
CASE(compile_time) { return __builtin_choose_expr(__builtin_types_compatible_p(short, __typeof__(a)), a, 0.5) + __builtin_constant_p(3) + alignof(long); }
CASE(expectation) { if (__builtin_expect(a > 0 && b > 0, 0)) return 1; return 0; } // 3 paths
CASE(stack) { short *p = __builtin_alloca(4); p[1] = a; void *v = p; return *(short *)(v + 2); }
[[nodiscard]] static bool is_odd([[maybe_unused]] int n) { return n & 1; }
CASE(attributes) { switch (is_odd(a)) { case true: b = 1; [[fallthrough]]; case false: return b + 0b11 + 1'000; } return 0; }
CASE(constant_locals) { const int step = 4; static const int twice = step * 2; return a + twice; }

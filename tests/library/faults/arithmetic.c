#include <assert.h>
#include <limits.h>
#include <stdlib.h>

int divide_by_nothing(int a) { int d = a - a; return 10 / d; } // error: division-by-zero
int divide_by_one(int a) { int d = a - a + 1; return 10 / d; }

int share(int total, int people) {
    if (people < 0) return 0;
    return total / people; // warning: division-by-zero
}
int share_mended(int total, int people) {
    if (people <= 0) return 0;
    return total / people;
}

unsigned wrap(unsigned a, unsigned b) { return a % b; } // hint: division-by-zero
unsigned wrap_mended(unsigned a, unsigned b) { return b ? a % b : 0; }

int per_digit(const char *s) { return 100 / (s[0] - '0'); } // warning: division-by-zero
int per_digit_mended(const char *s) { return s[0] > '0' ? 100 / (s[0] - '0') : 0; }

int not_the_sentinel(int a) {
    if (a == -1) return 0;
    return 100 / a; // hint: division-by-zero
}

int add(int a, int b) { return a + b; } // hint: signed-overflow
long long add_mended(int a, int b) { return (long long)a + b; }
int negate(int x) { return -x; } // hint: signed-overflow
int negate_mended(int x) { return x == INT_MIN ? INT_MAX : -x; }
int magnitude(int x) { return abs(x); } // hint: signed-overflow
int magnitude_mended(int x) { return x == INT_MIN ? INT_MAX : abs(x); }

int past_the_top(int x) {
    if (x != INT_MAX) return 0;
    return x + 1; // error: signed-overflow
}

int decimal(const char *s) {
    int n = 99999;
    for (; *s >= '0' && *s <= '9'; s++)
        n = n * 10 + (*s - '0'); // warning: signed-overflow
    return n;
}
int decimal_mended(const char *s) {
    int n = 99999;
    for (int i = 0; i < 4 && s[i] >= '0' && s[i] <= '9'; i++) n = n * 10 + (s[i] - '0');
    return n;
}

unsigned shift_out(unsigned x) { int by = 32; return x << by; } // error: invalid-shift
unsigned shift_in(unsigned x) { int by = 31; return x << by; }

unsigned bit(unsigned n) {
    if (n > 32) return 0;
    return 1u << n; // warning: invalid-shift
}
unsigned bit_mended(unsigned n) {
    if (n >= 32) return 0;
    return 1u << n;
}

unsigned any_shift(unsigned x, int n) { return x >> n; } // hint: invalid-shift
unsigned any_shift_mended(unsigned x, int n) { return x >> (n & 31); }

int leading_zeros(unsigned x) { return __builtin_clz(x); } // hint: invalid-shift
int leading_zeros_mended(unsigned x) { return x ? __builtin_clz(x) : 32; }

int always_fails(int x) {
    int y;
    y = x & 1;
    assert(y == 2); // error: assertion-failure
    return y;
}

int clamp(int x) {
    int y;
    y = x > 10 ? 10 : x;
    assert(y >= 0); // warning: assertion-failure
    return y;
}
int clamp_mended(int x) {
    int y;
    y = x > 10 ? 10 : x < 0 ? 0 : x;
    assert(y >= 0);
    return y;
}

int precondition(int x) {
    assert(x > 0);
    return 100 / x;
}

struct gauge { int level, parts; };

int drain(struct gauge *g) {
    int level;
    level = g->level / 2;
    assert(level < 100); // hint: assertion-failure
    return level;
}
int per_part(struct gauge *g) { return 100 / g->parts; } // hint: division-by-zero

int sensor(void);
int per_reading(void) { return 100 / sensor(); } // hint: division-by-zero
int per_reading_mended(void) { int n = sensor(); return n ? 100 / n : 0; }

static int hundredth(int n) {
    if (n < 0) return 0;
    return 100 / n; // hint: division-by-zero
}
int careful_caller(unsigned char n) { return hundredth(n + 1); }

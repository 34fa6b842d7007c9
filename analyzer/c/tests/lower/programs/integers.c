#include <float.h>
#include <limits.h>
#include <stdint.h>

#define KIND(e) _Generic((e), _Bool: 0, char: 1, signed char: 2, unsigned char: 3, short: 4, unsigned short: 5, \
    int: 6, unsigned: 7, long: 8, unsigned long: 9, long long: 10, unsigned long long: 11, float: 12, double: 13, \
    default: 14)
#define PAIR(A, B) { A a = (A)-100; B b = 7; static long long folded = (A)-100 / (B)7 + ((A)-100 < (B)7); \
    SHOW(KIND(a + b)); SHOW(a / b); SHOW(a % b); SHOW(a < b); SHOW(a >> b); SHOW(b ? a : b); SHOW(folded); \
    SHOW(a /= b); SHOW(a -= b); SHOW(a ^= ~b); SHOW(a++); SHOW(--a); SHOW(-a); }
#define WITH(A) PAIR(A, _Bool) PAIR(A, unsigned char) PAIR(A, int) PAIR(A, unsigned) PAIR(A, long) PAIR(A, unsigned long long)

enum plain { ZERO, ONE };
enum negative { MINUS = -1, PLUS = MINUS + 2 };
enum large { LARGE = 0x80000000 };
enum __attribute__((packed)) small { SMALL = 200 };
struct bits { unsigned low : 3; int middle : 5; unsigned whole : 32; _Bool flag : 1; enum plain choice : 2; };

int counter;
static int bump(void) { return counter += 10; }

int main(void) {
    WITH(_Bool) WITH(char) WITH(unsigned short) WITH(int) WITH(unsigned) WITH(long long) WITH(enum plain)

    SHOW(KIND(2147483648)); SHOW(KIND(0x80000000)); SHOW(KIND(1u)); SHOW(KIND(1ll)); SHOW(KIND(0xffffffffffffffff));
    SHOW(KIND('a')); SHOW('\377'); SHOW(L'x'); SHOW(KIND(sizeof 1)); SHOW(KIND(1.f + 1l)); SHOW(INT_MIN); SHOW(UINT64_MAX);
    SHOW(ZERO - 1 < 0); SHOW((enum plain)0 - 1 < 0); SHOW((enum negative)0 - 1 < 0); SHOW(KIND(LARGE));
    SHOW(sizeof(enum small)); SHOW((_Bool)256); SHOW((_Bool)0.5); SHOW((_Bool)&counter); SHOW(sizeof(int) - 1);

    struct bits b = {7, -3, 1};
    SHOW(b.low - 8 < 0); SHOW(b.whole - 8 < 0); SHOW((unsigned)b.low - 8 < 0); SHOW(b.middle); SHOW(b.low = 9);
    SHOW(b.middle += 30); SHOW(b.low--); SHOW(--b.low); SHOW(b.flag = 2); SHOW(b.low /= -1); SHOW(b.choice = 3);

    __int128 wide = (__int128)1 << 100;
    SHOW(wide / 3 >> 64); SHOW(-wide >> 90); SHOW((unsigned __int128)-1 > 0);

    float third = 1 / 3.f;
    int n = 7;
    REAL(third * 3); REAL(third * 3.); REAL(-third); REAL(DBL_MAX); REAL(FLT_MIN); SHOW(n *= 1.5); REAL(third++);
    SHOW(!0.0); SHOW(!(__builtin_nan("") < 1)); SHOW((int)-2.9); REAL(16777217 + 0.f);

    int x = 5, a[4] = {0}, i = 0, *p = a;
    SHOW(!n--); SHOW(n); SHOW((x = 1, x) + 2); a[i++] = 3; a[i++] += 4; *p++ += 1; SHOW(a[0] * 10 + a[1]); SHOW(p - a);
    SHOW(x++ ? x : 9); SHOW(1[a]); SHOW(*(p + 1u - 2)); counter += bump(); SHOW(counter);
}

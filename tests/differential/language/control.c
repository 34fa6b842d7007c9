#include <stdarg.h>

CASE(ranges) { switch (a) { case -5 ... 5: return 1; case 'a' ... 'z': b = 2; case 300: return b; default: return 3; } } // 4 paths
CASE(into_loop) { int n = a & 3, sum = 0; switch (n) { do { case 0: sum++; case 3: sum += 2; default: sum += b; } while (--n > 0); } return sum; }
static int twice(int n) { return 2 * n; }
static int negated(int n) { return -n; }
CASE(pointers) { int (*table[])(int) = { twice, negated }; return (**table[a & 1])(b); } // 2 paths
static long total(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    long sum = va_arg(copy, int);
    while (count--) sum += va_arg(list, int);
    sum += (long)va_arg(list, double) + *va_arg(list, char *);
    va_end(list);
    va_end(copy);
    return sum;
}
CASE(variadic) { return total(2, a, (char)b, 2.5f, "x"); }
static int old(c, f, p) char c; float f; int *p; { return c + (int)f + *p; }
CASE(old_style) { int n = b; return old(a, 2.5, &n); }

CASE(computed) { // 3 paths
    static void *const table[] = { &&add, &&negate, &&end };
    int n = b;
    goto *table[(unsigned short)a % 3];
add: n += 5; goto *table[2];
negate: { int copy[1] = { n }; n = -copy[0]; goto *table[0]; }
end: return n;
}
CASE(label_offsets) { // 2 paths
    static const int offsets[] = { &&one - &&one, &&two - &&one };
    goto *(&&one + offsets[a & 1]);
one: return 1;
two: return b;
}
CASE(interpreter) { // 1 path
    void *operations[] = { &&increment, &&twice, &&halt };
    const char *code = "\0\1\0\1\2";
    int n = a;
    goto *operations[*code++];
increment: n++; goto *operations[*code++];
twice: n *= 2; goto *operations[*code++];
halt: return n;
}

struct guard { long long *log; int mark; };
static void release(struct guard *g) { *g->log = *g->log * 10 + g->mark; }
#define GUARD(name, mark) __attribute__((cleanup(release))) struct guard name = { log, mark }
static int guarded(long long *log, int a) {
    GUARD(outer, 1);
    if (a == 1) return 5;
    GUARD(second, 2);
    for (int i = 0; i < 3; i++) {
        GUARD(inner, 3);
        if (a == -7) break;
        if (a == -1) continue;
        if (a == 200) goto out;
        GUARD(late, 4);
    }
out:
    return *log % 1000;
}
CASE(cleanups) { long long log = 0; int r = guarded(&log, a); return log * 1000 + r; } // 5 paths
static void backward(long long *log) { int turns = 0; GUARD(kept, 1); again:; GUARD(redone, 2); if (++turns < 3) goto again; }
CASE(cleanup_on_jump_back) { long long log = 0; backward(&log); return log; }
CASE(cleanup_of_expression) { long long n = 0, *log = &n; int r = ({ GUARD(g, 7); g.mark + a; }); return r * 10 + n; }

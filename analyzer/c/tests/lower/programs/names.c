typedef int T, *P;
typedef struct T { T T; P P; } S;
typedef T F(T);

old(a, b, c) char a; float c; { return a + b + c; }
static F twice;
static T twice(T T) { return T * 2; }
static int (*pick(int T))(int) { return T ? twice : 0; }
static T apply(T (T), T value);
static T apply(T function(T), T value) { return function(value); }
extern int renamed(int) __asm__("abs") __attribute__((const));
[[maybe_unused]] static __inline__ int __attribute__((noinline)) marked(int *__restrict p) { return *p; }
_Static_assert(sizeof(S) == 2 * sizeof(P), "two words");

int main(void) {
    int x = 3, y = 4, *p = &x;
    SHOW((T)-x); SHOW((T)*p); SHOW((T)(y)); SHOW((x)-y * x); SHOW((x)&(y)+x); SHOW(sizeof(T) * 2);
    T (*fp)(int) = pick(1);
    T * q = p;
    SHOW(fp(*q)); SHOW(apply(twice, 4)); SHOW(old(300, 1, 2.5)); SHOW(later(2)); SHOW(marked(p));
    { T T = 5; SHOW((T)-x); SHOW(sizeof(T) + (T) * x); }
    { enum { T = 9, U = T + 1 }; SHOW((T)-U); }
    { typedef char x; SHOW(sizeof(x)); }
    for (int T = 0; T < 1; T++) if (T) ; else SHOW((T)-1);
    T after = (T)-1;
    S s = {.T = after};
    SHOW(s.T + (&s)->T); SHOW(__builtin_offsetof(S, P));
    goto T;
T:  { struct T { char c; }; SHOW(sizeof(struct T)); }

    __typeof__(s.T) same = 1;
    __auto_type inferred = 1L;
    SHOW(sizeof same + sizeof inferred); SHOW(__builtin_types_compatible_p(T, const int));
    SHOW(__builtin_types_compatible_p(char, signed char)); SHOW(__builtin_choose_expr(0, 1., 2));
    SHOW(__builtin_expect(x && y, 1)); SHOW(__builtin_strlen(__func__)); SHOW(__builtin_constant_p(1 + 1));
    __asm__ volatile("" ::: "memory");

    int __data = 3, __bit = 5, __far = 7;
    SHOW(x * __data * 2); SHOW(twice(x * __data * y)); SHOW(2 * __bit * y); SHOW(sizeof __far * 2);
    SHOW(({ x * __far * *p; })); SHOW(1 + x * __bit * y);
    __auto_type jumped = ({ goto inside; inside: 1; });
    __auto_type tagged = (struct once { int n; }){2};
    { __auto_type x = x + 1L; SHOW(x + jumped + tagged.n); }
}

int later(int n) { return n + 1; }

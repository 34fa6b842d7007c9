/* The source is optimized as asked. The tests are not, so that they see it as a caller in another file does. */
#if defined(__OPTIMIZE__) && defined(__clang__)
#pragma clang optimize off
#elif defined(__OPTIMIZE__)
#pragma GCC optimize("O0")
#pragma GCC diagnostic ignored "-Wattributes"
#endif

/* Tests make calls that a declaration advises against. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wformat-security"
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wunused-result"

/* Built-in functions stand in for the standard headers, whose names could clash with the source's. */
#define PL_CHECK(condition) pl_check(__LINE__, #condition, (condition))
#define PL_CHECK_INT(actual, expected) pl_check_int(__LINE__, #actual, (actual), (expected))
#define PL_CHECK_UINT(actual, expected) pl_check_uint(__LINE__, #actual, (actual), (expected))
#define PL_CHECK_FLOAT(actual, expected) pl_check_float(__LINE__, #actual, (actual), (expected))
#define PL_CHECK_TEXT(actual, expected) pl_check_text(__LINE__, #actual, (const char *)(actual), (expected))
#define PL_CHECK_POINTER(actual, expected) pl_check_pointer(__LINE__, #actual, (void *)(actual), (void *)(expected))
#define PL_FAIL(line, ...) (__builtin_snprintf(pl_message, sizeof pl_message, __VA_ARGS__), pl_fail(line))
#ifndef NULL
#define NULL ((void *)0)
#endif

int pl_calls;
char pl_message[512];
void pl_fail(int pl_line);

int pl_check(int pl_line, const char *pl_what, int pl_holds) {
    if (!pl_holds) PL_FAIL(pl_line, "expected %.400s", pl_what);
    return pl_holds;
}

void pl_check_int(int pl_line, const char *pl_what, long long pl_got, long long pl_want) {
    if (pl_got != pl_want) PL_FAIL(pl_line, "%s: expected %lld, got %lld", pl_what, pl_want, pl_got);
}

void pl_check_uint(int pl_line, const char *pl_what, unsigned long long pl_got, unsigned long long pl_want) {
    if (pl_got != pl_want) PL_FAIL(pl_line, "%s: expected %llu, got %llu", pl_what, pl_want, pl_got);
}

void pl_check_float(int pl_line, const char *pl_what, double pl_got, double pl_want) {
    int pl_same = pl_got == pl_want && !__builtin_signbit(pl_got) == !__builtin_signbit(pl_want);
    if (!pl_same && !(__builtin_isnan(pl_got) && __builtin_isnan(pl_want)))
        PL_FAIL(pl_line, "%s: expected %.17g, got %.17g", pl_what, pl_want, pl_got);
}

void pl_check_text(int pl_line, const char *pl_what, const char *pl_got, const char *pl_want) {
    int pl_at = 0;
    while (pl_got && pl_got[pl_at] && pl_got[pl_at] == pl_want[pl_at]) pl_at++;
    if (!pl_got || pl_got[pl_at] != pl_want[pl_at])
        PL_FAIL(pl_line, "%s: expected \"%s\", got \"%s\"", pl_what, pl_want, pl_got ? pl_got : "(null)");
}

void pl_check_pointer(int pl_line, const char *pl_what, void *pl_got, void *pl_want) {
    if (pl_got != pl_want) PL_FAIL(pl_line, "%s: expected %p, got %p", pl_what, pl_want, pl_got);
}

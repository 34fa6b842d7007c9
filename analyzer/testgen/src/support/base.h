/* The source is optimized as asked. The tests are not, so that they see it as a caller in another file does. */
#if defined(__OPTIMIZE__) && defined(__clang__)
#pragma clang optimize off
#elif defined(__OPTIMIZE__)
#pragma GCC optimize("O0")
#pragma GCC diagnostic ignored "-Wattributes"
#endif

/* Tests make calls that a declaration advises against. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-zero-length"
#pragma GCC diagnostic ignored "-Wformat-extra-args"
#pragma GCC diagnostic ignored "-Wformat-security"
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wunused-result"

#define PL_CHECK(condition) pl_check(__LINE__, #condition, (condition))
#define PL_CHECK_INT(actual, expected) pl_check_int(__LINE__, #actual, (actual), (expected))
#define PL_CHECK_UINT(actual, expected) pl_check_uint(__LINE__, #actual, (actual), (expected))
#define PL_CHECK_FLOAT(actual, expected) pl_check_float(__LINE__, #actual, (actual), (expected))
#define PL_CHECK_TEXT(actual, expected) pl_check_text(__LINE__, #actual, (const char *)(actual), (expected))
#define PL_CHECK_POINTER(actual, expected) pl_check_pointer(__LINE__, #actual, (void *)(actual), (void *)(expected))
#define PL_CHECK_EQUAL(actual, expected) PL_EQUAL(#actual, (actual), (expected))
#define PL_EQUAL(what, actual, expected) (__builtin_classify_type(actual) == __builtin_classify_type("") \
    ? pl_check_pointer(__LINE__, what, (void *)(__UINTPTR_TYPE__)actual, (void *)(__UINTPTR_TYPE__)expected) \
    : __builtin_classify_type(actual) == __builtin_classify_type(0.0) \
    ? pl_check_float(__LINE__, what, PL_NUMBER(actual), PL_NUMBER(expected)) \
    : pl_check_int(__LINE__, what, (long long)actual, (long long)expected))
#define PL_NUMBER(value) __builtin_choose_expr(__builtin_classify_type(value) == __builtin_classify_type(""), 0, value)
/* `PL_CHECK_MEMBERS(p, (.x, 1), (.next, NULL))` checks up to six numbers or pointers in one object. */
#define PL_CHECK_MEMBERS(object, ...) \
    PL_SEVENTH(__VA_ARGS__, PL_SIX, PL_FIVE, PL_FOUR, PL_THREE, PL_TWO, PL_ONE, 0)(object, __VA_ARGS__)
#define PL_CHECK_EACH(...) PL_CHECK_MEMBERS(, __VA_ARGS__)
#define PL_SEVENTH(a, b, c, d, e, f, g, ...) g
#define PL_SIX(object, pair, ...) PL_ONE(object, pair), PL_FIVE(object, __VA_ARGS__)
#define PL_FIVE(object, pair, ...) PL_ONE(object, pair), PL_FOUR(object, __VA_ARGS__)
#define PL_FOUR(object, pair, ...) PL_ONE(object, pair), PL_THREE(object, __VA_ARGS__)
#define PL_THREE(object, pair, ...) PL_ONE(object, pair), PL_TWO(object, __VA_ARGS__)
#define PL_TWO(object, pair, last) PL_ONE(object, pair), PL_ONE(object, last)
#define PL_ONE(object, pair) PL_APPLY(PL_MEMBER, object, PL_BOTH pair)
#define PL_BOTH(member, expected) member, expected
#define PL_APPLY(macro, ...) macro(__VA_ARGS__)
#define PL_MEMBER(object, member, expected) PL_EQUAL(#object #member, (object member), (expected))
#define PL_FAIL(line, ...) (__builtin_snprintf(pl_message, sizeof pl_message, __VA_ARGS__), pl_fail(line))
#ifndef NULL
#define NULL ((void *)0)
#endif

PL_OWN int pl_calls, pl_passed, pl_failed, pl_is_child;
PL_OWN char pl_message[512], **pl_chosen;
PL_OWN void pl_fail(int pl_line);
PL_OWN void pl_forget(void);
extern char *pl_getenv(const char *) PL_SYMBOL(getenv);
extern int pl_fflush(void *) PL_SYMBOL(fflush);
extern int pl_fork(void) PL_SYMBOL(fork);
extern int pl_waitpid(int, int *, int) PL_SYMBOL(waitpid);

PL_OWN int pl_check(int pl_line, const char *pl_what, int pl_holds) {
    if (!pl_holds) PL_FAIL(pl_line, "expected %.400s", pl_what);
    return pl_holds;
}

PL_OWN void pl_check_int(int pl_line, const char *pl_what, long long pl_got, long long pl_want) {
    if (pl_got != pl_want) PL_FAIL(pl_line, "%s: expected %lld, got %lld", pl_what, pl_want, pl_got);
}

PL_OWN void pl_check_uint(int pl_line, const char *pl_what, pl_value pl_got, pl_value pl_want) {
    if (pl_got != pl_want) PL_FAIL(pl_line, "%s: expected %llu, got %llu", pl_what, pl_want, pl_got);
}

PL_OWN void pl_check_float(int pl_line, const char *pl_what, double pl_got, double pl_want) {
    int pl_same = pl_got == pl_want && !__builtin_signbit(pl_got) == !__builtin_signbit(pl_want);
    if (!pl_same && !(__builtin_isnan(pl_got) && __builtin_isnan(pl_want)))
        PL_FAIL(pl_line, "%s: expected %.17g, got %.17g", pl_what, pl_want, pl_got);
}

PL_OWN void pl_check_text(int pl_line, const char *pl_what, const char *pl_got, const char *pl_want) {
    int pl_at = 0;
    while (pl_got && pl_got[pl_at] && pl_got[pl_at] == pl_want[pl_at]) pl_at++;
    if (!pl_got || pl_got[pl_at] != pl_want[pl_at])
        PL_FAIL(pl_line, "%s: expected \"%s\", got \"%s\"", pl_what, pl_want, pl_got ? pl_got : "(null)");
}

PL_OWN void pl_check_pointer(int pl_line, const char *pl_what, void *pl_got, void *pl_want) {
    if (pl_got != pl_want) PL_FAIL(pl_line, "%s: expected %p, got %p", pl_what, pl_want, pl_got);
}

/* Only the tests that the arguments name are run, or the one in PATHLENS_TEST, or else all. */
PL_OWN int pl_is_chosen(const char *pl_name) {
    char *pl_only[] = {pl_getenv("PATHLENS_TEST"), NULL}, **pl_next = pl_chosen ? pl_chosen : pl_only;
    if (!*pl_next) return 1;
    while (*pl_next && __builtin_strcmp(*pl_next, pl_name)) pl_next++;
    return *pl_next != NULL;
}

/* Whether this is the copy of the process that is to run the test. */
PL_OWN int pl_branch_off(const char *pl_name) {
    int pl_status = -1, pl_child = (pl_fflush(NULL), pl_fork());
    if (pl_child == 0) return pl_passed = pl_failed = 0, pl_is_child = 1;
    if (pl_child > 0) pl_waitpid(pl_child, &pl_status, 0);
    if (pl_status & 127) __builtin_printf("FAIL %s\n", pl_name);
    *(pl_status ? &pl_failed : &pl_passed) += 1;
    return 0;
}

#if defined(PL_UNITY) || defined(PL_CEEDLING)
#define PL_RUN(test) do { if (pl_is_chosen(#test)) { pl_forget(); RUN_TEST(test); } } while (0)

PL_OWN void pl_fail(int pl_line) { UNITY_TEST_FAIL(pl_line, pl_message); }
PL_OWN int pl_report(void) { return UNITY_END() != 0 || pl_failed; }
#elif defined(PL_CMOCKA)
#define PL_RUN(test) { static void (*pl_test)(void) = test; pl_add(#test, &pl_test); }

PL_OWN struct CMUnitTest *pl_tests;
PL_OWN size_t pl_count;

PL_OWN void pl_fail(int pl_line) { _assert_true(0, pl_message, __BASE_FILE__, pl_line); }

PL_OWN void pl_call(void **pl_state) {
    pl_forget();
    (*(void (**)(void))*pl_state)();
}

PL_OWN void pl_add(const char *pl_name, void *pl_test) {
    if (!pl_is_chosen(pl_name)) return;
    pl_tests = __builtin_realloc(pl_tests, (pl_count + 1) * sizeof *pl_tests);
    pl_tests[pl_count++] = (struct CMUnitTest){.name = pl_name, .test_func = pl_call, .initial_state = pl_test};
}

PL_OWN int pl_report(void) {
    return (pl_count && _cmocka_run_group_tests("pathlens", pl_tests, pl_count, NULL, NULL)) || pl_failed;
}
#elif defined(PL_CRITERION)
#define PL_RUN(test) Test(pathlens, test) { if (pl_is_chosen(#test)) test(); } extern int pl_calls
#define PL_RUN_FRESH(test) PL_RUN(test)

PL_OWN void pl_fail(int pl_line) { cr_assert_fail("line %d: %s", pl_line, pl_message); }
#elif defined(PL_LIBCHECK)
#define PL_RUN(test) { static const TTest pl_about = {#test, pl_call, __FILE__, __LINE__}; pl_add(&pl_about, test); }
#define PL_RUN_FRESH(test) PL_RUN(test)

PL_OWN void (**pl_tests)(void);
PL_OWN int pl_count, pl_is_testing;
PL_OWN TCase *pl_case;

PL_OWN void pl_fail(int pl_line) {
    pl_is_testing = 0;
    ck_abort_msg("line %d: %s", pl_line, pl_message);
}

PL_OWN void pl_call(int pl_index) {
    pl_forget();
    pl_is_testing = 1;
    pl_tests[pl_index]();
    pl_is_testing = 0;
}

PL_OWN void pl_add(const TTest *pl_about, void (*pl_test)(void)) {
    if (!pl_is_chosen(pl_about->name)) return;
    pl_tests = __builtin_realloc(pl_tests, (pl_count + 1) * sizeof *pl_tests);
    pl_tests[pl_count++] = pl_test;
    tcase_add_loop_test(pl_case, pl_about, pl_count - 1, pl_count);
}

PL_OWN int pl_report(void) {
    Suite *pl_suite = suite_create("pathlens");
    suite_add_tcase(pl_suite, pl_case);
    SRunner *pl_runner = srunner_create(pl_suite);
    srunner_run_all(pl_runner, CK_ENV);
    pl_failed = srunner_ntests_failed(pl_runner);
    srunner_free(pl_runner);
    return pl_failed != 0;
}
#else
#define PL_RUN(test) pl_run(#test, test)

PL_OWN int pl_failing;

PL_OWN void pl_fail(int pl_line) {
    pl_failing = 1;
    __builtin_printf("%s:%d: %s\n", __BASE_FILE__, pl_line, pl_message);
}

PL_OWN void pl_run(const char *pl_name, void (*pl_test)(void)) {
    if (!pl_is_chosen(pl_name)) return;
    pl_failing = 0;
    pl_test();
    pl_forget();
    __builtin_printf("%s %s\n", pl_failing ? "FAIL" : "ok  ", pl_name);
    *(pl_failing ? &pl_failed : &pl_passed) += 1;
}

PL_OWN int pl_report(void) {
    if (!pl_is_child) __builtin_printf("%d passed, %d failed\n", pl_passed, pl_failed);
    return pl_failed != 0 || (pl_chosen && !pl_passed);
}
#endif

/* Runs a test that needs static variables as they are at start-up. These come first in `main`. */
#ifndef PL_RUN_FRESH
#define PL_RUN_FRESH(test) if (pl_is_chosen(#test) && pl_branch_off(#test)) { PL_RUN(test); return pl_report(); }
#endif

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* It needs those above, so no formatter may sort it among them. */
#undef PL_RUN
#include <cmocka.h>
#define PL_RUN(test) { static void (*pl_test)(void) = test; pl_add(#test, &pl_test); }

struct CMUnitTest *pl_tests;
size_t pl_count;

void pl_fail(int pl_line) { _assert_true(0, pl_message, __FILE__, pl_line); }

void pl_call(void **pl_state) {
    pl_calls = 0;
    (*(void (**)(void))*pl_state)();
}

void pl_add(const char *pl_name, void *pl_test) {
    pl_tests = __builtin_realloc(pl_tests, (pl_count + 1) * sizeof *pl_tests);
    pl_tests[pl_count++] = (struct CMUnitTest){.name = pl_name, .test_func = pl_call, .initial_state = pl_test};
}

int pl_report(void) { return _cmocka_run_group_tests("pathlens", pl_tests, pl_count, NULL, NULL) != 0; }

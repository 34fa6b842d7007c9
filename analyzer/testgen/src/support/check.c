#include <check.h>
#define PL_RUN(test) { static const TTest pl_about = {#test, pl_call, __FILE__, __LINE__}; pl_add(&pl_about, test); }

void (**pl_tests)(void);
int pl_count, pl_is_testing;
TCase *pl_case;

void pl_fail(int pl_line) {
    pl_is_testing = 0;
    ck_abort_msg("line %d: %s", pl_line, pl_message);
}

void pl_call(int pl_index) {
    pl_calls = 0;
    pl_is_testing = 1;
    pl_tests[pl_index]();
    pl_is_testing = 0;
}

void pl_add(const TTest *pl_about, void (*pl_test)(void)) {
    pl_tests = __builtin_realloc(pl_tests, (pl_count + 1) * sizeof *pl_tests);
    pl_tests[pl_count++] = pl_test;
    tcase_add_loop_test(pl_case, pl_about, pl_count - 1, pl_count);
}

int pl_report(void) {
    Suite *pl_suite = suite_create("pathlens");
    suite_add_tcase(pl_suite, pl_case);
    SRunner *pl_runner = srunner_create(pl_suite);
    srunner_run_all(pl_runner, CK_ENV);
    int pl_failed = srunner_ntests_failed(pl_runner);
    srunner_free(pl_runner);
    return pl_failed != 0;
}

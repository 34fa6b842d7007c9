/* With arguments, only the tests that they name are run. */
#define PL_RUN(test) pl_run(#test, test)

int pl_passed, pl_failed, pl_failing;
char **pl_chosen;

void pl_fail(int pl_line) {
    pl_failing = 1;
    __builtin_printf("%s:%d: %s\n", __FILE__, pl_line, pl_message);
}

void pl_run(const char *pl_name, void (*pl_test)(void)) {
    char **pl_next = pl_chosen;
    while (pl_next && *pl_next && __builtin_strcmp(*pl_next, pl_name)) pl_next++;
    if (pl_next && !*pl_next) return;
    pl_failing = pl_calls = 0;
    pl_test();
    __builtin_printf("%s %s\n", pl_failing ? "FAIL" : "ok  ", pl_name);
    *(pl_failing ? &pl_failed : &pl_passed) += 1;
}

int pl_report(void) {
    __builtin_printf("%d passed, %d failed\n", pl_passed, pl_failed);
    return pl_failed != 0 || (pl_chosen && !pl_passed);
}

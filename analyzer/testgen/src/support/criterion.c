#include <criterion/criterion.h>
#define PL_RUN(test) Test(pathlens, test) { test(); } extern int pl_calls

void pl_fail(int pl_line) { cr_assert_fail("line %d: %s", pl_line, pl_message); }

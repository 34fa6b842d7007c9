#include "unity.h"
#define PL_RUN(test) RUN_TEST(test)

void setUp(void) { pl_calls = 0; }
void tearDown(void) {}
void pl_fail(int pl_line) { UNITY_TEST_FAIL(pl_line, pl_message); }
int pl_report(void) { return UNITY_END() != 0; }

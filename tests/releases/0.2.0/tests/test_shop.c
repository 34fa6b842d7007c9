/* Tests for ../shop.c, written by pathlens. It keeps them up to date, and leaves your edits alone.
 * Build and run them from this folder:
 *
 *     cc -DADULT=18 test_shop.c -lm && ./a.out
 */

#define main pl_source_main
#include "../shop.c"
#undef main

#include "pathlens.h"

/* pathlens: shared log_sale tokens 37 sum 73524eb6 */
void (*pl_stub_log_sale)(int argument1);
void log_sale(int argument1) {
    if (pl_stub_log_sale) pl_stub_log_sale(argument1);
    else PL_FAIL(__LINE__, "unexpected call to %s", "log_sale");
}

/* pathlens: shared pl_fake_log_sale tokens 23 sum be2fdb63 */
void pl_fake_log_sale(int argument1) {
    PL_PLAY(log_sale, &pl_stub_log_sale, 0, (pl_value)argument1);
}

/* pathlens: 1a9156 */
/* When age < 18 */
static void test_fee_returns_0_when_age_is_below_ADULT(void) {
    PL_CHECK_INT(fee(17), 0);
}

/* pathlens: 3d5fe4 */
/* When age >= 65 */
static void test_fee_returns_7_when_age_is_at_least_65(void) {
    PL_CHECK_INT(fee(65), 7);
}

/* pathlens: d084fa */
/* When age < 65 */
static void test_fee_returns_10_when_age_is_below_65(void) {
    PL_CHECK_INT(fee(18), 10);
    PL_CHECK_INT(fee(64), 10);
}

/* pathlens: db397f */
/* When month < 0 */
static void test_days_in_returns_minus_1_when_month_is_below_0(void) {
    PL_CHECK_INT(days_in(-1), -1);
}

/* pathlens: 81b86d */
/* When month > 12 */
static void test_days_in_returns_minus_1_when_month_is_above_12(void) {
    PL_CHECK_INT(days_in(13), -1);
}

/* pathlens: 69ff7c */
/* When month >= 0 && month <= 12 */
static void test_days_in_when_month_is_at_most_12(void) {
    PL_CHECK_INT(days_in(0), 31);
}

/* pathlens: 00e993 */
/* When cart == NULL */
static void test_add_returns_0_when_cart_is_null(void) {
    PL_CHECK_INT(add(NULL, "", 1), 0);
}

/* pathlens: 30a7d5 */
/* When cart != NULL && code[0] != 'A' */
static void test_add_returns_0_when_code_0_is_not_A(void) {
    struct cart cart = {0};
    PL_CHECK_INT(add(&cart, "a", 1), 0);
}

/* pathlens: d85ada */
/* When cart != NULL && code[0] == 'A' */
static void test_add_returns_1_when_code_0_is_A(void) {
    struct cart cart = {0};
    PL_EXPECT(log_sale(1));
    PL_CHECK_INT(add(&cart, "A", 1), 1);
    PL_VERIFY();
    PL_CHECK_INT(cart.total, 1);
}

int main(int argc, char **argv) {
    pl_chosen = argc > 1 ? argv + 1 : NULL;
    PL_RUN(test_fee_returns_0_when_age_is_below_ADULT);
    PL_RUN(test_fee_returns_7_when_age_is_at_least_65);
    PL_RUN(test_fee_returns_10_when_age_is_below_65);
    PL_RUN(test_days_in_returns_minus_1_when_month_is_below_0);
    PL_RUN(test_days_in_returns_minus_1_when_month_is_above_12);
    PL_RUN(test_days_in_when_month_is_at_most_12);
    PL_RUN(test_add_returns_0_when_cart_is_null);
    PL_RUN(test_add_returns_0_when_code_0_is_not_A);
    PL_RUN(test_add_returns_1_when_code_0_is_A);
    return pl_report();
}

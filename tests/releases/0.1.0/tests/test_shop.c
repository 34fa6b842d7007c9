/* Tests for ../shop.c, written by pathlens. It keeps them up to date, and leaves your edits alone.
 * Build and run them from this folder:
 *
 *     cc -DADULT=18 test_shop.c -lm && ./a.out
 */

#define main pl_source_main
#include "../shop.c"
#undef main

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

/* pathlens: shared log_sale lines 5 sum e4ce94d5 */
void (*pl_stub_log_sale)(int argument1);
void log_sale(int argument1) {
    if (pl_stub_log_sale) pl_stub_log_sale(argument1);
    else PL_FAIL(__LINE__, "unexpected call to %s", "log_sale");
}

/* pathlens: function fee path 64fe27e99701 test test_fee_returns_0_when_age_lt_18 parameters age version e2389a24 holds 01c3bb8e lines 4 sum 57a851d4 input age=17 */
/* When age < 18 */
static void test_fee_returns_0_when_age_lt_18(void) {
    PL_CHECK_INT(fee(17), 0);
}

/* pathlens: function fee path 7df3d6e6b010 test test_fee_returns_7_when_age_ge_65 parameters age version e2389a24 holds 4314fb4e lines 4 sum 17be92c4 input age=65 */
/* When age >= 65 */
static void test_fee_returns_7_when_age_ge_65(void) {
    PL_CHECK_INT(fee(65), 7);
}

/* pathlens: function fee path 6288766bbad8 test test_fee_returns_10_when_age_lt_65 parameters age version e2389a24 holds 9a876a7e lines 4 sum 140e923f input age=18 */
/* When age >= 18 && age < 65 */
static void test_fee_returns_10_when_age_lt_65(void) {
    PL_CHECK_INT(fee(18), 10);
}

/* pathlens: function days_in path 4b5cb614a960 test test_days_in_returns_minus_1_when_month_lt_0 parameters month version c667ed69 holds e6157ff2 lines 4 sum 3a6722c3 input month=-1 */
/* When month < 0 */
static void test_days_in_returns_minus_1_when_month_lt_0(void) {
    PL_CHECK_INT(days_in(-1), -1);
}

/* pathlens: function days_in path e7f082afea4a test test_days_in_returns_minus_1_when_month_gt_12 parameters month version c667ed69 holds a5fc74a6 lines 4 sum 32768d25 input month=13 */
/* When month > 12 */
static void test_days_in_returns_minus_1_when_month_gt_12(void) {
    PL_CHECK_INT(days_in(13), -1);
}

/* pathlens: function days_in path ed868226c5ae test test_days_in_returns_31_when_month_le_12 parameters month version c667ed69 holds 4905ac02 lines 4 sum 4054b27d input month=0 */
/* When month >= 0 && month <= 12 */
static void test_days_in_returns_31_when_month_le_12(void) {
    PL_CHECK_INT(days_in(0), 31);
}

/* pathlens: function add path 639921cad12d test test_add_returns_0_when_cart_is_NULL parameters cart,code,price version c974ec92 holds a6ac1e07 lines 5 sum 942abde1 input cart == NULL=1; code == NULL=0; price=1 */
/* When cart == NULL */
static void test_add_returns_0_when_cart_is_NULL(void) {
    char code[1] = "";
    PL_CHECK_INT(add(NULL, code, 1), 0);
}

/* pathlens: function add path 7ba46a3fcd5d test test_add_returns_0_when_code_0_not_A parameters cart,code,price version c974ec92 holds 37c20122 lines 6 sum bece08a1 input cart == NULL=0; code == NULL=0; price=1; code[0]=97 */
/* When cart != NULL && code[0] != 'A' */
static void test_add_returns_0_when_code_0_not_A(void) {
    struct cart cart = {0};
    char code[2] = "a";
    PL_CHECK_INT(add(&cart, code, 1), 0);
}

/* pathlens: function add path 66d1bbda5fad test test_add_returns_1_when_code_0_is_A parameters cart,code,price version c974ec92 holds e3b96cce lines 19 sum 58b526eb input cart == NULL=0; code == NULL=0; price=1; code[0]=65 */
/* When cart != NULL && code[0] == 'A' */
static void test_add_returns_1_when_code_0_is_A_log_sale(int argument1) {
    switch (pl_calls++) {
    case 0: {
        PL_CHECK_INT(argument1, 1);
        return;
    }
    }
    PL_FAIL(__LINE__, "unexpected call to %s", "log_sale");
}
static void test_add_returns_1_when_code_0_is_A(void) {
    struct cart cart = {0};
    char code[2] = "A";
    pl_stub_log_sale = test_add_returns_1_when_code_0_is_A_log_sale;
    PL_CHECK_INT(add(&cart, code, 1), 1);
    pl_stub_log_sale = NULL;
    PL_CHECK_INT(pl_calls, 1);
    PL_CHECK_INT(cart.total, 1);
}

int main(int argc, char **argv) {
    pl_chosen = argc > 1 ? argv + 1 : NULL;
    PL_RUN(test_fee_returns_0_when_age_lt_18);
    PL_RUN(test_fee_returns_7_when_age_ge_65);
    PL_RUN(test_fee_returns_10_when_age_lt_65);
    PL_RUN(test_days_in_returns_minus_1_when_month_lt_0);
    PL_RUN(test_days_in_returns_minus_1_when_month_gt_12);
    PL_RUN(test_days_in_returns_31_when_month_le_12);
    PL_RUN(test_add_returns_0_when_cart_is_NULL);
    PL_RUN(test_add_returns_0_when_code_0_not_A);
    PL_RUN(test_add_returns_1_when_code_0_is_A);
    return pl_report();
}

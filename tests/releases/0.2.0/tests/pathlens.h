/* Support for the tests here, written by pathlens. */
/* pathlens: shared pathlens.h tokens 3587 sum ff797b3e */
#ifndef PL_OWN
/* Built-in functions and symbols stand in for the standard headers, whose names could clash with a source's. */
#define PL_OWN static __attribute__((unused))
#define PL_QUOTED(text) #text
#define PL_PREFIX(prefix) PL_QUOTED(prefix)
#define PL_SYMBOL(name) __asm__(PL_PREFIX(__USER_LABEL_PREFIX__) #name)
typedef unsigned long long pl_value;

/* A suite may have checks and a runner of its own. */
#ifndef PL_CHECK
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
#endif

#define PL_REQUIRE(condition) if (!pl_check(__LINE__, #condition, (condition))) return
#define PL_CHECK_BYTES(actual, expected, size) \
    pl_check(__LINE__, #actual " to start with " #expected, __builtin_memcmp(actual, expected, size) == 0)
#define PL_ALLOCATE(size) __builtin_calloc(1, size)
#define PL_FREE(block) __builtin_free((void *)(block))
#define PL_COUNT(array) (sizeof array / sizeof *array)
#define PL_FOR_EACH(row, rows) for (__typeof__(&*rows) row = rows; row < rows + PL_COUNT(rows); row++)

/* `pl_failing_malloc = PL_CALL(2)` makes the second call from now fail. */
#define PL_CALL(number) (1ULL << (number - 1))
#define PL_WRAP(name, parameters, arguments) \
    pl_value pl_failing_##name; \
    void *__real_##name parameters; \
    void *__wrap_##name parameters { \
        int pl_fails = pl_failing_##name & 1; \
        pl_failing_##name >>= 1; \
        return pl_fails ? pl_set_errno(ENOMEM), NULL : __real_##name arguments; \
    }

/* The calls to the outside that a test expects, in order. PL_ANSWER expects one for each result that it is given. */
#define PL_EXPECT(call) (void)(pl_record(__LINE__, #call), pl_fake_##call)
#define PL_ANSWER(call, ...) do { \
        __typeof__(pl_fake_##call) pl_all[] = {__VA_ARGS__}; \
        for (unsigned pl_at = 0; pl_at < PL_COUNT(pl_all); pl_at++) { \
            (void)(pl_record(__LINE__, #call), pl_fake_##call); \
            pl_keep(0, 0, &pl_all[pl_at], sizeof *pl_all); \
        } \
    } while (0)
#define PL_ANSWER_LINE(call, text) \
    (pl_record(__LINE__, #call), pl_fake_##call, pl_keep(1, 0, text, sizeof text), pl_last->returns_buffer = 1)
#define PL_ANY 0
#define PL_ANY_ORDER() (pl_is_unordered = 1)
#define PL_VERIFY() pl_verify()

/* More about the last of those: that it may come any number of times, and what it leaves behind an argument. */
#define PL_ANY_TIMES() (pl_last->is_query = 1)
#define PL_FILL(position, bytes) pl_keep(position, 0, bytes, sizeof bytes - 1)
#define PL_SET_AT(position, offset, type, value) pl_keep(position, offset, &(__typeof__(type)){value}, sizeof(type))
#define PL_SET(position, type, index, value) PL_SET_AT(position, index * (long)sizeof(type), type, value)
#define PL_SET_MEMBER(position, type, member, value) \
    PL_SET_AT(position, __builtin_offsetof(type, member), __typeof__(((type *)0)->member), value)
#define PL_SET_ERRNO(code) (pl_last->set_errno = pl_set_errno, pl_last->error = code)

/* The body of a fake. It is given where its result goes, and then its arguments. */
#define PL_PLAY(name, hook, ...) do { \
        pl_value pl_all[] = {__VA_ARGS__}; \
        pl_play(__LINE__, #name, (void (*)(void))pl_fake_##name, hook, pl_all, PL_COUNT(pl_all)); \
    } while (0)

PL_OWN struct pl_expected {
    const char *text;
    void (*fake)(void), (*set_errno)(int), *hook;
    int line, is_made, is_query, returns_buffer, error, first_output, outputs;
    pl_value values[17];
} pl_script[2048], *pl_last;
PL_OWN struct pl_output { long position, offset, size, start; } pl_outputs[8192];
PL_OWN char pl_bytes[1 << 18];
PL_OWN int pl_script_length, pl_outputs_used, pl_bytes_used, pl_is_recording, pl_is_unordered;
PL_OWN __builtin_va_list pl_targets;
PL_OWN void (*pl_end_device)(int pl_is_checked);

PL_OWN pl_value pl_bits(double pl_real) { return ((union { double real; pl_value bits; }){pl_real}).bits; }

PL_OWN void pl_forget(void) {
    for (int pl_at = 0; pl_at < pl_script_length; pl_at++)
        if (pl_script[pl_at].hook) __builtin_memset(pl_script[pl_at].hook, 0, sizeof pl_last->fake);
    pl_calls = pl_script_length = pl_outputs_used = pl_bytes_used = pl_is_unordered = 0;
    if (pl_end_device) pl_end_device(0);
}

PL_OWN void pl_verify(void) {
    struct pl_expected *pl_next = pl_script, *pl_end = pl_script + pl_script_length;
    while (pl_next < pl_end && (pl_next->is_made || pl_next->is_query)) pl_next++;
    if (pl_end_device) pl_end_device(1);
    pl_forget();
    if (pl_next < pl_end) PL_FAIL(pl_next->line, "expected the call %.400s", pl_next->text);
}

PL_OWN void pl_record(int pl_line, const char *pl_text) {
    if (pl_script_length == PL_COUNT(pl_script)) __builtin_abort();
    pl_last = &pl_script[pl_script_length++];
    *pl_last = (struct pl_expected){.text = pl_text, .line = pl_line, .first_output = pl_outputs_used};
    pl_is_recording = 1;
}

PL_OWN void pl_keep(long pl_position, long pl_offset, const volatile void *pl_from, long pl_size) {
    if (pl_outputs_used == PL_COUNT(pl_outputs) || pl_bytes_used + pl_size > (long)sizeof pl_bytes) __builtin_abort();
    pl_outputs[pl_outputs_used++] = (struct pl_output){pl_position, pl_offset, pl_size, pl_bytes_used};
    __builtin_memcpy(pl_bytes + pl_bytes_used, (const void *)pl_from, pl_size);
    pl_bytes_used += pl_size;
    pl_last->outputs++;
}

/* An argument that is written as a string is compared as one, and PL_ANY not at all. */
PL_OWN int pl_suits(const struct pl_expected *pl_call, int pl_position, pl_value pl_got) {
    int pl_depth = 0, pl_at = 1, pl_quote = 0;
    pl_value pl_want = pl_call->values[pl_position];
    for (const char *pl_next = pl_call->text; *pl_next && pl_at <= pl_position; pl_next++) {
        if (pl_quote && *pl_next == '\\') pl_next++;
        else if (pl_quote) pl_quote = *pl_next == pl_quote ? 0 : pl_quote;
        else if (pl_at == pl_position && !__builtin_strncmp(pl_next, "PL_ANY", 6)) return 1;
        else if (pl_at == pl_position && *pl_next == '"')
            return pl_got && !__builtin_strcmp((const char *)pl_got, (const char *)pl_want);
        else if (*pl_next == '"' || *pl_next == '\'') pl_quote = *pl_next;
        else if (*pl_next == '(' || *pl_next == ')') pl_depth += *pl_next == '(' ? 1 : -1;
        else pl_at += *pl_next == ',' && pl_depth == 1;
    }
    return pl_got == pl_want;
}

/* The position of the first argument that is not as expected, or 0. */
PL_OWN int pl_misfit(const struct pl_expected *pl_call, const pl_value *pl_values, int pl_count) {
    for (int pl_at = 1; pl_at < pl_count; pl_at++)
        if (!pl_suits(pl_call, pl_at, pl_values[pl_at])) return pl_at;
    return 0;
}

PL_OWN struct pl_expected *pl_due(void (*pl_fake)(void), const pl_value *pl_values, int pl_count) {
    int pl_is_first = 1;
    for (struct pl_expected *pl_next = pl_script; pl_next < pl_script + pl_script_length; pl_next++) {
        int pl_is_its = pl_next->fake == pl_fake, pl_is_open = !pl_next->is_query && !pl_next->is_made;
        if (pl_is_its && pl_next->is_query && !pl_misfit(pl_next, pl_values, pl_count)) return pl_next;
        if (pl_is_its && pl_is_open && (pl_is_first || pl_is_unordered)) return pl_next;
        pl_is_first &= !pl_is_open;
    }
    return NULL;
}

/* What the argument at a position points to. Those past the named ones are in `pl_targets`. */
PL_OWN char *pl_target_of(const pl_value *pl_values, int pl_count, long pl_position) {
    if (pl_position < pl_count) return (char *)pl_values[pl_position];
    __builtin_va_list pl_rest;
    __builtin_va_copy(pl_rest, pl_targets);
    char *pl_target = NULL;
    for (; pl_position >= pl_count; pl_position--) pl_target = __builtin_va_arg(pl_rest, char *);
    __builtin_va_end(pl_rest);
    return pl_target;
}

PL_OWN void pl_play(int pl_line, const char *pl_name, void (*pl_fake)(void), void *pl_hook, pl_value *pl_values,
        int pl_count) {
    if (pl_is_recording) {
        pl_is_recording = 0, pl_last->fake = pl_fake, pl_last->hook = pl_hook;
        __builtin_memcpy(pl_last->values, pl_values, pl_count * sizeof *pl_values);
        if (pl_hook) __builtin_memcpy(pl_hook, &pl_fake, sizeof pl_fake);
        return;
    }
    struct pl_expected *pl_call = pl_due(pl_fake, pl_values, pl_count);
    int pl_wrong = pl_call ? pl_misfit(pl_call, pl_values, pl_count) : 0;
    if (!pl_call) PL_FAIL(pl_last ? pl_last->line : pl_line, "unexpected call to %s", pl_name);
    if (pl_wrong) PL_FAIL(pl_call->line, "argument %d is not as in %.400s", pl_wrong, pl_call->text);
    if (!pl_call) return;
    pl_call->is_made = 1;
    for (int pl_at = 0; pl_at < pl_call->outputs; pl_at++) {
        struct pl_output pl_one = pl_outputs[pl_call->first_output + pl_at];
        char *pl_to = pl_target_of(pl_values, pl_count, pl_one.position) + pl_one.offset;
        __builtin_memcpy(pl_to, pl_bytes + pl_one.start, pl_one.size);
    }
    if (pl_call->returns_buffer) *(char **)pl_values[0] = (char *)pl_values[1];
    if (pl_call->set_errno) pl_call->set_errno(pl_call->error);
}
#endif

/* A suite asks for each of the parts below when it needs it, since standard headers may clash with a source. */
#if defined(PL_USES_ERRNO) && !defined(PL_HAS_ERRNO)
#define PL_HAS_ERRNO
#include <errno.h>

PL_OWN void pl_set_errno(int pl_code) { errno = pl_code; }
#endif

#if defined(PL_USES_EXIT) && !defined(PL_HAS_EXIT)
#define PL_HAS_EXIT
#include <setjmp.h>

PL_OWN jmp_buf pl_exit_point;
PL_OWN int pl_expects_exit, pl_exit_status;

PL_OWN __attribute__((noreturn)) void pl_exit(int pl_status) {
    if (!pl_expects_exit) {
        __builtin_printf("the process was ended with status %d\n", pl_status);
        __builtin_abort();
    }
    pl_expects_exit = 0;
    pl_exit_status = pl_status;
    longjmp(pl_exit_point, 1);
}
#endif

#ifndef PL_CHECK_EXITS
#define PL_CHECK_EXITS(call) do { \
        pl_expects_exit = 1; \
        if (setjmp(pl_exit_point) == 0) call, pl_expects_exit = 0, PL_FAIL(__LINE__, "expected %s to exit", #call); \
    } while (0)
#endif

#if defined(PL_USES_LEAKS) && !defined(PL_HAS_LEAKS)
#define PL_HAS_LEAKS
#if defined(__SANITIZE_ADDRESS__)
#define PL_FINDS_LEAKS
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PL_FINDS_LEAKS
#endif
#endif

void __lsan_disable(void);
void __lsan_enable(void);

PL_OWN void pl_ignore_leaks(int pl_on) {
#ifdef PL_FINDS_LEAKS
    (pl_on ? __lsan_disable : __lsan_enable)();
#endif
    (void)pl_on;
}
#endif

/* Registers at fixed addresses. Each lies in a protected page here, so that every access traps and can be played. */
#if defined(PL_USES_REGISTERS) && !defined(PL_HAS_REGISTERS)
#define PL_HAS_REGISTERS
#define PL_ACCESSES(is_write, bits, address, ...) do { \
        long long pl_all[] = {__VA_ARGS__}; \
        if (!pl_map(address)) return; \
        for (unsigned pl_at = 0; pl_at < PL_COUNT(pl_all); pl_at++) \
            pl_accesses[pl_access_count++] = (struct pl_access){__LINE__, is_write, bits / 8, 0, address, pl_all[pl_at]}; \
    } while (0)
/* What the reads of one register give, in turn. */
#define PL_READS(bits, address, ...) PL_ACCESSES(0, bits, address, __VA_ARGS__)
/* What has to be written. The order counts across registers. */
#define PL_WRITES(bits, address, ...) PL_ACCESSES(1, bits, address, __VA_ARGS__)

PL_OWN struct pl_access { int line, is_write, size, is_made; pl_value address, value; } pl_accesses[2048];
PL_OWN int pl_access_count;

#if defined(__x86_64__) && defined(__linux__)
enum { PL_PAGE = 4096, PL_TRAP = 5, PL_SEGV = 11, PL_RIP = 21, PL_FLAGS = 22, PL_ERROR = 24, PL_STEP = 256 };
PL_OWN struct pl_action { void (*handler)(int, pl_value *, pl_value *); pl_value mask[16], flags, rest; } pl_saved[2];
PL_OWN pl_value pl_touched, pl_stray;
PL_OWN int pl_is_writing, pl_strays;
extern void *pl_mmap(pl_value, pl_value, int, int, int, long) PL_SYMBOL(mmap);
extern int pl_munmap(pl_value, pl_value) PL_SYMBOL(munmap);
extern int pl_mprotect(pl_value, pl_value, int) PL_SYMBOL(mprotect);
extern int pl_sigaction(int, const struct pl_action *, struct pl_action *) PL_SYMBOL(sigaction);

PL_OWN int pl_is_mapped(pl_value pl_address) {
    for (int pl_at = 0; pl_at < pl_access_count; pl_at++)
        if (pl_accesses[pl_at].address / PL_PAGE == pl_address / PL_PAGE) return 1;
    return 0;
}

/* The next read of the register that is touched, or the next write of any. */
PL_OWN struct pl_access *pl_next_access(int pl_is_write) {
    for (struct pl_access *pl_next = pl_accesses; pl_next < pl_accesses + pl_access_count; pl_next++)
        if (!pl_next->is_made && pl_next->is_write == pl_is_write && (pl_is_write || pl_next->address == pl_touched))
            return pl_next;
    return NULL;
}

PL_OWN void pl_note_stray(void) {
    if (!pl_strays++) pl_stray = pl_touched;
    if (pl_strays > 10000) __builtin_abort();
}

/* An instruction that writes also reads, unless it is a move. */
PL_OWN int pl_is_move(const unsigned char *pl_code) {
    while (*pl_code == 0x66 || *pl_code == 0x67 || *pl_code >> 4 == 4) pl_code++;
    return *pl_code / 2 == 0x88 / 2 || *pl_code / 2 == 0xc6 / 2 || *pl_code / 2 == 0xa2 / 2 || *pl_code == 0x0f;
}

PL_OWN void pl_before_access(int pl_signal, pl_value *pl_info, pl_value *pl_context) {
    pl_touched = pl_info[2], pl_is_writing = pl_context[PL_ERROR] & 2;
    if (!pl_is_mapped(pl_touched)) return (void)pl_sigaction(pl_signal, &pl_saved[0], NULL);
    pl_mprotect(pl_touched / PL_PAGE * PL_PAGE, PL_PAGE, 3);
    pl_context[PL_FLAGS] |= PL_STEP;
    if (pl_is_writing && pl_is_move((const unsigned char *)pl_context[PL_RIP])) return;
    struct pl_access *pl_read = pl_next_access(0);
    if (!pl_read) return pl_note_stray();
    __builtin_memcpy((void *)pl_touched, &pl_read->value, pl_read->size);
    pl_read->is_made = 1;
}

PL_OWN void pl_after_access(int pl_signal, pl_value *pl_info, pl_value *pl_context) {
    struct pl_access *pl_write = pl_is_writing ? pl_next_access(1) : NULL;
    if (pl_write && pl_write->address == pl_touched)
        pl_write->is_made = !__builtin_memcmp((void *)pl_touched, &pl_write->value, pl_write->size);
    if (pl_is_writing && !(pl_write && pl_write->is_made)) pl_note_stray();
    pl_mprotect(pl_touched / PL_PAGE * PL_PAGE, PL_PAGE, 0);
    pl_context[PL_FLAGS] &= ~(pl_value)PL_STEP;
    (void)pl_signal, (void)pl_info;
}

PL_OWN void pl_unmap(int pl_is_checked) {
    struct pl_access *pl_missed = NULL;
    while (pl_access_count > 0) {
        struct pl_access *pl_one = &pl_accesses[--pl_access_count];
        pl_munmap(pl_one->address / PL_PAGE * PL_PAGE, PL_PAGE);
        if (!pl_one->is_made) pl_missed = pl_one;
    }
    pl_sigaction(PL_SEGV, &pl_saved[0], NULL), pl_sigaction(PL_TRAP, &pl_saved[1], NULL);
    pl_end_device = NULL;
    if (pl_is_checked && pl_missed)
        PL_FAIL(pl_missed->line, "expected %s of %#llx at %#llx", pl_missed->is_write ? "a write" : "a read",
            pl_missed->value, pl_missed->address);
    else if (pl_is_checked && pl_strays) PL_FAIL(pl_accesses[0].line, "unexpected access at %#llx", pl_stray);
}

PL_OWN int pl_map(pl_value pl_address) {
    /* Private, anonymous, and at that very place if it is free. */
    pl_value pl_page = pl_address / PL_PAGE * PL_PAGE;
    if (!pl_is_mapped(pl_address) && pl_mmap(pl_page, PL_PAGE, 0, 0x100022, -1, 0) != (void *)pl_page)
        return __builtin_printf("skipped: %#llx is taken, as by a sanitizer\n", pl_address), pl_forget(), 0;
    if (pl_end_device) return 1;
    pl_sigaction(PL_SEGV, &(struct pl_action){.handler = pl_before_access, .flags = 4}, &pl_saved[0]);
    pl_sigaction(PL_TRAP, &(struct pl_action){.handler = pl_after_access, .flags = 4}, &pl_saved[1]);
    pl_end_device = pl_unmap, pl_strays = 0;
    return 1;
}
#else
PL_OWN int pl_map(pl_value pl_address) {
    return __builtin_printf("skipped: a register at %#llx needs Linux on x86-64\n", pl_address), pl_forget(), 0;
}
#endif
#endif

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

/* It lasts until the test's calls are verified, or else to its end. */
PL_OWN void pl_ignore_leaks(int pl_on) {
#ifdef PL_FINDS_LEAKS
    if (!pl_on != !pl_end_leaks) (pl_on ? __lsan_disable : __lsan_enable)();
#endif
    pl_end_leaks = pl_on ? pl_ignore_leaks : NULL;
}
#endif
